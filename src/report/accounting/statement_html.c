/* A statement's document as a page, which is laid out to be printed too. */
#include "report/accounting/statement_output.h"

#include <math.h>

#include "base/arithmetic.h"
#include "formats/io/json_values.h"
#include "report/accounting/domain_timeline.h"
#include "report/accounting/statement_lead.h"
#include "report/accounting/statement_tables.h"
#include "report/html/html_escape.h"
#include "report/html/html_page.h"

/* So many weeks, months or quarters fit across a sheet of paper, beside the names and the total. */
enum { PARTS_ACROSS = 6, MAX_IDLE_ROWS = 10 };

/* These keep the page under 5 MB. */
enum { TABLE_BYTES = 800 * 1000, MAX_MATRIX_ROWS = 500 };

static void append_fact(text *out, const char *label, const char *value)
{
    if (*value)
        html_fact(out, label, "%s", name_shortened(value).string);
}

static void append_header(text *out, const json_t *document, const char *title)
{
    html_header_open(out, "mete report", "%s", title);
    append_fact(out, "Source", field_text(document, "source"));
    append_fact(out, "For", field_text(document, "reader"));
    append_fact(out, "GPUs", number_grouped(field_number(document, "gpus"), 0).string);
    append_fact(out, "Time zone", field_text(document, "zone"));
    statement_table levels = statement_table_of(document, TABLE_LEVELS, 0);
    number_label scratch;
    ARRAY_EACH (column, &levels.columns)
        if (!column->is_name && column->unit == UNIT_RATIO)
            append_fact(out, column->heading,
                        statement_cell(json_object_get(document, "total"), column, &scratch));
    statement_table_free(&levels);
    html_header_close(out);
}

/* ---- Names down, and the parts of the period across ---- */

/* The bar is full at twice the budget, and has a mark at the budget itself. */
static void append_use_cell(text *out, const json_t *row)
{
    double got = field_number(row, "gpu_hours");
    text_printf(out, "<td><b>%s</b>", measure_format(UNIT_HOURS, got).string);
    if (field_known(row, "budget_gpu_hours")) {
        double budgeted = field_number(row, "budget_gpu_hours");
        double filled = budgeted > 0 ? fmin(got / budgeted / 2, 1) : got > 0;
        text_printf(out,
                    " <small>of %s</small><span class=\"gauge\"><span class=\"bar\" "
                    "data-color=\"%d\" style=\"width:%.1f%%\"></span></span>",
                    measure_format(UNIT_HOURS, budgeted).string,
                    COLOR_FIRST_SERIES + (got > budgeted), 100 * filled);
    }
    text_append(out, "</td>");
}

/* Some consecutive parts, of `count` in all. The last of them is followed by the total. */
typedef struct {
    int first, end, count;
} part_range;

static void append_matrix_row(text *out, const json_t *total, const json_t *rows, size_t first_row,
                              part_range parts)
{
    html_row_open(out, field_text(total, "name"));
    for (int part = parts.first; part < parts.end; part++)
        append_use_cell(out, json_array_get(rows, first_row + (size_t)part));
    if (parts.end == parts.count)
        append_use_cell(out, total);
    html_row_close(out);
}

/* Where the period is not divided, each row is a name's total. */
static const json_t *totals_by_name(const json_t *document)
{
    bool is_divided = statement_grouping(document).unit != WHOLE_PERIOD;
    return json_object_get(document, is_divided ? "name_totals" : "rows");
}

static void append_matrix_table(text *out, const json_t *document, part_range parts, size_t names)
{
    const json_t *totals = json_object_get(document, "period_totals");
    html_table_open(out, parts.count ? "matrix" : "matrix whole");
    text_append(out, "<thead><tr>");
    html_column_heading(out, statement_owner_heading(statement_grouping(document).owner));
    for (int part = parts.first; part < parts.end; part++)
        html_column_heading(out, field_text(json_array_get(totals, (size_t)part), "period"));
    if (parts.end == parts.count)
        html_column_heading(out, "Total");
    text_append(out, "</tr></thead>\n");
    JSON_EACH (name, totals_by_name(document))
        if (name_index < names)
            append_matrix_row(out, name, json_object_get(document, "rows"),
                              name_index * (size_t)parts.count, parts);
    text_append(out, "<tbody class=\"totals\">\n");
    append_matrix_row(out, json_object_get(document, "total"), totals, 0, parts);
    html_table_close(out);
}

static void append_matrix(text *out, const json_t *document)
{
    int count = (int)json_array_size(json_object_get(document, "period_totals"));
    bool has_budgets = field_number(json_object_get(document, "total"), "budget_gpu_hours") > 0;
    grouping by = statement_grouping(document);
    bool has_bars = by.unit == WHOLE_PERIOD && by.owner != BY_USER && has_budgets;
    int tables = has_bars ? 1 : (int)divide_up(count, PARTS_ACROSS);
    /* Each table also has a row of headings and one of totals. */
    int names = tables ? MAX_MATRIX_ROWS / tables - 2 : 0;
    if (names < 1)
        return;
    if (by.owner == BY_USER)
        html_section_open(out, "matrix", "GPU-hours", "The time for which each user held GPUs.");
    else
        html_section_open(out, "matrix", "GPU-hours against budgets",
                          "The time got, of the time budgeted. A bar that passes its mark is over "
                          "the budget.");
    for (int first = 0; first < tables * PARTS_ACROSS; first += PARTS_ACROSS)
        append_matrix_table(out, document,
                            (part_range){first, min_int(first + PARTS_ACROSS, count), count},
                            (size_t)names);
    if (json_array_size(totals_by_name(document)) > (size_t)names)
        html_remark(out, "The page has room here for the %d that used most.", names);
    html_section_close(out);
}

/* ---- The tables that a terminal shows too ---- */

static void append_row(text *out, const statement_table *shown, int index)
{
    const json_t *row = shown->rows.items[index];
    number_label scratch;
    text_printf(out, "<tr id=\"%s-%d\">", shown->id, index);
    ARRAY_EACH (column, &shown->columns) {
        const char *cell = statement_cell(row, column, &scratch);
        if (column == shown->columns.items)
            html_element(out, "th scope=\"row\"", name_shortened(cell).string);
        else
            html_element(out, column->is_name ? "td class=\"name\"" : "td",
                         name_shortened(cell).string);
    }
    html_row_close(out);
}

static bool is_extreme(statement_extremes found, int index)
{
    for (extreme_kind kind = 0; kind < EXTREMES; kind++)
        if (found.rows[kind] == index)
            return true;
    return false;
}

static void append_table(text *out, const statement_table *shown, statement_extremes found)
{
    html_section_open(out, shown->id, shown->heading, shown->introduction);
    html_table_open(out, "statement");
    text_append(out, "<thead><tr>");
    ARRAY_EACH (column, &shown->columns)
        html_element(out, column->is_name ? "th scope=\"col\" class=\"name\"" : "th scope=\"col\"",
                     column->heading);
    text_append(out, "</tr></thead>\n");
    size_t limit = out->length + TABLE_BYTES;
    int skipped = 0;
    for (int i = 0; i < shown->rows.count; i++) {
        text_append(out, i == shown->first_total ? "<tbody class=\"totals\">\n" : "");
        if (out->length < limit || is_extreme(found, i) || i == shown->rows.count - 1)
            append_row(out, shown, i);
        else
            skipped++;
    }
    html_table_close(out);
    if (skipped > 0)
        html_remark(out, "The page has no room for %s more rows; --csv and --json have all.",
                    number_grouped(skipped, 0).string);
    if (shown->omitted > 0)
        html_remark(out, "mete report --idle lists more.");
    html_section_close(out);
}

void statement_write_html(FILE *out, const json_t *document)
{
    text title = statement_title(document);
    text page = {0};
    html_page_open(&page, "%s", text_string(&title));
    append_header(&page, document, text_string(&title));
    statement_extremes found = statement_find_extremes(document);
    statement_lead_append(&page, document, found);
    append_matrix(&page, document);
    for (statement_table_kind kind = 0; kind < STATEMENT_TABLES; kind++) {
        statement_table shown = statement_table_of(document, kind, MAX_IDLE_ROWS);
        if (shown.rows.count > 0)
            append_table(&page, &shown, found);
        statement_table_free(&shown);
    }
    domain_section_draw(&page, json_object_get(document, "targets"));
    html_page_write(&page, out);
    text_free(&title);
}
