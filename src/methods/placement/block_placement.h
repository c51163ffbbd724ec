/* The part of placement for nodes that are in blocks, or under switches: counts each block's useful
 * nodes, lets the block rules choose, and takes the fullest nodes of the chosen blocks. */
#ifndef METE_METHODS_PLACEMENT_BLOCK_PLACEMENT_H
#define METE_METHODS_PLACEMENT_BLOCK_PLACEMENT_H

#include "methods/placement/view.h"

/* As placement_find(). */
bool block_placement_find(const placement_view *view, const shape *wanted, placement *found);

/* As placement_fits(), for a shape that has several nodes and as much on each. */
bool block_placement_fits(const placement_view *view, const shape *wanted);

/* Whether nothing runs in a block, and nothing claims it during the stay. */
bool block_is_empty(const placement_view *view, block_id block);

/* Replaces portions by all of each block that they touch. */
void block_placement_fill(const cluster *site, placement *where);

#endif
