#include "core/runs.h"

#include "base/arithmetic.h"
#include "core/books.h"
#include "core/caps.h"
#include "core/jobs.h"

/* A run's id is a serial number above its index, so finding it needs no table. */
enum { INDEX_BITS = 26 };

int runs_find(const core *self, run_id id)
{
    int index = (int)((uint64_t)id & ((1U << INDEX_BITS) - 1));
    bool present = id != NO_RUN && index < self->runs.count && core_run(self, index)->id == id;
    return present ? index : NONE;
}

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

static void set_end(core *self, int index, instant when)
{
    run *which = core_run(self, index);
    set_timer(&self->end_forest, &self->by_end, which, index, &which->ends_by, when);
}

static void set_deadline(core *self, int index, instant when)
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
    payer->exposed_gpus[owner->kind] += exposed ? which->gpus : -which->gpus;
    self->exposed_runs += exposed ? 1 : -1;
}

static void start_timers(core *self, int index)
{
    const run *which = core_run(self, index);
    if (which->job == NONE)
        return;
    const job *owner = core_owner(self, which);
    set_end(self, index, instant_after(which->since, owner->request.time_limit));
    set_protection(self, index, instant_after(which->since, jobs_protection(self, owner)));
}

static void occupy(core *self, run *which, const placement *where)
{
    placement_assign(&which->where, where);
    which->given.count = 0;
    which->gpus = placement_gpus(where);
    which->weight = 0;
    if (which->job != NONE && core_owner(self, which)->request.shape->rules.exclusive) {
        placement_assign(&which->given, where);
        placement_widen(self->site, core_owner(self, which)->request.shape, &which->where);
    }
    ARRAY_EACH (part, &which->where)
        which->weight += cluster_weight(self->site, part->node, &part->amount);
    vacancy_take(&self->free, &which->where);
    if (which->job == NONE)
        return;
    caps_add(self, &core_owner(self, which)->request, (cap_tally){.held = which->gpus});
    books_commit(self, which->job, which->weight, which->since);
}

static void vacate(core *self, const run *which)
{
    vacancy_give(&self->free, &which->where);
    if (which->job == NONE)
        return;
    const job_request *request = &core_owner(self, which)->request;
    if (which->state == RUN_STOPPING) {
        caps_add(self, request, (cap_tally){.stopping = -which->gpus});
        self->stopping_runs--;
    } else {
        caps_add(self, request, (cap_tally){.held = -which->gpus});
        books_release(self, which->job, which->weight);
    }
}

int runs_begin(core *self, job_id owner, const placement *where)
{
    if (self->unused_runs.count == 0) {
        ARRAY_PUSH(&self->unused_runs, self->runs.count);
        ARRAY_PUSH(&self->runs, (run){0});
    }
    int index = self->unused_runs.items[--self->unused_runs.count];
    run *which = core_run(self, index);
    *which = (run){
        .id = ++self->serials << INDEX_BITS | index,
        .state = RUN_STARTING,
        .job = owner,
        .where = which->where,
        .given = which->given,
        .since = self->now,
        .ends_by = NEVER,
        .protected_until = NEVER,
        .deadline = NEVER,
    };
    if (owner != NONE) {
        core_job(self, owner)->state = JOB_PLACED;
        core_job(self, owner)->run = index;
    }
    occupy(self, which, where);
    start_timers(self, index);
    set_deadline(self, index, self->now + DRIVER_TIMEOUT);
    return index;
}

static instant drain_deadline(const core *self, const run *which)
{
    if (self->evicting_nodes == 0 || which->job == NONE)
        return NEVER;
    ARRAY_EACH (part, core_given(which))
        if (self->node_states.items[part->node] == NODE_EVICTING)
            return instant_after(which->since, core_owner(self, which)->request.min_runtime);
    return NEVER;
}

void runs_confirm(core *self, int index, instant since, const placement *where)
{
    run *which = core_run(self, index);
    if (where || since != which->since) {
        placement real = where ? *where : *core_given(which);
        ARRAY_UNSHARE(&real);
        vacate(self, which);
        which->since = since;
        occupy(self, which, &real);
        ARRAY_FREE(&real);
    }
    which->state = RUN_RUNNING;
    start_timers(self, index);
    set_deadline(self, index, drain_deadline(self, which));
    if (which->job == NONE)
        return;
    books_start_charging(self, which);
    core_owner(self, which)->failed_starts = 0;
    if (core_owner(self, which)->withdrawn)
        runs_mark_stopping(self, index);
}

static void clear_protection(core *self, int index)
{
    set_exposed(self, index, false);
    set_protection(self, index, NEVER);
    set_deadline(self, index, NEVER);
}

void runs_mark_stopping(core *self, int index)
{
    run *which = core_run(self, index);
    if (which->state != RUN_RUNNING || which->job == NONE)
        return;
    const job_request *request = &core_owner(self, which)->request;
    clear_protection(self, index);
    set_end(self, index, self->now + request->grace);
    which->state = RUN_STOPPING;
    self->stopping_runs++;
    caps_add(self, request, (cap_tally){.held = -which->gpus, .stopping = which->gpus});
    books_release(self, which->job, which->weight);
}

void runs_remove(core *self, int index)
{
    run *which = core_run(self, index);
    clear_protection(self, index);
    set_end(self, index, NEVER);
    vacate(self, which);
    if (which->job != NONE && which->state != RUN_STARTING)
        books_stop_charging(self, which);
    which->state = RUN_UNUSED;
    which->id = NO_RUN;
    ARRAY_PUSH(&self->unused_runs, index);
}

void runs_abandon(core *self, int index)
{
    job_id owner = core_run(self, index)->job;
    runs_remove(self, index);
    if (core_job(self, owner)->withdrawn)
        core_job(self, owner)->state = JOB_ABSENT;
    else
        jobs_back_off(self, owner);
}

void runs_review_drains(core *self)
{
    for (int index = 0; index < self->runs.count; index++)
        if (core_run(self, index)->state == RUN_RUNNING)
            set_deadline(self, index, drain_deadline(self, core_run(self, index)));
}

void runs_expire(core *self)
{
    while (ordered_major(&self->deadline_forest, self->by_deadline.first) <= self->now) {
        int index = self->by_deadline.first;
        bool starting = core_run(self, index)->state == RUN_STARTING;
        core_decide(self, starting ? DECISION_CALL_OFF : DECISION_STOP, core_run(self, index),
                    NONE);
        if (starting)
            runs_abandon(self, index);
        else
            runs_mark_stopping(self, index);
    }
    while (ordered_major(&self->protection_forest, self->by_protection.first) <= self->now) {
        int index = self->by_protection.first;
        /* A run that is still starting gets its timer back when it is confirmed. */
        set_protection(self, index, NEVER);
        set_exposed(self, index, core_run(self, index)->state == RUN_RUNNING);
    }
}
