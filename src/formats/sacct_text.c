/* What the fields of sacct's delimited output mean. Expect millions of rows, most of them steps. */
#include "formats/sacct_text.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/arithmetic.h"
#include "base/quantity.h"
#include "base/time_text.h"
#include "formats/sacct_jobs.h"
#include "formats/sacct_rows.h"

enum { MOST_TITLE_LINES = 50 };

typedef enum { LAYOUT_OTHER, LAYOUT_DELIMITED, LAYOUT_FIXED, LAYOUT_HEADERLESS } layout;

typedef struct {
    const workload_options *options;
    workload *into;
    sacct_jobs *jobs;
    long checked_header; /* the line of the last header that was found complete */
    text last_job;       /* the id of the last row that named a user */
} text_reader;

static bool contains(const char *line, size_t length, const char *part)
{
    return memmem(line, length, part, strlen(part)) != NULL;
}

/* Fixed columns have a row of dashes under their names. */
static bool is_fixed_header(const char *line, size_t length)
{
    const char *below = line + length + (line[length] != '\0');
    return contains(line, length, "JobID") && strncmp(below, "---", 3) == 0;
}

static bool is_bare_row(const char *line, size_t length)
{
    if (!contains(line, length, "|"))
        return false;
    bool has_id = false, has_state = false;
    for (const char *next = line; next < line + length; next += strcspn(next, "|\n") + 1) {
        has_id |= sacct_form_admits(FORM_JOB_ID, next, strcspn(next, "|\n"));
        has_state |= isupper((unsigned char)*next) &&
                     sacct_form_admits(FORM_STATE, next, strcspn(next, "|\n"));
    }
    return has_id && (has_state || contains(line, length, "cpu="));
}

static layout layout_of(const char *head)
{
    const char *first = head + strspn(head, " \n");
    const char *line = first;
    for (int i = 0; i < MOST_TITLE_LINES && *line; i++) {
        size_t length = strcspn(line, "\n");
        sacct_header header;
        if (sacct_header_parse(&header, line, length))
            return LAYOUT_DELIMITED;
        if (is_fixed_header(line, length))
            return LAYOUT_FIXED;
        if (line == first && is_bare_row(line, length))
            return LAYOUT_HEADERLESS;
        line += length + (line[length] != '\0');
    }
    return LAYOUT_OTHER;
}

bool sacct_text_recognise(const char *head)
{
    return layout_of(head) != LAYOUT_OTHER;
}

static bool check_layout(input *source, error *err)
{
    layout found = layout_of(input_head(source));
    const char *cause = found == LAYOUT_FIXED
                            ? "this is sacct's output in fixed columns, which cuts values short"
                            : "this sacct output has no header to name its fields";
    return found == LAYOUT_DELIMITED || error_at(err, (place){.file = input_name(source)},
                                                 "%s; dump again with: %s", cause, SACCT_COMMAND);
}

static bool has(const sacct_row *row, sacct_field field)
{
    return row->header->column_of[field] != NONE;
}

static bool check_header(const text_reader *self, const sacct_row *row, error *err)
{
    bool has_gpus = self->options->keep_cpu_jobs || has(row, SACCT_ALLOC_TRES) ||
                    has(row, SACCT_REQ_TRES) || has(row, SACCT_ALLOC_GRES) ||
                    has(row, SACCT_REQ_GRES);
    bool has_duration = has(row, SACCT_ELAPSED) || (has(row, SACCT_START) && has(row, SACCT_END));
    char missing[64];
    (void)snprintf(missing, sizeof missing, "%s%s%s%s", has(row, SACCT_JOB_ID) ? "" : ", JobID",
                   has(row, SACCT_SUBMIT) ? "" : ", Submit", has_duration ? "" : ", Elapsed",
                   has_gpus ? "" : ", AllocTRES");
    if (!*missing)
        return true;
    const char *consequence = has_gpus ? ""
                                       : ", so no GPU jobs were found (Slurm counts GPUs there if "
                                         "slurm.conf has AccountingStorageTRES=gres/gpu)";
    return error_at(err, (place){row->file, row->header_line, NULL},
                    "this sacct output lacks %s%s; dump again with: %s", missing + strlen(", "),
                    consequence, SACCT_COMMAND);
}

/* Puts the field's place before the error. Returns false. */
static bool blame(const sacct_row *row, sacct_field field, error *err)
{
    const char *name = row->header->columns[row->header->column_of[field]].name;
    return error_locate(err, (place){row->file, row->line, name});
}

static bool is_unset(const char *value)
{
    return !*value || strcasecmp(value, "None") == 0 || strcasecmp(value, "Unknown") == 0;
}

static bool read_time(const sacct_row *row, sacct_field field, instant *result, error *err)
{
    const char *value = row->values[field];
    if (is_unset(value))
        return true;
    int64_t seconds;
    if (isdigit((unsigned char)*value) && !strpbrk(value, "-/:") &&
        integer_parse(value, 0, LONGEST_DURATION / SECOND, &seconds, err)) {
        *result = seconds * SECOND;
        return true;
    }
    if (!date_parse(value, result, err))
        return blame(row, field, err);
    *result -= *result % SECOND;
    return true;
}

/* Leaves `*result` as it is if the field is blank. */
static bool read_duration(const sacct_row *row, sacct_field field, duration *result, error *err)
{
    const char *value = row->values[field];
    bool is_limit = field == SACCT_TIME_LIMIT;
    if (is_unset(value) || (is_limit && strcasecmp(value, "UNLIMITED") == 0))
        return true;
    if (strcasecmp(value, "INVALID") == 0 || strcasecmp(value, "Partition_Limit") == 0) {
        *result = field == SACCT_SUSPENDED ? 0 : UNSTATED;
        return true;
    }
    if (!duration_parse(value, is_limit ? MINUTE : SECOND, result, err))
        return blame(row, field, err);
    if (*result != FOREVER)
        *result = divide_up(*result, SECOND) * SECOND;
    else if (!is_limit)
        return error_set(err, "\"%s\" is endless; write the time that passed", value) ||
               blame(row, field, err);
    return true;
}

static bool read_times(const sacct_row *row, sacct_record *record, error *err)
{
    record->never_started = has(row, SACCT_START) && is_unset(row->values[SACCT_START]);
    return read_time(row, SACCT_SUBMIT, &record->submit, err) &&
           read_time(row, SACCT_START, &record->start, err) &&
           read_time(row, SACCT_END, &record->end, err) &&
           read_duration(row, SACCT_ELAPSED, &record->elapsed, err) &&
           read_duration(row, SACCT_SUSPENDED, &record->suspended, err) &&
           read_duration(row, SACCT_TIME_LIMIT, &record->time_limit, err);
}

/* Fills a count that the TRES lists left out. Only a job that waits has a range, such as "2-4". */
static bool read_count(const sacct_row *row, sacct_field field, int *count, error *err)
{
    const char *value = row->values[field];
    return *count > 0 || !*value || strchr(value + 1, '-') ||
           sacct_count_parse(value, count, err) || blame(row, field, err);
}

/* Before Slurm 21.08, ReqMem ends in 'n' for each node or 'c' for each CPU; '?' is unknown. */
static bool read_memory(const sacct_row *row, sacct_tres *got, error *err)
{
    char size[64];
    (void)snprintf(size, sizeof size, "%s", row->values[SACCT_REQ_MEM]);
    if (got->memory_mib > 0 || !*size || strchr(size, '?'))
        return true;
    char *last = &size[strlen(size) - 1];
    int times = *last == 'n' ? got->nodes : *last == 'c' ? got->cpus : 1;
    if (*last == 'n' || *last == 'c')
        *last = '\0';
    int64_t each;
    if (!memory_size_parse(size, &each, err))
        return blame(row, SACCT_REQ_MEM, err);
    if (each > INT32_MAX)
        return error_set(err, "\"%s\" is more than any job has; correct it", size) ||
               blame(row, SACCT_REQ_MEM, err);
    got->memory_mib = each * max_int(times, 1);
    return true;
}

static bool read_tres(const sacct_row *row, sacct_field field, sacct_tres *tres, error *err)
{
    return sacct_tres_parse(tres, row->values[field], err) || blame(row, field, err);
}

static bool read_gres(const sacct_row *row, sacct_record *record, error *err)
{
    sacct_tres *got = &record->allocated, *asked = &record->requested;
    if (sacct_tres_gpus(got) == 0 &&
        !sacct_tres_parse_gres(got, row->values[SACCT_ALLOC_GRES], got->nodes, err))
        return blame(row, SACCT_ALLOC_GRES, err);
    if (sacct_tres_gpus(got) > 0 || sacct_tres_gpus(asked) > 0 || record->never_started)
        return true;
    if (!sacct_tres_parse_gres(asked, row->values[SACCT_REQ_GRES], got->nodes, err))
        return blame(row, SACCT_REQ_GRES, err);
    asked->stated |= sacct_tres_gpus(asked) > 0;
    return true;
}

static bool read_resources(const sacct_row *row, sacct_record *record, error *err)
{
    sacct_tres *got = &record->allocated;
    return read_tres(row, SACCT_ALLOC_TRES, got, err) &&
           read_tres(row, SACCT_REQ_TRES, &record->requested, err) &&
           read_count(row, SACCT_NODES, &got->nodes, err) &&
           read_count(row, SACCT_CPUS, &got->cpus, err) &&
           (record->requested.memory_mib > 0 || read_memory(row, got, err)) &&
           read_gres(row, record, err);
}

/* A spreadsheet saves step "12.0" as the number 12, but a step still names no user. */
static bool is_step(text_reader *self, const sacct_row *row)
{
    const char *id = row->values[SACCT_JOB_ID];
    if (id[strcspn(id, ".[")] == '.')
        return true;
    if (!*row->values[SACCT_USER])
        return strcmp(id, text_string(&self->last_job)) == 0;
    text_clear(&self->last_job);
    text_append(&self->last_job, id);
    return false;
}

static bool add_job(text_reader *self, const sacct_row *row, error *err)
{
    sacct_record record = sacct_blank_record(row->line);
    record.id = row->values[SACCT_JOB_ID];
    record.cluster = row->values[SACCT_CLUSTER];
    record.name = row->values[SACCT_JOB_NAME];
    record.user = row->values[SACCT_USER];
    record.account = row->values[SACCT_ACCOUNT];
    record.partition = row->values[SACCT_PARTITION];
    record.constraints = row->values[SACCT_CONSTRAINTS];
    record.state = row->values[SACCT_STATE];
    if (!read_times(row, &record, err) || !read_resources(row, &record, err))
        return false;
    sacct_jobs_add(self->jobs, &record);
    return true;
}

static bool read_row(text_reader *self, const sacct_row *row, error *err)
{
    if (row->header_line != self->checked_header && !check_header(self, row, err))
        return false;
    self->checked_header = row->header_line;
    const char *id = row->values[SACCT_JOB_ID];
    if (!sacct_form_admits(FORM_JOB_ID, id, strlen(id)))
        return error_set(err, "\"%.60s\" is not a job id; write one such as 123 or 123_4", id) ||
               blame(row, SACCT_JOB_ID, err);
    if (!is_step(self, row))
        return add_job(self, row, err);
    self->into->skipped[SKIP_STEP]++;
    return true;
}

bool sacct_text_read(input *source, const workload_options *options, workload *into, notes *remarks,
                     error *err)
{
    if (!check_layout(source, err))
        return false;
    into->format = "sacct";
    text_reader self = {.options = options, .into = into, .jobs = sacct_jobs_create(into)};
    sacct_rows *rows = sacct_rows_create(source);
    sacct_row row;
    read_result result;
    do
        result = sacct_rows_next(rows, &row, err);
    while (result == READ_OK && read_row(&self, &row, err));
    sacct_rows_add_notes(rows, remarks);
    bool ok = result == READ_END && sacct_jobs_finish(self.jobs, options, remarks, err);
    sacct_rows_destroy(rows);
    sacct_jobs_destroy(self.jobs);
    text_free(&self.last_job);
    return ok;
}
