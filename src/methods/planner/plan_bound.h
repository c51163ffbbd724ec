/* A proven limit on the value of any plan, by Lagrangian relaxation.
 *
 * Forget which GPU is which, and let anyone rent any number at a price for each step. What each job
 * and service then earns at best, plus the rent of all GPUs, is at least the value of every real
 * plan. That holds for any prices from 0 up, so the search for good ones may stop at any time. */
#ifndef METE_METHODS_PLANNER_PLAN_BOUND_H
#define METE_METHODS_PLANNER_PLAN_BOUND_H

#include "model/horizon.h"

/* What a job does at the prices: its most profitable run, or with a width of 0 none that fits. */
typedef struct {
    int width, start;
    double profit; /* if below 0, it would rather stay out */
} priced_run;

typedef struct {
    double limit;
    priced_run *runs;   /* by owner, at the prices that prove the limit */
    double *rent_until; /* by step, and one more: the sum of those prices before it */
} plan_bound;

/* `reached` is the value of some plan. `effort` counts the runs and amounts that are priced. */
plan_bound plan_bound_find(const horizon *problem, double reached, int64_t effort);
void plan_bound_free(plan_bound *self);

#endif
