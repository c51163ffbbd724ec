/* The report's domains: how closely each followed its target, and how long its jobs waited. */
#include "report/replay/html_sections.h"

#include "report/accounting/domain_timeline.h"
#include "report/measures/measures.h"

enum { MAX_ROWS = 100 };

static void append_table(text *out, const account_tree *tree, const scores *result)
{
    html_table_open(out, "accounts");
    text_append(out, "<thead><tr><th>Domain</th><th>Target</th><th>Part of use</th>"
                     "<th>Error, points</th><th>Jobs</th><th>Mean wait</th><th>p90 wait</th>"
                     "<th>Longest wait</th></tr></thead>\n");
    for (name_id id = 0; id < result->domains.count && id < MAX_ROWS; id++) {
        const domain_scores *each = &result->domains.items[id];
        html_row_open(out, names_get(&tree->domain_names, id));
        measure_append_cell(out, UNIT_RATIO, tree->accounts.items[FIRST_DOMAIN + id].target);
        measure_append_cell(out, UNIT_RATIO, each->share);
        measure_append_cell(out, UNIT_POINTS, each->error);
        measure_append_cell(out, UNIT_COUNT, each->total_wait.count);
        measure_append_cell(out, UNIT_SECONDS, measure_of_spread(&each->total_wait, FIGURE_MEAN));
        measure_append_cell(out, UNIT_SECONDS, measure_of_spread(&each->total_wait, FIGURE_P90));
        measure_append_cell(out, UNIT_SECONDS, measure_of_spread(&each->total_wait, FIGURE_MAX));
        html_row_close(out);
    }
    html_table_close(out);
    if (result->domains.count > MAX_ROWS)
        html_remark(out, "%d more domains are not listed.", result->domains.count - MAX_ROWS);
}

/* Over the scored period, since that is what the table covers. */
static void append_charts(text *out, const replay_view *view, const schedule *plan)
{
    statement *facts =
        statement_create(view->setting->site, (grouping){.owner = BY_DOMAIN}, view->scored);
    statement_add_schedule(facts, view->setting, plan);
    json_t *document = statement_close(facts, &(error){0});
    text_append(out, "<h4>Parts of use over time</h4>\n");
    domain_charts_draw(out, json_object_get(document, "targets"));
    json_decref(document);
    statement_destroy(facts);
}

void html_domains_section(text *out, const replay_view *view)
{
    const account_tree *tree = &view->setting->site->accounts;
    if (tree->domains == 0)
        return;
    html_section_open(out, "domains", "Domains and their targets", DOMAIN_CHARTS_INTRODUCTION);
    ARRAY_EACH (each, &view->results->policies) {
        html_panel_open(out, each->name);
        append_table(out, tree, &each->scores);
        append_charts(out, view, &each->plan);
        html_panel_close(out);
    }
    html_section_close(out);
}
