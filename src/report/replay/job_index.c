/* The index is in columns, in which a time is the difference from an earlier one and the usual
 * value is a constant. Compressed, a run then takes about six bytes. */
#include "report/replay/job_index.h"

#include <inttypes.h>
#include <math.h>

#include "base/arithmetic.h"
#include "base/keyed_sort.h"
#include "report/html/gpu_chart.h"
#include "report/html/html_escape.h"
#include "report/html/html_scripts.h"
#include "report/html/time_plot.h"

/* Jobs, runs and their spans beyond this many would not fit, and would slow the browser. */
enum { MAX_ENTRIES = 1200 * 1000, MAX_REPLICA_SPANS = 40 * 1000 };

/* What the index has referred to so far, and so must name. */
typedef struct {
    const replay_view *view;
    const job_index *index;
    bool *users, *accounts, *nodes;
    gpu_ranges ranges; /* scratch */
} index_writer;

/* ---- Columns ---- */

/* Begins a column's next value. */
static text *next_in(text *column)
{
    if (column->length > 0)
        text_append_char(column, ',');
    return column;
}

static void add_integer(text *column, int64_t value)
{
    text_printf(next_in(column), "%" PRId64, value);
}

/* Appends them as an object, and frees them. */
static void append_columns(text *out, const char *const *keys, text *columns, int count)
{
    for (int i = 0; i < count; i++) {
        text_printf(out, "%s\"%s\":[%s]", i ? "," : "{", keys[i], text_string(&columns[i]));
        text_free(&columns[i]);
    }
    text_append(out, "}");
}

static void append_jobs(text *out, index_writer *self)
{
    enum { ROW, ID, NAME, USER, ACCOUNT, SUBMIT, DELAY, GPUS, LENGTH, COLUMNS };
    static const char *const keys[COLUMNS] = {"row",    "id",    "name", "user",  "account",
                                              "submit", "delay", "gpus", "length"};
    const experiment *setting = self->view->setting;
    text columns[COLUMNS] = {0};
    int last_row = 0;
    int64_t last_submit = 0;
    for (int row = 0; row < setting->history->jobs.count; row++) {
        if (!self->index->kept[row])
            continue;
        const workload_job *job = &setting->history->jobs.items[row];
        account_id payer = setting->terms.items[row].account;
        add_integer(&columns[ROW], row - last_row);
        html_append_json(next_in(&columns[ID]), job->id);
        html_append_json(next_in(&columns[NAME]), job->name);
        add_integer(&columns[USER], job->user);
        add_integer(&columns[ACCOUNT], payer);
        add_integer(&columns[SUBMIT], job->submit / SECOND - last_submit);
        add_integer(&columns[DELAY],
                    experiment_arrival(setting, job) / SECOND - job->submit / SECOND);
        text_printf(next_in(&columns[GPUS]), "%.7g", experiment_gpus_asked(setting, row));
        add_integer(&columns[LENGTH], job->run_time / SECOND);
        last_row = row;
        last_submit = job->submit / SECOND;
        self->accounts[payer] = true;
        if (job->user != NONE)
            self->users[job->user] = true;
    }
    append_columns(out, keys, columns, COLUMNS);
}

typedef enum {
    /* For each job. */
    COLUMN_RUNS,
    COLUMN_UNENDED, /* the wait that no run ended, or -1 */

    /* For each run. */
    COLUMN_GAP,    /* since the job arrived, or its last run ended */
    COLUMN_LENGTH, /* -1 for the job's own */
    COLUMN_OUTCOME,
    COLUMN_GPUS, /* 0 for the job's own */
    COLUMN_RANGES,

    /* For each range. */
    COLUMN_FIRST,
    COLUMN_COUNT,

    COLUMN_REPLICAS, /* a list for each range of a replica */
    RUN_COLUMNS
} run_column;

static void find_ranges(index_writer *self, const schedule *plan, const stretch *stay)
{
    gpu_ranges_find(&self->ranges, self->view->setting->site, plan, stay);
    for (int i = 0; i < stay->span_count; i++)
        self->nodes[plan->spans.items[stay->first_span + i].node] = true;
}

static void add_run(text *columns, index_writer *self, const schedule *plan, const stretch *stay,
                    instant ready)
{
    const experiment *setting = self->view->setting;
    const workload_job *job = &setting->history->jobs.items[stay->job];
    int64_t length = stay->end / SECOND - stay->start / SECOND;
    add_integer(&columns[COLUMN_GAP], stay->start / SECOND - ready / SECOND);
    add_integer(&columns[COLUMN_LENGTH], length == job->run_time / SECOND ? -1 : length);
    add_integer(&columns[COLUMN_OUTCOME], stay->outcome);
    add_integer(&columns[COLUMN_GPUS], stay->gpus == job->spec->gpus ? 0 : stay->gpus);
    find_ranges(self, plan, stay);
    add_integer(&columns[COLUMN_RANGES], self->ranges.count);
    ARRAY_EACH (range, &self->ranges) {
        add_integer(&columns[COLUMN_FIRST], range->first);
        add_integer(&columns[COLUMN_COUNT], range->count);
    }
}

static void add_replicas(text *column, index_writer *self, const schedule *plan)
{
    period shown = self->view->shown;
    ARRAY_EACH (stay, &plan->replicas) {
        if (stay->start >= shown.end || stay->end <= shown.begin)
            continue;
        find_ranges(self, plan, stay);
        ARRAY_EACH (range, &self->ranges)
            text_printf(next_in(column), "[%d,%" PRId64 ",%" PRId64 ",%d,%d]", stay->job,
                        max_i64(stay->start, shown.begin) / SECOND,
                        min_i64(stay->end, shown.end) / SECOND, range->first, range->count);
    }
}

static void append_runs(text *out, index_writer *self, int policy_index)
{
    static const char *const keys[RUN_COLUMNS] = {"runs", "unended", "gap",   "length", "outcome",
                                                  "gpus", "ranges",  "first", "count",  "replicas"};
    const schedule *plan = &self->view->results->policies.items[policy_index].plan;
    keyed_list by_job = {0};
    for (int i = 0; i < plan->stretches.count; i++)
        if (self->index->kept[plan->stretches.items[i].job])
            ARRAY_PUSH(&by_job, (keyed){.key = plan->stretches.items[i].job, .item = i});
    keyed_sort(&by_job);
    text columns[RUN_COLUMNS] = {0};
    for (int job = 0, next = 0; job < self->view->setting->history->jobs.count; job++) {
        if (!self->index->kept[job])
            continue;
        const job_life *life = &self->view->lives[policy_index][job];
        instant ready = life->ready;
        duration unended = life->queued;
        int first = next;
        for (; next < by_job.count && by_job.items[next].key == job; next++) {
            const stretch *stay = &plan->stretches.items[by_job.items[next].item];
            add_run(columns, self, plan, stay, ready);
            unended -= max_i64(stay->start - ready, 0);
            ready = stay->end;
        }
        add_integer(&columns[COLUMN_RUNS], next - first);
        add_integer(&columns[COLUMN_UNENDED], life->wanted_until == NEVER ? unended / SECOND : -1);
    }
    if (self->index->with_replicas)
        add_replicas(&columns[COLUMN_REPLICAS], self, plan);
    append_columns(out, keys, columns, RUN_COLUMNS);
    ARRAY_FREE(&by_job);
}

/* ---- Names ---- */

static void append_names(text *out, const index_writer *self)
{
    const replay_view *view = self->view;
    const cluster *site = view->setting->site;
    const name_table *user_names = &view->setting->history->users;
    text users = {0};
    text accounts = {0};
    for (name_id id = 0; id < names_count(user_names); id++)
        if (self->users[id]) {
            text_printf(next_in(&users), "\"%d\":", id);
            html_append_json(&users, names_get(user_names, id));
        }
    ARRAY_EACH (leaf, &view->leaves)
        if (self->accounts[*leaf]) {
            text_printf(next_in(&accounts), "\"%d\":[", *leaf);
            html_append_json(&accounts,
                             name_shortened(replay_view_account_name(view, *leaf)).string);
            text_printf(&accounts, ",%d]", (int)replay_view_account_color(view, *leaf));
        }
    text_printf(out, ",\"users\":{%s},\"accounts\":{%s}", text_string(&users),
                text_string(&accounts));
    text_free(&users);
    text_free(&accounts);

    text nodes = {0};
    text services = {0};
    for (node_id id = 0; id < site->nodes.count; id++)
        if (self->nodes[id] && resources_gpus(&site->nodes.items[id].capacity) > 0) {
            text_printf(next_in(&nodes), "[%d,", site->nodes.items[id].first_gpu);
            html_append_json(&nodes, name_shortened(names_get(&site->node_names, id)).string);
            text_append(&nodes, "]");
        }
    ARRAY_EACH (each, &site->services)
        html_append_json(next_in(&services), name_shortened(each->name).string);
    text_printf(out, ",\"nodes\":[%s],\"services\":[%s],\"servicesColor\":%d", text_string(&nodes),
                text_string(&services), (int)SERVICES_COLOR);
    text_free(&nodes);
    text_free(&services);
}

static void pack(job_index *index, const replay_view *view)
{
    static const char *const outcomes[] = {
        [OUTCOME_COMPLETED] = "completed", [OUTCOME_PREEMPTED] = "preempted",
        [OUTCOME_RESIZED] = "resized",     [OUTCOME_NODE_FAILED] = "node failed",
        [OUTCOME_SERVICE] = "service",
    };
    const cluster *site = view->setting->site;
    index_writer self = {
        view,
        index,
        .users = memory_zeroed(names_count(&view->setting->history->users), sizeof(bool)),
        .accounts = memory_zeroed(site->accounts.accounts.count, sizeof(bool)),
        .nodes = memory_zeroed(site->nodes.count, sizeof(bool)),
    };
    ARRAY_EACH (leaf, &view->featured)
        self.accounts[*leaf] = true;
    text json = text_formatted("{\"period\":");
    period_append_json(&json, view->shown);
    text_append(&json, ",\"outcomes\":");
    html_append_json_list(&json, outcomes, COUNT_OF(outcomes));
    text_append(&json, ",\"jobs\":");
    append_jobs(&json, &self);
    text_append(&json, ",\"policies\":[");
    for (int i = 0; i < view->results->policies.count; i++) {
        text_append(&json, i ? "," : "");
        append_runs(&json, &self, i);
    }
    text_append(&json, "]");
    append_names(&json, &self);
    text_append(&json, "}");
    text_clear(&index->packed);
    html_packed_json(&index->packed, "jobs-data", &json);
    free(self.users);
    free(self.accounts);
    free(self.nodes);
    ARRAY_FREE(&self.ranges);
}

/* ---- Which jobs are kept ---- */

static void favour(scored_list *jobs, int job)
{
    if (job >= 0 && job < jobs->count)
        jobs->items[job].score = INFINITY;
}

/* Those that the page links to, then the rest by their part of all GPU time and of all waiting. */
static scored_list rank_jobs(const replay_view *view)
{
    const experiment *setting = view->setting;
    int count = setting->history->jobs.count;
    int policies = view->results->policies.count;
    double all_gpu_time = fmax(experiment_gpu_hours(setting) * HOUR, 1);
    double all_waits = 1;
    for (int i = 0; i < policies; i++)
        for (int job = 0; job < count; job++)
            all_waits += (double)view->lives[i][job].queued;
    scored_list jobs = {0};
    for (int job = 0; job < count; job++) {
        double run_time = (double)setting->history->jobs.items[job].run_time;
        double score = experiment_gpus_asked(setting, job) * run_time / all_gpu_time;
        for (int i = 0; i < policies; i++)
            score += (double)view->lives[i][job].queued / all_waits;
        ARRAY_PUSH(&jobs, (scored_item){score, job});
    }
    for (int i = 0; i < policies; i++) {
        favour(&jobs, view->extremes[i].most_runs);
        ARRAY_EACH (leaf, &view->featured)
            favour(&jobs, view->extremes[i].longest_wait_in[*leaf]);
    }
    scored_sort(&jobs);
    return jobs;
}

/* How many of the first jobs keep within MAX_ENTRIES. */
static int most_to_try(const replay_view *view, const scored_list *ranked)
{
    int64_t *entries = memory_zeroed(ranked->count, sizeof *entries);
    ARRAY_EACH (entry, &view->results->policies)
        ARRAY_EACH (stay, &entry->plan.stretches)
            entries[stay->job] += 1 + stay->span_count;
    int count = 0;
    for (int64_t sum = 0; count < ranked->count; count++)
        if ((sum += 1 + entries[ranked->items[count].item]) > MAX_ENTRIES)
            break;
    free(entries);
    return count;
}

static bool has_few_replicas(const replay_view *view)
{
    int64_t spans = 0;
    ARRAY_EACH (entry, &view->results->policies)
        ARRAY_EACH (stay, &entry->plan.replicas)
            spans += stay->span_count;
    return spans <= MAX_REPLICA_SPANS;
}

job_index job_index_create(const replay_view *view, size_t max_bytes)
{
    scored_list ranked = rank_jobs(view);
    job_index self = {.kept = memory_zeroed(ranked.count, sizeof(bool)),
                      .count = most_to_try(view, &ranked)};
    /* Only compressing tells how much room they take. */
    for (;;) {
        for (int i = 0; i < ranked.count; i++)
            self.kept[ranked.items[i].item] = i < self.count;
        self.with_replicas = self.count > 0 && has_few_replicas(view);
        pack(&self, view);
        if (self.packed.length <= max_bytes || self.count == 0)
            break;
        self.count = (int)(0.95 * self.count * (double)max_bytes / (double)self.packed.length);
    }
    ARRAY_FREE(&ranked);
    return self;
}

void job_index_free(job_index *self)
{
    free(self->kept);
    text_free(&self->packed);
}
