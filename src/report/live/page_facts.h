/* What the dashboard and the metrics both read from the API's documents. */
#ifndef METE_REPORT_LIVE_PAGE_FACTS_H
#define METE_REPORT_LIVE_PAGE_FACTS_H

#include <jansson.h>
#include <stdbool.h>

#include "formats/io/json_values.h"

/* An object's member, or NAN where it is no number. */
double fact_number(const json_t *object, const char *key);

/* Every GPU is in exactly one of these. */
typedef enum { GPU_HELD, GPU_FOREIGN, GPU_UNAVAILABLE, GPU_FREE, GPU_USES } gpu_use;

gpu_use gpu_use_of(const json_t *node, const json_t *gpu);
const char *gpu_use_name(gpu_use use);
/* A part of a split GPU counts as its fraction. */
double count_gpus(const json_t *nodes, gpu_use use);

bool job_is_pending(const json_t *job);
bool job_holds_gpus(const json_t *job);

/* The jobs in a state, from the status. */
int count_jobs(const json_t *status, const char *state);

/* The jobs whose GPUs are known to sit idle. */
int count_idle_jobs(const json_t *jobs);

#endif
