/* How long a job may wait before it is overdue. A site may state one time for all jobs. Otherwise:
 *
 * - With a time limit the wait is short, since others can backfill while nodes empty. It grows with
 *   the backlog, because in a long queue every job would soon be overdue. A job that needs over a
 *   quarter of its pool will hardly start by itself, and waits less in proportion. What the job
 *   waited before earlier runs counts too.
 * - With none, emptying nodes takes days and leaves GPUs idle all the while, so the wait is long.
 *   It is a quarter of that for a job that needs nearly all of its pool. So it is for a job whose
 *   account is owed GPUs, if that job has a contract or is crowded out. */
#ifndef METE_CORE_POLICIES_METE_WAIT_LIMIT_H
#define METE_CORE_POLICIES_METE_WAIT_LIMIT_H

#include "core/state/state.h"

/* Of its pool, so that it will never start by itself. */
bool needs_nearly_all(const shape *wanted);

/* Whether a job's account has fallen behind in a saturated cluster, where small jobs take every gap
 * and no wide one starts by itself. */
bool is_crowded_out(const core *self, const job *which);

/* Whether a job needs GPUs to be gathered for it, at a cost that is worth paying for each of many
 * such jobs. One that cannot resume would only be killed in its turn by the next. */
bool must_gather(const job_request *request);

/* When a waiting job is overdue. The accounts must have been ranked in this pass. */
instant overdue_from(const core *self, job_id id);

/* No job of a shape is overdue sooner than this after overdue_clock(), as the queue stands. */
duration shortest_wait_limit(const core *self, const shape *wanted);
instant overdue_clock(const core *self, job_id id);

#endif
