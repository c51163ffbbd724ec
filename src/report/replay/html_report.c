/* Puts a replay's report together: the heading, the comparison, then the sections of charts. */
#include "report/replay/replay_outputs.h"

#include <string.h>

#include "base/notation/time_text.h"
#include "base/path.h"
#include "formats/workload_file.h"
#include "report/html/html_escape.h"
#include "report/measures/measures.h"
#include "report/replay/html_sections.h"

/* The GPU charts come last, and take what the rest of the page leaves of this. */
enum { BODY_BYTES = 4800 * 1000 };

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
    html_header_close(out);
}

static void append_measure(text *out, const comparison *results, const measure *row)
{
    text_append(out, "<tr><th scope=\"row\">");
    html_append_text(out, row->label);
    text_append(out, " <small>");
    html_append_text(out, row->explanation);
    text_append(out, "</small></th>");
    ARRAY_EACH (entry, &results->policies)
        html_element(out, measure_is_best(row, results, entry) ? "td class=\"best\"" : "td",
                     measure_label(row, &entry->scores).string);
    html_row_close(out);
}

static void append_scores(text *out, const replay_view *view)
{
    const comparison *results = view->results;
    html_table_open(out, "scores");
    text_append(out, "<thead><tr><th></th>");
    for (int i = 0; i < results->policies.count; i++) {
        text_printf(out, "<th scope=\"col\" data-color=\"%d\">",
                    (int)replay_view_policy_color(view, i));
        html_append_name(out, results->policies.items[i].name);
        text_append(out, "</th>");
    }
    text_append(out, "</tr></thead>\n");
    for (int i = 0; i < headline_measure_count; i++)
        if (measure_applies(&headline_measures[i], results))
            append_measure(out, results, &headline_measures[i]);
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
        {"mete", "serves accounts by their shares, and fills the gaps with other work."},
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
        text_printf(out, "<h4>What the replay assumes</h4>\n<ul class=\"assumptions\">\n%s</ul>\n",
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

void html_report_write(FILE *out, const comparison *results)
{
    replay_view *view = replay_view_create(results);
    text page = {0};
    html_page_open(&page, "%s · mete replay",
                   name_shortened(source_name(results->setting->history)).string);
    append_heading(&page, view);
    append_comparison(&page, view);
    html_contributions_section(&page, results);
    html_timeline_section(&page, view);
    html_services_section(&page, view);
    html_waits_section(&page, view);
    html_domains_section(&page, view);
    html_accounts_section(&page, view);
    html_racks_section(&page, view);
    html_placements_section(&page, view, page.length < BODY_BYTES ? BODY_BYTES - page.length : 0);
    html_page_write(&page, out);
    replay_view_destroy(view);
}
