/* A cluster's outages as a stream of changes to the state of its nodes. */
#ifndef METE_REPLAY_OUTAGE_FEED_H
#define METE_REPLAY_OUTAGE_FEED_H

#include "base/keyed_sort.h"
#include "core/core.h"

typedef struct {
    int of_kind[OUTAGE_FAIL + 1];
} open_outages;

typedef struct {
    const cluster *site;
    keyed_list edges; /* each outage's beginning, with the amount 1, and its end, with -1 */
    int next;
    open_outages *open; /* for each node */
} outage_feed;

typedef struct {
    node_id node;
    node_state state; /* that of its gravest outage */
    bool was_up;
} node_change;

void outage_feed_init(outage_feed *self, const cluster *site);
void outage_feed_free(outage_feed *self);

/* When the next change comes, or NEVER. */
instant outage_feed_time(const outage_feed *self);

/* Takes that change. */
node_change outage_feed_next(outage_feed *self);

#endif
