/* The value of a schedule: priority times the GPU-hours of work that were kept, each hour
 * discounted for the time since its job was submitted. */
#include "replay/scores/score_parts.h"

#include <math.h>

#include "replay/pace.h"

/* One job's work so far, in GPU-hours. */
typedef struct {
    double plain, discounted;
    bool has_run;
} job_work;

/* The integral of the discount over a time that begins `age` after the submission. */
static double discounted_hours(duration age, duration length)
{
    double rate = log(HOURLY_DISCOUNT) / (double)HOUR;
    return exp(rate * (double)age) * expm1(rate * (double)length) / rate / (double)HOUR;
}

static void add_stretch(const experiment *setting, const stretch *row, job_work *work)
{
    const workload_job *job = &setting->history->jobs.items[row->job];
    instant from = row->start + (work->has_run ? setting->site->contract.restart_cost : 0);
    duration length = max_i64(row->end - from, 0);
    double rate = experiment_gpus_asked(setting, row->job) * pace_at_width(job, row->gpus);
    work->plain += rate * (double)length / (double)HOUR;
    work->discounted += rate * discounted_hours(from - job->submit, length);
    work->has_run = true;
}

double value_measure(const experiment *setting, const schedule *plan, const job_life *lives)
{
    const workload *history = setting->history;
    job_work *works = memory_zeroed((size_t)history->jobs.count, sizeof *works);
    ARRAY_EACH (row, &plan->stretches)
        add_stretch(setting, row, &works[row->job]);
    double value = 0;
    for (int i = 0; i < history->jobs.count; i++) {
        const workload_job *job = &history->jobs.items[i];
        const job_work *work = &works[i];
        if (!lives[i].counted || (!lives[i].completed && !setting->terms.items[i].resumable))
            continue;
        /* A job that was slowed across racks took longer, but did no more. */
        double whole = experiment_gpus_asked(setting, i) * (double)job->run_time / (double)HOUR;
        value += job->spec->priority * work->discounted *
                 (work->plain > whole ? whole / work->plain : 1);
    }
    free(works);
    return value;
}
