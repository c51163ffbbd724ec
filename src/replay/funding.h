/* Which runs of a schedule an allocation paid for. The simulation follows that as it goes; the
 * scores and the verifier take it from the finished schedule, which may have come from a file. */
#ifndef METE_REPLAY_FUNDING_H
#define METE_REPLAY_FUNDING_H

#include "model/schedule.h"
#include "replay/allocation_meter.h"
#include "replay/experiment.h"

/* How much of what a job holds in one stretch is charged to its budget, in parts of GPUs. */
static inline int funding_charged_parts(const experiment *setting, const stretch *row)
{
    const workload_job *job = &setting->history->jobs.items[row->job];
    if (setting->terms.items[row->job].min_runtime == 0 || row->unfunded)
        return 0;
    return experiment_parts(setting, row->job, job->spec->elastic ? job->spec->gpus : row->gpus);
}

/* The same in GPUs. */
static inline double funding_charged_gpus(const experiment *setting, const stretch *row)
{
    return cluster_parts_as_gpus(setting->site, funding_charged_parts(setting, row));
}

/* Each tells the meter of a run, which is already marked if it is unfunded. */
void funding_begin(allocation_meter *meter, const experiment *setting, const stretch *row,
                   bool is_replica);
void funding_end(allocation_meter *meter, const experiment *setting, const stretch *row,
                 bool is_replica);

/* Marks every unfunded run of a schedule, and fills in its `funded_until`. */
void funding_mark(const experiment *setting, schedule *plan);

#endif
