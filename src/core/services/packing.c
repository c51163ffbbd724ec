#include "core/services/packing.h"

#include <string.h>

#include "base/keyed_sort.h"
#include "core/services/services.h"
#include "core/tables/jobs.h"
#include "core/tables/nodes.h"
#include "methods/placement/placement.h"

static int peak_replicas(const core *self, int index)
{
    const service_state *which = &self->services->all.items[index];
    int peak = which->height;
    ARRAY_EACH (coming, &which->rises)
        peak += coming->replicas;
    return min_int(max_int(peak, services_wanted(self, index, self->now)), which->replicas.count);
}

/* Swaps that are limited are all kept for the curve. */
static bool can_move(const service_state *which, const run *replica)
{
    return which->plan.terms->max_swap == NO_SWAP_LIMIT && replica->where.count == 1;
}

/* Takes a service's replicas off the nodes, and returns how many must stay. */
static int lift_replicas(const core *self, const service_state *which, free_list *room)
{
    int staying = 0;
    ARRAY_EACH (id, &which->replicas) {
        if (job_at(self, *id)->state != JOB_PLACED)
            continue;
        if (can_move(which, run_of(self, *id)))
            free_list_give(room, &run_of(self, *id)->where);
        else
            staying++;
    }
    return staying;
}

/* Whether a shape would fit if nothing else ran but every service's peak. */
static bool fits_beside_peaks(const core *self, const shape *wanted, const bool *avoided)
{
    free_list room = self->nodes.in_service;
    free_list_unshare(&room);
    int_array unplaced = {0};
    ARRAY_EACH (each, &self->services->all) {
        int index = unplaced.count;
        ARRAY_PUSH(&unplaced, peak_replicas(self, index) - lift_replicas(self, each, &room));
    }
    placement_view view = {&room, .last_fit = true, .avoided = avoided};
    placement found = {0};
    ARRAY_EACH (index, &self->services->by_priority) {
        for (int left = unplaced.items[*index]; left > 0; left--) {
            const job *replica = job_at(self, services_any_replica(self, *index));
            if (!placement_find(&view, replica->request.shape, &found))
                break;
            free_list_take(&room, &found);
        }
    }
    bool fits = placement_fits(&(placement_view){.free = &room}, wanted);
    ARRAY_FREE(&found);
    ARRAY_FREE(&unplaced);
    free_list_free(&room);
    return fits;
}

/* Returns whether the shape fits now; if not, it never can, and nothing has changed. */
static bool make_way_for(core *self, const shape *wanted)
{
    struct services *module = self->services;
    if (module->avoided.count > 0 && fits_beside_peaks(self, wanted, module->avoided.items))
        return true;
    if (fits_beside_peaks(self, wanted, NULL)) {
        module->avoided.count = 0;
        return true;
    }
    int nodes = self->site->nodes.count;
    bool *needed = memory_zeroed((size_t)nodes, sizeof *needed);
    for (node_id id = 0; id < nodes; id++)
        needed[id] = wanted->allowed.banks[id] != 0;
    bool fits = fits_beside_peaks(self, wanted, needed);
    if (fits) {
        ARRAY_PAD(&module->avoided, nodes, false);
        memcpy(module->avoided.items, needed, (size_t)nodes * sizeof *needed);
    }
    free(needed);
    return fits;
}

void packing_review(core *self)
{
    const queue *waiting = &self->jobs.waiting;
    bool may_matter = self->services->avoided.count > 0;
    keyed_list by_age = {0};
    for (int id = 0; id < waiting->families.count; id++) {
        const queue_family *each = &waiting->families.items[id];
        if (each->groups == 0)
            continue;
        ARRAY_PUSH(&by_age, (keyed){each->oldest, .item = id});
        may_matter |= each->shape->allowed.gpus < self->site->gpus - self->site->debug.gpus;
    }
    keyed_sort(&by_age);
    ARRAY_EACH (each, &by_age)
        if (!may_matter || make_way_for(self, waiting->families.items[each->item].shape))
            break;
    ARRAY_FREE(&by_age);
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
    return index != NONE && can_move(which, run_at(self, index)) &&
           run_at(self, index)->since <= self->now - at_least &&
           replicas_are_in_the_way(self, at_least) &&
           find_better_place(self, run_at(self, index), better);
}
