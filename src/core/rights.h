/* Which runs a waiting job may take, and what taking each would cost.
 *
 * One job is assessed at a time. The other functions answer for that job, until anything starts or
 * stops. */
#ifndef METE_CORE_RIGHTS_H
#define METE_CORE_RIGHTS_H

#include "core/state.h"

void rights_assess(core *self, job_id taker);

/* Whether the job may take the run once its protection is over, as the accounts stand now. */
bool rights_may_take(core *self, const run *which);

/* Whether it could take any run of an account. It does not look at one. */
bool rights_over_any(core *self, account_id other, time_kind kind);

/* At most how many GPUs the job may take now. It is cheap, and spares most searches. */
int rights_reach(core *self);

/* Fills the core's search with the exposed runs that the job may take, each under the allowance
 * that keeps its account from being pushed far below its due. */
void rights_list_candidates(core *self);

/* The same in two steps, for a sample: first elastic jobs' surpluses and a few runs of the job's
 * own account, and then each exposed run that the caller offers, if the job may take it. */
void rights_list_near_at_hand(core *self);
void rights_offer(core *self, int index);

/* Lifts the allowances that are only a preference. Says whether there were any. */
bool rights_relax(core *self);

#endif
