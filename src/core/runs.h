/* A run's life: starting, running, perhaps stopping, and gone. Each step keeps the vacancy, the
 * books, the caps and the timers in agreement. Runs are named by index inside the core. */
#ifndef METE_CORE_RUNS_H
#define METE_CORE_RUNS_H

#include "core/state.h"

/* The index of the run with this id, or NONE if it has gone. */
int runs_find(const core *self, run_id id);

/* Gives `where` to a new, starting run of a job that has left the queue, or of a stranger. */
int runs_begin(core *self, job_id owner, const placement *where);

/* The run really started, at `since`; on `where` unless that is NULL. */
void runs_confirm(core *self, int index, instant since, const placement *where);

/* The run has been told to stop, and holds its GPUs through its grace period. */
void runs_mark_stopping(core *self, int index);

/* Frees what the run held, and forgets it. Its job, if it has one, is left for the caller. */
void runs_remove(core *self, int index);

/* Removes a run that never started, and makes its job back off. */
void runs_abandon(core *self, int index);

/* Sets or clears the time at which each run must leave a node that is being emptied. */
void runs_review_drains(core *self);

/* Acts on the protections and deadlines that have run out. */
void runs_expire(core *self);

#endif
