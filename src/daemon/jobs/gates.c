#include "daemon/jobs/gates.h"

#include <string.h>

#include "base/arithmetic.h"
#include "base/keyed_sort.h"
#include "daemon/jobs/counterparts.h"
#include "daemon/jobs/job_events.h"
#include "daemon/jobs/job_lookup.h"
#include "daemon/jobs/live_job.h"
#include "daemon/jobs/speedups.h"
#include "daemon/jobs/state.h"
#include "daemon/jobs/waiters.h"
#include "daemon/loop/commits.h"
#include "model/budgets.h"

/* Of one array. A plan has room for no more. */
enum { MAX_ANNOUNCED_TASKS = 64 };

static gate common_gate(const server *self, const batch *group)
{
    if (group->barrier)
        return GATE_ENGINE;
    if (!group->shape || group->unschedulable)
        return GATE_UNSCHEDULABLE;
    if (dependency_state(&group->after) != CONDITION_MET)
        return GATE_DEPENDENCY;
    return group->granted.begin > self->clock.now ? GATE_BEGIN : GATE_OPEN;
}

int gates_room(const server *self, const batch *group)
{
    if (common_gate(self, group) != GATE_OPEN)
        return 0;
    return group->granted.throttle ? group->granted.throttle : INT_MAX;
}

gate gates_first_closed(const server *self, const live_job *job)
{
    if (job->eligible)
        return GATE_OPEN;
    if (job->hold != HOLD_NONE && !job->batch->barrier)
        return GATE_HELD;
    gate common = common_gate(self, job->batch);
    if (common == GATE_OPEN && counterparts_state(job) != CONDITION_MET)
        return GATE_DEPENDENCY;
    return common == GATE_OPEN && job->batch->granted.throttle ? GATE_THROTTLE : common;
}

static condition_state evaluate(condition_kind kind, target_progress target)
{
    if (kind == AFTER_START)
        return target.started ? CONDITION_MET : CONDITION_OPEN;
    if ((kind == AFTER_OK || kind == AFTER_CORRESPONDING) && target.first_failure)
        return CONDITION_FAILED;
    if (!target.ended)
        return CONDITION_OPEN;
    return kind == AFTER_NOT_OK && !target.first_failure ? CONDITION_FAILED : CONDITION_MET;
}

bool gates_read_dependency(server *self, const char *string, bool forgiving, dependency *after,
                           error *err)
{
    if (!dependency_parse(string, after, err))
        return false;
    ARRAY_EACH (each, &after->conditions) {
        job_target target;
        if (target_resolve(self, each->target, &target, err))
            each->status = evaluate(each->kind, target_examine(self, &target));
        else if (forgiving)
            each->status = CONDITION_MET;
        else
            return error_locate(err, (place){.field = "dependency"});
    }
    return true;
}

static void on_begin(void *context)
{
    batch *group = context;
    gates_review_later(group->daemon, group);
}

/* What a condition is about. Its `group` is NULL if that has left memory. */
static job_target subject_of(server *self, const condition *which)
{
    job_target target;
    return target_resolve(self, which->target, &target, &(error){0}) ? target : (job_target){0};
}

static void watch_conditions(server *self, batch *group)
{
    counterparts_pair(self, group);
    for (int i = 0; i < group->after.conditions.count; i++) {
        const condition *each = &group->after.conditions.items[i];
        bool matters = each->status == CONDITION_OPEN || each->kind == AFTER_CORRESPONDING;
        job_target target = matters ? subject_of(self, each) : (job_target){0};
        if (target.group)
            ARRAY_PUSH(&target.group->dependents,
                       (dependent){group->id, i, target.whole ? 0 : target.id});
    }
}

void gates_watch_begin(server *self, batch *group)
{
    if (group->granted.begin > self->clock.now && !group->begin_alarm)
        group->begin_alarm = alarm_create(self->loop, &self->clock, on_begin, group);
    if (group->begin_alarm)
        alarm_set(group->begin_alarm, group->granted.begin);
    gates_review_later(self, group);
}

void gates_watch(server *self, batch *group)
{
    watch_conditions(self, group);
    gates_watch_begin(self, group);
}

bool gates_would_deadlock(server *self, const batch *group, const dependency *after)
{
    /* The ids of the batch and of all that wait for it. The table grows as it is walked. */
    name_table behind = {0};
    names_add_bytes(&behind, &group->id, sizeof group->id);
    for (name_id next = 0; next < names_count(&behind); next++) {
        int64_t id = 0;
        memcpy(&id, names_get(&behind, next), sizeof id);
        const batch *waiting = batch_find(self, id);
        for (int i = 0; waiting && i < waiting->dependents.count; i++)
            names_add_bytes(&behind, &waiting->dependents.items[i].batch, sizeof id);
    }
    int count = names_count(&behind);
    bool found = false;
    ARRAY_EACH (each, &after->conditions) {
        const batch *subject = subject_of(self, each).group;
        found |= subject && names_add_bytes(&behind, &subject->id, sizeof subject->id) < count;
    }
    names_free(&behind);
    return found;
}

void gates_replace_dependency(server *self, batch *group, dependency *after)
{
    dependency old = group->after;
    ARRAY_EACH (each, &old.conditions) {
        batch *subject = subject_of(self, each).group;
        for (int i = subject ? subject->dependents.count : 0; i-- > 0;)
            if (subject->dependents.items[i].batch == group->id)
                ARRAY_SWAP_REMOVE(&subject->dependents, i);
    }
    group->after = *after;
    *after = old;
    watch_conditions(self, group);
}

void gates_review_later(server *self, const batch *group)
{
    if (self->jobs->to_review.count == 0 || *ARRAY_LAST(&self->jobs->to_review) != group->id)
        ARRAY_PUSH(&self->jobs->to_review, group->id);
    alarm_ring_by(self->turn_alarm, self->clock.now);
}

job_request gates_request(server *self, const live_job *job)
{
    const batch *group = job->batch;
    job_terms terms = granted_terms(job_granted(job), group->account);
    const shape *needs = group->shape;
    if (job->unfunded) {
        terms = job_terms_unallocated(terms);
        /* That can only open more GPUs to it, so it still has a shape. */
        shape_request wider = shapes_job_request(self->site, job_asked(job), &terms);
        needs = shapes_intern(scheduler_shapes(self), &wider, &(error){0});
    }
    job_request request = core_job_request(job_asked(job), &terms, needs);
    request.priority_by_manager = job_granted(job)->priority_by_manager;
    request.user = group->user;
    request.class = group->asked.elastic ? speedups_class(self, group) : NONE;
    request.preempted = job->restarts > job->resizes;
    request.waiting_since = job->waiting_since;
    request.had_gpus = job->had_gpus;
    return request;
}

/* Returns whether that changes the job. A run keeps its terms, through its resizes too. */
static bool judge_funding(server *self, live_job *job)
{
    const batch *group = job->batch;
    bool unfunded = group->granted.min_runtime > 0 && !group->granted.unmanaged &&
                    allocations_find_over(&self->site->accounts, group->account) != NONE;
    if (job->state != STATE_PENDING || job->served > 0 || job->unfunded == unfunded)
        return false;
    job->unfunded = unfunded;
    /* One that is only now entering the core has had these terms for all of its wait. */
    if (job->slot != NONE)
        live_job_divide_wait(self, job);
    live_job_write(self, job);
    commit_soon(self);
    return true;
}

static void tell_terms(server *self, const live_job *job)
{
    if (job->slot == NONE)
        return;
    job_request request = gates_request(self, job);
    scheduler_tell(self, &(event){EVENT_UPDATED, job->slot, .request = request}, job_asked(job));
}

void gates_follow_funding(server *self, live_job *job)
{
    if (scheduler_core(self) && judge_funding(self, job))
        tell_terms(self, job);
}

void gates_enter_core(server *self, live_job *job)
{
    judge_funding(self, job);
    job->slot = job->announced ? job->announced_slot : scheduler_take_slot(self, job);
    job->announced = false;
    job_request request = gates_request(self, job);
    scheduler_tell(self, &(event){EVENT_SUBMITTED, job->slot, .request = request}, job_asked(job));
}

void gates_leave_core(server *self, live_job *job)
{
    if (job->slot != NONE)
        scheduler_free_slot(self, job->slot);
    job->slot = NONE;
}

void gates_count(live_job *job)
{
    job->batch->eligible += !job->eligible;
    job->eligible = true;
}

static void make_eligible(server *self, live_job *job)
{
    gates_count(job);
    if (job->waiting_since == NEVER) {
        job->waiting_since = self->clock.now;
        live_job_save(self, job);
    }
    gates_enter_core(self, job);
}

static void cancel_unmet(server *self, live_job *job)
{
    live_job_set_remark(job, "its dependency can never be met");
    gates_end_job(self, job, STATE_CANCELLED);
}

static void cancel_pending_tasks(server *self, batch *group)
{
    for (int i = 0; i < group->tasks.count && group->unended > 0; i++) {
        live_job *task = group->tasks.items[i];
        if (task && task->state == STATE_PENDING)
            cancel_unmet(self, task);
    }
}

/* The time that is all that a batch waits for, or 0. */
static instant awaited_time(const server *self, const batch *group)
{
    if (!group->shape || group->unschedulable || group->granted.unmanaged)
        return 0;
    if (group->barrier)
        return group->barrier_ends;
    return common_gate(self, group) == GATE_BEGIN ? group->granted.begin : 0;
}

static void announce(server *self, batch *group)
{
    instant begin = awaited_time(self, group);
    int room =
        min_int(group->granted.throttle ? group->granted.throttle - group->eligible : INT_MAX,
                MAX_ANNOUNCED_TASKS);
    for (int i = group->next_task; begin > 0 && room > 0 && i < group->tasks.count; i++) {
        live_job *task = group->tasks.items[i];
        if (!task || task->state != STATE_PENDING || task->hold != HOLD_NONE || task->eligible ||
            counterparts_state(task) != CONDITION_MET)
            continue;
        room--;
        if (task->announced)
            continue;
        task->announced = true;
        task->announced_slot = scheduler_take_slot(self, task);
        event notice = {EVENT_ANNOUNCED, task->announced_slot,
                        .request = gates_request(self, task)};
        notice.request.waiting_since = begin;
        scheduler_tell(self, &notice, job_asked(task));
    }
}

static void review(server *self, batch *group)
{
    if (dependency_state(&group->after) == CONDITION_FAILED)
        cancel_pending_tasks(self, group);
    int room = gates_room(self, group);
    while (group->next_task < group->tasks.count && group->eligible < room) {
        live_job *task = group->tasks.items[group->next_task++];
        if (!task || task->state != STATE_PENDING || task->hold != HOLD_NONE || task->eligible)
            continue;
        if (counterparts_state(task) == CONDITION_MET)
            make_eligible(self, task);
        else if (counterparts_state(task) == CONDITION_FAILED)
            cancel_unmet(self, task);
    }
    announce(self, group);
}

void gates_review_all(server *self)
{
    /* The list grows as a failure runs down a chain of dependents. */
    for (int i = 0; i < self->jobs->to_review.count; i++) {
        batch *group = batch_find(self, self->jobs->to_review.items[i]);
        if (group)
            review(self, group);
    }
    self->jobs->to_review.count = 0;
}

bool gates_await_review(const server *self)
{
    return self->jobs->to_review.count > 0;
}

void gates_take_back(server *self, live_job *job)
{
    batch *group = job->batch;
    if (job->announced)
        job->slot = job->announced_slot;
    job->announced = false;
    if (job->slot != NONE)
        scheduler_tell(self, &(event){EVENT_WITHDRAWN, .job = job->slot}, NULL);
    gates_leave_core(self, job);
    group->eligible -= job->eligible;
    job->eligible = false;
    if (job->state == STATE_PENDING)
        group->next_task = min_int(group->next_task, (int)(job->id - group->id));
    gates_review_later(self, group);
}

/* Its next wait begins afresh, but the reports keep this one. */
static void interrupt_wait(server *self, live_job *job)
{
    if (job->waiting_since != NEVER)
        store_interrupt_wait(self->records, job->id, self->clock.now);
    job->waiting_since = NEVER;
}

void gates_update(server *self, live_job *job)
{
    /* Between the two runs of a resize the core holds GPUs for the old terms. */
    bool is_open =
        common_gate(self, job->batch) == GATE_OPEN && counterparts_state(job) == CONDITION_MET;
    if (!job->run && (job->slot == NONE || job->served > 0 || !is_open)) {
        if (!is_open)
            interrupt_wait(self, job);
        gates_take_back(self, job);
    }
    judge_funding(self, job);
    tell_terms(self, job);
}

void gates_set_hold(server *self, live_job *job, hold_kind hold)
{
    job->hold = hold;
    if (!job->run) {
        interrupt_wait(self, job);
        gates_take_back(self, job);
    }
    live_job_save(self, job);
}

void gates_tell_dependents(server *self, const live_job *job)
{
    batch *group = job->batch;
    ARRAY_EACH (each, &group->dependents) {
        batch *waiting = !each->job || each->job == job->id ? batch_find(self, each->batch) : NULL;
        if (!waiting)
            continue;
        condition *about = &waiting->after.conditions.items[each->condition];
        job_target target = {each->job ? each->job : group->id, !each->job, .group = group};
        if (about->kind == AFTER_CORRESPONDING && state_is_final(job->state)) {
            counterparts_hear(waiting, job);
            gates_review_later(self, waiting);
        }
        if (about->status != CONDITION_OPEN)
            continue;
        about->status = evaluate(about->kind, target_examine(self, &target));
        if (about->status != CONDITION_OPEN)
            gates_review_later(self, waiting);
    }
}

void gates_end_job(server *self, live_job *job, live_state state)
{
    batch *group = job->batch;
    gates_take_back(self, job);
    live_job_set_state(self, job, state);
    job->hold = HOLD_NONE;
    if (job->ended == NEVER)
        job->ended = self->clock.now;
    group->unended--;
    group->unstarted -= job->started == NEVER;
    if (state != STATE_COMPLETED && (!group->first_failure || job->id < group->first_failure))
        group->first_failure = job->id;
    self->jobs->of_user.items[group->user]--;
    self->counters.completed += state == STATE_COMPLETED;
    self->counters.failed += state == STATE_FAILED;
    live_job_save(self, job);
    job_events_note(self, job, JOB_EVENT_ENDED, job->ended_by);
    after_commit(self, STAGE_FORGET_JOB, live_job_forget, NULL, job->id);
    gates_tell_dependents(self, job);
    waiters_notify(self, group);
}

/* Tasks that have ended are not loaded, but still count for the array's result. */
static void recall_ended_tasks(server *self, batch *group)
{
    target_progress past =
        target_examine_stored(self, &(job_target){group->id, true, .group = NULL});
    group->first_failure = past.first_failure;
    ARRAY_PAD(&group->tasks, (int)(past.last - group->id + 1), NULL);
}

void gates_reopen(server *self, batch *group, bool was_in_memory)
{
    if (group->is_array)
        recall_ended_tasks(self, group);
    if (was_in_memory) {
        counterparts_pair(self, group);
        return;
    }
    /* It was read when the batch was admitted. */
    (void)gates_read_dependency(self, group->asked.dependency, true, &group->after, &(error){0});
    gates_watch(self, group);
}

bool gates_recover(server *self, error *err)
{
    for (batch *group = batches_first(self); group; group = group->hh.next)
        if (group->is_array)
            recall_ended_tasks(self, group);
    for (batch *group = batches_first(self); group; group = group->hh.next) {
        if (!gates_read_dependency(self, group->asked.dependency, true, &group->after, err))
            return false;
        gates_watch(self, group);
    }
    return true;
}

void gates_forget_core(server *self)
{
    names_free(&self->jobs->classes);
    for (live_job *job = live_jobs_first(self); job; job = job->hh.next) {
        job->slot = NONE;
        job->announced = false;
    }
}

void gates_restore_queue(server *self)
{
    ARRAY(live_job *) waiting = {0};
    ARRAY_RESERVE(&waiting, (int)self->jobs->in_state[STATE_PENDING]);
    keyed_list order = {0};
    for (live_job *job = live_jobs_first(self); job; job = job->hh.next) {
        if (job->state != STATE_PENDING)
            continue;
        if (job->waiting_since == NEVER || job->batch->unschedulable) {
            gates_take_back(self, job);
            continue;
        }
        ARRAY_PUSH(&order, (keyed){job->waiting_since, .item = waiting.count});
        ARRAY_PUSH(&waiting, job);
    }
    keyed_sort(&order);
    ARRAY_EACH (each, &order) {
        gates_count(waiting.items[each->item]);
        gates_enter_core(self, waiting.items[each->item]);
    }
    ARRAY_FREE(&order);
    ARRAY_FREE(&waiting);
}
