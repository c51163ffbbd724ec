/* The daemon commits, then acts. A module writes to the store, says how soon that must be durable,
 * and queues what it will do once it is. One commit then serves everything that happened in a turn.
 *
 * While the disk refuses commits, nothing new is taken or started. Each queued step says what is to
 * be done instead, or else waits for a commit that succeeds. */
#ifndef METE_DAEMON_LOOP_COMMITS_H
#define METE_DAEMON_LOOP_COMMITS_H

#include "daemon/state/state.h"

struct commits *commits_create(void);
void commits_destroy(struct commits *self);

/* The store has been given something that must be durable before the queue goes on. */
void commit_now(server *self);

/* Like commit_now(), for a job's end, whose record its supervisor keeps meanwhile. Just after
 * another commit it is put off for some milliseconds, to share the next with a submission or a
 * start. */
void commit_with_next(server *self);

/* Makes a commit that was put off in that way, if there is one, and takes the queued steps. */
void commit_catch_up(server *self);

/* It has been given something that may wait a moment, to share a commit with more. */
void commit_soon(server *self);

/* When the next commit is due; NEVER while nothing is unsaved. */
instant commit_deadline(const server *self);

/* Why the last commit failed, or NULL if it did not. */
const error *commit_fault(const server *self);

/* The order of the steps after a commit. After a failed one it is reversed, so that a run is called
 * off before the submission of its job is taken back. */
typedef enum {
    STAGE_REPLY,
    STAGE_WAITERS, /* while the jobs that they ask about are still in memory */
    STAGE_FORGET_JOB,
    STAGE_STOP,
    STAGE_LAUNCH,
    STAGE_FORGET_RUN,
    STAGES
} commit_stage;

/* It is given an id, not a pointer, since what it is about may have gone by then. */
typedef void commit_action(server *self, int64_t id);

/* Queues a step. With no `on_failure`, it outlasts a failed commit. */
void after_commit(server *self, commit_stage stage, commit_action *on_durable,
                  commit_action *on_failure, int64_t id);

/* Commits if that is due, and takes the steps that were queued. */
void commit_and_act(server *self);

#endif
