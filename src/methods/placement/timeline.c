#include "methods/placement/timeline.h"

#include <stdbool.h>

#include "base/arithmetic.h"

static bool begins_during(claim_term term, stay_period stay)
{
    const instant gone_by[] = {[CLAIM_FOR_JOB] = stay.until,
                               [CLAIM_FOR_SERVICE] = stay.yields,
                               [CLAIM_FOR_MAINTENANCE] = stay.ends};
    return stay.from < term.from && term.from < gone_by[term.kind];
}

void timeline_init(timeline *self, const cluster *site)
{
    *self = (timeline){.site = site};
    ARRAY_PAD(&self->first_hold, site->nodes.count, NONE);
    ARRAY_PAD(&self->holds_in_block, site->topology.blocks.count, 0);
}

void timeline_unshare(timeline *self)
{
    ARRAY_UNSHARE(&self->holds);
    ARRAY_UNSHARE(&self->first_hold);
    ARRAY_UNSHARE(&self->holds_in_block);
    ARRAY_UNSHARE(&self->terms);
}

void timeline_free(timeline *self)
{
    ARRAY_FREE(&self->holds);
    ARRAY_FREE(&self->first_hold);
    ARRAY_FREE(&self->holds_in_block);
    ARRAY_FREE(&self->terms);
}

static void count_in_block(timeline *self, node_id which, int change)
{
    block_id block = topology_block_of(&self->site->topology, which);
    if (block != NONE)
        self->holds_in_block.items[block] += change;
}

void timeline_clear(timeline *self)
{
    ARRAY_EACH (each, &self->holds) {
        self->first_hold.items[each->node] = NONE;
        count_in_block(self, each->node, -1);
    }
    self->holds.count = self->terms.count = 0;
}

static void add_holds(timeline *self, const placement *where, const placement *spare,
                      claim_term term)
{
    ARRAY_PUSH(&self->terms, term);
    for (int i = 0; i < where->count; i++) {
        const portion *part = &where->items[i];
        int *first = &self->first_hold.items[part->node];
        node_hold added = {.node = part->node, .term = term, .need = part->amount, .next = *first};
        if (spare)
            added.spare = spare->items[i].amount;
        *first = self->holds.count;
        ARRAY_PUSH(&self->holds, added);
        count_in_block(self, part->node, 1);
    }
}

void timeline_claim(timeline *self, const placement *where, const placement *spare,
                    stay_period stay)
{
    timeline_occupy(self, where, stay);
    add_holds(self, where, spare, (claim_term){CLAIM_FOR_JOB, stay.from, NEVER, stay.yields});
}

void timeline_claim_for_service(timeline *self, const placement *where, const placement *spare,
                                instant from)
{
    timeline_occupy(self, where, stay_between(from, NEVER));
    add_holds(self, where, spare, (claim_term){CLAIM_FOR_SERVICE, from, NEVER, NEVER});
}

void timeline_claim_for_maintenance(timeline *self, const placement *where, stay_period window)
{
    add_holds(self, where, NULL,
              (claim_term){CLAIM_FOR_MAINTENANCE, window.from, window.until, window.until});
}

void timeline_occupy(timeline *self, const placement *where, stay_period stay)
{
    node_hold *holds = self->holds.items;
    ARRAY_EACH (part, where)
        for (int i = self->first_hold.items[part->node]; i != NONE; i = holds[i].next)
            if (begins_during(holds[i].term, stay))
                resources_subtract(&holds[i].spare, &part->amount);
}

void timeline_restrict(const timeline *self, node_id which, stay_period stay, resources *available)
{
    const node_hold *holds = self->holds.items;
    int first = self->first_hold.items[which];
    for (int i = first; i != NONE; i = holds[i].next)
        if (holds[i].term.kind >= self->weakest && holds[i].term.from <= stay.from &&
            stay.from < (self->for_service ? holds[i].term.yields : holds[i].term.until))
            resources_subtract(available, &holds[i].need);
    for (int i = first; i != NONE; i = holds[i].next)
        if (holds[i].term.kind >= self->weakest && begins_during(holds[i].term, stay))
            resources_limit(available, &holds[i].spare);
}

instant timeline_last_start(const timeline *self, stay_period stay)
{
    instant last = stay.from;
    ARRAY_EACH (term, &self->terms)
        if (begins_during(*term, stay) && term->from < stay.until)
            last = max_i64(last, term->from);
    return last;
}

bool timeline_needs_shorter_limit(const timeline *self, stay_period stay)
{
    ARRAY_EACH (term, &self->terms)
        if (begins_during(*term, stay) && term->from >= stay.until)
            return true;
    return false;
}

instant timeline_next_end(const timeline *self, instant when)
{
    instant next = NEVER;
    ARRAY_EACH (term, &self->terms)
        next = term->until > when ? min_i64(next, term->until) : next;
    return next;
}
