#include "core/services/avoidance.h"

#include "base/keyed_sort.h"
#include "core/services/packing.h"
#include "core/services/services.h"
#include "core/tables/jobs.h"
#include "core/tables/nodes.h"
#include "methods/placement/node_options.h"
#include "methods/placement/placement.h"

/* The cluster with nothing on it but the replicas that cannot move. */
typedef struct {
    const core *core;
    free_list empty;
    int_array unplaced; /* by service: the rest of its peak */
} trial;

static const shape *replica_shape(const core *self, int index)
{
    return job_at(self, services_any_replica(self, index))->request.shape;
}

static trial trial_begin(const core *self)
{
    trial made = {self, self->nodes.in_service, {0}};
    free_list_unshare(&made.empty);
    ARRAY_EACH (each, &self->services->all) {
        int now = max_int(each->height, services_wanted(self, made.unplaced.count, self->now));
        ARRAY_PUSH(&made.unplaced, min_int(now, each->replicas.count));
        ARRAY_EACH (id, &each->replicas) {
            if (job_at(self, *id)->state != JOB_PLACED)
                continue;
            if (packing_can_move(each, run_of(self, *id)))
                free_list_give(&made.empty, &run_of(self, *id)->where);
            else
                --*ARRAY_LAST(&made.unplaced);
        }
    }
    ARRAY_EACH (coming, services_rises(self, nodes_all_are_up(self)))
        made.unplaced.items[coming->service] += coming->replicas;
    return made;
}

/* Places replicas as the scheduler would, but in one sweep. Returns how many found no room. */
static int place_replicas(free_list *room, const shape *wanted, int count, const bool *avoided)
{
    placement_view view = {room, .avoided = avoided};
    placement found = {0};
    for (int reluctant = 0; reluctant <= 1 && wanted->nodes == 1; reluctant++)
        for (node_id id = room->nodes.count - 1; id >= 0 && count > 0; id--)
            for (; count > 0 && view_avoids(&view, id) == reluctant &&
                   view_room_now(&view, wanted, id) >= wanted->units;
                 count--) {
                found.count = 0;
                node_options_put(&view, wanted, id, wanted->units, &found);
                free_list_take(room, &found);
            }
    for (; count > 0 && placement_find(&view, wanted, &found); count--)
        free_list_take(room, &found);
    ARRAY_FREE(&found);
    return count;
}

/* Sets `room` to what every peak would leave, and returns whether all of them fit. */
static bool place_peaks(const trial *self, const bool *avoided, free_list *room)
{
    *room = self->empty;
    free_list_unshare(room);
    int left_over = 0;
    ARRAY_EACH (index, &self->core->services->by_priority)
        if (self->unplaced.items[*index] > 0)
            left_over += place_replicas(room, replica_shape(self->core, *index),
                                        self->unplaced.items[*index], avoided);
    return left_over == 0;
}

static bool fits_in(const free_list *room, const shape *wanted)
{
    return placement_fits(&(placement_view){.free = room}, wanted);
}

/* Nor may replicas be driven onto the type of GPU that another service needs. */
static bool is_needed(const trial *self, const shape *wanted, node_id which)
{
    const core *scheduler = self->core;
    for (int index = 0; index < self->unplaced.count; index++)
        if (scheduler->site->services.items[index].gpu_type && self->unplaced.items[index] > 0 &&
            replica_shape(scheduler, index)->allowed.banks[which])
            return true;
    return view_room_now(&(placement_view){.free = &self->empty}, wanted, which) >=
           wanted->min_per_node;
}

/* Has replicas avoid the shape's nodes, if that leaves room for it and for them. */
static bool make_way_for(const trial *self, struct services *module, const shape *wanted)
{
    if (!fits_in(&self->empty, wanted))
        return false;
    for (node_id id = 0; id < self->empty.nodes.count; id++)
        ARRAY_PUSH(&module->avoided, is_needed(self, wanted, id));
    free_list room;
    bool helps = place_peaks(self, module->avoided.items, &room) && fits_in(&room, wanted);
    free_list_free(&room);
    if (!helps)
        module->avoided.count = 0;
    return helps;
}

static keyed_list families_by_age(const queue *waiting)
{
    keyed_list found = {0};
    for (int id = 0; id < waiting->families.count; id++)
        if (waiting->families.items[id].groups > 0)
            ARRAY_PUSH(&found, (keyed){waiting->families.items[id].oldest, .item = id});
    keyed_sort(&found);
    return found;
}

/* A service then has a replica too many, or too few, which is no guide to its peak. */
static bool any_is_moving(const core *self)
{
    ARRAY_EACH (each, &self->services->all)
        if (self->now < each->moving_until || each->destination.count > 0)
            return true;
    return false;
}

void avoidance_review(core *self)
{
    struct services *module = self->services;
    if (self->now < module->next_avoidance_review || any_is_moving(self))
        return;
    module->avoided.count = 0;
    if (self->jobs.waiting.waiting == 0)
        return;
    module->next_avoidance_review = self->now + self->limits.search_pause;
    trial test = trial_begin(self);
    free_list usual;
    (void)place_peaks(&test, NULL, &usual);
    keyed_list families = families_by_age(&self->jobs.waiting);
    ARRAY_EACH (each, &families) {
        const shape *wanted = self->jobs.waiting.families.items[each->item].shape;
        if (fits_in(&usual, wanted) || make_way_for(&test, module, wanted))
            break;
    }
    ARRAY_FREE(&families);
    free_list_free(&usual);
    ARRAY_FREE(&test.unplaced);
    free_list_free(&test.empty);
}
