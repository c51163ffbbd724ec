/* What a replay had to assume or leave aside, in sentences for its output to state. */
#ifndef METE_REPLAY_ASSUMPTIONS_H
#define METE_REPLAY_ASSUMPTIONS_H

#include "replay/experiment.h"

/* Adds to the experiment's assumptions those that apply to its jobs and its cluster. The contract
 * is described only if a policy `with_budgets` is among those compared. */
void assumptions_state(experiment *setting, bool with_budgets);

/* Adds the one about the policy `slurm`: its settings, and where they come from. */
void assumptions_state_slurm(experiment *setting);

/* How much later a start comes under the policy `mete` than it could. It is 0 unless both the log
 * and the cluster are those of a real Slurm, which mete would steer. */
duration assumed_engine_lag(const experiment *setting);

/* Adds the one about that, if it is not 0. */
void assumptions_state_engine_lag(experiment *setting);

/* Adds only the one about the jobs that never started, if there are any. */
void assumptions_state_unserved(experiment *setting);

/* Adds only the one about equal shares, if the log has several accounts and none is configured. */
void assumptions_state_shares(experiment *setting);

#endif
