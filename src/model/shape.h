/* What a job needs. Jobs that need the same share one shape, and so one pointer. */
#ifndef METE_MODEL_SHAPE_H
#define METE_MODEL_SHAPE_H

#include "model/eligibility.h"

/* The nodes and banks that a job may use. */
typedef struct {
    bank_mask *banks; /* for each node */
    uint64_t *nodes;  /* a bit for each node whose mask is not 0 */
    int pool;         /* a small number, which equal sets share */
    int gpus;
    bool are_parts; /* of split GPUs */
} node_set;

/* A job is divided among nodes by its units: its GPUs or, if it has none, its CPUs. Its other needs
 * follow in proportion, rounded up on each node. */
typedef struct shape {
    int gpus, cpus;
    int64_t memory_mib;
    int units;
    int nodes;        /* it runs on exactly this many */
    bool even;        /* whose units differ by one at most */
    int max_per_node; /* the units that a node may have to hold */
    int min_per_node; /* a node with room for fewer is of no use */
    int64_t weight;   /* the least that holding its GPUs can cost */
    node_set allowed;
    bool plain;        /* it needs only GPUs, and any will do */
    bool in_topology;  /* its nodes are all in blocks, or under switches, whose rules it obeys */
    block_rules rules; /* all zero unless its nodes are in blocks */
    const struct shape *wider; /* the next width of a job with a range of GPUs, or NULL */
} shape;

/* Settles how many nodes the shape takes and what each may hold, or finds that the allowed nodes
 * cannot hold it. An even shape has its `nodes` already. */
bool shape_divide(shape *self, const cluster *site);

/* The widest of a range's widths that has at most `most` GPUs, or else its narrowest. */
static inline const shape *shape_widest_within(const shape *narrowest, int most)
{
    const shape *widest = narrowest;
    while (widest->wider && widest->wider->gpus <= most)
        widest = widest->wider;
    return widest;
}

/* Whether `lesser` is sure to fit wherever `greater` does. False when in doubt. */
bool shape_covers(const shape *greater, const shape *lesser);

/* Whether two shapes differ only in their CPUs and memory, and in those by less than twice. */
bool shapes_are_alike(const shape *a, const shape *b);

/* The shape with no more CPUs and memory than any that is alike. */
shape shape_floor(const shape *self);

/* How many of the shape's units fit in `available` on a node. Some amounts may be negative. */
int shape_room(const shape *self, const cluster *site, node_id where, const resources *available);

/* What `units` take out of `available`, which must have room for them. */
portion shape_portion(const shape *self, const cluster *site, node_id where,
                      const resources *available, int units);

#endif
