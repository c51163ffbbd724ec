/* The report's rack view: how full each rack was over time, and how much of that was split jobs. */
#include "report/replay/html_sections.h"

#include "base/arithmetic.h"
#include "base/notation/time_text.h"
#include "replay/scores/score_parts.h"
#include "report/html/gpu_chart.h"
#include "report/html/html_escape.h"
#include "report/html/time_plot.h"

enum { MAX_STEPS = 200, MAX_ROWS = 32, ROW_PIXELS = 28, MIN_CHART_HEIGHT = 140 };

/* Stacked from the floor of a row. */
typedef enum { LAYER_SPLIT, LAYER_WHOLE, LAYERS } layer;

static const struct {
    const char *name;
    color shade;
} layers[LAYERS] = {
    [LAYER_SPLIT] = {"held by split jobs", COLOR_FIRST_SERIES + 1},
    [LAYER_WHOLE] = {"held by other work", COLOR_FIRST_SERIES},
};

/* One rack, or several neighbours where there are too many. */
typedef struct {
    int gpus;
    series *up_to[LAYERS]; /* GPUs in each layer and those below it */
} rack_row;

typedef struct {
    const cluster *site;
    time_grid grid;
    int racks_per_row, row_count;
    rack_row rows[MAX_ROWS];
} rack_chart;

static rack_row *row_of(rack_chart *self, node_id host)
{
    block_id rack = topology_block_of(&self->site->topology, host);
    return rack == NONE ? NULL : &self->rows[rack / self->racks_per_row];
}

static void rack_chart_init(rack_chart *self, const replay_view *view)
{
    const cluster *site = view->setting->site;
    *self = (rack_chart){.site = site, .grid = time_grid_over(view->shown, MAX_STEPS)};
    self->racks_per_row = (int)divide_up(site->topology.blocks.count, MAX_ROWS);
    self->row_count = (int)divide_up(site->topology.blocks.count, self->racks_per_row);
    for (int i = 0; i < self->row_count; i++)
        for (layer each = 0; each < LAYERS; each++)
            self->rows[i].up_to[each] = series_create(self->grid);
    for (node_id host = 0; host < site->nodes.count; host++) {
        rack_row *row = row_of(self, host);
        if (row)
            row->gpus += node_devices(&site->nodes.items[host]);
    }
}

static void rack_chart_free(rack_chart *self)
{
    for (int i = 0; i < self->row_count; i++)
        for (layer each = 0; each < LAYERS; each++)
            series_destroy(self->rows[i].up_to[each]);
}

/* `size` is that of each of its GPUs, which is below 1 for a part. */
static void add_run(rack_chart *self, const schedule *plan, const stretch *stay, double size,
                    layer own)
{
    for (int i = 0; i < stay->span_count; i++) {
        gpu_span span = plan->spans.items[stay->first_span + i];
        rack_row *row = row_of(self, span.node);
        for (layer each = own; row && span.first != NONE && each < LAYERS; each++)
            series_add(row->up_to[each], stay->start, stay->end, span.count * size);
    }
}

static void add_runs(rack_chart *self, const experiment *setting, const schedule *plan)
{
    ARRAY_EACH (stay, &plan->stretches)
        add_run(self, plan, stay, experiment_gpus(setting, stay->job, 1),
                stretch_is_split(setting, plan, stay) ? LAYER_SPLIT : LAYER_WHOLE);
    ARRAY_EACH (stay, &plan->replicas)
        add_run(self, plan, stay, 1, LAYER_WHOLE);
}

/* Rack in assets/rack_map.js describes this. */
static void append_rack(text *out, const rack_chart *self, int index, const char *name)
{
    text_printf(out, "%s{\"gpus\":%d,\"name\":", index ? "," : "", self->rows[index].gpus);
    html_append_json(out, name_shortened(name).string);
    for (layer each = 0; each < LAYERS; each++) {
        double *means = series_means(self->rows[index].up_to[each]);
        text_append(out, each ? "," : ",\"layers\":[");
        means_append_json(out, means, self->grid.count);
        free(means);
    }
    text_append(out, "]}");
}

static const char *row_name(const rack_chart *self, int index)
{
    return names_get(&self->site->topology.block_names, index * self->racks_per_row);
}

static void draw_chart(text *out, const rack_chart *self)
{
    text_printf(out, "<figure class=\"rack-map\" style=\"--height:%dpx\">\n",
                max_int(MIN_CHART_HEIGHT, self->row_count * ROW_PIXELS));
    text_append(out, "<figcaption><ul class=\"legend\">");
    for (layer each = 0; each < LAYERS; each++)
        html_legend_entry(out, layers[each].shade, layers[each].name);
    text_append(out, "</ul></figcaption>\n");
    text members = time_plot_begin("GPUs held in each rack over time", self->grid.whole);
    text_printf(&members, ",\"step\":%.15g,\"rows\":%d,\"layers\":[",
                (double)self->grid.step / SECOND, self->row_count);
    for (layer each = 0; each < LAYERS; each++)
        text_printf(&members, "%s{\"name\":\"%s\",\"color\":%d}", each ? "," : "",
                    layers[each].name, (int)layers[each].shade);
    text_append(&members, "],\"levels\":[");
    for (int i = 0; i < self->row_count; i++)
        chart_level_append_json(&members, i, row_name(self, i));
    text_append(&members, "],\"racks\":[");
    for (int i = 0; i < self->row_count; i++)
        append_rack(&members, self, i, row_name(self, i));
    text_append(&members, "]");
    time_plot_finish(out, "rack-map", &members);
    text_append(out, "</figure>\n");
}

static void append_panel(text *out, const replay_view *view, const policy_result *entry)
{
    html_panel_open(out, entry->name);
    if (entry->plan.spans.count == 0) {
        html_remark(out, "There is no chart for “%s”, which does not say which GPUs it used.",
                    entry->name);
        html_panel_close(out);
        return;
    }
    rack_chart chart;
    rack_chart_init(&chart, view);
    add_runs(&chart, view->setting, &entry->plan);
    draw_chart(out, &chart);
    html_remark(out, "Each value is a mean over %s.", duration_exact(chart.grid.step).string);
    if (chart.racks_per_row > 1)
        html_remark(out, "A row sums up %d neighbouring racks, and is named for the first.",
                    chart.racks_per_row);
    html_panel_close(out);
    rack_chart_free(&chart);
}

void html_racks_section(text *out, const replay_view *view)
{
    if (view->setting->site->topology.blocks.count == 0)
        return;
    html_section_open(out, "racks", "Every rack over time",
                      "Each row is a rack, filled as far as its GPUs were held. A split job "
                      "crosses more racks’ edges than block rules would allow.");
    ARRAY_EACH (entry, &view->results->policies)
        append_panel(out, view, entry);
    html_section_close(out);
}
