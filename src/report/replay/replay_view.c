#include "report/replay/replay_view.h"

#include <string.h>

#include "base/arithmetic.h"
#include "base/keyed_sort.h"

static void find_periods(replay_view *self)
{
    const experiment *setting = self->setting;
    period scored = {setting->begin, setting->begin + SECOND, setting->history->dated};
    instant last = setting->last_submit;
    ARRAY_EACH (entry, &self->results->policies) {
        scored.end = max_i64(scored.end, entry->scores.end);
        ARRAY_EACH (stay, &entry->plan.stretches)
            last = max_i64(last, stay->end);
    }
    self->scored = self->shown = scored;
    self->shown.end = max_i64(scored.end, last);
}

static void rank_accounts(replay_view *self)
{
    const workload *history = self->setting->history;
    int count = self->setting->site->accounts.accounts.count;
    scored_list sizes = {0};
    ARRAY_RESERVE(&sizes, count);
    bool *active = memory_zeroed(count, sizeof *active);
    for (account_id id = 0; id < count; id++)
        ARRAY_PUSH(&sizes, (scored_item){0, id});
    for (int i = 0; i < history->jobs.count; i++) {
        account_id payer = self->setting->terms.items[i].account;
        active[payer] = true;
        sizes.items[payer].score +=
            experiment_gpus_asked(self->setting, i) * (double)history->jobs.items[i].run_time;
    }
    ARRAY_EACH (wait, &self->setting->unserved) {
        duration waited = min_i64(wait->until, self->scored.end) - wait->from;
        active[wait->account] = true;
        sizes.items[wait->account].score +=
            wait->gpus * (double)max_i64(min_i64(waited, wait->time_limit), 0);
    }
    scored_sort(&sizes);
    self->rank = memory_zeroed(count, sizeof *self->rank);
    ARRAY_EACH (each, &sizes) {
        self->rank[each->item] = active[each->item] ? self->leaves.count : NONE;
        if (active[each->item])
            ARRAY_PUSH(&self->leaves, each->item);
    }
    ARRAY_FREE(&sizes);
    free(active);
}

/* A job waits from its submission, or its begin time, to its first start, and between its
 * stretches. */
static instant *find_ready_times(const workload *history, const schedule *plan)
{
    instant *by_job = memory_zeroed(history->jobs.count, sizeof *by_job);
    instant *by_stretch = memory_zeroed(plan->stretches.count, sizeof *by_stretch);
    for (int i = 0; i < history->jobs.count; i++)
        by_job[i] = workload_ready_time(&history->jobs.items[i]);
    for (int i = 0; i < plan->stretches.count; i++) {
        const stretch *stay = &plan->stretches.items[i];
        by_stretch[i] = min_i64(by_job[stay->job], stay->start);
        by_job[stay->job] = stay->end;
    }
    free(by_job);
    return by_stretch;
}

replay_view *replay_view_create(const comparison *results)
{
    replay_view *self = memory_zeroed(1, sizeof *self);
    self->results = results;
    self->setting = results->setting;
    find_periods(self);
    rank_accounts(self);
    self->lives = memory_zeroed(results->policies.count, sizeof(job_life *));
    self->ready_at = memory_zeroed(results->policies.count, sizeof *self->ready_at);
    for (int i = 0; i < results->policies.count; i++) {
        const policy_result *entry = &results->policies.items[i];
        self->lives[i] = lives_follow(self->setting, &entry->plan);
        self->ready_at[i] = find_ready_times(self->setting->history, &entry->plan);
    }
    replay_view_find_extremes(self);
    return self;
}

void replay_view_destroy(replay_view *self)
{
    if (!self)
        return;
    replay_view_free_extremes(self);
    for (int i = 0; i < self->results->policies.count; i++) {
        free(self->lives[i]);
        free(self->ready_at[i]);
    }
    free((void *)self->lives);
    free(self->ready_at);
    free(self->rank);
    ARRAY_FREE(&self->leaves);
    free(self);
}

color replay_view_policy_color(const replay_view *self, int index)
{
    /* By name, so that a policy has the same colour in every report. */
    static const char *const known_policies[SERIES_COLORS - 1] = {"mete", "backfill", "fifo"};
    const char *name = self->results->policies.items[index].name;
    if (strcmp(name, "recorded") == 0)
        return COLOR_REFERENCE;
    if (strcmp(name, "block") == 0) /* it stands beside "tree" alone, which has the last slot */
        return COLOR_FIRST_SERIES;
    int slot = 0;
    while (slot < COUNT_OF(known_policies) && strcmp(name, known_policies[slot]) != 0)
        slot++;
    return (color)(COLOR_FIRST_SERIES + slot);
}

static int accounts_with_colors(const replay_view *self)
{
    return (int)(self->setting->site->services.count ? SERVICES_COLOR : COLOR_OTHER) -
           COLOR_FIRST_CATEGORY;
}

color replay_view_account_color(const replay_view *self, account_id leaf)
{
    int rank = self->rank[leaf];
    return rank < accounts_with_colors(self) ? (color)(COLOR_FIRST_CATEGORY + rank) : COLOR_OTHER;
}

const char *replay_view_account_name(const replay_view *self, account_id leaf)
{
    return self->setting->site->accounts.accounts.items[leaf].path;
}

const char *replay_view_color_name(const replay_view *self, color shade)
{
    if (shade == SERVICES_COLOR && self->setting->site->services.count > 0)
        return "services";
    int rank = min_int((int)shade - COLOR_FIRST_CATEGORY, accounts_with_colors(self));
    if (rank >= self->leaves.count)
        return NULL;
    if (shade == COLOR_OTHER && rank + 1 < self->leaves.count)
        return "other accounts";
    return replay_view_account_name(self, self->leaves.items[rank]);
}
