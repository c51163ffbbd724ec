#include "core/dispatch/evictions.h"

#include <string.h>

#include "core/dispatch/searches.h"
#include "core/dispatch/starts.h"
#include "core/dispatch/state.h"
#include "core/dispatch/waiting.h"
#include "core/elastic/elastic.h"
#include "core/reservations/reservations.h"
#include "core/services/services.h"
#include "core/tables/jobs.h"
#include "core/tables/nodes.h"
#include "core/tables/runs.h"
#include "core/usage/caps.h"
#include "core/usage/usage.h"

static void claim_under_caps(core *self, job_id id, int sign)
{
    const job_request *request = &job_at(self, id)->request;
    caps_count(self, request, CAP_CLAIMED, sign * request->shape->gpus);
}

static void lay_claim(core *self, const eviction *pending)
{
    const job *which = job_at(self, pending->job);
    stay_period stay = jobs_stay(self, which, max_i64(pending->expected, self->now));
    stay.from = self->now;
    placement *claimed = &self->dispatch->found;
    placement_assign(claimed, &pending->where);
    placement_widen(self->site, which->request.shape, claimed);
    timeline_claim(&self->pass.claims, claimed, NULL, stay);
    wake_by(self, pending->due);
    wake_by(self, pending->lapses);
}

static void stop_victims(core *self, const int_array *victims, job_id beneficiary)
{
    ARRAY_EACH (index, victims) {
        const run *victim = run_at(self, *index);
        if (victim->state == RUN_STOPPING || victim->surplus)
            continue;
        /* One that is resizing has been told to stop, and need only not be started again. */
        const elastic_run *elastic = elastic_run_of(self, victim->job);
        if (!elastic || elastic->phase != ELASTIC_RESIZING)
            runs_decide(self, DECISION_STOP, victim, beneficiary);
        runs_mark_stopping(self, *index);
    }
    /* What is left are the surpluses of jobs that keep their low ends. */
    ARRAY_EACH (index, victims)
        if (run_at(self, *index)->state != RUN_STOPPING)
            elastic_take_back(self, run_at(self, *index)->job, beneficiary);
}

static void evict_for(core *self, job_id id, const victim_selection *chosen, instant due)
{
    stop_victims(self, &chosen->victims, id);
    reservations_note_backfill(self, id, &chosen->where, start_after_preempting(self));
    jobs_dequeue(self, id, true);
    jobs_mark_preempting(self, id);
    usage_commit(self, id, job_at(self, id)->request.shape->weight, self->now);
    claim_under_caps(self, id, 1);
    eviction pending = {id, chosen->where, due, start_after_preempting(self),
                        end_of_grace(self) + DRIVER_TIMEOUT};
    ARRAY_UNSHARE(&pending.where);
    ARRAY_PUSH(&self->dispatch->evictions, pending);
    lay_claim(self, &pending);
}

/* Most searches fail whatever is reserved, so reservations are planned only after one has not, and
 * it is then made again. A job that holds a reservation must not miss a run that it could take. */
static wait_reason search(core *self, preemptor taker, victim_selection *chosen)
{
    bool is_due = reservations_due(self, taker.id) <= start_after_preempting(self);
    search_scope scope = {.reserved = is_due ? reservations_nodes(self, taker.id) : NULL};
    wait_reason reason = selection_choose(&taker, scope, chosen);
    if (reason != WAIT_NONE || !reservations_are_pending(self))
        return reason;
    reservations_compute(self);
    taker = preemptor_assess(self, taker.id);
    scope.reserved = is_due ? reservations_nodes(self, taker.id) : NULL;
    return selection_choose(&taker, scope, chosen);
}

wait_reason evictions_try(core *self, job_id id, wait_reason obstacle)
{
    preemptor taker = preemptor_assess(self, id);
    if (!selection_is_possible(&taker)) {
        searches_note_failure(self, id, false);
        return obstacle;
    }
    wait_reason reason = search(self, taker, &self->dispatch->selection);
    if (reason == WAIT_NONE) {
        searches_note_success(self, id);
        evict_for(self, id, &self->dispatch->selection, self->now);
        return WAIT_NONE;
    }
    if (reason != WAIT_CAP)
        searches_note_failure(self, id, true);
    return reason == WAIT_BUSY && obstacle == WAIT_RESERVED ? WAIT_RESERVED : reason;
}

/* A victim that has yet to start again after a resize gives its GPUs up at once. Returns whether
 * there was any. */
static bool call_off_restarts(core *self, const int_array *victims)
{
    bool any = false;
    ARRAY_EACH (index, victims) {
        if (run_at(self, *index)->state != RUN_STARTING)
            continue;
        job_id id = run_at(self, *index)->job;
        runs_remove(self, *index);
        jobs_give_up_resize(self, id);
        any = true;
    }
    return any;
}

bool evictions_serve_replica(core *self, job_id id, instant due)
{
    victim_selection *chosen = &self->dispatch->selection;
    while (!starts_place_replica(self, id, &chosen->where)) {
        preemptor taker = preemptor_assess(self, id);
        if (!selection_is_possible(&taker) ||
            selection_choose(&taker, (search_scope){.all = true}, chosen) != WAIT_NONE)
            return false;
        if (!call_off_restarts(self, &chosen->victims)) {
            evict_for(self, id, chosen, due);
            return true;
        }
    }
    chosen->victims.count = 0;
    if (due <= self->now)
        starts_launch(self, id, &chosen->where);
    else
        evict_for(self, id, chosen, due);
    return true;
}

/* Removes an eviction from the list, and hands its placement to the caller. */
static placement close_eviction(core *self, int index)
{
    eviction *pending = &self->dispatch->evictions.items[index];
    placement where = pending->where;
    usage_release(self, pending->job, job_at(self, pending->job)->request.shape->weight);
    claim_under_caps(self, pending->job, -1);
    int later = --self->dispatch->evictions.count - index;
    memmove(pending, pending + 1, (size_t)later * sizeof *pending);
    return where;
}

static bool is_ready(core *self, const eviction *pending)
{
    const job_request *request = &job_at(self, pending->job)->request;
    placement_view view = {&self->nodes.free, &self->pass.claims,
                           .stay = stay_between(self->now, self->now)};
    return pending->due <= self->now &&
           (!request->is_replica || services_may_start(self, pending->job)) &&
           placement_is_free(&view, request->shape, &pending->where) && caps_allow(self, request);
}

void evictions_follow_up(core *self)
{
    /* Each sees only the claims that are older than its own, on nodes and under caps alike. */
    ARRAY_EACH (pending, &self->dispatch->evictions)
        claim_under_caps(self, pending->job, -1);
    for (int i = 0; i < self->dispatch->evictions.count;) {
        const eviction *pending = &self->dispatch->evictions.items[i];
        job_id id = pending->job;
        bool ready = is_ready(self, pending);
        claim_under_caps(self, id, 1);
        if (!ready && self->now < pending->lapses && nodes_are_up_under(self, &pending->where)) {
            lay_claim(self, pending);
            i++;
            continue;
        }
        placement where = close_eviction(self, i);
        if (ready)
            starts_launch(self, id, &where);
        else
            waiting_return(self, id);
        ARRAY_FREE(&where);
    }
}

void evictions_drop(core *self, job_id id)
{
    int index = 0;
    while (self->dispatch->evictions.items[index].job != id)
        index++;
    placement where = close_eviction(self, index);
    ARRAY_FREE(&where);
}

int evictions_claimed_gpus(const core *self)
{
    int gpus = 0;
    ARRAY_EACH (pending, &self->dispatch->evictions)
        gpus += placement_gpus(&pending->where);
    return gpus;
}

instant evictions_next_replica(const core *self)
{
    instant next = NEVER;
    ARRAY_EACH (pending, &self->dispatch->evictions)
        if (job_at(self, pending->job)->request.is_replica)
            next = min_i64(next, pending->due);
    return next;
}
