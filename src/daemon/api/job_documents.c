#include "daemon/api/job_documents.h"

#include <inttypes.h>
#include <string.h>

#include "daemon/api/shortage.h"
#include "daemon/api/why.h"
#include "daemon/jobs/launches.h"
#include "daemon/jobs/live_job.h"
#include "daemon/jobs/speedups.h"
#include "daemon/runs/gpu_watch.h"
#include "formats/io/json_bytes.h"
#include "formats/io/json_values.h"

caller caller_of(const server *self, const http_request *request)
{
    const http_peer *peer = http_peer_of(request);
    if (!peer)
        return (caller){0};
    person who = person_find(peer->uid, peer->gid);
    return (caller){true, who, person_administers(&who, self->options.admin_group)};
}

static json_t *json_of_known(int number)
{
    return number == NONE ? json_null() : json_integer(number);
}

static bool add_run(void *context, const stored_run *row)
{
    if (row->outcome && strcmp(row->outcome, NEVER_BEGAN) == 0)
        return true;
    json_t *run =
        json_pack("{sI so so so ss? ss?}", "id", (json_int_t)row->id, "start",
                  json_of_seconds(row->start), "end", json_of_seconds(row->end), "gpus",
                  json_of_gpus(row->gpus), "placement", row->placement, "outcome", row->outcome);
    json_object_update_new(run, json_pack("{so sO?}", "exit_code", json_of_known(row->exit_code),
                                          STOPPED_BY, json_object_get(row->details, STOPPED_BY)));
    run_usage usage = run_usage_recall(row->details);
    run_usage_describe(&usage, run);
    json_array_append_new(context, run);
    return true;
}

static json_t *runs_of(server *self, const stored_job *row)
{
    json_t *runs = json_array();
    error err;
    bool has_none = row->started == NEVER && state_named(row->state) != STATE_RUNNING &&
                    state_named(row->state) != STATE_STOPPING;
    if (!has_none && !store_each_run_of(self->records, row->id, add_run, runs, &err))
        server_log(self, "%s", err.message);
    return runs;
}

static json_t *place_in_array(const stored_job *row)
{
    if (!row->array_id)
        return json_null();
    return json_pack("{sI si}", "id", (json_int_t)row->array_id, "index", row->array_index);
}

static void add_widths(json_t *document, const stored_job *row, const job_spec *asked)
{
    json_int_t resizes = field_integer(row->details, "resizes");
    json_t *keys = json_pack("{si si sb ss? sI sn}", "least_gpus", asked->gpus, "most_gpus",
                             asked->most_gpus, "elastic", asked->elastic, "class",
                             *asked->class ? asked->class : NULL, "resizes", resizes, "speedup");
    json_object_update_new(document, keys);
    json_object_update_new(
        document, json_pack("{ss? ss?}", "widths", *asked->widths ? asked->widths : NULL,
                            "speedup_guess", *asked->speedup_guess ? asked->speedup_guess : NULL));
    const json_t *runs = json_object_get(document, "runs");
    const json_t *last = json_array_get(runs, json_array_size(runs) - 1);
    if (last && asked->most_gpus > asked->gpus && state_named(row->state) != STATE_PENDING)
        json_object_set(document, "gpus", json_object_get(last, "gpus"));
}

/* What a job states of these, in the form in which it was submitted. */
static void add_stated(json_t *document, const job_spec *asked)
{
    static const attribute_id shown[] = {ATTRIBUTE_cpus,      ATTRIBUTE_memory_mib,
                                         ATTRIBUTE_partition, ATTRIBUTE_dependency,
                                         ATTRIBUTE_comment,   ATTRIBUTE_sweep};
    for (int i = 0; i < COUNT_OF(shown); i++) {
        const attribute *row = &job_attributes[shown[i]];
        attribute_value value = attribute_get(row, asked);
        if (!attribute_is_blank(row, value))
            json_object_set_new(document, row->key, attribute_to_json(row, value));
    }
}

static void add_speedup(server *self, json_t *document, const live_run *run)
{
    const job_spec *asked = &job_of_run(run)->batch->asked;
    speedup_estimate known;
    if (asked->elastic && speedups_estimate(self, batch_user(self, job_of_run(run)->batch),
                                            job_spec_class(asked), run->parts, &known))
        json_object_set_new(document, "speedup",
                            json_pack("{ss so so}", "model", speedup_law_name(known.curve.model),
                                      "p", json_of_number(known.curve.p, 4), "standard_error",
                                      json_of_number(known.standard_error, 4)));
}

static void add_fate(json_t *document, const job_spec *asked, const char *ended_by, int retried)
{
    json_object_set_new(document, "ended_by", json_of_text(ended_by));
    if (asked->retries)
        json_object_update_new(document,
                               json_pack("{si si}", "retries", asked->retries, "retried", retried));
}

/* A remark may name the job's command or its files, so it too is for the owner alone. */
static json_t *describe(server *self, const stored_job *row, const job_spec *asked,
                        const grant *granted, const char *remark, const caller *reader)
{
    json_t *document = json_pack(
        "{sI ss so so ss sb sn so si so so so so so sb sn si so so sn so so}", "id",
        (json_int_t)row->id, "name", asked->name, "user", json_of_text(row->user), "account",
        json_of_text(row->account), "state", row->state, "held", row->held, "reason", "gpus",
        json_of_gpus(row->gpus), "priority", granted->priority, "submitted",
        json_of_seconds(row->submitted), "started", json_of_seconds(row->started), "ended",
        json_of_seconds(row->ended), "time_limit", json_of_seconds(granted->time_limit),
        "min_runtime", json_of_seconds(row->unallocated ? 0 : granted->min_runtime), "resumable",
        granted->resumable, "protected_until", "restarts", row->restarts, "exit_code",
        json_of_known(row->exit_code), "signal", json_of_known(row->signal), "idle", "array",
        place_in_array(row), "runs", runs_of(self, row));
    if (asked->gpu_milli)
        json_object_set_new(document, "gpu_milli", json_integer(asked->gpu_milli));
    if (*asked->qos)
        json_object_set_new(document, "qos", json_of_text(asked->qos));
    add_widths(document, row, asked);
    add_stated(document, asked);
    if (caller_owns(reader, granted->uid)) {
        launches_describe(self, row, asked, document);
        json_object_set_new(document, "attach", json_null());
        json_object_set_new(document, "remark", json_of_text(remark));
    }
    return document;
}

json_t *job_document_stored(server *self, const stored_job *row, const caller *reader)
{
    job_spec asked = request_spec(row->request);
    grant granted = request_grant(row->request);
    const char *remark = json_string_value(json_object_get(row->details, "remark"));
    json_t *document = describe(self, row, &asked, &granted, remark, reader);
    add_fate(document, &asked, json_string_value(json_object_get(row->details, "ended_by")),
             (int)field_integer(row->details, "retried"));
    return document;
}

json_t *job_document_live(server *self, const live_job *job, const caller *reader)
{
    const batch *group = job->batch;
    stored_job row = live_job_row(self, job);
    json_t *document = describe(self, &row, job_asked(job), job_granted(job), job->remark, reader);
    json_object_set_new(document, "resizes", json_integer(job->resizes));
    add_fate(document, job_asked(job), job->ended_by, job->retried);
    const char *reason = why_key(self, job);
    if (reason)
        json_object_set_new(document, "reason", json_string(reason));
    const live_run *run = job->run;
    if (!run)
        return document;
    json_object_set_new(document, "protected_until",
                        json_of_seconds(live_run_protected_until(self, run)));
    add_speedup(self, document, run);
    const json_t *runs = json_object_get(document, "runs");
    run_usage usage = live_run_usage(self, run);
    run_usage_describe(&usage, json_array_get(runs, json_array_size(runs) - 1));
    tristate idle = gpu_watch_is_idle(self, run);
    if (idle != TRISTATE_UNSET)
        json_object_set_new(document, "idle", json_boolean(idle == TRISTATE_YES));
    if (caller_owns(reader, group->granted.uid))
        json_object_set_new(document, "attach", json_of_bytes(run->attach));
    return document;
}

json_t *job_document_tasks(server *self, int64_t array_id)
{
    json_t *counts = json_object();
    for (live_state state = 0; state < JOB_STATES; state++)
        json_object_set_new(counts, state_name(state), json_integer(0));
    error err;
    if (store_count_tasks(self->records, array_id, counts, &err))
        return counts;
    server_log(self, "%s", err.message);
    json_decref(counts);
    return NULL;
}

typedef struct {
    server *daemon;
    const caller *reader;
    json_t *document;
} document_query;

static bool keep_document(void *context, const stored_job *row)
{
    document_query *found = context;
    found->document = job_document_stored(found->daemon, row, found->reader);
    return false;
}

void job_document_reply(server *self, http_request *request, int64_t id, int64_t array_id)
{
    caller reader = caller_of(self, request);
    const live_job *job = live_job_find(self, id);
    document_query found = {self, &reader, job ? job_document_live(self, job, &reader) : NULL};
    error err;
    bool read =
        job || store_each_job(self->records, (job_filter){.id = id}, keep_document, &found, &err);
    if (job)
        shortage_describe(self, job, found.document);
    if (found.document && array_id)
        json_object_set_new(found.document, "tasks", job_document_tasks(self, array_id));
    if (!read)
        http_reply_error(request, STATUS_INTERNAL_ERROR, "%s", err.message);
    else if (!found.document)
        http_reply_error(request, STATUS_NOT_FOUND,
                         "job %" PRId64 " has been pruned; `mete queue --all` lists the others",
                         id);
    else
        http_reply_json(request, STATUS_OK, found.document);
}
