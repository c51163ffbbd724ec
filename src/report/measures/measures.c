/* The table of headline measures, and how their values are shown and ranked. */
#include "report/measures/measures.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/notation/time_text.h"
#include "base/plural.h"
#include "report/html/html_page.h"

/* Where a measure's value lies in `scores`. None compiles with a member of the wrong type. */
#define MEMBER(type, member)                                                                       \
    .offset = _Generic(((scores *)0)->member, __typeof__(type) : offsetof(scores, member))
#define NUMBER(member) MEMBER(double, member), FIGURE_NUMBER
#define COUNT(member) MEMBER(int, member), FIGURE_COUNT
#define SPREAD(member, figure) MEMBER(spread, member), figure

const measure headline_measures[] = {
    {"Occupancy",
     "The part of the cluster's GPU time that jobs held or that met a service's demand, within "
     "the period.",
     NUMBER(occupancy), UNIT_RATIO, HIGHER_IS_BETTER},
    /* A policy that falls behind always has work waiting, so less of this is no merit. */
    {"Idle: no demand", "The part of the GPU time that no waiting job wanted.",
     NUMBER(idle.no_demand), UNIT_RATIO, NEITHER_IS_BETTER, .detail = true},
    {"Idle: reserved",
     "The part that was idle although a waiting job could have started on it, since it was being "
     "kept for another job or a service.",
     NUMBER(idle.reserved), UNIT_RATIO, LOWER_IS_BETTER, .hidden_at_zero = true, .detail = true},
    {"Idle by fragmentation",
     "The part that was idle while a job waited for no more GPUs than were free, but could not be "
     "placed on them.",
     NUMBER(idle.fragmented), UNIT_RATIO, LOWER_IS_BETTER, .hidden_at_zero = true},
    {"Idle: unavailable", "The part that was idle on nodes out of service.",
     NUMBER(idle.unavailable), UNIT_RATIO, NEITHER_IS_BETTER, .hidden_at_zero = true,
     .detail = true},
    {"Idle: other",
     "The rest of the idle time: too few GPUs were free for any waiting job, a cap held jobs back, "
     "or a service held more than it needed.",
     NUMBER(idle.other), UNIT_RATIO, NEITHER_IS_BETTER, .hidden_at_zero = true, .detail = true},
    {"Unmet demand", "The part of the services' demand for which they held no GPUs.",
     NUMBER(unmet_demand), UNIT_FINE_RATIO, LOWER_IS_BETTER, .needs = NEEDS_SERVICES},
    {"Owed time delivered",
     "Week by week, an account is owed the lesser of its demand and its budget. This is the part "
     "of "
     "that which accounts received.",
     NUMBER(owed_delivered), UNIT_RATIO, HIGHER_IS_BETTER},
    {"Worst account", "The part of its owed time that the worst-served account received.",
     NUMBER(owed_delivered_worst), UNIT_RATIO, HIGHER_IS_BETTER},
    {"Target error, points",
     "How far a domain's part of the GPU time used in a window lay from its target, averaged over "
     "windows and domains.",
     NUMBER(share_mae), UNIT_POINTS, LOWER_IS_BETTER, .needs = NEEDS_DOMAINS},
    {"Target error, RMS", "The root mean square of the same, in which large misses count for more.",
     NUMBER(share_rmse), UNIT_POINTS, LOWER_IS_BETTER, .needs = NEEDS_DOMAINS, .detail = true},
    {"Jobs finished a day", "Within the period.", NUMBER(jobs_per_day), UNIT_COUNT,
     HIGHER_IS_BETTER, .needs = NEEDS_DOMAINS, .detail = true},
    {"Mean wait", "All the time that a job spent queued, between its runs too, averaged over jobs.",
     SPREAD(total_wait, FIGURE_MEAN), UNIT_SECONDS, LOWER_IS_BETTER},
    {"Median wait", "Half of the jobs waited no longer than this.", SPREAD(total_wait, FIGURE_P50),
     UNIT_SECONDS, LOWER_IS_BETTER, .detail = true},
    {"90th percentile wait", "Nine jobs in ten waited no longer than this.",
     SPREAD(total_wait, FIGURE_P90), UNIT_SECONDS, LOWER_IS_BETTER, .detail = true},
    {"Longest wait", "The longest that any job waited in all.", SPREAD(total_wait, FIGURE_MAX),
     UNIT_SECONDS, LOWER_IS_BETTER},
    {"Mean wait, 32+ GPUs", "The mean wait of jobs that need 32 GPUs or more.",
     SPREAD(large_job_total_wait, FIGURE_MEAN), UNIT_SECONDS, LOWER_IS_BETTER},
    {"Mean wait to start", "Without the waits that follow a preemption.", SPREAD(wait, FIGURE_MEAN),
     UNIT_SECONDS, LOWER_IS_BETTER, .detail = true},
    {"Mean turnaround", "From submission to end, averaged over jobs.",
     SPREAD(turnaround, FIGURE_MEAN), UNIT_SECONDS, LOWER_IS_BETTER},
    {"Value",
     "Priority times the GPU-hours of work kept, less 2% for each hour since the job's submission.",
     NUMBER(value), UNIT_COUNT, HIGHER_IS_BETTER, .hidden_at_zero = true},
    {"Preemptions", "How often a running job was stopped to make room.", COUNT(preemptions),
     UNIT_COUNT, LOWER_IS_BETTER, .hidden_at_zero = true, .detail = true},
    {"Resizes", "How often an elastic job was restarted at another width.", COUNT(resizes),
     UNIT_COUNT, LOWER_IS_BETTER, .hidden_at_zero = true, .detail = true},
    {"Lost work",
     "The part of the GPU time held that went on restarts, or on work that was thrown away.",
     NUMBER(lost_work), UNIT_RATIO, LOWER_IS_BETTER, .hidden_at_zero = true},
    {"Split jobs", "Jobs that ran across more racks' edges than block rules would allow.",
     COUNT(split_jobs), UNIT_COUNT, LOWER_IS_BETTER, .needs = NEEDS_RACKS},
    {"Unfinished jobs", "Jobs that never ran, or were interrupted and could not resume.",
     COUNT(unfinished), UNIT_COUNT, LOWER_IS_BETTER, .hidden_at_zero = true},
};
const int headline_measure_count = COUNT_OF(headline_measures);

double measure_of_count(int count)
{
    return count == NONE ? NAN : (double)count;
}

double measure_of_spread(const spread *of, measure_figure figure)
{
    const double figures[] = {[FIGURE_MEAN] = of->mean,
                              [FIGURE_P50] = (double)of->p50,
                              [FIGURE_P90] = (double)of->p90,
                              [FIGURE_MAX] = (double)of->max};
    return of->count ? figures[figure] : NAN;
}

/* NAN where the measure does not apply. */
static double value_of(const measure *self, const scores *of)
{
    const bool applies[] = {[NEEDS_NOTHING] = true,
                            [NEEDS_SERVICES] = of->services.count > 0,
                            [NEEDS_DOMAINS] = of->domains.count > 0,
                            [NEEDS_RACKS] = of->has_racks};
    const void *member = (const char *)of + self->offset;
    if (!applies[self->needs])
        return NAN;
    if (self->figure == FIGURE_COUNT)
        return measure_of_count(*(const int *)member);
    return self->figure == FIGURE_NUMBER ? *(const double *)member
                                         : measure_of_spread(member, self->figure);
}

number_label measure_label(const measure *self, const scores *of)
{
    return measure_format(self->unit, value_of(self, of));
}

bool measure_informs(const measure *self, const scores *of)
{
    double value = value_of(self, of);
    return !isnan(value) && !(self->hidden_at_zero && value == 0);
}

bool measure_applies(const measure *self, const comparison *results)
{
    ARRAY_EACH (each, &results->policies)
        if (measure_informs(self, &each->scores))
            return true;
    return false;
}

measure_change measure_compare(const measure *self, const scores *before, const scores *after)
{
    double from = value_of(self, before);
    double to = value_of(self, after);
    bool is_ratio = self->unit == UNIT_RATIO || self->unit == UNIT_FINE_RATIO;
    bool looks_the_same =
        strcmp(measure_format(self->unit, from).string, measure_format(self->unit, to).string) == 0;
    if (looks_the_same || !isgreaterequal(fabs(to - from), is_ratio ? 0.01 : from / 10))
        return CHANGE_SMALL;
    if ((to > from) == (self->direction == HIGHER_IS_BETTER))
        return after->stopped_short > before->stopped_short ? CHANGE_SMALL : CHANGE_BETTER;
    return before->stopped_short > after->stopped_short ? CHANGE_SMALL : CHANGE_WORSE;
}

static bool is_policy(const policy_result *candidate)
{
    return strcmp(candidate->name, "recorded") != 0;
}

static bool is_excluded(const comparison *results, const policy_result *candidate)
{
    ARRAY_EACH (other_policy, &results->policies)
        if (is_policy(other_policy) &&
            other_policy->scores.stopped_short < candidate->scores.stopped_short)
            return true;
    return false;
}

void measure_explain_exclusions(const comparison *results, notes *into)
{
    ARRAY_EACH (each, &results->policies)
        if (is_excluded(results, each))
            notes_add(into,
                      "%s killed or never finished %s job%s, which flatters its other figures, so "
                      "none of them is marked as the best.",
                      each->name, number_grouped(each->scores.stopped_short, 0).string,
                      plural(each->scores.stopped_short));
}

static bool competes(const measure *self, const policy_result *candidate)
{
    return is_policy(candidate) && !isnan(value_of(self, &candidate->scores));
}

bool measure_is_best(const measure *self, const comparison *results, const policy_result *candidate)
{
    if (self->direction == NEITHER_IS_BETTER || !competes(self, candidate) ||
        is_excluded(results, candidate))
        return false;
    double own = value_of(self, &candidate->scores);
    number_label shown = measure_format(self->unit, own);
    bool leads = false;
    ARRAY_EACH (other_policy, &results->policies) {
        double other = value_of(self, &other_policy->scores);
        if (!competes(self, other_policy) ||
            strcmp(shown.string, measure_format(self->unit, other).string) == 0)
            continue;
        bool trails = (other > own) != (self->direction == HIGHER_IS_BETTER);
        if (!trails && !is_excluded(results, other_policy))
            return false;
        leads |= trails;
    }
    return leads;
}

static number_label label_of(const char *string)
{
    number_label label;
    snprintf(label.string, sizeof label.string, "%s", string);
    return label;
}

static number_label format_ratio(double ratio)
{
    /* Sums of doubles miss an exact 1 by far less than this. */
    const double slack = 1e-9;
    if (ratio > slack && ratio < 0.0005)
        return label_of("<0.1%");
    if (ratio >= 0.9995 && ratio < 1 - slack)
        return label_of(">99.9%");
    number_label label;
    snprintf(label.string, sizeof label.string, "%.1f%%", 100 * ratio);
    return label;
}

static number_label format_fine_ratio(double ratio)
{
    if (ratio > 0 && ratio < 0.000005)
        return label_of("<0.001%");
    number_label label;
    snprintf(label.string, sizeof label.string, "%.3f%%", 100 * ratio);
    return label;
}

number_label measure_format(measure_unit unit, double value)
{
    if (!isfinite(value))
        return label_of("-");
    if (unit == UNIT_RATIO)
        return format_ratio(value);
    if (unit == UNIT_FINE_RATIO)
        return format_fine_ratio(value);
    if (unit == UNIT_SECONDS)
        return label_of(duration_rough(llround(value) * SECOND).string);
    if (unit == UNIT_HOURS)
        return number_grouped(value, value > 0 && value < 100 ? 1 : 0);
    return number_grouped(value, unit == UNIT_POINTS ? 2 : 0);
}

void measure_add_cell(table *rows, measure_unit unit, double value)
{
    table_add_text(rows, measure_format(unit, value).string);
}

void measure_append_cell(text *out, measure_unit unit, double value)
{
    html_cell(out, measure_format(unit, value).string);
}
