/* Declares the options that commands share, and opens the files that they name. */
#include "cli/offline/inputs.h"

#include "formats/cluster/budget_table.h"
#include "formats/cluster/cluster_file.h"
#include "formats/io/file_use.h"
#include "formats/planning/domain_table.h"

const option workload_flag_table[] = {
    {NULL, "WORKLOAD",
     "jobs as CSV, sacct --parsable2 or --json, or SWF, compressed or not; - is standard input",
     OPTION_TEXT(workload_flags, path), .required = true},
    {"column", "OURS=THEIRS",
     "read a CSV column under another name, as in gpus=num_gpu; repeatable",
     OPTION_LIST(workload_flags, columns)},
    {"dates", "day-first|month-first", "how to read a date such as 01/02/2024",
     OPTION_CHOICE(workload_flags, dates, DATES_DAY_FIRST)},
    ENCODING_OPTION(workload_flags, encoding),
    {0},
};

const option cluster_flag_table[] = {
    {"cluster", "FILE", "a cluster in YAML, a slurm.conf or a table of nodes",
     OPTION_TEXT(cluster_flags, path)},
    {"nodes", "N", "this many equal nodes, with --gpus-per-node",
     OPTION_INT(cluster_flags, nodes, 1, MAX_NODES)},
    {"gpus-per-node", "G", "the GPUs on each of those nodes",
     OPTION_INT(cluster_flags, gpus_per_node, 1, MAX_GPUS)},
    {"gpus", "N",
     "one flat pool, in which any free GPUs fit a job; with no cluster given, a pool is sized "
     "from the workload",
     OPTION_INT(cluster_flags, gpus, 1, MAX_GPUS)},
    {"budgets", "FILE", "a table of account and share, and perhaps from, until, domain and target",
     .alias = "shares", OPTION_TEXT(cluster_flags, budgets)},
    {"domains", "FILE", "a table of account and domain", OPTION_TEXT(cluster_flags, domains)},
    {"target", "FILE", "a table of domain and target", .alias = "targets",
     OPTION_TEXT(cluster_flags, target)},
    {0},
};

static bool read_estimates(const option *self, const char *word, void *member, error *err)
{
    int choice = 0;
    if (!option_read_choice(self, word, &choice, err))
        return false;
    *(bool *)member = choice == 0;
    return true;
}

const option adjustment_flag_table[] = {
    {"load", "X", "jobs arrive X times as fast (default 1)",
     OPTION_NUMBER(adjustments, load, 0.001, 1000)},
    {"estimates", "exact|limits",
     "plan with the jobs' true durations, or with their time limits (the default)",
     OPTION_WITH(read_estimates, bool, adjustments, exact_estimates)},
    {"min-runtime", "DURATION",
     "how long a job that states no minimum runtime is safe from preemption, such as 8h",
     OPTION_DURATION(adjustments, min_runtime, SECOND)},
    {"resumable", NULL, "jobs that do not say can resume after a preemption",
     OPTION_CONSTANT(adjustments, resumable, TRISTATE_YES)},
    {"no-resumable", NULL, "jobs that do not say end when they are preempted",
     OPTION_CONSTANT(adjustments, resumable, TRISTATE_NO)},
    {"rules", "block|tree|both",
     "treat the edges of the topology's blocks as limits, as preferences, or each in turn",
     OPTION_CHOICE(adjustments, rules, RULES_BLOCK)},
    {"cross-block-slowdown", "X",
     "under a tree, a job that is split across racks takes X times as long (default 1)",
     OPTION_NUMBER(adjustments, cross_block_slowdown, 1, 100)},
    {0},
};

const option period_flag_table[] = {
    {"from", "DATE",
     "score from here, with what then ran or waited; by default all the log covers. In a log with "
     "no dates, write such as 7d.",
     OPTION_TEXT(period_flags, from)},
    {"to", "DATE", "and until just before this; by default until the last submission",
     OPTION_TEXT(period_flags, to)},
    {0},
};

workload *inputs_read_workload(input *source, const workload_flags *flags, bool keep_cpu_jobs,
                               notes *remarks, error *err)
{
    workload_options options = {
        .columns = flags->columns.items,
        .column_count = flags->columns.count,
        .dates = flags->dates,
        .keep_cpu_jobs = keep_cpu_jobs,
    };
    return workload_read(source, &options, remarks, err);
}

workload *inputs_load_workload(const workload_flags *flags, bool keep_cpu_jobs, notes *remarks,
                               error *err)
{
    input *source = input_open(flags->path, flags->encoding, remarks, err);
    if (!source)
        return NULL;
    workload *history = inputs_read_workload(source, flags, keep_cpu_jobs, remarks, err);
    input_close(source);
    return history;
}

static bool check_cluster_flags(const cluster_flags *flags, error *err)
{
    bool uniform = flags->nodes || flags->gpus_per_node;
    const char *uniform_flag = flags->nodes ? "--nodes" : "--gpus-per-node";
    if ((flags->path != NULL) + uniform + (flags->gpus > 0) > 1)
        return error_set(err,
                         "%s and %s both describe the cluster; give one of --cluster FILE, "
                         "--nodes N --gpus-per-node G, and --gpus N",
                         flags->path ? "--cluster" : uniform_flag,
                         flags->gpus ? "--gpus" : uniform_flag);
    if (uniform && !(flags->nodes && flags->gpus_per_node))
        return error_set(err, "%s is half of a cluster; add %s", uniform_flag,
                         flags->nodes ? "--gpus-per-node G" : "--nodes N");
    return true;
}

/* Leaves `*site` NULL if no cluster was described. */
static bool load_cluster(const cluster_flags *flags, const char *encoding, cluster **site,
                         notes *remarks, error *err)
{
    if (!check_cluster_flags(flags, err))
        return false;
    if (flags->path)
        *site = cluster_load(flags->path, encoding, remarks, err);
    else if (flags->nodes)
        *site = cluster_create_uniform(flags->nodes, flags->gpus_per_node, err);
    else if (flags->gpus)
        *site = cluster_create_pool(flags->gpus);
    else
        return true;
    return *site != NULL;
}

static bool load_table(const char *path, bool is_target, const workload_flags *reading,
                       budget_table *into, notes *remarks, error *err)
{
    if (!path)
        return true;
    input *source = input_open(path, reading->encoding, remarks, err);
    bool ok =
        source && (is_target ? domain_shares_read(source, "target", &into->target, remarks, err)
                             : budget_table_read(source, reading->dates, into, remarks, err));
    input_close(source);
    return ok;
}

/* The small files are read first, so that a slip in one is found before a long log is read. */
static experiment *open_experiment(const experiment_flags *flags, budget_table *budgets,
                                   notes *remarks, error *err)
{
    const workload_flags *reading = &flags->workload;
    const file_use uses[] = {{"WORKLOAD", reading->path, false}, CLUSTER_FILE_USES(flags->cluster)};
    cluster *site = NULL;
    workload *history = NULL;
    if (file_uses_check_distinct(uses, COUNT_OF(uses), err) &&
        load_cluster(&flags->cluster, reading->encoding, &site, remarks, err) &&
        load_table(flags->cluster.target, true, reading, budgets, remarks, err) &&
        load_table(flags->cluster.budgets, false, reading, budgets, remarks, err) &&
        load_table(flags->cluster.domains, false, reading, budgets, remarks, err))
        history = inputs_load_workload(reading, site && site->states_cpus, remarks, err);
    adjustments changes = flags->changes;
    if (history &&
        period_flags_read(flags->period, history, &changes.from, &changes.to, remarks, err))
        return experiment_open(site, history, changes);
    workload_destroy(history);
    cluster_destroy(site);
    return NULL;
}

experiment *inputs_load_experiment(const experiment_flags *flags, notes *remarks, error *err)
{
    budget_table budgets = {0};
    experiment *setting = open_experiment(flags, &budgets, remarks, err);
    bool ok = setting &&
              budget_table_apply(&budgets, setting->history, setting->site, remarks, err) &&
              experiment_bind(setting, remarks, err);
    budget_table_free(&budgets);
    if (ok)
        return setting;
    experiment_destroy(setting);
    return NULL;
}
