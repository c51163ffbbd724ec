/* mete replay: runs a history under each policy, and shows how they compare. */
#include <assert.h>
#include <string.h>

#include "base/suggest.h"
#include "cli/commands.h"
#include "cli/offline/inputs.h"
#include "formats/io/file_use.h"
#include "formats/io/output_file.h"
#include "formats/schedule/schedule_csv.h"
#include "options/console.h"
#include "replay/assumptions.h"
#include "replay/scores/contributions.h"
#include "report/replay/replay_outputs.h"
#include "report/terminal/progress.h"

typedef struct {
    policy items[POLICIES];
    int count;
} policy_list;

typedef struct {
    experiment_flags inputs;
    policy_list policies;
    const char *schedule_path, *report_path;
    bool json;
} replay_args;

/* Everything that one replay opens, so that one function can close it. */
typedef struct {
    output_file *schedule_file, *report_file;
    experiment *setting;
    admission jobs;
    comparison results;
    notes remarks;
} replay;

static bool has_policy(const policy_list *list, policy wanted)
{
    for (int i = 0; i < list->count; i++)
        if (list->items[i] == wanted)
            return true;
    return false;
}

static bool add_policy(policy_list *list, const char *name, error *err)
{
    suggestion meant = {.typed = name};
    for (policy each = 0; each < POLICIES; each++) {
        suggestion_offer(&meant, policy_name(each));
        if (strcmp(name, policy_name(each)) != 0)
            continue;
        if (!has_policy(list, each))
            list->items[list->count++] = each;
        return true;
    }
    if (meant.nearest)
        return error_set(err, "\"%s\" is not a policy; did you mean %s?", name, meant.nearest);
    return error_set(err, "\"%s\" is not a policy; choose among fifo, backfill, slurm and mete",
                     name);
}

static bool read_policies(const option *self, const char *word, void *member, error *err)
{
    (void)self;
    char *names = memory_copy_string(word);
    bool known = true;
    for (char *rest = names; known && rest;)
        known = add_policy(member, strsep(&rest, ","), err);
    free(names);
    return known;
}

static const option own_options[] = {
    {"policy", "NAMES",
     "some of fifo,backfill,slurm,mete; by default all, but slurm only for a Slurm log",
     OPTION_WITH(read_policies, policy_list, replay_args, policies), .repeats = true},
    {"no-plans", NULL, "under mete, leave the planner out of the order of jobs",
     OPTION_FLAG(replay_args, inputs.changes.without_plans)},
    {"contributions", NULL, "replay mete again with each of its methods switched off in turn",
     OPTION_FLAG(replay_args, inputs.changes.each_method_off)},
    {"report", "FILE", "write the comparison, with charts, as one HTML page",
     OPTION_TEXT(replay_args, report_path)},
    {"schedule", "FILE", "write who held which GPUs when, as CSV; for one policy, by default mete",
     OPTION_TEXT(replay_args, schedule_path)},
    {"json", NULL, "print the scores as JSON", OPTION_FLAG(replay_args, json)},
    {0},
};

static bool check_contributions(const replay_args *asked, error *err)
{
    if (!asked->inputs.changes.each_method_off)
        return true;
    if (asked->inputs.changes.rules == RULES_BOTH)
        return error_set(err, "--contributions already replays tree rules; leave out --rules both");
    if (asked->inputs.changes.without_plans)
        return error_set(err,
                         "--contributions already replays without plans; leave out --no-plans");
    if (asked->policies.count > 0 && !has_policy(&asked->policies, POLICY_METE))
        return error_set(err, "--contributions is about the policy mete; add it to --policy");
    return true;
}

static bool complete_args(replay_args *asked, error *err)
{
    bool both_rules = asked->inputs.changes.rules == RULES_BOTH;
    if (both_rules && asked->schedule_path)
        return error_set(err, "--schedule holds one schedule; write --rules block or --rules tree");
    if (both_rules && asked->policies.count > 1)
        return error_set(err, "--rules both compares the rules under one policy; name one, as in "
                              "--policy mete");
    if (asked->policies.count == 0 && (asked->schedule_path || both_rules))
        asked->policies = (policy_list){{POLICY_METE}, 1};
    if (asked->schedule_path && asked->policies.count > 1)
        return error_set(err, "--schedule holds the schedule of one policy; name one, as in "
                              "--policy mete");
    const file_use uses[] = {
        {"WORKLOAD", asked->inputs.workload.path, false}, CLUSTER_FILE_USES(asked->inputs.cluster),
        {"--schedule", asked->schedule_path, true},       {"--report", asked->report_path, true},
        {"--json", asked->json ? "-" : NULL, true},
    };
    return check_contributions(asked, err) && file_uses_check_distinct(uses, COUNT_OF(uses), err);
}

/* Whoever has a Slurm log runs Slurm today, and wants to be compared with that. */
static policy_list default_policies(const workload *history)
{
    policy_list all = {0};
    for (policy each = 0; each < POLICIES; each++)
        if (each != POLICY_SLURM || history->from_slurm)
            all.items[all.count++] = each;
    return all;
}

static bool prepare(replay *self, replay_args *asked, error *err)
{
    if (asked->schedule_path && !(self->schedule_file = output_open(asked->schedule_path, err)))
        return false;
    if (asked->report_path && !(self->report_file = output_open(asked->report_path, err)))
        return false;
    self->setting = inputs_load_experiment(&asked->inputs, &self->remarks, err);
    if (!self->setting || !admission_make(&self->jobs, self->setting, &self->remarks, err))
        return false;
    if (asked->policies.count == 0)
        asked->policies = default_policies(self->setting->history);
    assumptions_state(self->setting, has_policy(&asked->policies, POLICY_METE));
    if (has_policy(&asked->policies, POLICY_SLURM))
        assumptions_state_slurm(self->setting);
    if (has_policy(&asked->policies, POLICY_METE))
        assumptions_state_engine_lag(self->setting);
    return true;
}

typedef struct {
    progress bar;
    const char *label;
} labelled_bar;

static void show_progress(void *context, double fraction)
{
    labelled_bar *shown = context;
    progress_show(&shown->bar, shown->label, fraction);
}

static void run_policy(replay *self, const replay_args *asked, policy rules, const char *name)
{
    labelled_bar shown = {progress_start(console_terminal(stderr)), name};
    simulation_options options = {.rules = rules,
                                  .keep_placements = self->schedule_file || self->report_file,
                                  .report_progress = show_progress,
                                  .context = &shown,
                                  .without_plans = asked->inputs.changes.without_plans};
    comparison_add(&self->results, name, simulate(self->setting, &self->jobs, options));
    progress_erase(&shown.bar);
    const policy_result *result = ARRAY_LAST(&self->results.policies);
    if (result->scores.stopped_short > 0)
        lives_name_stranded(self->setting, &result->plan, name, &self->remarks);
}

static void run_without(replay *self, method off)
{
    text label = text_formatted("without %s", method_name(off));
    labelled_bar shown = {progress_start(console_terminal(stderr)), text_string(&label)};
    bool added = contributions_add(
        &self->results, off,
        (simulation_options){.report_progress = show_progress, .context = &shown});
    progress_erase(&shown.bar);
    if (!added)
        notes_add(&self->remarks,
                  "the contribution of %s is left out, since without it some job could never fit",
                  method_name(off));
    text_free(&label);
}

static void run_contributions(replay *self)
{
    for (method each = 0; each < METHODS; each++)
        if (method_applies(each, self->setting))
            run_without(self, each);
    if (self->results.contributions.count == 0)
        notes_add(&self->setting->assumptions,
                  "No method was switched off, since this input gives none anything to act on.");
}

/* A tree can hold any job that blocks can, so both replay the same jobs. */
static bool run_both_rules(replay *self, const replay_args *asked, error *err)
{
    policy rules = asked->policies.items[0];
    notes_add(
        &self->setting->assumptions,
        "\"block\" and \"tree\" are the policy %s on the same racks, under each kind of rules.",
        policy_name(rules));
    run_policy(self, asked, rules, "block");
    int jobs = self->setting->terms.count;
    admission_free(&self->jobs);
    topology_relax(&self->setting->site->topology);
    if (!admission_make(&self->jobs, self->setting, &self->remarks, err))
        return false;
    assert(self->setting->terms.count == jobs);
    run_policy(self, asked, rules, "tree");
    return true;
}

static bool run_policies(replay *self, const replay_args *asked, error *err)
{
    self->results.setting = self->setting;
    comparison_add_recorded(&self->results);
    if (self->setting->changes.rules == RULES_BOTH)
        return run_both_rules(self, asked, err);
    for (int i = 0; i < asked->policies.count; i++)
        run_policy(self, asked, asked->policies.items[i], policy_name(asked->policies.items[i]));
    if (self->setting->changes.each_method_off)
        run_contributions(self);
    return true;
}

static bool write_files(const replay *self, error *err)
{
    if (self->schedule_file) {
        schedule_write(output_stream(self->schedule_file),
                       &ARRAY_LAST(&self->results.policies)->plan, self->setting->history,
                       self->setting->site);
        if (!output_commit(self->schedule_file, err))
            return false;
    }
    if (!self->report_file)
        return true;
    html_report_write(output_stream(self->report_file), &self->results);
    return output_commit(self->report_file, err);
}

static void print_results(const replay *self, const replay_args *asked)
{
    if (asked->json) {
        console_json(comparison_json(&self->results));
        return;
    }
    bool taken = output_is_standard(asked->schedule_path) || output_is_standard(asked->report_path);
    terminal screen = console_terminal(taken ? stderr : stdout);
    comparison_print(&self->results, &screen);
}

static void replay_free(replay *self)
{
    comparison_free(&self->results);
    admission_free(&self->jobs);
    experiment_destroy(self->setting);
    output_close(self->schedule_file);
    output_close(self->report_file);
}

/* They go to the terminal at once, and are kept for the report. */
static void tell_remarks(replay *self)
{
    ARRAY_EACH (remark, &self->remarks)
        notes_add(&self->results.remarks, "%s", *remark);
    console_flush_notes(&self->remarks);
}

static int run_replay(void *args)
{
    replay_args *asked = args;
    int status = EXIT_OK;
    replay self = {0};
    error err;
    bool prepared = complete_args(asked, &err) && prepare(&self, asked, &err);
    tell_remarks(&self);
    bool ran = prepared && run_policies(&self, asked, &err);
    tell_remarks(&self);
    if (ran && write_files(&self, &err))
        print_results(&self, asked);
    else
        status = console_error(&err);
    replay_free(&self);
    return status;
}

const command_spec command_replay = {
    .name = "replay",
    .about = "Runs a history of jobs through the scheduler, and compares the result with FIFO, "
             "backfill, a model of Slurm and, if the log records it, what really happened.",
    .groups = {{"Workload", workload_flag_table, offsetof(replay_args, inputs.workload)},
               {"Cluster", cluster_flag_table, offsetof(replay_args, inputs.cluster)},
               {"What if", adjustment_flag_table, offsetof(replay_args, inputs.changes)},
               {"The scored period", period_flag_table, offsetof(replay_args, inputs.period)},
               {"Results", own_options, 0}},
    .examples =
        {"mete replay jobs.csv --cluster cluster.yaml --report report.html",
         "mete replay sacct.txt --nodes 32 --gpus-per-node 8 --min-runtime 8h --resumable",
         "mete replay jobs.csv --cluster racks.yaml --rules both --cross-block-slowdown 1.5",
         "mete replay log.swf.gz --policy backfill --schedule schedule.csv"},
    COMMAND_RUNS(run_replay, replay_args, .inputs.changes = NO_ADJUSTMENTS),
};
