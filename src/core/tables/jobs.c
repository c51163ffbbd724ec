#include "core/tables/jobs.h"

#include <assert.h>

#include "core/usage/caps.h"
#include "core/usage/usage.h"

#define FIRST_BACK_OFF (2 * SECOND)
enum { MAX_BACK_OFF_DOUBLINGS = 8 };

void jobs_init(job_table *self, instant now)
{
    *self = (job_table){
        .backing_off = NO_TIMERS, .announced = NO_TIMERS, .first_planned = 1, .next_plan = now};
}

void jobs_unshare(job_table *self)
{
    ARRAY_UNSHARE(&self->by_id);
    queue_unshare(&self->waiting);
    ARRAY_UNSHARE(&self->backing_off.forest);
    ARRAY_UNSHARE(&self->announced.forest);
    ARRAY_UNSHARE(&self->ranked);
}

void jobs_free(job_table *self)
{
    ARRAY_FREE(&self->by_id);
    queue_free(&self->waiting);
    ARRAY_FREE(&self->backing_off.forest);
    ARRAY_FREE(&self->announced.forest);
    ARRAY_FREE(&self->ranked);
}

job *jobs_find(const core *self, job_id id)
{
    bool present = id >= 0 && id < self->jobs.by_id.count && job_at(self, id)->state != JOB_ABSENT;
    return present ? job_at(self, id) : NULL;
}

static width_kind width_kind_of(const job_request *request)
{
    if (!request->shape->wider)
        return WIDTH_FIXED;
    /* Whole blocks are no use to grow into, so an exclusive job is never resized. */
    if (request->elastic)
        return request->shape->rules.exclusive ? WIDTH_FIXED : WIDTH_ELASTIC;
    return request->had_gpus > 0 ? WIDTH_FIXED : WIDTH_MOLDABLE;
}

static void set_terms(core *self, job *which, const job_request *request)
{
    usage_add_accounts(self);
    caps_admit(self, request);
    which->request = *request;
    which->width = width_kind_of(request);
    which->least_gpus = request->shape->gpus;
    if (request->had_gpus > 0 && !request->elastic)
        which->request.shape = shape_widest_within(request->shape, request->had_gpus);

    if (self->policy->admit)
        self->policy->admit(which);
    if (self->lengths)
        which->history =
            predictor_kind(self->lengths, (job_traits){request->account, request->user,
                                                       request->shape->gpus, request->time_limit});
    which->kind = which->request.min_runtime > 0 ? ALLOCATED : UNALLOCATED;
    for (const shape *each = request->shape; each; each = each->wider)
        self->jobs.widest =
            max_int(self->jobs.widest, each->rules.exclusive ? self->site->gpus : each->gpus);
}

/* A job that was announced keeps its record, and so its place in the plan. */
static job *open_record(core *self, job_id id, const job_request *request)
{
    assert(id >= 0);
    ARRAY_PAD(&self->jobs.by_id, id + 1, (job){0});
    job *which = job_at(self, id);
    assert(which->state == JOB_ABSENT || which->state == JOB_ANNOUNCED);
    if (which->state == JOB_ANNOUNCED)
        jobs_dequeue(self, id, false);
    else
        *which = (job){.serial = ++self->serials,
                       .run = NONE,
                       .elastic = NONE,
                       .reserves_from = {[GROUND_OWED] = INT64_MIN, [GROUND_OVERDUE] = INT64_MIN}};
    set_terms(self, which, request);
    return which;
}

void jobs_add(core *self, job_id id, const job_request *request)
{
    open_record(self, id, request);
    node_ranks_note(&self->nodes.ranks, request->shape);
}

void jobs_announce(core *self, job_id id, const job_request *request)
{
    job *which = open_record(self, id, request);
    which->state = JOB_ANNOUNCED;
    which->notice = max_i64(request->waiting_since - self->now, 0);
    timer_add(&self->jobs.announced, id, request->waiting_since, which->serial);
}

static void count_waiting(core *self, const job *which, int change)
{
    self->jobs.waiting_gpus += (int64_t)change * which->request.shape->gpus;
    self->jobs.waiting_by_kind[which->kind] += change;
    self->jobs.waiting_by_priority[which->request.priority] += change;
    usage_count_waiting(self, which, change);
    self->jobs.waiting_with_contract += has_contract(which) ? change : 0;
    if (which->request.time_limit == FOREVER)
        return;
    self->jobs.waiting_with_limit += change;
    self->jobs.waiting_moldable += which->width == WIDTH_MOLDABLE ? change : 0;
}

/* Makes the job a waiting one, and returns the ticket with which it is to join the queue. */
static queue_ticket begin_waiting(core *self, job *which)
{
    count_waiting(self, which, 1);
    which->state = JOB_WAITING;
    which->backfills_for = 0;
    queue_ticket ticket = {
        .line = COMMON_LINE,
        .shape = which->request.shape,
        .tag = caps_tag(self, &which->request),
        .priority = DEFAULT_PRIORITY,
        .span = jobs_stay(self, which, 0).until,
        .since = which->request.waiting_since,
    };
    if (self->policy->enqueue)
        self->policy->enqueue(self, which, &ticket);
    return ticket;
}

bool jobs_would_differ(const job *which, const job_request *request)
{
    const job_request *had = &which->request;
    const shape *wanted = request->shape;
    if (had->had_gpus > 0 && !request->elastic)
        wanted = shape_widest_within(wanted, had->had_gpus);
    return wanted != had->shape || request->account != had->account || request->user != had->user ||
           (request->min_runtime == 0) != (had->min_runtime == 0);
}

void jobs_revise(core *self, job_id id, const job_request *request)
{
    job *which = job_at(self, id);
    job_request revised = *request;
    revised.preempted = which->request.preempted;
    revised.waiting_since = which->request.waiting_since;
    revised.had_gpus = which->request.had_gpus;
    if (jobs_would_differ(which, request)) {
        /* With a new serial it has no hold on the jobs that backfilled its reservation. */
        which->serial = ++self->serials;
        which->was_backfilled = false;
        which->planned_gpus = 0;
        which->ground = NO_GROUND;
    }
    if (request->priority != which->request.priority)
        self->jobs.next_plan = self->now;
    bool queued = which->state == JOB_WAITING;
    if (queued) {
        count_waiting(self, which, -1);
        queue_remove(&self->jobs.waiting, id);
    }
    set_terms(self, which, &revised);
    if (queued)
        jobs_restore(self, id);
}

void jobs_forget(core *self, job_id id)
{
    job_at(self, id)->state = JOB_ABSENT;
}

void jobs_enqueue(core *self, job_id id)
{
    job_at(self, id)->queued_since = job_at(self, id)->request.waiting_since;
    queue_add(&self->jobs.waiting, id, begin_waiting(self, job_at(self, id)));
}

/* A wait is over only once the job has run, since a start may fail, and the wait then goes on. */
static void begin_next_wait(core *self, job_id id)
{
    job *which = job_at(self, id);
    which->waited += which->last_wait;
    which->last_wait = 0;
    which->request.waiting_since = self->now;
}

void jobs_requeue(core *self, job_id id)
{
    job_at(self, id)->request.preempted = true;
    begin_next_wait(self, id);
    jobs_enqueue(self, id);
}

void jobs_restore(core *self, job_id id)
{
    queue_restore(&self->jobs.waiting, id, begin_waiting(self, job_at(self, id)));
}

void jobs_restore_after_run(core *self, job_id id)
{
    begin_next_wait(self, id);
    jobs_restore(self, id);
}

void jobs_mark_preempting(core *self, job_id id)
{
    job_at(self, id)->state = JOB_PREEMPTING;
}

void jobs_mark_standby(core *self, job_id id)
{
    job_at(self, id)->state = JOB_STANDBY;
}

void jobs_back_off(core *self, job_id id)
{
    job *which = job_at(self, id);
    duration pause = FIRST_BACK_OFF << min_int(which->failed_starts++, MAX_BACK_OFF_DOUBLINGS);
    which->state = JOB_BACKING_OFF;
    timer_add(&self->jobs.backing_off, id, self->now + pause, which->serial);
}

void jobs_give_up_resize(core *self, job_id id)
{
    begin_next_wait(self, id);
    jobs_back_off(self, id);
}

void jobs_dequeue(core *self, job_id id, bool starting)
{
    job_table *jobs = &self->jobs;
    if (job_at(self, id)->state == JOB_BACKING_OFF)
        timer_remove(&jobs->backing_off, id);
    if (job_at(self, id)->state == JOB_ANNOUNCED)
        timer_remove(&jobs->announced, id);
    if (job_at(self, id)->state != JOB_WAITING)
        return;
    count_waiting(self, job_at(self, id), -1);
    job_at(self, id)->ground = NO_GROUND;
    job_at(self, id)->waits_at_cap = false;
    if (starting) {
        job_at(self, id)->last_wait = self->now - job_at(self, id)->request.waiting_since;
        queue_note_served(&jobs->waiting, id, self->now);
    }
    queue_remove(&jobs->waiting, id);
}

static void mark_timetables(core *self)
{
    job_table *jobs = &self->jobs;
    jobs->has_timetable = false;
    ARRAY_EACH (entry, &jobs->ranked) {
        if (entry->in_timetable || job_at(self, entry->advice.job)->notice == 0)
            continue;
        jobs->has_timetable = true;
        ARRAY_EACH (other, &jobs->ranked)
            other->in_timetable |= other->account == entry->account;
    }
}

void jobs_follow_plan(core *self, const job_plan *plan)
{
    self->jobs.next_plan = self->now + PLAN_STEP;
    self->jobs.first_planned = self->jobs.last_planned + 1;
    self->jobs.events_at_plan = self->events;
    self->jobs.ranked.count = 0;
    ARRAY_EACH (each, plan) {
        job *which = jobs_find(self, each->job);
        if (!which || (which->state != JOB_WAITING && which->state != JOB_ANNOUNCED))
            continue;
        which->planned_gpus = each->gpus;
        which->planned_place = ++self->jobs.last_planned;
        if (each->by_value)
            ARRAY_PUSH(&self->jobs.ranked,
                       (ranked_job){*each, which->serial, .account = which->request.account});
    }
    mark_timetables(self);
}

instant jobs_expected_end(const core *self, const run *which)
{
    duration age = self->now - which->since;
    duration left = age;
    if (which->job != NONE && self->lengths) {
        const job *owner = owner_of(self, which);
        age += owner->worked;
        left = max_i64(jobs_predicted_length(self, owner) - age, age);
    }
    return min_i64(self->now + left, which->ends_by);
}

duration jobs_planned_length(const core *self, const job *which, int gpus)
{
    duration length = which->request.time_limit;
    if (length == FOREVER)
        return jobs_predicted_length(self, which);
    return gpus > which->least_gpus ? max_i64(length / gpus * which->least_gpus, SECOND) : length;
}

instant jobs_planned_end(const core *self, const run *which)
{
    if (which->job == NONE || owner_of(self, which)->request.time_limit == FOREVER)
        return jobs_expected_end(self, which);
    instant end = which->since + jobs_planned_length(self, owner_of(self, which), which->gpus);
    return end > self->now ? min_i64(end, which->ends_by) : which->ends_by;
}

/* A run that follows a resize keeps its GPUs without asking, so they may be claimed for a time at
 * which its old protection is over. It must not gain a new one. */
static bool is_owed_a_run(const job *which)
{
    return which->fell_short && !which->was_resized;
}

/* A job that resumes is given time to repay its restart. Otherwise jobs that take turns could spend
 * every run restarting, and never finish. Unallocated time has no protection, so it gets this only
 * after a run that fell short. */
static duration protection_of(const core *self, const job *which)
{
    const job_request *request = &which->request;
    bool owed = is_owed_a_run(which) || (request->preempted && request->min_runtime > 0);
    return max_i64(request->min_runtime, owed ? time_to_repay(self) : 0);
}

instant jobs_repaid_at(const core *self, const job *which)
{
    bool restarted = which->has_run || which->request.preempted;
    return run_at(self, which->run)->since + (restarted ? time_to_repay(self) : 0);
}

instant jobs_limit(const core *self, const job *which)
{
    return instant_after(run_at(self, which->run)->since - which->served,
                         which->request.time_limit);
}

instant jobs_protected_until(const core *self, const job *which)
{
    instant until = instant_after(which->protected_since, protection_of(self, which));
    return is_owed_a_run(which) ? max_i64(until, jobs_repaid_at(self, which)) : until;
}

stay_period jobs_stay(const core *self, const job *which, instant from)
{
    const job_request *request = &which->request;
    instant limit = instant_after(from, request->time_limit);
    instant preemptible = instant_after(from, protection_of(self, which));
    instant yields = min_i64(limit, instant_after(preemptible, request->grace));
    return (stay_period){from, request->resumable ? yields : limit, yields, limit};
}
