/* The table of jobs: a job's way into and out of the queue, and what its terms mean for planning.
 *
 *                    .-- jobs_restore, jobs_requeue <------------------.
 *                    v                                                 |
 *     jobs_add --> WAITING --> PREEMPTING --> PLACED (runs_begin) -----+--> jobs_forget
 *                    ^  '---------------------^  |
 *                    '--- BACKING_OFF <----------' its start failed
 *
 * A replica has STANDBY in place of WAITING. A job with a begin time may be ANNOUNCED before it is
 * added. A job may be withdrawn, and so forgotten, in any state. */
#ifndef METE_CORE_TABLES_JOBS_H
#define METE_CORE_TABLES_JOBS_H

#include "core/state/state.h"

/* The line of the queue that a job joins unless its policy chooses another. */
enum { COMMON_LINE = 0 };

/* The length of a plan's steps, which is also the usual time between two plans; and its reach. */
#define PLAN_STEP (30 * MINUTE)
#define PLAN_HORIZON DAY

/* The line for an account's jobs of one kind, under a policy that keeps budgets. */
static inline int jobs_line(account_id payer, time_kind kind)
{
    return payer * TIME_KINDS + (int)kind;
}

void jobs_init(job_table *self, instant now);
void jobs_unshare(job_table *self);
void jobs_free(job_table *self);

/* The job with this id, or NULL if there is none. */
job *jobs_find(const core *self, job_id id);

/* Makes the record of a job that is new, or has only been announced. The caller queues it, or adds
 * it to its service. */
void jobs_add(core *self, job_id id, const job_request *request);

/* The same for a job that may start only from its `waiting_since`. */
void jobs_announce(core *self, job_id id, const job_request *request);

/* Whether a request would give a job another shape, account, user or kind of time, so that what it
 * was promised under its old terms no longer suits it. */
bool jobs_would_differ(const job *which, const job_request *request);

/* Replaces the terms of a job that has no run. Its past stays, and so does its place in the queue
 * as far as the new terms allow. */
void jobs_revise(core *self, job_id id, const job_request *request);

/* Frees the id of a job that has no run, and is neither queued nor backing off. */
void jobs_forget(core *self, job_id id);

/* Queues a job behind those that wait. */
void jobs_enqueue(core *self, job_id id);

/* The same after it was preempted. */
void jobs_requeue(core *self, job_id id);

/* Queues a job at the place that it had, after something that was no fault of its own. */
void jobs_restore(core *self, job_id id);

/* The same for a job that has run, whose wait therefore begins again. */
void jobs_restore_after_run(core *self, job_id id);

/* Each gives its state to a job that has just left another. */
void jobs_mark_preempting(core *self, job_id id);
void jobs_mark_standby(core *self, job_id id);

/* Whether a plan made at `now` has times to keep: some job has been announced to begin within its
 * horizon, or one that the last plan had was announced and may still wait. */
static inline bool jobs_need_timetable(const core *self, instant now)
{
    return self->jobs.has_timetable || timer_earliest(&self->jobs.announced) < now + PLAN_HORIZON;
}

/* Keeps a job out of the queue for a while, which doubles with each failed start. */
void jobs_back_off(core *self, job_id id);

/* The same for one that lost its low end between two widths. If it started elsewhere at once, that
 * would pass for the resize, which keeps to its nodes. */
void jobs_give_up_resize(core *self, job_id id);

/* Takes a job that is announced, waiting, backing off or on standby out of that state; the caller
 * gives it another. If it is `starting`, that uses its user's turn. */
void jobs_dequeue(core *self, job_id id, bool starting);

/* Notes the places and widths that a plan gives to the jobs that have yet to start. */
void jobs_follow_plan(core *self, const job_plan *plan);

/* How long a job is expected to run in all. Only for a policy that predicts lengths. */
static inline duration jobs_predicted_length(const core *self, const job *which)
{
    return predictor_length(self->lengths, which->history, which->request.time_limit);
}

/* When a run is expected to end. One that has outlasted its prediction, or has none, is expected to
 * last as long again. */
instant jobs_expected_end(const core *self, const run *which);

/* What a plan allows for a job on so many GPUs, and for a run. A limit stands for the length, and
 * a job with none is predicted. One with a range is taken to speed up with its width. */
duration jobs_planned_length(const core *self, const job *which, int gpus);
instant jobs_planned_end(const core *self, const run *which);

/* A run has repaid its restart once it has worked for as long as that took. */
static inline duration time_to_repay(const core *self)
{
    return 2 * self->site->contract.restart_cost;
}

/* When the run that a job has will have done so; its start, if it is the first. */
instant jobs_repaid_at(const core *self, const job *which);

/* When a job that has a run reaches its time limit, and when its protection ends. */
instant jobs_limit(const core *self, const job *which);
instant jobs_protected_until(const core *self, const job *which);

/* The times of a run of the job that would begin at `from`. It `ends` at its limit. It `yields` to
 * a service once its protection and grace period are over, if that is sooner. Other jobs can count
 * on its having gone by `until`: when it yields if it can resume, and otherwise when it ends. */
stay_period jobs_stay(const core *self, const job *which, instant from);

#endif
