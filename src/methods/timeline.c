#include "methods/timeline.h"

#include <stdbool.h>

#include "base/arithmetic.h"

static bool begins_during(claim_start start, period stay)
{
    return stay.from < start.from && start.from < (start.for_service ? stay.yields : stay.until);
}

static void limit_to(resources *amount, const resources *limit)
{
    for (int bank = 0; bank < NODE_BANKS; bank++)
        amount->gpus[bank] = min_int(amount->gpus[bank], limit->gpus[bank]);
    amount->cpus = min_int(amount->cpus, limit->cpus);
    amount->memory_mib = min_int(amount->memory_mib, limit->memory_mib);
}

void timeline_init(timeline *self, int nodes)
{
    *self = (timeline){0};
    for (node_id id = 0; id < nodes; id++)
        ARRAY_PUSH(&self->first_hold, NONE);
}

void timeline_unshare(timeline *self)
{
    ARRAY_UNSHARE(&self->holds);
    ARRAY_UNSHARE(&self->first_hold);
    ARRAY_UNSHARE(&self->starts);
}

void timeline_free(timeline *self)
{
    ARRAY_FREE(&self->holds);
    ARRAY_FREE(&self->first_hold);
    ARRAY_FREE(&self->starts);
}

void timeline_clear(timeline *self)
{
    ARRAY_EACH (each, &self->holds)
        self->first_hold.items[each->node] = NONE;
    self->holds.count = self->starts.count = 0;
}

static void add_holds(timeline *self, const placement *where, const placement *spare,
                      claim_start start)
{
    ARRAY_PUSH(&self->starts, start);
    for (int i = 0; i < where->count; i++) {
        const portion *part = &where->items[i];
        int *first = &self->first_hold.items[part->node];
        hold added = {.node = part->node, .start = start, .need = part->amount, .next = *first};
        if (spare)
            added.spare = spare->items[i].amount;
        *first = self->holds.count;
        ARRAY_PUSH(&self->holds, added);
    }
}

void timeline_claim(timeline *self, const placement *where, const placement *spare, period stay)
{
    timeline_occupy(self, where, stay);
    add_holds(self, where, spare, (claim_start){stay.from, false});
}

void timeline_claim_for_service(timeline *self, const placement *where, const placement *spare,
                                instant from)
{
    timeline_occupy(self, where, period_of(from, NEVER));
    add_holds(self, where, spare, (claim_start){from, true});
}

void timeline_occupy(timeline *self, const placement *where, period stay)
{
    hold *holds = self->holds.items;
    ARRAY_EACH (part, where)
        for (int i = self->first_hold.items[part->node]; i != NONE; i = holds[i].next)
            if (begins_during(holds[i].start, stay))
                resources_subtract(&holds[i].spare, &part->amount);
}

void timeline_restrict(const timeline *self, node_id which, period stay, resources *available)
{
    const hold *holds = self->holds.items;
    int first = self->first_hold.items[which];
    for (int i = first; i != NONE; i = holds[i].next)
        if (holds[i].start.from <= stay.from)
            resources_subtract(available, &holds[i].need);
    for (int i = first; i != NONE; i = holds[i].next)
        if (begins_during(holds[i].start, stay))
            limit_to(available, &holds[i].spare);
}

instant timeline_last_start(const timeline *self, period stay)
{
    instant last = stay.from;
    ARRAY_EACH (start, &self->starts)
        if (begins_during(*start, stay))
            last = max_i64(last, start->from);
    return last;
}
