#include "core/elastic/elastic.h"

#include "core/elastic/state.h"
#include "core/elastic/widening.h"
#include "core/reservations/reservations.h"
#include "core/tables/jobs.h"
#include "core/tables/runs.h"
#include "core/tables/what_if.h"
#include "methods/placement/placement.h"

/* A surplus that is taken back within this many restarts' time was not worth having. */
enum { RESTARTS_TO_BE_USEFUL = 3, MAX_SETBACK_DOUBLINGS = 6 };

struct elastic *elastic_create(instant now)
{
    struct elastic *self = memory_zeroed(1, sizeof *self);
    self->review = (width_review){.next = now, .due = NEVER};
    return self;
}

struct elastic *elastic_copy(const struct elastic *self)
{
    struct elastic *copy = memory_copy(self, 1, sizeof *self);
    ARRAY_UNSHARE(&copy->jobs);
    ARRAY_EACH (each, &copy->jobs)
        ARRAY_UNSHARE(&each->promised);
    ARRAY_UNSHARE(&copy->unsteady);
    ARRAY_UNSHARE(&copy->deferred);
    ARRAY_UNSHARE(&copy->models);
    ARRAY_EACH (each, &copy->models)
        speedup_model_unshare(&each->learned);
    ARRAY_UNSHARE(&copy->first_model);
    return copy;
}

void elastic_destroy(struct elastic *self)
{
    ARRAY_EACH (each, &self->jobs)
        ARRAY_FREE(&each->promised);
    ARRAY_FREE(&self->jobs);
    ARRAY_FREE(&self->unsteady);
    ARRAY_FREE(&self->deferred);
    ARRAY_EACH (each, &self->models)
        speedup_model_free(&each->learned);
    ARRAY_FREE(&self->models);
    ARRAY_FREE(&self->first_model);
    free(self);
}

void elastic_begin(core *self, job_id id)
{
    ARRAY_PAD(&self->elastic->jobs, id + 1, (elastic_job){0});
    elastic_job *state = &self->elastic->jobs.items[id];
    ARRAY_FREE(&state->promised);
    int64_t serial = job_at(self, id)->serial;
    *state = (elastic_job){.model = NONE,
                           .ceiling = INT_MAX,
                           .serial = serial,
                           .age = state->serial == serial ? state->age : 0};
    ARRAY_PUSH(&self->elastic->unsteady, id);
}

void elastic_renew(core *self, job_id id)
{
    runs_renew(self, id);
    ARRAY_PUSH(&self->elastic->unsteady, id);
}

static void settle_on(core *self, elastic_run *which, const placement *whole)
{
    elastic_job *state = elastic_job_of(self, which);
    placement_assign(&which->whole, whole);
    which->phase = ELASTIC_STEADY;
    state->aim = NO_AIM;
    state->model = NONE;
    state->promised.count = 0;
}

static void move_low_end(core *self, job_id id, const placement *low_end)
{
    timeline_occupy(&self->pass.claims, low_end, jobs_stay(self, job_at(self, id), self->now));
    reservations_note_backfill(self, id, low_end, self->now);
    runs_move(self, job_at(self, id)->run, low_end);
}

void elastic_launch(core *self, free_list *draft, elastic_run *which, int aim)
{
    job_id id = which->job;
    widening wider = {0};
    if (widening_find(self, draft, which, run_of(self, id)->gpus, aim, &wider)) {
        free_list_give(draft, &run_of(self, id)->where);
        free_list_take(draft, &wider.whole);
        if (!placement_equals(&wider.low_end, &run_of(self, id)->where))
            move_low_end(self, id, &wider.low_end);
        runs_add_surplus(self, id, &wider.surplus);
        settle_on(self, which, &wider.whole);
    } else {
        settle_on(self, which, &run_of(self, id)->where);
    }
    widening_free(&wider);
    runs_await_confirmation(self, job_at(self, id)->run);
    runs_decide(self, DECISION_START, run_of(self, id), NONE);
}

void elastic_accept(core *self, job_id id, const placement *where, placement *low_end)
{
    elastic_run *which = elastic_run_of(self, id);
    widening parts = {0};
    placement_assign(&parts.whole, where);
    ARRAY_SORT(&parts.whole, portions_by_node);
    /* One that the core did not start has no low end yet that it could keep. */
    bool divided = (which->phase != ELASTIC_LAUNCHING && widening_keep_low_end(self, id, &parts)) ||
                   widening_choose_low_end(self, id, NULL, &parts);
    which->misplaced = !divided;
    runs_drop_surplus(self, id);
    if (divided && parts.surplus.count > 0)
        runs_add_surplus(self, id, &parts.surplus);
    settle_on(self, which, &parts.whole);
    placement_assign(low_end, divided ? &parts.low_end : &parts.whole);
    widening_free(&parts);
}

static void stop_for_resize(core *self, const elastic_run *which, int aim, job_id beneficiary)
{
    runs_decide(self, DECISION_RESIZE, run_of(self, which->job), beneficiary);
    runs_mark_resizing(self, which->job);
    elastic_job_of(self, which)->aim = aim;
    ARRAY_PUSH(&self->elastic->unsteady, which->job);
}

void elastic_resize(core *self, const elastic_run *which, int aim)
{
    stop_for_resize(self, which, aim, NONE);
}

/* Among short jobs that come and go, one that took every gap would do nothing but restart. So from
 * its second setback in a row it waits, twice as long each time, before it grows again. */
void elastic_take_back(core *self, job_id id, job_id beneficiary)
{
    const elastic_run *which = elastic_run_of(self, id);
    elastic_job *state = elastic_job_of(self, which);
    duration useful = RESTARTS_TO_BE_USEFUL * self->site->contract.restart_cost;
    state->setbacks = self->now - run_of(self, id)->since < useful ? state->setbacks + 1 : 0;
    if (state->setbacks >= 2)
        state->grows_from =
            self->now + (useful << min_int(state->setbacks - 2, MAX_SETBACK_DOUBLINGS));
    stop_for_resize(self, which, NO_AIM, beneficiary);
}

/* During a resize a job's node may have closed, or another run may have turned up on its GPUs. */
static bool still_has_its_place(core *self, job_id id)
{
    const placement *low_end = &run_of(self, id)->where;
    free_list *draft = what_if_begin(self);
    free_list_give(draft, low_end);
    bool free = placement_is_free(&(placement_view){.free = draft}, job_at(self, id)->request.shape,
                                  low_end);
    what_if_end(self);
    return free;
}

/* Leaves each job that is launching or resizing once, in the order of the core's elastic runs. */
static void prune_unsteady(core *self)
{
    int_array *jobs = &self->elastic->unsteady;
    int_array indexes = {0};
    ARRAY_EACH (id, jobs)
        if (jobs_find(self, *id) && elastic_run_of(self, *id) &&
            elastic_run_of(self, *id)->phase != ELASTIC_STEADY)
            ARRAY_PUSH(&indexes, job_at(self, *id)->elastic);
    ARRAY_SORT(&indexes, ints_ascending);
    jobs->count = 0;
    ARRAY_EACH (index, &indexes)
        if (index == indexes.items || *index != index[-1])
            ARRAY_PUSH(jobs, self->runs.elastic.items[*index].job);
    ARRAY_FREE(&indexes);
}

void elastic_call_off_restarts(core *self)
{
    const int_array *jobs = &self->elastic->unsteady;
    prune_unsteady(self);
    for (int i = jobs->count - 1; i >= 0; i--) {
        job_id id = jobs->items[i];
        if (elastic_run_of(self, id)->phase != ELASTIC_LAUNCHING || still_has_its_place(self, id))
            continue;
        runs_remove(self, job_at(self, id)->run);
        jobs_restore_after_run(self, id);
        wake_by(self, self->now + 1);
    }
    prune_unsteady(self);
}
