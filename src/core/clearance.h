/* Which runs would have to stop for a job to start, on nodes and under caps. Nothing is decided
 * here. */
#ifndef METE_CORE_CLEARANCE_H
#define METE_CORE_CLEARANCE_H

#include "core/state.h"

/* By when runs that are stopped now will have gone. */
static inline instant clearance_time(const core *self)
{
    return self->now + self->site->contract.grace;
}

/* By when a job for which runs are stopped now will have started. */
static inline instant clearance_start(const core *self)
{
    return clearance_time(self) + self->pause;
}

/* Puts the job under assessment, and says cheaply whether a search is worth making. */
bool clearance_is_possible(core *self, job_id id);

/* For the job under assessment. Returns WAIT_NONE with the victims in `marked_runs` and the job's
 * place in `found`, or else what prevents it. */
wait_reason clearance_choose(core *self, job_id id);

/* When some run will next be within one grace period of its limit, so that stopping others beside
 * it would free them all together. */
instant clearance_next_chance(const core *self);

#endif
