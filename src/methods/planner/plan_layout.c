#include "methods/planner/plan_layout.h"

#include <string.h>

#include "base/arithmetic.h"

layout layout_make(const horizon *problem)
{
    return (layout){problem, plan_grid_make(problem), .grid = plan_grid_make(problem)};
}

void layout_free(layout *self)
{
    plan_grid_free(&self->base);
    plan_grid_free(&self->grid);
    ARRAY_FREE(&self->leases);
    ARRAY_FREE(&self->jobs);
}

void layout_assign(layout *self, const layout *other)
{
    plan_grid_assign(&self->base, &other->base);
    plan_grid_assign(&self->grid, &other->grid);
    turn_order_copy(&self->leases, &other->leases);
    ARRAY_RESERVE(&self->jobs, other->jobs.count + 1);
    self->jobs.count = other->jobs.count;
    if (other->jobs.count > 0)
        memcpy(self->jobs.items, other->jobs.items, (size_t)other->jobs.count * sizeof(job_place));
    self->jobs_out = other->jobs_out;
    self->jobs_value = other->jobs_value;
    self->services_value = other->services_value;
}

void layout_put(layout *self, job_place *which, holding block)
{
    const horizon_job *task = horizon_job_of(self->problem, block.owner);
    *which = (job_place){block, horizon_job_value(self->problem, task, block.width, block.start)};
    self->jobs_value += which->value;
    self->jobs_out--;
    plan_grid_take(&self->grid, block);
}

void layout_take_out(layout *self, job_place *which)
{
    if (which->block.width == 0)
        return;
    plan_grid_give(&self->grid, which->block);
    self->jobs_value -= which->value;
    self->jobs_out++;
    *which = (job_place){.block.owner = which->block.owner};
}

/* The outcome is hard to predict, so one branch is far cheaper than four. */
static bool overlap(holding a, holding b)
{
    int gpus = min_int(a.gpu + a.width, b.gpu + b.width) - max_int(a.gpu, b.gpu);
    return min_int(gpus, min_int(a.end, b.end) - max_int(a.start, b.start)) > 0;
}

void layout_clear(layout *self, holding block)
{
    ARRAY_EACH (each, &self->jobs)
        if (overlap(each->block, block))
            layout_take_out(self, each);
    self->grid.effort += self->jobs.count;
}

void layout_close_gaps(layout *self)
{
    ARRAY_EACH (each, &self->jobs) {
        holding block = each->block;
        int arrival = horizon_job_of(self->problem, block.owner)->arrival;
        while (block.start > arrival &&
               plan_grid_is_free(&self->grid, (holding){0, block.gpu, block.width, block.start - 1,
                                                        block.start})) {
            block.start--;
            block.end--;
        }
        if (block.start < each->block.start) {
            layout_take_out(self, each);
            layout_put(self, each, block);
        }
    }
    self->grid.effort += 2 * (int64_t)self->jobs.count;
}

static holding block_of(const plan_turn *lease)
{
    return (holding){lease->item, lease->gpu, 1, max_int(lease->start, 0), lease->end};
}

void layout_lift_lease(layout *self, const plan_turn *lease)
{
    plan_grid_give(&self->base, block_of(lease));
    plan_grid_give(&self->grid, block_of(lease));
}

void layout_lift_leases(layout *self, holding block, int_array *lifted)
{
    for (int i = 0; i < self->leases.count; i++)
        if (overlap(block_of(&self->leases.items[i]), block)) {
            layout_lift_lease(self, &self->leases.items[i]);
            ARRAY_PUSH(lifted, i);
        }
    self->grid.effort += self->leases.count;
}

bool layout_settle_lease(layout *self, plan_turn *lease, bool stays, int fallback)
{
    holding block = block_of(lease);
    bool pinned = lease->start == LEASE_HELD_BEFORE;
    stays = (stays || pinned) && plan_grid_is_free(&self->base, block);
    if (pinned && !stays)
        return false;
    if (stays || !plan_grid_fit_promised(&self->grid, &block)) {
        block.gpu = stays ? block.gpu : fallback;
        if (!plan_grid_fit_promised(&self->base, &block))
            return false;
        layout_clear(self, block);
    }
    lease->gpu = block.gpu;
    plan_grid_take(&self->base, block);
    plan_grid_take(&self->grid, block);
    return true;
}

horizon_plan layout_plan(const layout *self)
{
    horizon_plan plan = {0};
    ARRAY_EACH (each, &self->jobs)
        if (each->block.width > 0)
            ARRAY_PUSH(&plan, each->block);
    ARRAY_EACH (each, &self->leases)
        if (each->end > 0)
            ARRAY_PUSH(&plan, block_of(each));
    horizon_add_running(self->problem, &plan);
    return plan;
}
