#include "daemon/budgets/allocation_use.h"

#include <math.h>
#include <string.h>

#include "base/arithmetic.h"
#include "daemon/budgets/state.h"
#include "daemon/jobs/gates.h"
#include "daemon/jobs/live_job.h"
#include "model/budgets.h"
#include "store/budget_rows.h"

/* An allocation that is nearly used up is looked at no more often than this. */
#define REVIEW_INTERVAL (SECOND / 5)

typedef struct {
    const account_tree *tree;
    allocation_use *used;
} tally;

/* The account of a stored path or, if that has gone, the nearest above it; or NONE. */
static account_id nearest_account(const account_tree *tree, const char *path)
{
    account_id id = names_find(&tree->paths, path);
    for (size_t length = strlen(path); id == NONE && length-- > 0;)
        if (path[length] == '/')
            id = names_find_bytes(&tree->paths, path, length);
    return id;
}

static void charge(void *context, const allocated_span *span)
{
    const tally *self = context;
    const account *all = self->tree->accounts.items;
    for (account_id id = nearest_account(self->tree, span->account); id != NONE;
         id = all[id].parent) {
        instant from = max_i64(span->from, all[id].allocation.dates.from);
        instant until = min_i64(span->until, all[id].allocation.dates.until);
        if (!all[id].allocation.granted || from >= until || span->gpus <= 0)
            continue;
        self->used[id].gpu_time += span->gpus * (double)(until - from);
        self->used[id].first = min_i64(self->used[id].first, from);
    }
}

/* A copy of what is settled, with the use from then until `until`; or NULL. */
static allocation_use *measure_until(server *self, instant until, error *err)
{
    struct live_budgets *module = self->budgets;
    const account_tree *tree = &self->site->accounts;
    ARRAY_PAD(&module->settled, tree->accounts.count, (allocation_use){0, NEVER});
    tally sum = {
        tree, memory_copy(module->settled.items, (size_t)module->settled.count, sizeof *sum.used)};
    if (store_each_allocated_span(self->records, module->settled_until, until, charge, &sum, err))
        return sum.used;
    free(sum.used);
    return NULL;
}

static allocation_use *measure(server *self, error *err)
{
    struct live_budgets *module = self->budgets;
    instant now = self->clock.now;
    if (module->settled_until < now - 2 * HOUR) {
        allocation_use *older = measure_until(self, now - HOUR, err);
        if (!older)
            return NULL;
        memcpy(module->settled.items, older, (size_t)module->settled.count * sizeof *older);
        module->settled_until = now - HOUR;
        free(older);
    }
    return measure_until(self, now, err);
}

allocation_use *allocation_use_measure(server *self)
{
    return allocations_exist(&self->site->accounts) ? measure(self, &(error){0}) : NULL;
}

static double time_left(const allocation *terms, allocation_use used)
{
    return terms->gpu_hours * (double)HOUR - used.gpu_time;
}

/* The soonest that it could end, were it to have every GPU; `now` if it has. */
static instant earliest_end(const allocation *terms, allocation_use used, int gpus, instant now)
{
    double lasts = fmin(fmax(time_left(terms, used), 0) / max_int(gpus, 1), (double)DAY);
    instant end = max_i64(now, terms->dates.from) + (duration)ceil(lasts);
    return max_i64(now, min_i64(end, terms->dates.until));
}

/* Sets `*changed` if an allocation's `over` has changed. */
static bool mark_ended(server *self, bool *changed, error *err)
{
    instant now = self->clock.now;
    self->budgets->next_review = now + REVIEW_INTERVAL;
    allocation_use *used = measure(self, err);
    if (!used)
        return false;
    instant next = NEVER;
    for (account_id id = 0; id < self->site->accounts.accounts.count; id++) {
        allocation *terms = &self->site->accounts.accounts.items[id].allocation;
        instant end =
            terms->granted ? earliest_end(terms, used[id], self->site->devices, now) : NEVER;
        *changed |= terms->over != (end == now);
        terms->over = end == now;
        next = min_i64(next, terms->over ? NEVER : end);
    }
    self->budgets->next_review = max_i64(next, now + REVIEW_INTERVAL);
    free(used);
    return true;
}

static void follow_jobs(server *self)
{
    for (live_job *job = live_jobs_first(self); job; job = job->hh.next)
        gates_follow_funding(self, job);
}

bool allocation_use_restart(server *self, error *err)
{
    struct live_budgets *module = self->budgets;
    module->settled.count = 0;
    module->settled_until = module->next_review = NEVER;
    ARRAY_EACH (each, &self->site->accounts.accounts)
        if (each->allocation.granted)
            module->settled_until = min_i64(module->settled_until, each->allocation.dates.from);
    bool marked =
        !allocations_exist(&self->site->accounts) || mark_ended(self, &(bool){false}, err);
    follow_jobs(self);
    return marked;
}

void allocation_use_review(server *self)
{
    bool changed = false;
    error err;
    if (!mark_ended(self, &changed, &err))
        server_log(self, "the use of allocations cannot be read: %s", err.message);
    if (changed)
        follow_jobs(self);
}

instant allocation_runs_out(const allocation *terms, allocation_use used, instant now)
{
    double left = time_left(terms, used);
    if (left <= 0 || used.gpu_time <= 0)
        return NEVER;
    double lasts = left / used.gpu_time * (double)(now - used.first);
    instant bound = min_i64(terms->dates.until, MAX_DURATION);
    return (double)now + lasts < (double)bound ? now + (duration)lasts : NEVER;
}
