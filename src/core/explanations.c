/* Why a job waits. */
#include "core/jobs.h"
#include "methods/advice.h"

int core_waiting_jobs(const core *self)
{
    return self->waiting.waiting;
}

wait_reason core_why(const core *self, job_id id)
{
    const job *which = jobs_find(self, id);
    if (!which || which->state == JOB_PLACED || which->state == JOB_STANDBY)
        return WAIT_NONE;
    if (which->state != JOB_WAITING)
        return which->state == JOB_RESTING ? WAIT_BACKOFF : WAIT_EVICTION;
    return jobs_can_fit(self, which) ? (wait_reason)queue_obstacle(&self->waiting, id)
                                     : WAIT_NODES_DOWN;
}

const char *wait_reason_phrase(wait_reason reason)
{
    static const char *const phrases[] = {
        [WAIT_NONE] = "it has not been considered yet",
        [WAIT_BUSY] = "what it needs is in use by jobs that it may not stop",
        [WAIT_RESERVED] =
            "the free GPUs are reserved for a job that is ahead of it, a service or maintenance",
        [WAIT_TURN] = "an earlier job is waiting, and none may pass it",
        [WAIT_CAP] = "its account or its user has no room for it under a cap on GPUs",
        [WAIT_NODES_DOWN] = "too many of the nodes that it needs are drained or down",
        [WAIT_EVICTION] = "other jobs are being stopped to make room for it",
        [WAIT_BACKOFF] = "its last start failed, and will be tried again",
    };
    return phrases[reason];
}

bool core_advise(const core *self, job_id id, text *advice)
{
    const job *which = jobs_find(self, id);
    if (!which || which->state != JOB_WAITING)
        return false;
    const shape *wanted = which->request.shape;
    view sight = {&self->free, &self->claims, jobs_stay(self, which, self->now)};
    view unclaimed = {.vacancy = &self->free};
    if (placement_fits(&unclaimed, wanted) || !advice_applies(&unclaimed, wanted))
        return false;
    advice_obstacle(&unclaimed, wanted, "free ", advice);
    if (!jobs_can_fit(self, which))
        text_append(advice, ", since nodes are drained or down");
    text cheaper = {0};
    if (advice_cheaper(&sight, wanted, &cheaper))
        text_printf(advice, "; it would start now with %s", text_string(&cheaper));
    text_free(&cheaper);
    return true;
}
