/* The report's waits by job size and by account: tables in which each cell is also a bar. */
#include "report/replay/html_sections.h"

#include <limits.h>
#include <math.h>

#include "base/arithmetic.h"
#include "base/notation/quantity.h"
#include "base/notation/time_text.h"
#include "report/html/html_escape.h"

static const struct {
    int max_gpus;
    const char *name;
} size_classes[] = {
    {0, "No GPUs"},           {1, "1 GPU"},
    {7, "2–7 GPUs"},          {LARGE_JOB_GPUS - 1, "8–31 GPUs"},
    {127, "32–127 GPUs"},     {1023, "128–1,023 GPUs"},
    {INT_MAX, "1,024+ GPUs"},
};

enum { SIZE_CLASSES = COUNT_OF(size_classes) };

_Static_assert(LARGE_JOB_GPUS == 32, "the names of the size classes say 32");

/* Groups of jobs down, policies across. */
typedef struct {
    const char *heading;
    const char *const *names; /* of the rows */
    int rows, columns;
    spread *waits; /* row by row */
} wait_table;

static int size_class_of(int gpus)
{
    int index = 0;
    while (gpus > size_classes[index].max_gpus)
        index++;
    return index;
}

static void measure_sizes(wait_table *self, int column, const workload *history,
                          const job_life *lives)
{
    wait_list waits[SIZE_CLASSES] = {0};
    for (int i = 0; i < history->jobs.count; i++)
        wait_list_add(&waits[size_class_of(history->jobs.items[i].spec->gpus)], &lives[i]);
    for (int row = 0; row < SIZE_CLASSES; row++)
        wait_list_close(&waits[row], &(spread){0}, &self->waits[row * self->columns + column]);
}

static void append_cell(text *out, spread wait, double longest_mean, color shade)
{
    if (wait.count == 0) {
        text_append(out, "<td>–</td>");
        return;
    }
    text_printf(out,
                "<td><b>%s</b> <small>90%%: %s</small>"
                "<i class=\"bar\" data-color=\"%d\" style=\"width:%.1f%%\"></i></td>",
                duration_rough(llround(wait.mean) * SECOND).string,
                duration_rough(wait.p90 * SECOND).string, (int)shade,
                100 * fmax(0, wait.mean) / longest_mean);
}

static void append_row(text *out, const replay_view *view, const wait_table *self, int row,
                       double longest_mean)
{
    const spread *waits = &self->waits[(size_t)row * self->columns];
    int jobs = 0;
    for (int column = 0; column < self->columns; column++)
        jobs = max_int(jobs, waits[column].count);
    if (jobs == 0)
        return;
    text_append(out, "<tr><th scope=\"row\">");
    html_append_name(out, self->names[row]);
    text_printf(out, " <small>%s</small></th>", number_counted(jobs, "job").string);
    for (int column = 0; column < self->columns; column++)
        append_cell(out, waits[column], longest_mean, replay_view_policy_color(view, column));
    html_row_close(out);
}

static void append_table(text *out, const replay_view *view, const wait_table *self)
{
    double longest_mean = 1;
    for (int i = 0; i < self->rows * self->columns; i++)
        if (self->waits[i].count > 0)
            longest_mean = fmax(longest_mean, self->waits[i].mean);
    html_table_open(out, "waits");
    text_append(out, "<thead><tr>");
    html_column_heading(out, self->heading);
    ARRAY_EACH (entry, &view->results->policies)
        html_column_heading(out, entry->name);
    text_append(out, "</tr></thead>\n");
    for (int row = 0; row < self->rows; row++)
        append_row(out, view, self, row, longest_mean);
    html_table_close(out);
}

static void append_by_size(text *out, const replay_view *view)
{
    const char *names[SIZE_CLASSES];
    for (int row = 0; row < SIZE_CLASSES; row++)
        names[row] = size_classes[row].name;
    wait_table self = {"By job size", names, SIZE_CLASSES, view->results->policies.count, NULL};
    self.waits = memory_zeroed((size_t)self.rows * self.columns, sizeof *self.waits);
    for (int column = 0; column < self.columns; column++)
        measure_sizes(&self, column, view->setting->history, view->lives[column]);
    append_table(out, view, &self);
    free(self.waits);
}

static void append_by_account(text *out, const replay_view *view)
{
    const char *names[MAX_CHARTED_ACCOUNTS];
    int_array leaves = replay_view_featured(view, MAX_CHARTED_ACCOUNTS);
    wait_table self = {"By account", names, leaves.count, view->results->policies.count, NULL};
    self.waits = memory_zeroed((size_t)self.rows * self.columns, sizeof *self.waits);
    for (int row = 0; row < self.rows; row++) {
        account_id leaf = leaves.items[row];
        names[row] = replay_view_account_name(view, leaf);
        for (int column = 0; column < self.columns; column++)
            self.waits[row * self.columns + column] =
                view->results->policies.items[column].scores.accounts.items[leaf].total_wait;
    }
    append_table(out, view, &self);
    if (self.rows < view->leaves.count)
        html_remark(out, "These are the %d of %s accounts that fared worst or asked for most.",
                    self.rows, number_grouped(view->leaves.count, 0).string);
    ARRAY_FREE(&leaves);
    free(self.waits);
}

void html_waits_section(text *out, const replay_view *view)
{
    html_section_open(out, "waits", "Who waited",
                      "The mean time that a job spent queued, between its runs too, and beside it "
                      "the time that 90% of the jobs did not exceed.");
    append_by_size(out, view);
    append_by_account(out, view);
    html_section_close(out);
}
