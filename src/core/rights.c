#include "core/rights.h"

#include "base/arithmetic.h"
#include "core/books.h"
#include "model/workload.h"

/* What a job may take of one account's runs of one kind. */
typedef struct {
    int top_priority;  /* runs of this priority or lower; 0 for none */
    account_id branch; /* whose allowance limits it, or NONE */
    int64_t allowance;
} right;

static const right NO_RIGHT = {0, NONE, 0};
static const right FULL_RIGHT = {HIGHEST_PRIORITY, NONE, 0};

/* Unallocated jobs take from each other only to make their accounts' holdings more even. */
static right right_to_even_out(const core *self, const job *taker, account_id other)
{
    const account_state *accounts = self->accounts.items;
    int64_t lead = accounts[other].unallocated_holding -
                   accounts[taker->request.account].unallocated_holding -
                   taker->request.shape->weight;
    return lead > 0 ? (right){HIGHEST_PRIORITY, other, lead} : NO_RIGHT;
}

static right right_by_budget(const core *self, const job *taker, account_id other)
{
    ranking order = books_ranking(self);
    const job_request *request = &taker->request;
    entitlement rights =
        ranking_entitlement(&order, request->account, request->shape->weight, other);
    if (rights.used_more)
        return FULL_RIGHT;
    /* A job that gave way to a burst does not take its GPUs back while the burst is still due, or
     * the two would trade places at the end of every minimum runtime. */
    if (rights.excess <= 0 || (request->preempted && rights.used_less))
        return NO_RIGHT;
    return (right){HIGHEST_PRIORITY, rights.branch, rights.excess};
}

static right right_over(const core *self, job_id id, account_id other, time_kind kind)
{
    const job *taker = core_job(self, id);
    if (taker->kind == ALLOCATED && (kind == UNALLOCATED || id == self->overdue))
        return FULL_RIGHT;
    if (taker->kind != kind || taker->request.shape->gpus == 0)
        return NO_RIGHT;
    if (other == taker->request.account)
        return (right){taker->request.priority - 1, NONE, 0};
    return kind == ALLOCATED ? right_by_budget(self, taker, other)
                             : right_to_even_out(self, taker, other);
}

static bool covers(const right *held, const job *taker, const job *owner)
{
    /* Evening out free time is not worth anyone's work. */
    if (taker->kind == UNALLOCATED && !owner->request.resumable)
        return false;
    return owner->request.priority <= held->top_priority;
}

bool rights_may_take(const core *self, job_id taker, const run *which)
{
    const job *owner = core_owner(self, which);
    right held = right_over(self, taker, owner->request.account, owner->kind);
    return covers(&held, core_job(self, taker), owner) ||
           owner->lender == core_job(self, taker)->serial;
}

/* Whether any of an account's exposed runs of one kind could be the job's to take. */
static bool worth_a_look(const core *self, job_id taker, account_id other, time_kind kind,
                         right *held)
{
    const ordered_set *exposed = &self->accounts.items[other].exposed[kind];
    if (exposed->first == NONE)
        return false;
    *held = right_over(self, taker, other, kind);
    return core_job(self, taker)->has_lent ||
           ordered_lightest(&self->protection_forest, exposed) <= held->top_priority;
}

int rights_reach(const core *self, job_id taker)
{
    int gpus = 0;
    right held;
    for (account_id other = 0; self->exposed_runs > 0 && other < self->accounts.count; other++)
        for (time_kind kind = 0; kind < TIME_KINDS; kind++)
            if (worth_a_look(self, taker, other, kind, &held))
                gpus += max_int(self->accounts.items[other].exposed_gpus[kind], 1);
    return gpus;
}

/* Unallocated work goes first and work that cannot resume last; then the fewest GPUs. */
static int64_t cost_of_taking(const run *which, const job *owner)
{
    enum { TIER_BITS = 11, FINENESS_BITS = 4 };
    int tier = 2 * (owner->kind == ALLOCATED) + !owner->request.resumable;
    return (int64_t)max_int(which->gpus, 1) << (tier * TIER_BITS + FINENESS_BITS);
}

/* Between equal costs: the account that has had most for its share, then the lowest priority. */
static int64_t reluctance_to_take(const core *self, const job *owner)
{
    const double largest_ratio = 1e6;
    account_id payer = owner->request.account;
    double due = self->site->accounts.accounts.items[payer].fraction *
                 (double)self->standings.items[ROOT_ACCOUNT].usage;
    double used = (double)self->standings.items[payer].usage;
    double ratio = used < due * largest_ratio ? used / due : largest_ratio;
    return owner->request.priority - (int64_t)(ratio * largest_ratio) * (HIGHEST_PRIORITY + 1);
}

static void list_exposed(core *self, const job *taker, const ordered_set *exposed,
                         const right *held)
{
    const ordered_forest *forest = &self->protection_forest;
    for (int index = exposed->first; index != NONE; index = ordered_next(forest, index)) {
        const run *which = core_run(self, index);
        const job *owner = core_owner(self, which);
        bool lent = owner->lender == taker->serial;
        if (!lent && !covers(held, taker, owner))
            continue;
        ARRAY_PUSH(&self->search.candidates,
                   (candidate){
                       .where = &which->where,
                       .cost = cost_of_taking(which, owner),
                       .reluctance = reluctance_to_take(self, owner),
                       .owner = index,
                       .allowance = lent ? NONE : held->branch,
                       .threshold = taker->kind == ALLOCATED ? 1 : which->weight,
                       .charge = which->weight,
                   });
    }
}

void rights_list_candidates(core *self, job_id taker)
{
    victim_search *search = &self->search;
    search->candidates.count = 0;
    ARRAY_RESERVE(&search->allowances, self->accounts.count);
    right held;
    for (account_id other = 0; self->exposed_runs > 0 && other < self->accounts.count; other++) {
        for (time_kind kind = 0; kind < TIME_KINDS; kind++) {
            if (!worth_a_look(self, taker, other, kind, &held))
                continue;
            if (held.branch != NONE)
                search->allowances.items[held.branch] = held.allowance;
            list_exposed(self, core_job(self, taker), &self->accounts.items[other].exposed[kind],
                         &held);
        }
    }
}

bool rights_relax(core *self, job_id taker)
{
    bool relaxed = false;
    if (core_job(self, taker)->kind == UNALLOCATED)
        return false;
    ARRAY_EACH (each, &self->search.candidates) {
        relaxed = relaxed || each->allowance != NONE;
        each->allowance = NONE;
    }
    return relaxed;
}
