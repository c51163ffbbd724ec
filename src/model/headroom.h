/* Debugging headroom: a few GPUs that only short jobs and unallocated work may use.
 *
 * They are made a bank of their own, so that placement, reservations and preemption respect them
 * without knowing of them. */
#ifndef METE_MODEL_HEADROOM_H
#define METE_MODEL_HEADROOM_H

#include "model/cluster.h"

/* Sets aside the last `debug.gpus` GPUs of the cluster. Call it once, after the last node. */
void headroom_set_aside(cluster *site);

/* Whether a job with these terms may use them. */
bool headroom_admits(const cluster *site, int gpus, duration time_limit, duration min_runtime);

#endif
