/* A workload bound to a cluster: what a replay runs, and what a schedule is judged against. */
#ifndef METE_REPLAY_EXPERIMENT_H
#define METE_REPLAY_EXPERIMENT_H

#include "base/notes.h"
#include "model/cluster.h"
#include "model/workload.h"

/* The rules for racks. A replay under both begins with blocks, and then relaxes them. */
typedef enum { RULES_AS_WRITTEN, RULES_BLOCK, RULES_TREE, RULES_BOTH } rack_rules;

/* What the user asked to change about the history. */
typedef struct {
    double load;          /* arrivals come this many times as fast; 1 leaves them alone */
    bool exact_estimates; /* each job's limit becomes its true duration */
    duration min_runtime; /* for jobs that state none, in place of the cluster's; or UNSTATED */
    answer resumable;     /* likewise */

    rack_rules rules;
    /* Under a tree, a job split across racks takes this many times as long. 0 means 1. */
    double cross_block_slowdown;

    bool each_method_off; /* is replayed as well; see replay/variant.h */
} adjustments;

/* What the site makes of one job. */
typedef struct {
    account_id account;   /* the leaf that pays */
    duration min_runtime; /* after defaults and caps */
    bool resumable;
} job_terms;

typedef struct {
    cluster *site;
    workload *history;
    ARRAY(job_terms) terms; /* one for each of the workload's jobs */
    adjustments changes;
    instant first_submit, last_submit;
    notes assumptions; /* whole sentences, for every output to state */
} experiment;

/* Takes over `site` and `history`, even when it fails. With no `site` it sizes a flat pool from
 * the history. Applies `changes`, puts outages on the workload's clock and finds who pays. */
experiment *experiment_create(cluster *site, workload *history, adjustments changes, notes *remarks,
                              error *err);
void experiment_destroy(experiment *self);

#endif
