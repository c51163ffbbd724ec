/* Puts a replay's report together: the heading, the comparison, then the sections of charts. */
#include "report/replay/replay_outputs.h"

#include <string.h>

#include "base/notation/time_text.h"
#include "base/path.h"
#include "formats/workload_file.h"
#include "report/assets.h"
#include "report/html/gpu_chart.h"
#include "report/html/html_escape.h"
#include "report/html/html_scripts.h"
#include "report/replay/html_sections.h"

/* The jobs come last, and take what the rest of the page leaves of this. The scripts follow. */
enum { BODY_BYTES = 4700 * 1000 };

static const char *source_name(const workload *history)
{
    return path_last_part(history->source);
}

static void append_heading(text *out, const replay_view *view)
{
    const workload *history = view->setting->history;
    const cluster *site = view->setting->site;
    double gpu_hours = experiment_gpu_hours(view->setting);
    period scored = view->scored;
    html_header_open(out, "mete replay", "%s on %s", name_shortened(source_name(history)).string,
                     number_counted(site->devices, "GPU").string);
    html_fact(out, "Jobs", "%s", number_grouped(history->jobs.count, 0).string);
    html_fact(out, "GPU-hours", "%s", number_grouped(gpu_hours, gpu_hours < 100).string);
    if (scored.dated)
        html_fact(out, "Period", "%.10s to %.10s", date_label(scored.begin).string,
                  date_label(scored.end).string);
    else
        html_fact(out, "Period", "%s", duration_rough(scored.end - scored.begin).string);
    html_fact(out, "Accounts", "%s", number_grouped(view->leaves.count, 0).string);
    if (site->flat)
        html_fact(out, "Cluster", "one pool");
    else
        html_fact(out, "Nodes", "%s", number_grouped(site->nodes.count, 0).string);
    text_append(out, "<div class=\"actions\"><dt>Any job</dt>"
                     "<dd><a href=\"#search=\">Look it up</a></dd></div>\n");
    html_header_close(out);
}

static void append_measure(text *out, const replay_view *view, const measure *row)
{
    text_append(out, "<tr><th scope=\"row\">");
    html_append_text(out, row->label);
    text_append(out, " <small>");
    html_append_text(out, row->explanation);
    text_append(out, "</small></th>");
    for (int i = 0; i < view->results->policies.count; i++) {
        const policy_result *entry = &view->results->policies.items[i];
        text_append(out,
                    measure_is_best(row, view->results, entry) ? "<td class=\"best\">" : "<td>");
        html_append_text(out, measure_label(row, &entry->scores).string);
        if (html_has_extreme(view, row, i)) {
            text_append(out, " <small>");
            html_link_extreme(out, view, row, i);
            text_append(out, "</small>");
        }
        text_append(out, "</td>");
    }
    html_row_close(out);
}

static void append_scores(text *out, const replay_view *view)
{
    const comparison *results = view->results;
    html_table_open(out, "scores");
    text_append(out, "<thead><tr><td></td>");
    for (int i = 0; i < results->policies.count; i++) {
        text_printf(out, "<th scope=\"col\" data-color=\"%d\">",
                    (int)replay_view_policy_color(view, i));
        html_append_name(out, results->policies.items[i].name);
        text_append(out, "</th>");
    }
    text_append(out, "</tr></thead>\n");
    for (int i = 0; i < headline_measure_count; i++)
        if (measure_applies(&headline_measures[i], results))
            append_measure(out, view, &headline_measures[i]);
    html_table_close(out);
}

/* For a reader who was sent the page and has never run mete. */
static void append_glossary(text *out, const comparison *results)
{
    static const struct {
        const char *name, *meaning;
    } known[] = {
        {"recorded", "is what really happened, according to the log."},
        {"fifo", "starts jobs in order of arrival, and lets none pass."},
        {"backfill", "lets a later job pass if that does not delay the first in the queue."},
        {"slurm", "models Slurm's own scheduler, with multifactor priority and backfill."},
        {"mete", "serves accounts by their budgets, and fills the gaps with other work."},
        {"block", "makes a job wait until it fits within the fewest racks."},
        {"tree", "prefers few racks, but starts a job wherever there is room."},
    };
    text_append(out, "<p class=\"remark\">");
    ARRAY_EACH (entry, &results->policies)
        for (int i = 0; i < COUNT_OF(known); i++)
            if (strcmp(entry->name, known[i].name) == 0)
                text_printf(out, "<b>%s</b> %s\n", known[i].name, known[i].meaning);
    text_append(out, "</p>\n");
}

static void append_exclusions(text *out, const comparison *results)
{
    notes excluded = {0};
    measure_explain_exclusions(results, &excluded);
    ARRAY_EACH (sentence, &excluded)
        html_remark(out, "%s", *sentence);
    notes_free(&excluded);
}

static void append_assumptions(text *out, const comparison *results)
{
    const experiment *setting = results->setting;
    text items = {0};
    ARRAY_EACH (sentence, &setting->assumptions)
        html_list_item(&items, *sentence);
    text skipped = {0};
    workload_describe_skipped(setting->history, &skipped);
    if (skipped.length > 0)
        text_printf(&items, "<li>Rows left out: %s.</li>\n", text_string(&skipped));
    text_free(&skipped);
    ARRAY_EACH (sentence, &results->remarks)
        html_list_item(&items, *sentence);
    if (items.length > 0)
        text_printf(out,
                    "<h3 id=\"assumptions\">What the replay assumes</h3>\n<ul "
                    "class=\"assumptions\">\n%s</ul>\n",
                    text_string(&items));
    text_free(&items);
}

static void append_comparison(text *out, const replay_view *view)
{
    html_section_open(out, "comparison", "How the policies compare",
                      "The same jobs on the same cluster, scheduled by each policy. Where the "
                      "policies differ, the best figure is marked.");
    append_scores(out, view);
    append_exclusions(out, view->results);
    append_glossary(out, view->results);
    append_assumptions(out, view->results);
    html_section_close(out);
}

/* The one switch, which stays in sight above all the panels that it chooses between. */
static void open_switch(text *out, const comparison *results)
{
    text_append(out, "<div>\n<nav class=\"choices\" aria-label=\"The policy that is shown\">");
    ARRAY_EACH (entry, &results->policies)
        html_element(out, "button", entry->name);
    text_append(out, "<a href=\"#search=\">Find a job</a></nav>\n");
}

static void append_by_policy(text *page, const replay_view *view)
{
    account_history *history = account_history_create(view);
    open_switch(page, view->results);
    html_extremes_section(page, view, history);
    html_accounts_section(page, view);
    html_domains_section(page, view);
    html_racks_section(page, view);
    html_gpus_section(page, view);
    account_history_pack(page, history);
    account_history_destroy(history);

    size_t taken = page->length + (size_t)view->results->policies.count * GPU_CHART_CELLS_BYTES;
    job_index jobs = job_index_create(view, taken < BODY_BYTES ? BODY_BYTES - taken : 0);
    html_lookup_section(page, view, &jobs);
    text_printf(page, "</div>\n%s", text_string(&jobs.packed));
    html_gpus_pack(page, view, &jobs);
    job_index_free(&jobs);
}

void html_report_write(FILE *out, const comparison *results)
{
    replay_view *view = replay_view_create(results);
    text page = {0};
    html_page_open(&page, "%s · mete replay",
                   name_shortened(source_name(results->setting->history)).string);
    append_heading(&page, view);
    html_finding_section(&page, view);
    append_comparison(&page, view);
    html_contributions_section(&page, results);
    html_timeline_section(&page, view);
    html_services_section(&page, view);
    html_waits_section(&page, view);
    append_by_policy(&page, view);
    HTML_SCRIPTS(&page, asset_policy_switch_js, asset_replay_data_js, asset_block_map_js,
                 asset_rack_map_js, asset_gpu_map_js, asset_tables_js, asset_account_views_js,
                 asset_job_views_js, asset_lookup_js);
    html_page_write(&page, out);
    replay_view_destroy(view);
}
