/* The times at which something is due for a run, and the sets that keep runs in their order. A run
 * whose protection has run out is *exposed*, and is then kept by account and age instead. */
#ifndef METE_CORE_TIMERS_H
#define METE_CORE_TIMERS_H

#include "core/state.h"

/* Sets a run's end and its protection from its job's terms. */
void timers_start(core *self, int index);

/* NEVER clears either. */
void timers_set_end(core *self, int index, instant when);
void timers_set_deadline(core *self, int index, instant when);

/* For a run that is leaving: it is neither protected nor exposed, and has no deadline. */
void timers_clear_protection(core *self, int index);

/* When a run must be told to leave a node that is being emptied, or NEVER. */
instant timers_drain_deadline(const core *self, const run *which);

void timers_expose_due_runs(core *self);

#endif
