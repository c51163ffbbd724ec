/* A workload bound to a cluster: what a replay runs, and what a schedule is judged against. */
#ifndef METE_REPLAY_EXPERIMENT_H
#define METE_REPLAY_EXPERIMENT_H

#include "base/notation/time_text.h"
#include "base/notes.h"
#include "model/cluster.h"
#include "model/job_terms.h"
#include "model/schedule.h"
#include "model/workload.h"

/* The rules for racks. A replay under both begins with blocks, and then relaxes them. */
typedef enum { RULES_AS_WRITTEN, RULES_BLOCK, RULES_TREE, RULES_BOTH } rack_rules;

/* What the user asked to change about the history. */
typedef struct {
    double load;          /* arrivals come this many times as fast; 1 leaves them alone */
    bool exact_estimates; /* each job's limit becomes its true duration */
    duration min_runtime; /* for jobs that state none, in place of the cluster's; or UNSTATED */
    tristate resumable;   /* likewise */
    instant from, to; /* the scored period, in place of the one that the log covers; or UNSTATED */

    rack_rules rules;
    /* Under a tree, a job split across racks takes this many times as long. 0 means 1. */
    double cross_block_slowdown;

    bool each_method_off; /* is replayed as well; see replay/variant.h */
    bool without_plans;   /* the planner is never asked */
} adjustments;

#define NO_ADJUSTMENTS                                                                             \
    {                                                                                              \
        .load = 1, .min_runtime = UNSTATED, .from = UNSTATED, .to = UNSTATED                       \
    }

/* The demand of one of the workload's unstarted jobs. It is the same under every policy. */
typedef struct {
    account_id account;
    name_id user;
    double gpus;
    bool allocated;
    instant from, until; /* NEVER if it still waits when the log ends */
    duration time_limit;
} unserved_demand;

typedef struct {
    cluster *site;
    workload *history;
    ARRAY(job_terms) terms; /* one for each of the workload's jobs */
    ARRAY(unserved_demand) unserved;
    adjustments changes;
    bool recorded; /* the jobs' real starts are known, and belong with their arrivals */
    instant first_submit, last_submit;
    instant opens;      /* the replay begins here, with the jobs that then ran or waited */
    instant begin, end; /* the scored period; an `end` of NEVER is each schedule's own last */
    notes assumptions;  /* whole sentences, for every output to state */
} experiment;

/* Takes over `site` and `history`, even when it fails. With no `site` it sizes a flat pool from
 * the history. Applies `changes`, puts outages on the workload's clock and finds who pays. */
experiment *experiment_create(cluster *site, workload *history, adjustments changes, notes *remarks,
                              error *err);
void experiment_destroy(experiment *self);

/* The two halves of experiment_create(), between which the site's accounts may still change. */
experiment *experiment_open(cluster *site, workload *history, adjustments changes);
bool experiment_bind(experiment *self, notes *remarks, error *err);

/* When a job joins a replay's queue. */
static inline instant experiment_arrival(const experiment *self, const workload_job *job)
{
    return workload_ready_time(job) > self->opens ? workload_ready_time(job) : self->opens;
}

/* So many GPUs of the job with this index, in parts: see cluster_gpu_parts(). */
static inline int experiment_parts(const experiment *self, int job, int gpus)
{
    return cluster_gpu_parts(self->site, gpus, self->terms.items[job].on_part);
}

/* The same in GPUs, with a part of one as its fraction. */
static inline double experiment_gpus(const experiment *self, int job, int gpus)
{
    return cluster_parts_as_gpus(self->site, experiment_parts(self, job, gpus));
}

/* What a job waits for, likewise. */
static inline double experiment_gpus_asked(const experiment *self, int job)
{
    return experiment_gpus(self, job, self->history->jobs.items[job].spec->gpus);
}

/* What a job holds in one of its stretches, likewise. */
static inline double experiment_gpus_held(const experiment *self, const stretch *row)
{
    return experiment_gpus(self, row->job, row->gpus);
}

/* The work of all its jobs, likewise. */
double experiment_gpu_hours(const experiment *self);

/* A date, or a count of seconds if the workload has no dates. */
time_label experiment_time_label(const experiment *self, instant when);

#endif
