/* The results of `mete plan` as a page: the finding, the scores, the grids side by side, and every
 * job. It speaks of time throughout, where a terminal counts steps. */
#include "base/arithmetic.h"
#include "base/keyed_sort.h"
#include "base/notation/time_text.h"
#include "base/path.h"
#include "base/plural.h"
#include "report/assets.h"
#include "report/html/html_escape.h"
#include "report/html/html_lead.h"
#include "report/html/html_page.h"
#include "report/html/html_scripts.h"
#include "report/html/time_plot.h"
#include "report/measures/measures.h"
#include "report/plan/plan_outputs.h"

/* In pixels. */
enum { MAX_ROW_HEIGHT = 28, MAX_GRID_HEIGHT = 704, LABEL_SPACING = 26, AXIS_HEIGHT = 18 };

/* These keep the page under 5 MB. */
enum { GRID_BYTES = 1000 * 1000, JOBS_BYTES = 2000 * 1000, MAX_NAMED_SERVICES = 200 };

static color color_of(const horizon *problem, int owner)
{
    return horizon_job_of(problem, owner) ? COLOR_OTHER : color_of_category(owner);
}

static const char *name_of(const plan_view *view, int owner)
{
    return names_get(&view->problem->names, owner);
}

static const owner_score *score_of(const scored_plan *which, int owner)
{
    return &which->scores.owners.items[owner];
}

static number_label gpu_hours_label(const plan_view *view, int64_t gpu_steps)
{
    return measure_format(UNIT_HOURS, (double)gpu_steps * (double)view->problem->step / HOUR);
}

static void append_heading(text *out, const plan_view *view, const char *name)
{
    const horizon *problem = view->problem;
    html_header_open(out, "mete plan", "%s on %s", name_shortened(name).string,
                     number_counted(problem->gpus, "GPU").string);
    html_fact(out, "Horizon", "%s", plan_time_label(view, problem->steps).string);
    html_fact(out, "Services", "%d", problem->services.count);
    html_fact(out, "Jobs", "%s", number_grouped(problem->jobs.count, 0).string);
    html_header_close(out);
}

/* ---- The lead ---- */

/* Of the jobs that the plan leaves out, the first with the highest priority; or NONE. */
static int worst_left_out(const plan_view *view)
{
    const horizon *problem = view->problem;
    int worst = NONE;
    for (int owner = problem->services.count; owner < horizon_owners(problem); owner++)
        if (score_of(ARRAY_LAST(&view->plans), owner)->verdict != PLAN_INCLUDED &&
            (worst == NONE ||
             horizon_job_of(problem, owner)->priority > horizon_job_of(problem, worst)->priority))
            worst = owner;
    return worst;
}

static void append_left_out(text *out, const plan_view *view)
{
    const scored_plan *chosen = ARRAY_LAST(&view->plans);
    int worst = worst_left_out(view);
    if (worst == NONE) {
        text_append(out, "It leaves no job out.");
        return;
    }
    int displaced = 0;
    for (int owner = 0; owner < horizon_owners(view->problem); owner++)
        displaced += score_of(chosen, owner)->verdict != PLAN_INCLUDED &&
                     score_of(view->plans.items, owner)->verdict == PLAN_INCLUDED;
    text_printf(out, "It leaves out %s",
                number_counted(chosen->scores.jobs_left_out, "job").string);
    if (displaced > 0)
        text_printf(out, ", of which FIFO would run %s", number_grouped(displaced, 0).string);
    text_append(out, chosen->scores.jobs_left_out > 1 ? ". Of those left out, " : ": ");
    html_link(out, name_of(view, worst), "job-%d", worst);
    text_append(out, chosen->scores.jobs_left_out > 1 ? " has the highest priority." : ".");
}

static void append_unmet(text *out, const plan_view *view)
{
    const scored_plan *chosen = ARRAY_LAST(&view->plans);
    if (chosen->scores.unmet_demand == 0) {
        text_append(out, view->problem->services.count ? " All services' demand is met." : "");
        return;
    }
    int worst = 0;
    for (int owner = 1; owner < view->problem->services.count; owner++)
        worst = score_of(chosen, owner)->unmet > score_of(chosen, worst)->unmet ? owner : worst;
    text_printf(out, " Services go short by %s GPU-hours, ",
                gpu_hours_label(view, chosen->scores.unmet_demand).string);
    html_link(out, name_of(view, worst), "grid");
    text_printf(out, " by %s.", gpu_hours_label(view, score_of(chosen, worst)->unmet).string);
}

static void append_lead(text *out, const plan_view *view)
{
    const horizon *problem = view->problem;
    report_lead lead = {0};
    plan_view_summarise(view, &lead.finding);
    text_printf(&lead.finding, " This one is worth %s.",
                number_grouped(ARRAY_LAST(&view->plans)->scores.value, 1).string);
    append_left_out(&lead.costs, view);
    append_unmet(&lead.costs, view);
    text_printf(&lead.assumptions,
                "Each job's work and each service's demand are just as stated, and twice the GPUs "
                "take half the time. Value is priority times the work done or demand met, less %g "
                "times that for demand not met",
                problem->shortfall_penalty);
    if (problem->steps > 1 && horizon_discount(problem, 1) < 1)
        text_printf(&lead.assumptions, "; it falls by %.2g%% every %s",
                    100 * (1 - horizon_discount(problem, 1)), plan_time_label(view, 1).string);
    text_append(&lead.assumptions, ".");
    html_lead(out, &lead);
}

/* ---- Scores ---- */

static void append_score_row(text *out, const plan_view *view, plan_row row)
{
    bool in_hours = row == PLAN_ROW_UNMET || row == PLAN_ROW_IDLE;
    html_row_open(out, !in_hours               ? plan_row_label(row)
                       : row == PLAN_ROW_UNMET ? "Demand unmet, GPU-hours"
                                               : "Held idle by services, GPU-hours");
    ARRAY_EACH (each, &view->plans) {
        int64_t steps = row == PLAN_ROW_UNMET ? each->scores.unmet_demand : each->scores.held_idle;
        html_cell(
            out, (in_hours ? gpu_hours_label(view, steps) : plan_row_cell(view, each, row)).string);
    }
    html_row_close(out);
}

static void append_scores(text *out, const plan_view *view)
{
    html_section_open(out, "comparison", "What the plan is worth",
                      "fifo reserves each service's peak, and takes jobs in order of arrival.");
    html_table_open(out, "scores");
    text_append(out, "<thead><tr><td></td>");
    ARRAY_EACH (each, &view->plans)
        html_column_heading(out, each->policy);
    text_append(out, "</tr></thead>\n<tbody>\n");
    for (plan_row row = 0; row < PLAN_ROWS; row++)
        append_score_row(out, view, row);
    text_append(out, "</tbody>\n");
    html_table_close(out);
    html_section_close(out);
}

/* ---- Grids ---- */

/* Holding in assets/plan_map.js describes this. */
static void append_holding(text *out, const plan_view *view, holding block, bool spare)
{
    const char *kind = horizon_job_of(view->problem, block.owner) ? "job" : "service";
    text_printf(out, "[%d,%d,%d,%d,%d,\"%s\",", block.start, block.end, block.gpu, block.width,
                (int)color_of(view->problem, block.owner), spare ? "spare" : kind);
    html_append_json(out, name_shortened(name_of(view, block.owner)).string);
    text_printf(out, ",%d]", block.owner);
}

/* The largest first, for as long as there is room. Returns how many had none. */
static int append_holdings(text *members, const plan_view *view, const horizon_plan *blocks,
                           bool spare, size_t *room)
{
    scored_list sizes = {0};
    for (int i = 0; i < blocks->count; i++) {
        holding block = blocks->items[i];
        ARRAY_PUSH(&sizes, (scored_item){(double)block.width * (block.end - block.start), i});
    }
    scored_sort(&sizes);
    text escaped = {0};
    int drawn = 0;
    for (; drawn < sizes.count && escaped.length < *room; drawn++) {
        size_t before = members->length;
        text_append(members, members->characters[before - 1] == '[' ? "" : ",");
        append_holding(members, view, blocks->items[sizes.items[drawn].item], spare);
        html_append_text(&escaped, members->characters + before);
    }
    *room = escaped.length < *room ? *room - escaped.length : 0;
    text_free(&escaped);
    ARRAY_FREE(&sizes);
    return blocks->count - drawn;
}

static void append_grid(text *out, const plan_view *view, const scored_plan *which)
{
    const horizon *problem = view->problem;
    int height = min_int(MAX_GRID_HEIGHT, problem->gpus * MAX_ROW_HEIGHT);
    text_printf(out, "<figure style=\"--height:%dpx\"><figcaption><b>%s</b></figcaption>\n",
                height + AXIS_HEIGHT, which->policy);
    text members = time_plot_begin("Who holds each GPU over time",
                                   (period){0, problem->steps * problem->step, false});
    text_printf(&members, ",\"step\":%.15g,\"rows\":%d,\"levels\":[",
                (double)problem->step / SECOND, problem->gpus);
    int stride = 1;
    while (stride * height < LABEL_SPACING * problem->gpus)
        stride *= 2;
    for (int gpu = 0; gpu < problem->gpus; gpu += stride)
        text_printf(&members, "%s[%d,\"%d\"]", gpu ? "," : "", gpu, gpu);
    text_append(&members, "],\"holdings\":[");
    size_t room = GRID_BYTES;
    int omitted = append_holdings(&members, view, &which->plan, false, &room);
    omitted += append_holdings(&members, view, &which->scores.idle, true, &room);
    text_append(&members, "]");
    time_plot_finish(out, "plan-map", &members);
    if (omitted > 0)
        html_remark(out, "The page has no room for %s of the smaller blocks; --grid writes all.",
                    number_grouped(omitted, 0).string);
    text_append(out, "</figure>\n");
}

static void append_grids(text *out, const plan_view *view)
{
    const horizon *problem = view->problem;
    html_section_open(out, "grid", "Who holds which GPU",
                      "GPUs run down and time runs across. Grey blocks are jobs. Colours are "
                      "services, faded where they hold a GPU that they do not use.");
    text_append(out, "<ul class=\"legend\">");
    for (int owner = 0; owner < min_int(problem->services.count, MAX_NAMED_SERVICES); owner++)
        html_legend_entry(out, color_of(problem, owner), name_of(view, owner));
    text_append(out, "</ul>\n<div class=\"grids\">\n");
    ARRAY_EACH (each, &view->plans)
        append_grid(out, view, each);
    text_append(out, "</div>\n");
    if (problem->services.count > CATEGORY_COLORS)
        html_remark(out, "Colours repeat after %d services; point at a block for its name.",
                    CATEGORY_COLORS);
    html_section_close(out);
}

/* ---- Jobs ---- */

static void append_fate(text *out, const plan_view *view, const scored_plan *which, int owner)
{
    const owner_score *got = score_of(which, owner);
    if (got->verdict == PLAN_INCLUDED) {
        text_printf(out, "<td>%s to %s <small>on GPU%s %s</small></td>",
                    plan_time_label(view, got->block.start).string,
                    plan_time_label(view, got->block.end).string, plural(got->block.width),
                    plan_gpus_label(view, which, owner).string);
        return;
    }
    text_append(out, "<td class=\"reason\">Left out: ");
    plan_view_explain(view, which, owner, PLAN_IN_TIME, out);
    text_append(out, "</td>");
}

static void append_job(text *out, const plan_view *view, int owner)
{
    text_printf(out, "<tr id=\"job-%d\">", owner);
    html_element(out, "th scope=\"row\"", name_shortened(name_of(view, owner)).string);
    for (int i = view->plans.count - 1; i >= 0; i--)
        append_fate(out, view, &view->plans.items[i], owner);
    text_printf(out, "<td>%g</td>", horizon_job_of(view->problem, owner)->priority);
    html_cell(out, number_grouped(score_of(ARRAY_LAST(&view->plans), owner)->value, 1).string);
    html_row_close(out);
}

static void append_jobs(text *out, const plan_view *view)
{
    html_section_open(out, "jobs", "The jobs",
                      "When and where each runs, or why it is left out. Time counts from the "
                      "beginning of the plan.");
    html_table_open(out, "planned");
    HTML_HEADINGS(out, "Job", view->plans.count > 1 ? "In the plan" : NULL, "Under fifo",
                  "Priority", "Value");
    size_t limit = out->length + JOBS_BYTES;
    int worst = worst_left_out(view);
    int omitted = 0;
    for (int owner = view->problem->services.count; owner < horizon_owners(view->problem); owner++)
        if (out->length < limit || owner == worst)
            append_job(out, view, owner);
        else
            omitted++;
    html_table_close(out);
    if (omitted > 0)
        html_remark(out, "The page has no room for %s more; --json has all.",
                    number_grouped(omitted, 0).string);
    html_section_close(out);
}

void plan_html_write(FILE *out, const plan_view *view)
{
    const char *name = path_last_part(view->source);
    text page = {0};
    html_page_open(&page, "%s · mete plan", name_shortened(name).string);
    append_heading(&page, view, name);
    append_lead(&page, view);
    append_scores(&page, view);
    append_grids(&page, view);
    if (view->problem->jobs.count > 0)
        append_jobs(&page, view);
    HTML_SCRIPTS(&page, asset_block_map_js, asset_plan_map_js);
    html_page_write(&page, out);
}
