/* The order in which the mete policy offers waiting jobs.
 *
 * A job's *urgency* is the square of its wait over its predicted length, so short jobs go first and
 * long ones catch up. It is up to three times that if the job would fill the free GPUs. Within an
 * account, jobs go by priority, then by their users' turns, and then by urgency, unless a plan has
 * ordered one user's jobs. Each account puts its first job forward. From the leaves of the tree to
 * its root, siblings then compete with that job's urgency times their fair-share weight, so nothing
 * inside one branch changes what another gets.
 *
 * Only the groups that could start, on free GPUs or by a search for victims, take part. On a full
 * cluster those are few, however many jobs wait. */
#ifndef METE_CORE_POLICIES_METE_ORDER_H
#define METE_CORE_POLICIES_METE_ORDER_H

#include "core/state/state.h"

/* A group that takes part. */
typedef struct {
    int group;
    int next;   /* of its account's, or NONE */
    job_id job; /* the candidate for which the rest was worked out */
    int tier;   /* the lowest goes first */
    double urgency;
} offer;

typedef struct {
    int first_offer, best_offer; /* of a leaf */
    ordered_set children;        /* those that have a job to put forward, the winner first */
    bool competes;               /* it is among its parent's */
    double urgency;              /* of the job that it puts forward */
} contender;

/* The room that a family of shapes has. Within a pass only a new run or claim can change it. */
typedef struct {
    duration longest_span; /* see starts_longest_span() */
    int64_t serials;       /* the core's count of them when it was measured */
    int claims;            /* and that of the claims */
} family_room;

/* It holds nothing from one pass to the next. A zeroed one is ready, and saves allocation. */
typedef struct {
    core *core;
    time_kind kind;
    int free_gpus; /* as it began */
    ARRAY(offer) offers;
    ARRAY(int64_t) offered_in; /* by group: the number of the last contest that it was in */
    int64_t contests;
    ARRAY(family_room) rooms; /* by family */
    ARRAY(contender) accounts;
    ordered_forest forest;
    int_array entrants; /* the leaves that have offers */
    job_id last;        /* the job that was offered last, or NONE */
    int last_family;
} job_order;

void order_free(job_order *self);

/* Whether so few jobs wait for a shape's pool that a reservation there holds up hardly anyone. */
bool pool_is_quiet(const core *self, const shape *wanted);

/* Puts the waiting jobs of one kind of time in order. */
void order_begin(job_order *self, core *scheduler, time_kind kind);

/* The next job, or NONE. The one before must have left the queue, or been passed over. */
job_id order_next(job_order *self);

#endif
