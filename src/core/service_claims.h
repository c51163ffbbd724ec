/* Claims for the services' coming rises, so that a valley is lent only to jobs that will have gone,
 * or can be stopped, in time. Like reservations they are made afresh in a pass that needs them. */
#ifndef METE_CORE_SERVICE_CLAIMS_H
#define METE_CORE_SERVICE_CLAIMS_H

#include "core/state.h"

/* Whether some service will rise, this pass has not yet claimed for it, and that could matter. */
bool service_claims_are_due(const core *self);

void service_claims_lay(core *self);

#endif
