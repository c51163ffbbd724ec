#include "daemon/turn.h"

#include "base/arithmetic.h"
#include "daemon/api/levels.h"
#include "daemon/budgets/live_budgets.h"
#include "daemon/jobs/gates.h"
#include "daemon/jobs/job_runs.h"
#include "daemon/loop/commits.h"
#include "daemon/runs/gpu_watch.h"
#include "daemon/services/live_services.h"
#include "daemon/site/housekeeping.h"
#include "daemon/site/outside_use.h"
#include "daemon/sync/sync.h"

static void make_pass(server *self)
{
    const pass_result *result = scheduler_pass(self);
    ARRAY_EACH (order, &result->decisions) {
        sync_note_decision(self, order);
        if (!live_services_obey(self, order))
            job_runs_obey(self, order);
    }
}

static void take(server *self, bool may_pass)
{
    live_budgets_follow(self);
    gates_review_all(self);
    if (may_pass && !commit_fault(self) && scheduler_next_pass(self) <= self->clock.now)
        make_pass(self);
    commit_and_act(self);
    clock_tick(&self->clock);
    levels_watch(self);
    instant next =
        self->driver.by_snapshots || commit_fault(self) ? NEVER : scheduler_next_pass(self);
    next = min_i64(next, live_budgets_next_change(self));
    if (gates_await_review(self))
        next = self->clock.now;
    alarm_set(self->turn_alarm, min_i64(next, commit_deadline(self)));
}

void turn_take(void *context)
{
    server *self = context;
    if (scheduler_core(self))
        take(self, !self->driver.by_snapshots);
}

void turn_take_last(server *self)
{
    clock_tick(&self->clock);
    outside_use_charge(self);
    commit_now(self);
    take(self, false);
}

void turn_hear(void *context, const engine_report *report)
{
    server *self = server_wake_sharing(context);
    if (report->kind != REPORT_GPUS) {
        live_run_hear(self, report);
        return;
    }
    gpu_watch_external_runs(self);
    outside_use_review(self);
}

void turn_hear_snapshot(void *context, queue_snapshot *snapshot)
{
    server *self = server_wake(context);
    if (!sync_follow(self, snapshot))
        return;
    take(self, !snapshot->read_only);
    sync_answer(self, snapshot);
}
