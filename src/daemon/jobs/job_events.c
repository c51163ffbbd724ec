#include "daemon/jobs/job_events.h"

#include <inttypes.h>
#include <string.h>

#include "base/notation/quantity.h"
#include "base/plural.h"
#include "daemon/jobs/event_hook.h"
#include "daemon/jobs/launches.h"
#include "daemon/jobs/live_job.h"
#include "daemon/loop/commits.h"
#include "daemon/runs/run_places.h"
#include "formats/io/json_values.h"

static const char *const event_names[] = {
    [JOB_EVENT_SUBMITTED] = "submitted", [JOB_EVENT_HELD] = "held",
    [JOB_EVENT_RELEASED] = "released",   [JOB_EVENT_UPDATED] = "updated",
    [JOB_EVENT_STARTED] = "started",     [JOB_EVENT_SIGNALLED] = "signalled",
    [JOB_EVENT_STOPPING] = "stopping",   [JOB_EVENT_REQUEUED] = "requeued",
    [JOB_EVENT_ENDED] = "ended",
};

typedef struct {
    job_event_kind kind;
    const char *by;
    const char *outcome; /* of the run that has ended, or why one is being stopped; else NULL */
    int exit_code;       /* of the run that has ended; else NONE */
} job_event;

/* An event that waits for a commit. */
typedef struct {
    job_event_kind kind;
    char *by;
    int64_t batch;
    int tasks; /* that it is about; 0 if it is about one job, and no other may join it */
    job_id_text label;
    char *words;      /* for the log, after the job's name */
    json_t *document; /* for the hook; NULL if there is none */
} noted_event;

struct job_events {
    ARRAY(noted_event) noted;
    event_hook *hook;
};

static void forget_noted(struct job_events *self)
{
    ARRAY_EACH (each, &self->noted) {
        free(each->by);
        free(each->words);
        json_decref(each->document);
    }
    ARRAY_FREE(&self->noted);
}

struct job_events *job_events_create(server *daemon)
{
    return memory_copy(&(struct job_events){.hook = event_hook_create(daemon)}, 1,
                       sizeof(struct job_events));
}

void job_events_destroy(struct job_events *self)
{
    forget_noted(self);
    event_hook_destroy(self->hook);
    free(self);
}

static void publish(server *self, int64_t unused)
{
    (void)unused;
    ARRAY_EACH (each, &self->job_events->noted) {
        if (each->tasks > 1)
            server_log(self, "%d tasks of job %" PRId64 " %s", each->tasks, each->batch,
                       each->words);
        else
            server_log(self, "job %s %s", each->label.string, each->words);
        if (!each->document)
            continue;
        json_object_set_new(each->document, "tasks", json_integer(max_int(each->tasks, 1)));
        event_hook_send(self->job_events->hook, each->batch, each->document);
    }
    forget_noted(self->job_events);
}

static char *words_for(const live_job *job, const job_event *what)
{
    const batch *group = job->batch;
    text line = text_formatted("%s", event_names[what->kind]);
    if (what->outcome)
        text_printf(&line, ": %s", what->outcome);
    if (what->by)
        text_printf(&line, " by %s", what->by);
    if (what->kind == JOB_EVENT_SUBMITTED)
        text_printf(&line, ": %s, with %s GPU%s, for account %s", group->asked.name,
                    number_trimmed(batch_gpus(group)).string, plural(group->asked.gpus),
                    group->account_path);
    if (what->kind == JOB_EVENT_STARTED) {
        char *where = parts_text(job->run->parts);
        text_printf(&line, "%s%s", *where ? " on " : "", where);
        free(where);
    }
    if (what->exit_code > 0)
        text_printf(&line, ", with status %d", what->exit_code);
    if (what->outcome && !job->run && job->remark)
        text_printf(&line, " (%s)", job->remark);
    text_make_printable(line.characters);
    return text_take(&line);
}

/* Its keys are the API's, where a job has them there. */
static json_t *document_for(server *self, const live_job *job, const job_event *what)
{
    stored_job row = live_job_row(self, job);
    json_t *array = row.array_id ? json_pack("{sI si}", "id", (json_int_t)row.array_id, "index",
                                             row.array_index)
                                 : json_null();
    json_t *document = json_pack(
        "{ss so so ss? sI so so so so ss so si so so}", "event", event_names[what->kind], "time",
        json_of_seconds(self->clock.now), "by", json_of_text(what->by), "outcome", what->outcome,
        "id", (json_int_t)job->id, "array", array, "name", json_of_text(job->batch->asked.name),
        "user", json_of_text(row.user), "account", json_of_text(row.account), "state", row.state,
        "gpus", json_of_gpus(job->run ? job->run->gpu_amount : row.gpus), "restarts", row.restarts,
        "exit_code", what->exit_code == NONE ? json_null() : json_integer(what->exit_code),
        "remark", json_of_text(job->remark));
    launches_describe(self, &row, job_asked(job), document);
    return document;
}

/* Whether other tasks may have had just the same happen to them. */
static bool may_share(const live_job *job, const job_event *what)
{
    if (job->run || !job->batch->is_array)
        return false;
    return what->kind == JOB_EVENT_ENDED ? job->state == STATE_CANCELLED && job->exit_code == NONE
                                         : !what->outcome;
}

static bool is_like(const noted_event *noted, const live_job *job, const job_event *what)
{
    return noted->tasks > 0 && noted->batch == job->batch->id && noted->kind == what->kind &&
           strcmp(noted->by, what->by ? what->by : "") == 0;
}

static void note(server *self, const live_job *job, const job_event *what)
{
    struct job_events *module = self->job_events;
    bool shared = may_share(job, what);
    if (module->noted.count == 0) {
        after_commit(self, STAGE_WAITERS, publish, NULL, 0);
    } else if (shared && is_like(ARRAY_LAST(&module->noted), job, what)) {
        ARRAY_LAST(&module->noted)->tasks++;
        return;
    }
    bool has_hook = self->site->hooks.job_event.count > 0;
    noted_event noted = {what->kind,
                         memory_copy_string(what->by ? what->by : ""),
                         job->batch->id,
                         .tasks = shared,
                         live_job_label(job),
                         words_for(job, what),
                         has_hook ? document_for(self, job, what) : NULL};
    ARRAY_PUSH(&module->noted, noted);
}

void job_events_note(server *self, const live_job *job, job_event_kind kind, const char *by)
{
    const char *ending = kind == JOB_EVENT_ENDED      ? state_name(job->state)
                         : kind == JOB_EVENT_STOPPING ? stop_cause_name(job->run->cause)
                                                      : NULL;
    note(self, job, &(job_event){kind, by, ending, job->exit_code});
}

void job_events_note_return(server *self, const live_job *job, const char *ending, int exit_code,
                            const char *by)
{
    note(self, job, &(job_event){JOB_EVENT_REQUEUED, by, ending, exit_code});
}
