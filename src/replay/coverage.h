/* Finds from when a log has every job.
 *
 * `sacct -S` lists the jobs that had not ended by a certain time, and does not say which time. A
 * few of them were submitted long before it, and the jobs that ran beside those are missing. Such a
 * cut leaves a mark: a long lead-in in which no job ends, and in which the cluster seems emptier
 * than it is afterwards. A cluster that was really empty begins like that too, but its first jobs
 * stay no longer than others do. */
#ifndef METE_REPLAY_COVERAGE_H
#define METE_REPLAY_COVERAGE_H

#include "model/workload.h"

/* Where the log was cut; or `first_submit` if it shows no cut, or records no starts. */
instant coverage_begin(const workload *history, instant first_submit, instant last_submit);

#endif
