/* Which runs a waiting job may take, and what taking each would cost. */
#ifndef METE_CORE_RIGHTS_H
#define METE_CORE_RIGHTS_H

#include "core/state.h"

/* Whether the job may take the run once its protection is over, as the accounts stand now. */
bool rights_may_take(const core *self, job_id taker, const run *which);

/* At most how many GPUs the job may take now. It is cheap, and spares most searches. */
int rights_reach(const core *self, job_id taker);

/* Fills the core's search with the exposed runs that the job may take, each under the allowance
 * that keeps its account from being pushed far below its due. */
void rights_list_candidates(core *self, job_id taker);

/* Lifts the allowances that are only a preference. Says whether there were any. */
bool rights_relax(core *self, job_id taker);

#endif
