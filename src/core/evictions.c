#include "core/evictions.h"

#include <string.h>

#include "base/arithmetic.h"
#include "core/books.h"
#include "core/caps.h"
#include "core/elastic.h"
#include "core/jobs.h"
#include "core/reservations.h"
#include "core/rights.h"
#include "core/runs.h"
#include "core/services.h"
#include "core/starts.h"
#include "core/zones.h"

#define SHORTEST_REST MINUTE
enum { MOST_REST_DOUBLINGS = 4 };

static instant freed_by(const core *self)
{
    return self->now + self->site->contract.grace;
}

/* Whether a run will have gone within a grace period without being stopped now. */
static bool is_leaving(const core *self, const run *which)
{
    if (which->state == RUN_STOPPING)
        return which->ends_by + DRIVER_TIMEOUT > self->now;
    return which->ends_by > self->now && which->ends_by <= freed_by(self);
}

/* Makes the runs that are leaving anyway candidates at no cost. */
static void add_leavers(core *self)
{
    victim_search *search = &self->search;
    for (int i = search->candidates.count - 1; i >= 0; i--)
        if (is_leaving(self, core_run(self, search->candidates.items[i].owner)))
            ARRAY_SWAP_REMOVE(&search->candidates, i);
    int index = self->by_end.first;
    for (; ordered_major(&self->end_forest, index) <= freed_by(self);
         index = ordered_next(&self->end_forest, index)) {
        const run *which = core_run(self, index);
        if (is_leaving(self, which))
            ARRAY_PUSH(&search->candidates,
                       (candidate){.where = &which->where, .owner = index, .allowance = NONE});
    }
}

/* For an allocated job an allowance is only a preference. An unallocated job must keep to it, or
 * two accounts under one cap would take from each other without end. */
static bool is_allowed(const core *self, const job_request *taker, const candidate *each)
{
    return taker->min_runtime > 0 || each->allowance == NONE ||
           self->search.allowances.items[each->allowance] >= each->threshold;
}

static candidate *cheapest_under(const core *self, const job_request *taker, cap_breach breach)
{
    candidate *best = NULL;
    ARRAY_EACH (each, &self->search.candidates) {
        const run *which = core_run(self, each->owner);
        if (each->cost > 0 && which->gpus > 0 && (!best || each->cost < best->cost) &&
            caps_cover(self, breach, &core_owner(self, which)->request) &&
            is_allowed(self, taker, each))
            best = each;
    }
    return best;
}

/* Sets aside, or puts back, a run that must stop whichever nodes the job then takes. */
static void suppose_stopped(core *self, int index, bool stopped)
{
    const run *which = core_run(self, index);
    caps_add(self, &core_owner(self, which)->request,
             (cap_tally){.held = stopped ? -which->gpus : which->gpus});
    if (stopped)
        vacancy_give(&self->free, &which->where);
    else
        vacancy_take(&self->free, &which->where);
}

/* Lists in `marked_runs`, and sets aside, enough candidates to bring the job under its caps. */
static bool make_room_under_caps(core *self, const job_request *request)
{
    for (;;) {
        cap_breach breach = caps_breach(self, request, COUNT_AFTER);
        if (breach.excess == 0)
            return true;
        candidate *victim = breach.excess == INT_MAX ? NULL : cheapest_under(self, request, breach);
        if (!victim)
            return false;
        if (victim->allowance != NONE)
            self->search.allowances.items[victim->allowance] -= victim->charge;
        ARRAY_PUSH(&self->marked_runs, victim->owner);
        suppose_stopped(self, victim->owner, true);
        ARRAY_SWAP_REMOVE(&self->search.candidates, victim - self->search.candidates.items);
    }
}

/* A service, and a job whose reservation is due, must not miss a run that they could take. */
static bool is_thorough(core *self, job_id id)
{
    return !self->thrifty || core_job(self, id)->request.is_replica ||
           reservations_kept_for(self, id);
}

/* For the job under assessment. Leaves the victims in `marked_runs` and the job's place in `found`,
 * if it returns WAIT_NONE. */
static wait_reason choose_victims(core *self, job_id id)
{
    const job *which = core_job(self, id);
    if (is_thorough(self, id))
        rights_list_candidates(self);
    else
        zones_list_candidates(self);
    add_leavers(self);
    view sight = {&self->free, &self->claims, jobs_stay(self, which, freed_by(self))};
    sight.stay.from = self->now;
    const shape *wanted = which->request.shape;
    bool under_caps = make_room_under_caps(self, &which->request);
    bool placed =
        under_caps && (victims_choose(&self->search, &self->free, &sight, wanted, &self->found) ||
                       (rights_relax(self) &&
                        victims_choose(&self->search, &self->free, &sight, wanted, &self->found)));
    ARRAY_EACH (index, &self->marked_runs)
        suppose_stopped(self, *index, false);
    if (!placed) {
        self->marked_runs.count = 0;
        return under_caps ? WAIT_BUSY : WAIT_CAP;
    }
    ARRAY_EACH (each, &self->search.candidates) {
        bool stopping = core_run(self, each->owner)->state == RUN_STOPPING;
        if (each->chosen && (each->cost > 0 || stopping))
            ARRAY_PUSH(&self->marked_runs, each->owner);
    }
    /* With nothing to stop, a limit is about to free its GPUs; it need not claim them early. */
    return self->marked_runs.count > 0 || which->request.is_replica ? WAIT_NONE : WAIT_BUSY;
}

static void await_under_caps(core *self, job_id id, int times)
{
    const job_request *request = &core_job(self, id)->request;
    caps_add(self, request, (cap_tally){.awaited = times * request->shape->gpus});
}

static void lay_claim(core *self, const eviction *pending)
{
    const job *which = core_job(self, pending->job);
    period stay = jobs_stay(self, which, freed_by(self));
    stay.from = self->now;
    placement_assign(&self->found, &pending->where);
    placement_widen(self->site, which->request.shape, &self->found);
    timeline_claim(&self->claims, &self->found, NULL, stay);
    core_wake_by(self, pending->due);
    core_wake_by(self, pending->lapses);
}

static void stop_victims(core *self, job_id beneficiary)
{
    ARRAY_EACH (index, &self->marked_runs) {
        const run *victim = core_run(self, *index);
        if (victim->state == RUN_STOPPING || victim->surplus)
            continue;
        core_decide(self, DECISION_STOP, victim, beneficiary);
        runs_mark_stopping(self, *index);
    }
    /* What is left are the surpluses of jobs that keep their low ends. */
    ARRAY_EACH (index, &self->marked_runs)
        if (core_run(self, *index)->state != RUN_STOPPING)
            elastic_take_back(self, core_run(self, *index)->job, beneficiary);
    self->marked_runs.count = 0;
}

static void evict_for(core *self, job_id id, instant due)
{
    stop_victims(self, id);
    job *which = core_job(self, id);
    reservations_note_loan(self, id, &self->found, freed_by(self));
    jobs_dequeue(self, id, true);
    which->state = JOB_AWAITING;
    books_commit(self, id, which->request.shape->weight, self->now);
    await_under_caps(self, id, 1);
    eviction pending = {id, self->found, due, freed_by(self) + DRIVER_TIMEOUT};
    ARRAY_UNSHARE(&pending.where);
    ARRAY_PUSH(&self->evictions, pending);
    lay_claim(self, &pending);
}

static int leaving_gpus(const core *self)
{
    int gpus = 0;
    int index = self->by_end.first;
    for (; ordered_major(&self->end_forest, index) <= freed_by(self);
         index = ordered_next(&self->end_forest, index))
        gpus += is_leaving(self, core_run(self, index)) ? core_run(self, index)->gpus : 0;
    return gpus;
}

/* Whether a job of the same account, which asked for no more and had no fewer rights, has already
 * searched in vain. This spares most searches when a cluster is overloaded. */
static bool is_hopeless(const core *self, const job *which)
{
    const account_state *payer = &self->accounts.items[which->request.account];
    if (payer->thwarted_in_pass != self->passes || which->has_lent)
        return false;
    const job *thwarted = core_job(self, payer->thwarted);
    return thwarted->kind == which->kind &&
           (self->maintenance.count == 0 ||
            thwarted->request.time_limit <= which->request.time_limit) &&
           thwarted->request.priority >= which->request.priority &&
           shape_covers(which->request.shape, thwarted->request.shape) &&
           jobs_stay(self, thwarted, 0).until <= jobs_stay(self, which, 0).until;
}

static bool could_be_enough(core *self, job_id id)
{
    rights_assess(self, id);
    if (self->thrifty)
        return self->exposed_runs + self->stopping_runs + self->elastic.count > 0;
    int reach = rights_reach(self);
    return (reach > 0 || self->stopping_runs > 0) &&
           self->free.free_gpus + leaving_gpus(self) + reach >=
               core_job(self, id)->request.shape->gpus;
}

static instant *next_search(core *self, job_id id)
{
    kept_reservation *kept = reservations_kept_for(self, id);
    return kept ? &kept->search_at : &queue_group_of(&self->waiting, id)->rests_until;
}

static bool is_resting(core *self, job_id id)
{
    if (!self->thrifty || self->now >= *next_search(self, id))
        return false;
    core_wake_by(self, *next_search(self, id));
    return true;
}

static void rest_after_failure(core *self, job_id id)
{
    queue_group *group = queue_group_of(&self->waiting, id);
    group->rests = min_int(group->rests + 1, MOST_REST_DOUBLINGS + 1);
    *next_search(self, id) = self->now + (SHORTEST_REST << (group->rests - 1));
    /* Later searches are left to the regular reviews, so that a quiet cluster falls silent. */
    if (group->rests <= MOST_REST_DOUBLINGS)
        core_wake_by(self, *next_search(self, id));
}

wait_reason evictions_try(core *self, job_id id, wait_reason obstacle)
{
    const job *which = core_job(self, id);
    if (is_resting(self, id) || (id != self->overdue && is_hopeless(self, which)))
        return obstacle;
    wait_reason reason = could_be_enough(self, id) ? choose_victims(self, id) : obstacle;
    /* Most searches fail whatever is reserved, so reservations are planned only after one has not.
     */
    if (reason == WAIT_NONE && reservations_are_unplanned(self)) {
        self->marked_runs.count = 0;
        reservations_plan(self);
        rights_assess(self, id);
        reason = choose_victims(self, id);
    }
    if (self->thrifty && reason != WAIT_NONE)
        rest_after_failure(self, id);
    if (reason == WAIT_NONE) {
        queue_group_of(&self->waiting, id)->rests = 0;
        evict_for(self, id, self->now);
    } else if (reason != WAIT_CAP) {
        self->accounts.items[which->request.account].thwarted = id;
        self->accounts.items[which->request.account].thwarted_in_pass = self->passes;
    }
    return reason == WAIT_BUSY && obstacle == WAIT_RESERVED ? WAIT_RESERVED : reason;
}

bool evictions_serve_replica(core *self, job_id id, instant due)
{
    const job_request *request = &core_job(self, id)->request;
    view sight = {&self->free, &self->claims, period_of(self->now, NEVER)};
    bool fits = caps_breach(self, request, COUNT_NOW).excess == 0 &&
                placement_find(&sight, request->shape, &self->found);
    if (fits && due <= self->now)
        starts_launch(self, id, &self->found);
    else if (fits || (core_has_budgets(self) && could_be_enough(self, id) &&
                      choose_victims(self, id) == WAIT_NONE))
        evict_for(self, id, due);
    return core_job(self, id)->state != JOB_STANDBY;
}

/* Removes an eviction from the list, and hands its placement to the caller. */
static placement close_eviction(core *self, int index)
{
    eviction *pending = &self->evictions.items[index];
    placement where = pending->where;
    const job_request *request = &core_job(self, pending->job)->request;
    books_release(self, pending->job, request->shape->weight);
    await_under_caps(self, pending->job, -1);
    self->evictions.count--;
    memmove(pending, pending + 1, (size_t)(self->evictions.count - index) * sizeof *pending);
    return where;
}

static bool has_lapsed(const core *self, const eviction *pending)
{
    ARRAY_EACH (part, &pending->where)
        if (self->node_states.items[part->node] != NODE_UP)
            return true;
    return self->now >= pending->lapses;
}

void evictions_follow_up(core *self)
{
    /* Each sees only the claims that are older than its own, on nodes and under caps alike. */
    view sight = {&self->free, &self->claims, period_of(self->now, self->now)};
    ARRAY_EACH (pending, &self->evictions)
        await_under_caps(self, pending->job, -1);
    for (int i = 0; i < self->evictions.count;) {
        const eviction *pending = &self->evictions.items[i];
        job_id id = pending->job;
        const job_request *request = &core_job(self, id)->request;
        bool ready = pending->due <= self->now &&
                     (!request->is_replica || services_may_start(self, id)) &&
                     placement_is_free(&sight, request->shape, &pending->where) &&
                     caps_breach(self, request, COUNT_NOW).excess == 0;
        await_under_caps(self, id, 1);
        if (!ready && !has_lapsed(self, pending)) {
            lay_claim(self, pending);
            i++;
            continue;
        }
        placement where = close_eviction(self, i);
        if (ready)
            starts_launch(self, id, &where);
        else
            jobs_restore(self, id);
        ARRAY_FREE(&where);
    }
}

void evictions_drop(core *self, job_id id)
{
    int index = 0;
    while (self->evictions.items[index].job != id)
        index++;
    placement where = close_eviction(self, index);
    ARRAY_FREE(&where);
}

instant evictions_next_chance(const core *self)
{
    int index = self->by_end.first;
    while (ordered_major(&self->end_forest, index) <= freed_by(self))
        index = ordered_next(&self->end_forest, index);
    return index == NONE ? NEVER : core_run(self, index)->ends_by - self->site->contract.grace;
}
