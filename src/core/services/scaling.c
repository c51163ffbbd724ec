#include "core/services/scaling.h"

#include "core/services/avoidance.h"
#include "core/services/packing.h"
#include "core/services/pooling.h"
#include "core/services/services.h"
#include "core/services/state.h"
#include "core/tables/jobs.h"
#include "core/tables/runs.h"

/* A service's replicas by what they are doing. One that is backing off keeps its place in `up`. */
typedef struct {
    int up, preempting, stopping;
} replica_count;

static replica_count count_replicas(const core *self, const service_state *which)
{
    replica_count count = {0};
    ARRAY_EACH (id, &which->replicas) {
        job_state state = job_at(self, *id)->state;
        if (state == JOB_PLACED && run_of(self, *id)->state == RUN_STOPPING)
            count.stopping++;
        else if (state == JOB_PREEMPTING)
            count.preempting++;
        else if (state != JOB_STANDBY)
            count.up++;
    }
    return count;
}

/* How long before a rise room must be made for it. */
static duration notice(const core *self)
{
    return self->services->hold_peak ? 0 : self->site->contract.grace;
}

/* Sends up to `excess` replicas that hold nothing back to standby. Returns the excess left. */
static int call_off(core *self, const service_state *which, int excess, claim_dropper *drop_claim)
{
    for (int i = which->replicas.count - 1; i >= 0 && excess > 0; i--) {
        job_id id = which->replicas.items[i];
        if (job_at(self, id)->state == JOB_PREEMPTING)
            drop_claim(self, id);
        else if (job_at(self, id)->state == JOB_BACKING_OFF)
            jobs_dequeue(self, id, false);
        else
            continue;
        job_at(self, id)->failed_starts = 0;
        services_stand_by(self, id);
        excess--;
    }
    return excess;
}

/* A replica takes a grace period to stop, and room is made for it another ahead. Steps may be
 * shorter than that, and a peak may lie within it. */
static int max_wanted_soon(const core *self, int index)
{
    const service_plan *plan = &self->services->all.items[index].plan;
    int most = 0;
    for (instant when = self->now; when - 2 * notice(self) <= self->now;
         when = service_plan_next(plan, when))
        most = max_int(most, services_wanted(self, index, when));
    return most;
}

static void stop_replica(core *self, int index)
{
    runs_decide(self, DECISION_STOP, run_at(self, index), NONE);
    runs_mark_stopping(self, index);
}

static void shrink(core *self, int index, claim_dropper *drop_claim)
{
    const service_state *which = &self->services->all.items[index];
    replica_count count = count_replicas(self, which);
    int excess = count.up + count.preempting - max_wanted_soon(self, index);
    excess -= self->now < which->moving_until;
    excess = call_off(self, which, excess, drop_claim);
    excess = min_int(excess, swaps_left(which, self->now) - count.stopping);
    for (int leaver; excess > 0 && (leaver = packing_first_to_stop(self, which)) != NONE; excess--)
        stop_replica(self, leaver);
}

void scaling_shrink(core *self, claim_dropper *drop_claim)
{
    for (int index = 0; index < self->services->all.count; index++)
        if (self->services->all.items[index].review_at <= self->now)
            shrink(self, index, drop_claim);
}

/* One that died goes first, so that its back-off goes on growing. */
static job_id next_on_standby(const core *self, const service_state *which)
{
    job_id next = NONE;
    ARRAY_EACH (id, &which->replicas) {
        const job *replica = job_at(self, *id);
        if (replica->state == JOB_STANDBY && replica->failed_starts > 0)
            return *id;
        if (replica->state == JOB_STANDBY && next == NONE)
            next = *id;
    }
    return next;
}

/* Calls up what is needed at `due`. Returns false if it runs out of GPUs. */
static bool call_up(core *self, int index, instant due, replica_starter *start)
{
    const service_state *which = &self->services->all.items[index];
    replica_count count = count_replicas(self, which);
    int wanted = services_wanted(self, index, due);
    for (int have = count.up + count.preempting; have < wanted; have++) {
        job_id id = next_on_standby(self, which);
        if (id == NONE || (job_at(self, id)->failed_starts == 0 &&
                           swaps_left(which, due) <= count.preempting + count.stopping))
            break;
        if (!start(self, id, due))
            return false;
        count.preempting += job_at(self, id)->state == JOB_PREEMPTING;
    }
    return true;
}

/* Only a new height is a rise: after a fall, the GPUs that were given up are claimed afresh. */
static void list_rises(core *self, int index)
{
    service_state *which = &self->services->all.items[index];
    replica_count count = count_replicas(self, which);
    int height = which->height = count.up + count.preempting;
    which->rises.count = 0;
    forecast_band ahead = service_plan_ahead(&which->plan, self->now);
    ARRAY_EACH (step, &ahead) {
        int wanted = min_int(step->replicas, which->replicas.count);
        if (wanted > height)
            ARRAY_PUSH(&which->rises, (rise){step->from, index, wanted - height});
        height = max_int(height, wanted);
    }
    ARRAY_FREE(&ahead);
}

/* Moves one replica towards the others. Its successor starts first if one stands by. Otherwise it
 * starts again as it ends, in room that is kept for it. That costs a warm-up, so it
 * waits until a whole turn of the curve has brought no better chance. */
static void move_replica(core *self, service_state *which, replica_starter *start)
{
    const service *terms = which->plan.terms;
    replica_count count = count_replicas(self, which);
    int index = (int)(which - self->services->all.items);
    bool is_steady = count.stopping + count.preempting == 0 &&
                     count.up >= services_wanted(self, index, self->now) &&
                     count.up <= max_wanted_soon(self, index);
    if (!is_steady || self->now < which->moving_until)
        return;
    job_id successor = self->services->hold_peak ? NONE : next_on_standby(self, which);
    duration patience = successor == NONE ? terms->step * terms->demand.count : 0;
    int leaver = packing_first_to_stop(self, which);
    placement better = {0};
    bool moves = packing_should_move(self, which, leaver, patience, &better);
    if (moves && successor == NONE) {
        stop_replica(self, leaver);
        placement_assign(&which->destination, &better);
    } else if (moves && start(self, successor, self->now)) {
        which->moving_until = self->now + max_i64(terms->warmup, SECOND);
    }
    ARRAY_FREE(&better);
}

/* A replica that is still stopping cannot preempt, so its next place is lent to nobody. */
static void keep_destination(core *self, service_state *which)
{
    if (which->destination.count > 0 && count_replicas(self, which).stopping > 0)
        timeline_claim_for_service(&self->pass.claims, &which->destination, NULL, self->now);
    else
        which->destination.count = 0;
}

static void grow(core *self, int index, replica_starter *start)
{
    service_state *which = &self->services->all.items[index];
    bool satisfied = true;
    instant due = self->now;
    for (; due - notice(self) <= self->now; due = service_plan_next(&which->plan, due))
        satisfied = satisfied && call_up(self, index, due, start);
    which->ramping = false;
    if (satisfied)
        move_replica(self, which, start);
    if (!self->services->hold_peak)
        list_rises(self, index);
    which->review_at = min_i64(service_plan_next(&which->plan, self->now), due - notice(self));
    if (self->now < which->moving_until)
        which->review_at = min_i64(which->review_at, which->moving_until);
    wake_by(self, which->review_at);
    if (!satisfied) {
        /* Any pass may find more GPUs, and one is needed when a protection ends. */
        which->review_at = self->now;
        wake_by(self, timer_earliest(&self->runs.by_protection));
    }
}

static void merge_rises(core *self)
{
    struct services *module = self->services;
    module->rises.count = module->pooled_rises.count = 0;
    ARRAY_EACH (each, &module->all)
        ARRAY_EACH (coming, &each->rises)
            ARRAY_PUSH(&module->rises, *coming);
    rises_sort(&module->rises);
    if (module->rises.count > 0)
        pooling_list_rises(self, &module->pooled_rises);
    rises_sort(&module->pooled_rises);
}

void scaling_grow(core *self, replica_starter *start)
{
    bool reviewed = false;
    ARRAY_EACH (index, &self->services->by_priority) {
        instant review_at = self->services->all.items[*index].review_at;
        reviewed |= review_at <= self->now;
        if (review_at <= self->now)
            grow(self, *index, start);
        else
            wake_by(self, review_at);
        keep_destination(self, &self->services->all.items[*index]);
    }
    if (reviewed) {
        merge_rises(self);
        avoidance_review(self);
    }
}
