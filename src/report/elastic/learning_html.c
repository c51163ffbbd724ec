/* The results of `mete elastic learn` as a page: the estimates as they moved, and the policy. */
#include <math.h>

#include "base/arithmetic.h"
#include "base/notation/quantity.h"
#include "base/plural.h"
#include "report/assets.h"
#include "report/elastic/elastic_outputs.h"
#include "report/html/chart_axes.h"
#include "report/html/html_lead.h"
#include "report/html/html_page.h"
#include "report/html/html_scripts.h"

enum { PLOT_SIZE = 4000, P_LEVELS = 5, MAX_LABELS = 8, MAX_CELLS_ACROSS = 48, MAX_WINDOWS = 500 };

/* The half-width of a band, in standard errors. */
#define BAND 2.0

static color color_of(int class)
{
    return COLOR_FIRST_SERIES + class;
}

static void open_figure(text *out, const char *css_class, const char *title)
{
    text_printf(out, "<figure class=\"%s\">\n<figcaption><b>%s</b><ul class=\"legend\">", css_class,
                title);
    html_legend_entry(out, color_of(0), "Class 1");
    html_legend_entry(out, color_of(1), "Class 2");
    text_append(out, "</ul></figcaption>\n");
    chart_open(out, title);
}

static void close_figure(text *out, const char *across)
{
    chart_plot_close(out);
    chart_close(out);
    text_printf(out, "<p class=\"across\">%s</p>\n</figure>\n", across);
}

static void append_heading(text *out, const learning_plan *plan)
{
    const division_problem *problem = &plan->problem;
    html_header_open(out, "mete elastic learn", "Two classes on %d GPU%s", problem->gpus,
                     plural(problem->gpus));
    html_fact(out, "Curve", "%s", speedup_law_name(problem->model));
    html_fact(out, "Load", "%.4g%%", 100 * division_load(problem));
    html_fact(out, "Class 1", "%.4g%% of jobs", 100 * problem->mix);
    html_fact(out, "Window", "%s departures", number_grouped(plan->window, 0).string);
    html_fact(out, "Memory", plan->memory == REMEMBER_ALL ? "all windows" : "the last window");
    html_header_close(out);
}

static void append_lead(text *out, const learning_plan *plan, const learning_result *result)
{
    report_lead lead = {0};
    learning_summarise(result, &lead.finding);
    text_printf(&lead.costs,
                "Learning took %s departures, in %s. Until the estimates settle, the GPUs are "
                "divided by wrong ones, which the figures above leave out.",
                number_grouped(plan->departures, 0).string,
                number_counted(result->steps.count, "window").string);
    text_printf(
        &lead.assumptions,
        "The jobs are simulated: they arrive at random, have exponential sizes, and change "
        "width at no cost. Each class follows the %s curve, of which the learner lacks only "
        "p.",
        speedup_law_name(plan->problem.model));
    html_lead(out, &lead);
}

/* The windows that are drawn, each of which stands for any that are skipped before it. */
static int shown_count(const learning_result *result)
{
    return min_int(result->steps.count, MAX_WINDOWS);
}

static const learning_step *shown_step(const learning_result *result, int index)
{
    return &result->steps.items[(index + 1LL) * result->steps.count / shown_count(result) - 1];
}

static int shown_begin(const learning_result *result, int index)
{
    return index > 0 ? shown_step(result, index - 1)->departures : 0;
}

/* A level stretch of a path, which must have been begun. */
static void append_stretch(text *out, const learning_plan *plan, int from, int to, double p)
{
    double across = (double)PLOT_SIZE / plan->departures;
    text_printf(out, " %.0f %.0f %.0f %.0f", from * across, PLOT_SIZE * (1 - p), to * across,
                PLOT_SIZE * (1 - p));
}

/* Each estimate, moved by so many standard errors, across the window that gave it. */
static void append_stairs(text *out, const learning_plan *plan, const learning_result *result,
                          int class, double errors)
{
    bool backwards = errors < 0;
    for (int i = 0; i < shown_count(result); i++) {
        int index = backwards ? shown_count(result) - 1 - i : i;
        const learning_step *step = shown_step(result, index);
        int begin = shown_begin(result, index);
        double p = step->p.of[class] + errors * fmin(1, step->standard_error.of[class]);
        append_stretch(out, plan, backwards ? step->departures : begin,
                       backwards ? begin : step->departures, fmax(0, fmin(1, p)));
    }
}

static void append_class(text *out, const learning_plan *plan, const learning_result *result,
                         int class)
{
    int shade = (int)color_of(class);
    text_printf(out, "<path class=\"area\" data-color=\"%d\" d=\"M", shade);
    append_stairs(out, plan, result, class, BAND);
    append_stairs(out, plan, result, class, -BAND);
    text_printf(out, "z\"/>\n<path class=\"line\" data-color=\"%d\" d=\"M", shade);
    append_stairs(out, plan, result, class, 0);
    text_printf(out, "\"/>\n<path class=\"line dashed\" data-color=\"%d\" d=\"M", shade);
    append_stretch(out, plan, 0, plan->change_at, plan->problem.p.of[class]);
    text_append(out, "M");
    append_stretch(out, plan, plan->change_at, plan->departures,
                   learning_true_p(plan, plan->departures).of[class]);
    text_append(out, "\"/>\n");
}

/* Clear strips, for the reader to point at. */
static void append_windows(text *out, const learning_plan *plan, const learning_result *result)
{
    double across = (double)PLOT_SIZE / plan->departures;
    for (int i = 0; i < shown_count(result); i++) {
        const learning_step *step = shown_step(result, i);
        int begin = shown_begin(result, i);
        text_printf(out,
                    "<rect class=\"strip\" x=\"%.1f\" width=\"%.1f\" height=\"%d\"><title>After %s "
                    "departures, p is put at %.3f and %.3f</title></rect>\n",
                    begin * across, (step->departures - begin) * across, PLOT_SIZE,
                    number_grouped(step->departures, 0).string, step->p.of[0], step->p.of[1]);
    }
}

static void append_estimates(text *out, const learning_plan *plan, const learning_result *result)
{
    html_section_open(out, "estimates", "How well each class scales",
                      "At p = 0 more GPUs do not help a job, and at 1 it scales perfectly. Solid "
                      "lines are the estimates, with a band of two standard errors on each side. "
                      "Dashed lines are the truth, which the learner does not see.");
    open_figure(out, "estimates", "Estimates of p");
    value_axis_draw(out, (value_axis){.top = 1, .step = 1.0 / P_LEVELS}, "");
    int step = (int)value_axis_reaching(plan->departures, MAX_LABELS).step;
    for (int departures = 0; departures <= plan->departures; departures += step)
        chart_tick(out, (double)departures / plan->departures,
                   number_grouped(departures, 0).string);
    chart_plot_open(out, PLOT_SIZE, PLOT_SIZE);
    for (int class = 0; class < JOB_CLASSES; class ++)
        append_class(out, plan, result, class);
    append_windows(out, plan, result);
    close_figure(out, "Departures");
    if (shown_count(result) < result->steps.count)
        html_remark(out, "The chart has a sample of %d of the windows; --json has all.",
                    MAX_WINDOWS);
    const learning_step *last = ARRAY_LAST(&result->steps);
    for (int class = 0; class < JOB_CLASSES; class ++)
        if (isfinite(last->standard_error.of[class]))
            html_remark(out, "Class %d ends at %.4f, with a standard error of %.4f.", class + 1,
                        last->p.of[class], last->standard_error.of[class]);
    html_section_close(out);
}

static void append_cell(text *out, int gpus, const division *policy, const int jobs[JOB_CLASSES],
                        int x, int y)
{
    double first = division_first_gpus(policy, jobs[0], jobs[1]);
    double lead = 2 * first / gpus - 1;
    text_printf(out,
                "<rect class=\"cells\" data-color=\"%d\" x=\"%d\" y=\"%d\" width=\"1\" "
                "height=\"1\" fill-opacity=\"%.2f\"><title>%d and %d jobs get %.1f and %.1f GPUs"
                "</title></rect>\n",
                (int)color_of(lead < 0), x, y, fabs(lead), jobs[0], jobs[1], first, gpus - first);
}

static void append_policy(text *out, int gpus, const learning_result *result)
{
    html_section_open(out, "policy", "Who gets the GPUs",
                      "A cell has the colour of the class with more GPUs: deep if it has all, and "
                      "blank at half.");
    html_hint(out, "Point at a cell for its split, or use the arrow keys.");
    value_axis axis = value_axis_reaching(fmax(gpus, MAX_LABELS), MAX_LABELS);
    int stride = (int)value_axis_reaching(axis.top, MAX_CELLS_ACROSS).step;
    int cells = (int)axis.top / stride + 1;
    open_figure(out, "policy-map", "Jobs of class 2");
    for (int jobs = 0; jobs <= (int)axis.top; jobs += (int)axis.step) {
        double along = ((double)jobs / stride + 0.5) / cells;
        chart_level(out, 1 - along, number_grouped(jobs, 0).string);
        chart_tick(out, along, number_grouped(jobs, 0).string);
    }
    chart_plot_open(out, cells, cells);
    for (int x = 0; x < cells; x++)
        for (int y = x == 0; y < cells; y++)
            append_cell(out, gpus, result->policy, (int[]){x * stride, y * stride}, x,
                        cells - 1 - y);
    close_figure(out, "Jobs of class 1");
    html_section_close(out);
}

void learning_html_write(FILE *out, const learning_plan *plan, const learning_result *result)
{
    text page = {0};
    html_page_open(&page, "mete elastic learn");
    append_heading(&page, plan);
    append_lead(&page, plan, result);
    append_estimates(&page, plan, result);
    append_policy(&page, plan->problem.gpus, result);
    HTML_SCRIPTS(&page, asset_marks_js);
    html_page_write(&page, out);
}
