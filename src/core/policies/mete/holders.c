#include "core/policies/mete/holders.h"

#include "core/dispatch/evictions.h"
#include "core/dispatch/searches.h"
#include "core/dispatch/starts.h"
#include "core/preemption/selection.h"
#include "core/reservations/reservations.h"
#include "core/tables/jobs.h"

/* A job for which no nodes could be found looks again after this long. */
#define RETRY_PAUSE HOUR

/* A search before the reservation falls due seldom succeeds, so it pauses this much longer. */
enum { EARLY_SEARCH_FACTOR = 8 };

bool holders_has(const core *scheduler, job_id id, int64_t serial, reservation_ground ground)
{
    const job *which = jobs_find(scheduler, id);
    return which && which->serial == serial && which->ground == ground;
}

static bool may_search(holder *self, core *scheduler)
{
    if (!searches_could_succeed(scheduler))
        return false;
    duration pause = scheduler->limits.search_pause;
    instant early = self->searched_at + EARLY_SEARCH_FACTOR * pause;
    duration lead = start_after_preempting(scheduler) - scheduler->now;
    instant due = max_i64(reservations_due(scheduler, self->job) - lead, self->searched_at + pause);
    wake_by(scheduler, min_i64(early, due));
    if (scheduler->now < min_i64(early, due))
        return false;
    self->searched_at = scheduler->now;
    return true;
}

/* An account that is crowded out needs more nodes than it has. If its holder took the nodes that
 * the account's other jobs leave, it would gain none. So the next job of the group takes those, and
 * the holder waits for the ones that it has reserved. */
static bool lets_its_group_pass(core *scheduler, job_id id)
{
    return job_at(scheduler, id)->gains_nodes && reservations_is_draining(scheduler, id) &&
           queue_skip(&scheduler->jobs.waiting, id);
}

/* Keeping nodes free does nothing for a job that is at a cap, or whose nodes are down. */
static void serve(holder *self, core *scheduler)
{
    job_id id = self->job;
    if (lets_its_group_pass(scheduler, id)) {
        reservations_ask(scheduler, id);
        return;
    }
    wait_reason reason = starts_try(scheduler, id);
    if ((reason == WAIT_BUSY || reason == WAIT_RESERVED) && may_search(self, scheduler))
        reason = evictions_try(scheduler, id, reason);
    if (reason != WAIT_BUSY && reason != WAIT_RESERVED) {
        job_at(scheduler, id)->ground = NO_GROUND;
        return;
    }
    reservations_ask(scheduler, id);
    starts_pass_over(scheduler, id, reason);
}

/* A job for which no nodes can be found, as services hold them, must not keep others from having
 * the reservation. */
static bool gives_up(core *scheduler, job_id id)
{
    job *which = job_at(scheduler, id);
    if (reservations_due(scheduler, id) != NEVER)
        return false;
    which->reserves_from[which->ground] = scheduler->now + RETRY_PAUSE;
    which->ground = NO_GROUND;
    return true;
}

static bool is_gone(const holder *self, const core *scheduler)
{
    const job *which = jobs_find(scheduler, self->job);
    return !which || which->serial != self->serial || which->ground == NO_GROUND;
}

void holders_serve(holder_list *self, core *scheduler)
{
    int kept = 0;
    ARRAY_EACH (each, self) {
        if (is_gone(each, scheduler) || gives_up(scheduler, each->job))
            continue;
        serve(each, scheduler);
        if (!is_gone(each, scheduler))
            self->items[kept++] = *each;
    }
    self->count = kept;
}

void holders_add(holder_list *self, core *scheduler, job_id id, reservation_ground ground)
{
    job *which = job_at(scheduler, id);
    bool is_listed = which->ground != NO_GROUND;
    which->ground = ground;
    reservations_expire(scheduler, id);
    if (is_listed) {
        wake_by(scheduler, scheduler->now + SECOND); /* to use its new rights */
        return;
    }
    holder added = {id, which->serial, .searched_at = INT64_MIN};
    serve(&added, scheduler);
    if (which->ground == NO_GROUND)
        return;
    reservations_compute(scheduler);
    if (!gives_up(scheduler, id))
        ARRAY_PUSH(self, added);
}
