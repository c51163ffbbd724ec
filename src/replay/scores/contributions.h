/* What each method contributes: the scores of the mete policy without it. */
#ifndef METE_REPLAY_SCORES_CONTRIBUTIONS_H
#define METE_REPLAY_SCORES_CONTRIBUTIONS_H

#include "replay/scores/comparison.h"
#include "replay/simulation.h"

/* Replays the comparison's experiment, whose jobs have all been admitted, with a method switched
 * off that applies to it. Adds the scores, and drops the schedule. It fails if some job can
 * then never fit, since scores of different jobs could not be compared. */
bool contributions_add(comparison *results, method off, simulation_options options);

#endif
