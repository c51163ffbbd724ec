/* Cells are collected first and read afterwards, since any of them may settle what 1,234 means. */
#include "formats/throughput_table.h"

#include <string.h>
#include <strings.h>

#include "base/quantity.h"
#include "formats/cell_style.h"
#include "formats/csv.h"
#include "formats/sacct_json.h"
#include "formats/sacct_text.h"
#include "formats/swf.h"
#include "formats/throughput_header.h"

/* Beyond these, sums and ratios of measurements could overflow. */
#define LEAST_VALUE 1e-100
#define GREATEST_VALUE 1e100

typedef struct {
    place where;
    name_id series, written; /* in `strings` */
    int gpus;
} measurement;

typedef struct {
    csv *table;
    int gpus_column;         /* NONE if each count has a column */
    heading_kind value_kind; /* of the columns that hold measurements */
    int_array values, labels;
    cell_style style;
    name_table strings;
    ARRAY(measurement) found;
    int unmeasured;
} reader;

bool throughput_table_recognise(const char *head)
{
    name_table header = {0};
    bool found = !sacct_json_recognise(head) && !sacct_text_recognise(head) &&
                 throughput_header_find(head, &header) && !swf_recognise(head);
    names_free(&header);
    return found;
}

static bool is_in_header(void *header, const char *name)
{
    return names_find(header, name) != NONE;
}

static heading_kind kind_of(const reader *self, int column)
{
    return throughput_heading(csv_column_name(self->table, column));
}

static int first_column(const reader *self, heading_kind kind)
{
    for (int column = 0; column < csv_column_count(self->table); column++)
        if (*csv_column_name(self->table, column) && kind_of(self, column) == kind)
            return column;
    return NONE;
}

/* A table that names no measure has a column for each series, as "gpus,bert,gpt2". */
static bool assign_columns(reader *self, notes *remarks, error *err)
{
    static const heading_kind by_preference[] = {HEADING_COUNT, HEADING_RATE, HEADING_TIME,
                                                 HEADING_OTHER, HEADING_LABEL};
    int first = NONE;
    for (int i = 0; i < COUNT_OF(by_preference) && first == NONE; i++) {
        self->value_kind = by_preference[i];
        first = first_column(self, self->value_kind);
    }
    bool wide = self->value_kind == HEADING_COUNT;
    self->gpus_column = wide ? NONE : first_column(self, HEADING_GPUS);
    if (first == NONE || (!wide && self->gpus_column == NONE))
        return error_at(err, csv_place(self->table, NONE),
                        "no column holds the throughput of the whole job; name one \"throughput\"");
    for (int column = 0; column < csv_column_count(self->table); column++) {
        heading_kind kind = kind_of(self, column);
        bool named = *csv_column_name(self->table, column);
        if (named && kind == self->value_kind)
            ARRAY_PUSH(&self->values, column);
        else if (kind == HEADING_LABEL || (wide && column < first))
            ARRAY_PUSH(&self->labels, column);
        else if (named && column != self->gpus_column)
            notes_add(remarks, "the column \"%.80s\" is ignored",
                      csv_place(self->table, column).field);
    }
    ARRAY_EACH (label, &self->labels)
        if (*label > 0 && kind_of(self, *label) != HEADING_LABEL)
            notes_add(remarks, "column %d is taken as a label, as its heading is no number of GPUs",
                      *label + 1);
    if (self->value_kind == HEADING_TIME)
        notes_add(remarks, "throughput is taken to be 1 / \"%.80s\"",
                  csv_place(self->table, first).field);
    return true;
}

/* The row's labels, as "bert, batch_size 64", and the column's name if that is needed too. */
static name_id name_series(reader *self, int column)
{
    text name = {0};
    ARRAY_EACH (label, &self->labels) {
        const char *cell = csv_field(self->table, *label);
        const char *heading = csv_place(self->table, *label).field;
        double number = 0;
        text_append(&name, name.length && *cell ? ", " : "");
        if (heading && self->value_kind != HEADING_LABEL && number_scan(cell, &number))
            text_printf(&name, "%s ", heading);
        text_append(&name, cell);
    }
    if (self->gpus_column != NONE && (self->values.count > 1 || name.length == 0))
        text_printf(&name, "%s%s", name.length ? ", " : "", csv_place(self->table, column).field);
    name_id id = names_add(&self->strings, name.length ? text_string(&name) : "throughput");
    text_free(&name);
    return id;
}

static bool is_one_of(const char *cell, const char *const *words, int count)
{
    for (int i = 0; i < count; i++)
        if (strcasecmp(cell, words[i]) == 0)
            return true;
    return false;
}

static bool is_summary_row(const csv *table)
{
    static const char *const words[] = {"total", "totals", "grand total", "sum", "average", "mean"};
    return is_one_of(csv_field(table, 0), words, COUNT_OF(words));
}

static bool is_unmeasured(const char *cell)
{
    static const char *const marks[] = {"",     "-",  "--",  "\u2013", "\u2014", "n/a",
                                        "#n/a", "na", "nan", "null",   "none",   "oom"};
    return is_one_of(cell, marks, COUNT_OF(marks));
}

static int gpus_written(const char *cell)
{
    text name = {0};
    csv_normal_name(cell, &name);
    int gpus = *cell == '-' ? 0 : throughput_heading_gpus(text_string(&name));
    text_free(&name);
    return gpus;
}

/* The line under the header of a table from Markdown. */
static bool is_rule(const char *cell)
{
    return strstr(cell, "---") && !cell[strspn(cell, "-:")];
}

static bool collect_row(reader *self, error *err)
{
    ARRAY_EACH (column, &self->values) {
        const char *cell = csv_field(self->table, *column);
        if (is_rule(cell) || is_unmeasured(cell)) {
            self->unmeasured += !is_rule(cell);
            continue;
        }
        const char *count = self->gpus_column == NONE ? csv_column_name(self->table, *column)
                                                      : csv_field(self->table, self->gpus_column);
        int gpus = gpus_written(count);
        if (gpus == 0)
            return error_at(err, csv_place(self->table, self->gpus_column),
                            "\"%.80s\" is not a number of GPUs; write a count such as 4", count);
        cell_style_observe_number(&self->style, cell);
        ARRAY_PUSH(&self->found, (measurement){.where = csv_place(self->table, *column),
                                               .series = name_series(self, *column),
                                               .written = names_add(&self->strings, cell),
                                               .gpus = gpus});
    }
    return true;
}

static bool read_value(const reader *self, const measurement *cell, double *value, error *err)
{
    text scratch = {0};
    const char *written = names_get(&self->strings, cell->written);
    const char *plain = cell_style_number(&self->style, written, &scratch, err);
    bool read = plain && number_parse(plain, value, err);
    text_free(&scratch);
    if (!read)
        return error_locate(err, cell->where);
    return *value == 0 || (*value >= LEAST_VALUE && *value <= GREATEST_VALUE) ||
           error_at(err, cell->where,
                    "%.80s cannot be a measurement; write a number above 0, or leave it blank",
                    written);
}

static bool read_table(reader *self, throughput_set *into, notes *remarks, error *err)
{
    self->style.delimiter = csv_delimiter(self->table);
    if (!assign_columns(self, remarks, err))
        return false;
    for (read_result read; (read = csv_next_row(self->table, err)) != READ_END;) {
        if (read == READ_OK && is_summary_row(self->table))
            notes_add(remarks, "line %ld is left out, as it sums up the others",
                      csv_place(self->table, NONE).line);
        else if (read == READ_FAILED || !collect_row(self, err))
            return false;
    }
    ARRAY_EACH (cell, &self->found) {
        double value = 0;
        if (!read_value(self, cell, &value, err))
            return false;
        self->unmeasured += value == 0;
        if (value > 0 && !throughput_add(into, names_get(&self->strings, cell->series), cell->gpus,
                                         self->value_kind == HEADING_TIME ? 1 / value : value, err))
            return error_locate(err, (place){.file = csv_place(self->table, NONE).file});
    }
    if (self->unmeasured > 0)
        notes_add(remarks, "left out %d %s with no measurement, or with 0", self->unmeasured,
                  self->unmeasured == 1 ? "cell" : "cells");
    return true;
}

bool throughput_table_read(input *source, throughput_set *into, notes *remarks, error *err)
{
    name_table header = {0};
    (void)throughput_header_find(input_head(source), &header);
    reader self = {.table = csv_open(source, is_in_header, &header, err)};
    bool read = self.table && read_table(&self, into, remarks, err);
    csv_close(self.table);
    ARRAY_FREE(&self.values);
    ARRAY_FREE(&self.labels);
    ARRAY_FREE(&self.found);
    names_free(&self.strings);
    names_free(&header);
    return read;
}
