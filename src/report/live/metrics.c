/* The pages for monitoring: /metrics and /health. docs/reference/daemon.md lists the metrics. */
#include <math.h>
#include <string.h>

#include "base/array.h"
#include "base/path.h"
#include "report/live/page_facts.h"
#include "report/live/pages.h"

/* A metric that is one member of a document, times `scale` to bring it to base units. */
typedef struct {
    const char *name, *key;
    double scale;
    const char *help;
} plain_metric;

static const plain_metric OF_STATUS[] = {
    {"start_time_seconds", "started", 1, "When the daemon started, in Unix time."},
    {"last_pass_duration_seconds", "last_pass_seconds", 1, "How long the latest pass took."},
    {"longest_wait_seconds", "longest_wait", 1,
     "The longest that a job which is free to run has now been waiting."},
};

static const plain_metric OF_COUNTERS[] = {
    {"jobs_submitted_total", "submitted", 1, "Jobs accepted."},
    {"runs_started_total", "started", 1, "Runs started, restarts included."},
    {"runs_preempted_total", "preempted", 1, "Runs stopped to make room for others."},
    {"jobs_completed_total", "completed", 1, "Jobs that ended well."},
    {"jobs_failed_total", "failed", 1, "Jobs that failed."},
    {"passes_total", "passes", 1, "Scheduling passes."},
    {"commits_total", "commits", 1, "Commits to the store."},
};

static const plain_metric OF_ACCOUNTS[] = {
    {"account_budget_ratio", "fraction", 1, "The account's part of the cluster."},
    {"account_used_ratio", "used_fraction", 1, "The account's part of the use in the window."},
    {"account_charged_gpu_seconds", "gpu_hours", 3600, "GPU time charged within the window."},
    {"account_unallocated_gpu_seconds", "unallocated_gpu_hours", 3600,
     "GPU time used within the window without a charge."},
    {"account_running_gpus", "running_gpus", 1, "GPUs that the account's jobs hold."},
    {"account_waiting_gpus", "waiting_gpus", 1, "GPUs that the account's jobs wait for."},
    {"account_waiting_jobs", "waiting_jobs", 1, "The account's jobs that wait."},
};

static const plain_metric OF_SERVICES[] = {
    {"service_demand_gpus", "demand_gpus", 1, "GPUs that the service needs now."},
    {"service_ready_gpus", "ready_gpus", 1, "GPUs of its replicas that are ready."},
    {"service_held_gpus", "held_gpus", 1, "GPUs of all its replicas."},
    {"service_failures_total", "failures", 1, "Its replicas that died, hung or could not start."},
};

/* The four levels, for the cluster and then for each account. */
static const plain_metric OF_CLUSTER_LEVELS[] = {
    {"availability_ratio", "availability", 1, "The part of the GPU time that was in service."},
    {"occupancy_ratio", "occupancy", 1, "The part of the GPU time that was held."},
    {"impact_ratio", "impact", 1,
     "The part of the time owed under the budgets that was delivered."},
    {"utilization_ratio", "utilization", 1, "How busy the GPUs were while they were held."},
    {"idle_gpu_seconds", "idle_gpu_hours", 3600, "GPU time that was held and did no work."},
};

static const plain_metric OF_ACCOUNT_LEVELS[] = {
    {"account_availability_ratio", "availability", 1,
     "The part of its budget that was in service."},
    {"account_occupancy_ratio", "occupancy", 1, "The GPU time that it held, for that budgeted."},
    {"account_impact_ratio", "impact", 1, "The part of the time owed to it that was delivered."},
    {"account_utilization_ratio", "utilization", 1, "How busy its GPUs were while it held them."},
    {"account_idle_gpu_seconds", "idle_gpu_hours", 3600, "GPU time that it held and left idle."},
};

/* A metric whose samples are being written. */
typedef struct {
    text *out;
    const char *name;
} family;

static family family_open(text *out, const char *name, const char *help)
{
    const char *suffix = strrchr(name, '_');
    bool counts = suffix && strcmp(suffix, "_total") == 0;
    text_printf(out, "# HELP mete_%s %s\n# TYPE mete_%s %s\n", name, help, name,
                counts ? "counter" : "gauge");
    return (family){out, name};
}

static void append_label(text *out, const char *name, const char *value)
{
    text_printf(out, "%s=\"", name);
    for (; *value; value++) {
        if (strchr("\\\"\n", *value))
            text_append_char(out, '\\');
        text_append_bytes(out, *value == '\n' ? "n" : value, 1);
    }
    text_append_char(out, '"');
}

/* Names and values, in turn. */
#define LABELS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* An unknown value has no sample, so that nothing mistakes it for 0. */
static void sample(family metric, const char *const *labels, double value)
{
    if (isnan(value))
        return;
    text_printf(metric.out, "mete_%s", metric.name);
    for (int i = 0; labels && labels[i]; i += 2) {
        text_append_char(metric.out, i ? ',' : '{');
        append_label(metric.out, labels[i], labels[i + 1]);
    }
    text_printf(metric.out, "%s %.15g\n", labels ? "}" : "", value);
}

typedef struct {
    char string[24];
} digits;

static digits digits_of(const json_t *object, const char *key)
{
    digits number;
    snprintf(number.string, sizeof number.string, "%" JSON_INTEGER_FORMAT,
             json_integer_value(json_object_get(object, key)));
    return number;
}

static void write_plain(text *out, const json_t *document, const plain_metric *metrics, int count)
{
    for (const plain_metric *metric = metrics; metric < metrics + count; metric++)
        sample(family_open(out, metric->name, metric->help), NULL,
               metric->scale * fact_number(document, metric->key));
}

static void write_daemon(text *out, const json_t *status)
{
    sample(family_open(out, "build_info", "Always 1; the labels describe the daemon."),
           LABELS("version", field_text(status, "version"), "engine", field_text(status, "engine")),
           1);
    sample(family_open(out, "store_full", "1 while the store cannot be written."), NULL,
           field_flag(status, "store_full"));
    const json_t *survey = json_object_get(status, "survey");
    sample(family_open(out, "queue_stale", "1 while Slurm's queue cannot be read."), NULL,
           field_flag(survey, "stale"));
    sample(family_open(out, "shadow_mode", "1 while mete only watches Slurm."), NULL,
           field_flag(survey, "shadow"));
    write_plain(out, status, OF_STATUS, COUNT_OF(OF_STATUS));
    write_plain(out, json_object_get(status, "counters"), OF_COUNTERS, COUNT_OF(OF_COUNTERS));
}

static void write_jobs(text *out, const live_documents *live)
{
    static const char *const states[] = {"pending", "running", "stopping"};
    family metric = family_open(out, "jobs", "Jobs that have not ended, by state.");
    for (int i = 0; i < COUNT_OF(states); i++)
        sample(metric, LABELS("state", states[i]), count_jobs(live->status, states[i]));

    sample(family_open(out, "idle_jobs", "Running jobs whose GPUs are known to sit idle."), NULL,
           count_idle_jobs(live->jobs));
    metric = family_open(out, "job_idle_gpus", "The GPUs of a job, while they sit idle.");
    JSON_EACH (job, live->jobs)
        if (field_flag(job, "idle"))
            sample(metric,
                   LABELS("job_id", digits_of(job, "id").string, "user", field_text(job, "user"),
                          "account", field_text(job, "account")),
                   fact_number(job, "gpus"));
}

static void write_nodes(text *out, const json_t *nodes)
{
    family metric = family_open(out, "gpus", "GPUs, by their use.");
    for (gpu_use use = 0; use < GPU_USES; use++)
        sample(metric, LABELS("state", gpu_use_name(use)), count_gpus(nodes, use));

    metric = family_open(out, "node_state", "1 for the state that a node is in.");
    JSON_EACH (node, nodes)
        sample(metric, LABELS("node", field_text(node, "name"), "state", field_text(node, "state")),
               1);

    metric = family_open(out, "gpu_utilization_ratio", "How busy a GPU is, where that is known.");
    JSON_EACH (node, nodes)
        JSON_EACH (gpu, json_object_get(node, "gpus"))
            sample(metric,
                   LABELS("node", field_text(node, "name"), "gpu", digits_of(gpu, "index").string),
                   fact_number(gpu, "utilization") / 100);
}

static void write_accounts(text *out, const json_t *shares)
{
    for (int i = 0; i < COUNT_OF(OF_ACCOUNTS); i++) {
        const plain_metric *row = &OF_ACCOUNTS[i];
        family metric = family_open(out, row->name, row->help);
        JSON_EACH (entry, json_object_get(shares, "accounts"))
            sample(metric,
                   LABELS("account", field_text(entry, "path"), "depth",
                          digits_of(entry, "depth").string),
                   row->scale * fact_number(entry, row->key));
    }
}

static digits depth_of(const char *path)
{
    digits number;
    snprintf(number.string, sizeof number.string, "%d", path_depth(path));
    return number;
}

static void write_levels(text *out, const json_t *report)
{
    write_plain(out, json_object_get(report, "total"), OF_CLUSTER_LEVELS,
                COUNT_OF(OF_CLUSTER_LEVELS));
    for (int i = 0; i < COUNT_OF(OF_ACCOUNT_LEVELS); i++) {
        const plain_metric *level = &OF_ACCOUNT_LEVELS[i];
        family metric = family_open(out, level->name, level->help);
        JSON_EACH (row, json_object_get(report, "rows")) {
            const char *path = field_text(row, "name");
            sample(metric, LABELS("account", path, "depth", depth_of(path).string),
                   level->scale * fact_number(row, level->key));
        }
    }
}

static void write_services(text *out, const json_t *services)
{
    for (int i = 0; i < COUNT_OF(OF_SERVICES); i++) {
        const plain_metric *row = &OF_SERVICES[i];
        family metric = family_open(out, row->name, row->help);
        JSON_EACH (entry, services)
            sample(metric, LABELS("service", field_text(entry, "name")),
                   fact_number(entry, row->key));
    }
    family metric =
        family_open(out, "service_traffic_stale", "1 while it has no good reading of its traffic.");
    JSON_EACH (entry, services)
        if (field_known(entry, "traffic"))
            sample(metric, LABELS("service", field_text(entry, "name")),
                   field_flag(json_object_get(entry, "traffic"), "stale"));
}

void metrics_write(text *out, const live_documents *live)
{
    write_daemon(out, live->status);
    write_jobs(out, live);
    write_nodes(out, live->nodes);
    write_accounts(out, live->shares);
    write_levels(out, live->report);
    write_services(out, live->services);
}

json_t *health_document(const json_t *status, bool *healthy)
{
    const json_t *survey = json_object_get(status, "survey");
    const char *fault = NULL;
    if (field_flag(status, "store_full"))
        fault = "the store cannot be written, so new jobs are refused; make room on the disk of "
                "the state folder";
    else if (field_flag(survey, "stale"))
        fault = "Slurm's queue cannot be read, so nothing is being scheduled; the daemon's log has "
                "the cause";
    *healthy = !fault;
    return fault ? json_pack("{ss}", "error", fault)
                 : json_pack("{ss so*}", "status", "ok", "shadow",
                             field_flag(survey, "shadow") ? json_true() : NULL);
}
