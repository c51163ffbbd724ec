/* The overdue rule, which bounds every wait.
 *
 * Most wide jobs start by themselves sooner or later, and draining nodes for one holds up all the
 * small ones. So a job gets a reservation by its age only once it has waited long; wait_limit.h
 * says how long. Then it is a holder, and may preempt any unprotected run. Each pool of nodes has
 * one such job at a time for each kind of time, the one that has waited longest. The wait counts
 * double if its account has not used its share.
 *
 * In a long queue there is always another such job. So that age does not then replace the order,
 * the pool rests in proportion to what each took from others. */
#ifndef METE_CORE_POLICIES_METE_OVERDUE_H
#define METE_CORE_POLICIES_METE_OVERDUE_H

#include "base/keyed_sort.h"
#include "core/policies/mete/drain_progress.h"
#include "core/policies/mete/holders.h"

typedef struct {
    job_id holder;
    int64_t serial; /* of the holder, or 0 */
    instant granted_at;
    double drained; /* the part of the pool that is being emptied with no time on it */
    drain_progress progress;
    double passed_over;      /* GPU time that the holder takes, as time of the whole pool, times the
                                shares of those that it passes */
    instant rests_until;     /* there is no new holder before */
    instant searches_at_cap; /* when a job that is at a cap next looks for victims */
} overdue_pool;

/* For one kind of time. */
typedef struct {
    ARRAY(overdue_pool) pools;
    instant review_at;
} overdue_state;

/* Frees the pools whose holders have gone. It belongs in every pass, after they have been served.
 */
void overdue_follow_holders(overdue_state *state, const core *scheduler);

/* Names a holder in each pool that is ready for one, and serves overdue jobs that are at caps. */
void overdue_review(overdue_state *state, holder_list *holders, core *scheduler, time_kind kind);

#endif
