/* What a replay does before any job is submitted: gives each its shape, and refuses those that the
 * cluster could never run, as a live scheduler would at submission. */
#ifndef METE_REPLAY_ADMISSION_H
#define METE_REPLAY_ADMISSION_H

#include "base/keyed_sort.h"
#include "methods/placement/shape_table.h"
#include "replay/experiment.h"

typedef struct {
    const shape *plain;    /* under a policy that keeps no GPUs for debugging */
    const shape *budgeted; /* under one that does */
} job_shapes;

typedef struct {
    shape_table *table;
    ARRAY(job_shapes) shapes;            /* for each of the workload's jobs */
    ARRAY(const shape *) replica_shapes; /* for each service */
    keyed_list arrivals;                 /* each job by the time from which it may start */
    keyed_list notices;                  /* those with a later begin time, by their submission */
} admission;

/* Removes the jobs that can never fit from the experiment, counts them there, and names them in
 * `remarks`. Fails if that leaves none. The result needs admission_free() either way. */
bool admission_make(admission *self, experiment *setting, notes *remarks, error *err);
void admission_free(admission *self);

/* Only marks those jobs as left out, so that a schedule from a file is not blamed for them. */
void admission_mark(experiment *setting);

#endif
