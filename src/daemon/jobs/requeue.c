/* A running job is stopped, and the end of its run puts it back in the queue. One that has ended
 * has left memory, so it is admitted again from its row, as the site now stands. A task comes back
 * with the terms that its array has by then. */
#include "daemon/jobs/requeue.h"

#include <inttypes.h>

#include "base/arithmetic.h"
#include "daemon/jobs/admission.h"
#include "daemon/jobs/gates.h"
#include "daemon/jobs/job_events.h"
#include "daemon/jobs/launches.h"
#include "daemon/jobs/live_job.h"
#include "formats/io/json_bytes.h"
#include "formats/io/json_values.h"

bool requeue_check(json_t *options, error *err)
{
    int flag = 0;
    json_t *environment = NULL;
    json_error_t fault;
    if (json_unpack_ex(options, &fault, 0, "{s?b s?b s?o !}", "failed", &flag, "hold", &flag,
                       "environment", &environment) != 0)
        return error_set(err,
                         "%s; give \"failed\" and \"hold\" as true or false, and \"environment\" "
                         "as a list",
                         fault.text);
    char **settings = environment ? json_bytes_read_list(environment, err) : NULL;
    bool sound = !environment || settings || error_locate(err, (place){.field = "environment"});
    json_bytes_free_list(settings);
    return sound;
}

typedef struct {
    server *daemon;
    const client_order *order;
    job_filter which;
    ARRAY(live_job *) running, revived;
    int ended;        /* how many are to come back */
    instant last_end; /* of any job that the filter passes */

    /* Of the last such job, unless its batch is in memory: then they are the batch's. */
    int64_t launch;
    json_t *request;
    account_id payer;
} requeueing;

static bool is_to_come_back(const requeueing *self, const stored_job *row)
{
    live_state state = state_named(row->state);
    bool failed = state != STATE_COMPLETED && state != STATE_CANCELLED;
    return row->ended != NEVER && !live_job_find(self->daemon, row->id) &&
           (failed || !field_flag(self->order->options, "failed"));
}

static bool survey(void *context, const stored_job *row)
{
    requeueing *self = context;
    live_job *job = live_job_find(self->daemon, row->id);
    if (job && job->run && job->run->cause != STOP_CANCEL &&
        !field_flag(self->order->options, "failed"))
        ARRAY_PUSH(&self->running, job);
    self->ended += is_to_come_back(self, row);
    self->last_end = max_i64(self->last_end, row->ended);
    const batch *group = batch_find(self->daemon, row->launch);
    json_decref(self->request);
    self->request = json_incref(group ? group->request : row->request);
    self->launch = row->launch;
    return true;
}

static http_status check_jobs(const requeueing *self, error *err)
{
    uid_t owner = request_grant(self->request).uid;
    if (!caller_owns(&self->order->asker, owner)) {
        error_set(err, "it belongs to %s; ask them, or an administrator",
                  person_find(owner, 0).name);
        return STATUS_FORBIDDEN;
    }
    if (request_spec(self->request).interactive)
        error_set(err, "it ran on a terminal; start another with `mete run`");
    else if (self->ended > 0 || self->running.count > 0)
        return STATUS_OK;
    else if (field_flag(self->order->options, "failed"))
        error_set(err, "nothing of it has failed; `mete show` says where it stands");
    else
        error_set(err, "it is still waiting, or is being cancelled; `mete why` says which");
    return STATUS_CONFLICT;
}

static bool check_dependency(const requeueing *self, error *err)
{
    const char *stated = request_spec(self->request).dependency;
    dependency after;
    bool ok =
        gates_read_dependency(self->daemon, stated, true, &after, err) &&
        (dependency_state(&after) != CONDITION_FAILED ||
         error_set(err, "its dependency, %s, cannot be met; requeue those jobs first", stated));
    ARRAY_FREE(&after.conditions);
    return ok;
}

/* Another's environment may hold their secrets, so only the owner's will do. */
static bool restore_environment(const requeueing *self, error *err)
{
    server *daemon = self->daemon;
    if (self->last_end >= daemon->clock.now - KEEP_ENVIRONMENTS ||
        launches_has_environment(daemon, self->launch))
        return true;
    json_t *environment = json_object_get(self->order->options, "environment");
    if (!environment || self->order->asker.who.uid != request_grant(self->request).uid)
        return error_set(err, "its environment was wiped a week after its end; have its owner run "
                              "`mete requeue`, which supplies theirs");
    notes_add(self->order->warnings,
              "the environment of job %" PRId64 " was wiped a week after its end, so it gets your "
              "present one",
              self->launch);
    return launches_set_environment(daemon, self->launch, environment, err);
}

static http_status readmit(requeueing *self, error *err)
{
    admission_result result = {.status = STATUS_CONFLICT};
    grant granted = request_grant(self->request);
    person owner = person_find(granted.uid, granted.gid);
    resubmission again = {self->launch, self->request, json_object_get(self->request, "terms"),
                          .payer = NONE};
    json_t *request = NULL;
    if (admission_has_room(self->daemon, &owner, self->ended, &result.status, err) &&
        check_dependency(self, err))
        request = admission_reconsider(self->daemon, &again, &result, err);
    notes_free(&result.warnings);
    if (!request)
        return result.status;
    json_decref(self->request);
    self->request = request;
    self->payer = result.payer;
    return restore_environment(self, err) ? STATUS_OK : STATUS_CONFLICT;
}

/* This changes only memory, since the store is being read. */
static bool revive(void *context, const stored_job *stored)
{
    requeueing *self = context;
    if (!is_to_come_back(self, stored))
        return true;
    stored_job row = *stored;
    row.held = field_flag(self->order->options, "hold");
    row.waiting_since = NEVER;
    row.restarts += row.started != NEVER;
    row.account = self->daemon->site->accounts.accounts.items[self->payer].path;
    row.request = self->request;
    batch *group = batch_find(self->daemon, row.launch);
    if (!group)
        group = batch_add(self->daemon, &row);
    row.request = group->request;
    ARRAY_PUSH(&self->revived, live_job_revive(self->daemon, group, &row));
    return true;
}

static bool bring_back(requeueing *self, error *err)
{
    server *daemon = self->daemon;
    bool was_in_memory = batch_find(daemon, self->launch) != NULL;
    bool read = store_each_job(daemon->records, self->which, revive, self, err);
    batch *group = batch_find(daemon, self->launch);
    if (group && !was_in_memory)
        admission_refit(daemon, group);
    ARRAY_EACH (job, &self->revived) {
        store_interrupt_wait(daemon->records, (*job)->id, daemon->clock.now);
        gates_take_back(daemon, *job);
        live_job_save_request(daemon, *job);
        job_events_note(daemon, *job, JOB_EVENT_REQUEUED, self->order->asker.who.name);
        json_array_append_new(self->order->ids, json_integer((*job)->id));
    }
    if (group)
        gates_reopen(daemon, group, was_in_memory);
    return read;
}

static void stop_running(const requeueing *self)
{
    ARRAY_EACH (each, &self->running) {
        live_job *job = *each;
        if (field_flag(self->order->options, "hold"))
            job->hold = hold_by(job, &self->order->asker);
        live_run_stop_by(self->daemon, job->run, STOP_REQUEUE, self->order->asker.who.name);
        live_job_save(self->daemon, job);
        json_array_append_new(self->order->ids, json_integer(job->id));
    }
}

static http_status requeue(requeueing *self, error *err)
{
    if (!store_each_job(self->daemon->records, self->which, survey, self, err))
        return STATUS_INTERNAL_ERROR;
    http_status status = check_jobs(self, err);
    if (status == STATUS_OK && self->ended > 0)
        status = readmit(self, err);
    if (status == STATUS_OK && self->ended > 0 && !bring_back(self, err))
        status = STATUS_INTERNAL_ERROR;
    if (status == STATUS_OK)
        stop_running(self);
    return status;
}

http_status requeue_apply(server *self, const client_order *order, const job_target *target,
                          error *err)
{
    requeueing work = {self, order, .which = target_filter(target)};
    http_status status = requeue(&work, err);
    if (status != STATUS_OK)
        error_set(err, "job %" PRId64 ": %s", target->id, err->message);
    json_decref(work.request);
    ARRAY_FREE(&work.running);
    ARRAY_FREE(&work.revived);
    return status;
}
