#include "core/events.h"

#include "core/dispatch/evictions.h"
#include "core/dispatch/starts.h"
#include "core/elastic/elastic.h"
#include "core/elastic/learning.h"
#include "core/reservations/maintenance.h"
#include "core/services/services.h"
#include "core/tables/jobs.h"
#include "core/tables/nodes.h"
#include "core/tables/runs.h"
#include "core/usage/usage.h"

static void submit(core *self, job_id id, const job_request *request)
{
    jobs_add(self, id, request);
    if (request->is_replica)
        services_add_replica(self, id);
    else
        jobs_enqueue(self, id);
}

/* Takes a job that has no run out of wherever it waits. */
static void stop_waiting(core *self, job_id id, bool starting)
{
    if (job_at(self, id)->state == JOB_PREEMPTING)
        evictions_drop(self, id);
    else
        jobs_dequeue(self, id, starting);
}

static void update(core *self, job_id id, const job_request *request)
{
    const job *which = jobs_find(self, id);
    if (!which || which->request.is_replica || which->state == JOB_ANNOUNCED)
        return;
    if (which->state == JOB_PLACED) {
        runs_revise(self, id, request);
        return;
    }
    /* Neither the GPUs that were being freed or kept for it, nor its failures, say anything about
     * a job that asks for something else. */
    if (jobs_would_differ(which, request) && which->state != JOB_WAITING) {
        stop_waiting(self, id, false);
        jobs_restore(self, id);
    }
    jobs_revise(self, id, request);
}

static void withdraw(core *self, job_id id)
{
    job *which = jobs_find(self, id);
    if (!which)
        return;
    if (which->request.is_replica)
        services_remove_replica(self, id);
    /* Between two runs of a resize the driver knows of none, and will report no end. */
    if (elastic_run_of(self, id) && elastic_run_of(self, id)->phase == ELASTIC_LAUNCHING) {
        runs_remove(self, which->run);
        jobs_forget(self, id);
    } else if (which->state == JOB_PLACED) {
        which->withdrawn = true;
        runs_mark_stopping(self, which->run);
    } else {
        stop_waiting(self, id, false);
        jobs_forget(self, id);
    }
}

/* The run for a start that nobody asked for, or that was called off before it happened. */
static int adopt(core *self, const event *what)
{
    const job *owner = jobs_find(self, what->job);
    /* The job's newer start may yet be confirmed, so one that was called off cannot stand for it.
     */
    if (owner && owner->state == JOB_PLACED && what->run == NO_RUN &&
        run_at(self, owner->run)->state == RUN_STARTING)
        return owner->run;
    if (!owner || owner->state == JOB_PLACED)
        return runs_begin(self, NONE, what->where);
    stop_waiting(self, what->job, true);
    return starts_begin_run(self, what->job, what->where);
}

static run_id confirm_start(core *self, const event *what)
{
    int index = runs_find(self, what->run);
    if (index == NONE && !what->where)
        return NO_RUN;
    if (index == NONE)
        index = adopt(self, what);
    if (run_at(self, index)->state != RUN_STARTING)
        return run_at(self, index)->id;
    const elastic_run *elastic = elastic_run_of(self, run_at(self, index)->job);
    /* No pass has decided where it is to start. */
    if (elastic && !what->where && elastic->phase == ELASTIC_LAUNCHING)
        return NO_RUN;
    const placement *where = what->where;
    placement low_end = {0};
    if (elastic && where) {
        elastic_accept(self, elastic->job, where, &low_end);
        where = &low_end;
    }
    runs_confirm(self, index, min_i64(what->since, self->now), what->served, where);
    ARRAY_FREE(&low_end);
    run_at(self, index)->out_of_service = what->out_of_service;
    return run_at(self, index)->id;
}

/* What becomes of a job, other than a replica, whose run has been removed. */
static void after_run(core *self, job_id id, end_cause cause)
{
    job *which = job_at(self, id);
    bool goes_on = which->request.resumable || cause == END_RESIZED;
    if (cause == END_FINISHED || which->withdrawn || !goes_on) {
        jobs_forget(self, id);
    } else if (cause == END_PREEMPTED) {
        jobs_requeue(self, id);
    } else {
        jobs_restore_after_run(self, id);
    }
}

static void end_run(core *self, int index, end_cause cause, bool succeeded)
{
    const run *ended = run_at(self, index);
    job_id id = ended->job;
    if (id == NONE) {
        runs_remove(self, index);
        return;
    }
    learning_note_end(self, ended, cause, succeeded);
    job *owner = job_at(self, id);
    owner->fell_short = self->now < jobs_repaid_at(self, owner);
    owner->has_run = true;
    owner->worked += self->now - ended->since;
    if (self->lengths && cause == END_FINISHED && !owner->request.is_replica)
        predictor_learn(self->lengths, owner->history, owner->worked);
    owner->was_resized = cause == END_RESIZED;
    owner->served = owner->was_resized ? owner->served + self->now - ended->since : 0;
    const elastic_run *elastic = elastic_run_of(self, id);
    if (owner->was_resized && elastic && !elastic->misplaced && ended->state == RUN_RUNNING) {
        elastic_renew(self, id);
    } else if (owner->was_resized && elastic && elastic->phase == ELASTIC_RESIZING &&
               ended->state == RUN_STOPPING && !owner->withdrawn) {
        runs_remove(self, index);
        jobs_give_up_resize(self, id);
    } else if (owner->request.is_replica && !owner->withdrawn) {
        services_note_end(self, ended, cause);
        runs_remove(self, index);
    } else {
        runs_remove(self, index);
        after_run(self, id, cause);
    }
}

static void apply_to_run(core *self, const event *what)
{
    int index = runs_find(self, what->run);
    if (index == NONE)
        return;
    if (what->kind == EVENT_ENDED)
        end_run(self, index, what->cause, what->succeeded);
    else if (what->kind == EVENT_PROGRESS)
        learning_note_progress(self, run_at(self, index), what->throughput);
    else if (what->kind == EVENT_STOPPING)
        runs_mark_stopping(self, index);
    else if (run_at(self, index)->state == RUN_STARTING)
        runs_abandon(self, index);
}

static void change_node(core *self, node_id which, node_state state)
{
    int were_evicting = self->nodes.evicting;
    nodes_set_state(self, which, state);
    if (self->nodes.evicting != were_evicting)
        runs_review_drains(self);
}

run_id events_apply(core *self, const event *what)
{
    switch (what->kind) {
    case EVENT_SUBMITTED:
        submit(self, what->job, &what->request);
        break;
    case EVENT_ANNOUNCED:
        jobs_announce(self, what->job, &what->request);
        break;
    case EVENT_UPDATED:
        update(self, what->job, &what->request);
        break;
    case EVENT_WITHDRAWN:
        withdraw(self, what->job);
        break;
    case EVENT_STARTED:
        return confirm_start(self, what);
    case EVENT_START_FAILED:
    case EVENT_STOPPING:
    case EVENT_ENDED:
    case EVENT_PROGRESS:
        apply_to_run(self, what);
        break;
    case EVENT_NODE_CHANGED:
        change_node(self, what->node, what->state);
        break;
    case EVENT_USAGE:
        usage_add_accounts(self);
        usage_add_past(self, &what->usage);
        break;
    case EVENT_PAST_JOB:
        if (self->lengths)
            predictor_learn(self->lengths, predictor_kind(self->lengths, what->past.traits),
                            what->past.length);
        break;
    case EVENT_SHARE_CHANGED:
        usage_set_share(self, what->share);
        break;
    case EVENT_DEMAND_CHANGED:
        services_correct(self, what->demand);
        break;
    case EVENT_FORECAST:
        services_forecast(self, what->service, what->forecast);
        break;
    case EVENT_SURGE:
        services_surge(self, what->service, what->surge);
        break;
    case EVENT_MAINTENANCE:
        maintenance_set(self, what->window, what->where);
        break;
    case EVENT_RECALLED:
        learning_recall(self, what->subject, what->learned);
        break;
    case EVENT_PLAN_READY:
        jobs_follow_plan(self, what->plan);
        break;
    }
    return NO_RUN;
}
