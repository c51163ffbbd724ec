/* What a job needs, interned: jobs that need the same share one shape, and so one pointer.
 * Expect a few thousand shapes for millions of jobs. */
#ifndef METE_MODEL_SHAPE_H
#define METE_MODEL_SHAPE_H

#include "model/eligibility.h"

/* The nodes and banks that a job may use. */
typedef struct {
    bank_mask *banks; /* for each node */
    uint64_t *nodes;  /* a bit for each node whose mask is not 0 */
} node_set;

/* A job is divided among nodes by its units: its GPUs or, if it has none, its CPUs. Its other needs
 * follow in proportion, rounded up on each node. */
typedef struct {
    int gpus, cpus;
    int64_t memory_mib;
    int units;
    int nodes;          /* it runs on exactly this many */
    bool even;          /* whose units differ by one at most */
    int most_per_node;  /* the units that a node may have to hold */
    int least_per_node; /* a node with room for fewer is of no use */
    int64_t weight;     /* the least that holding its GPUs can cost */
    node_set allowed;
    bool wired;        /* its nodes are all in blocks, or under switches, whose rules it obeys */
    block_rules rules; /* all zero unless it is wired in blocks */
} shape;

/* A job's needs as it states them. */
typedef struct {
    int gpus, cpus;
    int64_t memory_mib;
    int nodes; /* 0: as few as can hold it */
    constraints constraints;
    block_rules rules;
    bool uses_headroom; /* may take the GPUs that are kept for debugging */
} shape_request;

typedef struct shape_table shape_table;

/* `site` must outlive the table. */
shape_table *shapes_create(const cluster *site);
void shapes_destroy(shape_table *self);

/* The shape for a request, which lives as long as the table. Fails, saying why, if not even the
 * empty cluster could hold it. A job that could not do without the headroom may use it. */
const shape *shapes_intern(shape_table *self, const shape_request *request, error *err);

/* Whether `lesser` is sure to fit wherever `greater` does. False when in doubt. */
bool shape_covers(const shape *greater, const shape *lesser);

/* How many of the shape's units fit in `available` on a node. Some amounts may be negative. */
int shape_room(const shape *self, const cluster *site, node_id where, const resources *available);

/* What `units` take out of `available`, which must have room for them. */
portion shape_portion(const shape *self, const cluster *site, node_id where,
                      const resources *available, int units);

#endif
