#include "core/services/packing.h"

#include "core/services/services.h"
#include "core/tables/nodes.h"
#include "methods/placement/placement.h"

/* Swaps that are limited are all kept for the curve. */
bool packing_can_move(const service_state *which, const run *replica)
{
    return which->plan.terms->max_swap == NO_SWAP_LIMIT && replica->where.count == 1;
}

/* The higher, the sooner a replica takes the place, and the later it leaves. */
static int preference_for(const core *self, const placement *where)
{
    const struct services *module = self->services;
    node_id host = where->items->node;
    return module->avoided.count > 0 && module->avoided.items[host] ? host - module->avoided.count
                                                                    : host;
}

int packing_first_to_stop(const core *self, const service_state *which)
{
    int best = NONE;
    int lowest = INT_MAX;
    ARRAY_EACH (id, &which->replicas) {
        if (job_at(self, *id)->state != JOB_PLACED || run_of(self, *id)->state != RUN_RUNNING)
            continue;
        const placement *where = &run_of(self, *id)->where;
        int preference = nodes_are_up_under(self, where) ? preference_for(self, where) : INT_MIN;
        if (preference <= lowest) {
            best = job_at(self, *id)->run;
            lowest = preference;
        }
    }
    return best;
}

static bool find_better_place(const core *self, const run *replica, placement *found)
{
    placement_view view = services_view(self, &self->nodes.free, &self->pass.claims, self->now);
    return placement_find(&view, owner_of(self, replica)->request.shape, found) &&
           preference_for(self, found) > preference_for(self, &replica->where);
}

/* Where nothing runs although jobs wait, it may also be the claims for a rise that keep them out.
 */
static bool replicas_are_in_the_way(const core *self, duration at_least)
{
    int beside_replicas = self->nodes.in_service.free_gpus;
    bool idle = self->nodes.free.free_gpus == beside_replicas;
    ARRAY_EACH (each, &self->jobs.waiting.families)
        if (each->groups > 0 && each->oldest <= self->now - at_least &&
            each->shape->gpus <= beside_replicas && (idle || !nodes_could_hold(self, each->shape)))
            return true;
    return false;
}

bool packing_should_move(const core *self, const service_state *which, int index, duration at_least,
                         placement *better)
{
    return index != NONE && packing_can_move(which, run_at(self, index)) &&
           run_at(self, index)->since <= self->now - at_least &&
           replicas_are_in_the_way(self, at_least) &&
           find_better_place(self, run_at(self, index), better);
}
