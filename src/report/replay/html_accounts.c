/* The report's accounts: what each was owed and got. assets/account_views.js adds charts and links.
 */
#include "report/replay/html_sections.h"

static void append_hours(text *out, double hours)
{
    html_cell(out, number_grouped(hours, hours < 100 ? 1 : 0).string);
}

static void append_longest_wait(text *out, const replay_view *view, int index, account_id leaf)
{
    const scores *of = &view->results->policies.items[index].scores;
    number_label wait = measure_format(
        UNIT_SECONDS, measure_of_spread(&of->accounts.items[leaf].total_wait, FIGURE_MAX));
    int job = view->extremes[index].longest_wait_in[leaf];
    text_append(out, "<td>");
    if (job == NONE)
        text_append(out, wait.string);
    else
        html_link_job(out, view, index, job, wait.string);
    text_append(out, "</td>");
}

static void append_row(text *out, const replay_view *view, int index, account_id leaf,
                       bool with_unallocated)
{
    const account_scores *result =
        &view->results->policies.items[index].scores.accounts.items[leaf];
    html_row_open(out, replay_view_account_name(view, leaf));
    measure_append_cell(out, UNIT_RATIO, result->share);
    append_hours(out, result->owed_gpu_hours);
    html_element(out, leaf == view->extremes[index].worst_account ? "td class=\"worst\"" : "td",
                 measure_format(UNIT_RATIO, result->owed_delivered).string);
    append_hours(out, result->got_gpu_hours);
    if (with_unallocated)
        append_hours(out, result->unallocated_gpu_hours);
    append_longest_wait(out, view, index, leaf);
    measure_append_cell(out, UNIT_SECONDS, measure_of_spread(&result->total_wait, FIGURE_MEAN));
    html_cell(out, number_grouped(result->jobs, 0).string);
    measure_append_cell(out, UNIT_COUNT, measure_of_count(result->preemptions));
    html_row_close(out);
}

static void append_panel(text *out, const replay_view *view, int index, const int_array *listed)
{
    const policy_result *entry = &view->results->policies.items[index];
    bool with_unallocated = false;
    ARRAY_EACH (leaf, listed)
        with_unallocated |= entry->scores.accounts.items[*leaf].unallocated_gpu_hours > 0;
    html_panel_open(out, entry->name);
    html_table_open(out, "accounts");
    HTML_HEADINGS(out, "Account", "Budget", "Owed", "Delivered", "Got",
                  with_unallocated ? "Unallocated" : NULL, "Longest wait", "Mean wait", "Jobs",
                  "Preemptions");
    ARRAY_EACH (leaf, listed)
        append_row(out, view, index, *leaf, with_unallocated);
    html_table_close(out);
    text_append(out, "<h4>GPUs wanted, held and owed</h4>\n<div class=\"multiples\"></div>\n");
    html_panel_close(out);
}

void html_accounts_section(text *out, const replay_view *view)
{
    html_section_open(out, "accounts", "What each account got",
                      "At each moment an account is owed the lesser of its demand and its budget, "
                      "which is a part of the cluster. Owed and got are in GPU-hours. Delivered is "
                      "the part of what it was owed that it got in the same week.");
    int_array listed = replay_view_featured(view, MAX_LISTED_ACCOUNTS);
    for (int index = 0; index < view->results->policies.count; index++)
        append_panel(out, view, index, &listed);
    html_remark(out, "An account goes short where it holds less than the dashed line. What it "
                     "wanted may run off the top; pick it out to see all of it.");
    if (view->leaves.count > MAX_CHARTED_ACCOUNTS)
        html_remark(out,
                    "Of %s accounts, the table has %d and the charts have %d: those that fared "
                    "worst under any policy, and those that asked for the most GPU time.",
                    number_grouped(view->leaves.count, 0).string, listed.count,
                    MAX_CHARTED_ACCOUNTS);
    ARRAY_FREE(&listed);
    html_section_close(out);
}
