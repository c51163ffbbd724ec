/* The planner as the running scheduler uses it: on counts of GPUs, about a day ahead. */
#ifndef METE_METHODS_PLANNER_ROLLING_PLAN_H
#define METE_METHODS_PLANNER_ROLLING_PLAN_H

#include <stdbool.h>

#include "base/array.h"

typedef struct {
    double weight;          /* value of a GPU-step now */
    double work;            /* GPU-steps */
    int min_gpus, max_gpus; /* min_gpus, or a power of two above it up to max_gpus */
    double release;         /* it may start no sooner */
    double stay;            /* how long it might keep its GPUs from a service, at any width */
    int gpus;               /* the width that an earlier plan gave it, or 0; and the result */
    double start;           /* result: below 0 if it is left out */
    int rank;               /* result: it gives way only to the jobs of lower rank */
} rolling_job;

/* So many GPUs are free from a time until the next. */
typedef struct {
    double from;
    int gpus;
} free_gpus;

/* Times are in steps, and may have fractions. */
typedef struct {
    int steps;                 /* about 48, for a day */
    double discount;           /* for each step */
    ARRAY(free_gpus) capacity; /* in order of time, from 0; up to about 100 */
    bool revises;  /* the order and widths are an earlier plan's, so a short search will do */
    int newcomers; /* to a plan that will be kept to; many at once earn a long search */
    ARRAY(rolling_job) jobs; /* at most about 128, in the order in which they would otherwise go */

    /* A job may start only if the services could rise even though it and all that then run stayed
     * as long as they might. For each entry of `capacity`, `spare` has a number for each rise: the
     * GPUs that jobs running then may keep beyond that rise. There may be no rises. */
    ARRAY(double) rises; /* in order; up to about 32 */
    int_array spare;
} rolling_problem;

/* Gives each job a start and a width. One that is left out gets its least.
 *
 * A job may run past the horizon; only the part inside counts. It may end within a step, and
 * another then starts within that step. The plan is worth no less than the given order at the
 * least widths, and departs from that only for a gain. */
void rolling_plan(rolling_problem *problem);

/* The baseline: each job in the given order takes the earliest room for its least width. */
void rolling_plan_in_order(rolling_problem *problem);

#endif
