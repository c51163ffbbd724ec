#include "core/policies/mete/wait_limit.h"

#include <math.h>

#include "core/policies/mete/holders.h"
#include "core/tables/jobs.h"
#include "core/usage/usage.h"

/* docs/measurements.md says what each rule earns on real logs. */
#define WAIT_WITHOUT_LIMIT (4 * DAY)
#define LEAST_WAIT_WITH_LIMIT (12 * HOUR)
#define MOST_WAIT_WITH_LIMIT WEEK
#define WAIT_PER_BACKLOG (6 * HOUR)

/* A job that needs more of its pool than this will hardly start by itself. */
static const double WIDE_PART = 0.25;

static const double CLEARLY_UNDER_SHARE = 0.9;

/* The part of its wait that remains for a job which has cause to go sooner. */
static const double SOONEST = 0.25;

/* How many times over the waiting jobs would fill the cluster. */
static double backlog(const core *self)
{
    return (double)self->jobs.waiting_gpus / max_int(self->site->gpus, 1);
}

static double wait_with_limit(const core *self, const shape *wanted)
{
    double wait =
        fmin(LEAST_WAIT_WITH_LIMIT + backlog(self) * WAIT_PER_BACKLOG, MOST_WAIT_WITH_LIMIT);
    return wait * WIDE_PART / fmax(part_of_pool(wanted), WIDE_PART);
}

static duration in_whole_seconds(double wait)
{
    return (duration)(wait / SECOND) * SECOND;
}

duration shortest_wait_limit(const core *self, const shape *wanted)
{
    if (self->site->fair_share.overdue != UNSTATED)
        return self->site->fair_share.overdue;
    double with_limit =
        self->jobs.waiting_with_limit > 0 ? wait_with_limit(self, wanted) : INFINITY;
    return in_whole_seconds(SOONEST * fmin(with_limit, WAIT_WITHOUT_LIMIT));
}

bool needs_nearly_all(const shape *wanted)
{
    return part_of_pool(wanted) > 1 - WIDE_PART;
}

bool is_crowded_out(const core *self, const job *which)
{
    ranking shares = usage_ranking(self);
    return which->kind == ALLOCATED && backlog(self) >= SATURATING_QUEUE &&
           ranking_used_less(&shares, which->request.account, CLEARLY_UNDER_SHARE);
}

static duration wait_limit(const core *self, const job *which)
{
    const job_request *request = &which->request;
    if (self->site->fair_share.overdue != UNSTATED)
        return self->site->fair_share.overdue;
    if (request->time_limit != FOREVER) {
        double limit = wait_with_limit(self, request->shape);
        return in_whole_seconds(fmax(limit - (double)which->waited, SOONEST * limit));
    }
    ranking shares = usage_ranking(self);
    bool sooner =
        needs_nearly_all(request->shape) || ((has_contract(which) || is_crowded_out(self, which)) &&
                                             ranking_is_owed(&shares, request->account));
    return in_whole_seconds(WAIT_WITHOUT_LIMIT * (sooner ? SOONEST : 1));
}

bool must_gather(const job_request *request)
{
    bool survives = request->resumable || request->min_runtime == FOREVER;
    return request->shape->nodes > 1 || (request->shape->gpus > 1 && survives);
}

/* A backlog that moves is not starving. So a wait counts from when the last job of the group was
 * served, unless the job must gather GPUs. */
instant overdue_clock(const core *self, job_id id)
{
    const job_request *request = &job_at(self, id)->request;
    instant moved_at = queue_group_of(&self->jobs.waiting, id)->moved_at;
    return must_gather(request) ? request->waiting_since
                                : max_i64(request->waiting_since, moved_at);
}

instant overdue_from(const core *self, job_id id)
{
    return instant_after(overdue_clock(self, id), wait_limit(self, job_at(self, id)));
}
