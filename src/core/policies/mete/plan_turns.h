/* How a pass follows a plan that goes by value. Budgets decide whose turn it is, and overdue jobs
 * have been served before; the plan only decides what an account does with its turn. */
#ifndef METE_CORE_POLICIES_METE_PLAN_TURNS_H
#define METE_CORE_POLICIES_METE_PLAN_TURNS_H

#include "core/state/state.h"

/* The job to serve in the turn that `winner` has won: itself, or one that its account's plan puts
 * first, and then `winner` stays on offer. NONE if the plan has dealt with a job itself: by
 * starting it, or by passing it over for one that is announced or for more GPUs. */
job_id plan_turns_choose(core *self, job_id winner);

/* Whether a job that cannot start is worth a reservation. Under a contract, room comes soon enough.
 */
bool plan_turns_reserve_for(const core *self, const job *which);

#endif
