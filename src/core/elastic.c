#include "core/elastic.h"

#include "core/jobs.h"
#include "core/reservations.h"
#include "core/runs.h"
#include "core/widening.h"
#include "methods/sizing.h"

/* What is assumed of a job about which nothing is known. */
static const speedup FIRST_GUESS = {SPEEDUP_AMDAHL, 0.8};
#define GUESSED_WORK (4 * HOUR)

static const run *run_of(const core *self, const flex *stay)
{
    return core_run(self, core_job(self, stay->job)->run);
}

static bool is_in_service(const core *self, const placement *where)
{
    ARRAY_EACH (part, where)
        if (self->node_states.items[part->node] != NODE_UP)
            return false;
    return true;
}

bool elastic_can_restart(const core *self, const flex *stay)
{
    return stay->phase == FLEX_STEADY && run_of(self, stay)->state == RUN_RUNNING &&
           is_in_service(self, &stay->whole);
}

void elastic_resize(core *self, job_id id, job_id beneficiary)
{
    core_decide(self, DECISION_RESIZE, core_run(self, core_job(self, id)->run), beneficiary);
    runs_mark_resizing(self, id);
}

const placement *elastic_accept(core *self, job_id id, const placement *where)
{
    flex *stay = core_flex(self, id);
    widening parts = {0};
    placement_assign(&parts.whole, where);
    ARRAY_SORT(&parts.whole, portions_by_node);
    bool divided = widening_divide(self, id, NULL, &parts);
    runs_drop_surplus(self, id);
    if (divided && parts.surplus.count > 0)
        runs_add_surplus(self, id, &parts.surplus);
    stay->phase = FLEX_STEADY;
    placement_assign(&stay->whole, &parts.whole);
    placement_assign(&self->found, divided ? &parts.low_end : &parts.whole);
    widening_free(&parts);
    return &self->found;
}

/* Between a stop for a resize and the next pass, a job may have been withdrawn or lost its node. */
static void call_off_restarts(core *self)
{
    for (int i = self->elastic.count - 1; i >= 0; i--) {
        const flex *stay = &self->elastic.items[i];
        job_id id = stay->job;
        job *which = core_job(self, id);
        if (stay->phase != FLEX_LAUNCHING ||
            (!which->withdrawn && is_in_service(self, &run_of(self, stay)->where)))
            continue;
        runs_remove(self, which->run);
        which->request.waiting_since = self->now;
        if (which->withdrawn)
            which->state = JOB_ABSENT;
        else
            jobs_restore(self, id);
        core_wake_by(self, self->now + 1);
    }
}

static int width_of(const core *self, const flex *stay)
{
    return run_of(self, stay)->gpus +
           (stay->surplus == NONE ? 0 : core_run(self, stay->surplus)->gpus);
}

static sized_job describe(const core *self, const flex *stay)
{
    sized_job sized = {
        .narrowest = core_job(self, stay->job)->request.shape,
        .ceiling = stay->ceiling_epoch == self->epoch ? stay->ceiling : INT_MAX,
        .curve = FIRST_GUESS,
        .work_left = GUESSED_WORK,
        .gpus = width_of(self, stay),
        .state = SIZED_RESTARTING,
    };
    /* One that has just started is left alone, so that no moment sees endless resizing. */
    if (elastic_can_restart(self, stay) && run_of(self, stay)->since < self->now)
        sized.state = SIZED_RUNNING;
    else if (stay->phase == FLEX_STEADY || run_of(self, stay)->state == RUN_STOPPING)
        sized.state = SIZED_FIXED;
    return sized;
}

/* What elastic jobs may have beyond what they hold. It is below zero when their surpluses are
 * being taken for other jobs. */
static int spare_gpus(const core *self)
{
    int spare = self->free.free_gpus;
    ARRAY_EACH (pending, &self->evictions)
        spare -= placement_gpus(&pending->where);
    return spare;
}

static void note_ceiling(const core *self, flex *stay, int gpus)
{
    stay->ceiling = gpus;
    stay->ceiling_epoch = self->epoch;
}

static void launch(core *self, flex *stay, int aim)
{
    int index = core_job(self, stay->job)->run;
    widening wider = {0};
    if (widening_find(self, stay, core_run(self, index)->gpus, aim, &wider)) {
        period stay_now = jobs_stay(self, core_job(self, stay->job), self->now);
        if (!placement_equals(&wider.low_end, &core_run(self, index)->where)) {
            timeline_occupy(&self->claims, &wider.low_end, stay_now);
            reservations_note_loan(self, stay->job, &wider.low_end, self->now);
            runs_move(self, index, &wider.low_end);
        }
        runs_add_surplus(self, stay->job, &wider.surplus);
        placement_assign(&stay->whole, &wider.whole);
    } else {
        placement_assign(&stay->whole, &core_run(self, index)->where);
    }
    widening_free(&wider);
    stay->phase = FLEX_STEADY;
    core_decide(self, DECISION_START, core_run(self, index), NONE);
}

/* A job grows only into GPUs that are free now, since a restart that found none would be wasted. */
static void move_toward(core *self, flex *stay, const sized_job *sized, bool others_are_resizing)
{
    widening wider = {0};
    if (sized->aim < sized->gpus || widening_find(self, stay, sized->aim - 1, sized->aim, &wider))
        elastic_resize(self, stay->job, NONE);
    else if (!others_are_resizing)
        note_ceiling(self, stay, sized->aim - 1);
    if (stay->phase == FLEX_STEADY && !others_are_resizing)
        core_wake_by(self, self->now + SECOND);
    widening_free(&wider);
}

void elastic_settle(core *self)
{
    call_off_restarts(self);
    if (self->elastic.count == 0)
        return;
    sized_jobs sized = {0};
    ARRAY_EACH (stay, &self->elastic)
        ARRAY_PUSH(&sized, describe(self, stay));
    sizing_decide(&sized, spare_gpus(self), self->site->contract.restart_cost);
    bool resizing = false;
    bool changing = false;
    for (int i = 0; i < sized.count; i++) {
        const sized_job *each = &sized.items[i];
        resizing |= self->elastic.items[i].phase == FLEX_RESIZING || each->aim < each->gpus;
        changing |= each->aim > each->gpus;
    }
    if (changing)
        reservations_plan(self);
    for (int i = 0; i < sized.count; i++) {
        if (self->elastic.items[i].phase != FLEX_LAUNCHING)
            continue;
        launch(self, &self->elastic.items[i], sized.items[i].aim);
        if (width_of(self, &self->elastic.items[i]) < sized.items[i].aim)
            core_wake_by(self, self->now + SECOND);
    }
    for (int i = 0; i < sized.count; i++)
        if (sized.items[i].state == SIZED_RUNNING && sized.items[i].aim != sized.items[i].gpus)
            move_toward(self, &self->elastic.items[i], &sized.items[i], resizing);
    ARRAY_FREE(&sized);
}
