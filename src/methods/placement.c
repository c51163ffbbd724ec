#include "methods/placement.h"

#include <assert.h>

#include "base/arithmetic.h"

/* Walks the nodes that may have room for `least` units, from the fullest to the emptiest. */
typedef struct {
    const view *sight;
    const shape *wanted;
    int least;
    int level;
    node_id node;
    int room; /* on `node` */
} node_walk;

typedef struct {
    node_id node;
    int room;
    int free_gpus;
} option;

typedef ARRAY(option) option_list;

static resources usable(const view *sight, node_id where, resources free)
{
    if (sight->claims)
        timeline_restrict(sight->claims, where, sight->stay, &free);
    return free;
}

int placement_room(const view *sight, const shape *wanted, node_id where, resources free)
{
    resources available = usable(sight, where, free);
    return shape_room(wanted, sight->vacancy->site, where, &available);
}

static node_walk walk_from(const view *sight, const shape *wanted, int least)
{
    int level = vacancy_level_from(sight->vacancy, wanted->gpus ? min_int(least, TOP_LEVEL) : 0);
    return (node_walk){sight, wanted, least, level, NONE, 0};
}

static bool walk_on(node_walk *walk)
{
    const vacancy *free = walk->sight->vacancy;
    while (walk->level != NONE) {
        walk->node =
            vacancy_node_from(free, walk->level, walk->node + 1, walk->wanted->allowed.nodes);
        if (walk->node == NONE) {
            walk->level = vacancy_level_from(free, walk->level + 1);
            continue;
        }
        walk->room = placement_room(walk->sight, walk->wanted, walk->node,
                                    free->nodes.items[walk->node].free);
        if (walk->room >= walk->least)
            return true;
    }
    return false;
}

static void put(const view *sight, const shape *wanted, node_id where, int units, placement *found)
{
    resources available = usable(sight, where, sight->vacancy->nodes.items[where].free);
    ARRAY_PUSH(found, shape_portion(wanted, sight->vacancy->site, where, &available, units));
}

static bool place_on_one(const view *sight, const shape *wanted, placement *found)
{
    const node_vacancy *nodes = sight->vacancy->nodes.items;
    node_id best = NONE;
    for (node_walk walk = walk_from(sight, wanted, wanted->units); walk_on(&walk);) {
        if (best == NONE || nodes[walk.node].gpus < nodes[best].gpus)
            best = walk.node;
        /* Only the top level holds nodes that differ in their free GPUs. */
        if (walk.level != TOP_LEVEL)
            break;
    }
    if (best != NONE)
        put(sight, wanted, best, wanted->units, found);
    return best != NONE;
}

static int compare_fullest_first(const void *left, const void *right)
{
    const option *a = left;
    const option *b = right;
    return a->free_gpus != b->free_gpus ? compare_i64(a->free_gpus, b->free_gpus)
                                        : compare_i64(a->node, b->node);
}

static int compare_roomiest_first(const void *left, const void *right)
{
    const option *a = left;
    const option *b = right;
    return a->room != b->room ? compare_i64(b->room, a->room) : compare_fullest_first(a, b);
}

/* The useful nodes, fullest first, until there are enough that could each hold the most. */
static option_list gather_options(const view *sight, const shape *wanted)
{
    option_list options = {0};
    int ample = 0;
    node_walk walk = walk_from(sight, wanted, wanted->least_per_node);
    while ((ample < wanted->nodes || walk.level == TOP_LEVEL) && walk_on(&walk)) {
        int room = min_int(walk.room, wanted->most_per_node);
        ample += room == wanted->most_per_node;
        ARRAY_PUSH(&options,
                   (option){walk.node, room, sight->vacancy->nodes.items[walk.node].gpus});
    }
    if (sight->vacancy->population[TOP_LEVEL] > 1)
        ARRAY_SORT(&options, compare_fullest_first);
    return options;
}

static bool place_evenly(const view *sight, const shape *wanted, option_list *options,
                         placement *found)
{
    int fuller = wanted->units % wanted->nodes;
    int plain = wanted->nodes - fuller;
    ARRAY_EACH (each, options) {
        if (fuller > 0 && each->room == wanted->most_per_node) {
            put(sight, wanted, each->node, wanted->most_per_node, found);
            fuller--;
        } else if (plain > 0) {
            put(sight, wanted, each->node, wanted->least_per_node, found);
            plain--;
        }
    }
    return found->count == wanted->nodes;
}

/* Fills the roomiest nodes, and puts what is left over on the fullest node that can hold it. */
static bool place_tightly(const view *sight, const shape *wanted, option_list *options,
                          placement *found)
{
    assert(wanted->nodes > 0);
    if (options->count < wanted->nodes)
        return false;
    ARRAY_SORT(options, compare_roomiest_first);
    int left = wanted->units;
    for (int i = 0; i < wanted->nodes - 1; i++) {
        put(sight, wanted, options->items[i].node, options->items[i].room, found);
        left -= options->items[i].room;
    }
    const option *last = NULL;
    for (int i = wanted->nodes - 1; i < options->count && options->items[i].room >= left; i++)
        if (!last || compare_fullest_first(&options->items[i], last) < 0)
            last = &options->items[i];
    if (last)
        put(sight, wanted, last->node, left, found);
    return last != NULL;
}

static int compare_by_node(const void *a, const void *b)
{
    return compare_i64(((const portion *)a)->node, ((const portion *)b)->node);
}

bool placement_find(const view *sight, const shape *wanted, placement *found)
{
    found->count = 0;
    if (wanted->gpus > sight->vacancy->free_gpus)
        return false;
    if (wanted->nodes == 1)
        return place_on_one(sight, wanted, found);
    if (wanted->gpus && vacancy_nodes_with(sight->vacancy, wanted->least_per_node) < wanted->nodes)
        return false;
    option_list options = gather_options(sight, wanted);
    bool fits = wanted->even ? place_evenly(sight, wanted, &options, found)
                             : place_tightly(sight, wanted, &options, found);
    ARRAY_FREE(&options);
    if (fits)
        ARRAY_SORT(found, compare_by_node);
    return fits;
}

static bool covers(const resources *available, const resources *needed)
{
    for (int bank = 0; bank < NODE_BANKS; bank++)
        if (needed->gpus[bank] > max_int(available->gpus[bank], 0))
            return false;
    return needed->cpus <= max_int(available->cpus, 0) &&
           needed->memory_mib <= max_int(available->memory_mib, 0);
}

bool placement_is_free(const view *sight, const placement *where)
{
    ARRAY_EACH (part, where) {
        const node_vacancy *entry = &sight->vacancy->nodes.items[part->node];
        resources available = usable(sight, part->node, entry->free);
        if (!entry->open || !covers(&available, &part->amount))
            return false;
    }
    return true;
}

int placement_next_need(const view *sight, const shape *wanted)
{
    if (wanted->least_per_node == wanted->most_per_node)
        return wanted->most_per_node;
    int missing = wanted->even ? wanted->units % wanted->nodes : wanted->nodes - 1;
    for (node_walk walk = walk_from(sight, wanted, wanted->most_per_node);
         missing > 0 && walk_on(&walk);)
        missing--;
    return missing > 0 ? wanted->most_per_node : wanted->least_per_node;
}
