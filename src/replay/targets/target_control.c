/* The controller, tried on a table of demand. */
#include "replay/targets/target_trials.h"

#include <math.h>
#include <stdio.h>

#include "base/arithmetic.h"

static void add_demand(double *column, int domains, duration window, duration from, duration until,
                       double gpus)
{
    for (int64_t index = from / window; from < until; index++) {
        duration end = min_i64(until, (index + 1) * window);
        column[index * domains] += gpus * (double)(end - from) / (double)window;
        from = end;
    }
}

bool demand_of_history(const domain_history *jobs, duration window, demand_table *into, error *err)
{
    int64_t windows = (jobs->last_submit - jobs->begin) / window + 1;
    if (windows > MAX_DEMAND_CELLS / jobs->domains)
        return error_set(err, "the history spans too many windows; give a longer --window");
    for (int index = 0; index < windows; index++) {
        char label[16];
        (void)snprintf(label, sizeof label, "%d", index);
        names_add(&into->windows, label);
    }
    ARRAY_PAD(&into->gpus, windows * jobs->domains, 0);
    ARRAY_EACH (job, &jobs->jobs)
        add_demand(&into->gpus.items[job->domain], jobs->domains, window, job->from - jobs->begin,
                   min_i64(job->until - jobs->begin, windows * window), job->gpus);
    return true;
}

void demand_inflate(demand_table *self, name_id domain, window_range when, double factor)
{
    int domains = self->gpus.count / names_count(&self->windows);
    for (int window = when.first; window < when.first + when.count; window++)
        self->gpus.items[window * domains + domain] *= factor;
}

double_array control_run(const control_terms *terms, const double_array *demand)
{
    const double_array *target = &terms->target->shares;
    double *recent = memory_copy(terms->start, (size_t)target->count, sizeof *recent);
    controller control = {target->count, target->items, recent, terms->kappa};
    double_array grants = *demand;
    ARRAY_UNSHARE(&grants);
    for (int row = 0; row < demand->count; row += target->count) {
        controller_grant(&control, &demand->items[row], terms->capacity, &grants.items[row]);
        controller_observe(&control, &grants.items[row]);
    }
    free(recent);
    return grants;
}

/* Adds to sums that control_score() turns into means. Returns whether there was demand. */
static bool score_window(const control_terms *terms, const double *demand, const double *grant,
                         control_scores *sums)
{
    const double *target = terms->target->shares.items;
    int domains = terms->target->shares.count;
    double wanted = sum_of_amounts(demand, domains);
    double amount = fmin(wanted, terms->capacity);
    if (amount <= 0)
        return false;
    deviation_add(&sums->controlled, grant, target, domains);
    deviation_add(&sums->uncontrolled, demand, target, domains);
    sums->utilization += sum_of_amounts(grant, domains) / terms->capacity;
    sums->uncontrolled_utilization += amount / terms->capacity;
    for (int i = 0; i < domains; i++) {
        /* What one domain cannot use, others must have, so it counts twice. */
        sums->lowest_mae += 2 * 100 * fmax(0, target[i] - demand[i] / amount) / domains;
        sums->demand_share.items[i] += demand[i] / wanted;
        sums->share.items[i] += grant[i] / amount;
    }
    return true;
}

control_scores control_score(const control_terms *terms, const double_array *demand,
                             const double_array *grants, window_range when)
{
    int domains = terms->target->shares.count;
    control_scores result = {0};
    ARRAY_PAD(&result.demand_share, domains, 0);
    ARRAY_PAD(&result.share, domains, 0);
    int busy = 0;
    for (int row = when.first * domains; row < (when.first + when.count) * domains; row += domains)
        busy += score_window(terms, &demand->items[row], &grants->items[row], &result);
    result.utilization /= when.count;
    result.uncontrolled_utilization /= when.count;
    double part = busy > 0 ? 1.0 / busy : NAN;
    result.lowest_mae *= part;
    for (int i = 0; i < domains; i++) {
        result.demand_share.items[i] *= part;
        result.share.items[i] *= part;
    }
    return result;
}

void control_scores_free(control_scores *self)
{
    ARRAY_FREE(&self->demand_share);
    ARRAY_FREE(&self->share);
}
