/* A run's life: starting, running, perhaps stopping, and gone. Each step keeps the vacancy, the
 * books, the caps and the timers in agreement. Runs are named by index inside the core. */
#ifndef METE_CORE_RUNS_H
#define METE_CORE_RUNS_H

#include "core/state.h"

/* The index of the run with this id, or NONE if it has gone. */
int runs_find(const core *self, run_id id);

/* Gives `where` to a new, starting run of a job that has left the queue, or of a stranger. */
int runs_begin(core *self, job_id owner, const placement *where);

/* Puts a run that is still starting somewhere else. */
void runs_move(core *self, int index, const placement *where);

/* The run really started, at `since`, with `served` of its protection already gone; on `where`
 * unless that is NULL. */
void runs_confirm(core *self, int index, instant since, duration served, const placement *where);

/* The run has been told to stop, and holds its GPUs through its grace period. */
void runs_mark_stopping(core *self, int index);

/* Frees what the run held, and forgets it. Its job, if it has one, is left for the caller. */
void runs_remove(core *self, int index);

/* An elastic job gains, or loses, what it holds above its low end. */
void runs_add_surplus(core *self, job_id owner, const placement *where);
void runs_drop_surplus(core *self, job_id id);

/* An elastic job has been told to stop for a resize. Its low end stays its own throughout. */
void runs_mark_resizing(core *self, job_id id);

/* It has stopped: it gets a new, starting run on its low end, under the protection that it had. */
void runs_renew(core *self, job_id id);

/* The driver is being asked to start such a run, and has its usual time to say that it did. */
void runs_await_confirmation(core *self, int index);

/* Removes a run that never started, and makes its job back off. */
void runs_abandon(core *self, int index);

/* Sets or clears the time at which each run must leave a node that is being emptied. */
void runs_review_drains(core *self);

/* Acts on the protections and deadlines that have run out. */
void runs_expire(core *self);

#endif
