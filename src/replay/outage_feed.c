#include "replay/outage_feed.h"

void outage_feed_init(outage_feed *self, const cluster *site)
{
    *self = (outage_feed){.site = site};
    self->open = memory_zeroed((size_t)site->nodes.count, sizeof *self->open);
    /* The sort is stable, so a node whose outages touch does not come up between them. */
    const outage *outages = site->outages.items;
    for (int i = 0; i < site->outages.count; i++)
        ARRAY_PUSH(&self->edges, (keyed){outages[i].at, i, 1});
    for (int i = 0; i < site->outages.count; i++)
        if (outages[i].lasts != FOREVER)
            ARRAY_PUSH(&self->edges, (keyed){outages[i].at + outages[i].lasts, i, -1});
    keyed_sort(&self->edges);
}

void outage_feed_free(outage_feed *self)
{
    ARRAY_FREE(&self->edges);
    free(self->open);
}

instant outage_feed_time(const outage_feed *self)
{
    return self->next < self->edges.count ? self->edges.items[self->next].key : NEVER;
}

static node_state state_under(const open_outages *open)
{
    if (open->of_kind[OUTAGE_FAIL])
        return NODE_DOWN;
    if (open->of_kind[OUTAGE_EVICT])
        return NODE_EVICTING;
    return open->of_kind[OUTAGE_DRAIN] ? NODE_DRAINED : NODE_UP;
}

node_change outage_feed_next(outage_feed *self)
{
    const keyed *edge = &self->edges.items[self->next++];
    const outage *cause = &self->site->outages.items[edge->item];
    open_outages *open = &self->open[cause->node];
    bool was_up = state_under(open) == NODE_UP;
    open->of_kind[cause->kind] += edge->amount;
    return (node_change){cause->node, state_under(open), was_up};
}
