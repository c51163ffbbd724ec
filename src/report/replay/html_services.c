/* The report's charts of each service: its demand, and the GPUs that each policy gave it. */
#include "report/replay/html_sections.h"

#include "base/arithmetic.h"
#include "base/notation/time_text.h"
#include "replay/scores/service_trace.h"
#include "report/html/line_chart.h"
#include "report/measures/measures.h"

enum { MAX_STEPS = 340, MAX_CHARTS = 12, MAX_LISTED = 100 };

/* Over months a day's rise and fall would be averaged away. */
static period period_to_chart(const replay_view *view, const service *terms)
{
    period charted = view->scored;
    duration longest =
        terms->follows_traffic ? WEEK : terms->step * max_int(terms->demand.count, MAX_STEPS);
    charted.end = min_i64(charted.end, charted.begin + longest);
    return charted;
}

static double *measure_service(const replay_view *view, const schedule *plan, int index,
                               time_grid grid, bool demand)
{
    series *sum = series_create(grid);
    service_trace trace =
        service_trace_begin(view->setting->site, plan, index, grid.whole.begin, grid.whole.end);
    while (service_trace_next(&trace))
        series_add(sum, trace.from, trace.until, demand ? trace.wanted : trace.held);
    double *means = series_means(sum);
    series_destroy(sum);
    return means;
}

static void draw_service(text *out, const replay_view *view, int index)
{
    const service *terms = &view->setting->site->services.items[index];
    time_grid grid = time_grid_over(period_to_chart(view, terms), MAX_STEPS);
    ARRAY(chart_line) lines = {0};
    ARRAY(double *) means = {0};
    ARRAY_PUSH(&means, measure_service(view, &(schedule){0}, index, grid, true));
    ARRAY_PUSH(&lines, (chart_line){"demand", COLOR_REFERENCE, LINE_FILLED, means.items[0]});
    for (int i = 0; i < view->results->policies.count; i++) {
        const policy_result *entry = &view->results->policies.items[i];
        if (entry->scores.services.count == 0)
            continue;
        ARRAY_PUSH(&means, measure_service(view, &entry->plan, index, grid, false));
        ARRAY_PUSH(&lines, (chart_line){entry->name, replay_view_policy_color(view, i), LINE_PLAIN,
                                        *ARRAY_LAST(&means)});
    }
    text title = text_formatted("GPUs of %s, over the first %s", terms->name,
                                duration_rough(grid.whole.end - grid.whole.begin).string);
    line_chart_draw(out, &(line_chart){text_string(&title), "", grid, lines.items, lines.count,
                                       .shaded_from = NEVER});
    text_free(&title);
    ARRAY_EACH (each, &means)
        free(*each);
    ARRAY_FREE(&means);
    ARRAY_FREE(&lines);
}

static void append_row(text *out, const char *name, const policy_result *entry, int index)
{
    const service_scores *of = &entry->scores.services.items[index];

    html_row_open(out, name);
    html_cell(out, entry->name);
    measure_append_cell(out, UNIT_HOURS, of->demand_gpu_hours);
    measure_append_cell(out, UNIT_HOURS, of->held_gpu_hours);
    measure_append_cell(out, UNIT_HOURS, of->shortfall_gpu_hours);
    measure_append_cell(out, UNIT_FINE_RATIO, of->unmet_demand);
    html_row_close(out);
}

static void append_table(text *out, const replay_view *view)
{
    const cluster *site = view->setting->site;
    html_table_open(out, "services");
    HTML_HEADINGS(out, "Service", "Policy", "Demand", "Held", "Short", "Unmet");
    for (int index = 0; index < min_int(site->services.count, MAX_LISTED); index++)
        ARRAY_EACH (entry, &view->results->policies)
            if (entry->scores.services.count > 0)
                append_row(out, site->services.items[index].name, entry, index);
    html_table_close(out);
    html_remark(out, "In GPU-hours, from the first submission to the last.");
}

void html_services_section(text *out, const replay_view *view)
{
    int count = view->setting->site->services.count;
    if (count == 0)
        return;
    html_section_open(
        out, "services", "Services",
        "The shaded area is what a service needed, and each line what it held. A gap "
        "above the area is GPUs that sat idle; the baselines hold the peak throughout.");
    for (int index = 0; index < count && index < MAX_CHARTS; index++)
        draw_service(out, view, index);
    append_table(out, view);
    if (count > MAX_CHARTS)
        html_remark(out, "Of %d services, the first %d have charts and the first %d are listed.",
                    count, MAX_CHARTS, min_int(count, MAX_LISTED));
    html_section_close(out);
}
