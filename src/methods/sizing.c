#include "methods/sizing.h"

#include <math.h>

/* A job's share of the GPUs is in proportion to this. */
static double appetite(speedup curve)
{
    const double nearly_linear = 0.999;
    double p = fmin(curve.p, nearly_linear);
    return curve.model == SPEEDUP_AMDAHL ? sqrt(p / (1 - p)) : p / (1 - p);
}

static const shape *width_after(const sized_job *job, int gpus)
{
    const shape *next = job->narrowest;
    while (next && next->gpus <= gpus)
        next = next->wider;
    return next && next->gpus <= job->ceiling ? next : NULL;
}

/* Starts each job that may move at its low end, and hands out the rest a step at a time. */
static void divide(sized_jobs *jobs, int spare_gpus)
{
    ARRAY_EACH (job, jobs) {
        job->aim = job->state == SIZED_FIXED ? job->gpus : job->narrowest->gpus;
        spare_gpus += job->gpus - job->aim;
    }
    for (;;) {
        sized_job *hungriest = NULL;
        double most = 0;
        ARRAY_EACH (job, jobs) {
            const shape *next = job->state == SIZED_FIXED ? NULL : width_after(job, job->aim);
            double claim = next ? appetite(job->curve) / (job->aim + next->gpus) : 0;
            if (next && next->gpus - job->aim <= spare_gpus && claim > most) {
                hungriest = job;
                most = claim;
            }
        }
        if (!hungriest)
            return;
        int step = width_after(hungriest, hungriest->aim)->gpus - hungriest->aim;
        hungriest->aim += step;
        spare_gpus -= step;
    }
}

/* The time that a job would save by going from one width to a wider one. */
static double saving(const sized_job *job, int from, int to)
{
    return (double)job->work_left *
           (1 / speedup_at(job->curve, from) - 1 / speedup_at(job->curve, to));
}

void sizing_decide(sized_jobs *jobs, int spare_gpus, duration restart_cost)
{
    divide(jobs, spare_gpus);
    double gain = 0;
    ARRAY_EACH (job, jobs)
        gain += job->aim > job->gpus ? saving(job, job->gpus, job->aim) : 0;
    ARRAY_EACH (job, jobs) {
        double reward = job->aim > job->gpus ? saving(job, job->gpus, job->aim) : gain;
        if (job->state == SIZED_RUNNING && reward <= (double)restart_cost)
            job->state = SIZED_FIXED;
    }
    divide(jobs, spare_gpus);
}
