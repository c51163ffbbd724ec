#include "base/ordered_set.h"

#include "base/arithmetic.h"
#include "base/random.h"

enum { LEFT, RIGHT };

/* Recomputes `lightest` for a subtree that has lost items, and says whether it changed. */
static bool reweigh(ordered_entry *entries, int item)
{
    ordered_entry *entry = &entries[item];
    int64_t before = entry->lightest;
    if (before == entry->weight)
        return false;
    entry->lightest = entry->weight;
    for (int side = LEFT; side <= RIGHT; side++)
        if (entry->child[side] != NONE)
            entry->lightest = min_i64(entry->lightest, entries[entry->child[side]].lightest);
    return entry->lightest != before;
}

static void reweigh_upwards(ordered_entry *entries, int item)
{
    while (item != NONE && reweigh(entries, item))
        item = entries[item].parent;
}

/* Hangs `successor`, which may be NONE, where `item` hangs now. */
static void replace(ordered_entry *entries, ordered_set *set, int item, int successor)
{
    int parent = entries[item].parent;
    if (parent == NONE)
        set->root = successor;
    else
        entries[parent].child[entries[parent].child[RIGHT] == item] = successor;
    if (successor != NONE)
        entries[successor].parent = parent;
}

static void rotate_above_parent(ordered_entry *entries, ordered_set *set, int item)
{
    int parent = entries[item].parent;
    int side = entries[parent].child[RIGHT] == item;
    int inner = entries[item].child[!side];
    replace(entries, set, parent, item);
    entries[parent].child[side] = inner;
    if (inner != NONE)
        entries[inner].parent = parent;
    entries[item].child[!side] = parent;
    entries[parent].parent = item;
    entries[item].lightest = entries[parent].lightest;
    reweigh(entries, parent);
}

/* Makes two items neighbours. Either may be NONE. */
static void thread(ordered_entry *entries, ordered_set *set, int previous, int next)
{
    if (previous == NONE)
        set->first = next;
    else
        entries[previous].neighbour[RIGHT] = next;
    if (next == NONE)
        set->last = previous;
    else
        entries[next].neighbour[LEFT] = previous;
}

static void attach_as_leaf(ordered_entry *entries, ordered_set *set, int item)
{
    ordered_entry *entry = &entries[item];
    int *link = &set->root;
    /* Queues and timers mostly grow at their ends, and the last item has no right child. */
    if (set->last != NONE && !sort_key_precedes(entry->key, entries[set->last].key)) {
        entry->parent = entry->neighbour[LEFT] = set->last;
        link = &entries[set->last].child[RIGHT];
        for (int above = set->last; above != NONE && entries[above].lightest > entry->weight;
             above = entries[above].parent)
            entries[above].lightest = entry->weight;
    }
    while (*link != NONE) {
        ordered_entry *above = &entries[*link];
        int side = sort_key_precedes(entry->key, above->key) ? LEFT : RIGHT;
        above->lightest = min_i64(above->lightest, entry->weight);
        entry->parent = entry->neighbour[!side] = *link;
        link = &above->child[side];
    }
    *link = item;
    thread(entries, set, entry->neighbour[LEFT], item);
    thread(entries, set, item, entry->neighbour[RIGHT]);
}

void ordered_insert(ordered_forest *forest, ordered_set *set, int item, sort_key key,
                    int64_t weight)
{
    while (forest->count <= item)
        ARRAY_PUSH(forest, (ordered_entry){0});
    ordered_entry *entries = forest->items;
    random_stream heights = {(uint64_t)key.minor << 24 ^ (uint64_t)item};
    entries[item] = (ordered_entry){
        .key = key,
        .weight = weight,
        .lightest = weight,
        .parent = NONE,
        .child = {NONE, NONE},
        .neighbour = {NONE, NONE},
        .height = (uint32_t)random_next(&heights),
    };
    attach_as_leaf(entries, set, item);
    while (entries[item].parent != NONE &&
           entries[entries[item].parent].height < entries[item].height)
        rotate_above_parent(entries, set, item);
}

void ordered_remove(ordered_forest *forest, ordered_set *set, int item)
{
    ordered_entry *entries = forest->items;
    const int *child = entries[item].child;
    while (child[LEFT] != NONE && child[RIGHT] != NONE) {
        int higher = entries[child[RIGHT]].height > entries[child[LEFT]].height;
        rotate_above_parent(entries, set, child[higher]);
    }
    replace(entries, set, item, child[child[LEFT] == NONE]);
    reweigh_upwards(entries, entries[item].parent);
    thread(entries, set, entries[item].neighbour[LEFT], entries[item].neighbour[RIGHT]);
}

int ordered_first_within(const ordered_forest *forest, const ordered_set *set, int64_t heaviest)
{
    const ordered_entry *entries = forest->items;
    int item = set->root;
    if (item == NONE || entries[item].lightest > heaviest)
        return NONE;
    for (;;) {
        int left = entries[item].child[LEFT];
        if (left != NONE && entries[left].lightest <= heaviest)
            item = left;
        else if (entries[item].weight <= heaviest)
            return item;
        else
            item = entries[item].child[RIGHT];
    }
}
