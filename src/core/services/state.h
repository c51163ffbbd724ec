/* The inside of the services module, shared by the files of this folder alone. */
#ifndef METE_CORE_SERVICES_STATE_H
#define METE_CORE_SERVICES_STATE_H

#include "core/services/rise.h"
#include "core/state/state.h"
#include "methods/planner/service_plan.h"

typedef struct {
    service_plan plan;
    int_array replicas; /* their job ids */
    instant review_at;  /* nothing need be done for it before then */
    bool ramping;       /* no pass has seen its replicas, which may all start at once */
    int64_t swap_step;  /* the step in which `swaps` replicas have come or gone */
    int swaps;
    instant moving_until;  /* it has one replica too many until that one has warmed up */
    placement destination; /* of a replica that is stopping so as to move */
    int height;            /* the replicas that it had at its last review, */
    rise_list rises;       /* and how they will rise from there */
} service_state;

struct services {
    ARRAY(service_state) all; /* as the site's */
    int_array by_priority;
    rise_list rises;        /* those of all the services, in order of time */
    rise_list pooled_rises; /* the same, by pooling.h */
    ARRAY(bool) avoided;    /* by node, or empty: see avoidance.h */
    instant next_avoidance_review;
    bool hold_peak;
};

void rises_sort(rise_list *self);

/* A replica that takes another's place changes nothing in what the service holds. */
static inline bool swaps_are_limited(const service_state *which)
{
    return !which->ramping && which->plan.surge == 0;
}

/* How many more of its replicas may come or go in the step that holds `when`. */
static inline int swaps_left(const service_state *which, instant when)
{
    if (!swaps_are_limited(which))
        return INT_MAX;
    bool same_step = service_step_at(which->plan.terms, when) == which->swap_step;
    return which->plan.max_swaps - (same_step ? which->swaps : 0);
}

#endif
