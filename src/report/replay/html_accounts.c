/* The report's accounts: what each was owed and got, and its usage against its share over time. */
#include "report/replay/html_sections.h"

#include <math.h>

#include "base/arithmetic.h"
#include "base/notation/quantity.h"
#include "model/budgets.h"
#include "report/html/line_chart.h"
#include "report/measures/measures.h"

enum { MAX_ROWS = 100, MAX_CHARTS = 24, MAX_STEPS = 96 };

/* The GPUs that the charted accounts held under every policy, so that they can share scales. */
typedef struct {
    time_grid grid;
    int accounts, policies;
    double **means; /* by policy, then rank */
} held_gpus;

static void append_hours(text *out, double hours)
{
    html_cell(out, number_grouped(hours, hours < 100 ? 1 : 0).string);
}

static void append_row(text *out, const replay_view *view, account_id leaf,
                       const account_scores *result, bool with_unallocated)
{
    html_row_open(out, replay_view_account_name(view, leaf));
    measure_append_cell(out, UNIT_RATIO, result->share);
    append_hours(out, result->owed_gpu_hours);
    append_hours(out, result->got_gpu_hours);
    if (with_unallocated)
        append_hours(out, result->unallocated_gpu_hours);
    measure_append_cell(out, UNIT_RATIO, result->owed_delivered);
    html_cell(out, number_grouped(result->jobs, 0).string);
    measure_append_cell(out, UNIT_SECONDS, measure_of_spread(&result->total_wait, FIGURE_MEAN));
    measure_append_cell(out, UNIT_SECONDS, measure_of_spread(&result->total_wait, FIGURE_MAX));
    measure_append_cell(out, UNIT_COUNT, measure_of_count(result->preemptions));
    html_row_close(out);
}

static void append_table(text *out, const replay_view *view, const scores *result)
{
    bool with_unallocated = false;
    ARRAY_EACH (leaf, &view->leaves)
        with_unallocated |= result->accounts.items[*leaf].unallocated_gpu_hours > 0;
    html_table_open(out, "accounts");
    text_printf(out,
                "<thead><tr><th>Account</th><th>Share</th><th>Owed</th><th>Got</th>%s"
                "<th>Delivered</th><th>Jobs</th><th>Mean wait</th><th>Longest wait</th>"
                "<th>Preemptions</th></tr></thead>\n",
                with_unallocated ? "<th>Unallocated</th>" : "");
    for (int rank = 0; rank < min_int(MAX_ROWS, view->leaves.count); rank++) {
        account_id leaf = view->leaves.items[rank];
        append_row(out, view, leaf, &result->accounts.items[leaf], with_unallocated);
    }
    html_table_close(out);
}

static void measure_policy(held_gpus *self, const replay_view *view, int index)
{
    series *held[MAX_CHARTS] = {0};
    for (int rank = 0; rank < self->accounts; rank++)
        held[rank] = series_create(self->grid);
    ARRAY_EACH (stay, &view->results->policies.items[index].plan.stretches) {
        int rank = view->rank[replay_view_payer(view, stay)];
        if (rank < self->accounts)
            series_add(held[rank], stay->start, stay->end,
                       experiment_gpus_held(view->setting, stay));
    }
    for (int rank = 0; rank < self->accounts; rank++) {
        self->means[index * self->accounts + rank] = series_means(held[rank]);
        series_destroy(held[rank]);
    }
}

/* Over the scored period, since that is what the table beside the charts covers. */
static held_gpus usage_measure(const replay_view *view)
{
    held_gpus self = {.grid = time_grid_over(view->scored, MAX_STEPS),
                      .accounts = min_int(MAX_CHARTS, view->leaves.count),
                      .policies = view->results->policies.count};
    self.means = memory_zeroed((size_t)self.accounts * self.policies, sizeof *self.means);
    for (int index = 0; index < self.policies; index++)
        measure_policy(&self, view, index);
    return self;
}

static void usage_free(held_gpus *self)
{
    for (int i = 0; i < self->accounts * self->policies; i++)
        free(self->means[i]);
    free(self->means);
}

static double usage_peak(const held_gpus *self, int rank)
{
    double peak = 0;
    for (int index = 0; index < self->policies; index++)
        for (int step = 0; step < self->grid.count; step++)
            peak = fmax(peak, self->means[index * self->accounts + rank][step]);
    return peak;
}

/* The mean over each step. The caller frees it. */
static double *share_in_gpus(const cluster *site, account_id leaf, time_grid grid)
{
    series *share = series_create(grid);
    for (instant from = grid.whole.begin; from < grid.whole.end;) {
        instant until = budgets_next_change(&site->accounts, from);
        budget *in_force = budgets_at(&site->accounts, from);
        series_add(share, from, until, in_force[leaf].fraction * site->devices);
        free(in_force);
        from = until;
    }
    double *means = series_means(share);
    series_destroy(share);
    return means;
}

static void draw_usage(text *out, const replay_view *view, const held_gpus *held, int index,
                       int rank)
{
    account_id leaf = view->leaves.items[rank];
    double *share = share_in_gpus(view->setting->site, leaf, held->grid);
    const chart_line lines[] = {
        {"GPUs held", replay_view_policy_color(view, index), LINE_FILLED,
         held->means[index * held->accounts + rank]},
        {"Share", COLOR_REFERENCE, LINE_DASHED, share},
    };
    line_chart_draw(out, &(line_chart){.title = replay_view_account_name(view, leaf),
                                       .unit = "",
                                       .grid = held->grid,
                                       .lines = lines,
                                       .line_count = COUNT_OF(lines),
                                       .reach = usage_peak(held, rank),
                                       .shaded_from = NEVER,
                                       .small = true});
    free(share);
}

static void append_panel(text *out, const replay_view *view, const held_gpus *held, int index)
{
    const policy_result *entry = &view->results->policies.items[index];
    html_panel_open(out, entry->name);
    append_table(out, view, &entry->scores);
    text_append(out, "<h4>GPUs held, against the account’s share (dashed)</h4>\n"
                     "<div class=\"multiples\">\n");
    for (int rank = 0; rank < held->accounts; rank++)
        draw_usage(out, view, held, index, rank);
    text_append(out, "</div>\n");
    html_panel_close(out);
}

void html_accounts_section(text *out, const replay_view *view)
{
    html_section_open(out, "accounts", "What each account got",
                      "At each moment an account is owed the lesser of its demand and its share "
                      "of the cluster. Owed and got are in GPU-hours. Delivered is the part of "
                      "what it was owed that it got in the same week.");
    held_gpus held = usage_measure(view);
    html_switcher_open(out);
    for (int index = 0; index < held.policies; index++)
        append_panel(out, view, &held, index);
    html_switcher_close(out);
    if (view->leaves.count > MAX_CHARTS)
        html_remark(out,
                    "Of %s accounts, the table has the %d that asked for the most GPU time, and "
                    "the charts have the first %d.",
                    number_grouped(view->leaves.count, 0).string,
                    min_int(MAX_ROWS, view->leaves.count), MAX_CHARTS);
    usage_free(&held);
    html_section_close(out);
}
