/* The report's GPU-by-time charts, and the cells for the runs that its index of jobs lacks. */
#include "report/replay/html_sections.h"

#include "base/arithmetic.h"
#include "report/html/gpu_chart.h"
#include "report/html/html_scripts.h"

static bool has_placements(const replay_view *view, int index)
{
    return view->results->policies.items[index].plan.spans.count > 0 &&
           view->setting->site->gpus > 0;
}

static void append_legend(text *out, const replay_view *view, const schedule *plan)
{
    bool preempted = false;
    bool failed = false;
    ARRAY_EACH (stay, &plan->stretches) {
        preempted |= stay->outcome == OUTCOME_PREEMPTED;
        failed |= stay->outcome == OUTCOME_NODE_FAILED;
    }
    text_append(out, "<figcaption><ul class=\"legend\">");
    for (color category = COLOR_FIRST_CATEGORY; category <= COLOR_OTHER; category++)
        if (replay_view_color_name(view, category))
            html_legend_entry(out, category, replay_view_color_name(view, category));
    if (preempted)
        text_append(out, "<li><i class=\"preempted\"></i>preempted</li>");
    if (failed)
        text_append(out, "<li><i class=\"failed\"></i>node failed</li>");
    text_append(out, "</ul></figcaption>\n");
}

static void append_panel(text *out, const replay_view *view, int index)
{
    const policy_result *entry = &view->results->policies.items[index];
    html_panel_open(out, entry->name);
    if (has_placements(view, index)) {
        text_printf(out, "<figure style=\"--height:%dpx\">\n",
                    gpu_chart_height(view->setting->site));
        append_legend(out, view, &entry->plan);
        gpu_chart_draw(out, view->setting->site, view->shown, index);
        text_append(out, "</figure>\n");
    } else {
        html_remark(out, "There is no chart for “%s”, which does not say which GPUs it used.",
                    entry->name);
    }
    html_panel_close(out);
}

void html_gpus_section(text *out, const replay_view *view)
{
    int maps = 0;
    for (int index = 0; index < view->results->policies.count; index++)
        maps += has_placements(view, index);
    if (maps == 0)
        return;
    html_section_open(out, "placements", "Every GPU over time",
                      "Each row is a GPU, and each block is a run in its account’s colour.");
    html_hint(out, "Drag across the chart to zoom in on small runs and preemptions. Point at a "
                   "block for its job, and click for all that job’s runs.");
    for (int index = 0; index < view->results->policies.count; index++)
        append_panel(out, view, index);
    html_section_close(out);
}

/* ---- Cells ---- */

typedef struct {
    const replay_view *view;
    const schedule *plan;
    gpu_cells *cells;
    gpu_ranges ranges; /* scratch */
} cell_filler;

static void add_to_cells(cell_filler *self, const stretch *stay, color category, bool is_drawn)
{
    period shown = self->view->shown;
    if (stay->start >= shown.end || stay->end <= shown.begin)
        return;
    bool cut_short = stay->outcome == OUTCOME_PREEMPTED || stay->outcome == OUTCOME_NODE_FAILED;
    gpu_ranges_find(&self->ranges, self->view->setting->site, self->plan, stay);
    ARRAY_EACH (range, &self->ranges) {
        gpu_block block = {*range, max_i64(stay->start, shown.begin),
                           min_i64(stay->end, shown.end)};
        if (is_drawn)
            gpu_cells_cover(self->cells, block);
        else
            gpu_cells_add(self->cells, block, category);
        if (!is_drawn && cut_short && range == self->ranges.items)
            gpu_cells_interrupt(self->cells, block);
    }
}

static void append_cells(text *out, const replay_view *view, const schedule *plan,
                         const job_index *jobs)
{
    const cluster *site = view->setting->site;
    cell_filler filler = {view, plan, .cells = gpu_chart_create_cells(site, view->shown)};
    ARRAY_EACH (stay, &plan->stretches)
        add_to_cells(&filler, stay, replay_view_account_color(view, replay_view_payer(view, stay)),
                     jobs->kept[stay->job]);
    ARRAY_EACH (stay, &plan->replicas)
        add_to_cells(&filler, stay, SERVICES_COLOR, jobs->with_replicas);
    gpu_chart_append_cells(out, site, filler.cells);
    gpu_cells_destroy(filler.cells);
    ARRAY_FREE(&filler.ranges);
}

void html_gpus_pack(text *out, const replay_view *view, const job_index *jobs)
{
    bool is_whole = jobs->count == view->setting->history->jobs.count && jobs->with_replicas;
    text json = {0};
    for (int index = 0; index < view->results->policies.count; index++) {
        text_append(&json, index ? "," : "[");
        if (is_whole || !has_placements(view, index))
            text_append(&json, "null");
        else
            append_cells(&json, view, &view->results->policies.items[index].plan, jobs);
    }
    text_append(&json, "]");
    html_packed_json(out, "cells-data", &json);
}
