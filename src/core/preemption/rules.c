#include "core/preemption/rules.h"

#include "core/preemption/state.h"
#include "core/tables/jobs.h"
#include "core/tables/preemptible.h"
#include "core/tables/runs.h"
#include "core/usage/usage.h"

/* A cost is a number of GPUs, shifted left so that it can be divided finely, and again for each
 * tier, so that up to 2,047 GPUs in one tier cost less than one in the next. */
enum { FRACTION_BITS = 4, TIER_BITS = 11 };

static const permission NOTHING = {.top_priority = 0, .branch = NONE};
static const permission ANYTHING = {
    .top_priority = MAX_PRIORITY, .started_before = NEVER, .branch = NONE};

struct preemption *preemption_create(void)
{
    return memory_zeroed(1, sizeof(struct preemption));
}

struct preemption *preemption_copy(const struct preemption *self)
{
    struct preemption *copy = preemption_create();
    copy->assessments = self->assessments;
    copy->next_zone = self->next_zone;
    return copy;
}

void preemption_destroy(struct preemption *self)
{
    ARRAY_FREE(&self->permissions);
    ARRAY_FREE(&self->listed_in);
    free(self);
}

preemptor preemptor_assess(core *self, job_id id)
{
    usage_update_ranking(self);
    self->preemption->assessments++;
    ARRAY_PAD(&self->preemption->permissions, self->site->accounts.accounts.count,
              (account_permissions){0});
    return (preemptor){self, id, job_at(self, id)};
}

static permission up_to(account_id branch, int64_t allowance)
{
    permission limited = allowance > 0 ? ANYTHING : NOTHING;
    limited.branch = branch;
    limited.allowance = allowance;
    return limited;
}

static permission permission_to_even_out(const preemptor *self, account_id other)
{
    const job_request *request = &self->job->request;
    return up_to(other, usage_unallocated_weight(self->core, other) -
                            usage_unallocated_weight(self->core, request->account) -
                            request->shape->weight);
}

/* Since when the longest-waiting job of the preemptor's account has waited. */
static instant backlog_since(const preemptor *self)
{
    struct preemption *module = self->core->preemption;
    if (module->backlog_assessment != module->assessments)
        module->backlog_since = queue_oldest(&self->core->jobs.waiting,
                                             jobs_line(self->job->request.account, ALLOCATED));
    module->backlog_assessment = module->assessments;
    return module->backlog_since;
}

static permission permission_by_budget(const preemptor *self, account_id other)
{
    ranking order = usage_ranking(self->core);
    account_id payer = self->job->request.account;
    entitlement due = ranking_entitlement(&order, payer, self->job->request.shape->weight, other);
    if (due.used_far_more)
        return ANYTHING;
    permission to_share = up_to(due.branch, due.excess);
    /* A few small runs of accounts within their shares could keep an owed job off every node. Their
     * allowance is empty, so they go only if nothing else will do. */
    if (self->job->ground == GROUND_OWED && self->core->site->fair_share.overdue == UNSTATED) {
        to_share.top_priority = MAX_PRIORITY;
        to_share.started_before = NEVER;
        return to_share;
    }
    /* GPUs that went to a burst while this account waited stay there while the burst is due.
     * Otherwise the two would trade places at the end of every minimum runtime. */
    if (due.used_far_less && due.excess > 0)
        to_share.started_before = backlog_since(self);
    return to_share;
}

static permission work_out_permission(const preemptor *self, account_id other, time_kind kind)
{
    const job *taker = self->job;
    bool outranks_all = taker->request.is_replica || taker->ground == GROUND_OVERDUE;
    if (taker->kind == ALLOCATED && (kind == UNALLOCATED || outranks_all))
        return ANYTHING;
    if (taker->kind != kind || taker->request.shape->gpus == 0)
        return NOTHING;
    if (other != taker->request.account)
        return kind == ALLOCATED ? permission_by_budget(self, other)
                                 : permission_to_even_out(self, other);
    permission over_its_own = ANYTHING;
    over_its_own.top_priority = taker->request.priority - 1;
    over_its_own.same_user = !taker->request.priority_by_manager;
    return over_its_own;
}

static inline const permission *permission_over(const preemptor *self, account_id other,
                                                time_kind kind)
{
    struct preemption *module = self->core->preemption;
    permission *known = &module->permissions.items[other].over[kind];
    if (known->assessment != module->assessments) {
        *known = work_out_permission(self, other, kind);
        known->assessment = module->assessments;
    }
    return known;
}

static bool permits(const preemptor *self, const permission *held, const run *which)
{
    const job *owner = owner_of(self->core, which);
    /* Evening out free time is not worth anyone's work. */
    if (self->job->kind == UNALLOCATED && !owner->request.resumable)
        return false;
    if (held->same_user && owner->request.user != self->job->request.user)
        return false;
    return owner->request.priority <= held->top_priority && which->since < held->started_before;
}

static bool backfills_for(const job *filler, const job *holder)
{
    return holder->was_backfilled && filler->backfills_for == holder->serial;
}

bool preemptor_may_take(const preemptor *self, const run *which)
{
    const job *owner = owner_of(self->core, which);
    const permission *held = permission_over(self, owner->request.account, owner->kind);
    return permits(self, held, which) || backfills_for(owner, self->job);
}

bool preemptor_may_take_from(const preemptor *self, account_id other, time_kind kind)
{
    return permission_over(self, other, kind)->top_priority > 0 || self->job->was_backfilled;
}

bool preemption_rights_cover(const core *self, const job *first, const job *second)
{
    const job_request *one = &first->request;
    const job_request *other = &second->request;
    const struct preemptible_index *index = self->preemptible;
    if (one->priority < other->priority)
        return false;
    if (one->priority_by_manager || (one->user == other->user && !other->priority_by_manager) ||
        other->account >= index->accounts.count)
        return true;
    const ordered_set *runs = &index->accounts.items[other->account].by_age[second->kind];
    return runs->first == NONE || ordered_lightest(&index->forest, runs) >= other->priority;
}

/* Whether any of an account's preemptible runs of one kind could be the job's to take. */
static inline bool is_worth_a_look(const preemptor *self, account_id other, time_kind kind)
{
    const struct preemptible_index *index = self->core->preemptible;
    if (other >= index->accounts.count || index->accounts.items[other].by_age[kind].first == NONE)
        return false;
    const ordered_set *runs = &index->accounts.items[other].by_age[kind];
    const permission *held = permission_over(self, other, kind);
    return self->job->was_backfilled ||
           (ordered_lightest(&index->forest, runs) <= held->top_priority &&
            ordered_major(&index->forest, runs->first) < held->started_before);
}

static bool has_surplus_to_take(const core *self, const elastic_run *which)
{
    return which->surplus != NONE && runs_can_resize(self, which);
}

static int surplus_gpus(const core *self)
{
    int gpus = 0;
    ARRAY_EACH (each, &self->runs.elastic)
        if (has_surplus_to_take(self, each))
            gpus += run_at(self, each->surplus)->gpus;
    return gpus;
}

int preemptor_reach(const preemptor *self)
{
    const struct preemptible_index *index = self->core->preemptible;
    int gpus = surplus_gpus(self->core);
    for (account_id other = 0; index->runs > 0 && other < index->accounts.count; other++)
        for (time_kind kind = 0; kind < TIME_KINDS; kind++)
            if (is_worth_a_look(self, other, kind))
                gpus += max_int(index->accounts.items[other].gpus[kind], 1);
    return gpus;
}

account_reach preemption_account_reach(core *self, account_id payer)
{
    const struct preemptible_index *index = self->preemptible;
    usage_update_ranking(self);
    ranking order = usage_ranking(self);
    account_reach reach = {.gpus = surplus_gpus(self)};
    for (account_id other = 0; index->runs > 0 && other < index->accounts.count; other++) {
        const account_runs *runs = &index->accounts.items[other];
        reach.gpus += runs->gpus[UNALLOCATED];
        if (runs->gpus[ALLOCATED] == 0)
            continue;
        if (other == payer) {
            reach.own_gpus = runs->gpus[ALLOCATED];
            reach.above_priority = (int)ordered_lightest(&index->forest, &runs->by_age[ALLOCATED]);
            continue;
        }
        entitlement most = ranking_entitlement(&order, payer, 0, other);
        reach.gpus += most.used_far_more || most.excess > 0 ? runs->gpus[ALLOCATED] : 0;
    }
    return reach;
}

/* Unallocated work goes first and work that cannot resume last; then the fewest GPUs. */
static int64_t cost_of_taking(const run *which, const job *owner)
{
    int tier = 2 * (owner->kind == ALLOCATED) + !owner->request.resumable;
    return (int64_t)max_int(which->gpus, 1) << (tier * TIER_BITS + FRACTION_BITS);
}

/* Between equal costs, the account that has had most for its share gives way first. The steps are
 * wide enough to add a priority, so that within an account the lowest does. */
static int64_t reluctance_to_take_from(const core *self, account_id payer)
{
    const double largest_ratio = 1e6;
    const share_state *shares = usage_ranking(self).shares;
    double due = shares[payer].fraction * (double)shares[ROOT_ACCOUNT].usage;
    double used = (double)shares[payer].usage;
    double ratio = used < due * largest_ratio ? used / due : largest_ratio;
    return -(int64_t)(ratio * largest_ratio) * (MAX_PRIORITY + 1);
}

static void add_candidate(const preemptor *self, victim_search *search, int index,
                          const permission *held, int64_t tie_break)
{
    struct preemption *module = self->core->preemption;
    const run *which = run_at(self->core, index);
    const job *owner = owner_of(self->core, which);
    bool backfilled = backfills_for(owner, self->job);
    if (module->listed_in.items[index] == module->listings ||
        (!backfilled && !permits(self, held, which)))
        return;
    module->listed_in.items[index] = module->listings;
    if (held->branch != NONE)
        search->allowances.items[held->branch] = held->allowance;
    ARRAY_PUSH(&search->candidates,
               (victim_candidate){
                   .where = &which->where,
                   .cost = cost_of_taking(which, owner),
                   .tie_break = tie_break + owner->request.priority,
                   .owner = index,
                   .allowance = backfilled ? NONE : held->branch,
                   .threshold = self->job->kind == ALLOCATED ? 1 : which->weight,
                   .charge = which->weight,
               });
}

/* Lists what the job may take among the `most` oldest preemptible runs of an account. */
static void list_account(const preemptor *self, victim_search *search, account_id other, int most)
{
    const struct preemptible_index *index = self->core->preemptible;
    for (time_kind kind = 0; kind < TIME_KINDS; kind++) {
        if (!is_worth_a_look(self, other, kind))
            continue;
        const permission *held = permission_over(self, other, kind);
        int64_t tie_break = reluctance_to_take_from(self->core, other);
        int each = index->accounts.items[other].by_age[kind].first;
        for (int n = 0; each != NONE && n < most; n++, each = ordered_next(&index->forest, each))
            add_candidate(self, search, each, held, tie_break);
    }
}

/* A surplus costs less than any run, and the widest goes first. */
static void list_surpluses(const core *self, victim_search *search)
{
    ARRAY_EACH (each, &self->runs.elastic) {
        if (!has_surplus_to_take(self, each))
            continue;
        const run *surplus = run_at(self, each->surplus);
        ARRAY_PUSH(&search->candidates, (victim_candidate){
                                            .where = &surplus->where,
                                            .cost = 1 << (FRACTION_BITS - 1),
                                            .tie_break = -surplus->gpus,
                                            .owner = each->surplus,
                                            .allowance = NONE,
                                        });
    }
}

static void begin_listing(core *self, victim_search *search)
{
    self->preemption->listings++;
    ARRAY_PAD(&self->preemption->listed_in, self->runs.by_index.count, 0);
    search->candidates.count = 0;
    ARRAY_RESERVE(&search->allowances, self->site->accounts.accounts.count);
}

void preemptor_list_all(const preemptor *self, victim_search *search)
{
    const struct preemptible_index *index = self->core->preemptible;
    begin_listing(self->core, search);
    for (account_id other = 0; index->runs > 0 && other < index->accounts.count; other++)
        list_account(self, search, other, INT_MAX);
    list_surpluses(self->core, search);
}

void preemptor_list_nearest(const preemptor *self, victim_search *search)
{
    enum { OLDEST_OF_ITS_OWN = 16 };
    begin_listing(self->core, search);
    list_account(self, search, self->job->request.account, OLDEST_OF_ITS_OWN);
    list_surpluses(self->core, search);
}

void preemptor_offer(const preemptor *self, victim_search *search, int index)
{
    const job *owner = owner_of(self->core, run_at(self->core, index));
    account_id other = owner->request.account;
    add_candidate(self, search, index, permission_over(self, other, owner->kind),
                  reluctance_to_take_from(self->core, other));
}
