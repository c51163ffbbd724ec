/* Cuts a problem for `mete plan` out of a history. */
#ifndef METE_REPLAY_HORIZON_CUT_H
#define METE_REPLAY_HORIZON_CUT_H

#include "model/horizon.h"
#include "replay/experiment.h"

/* Each may be UNSTATED: the start of the scored period, a day, and a step that suits the length. */
typedef struct {
    instant from;
    duration length, step;
} horizon_window;

/* The services, the jobs that run or wait as the window opens, and those that come within it, with
 * their true durations. `remarks` gets what had to be rounded. */
horizon *horizon_cut(const experiment *setting, horizon_window window, notes *remarks, error *err);

#endif
