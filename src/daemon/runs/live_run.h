/* The runs that hold GPUs now, whether they are a job's, a replica's or a replica's probe.
 * live_run.c explains their life. */
#ifndef METE_DAEMON_RUNS_LIVE_RUN_H
#define METE_DAEMON_RUNS_LIVE_RUN_H

#include "base/hash.h"
#include "daemon/loop/scheduler.h"
#include "daemon/runs/run_usage.h"

/* Why a run is being stopped. The first cause stands, unless the job is then requeued or
 * cancelled. */
typedef enum {
    STOP_NONE,
    STOP_PREEMPT,
    STOP_TIMEOUT,
    STOP_CANCEL,
    STOP_RESIZE,
    STOP_REQUEUE,
    STOP_IDLE,
    STOP_CAUSES
} stop_cause;

typedef struct live_run live_run;

/* All that differs between one kind of run and another. The last two may be NULL. */
typedef struct {
    /* Fills in whose the row is, and adds to its details what the owner needs after a restart. */
    void (*fill_row)(const live_run *run, stored_run *row);
    bool (*launch)(server *self, const live_run *run, error *err);
    /* Judges the end, and must call live_run_close(). */
    void (*ended)(server *self, live_run *run, const run_end *end);
    void (*started)(server *self, live_run *run);
    void (*stopping)(server *self, live_run *run);
} run_owner_ops;

struct live_run {
    int64_t id;
    const run_owner_ops *ops;
    void *owner;
    int64_t job;   /* its job's id, or 0 for a run that is no job's */
    json_t *parts; /* see run_places.h */
    int gpus;
    double gpu_amount; /* the same, but with a part of a split GPU as its fraction */
    instant start, stop_asked;
    duration served; /* of its protection, in earlier runs that ended by a resize */
    stop_cause cause;
    char *stopped_by;   /* a user, "job 12" or the like; NULL if the cause says all that is known */
    char *signalled_by; /* the last user to send it a signal, or NULL; and which */
    int sent_signal;
    bool adopted;   /* from an earlier daemon */
    bool confirmed; /* the engine has reported its start to this daemon */
    char *attach;   /* where an interactive run awaits its client, or NULL */

    job_id slot;            /* of its job or replica in the core, or NONE */
    run_id in_core;         /* NO_RUN if the core does not know of it */
    bool confirmed_in_core; /* the core counts it as running */

    int64_t weight, surplus_weight; /* as in run_terms */
    bool weighed_by_core;           /* they came from a core, not from an estimate */
    bool uncharged;                 /* it is not under mete's budgets, and has no weight */

    int nodes_in_engine; /* by an engine's own count, which includes any that the site lacks */
    instant last_busy;   /* its GPUs have shown no work since; NEVER with no reading */
    run_usage usage;
    server *daemon;
    alarm_clock *limit_alarm, *warning_alarm;
    bool takes_warning; /* so its own signal is not for every stop: see `warning` in job_spec.h */
    UT_hash_handle hh;
};

/* The outcome of a job's run of which nothing ran. It is left out of the job's document. */
#define NEVER_BEGAN "never-began"

/* The key, in a stored run's details, of `stopped_by`; and one of its values. */
#define STOPPED_BY "stopped_by"
#define STOPPED_BY_DRAIN "a drain"

/* "timeout" or the like, as in the store; NULL for STOP_NONE. */
const char *stop_cause_name(stop_cause cause);

/* The key, in a stored run's details, of `weighed_by_core`. */
#define WEIGHED_BY_CORE "weighed_by_core"

struct live_runs *live_runs_create(void);
void live_runs_destroy(struct live_runs *self);
void live_runs_shift(server *self, time_shift shift);

/* The first in the order of their ids, or NULL. `hh.next` leads to the rest. */
live_run *live_runs_first(const server *self);
live_run *live_run_find(const server *self, int64_t id);

/* What it has used up to now. */
run_usage live_run_usage(const server *self, const live_run *run);

/* ---- Beginnings ---- */

/* An id that no run has had. */
int64_t live_runs_take_id(server *self);

/* Adds a run that begins now and holds nothing. It tells neither the core nor the store. */
live_run *live_run_add(server *self, const run_owner_ops *ops, void *owner, int64_t job);

/* Adds one on GPUs that the engine sets aside for a DECISION_START. If the engine cannot, tells the
 * core so and returns NULL. */
live_run *live_run_choose(server *self, const run_owner_ops *ops, void *owner, int64_t job,
                          const decision *order, error *err);

/* Stores a new run, and launches it once that is durable. */
void live_run_begin(server *self, live_run *run);

/* Takes over a stored run that has no end. With no `ops` it has no owner, and is stopped. */
live_run *live_run_adopt(server *self, const run_owner_ops *ops, void *owner,
                         const stored_run *row);

/* Says where a run lies. */
void live_run_place(const server *self, live_run *run, const placement *where,
                    const gpu_spans *gpus);

/* The run as the engine knows it. The caller frees its `gpus`. */
engine_run live_run_for_engine(const server *self, const live_run *run);

/* ---- The core's view ---- */

/* Tells the core, unless it knows, that a run it asked for has begun; on `where`, unless NULL. */
void live_run_confirm_in_core(server *self, live_run *run, const placement *where);

/* Tells the core of a run that it did not ask for, or has given up on. With a `slot` of NONE it is
 * an external run there, which is neither charged nor preempted. */
void live_run_show_core(server *self, live_run *run, job_id slot);

/* Until when the core will not preempt it; may be past, or NEVER. */
instant live_run_protected_until(const server *self, const live_run *run);

/* ---- Changes ---- */

void live_run_save(server *self, const live_run *run);

/* Carries out a decision, other than a start, about a run. */
void live_run_obey(server *self, live_run *run, decision_kind kind);

/* Takes the engine's report that a run has started or ended. */
void live_run_hear(server *self, const engine_report *report);

/* Has a run stopped: now, or at its time limit, which may be NEVER. */
void live_run_stop(server *self, live_run *run, stop_cause cause);
void live_run_set_limit(server *self, live_run *run, instant limit);

/* Has a run warned of that limit at a time, which may be NEVER. */
void live_run_set_warning(server *self, live_run *run, instant when);

/* Has it stopped now, with a record of who or what asked for that. */
void live_run_stop_by(server *self, live_run *run, stop_cause cause, const char *who);

/* Has it stopped with no cause on record, so that its end counts as its own failure. */
void live_run_abort(server *self, live_run *run);

/* Stops a run whose owner is about to go. Its end is then only stored. */
void live_run_disown(server *self, live_run *run);

/* Stores a run's end with `ending` as its outcome, gives the core `told` with the run filled in,
 * and frees the run. Returns when it is taken to have ended. */
instant live_run_close(server *self, live_run *run, const run_end *end, const char *ending,
                       event told);

/* The same for a run that is no job's, which the core never queues again. */
void live_run_close_jobless(server *self, live_run *run, const run_end *end);

#endif
