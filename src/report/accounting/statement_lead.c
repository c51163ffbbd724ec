#include "report/accounting/statement_lead.h"

#include "formats/io/json_values.h"
#include "report/accounting/statement_tables.h"
#include "report/html/html_escape.h"
#include "report/html/html_lead.h"
#include "report/html/html_page.h"

/* By how much one figure of a row exceeds another, if both are known. */
static double excess(const json_t *row, const char *more, const char *less)
{
    return field_known(row, more) && field_known(row, less)
               ? field_number(row, more) - field_number(row, less)
               : 0;
}

static double size_of(const json_t *row, extreme_kind kind)
{
    if (kind == EXTREME_OVER)
        return excess(row, "gpu_hours", "budget_gpu_hours");
    if (kind == EXTREME_SHORT)
        return excess(row, "owed_gpu_hours", "delivered_gpu_hours");
    return field_number(json_object_get(row, "total_wait_s"), "max");
}

statement_extremes statement_find_extremes(const json_t *document)
{
    statement_extremes found;
    for (extreme_kind kind = 0; kind < EXTREMES; kind++) {
        double largest = 0.05; /* less would be shown as 0 */
        found.rows[kind] = NONE;
        JSON_EACH (row, json_object_get(document, "rows"))
            if (size_of(row, kind) > largest) {
                largest = size_of(row, kind);
                found.rows[kind] = (int)row_index;
            }
    }
    return found;
}

static number_label figure_of(const json_t *row, const char *key, measure_unit unit)
{
    return measure_format(unit, field_number(row, key));
}

/* Appends "vision in 2024-W09" as a link to its row of a table, and returns that row. */
static const json_t *link_row(text *out, const json_t *document, const char *table_id, int index)
{
    const json_t *row = json_array_get(json_object_get(document, "rows"), (size_t)index);
    html_link(out, field_text(row, "name"), "%s-%d", table_id, index);
    if (statement_grouping(document).owner && field_known(row, "period")) {
        text_append(out, " in ");
        html_append_name(out, field_text(row, "period"));
    }
    return row;
}

static void append_finding(text *out, const json_t *document, statement_extremes found)
{
    const json_t *total = json_object_get(document, "total");
    text_printf(out, "%s GPU-hours were used", figure_of(total, "gpu_hours", UNIT_HOURS).string);
    if (field_number(total, "budget_gpu_hours") > 0)
        text_printf(out, " of the %s %s", figure_of(total, "budget_gpu_hours", UNIT_HOURS).string,
                    field_known(document, "reader") ? "budgeted" : "that the cluster had");
    if (field_known(total, "owed_delivered")) {
        text_append(out, ", and accounts got ");
        html_append_text(out, figure_of(total, "owed_delivered", UNIT_RATIO).string);
        text_append(out, " of the time that they were owed");
    }
    text_append(out, ".");
    if (found.rows[EXTREME_OVER] == NONE)
        return;
    text_append(out, " Furthest over budget was ");
    const json_t *row = link_row(out, document, "use", found.rows[EXTREME_OVER]);
    text_printf(out, ", with %s GPU-hours against %s.",
                figure_of(row, "gpu_hours", UNIT_HOURS).string,
                figure_of(row, "budget_gpu_hours", UNIT_HOURS).string);
}

static void append_longest_wait(text *out, const json_t *document, int index)
{
    text_append(out, "The longest wait was that of ");
    const json_t *row = link_row(out, document, "waits", index);
    text_printf(out, ": %s", measure_format(UNIT_SECONDS, size_of(row, EXTREME_WAIT)).string);
    if (field_known(row, "longest_wait_job")) {
        text_append(out, ", for job ");
        html_append_name(out, field_text(row, "longest_wait_job"));
    }
    text_append(out, ". ");
}

static void append_costs(text *out, const json_t *document, statement_extremes found)
{
    if (found.rows[EXTREME_SHORT] != NONE) {
        text_append(out, "Furthest short of the time owed was ");
        const json_t *row = link_row(out, document, "use", found.rows[EXTREME_SHORT]);
        text_printf(out, ", by %s of %s GPU-hours. ",
                    measure_format(UNIT_HOURS, size_of(row, EXTREME_SHORT)).string,
                    figure_of(row, "owed_gpu_hours", UNIT_HOURS).string);
    }
    if (found.rows[EXTREME_WAIT] != NONE)
        append_longest_wait(out, document, found.rows[EXTREME_WAIT]);
    const json_t *idlest = json_array_get(json_object_get(document, "idle_jobs"), 0);
    if (idlest) {
        text_printf(
            out, "GPUs that were held sat idle for %s GPU-hours, most of all in job ",
            figure_of(json_object_get(document, "total"), "idle_gpu_hours", UNIT_HOURS).string);
        html_link(out, field_text(idlest, "job"), "idle-jobs-0");
        text_append(out, ".");
    }
    if (out->length == 0)
        text_append(out, "No wait, shortfall or idle GPU is known of.");
}

static void append_assumptions(text *out, const json_t *sentences)
{
    text_append(out, "A GPU counts as used for as long as it is held, busy or not.");
    if (json_array_size(sentences) == 0)
        return;
    text_append(out, "\n<ul class=\"assumptions\">\n");
    JSON_EACH (sentence, sentences)
        html_list_item(out, json_is_string(sentence) ? json_string_value(sentence) : "");
    text_append(out, "</ul>\n");
}

void statement_lead_append(text *out, const json_t *document, statement_extremes found)
{
    report_lead lead = {0};
    append_finding(&lead.finding, document, found);
    append_costs(&lead.costs, document, found);
    append_assumptions(&lead.assumptions, json_object_get(document, "notes"));
    html_lead(out, &lead);
}
