/* What `mete replay` prints: a heading, its tables and the assumptions. */
#include "report/replay/replay_outputs.h"

#include <math.h>
#include <string.h>

#include "base/arithmetic.h"
#include "base/notation/time_text.h"
#include "base/text.h"
#include "formats/workload_file.h"
#include "report/measures/measures.h"
#include "report/terminal/table.h"

enum { FACT_COLUMN = 10, VALUE_WIDTH = 10, GAP = 2, ACCOUNTS_SHOWN = 12 };

/* Prints `fact` unless it is empty, and frees it. */
static void print_fact(const terminal *screen, const char *label, text fact)
{
    if (fact.length) {
        text_make_printable(fact.characters);
        terminal_write(screen, STYLE_BOLD, label);
        fprintf(screen->out, "%*s", FACT_COLUMN - (int)strlen(label), "");
        terminal_wrap(screen, FACT_COLUMN, text_string(&fact));
    }
    text_free(&fact);
}

static void print_heading(const comparison *results, const terminal *screen)
{
    const workload *history = results->setting->history;
    print_fact(
        screen, "Workload",
        text_formatted("%s (%s): %s, %s GPU-hours", history->source, history->format,
                       number_counted(history->jobs.count, "job").string,
                       measure_format(UNIT_HOURS, experiment_gpu_hours(results->setting)).string));
    text skipped = {0};
    workload_describe_skipped(history, &skipped);
    print_fact(screen, "Left out", skipped);

    const scores *of = &results->policies.items[0].scores;
    text covered = text_formatted("%s", duration_rough(of->end - of->begin).string);
    if (history->dated)
        text_printf(&covered, ", from %s to %s", date_label(of->begin).string,
                    date_label(of->end).string);
    print_fact(screen, "Period", covered);

    const cluster *site = results->setting->site;
    print_fact(screen, "Cluster",
               text_formatted("%s %s %s", number_counted(site->devices, "GPU").string,
                              site->flat ? "in" : "on",
                              site->flat ? "one flat pool"
                                         : number_counted(site->nodes.count, "node").string));
}

/* Values are padded to one width, but never at the cost of a label. */
static int value_width(const comparison *results, const terminal *screen)
{
    int longest = 0;
    for (int i = 0; i < headline_measure_count; i++)
        longest = max_int(longest, (int)strlen(headline_measures[i].label));
    return min_int(VALUE_WIDTH, (screen->width - longest) / results->policies.count - GAP);
}

/* Returns whether a value was marked as the best. */
static bool add_measure_row(table *rows, const measure *shown, const comparison *results, int width)
{
    bool marked = false;
    table_add_text(rows, shown->label);
    ARRAY_EACH (each, &results->policies) {
        number_label value = measure_label(shown, &each->scores);
        bool best = measure_is_best(shown, results, each);
        table_add_cell(rows, best ? STYLE_GOOD : STYLE_PLAIN, "%*s%s",
                       max_int(0, width - (int)strlen(value.string)), best ? "* " : "",
                       value.string);
        marked |= best;
    }
    return marked;
}

static void print_measures(const comparison *results, const terminal *screen)
{
    table *rows = table_create();
    TABLE_COLUMNS(rows, ALIGN_LEFT, "");
    ARRAY_EACH (each, &results->policies)
        TABLE_COLUMNS(rows, ALIGN_RIGHT, each->name);
    bool marked = false;
    for (int i = 0; i < headline_measure_count; i++)
        if (measure_applies(&headline_measures[i], results))
            marked |=
                add_measure_row(rows, &headline_measures[i], results, value_width(results, screen));
    fputc('\n', screen->out);
    table_finish(rows, screen);
    if (marked)
        terminal_write(screen, STYLE_FAINT, "* the best of the policies\n");
    notes excluded = {0};
    measure_explain_exclusions(results, &excluded);
    ARRAY_EACH (sentence, &excluded)
        terminal_wrap(screen, 0, *sentence);
    notes_free(&excluded);
}

/* One leaf account, or the sum of several. */
typedef struct {
    const char *name;
    account_scores scores;
} account_row;

typedef ARRAY(account_row) account_rows;

static double hours_held(const account_row *row)
{
    return row->scores.got_gpu_hours + row->scores.unallocated_gpu_hours;
}

static int by_size(const void *left, const void *right)
{
    const account_row *a = left;
    const account_row *b = right;
    /* An account that was starved is as much news as one that got a lot. */
    double a_size = fmax(hours_held(a), a->scores.owed_gpu_hours);
    double b_size = fmax(hours_held(b), b->scores.owed_gpu_hours);
    if (a_size != b_size)
        return a_size > b_size ? -1 : 1;
    return strcmp(a->name, b->name);
}

static account_rows leaves_by_size(const account_tree *tree, const scores *of)
{
    account_rows leaves = {0};
    for (account_id id = ROOT_ACCOUNT + 1; id < of->accounts.count; id++) {
        const account *each = &tree->accounts.items[id];
        if (each->first_child == NONE)
            ARRAY_PUSH(&leaves, (account_row){each->path, of->accounts.items[id]});
    }
    ARRAY_SORT(&leaves, by_size);
    return leaves;
}

/* Percentiles cannot be added up, so the sum has none. */
static account_row sum_of(const account_row *rows, int count)
{
    account_row sum = {.scores.total_wait.p90 = NONE};
    double delivered = 0;
    double waited = 0;
    for (int i = 0; i < count; i++) {
        const account_scores *each = &rows[i].scores;
        sum.scores.share += rows[i].scores.share;
        sum.scores.preemptions += each->preemptions;
        sum.scores.owed_gpu_hours += each->owed_gpu_hours;
        sum.scores.got_gpu_hours += each->got_gpu_hours;
        sum.scores.unallocated_gpu_hours += each->unallocated_gpu_hours;
        sum.scores.total_wait.count += each->total_wait.count;
        delivered += each->owed_gpu_hours > 0 ? each->owed_gpu_hours * each->owed_delivered : 0;
        waited += each->total_wait.count ? each->total_wait.count * each->total_wait.mean : 0;
    }
    sum.scores.owed_delivered =
        sum.scores.owed_gpu_hours > 0 ? delivered / sum.scores.owed_gpu_hours : NAN;
    sum.scores.total_wait.mean =
        sum.scores.total_wait.count ? waited / sum.scores.total_wait.count : NAN;
    return sum;
}

static void add_account_row(table *rows, const account_row *row, bool with_unallocated)
{
    const account_scores *of = &row->scores;
    table_add_text(rows, row->name);
    measure_add_cell(rows, UNIT_RATIO, row->scores.share);
    measure_add_cell(rows, UNIT_HOURS, of->owed_gpu_hours);
    measure_add_cell(rows, UNIT_HOURS, of->got_gpu_hours);
    measure_add_cell(rows, UNIT_RATIO, of->owed_delivered);
    measure_add_cell(rows, UNIT_SECONDS, measure_of_spread(&of->total_wait, FIGURE_MEAN));
    measure_add_cell(rows, UNIT_SECONDS,
                     of->total_wait.count && of->total_wait.p90 != NONE ? (double)of->total_wait.p90
                                                                        : NAN);
    measure_add_cell(rows, UNIT_COUNT, of->preemptions);
    if (with_unallocated)
        measure_add_cell(rows, UNIT_HOURS, of->unallocated_gpu_hours);
}

static table *tabulate_accounts(const account_rows *leaves)
{
    bool with_unallocated = sum_of(leaves->items, leaves->count).scores.unallocated_gpu_hours > 0;
    table *rows = table_create();
    TABLE_COLUMNS(rows, ALIGN_LEFT, "Account");
    TABLE_COLUMNS(rows, ALIGN_RIGHT, "Budget", "Owed", "Got", "Delivered", "Mean wait", "p90 wait",
                  "Preempts", with_unallocated ? "Unalloc." : NULL);

    /* A line for the rest is no shorter than a line for just one more. */
    int shown = leaves->count > ACCOUNTS_SHOWN + 1 ? ACCOUNTS_SHOWN : leaves->count;
    for (int i = 0; i < shown; i++)
        add_account_row(rows, &leaves->items[i], with_unallocated);
    if (shown < leaves->count) {
        number_label name = number_counted(leaves->count - shown, "other");
        account_row rest = sum_of(leaves->items + shown, leaves->count - shown);
        rest.name = name.string;
        add_account_row(rows, &rest, with_unallocated);
    }
    return rows;
}

static void print_accounts(const account_tree *tree, const policy_result *chosen,
                           const terminal *screen)
{
    account_rows leaves = leaves_by_size(tree, &chosen->scores);
    if (leaves.count > 1) {
        fprintf(screen->out, "\nBy account under %s, in GPU-hours within the period:\n",
                chosen->name);
        table_finish(tabulate_accounts(&leaves), screen);
    }
    ARRAY_FREE(&leaves);
}

static void print_services(const cluster *site, const policy_result *chosen, const terminal *screen)
{
    if (chosen->scores.services.count == 0)
        return;
    table *rows = table_create();
    TABLE_COLUMNS(rows, ALIGN_LEFT, "Service");
    TABLE_COLUMNS(rows, ALIGN_RIGHT, "Demand", "Held", "Short", "Unmet", "Most GPUs short");
    for (int index = 0; index < site->services.count; index++) {
        const service_scores *of = &chosen->scores.services.items[index];
        table_add_text(rows, site->services.items[index].name);
        measure_add_cell(rows, UNIT_HOURS, of->demand_gpu_hours);
        measure_add_cell(rows, UNIT_HOURS, of->held_gpu_hours);
        measure_add_cell(rows, UNIT_HOURS, of->shortfall_gpu_hours);
        measure_add_cell(rows, UNIT_FINE_RATIO, of->unmet_demand);
        measure_add_cell(rows, UNIT_COUNT, of->worst_shortfall);
    }
    fprintf(screen->out, "\nBy service under %s, in GPU-hours within the period:\n", chosen->name);
    table_finish(rows, screen);
}

static void add_domain_row(table *rows, const comparison *results, name_id domain)
{
    const account *named = &results->setting->site->accounts.accounts.items[FIRST_DOMAIN + domain];
    table_add_text(rows, named->name);
    measure_add_cell(rows, UNIT_RATIO, named->target);
    ARRAY_EACH (each, &results->policies) {
        const domain_scores *of = &each->scores.domains.items[domain];
        table_add_cell(
            rows, STYLE_PLAIN, "%s %8s", measure_format(UNIT_RATIO, of->share).string,
            measure_format(UNIT_SECONDS, measure_of_spread(&of->total_wait, FIGURE_MEAN)).string);
    }
}

static void print_domains(const comparison *results, const terminal *screen)
{
    int domains = results->setting->site->accounts.domains;
    if (domains == 0)
        return;
    table *rows = table_create();
    TABLE_COLUMNS(rows, ALIGN_LEFT, "Domain");
    TABLE_COLUMNS(rows, ALIGN_RIGHT, "Target");
    ARRAY_EACH (each, &results->policies)
        TABLE_COLUMNS(rows, ALIGN_RIGHT, each->name);
    for (name_id domain = 0; domain < domains; domain++)
        add_domain_row(rows, results, domain);
    fputs("\nBy domain, the share of the GPU time used and the mean wait:\n", screen->out);
    table_finish(rows, screen);
}

static void print_assumptions(const notes *assumptions, const terminal *screen)
{
    if (assumptions->count)
        terminal_write(screen, STYLE_BOLD, "\nAssumptions\n");
    ARRAY_EACH (sentence, assumptions)
        terminal_paragraph(screen, "- ", "%s", *sentence);
}

void comparison_print(const comparison *results, const terminal *screen)
{
    print_heading(results, screen);
    print_measures(results, screen);
    contributions_print(results, screen);
    print_domains(results, screen);
    print_accounts(&results->setting->site->accounts, ARRAY_LAST(&results->policies), screen);
    print_services(results->setting->site, ARRAY_LAST(&results->policies), screen);
    print_assumptions(&results->setting->assumptions, screen);
}
