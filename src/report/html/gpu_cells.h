/* GPUs by time as a coarse grid, which sums up the runs that are too many to draw one by one. */
#ifndef METE_REPORT_HTML_GPU_CELLS_H
#define METE_REPORT_HTML_GPU_CELLS_H

#include "report/html/html_page.h"
#include "report/html/series.h"

/* Neighbouring GPUs, when all of the cluster's are numbered in node order. */
typedef struct {
    int first, count;
} gpu_range;

/* Neighbouring GPUs for a time. */
typedef struct {
    gpu_range gpus;
    instant start, end;
} gpu_block;

typedef struct gpu_cells gpu_cells;

/* Rows of `gpus_per_row`, of which the last may have fewer, and a column for each step. */
gpu_cells *gpu_cells_create(int gpus, int gpus_per_row, time_grid columns);
void gpu_cells_destroy(gpu_cells *self);

/* Counts a block, which lies within the grid, as held in this category's colour. */
void gpu_cells_add(gpu_cells *self, gpu_block block, color category);

/* Counts a block that will be drawn on top of the cells, and so hides a part of them. */
void gpu_cells_cover(gpu_cells *self, gpu_block block);

/* Counts one run cut short, in the cell where this block of it ends. */
void gpu_cells_interrupt(gpu_cells *self, gpu_block block);

typedef struct {
    double busy;  /* the part that was held, of what is not covered */
    color leader; /* who held the most of that */
    double lead;  /* the leader's part of what was held; 0 if nothing was */
    int interruptions;
} cell_summary;

int gpu_cells_rows(const gpu_cells *self);
time_grid gpu_cells_columns(const gpu_cells *self);
gpu_block gpu_cells_extent(const gpu_cells *self, int row, int column);
cell_summary gpu_cells_summary(const gpu_cells *self, int row, int column);

#endif
