/* The tasks of an array share their batch's shape, account and gates, and a run keeps what it was
 * launched with. So how much may change depends on what is named: see `scope`. */
#include "daemon/jobs/updates.h"

#include <inttypes.h>
#include <string.h>

#include "base/arithmetic.h"
#include "base/match.h"
#include "base/notation/time_text.h"
#include "daemon/jobs/admission.h"
#include "daemon/jobs/gates.h"
#include "daemon/jobs/job_events.h"
#include "daemon/jobs/job_runs.h"
#include "daemon/jobs/launches.h"
#include "daemon/jobs/live_job.h"
#include "formats/io/json_values.h"

static const attribute extension = {.type = TYPE_DURATION, .low = 1};

static bool is_among(const char *key, const char *const *keys, int count)
{
    return find_match(key, same_word, keys, count) != NONE;
}

static bool check_option(const char *key, const json_t *value, error *err)
{
    if (is_among(key, STRING_LIST("array", "hold", "interactive", "command", "environment",
                                  "folder", "output", "error", "umask")))
        return error_set(err, "%s: this cannot be changed; cancel the job, and submit another",
                         key);
    const attribute *row = strcmp(key, "extend") == 0 ? &extension
                           : strcmp(key, "next") == 0 ? &(attribute){.type = TYPE_FLAG}
                                                      : submission_attribute(key, err);
    return row && (json_is_null(value) || attribute_check_json(row, value, err) ||
                   error_locate(err, (place){.field = key}));
}

bool updates_check(json_t *options, error *err)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(options, key, value)
    {
        if (!check_option(key, value, err))
            return false;
    }
    if (field_known(options, "extend") && json_object_get(options, "time_limit"))
        return error_set(err, "a new time limit does not go with an extension; keep one of them");
    if (field_flag(options, "next") && json_object_get(options, "priority"))
        return error_set(err, "going next sets the priority; keep one of the two");
    return json_object_size(options) > 0 ||
           error_set(err, "nothing is to be changed; give a new time limit, priority or the like");
}

/* The jobs that one name stands for, and that have not ended. */
typedef struct {
    batch *group;
    ARRAY(live_job *) jobs;
    bool one_task;           /* the rest of its array stays as it is */
    const live_job *running; /* one of them that has a run, or NULL */
    bool by_manager;         /* a manager of their account sets their priority */
} scope;

static scope scope_of(const job_target *target)
{
    batch *group = target->group;
    scope found = {group, .one_task = group && group->is_array && !target->whole};
    int first = group ? (int)(target->id - group->id) : 0;
    int end = !group ? 0 : target->whole ? group->tasks.count : first + 1;
    for (int i = first; i < end; i++) {
        live_job *job = group->tasks.items[i];
        if (job && !state_is_final(job->state))
            ARRAY_PUSH(&found.jobs, job);
        if (job && job->run)
            found.running = job;
    }
    return found;
}

static bool check_scope(const scope *named, json_t *options, error *err)
{
    if (field_flag(options, "next") && named->running && named->jobs.count == 1)
        return error_set(err, "it is running already");
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(options, key, value)
    {
        if (is_among(key, STRING_LIST("time_limit", "extend", "priority", "next")))
            continue;
        if (named->one_task)
            return error_set(err,
                             "a task can have its own time limit and priority, but shares its %s "
                             "with its array; change the array, %" PRId64,
                             key, named->group->id);
        if (named->running && !is_among(key, STRING_LIST("name", "resumable")))
            return error_set(err,
                             "its %s cannot change while %s runs; `mete requeue --hold %s` stops "
                             "it, and keeps it to be changed",
                             key, named->group->is_array ? "a task" : "it",
                             live_job_label(named->running).string);
    }
    return true;
}

/* The least priority that puts the jobs before all else that their user has waiting in their
 * account. It may be above MAX_PRIORITY. */
static int priority_to_go_next(const server *self, const scope *named)
{
    const live_job *first = named->jobs.items[0];
    int priority = job_granted(first)->priority;
    for (const live_job *job = live_jobs_first(self); job; job = job->hh.next) {
        bool is_named = named->one_task ? job == first : job->batch == named->group;
        if (!is_named && job->state == STATE_PENDING && job->hold == HOLD_NONE &&
            job->batch->user == named->group->user && job->batch->account == named->group->account)
            priority = max_int(priority, job_granted(job)->priority + 1);
    }
    return priority;
}

/* Replaces "next" with the priority that it comes to. */
static bool resolve_next(const server *self, const scope *named, json_t *changes, notes *warnings,
                         error *err)
{
    bool wanted = field_flag(changes, "next");
    json_object_del(changes, "next");
    if (!wanted)
        return true;
    int priority = priority_to_go_next(self, named);
    int highest = accounts_max_priority(&self->site->accounts, named->group->account);
    if (priority > highest)
        return error_set(err,
                         "it would need priority %d, and its account allows %d; lower that of its "
                         "user's other jobs first",
                         priority, highest);
    json_object_set_new(changes, "priority", json_integer(priority));
    notes_add(warnings, "to go next, it has priority %d", priority);
    return true;
}

/* A new object: the terms of a stored request, with the changes. */
static json_t *changed_terms(const json_t *request, json_t *changes)
{
    json_t *terms = json_copy(json_object_get(request, "terms"));
    if (json_object_get(changes, "gpus"))
        json_object_del(terms, "most_gpus");
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(changes, key, value)
    {
        if (json_is_null(value))
            json_object_del(terms, key);
        else if (strcmp(key, "extend") != 0)
            json_object_set(terms, key, value);
    }
    if (field_known(changes, "extend")) {
        duration more = attribute_from_json(&extension, json_object_get(changes, "extend")).number;
        duration limit = instant_after(request_grant(request).time_limit, more);
        attribute_value sum = {.number = limit > MAX_DURATION ? FOREVER : limit};
        json_object_set_new(terms, "time_limit", attribute_to_json(&extension, sum));
    }
    return terms;
}

/* A job that may have been backfilled owes its start to its limit, and a longer one would take the
 * time from whoever it passed. Returns such a waiting job, or NULL. */
static const live_job *find_passed_job(const server *self, const live_job *runner)
{
    const live_job *job = live_jobs_first(self);
    while (job &&
           !(job->state == STATE_PENDING && job->waiting_since <= runner->run->start &&
             job->batch->user != runner->batch->user && job->batch->asked.gpus > runner->run->gpus))
        job = job->hh.next;
    return job;
}

static bool may_lengthen(const server *self, const client_order *order, const live_job *job,
                         const json_t *request, error *err)
{
    duration limit = request_grant(request).time_limit;
    if (!job->run || limit <= job_granted(job)->time_limit)
        return true;
    instant drained = order->next_drain(self, job->run);
    if (instant_after(job->run->start - job->run->served, limit) > drained)
        return error_set(err,
                         "it would run into the drain that begins in %s; give it less time, or ask "
                         "an administrator to extend it",
                         duration_rough(drained - self->clock.now).string);
    const live_job *passed = find_passed_job(self, job);
    return !passed || error_set(err,
                                "it started while the larger job %s was waiting, which a longer "
                                "limit could delay; ask an administrator to extend it",
                                live_job_label(passed).string);
}

/* What an update comes to, once every check has passed. */
typedef struct {
    json_t *shared; /* the batch's new request, or NULL if it keeps its own */
    account_id payer;
    json_t *requests; /* one for each job of the scope */
    dependency after;
} revision;

/* A manager's word holds for that priority in that account, and no change can carry it further. */
static bool is_by_manager(const scope *named, const json_t *request, const json_t *changes)
{
    if (json_object_get(changes, "account") || json_object_get(changes, "qos") ||
        json_object_get(changes, "partition"))
        return false;
    return json_object_get(changes, "priority") ? named->by_manager
                                                : request_grant(request).priority_by_manager;
}

static json_t *revised_request(server *self, const scope *named, const json_t *request,
                               json_t *changes, admission_result *result, error *err)
{
    const batch *group = named->group;
    resubmission again = {group->id,
                          request,
                          changed_terms(request, changes),
                          named->running || named->one_task ? group->account : NONE,
                          is_by_manager(named, request, changes),
                          .keeps_time_limit = !json_object_get(changes, "time_limit") &&
                                              !field_known(changes, "extend")};
    json_t *revised = admission_reconsider(self, &again, result, err);
    json_decref(again.terms);
    return revised;
}

static bool revise_each(server *self, const client_order *order, const scope *named,
                        json_t *changes, revision *out, admission_result *result, error *err)
{
    ARRAY_EACH (each, &named->jobs) {
        const live_job *job = *each;
        json_t *request =
            out->shared && !job->own_terms
                ? json_incref(out->shared)
                : revised_request(self, named, job_stored_request(job), changes, result, err);
        if (!request)
            return false;
        json_array_append_new(out->requests, request);
        if (!order->asker.administrator && !may_lengthen(self, order, job, request, err)) {
            result->status = STATUS_FORBIDDEN;
            return false;
        }
    }
    return true;
}

static bool read_dependency(server *self, const scope *named, const json_t *changes, revision *out,
                            error *err)
{
    if (!gates_read_dependency(self, field_text(changes, "dependency"), false, &out->after, err))
        return false;
    if (dependency_state(&out->after) == CONDITION_FAILED)
        return error_set(err, "dependency: it can never be met; name other jobs");
    return !gates_would_deadlock(self, named->group, &out->after) ||
           error_set(err, "dependency: the job would wait for itself; name other jobs");
}

static void install(server *self, const client_order *order, const scope *named, revision *changed)
{
    batch *group = named->group;
    if (changed->shared) {
        if (json_object_get(order->options, "name"))
            launches_keep_name(self, group);
        batch_set_request(group, changed->shared,
                          self->site->accounts.accounts.items[changed->payer].path);
        /* A run keeps its batch's account and shape, even if the site has since lost them. */
        if (!named->running)
            admission_refit(self, group);
        if (json_object_get(order->options, "dependency"))
            gates_replace_dependency(self, group, &changed->after);
        gates_watch_begin(self, group);
    }
    for (int i = 0; i < named->jobs.count; i++) {
        live_job *job = named->jobs.items[i];
        live_job_set_request(job, json_array_get(changed->requests, (size_t)i));
        live_job_divide_wait(self, job);
        if (job->run)
            job_run_update(self, job->run);
        else
            gates_update(self, job);
        live_job_save_request(self, job);
        job_events_note(self, job, JOB_EVENT_UPDATED, order->asker.who.name);
        json_array_append_new(order->ids, json_integer(job->id));
    }
}

static http_status update(server *self, const client_order *order, const scope *named,
                          json_t *changes, error *err)
{
    admission_result result = {.status = STATUS_BAD_REQUEST};
    revision changed = {.requests = json_array()};
    bool ok = read_dependency(self, named, changes, &changed, err);
    if (ok && !named->one_task) {
        changed.shared = revised_request(self, named, named->group->request, changes, &result, err);
        changed.payer = result.payer;
        ok = changed.shared != NULL;
    }
    ok = ok && revise_each(self, order, named, changes, &changed, &result, err);
    if (ok) {
        install(self, order, named, &changed);
        ARRAY_EACH (line, &result.warnings)
            notes_add(order->warnings, "%s", *line);
    }
    notes_free(&result.warnings);
    json_decref(changed.shared);
    json_decref(changed.requests);
    ARRAY_FREE(&changed.after.conditions);
    return ok ? STATUS_OK : result.status;
}

static bool manager_sets_priority(const server *self, const client_order *order, const batch *group)
{
    return group && json_object_get(order->options, "priority") &&
           permissions_manages(&self->site->accounts, group->account, &order->asker);
}

bool updates_admit(const server *self, const client_order *order, const job_target *target)
{
    return json_object_size(order->options) == 1 &&
           manager_sets_priority(self, order, target->group);
}

http_status updates_apply(server *self, const client_order *order, const job_target *target,
                          error *err)
{
    scope named = scope_of(target);
    named.by_manager = field_known(order->options, "priority") &&
                       manager_sets_priority(self, order, target->group);
    json_t *changes = json_copy(order->options);
    http_status status = STATUS_CONFLICT;
    if (named.jobs.count == 0)
        error_set(err, "it has ended; `mete requeue --hold` brings it back to be changed");
    else if (check_scope(&named, changes, err) &&
             resolve_next(self, &named, changes, order->warnings, err))
        status = update(self, order, &named, changes, err);
    if (status != STATUS_OK)
        error_set(err, "job %" PRId64 ": %s", target->id, err->message);
    json_decref(changes);
    ARRAY_FREE(&named.jobs);
    return status;
}
