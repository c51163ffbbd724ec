/* An index of exposed runs by neighbourhood, from which a thrifty search for victims draws a
 * sample. A zone is a block, or else a few dozen nodes. Successive searches begin at successive
 * zones. */
#ifndef METE_CORE_ZONES_H
#define METE_CORE_ZONES_H

#include "core/state.h"

void zones_init(core *self);
void zones_unshare(core *self);
void zones_free(core *self);

/* A run has become exposed, or is so no longer. */
void zones_note(core *self, int index, bool exposed);

/* Fills the core's search with some of the runs that the job under assessment may take. */
void zones_list_candidates(core *self);

#endif
