/* Starting a waiting job on GPUs that are free, and passing over one that cannot start. */
#ifndef METE_CORE_STARTS_H
#define METE_CORE_STARTS_H

#include "core/state.h"

/* Starts the job and returns WAIT_NONE, or returns what prevents that. */
wait_reason starts_try(core *self, job_id id);

/* Decides to start a job that has left the queue. Every start comes through here. */
void starts_launch(core *self, job_id id, const placement *where);

/* Leaves a job waiting. Others of its group are still offered if a shorter stay could help them. */
void starts_pass_over(core *self, job_id id, wait_reason reason);

#endif
