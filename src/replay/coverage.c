#include "replay/coverage.h"

#include "base/arithmetic.h"
#include "base/keyed_sort.h"

/* A lead-in that would lower the occupancy by less than this part is not worth leaving out. */
static const double NEGLIGIBLE = 0.005;

/* The part of whole logs in which the first jobs may, by chance, look like those that a cut left.
 */
static const double MAX_CHANCE = 0.01;

/* With fewer gaps between ends than this, their length says little. */
enum { MIN_GAPS = 2 };

static instant end_of(const workload_job *job)
{
    return max_i64(job->end, job->start + job->run_time);
}

/* The ends of the jobs whose starts are known, in order. An item is the job's index. */
static keyed_list list_ends(const workload *history)
{
    keyed_list ends = {0};
    for (int index = 0; index < history->jobs.count; index++) {
        const workload_job *job = &history->jobs.items[index];
        if (job->start != UNSTATED)
            ARRAY_PUSH(&ends, (keyed){end_of(job), index, 0});
    }
    keyed_sort(&ends);
    return ends;
}

static duration median_run_time(const workload *history)
{
    keyed_list lengths = {0};
    ARRAY_EACH (job, &history->jobs)
        ARRAY_PUSH(&lengths, (keyed){.key = job->run_time});
    keyed_sort(&lengths);
    duration median = lengths.items[lengths.count / 2].key;
    ARRAY_FREE(&lengths);
    return median;
}

/* How long it is usual for no job to end: the mean length of the gap between two ends in which a
 * moment chosen at random falls. The cut is such a moment. */
static duration usual_gap(const workload *history, const keyed_list *ends, instant last_submit)
{
    int gaps = 0;
    double sum = 0;
    double squares = 0;
    for (int i = 1; i < ends->count && ends->items[i].key <= last_submit; i++) {
        double gap = (double)(ends->items[i].key - ends->items[i - 1].key);
        gaps += gap > 0;
        sum += gap;
        squares += gap * gap;
    }
    return gaps >= MIN_GAPS ? (duration)(squares / sum) : median_run_time(history);
}

/* The first submission from `earliest` on, or `latest` if that is sooner. */
static instant first_submit_within(const workload *history, instant earliest, instant latest)
{
    ARRAY_EACH (job, &history->jobs)
        if (job->submit >= earliest)
            latest = min_i64(latest, job->submit);
    return latest;
}

static double mean_gpus_held(const workload *history, instant from, instant until)
{
    double held = 0;
    ARRAY_EACH (job, &history->jobs) {
        if (job->start == UNSTATED)
            continue;
        duration inside = min_i64(job->start + job->run_time, until) - max_i64(job->start, from);
        held += job->spec->gpus * (double)max_i64(inside, 0);
    }
    return held / (double)(until - from);
}

/* The chance that none of the jobs from before `cut` has ended by `first_end`, if they stay as
 * long, from submission to end, as the later ones do. */
static double chance_of_no_end(const workload *history, instant cut, instant first_end)
{
    keyed_list ages = {0};
    keyed_list stays = {0};
    ARRAY_EACH (job, &history->jobs) {
        if (job->start != UNSTATED && job->submit < cut)
            ARRAY_PUSH(&ages, (keyed){.key = first_end - job->submit});
        else if (job->start != UNSTATED)
            ARRAY_PUSH(&stays, (keyed){.key = end_of(job) - job->submit});
    }
    keyed_sort(&ages);
    keyed_sort(&stays);
    double chance = 1;
    int shorter = 0;
    ARRAY_EACH (age, &ages) {
        while (shorter < stays.count && stays.items[shorter].key < age->key)
            shorter++;
        chance *= (double)(stays.count - shorter) / max_int(stays.count, 1);
    }
    ARRAY_FREE(&ages);
    ARRAY_FREE(&stays);
    return chance;
}

instant coverage_begin(const workload *history, instant first_submit, instant last_submit)
{
    keyed_list ends = list_ends(history);
    if (ends.count == 0)
        return first_submit;
    instant first_end = ends.items[0].key;
    duration gap = usual_gap(history, &ends, last_submit);
    instant cut = first_submit_within(history, first_end - gap, first_end);
    instant until = cut < last_submit ? last_submit : ARRAY_LAST(&ends)->key;
    ARRAY_FREE(&ends);
    bool is_cut = first_end - first_submit >= 2 * gap && cut <= last_submit && cut < until &&
                  chance_of_no_end(history, cut, first_end) < MAX_CHANCE &&
                  mean_gpus_held(history, first_submit, until) <
                      (1 - NEGLIGIBLE) * mean_gpus_held(history, cut, until);
    return is_cut ? cut : first_submit;
}
