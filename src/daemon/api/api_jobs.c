/* The routes about one job, or one array. */
#include <inttypes.h>
#include <string.h>

#include "daemon/api/state.h"
#include "daemon/api/why.h"
#include "daemon/budgets/live_budgets.h"
#include "daemon/jobs/admission.h"
#include "daemon/jobs/live_job.h"
#include "daemon/jobs/speedups.h"
#include "daemon/jobs/waiters.h"
#include "daemon/sync/sync.h"
#include "engines/registry.h"
#include "formats/io/json_values.h"

static json_t *acknowledgement(const admission_result *result)
{
    const batch *group = result->taken;
    json_t *ids = json_array();
    for (int i = 0; i < group->tasks.count; i++)
        json_array_append_new(ids, json_integer(group->id + i));
    return json_pack("{sI so so}", "id", (json_int_t)group->id, "ids", ids, "warnings",
                     json_of_notes(&result->warnings));
}

void api_submit(http_request *request, void *context)
{
    server *self = server_wake_sharing(context);
    if (sync_redirect(self, request, "submit"))
        return;
    live_budgets_follow(self); /* so that it is warned of an allocation that has just ended */
    person who = caller_of(self, request).who;
    admission_result result = {.status = STATUS_BAD_REQUEST};
    error err;
    json_t *body = http_body_json(request, &err);
    if (body && admission_take(self, &who, body, &result, &err))
        api_reply_when_durable(self, request, acknowledgement(&result), result.taken->id);
    else
        http_reply_error(request, result.status, "%s", err.message);
    notes_free(&result.warnings);
    json_decref(body);
}

/* api_find_target() for a request's {id}. It answers the request if it fails. */
static bool find_target(server *self, http_request *request, const caller *owner,
                        job_target *target)
{
    error err;
    http_status status = api_find_target(self, http_parameter(request, "id"), owner, target, &err);
    if (status != STATUS_OK)
        http_reply_error(request, status, "%s", err.message);
    return status == STATUS_OK;
}

void api_show(http_request *request, void *context)
{
    server *self = server_wake(context);
    job_target target;
    /* An array's tasks have to be counted. */
    if (find_target(self, request, NULL, &target) && !(target.whole && http_offload(request)))
        job_document_reply(self, request, target.id, target_array(&target));
}

void api_wait(http_request *request, void *context)
{
    server *self = server_wake(context);
    const char *until = http_query(request, "until");
    bool until_started = until && strcmp(until, "started") == 0;
    job_target target;
    if (until && !until_started && strcmp(until, "ended") != 0)
        http_reply_error(request, STATUS_BAD_REQUEST,
                         "until: \"%.40s\" is not a moment; write started or ended", until);
    else if (!find_target(self, request, NULL, &target))
        return;
    else if (target.stands_in)
        http_reply_error(request, STATUS_CONFLICT,
                         "this array is %s's; wait for one task, as in 12_3, or use `%s`",
                         self->executor->type->title,
                         engine_counterpart(self->executor->type, "wait"));
    else if (!target.whole || target.group || !http_offload(request))
        waiters_add(self, request, job_document_reply, &target, until_started);
}

typedef struct {
    caller reader;
    json_t *document;
    int index; /* of the task that it is about */
} why_query;

static bool explain_stored(void *context, const stored_job *row)
{
    why_query *asked = context;
    asked->document = why_document_stored(row, &asked->reader);
    asked->index = row->array_index;
    return false;
}

/* Of an array, the task to ask about is the first that waits, or else that runs, or else that did
 * not complete. */
static int64_t subject_of(server *self, const job_target *target)
{
    if (!target->whole)
        return target->id;
    int64_t found = 0;
    for (int i = 0; target->group && i < target->group->tasks.count; i++) {
        const live_job *task = target->group->tasks.items[i];
        if (task && task->state == STATE_PENDING)
            return task->id;
        if (task && task->run && !found)
            found = task->id;
    }
    found = found ? found : target_examine(self, target).first_failure;
    return found ? found : target->id;
}

void api_why(http_request *request, void *context)
{
    server *self = server_wake(context);
    job_target target;
    if (!find_target(self, request, NULL, &target))
        return;
    job_filter subject = {.id = subject_of(self, &target)};
    const live_job *job = live_job_find(self, subject.id);
    why_query asked = {caller_of(self, request), NULL, job ? job->index : 0};
    error err = {"the job has just been pruned"};
    if (job)
        asked.document = why_document(self, job, &asked.reader);
    else
        store_each_job(self->records, subject, explain_stored, &asked, &err);
    if (asked.document)
        why_add_usage(self, asked.document, subject.id);
    int64_t array_id = target_array(&target);
    if (asked.document && array_id)
        why_add_tasks(asked.document, array_id, asked.index, job_document_tasks(self, array_id));
    if (asked.document)
        http_reply_json(request, STATUS_OK, asked.document);
    else
        http_reply_error(request, STATUS_INTERNAL_ERROR, "%s", err.message);
}

void api_progress(http_request *request, void *context)
{
    server *self = server_wake(context);
    job_target target;
    caller asker = caller_of(self, request);
    if (!find_target(self, request, &asker, &target))
        return;
    json_t *body = http_body_json(request, &(error){0});
    double throughput = field_number(body, "throughput");
    bool understood = throughput > 0 && json_object_size(body) == 1;
    json_decref(body);
    const live_job *job = live_job_find(self, target.id);
    if (!understood) {
        http_reply_error(
            request, STATUS_BAD_REQUEST,
            "this is no report; send a throughput above 0, as in {\"throughput\": 412.5}");
    } else if (!job || !job->run) {
        http_reply_error(request, STATUS_CONFLICT,
                         "job %" PRId64 " is not running; `mete show` says where it stands",
                         target.id);
    } else {
        scheduler_tell(self,
                       &(event){EVENT_PROGRESS, .run = job->run->in_core, .throughput = throughput},
                       NULL);
        speedups_save(self, job->batch, job->run->parts);
        job_document_reply(self, request, job->id, 0);
    }
}
