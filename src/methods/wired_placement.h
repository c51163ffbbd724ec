/* The part of placement for nodes that are in blocks, or under switches: counts each block's useful
 * nodes, lets the block rules choose, and takes the fullest nodes of the chosen blocks. */
#ifndef METE_METHODS_WIRED_PLACEMENT_H
#define METE_METHODS_WIRED_PLACEMENT_H

#include "methods/view.h"

/* As placement_find(). */
bool wired_placement_find(const view *sight, const shape *wanted, placement *found);

/* Whether nothing runs in a block, and nothing claims it during the stay. */
bool wired_block_is_empty(const view *sight, block_id block);

/* Replaces portions by all of each block that they touch. */
void wired_placement_fill_blocks(const cluster *site, placement *where);

#endif
