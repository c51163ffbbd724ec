/* Claims: reservations of nodes from a given time, which every start must leave room for.
 *
 * A stay is the time for which a run would occupy its nodes. A scheduling pass adds its claims in
 * order of precedence, each in the room that the earlier ones left. A stay that is over before a
 * claim begins may use the claimed resources (backfill); a longer one may use only what is spare
 * beside them. Expect a handful of claims, each on up to all of the nodes. */
#ifndef METE_METHODS_PLACEMENT_TIMELINE_H
#define METE_METHODS_PLACEMENT_TIMELINE_H

#include "base/instant.h"
#include "model/cluster.h"

/* When a stay begins, and by when it is sure to have gone. */
typedef struct {
    instant from, until;
    instant yields; /* to a service, for which even work that cannot resume is stopped */
    instant ends;   /* of its own accord, as it must before maintenance */
} stay_period;

static inline stay_period stay_between(instant from, instant until)
{
    return (stay_period){from, until, until, until};
}

/* The start of a claim that has no time: later than any limit, but before a stay with none ends. */
#define SOME_DAY (NEVER / 2)

/* From the weakest to the strongest. */
typedef enum { CLAIM_FOR_JOB, CLAIM_FOR_SERVICE, CLAIM_FOR_MAINTENANCE } claim_kind;

/* Only maintenance is planned to end. */
typedef struct {
    claim_kind kind;
    instant from, until;
    instant yields; /* when a service could have the nodes, as from a stay */
} claim_term;

/* A claim's hold on one node. */
typedef struct {
    node_id node;
    claim_term term;
    resources need;
    resources spare; /* what will be left beside it, for stays that last beyond its start */
    int next;        /* the node's next hold */
} node_hold;

typedef struct {
    const cluster *site;
    ARRAY(node_hold) holds;
    int_array first_hold; /* for each node */
    int_array holds_in_block;
    ARRAY(claim_term) terms; /* of each claim */
    claim_kind weakest; /* that restricts a stay; a copy raises it, to ask what is in the way */
    bool for_service;   /* set in a copy, in which a job's claim ends when it yields */
} timeline;

void timeline_init(timeline *self, const cluster *site);
void timeline_unshare(timeline *self);
void timeline_free(timeline *self);
void timeline_clear(timeline *self);

/* Claims `where` for a stay. `spare` says, portion by portion, what will be left on those nodes
 * when the stay begins; it is NULL for a claim that begins at once. */
void timeline_claim(timeline *self, const placement *where, const placement *spare,
                    stay_period stay);

/* The same for a service, from a time on. */
void timeline_claim_for_service(timeline *self, const placement *where, const placement *spare,
                                instant from);

/* The same for maintenance, which leaves nothing spare. */
void timeline_claim_for_maintenance(timeline *self, const placement *where, stay_period window);

/* Notes a new stay, which uses up the spare room beside any claim that begins during it. */
void timeline_occupy(timeline *self, const placement *where, stay_period stay);

/* Whether any claim is on the node. */
static inline bool timeline_holds(const timeline *self, node_id which)
{
    return self->first_hold.items[which] != NONE;
}

/* Whether any claim is on a node of the block. */
static inline bool timeline_touches(const timeline *self, block_id block)
{
    return self->holds_in_block.items[block] > 0;
}

/* Cuts `available`, which is free on a node as a stay begins, down to what the stay may use. */
void timeline_restrict(const timeline *self, node_id which, stay_period stay, resources *available);

/* The start of the last claim that begins during a stay, or `stay.from` if none does. Only a stay
 * that is over by then could find more room than this one. */
instant timeline_last_start(const timeline *self, stay_period stay);

/* Whether a stay would run into maintenance although it could be stopped before. */
bool timeline_needs_shorter_limit(const timeline *self, stay_period stay);

/* The first time after `when` at which a claim ends, or NEVER. */
instant timeline_next_end(const timeline *self, instant when);

#endif
