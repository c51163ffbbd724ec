/* What the daemon must not forget, in an SQLite database in its state folder.
 *
 * Writes cannot fail: they are copied into a batch, which store_commit() makes durable as a whole.
 * A batch that could not be committed is kept, and the next commit tries it again. Reads see the
 * batch too, unless the disk refuses it. Rows are plain values: the store gives no meaning to the
 * names of states, causes and outcomes, nor to the JSON documents. */
#ifndef METE_STORE_STORE_H
#define METE_STORE_STORE_H

#include <jansson.h>

#include "model/cluster.h"

typedef struct store store;

/* ---- Opening and committing ---- */

/* Opens the store in `folder`, which must exist, or makes a new one there. Fails, changing nothing,
 * if another process has it open, or it is damaged, of a newer schema, or lacks a commit that was
 * acknowledged. */
store *store_open(const char *folder, error *err);

/* Discards what was not committed. Accepts NULL. */
void store_close(store *self);

typedef enum {
    STORE_DURABLE, /* everything written so far will survive a power cut */
    STORE_FULL,    /* no space, not even the reserve; commit again later */
    STORE_FAILED,  /* any other fault of the disk; likewise */
} store_status;

/* Commits the batch; an empty one costs nothing. Unless it is durable, `err` says why not, and
 * nothing in the batch may be acknowledged or acted on. */
store_status store_commit(store *self, error *err);

/* Whether there is space for new work; ask before taking a submission. While there is not, commits
 * go into space that was set aside, so that running work is still recorded. */
bool store_has_room(store *self, error *err);

/* ---- Rows ----
 *
 * A time that has not come is NEVER, and a number that is unknown is NONE. A string or a document
 * may be NULL. Those given to a visitor last only for its call; json_incref() keeps a document. */

typedef struct {
    int64_t id;
    int64_t launch;   /* the id of its launch document, or 0 */
    int64_t array_id; /* 0 if it is no array's task */
    int array_index;
    const char *user;
    const char *account; /* the path of a leaf */
    const char *state;
    bool held;
    bool unallocated; /* it asks for no budget, so its wait is not owed */
    double gpus;      /* a part of a split one is its fraction */
    instant submitted, started;
    instant waiting_since; /* when it last became free to run; NEVER while something bars it */
    instant ended;         /* NEVER marks a live job */
    int exit_code, signal, restarts;
    json_t *request; /* what it asked for; when writing, NULL keeps the one that is stored */
    json_t *details; /* whatever else changes over its life */
} stored_job;

typedef struct {
    int64_t id;  /* unlike a core's, unique across restarts */
    int64_t job; /* 0 for a run that is no job's */
    const char *user, *account;
    const char *placement; /* as in a schedule: "node01:0-3" */
    double gpus;           /* as for a job */
    int64_t weight;        /* cluster_weight() of all that it holds, but for an elastic surplus */
    bool unallocated;
    instant waiting_since; /* its job's, when it started */
    instant start;
    instant end; /* NEVER marks a live run */
    instant stop_asked;
    const char *stop_cause;
    const char *outcome;
    int exit_code, signal;
    json_t *details; /* whatever else a restart needs, such as its CPUs and memory */
} stored_run;

/* The first three members name it. */
typedef struct {
    const char *node;
    int gpu; /* NONE for the whole node */
    instant from, until;
    bool evict;
    const char *reason;
} stored_drain;

/* ---- Writing. Each "put" adds a row, or replaces the one with the same id or name. ---- */

void store_put_job(store *self, const stored_job *job);
void store_put_run(store *self, const stored_run *run);

/* The private part of a submission (command, folder, environment), which an array's tasks share.
 * By convention `id` is that of its first job. It goes when the last job that names it is pruned,
 * and its "environment" sooner: see store_tidy(). */
void store_put_launch(store *self, int64_t id, const json_t *document);

/* Ends a stored job's wait, at `now` or at its own end. Call it before a job is written as barred
 * or as requeued, since its row has room for only the latest wait. */
void store_interrupt_wait(store *self, int64_t job, instant now);

/* Call it before a waiting job is written as `changed`. If that has another account, size or
 * funding, its wait until `now` is kept under the old ones. Its `waiting_since` stays. */
void store_divide_wait(store *self, const stored_job *changed, instant now);

/* Takes back a job that was never acknowledged, with its runs and a launch document left unused. */
void store_remove_job(store *self, int64_t id);

void store_put_drain(store *self, const stored_drain *drain);
void store_remove_drain(store *self, const stored_drain *drain);

/* A named text, such as the clock's anchor. NULL removes it. */
void store_put_fact(store *self, const char *name, const char *value);

/* Records each account's part of the site's GPUs from `now` on, where it differs from the last
 * record. Call it after accounts_settle(): at the start, on a reload, and when the tree grows. */
void store_put_shares(store *self, const cluster *site, instant now);

/* Appends to the events. The journal does this. */
void store_add_event(store *self, instant at, const char *kind, const json_t *content);

/* ---- Reading. Each fails only on a fault of the disk. A visitor may read and write the store, and
 * returns false to end the visit. ---- */

/* The highest ids that were ever stored, or 0. Pruning does not lower them. */
int64_t store_last_job_id(const store *self);
int64_t store_last_run_id(const store *self);

/* A zeroed filter passes every job. */
typedef struct {
    int64_t id, array_id;
    bool one_task; /* of that array: the one with this index */
    int array_index;
    bool live, ended;
    const char *user, *state;
    const char *account; /* or any below it */
    instant from, until; /* of submission; `until` is excluded, and 0 sets no bound */
    int newest;          /* only this many, with the highest ids */
    const char *search;  /* its id or its array's; or a part of its name, user or account */
    bool one_per_array;  /* of an array's ended tasks, only the last */
    bool latest_first;   /* only ended jobs; their ends, not their ids, say which are newest */
} job_filter;

/* Whether a job that is in memory has the id, array, user, state, account and search of a filter.
 */
bool job_filter_passes(job_filter which, const stored_job *job, const char *name);

typedef bool job_visitor(void *context, const stored_job *job);
typedef bool run_visitor(void *context, const stored_run *run);
typedef bool drain_visitor(void *context, const stored_drain *drain);
typedef bool event_visitor(void *context, int64_t number, instant at, const char *kind,
                           json_t *content);

/* Each visits in order of id, name or number. */
bool store_each_job(store *self, job_filter which, job_visitor *visit, void *context, error *err);
bool store_each_run_of(store *self, int64_t job, run_visitor *visit, void *context, error *err);
bool store_each_drain(store *self, drain_visitor *visit, void *context, error *err);
bool store_each_event(store *self, event_visitor *visit, void *context, error *err);

/* The jobs or runs that are live or ended after `since`. NEVER gives just the live ones. */
bool store_each_job_since(store *self, instant since, job_visitor *visit, void *context,
                          error *err);
bool store_each_run_since(store *self, instant since, run_visitor *visit, void *context,
                          error *err);

/* The caller owns the result, which is NULL if there is none. */
bool store_get_launch(store *self, int64_t id, json_t **document, error *err);
bool store_get_fact(store *self, const char *name, char **value, error *err);

/* How many of the stored jobs are in this state. It reads every one, so ask once. */
bool store_count_jobs(store *self, const char *state, int64_t *count, error *err);

/* Sets `counts[state]` for each state in which an array has tasks. */
bool store_count_tasks(store *self, int64_t array_id, json_t *counts, error *err);

/* ---- Gaps in time ---- */

/* Time that only the wall clock vouches for: the machine was off, or the clock was set forward. */
typedef struct {
    int64_t id; /* 0 for a new one */
    instant until;
    duration length;
    bool in_boot;        /* the clock was set, so runs did not last through it */
    duration taken_back; /* from its length, by a setting of the clock that may yet be undone */
} time_gap;

typedef ARRAY(time_gap) time_gaps;

void store_put_gap(store *self, const time_gap *gap);

/* Appends them, newest first. The last is all the time before the store began. */
bool store_get_gaps(store *self, time_gaps *gaps, error *err);

/* The moment `span` before `now`, with no time counted for the gaps. */
instant gaps_count_back(const time_gaps *gaps, instant now, duration span);

/* A change to the length of a gap, which moves all that came after it. */
typedef struct {
    instant from; /* the gap's end */
    duration by;
    bool in_boot; /* as the gap's: a run that had begun moves whole, and so keeps its length */
} time_shift;

/* Where a shift puts a time. The order of times is kept, and NEVER stays. */
instant time_shifted(time_shift shift, instant when);

/* Moves every time in the store but those of events, which belong to their cores, and the dates
 * of drains. `now` is the time after the shift. */
void store_shift_times(store *self, time_shift shift, instant now);

/* ---- The past ---- */

#define KEEP_JOBS (90 * DAY)
#define KEEP_EVENTS (7 * DAY)
#define KEEP_ENVIRONMENTS (7 * DAY)

/* Does a bounded part of the housekeeping, and commits it: sums each day that is over into daily
 * totals, then prunes events older than KEEP_EVENTS, and jobs and runs that ended longer ago than
 * both KEEP_JOBS and the fair-share `window`. Gaps add nothing to those ages, so a wrong clock
 * prunes nothing. An environment, which may hold secrets, goes KEEP_ENVIRONMENTS after the end of
 * its last job by the date alone.
 *
 * Call it only once the ends of runs that finished while the daemon was down have been written.
 * Returns when to call it again; on a fault, later. */
instant store_tidy(store *self, duration window, instant now);

/* One user's use of one account on one day. Times on GPUs are in GPU-milliseconds. */
typedef struct {
    instant day; /* its midnight, in UTC */
    const char *account, *user;
    int64_t gpu_time;
    int64_t allocated_time, unallocated_time; /* weighted, as budgets are charged */
    int64_t jobs_started;                     /* for the first time, after these waits: */
    duration total_wait, longest_wait;
    json_t *waits;       /* for percentiles: [[seconds, jobs], ...], rounded down to two digits */
    int64_t wanted_time; /* held or waited for; NONE for a day that was summed without it */
    int64_t measured_time, busy_time; /* held while utilization was known, and its busy part */
    const char *longest_job;          /* the name of the job that had the longest wait, or NULL */
} daily_total;

/* A wait that store_interrupt_wait() ended, or the part that store_divide_wait() kept. No later
 * wait of its job reaches back into it. It goes when its job is pruned. */
typedef struct {
    int64_t job;
    const char *user, *account;
    double gpus;
    bool unallocated;
    bool had_started; /* the job had run before */
    instant since, until;
} interrupted_wait;

typedef bool wait_visitor(void *context, const interrupted_wait *wait);

/* Those that ended after `since`. */
bool store_each_wait_since(store *self, instant since, wait_visitor *visit, void *context,
                           error *err);

/* What an account was owed on one day: at each moment, the lesser of its demand and its share. */
typedef struct {
    instant day;
    const char *account;
    int64_t owed_time, delivered_time; /* in GPU-milliseconds, leaving out unallocated jobs */
} daily_due;

/* An account's share from a time on, until its next record. The root, "", has one too. */
typedef struct {
    instant since;
    const char *account;
    double fraction; /* 0 once it has been removed */
    int gpus;        /* of the whole site */
    double target;   /* its part of its domain's; 0 if there was none */
} past_share;

typedef bool total_visitor(void *context, const daily_total *total);
typedef bool due_visitor(void *context, const daily_due *due);
typedef bool share_visitor(void *context, const past_share *share);

/* Each visits in order of time, and nothing that they visit is ever pruned. Totals and dues are for
 * the days that store_tidy() has summed, from the one that holds `since`; later ones are still in
 * the jobs and runs. */
bool store_each_total(store *self, instant since, total_visitor *visit, void *context, error *err);
bool store_each_due(store *self, instant since, due_visitor *visit, void *context, error *err);
bool store_each_share(store *self, share_visitor *visit, void *context, error *err);

/* The midnight before which every day has been summed. */
bool store_summed_until(store *self, instant *midnight, error *err);

#endif
