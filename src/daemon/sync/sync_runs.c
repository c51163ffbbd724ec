/* The runs of an engine's jobs, whoever started them and however they ended. */
#include <inttypes.h>

#include "daemon/jobs/gates.h"
#include "daemon/jobs/job_runs.h"
#include "daemon/jobs/live_job.h"
#include "daemon/sync/state.h"

static instant past_time(const server *self, instant wall)
{
    return wall ? min_i64(self->clock.now, clock_from_wall(&self->clock, wall)) : self->clock.now;
}

/* Gives a run the place that it really has. The caller frees the result. */
static placement relocate(server *self, live_run *run, const snapshot_job *seen)
{
    placement where = {0};
    gpu_spans gpus = {0};
    self->sync->steerer->locate(self->executor, self->site, seen, &where, &gpus);
    live_run_place(self, run, &where, &gpus);
    job_of_run(run)->had_gpus = run->gpus;
    run->nodes_in_engine = seen->nodes;
    ARRAY_FREE(&gpus);
    return where;
}

static void record_start(server *self, live_run *run, const snapshot_job *seen)
{
    live_job *job = job_of_run(run);
    run->confirmed = true;
    job->restarts = seen->restarts;
    live_run_save(self, run);
    job_run_note_start(self, run);
    live_job_save(self, job);
}

/* A run that mete ordered, or has adopted. One that is already over keeps the place that was
 * planned. */
static void confirm(server *self, live_run *run, const snapshot_job *seen)
{
    placement where = seen->phase == PHASE_RUNNING ? relocate(self, run, seen) : (placement){0};
    run->uncharged = seen->role == ROLE_EXTERNAL;
    /* The engine's times are whole seconds, and protection must not be cut short. */
    if (run->adopted)
        run->start = max_i64(run->start, past_time(self, seen->start + SECOND));
    else if (!run->confirmed_in_core)
        run->start = self->clock.now;
    live_run_confirm_in_core(self, run, where.count ? &where : NULL);
    self->counters.started += !run->adopted;
    record_start(self, run, seen);
    ARRAY_FREE(&where);
}

static void take_over(server *self, live_job *job, const snapshot_job *seen, instant start)
{
    free(job->batch->barrier);
    job->batch->barrier = NULL;
    job->hold = HOLD_NONE;
    live_run *run = job_run_add(self, job);
    run->start = start;
    run->uncharged = seen->role == ROLE_EXTERNAL;
    placement where = relocate(self, run, seen);
    run->weight = charged_weight(core_run_weight(self->site, job->batch->asked.rules, &where),
                                 job->batch->granted.charge_rate);
    if (where.count)
        job_run_show_core(self, run);
    run->confirmed_in_core = true;
    self->counters.started++;
    record_start(self, run, seen);
    ARRAY_FREE(&where);
}

static live_state state_after(const live_run *run, const snapshot_job *seen)
{
    static const live_state states[] = {
        [PHASE_COMPLETED] = STATE_COMPLETED, [PHASE_FAILED] = STATE_FAILED,
        [PHASE_CANCELLED] = STATE_CANCELLED, [PHASE_TIMEOUT] = STATE_TIMEOUT,
        [PHASE_PREEMPTED] = STATE_PREEMPTED, [PHASE_LOST] = STATE_LOST};
    bool preempted = run && run->cause != STOP_NONE && seen->stopped &&
                     (seen->phase <= PHASE_FAILED ||
                      (seen->phase == PHASE_CANCELLED && !sync_order(run).requeue));
    return preempted ? STATE_PREEMPTED : states[seen->phase];
}

/* Ends a run. If it was preempted, the job's remark says why. */
static void finish(server *self, live_run *run, run_end end, live_state ending, bool again)
{
    const synced_job *known = synced_job_find(self, run->job);
    text remark = {0};
    if (ending == STATE_PREEMPTED && run->cause == STOP_PREEMPT && known->preemption) {
        text_printf(&remark, "it was preempted %s", known->preemption);
        end.failure = text_string(&remark);
    }
    job_run_finish(self, run, &end, ending, again);
    text_free(&remark);
}

static void follow_end(server *self, live_job *job, const snapshot_job *seen)
{
    if (!job->run && seen->nodes > 0 && job->restarts <= seen->restarts)
        take_over(self, job, seen, past_time(self, seen->start));
    live_run *run = job->run;
    live_state ending = state_after(run, seen);
    if (!run) {
        gates_end_job(self, job, ending);
        return;
    }
    if (!run->confirmed && seen->nodes > 0)
        confirm(self, run, seen);
    /* It has checkpointed and exited, and its order to stop now has it requeued. */
    if (ending == STATE_PREEMPTED && seen->phase <= PHASE_FAILED && sync_order(run).requeue)
        return;
    run_end end = {run->confirmed ? RUN_EXITED : RUN_NEVER_BEGAN, seen->exit_code, seen->signal,
                   .only_watched = self->sync->read_only,
                   .ago = self->clock.now - past_time(self, seen->end)};
    finish(self, run, end, ending, false);
}

/* Its owner, a failed node or mete has put it back in the queue. */
static void follow_requeue(server *self, live_job *job, const snapshot_job *seen)
{
    live_run *run = job->run;
    bool asked = run->cause != STOP_NONE;
    if (!run->confirmed)
        job_run_note_start(self, run);
    live_run_confirm_in_core(self, run, NULL);
    run_end end = {asked ? RUN_EXITED : RUN_LOST, seen->exit_code, seen->signal, .stopped = asked,
                   .failure = asked ? NULL : self->sync->steerer->requeued};
    finish(self, run, end, asked ? STATE_PREEMPTED : STATE_LOST, true);
}

static void follow_waiting(server *self, live_job *job, const snapshot_job *seen)
{
    live_run *run = job->run;
    const char *failure = seen->refusal ? seen->refusal : seen->barrier.phrase;
    if (run && !run->confirmed && (failure || run->adopted || self->sync->read_only)) {
        if (seen->refusal)
            server_log(self, "job %s could not be started: %s", live_job_label(job).string,
                       failure);
        job_run_finish(self, run, &(run_end){RUN_NEVER_BEGAN, .failure = failure}, STATE_LOST,
                       true);
    }
    job->restarts = seen->restarts;
}

static void follow_running(server *self, live_job *job, const snapshot_job *seen)
{
    live_run *run = job->run;
    if (!run) {
        take_over(self, job, seen, past_time(self, seen->start));
    } else if (!run->confirmed) {
        confirm(self, run, seen);
    } else if (seen->phase == PHASE_RUNNING && seen->nodes != run->nodes_in_engine &&
               run->cause == STOP_NONE) {
        /* Its owner has given up some of its nodes, which earns it no new protection. */
        duration served = run->served + self->clock.now - run->start;
        job_run_finish(self, run, &(run_end){.fate = RUN_EXITED}, STATE_COMPLETED, true);
        job->served = served;
        take_over(self, job, seen, self->clock.now);
    }
}

bool sync_requeue_is_forgotten(const live_job *job, const snapshot_job *seen)
{
    /* The engine may have forgotten the stop as well, and would take the exit for the job's end. */
    bool stopped = seen->stopped || (job->batch->granted.resumable && seen->phase > PHASE_RUNNING);
    return stopped && seen->restarts < job->restarts && seen->phase != PHASE_WAITING &&
           seen->phase <= PHASE_FAILED;
}

void sync_runs(server *self, live_job *job, const snapshot_job *seen)
{
    if (!self->sync->read_only && sync_requeue_is_forgotten(job, seen))
        return;
    /* A job that is being requeued is counted as restarted before it has let go of its nodes. */
    bool waits = seen->phase == PHASE_WAITING;
    if (job->run && seen->phase != PHASE_LEAVING &&
        (seen->restarts > job->restarts || (waits && job->run->confirmed)))
        follow_requeue(self, job, seen);
    if (waits)
        follow_waiting(self, job, seen);
    else if (seen->phase >= PHASE_COMPLETED)
        follow_end(self, job, seen);
    else if (seen->phase == PHASE_RUNNING || !job->run || !job->run->confirmed)
        follow_running(self, job, seen);
}

void sync_lose(server *self, live_job *job)
{
    const char *remark = self->sync->steerer->vanished;
    live_run *run = job->run;
    if (!run) {
        live_job_set_remark(job, remark);
        gates_end_job(self, job, STATE_LOST);
        return;
    }
    /* Nobody knows when it ended, but it cannot have outlasted its limit. */
    instant latest = instant_after(run->start, job->batch->asked.time_limit);
    run_end end = {RUN_LOST, .ago = self->clock.now - min_i64(latest, self->clock.now),
                   .failure = remark};
    job_run_finish(self, run, &end, STATE_LOST, false);
}

job_order sync_order(const live_run *run)
{
    const batch *group = job_of_run(run)->batch;
    if (!run->confirmed)
        return (job_order){ORDER_START, .run = run->id};
    if (run->cause == STOP_NONE)
        return (job_order){.kind = ORDER_NONE};
    return (job_order){ORDER_STOP, run->id, group->asked.signal, group->granted.grace,
                       .requeue = group->granted.resumable || run->cause == STOP_RESIZE};
}
