/* Expected starts. This file plays the driver to a copy of the core, through the likeliest future:
 * nothing else arrives, every start succeeds, and every run lasts as long as it may. */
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
    /* The driver makes no pass at the moment of the question, and so no plan. */
    if (self->passes++ > 0 && self->plans < MAX_FORECAST_PLANS)
        self->plans += core_replan_if_wanted(self->future, self->now);
    return core_pass(self->future, self->now);
}

/* Carries out a pass's decisions, and moves on to `next` or to the first end before it. */
static void move_on(forecast *self, instant next)
{
    confirm_starts(self->future, self->now);
    if (!end_growing_runs(self->future, self->now))
        self->now = max_i64(self->now, min_i64(next, timer_earliest(&self->future->runs.by_end)));
}

/* `arrives` is NEVER for a job that the core has already. */
static instant look_ahead(const core *self, const event *submitted, instant arrives, instant now)
{
    forecast ahead = {core_copy(self), .now = now};
    instant start = NEVER;
    while (goes_on(&ahead) && start == NEVER) {
        end_due_runs(ahead.future, ahead.now);
        if (arrives <= ahead.now) {
            core_apply(ahead.future, submitted, ahead.now);
            arrives = NEVER;
        }
        instant next = min_i64(arrives, make_pass(&ahead)->next_pass);
        if (arrives == NEVER && job_at(ahead.future, submitted->job)->state == JOB_PLACED)
            start = ahead.now;
        move_on(&ahead, next);
    }
    core_destroy(ahead.future);
    return start;
}

instant core_forecast(const core *self, job_id id, instant now)
{
    return jobs_find(self, id) ? look_ahead(self, &(event){.job = id}, NEVER, now) : NEVER;
}

instant core_forecast_arrival(const core *self, const event *submitted, instant arrives,
                              instant now)
{
    return look_ahead(self, submitted, arrives, now);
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
