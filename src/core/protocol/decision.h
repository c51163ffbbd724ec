/* What the core tells a driver. A decision is only a request: nothing is taken as done until an
 * event says so. */
#ifndef METE_CORE_PROTOCOL_DECISION_H
#define METE_CORE_PROTOCOL_DECISION_H

#include "core/protocol/request.h"

/* The core gives up on a start that is not confirmed, or a stop that is not over, this long after
 * it was due. */
#define DRIVER_TIMEOUT MINUTE

typedef enum {
    DECISION_START,    /* start the job's new run on `where` */
    DECISION_STOP,     /* signal the run, and end it after its grace period */
    DECISION_CALL_OFF, /* the run's start was never confirmed, and its GPUs may go to others */
    DECISION_RESIZE,   /* stop the run likewise, for its job to start again at another width */
} decision_kind;

typedef struct {
    decision_kind kind;
    job_id job;
    run_id run;
    placement where;    /* the core's; it lasts until the next pass */
    job_id beneficiary; /* of a stop; NONE when a node is being emptied, or a service shrinks */
} decision;

typedef struct {
    ARRAY(decision) decisions;
    instant next_pass; /* later than the pass; NEVER if only an event can change anything */
    bool put_off;      /* until `next_pass`: on a large cluster, passes are a few seconds apart */
} pass_result;

typedef enum {
    WAIT_NONE,       /* it is not waiting, or no pass has seen it */
    WAIT_BUSY,       /* what it needs is in use, and it may not take it */
    WAIT_RESERVED,   /* what is free is being kept for a job ahead of it */
    WAIT_TURN,       /* the policy lets no job pass another */
    WAIT_CAP,        /* its account or user holds all that it may */
    WAIT_NODES_DOWN, /* the nodes in service cannot hold it beside the replicas */
    WAIT_EVICTION,   /* other jobs are being stopped for it */
    WAIT_BACKOFF,    /* its last start failed */
    WAIT_PLAN, /* what is free is kept for an announced job of its account, or a wider start */
    /* A pass takes these for busy or reserved. Only core_why() tells them apart. */
    WAIT_BLOCKS,                  /* enough is free, but not as its block rules ask */
    WAIT_SERVICE,                 /* what is free is being kept for a service */
    WAIT_NO_ROOM_BESIDE_SERVICES, /* on the nodes or under a cap, even if no other job ran */
    WAIT_MAINTENANCE, /* it would not end before maintenance begins, or that has begun */
} wait_reason;

/* Why a waiting job keeps a reservation until it starts, if it does. */
typedef enum {
    NO_GROUND,
    GROUND_OWED,    /* its account is owed GPUs */
    GROUND_OVERDUE, /* it has waited long, and may preempt any unprotected run */
    GROUNDS
} reservation_ground;

/* What decides a waiting job's place in the order. */
typedef struct {
    bool unallocated;
    bool has_rivals;  /* other accounts have work */
    bool under_share; /* its account is */
    duration predicted_length;
    instant overdue_from; /* may be past, or NEVER */
    instant owed_from;    /* when it may reserve nodes as its account is owed GPUs; likewise */
    reservation_ground ground;
} order_facts;

#endif
