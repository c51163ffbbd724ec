/* Victim selection: which runs would have to stop for a job to start, on nodes and under caps.
 * Nothing is decided here. */
#ifndef METE_CORE_PREEMPTION_SELECTION_H
#define METE_CORE_PREEMPTION_SELECTION_H

#include "core/preemption/rules.h"

/* A zeroed one is ready, and may be used again and again to save allocation. */
typedef struct {
    int_array victims; /* runs; some may be stopping already */
    placement where;   /* that the job would then have */
    victim_search scratch;
} victim_selection;

void victim_selection_free(victim_selection *self);

/* By when a job for which runs are stopped now will have started. */
static inline instant start_after_preempting(const core *self)
{
    return end_of_grace(self) + self->limits.pass_interval;
}

/* A cheap test of whether a search could succeed. */
bool selection_is_possible(const preemptor *taker);

/* The most GPUs that a search could find for an account's allocated jobs, free ones included. */
account_reach selection_reach(core *self, account_id payer);

/* Which runs a search looks at: all, or those in the way of a reservation, or else a sample. */
typedef struct {
    bool all;
    const placement *reserved; /* may be NULL */
} search_scope;

/* Fills `chosen` and returns WAIT_NONE, or returns what prevents the job from starting. */
wait_reason selection_choose(const preemptor *taker, search_scope scope, victim_selection *chosen);

/* When some run will next be within one grace period of its limit, so that stopping others beside
 * it would free them all together. */
instant selection_next_chance(const core *self);

#endif
