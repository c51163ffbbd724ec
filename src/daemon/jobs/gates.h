/* How jobs enter the core and leave it. The core is given only the jobs that are eligible to run.
 * Holds, dependencies, begin times and the throttles of arrays are the gates that keep the others
 * back. A job that waits for nothing but its begin time is announced to the core, so that plans
 * allow for it. A batch is reviewed in the turn after something about it has changed, and at no
 * other time. */
#ifndef METE_DAEMON_JOBS_GATES_H
#define METE_DAEMON_JOBS_GATES_H

#include "daemon/jobs/records.h"

typedef enum {
    GATE_OPEN,
    GATE_HELD,
    GATE_UNSCHEDULABLE,
    GATE_DEPENDENCY,
    GATE_BEGIN,
    GATE_THROTTLE,
    GATE_ENGINE
} gate;

/* What keeps a pending job from the core. */
gate gates_first_closed(const server *self, const live_job *job);

/* How many of a batch's tasks may be eligible at once: none while a gate that they share is closed.
 */
int gates_room(const server *self, const batch *group);

/* Reads a dependency, and judges it as things stand. Fails on an unknown job, unless `forgiving`:
 * one that has been pruned since counts as met. The caller frees the conditions either way. */
bool gates_read_dependency(server *self, const char *string, bool forgiving, dependency *after,
                           error *err);

/* Starts to watch for what a new batch waits for. */
void gates_watch(server *self, batch *group);

/* The part of that which a new begin time needs again. */
void gates_watch_begin(server *self, batch *group);

/* Whether a batch with this dependency would wait for itself, perhaps through others. */
bool gates_would_deadlock(server *self, const batch *group, const dependency *after);

/* Gives a batch another dependency, and leaves its old one in `after`. */
void gates_replace_dependency(server *self, batch *group, dependency *after);

/* Follows the return of some ended jobs to a batch, once the store has been told. */
void gates_reopen(server *self, batch *group, bool was_in_memory);

/* Has the next turn look at a batch. */
void gates_review_later(server *self, const batch *group);

/* Lets into the core what may now run, and cancels what never can. */
void gates_review_all(server *self);

/* Whether gates_review_all() has anything to do. */
bool gates_await_review(const server *self);

/* Makes a waiting job unallocated if an allocation over its account has ended, or the reverse. */
void gates_follow_funding(server *self, live_job *job);

/* What the core is to know of a job, whose batch must have a shape. */
job_request gates_request(server *self, const live_job *job);

/* Gives such a job a slot, and submits it to the core. */
void gates_enter_core(server *self, live_job *job);

/* Frees the slot of a job that the core no longer has, if it has one. */
void gates_leave_core(server *self, live_job *job);

/* Counts a job against its batch's throttle. */
void gates_count(live_job *job);

/* Takes a job that has no run out of the core. It returns if nothing bars it. */
void gates_take_back(server *self, live_job *job);

/* Tells the core that a job has new terms. One that waits keeps its place in the queue. */
void gates_update(server *self, live_job *job);

/* Holds a job, or with HOLD_NONE releases it. One that runs is held once it waits again. */
void gates_set_hold(server *self, live_job *job, hold_kind hold);

/* Judges again the conditions about a job that has started or ended. */
void gates_tell_dependents(server *self, const live_job *job);

/* Ends a job that has no run, and tells its dependents and waiters. */
void gates_end_job(server *self, live_job *job, live_state state);

/* Judges and watches the dependencies of the jobs that have just been loaded. */
bool gates_recover(server *self, error *err);

/* Forgets every job's slot in a core that has been dropped. */
void gates_forget_core(server *self);

/* Gives a new core the jobs that were free to run, in the order in which they became so. */
void gates_restore_queue(server *self);

#endif
