/* The life of an elastic job's run: starting at some width, and being stopped for another.
 *
 * A policy starts such a job on its low end like any other, but the driver is not told yet. The job
 * is *launching* until the end of the pass, when resizing.h gives it its width out of whatever is
 * still free. To resize it, the driver is asked to stop it; it keeps its low end meanwhile, and is
 * launching again once it has stopped. */
#ifndef METE_CORE_ELASTIC_ELASTIC_H
#define METE_CORE_ELASTIC_ELASTIC_H

#include "core/state/state.h"

struct elastic *elastic_create(instant now);
struct elastic *elastic_copy(const struct elastic *self);
void elastic_destroy(struct elastic *self);

/* An elastic job has left the queue, and been given its low end. */
void elastic_begin(core *self, job_id id);

/* Decides to start a launching job, as wide as it can be up to `aim`. `draft` is what elastic jobs
 * may use, and what the job takes is taken from that too. */
void elastic_launch(core *self, free_list *draft, elastic_run *which, int aim);

/* The driver says that a starting job is really on `where`. Sets aside what lies above its low end,
 * and gives the rest in `low_end`. */
void elastic_accept(core *self, job_id id, const placement *where, placement *low_end);

/* Decides to stop a job that can be resized, for it to start again on `aim` GPUs. */
void elastic_resize(core *self, const elastic_run *which, int aim);

/* The same because another job needs its surplus. It starts again at the width that is then best.
 */
void elastic_take_back(core *self, job_id id, job_id beneficiary);

/* A run has ended for a resize, which an earlier core may have decided. The next pass launches it.
 */
void elastic_renew(core *self, job_id id);

/* Sends back to the queue the launching jobs that can no longer start where they were. Then every
 * job in the module's `unsteady` has an elastic run. */
void elastic_call_off_restarts(core *self);

#endif
