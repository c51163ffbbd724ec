#include "core/policies/mete/plan_capacity.h"

#include <math.h>

#include "base/keyed_sort.h"
#include "core/services/services.h"
#include "core/tables/jobs.h"

/* With more changes than this, they are rounded to whole steps. */
enum { MAX_EXACT_CHANGES = 96 };

/* A job that starts late in the day may stay for another. */
#define RISES_AHEAD (2 * PLAN_HORIZON)
enum { MAX_RISES = 32 };

static int service_gpus(const core *self, int index, instant when)
{
    return self->site->services.items[index].replica_gpus * services_wanted(self, index, when);
}

void plan_capacity_by_limits(const core *self, instant now, rolling_problem *into)
{
    const timer_set *ends = &self->runs.by_end;
    int free = self->nodes.free.free_gpus;
    int leaver = timer_first(ends);
    for (int step = 0; step < into->steps; step++) {
        instant when = now + step * PLAN_STEP;
        for (; timer_time(ends, leaver) < when + PLAN_STEP / 2; leaver = timer_next(ends, leaver))
            free += run_at(self, leaver)->gpus;
        int for_services = 0;
        for (int i = 0; i < self->site->services.count; i++)
            for_services += service_gpus(self, i, when) - service_gpus(self, i, now);
        ARRAY_PUSH(&into->capacity, (free_gpus){step, max_int(free - for_services, 0)});
    }
}

/* Replicas count as gone, since each service's whole need is taken off. Any job may take a surplus.
 */
static instant gives_back_at(const core *self, const run *which, instant now)
{
    if (which->surplus || (which->job != NONE && owner_of(self, which)->request.is_replica))
        return now;
    return which->out_of_service ? NEVER : max_i64(jobs_planned_end(self, which), now + SECOND);
}

/* By when a service could have a run's GPUs. */
static instant yields_at(const core *self, const run *which)
{
    if (which->job == NONE)
        return which->ends_by;
    const job *owner = owner_of(self, which);
    return min_i64(which->ends_by,
                   instant_after(jobs_protected_until(self, owner), owner->request.grace));
}

static double in_steps(duration length)
{
    return (double)length / (double)PLAN_STEP;
}

/* In order. Each is keyed by its distance from the present, and its amount is the GPUs that some
 * service gains. What one gives up comes too late for another that rises at the same time. */
static keyed_list list_service_changes(const core *self, instant now)
{
    keyed_list changes = {0};
    for (int i = 0; i < self->site->services.count; i++) {
        int held = 0;
        for (instant at = now; at < now + RISES_AHEAD; at = services_next_change(self, i, at)) {
            int needed = service_gpus(self, i, at);
            duration to_stop = needed < held ? self->site->contract.grace : 0;
            if (needed != held)
                ARRAY_PUSH(&changes, (keyed){at - now + to_stop, .amount = needed - held});
            held = needed;
        }
    }
    keyed_sort(&changes);
    return changes;
}

static void add_capacity(const core *self, instant now, const keyed_list *of_services,
                         rolling_problem *into)
{
    keyed_list gains = {0};
    ARRAY_PUSH(&gains, (keyed){0, .amount = self->nodes.free.free_gpus});
    ARRAY_EACH (each, &self->runs.by_index) {
        instant when = each->state == RUN_UNUSED ? NEVER : gives_back_at(self, each, now);
        if (when == now)
            gains.items->amount += each->gpus;
        else if (when < now + PLAN_HORIZON)
            ARRAY_PUSH(&gains, (keyed){when - now, .amount = each->gpus});
    }
    ARRAY_EACH (each, of_services)
        if (each->key < PLAN_HORIZON)
            ARRAY_PUSH(&gains, (keyed){each->key, .amount = -each->amount});
    if (gains.count > MAX_EXACT_CHANGES)
        ARRAY_EACH (each, &gains)
            each->key = (each->key + PLAN_STEP - 1) / PLAN_STEP * PLAN_STEP;
    keyed_sort(&gains);
    int left = 0;
    ARRAY_EACH (each, &gains) {
        left += each->amount;
        if (each == ARRAY_LAST(&gains) || each[1].key > each->key)
            ARRAY_PUSH(&into->capacity, (free_gpus){in_steps(each->key), max_int(left, 0)});
    }
    ARRAY_FREE(&gains);
}

/* Of rises that are too many to list, each stands for those that follow it closely. */
static void add_rises(const keyed_list *changes, rolling_problem *into)
{
    int count = 0;
    ARRAY_EACH (each, changes)
        count += each->key > 0 && each->amount > 0;
    duration gap = count > MAX_RISES ? RISES_AHEAD / MAX_RISES : 1;
    duration next = 1;
    ARRAY_EACH (each, changes)
        if (each->amount > 0 && each->key >= next) {
            ARRAY_PUSH(&into->rises, in_steps(each->key));
            next = each->key + gap;
        }
}

/* A claim never falls, so at each rise the services count at their highest since `from`. */
static void subtract_claims(const keyed_list *changes, double from, const rolling_problem *problem,
                            int *spare)
{
    const keyed *next = changes->items;
    int held = 0;
    int highest = 0;
    for (int nth = 0; nth < problem->rises.count; nth++) {
        double until = nth + 1 < problem->rises.count ? problem->rises.items[nth + 1] : INFINITY;
        for (; next <= ARRAY_LAST(changes) && in_steps(next->key) < until; next++) {
            held += next->amount;
            if (next == ARRAY_LAST(changes) || next[1].key > next->key)
                highest = in_steps(next->key) <= from ? held : max_int(held, highest);
        }
        spare[nth] -= highest;
    }
}

/* Each run is first noted at the last entry of the capacity at which it runs, and then carried
 * back. */
static void add_spare(const core *self, instant now, const keyed_list *changes,
                      rolling_problem *into)
{
    int rises = into->rises.count;
    int usable = self->nodes.free.free_gpus;
    ARRAY_PAD(&into->spare, into->capacity.count * rises, 0);
    ARRAY_EACH (each, &self->runs.by_index) {
        if (each->state == RUN_UNUSED)
            continue;
        usable += each->gpus;
        double ends = in_steps(min_i64(gives_back_at(self, each, now), now + PLAN_HORIZON) - now);
        double yields = in_steps(min_i64(yields_at(self, each), now + RISES_AHEAD) - now);
        int last = into->capacity.count - 1;
        while (last >= 0 && into->capacity.items[last].from >= ends)
            last--;
        for (int nth = 0; last >= 0 && nth < rises && into->rises.items[nth] < yields; nth++)
            into->spare.items[last * rises + nth] -= each->gpus;
    }
    for (int i = into->spare.count - rises - 1; i >= 0; i--)
        into->spare.items[i] += into->spare.items[i + rises];
    ARRAY_EACH (each, &into->spare)
        *each += usable;
    for (int i = 0; i < into->capacity.count; i++)
        subtract_claims(changes, into->capacity.items[i].from, into, &into->spare.items[i * rises]);
}

void plan_capacity_as_expected(const core *self, instant now, rolling_problem *into)
{
    keyed_list changes = list_service_changes(self, now);
    add_capacity(self, now, &changes, into);
    add_rises(&changes, into);
    if (into->rises.count > 0)
        add_spare(self, now, &changes, into);
    ARRAY_FREE(&changes);
}
