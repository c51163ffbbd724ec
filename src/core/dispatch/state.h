/* The inside of the dispatch module, shared by the files of this folder alone. */
#ifndef METE_CORE_DISPATCH_STATE_H
#define METE_CORE_DISPATCH_STATE_H

#include "core/preemption/selection.h"

/* GPUs that are being freed for a job. */
typedef struct {
    job_id job;
    placement where;
    instant due;      /* a replica does not start before it is needed */
    instant expected; /* when its victims should have gone */
    instant lapses;   /* the job stops waiting for victims that have outstayed their grace period */
} eviction;

/* A shape that could not be placed in one pass, for a stay as long as this or longer. */
typedef struct {
    const shape *shape;
    int64_t pass;
    stay_period stay;
    wait_reason reason;

    /* This much outlasts the pass, while the nodes' count of upsets is the same. */
    bool nodes_could_hold;
    int64_t upsets;
} failed_placement;

enum { REMEMBERED_PLACEMENTS = 61 };

/* A job for which no victims could be found in this pass. */
typedef struct {
    job_id job;
    duration span; /* 0 if it would have failed whatever its stay */
    int previous;  /* of its line's, or NONE */
} failed_search;

/* How the searches for one line's jobs have fared. */
typedef struct {
    int64_t pass; /* the last in which it searched; the next three are for that pass */
    int failures, last_failure;
    int64_t first_sequence; /* the jobs that came before this one were pausing */

    int64_t seen;      /* the sequence of its newest job, as of that pass */
    int failed_passes; /* in a row */
    instant paused_until;
} line_searches;

struct dispatch {
    ARRAY(eviction) evictions; /* oldest first */
    ARRAY(line_searches) lines;

    /* The rest holds only within a pass. */
    failed_placement failed_placements[REMEMBERED_PLACEMENTS]; /* by a hash of the shape */
    ARRAY(failed_search) failed_searches;
    int64_t failures_pass; /* the pass that they belong to */
    placement found;
    victim_selection selection;
};

#endif
