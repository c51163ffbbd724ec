/* Each service's replicas, the plan that says how many should run, and its swap limit.
 *
 * A replica is a job that never queues. It stands by until scaling.h calls it up; then it goes
 * before every job, may take any preemptible run, and is never taken itself. */
#ifndef METE_CORE_SERVICES_SERVICES_H
#define METE_CORE_SERVICES_SERVICES_H

#include "core/services/rise.h"
#include "core/state/state.h"
#include "methods/placement/view.h"

struct services *services_create(const cluster *site);
struct services *services_copy(const struct services *self);
void services_destroy(struct services *self);

/* Makes every service of a new core hold its peak all the time, as a fixed reservation would. */
void services_hold_peak(core *self);

/* A replica has been submitted; or is no longer backing off or preempting; or is withdrawn. */
void services_add_replica(core *self, job_id id);
void services_stand_by(core *self, job_id id);
void services_remove_replica(core *self, job_id id);

/* How a replica that is to start at `from` chooses among what is `free`. */
placement_view services_view(const core *self, const free_list *free, const timeline *claims,
                             instant from);

/* Whether the swap limit lets a replica start now; and records that it does. */
bool services_may_start(const core *self, job_id id);
void services_note_start(core *self, job_id id);

/* A replica's run has ended, and is about to be removed. Gives the job its next state. */
void services_note_end(core *self, const run *which, end_cause cause);

void services_correct(core *self, demand_correction demand);
void services_forecast(core *self, int index, const demand_forecast *forecast);
void services_surge(core *self, int index, int replicas);

/* How many replicas a service should have at a time that is not past. */
int services_wanted(const core *self, int index, instant when);

/* The first time after `when` at which that number may change. */
instant services_next_change(const core *self, int index, instant when);

/* The first time at which some service needs a pass. */
instant services_next_review(const core *self);

/* The coming rises, in order of time, as of the last pass's scaling. If `pooled`, a service counts
 * on the GPUs that like ones will have given back. */
const rise_list *services_rises(const core *self, bool pooled);

/* One replica of a service that has a rise, to stand for all of them. */
job_id services_any_replica(const core *self, int index);

#endif
