#include "daemon/jobs/live_job.h"

#include <inttypes.h>
#include <string.h>

#include "daemon/jobs/state.h"
#include "daemon/loop/commits.h"
#include "formats/io/json_values.h"

const char *state_name(live_state state)
{
    static const char *const names[JOB_STATES] = {"pending",   "running",   "stopping",
                                                  "completed", "failed",    "cancelled",
                                                  "timeout",   "preempted", "lost"};
    return names[state];
}

live_state state_named(const char *name)
{
    live_state state = 0;
    while (state < JOB_STATES && strcmp(state_name(state), name) != 0)
        state++;
    return state;
}

live_job *live_jobs_first(const server *self)
{
    return self->jobs->by_id;
}

batch *batches_first(const server *self)
{
    return self->jobs->batches;
}

int64_t live_jobs_count(const server *self, live_state state)
{
    return self->jobs->in_state[state];
}

const char *batch_user(const server *self, const batch *group)
{
    return names_get(&self->jobs->users, group->user);
}

live_job *live_job_find(const server *self, int64_t id)
{
    live_job *found = NULL;
    HASH_FIND(hh, self->jobs->by_id, &id, sizeof id, found);
    return found;
}

batch *batch_find(const server *self, int64_t id)
{
    batch *found = NULL;
    HASH_FIND(hh, self->jobs->batches, &id, sizeof id, found);
    return found;
}

job_id_text stored_job_label(const stored_job *row)
{
    job_id_text label;
    if (row->array_id)
        snprintf(label.string, sizeof label.string, "%" PRId64 "_%d", row->array_id,
                 row->array_index);
    else
        snprintf(label.string, sizeof label.string, "%" PRId64, row->id);
    return label;
}

job_id_text live_job_label(const live_job *job)
{
    return stored_job_label(
        &(stored_job){job->id, .array_id = job->batch->array_id, .array_index = job->index});
}

json_t *request_pack(json_t *terms, const grant *granted)
{
    json_t *request = json_pack(
        "{so sI sI sI sI sI si sb si si sI}", "terms", terms, "uid", (json_int_t)granted->uid,
        "gid", (json_int_t)granted->gid, "min_runtime", (json_int_t)granted->min_runtime, "grace",
        (json_int_t)granted->grace, "begin", (json_int_t)granted->begin, "throttle",
        granted->throttle, "resumable", granted->resumable, "priority", granted->priority,
        "charge_rate", granted->charge_rate, "time_limit", (json_int_t)granted->time_limit);
    if (granted->priority_by_manager)
        json_object_set_new(request, "priority_by_manager", json_true());
    if (granted->unmanaged)
        json_object_set_new(request, "unmanaged", json_true());
    return request;
}

job_spec request_spec(const json_t *request)
{
    return job_spec_from_json(json_object_get(request, "terms"));
}

grant request_grant(const json_t *request)
{
    /* A damaged record must not come to belong to root. */
    bool owned = json_is_integer(json_object_get(request, "uid"));
    /* Schema 1 granted every job the priority and the time that it asked for, at the full rate. */
    bool rated = field_known(request, "charge_rate");
    return (grant){
        .uid = owned ? (uid_t)field_integer(request, "uid") : UNKNOWN_USER,
        .gid = (gid_t)field_integer(request, "gid"),
        .time_limit = field_known(request, "time_limit") ? field_integer(request, "time_limit")
                                                         : request_spec(request).time_limit,
        .min_runtime = field_integer(request, "min_runtime"),
        .grace = field_integer(request, "grace"),
        .begin = field_integer(request, "begin"),
        .throttle = (int)field_integer(request, "throttle"),
        .priority =
            rated ? (int)field_integer(request, "priority") : request_spec(request).priority,
        .charge_rate = rated ? (int)field_integer(request, "charge_rate") : FULL_RATE,
        .resumable = field_flag(request, "resumable"),
        .priority_by_manager = field_flag(request, "priority_by_manager"),
        .unmanaged = field_flag(request, "unmanaged"),
    };
}

job_terms granted_terms(const grant *granted, account_id payer)
{
    return (job_terms){
        .account = payer,
        .resumable = granted->resumable,
        .time_limit = granted->time_limit,
        .min_runtime = granted->min_runtime,
        .grace = granted->grace,
        .priority = granted->priority,
        .charge_rate = granted->charge_rate,
        .qos = NONE,
        .partition = NONE,
    };
}

void batch_set_request(batch *group, json_t *request, const char *account_path)
{
    json_decref(group->request);
    group->request = json_incref(request);
    group->asked = request_spec(request);
    group->granted = request_grant(request);
    free(group->account_path);
    group->account_path = memory_copy_string(account_path);
}

int live_jobs_add_user(server *self, const char *name)
{
    name_id user = names_add(&self->jobs->users, name);
    ARRAY_PAD(&self->jobs->of_user, user + 1, 0);
    return user;
}

batch *batch_add(server *self, const stored_job *row)
{
    batch *group = memory_zeroed(1, sizeof *group);
    *group = (batch){
        .id = row->launch,
        .daemon = self,
        .user = live_jobs_add_user(self, row->user),
        .is_array = row->array_id == row->launch,
        .array_id = row->array_id,
        .submitted = row->submitted,
        .account = NONE,
    };
    batch_set_request(group, row->request, row->account);
    HASH_ADD(hh, self->jobs->batches, id, sizeof group->id, group);
    return group;
}

static void remove_batch(server *self, batch *group)
{
    HASH_DEL(self->jobs->batches, group);
    alarm_destroy(group->begin_alarm);
    json_decref(group->request);
    json_decref(group->launch_summary);
    free(group->account_path);
    free(group->unschedulable);
    free(group->barrier);
    ARRAY_FREE(&group->tasks);
    ARRAY_FREE(&group->after.conditions);
    ARRAY_FREE(&group->dependents);
    ARRAY_FREE(&group->waiters);
    free(group);
}

static void drop_own_terms(live_job *job)
{
    if (job->own_terms)
        json_decref(job->own_terms->request);
    free(job->own_terms);
    job->own_terms = NULL;
}

void live_job_set_request(live_job *job, json_t *request)
{
    drop_own_terms(job);
    if (json_equal(request, job->batch->request))
        return;
    task_terms own = {json_incref(request), request_spec(request), request_grant(request)};
    job->own_terms = memory_copy(&own, 1, sizeof own);
}

live_job *live_job_add(server *self, batch *group, const stored_job *row)
{
    live_job *job = memory_zeroed(1, sizeof *job);
    *job = (live_job){
        .id = row->id,
        .batch = group,
        .index = row->array_index,
        .hold = row->held ? HOLD_BY_OWNER : HOLD_NONE,
        .slot = NONE,
        .unfunded = row->unallocated && group->granted.min_runtime > 0,
        .started = row->started,
        .waiting_since = row->waiting_since,
        .ended = NEVER,
        .exit_code = NONE,
        .signal = NONE,
        .restarts = row->restarts,
        .resizes = (int)field_integer(row->details, "resizes"),
        .site_requeues = (int)field_integer(row->details, "site_requeues"),
        .had_gpus = (int)field_integer(row->details, "had_gpus"),
        .served = field_integer(row->details, "served"),
        .ran = field_integer(row->details, "ran"),
        .retried = (int)field_integer(row->details, "retried"),
    };
    if (field_flag(row->details, "held_by_administrator"))
        job->hold = HOLD_BY_ADMINISTRATOR;
    HASH_ADD(hh, self->jobs->by_id, id, sizeof job->id, job);
    live_job_set_request(job, row->request);
    ARRAY_PAD(&group->tasks, (int)(job->id - group->id) + 1, NULL);
    group->tasks.items[job->id - group->id] = job;
    group->in_memory++;
    group->unended++;
    group->unstarted += job->started == NEVER;
    self->jobs->of_user.items[group->user]++;
    self->jobs->in_state[STATE_PENDING]++;
    return job;
}

live_job *live_job_revive(server *self, batch *group, const stored_job *row)
{
    self->jobs->in_state[state_named(row->state)]--;
    live_job *job = live_job_add(self, group, row);
    job->served = job->retried = 0;
    job->site_requeues = 0;
    job->unfunded = false;
    return job;
}

double batch_gpus(const batch *group)
{
    bool on_part = group->shape && group->shape->allowed.are_parts;
    return on_part ? cluster_parts_as_gpus(group->daemon->site, 1) : group->asked.gpus;
}

stored_job live_job_row(const server *self, const live_job *job)
{
    const batch *group = job->batch;
    return (stored_job){
        .id = job->id,
        .launch = group->id,
        .array_id = group->array_id,
        .array_index = job->index,
        .user = batch_user(self, group),
        .account = group->account_path,
        .state = state_name(job->state),
        .held = job->hold != HOLD_NONE,
        .gpus = batch_gpus(group),
        .unallocated = job_is_unallocated(job),
        .submitted = group->submitted,
        .started = job->started,
        .waiting_since = job->waiting_since,
        .ended = job->ended,
        .exit_code = job->exit_code,
        .signal = job->signal,
        .restarts = job->restarts,
    };
}

static void put_row(server *self, const live_job *job, json_t *request)
{
    stored_job row = live_job_row(self, job);
    row.request = request;
    row.details = json_pack("{sI si si sI}", "ran", (json_int_t)job->ran, "resizes", job->resizes,
                            "had_gpus", job->had_gpus, "served", (json_int_t)job->served);
    if (job->site_requeues)
        json_object_set_new(row.details, "site_requeues", json_integer(job->site_requeues));
    if (job->remark)
        json_object_set_new(row.details, "remark", json_of_text(job->remark));
    if (job->ended_by)
        json_object_set_new(row.details, "ended_by", json_of_text(job->ended_by));
    if (job->retried)
        json_object_set_new(row.details, "retried", json_integer(job->retried));
    if (job->hold == HOLD_BY_ADMINISTRATOR)
        json_object_set_new(row.details, "held_by_administrator", json_true());
    store_put_job(self->records, &row);
    json_decref(row.details);
}

void live_job_divide_wait(server *self, const live_job *job)
{
    if (job->run || job->waiting_since == NEVER)
        return;
    stored_job row = live_job_row(self, job);
    store_divide_wait(self->records, &row, self->clock.now);
}

void live_job_write(server *self, const live_job *job)
{
    put_row(self, job, NULL);
}

void live_job_save_request(server *self, const live_job *job)
{
    put_row(self, job, job_stored_request(job));
    commit_now(self);
}

void live_job_save(server *self, const live_job *job)
{
    live_job_write(self, job);
    (state_is_final(job->state) ? commit_with_next : commit_now)(self);
}

void live_job_set_state(server *self, live_job *job, live_state state)
{
    self->jobs->in_state[job->state]--;
    self->jobs->in_state[state]++;
    job->state = state;
}

void live_job_set_remark(live_job *job, const char *remark)
{
    free(job->remark);
    job->remark = memory_copy_string(remark);
}

void live_job_forget(server *self, int64_t id)
{
    live_job *job = live_job_find(self, id);
    batch *group = job->batch;
    HASH_DEL(self->jobs->by_id, job);
    group->tasks.items[id - group->id] = NULL;
    drop_own_terms(job);
    free(job->remark);
    free(job->ended_by);
    free(job);
    if (--group->in_memory == 0)
        remove_batch(self, group);
}

static bool load_job(void *context, const stored_job *row)
{
    server *self = context;
    batch *group = batch_find(self, row->launch);
    live_job_add(self, group ? group : batch_add(self, row), row);
    return true;
}

bool live_jobs_load(server *self, error *err)
{
    self->jobs->last_id = store_last_job_id(self->records);
    for (live_state state = STATE_COMPLETED; state < JOB_STATES; state++)
        if (!store_count_jobs(self->records, state_name(state), &self->jobs->in_state[state], err))
            return false;
    return store_each_job(self->records, (job_filter){.live = true}, load_job, self, err);
}

/* This does to memory what store_shift_times() does to the store. */
void live_jobs_shift(server *self, time_shift shift)
{
    for (batch *group = self->jobs->batches; group; group = group->hh.next) {
        if (group->granted.begin > 0 && group->submitted >= shift.from)
            group->granted.begin += shift.by;
        group->submitted = time_shifted(shift, group->submitted);
        if (group->begin_alarm)
            alarm_set(group->begin_alarm, group->granted.begin);
    }
    for (live_job *job = self->jobs->by_id; job; job = job->hh.next) {
        job->started = time_shifted(shift, job->started);
        job->waiting_since = time_shifted(shift, job->waiting_since);
        job->ended = time_shifted(shift, job->ended);
    }
}

struct live_jobs *live_jobs_create(void)
{
    return memory_zeroed(1, sizeof(struct live_jobs));
}

void live_jobs_destroy(server *self)
{
    struct live_jobs *module = self->jobs;
    while (module->by_id)
        live_job_forget(self, module->by_id->id);
    names_free(&module->users);
    names_free(&module->classes);
    ARRAY_FREE(&module->of_user);
    ARRAY_FREE(&module->to_review);
    free(module);
}
