/* Every cell of a row is checked, even if the row is then left out, so that a fault in a column
 * never hides behind a count of skipped rows. */
#include "formats/workload/workload_row.h"

#include <string.h>

#include "base/ascii.h"
#include "base/match.h"
#include "base/notation/quantity.h"
#include "base/plural.h"
#include "formats/csv/sheet_text.h"
#include "formats/spec/spec_text.h"
#include "formats/workload/workload_cells.h"
#include "model/speedup.h"

/* A job, and what its row says besides. */
typedef struct {
    workload_job job;
    job_spec spec;
    int instances;
} parsed_row;

static bool is_required(job_field field)
{
    return field == JOB_SUBMIT || field == JOB_DURATION || field == JOB_GPUS;
}

/* A log may give -1 for what it does not know, and 0 for a start or an end that has not come. */
static bool is_number_for_nothing(job_field field, const char *cell, const workload_job *job)
{
    if ((field == JOB_START || field == JOB_END || field == JOB_FIELD(begin)) && job->submit > 0 &&
        (strcmp(cell, "0") == 0 || strcmp(cell, "0.0") == 0))
        return true;
    return strcmp(cell, "-1") == 0 || strcmp(cell, "-1.0") == 0;
}

/* Where a value may be missing, programs have their own words for that. A name may be any word. */
static bool is_blank(const row_reader *self, job_field field, const workload_job *job)
{
    static const char *const nothing[] = {"none", "null", "nan",     "nat", "\\n",
                                          "na",   "n/a",  "unknown", "-"};
    const char *cell = self->row->cells[field];
    if (!self->map.is_log && ascii_is_digit(*cell))
        return false;
    if (!*cell || job_field_type(field) == CELL_TEXT || (is_required(field) && !self->map.is_log))
        return !*cell;
    if (!ascii_is_digit(*cell) && MATCHES_ANY(cell, same_any_case, nothing))
        return true;
    return self->map.is_log && is_number_for_nothing(field, cell, job);
}

/* Kept in one spelling, so that equal curves share a name. */
static bool read_speedup(row_reader *self, const char *cell, const char **result, error *err)
{
    text_clear(&self->scratch);
    for (const char *at = cell; *at; at++) {
        if (*at != ' ')
            text_append_char(&self->scratch, (char)(*at == ',' ? '.' : ascii_lower(*at)));
    }
    const char *curve = text_string(&self->scratch);
    speedup parsed;
    if (!speedup_parse(curve, &parsed, err))
        return false;
    *result = names_keep(&self->curves, curve);
    return true;
}

static bool read_run_time(row_reader *self, duration *result, error *err)
{
    return cells_duration(self, JOB_DURATION, result, err) &&
           (*result != FOREVER ||
            error_set(err, "a job cannot run for ever; write the time for which it really ran"));
}

static bool read_start(row_reader *self, workload_job *job, error *err)
{
    return cells_moment(self, JOB_START, job->submit, &job->start, err) &&
           (job->start >= job->submit ||
            error_set(err, "\"%.80s\" is before the submission at \"%.80s\"; correct it",
                      self->row->cells[JOB_START], self->row->cells[JOB_SUBMIT]));
}

static bool read_wait(row_reader *self, workload_job *job, error *err)
{
    duration wait = 0;
    if (!cells_duration(self, JOB_WAIT, &wait, err))
        return false;
    if (job->submit == UNSTATED)
        return true;
    if (wait > MAX_DURATION - job->submit)
        return error_set(err, "no job waits so long; write the time from submission to start");
    job->start = job->submit + wait;
    return true;
}

static bool read_gpu_milli(row_reader *self, job_spec *spec, error *err)
{
    int thousandths = 0;
    if (!cells_count(self, JOB_GPU_MILLI, 0, WHOLE_GPU_MILLI, &thousandths, err))
        return false;
    if (spec->gpus > 0 && thousandths < WHOLE_GPU_MILLI)
        cells_remark(self, REMARK_PART_OF_GPU);
    if (spec->most_gpus == 1 && thousandths < WHOLE_GPU_MILLI)
        spec->gpu_milli = thousandths;
    return true;
}

/* A count that no cluster could meet is no fault of the file: such a job is left out later. */
static bool read_count(row_reader *self, job_field field, int64_t *result, error *err)
{
    const attribute *row = job_field_attribute(field);
    int count = 0;
    bool fine =
        field == JOB_FIELD(cpus)
            ? cells_cpus(self, &count, err)
            : cells_count(self, field, (int)min_i64(row->low, row->blank),
                          row->high == MAX_NODES ? MAX_PROCESSORS : (int)row->high, &count, err);
    *result = count;
    return fine;
}

/* Numbers follow the table's style and the column's unit. Words are read as anywhere else. */
static bool read_attribute(row_reader *self, job_field field, attribute_value *value, error *err)
{
    const attribute *row = job_field_attribute(field);
    const char *cell = sheet_read_inert(self->row->cells[field]);
    switch (row->type) {
    case TYPE_COUNT:
        return read_count(self, field, &value->number, err);
    case TYPE_SIZE:
        return cells_memory(self, field, &value->number, err);
    case TYPE_TIME:
        return cells_moment(self, field, UNSTATED, &value->number, err);
    case TYPE_DURATION:
        if (!cells_duration(self, field, &value->number, err))
            return false;
        /* As in Slurm, a limit of 0 is none. */
        value->number = value->number < row->low ? row->blank : value->number;
        return true;
    default:
        return field == JOB_FIELD(speedup) || field == JOB_FIELD(speedup_guess)
                   ? read_speedup(self, cell, &value->text, err)
                   : attribute_parse(row, cell, value, err);
    }
}

static bool read_field(row_reader *self, job_field field, parsed_row *made, error *err)
{
    workload_job *job = &made->job;
    workload *into = self->into;
    const char *cell = self->row->cells[field];
    attribute_value value = {0};
    switch (field) {
    case JOB_ID:
        cell = sheet_read_id(cell, &self->scratch);
        job->id = workload_keep_text(into, cell, strlen(cell));
        return true;
    case JOB_SUBMIT:
        return cells_moment(self, field, UNSTATED, &job->submit, err);
    case JOB_DURATION:
        return read_run_time(self, &job->run_time, err);
    case JOB_GPUS:
        return cells_gpus(self, &made->spec, err);
    case JOB_NAME:
        cell = sheet_read_inert(cell);
        job->name = workload_keep_text(into, cell, strlen(cell));
        return true;
    case JOB_USER:
        job->user = names_add(&into->users, sheet_read_inert(cell));
        return true;
    case JOB_ACCOUNT:
        job->account = names_add(&into->accounts, sheet_read_inert(cell));
        return true;
    case JOB_START:
        return read_start(self, job, err);
    case JOB_END:
        return cells_moment(self, field, job->start, &job->end, err);
    case JOB_PREEMPTED:
        return boolean_parse(cell, &job->preempted, err);
    case JOB_COPIES:
        return cells_count(self, field, 1, MAX_PROCESSORS, &job->copies, err) &&
               (job->copies == 1 || (job->start == UNSTATED && job->run_time <= 0) ||
                error_set(err, "a job that ran stands for itself alone; give each its own row"));
    case JOB_UTILIZATION:
        return cells_utilization(self, &job->utilization, err);
    case JOB_WAIT:
        return read_wait(self, job, err);
    case JOB_INSTANCES:
        return cells_count(self, field, 1, MAX_PROCESSORS, &made->instances, err);
    case JOB_GPU_MILLI:
        return read_gpu_milli(self, &made->spec, err);
    default:
        if (!read_attribute(self, field, &value, err))
            return false;
        attribute_set(job_field_attribute(field), &made->spec, value);
        return true;
    }
}

static bool locate(const row_reader *self, job_field field, error *err)
{
    place where = csv_place(self->table, self->map.column[field]);
    where.line = self->row->line;
    return error_locate(err, where);
}

static bool read_fields(row_reader *self, parsed_row *made, error *err)
{
    ARRAY_EACH (each, &self->fields) {
        job_field field = *each;
        if (is_blank(self, field, &made->job) || read_field(self, field, made, err))
            continue;
        if (!is_required(field))
            error_set(err, "%s, or ignore the column with --column %s=", err->message,
                      job_field_name(field));
        return locate(self, field, err);
    }
    return true;
}

static bool is_near(duration a, duration b)
{
    return llabs(a - b) <= SECOND;
}

/* Whether the row's duration counts from its submission, as in Acme's Kalos trace. */
static bool duration_has_wait(const workload_job *job)
{
    return job->submit != UNSTATED && job->end != UNSTATED && job->run_time != UNSTATED &&
           is_near(job->run_time, job->end - job->submit);
}

/* Whether the duration is `span` in minutes, hours or milliseconds, under a name that hides it. */
static bool duration_has_other_unit(duration run_time, duration span)
{
    return span > 0 && run_time > 0 &&
           (is_near(run_time, span / (MINUTE / SECOND)) ||
            is_near(run_time, span / (HOUR / SECOND)) || is_near(run_time / SECOND, span));
}

/* A duration that differs from the time from start to end may leave out a suspension, or be more
 * exact than the dates. So it stands, unless the row shows what else it measures. */
static bool duration_stands(row_reader *self, const workload_job *job, duration span)
{
    if (is_near(span, job->run_time))
        return true;
    row_remark remark = REMARK_END_DISAGREES;
    if (duration_has_wait(job))
        remark = REMARK_DURATION_HAS_WAIT;
    else if (duration_has_other_unit(job->run_time, span))
        remark = REMARK_DURATION_HAS_OTHER_UNIT;
    cells_remark(self, remark);
    return remark == REMARK_END_DISAGREES;
}

static bool derive_run_time(row_reader *self, parsed_row *made, error *err)
{
    workload_job *job = &made->job;
    if (job->start == UNSTATED || job->end == UNSTATED)
        return true;
    duration span = job->end - job->start;
    if (job->run_time != UNSTATED && duration_stands(self, job, span))
        return true;
    job->run_time = span;
    if (span >= 0)
        return true;
    error_set(err, "\"%.80s\" is before the start at \"%.80s\"; correct it, or remove the row",
              self->row->cells[JOB_END],
              *self->row->cells[JOB_START] ? self->row->cells[JOB_START] : "submit + wait");
    return locate(self, JOB_END, err);
}

static bool multiply_instances(const row_reader *self, parsed_row *made, error *err)
{
    if (made->instances == 1)
        return true;
    job_spec *spec = &made->spec;
    int max_each = MAX_PROCESSORS / made->instances;
    if (spec->most_gpus > max_each || spec->cpus > max_each ||
        !memory_size_from((double)spec->memory_mib * made->instances, &spec->memory_mib, err)) {
        error_set(err, "%d instances need more than any cluster has; correct the count",
                  made->instances);
        return locate(self, JOB_INSTANCES, err);
    }
    spec->gpu_milli = 0;
    spec->gpus *= made->instances;
    spec->most_gpus *= made->instances;
    spec->cpus *= made->instances;
    return true;
}

/* The duration is that at the low end, so that must stay where the row puts it. */
static bool apply_widths(const row_reader *self, job_spec *spec, error *err)
{
    if (!job_spec_check_widths(spec, err))
        return locate(self, JOB_FIELD(widths), err);
    job_spec_narrow_to_widths(spec, spec->most_gpus > spec->gpus);
    return true;
}

/* Why the row is no job, or SKIP_REASONS if it is one. */
static skip_reason reason_to_skip(row_reader *self, const workload_job *job)
{
    if (job->submit == UNSTATED) {
        cells_remark(self, REMARK_BLANK_SUBMIT);
        return SKIP_NO_SUBMIT_TIME;
    }
    if (job->run_time > 0)
        return SKIP_REASONS;
    if (job->start == UNSTATED && self->map.column[JOB_END] != NONE)
        return SKIP_NEVER_STARTED;
    if (job->run_time == UNSTATED)
        cells_remark(self, REMARK_BLANK_DURATION);
    return SKIP_NO_DURATION;
}

static bool add_job(row_reader *self, workload_job *job, error *err)
{
    if (!self->map.is_log && is_blank(self, JOB_GPUS, job)) {
        error_set(err, "is blank; write a count such as 4, or 0 for a job with no GPUs");
        return locate(self, JOB_GPUS, err);
    }
    if (!*job->id) {
        text_clear(&self->scratch);
        text_printf(&self->scratch, "%ld", self->row->number);
        job->id = workload_keep_text(self->into, text_string(&self->scratch), self->scratch.length);
    }
    if (job->start == UNSTATED && duration_has_wait(job))
        ARRAY_PUSH(&self->perhaps_only_waited, self->into->jobs.count);
    /* Kept as a start, it would claim that no job ever waited. */
    if (self->map.submit_is_start)
        job->start = UNSTATED;
    job->line = self->row->line;
    ARRAY_PUSH(&self->into->jobs, *job);
    return true;
}

bool row_reader_take(row_reader *self, const workload_row *row, error *err)
{
    self->row = row;
    parsed_row made = {.job = workload_blank_job(), .spec = blank_job_spec, .instances = 1};
    made.spec.gpus = made.spec.most_gpus = 0;
    made.job.submit = made.job.run_time = UNSTATED;
    if (!read_fields(self, &made, err) || !derive_run_time(self, &made, err) ||
        !multiply_instances(self, &made, err) || !apply_widths(self, &made.spec, err))
        return row_reader_leave_out(self, err);
    if (made.job.start != UNSTATED && made.job.start < made.spec.begin) {
        cells_remark(self, REMARK_STARTED_BEFORE_BEGIN);
        made.spec.begin = made.job.start;
    }
    made.job.spec = workload_intern(self->into, &made.spec);
    skip_reason reason = reason_to_skip(self, &made.job);
    if (reason == SKIP_REASONS)
        return add_job(self, &made.job, err);
    made.job.line = row->line;
    if (reason == SKIP_NEVER_STARTED)
        workload_add_unstarted(self->into, made.job);
    else
        self->into->skipped[reason]++;
    return true;
}

bool row_reader_leave_out(row_reader *self, const error *err)
{
    if (!self->map.is_log || self->table_is_ambiguous)
        return false;
    unreadable_rows_add(self->into, 1, err);
    return true;
}

void row_reader_write_notes(const row_reader *self, notes *remarks)
{
    static const char *const sayings[REMARK_KINDS] = {
        [REMARK_ROUNDED_TIME] = "times are rounded to whole seconds",
        [REMARK_PART_OF_GPU] =
            "a part of a GPU is rounded up to a whole one, unless GPUs are split",
        [REMARK_BLANK_SUBMIT] = "with no submit time, the row is left out",
        [REMARK_BLANK_DURATION] = "with no duration, the row is left out",
        [REMARK_END_DISAGREES] =
            "the duration is not the time from start to end, but is used all the same",
        [REMARK_DURATION_HAS_WAIT] =
            "the duration includes the wait, so the time from start to end is used",
        [REMARK_DURATION_HAS_OTHER_UNIT] =
            "the duration is not in seconds, so the time from start to end is used",
        [REMARK_STARTED_BEFORE_BEGIN] = "the start is before the begin time, and is taken for it",
    };
    for (int remark = 0; remark < REMARK_KINDS; remark++) {
        long rows = self->remarks[remark].rows;
        if (rows > 0)
            notes_add(remarks, "%s:%ld: %s (%s row%s in all)", self->into->source,
                      self->remarks[remark].first_line, sayings[remark],
                      number_grouped((double)rows, 0).string, plural(rows));
    }
}

void row_reader_free(row_reader *self)
{
    ARRAY_FREE(&self->perhaps_only_waited);
    ARRAY_FREE(&self->fields);
    names_free(&self->curves);
    text_free(&self->scratch);
}
