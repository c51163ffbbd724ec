/* mete verify: checks a schedule against its workload and its cluster. */
#include <string.h>

#include "base/notation/quantity.h"
#include "cli/commands.h"
#include "cli/offline/inputs.h"
#include "formats/io/file_use.h"
#include "formats/io/json_values.h"
#include "formats/schedule/schedule_csv.h"
#include "options/console.h"
#include "replay/admission.h"
#include "replay/funding.h"
#include "replay/scores/scores.h"
#include "report/replay/replay_outputs.h"
#include "verify/verifier.h"

typedef struct {
    experiment_flags inputs;
    const char *schedule_path;
    bool json;
} verify_args;

static const option own_options[] = {
    {NULL, "SCHEDULE", "the schedule as CSV, such as `mete replay --schedule` writes",
     OPTION_TEXT(verify_args, schedule_path), .required = true},
    {"json", NULL, "print the faults, or else the scores, as JSON", OPTION_FLAG(verify_args, json)},
    {0},
};

static void print_text(const experiment *setting, const schedule *plan, const verify_result *found)
{
    const fault_list *faults = &found->faults;
    ARRAY_EACH (sentence, &faults->sentences)
        puts(*sentence);
    int64_t unlisted = faults->count - faults->sentences.count;
    if (unlisted > 0)
        printf("... and %s more\n", number_grouped((double)unlisted, 0).string);

    printf("%s in %s for %s",
           faults->count ? number_counted(faults->count, "fault").string : "No faults",
           number_counted(plan->stretches.count + plan->replicas.count, "row").string,
           number_counted(setting->history->jobs.count, "job").string);
    if (found->never_fit > 0)
        printf("; the cluster cannot hold the %s left waiting",
               number_counted(found->never_fit, "job").string);
    puts(".");
}

static json_t *scores_as_json(const experiment *setting, const schedule *plan)
{
    scores measured = scores_measure(setting, plan);
    json_t *value = comparison_scores_json(setting->site, &measured);
    scores_free(&measured);
    return value;
}

/* Scores assume a schedule that could have happened, so a faulty one gets none. */
static void print_json(const experiment *setting, const schedule *plan, const verify_result *found)
{
    json_t *root = json_object();
    json_object_set_new(root, "faults", json_of_notes(&found->faults.sentences));
    json_object_set_new(root, "fault_count", json_integer(found->faults.count));
    json_object_set_new(root, "jobs", json_integer(setting->history->jobs.count));
    json_object_set_new(root, "rows", json_integer(plan->stretches.count + plan->replicas.count));
    json_object_set_new(root, "never_fit", json_integer(found->never_fit));
    json_object_set_new(root, "scores",
                        found->faults.count ? json_null() : scores_as_json(setting, plan));
    console_json(root);
}

/* Fills `plan`, and gives `total` the faults of its reading and then those of its content. */
static bool read_and_verify(const experiment *setting, const char *path, schedule *plan,
                            verify_result *total, error *err)
{
    notes remarks = {0};
    input *source = input_open_utf8(path, &remarks, err);
    bool ok =
        source && schedule_read(source, setting->history, setting->site, plan, &total->faults, err);
    input_close(source);
    console_flush_notes(&remarks);
    if (!ok)
        return false;
    funding_mark(setting, plan);
    verify_result found = verify_schedule(setting, plan);
    faults_append(&total->faults, &found.faults);
    total->never_fit = found.never_fit;
    verify_result_free(&found);
    return true;
}

static int verify_and_print(const verify_args *asked, const experiment *setting)
{
    schedule plan = {0};
    verify_result found = {0};
    error err;
    int status = EXIT_OK;
    if (read_and_verify(setting, asked->schedule_path, &plan, &found, &err)) {
        (asked->json ? print_json : print_text)(setting, &plan, &found);
        status = found.faults.count ? EXIT_FAILED : EXIT_OK;
    } else {
        status = console_error(&err);
    }
    verify_result_free(&found);
    schedule_free(&plan);
    return status;
}

static bool check_args(const verify_args *asked, error *err)
{
    if (asked->inputs.changes.rules == RULES_BOTH)
        return error_set(err, "a schedule obeys one kind of rules; write --rules block or "
                              "--rules tree");
    const file_use uses[] = {{"WORKLOAD", asked->inputs.workload.path, false},
                             {"SCHEDULE", asked->schedule_path, false},
                             CLUSTER_FILE_USES(asked->inputs.cluster)};
    return file_uses_check_distinct(uses, COUNT_OF(uses), err);
}

static int run_verify(void *args)
{
    const verify_args *asked = args;
    error err;
    if (!check_args(asked, &err))
        return console_error(&err);

    notes remarks = {0};
    experiment *setting = inputs_load_experiment(&asked->inputs, &remarks, &err);
    console_flush_notes(&remarks);
    if (!setting)
        return console_error(&err);
    ARRAY_EACH (assumption, &setting->assumptions)
        console_note("%s", *assumption);
    admission_mark(setting);
    int status = verify_and_print(asked, setting);
    experiment_destroy(setting);
    return status;
}

const command_spec command_verify = {
    .name = "verify",
    .about = "Checks that a schedule books no GPU twice, gives each job what it asked for, and "
             "keeps the site's contract, caps and outages. Exits with 1 if it finds a fault. "
             "Describe the cluster and adjust the workload as you did for the replay.",
    .groups =
        {
            {"Workload", workload_flag_table, offsetof(verify_args, inputs.workload)},
            {"Cluster", cluster_flag_table, offsetof(verify_args, inputs.cluster)},
            {"What if", adjustment_flag_table, offsetof(verify_args, inputs.changes)},
            {"The scored period", period_flag_table, offsetof(verify_args, inputs.period)},
            {"Output", own_options, 0},
        },
    .examples = {"mete verify --cluster cluster.yaml jobs.csv schedule.csv",
                 "mete verify --gpus 64 --load 1.5 jobs.csv schedule.csv --json"},
    COMMAND_RUNS(run_verify, verify_args, .inputs.changes = NO_ADJUSTMENTS),
};
