#include "core/policies/mete/overdue.h"

#include <math.h>

#include "core/dispatch/evictions.h"
#include "core/dispatch/searches.h"
#include "core/dispatch/starts.h"
#include "core/policies/mete/review_pace.h"
#include "core/policies/mete/wait_limit.h"
#include "core/reservations/reservations.h"
#include "core/tables/jobs.h"
#include "core/tables/nodes.h"
#include "core/usage/caps.h"
#include "core/usage/usage.h"

/* A pool rests for this many times what a drain cost it: its length times the part that it held. */
enum { DRAIN_REST = 24 };

/* And for this many times what the job took from those that it passed. If they have half of the
 * shares, age gets about a seventh of the pool. */
enum { PASSING_REST = 12 };

/* That rests on a prediction, which a careless time limit can make far too long. */
#define MAX_PASSING_REST WEEK

static const double WELL_OVER_SHARE = 1.25;

/* One look at the queue. */
typedef struct {
    overdue_state *state;
    holder_list *holders;
    core *core;
    time_kind kind;
    scored_list overdue; /* the first jobs of their groups, by their waits */
} review;

static overdue_pool *pool_for(const review *self, const shape *wanted)
{
    ARRAY_PAD(&self->state->pools, wanted->allowed.pool + 1,
              (overdue_pool){.rests_until = INT64_MIN, .searches_at_cap = INT64_MIN});
    return &self->state->pools.items[wanted->allowed.pool];
}

static duration passing_rest(double passed_over)
{
    return (duration)fmin(PASSING_REST * passed_over, MAX_PASSING_REST);
}

/* Emptying nodes with no time on it leaves GPUs idle, and if the backlog that this builds makes
 * more jobs overdue, it never stops. A site that has its own rule gets no rest for that. A holder
 * that left without starting has passed nobody. */
static void release(overdue_state *state, overdue_pool *pool, const core *self)
{
    double rest = 0;
    if (self->site->fair_share.overdue == UNSTATED)
        rest = DRAIN_REST * pool->drained * (double)(self->now - pool->granted_at);
    const job *gone = jobs_find(self, pool->holder);
    if (gone && gone->serial == pool->serial && gone->state != JOB_WAITING)
        rest += (double)passing_rest(pool->passed_over);
    pool->rests_until = self->now + (duration)rest;
    pool->serial = 0;
    state->review_at = self->now;
}

static void follow_holder(overdue_state *state, overdue_pool *pool, const core *self)
{
    bool holds = holders_has(self, pool->holder, pool->serial, GROUND_OVERDUE);
    if (holds && reservations_due(self, pool->holder) == SOME_DAY) {
        pool->drained = part_of_pool(job_at(self, pool->holder)->request.shape);
        holds = !drain_has_stalled(&pool->progress, self, pool->holder);
        if (!holds) {
            job_at(self, pool->holder)->ground = NO_GROUND;
            job_at(self, pool->holder)->drains_called_off++;
        }
    }
    if (!holds)
        release(state, pool, self);
}

void overdue_follow_holders(overdue_state *state, const core *scheduler)
{
    ARRAY_EACH (pool, &state->pools)
        if (pool->serial != 0)
            follow_holder(state, pool, scheduler);
}

/* The shares of the accounts whose waiting jobs have as good a right to the GPUs, or a better. */
static double share_passed_over(const core *self, job_id id)
{
    const queue *waiting = &self->jobs.waiting;
    const job *which = job_at(self, id);
    ranking shares = usage_ranking(self);
    account_id own = which->request.account;
    double sum = queue_is_outranked(waiting, id) ? shares.shares[own].fraction : 0;
    for (int line = (int)which->kind; line < waiting->lines.count; line += TIME_KINDS) {
        account_id other = line / TIME_KINDS;
        if (other != own && queue_first_group(waiting, OF_LINE, line) != NONE &&
            (which->kind == UNALLOCATED || ranking_used_less(&shares, other, WELL_OVER_SHARE)))
            sum += shares.shares[other].fraction;
    }
    return sum;
}

/* For how long others cannot have its GPUs back. */
static duration expected_stay(const core *self, const job *which)
{
    const job_request *request = &which->request;
    return has_contract(which) ? min_i64(request->min_runtime, request->time_limit)
                               : jobs_predicted_length(self, which);
}

static void grant(const review *self, overdue_pool *pool, job_id id)
{
    core *scheduler = self->core;
    job *which = job_at(scheduler, id);
    double part = part_of_pool(which->request.shape);
    pool->holder = id;
    pool->serial = which->serial;
    pool->granted_at = scheduler->now;
    pool->progress = drain_begin(scheduler, id);
    pool->passed_over =
        share_passed_over(scheduler, id) * part * (double)expected_stay(scheduler, which);
    which->gains_nodes = is_crowded_out(scheduler, which);
    pool->drained = 0;
    holders_add(self->holders, scheduler, id, GROUND_OVERDUE);
    follow_holder(self->state, pool, scheduler);
}

/* An overdue job that is at a cap goes first under it, and lets no other in until it has room. */
static void serve_at_cap(core *self, overdue_pool *pool, job_id id)
{
    const job_request *request = &job_at(self, id)->request;
    job_at(self, id)->waits_at_cap = true;
    wait_reason reason = starts_try(self, id);
    if (reason == WAIT_CAP && searches_could_succeed(self) && pool->searches_at_cap <= self->now) {
        pool->searches_at_cap = self->now + self->limits.search_pause;
        reason = evictions_try(self, id, reason);
    }
    if (reason != WAIT_NONE && !caps_allow(self, request) &&
        caps_allow_beside_services(self, request) && nodes_could_hold(self, request->shape))
        caps_close(self, caps_breach(self, request, request->shape->gpus));
}

/* A cap may be far smaller than the pool. So that age does not replace priority under one, a group
 * that is outranked there has a rest of its own. */
static bool rests_under_cap(const core *self, job_id id)
{
    const job *which = job_at(self, id);
    const queue *waiting = &self->jobs.waiting;
    return caps_apply(self, &which->request) && queue_is_outranked(waiting, id) &&
           queue_group_of(waiting, id)->moved_at >
               self->now - passing_rest((double)expected_stay(self, which));
}

static bool has_come(const review *self, instant when)
{
    return review_has_come(&self->state->review_at, self->core, when);
}

static bool is_open(const review *self, const overdue_pool *pool)
{
    return pool->serial == 0 && has_come(self, pool->rests_until);
}

/* Whether some job of a family may be overdue, and something could then be done for it. */
static bool is_worth_a_look(const review *self, const queue_family *family)
{
    return family->groups > 0 &&
           (is_open(self, pool_for(self, family->shape)) || caps_are_in_use(self->core)) &&
           has_come(self,
                    instant_after(family->oldest, shortest_wait_limit(self->core, family->shape)));
}

static double weighted_wait(const core *self, const job *which)
{
    ranking shares = usage_ranking(self);
    double wait = (double)(self->now - which->request.waiting_since + 1);
    return ranking_used_less(&shares, which->request.account, 1) ? 2 * wait : wait;
}

static void list_overdue(review *self, int family)
{
    core *scheduler = self->core;
    queue *waiting = &scheduler->jobs.waiting;
    instant oldest = NEVER;
    QUEUE_EACH_GROUP (group, waiting, OF_FAMILY, family) {
        job_id id = waiting->groups.items[group].jobs.first;
        const job *which = job_at(scheduler, id);
        oldest = min_i64(oldest, overdue_clock(scheduler, id));
        if (which->kind != self->kind || which->ground == GROUND_OVERDUE)
            continue;
        instant due = overdue_from(scheduler, id);
        /* A job that found no nodes is no reason to wake a cluster in which nothing changes. */
        if (which->reserves_from[GROUND_OVERDUE] <= scheduler->now && has_come(self, due))
            ARRAY_PUSH(&self->overdue, (scored_item){weighted_wait(scheduler, which), id});
    }
    waiting->families.items[family].oldest = oldest;
}

static void serve_overdue(review *self, job_id id)
{
    const job *which = job_at(self->core, id);
    overdue_pool *pool = pool_for(self, which->request.shape);
    if (rests_under_cap(self->core, id))
        return;
    bool has_room = caps_allow(self->core, &which->request);
    if (is_open(self, pool) && has_room)
        grant(self, pool, id);
    else if (which->ground == NO_GROUND && (!has_room || which->waits_at_cap))
        serve_at_cap(self->core, pool, id);
}

void overdue_review(overdue_state *state, holder_list *holders, core *scheduler, time_kind kind)
{
    review self = {state, holders, scheduler, kind, {0}};
    const queue *waiting = &scheduler->jobs.waiting;
    bool has_begun = false;
    for (int id = 0; id < waiting->families.count; id++) {
        if (!is_worth_a_look(&self, &waiting->families.items[id]))
            continue;
        /* A cap is closed for one pass only, so where there are caps each pass must look. */
        if (!has_begun && !caps_are_in_use(scheduler) &&
            !review_is_due(&state->review_at, scheduler))
            return;
        has_begun = true;
        usage_update_ranking(scheduler);
        list_overdue(&self, id);
    }
    scored_sort(&self.overdue);
    ARRAY_EACH (each, &self.overdue)
        serve_overdue(&self, each->item);
    ARRAY_FREE(&self.overdue);
}
