/* Keeps replicas off the nodes that a waiting job cannot do without.
 *
 * Replicas gather on the cluster's last nodes, which may be the only ones of a type of GPU, a size
 * or a partition. So the oldest waiting job that could run at all is tried beside every service's
 * peak. If it fits only when replicas take other nodes first, they do so for as long as it waits.
 */
#ifndef METE_CORE_SERVICES_AVOIDANCE_H
#define METE_CORE_SERVICES_AVOIDANCE_H

#include "core/services/state.h"

/* Chooses the nodes to avoid. The services' rises must be up to date. */
void avoidance_review(core *self);

#endif
