#include "core/books.h"

#include "base/arithmetic.h"

/* A job with no bound at all is counted as promised this part of the window: enough that bursts
 * interleave, and too little to outweigh what has really been used. */
enum { UNBOUNDED_PROMISE_DIVISOR = 7 };

static duration promised_time(const core *self, const job_request *request)
{
    duration window = self->site->fair_share.window;
    if (request->is_replica)
        return 0;
    duration bound = min_i64(request->min_runtime, request->time_limit);
    return bound == FOREVER ? window / UNBOUNDED_PROMISE_DIVISOR : min_i64(bound, window);
}

static void update_usage(core *self, account_id id)
{
    const ledger *charged = &self->ledgers[ALLOCATED];
    self->standings.items[id].usage = ledger_used(charged, id) + ledger_promised(charged, id);
}

static void change_holding(core *self, const job *holder, int64_t weight)
{
    if (holder->kind == UNALLOCATED) {
        self->accounts.items[holder->request.account].unallocated_holding += weight;
        return;
    }
    if (holder->request.account == ROOT_ACCOUNT)
        self->weight_off_budget += weight;
    const account *accounts = self->site->accounts.accounts.items;
    for (account_id id = holder->request.account; id != NONE; id = accounts[id].parent) {
        self->standings.items[id].holding += weight;
        update_usage(self, id);
    }
}

void books_commit(core *self, job_id id, int64_t weight, instant since)
{
    if (!core_has_budgets(self))
        return;
    const job *holder = core_job(self, id);
    ledger_promise(&self->ledgers[ALLOCATED], id, holder->request.account, weight,
                   since + promised_time(self, &holder->request));
    change_holding(self, holder, weight);
}

void books_release(core *self, job_id id, int64_t weight)
{
    if (!core_has_budgets(self))
        return;
    ledger_cancel_promise(&self->ledgers[ALLOCATED], id);
    change_holding(self, core_job(self, id), -weight);
}

void books_start_charging(core *self, const run *which)
{
    if (!core_has_budgets(self))
        return;
    const job *owner = core_owner(self, which);
    ledger *book = &self->ledgers[which->surplus ? UNALLOCATED : owner->kind];
    ledger_add_past(book, owner->request.account, which->weight, which->since, self->now);
    ledger_hold(book, owner->request.account, which->weight);
}

void books_stop_charging(core *self, const run *which)
{
    if (!core_has_budgets(self))
        return;
    const job *owner = core_owner(self, which);
    ledger_hold(&self->ledgers[which->surplus ? UNALLOCATED : owner->kind], owner->request.account,
                -which->weight);
}

void books_update_standings(core *self)
{
    for (account_id id = 0; id < self->standings.count; id++)
        update_usage(self, id);
}

ranking books_ranking(const core *self)
{
    return (ranking){&self->site->accounts, self->standings.items,
                     self->weight_in_service - self->weight_off_budget};
}

bool books_precedes(const core *self, time_kind kind, account_id a, account_id b)
{
    if (kind == ALLOCATED) {
        ranking order = books_ranking(self);
        return ranking_precedes(&order, a, b);
    }
    /* Unallocated time is shared evenly, whatever the shares: first by what is held now. */
    int64_t more_held =
        self->accounts.items[a].unallocated_holding - self->accounts.items[b].unallocated_holding;
    const ledger *free_time = &self->ledgers[UNALLOCATED];
    int64_t lead = more_held ? more_held : ledger_used(free_time, a) - ledger_used(free_time, b);
    return lead ? lead < 0 : a < b;
}

account_usage core_usage(core *self, account_id which, instant now)
{
    core_advance(self, now);
    return (account_usage){ledger_used(&self->ledgers[ALLOCATED], which),
                           ledger_used(&self->ledgers[UNALLOCATED], which)};
}
