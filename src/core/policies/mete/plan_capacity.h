/* The GPUs that a plan has to give out: what is free as runs end and services rise and fall. */
#ifndef METE_CORE_POLICIES_METE_PLAN_CAPACITY_H
#define METE_CORE_POLICIES_METE_PLAN_CAPACITY_H

#include "core/state/state.h"
#include "methods/planner/rolling_plan.h"

/* In whole steps, if every run lasts to its limit. That is enough to compare orders. */
void plan_capacity_by_limits(const core *self, instant now, rolling_problem *into);

/* To the moment, by jobs_planned_end(), for a plan whose times are to be kept. That needs the
 * services' rises too. */
void plan_capacity_as_expected(const core *self, instant now, rolling_problem *into);

#endif
