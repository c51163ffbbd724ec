#include "replay/scored_period.h"

#include <math.h>

#include "base/arithmetic.h"
#include "base/notation/time_text.h"
#include "model/budgets.h"
#include "replay/coverage.h"
#include "replay/demand_feed.h"

static void find_submissions(experiment *self)
{
    self->first_submit = NEVER;
    self->last_submit = INT64_MIN;
    ARRAY_EACH (job, &self->history->jobs) {
        self->first_submit = min_i64(self->first_submit, job->submit);
        self->last_submit = max_i64(self->last_submit, job->submit);
    }
}

/* The time since which the log has every job. */
static instant find_coverage(experiment *self)
{
    instant begin = coverage_begin(self->history, self->first_submit, self->last_submit);
    if (begin > self->first_submit && self->changes.from < begin)
        notes_add(&self->assumptions,
                  "As after sacct -S, the log seems to lack the jobs that ended before %s, which "
                  "is %s after its first submission. The period begins there, unless --from says "
                  "otherwise.",
                  experiment_time_label(self, begin).string,
                  duration_rough(begin - self->first_submit).string);
    return begin;
}

static bool check_bounds(const experiment *self, instant covered, error *err)
{
    instant last = self->last_submit;
    ARRAY_EACH (job, &self->history->jobs)
        last = max_i64(last, max_i64(job->start, workload_ready_time(job)) + job->run_time);
    if (self->changes.from != UNSTATED && self->changes.to != UNSTATED && self->end <= self->begin)
        return error_set(err, "--to is not after --from; give a later date");
    if (self->begin < last && self->end > max_i64(self->begin, self->first_submit))
        return true;
    return error_set(err, "%s runs from %s to %s; give a period that meets that",
                     self->history->source, experiment_time_label(self, covered).string,
                     experiment_time_label(self, last).string);
}

static void leave_out_ended_jobs(experiment *self)
{
    workload *history = self->history;
    int kept = 0;
    ARRAY_EACH (job, &history->jobs)
        if (!workload_ended_by(job, self->opens))
            history->jobs.items[kept++] = *job;
    history->skipped[SKIP_BEFORE_PERIOD] += history->jobs.count - kept;
    history->jobs.count = kept;
}

/* What is left of each outage once the replay has opened. */
static void settle_outages(experiment *self, instant origin)
{
    cluster *site = self->site;
    int kept = 0;
    ARRAY_EACH (each, &site->outages) {
        if (self->history->dated && !each->dated)
            each->at += origin;
        if (self->opens > self->first_submit && each->at < self->opens) {
            if (instant_after(each->at, each->lasts) <= self->opens)
                continue;
            each->lasts -= each->lasts == FOREVER ? 0 : self->opens - each->at;
            each->at = self->opens;
        }
        site->outages.items[kept++] = *each;
    }
    site->outages.count = kept;
}

static instant scaled(const experiment *self, instant when)
{
    if (when <= self->opens || when == NEVER)
        return when;
    double seconds = (double)(when - self->opens) / (double)SECOND / self->changes.load;
    return self->opens + (int64_t)llround(seconds) * SECOND;
}

static void scale_job(const experiment *self, workload_job *job)
{
    job->submit = scaled(self, job->submit);
    if (job->spec->begin == UNSTATED)
        return;
    job_spec spec = *job->spec;
    spec.begin = scaled(self, spec.begin);
    job->spec = workload_intern(self->history, &spec);
}

static bool scale_arrivals(experiment *self, error *err)
{
    double load = self->changes.load;
    if (!islessgreater(load, 1))
        return true;
    instant last = max_i64(self->last_submit, self->changes.to);
    ARRAY_EACH (job, &self->history->jobs)
        last = max_i64(last, job->spec->begin);
    if ((double)(last - self->opens) / load > (double)MAX_DURATION)
        return error_set(err,
                         "--load: %g stretches the history over thousands of years; use a "
                         "larger value",
                         load);
    notes_add(&self->assumptions, "Jobs arrive %g times as fast as they did%s.", load,
              self->recorded ? ", so their recorded starts are not shown" : "");
    self->recorded = false;
    ARRAY_EACH (job, &self->history->jobs) {
        scale_job(self, job);
        if (!workload_ran_at(job, self->opens))
            job->start = UNSTATED;
    }
    ARRAY_EACH (job, &self->history->unstarted) {
        duration waited = job->end - workload_ready_time(job);
        scale_job(self, job);
        job->end = job->end == NEVER ? NEVER : workload_ready_time(job) + waited;
    }
    self->last_submit = scaled(self, self->last_submit);
    self->begin = scaled(self, self->begin);
    self->end = scaled(self, self->end);
    return true;
}

/* A job that never started shows how far the log reaches as well as any other does. */
static instant last_arrival(const experiment *self)
{
    instant last = self->last_submit;
    ARRAY_EACH (job, &self->history->unstarted)
        last = max_i64(last, job->submit);
    return last;
}

bool scored_period_settle(experiment *self, error *err)
{
    instant from = self->changes.from;
    instant to = self->changes.to;
    find_submissions(self);
    instant covered = find_coverage(self);
    self->begin = from == UNSTATED ? covered : from / SECOND * SECOND;
    self->end = self->last_submit > self->begin ? last_arrival(self) : NEVER;
    if (to != UNSTATED)
        self->end = to / SECOND * SECOND;
    if (!check_bounds(self, covered, err))
        return false;
    /* Only recorded starts can say what was running. Without them the replay must get there. */
    self->opens = self->recorded ? self->begin : min_i64(self->begin, self->first_submit);
    if (from != UNSTATED && self->recorded)
        leave_out_ended_jobs(self);
    settle_outages(self, covered);
    ARRAY_EACH (each, &self->site->services)
        demand_feed_settle(each, self->site->gpus, self->opens, self->history->dated);
    budgets_anchor(&self->site->accounts, self->history->dated ? covered : 0);
    return scale_arrivals(self, err);
}
