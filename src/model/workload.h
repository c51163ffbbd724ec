/* A site's history, or an invented one: the jobs that a replay submits. Expect millions. */
#ifndef METE_MODEL_WORKLOAD_H
#define METE_MODEL_WORKLOAD_H

#include "base/names.h"
#include "base/notes.h"
#include "model/job_spec.h"

/* What is left of the value of a job's work after each hour since its submission. */
#define HOURLY_DISCOUNT 0.98

/* Utilization is kept in hundredths of a percent. */
enum { FULL_UTILIZATION = 10000 };

/* One row. Times are whole seconds, held as milliseconds. A blank name_id is NONE. */
typedef struct {
    const char *id;   /* unique, and never "" */
    const char *name; /* may be "" */
    long line;        /* where its source has it, for messages */

    /* All else that it asked for. Jobs that ask alike share one spec, so its `name` and `account`
     * are blank, and the job's own stand for them. Set it with workload_intern(). */
    const job_spec *spec;

    instant submit;
    instant start;     /* when it really started, or UNSTATED */
    instant end;       /* when the log says that it ended or left the queue, or UNSTATED */
    duration run_time; /* the true one, above 0; hidden from the scheduler */

    name_id user;        /* in `users` */
    name_id account;     /* in `accounts` */
    int copies;          /* 1, but for an unstarted row that stands for the tasks of an array */
    int16_t utilization; /* of its GPUs, as the log has it; or NONE */
    bool preempted;      /* that is how the log says that it ended */
    bool left_out; /* of the replay that made a schedule file, and so not left waiting by it */
} workload_job;

/* Why a row is not among the jobs. */
typedef enum {
    SKIP_STEP,          /* a part of a job that has a row of its own */
    SKIP_NEVER_STARTED, /* pending, or cancelled while it waited */
    SKIP_NO_DURATION,
    SKIP_NO_GPUS,
    SKIP_NO_SUBMIT_TIME,
    SKIP_REPEATED, /* the same run again, as when two dumps overlap */
    SKIP_NEVER_FITS,
    SKIP_FILTERED,
    SKIP_UNREADABLE, /* a damaged row of a log that a program wrote */
    SKIP_BEFORE_PERIOD,
    SKIP_REASONS
} skip_reason;

typedef struct {
    char *source;             /* the file's name, for messages */
    const char *format;       /* "CSV", "sacct", "sacct JSON" or "SWF" */
    ARRAY(workload_job) jobs; /* in the source's order */

    /* Jobs that waited and never started. They have no run time, so they cannot be replayed and are
     * counted as left out; but they were demand until their `end`, which is NEVER if they wait. */
    ARRAY(workload_job) unstarted;

    name_table users, accounts;
    struct spec_pool *specs;
    int64_t skipped[SKIP_REASONS];
    notes unreadable;          /* the faults of the first few rows that cannot be read */
    bool dated;                /* times are Unix times */
    bool from_slurm;           /* it is Slurm's own accounting */
    bool states_outcomes;      /* it says of each job whether it was preempted */
    int stated_gpus;           /* the machine's size, if a header gives it; else 0 */
    ARRAY(char *) text_blocks; /* hold the ids and names */
    size_t text_used;          /* of the last block */
} workload;

workload *workload_create(const char *source);
void workload_destroy(workload *self);

/* A job with every optional field blank. */
workload_job workload_blank_job(void);

/* A workload's durations are whole seconds. FOREVER and UNSTATED stay as they are. */
static inline duration whole_seconds_up(duration length)
{
    return length == FOREVER || length == UNSTATED ? length : divide_up(length, SECOND) * SECOND;
}

/* The workload's one copy of such a spec, strings and all, which lives as long as it does. Equal
 * strings in its specs are the same pointer. */
const job_spec *workload_intern(workload *self, const job_spec *spec);

/* A job's spec with its name and account filled in; and the reverse, which rounds durations up to
 * whole seconds. */
job_spec workload_full_spec(const workload *self, const workload_job *job);
void workload_set_full_spec(workload *self, workload_job *job, job_spec spec);

/* A terminated copy of an id or a name that lives as long as the workload. */
const char *workload_keep_text(workload *self, const char *characters, size_t length);

/* Counts a job as never started, and keeps it if it is known to have waited for GPUs. */
void workload_add_unstarted(workload *self, workload_job job);

/* Removes the jobs whose id has been set to NULL, and returns how many they were. */
int workload_remove_marked(workload *self);

/* From when a job may start: its submission, or its begin time if that is later. */
static inline instant workload_ready_time(const workload_job *which)
{
    return which->spec->begin > which->submit ? which->spec->begin : which->submit;
}

/* Whether the log has the job start before this time, and end after it. */
bool workload_ran_at(const workload_job *job, instant when);

/* Whether it had ended by this time. One whose start is unknown is taken not to have waited. */
bool workload_ended_by(const workload_job *job, instant when);

double workload_gpu_hours(const workload *self);

/* The reason as a JSON key, "never_started", and as words to follow a count, "never started". */
const char *skip_reason_key(skip_reason reason);
const char *skip_reason_phrase(skip_reason reason);

#endif
