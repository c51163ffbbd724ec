/* The report's GPU-by-time charts, and what they say about a run when the reader points at it. */
#include "report/replay/html_sections.h"

#include "base/arithmetic.h"
#include "base/notation/quantity.h"
#include "report/html/chart_axes.h"
#include "report/html/gpu_map.h"
#include "report/html/html_escape.h"

enum { MAX_NAMED_SPANS = 3 };

/* One policy's runs. In `plan` the replicas' stretches follow the jobs'. */
typedef struct {
    const replay_view *view;
    const schedule *plan;
    int job_stretches;
    const instant *ready_at;
} charted_runs;

static const char *const fields[] = {
    "Name",      "User",    "Account", "GPUs",   "Nodes",
    "Submitted", "Started", "Ended",   "Waited", "Outcome",
};

static const char *const outcome_phrases[] = {
    [OUTCOME_COMPLETED] = "completed", [OUTCOME_PREEMPTED] = "preempted",
    [OUTCOME_RESIZED] = "resized",     [OUTCOME_NODE_FAILED] = "node failed",
    [OUTCOME_SERVICE] = "service",
};

static color category_of(const void *context, int index)
{
    const charted_runs *self = context;
    const stretch *stay = &self->plan->stretches.items[index];
    if (index >= self->job_stretches)
        return SERVICES_COLOR;
    return replay_view_account_color(self->view, replay_view_payer(self->view, stay));
}

/* "node1:0-7 node2:0,4-5 and 12 more" */
static char *describe_nodes(const charted_runs *self, const stretch *stay)
{
    const name_table *names = &self->view->setting->site->node_names;
    const gpu_span *spans = &self->plan->spans.items[stay->first_span];
    text words = {0};
    int unnamed_nodes = 0;
    for (int i = 0; i < stay->span_count; i++) {
        bool new_node = i == 0 || spans[i].node != spans[i - 1].node;
        if (i >= MAX_NAMED_SPANS) {
            text_append(&words, i == MAX_NAMED_SPANS && !new_node ? ",…" : "");
            unnamed_nodes += new_node;
            continue;
        }
        if (new_node)
            text_printf(&words, "%s%s", i ? " " : "",
                        name_shortened(names_get(names, spans[i].node)).string);
        if (spans[i].first == NONE)
            continue;
        text_printf(&words, "%c%d", new_node ? ':' : ',', spans[i].first);
        if (spans[i].count > 1)
            text_printf(&words, "-%d", spans[i].first + spans[i].count - 1);
    }
    if (unnamed_nodes > 0)
        text_printf(&words, " and %d more", unnamed_nodes);
    return text_take(&words);
}

/* A replica has no name, user, submission or wait. */
static void append_details(const void *context, int index, text *out)
{
    const charted_runs *self = context;
    const replay_view *view = self->view;
    const workload *history = view->setting->history;
    const stretch *stay = &self->plan->stretches.items[index];
    const workload_job *job = index < self->job_stretches ? &history->jobs.items[stay->job] : NULL;
    const service *terms = job ? NULL : &view->setting->site->services.items[stay->job];
    account_id payer = job ? replay_view_payer(view, stay) : terms->account;
    char *nodes = describe_nodes(self, stay);
    char waited[sizeof(time_label) + sizeof " to resume"] = "";
    if (job)
        snprintf(waited, sizeof waited, "%s%s",
                 duration_rough(stay->start - self->ready_at[index]).string,
                 self->ready_at[index] > workload_ready_time(job) ? " to resume" : "");
    html_append_json_list(
        out,
        (const char *const[]){
            job ? name_shortened(job->id).string : terms->name,
            job ? name_shortened(job->name).string : "",
            job ? name_shortened(names_get(&history->users, job->user)).string : "",
            name_shortened(replay_view_account_name(view, payer)).string,
            number_trimmed(job ? experiment_gpus_held(view->setting, stay) : stay->gpus).string,
            nodes,
            job ? period_moment(view->shown, job->submit).string : "",
            period_moment(view->shown, stay->start).string,
            period_moment(view->shown, stay->end).string,
            waited,
            outcome_phrases[stay->outcome],
        },
        1 + COUNT_OF(fields));
    free(nodes);
}

/* A schedule that borrows the spans of `plan`. The caller frees its stretches. */
static schedule with_replicas(const schedule *plan, period shown)
{
    schedule all = *plan;
    ARRAY_UNSHARE(&all.stretches);
    ARRAY_EACH (stay, &plan->replicas) {
        if (stay->start >= shown.end || stay->end <= shown.begin)
            continue;
        ARRAY_PUSH(&all.stretches, *stay);
        ARRAY_LAST(&all.stretches)->start = max_i64(stay->start, shown.begin);
        ARRAY_LAST(&all.stretches)->end = min_i64(stay->end, shown.end);
    }
    return all;
}

static void append_panel(text *out, const replay_view *view, int index, size_t max_bytes)
{
    const policy_result *entry = &view->results->policies.items[index];
    schedule all = with_replicas(&entry->plan, view->shown);
    charted_runs runs = {view, &all, entry->plan.stretches.count, view->ready_at[index]};
    gpu_map map = {
        .site = view->setting->site,
        .plan = &all,
        .shown = view->shown,
        .key = {&runs, category_of, append_details, fields, COUNT_OF(fields), {0}},
        .max_bytes = max_bytes,
    };
    for (int category = COLOR_FIRST_CATEGORY; category <= COLOR_OTHER; category++)
        map.key.category_names[category] = replay_view_color_name(view, (color)category);
    html_panel_open(out, entry->name);
    gpu_map_draw(out, &map);
    html_panel_close(out);
    ARRAY_FREE(&all.stretches);
}

static bool has_placements(const policy_result *entry)
{
    return entry->plan.spans.count > 0;
}

void html_placements_section(text *out, const replay_view *view, size_t max_bytes)
{
    const comparison *results = view->results;
    int maps = 0;
    ARRAY_EACH (entry, &results->policies)
        maps += has_placements(entry);
    if (maps == 0 || view->setting->site->gpus == 0)
        return;
    html_section_open(out, "placements", "Every GPU over time",
                      "Each row is a GPU, and each block is a run in its account’s colour. Point "
                      "at a block for its job, or at an account to pick it out.");
    size_t bytes_each = max_i64(GPU_MAP_MIN_BYTES, (int64_t)max_bytes / maps);
    html_switcher_open(out);
    for (int index = 0; index < results->policies.count; index++)
        if (has_placements(&results->policies.items[index]))
            append_panel(out, view, index, bytes_each);
    html_switcher_close(out);
    ARRAY_EACH (entry, &results->policies)
        if (!has_placements(entry))
            html_remark(out, "There is no chart for “%s”, which does not say which GPUs it used.",
                        entry->name);
    html_section_close(out);
}
