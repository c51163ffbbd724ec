/* Who held which GPU when. The page's script draws the runs that it has; this writes the chart's
 * frame, and the grid that sums up the other runs. */
#ifndef METE_REPORT_HTML_GPU_CHART_H
#define METE_REPORT_HTML_GPU_CHART_H

#include "model/cluster.h"
#include "model/schedule.h"
#include "report/html/gpu_cells.h"

typedef ARRAY(gpu_range) gpu_ranges;

/* Sets `into` to a stretch's GPUs. Spans are joined across nodes, so that a job on whole
 * neighbouring nodes has one range. */
void gpu_ranges_find(gpu_ranges *into, const cluster *site, const schedule *plan,
                     const stretch *stay);

/* In pixels. `site` has GPUs, here and below. */
int gpu_chart_height(const cluster *site);

/* Appends an entry of `levels` in assets/block_map.js, which begin at row 0. It has the end of a
 * long name, since that is where nodes and racks differ. */
void chart_level_append_json(text *out, int row, const char *name);

/* Appends the <gpu-map> for the policy with this index. */
void gpu_chart_draw(text *out, const cluster *site, period shown, int policy_index);

/* Compressed, a grid needs no more bytes than this. */
enum { GPU_CHART_CELLS_BYTES = 100 * 1000 };

/* An empty grid of a size that suits the chart. */
gpu_cells *gpu_chart_create_cells(const cluster *site, period shown);

/* Appends it as Cells in assets/gpu_map.js. */
void gpu_chart_append_cells(text *out, const cluster *site, const gpu_cells *cells);

#endif
