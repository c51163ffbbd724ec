/* Maintenance: the first claims on the timeline, which a driver announces. */
#ifndef METE_CORE_MAINTENANCE_H
#define METE_CORE_MAINTENANCE_H

#include "core/state.h"

void maintenance_unshare(core *self);
void maintenance_free(core *self);

/* Sets a window on the nodes of `where`, or cancels it if that is NULL. */
void maintenance_set(core *self, maintenance_window window, const placement *where);

/* Lays the claims for a pass, and forgets the windows that are over. */
void maintenance_lay_claims(core *self);

#endif
