/* Reservations: claims on the nodes that a blocked job can have soonest, which later jobs may
 * backfill but not delay. A job with a ground to keep one has its own, and each pool of nodes has
 * one more, for the first other job that asks.
 *
 * A policy asks for them again in each pass, and they are planned afresh, so none is stale.
 * Planning is dear, so it waits until some later job could start, which on a full cluster is
 * seldom. A new plan is never later than the last, since every start in between left that one
 * possible. On a large cluster a plan stands for the search pause.
 *
 * Where the runs in the way have no limits, no time can be put on a start. An overdue job then
 * holds the nodes that are expected to empty first, and stays with them. Any other gets no
 * reservation. */
#ifndef METE_CORE_RESERVATIONS_RESERVATIONS_H
#define METE_CORE_RESERVATIONS_RESERVATIONS_H

#include "core/state/state.h"

struct reservations *reservations_create(void);
struct reservations *reservations_copy(const struct reservations *self);
void reservations_destroy(struct reservations *self);

void reservations_begin_pass(core *self);

/* Asks for a reservation for a job that cannot start. */
void reservations_ask(core *self, job_id id);

/* Has a job's reservation planned afresh when it next asks, since its rights have changed. */
void reservations_expire(core *self, job_id id);

/* Whether reservations_compute() would add any claim. */
bool reservations_are_pending(const core *self);

/* Lays the claims for services' rises and for the jobs that asked. Says whether the pass has any.
 */
bool reservations_compute(core *self);

/* When a job's reservation falls due, as it was last planned: SOME_DAY if it has no time, and NEVER
 * if no nodes could be found for it or it has none. */
instant reservations_due(const core *self, job_id id);

/* Its nodes, as they were last planned; or NULL if it is due NEVER. */
const placement *reservations_nodes(const core *self, job_id id);

/* Whether a job holds nodes with no time on them, and they are still in use. */
bool reservations_is_draining(const core *self, job_id id);

/* A job is about to start on `where` at `from`. If it fits into a reservation only because it can
 * be stopped in time, records that the holder may then stop it. */
void reservations_note_backfill(core *self, job_id id, const placement *where, instant from);

/* Whether the job could start on reserved nodes because the holder can have others as soon. If so,
 * fills `found`, and the reservation will be planned again. For a timeline with no other claims. */
bool reservations_make_way(core *self, job_id id, placement *found);

#endif
