/* Reservations: claims on the nodes that a blocked job can have soonest, which later jobs may fill
 * but not delay.
 *
 * They are planned afresh in each pass, so none is ever stale, and only once some later job could
 * start, which on a full cluster is seldom. A new plan is never later than the last, since every
 * start in between left that one possible. A thrifty core keeps them instead, and plans again now
 * and then. */
#ifndef METE_CORE_RESERVATIONS_H
#define METE_CORE_RESERVATIONS_H

#include "core/state.h"

void reservations_clear(core *self);

/* Asks for a reservation for a job that cannot start. The overdue job gets one, and so does the
 * first of the others for which a time can be found. */
void reservations_ask(core *self, job_id id, bool firm);

/* The reservation that a thrifty core is keeping for a job, or NULL; and letting go of any. */
kept_reservation *reservations_kept_for(core *self, job_id id);
void reservations_give_up(core *self, job_id id);

bool reservations_are_unplanned(const core *self);

/* Plans the services' claims and what has been asked for, and says whether there are any claims to
 * respect. */
bool reservations_plan(core *self);

/* Records that a job which is about to start at `from` fills the reservation only because it can
 * be stopped in time, so that the holder may then stop it. */
void reservations_note_loan(core *self, job_id id, const placement *where, instant from);

/* Whether the job could start on reserved nodes because the holder can have others as soon. If so
 * its place is in `found`, and the reservation will be planned again. For a timeline that has no
 * other claims. */
bool reservations_make_way(core *self, job_id id);

#endif
