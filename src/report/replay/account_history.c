#include "report/replay/account_history.h"

#include <assert.h>

#include "replay/scores/score_parts.h"
#include "report/html/html_escape.h"
#include "report/html/html_scripts.h"
#include "report/html/time_plot.h"

enum { MAX_STEPS = 200 };

typedef enum { USE_WANTED, USE_OWED, USE_HELD, USE_UNALLOCATED, USE_KINDS } use_kind;

/* One account under one policy. */
typedef struct {
    series *gpus[USE_KINDS];
    double owed_by_week[MAX_REPORT_WEEKS], got_by_week[MAX_REPORT_WEEKS];
} account_use;

struct account_history {
    const replay_view *view;
    time_grid grid;
    int_array listed;
    int *slots;        /* by account_id: its index in `listed`, or NONE */
    account_use *uses; /* by slot, then policy */
};

/* NULL for an account that is not listed. */
static account_use *use_of(const account_history *self, int policy_index, account_id leaf)
{
    int slot = self->slots[leaf];
    return slot == NONE ? NULL
                        : &self->uses[slot * self->view->results->policies.count + policy_index];
}

typedef struct {
    const account_history *history;
    int policy_index;
} span_taker;

static void take_span(void *context, owed_span span)
{
    const span_taker *taker = context;
    account_use *use = use_of(taker->history, taker->policy_index, span.account);
    if (!use)
        return;
    series_add(use->gpus[USE_WANTED], span.from, span.until, span.wanted);
    series_add(use->gpus[USE_OWED], span.from, span.until, span.owed);
    series_add(use->gpus[USE_HELD], span.from, span.until, span.held);
    int week = replay_view_week(taker->history->view, span.from);
    double hours = (double)(span.until - span.from) / HOUR;
    if (week > 0) {
        use->owed_by_week[week - 1] += span.owed * hours;
        use->got_by_week[week - 1] += span.held * hours;
    }
}

static void follow_policy(account_history *self, int index)
{
    const experiment *setting = self->view->setting;
    const policy_result *entry = &self->view->results->policies.items[index];
    ARRAY_EACH (leaf, &self->listed)
        for (use_kind kind = 0; kind < USE_KINDS; kind++)
            use_of(self, index, *leaf)->gpus[kind] = series_create(self->grid);
    owed_follow(setting, &entry->plan, self->view->lives[index], &entry->scores,
                (owed_observer){take_span, &(span_taker){self, index}});
    ARRAY_EACH (stay, &entry->plan.stretches) {
        account_use *use = use_of(self, index, replay_view_payer(self->view, stay));
        if (use)
            series_add(use->gpus[USE_UNALLOCATED], stay->start, stay->end,
                       experiment_gpus_held(setting, stay) - funding_charged_gpus(setting, stay));
    }
}

account_history *account_history_create(const replay_view *view)
{
    account_history *self = memory_zeroed(1, sizeof *self);
    int accounts = view->setting->site->accounts.accounts.count;
    int policies = view->results->policies.count;
    self->view = view;
    self->grid = time_grid_over(view->scored, MAX_STEPS);
    self->listed = replay_view_featured(view, MAX_LISTED_ACCOUNTS);
    self->slots = memory_zeroed(accounts, sizeof *self->slots);
    self->uses = memory_zeroed((size_t)self->listed.count * policies, sizeof *self->uses);
    for (account_id id = 0; id < accounts; id++)
        self->slots[id] = NONE;
    for (int slot = 0; slot < self->listed.count; slot++)
        self->slots[self->listed.items[slot]] = slot;
    for (int index = 0; index < policies; index++)
        follow_policy(self, index);
    return self;
}

void account_history_destroy(account_history *self)
{
    if (!self)
        return;
    for (int i = 0; i < self->listed.count * self->view->results->policies.count; i++)
        for (use_kind kind = 0; kind < USE_KINDS; kind++)
            series_destroy(self->uses[i].gpus[kind]);
    ARRAY_FREE(&self->listed);
    free(self->slots);
    free(self->uses);
    free(self);
}

week_balance account_history_worst_week(const account_history *self, int policy_index,
                                        account_id leaf)
{
    const account_use *use = use_of(self, policy_index, leaf);
    assert(use);
    week_balance worst = {0};
    for (int week = 0; week < self->view->weeks; week++)
        /* Sums of doubles may miss each other by a trifle. */
        if (use->owed_by_week[week] - use->got_by_week[week] > worst.owed - worst.got + 1e-6)
            worst = (week_balance){week + 1, use->owed_by_week[week], use->got_by_week[week]};
    return worst;
}

static void append_weeks(text *out, const double *hours, int weeks)
{
    for (int week = 0; week < weeks; week++)
        text_printf(out, "%s%.6g", week ? "," : "[", hours[week]);
    text_append(out, "]");
}

static void append_use(text *out, const account_history *self, const account_use *use)
{
    static const char *const keys[USE_KINDS] = {"wanted", "owed", "held", "unallocated"};
    assert(use);
    text_append(out, "{\"owedByWeek\":");
    append_weeks(out, use->owed_by_week, self->view->weeks);
    text_append(out, ",\"gotByWeek\":");
    append_weeks(out, use->got_by_week, self->view->weeks);
    for (use_kind kind = 0; kind < USE_KINDS; kind++) {
        double *means = series_means(use->gpus[kind]);
        text_printf(out, ",\"%s\":", keys[kind]);
        means_append_json(out, means, self->grid.count);
        free(means);
    }
    text_append(out, "}");
}

static void append_account(text *out, const account_history *self, account_id leaf, bool charted)
{
    text_printf(out, "{\"id\":%d,\"charted\":%s,\"name\":", leaf, charted ? "true" : "false");
    html_append_json(out, name_shortened(replay_view_account_name(self->view, leaf)).string);
    text_append(out, ",\"under\":[");
    for (int index = 0; index < self->view->results->policies.count; index++) {
        text_append(out, index ? "," : "");
        append_use(out, self, use_of(self, index, leaf));
    }
    text_append(out, "]}");
}

void account_history_pack(text *out, const account_history *self)
{
    const replay_view *view = self->view;
    text json = text_formatted(
        "{\"step\":%.15g,\"weeks\":%d,\"period\":", (double)self->grid.step / SECOND, view->weeks);
    period_append_json(&json, view->scored);
    text_append(&json, ",\"policies\":[");
    for (int i = 0; i < view->results->policies.count; i++)
        text_printf(&json, "%s{\"name\":\"%s\",\"color\":%d}", i ? "," : "",
                    view->results->policies.items[i].name, (int)replay_view_policy_color(view, i));
    text_append(&json, "],\"accounts\":[");
    /* Both lists are in the same order. */
    int_array charted = replay_view_featured(view, MAX_CHARTED_ACCOUNTS);
    int next = 0;
    ARRAY_EACH (leaf, &self->listed) {
        bool is_charted = next < charted.count && charted.items[next] == *leaf;
        next += is_charted;
        text_append(&json, leaf == self->listed.items ? "" : ",");
        append_account(&json, self, *leaf, is_charted);
    }
    text_append(&json, "]}");
    html_packed_json(out, "usage-data", &json);
    ARRAY_FREE(&charted);
}
