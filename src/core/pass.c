/* What every pass does, whatever the policy, and what can be asked about it afterwards. */
#include "core/jobs.h"
#include "core/policies.h"
#include "core/reservations.h"
#include "core/runs.h"

static const struct {
    const char *name;
    void (*decide)(core *self);
} policies[POLICIES] = {
    [POLICY_FIFO] = {"fifo", policy_fifo},
    [POLICY_BACKFILL] = {"backfill", policy_backfill},
    [POLICY_METE] = {"mete", policy_mete},
};

const char *policy_name(policy rules)
{
    return policies[rules].name;
}

static void begin_pass(core *self)
{
    self->passes++;
    self->result.decisions.count = self->decided.count = 0;
    self->result.next_pass = NEVER;
    timeline_clear(&self->claims);
    reservations_clear(self);
}

static void finish_pass(core *self)
{
    core_wake_by(self, ordered_major(&self->deadline_forest, self->by_deadline.first));
    core_wake_by(self, ordered_major(&self->resting_forest, self->resting.first));
    int first = 0;
    ARRAY_EACH (made, &self->result.decisions) {
        made->where.items = &self->decided.items[first];
        first += made->where.count;
    }
}

const pass_result *core_pass(core *self, instant now)
{
    core_advance(self, now);
    begin_pass(self);
    runs_expire(self);
    jobs_wake_rested(self);
    policies[self->rules].decide(self);
    finish_pass(self);
    return &self->result;
}

wait_reason core_why(const core *self, job_id id)
{
    const job *which = jobs_find(self, id);
    if (!which || which->state == JOB_PLACED)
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
        [WAIT_RESERVED] = "the free GPUs are reserved for a job that is ahead of it",
        [WAIT_TURN] = "an earlier job is waiting, and none may pass it",
        [WAIT_CAP] = "its account or its user has no room for it under a cap on GPUs",
        [WAIT_NODES_DOWN] = "too many of the nodes that it needs are drained or down",
        [WAIT_EVICTION] = "other jobs are being stopped to make room for it",
        [WAIT_BACKOFF] = "its last start failed, and will be tried again",
    };
    return phrases[reason];
}
