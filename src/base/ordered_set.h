/* Sorted sets of small integers, for queues and timers of up to millions of items.
 *
 * Each item also has a weight, and a set finds its first item within a weight in logarithmic time.
 * Sets live in a forest, which has one entry for each item: so an item is in at most one of a
 * forest's sets, and copying the forest's array copies them all. A set is a treap whose entries are
 * also threaded in order, so that walking it costs no more than walking a list. */
#ifndef METE_BASE_ORDERED_SET_H
#define METE_BASE_ORDERED_SET_H

#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"

typedef struct {
    int64_t major, minor;
} sort_key;

typedef struct {
    sort_key key;
    int64_t weight;
    int64_t lightest; /* in the subtree below and including this entry */
    int parent, child[2];
    int neighbour[2]; /* the previous item and the next */
    uint32_t height;  /* random; no entry stands below a lower one */
} ordered_entry;

typedef ARRAY(ordered_entry) ordered_forest;

typedef struct {
    int root;
    int first, last; /* NONE when the set is empty */
} ordered_set;

#define EMPTY_SET ((ordered_set){NONE, NONE, NONE})

/* Adds an item that is in none of the forest's sets, after any with an equal key. */
void ordered_insert(ordered_forest *forest, ordered_set *set, int item, sort_key key,
                    int64_t weight);
void ordered_remove(ordered_forest *forest, ordered_set *set, int item);

/* The first item that weighs at most `heaviest`, or NONE. */
int ordered_first_within(const ordered_forest *forest, const ordered_set *set, int64_t heaviest);

/* The least weight in a set that is not empty. */
static inline int64_t ordered_lightest(const ordered_forest *forest, const ordered_set *set)
{
    return forest->items[set->root].lightest;
}

static inline int ordered_next(const ordered_forest *forest, int item)
{
    return forest->items[item].neighbour[1];
}

/* The major key of an item, or INT64_MAX for NONE: so an empty set of timers is never due. */
static inline int64_t ordered_major(const ordered_forest *forest, int item)
{
    return item == NONE ? INT64_MAX : forest->items[item].key.major;
}

static inline bool sort_key_precedes(sort_key a, sort_key b)
{
    return a.major != b.major ? a.major < b.major : a.minor < b.minor;
}

#endif
