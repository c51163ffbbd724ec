/* The replay's driver. It plays the cluster to the core: it submits jobs when the history did,
 * carries out decisions, and alone knows how long each job really takes. */
#ifndef METE_REPLAY_SIMULATION_H
#define METE_REPLAY_SIMULATION_H

#include "core/core.h"
#include "model/schedule.h"
#include "replay/admission.h"

typedef struct {
    policy rules;
    bool keep_placements; /* name the GPUs of every stretch, which takes time and memory */

    /* If set, is told now and then what part of the jobs has ended. */
    void (*report_progress)(void *context, double fraction);
    void *context;

    /* If set, makes each pass in place of core_pass(), so that a benchmark can time it. */
    const pass_result *(*pass)(void *context, core *scheduler, instant now);

    bool without_plans; /* the planner is never asked */
} simulation_options;

/* Runs until nothing more can happen. */
schedule simulate(const experiment *setting, const admission *jobs, simulation_options options);

#endif
