#include "report/html/gpu_cells.h"

#include <math.h>

#include "base/arithmetic.h"
#include "base/memory.h"

/* One layer for each category's colour, and one for what is covered. */
enum { COVERED = COLOR_OTHER + 1, LAYERS };

typedef struct {
    double gpu_time[LAYERS];
    int interruptions;
} cell_totals;

struct gpu_cells {
    int gpus, gpus_per_row;
    time_grid columns;
    cell_totals *cells; /* row by row */
};

int gpu_cells_rows(const gpu_cells *self)
{
    return (int)divide_up(self->gpus, self->gpus_per_row);
}

time_grid gpu_cells_columns(const gpu_cells *self)
{
    return self->columns;
}

gpu_cells *gpu_cells_create(int gpus, int gpus_per_row, time_grid columns)
{
    gpu_cells *self = memory_zeroed(1, sizeof *self);
    *self = (gpu_cells){.gpus = gpus, .gpus_per_row = gpus_per_row, .columns = columns};
    self->cells = memory_zeroed((size_t)gpu_cells_rows(self) * columns.count, sizeof(cell_totals));
    return self;
}

void gpu_cells_destroy(gpu_cells *self)
{
    if (!self)
        return;
    free(self->cells);
    free(self);
}

static cell_totals *cell_at(const gpu_cells *self, int row, int column)
{
    return &self->cells[row * self->columns.count + column];
}

gpu_block gpu_cells_extent(const gpu_cells *self, int row, int column)
{
    int first = row * self->gpus_per_row;
    return (gpu_block){
        .gpus = {first, min_int(self->gpus_per_row, self->gpus - first)},
        .start = time_grid_edge(&self->columns, column),
        .end = time_grid_edge(&self->columns, column + 1),
    };
}

static double shared_gpu_time(gpu_block a, gpu_block b)
{
    int gpus = min_int(a.gpus.first + a.gpus.count, b.gpus.first + b.gpus.count) -
               max_int(a.gpus.first, b.gpus.first);
    return gpus * (double)(min_i64(a.end, b.end) - max_i64(a.start, b.start));
}

static void add_to_layer(gpu_cells *self, gpu_block block, int layer)
{
    if (block.end <= block.start)
        return;
    int last_row = (block.gpus.first + block.gpus.count - 1) / self->gpus_per_row;
    int first_column = time_grid_step_at(&self->columns, block.start);
    int last_column = time_grid_step_at(&self->columns, block.end - 1);
    for (int row = block.gpus.first / self->gpus_per_row; row <= last_row; row++)
        for (int column = first_column; column <= last_column; column++)
            cell_at(self, row, column)->gpu_time[layer] +=
                shared_gpu_time(block, gpu_cells_extent(self, row, column));
}

void gpu_cells_add(gpu_cells *self, gpu_block block, color category)
{
    add_to_layer(self, block, (int)category);
}

void gpu_cells_cover(gpu_cells *self, gpu_block block)
{
    add_to_layer(self, block, COVERED);
}

void gpu_cells_interrupt(gpu_cells *self, gpu_block block)
{
    int column = time_grid_step_at(&self->columns, block.end - 1);
    cell_at(self, block.gpus.first / self->gpus_per_row, column)->interruptions++;
}

cell_summary gpu_cells_summary(const gpu_cells *self, int row, int column)
{
    const cell_totals *sums = cell_at(self, row, column);
    cell_summary summary = {.interruptions = sums->interruptions};
    double held = 0;
    for (int layer = COLOR_FIRST_CATEGORY; layer <= COLOR_OTHER; layer++) {
        held += sums->gpu_time[layer];
        if (sums->gpu_time[layer] > sums->gpu_time[summary.leader])
            summary.leader = (color)layer;
    }
    if (held > 0) {
        gpu_block extent = gpu_cells_extent(self, row, column);
        double visible = shared_gpu_time(extent, extent) - sums->gpu_time[COVERED];
        summary.busy = held / fmax(held, visible);
        summary.lead = sums->gpu_time[summary.leader] / held;
    }
    return summary;
}
