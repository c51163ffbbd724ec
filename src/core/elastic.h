/* Elastic jobs: which are restarted at another width, and how wide each is when it starts. */
#ifndef METE_CORE_ELASTIC_H
#define METE_CORE_ELASTIC_H

#include "core/state.h"

/* Whether the job is running undisturbed, on nodes where it could start again. */
bool elastic_can_restart(const core *self, const flex *stay);

/* Decides to stop such a job, for it to start again at whatever width is then best. */
void elastic_resize(core *self, job_id id, job_id beneficiary);

/* The last step of a pass: starts the elastic jobs that are launching, and resizes others. */
void elastic_settle(core *self);

/* The driver says that a starting job is really on `where`. Sets aside what lies above its low end,
 * and returns the rest, which lasts until the core next looks for a placement. */
const placement *elastic_accept(core *self, job_id id, const placement *where);

#endif
