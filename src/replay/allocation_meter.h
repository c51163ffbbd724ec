/* Follows a site's allocations through a replay. Its times are whole seconds, and never go back. */
#ifndef METE_REPLAY_ALLOCATION_METER_H
#define METE_REPLAY_ALLOCATION_METER_H

#include "model/cluster.h"

typedef struct {
    const account_tree *tree;
    ARRAY(struct metered_allocation) by_account; /* empty if the site has none */
    int_array granted;                           /* the accounts that have one */
} allocation_meter;

void allocation_meter_init(allocation_meter *self, const cluster *site);
void allocation_meter_free(allocation_meter *self);

/* From `now` on, the account is charged for this many parts of GPUs more, or fewer. */
void allocation_meter_hold(allocation_meter *self, account_id payer, int parts, instant now);

/* When the first allocation over the account ended, or will if nothing changes; or NEVER. */
instant allocation_meter_end(const allocation_meter *self, account_id payer);

/* The first such end of any allocation that is later than `after`, or NEVER. */
instant allocation_meter_next_end(const allocation_meter *self, instant after);

#endif
