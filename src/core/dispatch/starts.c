#include "core/dispatch/starts.h"

#include "core/dispatch/state.h"
#include "core/elastic/elastic.h"
#include "core/reservations/reservations.h"
#include "core/services/services.h"
#include "core/tables/jobs.h"
#include "core/tables/nodes.h"
#include "core/tables/runs.h"
#include "core/usage/caps.h"

struct dispatch *dispatch_create(void)
{
    return memory_zeroed(1, sizeof(struct dispatch));
}

struct dispatch *dispatch_copy(const struct dispatch *self)
{
    struct dispatch *copy = dispatch_create();
    copy->evictions = self->evictions;
    copy->lines = self->lines;
    ARRAY_UNSHARE(&copy->lines);
    ARRAY_UNSHARE(&copy->evictions);
    ARRAY_EACH (each, &copy->evictions)
        ARRAY_UNSHARE(&each->where);
    return copy;
}

void dispatch_destroy(struct dispatch *self)
{
    ARRAY_EACH (each, &self->evictions)
        ARRAY_FREE(&each->where);
    ARRAY_FREE(&self->evictions);
    ARRAY_FREE(&self->lines);
    ARRAY_FREE(&self->failed_searches);
    ARRAY_FREE(&self->found);
    victim_selection_free(&self->selection);
    free(self);
}

static bool fits(const core *self, const job *which, const shape *wanted, stay_period stay,
                 placement *found)
{
    placement_view view = {&self->nodes.free, &self->pass.claims, .stay = stay};
    /* A run that can be stopped never keeps a node from becoming whole. */
    if (self->lengths && which->request.min_runtime == FOREVER)
        view.in_use_since = self->nodes.in_use_since.items;
    if (!placement_find(&view, wanted, found))
        return false;
    placement_improve(&view, &self->nodes.ranks, wanted, found);
    return true;
}

/* Looks for a place that no reservation needs, before one that the job may have to give up. */
static bool fits_beside_claims(const core *self, const job *which, const shape *wanted,
                               stay_period stay, placement *found)
{
    return fits(self, which, wanted, stay_between(stay.from, stay.ends), found) ||
           (stay.yields < stay.ends && fits(self, which, wanted, stay, found));
}

/* Widens a moldable job that is about to start on `found`: to the width that a plan gave it, or
 * over the GPUs that no other job wants, which under a timetable only the plan can tell. */
static void choose_width(core *self, job *which, placement *found)
{
    int64_t unwanted = self->nodes.free.free_gpus - self->jobs.waiting_gpus;
    bool keeps_to_plan = jobs_need_timetable(self, self->now);
    int64_t widest = keeps_to_plan && which->planned_gpus > 0
                         ? which->planned_gpus
                         : max_i64(unwanted, which->planned_gpus);
    stay_period stay = jobs_stay(self, which, self->now);
    placement wider = {0};
    for (const shape *each = which->request.shape->wider; each && each->gpus <= widest;
         each = each->wider) {
        if (caps_breach(self, &which->request, each->gpus).excess > 0 ||
            !fits_beside_claims(self, which, each, stay, &wider))
            break;
        which->request.shape = each;
        placement_assign(found, &wider);
    }
    ARRAY_FREE(&wider);
}

/* Nothing comes free during a pass, so what did not fit once need not be tried again. */
static failed_placement *remembered_failure(core *self, const shape *wanted)
{
    unsigned hash =
        (unsigned)wanted->gpus + 31U * (unsigned)wanted->cpus + (unsigned)wanted->memory_mib;
    return &self->dispatch->failed_placements[hash % REMEMBERED_PLACEMENTS];
}

static wait_reason find_place(core *self, const job *which, placement *found)
{
    const shape *wanted = which->request.shape;
    stay_period stay = jobs_stay(self, which, self->now);
    failed_placement *known = remembered_failure(self, wanted);
    if (known->pass == self->pass.number && known->shape == wanted &&
        known->stay.until <= stay.until && known->stay.yields <= stay.yields &&
        known->stay.ends <= stay.ends)
        return known->reason;
    stay_period moment = stay_between(self->now, self->now);
    /* Reservations are planned only once a job could start. After that, most that are tried do. */
    bool is_planned = !reservations_are_pending(self) && reservations_compute(self);
    if (is_planned && fits_beside_claims(self, which, wanted, stay, found))
        return WAIT_NONE;
    bool fits_now = fits(self, which, wanted, moment, found);
    if (fits_now && !is_planned &&
        (!reservations_compute(self) || fits_beside_claims(self, which, wanted, stay, found)))
        return WAIT_NONE;
    bool unchanged = known->shape == wanted && known->upsets == self->nodes.upsets;
    bool could_hold =
        fits_now || (unchanged ? known->nodes_could_hold : nodes_could_hold(self, wanted));
    wait_reason reason = fits_now ? WAIT_RESERVED : could_hold ? WAIT_BUSY : WAIT_NODES_DOWN;
    *known = (failed_placement){wanted, self->pass.number, fits_now ? stay : moment,
                                reason, could_hold,        self->nodes.upsets};
    return reason;
}

wait_reason starts_try(core *self, job_id id)
{
    job *which = job_at(self, id);
    placement *found = &self->dispatch->found;
    if (!caps_allow(self, &which->request))
        return WAIT_CAP;
    wait_reason obstacle = find_place(self, which, found);
    if (obstacle != WAIT_NONE)
        return obstacle;
    jobs_dequeue(self, id, true);
    if (which->width == WIDTH_MOLDABLE)
        choose_width(self, which, found);
    reservations_note_backfill(self, id, found, self->now);
    starts_launch(self, id, found);
    return WAIT_NONE;
}

bool starts_by_moving_reservation(core *self, job_id id)
{
    struct dispatch *dispatch = self->dispatch;
    if (!reservations_make_way(self, id, &dispatch->found))
        return false;
    memset(dispatch->failed_placements, 0, sizeof dispatch->failed_placements);
    jobs_dequeue(self, id, true);
    starts_launch(self, id, &dispatch->found);
    return true;
}

duration starts_longest_span(core *self, const shape *member)
{
    if (member->gpus > self->nodes.free.free_gpus)
        return NO_SPAN;
    shape least = shape_floor(member);
    placement_view view = {&self->nodes.free, &self->pass.claims,
                           .stay = stay_between(self->now, self->now)};
    if (!placement_fits(&view, &least))
        return NO_SPAN;
    /* Only a claim for a job is judged by a stay's span. */
    view.stay.until = NEVER;
    if (!reservations_compute(self) || placement_fits(&view, &least))
        return FOREVER;
    return timeline_last_start(&self->pass.claims, view.stay) - self->now;
}

/* Whether a job of the group with fewer CPUs or less memory might start where this one cannot. */
static bool a_smaller_one_might_fit(core *self, const job *which)
{
    const shape *wanted = which->request.shape;
    shape least = shape_floor(wanted);
    return (least.cpus < wanted->cpus || least.memory_mib < wanted->memory_mib) &&
           fits(self, which, &least, jobs_stay(self, which, self->now), &self->dispatch->found);
}

void starts_pass_over(core *self, job_id id, wait_reason reason)
{
    queue *waiting = &self->jobs.waiting;
    const timeline *claims = &self->pass.claims;
    stay_period stay = jobs_stay(self, job_at(self, id), self->now);
    queue_note_obstacle(waiting, id, (int)reason);
    if (reason != WAIT_CAP && a_smaller_one_might_fit(self, job_at(self, id)) &&
        queue_skip_to_smaller(waiting, id))
        return;
    /* A group is searched by span, which says nothing of who has a shorter limit. */
    if (reason == WAIT_RESERVED && timeline_needs_shorter_limit(claims, stay) &&
        queue_skip(waiting, id))
        return;
    bool shorter_may_fit = reason == WAIT_RESERVED || reason == WAIT_BUSY;
    duration longest = shorter_may_fit ? timeline_last_start(claims, stay) - self->now : 0;
    queue_narrow(waiting, waiting->entries.items[id].group, longest > 0 ? longest : NO_SPAN);
}

bool starts_place_replica(core *self, job_id id, placement *found)
{
    const job_request *request = &job_at(self, id)->request;
    placement_view view = services_view(self, &self->nodes.free, &self->pass.claims, self->now);
    return caps_allow(self, request) && placement_find(&view, request->shape, found);
}

bool starts_try_replica(core *self, job_id id, instant due)
{
    if (due > self->now || !starts_place_replica(self, id, &self->dispatch->found))
        return false;
    starts_launch(self, id, &self->dispatch->found);
    return true;
}

int starts_begin_run(core *self, job_id id, const placement *where)
{
    int index = runs_begin(self, id, where);
    if (elastic_run_of(self, id))
        elastic_begin(self, id);
    return index;
}

void starts_launch(core *self, job_id id, const placement *where)
{
    if (job_at(self, id)->request.is_replica)
        services_note_start(self, id);
    const run *begun = run_at(self, starts_begin_run(self, id, where));
    timeline_occupy(&self->pass.claims, &begun->where,
                    jobs_stay(self, job_at(self, id), self->now));
    /* An elastic job is started at the end of the pass, when its width is known. */
    if (!elastic_run_of(self, id))
        runs_decide(self, DECISION_START, begun, NONE);
}
