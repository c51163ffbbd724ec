/* A priority queue of small integers, from which any of them can also be removed.
 *
 * It is quicker than an ordered set, but cannot be walked in order. A zeroed one is
 * empty and ready. */
#ifndef METE_BASE_HEAP_H
#define METE_BASE_HEAP_H

#include "base/ordered_set.h"

typedef struct {
    sort_key key;
    int item;
} heap_entry;

typedef struct {
    ARRAY(heap_entry) entries; /* the first has the least key; the rest are in no useful order */
    int_array positions;       /* among the entries, by item */
} heap;

void heap_unshare(heap *self);
void heap_free(heap *self);

/* Adds an item that it does not have. */
void heap_insert(heap *self, int item, sort_key key);

/* Removes an item that it has. */
void heap_remove(heap *self, int item);

/* The item with the least key, or NONE. */
static inline int heap_first(const heap *self)
{
    return self->entries.count > 0 ? self->entries.items[0].item : NONE;
}

/* The least major key, or INT64_MAX: so an empty heap of timers is never due. */
static inline int64_t heap_first_major(const heap *self)
{
    return self->entries.count > 0 ? self->entries.items[0].key.major : INT64_MAX;
}

/* The order of entries, for qsort. */
int heap_entries_by_key(const void *left, const void *right);

#endif
