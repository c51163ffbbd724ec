#include "core/policies/mete/review_pace.h"

enum { GROUPS_PER_SECOND = 2 };
#define MAX_REVIEW_PAUSE (30 * MINUTE)

bool review_is_due(instant *review_at, core *scheduler)
{
    wake_by(scheduler, *review_at);
    if (scheduler->now < *review_at)
        return false;
    duration pause = min_i64(queue_groups(&scheduler->jobs.waiting) / GROUPS_PER_SECOND * SECOND,
                             MAX_REVIEW_PAUSE);
    /* A job that comes meanwhile must be seen before it is overdue. */
    duration stated = scheduler->site->fair_share.overdue;
    *review_at = scheduler->now + (stated == UNSTATED ? pause : min_i64(pause, stated));
    return true;
}

bool review_has_come(instant *review_at, core *scheduler, instant when)
{
    if (when <= scheduler->now)
        return true;
    wake_by(scheduler, when);
    *review_at = min_i64(*review_at, when);
    return false;
}
