#include "core/policies/mete/owed.h"

#include <math.h>

#include "base/keyed_sort.h"
#include "core/policies/mete/review_pace.h"
#include "core/policies/mete/wait_limit.h"
#include "core/tables/jobs.h"
#include "core/usage/caps.h"
#include "core/usage/usage.h"

/* The wait of a job that is as wide as its account's share and as its pool. */
#define FULL_WAIT (2 * HOUR)

/* Each reservation is planned again and again, and leaves some GPUs idle. */
enum { MAX_HOLDERS = 16 };
static const double MAX_PART_HELD = 0.5;

/* With no other account at work there is nobody to be owed by. */
static bool is_owed(const core *self, account_id payer)
{
    ranking shares = usage_ranking(self);
    return shares.shares[payer].contended_fraction < 1 && ranking_is_owed(&shares, payer);
}

/* The wait weighs what the reservation costs the pool against what waiting costs the account. */
static duration wait_for(const core *self, const job_request *request)
{
    ranking shares = usage_ranking(self);
    double share = shares.shares[request->account].fraction * (double)shares.capacity;
    double times_share = (double)request->shape->weight / fmax(share, 1);
    double wait = FULL_WAIT * part_of_pool(request->shape) * times_share * times_share;
    /* On a large cluster planning is dear, and most jobs find room within a few searches. */
    return max_i64((duration)fmin(wait, WEEK) / SECOND * SECOND, 2 * self->limits.search_pause);
}

/* A job that found no nodes is no reason to wake a cluster in which nothing changes. */
static instant due_if_owed(const core *self, job_id id)
{
    const job *which = job_at(self, id);
    bool may = has_contract(which) && must_gather(&which->request) &&
               !queue_is_outranked(&self->jobs.waiting, id) &&
               which->reserves_from[GROUND_OWED] <= self->now;
    return may ? which->request.waiting_since + wait_for(self, &which->request) : NEVER;
}

instant owed_from(const core *self, job_id id)
{
    return is_owed(self, job_at(self, id)->request.account) ? due_if_owed(self, id) : NEVER;
}

/* Lists the job of a line that is due first, unless one holds nodes already. */
static void list_first_due(core *self, int line, instant *review_at, keyed_list *due_jobs)
{
    const queue *waiting = &self->jobs.waiting;
    keyed first = {NEVER, .item = NONE};
    QUEUE_EACH_GROUP (group, waiting, OF_LINE, line) {
        job_id id = waiting->groups.items[group].jobs.first;
        if (job_at(self, id)->ground != NO_GROUND)
            return;
        instant due = due_if_owed(self, id);
        if (due < first.key && caps_allow(self, &job_at(self, id)->request))
            first = (keyed){due, .item = id};
    }
    if (review_has_come(review_at, self, first.key))
        ARRAY_PUSH(due_jobs, first);
}

static bool has_room_for(const holder_list *holders, const core *self, const shape *wanted)
{
    int count = 0;
    double part = part_of_pool(wanted);
    ARRAY_EACH (each, holders) {
        const job *which = job_at(self, each->job);
        const shape *held = which->request.shape;
        if (which->ground == GROUND_OWED && held->allowed.pool == wanted->allowed.pool) {
            count++;
            part += part_of_pool(held);
        }
    }
    return count == 0 || (count < MAX_HOLDERS && part <= MAX_PART_HELD);
}

void owed_review(holder_list *holders, instant *review_at, core *scheduler)
{
    const queue *waiting = &scheduler->jobs.waiting;
    if (scheduler->jobs.waiting_with_contract == 0 || !review_is_due(review_at, scheduler))
        return;
    usage_update_ranking(scheduler);
    keyed_list due_jobs = {0};
    for (int line = ALLOCATED; line < waiting->lines.count; line += TIME_KINDS)
        if (queue_first_group(waiting, OF_LINE, line) != NONE &&
            is_owed(scheduler, line / TIME_KINDS))
            list_first_due(scheduler, line, review_at, &due_jobs);
    keyed_sort(&due_jobs);
    ARRAY_EACH (each, &due_jobs)
        if (has_room_for(holders, scheduler, job_at(scheduler, each->item)->request.shape))
            holders_add(holders, scheduler, each->item, GROUND_OWED);
    ARRAY_FREE(&due_jobs);
}
