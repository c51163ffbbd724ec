#include "methods/placement/placement.h"

#include "methods/placement/block_placement.h"
#include "methods/placement/node_options.h"

/* Walks the nodes that may have room for `min_room` units, from the fullest to the emptiest. */
typedef struct {
    const placement_view *view;
    const shape *wanted;
    int min_room;
    int level;
    node_id node;
    int room; /* on `node` */
} node_walk;

static node_walk walk_from(const placement_view *view, const shape *wanted, int min_room)
{
    int level = free_list_level_from(view->free, wanted->gpus ? min_int(min_room, TOP_LEVEL) : 0);
    return (node_walk){view, wanted, min_room, level, NONE, 0};
}

static bool walk_next(node_walk *walk)
{
    const free_list *free = walk->view->free;
    while (walk->level != NONE) {
        walk->node =
            free_list_node_from(free, walk->level, walk->node + 1, walk->wanted->allowed.nodes);
        if (walk->node == NONE) {
            walk->level = free_list_level_from(free, walk->level + 1);
            continue;
        }
        walk->room =
            view_room(walk->view, walk->wanted, walk->node, free->nodes.items[walk->node].free);
        if (walk->room >= walk->min_room)
            return true;
    }
    return false;
}

/* Only the top level holds nodes that differ in their free GPUs. */
static node_id fullest(node_walk walk)
{
    const free_node *nodes = walk.view->free->nodes.items;
    node_id best = walk.node;
    while (walk.level == TOP_LEVEL && walk_next(&walk))
        if (nodes[walk.node].gpus < nodes[best].gpus)
            best = walk.node;
    return best;
}

/* Runs that have lasted long are likely to go on, so their node will be the last to empty. Putting
 * a job there leaves the others a chance to become whole again. */
static node_id longest_in_use(node_walk walk)
{
    enum { MAX_NODES_COMPARED = 64 };
    const placement_view *view = walk.view;
    node_id best = walk.node;
    for (int i = 0; i < MAX_NODES_COMPARED && view->in_use_since[walk.node] != NEVER; i++) {
        if (view->in_use_since[walk.node] < view->in_use_since[best])
            best = walk.node;
        if (!walk_next(&walk))
            break;
    }
    return best;
}

static bool place_on_one(const placement_view *view, const shape *wanted, placement *found)
{
    node_walk walk = walk_from(view, wanted, wanted->units);
    if (!walk_next(&walk))
        return false;
    bool shares = view->in_use_since && view->in_use_since[walk.node] != NEVER;
    node_options_put(view, wanted, shares ? longest_in_use(walk) : fullest(walk), wanted->units,
                     found);
    return true;
}

static bool place_on_last(const placement_view *view, const shape *wanted, placement *found)
{
    node_id best = NONE;
    for (node_id id = view->free->nodes.count - 1; id >= 0; id--) {
        bool avoided = view_avoids(view, id);
        if ((avoided && best != NONE) || view_room_now(view, wanted, id) < wanted->units)
            continue;
        best = id;
        if (!avoided)
            break;
    }
    if (best != NONE)
        node_options_put(view, wanted, best, wanted->units, found);
    return best != NONE;
}

/* The useful nodes, fullest first, until there are enough that could each hold the most. */
static node_options gather_options(const placement_view *view, const shape *wanted)
{
    node_options options = {0};
    int ample = 0;
    node_walk walk = walk_from(view, wanted, wanted->min_per_node);
    while ((ample < wanted->nodes || walk.level == TOP_LEVEL) && walk_next(&walk)) {
        int room = min_int(walk.room, wanted->max_per_node);
        ample += room == wanted->max_per_node;
        ARRAY_PUSH(&options,
                   (node_option){walk.node, room, view->free->nodes.items[walk.node].gpus});
    }
    if (view->free->population[TOP_LEVEL] > 1)
        ARRAY_SORT(&options, node_options_fullest_first);
    return options;
}

bool placement_find(const placement_view *view, const shape *wanted, placement *found)
{
    found->count = 0;
    if (wanted->gpus > view->free->free_gpus)
        return false;
    if (wanted->nodes == 1 && view->last_fit)
        return place_on_last(view, wanted, found);
    if (wanted->nodes == 1 && !wanted->in_topology)
        return place_on_one(view, wanted, found);
    if (wanted->gpus && free_list_nodes_with(view->free, wanted->min_per_node) < wanted->nodes)
        return false;
    if (wanted->in_topology)
        return block_placement_find(view, wanted, found);
    node_options options = gather_options(view, wanted);
    bool fits = node_options_divide(view, wanted, &options, found);
    ARRAY_FREE(&options);
    return fits;
}

static int highest_rank(const node_ranks *ranks, const placement *where)
{
    int highest = 0;
    ARRAY_EACH (part, where)
        highest = max_int(highest, node_rank(ranks, part->node));
    return highest;
}

void placement_improve(const placement_view *view, const node_ranks *ranks, const shape *wanted,
                       placement *found)
{
    placement_view lower = *view;
    lower.ranks = ranks;
    placement better = {0};
    while ((lower.max_rank = highest_rank(ranks, found) - 1) >= 0 &&
           placement_find(&lower, wanted, &better))
        placement_assign(found, &better);
    ARRAY_FREE(&better);
}

bool placement_fits(const placement_view *view, const shape *wanted)
{
    /* Choosing the nodes within the blocks is most of the work, and here it cannot fail. */
    if (wanted->in_topology && wanted->nodes > 1 && wanted->min_per_node == wanted->max_per_node)
        return wanted->gpus <= view->free->free_gpus && block_placement_fits(view, wanted);
    placement found = {0};
    bool fits = placement_find(view, wanted, &found);
    ARRAY_FREE(&found);
    return fits;
}

void placement_widen(const cluster *site, const shape *wanted, placement *where)
{
    if (wanted->rules.exclusive)
        block_placement_fill(site, where);
}

bool placement_is_free(const placement_view *view, const shape *wanted, const placement *where)
{
    ARRAY_EACH (part, where) {
        const free_node *entry = &view->free->nodes.items[part->node];
        resources available = view_usable(view, part->node, entry->free);
        if (!entry->open || !resources_cover(&available, &part->amount))
            return false;
        block_id block = topology_block_of(&view->free->site->topology, part->node);
        if (wanted->rules.exclusive && !block_is_empty(view, block))
            return false;
    }
    return true;
}

int placement_next_need(const placement_view *view, const shape *wanted)
{
    if (wanted->min_per_node == wanted->max_per_node)
        return wanted->max_per_node;
    int missing = wanted->even ? wanted->units % wanted->nodes : wanted->nodes - 1;
    for (node_walk walk = walk_from(view, wanted, wanted->max_per_node);
         missing > 0 && walk_next(&walk);)
        missing--;
    return missing > 0 ? wanted->max_per_node : wanted->min_per_node;
}
