#include "core/starts.h"

#include "core/caps.h"
#include "core/jobs.h"
#include "core/reservations.h"
#include "core/runs.h"

static bool fits(core *self, const job *which, period stay)
{
    view sight = {&self->free, &self->claims, stay};
    return placement_find(&sight, which->request.shape, &self->found);
}

/* Looks for a place that no reservation needs, before one that the job may have to give up. */
static bool fits_beside_claims(core *self, const job *which)
{
    period whole = {self->now, instant_after(self->now, which->request.time_limit)};
    period shortest = jobs_stay(self, which, self->now);
    return fits(self, which, whole) ||
           (shortest.until < whole.until && fits(self, which, shortest));
}

wait_reason starts_try(core *self, job_id id)
{
    const job *which = core_job(self, id);
    if (caps_breach(self, &which->request, COUNT_NOW).excess > 0)
        return WAIT_CAP;
    if (!fits(self, which, (period){self->now, self->now}))
        return jobs_can_fit(self, which) ? WAIT_BUSY : WAIT_NODES_DOWN;
    if (reservations_plan(self) && !fits_beside_claims(self, which))
        return WAIT_RESERVED;
    reservations_note_loan(self, id, &self->found, self->now);
    jobs_dequeue(self, id, true);
    starts_launch(self, id, &self->found);
    return WAIT_NONE;
}

void starts_launch(core *self, job_id id, const placement *where)
{
    int index = runs_begin(self, id, where);
    const run *begun = core_run(self, index);
    timeline_occupy(&self->claims, &begun->where, jobs_stay(self, core_job(self, id), self->now));
    core_decide(self, DECISION_START, begun, NONE);
}

void starts_pass_over(core *self, job_id id, wait_reason reason)
{
    duration longest = 0;
    if (reason == WAIT_RESERVED || reason == WAIT_BUSY) {
        period stay = jobs_stay(self, core_job(self, id), self->now);
        longest = timeline_last_start(&self->claims, stay) - self->now;
    }
    queue_pass_over(&self->waiting, id, longest > 0 ? longest : NO_SPAN, (int)reason);
}
