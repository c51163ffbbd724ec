#include "model/horizon.h"

#include "base/arithmetic.h"

horizon *horizon_create(int gpus, int steps, double discount)
{
    horizon *self = memory_zeroed(1, sizeof *self);
    *self = (horizon){.gpus = gpus, .steps = steps, .step = HOUR};
    self->worth_until = memory_zeroed((size_t)steps + 1, sizeof *self->worth_until);
    double worth = 1;
    for (int step = 0; step < steps; step++) {
        self->worth_until[step + 1] = self->worth_until[step] + worth;
        worth *= discount;
    }
    return self;
}

void horizon_destroy(horizon *self)
{
    if (!self)
        return;
    ARRAY_EACH (server, &self->services) {
        ARRAY_FREE(&server->demand);
        ARRAY_FREE(&server->running_on);
    }
    ARRAY_EACH (task, &self->jobs)
        ARRAY_FREE(&task->running_on);
    ARRAY_FREE(&self->services);
    ARRAY_FREE(&self->jobs);
    names_free(&self->names);
    free(self->worth_until);
    free(self);
}

double horizon_job_value(const horizon *self, const horizon_job *task, int width, int start)
{
    int full_until = min_int(start + task->work / width, self->steps);
    double worth = width * (self->worth_until[full_until] - self->worth_until[start]);
    if (full_until < self->steps)
        worth += task->work % width * horizon_discount(self, full_until);
    return task->priority * worth;
}

void horizon_add_running(const horizon *self, horizon_plan *plan)
{
    for (int owner = self->services.count; owner < horizon_owners(self); owner++) {
        const horizon_job *task = horizon_job_of(self, owner);
        int end = min_int(horizon_length(task, task->widest), self->steps);
        ARRAY_EACH (gpu, &task->running_on)
            ARRAY_PUSH(plan, (holding){owner, *gpu, 1, 0, end});
    }
}

int *horizon_cells(const horizon *self, const horizon_plan *plan)
{
    int *cells = memory_resize(NULL, (size_t)self->steps * (size_t)self->gpus, sizeof *cells);
    for (int i = 0; i < self->steps * self->gpus; i++)
        cells[i] = NONE;
    ARRAY_EACH (held, plan)
        for (int step = held->start; step < held->end; step++)
            for (int gpu = held->gpu; gpu < held->gpu + held->width; gpu++)
                cells[step * self->gpus + gpu] = held->owner;
    return cells;
}
