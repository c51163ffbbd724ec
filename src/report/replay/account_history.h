/* What the accounts that a report lists wanted, were owed and held: over time, and in each of the
 * weeks in which that is settled. */
#ifndef METE_REPORT_REPLAY_ACCOUNT_HISTORY_H
#define METE_REPORT_REPLAY_ACCOUNT_HISTORY_H

#include "report/replay/replay_view.h"

typedef struct account_history account_history;

/* `view` must outlive the result. */
account_history *account_history_create(const replay_view *view);
void account_history_destroy(account_history *self);

typedef struct {
    int week;         /* from 1; 0 if the account never went short */
    double owed, got; /* in GPU-hours */
} week_balance;

/* The week in which a listed account went shortest under the policy with this index. */
week_balance account_history_worst_week(const account_history *self, int policy_index,
                                        account_id leaf);

/* Appends it all for the page's script, as Usage in assets/replay_data.js. */
void account_history_pack(text *out, const account_history *self);

#endif
