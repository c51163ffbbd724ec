/* Improves a plan by ruin and recreate. A step forces one job into some block, or changes a lease,
 * and takes out the jobs that are in the way and a few more. Then all that are out take the
 * earliest room again. The rest of the plan stays as it is, so a step is cheaper than decoding an
 * order, and far more often a gain. */
#ifndef METE_METHODS_PLANNER_PLAN_REPAIR_H
#define METE_METHODS_PLANNER_PLAN_REPAIR_H

#include "methods/planner/plan_bound.h"
#include "methods/planner/plan_decoder.h"

/* The best plan that `effort` finds from that of `order`, which must make one. `job_value` is the
 * scale of the losses that it accepts on the way. */
horizon_plan plan_repair(grid_decoder *decoder, turn_order *order, const plan_bound *bound,
                         int64_t effort, double job_value);

#endif
