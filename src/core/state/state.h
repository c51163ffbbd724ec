/* The inside of the core: three tables that every module reads, and the modules themselves.
 *
 * A node, job or run changes its state only through core/tables, which also keeps the index of
 * preemptible runs as a fourth table. Each other module's struct is defined in its own folder, so
 * no other can see into it. A folder calls only those before it in this order: usage, tables,
 * services, preemption, reservations, elastic, dispatch, policies.
 *
 * State is flat arrays linked by index, so copying it needs no pointers mended. */
#ifndef METE_CORE_STATE_STATE_H
#define METE_CORE_STATE_STATE_H

#include "core/protocol/decision.h"
#include "core/state/policy.h"
#include "core/state/run.h"
#include "core/state/search_limits.h"
#include "core/state/timer_set.h"
#include "methods/fairshare/predictor.h"
#include "methods/placement/free_list.h"
#include "methods/placement/node_ranks.h"
#include "methods/placement/timeline.h"

typedef struct {
    ARRAY(node_state) states;
    int evicting;
    free_list free;
    free_list in_service; /* what would be free if only replicas ran */
    int64_t weight_in_service;
    ARRAY(instant) in_use_since; /* when each was last empty; NEVER if it is now */
    node_ranks ranks;
    int64_t upsets; /* how often a node has changed its state, or a run that may never end has come
                       or gone */
} node_table;

/* A job that the latest plan has ranked by its value. */
typedef struct {
    planned_job advice;
    int64_t serial;
    account_id account;
    bool in_timetable; /* the plan has a job of its account that was announced */
} ranked_job;

typedef struct {
    ARRAY(job) by_id;
    queue waiting;
    timer_set backing_off, announced;
    int waiting_by_kind[TIME_KINDS];
    int waiting_by_priority[MAX_PRIORITY + 1];
    int64_t waiting_gpus;
    int waiting_with_limit, waiting_moldable; /* the second are among the first */
    int waiting_with_contract;                /* allocated, with an end to their protection */
    int widest;                               /* the most GPUs that any job so far could hold */
    int64_t first_planned, last_planned;      /* the places in the latest plan */
    instant next_plan;                        /* the waiting jobs need none before this */
    int64_t events_at_plan;
    ARRAY(ranked_job) ranked; /* in the plan's order */
    bool has_timetable;       /* for some of those */
} job_table;

typedef struct {
    ARRAY(run) by_index;
    int_array unused;
    timer_set by_end, by_protection, by_deadline; /* each has the runs whose time is not NEVER */
    int stopping;
    ARRAY(elastic_run) elastic;
} run_table;

/* What one pass builds up, and the next clears. */
typedef struct {
    int64_t number;
    timeline claims;
    pass_result result;
    placement portions; /* of all the result's decisions */
    instant not_before; /* the next pass is put off until then */
} pass_state;

struct core {
    const cluster *site;
    const policy_ops *policy;
    search_limits limits;
    instant now, last_event;
    int64_t serials, events; /* how many have been given out, and applied */
    int64_t changes;         /* of runs and nodes, other than by a resize */

    node_table nodes;
    job_table jobs;
    run_table runs;
    pass_state pass;

    struct usage *usage; /* NULL under a policy that keeps no budgets */
    predictor *lengths;  /* NULL under a policy that predicts none */
    struct caps *caps;
    struct preemptible_index *preemptible;
    struct what_if *what_if;
    struct services *services;
    struct preemption *preemption;
    struct maintenance *maintenance;
    struct reservations *reservations;
    struct elastic *elastic;
    struct dispatch *dispatch;
    void *policy_state;
};

static inline job *job_at(const core *self, job_id id)
{
    return &self->jobs.by_id.items[id];
}

static inline run *run_at(const core *self, int index)
{
    return &self->runs.by_index.items[index];
}

/* The run of a job that is placed. */
static inline run *run_of(const core *self, job_id id)
{
    return run_at(self, job_at(self, id)->run);
}

/* The job of a run that is not external. */
static inline job *owner_of(const core *self, const run *which)
{
    return job_at(self, which->job);
}

/* NULL unless `id` is an elastic job that has a run. */
static inline elastic_run *elastic_run_of(const core *self, job_id id)
{
    int index = id == NONE ? NONE : job_at(self, id)->elastic;
    return index == NONE ? NULL : &self->runs.elastic.items[index];
}

/* By when the runs that are stopped now will have gone. */
static inline instant end_of_grace(const core *self)
{
    return self->now + self->site->contract.grace;
}

/* Asks for another pass by `when`, if that is in the future. */
static inline void wake_by(core *self, instant when)
{
    if (when > self->now && when < self->pass.result.next_pass)
        self->pass.result.next_pass = when;
}

#endif
