#include "core/reservations.h"

#include "base/arithmetic.h"
#include "core/jobs.h"
#include "core/rights.h"

/* The start of a claim that has no time: later than any limit, but before a stay with none ends. */
#define SOME_DAY (NEVER / 2)

/* Planning for a job that turns out to have no time costs as much as for one that has. */
enum { MOST_PLANS_IN_A_PASS = 4 };

/* A walk into the future, which gives each run back to the vacancy as the job could expect it to
 * leave: at its limit, or once its protection is over if the job may take it. */
typedef struct {
    core *core;
    instant time;
    int next_by_end, next_by_protection;
} outlook;

typedef struct {
    period stay;
    placement where, spare;
    int surplus;
} plan;

static void suppose_gone(core *self, int index)
{
    run *which = core_run(self, index);
    if (which->marked)
        return;
    which->marked = true;
    ARRAY_PUSH(&self->marked_runs, index);
    vacancy_give(&self->free, &which->where);
}

static void return_to_the_present(core *self)
{
    ARRAY_EACH (index, &self->marked_runs) {
        core_run(self, *index)->marked = false;
        vacancy_take(&self->free, &core_run(self, *index)->where);
    }
    self->marked_runs.count = 0;
}

/* Skips protected runs that the job may not take, and gives the time at which the next could go. */
static instant next_eviction(outlook *ahead)
{
    core *self = ahead->core;
    int *index = &ahead->next_by_protection;
    while (*index != NONE && !rights_may_take(self, core_run(self, *index)))
        *index = ordered_next(&self->protection_forest, *index);
    if (*index == NONE)
        return NEVER;
    const run *which = core_run(self, *index);
    return which->protected_until + core_owner(self, which)->request.grace;
}

static outlook look_ahead(core *self, job_id id)
{
    /* A run that has overrun its limit is expected to end at any moment, but has not ended now. */
    outlook ahead = {self, self->now + 1, self->by_end.first, self->by_protection.first};
    rights_assess(self, id);
    rights_list_candidates(self);
    ARRAY_EACH (each, &self->search.candidates) {
        const job *owner = core_owner(self, core_run(self, each->owner));
        ahead.time = max_i64(ahead.time, self->now + owner->request.grace);
        suppose_gone(self, each->owner);
    }
    return ahead;
}

/* Lets go of everything that leaves by the outlook's time. Returns the next time that any does. */
static instant catch_up(outlook *ahead)
{
    core *self = ahead->core;
    while (ordered_major(&self->end_forest, ahead->next_by_end) <= ahead->time) {
        suppose_gone(self, ahead->next_by_end);
        ahead->next_by_end = ordered_next(&self->end_forest, ahead->next_by_end);
    }
    instant evictable = next_eviction(ahead);
    for (; evictable <= ahead->time; evictable = next_eviction(ahead)) {
        suppose_gone(self, ahead->next_by_protection);
        ahead->next_by_protection =
            ordered_next(&self->protection_forest, ahead->next_by_protection);
    }
    return min_i64(evictable, ordered_major(&self->end_forest, ahead->next_by_end));
}

static void measure_spare(const core *self, const shape *wanted, plan *made)
{
    period moment = {made->stay.from, made->stay.from};
    placement_widen(self->site, wanted, &made->where);
    ARRAY_EACH (part, &made->where) {
        portion left = {part->node, self->free.nodes.items[part->node].free};
        timeline_restrict(&self->claims, part->node, moment, &left.amount);
        resources_subtract(&left.amount, &part->amount);
        ARRAY_PUSH(&made->spare, left);
    }
    made->surplus = self->free.free_gpus - wanted->gpus;
}

static bool plan_soonest(core *self, job_id id, const timeline *claims, instant latest, plan *made)
{
    const job *which = core_job(self, id);
    outlook ahead = look_ahead(self, id);
    bool found = false;
    while (!found && ahead.time <= latest) {
        instant next = catch_up(&ahead);
        if (self->free.free_gpus >= which->request.shape->gpus) {
            made->stay = (period){ahead.time, instant_after(ahead.time, which->request.time_limit)};
            view sight = {&self->free, claims, made->stay};
            found = placement_find(&sight, which->request.shape, &made->where);
        }
        ahead.time = next;
    }
    if (found)
        measure_spare(self, which->request.shape, made);
    return_to_the_present(self);
    return found;
}

/* With no limits to go by, holds the nodes that the fewest GPUs must leave, until they have. */
static bool plan_for_some_day(core *self, job_id id, plan *made)
{
    self->search.candidates.count = 0;
    for (int index = 0; index < self->runs.count; index++) {
        const run *each = core_run(self, index);
        candidate leaver = {&each->where, each->gpus, .owner = index, .allowance = NONE};
        if (each->state != RUN_UNUSED)
            ARRAY_PUSH(&self->search.candidates, leaver);
    }
    made->stay = (period){SOME_DAY, NEVER};
    view sight = {&self->free, &self->claims, made->stay};
    const shape *wanted = core_job(self, id)->request.shape;
    if (!victims_choose(&self->search, &self->free, &sight, wanted, &made->where))
        return false;
    ARRAY_EACH (each, &self->search.candidates)
        if (each->chosen)
            suppose_gone(self, each->owner);
    measure_spare(self, wanted, made);
    return_to_the_present(self);
    return true;
}

static void plan_free(plan *self)
{
    ARRAY_FREE(&self->where);
    ARRAY_FREE(&self->spare);
}

static void adopt_plan(core *self, job_id id, const plan *made)
{
    timeline_claim(&self->claims, &made->where, &made->spare, made->stay);
    if (id == self->overdue)
        return;
    reservations *reserved = &self->reserved;
    reserved->holder = id;
    reserved->due = made->stay.from;
    reserved->surplus = made->surplus;
    placement_assign(&reserved->where, &made->where);
}

void reservations_clear(core *self)
{
    self->reserved.hopefuls.count = self->reserved.planned = 0;
    self->reserved.holder = NONE;
}

void reservations_ask(core *self, job_id id, bool firm)
{
    reservations *reserved = &self->reserved;
    if (reserved->holder == NONE && (firm || reserved->hopefuls.count < MOST_PLANS_IN_A_PASS))
        ARRAY_PUSH(&reserved->hopefuls, (hopeful){id, firm});
}

bool reservations_are_unplanned(const core *self)
{
    return self->reserved.holder == NONE && self->reserved.planned < self->reserved.hopefuls.count;
}

bool reservations_plan(core *self)
{
    reservations *reserved = &self->reserved;
    while (reservations_are_unplanned(self)) {
        hopeful next = reserved->hopefuls.items[reserved->planned++];
        plan made = {0};
        if (plan_soonest(self, next.job, &self->claims, SOME_DAY, &made) ||
            (next.firm && plan_for_some_day(self, next.job, &made)))
            adopt_plan(self, next.job, &made);
        plan_free(&made);
    }
    return self->claims.starts.count > 0;
}

/* Both must be in order of node. */
static bool share_a_node(const placement *a, const placement *b)
{
    for (int i = 0, j = 0; i < a->count && j < b->count;) {
        if (a->items[i].node == b->items[j].node)
            return true;
        if (a->items[i].node < b->items[j].node)
            i++;
        else
            j++;
    }
    return false;
}

void reservations_note_loan(core *self, job_id id, const placement *where, instant from)
{
    const reservations *reserved = &self->reserved;
    job *borrower = core_job(self, id);
    if (reserved->holder == NONE || jobs_stay(self, borrower, from).until > reserved->due)
        return;
    if (!borrower->request.shape->rules.exclusive && !share_a_node(where, &reserved->where))
        return;
    job *holder = core_job(self, reserved->holder);
    if (instant_after(from, borrower->request.time_limit) > reserved->due) {
        holder->has_lent = true;
        borrower->lender = holder->serial;
    }
}

bool reservations_make_way(core *self, job_id id)
{
    reservations *reserved = &self->reserved;
    const shape *wanted = core_job(self, id)->request.shape;
    view unclaimed = {.vacancy = &self->free};
    if (wanted->gpus > reserved->surplus || !placement_find(&unclaimed, wanted, &self->found))
        return false;
    plan made = {0};
    placement kept = self->found;
    ARRAY_UNSHARE(&kept);
    placement_widen(self->site, wanted, &kept);
    vacancy_take(&self->free, &kept);
    bool moved = plan_soonest(self, reserved->holder, NULL, reserved->due, &made);
    vacancy_give(&self->free, &kept);
    ARRAY_FREE(&kept);
    plan_free(&made);
    if (moved) {
        timeline_clear(&self->claims);
        reserved->holder = NONE;
        reserved->planned = 0;
    }
    return moved;
}
