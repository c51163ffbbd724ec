/* How much of what each account was owed it received.
 *
 * At each moment an account is owed the lesser of its demand and its share of the cluster. That is
 * settled week by week, so that a surplus in one week does not make up for a shortfall in the
 * next. */
#include "replay/scores/score_parts.h"

#include <math.h>

#include "base/arithmetic.h"
#include "base/keyed_sort.h"
#include "model/budgets.h"

enum { WEEK_S = 7 * 86400, HOUR_S = 3600 };

/* One account's running totals, in parts of GPUs and in seconds. Times count from the beginning of
 * the period. */
typedef struct {
    double entitled; /* by the budget in force */
    int64_t demand, held;
    int64_t since;
    double week_owed, week_got;
    double owed, paid, got;
} balance;

/* All the accounts' balances. */
typedef struct {
    const cluster *site;
    balance *balances; /* by account_id */
    scores *into;
    owed_observer observer; /* if there is one */
} settlement;

static void settle_week(balance *self)
{
    self->owed += self->week_owed;
    self->got += self->week_got;
    self->paid += fmin(self->week_owed, self->week_got);
    self->week_owed = self->week_got = 0;
}

static void observe(const settlement *all, account_id id, int64_t until)
{
    const balance *self = &all->balances[id];
    double ways = all->site->gpu_ways;
    all->observer.take(all->observer.context,
                       (owed_span){id, all->into->begin + self->since * SECOND,
                                   all->into->begin + until * SECOND, (double)self->demand / ways,
                                   fmin((double)self->demand, self->entitled) / ways,
                                   (double)self->held / ways});
}

static void advance_to(const settlement *all, account_id id, int64_t when)
{
    balance *self = &all->balances[id];
    while (self->since < when) {
        int64_t week_end = (self->since / WEEK_S + 1) * WEEK_S;
        int64_t until = min_i64(when, week_end);
        double seconds = (double)(until - self->since);
        self->week_owed += fmin((double)self->demand, self->entitled) * seconds;
        self->week_got += (double)self->held * seconds;
        if (all->observer.take)
            observe(all, id, until);
        self->since = until;
        if (until == week_end)
            settle_week(self);
    }
}

/* Lists a rise and a fall. An item is twice the account, plus one for holding rather than demand.
 */
static void add_pulse(keyed_list *changes, const scores *period, int item, int parts, instant from,
                      instant until)
{
    from = max_i64(from, period->begin);
    if (from >= min_i64(until, period->end))
        return;
    ARRAY_PUSH(changes, (keyed){(from - period->begin) / SECOND, item, parts});
    if (until < period->end)
        ARRAY_PUSH(changes, (keyed){(until - period->begin) / SECOND, item, -parts});
}

static keyed_list list_changes(const experiment *setting, const schedule *plan,
                               const job_life *lives, const scores *period)
{
    keyed_list changes = {0};
    const job_terms *terms = setting->terms.items;
    ARRAY_RESERVE(&changes, 2 * (setting->terms.count + plan->stretches.count));
    for (int i = 0; i < setting->terms.count; i++) {
        const workload_job *job = &setting->history->jobs.items[i];
        if (terms[i].min_runtime > 0)
            add_pulse(
                &changes, period, 2 * terms[i].account,
                experiment_parts(setting, i, job->spec->gpus), lives[i].ready,
                min_i64(lives[i].wanted_until, schedule_funded_until(plan, terms[i].account)));
    }
    ARRAY_EACH (wait, &setting->unserved)
        if (wait->allocated)
            add_pulse(&changes, period, 2 * wait->account,
                      (int)lround(wait->gpus * setting->site->gpu_ways), wait->from,
                      min_i64(wait->until, schedule_funded_until(plan, wait->account)));
    ARRAY_EACH (row, &plan->stretches)
        if (terms[row->job].min_runtime > 0)
            add_pulse(&changes, period, 2 * terms[row->job].account + 1,
                      funding_charged_parts(setting, row), row->start, row->end);
    keyed_sort(&changes);
    return changes;
}

static void close_balances(const settlement *all)
{
    scores *into = all->into;
    double owed = 0;
    double paid = 0;
    into->owed_delivered_worst = NAN;
    for (account_id id = 0; id < into->accounts.count; id++) {
        balance *each = &all->balances[id];
        advance_to(all, id, (into->end - into->begin) / SECOND);
        settle_week(each);
        account_scores *score = &into->accounts.items[id];
        score->owed_gpu_hours = each->owed / HOUR_S / all->site->gpu_ways;
        score->got_gpu_hours = each->got / HOUR_S / all->site->gpu_ways;
        score->owed_delivered = each->owed > 0 ? each->paid / each->owed : NAN;
        into->owed_delivered_worst = fmin(into->owed_delivered_worst, score->owed_delivered);
        owed += each->owed;
        paid += each->paid;
    }
    into->owed_delivered = owed > 0 ? paid / owed : NAN;
}

/* Brings in the budgets that hold from `when`, and returns the time at which they next change. */
static instant change_budgets(const settlement *all, instant when)
{
    const cluster *site = all->site;
    scores *into = all->into;
    instant next = budgets_next_change(&site->accounts, when);
    double part =
        next >= into->end && when == into->begin
            ? 1
            : (double)(min_i64(next, into->end) - when) / (double)(into->end - into->begin);
    budget *in_force = budgets_at(&site->accounts, when);
    for (account_id id = 0; id < into->accounts.count; id++) {
        advance_to(all, id, (when - into->begin) / SECOND);
        all->balances[id].entitled =
            in_force[id].fraction * cluster_gpu_parts(site, site->devices, false);
        into->accounts.items[id].share += in_force[id].fraction * part;
    }
    free(in_force);
    return next;
}

static void settle(const experiment *setting, const schedule *plan, const job_life *lives,
                   scores *into, owed_observer observer)
{
    balance *balances = memory_zeroed((size_t)into->accounts.count, sizeof *balances);
    settlement all = {setting->site, balances, into, observer};
    instant next = change_budgets(&all, into->begin);
    keyed_list changes = list_changes(setting, plan, lives, into);
    ARRAY_EACH (change, &changes) {
        while (next <= into->begin + change->key * SECOND)
            next = change_budgets(&all, next);
        advance_to(&all, change->item / 2, change->key);
        balance *each = &balances[change->item / 2];
        *(change->item % 2 ? &each->held : &each->demand) += change->amount;
    }
    while (next < into->end)
        next = change_budgets(&all, next);
    ARRAY_FREE(&changes);
    close_balances(&all);
    free(balances);
}

void owed_measure(const experiment *setting, const schedule *plan, const job_life *lives,
                  scores *into)
{
    settle(setting, plan, lives, into, (owed_observer){0});
}

void owed_follow(const experiment *setting, const schedule *plan, const job_life *lives,
                 const scores *of, owed_observer observer)
{
    scores again = {.begin = of->begin, .end = of->end};
    ARRAY_PAD(&again.accounts, of->accounts.count, (account_scores){0});
    settle(setting, plan, lives, &again, observer);
    ARRAY_FREE(&again.accounts);
}
