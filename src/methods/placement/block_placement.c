/* Placement under a topology has three steps. It counts the nodes of each block that have room for
 * the job, lets the block rules (blocks.c) say how many to take from each, and then divides the job
 * among the best nodes of those blocks. The free list's counts by block rule out most blocks
 * without a look at their nodes. */
#include "methods/placement/block_placement.h"

#include <limits.h>

#include "methods/placement/blocks.h"
#include "methods/placement/node_options.h"

static const int_array *members_of(const placement_view *view, block_id block)
{
    return &view->free->site->topology.blocks.items[block];
}

bool block_is_empty(const placement_view *view, block_id block)
{
    if (block == NONE)
        return true;
    ARRAY_EACH (id, members_of(view, block)) {
        resources usable = view_usable(view, *id, view->free->nodes.items[*id].free);
        if (!free_list_is_whole(view->free, *id, &usable))
            return false;
    }
    return true;
}

static bool is_open_to(const placement_view *view, const shape *wanted, block_id block)
{
    return !wanted->rules.exclusive || block_is_empty(view, block);
}

/* Walks the blocks that may have `least` nodes with so many GPUs free, from the last. */
typedef struct {
    const int *counts;
    int least;
    int left; /* to be visited */
    block_id block;
} block_walk;

static block_walk walk_blocks(const free_list *free, int gpus, int least)
{
    return (block_walk){free_list_block_nodes_with(free, gpus), least,
                        free_list_blocks_with(free, gpus, least), free->block_gpus.count};
}

/* On a full cluster few blocks have enough, so it skips them by runs of a fixed length, which a
 * compiler can test at once. */
static inline bool walk_next(block_walk *walk)
{
    enum { RUN = 16 };
    if (walk->left-- == 0)
        return false;
    const int *counts = walk->counts;
    block_id end = walk->block;
    for (; end >= RUN && counts[end - 1] < walk->least; end -= RUN) {
        int enough = 0;
        for (int i = 0; i < RUN; i++)
            enough |= counts[end - RUN + i] >= walk->least;
        if (enough)
            break;
    }
    while (counts[end - 1] < walk->least)
        end--;
    walk->block = end - 1;
    return true;
}

static node_id fullest_node_in(const placement_view *view, const shape *wanted, block_id block)
{
    const free_node *nodes = view->free->nodes.items;
    node_id best = NONE;
    ARRAY_EACH (id, members_of(view, block))
        if (nodes[*id].gpus >= wanted->gpus &&
            (best == NONE || nodes[*id].gpus < nodes[best].gpus) &&
            view_room_now(view, wanted, *id) >= wanted->units)
            best = *id;
    return best;
}

/* The fullest node of the fullest block. As in Slurm, ties between blocks go to the last. */
static bool place_on_one(const placement_view *view, const shape *wanted, placement *found)
{
    const int_array *block_gpus = &view->free->block_gpus;
    node_id best = NONE;
    int fewest = INT_MAX;
    for (block_walk walk = walk_blocks(view->free, wanted->gpus, 1); walk_next(&walk);) {
        block_id block = walk.block;
        int free = block_gpus->items[block];
        if (fewest <= wanted->gpus)
            break;
        if (free >= fewest)
            continue;
        node_id fullest = fullest_node_in(view, wanted, block);
        if (fullest != NONE && is_open_to(view, wanted, block)) {
            best = fullest;
            fewest = free;
        }
    }
    if (best != NONE)
        node_options_put(view, wanted, best, wanted->units, found);
    return best != NONE;
}

/* Counts the nodes that have room for the shape's larger part, and up to `max_lesser` of those that
 * have room only for its smaller part. */
static int useful_nodes_in(const placement_view *view, const shape *wanted, block_id block,
                           int max_lesser)
{
    int ample = 0;
    int lesser = 0;
    ARRAY_EACH (id, members_of(view, block)) {
        int room = view_room_now(view, wanted, *id);
        ample += room >= wanted->max_per_node;
        lesser += room < wanted->max_per_node && room >= wanted->min_per_node;
    }
    return ample + min_int(lesser, max_lesser);
}

/* Whether nothing but free GPUs decides which of a block's nodes are useful. */
static bool is_counted_exactly(const placement_view *view, const shape *wanted, block_id block)
{
    return wanted->plain && !view->ranks && wanted->min_per_node == wanted->max_per_node &&
           wanted->max_per_node <= BLOCK_LEVELS &&
           !(view->claims && timeline_touches(view->claims, block));
}

static block_supplies count_supplies(const placement_view *view, const shape *wanted,
                                     int max_lesser)
{
    const topology *topo = &view->free->site->topology;
    int least = blocks_min_useful(topo, wanted->nodes, wanted->rules);
    bool one_block = least == wanted->nodes;
    block_supplies supplies = {0};
    for (block_walk walk = walk_blocks(view->free, least_gpus_on_a_node(wanted), least);
         walk_next(&walk);) {
        block_id block = walk.block;
        int useful = is_counted_exactly(view, wanted, block)
                         ? walk.counts[block]
                         : useful_nodes_in(view, wanted, block, max_lesser);
        if (useful >= least && is_open_to(view, wanted, block))
            ARRAY_PUSH(&supplies, (block_supply){.block = block, .free = useful});
        /* Ties go to the last block, so nothing can better a perfect fit. */
        if (one_block && useful == least && !wanted->rules.exclusive)
            break;
    }
    for (int i = 0; i < supplies.count / 2; i++) {
        block_supply earlier = supplies.items[supplies.count - 1 - i];
        supplies.items[supplies.count - 1 - i] = supplies.items[i];
        supplies.items[i] = earlier;
    }
    return supplies;
}

/* Adds the roomiest nodes of a block, as many as the job takes there; or all of them, to choose
 * among, if it takes from no other block. */
static void add_options(const placement_view *view, const shape *wanted, block_supply supply,
                        node_options *options)
{
    int first = options->count;
    ARRAY_EACH (id, members_of(view, supply.block)) {
        int room = min_int(view_room_now(view, wanted, *id), wanted->max_per_node);
        if (room >= wanted->min_per_node)
            ARRAY_PUSH(options, (node_option){*id, room, view->free->nodes.items[*id].gpus});
    }
    array_sort(options->items + first, options->count - first, sizeof(node_option),
               node_options_roomiest_first);
    if (supply.taken < wanted->nodes)
        options->count = first + supply.taken;
}

static bool place_in_blocks(const placement_view *view, const shape *wanted, int max_lesser,
                            placement *found)
{
    block_supplies supplies = count_supplies(view, wanted, max_lesser);
    bool fits = blocks_choose(&view->free->site->topology, &supplies, wanted->nodes, wanted->rules);
    node_options options = {0};
    for (int i = 0; fits && i < supplies.count; i++)
        if (supplies.items[i].taken > 0)
            add_options(view, wanted, supplies.items[i], &options);
    ARRAY_SORT(&options, node_options_fullest_first);
    fits = fits && node_options_divide(view, wanted, &options, found);
    ARRAY_FREE(&options);
    ARRAY_FREE(&supplies);
    return fits;
}

/* A quick test that spares counting nodes. With one level, a job that is not cut into segments must
 * find its nodes in the few roomiest blocks. */
static bool roomiest_blocks_have_enough(const placement_view *view, const shape *wanted)
{
    const topology *topo = &view->free->site->topology;
    if (topo->kind != TOPOLOGY_BLOCK || wanted->rules.segment ||
        wanted->nodes <= topo->sizes.items[0] ||
        (topo->sizes.count > 1 && wanted->nodes > topo->sizes.items[1]))
        return true;
    int allowed = (int)divide_up(wanted->nodes, topo->sizes.items[0]);
    int found = 0;
    for (int nodes = 1; nodes <= view->free->largest_block; nodes++)
        found += min_int(free_list_blocks_with(view->free, least_gpus_on_a_node(wanted), nodes),
                         allowed);
    return found >= wanted->nodes;
}

bool block_placement_find(const placement_view *view, const shape *wanted, placement *found)
{
    if (wanted->nodes == 1)
        return place_on_one(view, wanted, found);
    if (!roomiest_blocks_have_enough(view, wanted))
        return false;
    if (wanted->min_per_node == wanted->max_per_node)
        return place_in_blocks(view, wanted, 0, found);
    /* Block rules count nodes as equals. Which of the lesser ones to count is found by trial. */
    int likely = wanted->even ? wanted->nodes - wanted->units % wanted->nodes : 1;
    return place_in_blocks(view, wanted, likely, found) ||
           place_in_blocks(view, wanted, 0, found) ||
           place_in_blocks(view, wanted, wanted->nodes, found);
}

bool block_placement_fits(const placement_view *view, const shape *wanted)
{
    if (!roomiest_blocks_have_enough(view, wanted))
        return false;
    block_supplies supplies = count_supplies(view, wanted, 0);
    bool fits = blocks_choose(&view->free->site->topology, &supplies, wanted->nodes, wanted->rules);
    ARRAY_FREE(&supplies);
    return fits;
}

void block_placement_fill(const cluster *site, placement *where)
{
    const topology *topo = &site->topology;
    uint64_t *touched = memory_zeroed((size_t)bits_words(topo->blocks.count), sizeof *touched);
    placement filled = {0};
    ARRAY_EACH (part, where) {
        block_id block = topology_block_of(topo, part->node);
        if (block == NONE)
            ARRAY_PUSH(&filled, *part);
        if (block == NONE || bits_test(touched, block))
            continue;
        bits_set(touched, block);
        ARRAY_EACH (id, &topo->blocks.items[block])
            ARRAY_PUSH(&filled, (portion){*id, site->nodes.items[*id].capacity});
    }
    ARRAY_SORT(&filled, portions_by_node);
    ARRAY_FREE(where);
    *where = filled;
    free(touched);
}
