/* How closely each domain's share of the GPU time used followed its target, window by window. */
#include "replay/scores/score_parts.h"

#include <math.h>

#include "base/arithmetic.h"
#include "base/keyed_sort.h"
#include "methods/targets/controller.h"

/* A walk through the period. Each array is by domain, and times count from the beginning. */
typedef struct {
    int domains;
    duration window, now;
    double *target, *held, *in_window, *in_all, *misses;
    deviation error;
} share_walk;

static name_id domain_of(const experiment *setting, account_id payer)
{
    return setting->site->accounts.accounts.items[payer].domain;
}

static void add_stay(keyed_list *changes, const scores *period, name_id domain, const stretch *stay,
                     int parts)
{
    instant from = max_i64(stay->start, period->begin);
    instant until = min_i64(stay->end, period->end);
    if (domain == NONE || from >= until)
        return;
    ARRAY_PUSH(changes, (keyed){from - period->begin, domain, parts});
    ARRAY_PUSH(changes, (keyed){until - period->begin, domain, -parts});
}

static keyed_list list_changes(const experiment *setting, const schedule *plan,
                               const scores *period)
{
    keyed_list changes = {0};
    ARRAY_EACH (stay, &plan->stretches)
        add_stay(&changes, period, domain_of(setting, setting->terms.items[stay->job].account),
                 stay, experiment_parts(setting, stay->job, stay->gpus));
    ARRAY_EACH (stay, &plan->replicas)
        add_stay(&changes, period,
                 domain_of(setting, setting->site->services.items[stay->job].account), stay,
                 cluster_gpu_parts(setting->site, stay->gpus, false));
    keyed_sort(&changes);
    return changes;
}

static void close_window(share_walk *self)
{
    deviation_add(&self->error, self->in_window, self->target, self->domains);
    double total = sum_of_amounts(self->in_window, self->domains);
    for (int i = 0; total > 0 && i < self->domains; i++) {
        self->misses[i] += 100 * fabs(self->in_window[i] / total - self->target[i]);
        self->in_all[i] += self->in_window[i];
        self->in_window[i] = 0;
    }
}

static void walk_to(share_walk *self, duration when)
{
    while (self->now < when) {
        duration window_end = (self->now / self->window + 1) * self->window;
        duration until = min_i64(when, window_end);
        for (int i = 0; i < self->domains; i++)
            self->in_window[i] += self->held[i] * (double)(until - self->now);
        self->now = until;
        if (until == window_end)
            close_window(self);
    }
}

static void measure_shares(const experiment *setting, const schedule *plan, scores *into)
{
    const account_tree *tree = &setting->site->accounts;
    size_t size = (size_t)tree->domains;
    double *figures = memory_zeroed(5 * size, sizeof *figures);
    share_walk self = {tree->domains,      tree->target_window, .target = figures, figures + size,
                       figures + 2 * size, figures + 3 * size,  figures + 4 * size};
    for (int i = 0; i < self.domains; i++)
        self.target[i] = tree->accounts.items[FIRST_DOMAIN + i].target;
    keyed_list changes = list_changes(setting, plan, into);
    ARRAY_EACH (change, &changes) {
        walk_to(&self, change->key);
        self.held[change->item] += change->amount;
    }
    close_window(&self);
    into->share_mae = deviation_mae(&self.error);
    into->share_rmse = deviation_rmse(&self.error);
    double total = sum_of_amounts(self.in_all, self.domains);
    double windows = (double)self.error.terms / self.domains;
    for (int i = 0; i < self.domains; i++)
        ARRAY_PUSH(&into->domains, total > 0 ? (domain_scores){.share = self.in_all[i] / total,
                                                               .error = self.misses[i] / windows}
                                             : (domain_scores){.share = NAN, .error = NAN});
    ARRAY_FREE(&changes);
    free(figures);
}

static void measure_jobs(const experiment *setting, const job_life *lives, scores *into)
{
    wait_list *waits = memory_zeroed((size_t)into->domains.count, sizeof *waits);
    int finished = 0;
    for (int i = 0; i < setting->terms.count; i++) {
        finished += lives[i].completed && lives[i].end > into->begin && lives[i].end <= into->end;
        wait_list_add(&waits[domain_of(setting, setting->terms.items[i].account)], &lives[i]);
    }
    into->jobs_per_day = finished * (double)DAY / (double)max_i64(into->end - into->begin, SECOND);
    for (int i = 0; i < into->domains.count; i++) {
        domain_scores *each = &into->domains.items[i];
        wait_list_close(&waits[i], &each->wait, &each->total_wait);
    }
    free(waits);
}

void share_error_measure(const experiment *setting, const schedule *plan, const job_life *lives,
                         scores *into)
{
    if (setting->site->accounts.domains == 0)
        return;
    measure_shares(setting, plan, into);
    measure_jobs(setting, lives, into);
}
