/* Keeps the ledgers and the accounts' standings in step with what their jobs hold. */
#ifndef METE_CORE_BOOKS_H
#define METE_CORE_BOOKS_H

#include "core/state.h"

/* A job has been given GPUs of this weight, from `since`: they count against its account's share
 * at once, and so does the protection that comes with them. */
void books_commit(core *self, job_id id, int64_t weight, instant since);

/* The job is giving those GPUs up. */
void books_release(core *self, job_id id, int64_t weight);

/* Charges for a holding that is already over. */
void books_add_past(core *self, const past_usage *usage);

/* Starts charging for a run, from its start until books_stop_charging(). */
void books_start_charging(core *self, const run *which);
void books_stop_charging(core *self, const run *which);

/* Brings every standing up to the present. Commitments then keep them so until time moves. */
void books_update_standings(core *self);

ranking books_ranking(const core *self);

/* Whether account `a` is served before a different account `b`, for this kind of time. */
bool books_precedes(const core *self, time_kind kind, account_id a, account_id b);

#endif
