/* Why a service has fewer GPUs ready than it needs, and until when. */
#ifndef METE_DAEMON_API_SERVICE_WHY_H
#define METE_DAEMON_API_SERVICE_WHY_H

#include <jansson.h>

#include "daemon/state/state.h"

/* The answer to GET /v1/services/NAME/why, for the site's service with this index, which needs
 * `demand` GPUs. It runs a copy of the core forward. */
json_t *service_why_document(const server *self, int index, int demand);

#endif
