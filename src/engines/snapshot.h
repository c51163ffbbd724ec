/* What an engine with a queue of its own sees of its cluster, and what the daemon wants done.
 *
 * There the engine is the truth, and may forget what it was told. So neither side sends changes:
 * each snapshot states everything, and the daemon writes into it all that it wants, from the runs
 * in its store. The engine then does whatever is missing. Times are on the wall clock. */
#ifndef METE_ENGINES_SNAPSHOT_H
#define METE_ENGINES_SNAPSHOT_H

#include <sys/types.h>

#include "core/core.h"
#include "model/job_spec.h"

typedef enum {
    PHASE_WAITING,
    PHASE_RUNNING,
    PHASE_LEAVING,   /* it still holds nodes, and will then end or wait again */
    PHASE_COMPLETED, /* those from here on have ended */
    PHASE_FAILED,
    PHASE_CANCELLED,
    PHASE_TIMEOUT,
    PHASE_PREEMPTED,
    PHASE_LOST,
} job_phase;

typedef enum {
    ROLE_MANAGED,   /* mete schedules it */
    ROLE_UNMANAGED, /* the engine does, since mete cannot; its account still pays */
    ROLE_EXTERNAL,  /* it is none of mete's business, except for the room that it takes */
} job_role;

/* Why a waiting job may not run; zeroed if it may. An unmanaged job's key is the engine's name. */
typedef struct {
    const char *key;    /* as in the API's "reason"; a constant */
    const char *phrase; /* to follow "it waits because" */
} job_barrier;

/* When a barred job, which the engine will place itself, may be let go. */
typedef enum {
    ADMIT_NEVER,
    ADMIT_WITHIN_CAPS,
    ADMIT_IN_TURN, /* and only while no older job waits for room */
} admission_rule;

typedef enum { ORDER_NONE, ORDER_START, ORDER_STOP } order_kind;

typedef struct {
    order_kind kind;
    int64_t run;
    int signal; /* these four are for a stop */
    duration grace;
    bool requeue;
    const char *cause; /* words to follow "preempted"; or NULL */
    bool uncontested;  /* of a start: nobody else wants any idle node, so it may have others */
    int spare_gpus;    /* how many more than were planned its caps then allow */
} job_order;

typedef struct {
    int64_t id;
    int64_t array_id; /* 0 outside an array */
    int index;
    uid_t uid;
    gid_t gid;
    const char *user;
    const job_spec *terms;
    uint64_t fingerprint; /* of the terms; never 0 */
    bool terms_in_doubt;  /* a start has changed their source, so older ones are better */
    job_role role;
    job_phase phase;
    instant begin; /* when a barrier with the key "begin" lifts, if no other will follow; or 0 */
    job_barrier barrier;
    admission_rule admission;
    int admission_gpus; /* that letting it go would let start */
    bool held_by_owner, held_by_administrator;
    instant submitted, start, end;
    int restarts, nodes;
    int exit_code, signal; /* as in a run_end */
    bool stopped;          /* it has been sent its stop signal */
    const char *refusal;   /* why the start that was ordered will not happen, or NULL */

    /* The daemon's answers. Strings must last until the listener is called again. */
    job_order order;
    const char *explanation;   /* why it waits, as a phrase; or NULL */
    const char *unschedulable; /* why the engine had better schedule it itself; or NULL */
    bool admitted;
    bool stalled; /* no job's end would let it start; the next snapshot remembers this */
    bool settled; /* its end is on record; the next snapshot remembers this */
} snapshot_job;

typedef struct {
    const char *name;
    node_state state;
    const char *reason; /* or NULL */
} snapshot_node;

/* A maintenance window: a time for which the engine keeps nodes for others. */
typedef struct {
    const char *nodes; /* a host list */
    instant from, until;
} snapshot_window;

typedef struct {
    ARRAY(snapshot_job) jobs; /* by array and index, or by id */
    ARRAY(snapshot_node) nodes;
    ARRAY(snapshot_window) windows;
    const char *site_change; /* "nodes" or "accounts", if `describe` must be called again */
    bool read_only;          /* the engine will carry out no order */
    bool handed_back;        /* that is because of a hand-back, and not of its options */
    double reading_seconds;  /* that the last whole cycle spent waiting for its readings */
    double own_seconds;      /* that it spent on its own work */

    bool answered; /* by the daemon. Without that the engine changes nothing. */
} queue_snapshot;

#endif
