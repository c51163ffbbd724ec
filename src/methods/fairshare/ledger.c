/* An amount is stored as its value at one instant and its slope since, so reading it is one
 * multiplication, and the passing of time costs nothing until a slope is due to change. Those
 * changes wait in `breakpoints`, in order of time. Promises fall to zero by themselves, and wait in
 * a heap until they do. */
#include "methods/fairshare/ledger.h"

#include <string.h>

#include "base/arithmetic.h"

typedef enum { USED, PROMISED } ledger_column;

static int64_t value_at(const linear_amount *line, instant when)
{
    return line->slope ? line->value + line->slope * (when - line->since) : line->value;
}

/* At `when`, adds a step and a change of slope to an account's line and to those above it. */
static void post(ledger *self, ledger_column column, account_id holder, instant when, int64_t step,
                 int64_t slope)
{
    ARRAY_PAD(&self->amounts, holder + 1, (account_amounts){0});
    for (account_id id = holder; id != NONE; id = self->tree->accounts.items[id].parent) {
        account_amounts *amounts = &self->amounts.items[id];
        linear_amount *line = column == USED ? &amounts->used : &amounts->promised;
        *line = (linear_amount){value_at(line, when) + step, line->slope + slope, when};
    }
}

static void add_breakpoint(ledger *self, instant at, account_id holder, int64_t weight)
{
    if (self->breakpoints.count > 0 && ARRAY_LAST(&self->breakpoints)->at > at)
        self->breakpoints_unsorted = true;
    ARRAY_PUSH(&self->breakpoints, (slope_change){at, holder, weight});
}

static int compare_breakpoints(const void *a, const void *b)
{
    return compare_i64(((const slope_change *)a)->at, ((const slope_change *)b)->at);
}

static void forget_past_breakpoints(ledger *self)
{
    self->breakpoints.count -= self->next_breakpoint;
    memmove(self->breakpoints.items, self->breakpoints.items + self->next_breakpoint,
            (size_t)self->breakpoints.count * sizeof(slope_change));
    self->next_breakpoint = 0;
}

static void end_promise(ledger *self, int key, instant when)
{
    slope_change *promise = &self->promises.items[key];
    post(self, PROMISED, promise->account, when, -promise->weight * (promise->at - when),
         promise->weight);
    heap_remove(&self->promises_by_end, key);
    promise->weight = 0;
}

void ledger_init(ledger *self, const account_tree *tree, duration window, instant now)
{
    *self = (ledger){.tree = tree, .window = window, .now = now};
}

void ledger_unshare(ledger *self)
{
    ARRAY_UNSHARE(&self->amounts);
    ARRAY_UNSHARE(&self->breakpoints);
    ARRAY_UNSHARE(&self->promises);
    heap_unshare(&self->promises_by_end);
}

void ledger_free(ledger *self)
{
    ARRAY_FREE(&self->amounts);
    ARRAY_FREE(&self->breakpoints);
    ARRAY_FREE(&self->promises);
    heap_free(&self->promises_by_end);
}

void ledger_advance(ledger *self, instant now)
{
    if (now == self->now)
        return;
    if (self->breakpoints_unsorted) {
        forget_past_breakpoints(self);
        ARRAY_SORT(&self->breakpoints, compare_breakpoints);
        self->breakpoints_unsorted = false;
    }
    while (self->next_breakpoint < self->breakpoints.count &&
           self->breakpoints.items[self->next_breakpoint].at <= now) {
        const slope_change *change = &self->breakpoints.items[self->next_breakpoint++];
        post(self, USED, change->account, change->at, 0, change->weight);
    }
    if (self->next_breakpoint > self->breakpoints.count / 2)
        forget_past_breakpoints(self);
    while (heap_first_major(&self->promises_by_end) <= now) {
        int key = heap_first(&self->promises_by_end);
        end_promise(self, key, self->promises.items[key].at);
    }
    self->now = now;
}

void ledger_hold(ledger *self, account_id holder, int64_t weight)
{
    post(self, USED, holder, self->now, 0, weight);
    add_breakpoint(self, self->now + self->window, holder, -weight);
}

void ledger_add_past(ledger *self, account_id holder, int64_t weight, instant from, instant until)
{
    from = max_i64(from, self->now - self->window);
    until = min_i64(until, self->now);
    if (from >= until)
        return;
    post(self, USED, holder, self->now, weight * (until - from), 0);
    add_breakpoint(self, from + self->window, holder, -weight);
    add_breakpoint(self, until + self->window, holder, weight);
}

void ledger_promise(ledger *self, int key, account_id holder, int64_t weight, instant until)
{
    ledger_cancel_promise(self, key);
    if (weight == 0 || until <= self->now)
        return;
    ARRAY_PAD(&self->promises, key + 1, (slope_change){0});
    self->promises.items[key] = (slope_change){until, holder, weight};
    heap_insert(&self->promises_by_end, key, (sort_key){until, key});
    post(self, PROMISED, holder, self->now, weight * (until - self->now), -weight);
}

void ledger_cancel_promise(ledger *self, int key)
{
    if (key < self->promises.count && self->promises.items[key].weight)
        end_promise(self, key, self->now);
}

int64_t ledger_used(const ledger *self, account_id holder)
{
    return holder < self->amounts.count ? value_at(&self->amounts.items[holder].used, self->now)
                                        : 0;
}

int64_t ledger_promised(const ledger *self, account_id holder)
{
    return holder < self->amounts.count ? value_at(&self->amounts.items[holder].promised, self->now)
                                        : 0;
}
