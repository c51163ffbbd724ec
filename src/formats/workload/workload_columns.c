/* What the user says comes first, then mete's own names, then the names of other traces. */
#include "formats/workload/workload_columns.h"

#include <string.h>

#include "base/ascii.h"
#include "base/match.h"
#include "base/notation/time_text.h"
#include "base/plural.h"
#include "base/suggest.h"
#include "formats/csv/csv_header.h"

enum { MAX_NAMES_LISTED = 20, SHORT_NAME_LENGTH = 8 };

typedef struct {
    const char *request[JOB_FIELDS]; /* the --column that names the field, or NULL */
    text requested[JOB_FIELDS];      /* their name in normal form; empty to read none */
    const csv *table;
    column_map *map;
} mapper;

static int find_own_name(const char *name)
{
    for (int field = 0; field < JOB_FIELDS; field++) {
        if (job_field_match(field, name) == MATCH_OWN_NAME)
            return field;
    }
    return NONE;
}

static void refuse_request(const char *request, const char *ours, error *err)
{
    suggestion hint = {.typed = ours};
    for (int field = 0; field < JOB_FIELDS; field++)
        if (*job_field_name(field))
            suggestion_offer(&hint, job_field_name(field));
    error_set(err,
              "--column %s: mete has no column \"%s\"; put mete's name first and the file's "
              "second, as in %s=NAME",
              request, ours, hint.nearest ? hint.nearest : "gpus");
}

static bool take_request(mapper *self, const char *request, error *err)
{
    const char *equals = strchr(request, '=');
    if (!equals)
        return error_set(err, "--column %s: has no \"=\"; write OURS=THEIRS, as in gpus=num_gpu",
                         request);
    char *spelled = memory_copy_text(request, (size_t)(equals - request));
    text ours = {0};
    csv_normal_name(spelled, &ours);
    int field = find_own_name(text_string(&ours));
    if (field == NONE)
        refuse_request(request, spelled, err);
    text_free(&ours);
    free(spelled);
    if (field == NONE)
        return false;
    if (self->request[field])
        return error_set(err, "--column %s and --column %s set the same column; give one of them",
                         self->request[field], request);
    self->request[field] = request;
    csv_normal_name(equals + 1, &self->requested[field]);
    return true;
}

static bool is_requested(const mapper *self, const char *name)
{
    for (int field = 0; field < JOB_FIELDS; field++) {
        if (strcmp(text_string(&self->requested[field]), name) == 0)
            return true;
    }
    return false;
}

static bool knows_column(void *context, const char *name)
{
    for (int field = 0; field < JOB_FIELDS; field++) {
        if (job_field_match(field, name) != MATCH_NONE)
            return true;
    }
    return is_requested(context, name);
}

static const char *spelling(const mapper *self, int column)
{
    const char *name = csv_place(self->table, column).field;
    return name ? name : "(no name)";
}

static bool is_used(const mapper *self, int column)
{
    for (int field = 0; field < JOB_FIELDS; field++) {
        if (self->map->column[field] == column)
            return true;
    }
    return false;
}

/* The unused column whose name is nearest to `name`, or else a placeholder. */
static const char *nearest_column(const mapper *self, const char *name)
{
    suggestion hint = {.typed = name};
    for (int column = 0; column < csv_column_count(self->table); column++) {
        if (!is_used(self, column))
            suggestion_offer(&hint, csv_column_name(self->table, column));
    }
    return hint.nearest ? hint.nearest : "NAME";
}

static const char *likely_column(const mapper *self, job_field field, const char *name)
{
    if (field == JOB_DURATION && self->map->limit_is_wall_time)
        return csv_column_name(self->table, self->map->column[JOB_TIME_LIMIT]);
    for (int column = 0; field == JOB_DURATION && column < csv_column_count(self->table);
         column++) {
        const char *heading = csv_column_name(self->table, column);
        if (!is_used(self, column) && duration_unit(heading, strlen(heading)) > 0)
            return heading; /* such as "hours" */
    }
    return nearest_column(self, name);
}

/* `absent` has the name that was looked for, for each field that has no column. They are all named
 * at once, so that one change to the command is enough. */
static bool refuse_absent(const mapper *self, const char *const absent[JOB_FIELDS], error *err)
{
    text names = {0};
    text options = {0};
    for (int field = 0; field < JOB_FIELDS; field++) {
        if (!absent[field])
            continue;
        text_printf(&names, "%s\"%s\"", names.length ? " or " : "", absent[field]);
        text_printf(&options, " --column %s=%s", job_field_name(field),
                    likely_column(self, field, absent[field]));
    }
    text header = {0};
    int count = csv_column_count(self->table);
    bool is_data = false;
    for (int column = 0; column < count && column < MAX_NAMES_LISTED; column++) {
        text_printf(&header, "%s%.30s", column ? ", " : "", spelling(self, column));
        is_data |= ascii_is_digit(*spelling(self, column));
    }
    error_at(err, csv_place(self->table, NONE),
             "no column %s in the header (%s%s); a workload has a row for each job, with its "
             "submit, duration and gpus. %s%s",
             text_string(&names), text_string(&header), count > MAX_NAMES_LISTED ? ", ..." : "",
             is_data ? "If that is a job, put a row of column names above it"
                     : "If a column has another name, add",
             is_data ? "" : text_string(&options));
    text_free(&names);
    text_free(&options);
    text_free(&header);
    return false;
}

/* A column that the user gave to one field is no other's, but a start is one even if it also has to
 * do for the submit time. */
static bool is_free_for(const mapper *self, job_field field, const char *name)
{
    return !is_requested(self, name) ||
           (field == JOB_START && strcmp(name, text_string(&self->requested[JOB_SUBMIT])) == 0);
}

static bool map_by_name(mapper *self, job_field field, error *err)
{
    int *chosen = &self->map->column[field];
    int rival = NONE;
    match_rank best = MATCH_NONE;
    for (int column = 0; column < csv_column_count(self->table); column++) {
        const char *name = csv_column_name(self->table, column);
        match_rank rank =
            is_free_for(self, field, name) ? job_field_match(field, name) : MATCH_NONE;
        if (rank > best) {
            best = rank;
            *chosen = column;
            rival = NONE;
        } else if (rank == best && rank != MATCH_NONE) {
            rival = column;
        }
    }
    return rival == NONE ||
           error_at(err, csv_place(self->table, NONE),
                    "both \"%s\" and \"%s\" could be the %s; choose one, as in --column %s=%s",
                    spelling(self, *chosen), spelling(self, rival), job_field_name(field),
                    job_field_name(field), csv_column_name(self->table, *chosen));
}

static bool map_field(mapper *self, job_field field, error *err)
{
    if (!self->request[field])
        return map_by_name(self, field, err);
    const char *name = text_string(&self->requested[field]);
    self->map->column[field] = csv_find_column(self->table, name);
    const char *absent[JOB_FIELDS] = {0};
    absent[field] = name;
    return !*name || self->map->column[field] != NONE || refuse_absent(self, absent, err);
}

static bool has_starts(const column_map *map)
{
    return map->column[JOB_START] != NONE || map->column[JOB_WAIT] != NONE;
}

/* Drops the columns that mean something only beside another. */
static void unmap_dependent_columns(mapper *self)
{
    int *column = self->map->column;
    if (column[JOB_START] != NONE || column[JOB_SUBMIT] == NONE)
        column[JOB_WAIT] = NONE;
    if (!has_starts(self->map) && column[JOB_DURATION] != NONE)
        column[JOB_END] = NONE;
    /* mete's own "gpus" is a total, whatever stands beside it. */
    if (!self->request[JOB_INSTANCES] &&
        strcmp(csv_column_name(self->table, column[JOB_GPUS]), job_field_name(JOB_GPUS)) == 0)
        column[JOB_INSTANCES] = NONE;
}

static match_rank rank_of(const mapper *self, job_field field)
{
    return job_field_match(field, csv_column_name(self->table, self->map->column[field]));
}

static bool has_column(const mapper *self, const char *name)
{
    return csv_find_column(self->table, name) != NONE;
}

/* Whether a column that is not read might hold the time of submission. */
static bool has_other_times(const mapper *self)
{
    static const char *const signs[] = {"time", "date", "sub", "queue", "arriv", "creat", "_at"};
    for (int column = 0; column < csv_column_count(self->table); column++)
        if (!is_used(self, column) &&
            MATCHES_ANY(csv_column_name(self->table, column), has_part, signs))
            return true;
    return false;
}

/* What the names say about the table as a whole. */
static void detect_conventions(mapper *self)
{
    column_map *map = self->map;
    int *column = map->column;
    for (int field = 0; field < JOB_FIELDS; field++) {
        match_rank rank = rank_of(self, field);
        map->is_log |= column[field] != NONE && rank != MATCH_OWN_NAME && rank != MATCH_WITH_UNIT;
    }
    /* With no other time to choose from, as in PAI's task table, a job arrives when it starts. */
    if (column[JOB_SUBMIT] == NONE && !has_other_times(self)) {
        column[JOB_SUBMIT] = column[JOB_START];
        map->unit[JOB_SUBMIT] = map->unit[JOB_START];
    }
    map->submit_is_start = column[JOB_START] != NONE && column[JOB_SUBMIT] == column[JOB_START] &&
                           !self->request[JOB_START];
    map->limit_is_wall_time =
        !self->request[JOB_TIME_LIMIT] && rank_of(self, JOB_TIME_LIMIT) == MATCH_VAGUE;
    /* slurmdbd's names, and so its minutes. */
    if (has_column(self, "time_submit") && column[JOB_TIME_LIMIT] != NONE &&
        column[JOB_TIME_LIMIT] == csv_find_column(self->table, "timelimit"))
        map->unit[JOB_TIME_LIMIT] = (double)MINUTE;
}

static bool require_columns(const mapper *self, error *err)
{
    const int *column = self->map->column;
    bool has_end = column[JOB_END] != NONE;
    const char *absent[JOB_FIELDS] = {
        [JOB_SUBMIT] = column[JOB_SUBMIT] == NONE ? job_field_name(JOB_SUBMIT) : NULL,
        [JOB_DURATION] = column[JOB_DURATION] == NONE && !(has_end && has_starts(self->map))
                             ? job_field_name(JOB_DURATION)
                             : NULL,
        [JOB_GPUS] = column[JOB_GPUS] == NONE ? job_field_name(JOB_GPUS) : NULL,
    };
    if (!absent[JOB_SUBMIT] && !absent[JOB_GPUS] && absent[JOB_DURATION] && has_end)
        return error_at(err, csv_place(self->table, column[JOB_END]),
                        "an end gives a duration only with a start; add --column start=NAME or "
                        "--column duration=NAME");
    return !(absent[JOB_SUBMIT] || absent[JOB_DURATION] || absent[JOB_GPUS]) ||
           refuse_absent(self, absent, err);
}

static bool map_fields(mapper *self, error *err)
{
    for (int field = 0; field < JOB_FIELDS; field++)
        self->map->column[field] = NONE;
    for (int field = 0; field < JOB_FIELDS; field++) {
        if (!map_field(self, field, err))
            return false;
        const char *name = csv_column_name(self->table, self->map->column[field]);
        self->map->unit[field] = job_field_unit(field, name);
    }
    unmap_dependent_columns(self);
    detect_conventions(self);
    return require_columns(self, err);
}

static void note_renamed(const mapper *self, notes *remarks)
{
    text list = {0};
    for (int field = 0; field < JOB_FIELDS; field++) {
        int column = self->map->column[field];
        if (column == NONE || self->request[field] ||
            (field == JOB_SUBMIT && self->map->submit_is_start) ||
            job_field_match(field, csv_column_name(self->table, column)) == MATCH_OWN_NAME)
            continue;
        text_printf(&list, "%s%s as %s", list.length ? ", " : "", spelling(self, column),
                    job_field_name(field));
    }
    if (list.length)
        notes_add(remarks, "%s: read %s", csv_place(self->table, NONE).file, text_string(&list));
    text_free(&list);
    if (self->map->submit_is_start)
        notes_add(
            remarks,
            "%s: each job is taken to be submitted at its %s, so its real wait is unknown; if "
            "another column has the submission, add --column submit=NAME",
            csv_place(self->table, NONE).file, spelling(self, self->map->column[JOB_START]));
}

/* The absent field of which `name` looks like a misspelling, or NULL. */
static const char *likely_meant(const mapper *self, const char *name)
{
    suggestion hint = {.typed = name};
    for (int field = 0; field < JOB_END; field++) {
        if (self->map->column[field] == NONE && *job_field_name(field) && !self->request[field])
            suggestion_offer(&hint, job_field_name(field));
    }
    int slips_allowed = strlen(name) > SHORT_NAME_LENGTH ? 2 : 1;
    return hint.distance <= slips_allowed ? hint.nearest : NULL;
}

static void note_ignored(const mapper *self, notes *remarks)
{
    text list = {0};
    int count = 0;
    for (int column = 0; column < csv_column_count(self->table); column++) {
        if (is_used(self, column) || ++count > MAX_NAMES_LISTED)
            continue;
        text_printf(&list, "%s%.60s", count > 1 ? ", " : "", spelling(self, column));
        const char *meant = likely_meant(self, csv_column_name(self->table, column));
        if (meant)
            text_printf(&list, " (did you mean %s?)", meant);
    }
    if (count > MAX_NAMES_LISTED)
        text_printf(&list, " and %d more", count - MAX_NAMES_LISTED);
    if (count)
        notes_add(remarks, "%s: ignored the column%s %s", csv_place(self->table, NONE).file,
                  plural(count), text_string(&list));
    text_free(&list);
}

static bool take_requests(mapper *self, const workload_options *options, error *err)
{
    for (int i = 0; i < options->column_count; i++) {
        if (!take_request(self, options->columns[i], err))
            return false;
    }
    return true;
}

static void free_requests(mapper *self)
{
    for (int field = 0; field < JOB_FIELDS; field++)
        text_free(&self->requested[field]);
}

long workload_columns_header_line(const char *head, const workload_options *options)
{
    mapper self = {0};
    error later; /* a bad --column is reported when the table is opened */
    (void)take_requests(&self, options, &later);
    csv_header found = csv_header_find(head, knows_column, &self);
    free_requests(&self);
    return found.plausible ? found.line : 0;
}

static csv *open_and_map(mapper *self, input *source, const workload_options *options, error *err)
{
    if (!take_requests(self, options, err))
        return NULL;
    csv *table = csv_open(source, knows_column, self, err);
    self->table = table;
    if (table && map_fields(self, err))
        return table;
    csv_close(table);
    return NULL;
}

csv *workload_columns_open(input *source, const workload_options *options, column_map *map,
                           notes *remarks, error *err)
{
    mapper self = {.map = map};
    csv *table = open_and_map(&self, source, options, err);
    if (table) {
        note_renamed(&self, remarks);
        note_ignored(&self, remarks);
    }
    free_requests(&self);
    return table;
}
