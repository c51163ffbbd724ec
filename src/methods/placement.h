/* The one placement routine: where a shape goes, given a view of what is free.
 *
 * It is best fit. A job takes the fullest nodes that can hold it, so that whole nodes stay whole;
 * ties go to the first node. */
#ifndef METE_METHODS_PLACEMENT_H
#define METE_METHODS_PLACEMENT_H

#include "methods/timeline.h"
#include "methods/vacancy.h"
#include "model/shape.h"

typedef struct {
    const vacancy *vacancy; /* what is free as the stay begins */
    const timeline *claims; /* may be NULL */
    period stay;
} view;

/* Fills `found`, in order of node, or returns false if the shape does not fit in the view. */
bool placement_find(const view *sight, const shape *wanted, placement *found);

/* Whether the view has room for exactly these portions. */
bool placement_is_free(const view *sight, const placement *where);

/* How many of the shape's units a node could hold if `free` were what is free on it. */
int placement_room(const view *sight, const shape *wanted, node_id where, resources free);

/* For a shape that does not fit: how many units the next node to be cleared for it should hold. */
int placement_next_need(const view *sight, const shape *wanted);

#endif
