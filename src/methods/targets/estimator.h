/* The static estimator: the share that a domain's kind of work and its demand would suggest.
 *
 * The estimate is alpha times its similarity to the mean domain, plus 1 - alpha times its share of
 * demand. Every array has one item for each domain. */
#ifndef METE_METHODS_TARGETS_ESTIMATOR_H
#define METE_METHODS_TARGETS_ESTIMATOR_H

#include "base/instant.h"

#define LONG_JOB DAY

/* What one domain submitted in some time. A zeroed profile has no jobs. */
typedef struct {
    double jobs, long_jobs;
    double hours, gpu_hours;
} work_profile;

void profile_add_job(work_profile *self, duration run_time, double gpus);
void profile_merge(work_profile *self, const work_profile *other);

/* Fills `estimate` with shares that sum to 1. Some domain must have GPU time. */
void estimator_shares(const work_profile *profiles, int domains, double alpha, double *estimate);

/* The alpha, in hundredths from 0 to 1, whose estimate has the least squared error. */
double estimator_fit(const work_profile *profiles, const double *target, int domains);

#endif
