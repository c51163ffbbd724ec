/* What a stay may use: what is free as it begins, less what claims keep from it. */
#ifndef METE_METHODS_PLACEMENT_VIEW_H
#define METE_METHODS_PLACEMENT_VIEW_H

#include "methods/placement/free_list.h"
#include "methods/placement/node_ranks.h"
#include "methods/placement/timeline.h"
#include "model/shape.h"

typedef struct {
    const free_list *free;  /* what is free as the stay begins */
    const timeline *claims; /* may be NULL */
    stay_period stay;

    /* For each node, when it was last empty; or NULL. With it, a job that can share a node joins
     * the one that has been in use longest, where otherwise it would take the fullest. */
    const instant *in_use_since;
    bool last_fit;       /* a job of one node takes the last that has room, whatever the topology */
    const bool *avoided; /* for each node, or NULL: with `last_fit`, these come after the rest */

    const node_ranks *ranks; /* may be NULL */
    int max_rank;            /* with `ranks`, the nodes above it have no room */
} placement_view;

/* The fewest GPUs that the shape puts on any of its nodes. */
static inline int least_gpus_on_a_node(const shape *wanted)
{
    return wanted->gpus ? wanted->min_per_node : 0;
}

static inline bool view_avoids(const placement_view *view, node_id where)
{
    return view->avoided && view->avoided[where];
}

/* What the stay may use of a node if `free` were what is free on it. */
static inline resources view_usable(const placement_view *view, node_id where, resources free)
{
    if (view->claims && timeline_holds(view->claims, where))
        timeline_restrict(view->claims, where, view->stay, &free);
    return free;
}

/* How many of the shape's units a node could hold if `free` were what is free on it. */
static inline int view_room(const placement_view *view, const shape *wanted, node_id where,
                            resources free)
{
    if (view->ranks && node_rank(view->ranks, where) > view->max_rank)
        return 0;
    resources available = view_usable(view, where, free);
    return shape_room(wanted, view->free->site, where, &available);
}

/* The same for what really is free. A node that takes no new work has no room, nor one that has
 * fewer GPUs than the shape puts on any node. */
static inline int view_room_now(const placement_view *view, const shape *wanted, node_id where)
{
    const free_node *entry = &view->free->nodes.items[where];
    bool hopeless = !entry->open || entry->gpus < least_gpus_on_a_node(wanted);
    return hopeless ? 0 : view_room(view, wanted, where, entry->free);
}

#endif
