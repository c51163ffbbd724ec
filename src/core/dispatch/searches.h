/* Which searches for victims are worth making. On an overloaded cluster nearly all would fail.
 *
 * Within a pass, a job does not search if one of its account that asked for no more has failed, nor
 * once several of any size have. On a large cluster an account whose search failed also pauses, for
 * twice as long after each failure. A job that arrives meanwhile still gets its one search. */
#ifndef METE_CORE_DISPATCH_SEARCHES_H
#define METE_CORE_DISPATCH_SEARCHES_H

#include "core/state/state.h"

/* Whether any run at all could be taken, or is about to leave. */
bool searches_could_succeed(const core *self);

/* Opens a line's searches for this pass, and says whether any of its jobs may make one. */
bool searches_open(core *self, int line);

/* Whether a waiting job came before its line's pause, or that has not been opened. */
bool searches_are_paused(const core *self, job_id id);

/* Whether a waiting job should make one. Its line must have been opened. */
bool searches_are_worthwhile(const core *self, job_id id);

/* A search that was `made` failed, where otherwise a count showed that it would. */
void searches_note_failure(core *self, job_id id, bool made);
void searches_note_success(core *self, job_id id);

#endif
