/* What the members of sacct's JSON mean. Releases differ in how they wrap a value, not in where
 * they put it, so each value is unwrapped by its look and no version is consulted. */
#include "formats/sacct/sacct.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/match.h"
#include "base/notation/quantity.h"
#include "formats/sacct/sacct_jobs.h"
#include "formats/sacct/sacct_json_stream.h"
#include "formats/workload/unreadable_rows.h"

/* Slurm's NO_VAL and INFINITE, which some releases print as they are, and some as -2 and -1. */
#define NO_VALUE_32 4294967294.0

/* The objects that lie between a step and what is read of it. */
enum { MAX_STEP_DEPTH = 2 };

/* The members of a job that are parsed. */
static const char *const wanted_members[] = {
    "account",   "array", "cluster",      "comment", "constraints", "het",  "job_id", "name",
    "partition", "qos",   "segment_size", "state",   "time",        "tres", "user",
};

typedef struct {
    json_stream stream;
    workload *into;
    sacct_jobs *jobs;
    notes *remarks;
    json_t *job;             /* the wanted members of the job being read */
    ARRAY(sacct_step) steps; /* those of its steps that have a figure for gres/gpuutil */
    sacct_step step;         /* the one being read; its `percent` is NAN until one is found */
    int step_depth;
    bool job_is_damaged;
    bool has_job_list;
} json_reader;

static const json_t *member(const json_t *job, const char *group, const char *key)
{
    return json_object_get(json_object_get(job, group), key);
}

/* "" for anything but a string, or a list that starts with one, as a state is from 23.02 on. */
static const char *string_of(const json_t *value)
{
    const char *string = json_string_value(json_is_array(value) ? json_array_get(value, 0) : value);
    return string ? string : "";
}

/* Reads a plain number, or {"set", "infinite", "number"}. Unset and infinite are UNSTATED. */
static bool read_number(const json_t *value, const char *path, int64_t *result, error *err)
{
    *result = UNSTATED;
    if (json_is_false(json_object_get(value, "set")) ||
        json_is_true(json_object_get(value, "infinite")))
        return true;
    if (json_object_get(value, "number"))
        value = json_object_get(value, "number");
    if (!value || json_is_null(value) || strcmp(string_of(value), "Infinity") == 0)
        return true;
    double number = json_number_value(value);
    bool is_number = json_is_number(value) ||
                     (json_is_string(value) && number_parse(string_of(value), &number, err));
    if (!is_number || number != floor(number))
        return error_set(err, "%s: this is not a whole number; correct it or dump it again", path);
    if (number >= 0 && number < NO_VALUE_32)
        *result = (int64_t)number;
    return true;
}

/* Reads a member of "time" that counts `unit`s. */
static bool read_time(const json_t *job, const char *key, duration unit, int64_t *result,
                      error *err)
{
    char path[32];
    (void)snprintf(path, sizeof path, "time.%s", key);
    if (!read_number(member(job, "time", key), path, result, err))
        return false;
    if (*result != UNSTATED)
        *result = *result <= MAX_DURATION / unit ? *result * unit : UNSTATED;
    return true;
}

/* A moment that has not come is printed as 0. */
static bool read_moment(const json_t *job, const char *key, instant *result, error *err)
{
    if (!read_time(job, key, SECOND, result, err))
        return false;
    *result = *result > 0 ? *result : UNSTATED;
    return true;
}

static bool read_times(const json_t *job, sacct_record *record, error *err)
{
    instant eligible;
    if (!json_is_object(json_object_get(job, "time")))
        return error_set(err, "it has no \"time\", so this is not from sacct; use: %s",
                         SACCT_COMMAND);
    if (!read_moment(job, "submission", &record->submit, err) ||
        !read_moment(job, "eligible", &eligible, err) ||
        !read_moment(job, "start", &record->start, err) ||
        !read_moment(job, "end", &record->end, err) ||
        !read_time(job, "elapsed", SECOND, &record->elapsed, err) ||
        !read_time(job, "suspended", SECOND, &record->suspended, err) ||
        !read_time(job, "limit", MINUTE, &record->time_limit, err))
        return false;
    if (record->suspended == UNSTATED)
        record->suspended = 0;
    if (record->time_limit == UNSTATED)
        record->time_limit = FOREVER;
    if (member(job, "time", "eligible"))
        record->eligible = eligible == UNSTATED ? NEVER : eligible;
    record->never_started = record->start == UNSTATED && record->elapsed <= 0;
    /* Slurm 21.08 prints the eligible time as the start. The true one follows from the end. */
    if (record->start == eligible && record->end != UNSTATED && record->elapsed > 0)
        record->start = UNSTATED;
    return true;
}

static bool read_tres(const json_t *job, const char *which, sacct_tres *tres, error *err)
{
    const json_t *list = member(job, "tres", which);
    if (list && !json_is_null(list) && !json_is_array(list))
        return error_set(err, "tres.%s: this is not a list; correct it or dump it again", which);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *entry = json_array_get(list, i);
        const char *name = string_of(json_object_get(entry, "name"));
        char key[512];
        char amount[24];
        (void)snprintf(key, sizeof key, "%s%s%s", string_of(json_object_get(entry, "type")),
                       *name ? "/" : "", name);
        int64_t count;
        if (!read_number(json_object_get(entry, "count"), key, &count, err))
            return false;
        (void)snprintf(amount, sizeof amount, "%lld", (long long)count);
        if (count != UNSTATED && !sacct_tres_add(tres, key, amount, err))
            return error_locate(err, (place){.field = key});
    }
    return true;
}

/* Spells the id as sacct's other output does. */
static bool read_id(const json_t *job, text *id, error *err)
{
    int64_t own;
    int64_t array;
    int64_t task;
    int64_t leader;
    int64_t offset;
    if (!read_number(json_object_get(job, "job_id"), "job_id", &own, err) ||
        !read_number(member(job, "array", "job_id"), "array.job_id", &array, err) ||
        !read_number(member(job, "array", "task_id"), "array.task_id", &task, err) ||
        !read_number(member(job, "het", "job_id"), "het.job_id", &leader, err) ||
        !read_number(member(job, "het", "job_offset"), "het.job_offset", &offset, err))
        return false;
    if (own == UNSTATED)
        return error_set(err, "this job has no \"job_id\", so it is not from sacct; use: %s",
                         SACCT_COMMAND);
    if (array > 0 && task != UNSTATED)
        text_printf(id, "%lld_%lld", (long long)array, (long long)task);
    else if (leader > 0 && offset != UNSTATED)
        text_printf(id, "%lld+%lld", (long long)leader, (long long)offset);
    else
        text_printf(id, "%lld", (long long)own);
    return true;
}

static bool read_record(const json_t *job, sacct_record *record, error *err)
{
    record->cluster = string_of(json_object_get(job, "cluster"));
    record->name = string_of(json_object_get(job, "name"));
    record->user = string_of(json_object_get(job, "user"));
    record->account = string_of(json_object_get(job, "account"));
    record->partition = string_of(json_object_get(job, "partition"));
    record->qos = string_of(json_object_get(job, "qos"));
    record->constraints = string_of(json_object_get(job, "constraints"));
    record->state = string_of(member(job, "state", "current"));
    record->admin_comment = string_of(member(job, "comment", "administrator"));
    int64_t segment;
    if (!read_number(json_object_get(job, "segment_size"), "segment_size", &segment, err))
        return false;
    record->segment = segment == UNSTATED || segment > MAX_NODES ? 0 : (int)segment;
    return read_times(job, record, err) && read_tres(job, "allocated", &record->allocated, err) &&
           read_tres(job, "requested", &record->requested, err);
}

static bool add_job(json_reader *self, long line, error *err)
{
    text id = {0};
    sacct_record record = sacct_blank_record(line);
    bool ok = read_id(self->job, &id, err) && read_record(self->job, &record, err);
    record.id = text_string(&id);
    if (ok) {
        sacct_jobs_add(self->jobs, &record);
        ARRAY_EACH (step, &self->steps)
            sacct_jobs_add_step(self->jobs, *step);
    } else if (*record.id) {
        error_set(err, "job %s: %s", record.id, err->message);
    }
    text_free(&id);
    return ok || error_locate(err, (place){.file = self->into->source, .line = line});
}

/* Counts the job being read as unreadable, once however many faults it has. */
static void leave_job_out(json_reader *self, const error *cause)
{
    if (!self->job_is_damaged)
        unreadable_rows_add(self->into, 1, cause);
    self->job_is_damaged = true;
}

static double gpuutil_in(const json_t *usage)
{
    int64_t percent = UNSTATED;
    for (size_t i = 0; i < json_array_size(usage); i++) {
        const json_t *entry = json_array_get(usage, i);
        if (strcmp(string_of(json_object_get(entry, "name")), "gpuutil") == 0)
            read_number(json_object_get(entry, "count"), "", &percent, &(error){0});
    }
    return percent == UNSTATED ? NAN : (double)percent;
}

/* Reads step.name, time.elapsed and tres.requested.total, which despite its name is what the step
 * used. A value that cannot be read costs no job. */
static bool visit_step_member(void *context, const char *key, error *err)
{
    static const char *const groups[] = {"step", "time", "tres", "requested"};
    json_reader *self = context;
    char opening = json_stream_peek(&self->stream);
    if (opening == '{' && self->step_depth < MAX_STEP_DEPTH &&
        MATCHES_ANY(key, same_word, groups)) {
        self->step_depth++;
        bool ok = json_stream_each(&self->stream, '{', visit_step_member, self, err);
        self->step_depth--;
        return ok;
    }
    bool is_usage = opening == '[' && same_word(key, "total");
    if (!is_usage && !same_word(key, "name") && !same_word(key, "elapsed"))
        return json_stream_skip(&self->stream, err);
    json_t *value = json_stream_take(&self->stream, err);
    int64_t seconds = UNSTATED;
    if (is_usage)
        self->step.percent = gpuutil_in(value);
    else if (same_word(key, "name"))
        self->step.is_extern = same_word(string_of(value), "extern");
    else if (read_number(value, key, &seconds, &(error){0}) && seconds != UNSTATED)
        self->step.elapsed = seconds * SECOND;
    bool ok = value || self->stream.bad_value;
    json_decref(value);
    return ok;
}

static bool visit_step(void *context, const char *key, error *err)
{
    (void)key;
    json_reader *self = context;
    self->into->skipped[SKIP_STEP]++;
    self->step = (sacct_step){.percent = NAN, .tasks = 1, .elapsed = UNSTATED};
    bool ok = json_stream_peek(&self->stream) == '{'
                  ? json_stream_each(&self->stream, '{', visit_step_member, self, err)
                  : json_stream_skip(&self->stream, err);
    if (!isnan(self->step.percent))
        ARRAY_PUSH(&self->steps, self->step);
    return ok;
}

static bool visit_job_member(void *context, const char *key, error *err)
{
    json_reader *self = context;
    if (strcmp(key, "steps") == 0 && json_stream_peek(&self->stream) == '[')
        return json_stream_each(&self->stream, '[', visit_step, self, err);
    if (!MATCHES_ANY(key, same_word, wanted_members))
        return json_stream_skip(&self->stream, err);
    json_t *value = json_stream_take(&self->stream, err);
    if (!value && !self->stream.bad_value)
        return false;
    if (!value)
        leave_job_out(self, err);
    else if (json_object_set_new(self->job, key, value) != 0)
        memory_exhausted();
    return true;
}

static bool visit_job(void *context, const char *key, error *err)
{
    (void)key;
    json_reader *self = context;
    bool is_object = json_stream_peek(&self->stream) == '{';
    long line = self->stream.line;
    json_object_clear(self->job);
    self->steps.count = 0;
    self->job_is_damaged = false;
    bool taken = is_object ? json_stream_each(&self->stream, '{', visit_job_member, self, err)
                           : json_stream_skip(&self->stream, err);
    if (taken && !self->job_is_damaged && !add_job(self, line, err))
        leave_job_out(self, err);
    return taken;
}

/* When its query fails, sacct says so in the dump, which may then lack jobs. */
static bool note_errors(json_reader *self, error *err)
{
    json_t *errors = json_stream_take(&self->stream, err);
    const json_t *first = json_array_get(errors, 0);
    if (first)
        notes_add(self->remarks,
                  "%s: sacct reported an error, so jobs may be missing: %.200s %.200s",
                  self->into->source, string_of(json_object_get(first, "error")),
                  string_of(json_object_get(first, "description")));
    bool ok = errors != NULL;
    json_decref(errors);
    return ok;
}

static bool read_job_list(json_reader *self, error *err)
{
    self->has_job_list = true;
    return json_stream_each(&self->stream, '[', visit_job, self, err);
}

static bool visit_dump_member(void *context, const char *key, error *err)
{
    json_reader *self = context;
    if (strcmp(key, "jobs") == 0)
        return read_job_list(self, err);
    if (strcmp(key, "errors") == 0)
        return note_errors(self, err);
    return json_stream_skip(&self->stream, err);
}

/* One dump, or only its list of jobs, as `jq .jobs` leaves it. */
static bool read_dump(json_reader *self, error *err)
{
    if (json_stream_peek(&self->stream) == '[')
        return read_job_list(self, err);
    place start = {.file = self->into->source, .line = self->stream.line};
    self->has_job_list = false;
    return json_stream_each(&self->stream, '{', visit_dump_member, self, err) &&
           (self->has_job_list ||
            error_at(err, start,
                     "this JSON has no list of \"jobs\", so it is not from sacct; use: %s",
                     SACCT_COMMAND));
}

static bool starts_dump(char character)
{
    return character == '{' || character == '[';
}

bool sacct_json_recognise(const char *head)
{
    head += strspn(head, " \t\n");
    if (*head == '[')
        head += 1 + strspn(head + 1, " \t\n");
    return *head == '{' && strchr("\"}", head[1 + strspn(head + 1, " \t\n")]);
}

bool sacct_json_read(input *source, const workload_options *options, workload *into, notes *remarks,
                     error *err)
{
    into->format = "sacct JSON";
    json_reader self = {.stream = {.source = source, .line = 1},
                        .into = into,
                        .jobs = sacct_jobs_create(into),
                        .remarks = remarks,
                        .job = json_object()};
    bool ok;
    do
        ok = read_dump(&self, err);
    while (ok && starts_dump(json_stream_peek(&self.stream)));
    ok = ok && json_stream_finish(&self.stream, err) &&
         unreadable_rows_finish(into, remarks, err) &&
         sacct_jobs_finish(self.jobs, options, remarks, err);
    json_decref(self.job);
    ARRAY_FREE(&self.steps);
    sacct_jobs_destroy(self.jobs);
    json_stream_free(&self.stream);
    return ok;
}
