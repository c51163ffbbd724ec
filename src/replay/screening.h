/* Puts a history's jobs to the site's submit filter, as the daemon would at submission. */
#ifndef METE_REPLAY_SCREENING_H
#define METE_REPLAY_SCREENING_H

#include "base/notes.h"
#include "model/cluster.h"
#include "model/workload.h"

/* Removes the jobs that the filter refuses, counts them in the workload, and names them in
 * `remarks`. Fails if the script does not load, is stopped again and again, or leaves no job.
 * Does nothing for a site with no filter. */
bool screen_workload(const cluster *site, workload *history, notes *remarks, error *err);

#endif
