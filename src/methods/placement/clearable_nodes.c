/* Without blocks, nodes are simply cleared from the cheapest up. With them, a node is of no use
 * until enough others in its block are free too. So each block's nodes are cut into batches, each
 * of which completes one segment, and every node of a batch gets the batch's cost for each node
 * gained. Sorting by that price keeps a batch together. */
#include "methods/placement/clearable_nodes.h"

#include "methods/placement/blocks.h"

/* Added to the price of a batch that is unlikely to be enough, so that it is tried last. */
static const int64_t UNLIKELY_PENALTY = INT64_MAX / 2;

static int compare_best_first(const void *left, const void *right)
{
    const clearable_node *a = left;
    const clearable_node *b = right;
    if (a->room != b->room)
        return compare_i64(b->room, a->room);
    if (a->cost != b->cost)
        return compare_i64(a->cost, b->cost);
    return a->tie_break != b->tie_break ? compare_i64(a->tie_break, b->tie_break)
                                        : compare_i64(a->node, b->node);
}

/* While nodes are sorted by block, `batch_price` holds the block. */
static int compare_batches(const void *left, const void *right)
{
    const clearable_node *a = left;
    const clearable_node *b = right;
    return a->batch_price != b->batch_price ? compare_i64(a->batch_price, b->batch_price)
                                            : compare_best_first(a, b);
}

/* One block's clearable nodes, best first. */
typedef struct {
    block_id block;
    clearable_node *clearable;
    int count;
} clearable_block;

/* Gives some nodes of a block one price: what they cost for each node that the job gains. The block
 * breaks ties, so that equal batches are not cleared by halves. */
static void price_batch(const placement_view *view, clearable_block batch, int gain, bool unlikely)
{
    int blocks = view->free->block_gpus.count;
    double cost = 0;
    for (int i = 0; i < batch.count; i++)
        cost += (double)batch.clearable[i].cost / gain;
    int64_t max_price = UNLIKELY_PENALTY / blocks - 1;
    int64_t price = (cost < (double)max_price ? (int64_t)cost : max_price) * blocks + batch.block;
    for (int i = 0; i < batch.count; i++)
        batch.clearable[i].batch_price = price + (unlikely ? UNLIKELY_PENALTY : 0);
}

/* The nodes of a block that the job could have without any victim. */
static int ready_in(const placement_view *view, const shape *wanted, block_id block, int need)
{
    int ready = 0;
    if (free_list_block_nodes_with(view->free, wanted->gpus ? need : 0)[block] > 0)
        ARRAY_EACH (id, &view->free->site->topology.blocks.items[block])
            ready += view_room_now(view, wanted, *id) >= need;
    return ready;
}

static void price_block(const placement_view *view, const shape *wanted, clearable_block all)
{
    const topology *topo = &view->free->site->topology;
    int ready = ready_in(view, wanted, all.block, wanted->max_per_node);
    int size = blocks_min_useful(topo, wanted->nodes, wanted->rules);
    int together = wanted->rules.segment ? wanted->rules.segment : wanted->nodes;
    /* Those that need no victim are sorted first, and are among the ready. */
    while (all.count > 0 && all.clearable->cost == 0 &&
           all.clearable->room >= wanted->max_per_node) {
        price_batch(view, (clearable_block){all.block, all.clearable++, 1}, 1, false);
        all.count--;
    }
    if (wanted->rules.exclusive || size < together) {
        int64_t blocks_allowed = divide_up(together, topo->sizes.items[0]);
        int reach = max_int(ready + all.count, 1);
        price_batch(view, all, wanted->rules.exclusive ? 1 : reach,
                    reach < divide_up(together, blocks_allowed));
        return;
    }
    for (int first = 0; first < all.count;) {
        int missing = size - (ready + first) % size;
        int count = min_int(missing, all.count - first);
        bool repeats = wanted->rules.spread && ready + first >= size;
        price_batch(view, (clearable_block){all.block, all.clearable + first, count}, size,
                    count < missing || repeats);
        first += count;
    }
}

/* Prices every block's nodes, and says whether the blocks might then hold the job. */
static bool price_blocks(const placement_view *view, const shape *wanted, clearable_node *clearable,
                         int count)
{
    const topology *topo = &view->free->site->topology;
    block_supplies supplies = {0};
    const int *may_be_ready = free_list_block_nodes_with(view->free, least_gpus_on_a_node(wanted));
    int min_useful = blocks_min_useful(topo, wanted->nodes, wanted->rules);
    int next = 0;
    for (block_id block = 0; block < topo->blocks.count; block++) {
        clearable_block own = {block, clearable + next, 0};
        int reach = may_be_ready[block];
        for (; next < count && topology_block_of(topo, clearable[next].node) == block; next++) {
            own.count++;
            reach += view_room_now(view, wanted, clearable[next].node) < wanted->min_per_node;
        }
        if (own.count > 0)
            price_block(view, wanted, own);
        if (reach >= min_useful)
            ARRAY_PUSH(&supplies, (block_supply){.block = block, .free = reach});
    }
    bool enough = blocks_choose(topo, &supplies, wanted->nodes, wanted->rules);
    ARRAY_FREE(&supplies);
    return enough;
}

bool clearable_nodes_order(const placement_view *view, const shape *wanted,
                           clearable_node *clearable, int count)
{
    const topology *topo = &view->free->site->topology;
    bool in_blocks = wanted->in_topology && topo->kind == TOPOLOGY_BLOCK;
    if (!in_blocks || (wanted->nodes == 1 && !wanted->rules.exclusive)) {
        array_sort(clearable, count, sizeof *clearable, compare_best_first);
        return true;
    }
    for (int i = 0; i < count; i++)
        clearable[i].batch_price = (unsigned)topology_block_of(topo, clearable[i].node);
    array_sort(clearable, count, sizeof *clearable, compare_batches);
    if (!price_blocks(view, wanted, clearable, count))
        return false;
    array_sort(clearable, count, sizeof *clearable, compare_batches);
    return true;
}
