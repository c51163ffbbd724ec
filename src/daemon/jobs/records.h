/* The records of live jobs, and of the submissions that they came in.
 *
 * Memory holds only the jobs that have not ended, or whose end is not durable yet. The rest are in
 * the store. Expect 100,000 to wait, so nothing that happens on every turn may visit them all. */
#ifndef METE_DAEMON_JOBS_RECORDS_H
#define METE_DAEMON_JOBS_RECORDS_H

#include "daemon/jobs/job_syntax.h"
#include "daemon/jobs/submission.h"
#include "daemon/runs/live_run.h"
#include "http/http.h"

/* Those from STATE_COMPLETED on are final. */
typedef enum {
    STATE_PENDING,
    STATE_RUNNING,
    STATE_STOPPING,
    STATE_COMPLETED,
    STATE_FAILED,
    STATE_CANCELLED,
    STATE_TIMEOUT,
    STATE_PREEMPTED,
    STATE_LOST,
    JOB_STATES
} live_state;

typedef enum { HOLD_NONE, HOLD_BY_OWNER, HOLD_BY_ADMINISTRATOR } hold_kind;

typedef struct live_job live_job;
typedef struct batch batch;

/* What a submission was granted. A later configuration does not change it. */
typedef struct {
    uid_t uid;
    gid_t gid;
    duration time_limit; /* less than was asked, if the site imposed it */
    duration min_runtime, grace;
    instant begin; /* on the daemon's clock; 0 for at once */
    int throttle;  /* the most tasks that the core may see at once; 0 for all */
    int priority, charge_rate;
    bool resumable;
    bool priority_by_manager;
    bool unmanaged; /* an engine schedules it, so nothing can take its protection away */
} grant;

/* Answers with the job `id`, which speaks for the whole of `array_id` unless that is 0. */
typedef void job_reply(server *self, http_request *request, int64_t id, int64_t array_id);

/* A client that waits for a job to start or to end. */
typedef struct {
    http_request *request;
    job_reply *reply;
    int64_t job; /* 0 for the whole batch */
    bool until_started;
} waiter;

/* A condition of another batch that is about this one. */
typedef struct {
    int64_t batch;
    int condition;
    int64_t job; /* the one that it is about, or 0 for all */
} dependent;

/* One submission: a job, or an array of them. */
struct batch {
    int64_t id; /* its first job's */
    server *daemon;
    json_t *request; /* as stored; holds the strings of `asked` */
    job_spec asked;
    grant granted;
    name_id user;
    bool is_array;
    int64_t array_id; /* 0 for none; another than its own for a task of an engine's array */
    instant submitted;
    json_t *launch_summary; /* its launch document without the environment, once read */

    /* Under the present configuration. No run may begin while `unschedulable` says why not. */
    char *account_path;
    account_id account;
    shape_request needs;
    const shape *shape;
    char *unschedulable;

    ARRAY(live_job *) tasks; /* by id, counted from its own; NULL for one that has left memory */
    int in_memory, unended, unstarted;
    int64_t first_failure; /* the lowest id that ended without completing, or 0 */

    dependency after;
    alarm_clock *begin_alarm;
    int eligible;  /* tasks that the core has, or that run */
    int next_task; /* the first that may be waiting only for the throttle */

    ARRAY(dependent) dependents;
    ARRAY(waiter) waiters;
    bool has_news; /* for its waiters */
    char *barrier; /* why an engine's own queue would not start it, as a phrase; or NULL */
    const char *barrier_key;
    instant barrier_ends; /* if it is only a begin time; else 0 */
    UT_hash_handle hh;
};

/* The request of a task whose time limit or priority is not its array's. Its parts are as in a
 * batch, and nothing else in them differs. */
typedef struct {
    json_t *request;
    job_spec asked;
    grant granted;
} task_terms;

struct live_job {
    int64_t id;
    batch *batch;
    task_terms *own_terms; /* or NULL */
    int index;             /* in its array */
    live_state state;
    hold_kind hold;
    job_id slot;           /* its id in the core, or NONE */
    bool announced;        /* the core knows that it will come, */
    job_id announced_slot; /* under this id */
    bool eligible;         /* it has passed every gate, and counts against the throttle */
    bool unfunded; /* an allocation has ended, so it is unallocated whatever it was granted */
    bool has_counterpart; /* see counterparts.h */
    condition_state counterpart;
    instant started, waiting_since, ended; /* each may be NEVER */
    int exit_code, signal;                 /* each may be NONE */
    int restarts, resizes;                 /* a resize counts as a restart too */
    int site_requeues;                     /* the restarts after the site's limits stopped it */
    int had_gpus;                          /* in its last run, or 0 */
    duration served; /* of its protection and its limit, in runs that ended by a resize */
    duration ran;    /* in all its finished runs */
    char *remark;    /* why it ended or failed to start, where its state does not say */
    char *ended_by;  /* who or what ended it, as in a run's `stopped_by`; or NULL */
    int retried;     /* how many of its retries it has had */
    live_run *run;
    UT_hash_handle hh;
};

static inline json_t *job_stored_request(const live_job *job)
{
    return job->own_terms ? job->own_terms->request : job->batch->request;
}

static inline const job_spec *job_asked(const live_job *job)
{
    return job->own_terms ? &job->own_terms->asked : &job->batch->asked;
}

static inline const grant *job_granted(const live_job *job)
{
    return job->own_terms ? &job->own_terms->granted : &job->batch->granted;
}

static inline bool job_is_unallocated(const live_job *job)
{
    return job->unfunded || job->batch->granted.min_runtime == 0;
}

/* The job whose run this is, or NULL. */
static inline live_job *job_of_run(const live_run *run)
{
    return run->job ? run->owner : NULL;
}

#endif
