/* Reads the rows of a table of budgets. */
#include "formats/cluster/budget_table.h"

#include <math.h>
#include <string.h>
#include <time.h>

#include "base/notation/time_zone.h"
#include "formats/cluster/cluster_yaml.h"
#include "formats/csv/figure_sheet.h"
#include "formats/csv/sheet_text.h"
#include "formats/planning/domain_table.h"

typedef enum { ACCOUNT, DOMAIN_NAME, SHARE, TARGET, FROM, UNTIL, BUDGET_COLUMNS } budget_column;

enum { MAX_HEADINGS = 7 };

/* A column is found by the first of its headings that the file has. */
static const char *const headings[BUDGET_COLUMNS][MAX_HEADINGS] = {
    [ACCOUNT] = {"account", "slurm_account", "project", "team", "group"},
    [DOMAIN_NAME] = {"domain"},
    [SHARE] = {"share", "shares", "fairshare", "fair_share", "budget", "allocation", "gpu_hours"},
    [TARGET] = {"target"},
    [FROM] = {"from", "valid_from", "since", "start", "month", "date"},
    [UNTIL] = {"until", "valid_until", "valid_to", "to", "end"},
};

typedef struct {
    budget_table *into;
    const char *file;
    int first_row; /* of this file, among those of `into` */
    int columns[BUDGET_COLUMNS];
    const char *first_amounts[BUDGET_COLUMNS];
    sheet *rows;
    zone_cache zone;
} budget_reader;

/* A key. The name is one of the table's own words, so equal names are one pointer. */
typedef struct {
    const char *account;
    instant from;
} share_beginning;

/* ---- The header ---- */

static bool knows_column(void *context, const char *heading)
{
    (void)context;
    for (budget_column column = 0; column < BUDGET_COLUMNS; column++)
        for (int i = 0; i < MAX_HEADINGS && headings[column][i]; i++)
            if (figures_heads(heading, headings[column][i]))
                return true;
    return false;
}

static bool has(const budget_reader *self, budget_column column)
{
    return self->columns[column] != NONE;
}

static bool find_columns(budget_reader *self, const csv *table, error *err)
{
    for (budget_column column = 0; column < BUDGET_COLUMNS; column++) {
        self->columns[column] = NONE;
        for (int i = 0; i < MAX_HEADINGS && headings[column][i] && !has(self, column); i++)
            if (!figures_find_column(table, headings[column][i], &self->columns[column], err))
                return false;
    }
    place file = {.file = self->file};
    if (csv_find_column(table, "parent") != NONE)
        return error_at(err, file,
                        "the column \"parent\" is not read; remove it, and write each account's "
                        "path, as in vision/detection");
    if (has(self, TARGET) && self->into->target.source)
        return error_at(err, file, "%s gives targets too; keep them in one file",
                        self->into->target.source);
    bool says_something = has(self, ACCOUNT)
                              ? has(self, SHARE) || has(self, DOMAIN_NAME) || has(self, TARGET)
                              : has(self, DOMAIN_NAME) && has(self, TARGET) && !has(self, SHARE);
    return says_something ||
           error_at(err, file,
                    "there is no column \"%s\"; rename or add one, so that the header has "
                    "account,share or account,domain. Shares that change take a row each, under "
                    "account,from,share",
                    has(self, ACCOUNT) ? "share" : "account");
}

static void note_columns(const budget_reader *self, const csv *table, notes *remarks)
{
    text unused = {0};
    for (int column = 0; column < csv_column_count(table); column++) {
        bool used = !*csv_column_name(table, column);
        for (budget_column each = 0; each < BUDGET_COLUMNS; each++)
            used |= self->columns[each] == column;
        if (!used)
            text_printf(&unused, "%s\"%.40s\"", unused.length ? ", " : "",
                        csv_place(table, column).field);
    }
    if (unused.length > 0)
        notes_add(remarks, "%s: these columns are not read: %.400s", self->file,
                  text_string(&unused));
    text_free(&unused);
    if (has(self, SHARE) && strstr(csv_column_name(table, self->columns[SHARE]), "hours"))
        notes_add(remarks, "%s: the hours are read as shares, which divide the whole cluster",
                  self->file);
}

/* ---- Cells ---- */

static const char *cell_of(const budget_reader *self, budget_column column)
{
    return sheet_cell(self->rows, self->columns[column]);
}

static const char *name_in(const budget_reader *self, budget_column column)
{
    return sheet_read_text(cell_of(self, column));
}

static bool blame(const budget_reader *self, budget_column column, error *err)
{
    return error_locate(err, sheet_place(self->rows, self->columns[column]));
}

/* A blank cell gives NAN. */
static bool read_amount(budget_reader *self, budget_column column, double *amount, error *err)
{
    *amount = NAN;
    return !*cell_of(self, column) ||
           figures_read_amount(self->rows, self->columns[column], &self->first_amounts[column],
                               amount, err) ||
           blame(self, column, err);
}

/* A blank cell leaves `when` alone. A month, such as 2024-03, is its first day. */
static bool read_date(budget_reader *self, budget_column column, instant *when, error *err)
{
    const char *cell = cell_of(self, column);
    unpacked_date spelled;
    if (strlen(cell) == strlen("2024-03") && cell[strlen("2024")] == '-') {
        (void)snprintf(spelled.string, sizeof spelled.string, "%s-01", cell);
        cell = spelled.string;
    } else if (date_unpack(cell, &spelled)) {
        cell = spelled.string;
    }
    date_order order = DATES_BY_CONTENT;
    if (*cell && !(cell_style_date_order(sheet_style(self->rows), cell, &order, err) &&
                   date_read(cell, order, UNSTATED, &self->zone, when, err)))
        return blame(self, column, err);
    *when -= *cell ? *when % SECOND : 0;
    return true;
}

/* ---- Rows ---- */

/* A domain's target may stand in each of its accounts' rows, or in just one. */
static bool add_target(budget_reader *self, const budget_row *row, double target, error *err)
{
    domain_shares *all = &self->into->target;
    const char *domain = *row->domain ? row->domain : row->account;
    name_id id = names_add(&all->names, domain);
    if (id == MAX_DOMAINS)
        return error_set(err, "there are over %d domains; group them", MAX_DOMAINS);
    ARRAY_PAD(&all->shares, id + 1, target);
    return !islessgreater(all->shares.items[id], target) ||
           error_set(err,
                     "an earlier row gives \"%.60s\" another target; a domain has one target, for "
                     "all its accounts and dates",
                     domain);
}

static bool read_row(budget_reader *self, error *err)
{
    budget_row row = {{self->file, sheet_place(self->rows, NONE).line, "account"},
                      names_keep(&self->into->words, name_in(self, ACCOUNT)),
                      spellings_settle(&self->into->domains, name_in(self, DOMAIN_NAME)),
                      .dates = {.from = EVER_SINCE, .until = NEVER}};
    double target = NAN;
    if (!read_amount(self, SHARE, &row.share, err) || !read_amount(self, TARGET, &target, err) ||
        !read_date(self, FROM, &row.dates.from, err) ||
        !read_date(self, UNTIL, &row.dates.until, err))
        return false;
    /* Beside a cluster file's share of 70, one of 30% is 30. */
    row.share *= strchr(cell_of(self, SHARE), '%') ? 100 : 1;
    /* A row may do without an account if it only gives a domain its target. */
    bool needs_account = !isnan(row.share) || (*row.domain ? isnan(target) : !isnan(target));
    if (needs_account && !*row.account)
        return error_at(err, row.where, "the cell is blank; fill it in, or remove the row");
    if (isnan(row.share) && has(self, SHARE) && (*cell_of(self, FROM) || *cell_of(self, UNTIL))) {
        error_set(err, "the row has dates, but this cell is blank; write a share, which may be 0");
        return blame(self, SHARE, err);
    }
    if (row.dates.until <= row.dates.from) {
        error_set(err, "this is not after the row's first date; give a later one");
        return blame(self, UNTIL, err);
    }
    if (!isnan(target) && !add_target(self, &row, target, err))
        return blame(self, TARGET, err);
    if (*row.account)
        ARRAY_PUSH(&self->into->rows, row);
    return true;
}

static instant day_after(instant when)
{
    return zone_resolve(NULL, when + zone_offset_at(when) + DAY, UNSTATED);
}

static bool begins_at(const name_table *beginnings, const budget_row *row, instant when)
{
    return names_find_bytes(beginnings, &(share_beginning){row->account, when},
                            sizeof(share_beginning)) != NONE;
}

static bool begins_month(instant when)
{
    time_t seconds = (time_t)(when / SECOND);
    struct tm local = {0};
    return localtime_r(&seconds, &local) && local.tm_mday == 1 &&
           local.tm_hour + local.tm_min + local.tm_sec == 0;
}

/* A share ends as its date `until` begins. But one that ends a day before the account's next share
 * begins, or before a month does, shows that the table gives last days. */
static void settle_last_days(budget_reader *self, notes *remarks)
{
    budget_row *rows = self->into->rows.items;
    name_table beginnings = {0};
    for (int i = self->first_row; i < self->into->rows.count; i++)
        names_add_bytes(&beginnings, &(share_beginning){rows[i].account, rows[i].dates.from},
                        sizeof(share_beginning));
    int proof = NONE;
    for (int i = self->first_row; i < self->into->rows.count && proof == NONE; i++) {
        instant until = rows[i].dates.until;
        if (until != NEVER && !begins_at(&beginnings, &rows[i], until) &&
            (begins_at(&beginnings, &rows[i], day_after(until)) || begins_month(day_after(until))))
            proof = i;
    }
    names_free(&beginnings);
    if (proof == NONE)
        return;
    notes_add(remarks,
              "%s:%ld: this share ends a day before the next one or a month begins, so every last "
              "date is "
              "taken to include its day",
              self->file, rows[proof].where.line);
    for (int i = self->first_row; i < self->into->rows.count; i++)
        if (rows[i].dates.until != NEVER)
            rows[i].dates.until = day_after(rows[i].dates.until);
}

static bool read_rows(budget_reader *self, notes *remarks, error *err)
{
    /* Where an account has a row for each date, shares that add up are no sign of a total. */
    const sheet_role roles[BUDGET_COLUMNS] = {
        [ACCOUNT] = SHEET_NAME,
        [DOMAIN_NAME] = SHEET_NAME,
        [SHARE] = has(self, FROM) ? SHEET_NUMBER : SHEET_AMOUNT,
        [TARGET] = has(self, ACCOUNT) && has(self, DOMAIN_NAME) ? SHEET_NUMBER : SHEET_AMOUNT,
        [FROM] = SHEET_MOMENT,
        [UNTIL] = SHEET_MOMENT};
    for (budget_column column = 0; column < BUDGET_COLUMNS; column++)
        sheet_use(self->rows, self->columns[column], roles[column]);
    bool ok = sheet_load(self->rows, MAX_ACCOUNTS, remarks, err) &&
              (sheet_row_count(self->rows) > 0 ||
               error_at(err, (place){.file = self->file},
                        "the table has no rows; add one for each account"));
    while (ok && sheet_next_row(self->rows))
        ok = read_row(self, err);
    if (ok)
        settle_last_days(self, remarks);
    return ok;
}

bool budget_table_read(input *source, date_order dates, budget_table *into, notes *remarks,
                       error *err)
{
    csv *table = csv_open(source, knows_column, NULL, err);
    if (!table)
        return false;
    for (name_id id = 0; id < into->target.shares.count; id++)
        spellings_learn(&into->domains, names_get(&into->target.names, id));
    budget_reader self = {into, names_keep(&into->words, input_name(source)), into->rows.count,
                          .rows = sheet_create(table, dates)};
    bool ok = find_columns(&self, table, err) && read_rows(&self, remarks, err);
    into->in_percent |= self.first_amounts[SHARE] && strchr(self.first_amounts[SHARE], '%');
    if (ok)
        note_columns(&self, table, remarks);
    if (ok && has(&self, TARGET) && into->target.shares.count > 0) {
        into->target.source = memory_copy_string(self.file);
        ok = domain_shares_scale(&into->target, "target", remarks, err);
    }
    sheet_destroy(self.rows);
    csv_close(table);
    return ok;
}

void budget_table_free(budget_table *self)
{
    names_free(&self->words);
    spellings_free(&self->domains);
    ARRAY_FREE(&self->rows);
    domain_shares_free(&self->target);
}
