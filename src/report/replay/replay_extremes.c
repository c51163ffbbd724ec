/* The part of a replay's view that finds who fared worst, and so which accounts a report features.
 */
#include "report/replay/replay_view.h"

#include "base/arithmetic.h"
#include "base/keyed_sort.h"

/* Of each policy's worst-served accounts, so many are featured. */
enum { WORST_FEATURED = 3 };

/* Those that got less than they were owed, the worst first. */
static scored_list find_short_accounts(const replay_view *self, const scores *of)
{
    scored_list found = {0};
    ARRAY_EACH (leaf, &self->leaves) {
        double missing = 1 - of->accounts.items[*leaf].owed_delivered;
        /* Sums of doubles miss an exact 1 by far less than this. */
        if (missing > 1e-9)
            ARRAY_PUSH(&found, (scored_item){missing, *leaf});
    }
    scored_sort(&found);
    return found;
}

static void keep_longer(int *longest, int job, const job_life *lives)
{
    if (*longest == NONE || lives[job].queued > lives[*longest].queued)
        *longest = job;
}

static void find_longest_waits(const replay_view *self, const job_life *lives,
                               policy_extremes *into)
{
    int accounts = self->setting->site->accounts.accounts.count;
    into->longest_wait = NONE;
    into->longest_wait_in = memory_zeroed(accounts, sizeof *into->longest_wait_in);
    for (account_id id = 0; id < accounts; id++)
        into->longest_wait_in[id] = NONE;
    for (int job = 0; job < self->setting->terms.count; job++)
        if (lives[job].counted && lives[job].queued >= SECOND) {
            keep_longer(&into->longest_wait, job, lives);
            keep_longer(&into->longest_wait_in[self->setting->terms.items[job].account], job,
                        lives);
        }
}

static void find_most_runs(const replay_view *self, const schedule *plan, policy_extremes *into)
{
    int *runs = memory_zeroed(self->setting->terms.count, sizeof *runs);
    into->most_runs = NONE;
    into->run_count = 1;
    ARRAY_EACH (stay, &plan->stretches)
        if (++runs[stay->job] > into->run_count) {
            into->most_runs = stay->job;
            into->run_count = runs[stay->job];
        }
    free(runs);
}

static void feature(replay_view *self, account_id leaf)
{
    ARRAY_EACH (each, &self->featured)
        if (*each == leaf)
            return;
    if (self->featured.count < MAX_LISTED_ACCOUNTS)
        ARRAY_PUSH(&self->featured, leaf);
}

void replay_view_find_extremes(replay_view *self)
{
    self->weeks =
        (int)min_i64(divide_up(self->scored.end - self->scored.begin, WEEK), MAX_REPORT_WEEKS);
    self->extremes = memory_zeroed(self->results->policies.count, sizeof *self->extremes);
    for (int i = 0; i < self->results->policies.count; i++) {
        const policy_result *entry = &self->results->policies.items[i];
        policy_extremes *worst = &self->extremes[i];
        find_longest_waits(self, self->lives[i], worst);
        find_most_runs(self, &entry->plan, worst);
        scored_list short_ones = find_short_accounts(self, &entry->scores);
        worst->worst_account = short_ones.count ? short_ones.items[0].item : NONE;
        for (int rank = 0; rank < min_int(short_ones.count, WORST_FEATURED); rank++)
            feature(self, short_ones.items[rank].item);
        ARRAY_FREE(&short_ones);
        if (worst->longest_wait != NONE)
            feature(self, self->setting->terms.items[worst->longest_wait].account);
    }
    ARRAY_EACH (leaf, &self->leaves)
        feature(self, *leaf);
}

void replay_view_free_extremes(replay_view *self)
{
    for (int i = 0; i < self->results->policies.count; i++)
        free(self->extremes[i].longest_wait_in);
    free(self->extremes);
    ARRAY_FREE(&self->featured);
}

int_array replay_view_featured(const replay_view *self, int most)
{
    keyed_list by_rank = {0};
    for (int i = 0; i < min_int(most, self->featured.count); i++) {
        account_id leaf = self->featured.items[i];
        ARRAY_PUSH(&by_rank, (keyed){.key = self->rank[leaf], .item = leaf});
    }
    keyed_sort(&by_rank);
    int_array leaves = {0};
    ARRAY_EACH (each, &by_rank)
        ARRAY_PUSH(&leaves, each->item);
    ARRAY_FREE(&by_rank);
    return leaves;
}

int replay_view_week(const replay_view *self, instant when)
{
    if (when < self->scored.begin || when >= self->scored.end)
        return 0;
    int64_t week = (when - self->scored.begin) / WEEK + 1;
    return week <= self->weeks ? (int)week : 0;
}
