/* The report's charts of occupancy and of the queue, with a line for each policy. */
#include "report/replay/html_sections.h"

#include "base/arithmetic.h"
#include "base/notation/time_text.h"
#include "replay/scores/service_trace.h"
#include "report/html/line_chart.h"

enum { MAX_STEPS = 2400, MAX_SHOWN_STEPS = 240 };

typedef enum { GPUS_HELD, JOBS_WAITING, GPUS_WAITING } quantity;

/* A policy's replay stops with its last job, while the chart goes on for the slowest policy. From
 * then on a service has no rival, and is drawn with what it wants, up to the most that it held. */
static void add_demand_met(const replay_view *view, const schedule *plan, series *sum)
{
    const cluster *site = view->setting->site;
    instant stopped = view->shown.begin;
    ARRAY_EACH (stay, &plan->stretches)
        stopped = max_i64(stopped, stay->end);
    ARRAY_EACH (stay, &plan->replicas)
        stopped = max_i64(stopped, stay->end);
    for (int index = 0; index < site->services.count; index++) {
        service_trace trace =
            service_trace_begin(site, plan, index, view->shown.begin, view->shown.end);
        int most_held = 0;
        while (service_trace_next(&trace)) {
            most_held = max_int(most_held, trace.held);
            series_add(sum, trace.from, min_i64(trace.until, stopped), trace.met);
            series_add(sum, max_i64(trace.from, stopped), trace.until,
                       min_int(trace.wanted, most_held));
        }
    }
}

/* The waits that no run ended. */
static void add_unended_waits(const replay_view *view, int index, quantity what, series *sum)
{
    const workload *history = view->setting->history;
    for (int i = 0; i < history->jobs.count; i++) {
        const job_life *life = &view->lives[index][i];
        if (life->wanted_until == NEVER)
            series_add(sum, life->end, view->shown.end,
                       what == JOBS_WAITING ? 1 : experiment_gpus_asked(view->setting, i));
    }
    ARRAY_EACH (wait, &view->setting->unserved)
        series_add(sum, wait->from, min_i64(wait->until, view->scored.end),
                   what == JOBS_WAITING ? 1 : wait->gpus);
}

static double *measure_over_time(const replay_view *view, int index, time_grid grid, quantity what)
{
    const schedule *plan = &view->results->policies.items[index].plan;
    series *sum = series_create(grid);
    for (int i = 0; i < plan->stretches.count; i++) {
        const stretch *stay = &plan->stretches.items[i];
        if (what == GPUS_HELD)
            series_add(sum, stay->start, stay->end, experiment_gpus_held(view->setting, stay));
        else
            series_add(sum, view->ready_at[index][i], stay->start,
                       what == JOBS_WAITING ? 1 : experiment_gpus_asked(view->setting, stay->job));
    }
    if (what == GPUS_HELD)
        add_demand_met(view, plan, sum);
    else
        add_unended_waits(view, index, what, sum);
    double *means = series_means(sum);
    for (int step = 0; what == GPUS_HELD && step < grid.count; step++)
        means[step] *= 100.0 / max_int(1, view->setting->site->devices);
    series_destroy(sum);
    return means;
}

static void draw_quantity(text *out, const replay_view *view, quantity what, const char *title)
{
    int count = view->results->policies.count;
    time_grid grid = time_grid_over(view->shown, MAX_STEPS);
    chart_line *lines = memory_zeroed(count, sizeof *lines);
    double **means = memory_zeroed(count, sizeof *means);
    for (int i = 0; i < count; i++) {
        means[i] = measure_over_time(view, i, grid, what);
        lines[i] = (chart_line){.name = view->results->policies.items[i].name,
                                .shade = replay_view_policy_color(view, i),
                                .means = means[i]};
    }
    line_chart_draw(out, &(line_chart){.title = title,
                                       .unit = what == GPUS_HELD ? "%" : "",
                                       .grid = grid,
                                       .lines = lines,
                                       .line_count = count,
                                       .reach = what == GPUS_HELD ? 100 : 0,
                                       .shaded_from = view->scored.end,
                                       .max_shown_steps = MAX_SHOWN_STEPS,
                                       .linked_weeks = view->weeks});
    for (int i = 0; i < count; i++)
        free(means[i]);
    free(means);
    free(lines);
}

void html_timeline_section(text *out, const replay_view *view)
{
    html_section_open(out, "timeline", "Occupancy and the queue",
                      "How full the cluster was, and how much work was waiting for it. A job waits "
                      "from its submission to its first start, and again between its runs. Lines "
                      "that agree hide each other.");
    html_hint(out, "Point at a name to pick out its line. Drag across a chart to zoom in, and "
                   "click for that week’s accounts and jobs.");
    draw_quantity(out, view, GPUS_HELD,
                  view->setting->site->services.count
                      ? "GPUs in use, by jobs and by demand that is met"
                      : "GPUs in use");
    draw_quantity(out, view, JOBS_WAITING, "Jobs waiting");
    draw_quantity(out, view, GPUS_WAITING, "GPUs waited for");
    html_remark(out, "Each value is a mean over %s or more. %s%s%s",
                duration_exact(time_grid_over(view->shown, MAX_STEPS).step).string,
                view->shown.dated ? "" : "Time is counted from the beginning of the period. ",
                view->setting->site->services.count
                    ? "After a policy’s last job, services are taken to get what they need. "
                    : "",
                view->scored.end < view->shown.end
                    ? "The shaded part follows the scored period, and does not count towards "
                      "occupancy or what accounts were owed."
                    : "");
    html_section_close(out);
}
