/* The GPUs that each account held, wanted and had in its budget over a period, and those that each
 * service needed and had. They come from the facts that reports are made of, so the two agree. */
#ifndef METE_DAEMON_API_USAGE_SERIES_H
#define METE_DAEMON_API_USAGE_SERIES_H

#include "daemon/api/past_report.h"

typedef struct usage_series usage_series;

typedef enum { GPUS_HELD, GPUS_WANTED, GPUS_PAID, GPUS_BUDGETED, ACCOUNT_SERIES } account_series;

usage_series *usage_series_create(time_grid grid);
void usage_series_destroy(usage_series *self);

/* Fills it while a statement is read. */
past_listener usage_series_listener(usage_series *self);

/* The paths of the accounts whose own runs held GPUs within the period. */
const name_table *usage_series_holders(const usage_series *self);

/* The mean over each step, of an account with all below it, or with NULL of the whole cluster. The
 * caller frees it. */
double *usage_series_means(const usage_series *self, const char *path, account_series which);

/* Such means as a JSON array. It frees them. */
json_t *usage_series_json(const usage_series *self, double *means);

/* A service's "demand_gpus", "held_gpus" and "ready_gpus", each as such an array. */
json_t *usage_series_service(usage_series *self, const char *name);

#endif
