/* Rolling plans: a day of the jobs that wait or are announced, laid out for the most value.
 *
 * An account whose jobs differ in priority, or that has announced one, is planned *by value*, and
 * plan_turns.h follows that. With announced jobs the plan is a *timetable*, whose times and widths
 * are kept until the last of them has started. For any other there is only the packing to improve:
 * the plan gives widths, and order.h lets it exchange jobs of one user. */
#ifndef METE_CORE_POLICIES_METE_PLANS_H
#define METE_CORE_POLICIES_METE_PLANS_H

#include "core/state/state.h"

bool plans_are_wanted(const core *self, instant now);
job_plan plans_make(const core *self, instant now);

/* What a GPU-hour of a job's work would be worth now. */
double plans_worth(const job *which, instant now);

#endif
