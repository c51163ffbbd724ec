/* Makes of each row the record that sacct would have made, so that the same rules apply to both. */
#include "formats/sacct/sacct.h"

#include <string.h>

#include "base/arithmetic.h"
#include "base/ascii.h"
#include "base/match.h"
#include "base/notation/quantity.h"
#include "formats/csv/cell_style.h"
#include "formats/csv/csv.h"
#include "formats/sacct/sacct_jobs.h"
#include "formats/workload/unreadable_rows.h"

/* Slurm's NO_VAL. INFINITE is the next number. */
#define NO_VALUE_32 4294967294

/* Ids below this are the same at every site. A state keeps its flags above its low byte. */
enum { FIRST_SITE_TRES = 1001, MAX_IDS_LISTED = 8, STATE_MASK = 0xff };

typedef enum {
    DB_ID,
    DB_SUBMIT,
    DB_START,
    DB_END,
    DB_ALLOCATED,
    DB_REQUESTED, /* the first that may be absent */
    DB_SUSPENDED,
    DB_TIME_LIMIT,
    DB_STATE,
    DB_NAME,
    DB_USER,
    DB_ACCOUNT,
    DB_PARTITION,
    DB_CONSTRAINTS,
    DB_ELIGIBLE,
    DB_ADMIN_COMMENT,
    DB_COLUMNS
} db_column;

static const char *const column_names[DB_COLUMNS] = {
    "id_job",         "time_submit", "time_start",    "time_end",      "tres_alloc", "tres_req",
    "time_suspended", "timelimit",   "state",         "job_name",      "id_user",    "account",
    "partition",      "constraints", "time_eligible", "admin_comment",
};

/* In the order of Slurm's enum job_states. */
static const char *const state_names[] = {
    "PENDING", "RUNNING",   "SUSPENDED", "COMPLETED", "CANCELLED", "FAILED",
    "TIMEOUT", "NODE_FAIL", "PREEMPTED", "BOOT_FAIL", "DEADLINE",  "OUT_OF_MEMORY",
};

static const char GPU_OPTION[] = "gpus=tres_alloc";

typedef struct {
    csv *table;
    int position[DB_COLUMNS];
    name_table gpu_ids;  /* as the user named them */
    name_table site_ids; /* the first few that the file has */
    bool has_gpus;
    date_order dates;
    zone_cache zones;
    text digits;
    sacct_jobs *jobs;
    workload *into;
} db_reader;

bool slurmdbd_table_recognise(const char *header, const workload_options *options)
{
    text normal = {0};
    csv_normal_name(header, &normal);
    const char *names = text_string(&normal);
    bool has_columns =
        strstr(names, column_names[DB_SUBMIT]) && strstr(names, column_names[DB_ALLOCATED]);
    bool counts_gpus = strstr(names, "gpu");
    text_free(&normal);
    for (int i = 0; i < options->column_count; i++) {
        if (has_prefix(options->columns[i], "gpus="))
            counts_gpus = !has_prefix(options->columns[i], GPU_OPTION);
    }
    return has_columns && !counts_gpus;
}

static bool knows_column(void *context, const char *name)
{
    (void)context;
    return MATCHES_ANY(name, same_word, column_names);
}

static bool find_columns(db_reader *self, error *err)
{
    for (int column = 0; column < DB_COLUMNS; column++) {
        self->position[column] = csv_find_column(self->table, column_names[column]);
        if (self->position[column] == NONE && column < DB_REQUESTED)
            return error_at(
                err, csv_place(self->table, NONE),
                "slurmdbd's job table lacks %s; export id_job, time_submit, time_start, "
                "time_end and tres_alloc, or use: %s",
                column_names[column], SACCT_COMMAND);
    }
    return true;
}

static void take_options(db_reader *self, const workload_options *options, notes *remarks)
{
    for (int i = 0; i < options->column_count; i++) {
        const char *option = options->columns[i];
        if (!has_prefix(option, GPU_OPTION)) {
            notes_add(remarks, "%s: --column %s is ignored, since the file is slurmdbd's job table",
                      csv_place(self->table, NONE).file, option);
            continue;
        }
        for (const char *id = option; (id = strpbrk(id, "0123456789"));
             id += ascii_count_digits(id))
            names_add_bytes(&self->gpu_ids, id, ascii_count_digits(id));
    }
}

/* MySQL writes a missing value in two ways. */
static const char *cell_of(const db_reader *self, db_column column)
{
    const char *cell = csv_field(self->table, self->position[column]);
    return strcmp(cell, "NULL") == 0 || strcmp(cell, "\\N") == 0 ? "" : cell;
}

static bool blame(const db_reader *self, db_column column, error *err)
{
    return error_locate(err, csv_place(self->table, self->position[column]));
}

static bool read_number(db_reader *self, db_column column, int64_t *result, error *err)
{
    const char *cell = cell_whole_number(cell_of(self, column), &self->digits, err);
    return (cell && integer_parse(cell, 0, INT64_MAX / 2, result, err)) || blame(self, column, err);
}

/* Leaves `*result` as it is if the cell is blank, 0 or one of Slurm's numbers for none. */
static bool read_time(db_reader *self, db_column column, duration unit, int64_t *result, error *err)
{
    const char *cell = cell_of(self, column);
    if (date_recognise(cell))
        return date_read(cell, self->dates, UNSTATED, &self->zones, result, err) ||
               blame(self, column, err);
    int64_t count = 0;
    if (*cell && !read_number(self, column, &count, err))
        return false;
    if (count > UINT32_MAX) {
        error_set(err, "%.60s is more than Slurm stores; export the column as it is", cell);
        return blame(self, column, err);
    }
    if (count > 0 && count < NO_VALUE_32 && count <= MAX_DURATION / unit)
        *result = count * unit;
    return true;
}

static bool read_times(db_reader *self, sacct_record *record, error *err)
{
    if (!read_time(self, DB_SUBMIT, SECOND, &record->submit, err) ||
        !read_time(self, DB_ELIGIBLE, SECOND, &record->eligible, err) ||
        !read_time(self, DB_START, SECOND, &record->start, err) ||
        !read_time(self, DB_END, SECOND, &record->end, err) ||
        !read_time(self, DB_TIME_LIMIT, MINUTE, &record->time_limit, err))
        return false;
    if (record->eligible == UNSTATED && self->position[DB_ELIGIBLE] != NONE)
        record->eligible = NEVER;
    record->never_started = record->start == UNSTATED;
    /* Until a job ends, this may be the moment at which it was suspended. */
    return record->end == UNSTATED ||
           read_time(self, DB_SUSPENDED, SECOND, &record->suspended, err);
}

/* A site may count a GPU under two ids, one with its type and one without, so the larger wins. */
static bool add_resource(db_reader *self, sacct_tres *tres, const char *id, const char *amount,
                         error *err)
{
    static const char *const fixed_ids[] = {"", "cpu", "mem", "energy", "node"};
    int64_t number = 0;
    if (!integer_parse(id, 0, INT32_MAX, &number, err))
        return sacct_tres_add(tres, id, amount, err);
    if (number < COUNT_OF(fixed_ids))
        return sacct_tres_add(tres, fixed_ids[number], amount, err);
    if (number >= FIRST_SITE_TRES && names_count(&self->site_ids) < MAX_IDS_LISTED)
        names_add(&self->site_ids, id);
    int gpus = 0;
    if (names_find(&self->gpu_ids, id) != NONE && !sacct_count_parse(amount, &gpus, err))
        return false;
    tres->untyped_gpus = max_int(tres->untyped_gpus, gpus);
    return true;
}

static bool read_tres(db_reader *self, db_column column, sacct_tres *tres, error *err)
{
    const char *cell = cell_of(self, column);
    char *list = memory_copy_string(cell);
    bool ok = true;
    for (char *rest = list; ok && rest && *rest;) {
        char *amount = strsep(&rest, ",");
        const char *id = strsep(&amount, "=");
        ok = amount
                 ? add_resource(self, tres, id, amount, err)
                 : error_set(err, "\"%.60s\" has no amount; write a list such as 1=8,1001=2", id);
    }
    free(list);
    self->has_gpus |= sacct_tres_gpus(tres) > 0;
    return ok || blame(self, column, err);
}

static const char *state_of(const db_reader *self)
{
    const char *cell = cell_of(self, DB_STATE);
    int64_t state = 0;
    error not_a_number;
    if (!integer_parse(cell, 0, UINT32_MAX, &state, &not_a_number))
        return cell;
    return (state & STATE_MASK) < COUNT_OF(state_names) ? state_names[state & STATE_MASK] : "";
}

static bool read_row(db_reader *self, error *err)
{
    sacct_record record = sacct_blank_record(csv_place(self->table, NONE).line);
    int64_t number = 0;
    if (!read_number(self, DB_ID, &number, err))
        return false;
    char id[24];
    (void)snprintf(id, sizeof id, "%lld", (long long)number);
    record.id = id;
    record.name = cell_of(self, DB_NAME);
    record.user = cell_of(self, DB_USER);
    record.account = cell_of(self, DB_ACCOUNT);
    record.partition = cell_of(self, DB_PARTITION);
    record.constraints = cell_of(self, DB_CONSTRAINTS);
    record.admin_comment = cell_of(self, DB_ADMIN_COMMENT);
    record.state = state_of(self);
    if (!read_times(self, &record, err) || !read_tres(self, DB_ALLOCATED, &record.allocated, err) ||
        !read_tres(self, DB_REQUESTED, &record.requested, err))
        return false;
    sacct_jobs_add(self->jobs, &record);
    return true;
}

static bool read_rows(db_reader *self, error *err)
{
    for (read_result read; (read = csv_next_row(self->table, err)) != READ_END;) {
        if (read == READ_FAILED && !csv_row_is_damaged(self->table))
            return false;
        if (read == READ_FAILED || !read_row(self, err))
            unreadable_rows_add(self->into, 1, err);
    }
    return true;
}

static bool require_gpu_ids(const db_reader *self, error *err)
{
    if (self->has_gpus || names_count(&self->site_ids) == 0)
        return true;
    text ids = {0};
    for (int i = 0; i < names_count(&self->site_ids); i++)
        text_printf(&ids, ":%s", names_get(&self->site_ids, i));
    error_at(err, (place){csv_place(self->table, NONE).file, 0, column_names[DB_ALLOCATED]},
             "slurmdbd's job table gives resources by id, and each site has its own for GPUs; add "
             "--column %s%s and take out any id that sacctmgr show tres does not list as gres/gpu",
             GPU_OPTION, text_string(&ids));
    text_free(&ids);
    return false;
}

bool slurmdbd_table_read(input *source, const workload_options *options, workload *into,
                         notes *remarks, error *err)
{
    db_reader self = {
        .table = csv_open(source, knows_column, NULL, err), .dates = options->dates, .into = into};
    if (!self.table)
        return false;
    into->format = "slurmdbd";
    self.jobs = sacct_jobs_create(into);
    take_options(&self, options, remarks);
    bool ok = find_columns(&self, err) && read_rows(&self, err) &&
              unreadable_rows_finish(into, remarks, err) && require_gpu_ids(&self, err) &&
              sacct_jobs_finish(self.jobs, options, remarks, err);
    date_note_zone(&self.zones, into->source, remarks);
    sacct_jobs_destroy(self.jobs);
    text_free(&self.digits);
    names_free(&self.gpu_ids);
    names_free(&self.site_ids);
    csv_close(self.table);
    return ok;
}
