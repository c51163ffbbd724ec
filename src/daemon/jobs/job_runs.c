#include "daemon/jobs/job_runs.h"

#include <inttypes.h>

#include "base/arithmetic.h"
#include "daemon/access/permissions.h"
#include "daemon/jobs/gates.h"
#include "daemon/jobs/job_events.h"
#include "daemon/jobs/live_job.h"
#include "daemon/jobs/speedups.h"
#include "daemon/jobs/waiters.h"
#include "daemon/runs/gpu_watch.h"

#define MIN_RUN_BEFORE_WARNING (30 * SECOND)

/* ---- Ends ---- */

/* Whether the machine ended a run: it shut down, which is a stop that mete has no cause for, or one
 * of the run's GPUs failed. */
static bool was_cut_short(const live_run *run, const run_end *end)
{
    return end->stopped ? run->cause == STOP_NONE : end->gpu_failed;
}

/* A run that ended by itself, before its stop signal was sent, is judged by its status alone. */
static live_state judge(const live_run *run, const run_end *end)
{
    if (end->abandoned)
        return STATE_CANCELLED;
    /* A job that asks to be requeued may well exit before it is told to. */
    if (run->cause == STOP_REQUEUE)
        return STATE_PREEMPTED;
    if (end->fate != RUN_EXITED || was_cut_short(run, end))
        return run->cause == STOP_CANCEL ? STATE_CANCELLED : STATE_LOST;
    if (!end->stopped)
        return end->exit_code == 0 ? STATE_COMPLETED : STATE_FAILED;
    if (run->cause == STOP_CANCEL || run->cause == STOP_IDLE)
        return STATE_CANCELLED;
    return run->cause == STOP_TIMEOUT ? STATE_TIMEOUT : STATE_PREEMPTED;
}

static bool was_idle(const live_run *run, const run_end *end, live_state ending)
{
    return ending == STATE_CANCELLED && run->cause == STOP_IDLE && !end->abandoned;
}

/* Whether it was stopped as idle, or at the site's time limit before its job had had all the time
 * that it asked for. */
static bool met_site_limit(const live_run *run, const run_end *end, live_state ending)
{
    const live_job *job = run->owner;
    int64_t more_runs_asked =
        (job_asked(job)->time_limit - 1) / max_i64(job_granted(job)->time_limit, 1);
    return was_idle(run, end, ending) ||
           (ending == STATE_TIMEOUT && more_runs_asked > job->site_requeues);
}

static const char *remark_on(const live_run *run, const run_end *end, live_state ending)
{
    if (was_idle(run, end, ending))
        return "its GPUs sat idle for longer than the site allows";
    if (met_site_limit(run, end, ending))
        return "the site set that limit";
    if (end->abandoned)
        return "its terminal went away";
    return ending == STATE_LOST && end->stopped && !end->gpu_failed ? "the machine was shut down"
                                                                    : end->failure;
}

static bool was_resized(const live_run *run, live_state ending)
{
    return ending == STATE_PREEMPTED && run->cause == STOP_RESIZE;
}

/* If such a job runs again, it joins the queue like a new one. */
static bool starts_afresh(const live_run *run)
{
    return run->cause == STOP_REQUEUE || run->cause == STOP_TIMEOUT || run->cause == STOP_IDLE;
}

static const char *outcome_of(const live_run *run, const run_end *end, live_state ending)
{
    if (end->fate == RUN_NEVER_BEGAN)
        return NEVER_BEGAN;
    if (run->cause == STOP_REQUEUE)
        return "requeued";
    if (was_idle(run, end, ending))
        return "idle";
    return was_resized(run, ending) ? "resized" : state_name(ending);
}

/* Who or what brought an end about, or NULL. A run may end by itself just as it is being stopped.
 */
static const char *author_of(const live_run *run, const run_end *end, live_state ending)
{
    if (ending == STATE_FAILED)
        return end->exit_code == 128 + run->sent_signal ? run->signalled_by : NULL;
    return ending == STATE_COMPLETED || ending == STATE_LOST ? NULL : run->stopped_by;
}

/* What the core is told of the end. */
static event end_event(const live_run *run, bool began, live_state ending, bool again)
{
    event ended = {EVENT_ENDED, .cause = END_FINISHED, .succeeded = ending == STATE_COMPLETED};
    if (again && !run->confirmed_in_core)
        ended.kind = EVENT_START_FAILED;
    else if (again && was_resized(run, ending))
        ended.cause = END_RESIZED;
    else if (again && began && !starts_afresh(run) && ending != STATE_FAILED)
        ended.cause = ending == STATE_LOST ? END_NODE_FAILED : END_PREEMPTED;
    return ended;
}

/* Closes the run, and frees its job's slot unless the core has queued the job again. */
static instant close_run(server *self, live_run *run, const run_end *end, live_state ending,
                         bool again)
{
    live_job *job = run->owner;
    bool began = end->fate != RUN_NEVER_BEGAN;
    event told = end_event(run, began, ending, again);
    json_t *parts = json_incref(run->parts);
    instant when = live_run_close(self, run, end, outcome_of(run, end, ending), told);
    job->run = NULL;
    speedups_save(self, job->batch, parts);
    json_decref(parts);
    bool queued = told.kind == EVENT_START_FAILED || told.cause == END_RESIZED ||
                  (told.cause != END_FINISHED && job->batch->granted.resumable);
    if (!queued)
        gates_leave_core(self, job);
    return when;
}

void job_run_finish(server *self, live_run *run, const run_end *end, live_state ending, bool again)
{
    live_job *job = run->owner;
    bool began = end->fate != RUN_NEVER_BEGAN;
    bool resized = again && was_resized(run, ending);
    self->counters.preempted += ending == STATE_PREEMPTED && !resized && !starts_afresh(run);
    live_job_set_remark(job, remark_on(run, end, ending));
    job->site_requeues += again && met_site_limit(run, end, ending);
    instant start = run->start;
    const char *result = outcome_of(run, end, ending);
    char *by = memory_copy_string(author_of(run, end, ending));
    instant until = close_run(self, run, end, ending, again);
    job->ran += until - start;
    job->resizes += resized;
    if (began)
        job->served = resized ? job->served + until - start : 0;
    int exit_code = end->fate == RUN_EXITED ? end->exit_code : NONE;
    if (!again) {
        job->ended = began ? until : self->clock.now;
        job->exit_code = exit_code;
        job->signal = end->fate == RUN_EXITED && end->signal ? end->signal : NONE;
        job->ended_by = by;
        gates_end_job(self, job, ending);
        return;
    }
    live_job_set_state(self, job, STATE_PENDING);
    if (began) {
        job->restarts++;
        job->waiting_since = until;
    }
    if (job->hold != HOLD_NONE)
        job->waiting_since = NEVER;
    if (job->slot == NONE || job->batch->unschedulable || job->hold != HOLD_NONE)
        gates_take_back(self, job);
    gates_follow_funding(self, job);
    live_job_save(self, job);
    if (began)
        job_events_note_return(self, job, result, exit_code, by);
    free(by);
}

/* ---- What a run asks of its job ---- */

static void fill_row(const live_run *run, stored_run *row)
{
    const live_job *job = run->owner;
    row->user = batch_user(run->daemon, job->batch);
    row->account = job->batch->account_path;
    row->unallocated = job_is_unallocated(job);
    row->waiting_since = job->waiting_since;
}

static bool launch(server *self, const live_run *run, error *err)
{
    if (self->driver.launch(self, run, err))
        return true;
    server_log(self, "job %" PRId64 " could not be started: %s", run->job, err->message);
    return false;
}

void job_run_note_start(server *self, const live_run *run)
{
    live_job *job = run->owner;
    if (job->started == NEVER) {
        job->started = run->start;
        job->batch->unstarted--;
        live_job_write(self, job);
        gates_tell_dependents(self, job);
    }
    if (!run->adopted)
        job_events_note(self, job, JOB_EVENT_STARTED, NULL);
    waiters_notify(self, job->batch);
}

static void set_limit(server *self, live_run *run)
{
    const live_job *job = run->owner;
    duration limit = job_granted(job)->time_limit;
    instant end = instant_after(run->start - run->served, limit);
    live_run_set_limit(self, run, end);
    /* A warning that came at the very start would find no handler. */
    instant earliest = run->start + min_i64(MIN_RUN_BEFORE_WARNING, (end - run->start) / 2);
    if (run->takes_warning)
        live_run_set_warning(
            self, run, end == NEVER ? NEVER : max_i64(end - job_asked(job)->warning, earliest));
}

void job_run_update(server *self, live_run *run)
{
    gates_update(self, run->owner);
    if (run->confirmed)
        set_limit(self, run);
}

static void on_started(server *self, live_run *run)
{
    self->counters.started += !run->adopted;
    set_limit(self, run);
    job_run_note_start(self, run);
    gpu_watch_activity(self);
}

static void on_stopping(server *self, live_run *run)
{
    live_job_set_state(self, run->owner, STATE_STOPPING);
    live_job_save(self, run->owner);
    job_events_note(self, run->owner, JOB_EVENT_STOPPING, run->stopped_by);
}

/* Uses up a retry, if the job has failed and has one left. */
static bool take_retry(live_job *job, const live_run *run, live_state ending)
{
    const job_spec *asked = job_asked(job);
    bool taken = (ending == STATE_FAILED || ending == STATE_LOST) && run->cause != STOP_CANCEL &&
                 !asked->interactive && job->retried < asked->retries;
    job->retried += taken;
    return taken;
}

static void on_ended(server *self, live_run *run, const run_end *end)
{
    live_job *job = run->owner;
    live_state ending = judge(run, end);
    bool interrupted =
        ending == STATE_PREEMPTED || ending == STATE_LOST ||
        (met_site_limit(run, end, ending) && job->site_requeues < self->site->limits.max_requeues);
    bool can_resume = end->fate == RUN_NEVER_BEGAN || was_resized(run, ending) ||
                      run->cause == STOP_REQUEUE || job->batch->granted.resumable;
    job_run_finish(self, run, end, ending,
                   (interrupted && can_resume) || take_retry(job, run, ending));
}

static const run_owner_ops job_ops = {fill_row, launch, on_ended, on_started, on_stopping};

/* ---- Beginnings ---- */

static live_run *attach(server *self, live_job *job, live_run *run)
{
    job->run = run;
    run->served = job->served;
    run->takes_warning = job_asked(job)->warning != UNSTATED;
    live_job_set_state(self, job, run->cause == STOP_NONE ? STATE_RUNNING : STATE_STOPPING);
    gates_count(job);
    return run;
}

live_run *job_run_add(server *self, live_job *job)
{
    return attach(self, job, live_run_add(self, &job_ops, job, job->id));
}

void job_run_adopt(server *self, const stored_run *row)
{
    live_job *job = live_job_find(self, row->job);
    if (job && !job->run)
        attach(self, job, live_run_adopt(self, &job_ops, job, row));
}

/* A run that a core has charged is still charged after its account is removed, to a stand-in
 * account. Only a run whose shape the site can no longer hold goes on as an external run. */
void job_run_show_core(server *self, live_run *run)
{
    live_job *job = run->owner;
    batch *group = job->batch;
    if (group->account == NONE && run->weighed_by_core) {
        group->account = permissions_removed_account(&self->site->accounts);
        group->shape = shapes_intern(scheduler_shapes(self), &group->needs, &(error){0});
    }
    if (scheduler_core(self) && job->slot == NONE && group->shape)
        gates_enter_core(self, job);
    live_run_show_core(self, run, job->slot);
}

static void begin(server *self, live_job *job, const decision *order)
{
    error err;
    live_run *run = live_run_choose(self, &job_ops, job, job->id, order, &err);
    live_job_set_remark(job, run ? NULL : err.message);
    if (!run)
        return;
    attach(self, job, run);
    job->had_gpus = run->gpus;
    live_job_save(self, job);
    live_run_begin(self, run);
}

static void preempt(server *self, live_run *run, job_id beneficiary)
{
    const live_job *taker = scheduler_slot_holder(self, beneficiary);
    text who = taker ? text_formatted("job %s", live_job_label(taker).string)
                     : text_formatted("%s", beneficiary == NONE ? STOPPED_BY_DRAIN : "a service");
    live_run_stop_by(self, run, STOP_PREEMPT, text_string(&who));
    text_free(&who);
}

void job_runs_obey(server *self, const decision *order)
{
    live_job *job = scheduler_slot_holder(self, order->job);
    if (order->kind == DECISION_START)
        begin(self, job, order);
    else if (order->kind == DECISION_STOP)
        preempt(self, job->run, order->beneficiary);
    else
        live_run_obey(self, job->run, order->kind);
}
