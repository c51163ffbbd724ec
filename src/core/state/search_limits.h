/* The core has one set of rules for every size of cluster, and budgets of work that bind only on
 * large ones. There events come every second and jobs last for hours, so an exhaustive pass after
 * each event would cost far more than it gains.
 *
 * The budgets here tighten with the size of the cluster. Others are fixed counts, and stand beside
 * the searches that they bound, such as the times that are tried for a reservation.
 *
 * None of this weakens a contract. */
#ifndef METE_CORE_STATE_SEARCH_LIMITS_H
#define METE_CORE_STATE_SEARCH_LIMITS_H

#include "base/arithmetic.h"
#include "base/instant.h"

#define MAX_PASS_INTERVAL (10 * SECOND)
#define MAX_SEARCH_PAUSE (5 * MINUTE)

typedef struct {
    duration pass_interval; /* the least time between passes while jobs wait */
    duration search_pause; /* before a failed search for victims, or a reservation's, is repeated */
    int runs_all_seen;     /* a search for victims takes a sample if more runs are preemptible */
} search_limits;

/* Searches begin to cost more than all else at some hundreds of nodes. */
static inline search_limits search_limits_for(int nodes)
{
    enum { NODES_PER_SECOND = 2500, NODES_WITH_NO_PAUSE = 600, NODES_PER_SECOND_OF_PAUSE = 4 };
    enum { MIN_RUNS_ALL_SEEN = 128, MAX_RUNS_ALL_SEEN = 1024 };
    duration pause = max_int(nodes - NODES_WITH_NO_PAUSE, 0) / NODES_PER_SECOND_OF_PAUSE * SECOND;
    int runs = MAX_RUNS_ALL_SEEN * NODES_WITH_NO_PAUSE / max_int(nodes, NODES_WITH_NO_PAUSE);
    return (search_limits){min_i64(nodes / NODES_PER_SECOND * SECOND, MAX_PASS_INTERVAL),
                           min_i64(pause, MAX_SEARCH_PAUSE), max_int(runs, MIN_RUNS_ALL_SEEN)};
}

#endif
