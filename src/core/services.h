/* Keeps each service at the number of replicas that its plan calls for.
 *
 * A replica is a job that never queues. It goes before every job, may take any unprotected run, and
 * is never taken itself. Under the baselines a service holds its peak all the time. */
#ifndef METE_CORE_SERVICES_H
#define METE_CORE_SERVICES_H

#include "core/state.h"

void services_init(core *self);
void services_unshare(core *self);
void services_free(core *self);

/* A replica has been submitted; or is no longer resting or awaiting GPUs; or has been withdrawn. */
void services_enlist(core *self, job_id id);
void services_stand_by(core *self, job_id id);
void services_discharge(core *self, job_id id);

/* A replica's run has ended, and is about to be removed. Gives the job its next state. */
void services_note_end(core *self, const run *which, end_cause cause);

void services_correct(core *self, demand_correction demand);

/* Whether the swap limit lets a replica start now; and records that it does. */
bool services_may_start(core *self, job_id id);
void services_note_start(core *self, job_id id);

/* The two halves of the services' step in a pass: stopping what is no longer needed, and starting
 * or making room for what is. */
void services_shrink(core *self);
void services_grow(core *self);

#endif
