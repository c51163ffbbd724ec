/* The report's worst cases under each policy, and its links to an account, a week or a job. */
#include "report/replay/html_sections.h"

#include "report/html/html_escape.h"
#include "report/html/html_lead.h"
#include "report/measures/measures.h"

static const char *policy_at(const replay_view *view, int index)
{
    return view->results->policies.items[index].name;
}

static void link_account(text *out, const replay_view *view, int index, account_id leaf)
{
    html_link(out, replay_view_account_name(view, leaf), "policy=%s&amp;account=%d",
              policy_at(view, index), leaf);
}

void html_link_job(text *out, const replay_view *view, int index, int job, const char *label)
{
    html_link(out, label ? label : view->setting->history->jobs.items[job].id,
              "policy=%s&amp;job=%d", policy_at(view, index), job);
}

static bool is_worst_account(const measure *what)
{
    return what->offset == offsetof(scores, owed_delivered_worst);
}

bool html_has_extreme(const replay_view *view, const measure *what, int index)
{
    if (is_worst_account(what))
        return view->extremes[index].worst_account != NONE;
    return what->offset == offsetof(scores, total_wait) && what->figure == FIGURE_MAX &&
           view->extremes[index].longest_wait != NONE;
}

void html_link_extreme(text *out, const replay_view *view, const measure *what, int index)
{
    if (is_worst_account(what)) {
        link_account(out, view, index, view->extremes[index].worst_account);
    } else {
        text_append(out, "job ");
        html_link_job(out, view, index, view->extremes[index].longest_wait, NULL);
    }
}

static void link_week(text *out, const replay_view *view, int index, account_id leaf, int week)
{
    text label = text_formatted("week %d", week);
    html_link(out, text_string(&label), "policy=%s&amp;account=%d&amp;week=%d",
              policy_at(view, index), leaf, week);
    text_free(&label);
}

static void append_worst_account(text *out, const replay_view *view, int index,
                                 const account_history *history)
{
    account_id leaf = view->extremes[index].worst_account;
    const scores *of = &view->results->policies.items[index].scores;
    text_append(out, "<dt>Worst-served account</dt><dd>");
    if (leaf == NONE) {
        text_append(out, "None got less than it was owed.</dd>\n");
        return;
    }
    link_account(out, view, index, leaf);
    text_append(out, " got ");
    html_append_text(out,
                     measure_format(UNIT_RATIO, of->accounts.items[leaf].owed_delivered).string);
    text_append(out, " of the time that it was owed.");
    week_balance worst = account_history_worst_week(history, index, leaf);
    if (worst.week > 0) {
        text_append(out, " It went shortest in ");
        link_week(out, view, index, leaf, worst.week);
        text_printf(out, ", with %s of %s GPU-hours.", measure_format(UNIT_HOURS, worst.got).string,
                    measure_format(UNIT_HOURS, worst.owed).string);
    }
    text_append(out, "</dd>\n");
}

/* "Job 7, of vision, which arrived in week 2" */
static void introduce_job(text *out, const replay_view *view, int index, int job)
{
    account_id payer = view->setting->terms.items[job].account;
    int week = replay_view_week(view, view->lives[index][job].ready);
    text_append(out, "Job ");
    html_link_job(out, view, index, job, NULL);
    text_append(out, ", of ");
    link_account(out, view, index, payer);
    if (week > 0) {
        text_append(out, ", arrived in ");
        link_week(out, view, index, payer, week);
        text_append(out, " and");
    } else {
        text_append(out, ",");
    }
}

static void append_panel(text *out, const replay_view *view, int index,
                         const account_history *history)
{
    const policy_extremes *worst = &view->extremes[index];
    html_panel_open(out, policy_at(view, index));
    text_append(out, "<dl class=\"terms\">\n");
    append_worst_account(out, view, index, history);
    text_append(out, "<dt>Longest wait</dt><dd>");
    if (worst->longest_wait == NONE) {
        text_append(out, "No job waited.");
    } else {
        introduce_job(out, view, index, worst->longest_wait);
        text_printf(out, " waited %s.",
                    duration_rough(view->lives[index][worst->longest_wait].queued).string);
    }
    text_append(out, "</dd>\n");
    if (worst->most_runs != NONE) {
        text_append(out, "<dt>Most runs</dt><dd>");
        introduce_job(out, view, index, worst->most_runs);
        text_printf(out, " ran %s times.</dd>\n", number_grouped(worst->run_count, 0).string);
    }
    text_append(out, "</dl>\n");
    html_panel_close(out);
}

void html_extremes_section(text *out, const replay_view *view, const account_history *history)
{
    html_section_open(out, "extremes", "Who fared worst",
                      "Each name leads to what lies behind the figure.");
    for (int index = 0; index < view->results->policies.count; index++)
        append_panel(out, view, index, history);
    html_section_close(out);
}
