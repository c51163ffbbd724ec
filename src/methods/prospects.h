/* The nodes that a search for victims could clear, and the order in which it should. */
#ifndef METE_METHODS_PROSPECTS_H
#define METE_METHODS_PROSPECTS_H

#include "methods/view.h"

typedef struct {
    node_id node;
    int first_stake;
    resources reach; /* what would be free if all its candidates left */
    int room;        /* these three describe its cheapest clearing */
    int64_t cost, reluctance;
    int64_t batch_price; /* of all that must be cleared with it to be of use in a block */
} prospect;

/* Puts priced prospects in the order in which to clear them: the cheapest first or, where nodes are
 * of use only together, block by block. Returns false if clearing all would be in vain. */
bool prospects_order(const view *sight, const shape *wanted, prospect *prospects, int count);

#endif
