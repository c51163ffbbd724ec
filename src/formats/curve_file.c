#include "formats/curve_file.h"

#include <math.h>
#include <string.h>

#include "base/quantity.h"
#include "formats/cell_style.h"
#include "formats/csv.h"
#include "model/cluster.h"

typedef struct {
    char *content;
    long line;
} cell;

typedef struct {
    name_table wanted; /* in normal form, best first */
    csv *table;
    int column;
    ARRAY(cell) cells;
} curve_reader;

bool curve_append(int_array *curve, const char *number, error *err)
{
    double gpus = 0;
    if (!number_parse(number, &gpus, err) || gpus < 0 || gpus > MOST_GPUS)
        return error_set(err, "\"%.60s\" is not a number of GPUs; give each step one, from 0 up",
                         number);
    if (curve->count == MOST_CURVE_STEPS)
        return error_set(err, "the curve has more than a million steps; use longer steps");
    ARRAY_PUSH(curve, (int)ceil(gpus));
    return true;
}

static bool knows_column(void *context, const char *name)
{
    return names_find(&((const curve_reader *)context)->wanted, name) != NONE;
}

static bool names_a_time(const char *heading)
{
    static const char *const words[] = {"time", "timestamp", "date", "day",
                                        "hour", "minute",    "step"};
    for (int i = 0; i < COUNT_OF(words); i++)
        if (strcmp(heading, words[i]) == 0)
            return true;
    return false;
}

static bool choose_column(curve_reader *self, const char *file, error *err)
{
    text names = {0};
    self->column = NONE;
    for (name_id id = 0; self->column == NONE && id < names_count(&self->wanted); id++) {
        self->column = csv_find_column(self->table, names_get(&self->wanted, id));
        text_printf(&names, "%s\"%s\"", id ? " or " : "", names_get(&self->wanted, id));
    }
    if (self->column == NONE && csv_column_count(self->table) == 1 &&
        !names_a_time(csv_column_name(self->table, 0)))
        self->column = 0;
    if (self->column == NONE)
        error_at(err, (place){.file = file},
                 "no column is headed %s; rename one, or write {file: ..., column: ...}",
                 text_string(&names));
    text_free(&names);
    return self->column != NONE;
}

static void keep_cell(curve_reader *self, const char *content, long line)
{
    ARRAY_PUSH(&self->cells, (cell){memory_copy_string(content), line});
}

static bool gather_cells(curve_reader *self, error *err)
{
    read_result result = READ_OK;
    while (self->cells.count <= MOST_CURVE_STEPS &&
           (result = csv_next_row(self->table, err)) == READ_OK) {
        keep_cell(self, csv_field(self->table, self->column),
                  csv_place(self->table, self->column).line);
    }
    return result != READ_FAILED;
}

static bool starts_with_number(const input *source)
{
    const char *first = input_head(source) + strspn(input_head(source), " \t\n");
    double unused = 0;
    const char *end = number_scan(first, &unused);
    return end && strchr("\n", end[strspn(end, " \t")]);
}

/* A table's reader would take the first number for a header, and drop each that repeats it. */
static bool gather_lines(curve_reader *self, input *source, error *err)
{
    char *line = NULL;
    size_t length = 0;
    read_result result = READ_OK;
    while (self->cells.count <= MOST_CURVE_STEPS &&
           (result = input_line(source, &line, &length, err)) == READ_OK) {
        line += strspn(line, " \t");
        for (length = strlen(line); length > 0 && strchr(" \t", line[length - 1]); length--)
            line[length - 1] = '\0';
        if (*line && *line != '#')
            keep_cell(self, line, input_line_number(source));
    }
    return result != READ_FAILED;
}

static bool gather(curve_reader *self, input *source, error *err)
{
    if (starts_with_number(source))
        return gather_lines(self, source, err);
    self->table = csv_open(source, knows_column, self, err);
    return self->table && choose_column(self, input_name(source), err) && gather_cells(self, err);
}

static bool convert_cells(const curve_reader *self, const char *file, int_array *curve, error *err)
{
    if (self->cells.count == 0)
        return error_at(err, (place){.file = file}, "it has no rows; give one for each step");
    cell_style habits = {.delimiter = (char)(self->table ? csv_delimiter(self->table) : ',')};
    ARRAY_EACH (each, &self->cells)
        cell_style_observe_number(&habits, each->content);
    text scratch = {0};
    bool ok = true;
    for (const cell *each = self->cells.items; ok && each <= ARRAY_LAST(&self->cells); each++) {
        const char *number = cell_style_number(&habits, each->content, &scratch, err);
        ok = (number && curve_append(curve, number, err)) ||
             error_locate(err, (place){.file = file, .line = each->line});
    }
    text_free(&scratch);
    return ok;
}

bool curve_file_read(input *source, const char *const *columns, int_array *curve, error *err)
{
    curve_reader reader = {0};
    for (; *columns; columns++) {
        text normal = {0};
        csv_normal_name(*columns, &normal);
        names_add(&reader.wanted, text_string(&normal));
        text_free(&normal);
    }
    bool ok = input_require_text(source, err) && gather(&reader, source, err) &&
              convert_cells(&reader, input_name(source), curve, err);
    ARRAY_EACH (each, &reader.cells)
        free(each->content);
    ARRAY_FREE(&reader.cells);
    if (reader.table)
        csv_close(reader.table);
    names_free(&reader.wanted);
    return ok;
}
