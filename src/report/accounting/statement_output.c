/* A statement's document on a terminal, and as CSV. */
#include "report/accounting/statement_output.h"

#include <math.h>

#include "formats/csv/sheet_text.h"
#include "formats/io/json_values.h"
#include "report/accounting/statement_tables.h"

enum { BRIEF_IDLE_ROWS = 5 };

static void print_table(const statement_table *shown, const terminal *screen)
{
    table *cells = table_create();
    ARRAY_EACH (column, &shown->columns)
        TABLE_COLUMNS(cells, column->is_name ? ALIGN_LEFT : ALIGN_RIGHT, column->heading);
    number_label scratch;
    for (int i = 0; i < shown->rows.count; i++)
        ARRAY_EACH (column, &shown->columns)
            table_add_cell(cells, i < shown->first_total ? STYLE_PLAIN : STYLE_BOLD, "%s",
                           statement_cell(shown->rows.items[i], column, &scratch));
    fprintf(screen->out, "\n%s\n", shown->heading);
    table_finish(cells, screen);
    if (shown->omitted > 0)
        fprintf(screen->out, "--idle lists more.\n");
}

static void print_tables(const json_t *document, statement_table_kind first, int max_idle,
                         const terminal *screen)
{
    text title = statement_title(document);
    fprintf(screen->out, "%s\n", text_string(&title));
    text_free(&title);
    for (statement_table_kind kind = first; kind < STATEMENT_TABLES; kind++) {
        statement_table shown = statement_table_of(document, kind, max_idle);
        if (shown.rows.count > 0)
            print_table(&shown, screen);
        statement_table_free(&shown);
    }
}

void statement_print(const json_t *document, const terminal *screen)
{
    print_tables(document, TABLE_USE, BRIEF_IDLE_ROWS, screen);
}

void statement_print_idle(const json_t *document, const terminal *screen)
{
    print_tables(document, TABLE_IDLE_USERS, INT_MAX, screen);
    const json_t *total = json_object_get(document, "total");
    if (!field_known(total, "idle_gpu_hours"))
        fputs("\nUtilization was not measured, so idle GPU-hours are unknown.\n"
              "A log needs the column gpu_busy_percent, or sacct's TRESUsageInTot with steps.\n",
              screen->out);
    else if (json_array_size(json_object_get(document, "idle_users")) == 0)
        fputs("\nNo GPU that was measured sat idle.\n", screen->out);
}

/* ---- CSV ---- */

#define FIGURE(key_) .key = (key_), .unit = UNIT_HOURS
#define WAIT(key_, part_) .key = (key_), .part = (part_), .unit = UNIT_SECONDS

/* Programs may read these by their places, so a new one goes at the end. */
static const statement_column row_figures[] = {
    {FIGURE("gpu_hours")},
    {FIGURE("share")},
    {FIGURE("owed_gpu_hours")},
    {FIGURE("delivered_gpu_hours")},
    {FIGURE("owed_delivered")},
    {.key = "jobs", .unit = UNIT_COUNT},
    {WAIT("wait_s", "mean")},
    {WAIT("wait_s", "p50")},
    {WAIT("wait_s", "p90")},
    {WAIT("wait_s", "max")},
    {WAIT("total_wait_s", "mean")},
    {WAIT("total_wait_s", "p50")},
    {WAIT("total_wait_s", "p90")},
    {WAIT("total_wait_s", "max")},
    {FIGURE("budget")},
    {FIGURE("target")},
    {FIGURE("budget_gpu_hours")},
    {FIGURE("wanted_gpu_hours")},
    {FIGURE("availability")},
    {FIGURE("occupancy")},
    {FIGURE("impact")},
    {FIGURE("utilization")},
    {FIGURE("measured_gpu_hours")},
    {FIGURE("idle_gpu_hours")},
    {FIGURE("shortfall_gpu_hours")},
    {0},
};

static const statement_column idle_figures[] = {
    {FIGURE("measured_gpu_hours")}, {FIGURE("idle_gpu_hours")}, {FIGURE("utilization")}, {0}};

static void write_figure(FILE *out, const json_t *row, const statement_column *which)
{
    double figure = statement_figure(row, which);
    int decimals = which->unit == UNIT_COUNT ? 0 : which->unit == UNIT_SECONDS ? 1 : 6;
    fputc(',', out);
    if (!isnan(figure))
        fprintf(out, "%.*f", decimals, figure);
}

/* Each row has its names first, under `headings`. */
static void write_csv(FILE *out, const json_t *rows, const char *headings, const char *const *names,
                      int name_count, const statement_column *figures)
{
    fputs(headings, out);
    for (const statement_column *each = figures; each->key; each++)
        fprintf(out, ",%s%s%s", each->part ? each->part : "", each->part ? "_" : "", each->key);
    fputc('\n', out);
    JSON_EACH (row, rows) {
        for (int i = 0; i < name_count; i++) {
            fputs(i > 0 ? "," : "", out);
            sheet_write_text(out, field_text(row, names[i]));
        }
        for (const statement_column *each = figures; each->key; each++)
            write_figure(out, row, each);
        fputc('\n', out);
    }
}

void statement_write_csv(FILE *out, const json_t *document)
{
    static const char *const names[] = {"name", "period"};
    grouping by = statement_grouping(document);
    write_csv(out, json_object_get(document, "rows"), grouping_name(by).string, names,
              by.owner && by.unit ? 2 : 1, row_figures);
}

void statement_write_idle_csv(FILE *out, const json_t *document)
{
    write_csv(out, json_object_get(document, "idle_jobs"), "job,user,account",
              STRING_LIST("job", "user", "account"), idle_figures);
}
