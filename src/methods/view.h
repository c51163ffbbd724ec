/* What a stay may use: what is free as it begins, less what claims keep from it. */
#ifndef METE_METHODS_VIEW_H
#define METE_METHODS_VIEW_H

#include "methods/timeline.h"
#include "methods/vacancy.h"
#include "model/shape.h"

typedef struct {
    const vacancy *vacancy; /* what is free as the stay begins */
    const timeline *claims; /* may be NULL */
    period stay;
} view;

/* What the stay may use of a node if `free` were what is free on it. */
static inline resources view_usable(const view *sight, node_id where, resources free)
{
    if (sight->claims)
        timeline_restrict(sight->claims, where, sight->stay, &free);
    return free;
}

/* How many of the shape's units a node could hold if `free` were what is free on it. */
static inline int view_room(const view *sight, const shape *wanted, node_id where, resources free)
{
    resources available = view_usable(sight, where, free);
    return shape_room(wanted, sight->vacancy->site, where, &available);
}

/* The same for what really is free. A node that takes no new work has no room. */
static inline int view_room_now(const view *sight, const shape *wanted, node_id where)
{
    const node_vacancy *entry = &sight->vacancy->nodes.items[where];
    bool hopeless = !entry->open || (wanted->gpus > 0 && entry->gpus == 0);
    return hopeless ? 0 : view_room(sight, wanted, where, entry->free);
}

#endif
