#include "daemon/jobs/admission.h"

#include <string.h>
#include <unistd.h>

#include "base/arithmetic.h"
#include "base/match.h"
#include "base/notation/time_text.h"
#include "base/suggest.h"
#include "daemon/jobs/gates.h"
#include "daemon/jobs/job_events.h"
#include "daemon/jobs/launches.h"
#include "daemon/jobs/live_job.h"
#include "daemon/jobs/state.h"
#include "daemon/loop/commits.h"
#include "formats/io/json_bytes.h"
#include "formats/io/json_values.h"
#include "model/budgets.h"

/* A submission on its way in. */
typedef struct {
    const person *who;
    json_t *terms, *launch;
    job_spec asked;
    grant granted;
    duration kept_time_limit; /* one that it was granted earlier, or 0 */
    account_id account;
    int_array indexes; /* one, even for a job that is no array */
    int throttle;
    dependency after;
} incoming_job;

static const shape *find_shape(server *self, const shape_request *needs, account_id payer,
                               error *err)
{
    const shape *found = shapes_intern(scheduler_shapes(self), needs, err);
    return found && cluster_allows_job(self->site, payer, found->gpus, err) ? found : NULL;
}

/* Finds a batch's account and shape. Its stored path is left as it is. */
static void fit(server *self, batch *group)
{
    error why;
    group->account = permissions_recall_account(&self->site->accounts, group->account_path,
                                                batch_user(self, group));
    job_terms terms = granted_terms(&group->granted, group->account);
    group->needs = shapes_job_request(self->site, &group->asked, &terms);
    group->shape = NULL;
    if (group->account == NONE)
        error_set(&why, "its account, %s, no longer exists", group->account_path);
    else
        group->shape = find_shape(self, &group->needs, group->account, &why);
    free(group->unschedulable);
    group->unschedulable = group->shape ? NULL : memory_copy_string(why.message);
    /* A run that a new cap would not allow must still count against it. */
    if (group->unschedulable && group->account != NONE && self->driver.admits_jobs)
        group->shape = shapes_intern(scheduler_shapes(self), &group->needs, &why);
}

static void follow_account(const server *self, batch *group)
{
    if (group->account == NONE)
        return;
    free(group->account_path);
    group->account_path =
        memory_copy_string(self->site->accounts.accounts.items[group->account].path);
}

void admission_refit(server *self, batch *group)
{
    fit(self, group);
    follow_account(self, group);
}

/* Who may use which account. Each answer may cost a call to a directory service. */
typedef struct {
    name_table questions;
    int_array answers;
} permissions_cache;

static bool owner_may_use_account(const server *self, const batch *group, permissions_cache *known)
{
    int64_t question[] = {group->granted.uid, group->granted.gid, group->account};
    name_id id = names_add_bytes(&known->questions, question, sizeof question);
    if (id == known->answers.count) {
        person who = person_find(group->granted.uid, group->granted.gid);
        account_claim claim = {&who, person_administers(&who, self->options.admin_group), ""};
        ARRAY_PUSH(&known->answers,
                   permissions_may_use(&self->site->accounts, group->account, claim));
    }
    return known->answers.items[id];
}

/* Makes a batch unschedulable because its owner may not use its account. It keeps its shape, so
 * that a run which has begun is still charged and can be preempted; and its own path, so that it
 * returns to an account which is brought back. */
static void deny_account(const server *self, batch *group)
{
    const char *path = self->site->accounts.accounts.items[group->account].path;
    char *named = account_path_as_named(path);
    text why = {0};
    if (strcmp(path, group->account_path) != 0)
        text_printf(&why, "its account, %s, no longer exists, and ", group->account_path);
    text_printf(&why, "%s may not use the account %s", batch_user(self, group), named);
    free(group->unschedulable);
    group->unschedulable = text_take(&why);
    free(named);
}

void admission_refit_all(server *self)
{
    permissions_cache known = {0};
    for (batch *group = batches_first(self); group; group = group->hh.next) {
        fit(self, group);
        /* The permissions of an engine's own jobs are checked at its next snapshot. */
        if (!self->driver.admits_jobs || group->account == NONE ||
            owner_may_use_account(self, group, &known))
            follow_account(self, group);
        else
            deny_account(self, group);
    }
    names_free(&known.questions);
    ARRAY_FREE(&known.answers);
}

static bool check_accepting(server *self, const person *who, http_status *status, error *err)
{
    if (geteuid() != 0 && who->uid != geteuid()) {
        *status = STATUS_FORBIDDEN;
        return error_set(err,
                         "this daemon is not root, so it runs only the jobs of %s; start one of "
                         "your own, or have one started as root",
                         person_find(geteuid(), getegid()).name);
    }
    if (commit_fault(self))
        *err = *commit_fault(self);
    else if (store_has_room(self->records, err))
        return true;
    *status = STATUS_STORAGE_FULL;
    return error_set(err, "the job was not taken: %s", err->message);
}

static bool check_job_limit(const server *self, const person *who, int count, http_status *status,
                            error *err)
{
    name_id user = names_find(&self->jobs->users, who->name);
    int present = user == NONE ? 0 : self->jobs->of_user.items[user];
    if (count <= self->options.max_jobs - present)
        return true;
    *status = STATUS_TOO_MANY;
    return error_set(err,
                     "%s has %d jobs waiting or running, and %d more would pass the limit of %d; "
                     "wait for some to end, or cancel some",
                     who->name, present, count, self->options.max_jobs);
}

bool admission_has_room(server *self, const person *who, int count, http_status *status, error *err)
{
    return check_accepting(self, who, status, err) &&
           check_job_limit(self, who, count, status, err);
}

static bool count_tasks(const server *self, incoming_job *incoming, http_status *status, error *err)
{
    if (!*incoming->asked.array)
        ARRAY_PUSH(&incoming->indexes, 0);
    else if (!array_parse(incoming->asked.array, &incoming->indexes, &incoming->throttle, err))
        return false;
    return check_job_limit(self, incoming->who, incoming->indexes.count, status, err);
}

/* The launch document was checked on arrival, so a value is NULL only if its key is absent. */
static bool pass_filter(const server *self, const incoming_job *incoming, notes *warnings,
                        error *err)
{
    if (!self->submit_filter)
        return true;
    const json_t *launch = incoming->launch;
    char *folder = field_bytes(launch, "folder");
    char *output = field_bytes(launch, "output");
    char *errors = field_bytes(launch, "error");
    char **command = json_bytes_read_list(json_object_get(launch, "command"), &(error){0});
    char **environment = json_bytes_read_list(json_object_get(launch, "environment"), &(error){0});
    filter_question job = {incoming->who->name,
                           &incoming->asked,
                           folder,
                           output,
                           errors,
                           command,
                           environment,
                           json_object_get(launch, "options"),
                           &incoming->who->uid,
                           &incoming->who->gid};
    filter_verdict verdict = filter_judge(self->submit_filter, &job, warnings, err);
    json_bytes_free_list(environment);
    json_bytes_free_list(command);
    free(errors);
    free(output);
    free(folder);
    return verdict == FILTER_ACCEPTED;
}

account_id admission_choose_account(server *self, const person *who, const char *asked,
                                    admission_result *result, error *err)
{
    account_tree *tree = &self->site->accounts;
    account_claim claim = {who, person_administers(who, self->options.admin_group), asked};
    int known = tree->accounts.count;
    account_id payer = NONE;
    bool forbidden = false;
    bool ok = permissions_choose_account(tree, claim, &payer, &forbidden, &result->warnings, err);
    if (forbidden)
        result->status = STATUS_FORBIDDEN;
    if (tree->accounts.count > known) {
        accounts_settle(tree);
        store_put_shares(self->records, self->site, self->clock.now);
    }
    return ok ? payer : NONE;
}

grant admission_grant(const server *self, const person *who, const job_spec *asked,
                      account_id payer)
{
    job_terms terms = job_terms_grant(self->site, asked, payer);
    return (grant){
        .uid = who->uid,
        .gid = who->gid,
        .time_limit = terms.time_limit,
        .min_runtime = terms.min_runtime,
        .grace = terms.grace,
        .begin = asked->begin == UNSTATED ? 0 : clock_from_wall(&self->clock, asked->begin),
        .priority = terms.priority,
        .charge_rate = terms.charge_rate,
        .resumable = terms.resumable,
    };
}

static void warn_of_terms(const incoming_job *incoming, notes *warnings)
{
    const job_spec *asked = &incoming->asked;
    const grant *granted = &incoming->granted;
    time_label protection = duration_exact(granted->min_runtime);
    if (asked->min_runtime > granted->min_runtime)
        notes_add(warnings, "the minimum runtime is cut to %s, the most that this %s may have",
                  protection.string, *asked->qos ? "account and QOS" : "account");
    if (asked->priority > granted->priority && asked->priority != DEFAULT_PRIORITY)
        notes_add(warnings, "the priority is cut to %d, the most that this account may have",
                  granted->priority);
    if (asked->grace > granted->grace)
        notes_add(warnings, "the grace period is cut to %s, the most that this site gives",
                  duration_exact(granted->grace).string);
    if (granted->resumable || granted->time_limit <= granted->min_runtime)
        return;
    if (granted->min_runtime == 0)
        notes_add(warnings, "this job cannot resume and has no protection, so it could be stopped "
                            "at any time and lose its work; give it a --min-runtime");
    else
        notes_add(warnings,
                  "this job cannot resume and is protected for only %s, after which it could be "
                  "stopped and lose its work; give it a --time within that%s",
                  protection.string,
                  asked->interactive ? "" : ", or have it checkpoint and pass --resumable");
}

static void warn_of_allocation(const account_tree *tree, const incoming_job *incoming,
                               notes *warnings)
{
    account_id spent = allocations_find_over(tree, incoming->account);
    if (spent != NONE && incoming->granted.min_runtime > 0)
        notes_add(warnings,
                  "the allocation of %s has ended, so until it is renewed the job starts as "
                  "unallocated work, which may be stopped at any time%s",
                  tree->accounts.items[spent].path,
                  incoming->granted.resumable ? "" : " and lose its work");
}

static void warn_of_charge(const cluster *site, const shape_request *asked, const shape *found,
                           notes *warnings)
{
    if (asked->gpu_milli && !found->allowed.are_parts)
        notes_add(warnings, "no GPU is split into parts so large, so the job takes a whole one");
    int64_t stranded = cluster_stranded_weight(site, found->weight, found->cpus, found->memory_mib);
    if (stranded > 0)
        notes_add(warnings,
                  "the job takes the CPUs or the memory of other GPUs, so it is charged for %g "
                  "GPU%s; ask for less if it can do with less",
                  (double)(found->weight + stranded) / FULL_WEIGHT,
                  found->weight + stranded == FULL_WEIGHT ? "" : "s");
}

/* Scripts that were written for another cluster name its QOS, so a site with none ignores them. */
static bool check_qos(const cluster *site, const char *name, notes *warnings, error *err)
{
    const name_table *known = &site->qos.names;
    if (!*name || names_find(known, name) != NONE)
        return true;
    if (names_count(known) == 0) {
        notes_add(warnings, "--qos is ignored, since the cluster has no QOS");
        return true;
    }
    const char *nearest = suggest_name(known, name);
    return error_set(err, "there is no QOS \"%.80s\"; name one such as \"%s\", or leave it out",
                     name, nearest ? nearest : names_get(known, 0));
}

/* To cut the limit of a job that cannot resume would only have it lose its work later. */
static bool check_time_limit(incoming_job *incoming, notes *warnings, error *err)
{
    const job_spec *asked = &incoming->asked;
    grant *granted = &incoming->granted;
    if (incoming->kept_time_limit)
        granted->time_limit = incoming->kept_time_limit;
    if (incoming->kept_time_limit || asked->time_limit == FOREVER ||
        asked->time_limit == granted->time_limit)
        return true;
    time_label most = duration_exact(granted->time_limit);
    if (!granted->resumable)
        return error_set(
            err, "this site gives a run at most %s; give a --time within that%s", most.string,
            asked->interactive ? "" : ", or have the job checkpoint and pass --resumable");
    notes_add(warnings, "this site gives a run at most %s, so the job must then resume in another",
              most.string);
    return true;
}

/* What new terms must pass, whether they come with a submission, an update or a requeue. */
static bool check_terms(server *self, incoming_job *incoming, admission_result *result, error *err)
{
    if (!check_qos(self->site, incoming->asked.qos, &result->warnings, err) ||
        !pass_filter(self, incoming, &result->warnings, err))
        return false;
    if (incoming->account == NONE)
        incoming->account =
            admission_choose_account(self, incoming->who, incoming->asked.account, result, err);
    if (incoming->account == NONE)
        return false;
    if (incoming->asked.nodes > self->site->nodes.count)
        return error_set(err,
                         "the job could never run: it needs %d nodes, and there %s %d; lower "
                         "--nodes",
                         incoming->asked.nodes, self->site->nodes.count == 1 ? "is" : "are",
                         self->site->nodes.count);
    incoming->granted = admission_grant(self, incoming->who, &incoming->asked, incoming->account);
    incoming->granted.throttle = incoming->throttle;
    if (!check_time_limit(incoming, &result->warnings, err))
        return false;
    job_terms terms = granted_terms(&incoming->granted, incoming->account);
    shape_request needs = shapes_job_request(self->site, &incoming->asked, &terms);
    const shape *found = find_shape(self, &needs, incoming->account, err);
    if (!found)
        return error_set(err,
                         "the job could never run: %s; ask for what `mete nodes` and its "
                         "account allow",
                         err->message);
    warn_of_terms(incoming, &result->warnings);
    warn_of_allocation(&self->site->accounts, incoming, &result->warnings);
    warn_of_charge(self->site, &needs, found, &result->warnings);
    if ((needs.rules.segment || needs.rules.exclusive) &&
        self->site->topology.kind != TOPOLOGY_BLOCK)
        notes_add(&result->warnings, "--%s is ignored, since the cluster has no blocks",
                  needs.rules.segment ? "segment" : "exclusive");
    return true;
}

static void warn_of_shared_files(const incoming_job *incoming, notes *warnings)
{
    static const char *const streams[] = {"output", "error"};
    if (incoming->indexes.count == 1 || field_flag(incoming->launch, "append"))
        return;
    for (int i = 0; i < COUNT_OF(streams); i++) {
        char *pattern = field_bytes(incoming->launch, streams[i]);
        if (pattern && !has_prefix(pattern, "/dev/") && !pattern_tells_tasks_apart(pattern))
            notes_add(warnings,
                      "all tasks share one --%s file, and each empties it as it starts; put %%a in "
                      "its name, or add --open-mode=append",
                      streams[i]);
        free(pattern);
    }
}

static bool check_job(server *self, incoming_job *incoming, admission_result *result, error *err)
{
    if (!count_tasks(self, incoming, &result->status, err) ||
        !gates_read_dependency(self, incoming->asked.dependency, false, &incoming->after, err) ||
        !check_terms(self, incoming, result, err))
        return false;
    warn_of_shared_files(incoming, &result->warnings);
    if (dependency_state(&incoming->after) == CONDITION_FAILED)
        notes_add(&result->warnings, "the dependency can never be met, so the job is cancelled");
    return true;
}

static batch *store_batch(server *self, incoming_job *incoming)
{
    int64_t first = self->jobs->last_id + 1;
    stored_job row = {
        .launch = first,
        .array_id = *incoming->asked.array ? first : 0,
        .user = incoming->who->name,
        .account = self->site->accounts.accounts.items[incoming->account].path,
        .state = state_name(STATE_PENDING),
        .held = incoming->asked.hold,
        .gpus = incoming->asked.gpus,
        .unallocated = incoming->granted.min_runtime == 0 ||
                       allocations_find_over(&self->site->accounts, incoming->account) != NONE,
        .submitted = self->clock.now,
        .started = NEVER,
        .ended = NEVER,
        .exit_code = NONE,
        .signal = NONE,
        .request = request_pack(json_incref(incoming->terms), &incoming->granted),
    };
    batch *group = batch_add(self, &row);
    group->after = incoming->after;
    incoming->after = (dependency){0};
    admission_refit(self, group);
    launches_keep(self, group, incoming->launch);
    /* Storing now that a task is free to run saves writing its row twice. */
    int free_to_run = row.held || group->after.corresponding ? 0 : gates_room(self, group);
    for (int i = 0; i < incoming->indexes.count; i++) {
        row.id = ++self->jobs->last_id;
        row.array_index = incoming->indexes.items[i];
        row.waiting_since = i < free_to_run ? self->clock.now : NEVER;
        store_put_job(self->records, &row);
        job_events_note(self, live_job_add(self, group, &row), JOB_EVENT_SUBMITTED, row.user);
    }
    json_decref(row.request);
    self->counters.submitted += incoming->indexes.count;
    gates_watch(self, group);
    return group;
}

bool admission_take(server *self, const person *who, json_t *body, admission_result *result,
                    error *err)
{
    *result = (admission_result){.status = STATUS_BAD_REQUEST};
    incoming_job incoming = {.who = who, .account = NONE};
    if (!check_accepting(self, who, &result->status, err) ||
        !submission_split(body, &incoming.terms, &incoming.launch, err))
        return false;
    incoming.asked = job_spec_from_json(incoming.terms);
    if (check_job(self, &incoming, result, err))
        result->taken = store_batch(self, &incoming);
    json_decref(incoming.terms);
    json_decref(incoming.launch);
    ARRAY_FREE(&incoming.indexes);
    ARRAY_FREE(&incoming.after.conditions);
    return result->taken != NULL;
}

json_t *admission_reconsider(server *self, const resubmission *again, admission_result *result,
                             error *err)
{
    grant before = request_grant(again->request);
    person owner = person_find(before.uid, before.gid);
    incoming_job incoming = {.who = &owner,
                             .terms = again->terms,
                             .launch = launches_read(self, again->launch, err),
                             .asked = job_spec_from_json(again->terms),
                             .kept_time_limit = again->keeps_time_limit ? before.time_limit : 0,
                             .account = again->payer,
                             .throttle = before.throttle};
    bool ok = incoming.launch && submission_check_terms(again->terms, err) &&
              check_terms(self, &incoming, result, err);
    json_decref(incoming.launch);
    if (!ok)
        return NULL;
    if (again->payer != NONE) {
        incoming.granted.min_runtime = before.min_runtime;
        incoming.granted.grace = before.grace;
        incoming.granted.charge_rate = before.charge_rate;
    }
    incoming.granted.priority_by_manager = again->priority_by_manager;
    result->payer = incoming.account;
    return request_pack(json_incref(again->terms), &incoming.granted);
}

void admission_revoke(server *self, int64_t id)
{
    const batch *group = batch_find(self, id);
    for (int i = 0; i < group->tasks.count; i++) {
        live_job *task = group->tasks.items[i];
        if (!state_is_final(task->state))
            gates_end_job(self, task, STATE_CANCELLED);
        self->jobs->in_state[task->state]--;
        self->counters.submitted--;
        store_remove_job(self->records, task->id);
    }
}
