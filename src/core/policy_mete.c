/* The mete policy: the steps of its pass, and when it wants the next. */
#include "core/clearance.h"
#include "core/evictions.h"
#include "core/policies.h"
#include "core/resizing.h"
#include "core/services.h"
#include "core/turns.h"

/* Usage drifts between events, and may come to give a waiting job the right to evict. It is looked
 * at again after this part of the shortest protection, or of the quiet time if that is longer. */
enum { REVIEW_DIVISOR = 16 };
#define LONGEST_REGULAR_REVIEW (30 * MINUTE)

static void plan_next_pass(const turns *round)
{
    core *self = round->core;
    if (self->waiting.waiting == 0)
        return;
    core_wake_by(self, ordered_major(&self->protection_forest, self->by_protection.first));
    if (self->exposed_runs == 0)
        return;
    core_wake_by(self, clearance_next_chance(self));
    /* After a whole window with no event, usage has stopped drifting. */
    if (self->now - self->last_event > self->site->fair_share.window)
        return;
    duration regular = min_i64(round->shortest_protection / REVIEW_DIVISOR, LONGEST_REGULAR_REVIEW);
    duration quiet = (self->now - self->last_event) / REVIEW_DIVISOR;
    core_wake_by(self, self->now + divide_up(max_i64(regular, quiet) + 1, SECOND) * SECOND);
}

/* What earlier passes freed goes to those it was freed for, before anything new is asked. */
static void serve_services(core *self)
{
    services_shrink(self);
    evictions_follow_up(self);
    services_grow(self);
}

void policy_mete(core *self)
{
    serve_services(self);             /* 1. Services take what their curves need. */
    turns round = turns_begin(self);  /* 2. Budgets, steered by targets, rank the accounts. */
    turns_serve_foremost(&round);     /* 3. Order: an overdue job goes before any other. */
    turns_serve(&round, ALLOCATED);   /* 4. Placement: GPUs, victims or a reservation. */
    turns_serve(&round, UNALLOCATED); /* 5. Unallocated jobs take what is left. */
    resizing_settle(self);            /* 6. Elastic jobs grow into what is still left. */
    plan_next_pass(&round);
}
