#include "core/preemption/selection.h"

#include "core/preemption/sample.h"
#include "core/tables/jobs.h"
#include "core/tables/preemptible.h"
#include "core/tables/what_if.h"
#include "core/usage/caps.h"

void victim_selection_free(victim_selection *self)
{
    ARRAY_FREE(&self->victims);
    ARRAY_FREE(&self->where);
    victim_search_free(&self->scratch);
}

/* Whether a run will have gone within a grace period without being stopped now. */
static bool is_leaving(const core *self, const run *which)
{
    if (which->state == RUN_STOPPING)
        return which->ends_by + DRIVER_TIMEOUT > self->now;
    return which->ends_by > self->now && which->ends_by <= end_of_grace(self);
}

static int leaving_gpus(const core *self)
{
    const timer_set *ends = &self->runs.by_end;
    int gpus = 0;
    for (int i = timer_first(ends); timer_time(ends, i) <= end_of_grace(self);
         i = timer_next(ends, i))
        gpus += is_leaving(self, run_at(self, i)) ? run_at(self, i)->gpus : 0;
    return gpus;
}

/* An elastic job keeps its low end from other jobs while it changes its width. A service cannot
 * wait for it to start again and then be stopped, so it may have the low end if that is
 * unprotected.
 */
static bool loses_low_end_to(const preemptor *taker, const elastic_run *which)
{
    const job *owner = job_at(taker->core, which->job);
    bool between_widths = which->phase == ELASTIC_RESIZING ||
                          (which->phase == ELASTIC_LAUNCHING && owner->was_resized);
    return between_widths && run_at(taker->core, owner->run)->state != RUN_STOPPING &&
           jobs_protected_until(taker->core, owner) <= taker->core->now;
}

static void add_low_ends(const preemptor *taker, victim_search *search)
{
    ARRAY_EACH (each, &taker->core->runs.elastic)
        if (loses_low_end_to(taker, each))
            preemptor_offer(taker, search, job_at(taker->core, each->job)->run);
}

bool selection_is_possible(const preemptor *taker)
{
    const core *self = taker->core;
    /* The count leaves out low ends, and the idle GPUs of blocks that a job has to itself. */
    if (!sample_is_everything(self) || taker->job->request.is_replica)
        return true;
    int reach = preemptor_reach(taker);
    return (reach > 0 || self->runs.stopping > 0) &&
           self->nodes.free.free_gpus + leaving_gpus(self) + reach >=
               taker->job->request.shape->gpus;
}

account_reach selection_reach(core *self, account_id payer)
{
    if (!sample_is_everything(self))
        return (account_reach){.gpus = INT_MAX};
    account_reach reach = preemption_account_reach(self, payer);
    reach.gpus += self->nodes.free.free_gpus + leaving_gpus(self);
    return reach;
}

/* Makes the runs that are leaving anyway candidates at no cost. */
static void add_leavers(const core *self, victim_search *search)
{
    for (int i = search->candidates.count - 1; i >= 0; i--)
        if (is_leaving(self, run_at(self, search->candidates.items[i].owner)))
            ARRAY_SWAP_REMOVE(&search->candidates, i);
    const timer_set *ends = &self->runs.by_end;
    for (int i = timer_first(ends); timer_time(ends, i) <= end_of_grace(self);
         i = timer_next(ends, i))
        if (is_leaving(self, run_at(self, i)))
            ARRAY_PUSH(&search->candidates,
                       (victim_candidate){&run_at(self, i)->where, .owner = i, .allowance = NONE});
}

/* For an allocated job an allowance is only a preference. An unallocated job must keep to it, or
 * two accounts under one cap would take from each other without end. */
static bool is_allowed(const job *taker, const victim_search *search, const victim_candidate *each)
{
    return taker->kind == ALLOCATED || each->allowance == NONE ||
           search->allowances.items[each->allowance] >= each->threshold;
}

static victim_candidate *cheapest_under(const preemptor *taker, const victim_search *search,
                                        cap_breach breach)
{
    victim_candidate *best = NULL;
    ARRAY_EACH (each, &search->candidates) {
        const run *which = run_at(taker->core, each->owner);
        if (each->cost > 0 && which->gpus > 0 && (!best || each->cost < best->cost) &&
            caps_cover(taker->core, breach, &owner_of(taker->core, which)->request) &&
            is_allowed(taker->job, search, each))
            best = each;
    }
    return best;
}

/* Makes victims of enough candidates to bring the job under its caps. They must stop whichever
 * nodes it then takes, so the draft has their GPUs free. */
static bool make_room_under_caps(const preemptor *taker, free_list *draft, victim_selection *chosen)
{
    const job_request *request = &taker->job->request;
    victim_search *search = &chosen->scratch;
    for (;;) {
        cap_breach breach = caps_breach_after_stops(taker->core, request, request->shape->gpus);
        if (breach.excess == 0)
            return true;
        victim_candidate *victim =
            breach.excess == CAP_IS_CLOSED ? NULL : cheapest_under(taker, search, breach);
        if (!victim)
            return false;
        if (victim->allowance != NONE)
            search->allowances.items[victim->allowance] -= victim->charge;
        const run *which = run_at(taker->core, victim->owner);
        caps_count(taker->core, &owner_of(taker->core, which)->request, CAP_SUPPOSED, -which->gpus);
        free_list_give(draft, &which->where);
        ARRAY_PUSH(&chosen->victims, victim->owner);
        ARRAY_SWAP_REMOVE(&search->candidates, victim - search->candidates.items);
    }
}

/* Says whether there were any. */
static bool lift_allowances(victim_search *search)
{
    bool any = false;
    ARRAY_EACH (each, &search->candidates) {
        any = any || each->allowance != NONE;
        each->allowance = NONE;
    }
    return any;
}

static bool make_room_on_nodes(const preemptor *taker, free_list *draft, victim_selection *chosen)
{
    const core *self = taker->core;
    const shape *wanted = taker->job->request.shape;
    placement_view view = {draft, &self->pass.claims,
                           .stay = jobs_stay(self, taker->job, start_after_preempting(self))};
    view.stay.from = self->now;
    if (victims_choose(&chosen->scratch, draft, &view, wanted, &chosen->where))
        return true;
    return taker->job->kind == ALLOCATED && lift_allowances(&chosen->scratch) &&
           victims_choose(&chosen->scratch, draft, &view, wanted, &chosen->where);
}

wait_reason selection_choose(const preemptor *taker, search_scope scope, victim_selection *chosen)
{
    core *self = taker->core;
    chosen->victims.count = 0;
    if (scope.all || sample_is_everything(self))
        preemptor_list_all(taker, &chosen->scratch);
    else
        sample_victims(taker, scope.reserved, &chosen->scratch);
    if (taker->job->request.is_replica)
        add_low_ends(taker, &chosen->scratch);
    add_leavers(self, &chosen->scratch);
    free_list *draft = what_if_begin(self);
    bool under_caps = make_room_under_caps(taker, draft, chosen);
    bool placed = under_caps && make_room_on_nodes(taker, draft, chosen);
    what_if_end(self);
    if (!placed)
        return under_caps ? WAIT_BUSY : WAIT_CAP;
    ARRAY_EACH (each, &chosen->scratch.candidates)
        if (each->chosen && (each->cost > 0 || run_at(self, each->owner)->state == RUN_STOPPING))
            ARRAY_PUSH(&chosen->victims, each->owner);
    /* With nothing to stop, a limit is about to free the GPUs, and a job need not claim them. */
    return chosen->victims.count > 0 || taker->job->request.is_replica ? WAIT_NONE : WAIT_BUSY;
}

instant selection_next_chance(const core *self)
{
    const timer_set *ends = &self->runs.by_end;
    int index = timer_first(ends);
    while (timer_time(ends, index) <= end_of_grace(self))
        index = timer_next(ends, index);
    return index == NONE ? NEVER : timer_time(ends, index) - self->site->contract.grace;
}
