#include "core/policies/mete/drain_progress.h"

#include "core/policies/mete/wait_limit.h"
#include "core/reservations/reservations.h"

enum { MAX_CALLED_OFF = 2 };
#define SHORTEST_STALL (12 * HOUR)
static const double PATIENCE_PER_WAIT = 0.01;

drain_progress drain_begin(const core *scheduler, job_id id)
{
    duration wait = scheduler->now - job_at(scheduler, id)->request.waiting_since;
    return (drain_progress){0, scheduler->now, PATIENCE_PER_WAIT * (double)wait};
}

static int idle_gpus_under(const core *self, const placement *reserved)
{
    int idle = 0;
    ARRAY_EACH (part, reserved)
        idle +=
            min_int(self->nodes.free.nodes.items[part->node].gpus, resources_gpus(&part->amount));
    return idle;
}

bool drain_has_stalled(drain_progress *self, const core *scheduler, job_id id)
{
    const job *which = job_at(scheduler, id);
    const shape *wanted = which->request.shape;
    if (which->drains_called_off >= MAX_CALLED_OFF || needs_nearly_all(wanted) ||
        scheduler->site->fair_share.overdue != UNSTATED)
        return false;
    int idle = idle_gpus_under(scheduler, reservations_nodes(scheduler, id));
    if (idle > self->most_idle) {
        self->most_idle = idle;
        self->progressed_at = scheduler->now;
    }
    duration stall = scheduler->now - self->progressed_at;
    double idle_part = (double)idle / max_int(wanted->allowed.gpus, 1);
    return stall > SHORTEST_STALL && idle_part * (double)stall > self->patience;
}
