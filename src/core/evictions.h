/* Preemption: stopping runs for a job, and keeping what they free for that job alone. */
#ifndef METE_CORE_EVICTIONS_H
#define METE_CORE_EVICTIONS_H

#include "core/state.h"

/* Stops the cheapest runs that a waiting job may take, but only if it will then start. Returns
 * WAIT_NONE if so, and otherwise what prevents it; `obstacle` is what prevented a plain start. */
wait_reason evictions_try(core *self, job_id id, wait_reason obstacle);

/* Starts a replica on standby at `due`, which is within a grace period, stopping whatever runs it
 * must. Returns false if there is no way. */
bool evictions_serve_replica(core *self, job_id id, instant due);

/* Starts each job whose GPUs have been freed, and lays down the claims of the rest. */
void evictions_follow_up(core *self);

/* Drops an awaiting job's claim. The caller gives the job another state. */
void evictions_drop(core *self, job_id id);

#endif
