#include "core/timers.h"

#include "core/jobs.h"
#include "core/zones.h"

/* Moves a run within a set of timers, which holds only those whose time is not NEVER. */
static void set_timer(ordered_forest *forest, ordered_set *set, const run *which, int index,
                      instant *timer, instant when)
{
    if (*timer == when)
        return;
    if (*timer != NEVER)
        ordered_remove(forest, set, index);
    *timer = when;
    if (when != NEVER)
        ordered_insert(forest, set, index, (sort_key){when, which->id}, 0);
}

void timers_set_end(core *self, int index, instant when)
{
    run *which = core_run(self, index);
    set_timer(&self->end_forest, &self->by_end, which, index, &which->ends_by, when);
}

void timers_set_deadline(core *self, int index, instant when)
{
    run *which = core_run(self, index);
    set_timer(&self->deadline_forest, &self->by_deadline, which, index, &which->deadline, when);
}

static void set_protection(core *self, int index, instant until)
{
    run *which = core_run(self, index);
    set_timer(&self->protection_forest, &self->by_protection, which, index, &which->protected_until,
              until);
}

static void set_exposed(core *self, int index, bool exposed)
{
    run *which = core_run(self, index);
    if (which->exposed == exposed)
        return;
    const job *owner = core_owner(self, which);
    account_state *payer = &self->accounts.items[owner->request.account];
    ordered_set *set = &payer->exposed[owner->kind];
    if (exposed)
        ordered_insert(&self->protection_forest, set, index, (sort_key){which->since, which->id},
                       owner->request.priority);
    else
        ordered_remove(&self->protection_forest, set, index);
    which->exposed = exposed;
    zones_note(self, index, exposed);
    payer->exposed_gpus[owner->kind] += exposed ? which->gpus : -which->gpus;
    self->exposed_gpus += exposed ? which->gpus : -which->gpus;
    self->exposed_runs += exposed ? 1 : -1;
}

void timers_start(core *self, int index)
{
    const run *which = core_run(self, index);
    if (which->job == NONE)
        return;
    const job *owner = core_owner(self, which);
    timers_set_end(self, index,
                   instant_after(which->since - owner->served, owner->request.time_limit));
    set_protection(self, index, instant_after(owner->tenure, jobs_protection(self, owner)));
}

instant timers_drain_deadline(const core *self, const run *which)
{
    if (self->evicting_nodes == 0 || which->job == NONE)
        return NEVER;
    const job_request *request = &core_owner(self, which)->request;
    ARRAY_EACH (part, core_given(self, which))
        if (self->node_states.items[part->node] == NODE_EVICTING)
            return instant_after(core_owner(self, which)->tenure,
                                 request->is_replica ? 0 : request->min_runtime);
    return NEVER;
}

void timers_clear_protection(core *self, int index)
{
    set_exposed(self, index, false);
    set_protection(self, index, NEVER);
    timers_set_deadline(self, index, NEVER);
}

void timers_expose_due_runs(core *self)
{
    while (ordered_major(&self->protection_forest, self->by_protection.first) <= self->now) {
        int index = self->by_protection.first;
        /* A run that is still starting gets its timer back when it is confirmed. */
        set_protection(self, index, NEVER);
        set_exposed(self, index, core_run(self, index)->state == RUN_RUNNING);
    }
}
