/* The search has three steps.
 *
 * - Find the nodes that would be of use if all their candidates left, and price each by its
 *   *clearing*: the cheapest set of candidates that makes enough room on it.
 * - Clear nodes in order of price, giving the victims' resources to the free list, until the shape
 *   can be placed.
 * - Put the victims back one at a time, the costliest first, and reprieve each without which the
 *   shape still fits. */
#include "methods/placement/victims.h"

#include "base/arithmetic.h"

enum { MAX_NODES_PLACED_AGAIN = 1024 };

typedef struct {
    victim_search *search;
    free_list *free;
    const placement_view *view;
    const shape *wanted;
} search_context;

void victim_search_free(victim_search *self)
{
    ARRAY_FREE(&self->candidates);
    ARRAY_FREE(&self->allowances);
    ARRAY_FREE(&self->parts);
    ARRAY_FREE(&self->clearing);
    ARRAY_FREE(&self->clearable);
    ARRAY_FREE(&self->clearable_of_node);
    ARRAY_FREE(&self->gpus_on_node);
}

static bool within_allowance(const victim_search *search, const victim_candidate *each)
{
    return each->allowance == NONE || search->allowances.items[each->allowance] >= each->threshold;
}

static void charge(victim_search *search, const victim_candidate *each, int times)
{
    if (each->allowance != NONE)
        search->allowances.items[each->allowance] -= times * each->charge;
}

static void set_chosen(const search_context *self, const victim_candidate *which, bool chosen)
{
    victim_candidate *candidates = self->search->candidates.items;
    candidates[which - candidates].chosen = chosen;
    charge(self->search, which, chosen ? 1 : -1);
    if (chosen)
        free_list_give(self->free, which->where);
    else
        free_list_take(self->free, which->where);
}

static void add_part(const search_context *self, const victim_candidate *whole, const portion *part)
{
    victim_search *search = self->search;
    int *index = &search->clearable_of_node.items[part->node];
    if (*index == NONE) {
        *index = search->clearable.count;
        ARRAY_PUSH(&search->clearable,
                   (clearable_node){.node = part->node,
                                    .first_part = NONE,
                                    .reach = self->free->nodes.items[part->node].free});
    }
    clearable_node *target = &search->clearable.items[*index];
    resources_add(&target->reach, &part->amount);
    ARRAY_PUSH(&search->parts, (candidate_part){whole, &part->amount, target->first_part});
    target->first_part = search->parts.count - 1;
}

static bool has_gpus_in_reach(const search_context *self, node_id which)
{
    int in_reach = self->free->nodes.items[which].gpus + self->search->gpus_on_node.items[which];
    return self->wanted->gpus == 0 || in_reach >= self->wanted->min_per_node ||
           self->wanted->rules.exclusive;
}

/* Most searches fail because no node has enough GPUs in reach. Counting those first keeps the full
 * calculation to the few nodes that have. */
static void add_promising_parts(const search_context *self)
{
    victim_search *search = self->search;
    int *gpus_on_node = search->gpus_on_node.items;
    bool promising = false;
    ARRAY_EACH (whole, &search->candidates) {
        ARRAY_EACH (part, whole->where) {
            gpus_on_node[part->node] += resources_gpus(&part->amount);
            promising |= has_gpus_in_reach(self, part->node);
        }
    }
    for (int i = 0; promising && i < search->candidates.count; i++)
        ARRAY_EACH (part, search->candidates.items[i].where)
            if (has_gpus_in_reach(self, part->node))
                add_part(self, &search->candidates.items[i], part);
    ARRAY_EACH (whole, &search->candidates)
        ARRAY_EACH (part, whole->where)
            gpus_on_node[part->node] = 0;
}

/* An exclusive job needs every node of a block empty, even one that it could not use. */
static bool is_worth_clearing(const search_context *self, const clearable_node *target)
{
    if (self->wanted->rules.exclusive)
        return free_list_is_whole(self->free, target->node, &target->reach);
    return self->free->nodes.items[target->node].open &&
           view_room(self->view, self->wanted, target->node, target->reach) >=
               self->wanted->min_per_node;
}

/* Lists the nodes that would be of use to the shape if all their candidates left. */
static void find_clearable_nodes(const search_context *self)
{
    victim_search *search = self->search;
    search->parts.count = search->clearable.count = 0;
    ARRAY_PAD(&search->clearable_of_node, self->free->nodes.count, NONE);
    ARRAY_PAD(&search->gpus_on_node, self->free->nodes.count, 0);
    add_promising_parts(self);
    int kept = 0;
    ARRAY_EACH (each, &search->clearable) {
        search->clearable_of_node.items[each->node] = NONE;
        if (is_worth_clearing(self, each))
            search->clearable.items[kept++] = *each;
    }
    search->clearable.count = kept;
}

static int compare_cheapest_first(const victim_candidate *a, const victim_candidate *b)
{
    if (a->cost != b->cost)
        return compare_i64(a->cost, b->cost);
    return a->tie_break != b->tie_break ? compare_i64(a->tie_break, b->tie_break)
                                        : compare_i64(a->owner, b->owner);
}

static int compare_parts(const void *a, const void *b)
{
    return compare_cheapest_first(((const candidate_part *)a)->whole,
                                  ((const candidate_part *)b)->whole);
}

/* A victim on several nodes serves a job on several nodes more than once. */
static int64_t cost_on_one_node(const search_context *self, const victim_candidate *each)
{
    return each->cost / min_int(each->where->count, self->wanted->nodes);
}

static int room_with(const search_context *self, const clearable_node *target, resources free,
                     int need)
{
    return min_int(view_room(self->view, self->wanted, target->node, free), need);
}

/* Keeps the cheapest parts of the clearing, as many as reach `need` or come closest, and then drops
 * any that the costlier ones have made needless. */
static void take_cheapest(const search_context *self, clearable_node *target, int need)
{
    victim_search *search = self->search;
    candidate_part *parts = search->clearing.items;
    resources free = self->free->nodes.items[target->node].free;
    int taken = 0;
    target->room = room_with(self, target, free, need);
    for (int i = 0; i < search->clearing.count && target->room < need; i++) {
        if (!within_allowance(search, parts[i].whole))
            continue;
        charge(search, parts[i].whole, 1);
        resources_add(&free, parts[i].amount);
        target->room = room_with(self, target, free, need);
        parts[taken++] = parts[i];
    }
    search->clearing.count = taken;
    for (int i = taken - 1; i >= 0; i--) {
        charge(search, parts[i].whole, -1);
        resources_subtract(&free, parts[i].amount);
        if (room_with(self, target, free, need) < target->room)
            resources_add(&free, parts[i].amount);
        else
            ARRAY_SWAP_REMOVE(&search->clearing, i);
    }
}

/* The cheapest part of the sorted clearing that is enough by itself, if there is one. */
static candidate_part cheapest_sufficient(const search_context *self, const clearable_node *target,
                                          int need)
{
    ARRAY_EACH (each, &self->search->clearing) {
        resources free = self->free->nodes.items[target->node].free;
        resources_add(&free, each->amount);
        if (room_with(self, target, free, need) == need)
            return *each;
    }
    return (candidate_part){0};
}

static void total_clearing(const search_context *self, clearable_node *target)
{
    target->cost = 0;
    target->tie_break = INT64_MIN;
    ARRAY_EACH (each, &self->search->clearing) {
        /* The 1 makes fewer victims cheaper than more, other things being equal. */
        target->cost += cost_on_one_node(self, each->whole) + 1;
        target->tie_break = max_i64(target->tie_break, each->whole->tie_break);
    }
}

/* Works out the cheapest way to bring a node up to `need`, and leaves it in `clearing`. */
static void plan_clearing(const search_context *self, clearable_node *target, int need)
{
    victim_search *search = self->search;
    search->clearing.count = 0;
    for (int i = target->first_part; i != NONE; i = search->parts.items[i].next) {
        candidate_part each = search->parts.items[i];
        if (!each.whole->chosen && within_allowance(search, each.whole))
            ARRAY_PUSH(&search->clearing, each);
    }
    if (self->wanted->rules.exclusive) {
        target->room = need;
        total_clearing(self, target);
        return;
    }
    ARRAY_SORT(&search->clearing, compare_parts);
    candidate_part single = cheapest_sufficient(self, target, need);
    take_cheapest(self, target, need);
    total_clearing(self, target);
    if (single.whole &&
        (target->room < need || cost_on_one_node(self, single.whole) < target->cost - 1)) {
        search->clearing.items[0] = single;
        search->clearing.count = 1;
        target->room = need;
        total_clearing(self, target);
    }
}

/* Prices the nodes from `first` on, and puts the best first. Fails if they cannot be enough. */
static bool price_nodes(const search_context *self, int first, int need)
{
    clearable_node *clearable = self->search->clearable.items + first;
    int count = self->search->clearable.count - first;
    for (int i = 0; i < count; i++)
        plan_clearing(self, &clearable[i], need);
    return clearable_nodes_order(self->view, self->wanted, clearable, count);
}

/* A job that spans blocks is tried only after whole batches. Any surplus is reprieved later. */
static bool is_mid_batch(const search_context *self, int next)
{
    const clearable_node *clearable = self->search->clearable.items;
    const topology *topo = &self->free->site->topology;
    return next > 0 && next < self->search->clearable.count && topo->kind == TOPOLOGY_BLOCK &&
           self->wanted->nodes > topo->sizes.items[0] && self->wanted->in_topology &&
           clearable[next].batch_price == clearable[next - 1].batch_price;
}

static bool clear_until_placed(const search_context *self, placement *found)
{
    victim_search *search = self->search;
    int priced_for = 0;
    for (int i = 0; is_mid_batch(self, i) || !placement_find(self->view, self->wanted, found);
         i++) {
        if (i == search->clearable.count)
            return false;
        int need = placement_next_need(self->view, self->wanted);
        if (need != priced_for && !price_nodes(self, i, need))
            return false;
        priced_for = need;
        /* Earlier clearings may have freed part of this node, or used up an allowance. */
        clearable_node *target = &search->clearable.items[i];
        plan_clearing(self, target, need);
        if (target->room >= self->wanted->min_per_node)
            ARRAY_EACH (each, &search->clearing)
                if (within_allowance(search, each->whole) || !self->wanted->rules.exclusive)
                    set_chosen(self, each->whole, true);
    }
    return true;
}

static void reprieve_unneeded(const search_context *self, placement *found)
{
    victim_search *search = self->search;
    search->clearing.count = 0;
    ARRAY_EACH (each, &search->candidates)
        if (each->chosen)
            ARRAY_PUSH(&search->clearing, (candidate_part){.whole = each});
    ARRAY_SORT(&search->clearing, compare_parts);
    /* Placing a huge job afresh for each of its victims would cost too much, so it stays put. */
    bool may_move = search->clearing.count * self->wanted->nodes <= MAX_NODES_PLACED_AGAIN;
    for (int i = search->clearing.count - 1; i >= 0; i--) {
        const victim_candidate *each = search->clearing.items[i].whole;
        set_chosen(self, each, false);
        if (may_move ? !placement_find(self->view, self->wanted, found)
                     : !placement_is_free(self->view, self->wanted, found))
            set_chosen(self, each, true);
    }
    if (may_move)
        placement_find(self->view, self->wanted, found);
}

bool victims_choose(victim_search *self, free_list *free, const placement_view *view,
                    const shape *wanted, placement *found)
{
    search_context state = {self, free, view, wanted};
    find_clearable_nodes(&state);
    int useful_already = free_list_nodes_with(free, least_gpus_on_a_node(wanted));
    if (self->clearable.count + useful_already < wanted->nodes)
        return false;
    bool placed = clear_until_placed(&state, found);
    if (placed)
        reprieve_unneeded(&state, found);
    ARRAY_EACH (each, &self->candidates) {
        if (!each->chosen)
            continue;
        set_chosen(&state, each, false);
        each->chosen = placed;
    }
    return placed;
}
