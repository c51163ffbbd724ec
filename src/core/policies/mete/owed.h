/* Reservations for accounts that are owed GPUs, where a contract puts a time on every run.
 *
 * Such an account comes first in the order, but that gets nothing for a job which needs more than
 * comes free at once. So one such job of each account becomes a holder, and may preempt other
 * accounts' unprotected runs. A pool has several, since one at a time could not serve many
 * accounts. */
#ifndef METE_CORE_POLICIES_METE_OWED_H
#define METE_CORE_POLICIES_METE_OWED_H

#include "core/policies/mete/holders.h"

/* When a waiting job may hold such a reservation, as the accounts were last ranked; or NEVER. */
instant owed_from(const core *self, job_id id);

/* Names new holders, if a review is due. */
void owed_review(holder_list *holders, instant *review_at, core *scheduler);

#endif
