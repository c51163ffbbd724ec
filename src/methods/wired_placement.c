#include "methods/wired_placement.h"

#include <limits.h>

#include "methods/blocks.h"
#include "methods/node_options.h"

static const int_array *members_of(const view *sight, block_id block)
{
    return &sight->vacancy->site->wiring.blocks.items[block];
}

bool wired_block_is_empty(const view *sight, block_id block)
{
    if (block == NONE)
        return true;
    ARRAY_EACH (id, members_of(sight, block)) {
        resources usable = view_usable(sight, *id, sight->vacancy->nodes.items[*id].free);
        if (!vacancy_is_whole(sight->vacancy, *id, &usable))
            return false;
    }
    return true;
}

static bool is_open_to(const view *sight, const shape *wanted, block_id block)
{
    return !wanted->rules.exclusive || wired_block_is_empty(sight, block);
}

static node_id fullest_node_in(const view *sight, const shape *wanted, block_id block)
{
    const node_vacancy *nodes = sight->vacancy->nodes.items;
    node_id best = NONE;
    ARRAY_EACH (id, members_of(sight, block))
        if (nodes[*id].gpus >= wanted->gpus &&
            (best == NONE || nodes[*id].gpus < nodes[best].gpus) &&
            view_room_now(sight, wanted, *id) >= wanted->units)
            best = *id;
    return best;
}

/* The fullest node of the fullest block. As in Slurm, ties between blocks go to the last. */
static bool place_on_one(const view *sight, const shape *wanted, placement *found)
{
    const int_array *block_gpus = &sight->vacancy->block_gpus;
    const int *with_room = vacancy_block_nodes_with(sight->vacancy, wanted->gpus);
    node_id best = NONE;
    int fewest = INT_MAX;
    for (block_id block = block_gpus->count - 1; block >= 0 && fewest > wanted->gpus; block--) {
        int free = block_gpus->items[block];
        if (with_room[block] == 0 || free >= fewest)
            continue;
        node_id fullest = fullest_node_in(sight, wanted, block);
        if (fullest != NONE && is_open_to(sight, wanted, block)) {
            best = fullest;
            fewest = free;
        }
    }
    if (best != NONE)
        node_options_put(sight, wanted, best, wanted->units, found);
    return best != NONE;
}

/* Counts up to `most_lesser` nodes that could not hold the most that the shape puts on one. */
static int useful_nodes_in(const view *sight, const shape *wanted, block_id block, int most_lesser)
{
    int ample = 0;
    int lesser = 0;
    ARRAY_EACH (id, members_of(sight, block)) {
        int room = view_room_now(sight, wanted, *id);
        ample += room >= wanted->most_per_node;
        lesser += room < wanted->most_per_node && room >= wanted->least_per_node;
    }
    return ample + min_int(lesser, most_lesser);
}

static const int *most_useful_by_block(const view *sight, const shape *wanted)
{
    return vacancy_block_nodes_with(sight->vacancy, wanted->gpus ? wanted->least_per_node : 0);
}

/* Whether nothing but free GPUs decides which of a block's nodes are useful. */
static bool is_counted_exactly(const view *sight, const shape *wanted, block_id block)
{
    if (!wanted->plain || wanted->least_per_node != wanted->most_per_node ||
        wanted->most_per_node > BLOCK_LEVELS)
        return false;
    if (sight->claims && sight->claims->holds.count > 0)
        ARRAY_EACH (id, members_of(sight, block))
            if (sight->claims->first_hold.items[*id] != NONE)
                return false;
    return true;
}

static block_stocks take_stock(const view *sight, const shape *wanted, int most_lesser)
{
    const topology *wiring = &sight->vacancy->site->wiring;
    const int *at_most = most_useful_by_block(sight, wanted);
    int least = blocks_least_useful(wiring, wanted->nodes, wanted->rules);
    bool one_block = least == wanted->nodes;
    block_stocks stocks = {0};
    for (block_id block = wiring->blocks.count - 1; block >= 0; block--) {
        if (at_most[block] < least)
            continue;
        int useful = is_counted_exactly(sight, wanted, block)
                         ? at_most[block]
                         : useful_nodes_in(sight, wanted, block, most_lesser);
        if (useful >= least && is_open_to(sight, wanted, block))
            ARRAY_PUSH(&stocks, (block_stock){.block = block, .free = useful});
        /* Ties go to the last block, so nothing can better a perfect fit. */
        if (one_block && useful == least && !wanted->rules.exclusive)
            break;
    }
    for (int i = 0; i < stocks.count / 2; i++) {
        block_stock earlier = stocks.items[stocks.count - 1 - i];
        stocks.items[stocks.count - 1 - i] = stocks.items[i];
        stocks.items[i] = earlier;
    }
    return stocks;
}

/* Adds the roomiest nodes of a block, as many as the job takes there; or all of them, to choose
 * among, if it takes from no other block. */
static void add_options(const view *sight, const shape *wanted, block_stock stock,
                        node_options *options)
{
    int first = options->count;
    ARRAY_EACH (id, members_of(sight, stock.block)) {
        int room = min_int(view_room_now(sight, wanted, *id), wanted->most_per_node);
        if (room >= wanted->least_per_node)
            ARRAY_PUSH(options, (node_option){*id, room, sight->vacancy->nodes.items[*id].gpus});
    }
    array_sort(options->items + first, options->count - first, sizeof(node_option),
               node_options_roomiest_first);
    if (stock.taken < wanted->nodes)
        options->count = first + stock.taken;
}

static bool place_in_blocks(const view *sight, const shape *wanted, int most_lesser,
                            placement *found)
{
    block_stocks stocks = take_stock(sight, wanted, most_lesser);
    bool fits = blocks_choose(&sight->vacancy->site->wiring, &stocks, wanted->nodes, wanted->rules);
    node_options options = {0};
    for (int i = 0; fits && i < stocks.count; i++)
        if (stocks.items[i].taken > 0)
            add_options(sight, wanted, stocks.items[i], &options);
    ARRAY_SORT(&options, node_options_fullest_first);
    fits = fits && node_options_divide(sight, wanted, &options, found);
    ARRAY_FREE(&options);
    ARRAY_FREE(&stocks);
    return fits;
}

/* A quick test that spares counting nodes. With one level, a job that is not cut into segments must
 * find its nodes in the few roomiest blocks. */
static bool roomiest_blocks_have_enough(const view *sight, const shape *wanted)
{
    enum { MOST_COUNTED = 64 };
    const topology *wiring = &sight->vacancy->site->wiring;
    if (wiring->kind != TOPOLOGY_BLOCK || wanted->rules.segment ||
        wanted->nodes <= wiring->sizes.items[0] ||
        (wiring->sizes.count > 1 && wanted->nodes > wiring->sizes.items[1]))
        return true;
    int blocks_with[MOST_COUNTED + 1] = {0};
    const int *at_most = most_useful_by_block(sight, wanted);
    for (block_id block = 0; block < wiring->blocks.count; block++)
        if (at_most[block] > 0)
            blocks_with[min_int(at_most[block], MOST_COUNTED)]++;
    int allowed = (int)divide_up(wanted->nodes, wiring->sizes.items[0]);
    int found = 0;
    for (int nodes = MOST_COUNTED; nodes > 0 && allowed > 0; nodes--) {
        int taken = min_int(blocks_with[nodes], allowed);
        found += taken * nodes;
        allowed -= taken;
    }
    return blocks_with[MOST_COUNTED] > 0 || found >= wanted->nodes;
}

bool wired_placement_find(const view *sight, const shape *wanted, placement *found)
{
    if (wanted->nodes == 1)
        return place_on_one(sight, wanted, found);
    if (!roomiest_blocks_have_enough(sight, wanted))
        return false;
    if (wanted->least_per_node == wanted->most_per_node)
        return place_in_blocks(sight, wanted, 0, found);
    /* Block rules count nodes as equals. Which of the lesser ones to count is found by trial. */
    int likely = wanted->even ? wanted->nodes - wanted->units % wanted->nodes : 1;
    return place_in_blocks(sight, wanted, likely, found) ||
           place_in_blocks(sight, wanted, 0, found) ||
           place_in_blocks(sight, wanted, wanted->nodes, found);
}

void wired_placement_fill_blocks(const cluster *site, placement *where)
{
    const topology *wiring = &site->wiring;
    uint64_t *touched = memory_zeroed((size_t)bits_words(wiring->blocks.count), sizeof *touched);
    placement filled = {0};
    ARRAY_EACH (part, where) {
        block_id block = topology_block_of(wiring, part->node);
        if (block == NONE)
            ARRAY_PUSH(&filled, *part);
        if (block == NONE || bits_test(touched, block))
            continue;
        bits_set(touched, block);
        ARRAY_EACH (id, &wiring->blocks.items[block])
            ARRAY_PUSH(&filled, (portion){*id, site->nodes.items[*id].capacity});
    }
    ARRAY_SORT(&filled, portions_by_node);
    ARRAY_FREE(where);
    *where = filled;
    free(touched);
}
