/* mete targets build: a target from what each domain spends, is worth and uses. */
#include <string.h>

#include "base/arithmetic.h"
#include "base/notation/quantity.h"
#include "cli/offline/targets_shared.h"
#include "formats/io/file_use.h"
#include "formats/io/json_values.h"
#include "formats/planning/domain_table.h"

#define MAX_CRITERION_WEIGHT 1e9

typedef struct {
    double of[CRITERIA];
} weights;

typedef struct {
    const char *path;
    experiment_flags log; /* whence usage comes, if it names a workload */
    weights weights;
    bool json;
} targets_build_args;

static bool read_weights(const option *self, const char *word, void *member, error *err)
{
    double *into = ((weights *)member)->of;
    const char *at = word;
    for (int i = 0; at && i < CRITERIA; i++) {
        at = number_scan(at + strspn(at, " "), &into[i]);
        bool ended =
            at && *at == (i + 1 < CRITERIA ? ',' : '\0') && into[i] <= MAX_CRITERION_WEIGHT;
        at = ended ? at + 1 : NULL;
    }
    return (at && sum_of_amounts(into, CRITERIA) > 0) ||
           error_set(err, "\"%.60s\" is not %s; write three numbers, not all 0, such as 2,1,1",
                     word, self->value);
}

static const option own_options[] = {
    {NULL, "FILE", "a table with the columns domain, spending, priority and usage",
     OPTION_TEXT(targets_build_args, path), .required = true},
    {"weights", "SPENDING,PRIORITY,USAGE",
     "how much each column counts (default 1,1,1); one of weight 0 may be absent",
     OPTION_WITH(read_weights, weights, targets_build_args, weights)},
    {"usage", "LOG", "take usage from the GPU-hours in this log, not from the table",
     OPTION_TEXT(targets_build_args, log.workload.path)},
    {"from", "DATE", "count them from here; by default from where the log begins",
     OPTION_TEXT(targets_build_args, log.period.from)},
    {"to", "DATE", "and until just before this", OPTION_TEXT(targets_build_args, log.period.to)},
    {"domains", "FILE", "a table of account and domain; by default each account is a domain",
     .alias = "budgets", OPTION_TEXT(targets_build_args, log.cluster.domains)},
    {"cluster", "FILE", "a cluster file that gives the accounts their domains",
     OPTION_TEXT(targets_build_args, log.cluster.path)},
    {"json", NULL, "print JSON", OPTION_FLAG(targets_build_args, json)},
    {0},
};

static void print_json(const domain_shares *target)
{
    json_t *shares = json_object();
    for (name_id id = 0; id < target->shares.count; id++)
        json_set_named(shares, names_get(&target->names, id),
                       json_of_number(target->shares.items[id], TARGET_DECIMALS));
    console_json(json_pack("{so}", "targets", shares));
}

static void sum_usage(const experiment *setting, domain_shares *usage)
{
    instant end = setting->changes.to == UNSTATED ? NEVER : setting->changes.to;
    usage->source = memory_copy_string(setting->history->source);
    for (int index = 0; index < setting->terms.count; index++) {
        const workload_job *job = &setting->history->jobs.items[index];
        instant start = max_i64(job->start, job->submit);
        duration inside = min_i64(start + job->run_time, end) - max_i64(start, setting->begin);
        if (inside <= 0 || job->spec->gpus == 0)
            continue;
        name_id domain =
            names_add(&usage->names, accounts_domain_name(&setting->site->accounts,
                                                          setting->terms.items[index].account));
        ARRAY_PAD(&usage->shares, domain + 1, 0);
        usage->shares.items[domain] += experiment_gpus_asked(setting, index) * (double)inside;
    }
}

/* Leaves `usage` empty if no log was named. */
static bool load_usage(const targets_build_args *asked, domain_shares *usage, notes *remarks,
                       error *err)
{
    const experiment_flags *log = &asked->log;
    if (!log->workload.path)
        return (!log->cluster.path && !log->cluster.domains && !log->period.from &&
                !log->period.to) ||
               error_set(err, "--from, --to, --domains and --cluster are about a log; name one "
                              "with --usage");
    const file_use uses[] = {{"FILE", asked->path, false},
                             {"--usage", log->workload.path, false},
                             CLUSTER_FILE_USES(log->cluster)};
    experiment *setting = file_uses_check_distinct(uses, COUNT_OF(uses), err)
                              ? inputs_load_experiment(log, remarks, err)
                              : NULL;
    if (setting)
        sum_usage(setting, usage);
    experiment_destroy(setting);
    return usage->source != NULL;
}

static int run_targets_build(void *args)
{
    const targets_build_args *asked = args;
    int status = EXIT_OK;
    error err;
    notes remarks = {0};
    domain_shares target = {0};
    domain_shares usage = {0};
    input *source = load_usage(asked, &usage, &remarks, &err)
                        ? input_open(asked->path, asked->log.workload.encoding, &remarks, &err)
                        : NULL;
    bool ok = source && domain_criteria_read(source, asked->weights.of,
                                             usage.source ? &usage : NULL, &target, &remarks, &err);
    domain_shares_free(&usage);
    input_close(source);
    console_flush_notes(&remarks);
    if (!ok)
        status = console_error(&err);
    else if (asked->json)
        print_json(&target);
    else
        targets_write_shares(stdout, "target", &target.names, target.shares.items);
    domain_shares_free(&target);
    return status;
}

const command_spec targets_build = {
    .name = "targets build",
    .about = "Scales each column to sum to 1, averages them, and writes domain,target as CSV on "
             "standard output.",
    .groups = {{"Options", own_options, 0},
               {"Reading the files", WORKLOAD_READING_FLAGS,
                offsetof(targets_build_args, log.workload)}},
    .examples = {"mete targets build strategy.csv > target.csv",
                 "mete targets build strategy.csv --weights 1,2,1",
                 "mete targets build strategy.csv --usage sacct.txt --domains domains.csv"},
    COMMAND_RUNS(run_targets_build, targets_build_args, .weights = {{1, 1, 1}},
                 .log.changes = NO_ADJUSTMENTS),
};
