#include "core/turns.h"

#include "core/books.h"
#include "core/caps.h"
#include "core/evictions.h"
#include "core/jobs.h"
#include "core/reservations.h"
#include "core/starts.h"

static wait_reason start_or_evict(core *self, job_id id)
{
    wait_reason reason = starts_try(self, id);
    return reason == WAIT_NONE || reason == WAIT_NODES_DOWN ? reason
                                                            : evictions_try(self, id, reason);
}

/* A job in a backlog that is moving is not being starved, and calling it overdue makes its
 * account's jobs evict each other in turn. That is worth it only to gather GPUs, and then on one
 * node only if it loses no work. */
static bool is_overdue(core *self, job_id id)
{
    const job_request *request = &core_job(self, id)->request;
    bool gathers = request->shape->nodes > 1 || (request->shape->gpus > 1 && request->resumable);
    instant since = gathers ? request->waiting_since : queue_stalled_since(&self->waiting, id);
    instant due = instant_after(since, self->site->fair_share.overdue);
    core_wake_by(self, due);
    return due <= self->now;
}

/* The overdue job goes before all others, and its reservation binds them all. */
static void serve_overdue_job(turns *round)
{
    core *self = round->core;
    job_id id = self->overdue;
    if (id == NONE)
        return;
    wait_reason reason = start_or_evict(self, id);
    if (reason == WAIT_NONE)
        return;
    starts_pass_over(self, id, reason);
    if (reason == WAIT_CAP || reason == WAIT_NODES_DOWN) {
        self->overdue = NONE;
        reservations_give_up(self, id);
        return;
    }
    reservations_ask(self, id, true);
    round->anyone_blocked = true;
}

/* A job for which a reservation is being kept comes next, until it could be overdue instead. */
static void serve_holder(core *self)
{
    const kept_reservation *kept = &self->kept[KEPT_FOR_FIRST];
    job_id id = kept->job;
    if (id == NONE)
        return;
    wait_reason reason = start_or_evict(self, id);
    if (reason == WAIT_NONE)
        return;
    if (reason == WAIT_CAP || reason == WAIT_NODES_DOWN ||
        self->now - kept->granted_at > self->site->fair_share.overdue) {
        reservations_give_up(self, id);
        return;
    }
    starts_pass_over(self, id, reason);
    reservations_ask(self, id, false);
}

/* Gives a job that cannot start whatever hold on the future its place in the order earns it. */
static void leave_waiting(turns *round, job_id id, wait_reason reason)
{
    core *self = round->core;
    const job *which = core_job(self, id);
    int64_t *blocked = &self->accounts.items[which->request.account].blocked_in_pass[which->kind];
    bool overdue = *blocked != self->passes && is_overdue(self, id);
    *blocked = self->passes;
    if (reason == WAIT_CAP) {
        cap_breach breach = caps_breach(self, &which->request, COUNT_NOW);
        if (overdue && breach.excess > 0)
            caps_bar(self, breach);
    } else if (overdue && which->kind == ALLOCATED && !round->anyone_blocked) {
        reservations_give_up(self, id);
        self->overdue = id;
        serve_overdue_job(round);
        return;
    } else {
        reservations_ask(self, id, overdue && which->kind == UNALLOCATED);
        round->anyone_blocked = true;
    }
    starts_pass_over(self, id, reason);
}

/* Returns whether the job left the queue. */
static bool serve_job(turns *round, job_id id)
{
    core *self = round->core;
    const job *which = core_job(self, id);
    wait_reason reason = start_or_evict(self, id);
    if (reason == WAIT_NONE)
        return true;
    round->shortest_protection = min_i64(round->shortest_protection, which->request.min_runtime);
    if (reason == WAIT_NODES_DOWN || (reason == WAIT_CAP && !jobs_can_fit(self, which)))
        starts_pass_over(self, id, WAIT_NODES_DOWN);
    else
        leave_waiting(round, id, reason);
    return which->state != JOB_WAITING;
}

/* An insertion sort, since the order has hardly changed since it was last made. */
static void rank_accounts(core *self, time_kind kind, int first)
{
    account_id *order = self->turn_order[kind].items;
    for (int i = first + 1; i < self->turn_order[kind].count; i++) {
        account_id moving = order[i];
        int j = i;
        for (; j > first && books_precedes(self, kind, moving, order[j - 1]); j--)
            order[j] = order[j - 1];
        order[j] = moving;
    }
}

static void begin_rounds(core *self, time_kind kind)
{
    int_array *order = &self->turn_order[kind];
    int kept = 0;
    ARRAY_EACH (payer, order) {
        bool waiting = !queue_line_is_empty(&self->waiting, jobs_line(*payer, kind));
        self->accounts.items[*payer].in_turn_order[kind] = waiting;
        queue_begin_round(&self->waiting, jobs_line(*payer, kind), WAIT_BUSY, self->now);
        if (waiting)
            order->items[kept++] = *payer;
    }
    order->count = kept;
}

void turns_serve(turns *round, time_kind kind)
{
    core *self = round->core;
    const int_array *order = &self->turn_order[kind];
    rank_accounts(self, kind, 0);
    for (int rank = 0; rank < order->count;) {
        int line = jobs_line(order->items[rank], kind);
        job_id id = queue_next(&self->waiting, line, INT_MAX);
        if (id == NONE)
            rank++;
        else if (serve_job(round, id))
            rank_accounts(self, kind, rank);
    }
}

turns turns_begin(core *self)
{
    if (self->waiting.waiting > 0)
        books_update_standings(self);
    begin_rounds(self, ALLOCATED);
    begin_rounds(self, UNALLOCATED);
    return (turns){.core = self, .shortest_protection = FOREVER};
}

void turns_serve_foremost(turns *round)
{
    serve_overdue_job(round);
    serve_holder(round->core);
}
