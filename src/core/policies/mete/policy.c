/* The mete policy: the steps of its pass, and when it wants the next. */
#include "core/dispatch/evictions.h"
#include "core/dispatch/searches.h"
#include "core/dispatch/starts.h"
#include "core/elastic/resizing.h"
#include "core/policies/mete/order.h"
#include "core/policies/mete/overdue.h"
#include "core/policies/mete/owed.h"
#include "core/policies/mete/plan_turns.h"
#include "core/policies/mete/plans.h"
#include "core/policies/mete/wait_limit.h"
#include "core/policies/policies.h"
#include "core/preemption/selection.h"
#include "core/reservations/reservations.h"
#include "core/services/scaling.h"
#include "core/tables/jobs.h"
#include "core/tables/preemptible.h"
#include "core/usage/usage.h"

/* A flat pool is one node however large it is, but budgets make its passes dear all the same. */
enum { GPUS_COUNTED_AS_A_NODE = 16 };

/* Usage drifts between events, and may come to give a waiting job the right to preempt. It is
 * looked at again after this part of the shortest protection, or of the quiet time if longer. */
enum { DRIFT_DIVISOR = 16 };
#define MAX_DRIFT_INTERVAL (30 * MINUTE)

static int size(const cluster *site)
{
    return max_int(site->nodes.count, site->gpus / GPUS_COUNTED_AS_A_NODE);
}

typedef struct {
    holder_list holders[TIME_KINDS];
    overdue_state overdue[TIME_KINDS];
    instant owed_review_at;
    job_order order;
    duration shortest_protection; /* of the allocated jobs that have waited since the queue was last
                                     empty */
} mete_state;

static void *create(core *self)
{
    self->usage = usage_create(self->site, self->now);
    self->lengths = memory_zeroed(1, sizeof *self->lengths);
    mete_state *made = memory_zeroed(1, sizeof *made);
    made->owed_review_at = self->now;
    for (time_kind kind = 0; kind < TIME_KINDS; kind++)
        made->overdue[kind].review_at = self->now;
    return made;
}

static void *copy(const void *state)
{
    mete_state *made = memory_copy(state, 1, sizeof *made);
    for (time_kind kind = 0; kind < TIME_KINDS; kind++) {
        ARRAY_UNSHARE(&made->holders[kind]);
        ARRAY_UNSHARE(&made->overdue[kind].pools);
    }
    made->order = (job_order){0};
    return made;
}

static void destroy(void *state)
{
    mete_state *self = state;
    for (time_kind kind = 0; kind < TIME_KINDS; kind++) {
        ARRAY_FREE(&self->holders[kind]);
        ARRAY_FREE(&self->overdue[kind].pools);
    }
    order_free(&self->order);
    free(self);
}

/* The jobs of a group have one prediction, so the first to come is also the most urgent. */
static void enqueue(core *self, const job *which, queue_ticket *ticket)
{
    mete_state *state = self->policy_state;
    ticket->line = jobs_line(which->request.account, which->kind);
    ticket->user = which->request.user;
    ticket->priority = which->request.priority;
    ticket->tag = 4 * time_limit_class(which->request.time_limit) +
                  2 * which->request.priority_by_manager + which->request.preempted;
    if (self->jobs.waiting.waiting == 0)
        state->shortest_protection = FOREVER;
    if (which->kind == ALLOCATED)
        state->shortest_protection =
            min_i64(state->shortest_protection, which->request.min_runtime);
}

/* Gives a job free GPUs, or victims, or a reservation for this pass if that holds up hardly anyone
 * or a plan wants it. */
static void serve_job(core *self, job_id id)
{
    const job *which = job_at(self, id);
    wait_reason reason = starts_try(self, id);
    if (reason != WAIT_NONE && reason != WAIT_NODES_DOWN && searches_are_worthwhile(self, id))
        reason = evictions_try(self, id, reason);
    if (reason == WAIT_NONE)
        return;
    if ((reason == WAIT_BUSY || reason == WAIT_RESERVED) && which->ground == NO_GROUND &&
        (pool_is_quiet(self, which->request.shape) || plan_turns_reserve_for(self, which)))
        reservations_ask(self, id);
    starts_pass_over(self, id, reason);
}

static void serve(core *self, time_kind kind)
{
    mete_state *state = self->policy_state;
    holders_serve(&state->holders[kind], self);
    overdue_follow_holders(&state->overdue[kind], self);
    if (self->jobs.waiting_by_kind[kind] == 0)
        return;
    if (kind == ALLOCATED)
        owed_review(&state->holders[kind], &state->owed_review_at, self);
    overdue_review(&state->overdue[kind], &state->holders[kind], self, kind);
    order_begin(&state->order, self, kind);
    for (job_id id; (id = order_next(&state->order)) != NONE;)
        if ((id = plan_turns_choose(self, id)) != NONE)
            serve_job(self, id);
}

static void plan_next_pass(core *self)
{
    const mete_state *state = self->policy_state;
    if (self->jobs.waiting.waiting == 0)
        return;
    wake_by(self, timer_earliest(&self->runs.by_protection));
    if (self->preemptible->runs == 0)
        return;
    wake_by(self, selection_next_chance(self));
    /* After a whole window with no event, usage has stopped drifting. */
    duration quiet = self->now - self->last_event;
    if (quiet > self->site->fair_share.window)
        return;
    duration regular = min_i64(state->shortest_protection / DRIFT_DIVISOR, MAX_DRIFT_INTERVAL);
    duration interval = max_i64(regular, quiet / DRIFT_DIVISOR);
    wake_by(self, self->now + divide_up(interval + 1, SECOND) * SECOND);
}

static void pass(core *self)
{
    /* Services take what their curves need, after the jobs for which earlier passes made room. */
    scaling_shrink(self, evictions_drop);
    evictions_follow_up(self);
    scaling_grow(self, evictions_serve_replica);

    /* Holders of reservations go first, then the rest in order. Unallocated jobs come after all of
     * those. */
    queue_begin_round(&self->jobs.waiting, WAIT_BUSY);
    serve(self, ALLOCATED);
    serve(self, UNALLOCATED);

    /* Elastic jobs grow into what is still left. */
    resizing_settle(self, evictions_claimed_gpus(self));
    plan_next_pass(self);
}

static order_facts explain(core *self, job_id id)
{
    const job *which = job_at(self, id);
    usage_update_ranking(self);
    ranking shares = usage_ranking(self);
    return (order_facts){
        .unallocated = which->kind == UNALLOCATED,
        .has_rivals = shares.shares[which->request.account].contended_fraction < 1,
        .under_share = ranking_is_under_share(&shares, which->request.account),
        .predicted_length = jobs_predicted_length(self, which),
        .overdue_from = overdue_from(self, id),
        .owed_from = owed_from(self, id),
        .ground = which->ground,
    };
}

const policy_ops mete_policy = {
    .name = "mete",
    .size = size,
    .create = create,
    .copy = copy,
    .destroy = destroy,
    .enqueue = enqueue,
    .pass = pass,
    .explain = explain,
    .wants_plan = plans_are_wanted,
    .make_plan = plans_make,
};
