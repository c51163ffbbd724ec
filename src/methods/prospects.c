#include "methods/prospects.h"

#include "methods/blocks.h"

/* Added to the price of a batch that is unlikely to be enough, so that it is tried last. */
static const int64_t LONG_SHOT = INT64_MAX / 2;

static int compare_best_first(const void *left, const void *right)
{
    const prospect *a = left;
    const prospect *b = right;
    if (a->room != b->room)
        return compare_i64(b->room, a->room);
    if (a->cost != b->cost)
        return compare_i64(a->cost, b->cost);
    return a->reluctance != b->reluctance ? compare_i64(a->reluctance, b->reluctance)
                                          : compare_i64(a->node, b->node);
}

/* While prospects are sorted by block, `batch_price` holds the block. */
static int compare_batches(const void *left, const void *right)
{
    const prospect *a = left;
    const prospect *b = right;
    return a->batch_price != b->batch_price ? compare_i64(a->batch_price, b->batch_price)
                                            : compare_best_first(a, b);
}

/* One block's prospects, best first. */
typedef struct {
    block_id block;
    prospect *prospects;
    int count;
} block_prospects;

/* Gives some prospects of a block one price: what they cost for each node that the job gains. The
 * block breaks ties, so that equal batches are not cleared by halves. */
static void price_batch(const view *sight, block_prospects batch, int gain, bool long_shot)
{
    int blocks = sight->vacancy->block_gpus.count;
    double cost = 0;
    for (int i = 0; i < batch.count; i++)
        cost += (double)batch.prospects[i].cost / gain;
    int64_t dearest = LONG_SHOT / blocks - 1;
    int64_t price = (cost < (double)dearest ? (int64_t)cost : dearest) * blocks + batch.block;
    for (int i = 0; i < batch.count; i++)
        batch.prospects[i].batch_price = price + (long_shot ? LONG_SHOT : 0);
}

/* The nodes of a block that the job could have without any victim. */
static int ready_in(const view *sight, const shape *wanted, block_id block, int need)
{
    int ready = 0;
    if (vacancy_block_nodes_with(sight->vacancy, wanted->gpus ? need : 0)[block] > 0)
        ARRAY_EACH (id, &sight->vacancy->site->wiring.blocks.items[block])
            ready += view_room_now(sight, wanted, *id) >= need;
    return ready;
}

static void price_block(const view *sight, const shape *wanted, block_prospects all)
{
    const topology *wiring = &sight->vacancy->site->wiring;
    int ready = ready_in(sight, wanted, all.block, wanted->most_per_node);
    int size = blocks_least_useful(wiring, wanted->nodes, wanted->rules);
    int together = wanted->rules.segment ? wanted->rules.segment : wanted->nodes;
    /* Those that need no victim are sorted first, and are among the ready. */
    while (all.count > 0 && all.prospects->cost == 0 &&
           all.prospects->room >= wanted->most_per_node) {
        price_batch(sight, (block_prospects){all.block, all.prospects++, 1}, 1, false);
        all.count--;
    }
    if (wanted->rules.exclusive || size < together) {
        int64_t blocks_allowed = divide_up(together, wiring->sizes.items[0]);
        int reach = max_int(ready + all.count, 1);
        price_batch(sight, all, wanted->rules.exclusive ? 1 : reach,
                    reach < divide_up(together, blocks_allowed));
        return;
    }
    for (int first = 0; first < all.count;) {
        int missing = size - (ready + first) % size;
        int count = min_int(missing, all.count - first);
        bool repeats = wanted->rules.spread && ready + first >= size;
        price_batch(sight, (block_prospects){all.block, all.prospects + first, count}, size,
                    count < missing || repeats);
        first += count;
    }
}

/* Prices every block's prospects, and says whether the blocks might then hold the job. */
static bool price_blocks(const view *sight, const shape *wanted, prospect *prospects, int count)
{
    const topology *wiring = &sight->vacancy->site->wiring;
    block_stocks stocks = {0};
    const int *may_be_ready =
        vacancy_block_nodes_with(sight->vacancy, wanted->gpus ? wanted->least_per_node : 0);
    int least = blocks_least_useful(wiring, wanted->nodes, wanted->rules);
    int next = 0;
    for (block_id block = 0; block < wiring->blocks.count; block++) {
        block_prospects own = {block, prospects + next, 0};
        int reach = may_be_ready[block];
        for (; next < count && topology_block_of(wiring, prospects[next].node) == block; next++) {
            own.count++;
            reach += view_room_now(sight, wanted, prospects[next].node) < wanted->least_per_node;
        }
        if (own.count > 0)
            price_block(sight, wanted, own);
        if (reach >= least)
            ARRAY_PUSH(&stocks, (block_stock){.block = block, .free = reach});
    }
    bool enough = blocks_choose(wiring, &stocks, wanted->nodes, wanted->rules);
    ARRAY_FREE(&stocks);
    return enough;
}

bool prospects_order(const view *sight, const shape *wanted, prospect *prospects, int count)
{
    const topology *wiring = &sight->vacancy->site->wiring;
    bool in_blocks = wanted->wired && wiring->kind == TOPOLOGY_BLOCK;
    if (!in_blocks || (wanted->nodes == 1 && !wanted->rules.exclusive)) {
        array_sort(prospects, count, sizeof *prospects, compare_best_first);
        return true;
    }
    for (int i = 0; i < count; i++)
        prospects[i].batch_price = (unsigned)topology_block_of(wiring, prospects[i].node);
    array_sort(prospects, count, sizeof *prospects, compare_batches);
    if (!price_blocks(sight, wanted, prospects, count))
        return false;
    array_sort(prospects, count, sizeof *prospects, compare_batches);
    return true;
}
