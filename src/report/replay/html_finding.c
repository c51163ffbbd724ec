/* The lead of a replay's report: one policy against the baseline that is nearest to what a site
 * runs today, with all that it does worse. */
#include "report/replay/html_sections.h"

#include <string.h>

#include "report/html/html_escape.h"
#include "report/html/html_lead.h"
#include "report/measures/measures.h"

enum { MAX_GAINS = 3 };

/* The measures that a lead speaks of, by their labels, the weightiest first. */
static const struct {
    const char *label, *phrase;
} spoken[] = {
    {"Unfinished jobs", "the count of unfinished jobs"},
    {"Mean wait", "the mean wait"},
    {"Occupancy", "occupancy"},
    {"Worst account", "the worst-served account’s part of its owed time"},
    {"Longest wait", "the longest wait"},
    {"Unmet demand", "the services' unmet demand"},
    {"Owed time delivered", "the owed time that is delivered"},
    {"Target error, points", "the domains' distance from their targets"},
    {"Mean wait, 32+ GPUs", "the mean wait of large jobs"},
    {"Split jobs", "the count of split jobs"},
};

static const measure *measure_labelled(const char *label)
{
    for (int i = 0; i < headline_measure_count; i++)
        if (strcmp(headline_measures[i].label, label) == 0)
            return &headline_measures[i];
    abort();
}

/* The index of the first of these policies that was replayed, other than `except`; or NONE. */
static int first_of(const comparison *results, int except, const char *const *names, int count)
{
    for (int i = 0; i < count; i++) {
        const policy_result *found = comparison_find(results, names[i]);
        if (found && found - results->policies.items != except)
            return (int)(found - results->policies.items);
    }
    return NONE;
}

static void append_change(text *out, const replay_view *view, int which, int subject, int baseline)
{
    const measure *what = measure_labelled(spoken[which].label);
    const policy_result *entries = view->results->policies.items;
    text_printf(out, "%s (", spoken[which].phrase);
    html_append_text(out, measure_label(what, &entries[subject].scores).string);
    if (html_has_extreme(view, what, subject)) {
        text_append(out, " for ");
        html_link_extreme(out, view, what, subject);
        text_append(out, ",");
    }
    text_append(out, " against ");
    html_append_text(out, measure_label(what, &entries[baseline].scores).string);
    text_append(out, ")");
}

/* Lists at most so many of the measures that changed in this way, and returns how many did. */
static int list_changes(text *out, const replay_view *view, int subject, int baseline,
                        measure_change wanted, int most)
{
    const policy_result *entries = view->results->policies.items;
    int_array changed = {0};
    for (int i = 0; i < COUNT_OF(spoken); i++)
        if (measure_compare(measure_labelled(spoken[i].label), &entries[baseline].scores,
                            &entries[subject].scores) == wanted)
            ARRAY_PUSH(&changed, i);
    int count = changed.count;
    int shown = count < most ? count : most;
    for (int i = 0; i < shown; i++) {
        text_append(out, i == 0 ? "" : i == count - 1 ? " and " : ", ");
        append_change(out, view, changed.items[i], subject, baseline);
    }
    if (shown < count)
        text_printf(out, " and %s", number_counted(count - shown, "other measure").string);
    ARRAY_FREE(&changed);
    return count;
}

static void compare(report_lead *lead, const replay_view *view, int subject, int baseline)
{
    const char *name = view->results->policies.items[subject].name;
    const char *other = view->results->policies.items[baseline].name;
    other = strcmp(other, "recorded") == 0 ? "what was recorded" : other;
    text list = {0};
    if (list_changes(&list, view, subject, baseline, CHANGE_BETTER, MAX_GAINS) > 0)
        text_printf(&lead->finding, "Against %s, %s improves %s.", other, name, text_string(&list));
    else
        text_printf(&lead->finding, "Against %s, %s brings no clear gain.", other, name);
    text_clear(&list);
    if (list_changes(&list, view, subject, baseline, CHANGE_WORSE, COUNT_OF(spoken)) > 0)
        text_printf(&lead->costs, "It worsens %s.", text_string(&list));
    else
        text_printf(&lead->costs,
                    "It is not clearly behind %s in occupancy, waits or time delivered.", other);
    text_free(&list);
}

/* Where the subject loses to the best policy, though not to the baseline. */
static void append_other_losses(text *out, const replay_view *view, int subject, int baseline)
{
    const comparison *results = view->results;
    const scores *own = &results->policies.items[subject].scores;
    for (int which = 0; which < COUNT_OF(spoken); which++) {
        const measure *what = measure_labelled(spoken[which].label);
        if (measure_compare(what, &results->policies.items[baseline].scores, own) == CHANGE_WORSE)
            continue;
        for (int i = 0; i < results->policies.count; i++) {
            const policy_result *other = &results->policies.items[i];
            if (!measure_is_best(what, results, other) ||
                measure_compare(what, &other->scores, own) != CHANGE_WORSE)
                continue;
            text_printf(out, " It is behind %s in ", other->name);
            append_change(out, view, which, subject, i);
            text_append(out, ".");
            break;
        }
    }
}

static void describe_alone(report_lead *lead, const replay_view *view, int subject)
{
    const policy_result *entry = &view->results->policies.items[subject];
    text_printf(&lead->finding, "Under %s, occupancy is ", entry->name);
    html_append_text(&lead->finding, measure_format(UNIT_RATIO, entry->scores.occupancy).string);
    text_printf(
        &lead->finding, ", and the mean wait is %s.",
        measure_format(UNIT_SECONDS, measure_of_spread(&entry->scores.total_wait, FIGURE_MEAN))
            .string);
    int job = view->extremes[subject].longest_wait;
    if (job == NONE) {
        text_append(&lead->costs, "No job waits.");
        return;
    }
    text_printf(&lead->costs, "The longest wait is %s, for job ",
                duration_rough(view->lives[subject][job].queued).string);
    html_link_job(&lead->costs, view, subject, job, NULL);
    text_append(&lead->costs, ".");
}

static void append_preemptions(report_lead *lead, const scores *of)
{
    if (of->preemptions <= 0)
        return;
    text_printf(&lead->costs, " It makes %s", number_counted(of->preemptions, "preemption").string);
    if (of->lost_work > 0) {
        text_append(&lead->costs, ", and ");
        html_append_text(&lead->costs, measure_format(UNIT_RATIO, of->lost_work).string);
        text_append(&lead->costs, " of the GPU time held is lost work");
    }
    text_append(&lead->costs, ".");
    text_append(&lead->assumptions, " Jobs may be preempted once their minimum runtime is over.");
}

void html_finding_section(text *out, const replay_view *view)
{
    const comparison *results = view->results;
    int subject = first_of(results, NONE, STRING_LIST("mete", "block"));
    subject = subject == NONE ? results->policies.count - 1 : subject;
    int baseline =
        first_of(results, subject, STRING_LIST("tree", "slurm", "backfill", "fifo", "recorded"));
    report_lead lead = {0};
    text_append(&lead.assumptions,
                "This is a simulation, in which each job arrives and works as it did in the log.");
    if (baseline == NONE) {
        describe_alone(&lead, view, subject);
    } else {
        compare(&lead, view, subject, baseline);
        append_other_losses(&lead.costs, view, subject, baseline);
    }
    append_preemptions(&lead, &results->policies.items[subject].scores);
    if (!view->setting->site->accounts.configured && view->leaves.count > 1)
        text_append(&lead.assumptions, " All accounts have equal budgets.");
    text_append(&lead.assumptions, " <a href=\"#assumptions\">All the assumptions</a>");
    html_lead(out, &lead);
}
