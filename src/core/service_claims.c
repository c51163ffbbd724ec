#include "core/service_claims.h"

#include "core/outlook.h"

/* What the replicas that start at one time will take, and what will be left on those nodes. */
typedef struct {
    instant from;
    placement where, spare;
} booking;

/* The walk through the rises. The sandbox holds what has been vacated since the present. */
typedef struct {
    core *core;
    outlook ahead;
    ARRAY(rise) rises; /* in order of time; each counts down as its replicas are placed */
    int vacated;       /* how many of the marked runs are in the sandbox */
    ARRAY(booking) bookings;
    placement found;
} survey;

bool service_claims_are_due(const core *self)
{
    if (self->rises_are_claimed)
        return false;
    ARRAY_EACH (each, &self->services)
        if (each->rises.count > 0)
            return true;
    return false;
}

static int compare_rises(const void *first, const void *second)
{
    const rise *a = first;
    const rise *b = second;
    return a->at != b->at ? compare_i64(a->at, b->at) : compare_i64(a->service, b->service);
}

static job_id any_replica(const core *self, const rise *which)
{
    return self->services.items[which->service].replicas.items[0];
}

/* Prefers GPUs that others will have vacated, which leaves those that are free now to new jobs. */
static bool book_replica(survey *walk, const shape *wanted, booking *into)
{
    core *self = walk->core;
    view later = {&self->free, &self->claims, period_of(into->from, NEVER)};
    view vacated = {&self->sandbox, &self->claims, later.stay};
    bool placed = placement_find(&vacated, wanted, &walk->found) &&
                  placement_is_free(&later, wanted, &walk->found);
    if (!placed && !placement_find(&later, wanted, &walk->found))
        return false;
    vacancy_take(&self->free, &walk->found);
    vacancy_take(&self->sandbox, &walk->found);
    ARRAY_EACH (part, &walk->found) {
        if (into->where.count > 0 && ARRAY_LAST(&into->where)->node == part->node)
            resources_add(&ARRAY_LAST(&into->where)->amount, &part->amount);
        else
            ARRAY_PUSH(&into->where, *part);
    }
    return true;
}

/* Books what is needed by the outlook's time. Returns when it is next worth trying. */
static instant book_what_is_due(survey *walk)
{
    core *self = walk->core;
    instant next_leaver = outlook_catch_up(&walk->ahead);
    for (; walk->vacated < self->marked_runs.count; walk->vacated++)
        vacancy_give(&self->sandbox,
                     &core_run(self, self->marked_runs.items[walk->vacated])->where);
    booking made = {.from = walk->ahead.time};
    instant next = NEVER;
    ARRAY_EACH (each, &walk->rises) {
        if (each->at > made.from) {
            next = min_i64(next, each->at);
            break;
        }
        const shape *wanted = core_job(self, any_replica(self, each))->request.shape;
        while (each->replicas > 0 && book_replica(walk, wanted, &made))
            each->replicas--;
        if (each->replicas > 0)
            next = next_leaver;
    }
    outlook_list_spare(self, &made.where, made.from, &made.spare);
    ARRAY_PUSH(&walk->bookings, made);
    return next;
}

static void finish_survey(survey *walk)
{
    core *self = walk->core;
    ARRAY_EACH (each, &walk->bookings) {
        vacancy_give(&self->free, &each->where);
        vacancy_give(&self->sandbox, &each->where);
        if (each->where.count > 0)
            timeline_claim_for_service(&self->claims, &each->where, &each->spare, each->from);
        ARRAY_FREE(&each->where);
        ARRAY_FREE(&each->spare);
    }
    for (int i = 0; i < walk->vacated; i++)
        vacancy_take(&self->sandbox, &core_run(self, self->marked_runs.items[i])->where);
    outlook_end(self);
    ARRAY_FREE(&walk->bookings);
    ARRAY_FREE(&walk->rises);
    ARRAY_FREE(&walk->found);
}

void service_claims_lay(core *self)
{
    self->rises_are_claimed = true;
    survey walk = {.core = self};
    ARRAY_EACH (each, &self->services)
        ARRAY_EACH (coming, &each->rises)
            ARRAY_PUSH(&walk.rises, *coming);
    if (walk.rises.count == 0)
        return;
    ARRAY_SORT(&walk.rises, compare_rises);
    walk.ahead = outlook_begin(self, any_replica(self, walk.rises.items));
    walk.ahead.time = max_i64(walk.ahead.time, walk.rises.items->at);
    while (walk.ahead.time != NEVER)
        walk.ahead.time = book_what_is_due(&walk);
    finish_survey(&walk);
}
