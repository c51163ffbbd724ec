/* What is free on each node, indexed by the count of free GPUs so that best fit need not scan.
 *
 * Amounts may go below zero, since a driver can report runs that overlap. A list remembers which
 * nodes have changed, so that a scratch one can be reset without visiting the rest. */
#ifndef METE_METHODS_PLACEMENT_FREE_LIST_H
#define METE_METHODS_PLACEMENT_FREE_LIST_H

#include "base/bits.h"
#include "model/cluster.h"

/* A node's level is its count of free GPUs, up to the top level, which holds all above it too. */
enum { FREE_LEVELS = 64, TOP_LEVEL = FREE_LEVELS - 1 };

typedef struct {
    resources free;
    int gpus;     /* what it adds to `free_gpus` */
    bool open;    /* a node that is drained or down is on no level */
    bool changed; /* it is in the list of those that have */
} free_node;

/* A block's open nodes are counted by their free GPUs up to this many. */
enum { BLOCK_LEVELS = 8 };

typedef struct {
    const cluster *site;
    ARRAY(free_node) nodes;
    ARRAY(uint64_t) members; /* for each level, a bit for each node */
    int words_per_level;
    int population[FREE_LEVELS];
    uint64_t populated;    /* a bit for each level that has nodes */
    int free_gpus;         /* on open nodes */
    int_array block_gpus;  /* the same, for each block */
    int_array block_nodes; /* see free_list_block_nodes_with() */
    int_array blocks_with; /* see free_list_blocks_with() */
    int largest_block;     /* in nodes */
    int_array changed;     /* the nodes that may have, since the last reset */
} free_list;

/* Starts with every node open and empty. */
void free_list_init(free_list *self, const cluster *site);

void free_list_unshare(free_list *self);
void free_list_free(free_list *self);

void free_list_take(free_list *self, const placement *where);
void free_list_give(free_list *self, const placement *where);
void free_list_set_open(free_list *self, node_id which, bool open);

/* Makes `draft`, which began as a copy of `original`, equal to it again. An original can have only
 * one draft, since this resets both. */
void free_list_match(free_list *draft, free_list *original);

/* Leaves nothing free on any node. For a list that is never matched. */
void free_list_take_all(free_list *self);

/* Whether nothing is held on a node, if `free` is what is free there. */
bool free_list_is_whole(const free_list *self, node_id which, const resources *free);

/* The lowest level, from `level` up, that has nodes; or NONE. */
int free_list_level_from(const free_list *self, int level);

/* The first node, from `first` on, that is on `level` and among the bits of `allowed`; or NONE. */
node_id free_list_node_from(const free_list *self, int level, node_id first,
                            const uint64_t *allowed);

/* How many open nodes may have `gpus` free. It is exact up to the top level. */
int free_list_nodes_with(const free_list *self, int gpus);

/* For each block, how many of its open nodes may have `gpus` free. It is exact up to BLOCK_LEVELS.
 */
static inline const int *free_list_block_nodes_with(const free_list *self, int gpus)
{
    return self->block_nodes.items +
           (ptrdiff_t)min_int(gpus, BLOCK_LEVELS) * self->block_gpus.count;
}

/* In how many blocks that count is at least `nodes`, which is 1 or more. */
static inline int free_list_blocks_with(const free_list *self, int gpus, int nodes)
{
    int level = min_int(gpus, BLOCK_LEVELS);
    return nodes > self->largest_block
               ? 0
               : self->blocks_with.items[level * self->largest_block + nodes - 1];
}

#endif
