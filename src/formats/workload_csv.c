/* A table's last row may be what settles how to read its first, and a pipe cannot be read twice. So
 * one pass keeps the cells that matter and learns the table's habits, and a second makes jobs. */
#include "formats/workload_csv.h"

#include <string.h>
#include <strings.h>

#include "base/arithmetic.h"
#include "base/ascii.h"
#include "base/quantity.h"
#include "formats/workload_row.h"

enum { MOST_ROWS = 20000000 };

/* A spreadsheet counts days from 1900: these are 1 January 2000 and 2100. */
enum { FIRST_SERIAL_DATE = 36526, LAST_SERIAL_DATE = 73051, SERIAL_DATE_DECIMALS = 5 };

typedef struct {
    text cells; /* row by row, one for each mapped field, each terminated */
    ARRAY(long) lines;
    long total_line;       /* of the last row, if it looks like a sum of the others */
    long serial_date_line; /* of a submit time with the many decimals of a time of day */
    bool beyond_serial_dates;
} survey;

static bool names_a_total(const char *cell)
{
    static const char *const words[] = {"total", "totals", "total:", "grand total", "sum"};
    for (int i = 0; i < COUNT_OF(words); i++) {
        if (strcasecmp(cell, words[i]) == 0)
            return true;
    }
    return false;
}

/* Read as seconds, the 45366.17049 that a spreadsheet shows for a date would put a month of jobs
 * into half a minute. */
static void watch_for_serial_dates(survey *self, const char *submit, long line)
{
    if (self->beyond_serial_dates || !*submit)
        return;
    size_t digits = ascii_count_digits(submit);
    int64_t days = digits == strlen("36526") ? ascii_digits_value(submit, digits) : 0;
    self->beyond_serial_dates = days < FIRST_SERIAL_DATE || days > LAST_SERIAL_DATE;
    if (!self->serial_date_line && submit[digits] &&
        ascii_count_digits(submit + digits + 1) >= SERIAL_DATE_DECIMALS)
        self->serial_date_line = line;
}

static void survey_row(survey *self, row_reader *reader)
{
    const csv *table = reader->table;
    long line = csv_place(table, NONE).line;
    ARRAY_PUSH(&self->lines, line);
    for (int field = 0; field < JOB_FIELDS; field++) {
        if (reader->map.column[field] == NONE)
            continue;
        const char *cell = csv_field(table, reader->map.column[field]);
        text_append_bytes(&self->cells, cell, strlen(cell) + 1);
        if (job_field_type(field) != CELL_TEXT)
            cell_style_observe_number(&reader->style, cell);
        if (job_field_type(field) == CELL_MOMENT)
            cell_style_observe_date(&reader->style, cell, line);
    }
    self->total_line = self->lines.count > 1 && names_a_total(csv_field(table, 0)) ? line : 0;
    watch_for_serial_dates(self, csv_field(table, reader->map.column[JOB_SUBMIT]), line);
}

static bool check_survey(const survey *self, const row_reader *reader, error *err)
{
    place where = csv_place(reader->table, NONE);
    if (self->total_line) {
        where.line = self->total_line;
        return error_at(err, where, "the last row looks like a total, not a job; remove it");
    }
    if (!self->serial_date_line || self->beyond_serial_dates)
        return true;
    where = csv_place(reader->table, reader->map.column[JOB_SUBMIT]);
    where.line = self->serial_date_line;
    return error_at(err, where,
                    "the times look like a spreadsheet's day numbers; format the column "
                    "as dates before saving, or round them if they are seconds");
}

static bool survey_table(survey *self, csv *table, row_reader *reader, error *err)
{
    for (;;) {
        read_result read = csv_next_row(table, err);
        if (read != READ_OK)
            return read == READ_END && check_survey(self, reader, err);
        if (self->lines.count == MOST_ROWS)
            return error_at(err, csv_place(table, NONE),
                            "more than %s rows, the most that mete reads; split the file",
                            number_grouped(MOST_ROWS, 0).string);
        survey_row(self, reader);
    }
}

static bool make_jobs(const survey *kept, row_reader *reader, error *err)
{
    const char *next_cell = text_string(&kept->cells);
    ARRAY_RESERVE(&reader->into->jobs, kept->lines.count);
    for (int i = 0; i < kept->lines.count; i++) {
        workload_row row = {.line = kept->lines.items[i], .number = i + 1};
        for (int field = 0; field < JOB_FIELDS; field++) {
            bool mapped = reader->map.column[field] != NONE;
            row.cells[field] = mapped ? next_cell : "";
            next_cell += mapped ? strlen(next_cell) + 1 : 0;
        }
        if (!row_reader_take(reader, &row, err))
            return false;
    }
    return true;
}

typedef struct {
    const char *id;
    long line;
} id_use;

static int compare_id_uses(const void *a, const void *b)
{
    const id_use *left = a;
    const id_use *right = b;
    int order = strcmp(left->id, right->id);
    return order ? order : compare_i64(left->line, right->line);
}

/* Sorting takes far less memory than a hash table of the ids would. */
static bool check_ids(const workload *history, place where, error *err)
{
    ARRAY(id_use) uses = {0};
    ARRAY_EACH (job, &history->jobs)
        ARRAY_PUSH(&uses, (id_use){job->id, job->line});
    ARRAY_SORT(&uses, compare_id_uses);
    where.line = 0;
    for (int i = 1; i < uses.count; i++) {
        const id_use *use = &uses.items[i];
        if (strcmp(use->id, use[-1].id) != 0 || (where.line && where.line < use->line))
            continue;
        where.line = use->line;
        error_at(err, where,
                 "\"%.80s\" is also the id on line %ld; give each job its own, or number "
                 "the rows instead with --column id=",
                 use->id, use[-1].line);
    }
    ARRAY_FREE(&uses);
    return where.line == 0;
}

bool workload_csv_read(input *source, const workload_options *options, workload *into,
                       notes *remarks, error *err)
{
    row_reader reader = {.into = into};
    csv *table = workload_columns_open(source, options, &reader.map, remarks, err);
    if (!table)
        return false;
    reader.table = table;
    reader.style = (cell_style){.delimiter = csv_delimiter(table), .stated_order = options->dates};
    survey kept = {0};
    bool read = survey_table(&kept, table, &reader, err) && make_jobs(&kept, &reader, err);
    text_free(&kept.cells);
    ARRAY_FREE(&kept.lines);
    int id_column = reader.map.column[JOB_ID];
    read = read && (id_column == NONE || check_ids(into, csv_place(table, id_column), err));
    if (read)
        row_reader_write_notes(&reader, remarks);
    row_reader_free(&reader);
    csv_close(table);
    return read;
}
