/* The cells that are used lie end to end in one text, as a workload may have millions of rows. */
#include "formats/csv/sheet.h"

#include <math.h>
#include <string.h>

#include "base/ascii.h"
#include "base/notation/quantity.h"
#include "base/plural.h"
#include "formats/csv/csv_record.h"
#include "formats/csv/sheet_totals.h"

typedef struct {
    long line;
    int empty_rows_above;
    bool is_total;
} row_facts;

struct sheet {
    csv *table;
    cell_style style;
    unsigned *roles; /* by column */
    int_array used;  /* the columns that have any */

    text cells;             /* row by row, one for each column that is used, each terminated */
    ARRAY(uint8_t) lengths; /* of those, up to UINT8_MAX; a step past one then needs no search */
    ARRAY(row_facts) rows;
    int totals;

    int present_row;    /* NONE before the first */
    const char *unread; /* where the row after it starts */
    const uint8_t *unread_length;
    const char **present; /* its cells, by column */
    text bare, plain;     /* scratch */
};

sheet *sheet_create(csv *table, date_order dates)
{
    sheet *self = memory_zeroed(1, sizeof *self);
    size_t columns = (size_t)csv_column_count(table) + 1;
    self->table = table;
    /* A single column shows no delimiter, and so gives no hint of a decimal comma. */
    self->style.delimiter = (char)(csv_column_count(table) > 1 ? csv_delimiter(table) : ',');
    self->style.stated_order = dates;
    self->roles = memory_zeroed(columns, sizeof *self->roles);
    self->present = memory_zeroed(columns, sizeof *self->present);
    self->present_row = NONE;
    return self;
}

void sheet_destroy(sheet *self)
{
    if (!self)
        return;
    free(self->roles);
    free(self->present);
    ARRAY_FREE(&self->used);
    ARRAY_FREE(&self->rows);
    ARRAY_FREE(&self->lengths);
    text_free(&self->cells);
    text_free(&self->bare);
    text_free(&self->plain);
    free(self);
}

void sheet_use(sheet *self, int column, sheet_role role)
{
    if (column == NONE)
        return;
    if (!self->roles[column])
        ARRAY_PUSH(&self->used, column);
    self->roles[column] |= role;
}

/* ---- Cells ---- */

int sheet_row_count(const sheet *self)
{
    return self->rows.count - self->totals;
}

const cell_style *sheet_style(const sheet *self)
{
    return &self->style;
}

void sheet_rewind(sheet *self)
{
    self->present_row = NONE;
}

bool sheet_next_row(sheet *self)
{
    if (self->present_row == NONE) {
        self->unread = text_string(&self->cells);
        self->unread_length = self->lengths.items;
    }
    while (++self->present_row < self->rows.count) {
        ARRAY_EACH (column, &self->used) {
            self->present[*column] = self->unread;
            size_t length = *self->unread_length++;
            self->unread += (length < UINT8_MAX ? length : strlen(self->unread)) + 1;
        }
        if (!self->rows.items[self->present_row].is_total)
            return true;
    }
    sheet_rewind(self);
    return false;
}

const char *sheet_cell(const sheet *self, int column)
{
    return column == NONE ? "" : self->present[column];
}

place sheet_place(const sheet *self, int column)
{
    place where = csv_place(self->table, column);
    where.line = self->rows.items[self->present_row].line;
    return where;
}

int sheet_empty_rows_above(const sheet *self)
{
    return self->rows.items[self->present_row].empty_rows_above;
}

const char *sheet_number(sheet *self, int column, error *err)
{
    return cell_style_number(&self->style, sheet_cell(self, column), &self->plain, err);
}

/* The cell without a sign of percent or currency at either end. */
static const char *without_sign(sheet *self, const char *cell)
{
    static const char *const signs[] = {"%", "$", "€", "£", "¥", "₩", "₹"};
    size_t length = strlen(cell);
    if (length == 0 || (ascii_is_digit(cell[0]) && ascii_is_digit(cell[length - 1])))
        return cell;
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

bool sheet_amount(sheet *self, int column, double *amount, error *err)
{
    int64_t whole = 0;
    if (ascii_plain_number(sheet_cell(self, column), &whole)) {
        *amount = (double)whole;
        return true;
    }
    const char *cell = sheet_cell(self, column);
    const char *bare = without_sign(self, cell);
    cell_style style = self->style;
    /* None of these currencies has three decimals, so "$350,000" needs no other row. */
    bool is_money = strlen(bare) < strlen(cell) && !strchr(cell, '%');
    if (is_money && !style.decimal_points && !style.decimal_commas) {
        style.decimal_points = strchr(bare, ',') || style.delimiter == ',';
        style.decimal_commas = !style.decimal_points;
    }
    const char *plain = cell_style_number(&style, bare, &self->plain, err);
    return plain && number_parse(plain, amount, err);
}

/* ---- Totals ---- */

/* The first column that is used in one of these ways, or NONE. */
static int first_used_as(const sheet *self, unsigned roles)
{
    ARRAY_EACH (column, &self->used)
        if (self->roles[*column] & roles)
            return *column;
    return NONE;
}

/* Fills `row`, whose lists are reused, from the present row. */
static void describe_row(sheet *self, totals_row *row)
{
    row->line = self->rows.items[self->present_row].line;
    row->is_last = self->present_row == self->rows.count - 1;
    row->blanks = row->labels.count = row->amounts.count = 0;
    ARRAY_EACH (column, &self->used) {
        const char *cell = self->present[*column];
        row->blanks += !*cell;
        if (self->roles[*column] & (SHEET_NAME | SHEET_ID))
            ARRAY_PUSH(&row->labels, cell);
        if (!(self->roles[*column] & SHEET_AMOUNT))
            continue;
        double amount = 0;
        error unwanted;
        ARRAY_PUSH(&row->amounts, sheet_amount(self, *column, &amount, &unwanted) ? amount : NAN);
    }
}

static bool leave_out_totals(sheet *self, notes *remarks, error *err)
{
    int label = first_used_as(self, SHEET_NAME | SHEET_ID);
    if (label == NONE)
        return true;
    totals_finder *finder = totals_create(self->roles[label] & SHEET_ID);
    totals_row row = {0};
    place first = csv_place(self->table, NONE);
    while (sheet_next_row(self)) {
        describe_row(self, &row);
        if (!totals_take_row(finder, &row))
            continue;
        self->rows.items[self->present_row].is_total = true;
        if (self->totals++ == 0)
            first.line = row.line;
    }
    if (self->totals > 0)
        notes_add(remarks, "%s:%ld: rows of totals are left out (%d row%s in all)", first.file,
                  first.line, self->totals, plural(self->totals));
    bool ok = totals_check_suspect(finder, first.file, remarks, err);
    ARRAY_FREE(&row.labels);
    ARRAY_FREE(&row.amounts);
    totals_destroy(finder);
    return ok;
}

/* ---- Loading ---- */

static void keep_row(sheet *self)
{
    long line = csv_place(self->table, NONE).line;
    ARRAY_PUSH(&self->rows, (row_facts){line, csv_empty_rows_above(self->table), false});
    ARRAY_EACH (column, &self->used) {
        const char *cell = csv_field(self->table, *column);
        unsigned roles = self->roles[*column];
        size_t length = strlen(cell);
        text_append_bytes(&self->cells, cell, length + 1);
        ARRAY_PUSH(&self->lengths, (uint8_t)(length < UINT8_MAX ? length : UINT8_MAX));
        /* Bare digits say nothing of how the table writes its numbers and dates. */
        if (roles == SHEET_TEXT || ascii_count_digits(cell) == length)
            continue;
        if (roles & (SHEET_NUMBER | SHEET_MOMENT))
            cell_style_observe_number(&self->style, cell);
        if (roles & SHEET_AMOUNT)
            cell_style_observe_number(&self->style, without_sign(self, cell));
        if (roles & SHEET_MOMENT)
            cell_style_observe_date(&self->style, cell, line);
    }
}

bool sheet_load(sheet *self, int max_rows, notes *remarks, error *err)
{
    read_result result = READ_OK;
    while ((result = csv_next_row(self->table, err)) == READ_OK) {
        if (self->rows.count == max_rows)
            return error_at(
                err, csv_place(self->table, NONE),
                "more than %s rows, the most that mete reads of such a table; keep fewer",
                number_grouped(max_rows, 0).string);
        keep_row(self);
    }
    return result == READ_END && leave_out_totals(self, remarks, err);
}
