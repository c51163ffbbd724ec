/* The core's record of a job. Every module reads it. */
#ifndef METE_CORE_STATE_JOB_H
#define METE_CORE_STATE_JOB_H

#include "core/protocol/decision.h"

/* The two kinds of GPU time, which are queued, ranked and recorded apart. */
typedef enum { ALLOCATED, UNALLOCATED, TIME_KINDS } time_kind;

typedef enum {
    JOB_ABSENT,      /* the id is not in use */
    JOB_ANNOUNCED,   /* it may start only later, and is known only to plans */
    JOB_WAITING,     /* in the queue */
    JOB_BACKING_OFF, /* out of the queue for a while, after a failed start */
    JOB_PREEMPTING,  /* it has a claim on GPUs that are being freed for it */
    JOB_PLACED,      /* it has a run */
    JOB_STANDBY,     /* a replica that is not needed */
} job_state;

typedef enum {
    WIDTH_FIXED,
    WIDTH_MOLDABLE, /* it may take any width of its range at its first start, and then keeps it */
    WIDTH_ELASTIC,  /* it may be restarted at another width at any time */
} width_kind;

typedef struct {
    job_request request;
    job_state state;
    time_kind kind;
    width_kind width;
    int64_t serial; /* unlike its id, never used again */
    int run;        /* an index, while it is placed */
    int elastic;    /* its index among the elastic runs, or NONE */
    int failed_starts;
    int drains_called_off;     /* that had stalled */
    int planned_gpus;          /* the planner's width for a moldable job, or 0 */
    int64_t planned_place;     /* in the order of the plans, which count on from each other; or 0 */
    int least_gpus;            /* the low end of its range, which its time limit is for */
    duration notice;           /* how long before its begin time it was announced */
    int history;               /* its kind, for the predictor */
    instant queued_since;      /* its age in the order, which it keeps when its node fails */
    duration waited;           /* before its earlier runs */
    duration worked;           /* the length of those runs */
    duration last_wait;        /* until it was last given a place */
    reservation_ground ground; /* only while it waits */
    instant reserves_from[GROUNDS]; /* it found no nodes to hold, and does not look again before */
    bool gains_nodes;               /* it reserves nodes which its account does not have yet */
    bool waits_at_cap;              /* it is overdue, and a cap has kept it waiting */
    bool withdrawn;

    /* A resize renews neither the protection nor the time limit. */
    instant protected_since;
    duration served; /* in the earlier runs that ended by a resize */
    bool has_run;
    bool fell_short;  /* its last run ended before it had repaid its restart */
    bool was_resized; /* its last run ended so */

    /* A job may backfill a reservation on the condition that the holder can preempt it. */
    bool was_backfilled;   /* some job may have done so in this one's reservation */
    int64_t backfills_for; /* the serial of the job in whose reservation this one runs, or 0 */
} job;

/* Whether its time is charged, and its protection comes to an end. */
static inline bool has_contract(const job *which)
{
    return which->kind == ALLOCATED && which->request.min_runtime != FOREVER;
}

#endif
