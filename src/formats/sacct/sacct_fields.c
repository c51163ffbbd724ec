/* The spellings of sacct's fields, in present and past releases. */
#include "formats/sacct/sacct_fields.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/arithmetic.h"
#include "base/notation/quantity.h"
#include "base/notation/time_text.h"
#include "formats/csv/cell_style.h"

enum { MAX_DATE_LENGTH = 63 };

/* Puts the field's place before the error. Returns false. */
static bool blame(const sacct_row *row, sacct_field field, error *err)
{
    const char *name = row->header->columns[row->header->column_of[field]].name;
    return error_locate(err, (place){row->file, row->line, name});
}

static bool refuse(const sacct_row *row, sacct_field field, const char *cause_and_cure, error *err)
{
    error_set(err, "\"%.60s\" %s", row->values[field], cause_and_cure);
    return blame(row, field, err);
}

static bool is_unset(const char *value)
{
    return !*value || strcasecmp(value, "None") == 0 || strcasecmp(value, "Unknown") == 0;
}

sacct_dates sacct_dates_for(const char *head, date_order order)
{
    while (*head && order == DATES_BY_CONTENT) {
        char value[MAX_DATE_LENGTH + 1];
        size_t length = strcspn(head, "|,;\t\"\n");
        (void)snprintf(value, sizeof value, "%.*s", (int)length, head);
        /* A name may look like a date, but hardly has a time of day as well. */
        if (strchr(value, ':'))
            order = date_order_shown(value);
        head += length + (head[length] != '\0');
    }
    return (sacct_dates){.order = order};
}

/* `not_before` settles a time in the hour that repeats when clocks go back. */
static bool read_time(const sacct_row *row, sacct_field field, sacct_dates *dates,
                      instant not_before, instant *result, error *err)
{
    const char *value = row->values[field];
    if (is_unset(value))
        return true;
    /* A Unix time has ten digits, so one that is like a date is not taken for one. */
    unpacked_date spelled;
    if (strlen(value) != strlen("1700000000") && date_unpack(value, &spelled))
        value = spelled.string;
    double seconds;
    const char *end = number_scan(value, &seconds);
    /* An exponent means that a spreadsheet has dropped digits. */
    if (end && !*end && !strpbrk(value, "eE") && seconds == floor(seconds) &&
        seconds * SECOND <= (double)MAX_DURATION)
        *result = (instant)seconds * SECOND;
    else if (!date_read(value, dates->order, not_before, &dates->zone, result, err))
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
    text digits = {0};
    value = cell_whole_number(value, &digits, err);
    bool read = value && duration_parse(value, is_limit ? MINUTE : SECOND, result, err);
    text_free(&digits);
    if (!read)
        return blame(row, field, err);
    if (*result != FOREVER)
        *result = divide_up(*result, SECOND) * SECOND;
    else if (!is_limit)
        return refuse(row, field, "is endless; write the time that passed", err);
    return true;
}

static bool read_times(const sacct_row *row, sacct_dates *dates, sacct_record *record, error *err)
{
    record->never_started = sacct_row_has(row, SACCT_START) && is_unset(row->values[SACCT_START]);
    record->eligible = sacct_row_has(row, SACCT_ELIGIBLE) ? NEVER : UNSTATED;
    sacct_field arrival = sacct_row_has(row, SACCT_SUBMIT) ? SACCT_SUBMIT : SACCT_ELIGIBLE;
    return read_time(row, arrival, dates, UNSTATED, &record->submit, err) &&
           read_time(row, SACCT_ELIGIBLE, dates, record->submit, &record->eligible, err) &&
           read_time(row, SACCT_START, dates, record->submit, &record->start, err) &&
           read_time(row, SACCT_END, dates, record->start, &record->end, err) &&
           read_duration(row, SACCT_ELAPSED, &record->elapsed, err) &&
           read_duration(row, SACCT_SUSPENDED, &record->suspended, err) &&
           read_duration(row, SACCT_TIME_LIMIT, &record->time_limit, err);
}

/* Fills a count that the TRES lists left out. Only a job that waits has a range, such as "2-4". */
static bool read_count(const sacct_row *row, sacct_field field, int *count, error *err)
{
    const char *value = row->values[field];
    if (*count > 0 || !*value || strchr(value + 1, '-'))
        return true;
    text digits = {0};
    value = cell_whole_number(value, &digits, err);
    bool read = value && sacct_count_parse(value, count, err);
    text_free(&digits);
    return read || blame(row, field, err);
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
    if (!memory_size_parse(size, 1, &each, err))
        return blame(row, SACCT_REQ_MEM, err);
    if (each > INT32_MAX)
        return refuse(row, SACCT_REQ_MEM, "is more than any job has; correct it", err);
    got->memory_mib = each * max_int(times, 1);
    return true;
}

static bool read_tres(const sacct_row *row, sacct_field field, sacct_tres *tres, error *err)
{
    return sacct_tres_parse(tres, row->values[field], err) || blame(row, field, err);
}

static bool read_gres(const sacct_row *row, sacct_record *record, error *err)
{
    sacct_tres *got = &record->allocated;
    sacct_tres *asked = &record->requested;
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
           read_count(row, SACCT_SEGMENT, &record->segment, err) &&
           read_count(row, SACCT_CPUS, &got->cpus, err) &&
           (record->requested.memory_mib > 0 || read_memory(row, got, err)) &&
           read_gres(row, record, err);
}

bool sacct_fields_read(const sacct_row *row, sacct_dates *dates, sacct_record *record, error *err)
{
    *record = sacct_blank_record(row->line);
    record->id = row->values[SACCT_JOB_ID];
    record->cluster = row->values[SACCT_CLUSTER];
    record->name = row->values[SACCT_JOB_NAME];
    record->user = row->values[SACCT_USER];
    record->account = row->values[SACCT_ACCOUNT];
    record->partition = row->values[SACCT_PARTITION];
    record->qos = row->values[SACCT_QOS];
    record->constraints = row->values[SACCT_CONSTRAINTS];
    record->state = row->values[SACCT_STATE];
    record->admin_comment = row->values[SACCT_ADMIN_COMMENT];
    if (!sacct_form_admits(FORM_JOB_ID, record->id, strlen(record->id)))
        return refuse(row, SACCT_JOB_ID, "is not a job id; write one such as 123 or 123_4", err);
    return read_times(row, dates, record, err) && read_resources(row, record, err);
}

bool sacct_fields_read_step(const sacct_row *row, sacct_step *step)
{
    const char *kind = strchr(row->values[SACCT_JOB_ID], '.');
    *step = (sacct_step){
        .tasks = 1, .elapsed = UNSTATED, .is_extern = kind && strcmp(kind, ".extern") == 0};
    error ignored;
    if (!sacct_gpuutil_find(row->values[SACCT_USAGE], &step->percent)) {
        step->tasks = kind && strcmp(kind, ".batch") == 0 ? 1 : 0;
        if (!sacct_gpuutil_find(row->values[SACCT_TASK_USAGE], &step->percent) ||
            !read_count(row, SACCT_TASKS, &step->tasks, &ignored))
            return false;
    }
    return read_duration(row, SACCT_ELAPSED, &step->elapsed, &ignored);
}
