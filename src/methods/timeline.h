/* Claims: holds on nodes from a given time, which every start must leave room for.
 *
 * A pass lays its claims down in order of precedence, each in the room that the earlier ones left.
 * Expect a handful of claims, each on up to all of the nodes. */
#ifndef METE_METHODS_TIMELINE_H
#define METE_METHODS_TIMELINE_H

#include "base/instant.h"
#include "model/resources.h"

/* When a stay begins, and by when it is sure to have gone. */
typedef struct {
    instant from, until;
} period;

/* A claim's hold on one node. */
typedef struct {
    node_id node;
    instant from;
    resources need;
    resources spare; /* what will be left beside it, for stays that last beyond `from` */
    int next;        /* the node's next hold */
} hold;

typedef struct {
    ARRAY(hold) holds;
    int_array first_hold;  /* for each node */
    ARRAY(instant) starts; /* of each claim */
} timeline;

void timeline_init(timeline *self, int nodes);
void timeline_unshare(timeline *self);
void timeline_free(timeline *self);
void timeline_clear(timeline *self);

/* Claims `where` for a stay. `spare` says, portion by portion, what will be left on those nodes
 * when the stay begins; it is NULL for a claim that begins at once. */
void timeline_claim(timeline *self, const placement *where, const placement *spare, period stay);

/* Notes a new stay, which uses up the spare room beside any claim that begins during it. */
void timeline_occupy(timeline *self, const placement *where, period stay);

/* Cuts `available`, which is free on a node as a stay begins, down to what the stay may use. */
void timeline_restrict(const timeline *self, node_id which, period stay, resources *available);

/* The start of the last claim that begins during a stay, or `stay.from` if none does. Only a stay
 * that is over by then could find more room than this one. */
instant timeline_last_start(const timeline *self, period stay);

#endif
