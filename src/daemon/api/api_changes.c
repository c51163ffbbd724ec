/* The routes that act on jobs: on one, or on a list of them. No pass comes between the jobs of one
 * request, so none of them starts in the place of another. */
#include <inttypes.h>

#include "daemon/api/state.h"
#include "daemon/jobs/gates.h"
#include "daemon/jobs/job_events.h"
#include "daemon/jobs/live_job.h"
#include "daemon/jobs/requeue.h"
#include "daemon/jobs/updates.h"
#include "daemon/site/drains.h"
#include "daemon/sync/sync.h"
#include "formats/io/json_values.h"

/* A verb has one of the first two. */
typedef struct {
    const char *name;
    /* Acts on a job that has not ended, or gives the words that follow "job 12". */
    bool (*on_job)(server *self, const client_order *order, live_job *job, error *err);
    /* Acts on all that a name stands for. */
    http_status (*on_target)(server *self, const client_order *order, const job_target *target,
                             error *err);
    bool (*check_options)(json_t *options, error *err); /* NULL if it takes none */
    /* Lets in a caller who is neither the owner nor an administrator. It may be NULL. */
    bool (*admits)(const server *self, const client_order *order, const job_target *target);
} verb;

static bool cancel(server *self, const client_order *order, live_job *job, error *err)
{
    (void)err;
    if (job->run) {
        live_run_stop_by(self, job->run, STOP_CANCEL, order->asker.who.name);
    } else {
        job->ended_by = memory_copy_string(order->asker.who.name);
        gates_end_job(self, job, STATE_CANCELLED);
    }
    return true;
}

static bool hold(server *self, const client_order *order, live_job *job, error *err)
{
    if (job->run)
        return error_set(err, "is running, and only one that waits can be held; cancel it, or use "
                              "`mete requeue --hold`");
    gates_set_hold(self, job, hold_by(job, &order->asker));
    job_events_note(self, job, JOB_EVENT_HELD, order->asker.who.name);
    return true;
}

static bool release(server *self, const client_order *order, live_job *job, error *err)
{
    if (job->hold == HOLD_NONE)
        return error_set(err, "is not held; `mete why` says where it stands");
    if (job->hold == HOLD_BY_ADMINISTRATOR && !order->asker.administrator)
        return error_set(err, "was held by an administrator; ask one to release it");
    gates_set_hold(self, job, HOLD_NONE);
    job_events_note(self, job, JOB_EVENT_RELEASED, order->asker.who.name);
    return true;
}

static bool check_signal(json_t *options, error *err)
{
    int number = 0;
    int flag = 0;
    return (json_unpack(options, "{si s?b s?b !}", "signal", &number, "main", &flag, "steps",
                        &flag) == 0 &&
            field_integer(options, "signal") == number && number >= 1 && number <= MAX_SIGNAL) ||
           error_set(err,
                     "this is no signal; send its number, from 1 to %d, as in {\"signal\": 10}",
                     MAX_SIGNAL);
}

static bool send_signal(server *self, const client_order *order, live_job *job, error *err)
{
    if (!job->run)
        return error_set(err, "is not running; `mete why` says what it waits for");
    signal_target target = field_flag(order->options, "main")    ? SIGNAL_TO_MAIN
                           : field_flag(order->options, "steps") ? SIGNAL_TO_STEPS
                                                                 : SIGNAL_TO_ALL;
    int number = (int)field_integer(order->options, "signal");
    if (!self->launcher->signal(self->executor, job->run->id, number, target, err))
        return error_set(err, "cannot be signalled: %s", err->message);
    free(job->run->signalled_by);
    job->run->signalled_by = memory_copy_string(order->asker.who.name);
    job->run->sent_signal = number;
    job_events_note(self, job, JOB_EVENT_SIGNALLED, order->asker.who.name);
    return true;
}

static http_status act_on_live_jobs(server *self, const verb *action, const client_order *order,
                                    const job_target *target, error *err)
{
    size_t changed = json_array_size(order->ids);
    error why = {"has already ended; `mete show` says how"};
    int64_t count = target->group && target->whole ? target->group->tasks.count : 1;
    for (int64_t id = target->id; id < target->id + count; id++) {
        live_job *job = live_job_find(self, id);
        if (job && !state_is_final(job->state) && action->on_job(self, order, job, &why))
            json_array_append_new(order->ids, json_integer(id));
    }
    if (json_array_size(order->ids) > changed)
        return STATUS_OK;
    error_set(err, "job %" PRId64 " %s", target->id, why.message);
    return STATUS_CONFLICT;
}

/* Acts on the jobs that a name stands for. Unless it acts on one, the status is a refusal's. */
static http_status act_on_name(server *self, const verb *action, const client_order *order,
                               const char *name, error *err)
{
    job_target target;
    http_status status = api_find_target(self, name, &order->asker, &target, err);
    if (status == STATUS_FORBIDDEN && action->admits && action->admits(self, order, &target))
        status = STATUS_OK;
    if (status != STATUS_OK)
        return status;
    return action->on_target ? action->on_target(self, order, &target, err)
                             : act_on_live_jobs(self, action, order, &target, err);
}

/* Returns the refusals. One name's does not keep it from the others. */
static json_t *act_on_list(server *self, const verb *action, const client_order *order,
                           const json_t *names)
{
    json_t *refusals = json_array();
    JSON_EACH (item, names) {
        const char *name = json_string_value(item);
        error err;
        http_status status = act_on_name(self, action, order, name, &err);
        if (status != STATUS_OK)
            json_array_append_new(refusals, json_pack("{ss si so}", "job", name, "status", status,
                                                      "error", json_of_text(err.message)));
    }
    return refusals;
}

/* Moves the list of jobs from a body to `*names`, which the caller releases either way. */
static bool take_list(const verb *action, json_t *body, json_t **names, error *err)
{
    *names = json_incref(json_object_get(body, "jobs"));
    json_object_del(body, "jobs");
    bool sound = json_is_array(*names) && (action->check_options || json_object_size(body) == 0);
    JSON_EACH (name, *names)
        sound &= json_is_string(name);
    return sound ||
           error_set(err,
                     "this is no list of jobs; send one such as {\"jobs\": [\"12\", \"13_4\"]}");
}

static void act(server *self, http_request *request, const verb *action)
{
    if (sync_redirect(self, request, action->name))
        return;
    const char *name = http_parameter(request, "id");
    notes warnings = {0};
    error err;
    json_t *body = name && !action->check_options ? json_object() : http_body_json(request, &err);
    client_order order = {caller_of(self, request), body, json_array(), &warnings,
                          drains_next_over};
    json_t *answer = json_pack("{so}", "ids", order.ids);
    json_t *names = NULL;
    http_status status = STATUS_OK;
    if (!body || (!name && !take_list(action, body, &names, &err)) ||
        (action->check_options && !action->check_options(body, &err)))
        status = STATUS_BAD_REQUEST;
    else if (name)
        status = act_on_name(self, action, &order, name, &err);
    else
        json_object_set_new(answer, "refusals", act_on_list(self, action, &order, names));
    if (warnings.count > 0)
        json_object_set_new(answer, "warnings", json_of_notes(&warnings));
    if (status == STATUS_OK)
        api_reply_when_durable(self, request, json_incref(answer), 0);
    else
        http_reply_error(request, status, "%s", err.message);
    notes_free(&warnings);
    json_decref(answer);
    json_decref(names);
    json_decref(body);
}

void api_cancel(http_request *request, void *context)
{
    act(server_wake(context), request, &(verb){"cancel", .on_job = cancel});
}

void api_hold(http_request *request, void *context)
{
    act(server_wake(context), request, &(verb){"hold", .on_job = hold});
}

void api_release(http_request *request, void *context)
{
    act(server_wake(context), request, &(verb){"release", .on_job = release});
}

void api_signal(http_request *request, void *context)
{
    act(server_wake(context), request,
        &(verb){"signal", send_signal, .check_options = check_signal});
}

void api_update(http_request *request, void *context)
{
    act(server_wake(context), request,
        &(verb){"update", NULL, updates_apply, updates_check, updates_admit});
}

void api_requeue(http_request *request, void *context)
{
    act(server_wake(context), request,
        &(verb){"requeue", .on_target = requeue_apply, requeue_check});
}
