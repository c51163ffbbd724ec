#include "formats/figure_sheet.h"

#include <string.h>
#include <strings.h>

#include "base/quantity.h"
#include "formats/cell_style.h"
#include "formats/csv.h"
#include "formats/csv_record.h"
#include "formats/sheet_text.h"

/* Wide enough for any currency, and narrow enough that sums stay finite. */
#define LARGEST_AMOUNT 1e18

typedef struct {
    const sheet_layout *layout;
    figure_sheet *into;
    const char *file;
    int columns[MOST_SHEET_COLUMNS]; /* in the file */
    cell_style style;
    text bare, plain; /* scratch */
} sheet_reader;

static int width_of(const sheet_layout *layout)
{
    return layout->labels + layout->amounts;
}

static bool heads(const char *heading, const char *name)
{
    size_t length = strlen(name);
    return strncmp(heading, name, length) == 0 && strchr("_([%", heading[length]);
}

static bool knows_column(void *context, const char *heading)
{
    const sheet_layout *layout = context;
    for (int i = 0; i < width_of(layout); i++)
        if (heads(heading, layout->names[i]))
            return true;
    return false;
}

/* The column with just this name, or else the only one that starts with it. */
static bool find_column(sheet_reader *self, const csv *table, int index, error *err)
{
    const char *name = self->layout->names[index];
    int *found = &self->columns[index];
    *found = csv_find_column(table, name);
    if (*found != NONE)
        return true;
    for (int column = 0; column < csv_column_count(table); column++) {
        if (!heads(csv_column_name(table, column), name))
            continue;
        if (*found != NONE)
            return error_at(err, (place){.file = self->file},
                            "both \"%.60s\" and \"%.60s\" could be the column \"%s\"; rename one",
                            csv_place(table, *found).field, csv_place(table, column).field, name);
        *found = column;
    }
    if (*found != NONE)
        return true;
    text header = {0};
    for (int i = 0; i < width_of(self->layout); i++)
        text_printf(&header, "%s%s", i ? "," : "", self->layout->names[i]);
    error_at(err, (place){.file = self->file},
             "there is no column \"%s\"; rename or add one, so that the header has %s", name,
             text_string(&header));
    text_free(&header);
    return false;
}

static bool find_columns(sheet_reader *self, const csv *table, error *err)
{
    for (int i = 0; i < width_of(self->layout); i++)
        if (!find_column(self, table, i, err))
            return false;
    return true;
}

bool sheet_recognise(const input *source, const sheet_layout *layout)
{
    const char *head = input_head(source);
    error ignored;
    input *copy = input_from_memory(input_name(source), head, strlen(head), &ignored);
    sheet_layout known = *layout;
    csv *table = copy ? csv_open(copy, knows_column, &known, &ignored) : NULL;
    sheet_reader self = {.layout = layout};
    bool recognised = table && find_columns(&self, table, &ignored);
    csv_close(table);
    input_close(copy);
    return recognised;
}

/* The cell without a sign of percent or currency at either end. */
static const char *bare_number(sheet_reader *self, const char *cell)
{
    static const char *const signs[] = {"%", "$", "€", "£", "¥", "₩"};
    size_t length = strlen(cell);
    for (int i = 0; i < COUNT_OF(signs); i++) {
        size_t size = strlen(signs[i]);
        bool leads = length > size && strncmp(cell, signs[i], size) == 0;
        if (leads || (length > size && strcmp(cell + length - size, signs[i]) == 0)) {
            cell += leads ? size : 0;
            length -= size;
            break;
        }
    }
    cell = csv_trim(cell, &length);
    text_clear(&self->bare);
    text_append_bytes(&self->bare, cell, length);
    return text_string(&self->bare);
}

static bool is_total(const sheet_reader *self, const csv *table)
{
    static const char *const words[] = {"total", "totals", "total:", "sum", "grand total"};
    for (int label = 0; label < self->layout->labels; label++)
        for (int i = 0; i < COUNT_OF(words); i++)
            if (strcasecmp(csv_field(table, self->columns[label]), words[i]) == 0)
                return true;
    return false;
}

static bool keep_row(sheet_reader *self, const csv *table, error *err)
{
    sheet_row row = {.line = csv_place(table, 0).line};
    for (int i = 0; i < width_of(self->layout); i++) {
        const char *cell = csv_field(table, self->columns[i]);
        bool is_label = i < self->layout->labels;
        if (!*cell)
            return error_at(err, csv_place(table, self->columns[i]), "the cell is blank; %s",
                            is_label ? "fill it in, or remove the row" : "write 0 if you mean it");
        if (!is_label)
            cell_style_observe_number(&self->style, bare_number(self, cell));
        row.cells[i] = names_add(&self->into->words, is_label ? sheet_read_text(cell) : cell);
    }
    ARRAY_PUSH(&self->into->rows, row);
    return true;
}

static bool read_rows(sheet_reader *self, csv *table, notes *remarks, error *err)
{
    read_result result = READ_OK;
    int totals = 0;
    while ((result = csv_next_row(table, err)) == READ_OK) {
        bool total = is_total(self, table);
        if (total && totals++ == 0)
            notes_add(remarks, "%s:%ld: rows of totals are left out", self->file,
                      csv_place(table, 0).line);
        if (!total && !keep_row(self, table, err))
            return false;
    }
    return result == READ_END &&
           (self->into->rows.count > 0 ||
            error_at(err, (place){.file = self->file}, "the table has no rows; add one a domain"));
}

static bool read_amount(sheet_reader *self, const char *cell, double *amount, error *err)
{
    bool percent = strchr(cell, '%') != NULL;
    if (percent && !self->layout->allows_percent)
        return error_set(err, "\"%.60s\" is a percentage; write a number of GPUs", cell);
    const char *plain = cell_style_number(&self->style, bare_number(self, cell), &self->plain, err);
    if (!plain)
        return false;
    if (!number_parse(plain, amount, err) || *amount < 0 || *amount > LARGEST_AMOUNT)
        return error_set(err, "\"%.60s\" is not an amount; write a number from 0 up, such as 12.5",
                         cell);
    *amount /= percent ? 100 : 1;
    return true;
}

/* Beside 25%, a bare 0.3 could be 30% or 0.3%. */
static bool read_column(sheet_reader *self, int column, error *err)
{
    const char *first = NULL;
    ARRAY_EACH (row, &self->into->rows) {
        const char *cell = sheet_cell(self->into, row, column);
        place where = {self->file, row->line, self->layout->names[column]};
        if (!read_amount(self, cell, &row->amounts[column], err))
            return error_locate(err, where);
        if (row->amounts[column] == 0)
            continue;
        first = first ? first : cell;
        if (!strchr(first, '%') != !strchr(cell, '%'))
            return error_at(err, where,
                            "only one of \"%.60s\" and \"%.60s\" is a percentage; write the whole "
                            "column in one way",
                            first, cell);
    }
    return true;
}

bool sheet_read(input *source, const sheet_layout *layout, figure_sheet *into, notes *remarks,
                error *err)
{
    sheet_layout known = *layout;
    csv *table =
        input_require_text(source, err) ? csv_open(source, knows_column, &known, err) : NULL;
    if (!table)
        return false;
    sheet_reader self = {layout, into, input_name(source), .style.delimiter = csv_delimiter(table)};
    bool ok = find_columns(&self, table, err) && read_rows(&self, table, remarks, err);
    for (int column = layout->labels; ok && column < width_of(layout); column++)
        ok = read_column(&self, column, err);
    text_free(&self.bare);
    text_free(&self.plain);
    csv_close(table);
    return ok;
}

void sheet_free(figure_sheet *self)
{
    names_free(&self->words);
    ARRAY_FREE(&self->rows);
}
