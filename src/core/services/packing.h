/* Keeps replicas together, so that they do not shut out a job that would fit beside them.
 *
 * A replica takes the last node that has room, and the one on the first node is the first to stop.
 * So a service whose demand varies gathers at the end of the cluster by itself. One that stays
 * where an outage or other jobs put it is moved there, a replica at a time, once a job has waited
 * for that. Nodes that avoidance.h has chosen count as if they came before the first. */
#ifndef METE_CORE_SERVICES_PACKING_H
#define METE_CORE_SERVICES_PACKING_H

#include "core/services/state.h"

bool packing_can_move(const service_state *which, const run *replica);

/* The run of the replica that should stop first, or NONE if none is running. */
int packing_first_to_stop(const core *self, const service_state *which);

/* Whether that replica could move to a `better` place, and a job may be waiting for it to. Both
 * must have been there `at_least` so long. */
bool packing_should_move(const core *self, const service_state *which, int index, duration at_least,
                         placement *better);

#endif
