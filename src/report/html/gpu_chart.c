#include "report/html/gpu_chart.h"

#include <math.h>
#include <string.h>

#include "base/arithmetic.h"
#include "report/html/chart_axes.h"
#include "report/html/html_escape.h"
#include "report/html/time_plot.h"

enum {
    /* In pixels. */
    MAX_ROW_HEIGHT = 22,
    MIN_CHART_HEIGHT = 84,
    MAX_CHART_HEIGHT = 640,
    LABEL_SPACING = 32,

    MAX_NODE_LABEL = 9,
    MAX_CELL_ROWS = 64,
    MAX_CELL_COLUMNS = 160,
};

void gpu_ranges_find(gpu_ranges *into, const cluster *site, const schedule *plan,
                     const stretch *stay)
{
    into->count = 0;
    for (int i = 0; i < stay->span_count; i++) {
        const gpu_span *span = &plan->spans.items[stay->first_span + i];
        if (span->first == NONE)
            continue;
        int first = site->nodes.items[span->node].first_gpu + span->first;
        gpu_range *last = into->count ? ARRAY_LAST(into) : NULL;
        if (last && last->first + last->count == first)
            last->count += span->count;
        else
            ARRAY_PUSH(into, (gpu_range){first, span->count});
    }
}

int gpu_chart_height(const cluster *site)
{
    return max_int(MIN_CHART_HEIGHT,
                   (int)min_i64(MAX_CHART_HEIGHT, (int64_t)site->gpus * MAX_ROW_HEIGHT));
}

void chart_level_append_json(text *out, int row, const char *name)
{
    size_t length = strlen(name);
    text label = {0};
    if (length > MAX_NODE_LABEL) {
        text_append(&label, "…");
        name += length - MAX_NODE_LABEL + 1;
    }
    text_append(&label, name);
    text_printf(out, "%s[%d,", row ? "," : "", row);
    html_append_json(out, text_string(&label));
    text_append(out, "]");
    text_free(&label);
}

/* Names nodes where they begin, as many as fit. A lone node or a pool has its GPUs numbered. */
static void append_levels(text *out, const cluster *site)
{
    int max_labels = gpu_chart_height(site) / LABEL_SPACING;
    if (site->nodes.count == 1) {
        int step = (int)value_axis_reaching(site->gpus, max_labels).step;
        for (int gpu = 0; gpu < site->gpus; gpu += step)
            text_printf(out, "%s[%d,\"GPU %d\"]", gpu ? "," : "", gpu, gpu);
        return;
    }
    int next_gpu = 0;
    for (node_id id = 0; id < site->nodes.count; id++) {
        const node *host = &site->nodes.items[id];
        if (host->first_gpu < next_gpu || resources_gpus(&host->capacity) == 0)
            continue;
        chart_level_append_json(out, host->first_gpu, names_get(&site->node_names, id));
        next_gpu = host->first_gpu + (int)divide_up(site->gpus, max_labels);
    }
}

void gpu_chart_draw(text *out, const cluster *site, period shown, int policy_index)
{
    text members = time_plot_begin("Who held each GPU over time", shown);
    text_printf(&members, ",\"policy\":%d,\"rows\":%d,\"levels\":[", policy_index, site->gpus);
    append_levels(&members, site);
    text_append(&members, "]");
    time_plot_finish(out, "gpu-map", &members);
}

/* ---- Cells ---- */

/* Whole nodes, where they are all like the first and small enough. */
static int gpus_per_row(const cluster *site)
{
    int fewest = (int)divide_up(site->gpus, MAX_CELL_ROWS);
    int per_node = max_int(1, resources_gpus(&site->nodes.items[0].capacity));
    return per_node > 2 * fewest ? fewest : (int)divide_up(fewest, per_node) * per_node;
}

gpu_cells *gpu_chart_create_cells(const cluster *site, period shown)
{
    return gpu_cells_create(site->gpus, gpus_per_row(site),
                            time_grid_over(shown, MAX_CELL_COLUMNS));
}

/* The last node that begins at or before `gpu`, which is the one that has it. */
static node_id node_of(const cluster *site, int gpu)
{
    node_id low = 0;
    node_id high = site->nodes.count - 1;
    while (low < high) {
        node_id middle = high - (high - low) / 2;
        if (site->nodes.items[middle].first_gpu <= gpu)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

static void append_row_name(text *out, const cluster *site, gpu_range gpus)
{
    int last_gpu = gpus.first + gpus.count - 1;
    node_id first = node_of(site, gpus.first);
    node_id last = node_of(site, last_gpu);
    text name = {0};
    text_append(&name, name_shortened(names_get(&site->node_names, first)).string);
    int base = site->nodes.items[first].first_gpu;
    if (last == first)
        text_printf(&name, ":%d-%d", gpus.first - base, last_gpu - base);
    else
        text_printf(&name, " to %s", name_shortened(names_get(&site->node_names, last)).string);
    html_append_json(out, name_shortened(text_string(&name)).string);
    text_free(&name);
}

void gpu_chart_append_cells(text *out, const cluster *site, const gpu_cells *cells)
{
    time_grid columns = gpu_cells_columns(cells);
    text_printf(out, "{\"gpusPerRow\":%d,\"step\":%.15g,\"rows\":[", gpus_per_row(site),
                (double)columns.step / SECOND);
    for (int row = 0; row < gpu_cells_rows(cells); row++) {
        text_append(out, row ? ",{\"name\":" : "{\"name\":");
        append_row_name(out, site, gpu_cells_extent(cells, row, 0).gpus);
        text_append(out, ",\"cells\":[");
        for (int column = 0; column < columns.count; column++) {
            cell_summary cell = gpu_cells_summary(cells, row, column);
            text_append(out, column ? ",[" : "[");
            if (cell.lead > 0)
                text_printf(out, "%ld,%d,%ld,%d", lround(100 * cell.busy), (int)cell.leader,
                            lround(100 * cell.lead), cell.interruptions);
            text_append(out, "]");
        }
        text_append(out, "]}");
    }
    text_append(out, "]}");
}
