#include "methods/targets/estimator.h"

#include <math.h>

#include "base/memory.h"

enum { GRID_STEPS = 100 };

void profile_add_job(work_profile *self, duration run_time, double gpus)
{
    double hours = (double)run_time / (double)HOUR;
    profile_merge(self, &(work_profile){1, run_time > LONG_JOB, hours, hours * gpus});
}

void profile_merge(work_profile *self, const work_profile *other)
{
    self->jobs += other->jobs;
    self->long_jobs += other->long_jobs;
    self->hours += other->hours;
    self->gpu_hours += other->gpu_hours;
}

static double per_job(const work_profile *self, double total)
{
    return self->jobs > 0 ? total / self->jobs : 0;
}

/* How far a figure lies from its mean, in means. Where all are 0, all are alike. */
static double offset(double figure, double mean)
{
    return mean > 0 ? figure / mean - 1 : 0;
}

static void find_similarity(const work_profile *profiles, int domains, double *similarity)
{
    double mean_hours = 0;
    double mean_long = 0;
    for (const work_profile *each = profiles; each < profiles + domains; each++) {
        mean_hours += per_job(each, each->hours) / domains;
        mean_long += per_job(each, each->long_jobs) / domains;
    }
    double total = 0;
    for (int i = 0; i < domains; i++) {
        double across = offset(per_job(&profiles[i], profiles[i].hours), mean_hours);
        double up = offset(per_job(&profiles[i], profiles[i].long_jobs), mean_long);
        similarity[i] = exp(-sqrt(across * across + up * up));
        total += similarity[i];
    }
    for (int i = 0; i < domains; i++)
        similarity[i] /= total;
}

void estimator_shares(const work_profile *profiles, int domains, double alpha, double *estimate)
{
    double demand = 0;
    for (int i = 0; i < domains; i++)
        demand += profiles[i].gpu_hours;
    find_similarity(profiles, domains, estimate);
    for (int i = 0; i < domains; i++)
        estimate[i] = alpha * estimate[i] + (1 - alpha) * profiles[i].gpu_hours / demand;
}

double estimator_fit(const work_profile *profiles, const double *target, int domains)
{
    double *estimate = memory_zeroed((size_t)domains, sizeof *estimate);
    double best = 0;
    double least = INFINITY;
    for (int step = 0; step <= GRID_STEPS; step++) {
        double alpha = (double)step / GRID_STEPS;
        estimator_shares(profiles, domains, alpha, estimate);
        double squared = 0;
        for (int i = 0; i < domains; i++)
            squared += (estimate[i] - target[i]) * (estimate[i] - target[i]);
        if (squared < least) {
            least = squared;
            best = alpha;
        }
    }
    free(estimate);
    return best;
}
