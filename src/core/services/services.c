#include "core/services/services.h"

#include "core/services/state.h"
#include "core/tables/jobs.h"

/* A replica that dies after this long is restarted as promptly as after its first death. */
#define STABLE_LIFE (10 * MINUTE)

struct services *services_create(const cluster *site)
{
    struct services *self = memory_zeroed(1, sizeof *self);
    self->next_avoidance_review = INT64_MIN;
    const service *terms = site->services.items;
    for (int index = 0; index < site->services.count; index++) {
        ARRAY_PUSH(&self->all, (service_state){.review_at = NEVER, .moving_until = INT64_MIN});
        service_plan_init(&ARRAY_LAST(&self->all)->plan, &terms[index]);
        ARRAY_PUSH(&self->by_priority, index);
        int *order = self->by_priority.items;
        for (int i = index; i > 0 && terms[order[i - 1]].priority < terms[index].priority; i--) {
            order[i] = order[i - 1];
            order[i - 1] = index;
        }
    }
    return self;
}

struct services *services_copy(const struct services *self)
{
    struct services *copy = memory_copy(self, 1, sizeof *self);
    ARRAY_UNSHARE(&copy->all);
    ARRAY_EACH (each, &copy->all) {
        service_plan_unshare(&each->plan);
        ARRAY_UNSHARE(&each->replicas);
        ARRAY_UNSHARE(&each->destination);
        ARRAY_UNSHARE(&each->rises);
    }
    ARRAY_UNSHARE(&copy->by_priority);
    ARRAY_UNSHARE(&copy->rises);
    ARRAY_UNSHARE(&copy->pooled_rises);
    ARRAY_UNSHARE(&copy->avoided);
    return copy;
}

void services_destroy(struct services *self)
{
    ARRAY_EACH (each, &self->all) {
        service_plan_free(&each->plan);
        ARRAY_FREE(&each->replicas);
        ARRAY_FREE(&each->destination);
        ARRAY_FREE(&each->rises);
    }
    ARRAY_FREE(&self->all);
    ARRAY_FREE(&self->by_priority);
    ARRAY_FREE(&self->rises);
    ARRAY_FREE(&self->pooled_rises);
    ARRAY_FREE(&self->avoided);
    free(self);
}

void services_hold_peak(core *self)
{
    self->services->hold_peak = true;
}

placement_view services_view(const core *self, const free_list *free, const timeline *claims,
                             instant from)
{
    const struct services *module = self->services;
    return (placement_view){free, claims, stay_between(from, NEVER), .last_fit = true,
                            .avoided = module->avoided.count > 0 ? module->avoided.items : NULL};
}

static service_state *service_of(const core *self, job_id replica)
{
    return &self->services->all.items[job_at(self, replica)->request.service];
}

void services_add_replica(core *self, job_id id)
{
    service_state *owner = service_of(self, id);
    owner->ramping |= owner->replicas.count == 0;
    ARRAY_PUSH(&owner->replicas, id);
    services_stand_by(self, id);
}

void services_stand_by(core *self, job_id id)
{
    jobs_mark_standby(self, id);
    service_of(self, id)->review_at = self->now;
}

void services_remove_replica(core *self, job_id id)
{
    service_state *owner = service_of(self, id);
    for (int i = owner->replicas.count - 1; i >= 0; i--)
        if (owner->replicas.items[i] == id)
            ARRAY_SWAP_REMOVE(&owner->replicas, i);
    owner->review_at = self->now;
}

static void count_swap(const core *self, service_state *which)
{
    int64_t step = service_step_at(which->plan.terms, self->now);
    which->swaps = (step == which->swap_step ? which->swaps : 0) + swaps_are_limited(which);
    which->swap_step = step;
}

/* Restarting a replica that died is a repair, which the swap limit must not hold up. */
bool services_may_start(const core *self, job_id id)
{
    return job_at(self, id)->failed_starts > 0 || swaps_left(service_of(self, id), self->now) > 0;
}

void services_note_start(core *self, job_id id)
{
    if (job_at(self, id)->failed_starts == 0)
        count_swap(self, service_of(self, id));
}

void services_note_end(core *self, const run *which, end_cause cause)
{
    bool died = which->state != RUN_STOPPING && cause != END_NODE_FAILED;
    if (!died || self->now - which->since >= STABLE_LIFE)
        owner_of(self, which)->failed_starts = 0;
    if (died) {
        jobs_back_off(self, which->job);
    } else {
        count_swap(self, service_of(self, which->job));
        services_stand_by(self, which->job);
    }
}

void services_correct(core *self, demand_correction demand)
{
    service_state *which = &self->services->all.items[demand.service];
    service_plan_correct(&which->plan, demand.gpus, demand.until);
    which->review_at = self->jobs.next_plan = self->now;
}

void services_forecast(core *self, int index, const demand_forecast *forecast)
{
    service_state *which = &self->services->all.items[index];
    service_plan_follow(&which->plan, forecast);
    which->review_at = self->now;
}

void services_surge(core *self, int index, int replicas)
{
    service_state *which = &self->services->all.items[index];
    which->plan.surge = replicas;
    which->review_at = self->now;
}

int services_wanted(const core *self, int index, instant when)
{
    const service_plan *plan = &self->services->all.items[index].plan;
    return self->services->hold_peak ? plan->peak : service_plan_at(plan, when);
}

instant services_next_change(const core *self, int index, instant when)
{
    return service_plan_next(&self->services->all.items[index].plan, when);
}

instant services_next_review(const core *self)
{
    instant next = NEVER;
    ARRAY_EACH (each, &self->services->all)
        next = min_i64(next, each->review_at);
    return next;
}

static int compare_rises(const void *first, const void *second)
{
    const rise *a = first;
    const rise *b = second;
    int order = a->at != b->at ? compare_i64(a->at, b->at) : compare_i64(a->service, b->service);
    return order ? order : compare_i64(a->replicas, b->replicas);
}

void rises_sort(rise_list *self)
{
    ARRAY_SORT(self, compare_rises);
}

const rise_list *services_rises(const core *self, bool pooled)
{
    return pooled ? &self->services->pooled_rises : &self->services->rises;
}

job_id services_any_replica(const core *self, int index)
{
    return self->services->all.items[index].replicas.items[0];
}
