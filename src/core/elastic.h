/* The life of an elastic job's run: starting at some width, and being stopped for another. Which
 * width, and when, is decided in resizing.h. */
#ifndef METE_CORE_ELASTIC_H
#define METE_CORE_ELASTIC_H

#include "core/state.h"

/* The GPUs that the job holds, with its surplus. */
int elastic_width(const core *self, const flex *stay);

/* Whether the job is running undisturbed, on nodes where it could start again. */
bool elastic_can_restart(const core *self, const flex *stay);

/* Decides to stop such a job, for it to start again on `aim` GPUs. */
void elastic_resize(core *self, flex *stay, int aim);

/* The same because another job needs its surplus. It starts again at whatever width is then best.
 */
void elastic_take_back(core *self, job_id id, job_id beneficiary);

/* Sends back to the queue the launching jobs that can no longer start where they were. */
void elastic_call_off_restarts(core *self);

/* Decides to start a launching job, as wide as it can be up to `aim`. */
void elastic_launch(core *self, flex *stay, int aim);

/* The driver says that a starting job is really on `where`. Sets aside what lies above its low end,
 * and returns the rest, which lasts until the core next looks for a placement. */
const placement *elastic_accept(core *self, job_id id, const placement *where);

#endif
