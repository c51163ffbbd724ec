#include "core/reservations/projection.h"

void projection_free(projection *self)
{
    ARRAY_FREE(&self->gone);
    ARRAY_FREE(&self->is_gone);
    victim_search_free(&self->search);
}

void projection_give_back(projection *self, int index)
{
    if (self->is_gone.items[index])
        return;
    self->is_gone.items[index] = true;
    ARRAY_PUSH(&self->gone, index);
    free_list_give(self->free, &run_at(self->taker.core, index)->where);
}

void projection_begin(projection *self, core *scheduler, job_id id, free_list *draft)
{
    ARRAY_EACH (index, &self->gone)
        self->is_gone.items[*index] = false;
    self->gone.count = 0;
    ARRAY_PAD(&self->is_gone, scheduler->runs.by_index.count, false);
    self->taker = preemptor_assess(scheduler, id);
    self->free = draft;
    /* A run that has overrun its limit is expected to end at any moment, but has not ended now. */
    self->time = scheduler->now + 1;
    self->next_by_end = timer_first(&scheduler->runs.by_end);
    self->next_by_protection = timer_first(&scheduler->runs.by_protection);
    preemptor_list_all(&self->taker, &self->search);
    /* Each run's nodes lie apart in memory, and a large cluster has thousands to give back. */
    ARRAY_EACH (each, &self->search.candidates)
        __builtin_prefetch(each->where->items);
    ARRAY_EACH (each, &self->search.candidates) {
        const job *owner = owner_of(scheduler, run_at(scheduler, each->owner));
        self->time = max_i64(self->time, scheduler->now + owner->request.grace);
        projection_give_back(self, each->owner);
    }
}

/* Skips protected runs that the job may not take, and gives the time at which the next could go. */
static instant next_preemption(projection *self)
{
    const core *scheduler = self->taker.core;
    int *index = &self->next_by_protection;
    while (*index != NONE && !preemptor_may_take(&self->taker, run_at(scheduler, *index)))
        *index = timer_next(&scheduler->runs.by_protection, *index);
    if (*index == NONE)
        return NEVER;
    const run *which = run_at(scheduler, *index);
    return which->protection_ends + owner_of(scheduler, which)->request.grace;
}

instant projection_catch_up(projection *self)
{
    const run_table *runs = &self->taker.core->runs;
    while (timer_time(&runs->by_end, self->next_by_end) <= self->time) {
        projection_give_back(self, self->next_by_end);
        self->next_by_end = timer_next(&runs->by_end, self->next_by_end);
    }
    instant preempted = next_preemption(self);
    for (; preempted <= self->time; preempted = next_preemption(self)) {
        projection_give_back(self, self->next_by_protection);
        self->next_by_protection = timer_next(&runs->by_protection, self->next_by_protection);
    }
    return min_i64(preempted, timer_time(&runs->by_end, self->next_by_end));
}

void list_spare(const core *self, const free_list *free, const placement *where, instant when,
                placement *spare)
{
    placement_view view = {free, &self->pass.claims, .stay = stay_between(when, when)};
    ARRAY_EACH (part, where)
        ARRAY_PUSH(spare, (portion){part->node, view_usable(&view, part->node,
                                                            free->nodes.items[part->node].free)});
}
