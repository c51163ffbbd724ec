#include "base/heap.h"

#include "base/arithmetic.h"

/* Four children halve the depth of a binary heap, and lie side by side in memory. */
enum { CHILDREN = 4 };

void heap_unshare(heap *self)
{
    ARRAY_UNSHARE(&self->entries);
    ARRAY_UNSHARE(&self->positions);
}

void heap_free(heap *self)
{
    ARRAY_FREE(&self->entries);
    ARRAY_FREE(&self->positions);
}

static void put(heap *self, int position, heap_entry entry)
{
    self->entries.items[position] = entry;
    self->positions.items[entry.item] = position;
}

/* Moves parents down into a hole until `entry` can fill it. */
static void sift_up(heap *self, int hole, heap_entry entry)
{
    while (hole > 0) {
        int parent = (hole - 1) / CHILDREN;
        if (!sort_key_precedes(entry.key, self->entries.items[parent].key))
            break;
        put(self, hole, self->entries.items[parent]);
        hole = parent;
    }
    put(self, hole, entry);
}

void heap_insert(heap *self, int item, sort_key key)
{
    ARRAY_PAD(&self->positions, item + 1, NONE);
    ARRAY_PUSH(&self->entries, (heap_entry){key, item});
    sift_up(self, self->entries.count - 1, (heap_entry){key, item});
}

/* The last entry nearly always belongs at the bottom. So the hole sinks all the way without being
 * compared with it, and the entry rises from there. */
void heap_remove(heap *self, int item)
{
    const heap_entry *entries = self->entries.items;
    int count = --self->entries.count;
    int hole = self->positions.items[item];
    if (hole == count)
        return;
    for (int first; (first = CHILDREN * hole + 1) < count;) {
        int least = first;
        for (int child = first + 1; child < min_int(first + CHILDREN, count); child++)
            least = sort_key_precedes(entries[child].key, entries[least].key) ? child : least;
        put(self, hole, entries[least]);
        hole = least;
    }
    sift_up(self, hole, entries[count]);
}

int heap_entries_by_key(const void *left, const void *right)
{
    sort_key a = ((const heap_entry *)left)->key;
    sort_key b = ((const heap_entry *)right)->key;
    return sort_key_precedes(b, a) - sort_key_precedes(a, b);
}
