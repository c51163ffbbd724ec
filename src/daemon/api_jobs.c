/* The routes about one job, or one array. */
#include <inttypes.h>
#include <string.h>

#include "daemon/admission.h"
#include "daemon/api.h"
#include "daemon/gates.h"
#include "daemon/lessons.h"
#include "daemon/live_job.h"
#include "daemon/live_run.h"
#include "daemon/mirror.h"
#include "daemon/turn.h"
#include "daemon/waiters.h"
#include "daemon/why.h"
#include "report/json_values.h"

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
    server *self = server_wake(context);
    if (mirror_redirect(self, request, "sbatch"))
        return;
    person who = caller_of(self, request).who;
    admission_result result = {.status = STATUS_BAD_REQUEST};
    error err;
    json_t *body = http_body_json(request, &err);
    if (body && admission_take(self, &who, body, &result, &err))
        turn_reply_when_durable(self, request, acknowledgement(&result), result.taken->id);
    else
        http_reply_error(request, result.status, "%s", err.message);
    notes_free(&result.warnings);
    json_decref(body);
}

/* Answers the request unless its {id} names something. */
static bool find_target(server *self, http_request *request, job_target *target)
{
    job_name name;
    error err;
    if (!job_name_parse(http_parameter(request, "id"), &name, &err)) {
        http_reply_error(request, STATUS_BAD_REQUEST, "%s", err.message);
        return false;
    }
    if (target_resolve(self, name, target, &err))
        return true;
    http_reply_error(request, STATUS_NOT_FOUND, "%s", err.message);
    return false;
}

void api_show(http_request *request, void *context)
{
    server *self = server_wake(context);
    job_target target;
    if (find_target(self, request, &target))
        job_document_reply(self, request, target.id);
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
    else if (!find_target(self, request, &target))
        return;
    else if (target.stands_in)
        http_reply_error(
            request, STATUS_CONFLICT,
            "this array is Slurm's; wait for one task, as in 12_3, or use `sbatch --wait`");
    else
        waiters_add(self, request, &target, until_started);
}

typedef struct {
    caller reader;
    json_t *document;
} inquiry;

static bool explain_stored(void *context, const stored_job *row)
{
    inquiry *asked = context;
    asked->document = why_document_stored(row, &asked->reader);
    return false;
}

/* Of an array, the first task that waits is the one to ask about. */
static const live_job *subject_of(const server *self, const job_target *target)
{
    const live_job *found = live_job_find(self, target->id);
    for (int i = 0; target->whole && target->group && i < target->group->tasks.count; i++) {
        const live_job *task = target->group->tasks.items[i];
        if (task && task->state == STATE_PENDING)
            return task;
        found = found ? found : task;
    }
    return found;
}

void api_why(http_request *request, void *context)
{
    server *self = server_wake(context);
    job_target target;
    if (!find_target(self, request, &target))
        return;
    inquiry asked = {caller_of(self, request), NULL};
    const live_job *job = subject_of(self, &target);
    error err = {"the job has just been pruned"};
    if (job)
        asked.document = why_document(self, job, &asked.reader);
    else
        store_each_job(self->records, (job_filter){.id = target.id}, explain_stored, &asked, &err);
    if (asked.document)
        http_reply_json(request, STATUS_OK, asked.document);
    else
        http_reply_error(request, STATUS_INTERNAL_ERROR, "%s", err.message);
}

/* Changes a job that has not ended, or says why not. */
typedef bool job_change(server *self, live_job *job, const caller *asker, error *err);

static bool cancel(server *self, live_job *job, const caller *asker, error *err)
{
    (void)asker;
    (void)err;
    if (job->run)
        live_run_stop(self, job->run, STOP_CANCEL);
    else
        live_job_end(self, job, STATE_CANCELLED);
    return true;
}

static bool hold(server *self, live_job *job, const caller *asker, error *err)
{
    if (job->run)
        return error_set(err, "is running, and only one that waits can be held; cancel it instead");
    bool imposed = asker->who.uid != job->batch->granted.uid;
    if (job->hold != HOLD_BY_ADMINISTRATOR)
        gates_set_hold(self, job, imposed ? HOLD_BY_ADMINISTRATOR : HOLD_BY_OWNER);
    return true;
}

static bool release(server *self, live_job *job, const caller *asker, error *err)
{
    if (job->hold == HOLD_NONE)
        return error_set(err, "is not held; `mete why` says where it stands");
    if (job->hold == HOLD_BY_ADMINISTRATOR && !asker->administrator)
        return error_set(err, "was held by an administrator; ask one to release it");
    gates_set_hold(self, job, HOLD_NONE);
    return true;
}

/* Answers the request unless its {id} names something that the asker may change. */
static bool find_own_target(server *self, http_request *request, const caller *asker,
                            job_target *target)
{
    if (!find_target(self, request, target))
        return false;
    if (!target->group || caller_owns(asker, target->group->granted.uid))
        return true;
    http_reply_error(request, STATUS_FORBIDDEN,
                     "job %" PRId64 " belongs to %s; ask them, or an administrator", target->id,
                     names_get(&self->users, target->group->user));
    return false;
}

static void change_jobs(http_request *request, server *self, job_change *change)
{
    job_target target;
    caller asker = caller_of(self, request);
    if (!find_own_target(self, request, &asker, &target))
        return;
    const batch *group = target.group;
    json_t *ids = json_array();
    error err = {"has already ended; `mete show` says how"};
    int64_t count = group && target.whole ? group->tasks.count : 1;
    for (int64_t id = target.id; id < target.id + count; id++) {
        live_job *job = live_job_find(self, id);
        if (job && !state_is_final(job->state) && change(self, job, &asker, &err))
            json_array_append_new(ids, json_integer(id));
    }
    if (json_array_size(ids) > 0)
        turn_reply_when_durable(self, request, json_pack("{sO}", "ids", ids), 0);
    else
        http_reply_error(request, STATUS_CONFLICT, "job %" PRId64 " %s", target.id, err.message);
    json_decref(ids);
}

void api_cancel(http_request *request, void *context)
{
    if (!mirror_redirect(context, request, "scancel"))
        change_jobs(request, server_wake(context), cancel);
}

void api_hold(http_request *request, void *context)
{
    if (!mirror_redirect(context, request, "scontrol hold"))
        change_jobs(request, server_wake(context), hold);
}

void api_release(http_request *request, void *context)
{
    if (!mirror_redirect(context, request, "scontrol release"))
        change_jobs(request, server_wake(context), release);
}

void api_progress(http_request *request, void *context)
{
    server *self = server_wake(context);
    job_target target;
    caller asker = caller_of(self, request);
    if (!find_own_target(self, request, &asker, &target))
        return;
    json_t *body = http_body_json(request, &(error){0});
    double throughput = json_number_value(json_object_get(body, "throughput"));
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
        turn_tell_core(self,
                       &(event){EVENT_PROGRESS, .run = job->run->in_core, .throughput = throughput},
                       NULL);
        lessons_save(self, job->run);
        job_document_reply(self, request, job->id);
    }
}
