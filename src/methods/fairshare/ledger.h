/* GPU time that each account has used within the sliding window, and has been promised.
 *
 * Amounts are weight times milliseconds, and exact. Each is a linear function of time. Its slope
 * changes when a holding does, and changes back one window later, as that part slides out of the
 * window. An account's amounts include those of all accounts below it. */
#ifndef METE_METHODS_FAIRSHARE_LEDGER_H
#define METE_METHODS_FAIRSHARE_LEDGER_H

#include "base/heap.h"
#include "model/accounts.h"

typedef struct {
    int64_t value; /* at `since` */
    int64_t slope;
    instant since;
} linear_amount;

typedef struct {
    linear_amount used, promised;
} account_amounts;

typedef struct {
    instant at;
    account_id account;
    int64_t weight;
} slope_change;

typedef struct {
    const account_tree *tree; /* may gain accounts */
    duration window;
    instant now;
    ARRAY(account_amounts) amounts;
    ARRAY(slope_change) breakpoints; /* those from `next_breakpoint` on are still to come */
    int next_breakpoint;
    bool breakpoints_unsorted;
    ARRAY(slope_change) promises; /* by key; of weight 0 where there is none */
    heap promises_by_end;
} ledger;

void ledger_init(ledger *self, const account_tree *tree, duration window, instant now);
void ledger_unshare(ledger *self);
void ledger_free(ledger *self);

/* Moves the ledger's present, at which all else happens. `now` never decreases. */
void ledger_advance(ledger *self, instant now);

/* Records that an account holds `weight` more from now on; or less, if it is negative. */
void ledger_hold(ledger *self, account_id holder, int64_t weight);

/* Records a holding that is already over. These may come in any order. */
void ledger_add_past(ledger *self, account_id holder, int64_t weight, instant from, instant until);

/* Promises `weight` from now until a time within one window, in place of any promise under `key`,
 * which is a small number of the caller's choice. A promise runs down as time passes. */
void ledger_promise(ledger *self, int key, account_id holder, int64_t weight, instant until);
void ledger_cancel_promise(ledger *self, int key);

int64_t ledger_used(const ledger *self, account_id holder);
int64_t ledger_promised(const ledger *self, account_id holder);

#endif
