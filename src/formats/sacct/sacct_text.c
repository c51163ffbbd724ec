/* Recognises sacct's text output, and reads it a row at a time. Expect millions of rows, most of
 * them steps. */
#include "formats/sacct/sacct.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "base/match.h"
#include "formats/sacct/sacct_fields.h"
#include "formats/sacct/sacct_jobs.h"
#include "formats/sacct/sacct_rows.h"

enum { MAX_TITLE_LINES = 50 };

typedef enum { LAYOUT_OTHER, LAYOUT_DELIMITED, LAYOUT_FIXED, LAYOUT_HEADERLESS } sacct_layout;

typedef struct {
    const workload_options *options;
    workload *into;
    sacct_jobs *jobs;
    sacct_dates dates;
    long checked_header; /* the line of the last header that was found complete */
    text last_job;       /* the id of the last row under it that named a user */
    text open_job;       /* that of the last job, while its steps may follow */
} text_reader;

static bool contains(const char *line, size_t length, const char *part)
{
    return memmem(line, length, part, strlen(part)) != NULL;
}

/* Fixed columns have a row of dashes under their names. */
static bool is_fixed_header(const char *line, size_t length)
{
    const char *below = line + length + (line[length] != '\0');
    return contains(line, length, "JobID") && has_prefix(below, "---");
}

static bool is_bare_row(const char *line, size_t length)
{
    if (!contains(line, length, "|"))
        return false;
    bool has_id = false;
    bool has_state = false;
    for (const char *next = line; next < line + length; next += strcspn(next, "|\n") + 1) {
        has_id |= sacct_form_admits(FORM_JOB_ID, next, strcspn(next, "|\n"));
        has_state |= isupper((unsigned char)*next) &&
                     sacct_form_admits(FORM_STATE, next, strcspn(next, "|\n"));
    }
    return has_id && (has_state || contains(line, length, "cpu="));
}

static sacct_layout layout_of(const char *head)
{
    const char *first = head + strspn(head, " \n");
    const char *line = first;
    for (int i = 0; i < MAX_TITLE_LINES && *line; i++) {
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
    sacct_layout found = layout_of(input_head(source));
    const char *cause = found == LAYOUT_FIXED
                            ? "this is sacct's output in fixed columns, which cuts values short"
                            : "this sacct output has no header to name its fields";
    return found == LAYOUT_DELIMITED || error_at(err, (place){.file = input_name(source)},
                                                 "%s; dump again with: %s", cause, SACCT_COMMAND);
}

static bool check_header(const text_reader *self, const sacct_row *row, error *err)
{
    bool has_gpus = self->options->keep_cpu_jobs || sacct_row_has(row, SACCT_ALLOC_TRES) ||
                    sacct_row_has(row, SACCT_REQ_TRES) || sacct_row_has(row, SACCT_ALLOC_GRES) ||
                    sacct_row_has(row, SACCT_REQ_GRES);
    bool has_duration = sacct_row_has(row, SACCT_ELAPSED) ||
                        (sacct_row_has(row, SACCT_START) && sacct_row_has(row, SACCT_END));
    bool has_submit = sacct_row_has(row, SACCT_SUBMIT) || sacct_row_has(row, SACCT_ELIGIBLE);
    char missing[64];
    (void)snprintf(missing, sizeof missing, "%s%s%s%s",
                   sacct_row_has(row, SACCT_JOB_ID) ? "" : ", JobID", has_submit ? "" : ", Submit",
                   has_duration ? "" : ", Elapsed", has_gpus ? "" : ", AllocTRES");
    if (!*missing)
        return true;
    const char *consequence = has_gpus ? ""
                                       : ", so no GPU jobs were found (Slurm counts GPUs there if "
                                         "slurm.conf has AccountingStorageTRES=gres/gpu)";
    return error_at(err, (place){row->file, row->header_line, NULL},
                    "this sacct output lacks %s%s; dump again with: %s", missing + strlen(", "),
                    consequence, SACCT_COMMAND);
}

/* A spreadsheet saves step "12.0" as the number 12, but a step still names no user. */
static bool is_step(text_reader *self, const sacct_row *row)
{
    const char *id = row->values[SACCT_JOB_ID];
    if (!sacct_form_admits(FORM_JOB_ID, id, strlen(id)))
        return false;
    if (id[strcspn(id, ".[")] == '.')
        return true;
    if (!*row->values[SACCT_USER])
        return strcmp(id, text_string(&self->last_job)) == 0;
    text_clear(&self->last_job);
    text_append(&self->last_job, id);
    return false;
}

static void read_step(text_reader *self, const sacct_row *row)
{
    const char *id = row->values[SACCT_JOB_ID];
    size_t length = strcspn(id, ".");
    sacct_step step;
    if (length == self->open_job.length && strncmp(id, text_string(&self->open_job), length) == 0 &&
        sacct_fields_read_step(row, &step))
        sacct_jobs_add_step(self->jobs, step);
    self->into->skipped[SKIP_STEP]++;
}

/* Where a job's own row has a figure for utilization, it already sums those of its steps. */
static void read_job(text_reader *self, const sacct_row *row, error *err)
{
    text_clear(&self->open_job);
    sacct_record record;
    if (!sacct_fields_read(row, &self->dates, &record, err)) {
        unreadable_rows_add(self->into, 1, err);
        return;
    }
    sacct_jobs_add(self->jobs, &record);
    sacct_step whole;
    if (sacct_fields_read_step(row, &whole))
        sacct_jobs_add_step(self->jobs, whole);
    else
        text_append(&self->open_job, record.id);
}

static bool read_row(text_reader *self, const sacct_row *row, error *err)
{
    if (row->header_line != self->checked_header) {
        if (!check_header(self, row, err))
            return false;
        self->checked_header = row->header_line;
        text_clear(&self->last_job);
    }
    if (is_step(self, row))
        read_step(self, row);
    else
        read_job(self, row, err);
    return true;
}

bool sacct_text_read(input *source, const workload_options *options, workload *into, notes *remarks,
                     error *err)
{
    if (!check_layout(source, err))
        return false;
    into->format = "sacct";
    text_reader self = {.options = options, .into = into, .jobs = sacct_jobs_create(into)};
    self.dates = sacct_dates_for(input_head(source), options->dates);
    sacct_rows *rows = sacct_rows_create(source, into);
    sacct_row row;
    read_result result;
    do
        result = sacct_rows_next(rows, &row, err);
    while (result == READ_OK && read_row(&self, &row, err));
    sacct_rows_add_notes(rows, remarks);
    date_note_zone(&self.dates.zone, into->source, remarks);
    bool ok = result == READ_END && unreadable_rows_finish(into, remarks, err) &&
              sacct_jobs_finish(self.jobs, options, remarks, err);
    sacct_rows_destroy(rows);
    sacct_jobs_destroy(self.jobs);
    text_free(&self.last_job);
    text_free(&self.open_job);
    return ok;
}
