/* What a driver tells the core. An event reports a fact, and never leads to a decision by itself.
 */
#ifndef METE_CORE_PROTOCOL_EVENT_H
#define METE_CORE_PROTOCOL_EVENT_H

#include "core/protocol/request.h"
#include "methods/fairshare/predictor.h"
#include "methods/speedup/speedup_model.h"

typedef enum {
    NODE_UP,
    NODE_DRAINED,  /* takes no new work */
    NODE_EVICTING, /* and each run on it is stopped as its minimum runtime ends */
    NODE_DOWN,     /* the driver reports the ends of its runs */
} node_state;

typedef enum {
    END_FINISHED,    /* of its own accord, by its limit or by being withdrawn */
    END_PREEMPTED,   /* it goes back into the queue if it can resume */
    END_NODE_FAILED, /* likewise, and keeps its place there */
    END_RESIZED,     /* after DECISION_RESIZE; the next pass starts it again */
} end_cause;

/* Each kind is followed by the fields of `event` that it reads. */
typedef enum {
    EVENT_SUBMITTED, /* job, request */
    EVENT_WITHDRAWN, /* job. If it has a run, the driver stops it and reports its end. */
    /* run, since, served, out_of_service; where, if not as decided; job, if nobody asked for it */
    EVENT_STARTED,
    EVENT_START_FAILED,   /* run */
    EVENT_STOPPING,       /* run: the driver is ending it, and has given it its grace period */
    EVENT_ENDED,          /* run, cause, succeeded */
    EVENT_NODE_CHANGED,   /* node, state */
    EVENT_USAGE,          /* usage: a run that ended before this core was made */
    EVENT_DEMAND_CHANGED, /* demand */
    EVENT_PLAN_READY,     /* plan */
    EVENT_MAINTENANCE,    /* window, where: its nodes, whole; or NULL to cancel it */
    EVENT_PROGRESS,       /* run, throughput */
    EVENT_RECALLED,       /* subject, learned: what an earlier core's core_speedup_model() gave */
    EVENT_SHARE_CHANGED,  /* share */
    EVENT_PAST_JOB,       /* past: one that ended before this core was made, oldest first */
    EVENT_FORECAST, /* service, forecast: it replaces the last, and a correction overrides it */
    EVENT_SURGE,    /* service, surge: replicas to run beyond its needs, as successors */

    /* job, request. A waiting job takes all its terms from the request, and keeps its place in the
       queue unless its account, user, priority or kind of time changes. A job that has a run takes
       only its time limit, priority, grace period and whether it can resume, so the driver must
       send any other change once it waits again. A longer limit may delay a reservation. */
    EVENT_UPDATED,

    /* job, request, whose `waiting_since` is the time from which the job may start. Plans allow for
       it, but it joins the queue only by EVENT_SUBMITTED under the same id. Until then it may be
       announced again with other terms, or withdrawn. */
    EVENT_ANNOUNCED,
} event_kind;

/* Names a speed-up model. Each user has their own, since anyone can name any class and report any
 * throughput. */
typedef struct {
    int class;
    name_id gpu_type; /* NONE for untyped GPUs */
    int user;
} speedup_key;

typedef struct {
    account_id account;
    int64_t weight;
    bool unallocated;
    instant from, until;
} past_usage;

/* For the prediction of lengths. */
typedef struct {
    job_traits traits;
    duration length; /* of all its runs */
} past_job;

/* An account's share, relative to its siblings, in place of the one in the site's tree. Only this
 * core knows it, so a driver that builds another must send it again. A domain's share follows its
 * target, and cannot be set. */
typedef struct {
    account_id account;
    double share;
} share_change;

/* What a service needs until a time, in place of its curve and of any earlier correction. */
typedef struct {
    int service;
    int gpus;
    instant until;
} demand_correction;

/* A time for which nodes are set aside. No job starts on them unless its limit ends before. */
typedef struct {
    int key; /* the driver's; it replaces any earlier window with the same */
    instant from, until;
} maintenance_window;

typedef struct {
    job_id job;
    int gpus;
    bool by_value; /* its account's jobs differ in priority, or one of them is announced */
    bool later;    /* the plan does not start it at once */
} planned_job;

/* Jobs in the order in which they had best be served, each with its best width. */
typedef ARRAY(planned_job) job_plan;

/* An event about a job or run that has gone is ignored, except that a start with a placement is
 * always accepted. With no job it is an external run: one that holds GPUs but is nobody's. */
typedef struct {
    event_kind kind;
    job_id job; /* NONE for an external run */
    run_id run; /* NO_RUN for a start that nobody asked for */
    job_request request;
    const placement *where;
    instant since;
    duration served;     /* of its protection before `since`, in runs that ended by being resized */
    bool out_of_service; /* an external run stands for failed GPUs, which no job may wait for */
    end_cause cause;
    bool succeeded;    /* it finished by completing its work */
    double throughput; /* in any unit that its job keeps to */
    node_id node;
    node_state state;
    past_usage usage;
    past_job past;
    share_change share;
    demand_correction demand;
    int service;
    const demand_forecast *forecast;
    int surge;
    maintenance_window window;
    const job_plan *plan;
    speedup_key subject;
    const speedup_model *learned;
} event;

#endif
