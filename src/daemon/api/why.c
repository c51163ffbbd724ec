#include "daemon/api/why.h"

#include <inttypes.h>
#include <string.h>

#include "base/notation/quantity.h"
#include "base/notation/signal_names.h"
#include "base/notation/time_text.h"
#include "daemon/api/shortage.h"
#include "daemon/jobs/gates.h"
#include "daemon/jobs/live_job.h"
#include "daemon/loop/commits.h"
#include "daemon/runs/gpu_watch.h"
#include "daemon/site/configuration.h"
#include "daemon/site/drains.h"
#include "daemon/sync/sync.h"
#include "formats/io/json_values.h"
#include "report/terminal/task_counts.h"

/* What is said about one job. */
typedef struct {
    text sentence;
    notes order; /* the rules that decide its place */
    notes advice;
    instant expected_start;
    bool brief; /* only the sentence is wanted, so the core is not run forward */
} why_answer;

static const char *const wait_keys[] = {
    [WAIT_NONE] = "new",
    [WAIT_BUSY] = "busy",
    [WAIT_RESERVED] = "reserved",
    [WAIT_TURN] = "turn",
    [WAIT_CAP] = "cap",
    [WAIT_NODES_DOWN] = "drained",
    [WAIT_EVICTION] = "eviction",
    [WAIT_BACKOFF] = "backoff",
    [WAIT_PLAN] = "plan",
    [WAIT_BLOCKS] = "blocks",
    [WAIT_SERVICE] = "service",
    [WAIT_NO_ROOM_BESIDE_SERVICES] = "service",
    [WAIT_MAINTENANCE] = "maintenance",
};

static const struct {
    const char *key, *phrase;
} stop_causes[STOP_CAUSES] = {
    [STOP_PREEMPT] = {"preempted", "its GPUs are wanted back"},
    [STOP_TIMEOUT] = {"timeout", "it reached its time limit"},
    [STOP_CANCEL] = {"cancelled", "it was cancelled"},
    [STOP_RESIZE] = {"resized", "it is to restart at another width"},
    [STOP_REQUEUE] = {"requeued", "it was requeued"},
    [STOP_IDLE] = {"idle", "its GPUs sat idle for longer than the site allows"},
};

/* To the core, a drained GPU of this machine is only one that something else holds. */
static bool lacks_gpus_in_service(const server *self, const live_job *job)
{
    if (!self->driver.runs_here || scheduler_why(self, job->slot) != WAIT_BUSY)
        return false;
    const shape *needs = job->batch->shape;
    int left = needs->allowed.gpus;
    const gpu_statuses *gpus = engine_gpus(self->executor);
    ARRAY_EACH (gpu, gpus) {
        if (!gpu->fault && !gpu->drained)
            continue;
        int bank = node_bank_of(&self->site->nodes.items[gpu->node], gpu->index);
        left -= bank != NONE && needs->allowed.banks[gpu->node] >> bank & 1;
    }
    return left < needs->gpus;
}

const char *why_key(const server *self, const live_job *job)
{
    static const char *const gates[] = {[GATE_HELD] = "held",
                                        [GATE_UNSCHEDULABLE] = "configuration",
                                        [GATE_DEPENDENCY] = "dependency",
                                        [GATE_BEGIN] = "begin",
                                        [GATE_THROTTLE] = "throttle"};
    if (sync_intent(self, job))
        return job->run ? "would-stop" : "would-start";
    if (job->state != STATE_PENDING)
        return job->run ? stop_causes[job->run->cause].key : NULL;
    gate barrier = gates_first_closed(self, job);
    if (barrier != GATE_OPEN)
        return barrier == GATE_ENGINE ? job->batch->barrier_key : gates[barrier];
    if (commit_fault(self))
        return "disk";
    return wait_keys[lacks_gpus_in_service(self, job) ? WAIT_NODES_DOWN
                                                      : scheduler_why(self, job->slot)];
}

static void explain_dependency(const live_job *job, text *sentence)
{
    const batch *group = job->batch;
    static const char *const events[] = {[AFTER_START] = "start",
                                         [AFTER_ANY] = "end",
                                         [AFTER_OK] = "complete",
                                         [AFTER_NOT_OK] = "fail",
                                         [AFTER_CORRESPONDING] = "complete"};
    const char *joint = "It waits for";
    ARRAY_EACH (each, &group->after.conditions) {
        bool paired = each->kind == AFTER_CORRESPONDING && job->has_counterpart;
        if ((paired ? job->counterpart : each->status) != CONDITION_OPEN)
            continue;
        text_printf(sentence, "%s job %" PRId64, joint, each->target.id);
        if (paired || each->target.index != NONE)
            text_printf(sentence, "_%d", paired ? job->index : each->target.index);
        text_printf(sentence, " to %s", events[each->kind]);
        joint = group->after.any ? ", or for" : ", and for";
    }
    text_append(sentence, sentence->length ? "." : "Its dependency can never be met.");
}

static void explain_no_forecast(const server *self, const live_job *job, why_answer *out)
{
    if (out->expected_start != NEVER)
        return;
    int others = 0;
    for (const live_job *other = live_jobs_first(self); other; other = other->hh.next) {
        if (other == job || (other->slot == NONE && !other->announced))
            continue;
        if (job_granted(other)->time_limit == FOREVER) {
            notes_add(&out->advice,
                      "No start can be foreseen behind a job with no --time, such as %s.",
                      live_job_label(other).string);
            return;
        }
        others++;
    }
    /* A short queue fits in the forecast, so the cause is another, such as a drained GPU. */
    enum { LONG_QUEUE = 100 };
    if (others >= LONG_QUEUE)
        notes_add(&out->advice,
                  "The forecast looks only so far ahead, and among %s its turn does not come.",
                  number_counted(others + 1, "job").string);
}

static void explain_begin(server *self, const live_job *job, why_answer *out)
{
    const grant *granted = &job->batch->granted;
    text_printf(&out->sentence, "It may not begin for another %s.",
                duration_rough(granted->begin - self->clock.now).string);
    if (out->brief || (granted->throttle && job->id - job->batch->id >= granted->throttle))
        return;
    event notice = {EVENT_ANNOUNCED,
                    job->announced ? job->announced_slot : scheduler_spare_slot(self),
                    .request = gates_request(self, job)};
    notice.request.waiting_since = granted->begin;
    out->expected_start =
        job->announced ? core_forecast(scheduler_core(self), notice.job, self->clock.now)
                       : core_forecast_arrival(scheduler_core(self), &notice, self->clock.now);
    explain_no_forecast(self, job, out);
}

static void explain_gate(server *self, const live_job *job, gate barrier, why_answer *out)
{
    const batch *group = job->batch;
    if (barrier == GATE_ENGINE) {
        const engine_type *type = self->executor->type;
        if (strcmp(group->barrier_key, type->name) == 0)
            text_printf(&out->sentence, "It is left to %s, because %s.", type->title,
                        group->barrier);
        else
            text_printf(&out->sentence, "It waits because %s.", group->barrier);
    } else if (barrier == GATE_HELD) {
        bool by_owner = job->hold == HOLD_BY_OWNER;
        text_append(&out->sentence, by_owner ? "It is held." : "An administrator has held it.");
        notes_add(&out->advice, "%s`mete release %s` lets it run.",
                  by_owner ? "" : "An administrator's ", live_job_label(job).string);
    } else if (barrier == GATE_UNSCHEDULABLE) {
        text_printf(&out->sentence, "It cannot run under the present configuration: %s.",
                    group->unschedulable);
        notes_add(&out->advice, "Cancel it, or ask an administrator to change the cluster file.");
    } else if (barrier == GATE_DEPENDENCY) {
        explain_dependency(job, &out->sentence);
    } else if (barrier == GATE_BEGIN) {
        explain_begin(self, job, out);
    } else {
        text_printf(&out->sentence, "Its array runs at most %d at once, and others come first.",
                    group->granted.throttle);
    }
}

/* What ends a sentence whose last words are someone else's, and may have ended it already. */
static const char *full_stop_after(const char *words)
{
    return *words && strchr(".!?", words[strlen(words) - 1]) ? "" : ".";
}

static void name_blocked_gpus(server *self, notes *advice)
{
    const gpu_statuses *gpus = engine_gpus(self->executor);
    ARRAY_EACH (gpu, gpus) {
        const char *drained = drains_gpu_reason(self, gpu);
        if (drained)
            notes_add(advice, "GPU %d of %s is drained: %s%s", gpu->index,
                      names_get(&self->site->node_names, gpu->node), drained,
                      full_stop_after(drained));
        if (drained || !gpu->blocked || gpu->foreign.count == 0)
            continue;
        const foreign_process *first = gpu->foreign.items;
        person owner = person_find(first->user, 0);
        if (first->job)
            notes_add(advice,
                      "GPU %d is not handed out while job %" PRId64
                      ", which was not given it, is on it.",
                      gpu->index, first->job);
        else
            notes_add(advice,
                      "GPU %d of %s is not handed out while %s has process %d on it, outside mete.",
                      gpu->index, names_get(&self->site->node_names, gpu->node),
                      first->user == UNKNOWN_USER ? "someone" : owner.name, (int)first->pid);
    }
}

static void name_drains(const server *self, notes *advice)
{
    enum { MAX_NAMED = 5 };
    for (node_id id = 0; id < self->site->nodes.count && advice->count < MAX_NAMED; id++) {
        const node_status *status = configuration_node(self, id);
        if (status->state != NODE_UP)
            notes_add(advice, "%s is out of service (%s); an administrator's `%s` ends that.",
                      names_get(&self->site->node_names, id),
                      status->reason ? status->reason : "no reason was given",
                      self->executor->type->resume_command);
    }
}

static void name_drain_dates(const server *self, notes *advice)
{
    ARRAY_EACH (each, drains_all(self)) {
        const char *name = names_get(&self->site->node_names, each->node);
        if (each->gpu == NONE && !drain_has_begun(self, each))
            notes_add(advice, "%s is to be drained in %s (%s).", name,
                      duration_rough(each->from - self->clock.now).string,
                      each->reason ? each->reason : "no reason was given");
        else if (each->gpu == NONE && each->until != NEVER)
            notes_add(advice, "The drain of %s ends by itself in %s.", name,
                      duration_rough(each->until - self->clock.now).string);
        else if (drain_has_begun(self, each) && each->until != NEVER)
            notes_add(advice, "The drain of GPU %d ends by itself in %s.", each->gpu,
                      duration_rough(each->until - self->clock.now).string);
    }
}

static void explain_order(const order_facts *facts, instant now, notes *order)
{
    if (facts->unallocated)
        notes_add(order, "It asks for unallocated time, so all allocated jobs go first.");
    else if (facts->has_rivals && facts->under_share)
        notes_add(order, "Its account is under its budget, so it is among the first.");
    else if (facts->has_rivals)
        notes_add(order, "Its account has its budget, so those that are under theirs go first.");
    notes_add(order,
              "It is expected to run for %s. Short jobs go first, and long ones catch up as they "
              "wait.",
              duration_rough(facts->predicted_length).string);
    if (facts->ground == GROUND_OWED)
        notes_add(order, "Its account is owed GPUs, so it keeps nodes reserved until it starts.");
    else if (facts->ground == NO_GROUND && now < facts->owed_from &&
             facts->owed_from < facts->overdue_from)
        notes_add(order, "Its account is owed GPUs, so in %s it may reserve nodes.",
                  duration_rough(facts->owed_from - now).string);
    else if (facts->ground == GROUND_OVERDUE)
        notes_add(order, "It is overdue, and keeps nodes reserved until it starts.");
    else if (facts->overdue_from <= now)
        notes_add(order, "It is overdue, and such jobs have nodes reserved one at a time.");
    else if (facts->overdue_from != NEVER)
        notes_add(order, "If it still waits in %s it is overdue, and may reserve nodes.",
                  duration_rough(facts->overdue_from - now).string);
}

/* In whole minutes, less one, so that it still holds when it has been typed. */
static duration as_advised(duration longest)
{
    return max_i64(longest / MINUTE - 1, 0) * MINUTE;
}

static void name_valley_terms(const server *self, const live_job *job, notes *advice)
{
    valley_terms found = core_valley_terms(scheduler_core(self), job->slot, self->clock.now);
    if (as_advised(found.time_limit) > 0)
        notes_add(advice, "With --time %s it could use the reserved GPUs now.",
                  duration_exact(as_advised(found.time_limit)).string);
    if (as_advised(found.min_runtime) > 0)
        notes_add(advice,
                  "With --min-runtime %s it could use them now, but %s when they are needed.",
                  duration_exact(as_advised(found.min_runtime)).string,
                  job_granted(job)->resumable ? "would be requeued" : "would be ended");
}

static void explain_wait(server *self, const live_job *job, bool owner, why_answer *out)
{
    if (commit_fault(self)) {
        text_printf(&out->sentence, "Nothing starts while the daemon cannot write its store: %s.",
                    commit_fault(self)->message);
        return;
    }
    if (lacks_gpus_in_service(self, job)) {
        text_append(&out->sentence,
                    "It waits because too many of the GPUs that it needs are drained.");
        name_blocked_gpus(self, &out->advice);
        name_drain_dates(self, &out->advice);
        return;
    }
    wait_reason reason = scheduler_why(self, job->slot);
    text_printf(&out->sentence, "It waits because %s.", wait_reason_phrase(reason));
    if (job->slot == NONE)
        return;
    shortage_explain(self, job, &out->sentence);
    if (out->brief)
        return;
    const core *scheduler = scheduler_core(self);
    out->expected_start = core_forecast(scheduler, job->slot, self->clock.now);
    instant since = 0;
    instant until = 0;
    if (sync_shadow_period(self, &since, &until) && until == NEVER)
        notes_add(&out->advice, "This is what mete would do. In shadow mode Slurm decides, and "
                                "`squeue --start` has its forecast.");
    order_facts facts;
    if (core_order_facts(scheduler, job->slot, &facts))
        explain_order(&facts, self->clock.now, &out->order);
    text blocks = {0};
    if (core_advise(scheduler, job->slot, &blocks))
        notes_add(&out->advice, "%s", text_string(&blocks));
    text_free(&blocks);
    if (reason == WAIT_BACKOFF && job->remark && owner)
        notes_add(&out->advice, "The start failed like this: %s%s", job->remark,
                  full_stop_after(job->remark));
    if (reason == WAIT_NODES_DOWN)
        name_drains(self, &out->advice);
    if (reason == WAIT_NODES_DOWN || reason == WAIT_MAINTENANCE)
        name_drain_dates(self, &out->advice);
    bool reserved = reason == WAIT_RESERVED || reason == WAIT_SERVICE || reason == WAIT_MAINTENANCE;
    if (reserved)
        name_valley_terms(self, job, &out->advice);
    if (reason == WAIT_CAP)
        shortage_name_caps(self, job, &out->advice);
    if (reason == WAIT_BUSY || reason == WAIT_RESERVED || reason == WAIT_CAP)
        explain_no_forecast(self, job, out);
    if (job->batch->asked.gpus > 0)
        name_blocked_gpus(self, &out->advice);
}

static void explain_run(const server *self, const live_run *run, why_answer *out)
{
    const grant *granted = &job_of_run(run)->batch->granted;
    instant protected_until = live_run_protected_until(self, run);
    if (run->cause != STOP_NONE)
        text_printf(&out->sentence, "It is being stopped because %s, with a grace period of %s.",
                    stop_causes[run->cause].phrase, duration_exact(granted->grace).string);
    else if (protected_until == NEVER)
        text_append(&out->sentence, "It is running, and will not be preempted.");
    else if (protected_until > self->clock.now)
        text_printf(&out->sentence, "It is running, and is protected for another %s.",
                    duration_rough(protected_until - self->clock.now).string);
    else
        text_append(&out->sentence, "It is running, and may be preempted.");
    if (run->stopped_by)
        notes_add(&out->advice, "It was %s by %s.", stop_causes[run->cause].key, run->stopped_by);
    if (gpu_watch_is_idle(self, run) == TRISTATE_YES)
        notes_add(&out->advice, "Its GPUs have been idle for %s.",
                  duration_rough(self->clock.now - run->last_busy).string);
}

static void explain_end(const stored_job *row, const char *by, const char *remark, text *sentence)
{
    static const char *const endings[JOB_STATES] = {
        [STATE_COMPLETED] = "It has completed",
        [STATE_FAILED] = "It failed",
        [STATE_CANCELLED] = "It was cancelled",
        [STATE_TIMEOUT] = "It was stopped at its time limit",
        [STATE_PREEMPTED] = "It was preempted",
        [STATE_LOST] = "It was lost"};
    live_state state = state_named(row->state);
    text_append(sentence, state < JOB_STATES && endings[state] ? endings[state] : "It has ended");
    if (state == STATE_FAILED)
        text_printf(sentence, " with status %d", row->exit_code);
    if (state == STATE_FAILED && signal_name(row->signal))
        text_printf(sentence, ", on SIG%s", signal_name(row->signal));
    if (by)
        text_printf(sentence, state == STATE_FAILED ? ", after a signal from %s" : " by %s", by);
    if (state == STATE_PREEMPTED)
        text_append(sentence, ", and cannot resume");
    if (remark)
        text_printf(sentence, ": %s", remark);
    text_append(sentence, full_stop_after(text_string(sentence)));
}

/* What its owner can do about the way in which a job ended. */
static void advise_on_end(const stored_job *row, bool has_remark, notes *advice)
{
    live_state state = state_named(row->state);
    if (state == STATE_FAILED && !has_remark)
        notes_add(advice, "`mete logs %" PRId64 "` prints its output.", row->id);
    else if (state == STATE_TIMEOUT)
        notes_add(advice, "Submit it with a longer --time; or, if it saves its work, "
                          "`mete requeue` lets it go on.");
}

static json_t *finish(const stored_job *row, const char *key, why_answer *out)
{
    json_t *document =
        json_pack("{sI ss ss? so so so}", "id", (json_int_t)row->id, "state", row->state, "reason",
                  key, "explanation", json_of_text(text_string(&out->sentence)), "expected_start",
                  json_of_seconds(out->expected_start), "advice", json_of_notes(&out->advice));
    json_object_set_new(document, "order", json_of_notes(&out->order));
    text_free(&out->sentence);
    notes_free(&out->order);
    notes_free(&out->advice);
    return document;
}

static void explain(server *self, const live_job *job, bool owner, why_answer *out)
{
    stored_job row = live_job_row(self, job);
    if (sync_intent(self, job))
        text_printf(&out->sentence, "If mete were in control, it would %s now.",
                    sync_intent(self, job));
    else if (job->run)
        explain_run(self, job->run, out);
    else if (state_is_final(job->state))
        explain_end(&row, job->ended_by, owner ? job->remark : NULL, &out->sentence);
    else if (gates_first_closed(self, job) != GATE_OPEN)
        explain_gate(self, job, gates_first_closed(self, job), out);
    else
        explain_wait(self, job, owner, out);
}

json_t *why_brief(server *self, const live_job *job)
{
    why_answer out = {.expected_start = NEVER, .brief = true};
    stored_job row = live_job_row(self, job);
    explain(self, job, false, &out);
    return finish(&row, why_key(self, job), &out);
}

json_t *why_document(server *self, const live_job *job, const caller *reader)
{
    why_answer out = {.expected_start = NEVER};
    stored_job row = live_job_row(self, job);
    explain(self, job, caller_owns(reader, job->batch->granted.uid), &out);
    if (caller_owns(reader, job->batch->granted.uid))
        advise_on_end(&row, job->remark, &out.advice);
    if (job->retried > 0 && !state_is_final(job->state))
        notes_add(&out.advice, "It has failed before, and this is retry %d of %d.", job->retried,
                  job_asked(job)->retries);
    json_t *document = finish(&row, why_key(self, job), &out);
    shortage_describe(self, job, document);
    return document;
}

json_t *why_document_stored(const stored_job *row, const caller *reader)
{
    why_answer out = {.expected_start = NEVER};
    const char *remark = json_string_value(json_object_get(row->details, "remark"));
    bool owner = caller_owns(reader, request_grant(row->request).uid);
    const char *by = json_string_value(json_object_get(row->details, "ended_by"));
    explain_end(row, by, owner ? remark : NULL, &out.sentence);
    if (owner)
        advise_on_end(row, remark, &out.advice);
    return finish(row, NULL, &out);
}

void why_add_tasks(json_t *document, int64_t array_id, int index, json_t *counts)
{
    text sentence = {0};
    if (counts) {
        text_append(&sentence, "The array has ");
        task_counts_append(&sentence, counts);
        text_append(&sentence, ". ");
    }
    text_printf(&sentence, "Task %" PRId64 "_%d: %s", array_id, index,
                json_string_value(json_object_get(document, "explanation")));
    json_object_set_new(document, "explanation", json_of_text(text_string(&sentence)));
    json_object_set_new(document, "tasks", counts);
    text_free(&sentence);
}

static bool keep_usage(void *context, const stored_run *row)
{
    *(run_usage *)context = run_usage_recall(row->details);
    return true;
}

void why_add_usage(server *self, json_t *document, int64_t id)
{
    const live_job *job = live_job_find(self, id);
    run_usage usage = {0};
    if (job && job->run)
        usage = live_run_usage(self, job->run);
    else if (!job || job->state != STATE_PENDING)
        store_each_run_of(self->records, id, keep_usage, &usage, &(error){0});
    notes sentences = {0};
    run_usage_explain(&usage, &sentences);
    ARRAY_EACH (each, &sentences)
        json_array_append_new(json_object_get(document, "advice"), json_string(*each));
    notes_free(&sentences);
}
