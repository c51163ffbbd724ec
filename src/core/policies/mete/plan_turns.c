#include "core/policies/mete/plan_turns.h"

#include "core/dispatch/starts.h"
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
static bool is_open_to_plans(const core *self, const ranked_job *entry, const job *winner)
{
    const job *planned = job_of(self, entry);
    if (winner->request.priority_by_manager)
        return false;
    if (planned->request.user != winner->request.user)
        return planned->request.priority != winner->request.priority;
    return planned->request.priority >= winner->request.priority || entry->in_timetable ||
           winner->notice > 0;
}

/* A winner that came after the plan gives way only to what is worth more. */
static bool may_go_before(const core *self, const ranked_job *entry, const job *winner)
{
    if (!is_open_to_plans(self, entry, winner))
        return false;
    return winner->planned_place >= self->jobs.first_planned ||
           plans_worth(job_of(self, entry), self->now) > plans_worth(winner, self->now);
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

/* Whether the plan gives the job more GPUs than are free, and they are on their way. */
static bool awaits_width(const core *self, const ranked_job *entry)
{
    return entry->in_timetable && entry->advice.gpus > self->nodes.free.free_gpus &&
           (entry->advice.later || self->runs.stopping > 0);
}

static bool hold_back(core *self, const ranked_job *entry)
{
    job_id id = entry->advice.job;
    instant until = entry->advice.later ? awaited_by(self, entry) : NEVER;
    if ((until == NEVER && !awaits_width(self, entry)) ||
        job_at(self, id)->request.priority_by_manager ||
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

/* Whether the plan also has a job that asks for the same and came sooner, as in an array. */
static bool follows_its_like(const core *self, job_id id)
{
    const queue_entry *entries = self->jobs.waiting.entries.items;
    const job_request *own = &job_at(self, id)->request;
    ARRAY_EACH (each, &self->jobs.ranked) {
        const job *other = job_of(self, each);
        if (other && other->state == JOB_WAITING && other->request.shape == own->shape &&
            other->request.time_limit == own->time_limit &&
            entries[each->advice.job].group == entries[id].group &&
            entries[each->advice.job].sequence < entries[id].sequence)
            return true;
    }
    return false;
}

/* A group offers only its first job, but a timetable may have room for just one behind that. */
static bool starts_ahead_of_group(core *self, const ranked_job *entry, const job *winner)
{
    job_id id = entry->advice.job;
    return entry->in_timetable && !entry->advice.later &&
           entry->advice.gpus <= self->nodes.free.free_gpus && may_go_before(self, entry, winner) &&
           !follows_its_like(self, id) && starts_try(self, id) == WAIT_NONE;
}

job_id plan_turns_choose(core *self, job_id winner)
{
    const job *won = job_at(self, winner);
    /* If a job that was to start could not, the plan's count of what is free is wrong, unless
     * it is only a moment ahead of runs that are stopping. */
    bool holds = true;
    ARRAY_EACH (entry, &self->jobs.ranked) {
        const job *which = entry->account == won->request.account ? job_of(self, entry) : NULL;
        if (!which || which->state != JOB_WAITING || which->kind != won->kind)
            continue;
        if (is_on_offer(self, entry->advice.job)) {
            if (which == won || may_go_before(self, entry, won))
                return holds && hold_back(self, entry) ? NONE : entry->advice.job;
        } else if (starts_ahead_of_group(self, entry, won)) {
            return NONE;
        } else {
            holds &= entry->advice.later || self->runs.stopping > 0;
        }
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
