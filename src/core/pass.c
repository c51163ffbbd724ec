/* What every pass does, whatever the policy. */
#include "core/jobs.h"
#include "core/maintenance.h"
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
    timeline_clear(&self->claims);
    maintenance_lay_claims(self);
    self->rises_are_claimed = false;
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

/* What a service needs, and a deadline, come on time even so. */
static instant end_of_pause(const core *self)
{
    instant end =
        min_i64(self->paused_until, ordered_major(&self->deadline_forest, self->by_deadline.first));
    ARRAY_EACH (each, &self->services)
        end = min_i64(end, each->review_at);
    ARRAY_EACH (pending, &self->evictions)
        if (core_job(self, pending->job)->request.is_replica)
            end = min_i64(end, pending->due);
    return end;
}

const pass_result *core_pass(core *self, instant now)
{
    core_advance(self, now);
    self->result.decisions.count = self->decided.count = 0;
    self->result.next_pass = end_of_pause(self);
    self->result.put_off = now < self->result.next_pass;
    if (self->result.put_off)
        return &self->result;
    self->result.next_pass = NEVER;
    begin_pass(self);
    runs_expire(self);
    jobs_wake_rested(self);
    policies[self->rules].decide(self);
    finish_pass(self);
    if (self->waiting.waiting > 0)
        self->paused_until = now + self->pause;
    return &self->result;
}
