/* Expected starts. This file plays the driver to a copy of the core, through the likeliest future:
 * only announced jobs arrive, every start succeeds, and every run lasts as long as it may. */
#include <assert.h>

#include "core/core.h"
#include "core/tables/jobs.h"

enum { MAX_FORECAST_PASSES = 2000, MAX_FORECAST_PLANS = 100, MAX_FRUITLESS_PASSES = 50 };

/* Ends the runs that have reached their limit, or the end of their grace period. */
static void end_due_runs(core *future, instant now)
{
    while (timer_earliest(&future->runs.by_end) <= now) {
        const run *leaver = run_at(future, timer_first(&future->runs.by_end));
        const run *which = run_of(future, leaver->job);
        instant limit = jobs_limit(future, owner_of(future, which));
        bool cut_short = which->state == RUN_STOPPING && which->ends_by < limit;
        event ended = {EVENT_ENDED, .run = which->id};
        ended.cause = cut_short ? END_PREEMPTED : END_FINISHED;
        if (leaver->surplus && which->state == RUN_RUNNING && now < limit)
            ended.cause = END_RESIZED;
        core_apply(future, &ended, now);
    }
}

/* A job that grows from its low end has no surplus to time its grace period by, and goes at once.
 */
static bool end_growing_runs(core *future, instant now)
{
    bool any = false;
    ARRAY_EACH (each, &future->runs.elastic) {
        const run *which = run_of(future, each->job);
        if (each->phase == ELASTIC_RESIZING && each->surplus == NONE &&
            which->state == RUN_RUNNING) {
            core_apply(future, &(event){EVENT_ENDED, .run = which->id, .cause = END_RESIZED}, now);
            any = true;
        }
    }
    return any;
}

static void confirm_starts(core *future, instant now)
{
    ARRAY_EACH (each, &future->runs.by_index)
        if (each->state == RUN_STARTING)
            core_apply(future, &(event){EVENT_STARTED, .run = each->id, .since = now}, now);
}

static void submit_announced(core *future, instant now)
{
    while (timer_earliest(&future->jobs.announced) <= now) {
        job_id id = timer_first(&future->jobs.announced);
        core_apply(future, &(event){EVENT_SUBMITTED, id, .request = job_at(future, id)->request},
                   now);
    }
}

typedef struct {
    core *future;
    instant now; /* of the next pass; NEVER once nothing more will happen */
    int passes, plans;
} forecast;

static bool goes_on(const forecast *self)
{
    return self->passes < MAX_FORECAST_PASSES && self->now != NEVER;
}

static const pass_result *make_pass(forecast *self)
{
    submit_announced(self->future, self->now);
    /* The driver makes no pass at the moment of the question, and so no plan. */
    if (self->passes++ > 0 && self->plans < MAX_FORECAST_PLANS)
        self->plans += core_replan_if_wanted(self->future, self->now);
    return core_pass(self->future, self->now);
}

/* Carries out a pass's decisions, and moves on to `next` or to the first end or arrival before it.
 */
static void move_on(forecast *self, instant next)
{
    confirm_starts(self->future, self->now);
    next = min_i64(next, timer_earliest(&self->future->jobs.announced));
    if (!end_growing_runs(self->future, self->now))
        self->now = max_i64(self->now, min_i64(next, timer_earliest(&self->future->runs.by_end)));
}

/* Destroys `future`. */
static instant look_ahead(core *future, job_id id, instant now)
{
    forecast ahead = {future, .now = now};
    instant start = NEVER;
    while (goes_on(&ahead) && start == NEVER) {
        end_due_runs(ahead.future, ahead.now);
        instant next = make_pass(&ahead)->next_pass;
        if (job_at(ahead.future, id)->state == JOB_PLACED)
            start = ahead.now;
        move_on(&ahead, next);
    }
    core_destroy(ahead.future);
    return start;
}

instant core_forecast(const core *self, job_id id, instant now)
{
    return jobs_find(self, id) ? look_ahead(core_copy(self), id, now) : NEVER;
}

instant core_forecast_arrival(const core *self, const event *announced, instant now)
{
    core *future = core_copy(self);
    core_apply(future, announced, now);
    return look_ahead(future, announced->job, now);
}

/* Ends the runs of all jobs, and says whether there were any. */
static bool end_all_jobs(core *future, instant now)
{
    bool any = false;
    ARRAY_EACH (each, &future->runs.by_index)
        if (each->state == RUN_RUNNING && each->job != NONE && !each->surplus &&
            !owner_of(future, each)->request.is_replica) {
            core_apply(future, &(event){EVENT_ENDED, .run = each->id, .cause = END_FINISHED}, now);
            any = true;
        }
    return any;
}

void core_forecast_starts(const core *self, instant now, start_visitor *visit, void *context)
{
    forecast ahead = {core_copy(self), .now = now};
    bool wanted = true, timed = true;
    for (int fruitless = 1; wanted && goes_on(&ahead); fruitless++) {
        instant present = ahead.now;
        end_due_runs(ahead.future, present);
        const pass_result *result = make_pass(&ahead);
        ARRAY_EACH (each, &result->decisions)
            if (each->kind == DECISION_START && wanted) {
                wanted = visit(context, each->job, timed ? present : NEVER);
                fruitless = job_at(ahead.future, each->job)->request.is_replica ? fruitless : 0;
            }
        move_on(&ahead, result->next_pass);
        /* Services call for passes for ever, so a wait for nothing but them must be cut short. */
        bool stalled = ahead.now == NEVER || fruitless >= MAX_FRUITLESS_PASSES;
        if (stalled && timer_earliest(&ahead.future->runs.by_end) == NEVER) {
            ahead.now = present + HOUR;
            wanted = wanted && end_all_jobs(ahead.future, ahead.now);
            timed = false;
        }
    }
    core_destroy(ahead.future);
}

/* A day plan as it is written down. */
typedef struct {
    day_plan plan;
    ARRAY(run_id) ids;  /* of the plan's runs */
    int_array last_run; /* by job: an index into those */
    timer_set ends;     /* of the same; a run that was stopped before is not taken out */
} day_log;

static void log_run(day_log *self, const core *future, job_id id)
{
    const job *owner = job_at(future, id);
    const run *which = run_of(future, id);
    const elastic_run *elastic = elastic_run_of(future, id);
    bool is_replica = owner->request.is_replica;
    planned_run logged = {
        .job = id,
        .service = is_replica ? owner->request.service : NONE,
        .priority = owner->request.priority,
        .gpus = elastic ? placement_gpus(&elastic->whole) : which->gpus,
        .from = which->since,
        .until = is_replica ? which->ends_by
                            : max_i64(jobs_planned_end(future, which), future->now + SECOND),
    };
    if (which->state == RUN_RUNNING && logged.until < which->ends_by)
        timer_add(&self->ends, self->ids.count, logged.until, self->ids.count);
    ARRAY_PAD(&self->last_run, id + 1, NONE);
    self->last_run.items[id] = self->ids.count;
    ARRAY_PUSH(&self->ids, which->id);
    ARRAY_PUSH(&self->plan.runs, logged);
}

static void log_present(day_log *self, const core *future)
{
    for (job_id id = 0; id < future->jobs.by_id.count; id++) {
        const job *which = job_at(future, id);
        const job_request *request = &which->request;
        if (which->state == JOB_PLACED)
            log_run(self, future, id);
        else if (which->state != JOB_ABSENT && !request->is_replica)
            ARRAY_PUSH(&self->plan.work,
                       (planned_work){id, request->priority, request->shape->gpus,
                                      request->waiting_since,
                                      jobs_planned_length(future, which, request->shape->gpus)});
    }
    self->plan.running = self->plan.runs.count;
}

static void log_decisions(day_log *self, const core *future, const pass_result *result)
{
    ARRAY_EACH (each, &result->decisions) {
        if (each->kind == DECISION_START) {
            log_run(self, future, each->job);
        } else if (each->kind != DECISION_CALL_OFF) {
            assert(each->job < self->last_run.count && self->last_run.items &&
                   self->plan.runs.items);
            planned_run *stopped = &self->plan.runs.items[self->last_run.items[each->job]];
            instant gone = future->now + job_at(future, each->job)->request.grace;
            stopped->stopped = gone < stopped->until;
            stopped->until = min_i64(stopped->until, gone);
        }
    }
}

day_plan core_day_plan(const core *self, instant now)
{
    forecast ahead = {core_copy(self), .now = now, .passes = 1};
    day_log written = {.plan.from = now, .ends = NO_TIMERS};
    confirm_starts(ahead.future, now);
    log_present(&written, ahead.future);
    while (goes_on(&ahead) && ahead.now < now + PLAN_HORIZON) {
        end_due_runs(ahead.future, ahead.now);
        while (timer_earliest(&written.ends) <= ahead.now) {
            event ended = {EVENT_ENDED, .run = written.ids.items[timer_first(&written.ends)]};
            timer_remove(&written.ends, timer_first(&written.ends));
            core_apply(ahead.future, &ended, ahead.now);
        }
        const pass_result *result = make_pass(&ahead);
        confirm_starts(ahead.future, ahead.now);
        log_decisions(&written, ahead.future, result);
        move_on(&ahead, min_i64(result->next_pass, timer_earliest(&written.ends)));
    }
    written.plan.until = min_i64(ahead.now, now + PLAN_HORIZON);
    core_destroy(ahead.future);
    ARRAY_FREE(&written.ids);
    ARRAY_FREE(&written.last_run);
    ARRAY_FREE(&written.ends.forest);
    return written.plan;
}

void day_plan_free(day_plan *self)
{
    ARRAY_FREE(&self->runs);
    ARRAY_FREE(&self->work);
}
