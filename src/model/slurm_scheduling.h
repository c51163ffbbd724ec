/* How a site's Slurm orders and backfills its jobs. Only the `slurm` policy reads this. */
#ifndef METE_MODEL_SLURM_SCHEDULING_H
#define METE_MODEL_SLURM_SCHEDULING_H

#include "base/instant.h"
#include "base/notes.h"

/* The factors of a job's priority, each from 0 to 1. */
typedef enum {
    FACTOR_AGE,
    FACTOR_FAIR_SHARE,
    FACTOR_SIZE,
    FACTOR_PARTITION,
    FACTOR_QOS,
    FACTOR_GPUS,
    PRIORITY_FACTORS
} priority_factor;

/* Members have the names of the settings in slurm.conf, less any "Priority". */
typedef struct {
    bool stated;     /* by a slurm.conf; otherwise all is assumed */
    bool is_excerpt; /* a slurm.conf was read, but it is cut down to its nodes and partitions */
    int64_t weights[PRIORITY_FACTORS];
    duration decay_half_life; /* 0 for no decay */
    duration max_age, calc_period;
    bool favor_small;
    bool bills_cpus; /* fair share counts CPU time, as it does without TRESBillingWeights */

    int64_t default_queue_depth;
    duration batch_sched_delay, sched_interval;

    bool backfills;
    duration bf_interval, bf_window, bf_resolution, bf_min_age_reserve;
    int64_t bf_max_job_test, bf_max_job_user; /* the second is 0 for no limit */

    notes unmodelled; /* the other settings that bear on the order of jobs, as they were written */
} slurm_scheduling;

/* What Slurm does where its slurm.conf says nothing. */
static inline slurm_scheduling slurm_scheduling_defaults(void)
{
    return (slurm_scheduling){
        .decay_half_life = WEEK,
        .max_age = WEEK,
        .calc_period = 5 * MINUTE,
        .bills_cpus = true,
        .default_queue_depth = 100,
        .batch_sched_delay = 3 * SECOND,
        .sched_interval = MINUTE,
        .backfills = true,
        .bf_interval = 30 * SECOND,
        .bf_window = DAY,
        .bf_resolution = MINUTE,
        .bf_max_job_test = 500,
    };
}

/* For a site whose slurm.conf is not known. Slurm's defaults would be an unfair rival: they have
 * no fair share, and give no reservation to a job that must wait for more than a day. */
static inline slurm_scheduling slurm_scheduling_assumed(void)
{
    slurm_scheduling assumed = slurm_scheduling_defaults();
    assumed.weights[FACTOR_FAIR_SHARE] = assumed.weights[FACTOR_QOS] = 10000;
    assumed.weights[FACTOR_AGE] = assumed.weights[FACTOR_SIZE] = 1000;
    assumed.weights[FACTOR_PARTITION] = 1000;
    assumed.bills_cpus = false;
    assumed.batch_sched_delay = 0;
    assumed.bf_window = WEEK;
    return assumed;
}

#endif
