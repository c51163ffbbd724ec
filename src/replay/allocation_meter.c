#include "replay/allocation_meter.h"

#include <math.h>

#include "base/arithmetic.h"
#include "model/budgets.h"

struct metered_allocation {
    int64_t left; /* parts of GPUs times milliseconds, as of `since` */
    int64_t held;
    instant since, ends;
};

static instant projected_end(const struct metered_allocation *state, date_range dates)
{
    if (state->left <= 0)
        return state->since;
    if (state->held == 0)
        return dates.until;
    return min_i64(dates.until,
                   state->since + divide_up(state->left, state->held * SECOND) * SECOND);
}

void allocation_meter_init(allocation_meter *self, const cluster *site)
{
    const account_tree *tree = &site->accounts;
    *self = (allocation_meter){.tree = tree};
    if (!allocations_exist(tree))
        return;
    for (account_id id = 0; id < tree->accounts.count; id++) {
        const allocation *terms = &tree->accounts.items[id].allocation;
        double hours = fmin(terms->gpu_hours * site->gpu_ways, MAX_ALLOCATION_HOURS);
        struct metered_allocation state = {llround(hours * (double)HOUR),
                                           .since = terms->dates.from, .ends = NEVER};
        if (terms->granted) {
            state.ends = projected_end(&state, terms->dates);
            ARRAY_PUSH(&self->granted, id);
        }
        ARRAY_PUSH(&self->by_account, state);
    }
}

void allocation_meter_free(allocation_meter *self)
{
    ARRAY_FREE(&self->by_account);
    ARRAY_FREE(&self->granted);
}

void allocation_meter_hold(allocation_meter *self, account_id payer, int parts, instant now)
{
    const account *all = self->tree->accounts.items;
    for (account_id id = payer; self->granted.count > 0 && id != NONE; id = all[id].parent) {
        struct metered_allocation *state = &self->by_account.items[id];
        if (!all[id].allocation.granted || now >= state->ends)
            continue;
        if (now > state->since) {
            state->left -= state->held * (now - state->since);
            state->since = now;
        }
        state->held += parts;
        state->ends = projected_end(state, all[id].allocation.dates);
    }
}

instant allocation_meter_end(const allocation_meter *self, account_id payer)
{
    const account *all = self->tree->accounts.items;
    instant first = NEVER;
    for (account_id id = payer; self->granted.count > 0 && id != NONE; id = all[id].parent)
        first = min_i64(first, self->by_account.items[id].ends);
    return first;
}

instant allocation_meter_next_end(const allocation_meter *self, instant after)
{
    instant next = NEVER;
    ARRAY_EACH (id, &self->granted)
        if (self->by_account.items[*id].ends > after)
            next = min_i64(next, self->by_account.items[*id].ends);
    return next;
}
