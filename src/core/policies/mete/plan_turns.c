#include "core/policies/mete/plan_turns.h"

#include "core/policies/mete/plans.h"
#include "core/tables/jobs.h"

/* The job, if it is still the one that was planned. */
static const job *job_of(const core *self, const ranked_job *entry)
{
    const job *which = job_at(self, entry->advice.job);
    return which->serial == entry->serial ? which : NULL;
}

static bool is_on_offer(core *self, job_id id)
{
    queue *waiting = &self->jobs.waiting;
    return queue_candidate(waiting, waiting->entries.items[id].group) == id;
}

/* Users of one priority keep their turns, and a manager's word stands. So does the order that users
 * give their own jobs, as with `mete update --next`, unless begin times call for a timetable. */
static bool is_open_to_plans(const core *self, const job *planned, const job *winner)
{
    if (winner->request.priority_by_manager)
        return false;
    if (planned->request.user != winner->request.user)
        return planned->request.priority != winner->request.priority;
    return planned->request.priority >= winner->request.priority || planned->notice > 0 ||
           winner->notice > 0 || jobs_some_begin_soon(self, self->now);
}

/* A winner that came after the plan gives way only to what is worth more. */
static bool may_go_before(const core *self, const job *planned, const job *winner)
{
    if (!is_open_to_plans(self, planned, winner))
        return false;
    return winner->planned_place >= self->jobs.first_planned ||
           plans_worth(planned, self->now) > plans_worth(winner, self->now);
}

/* Idle GPUs are charged to nobody, so an account may not keep them from another. */
static bool others_wait(const core *self, account_id own)
{
    const queue *waiting = &self->jobs.waiting;
    for (int line = 0; line < waiting->lines.count; line++)
        if (line / TIME_KINDS != own && queue_first_group(waiting, OF_LINE, line) != NONE)
            return true;
    return false;
}

/* The begin time of an announced job that the plan puts before this one, and in whose way it would
 * be; or NEVER. A plan counts GPUs without telling them apart, so the pools are compared here. */
static instant awaited_by(const core *self, const ranked_job *held)
{
    const job *which = job_of(self, held);
    instant end = self->now + jobs_planned_length(self, which, which->request.shape->gpus);
    for (const ranked_job *each = self->jobs.ranked.items; each < held; each++) {
        const job *other = each->account == held->account ? job_of(self, each) : NULL;
        if (other && other->state == JOB_ANNOUNCED && self->now < other->request.waiting_since &&
            other->request.waiting_since < end &&
            other->request.shape->allowed.pool == which->request.shape->allowed.pool)
            return other->request.waiting_since;
    }
    return NEVER;
}

static bool hold_back(core *self, const ranked_job *entry)
{
    job_id id = entry->advice.job;
    instant until = entry->advice.later ? awaited_by(self, entry) : NEVER;
    if (until == NEVER || job_at(self, id)->request.priority_by_manager ||
        job_at(self, id)->request.shape->gpus > self->nodes.free.free_gpus ||
        others_wait(self, entry->account))
        return false;
    queue *waiting = &self->jobs.waiting;
    queue_note_obstacle(waiting, id, WAIT_PLAN);
    if (!queue_skip(waiting, id))
        queue_narrow(waiting, waiting->entries.items[id].group, NO_SPAN);
    wake_by(self, min_i64(until, self->jobs.next_plan));
    return true;
}

job_id plan_turns_choose(core *self, job_id winner)
{
    const job *won = job_at(self, winner);
    /* If a job that was to start could not, the plan's count of what is free is wrong. */
    bool holds = true;
    ARRAY_EACH (entry, &self->jobs.ranked) {
        const job *which = entry->account == won->request.account ? job_of(self, entry) : NULL;
        if (!which || which->state != JOB_WAITING || which->kind != won->kind)
            continue;
        if (!is_on_offer(self, entry->advice.job))
            holds &= entry->advice.later;
        else if (which == won || may_go_before(self, which, won))
            return holds && hold_back(self, entry) ? NONE : entry->advice.job;
    }
    return winner;
}

bool plan_turns_reserve_for(const core *self, const job *which)
{
    if (which->request.min_runtime != FOREVER)
        return false;
    ARRAY_EACH (entry, &self->jobs.ranked)
        if (entry->serial == which->serial)
            return true;
    return false;
}
