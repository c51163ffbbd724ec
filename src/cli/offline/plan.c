/* mete plan: places jobs and services over a horizon, and compares that with FIFO. */
#include "cli/commands.h"
#include "cli/offline/inputs.h"
#include "cli/offline/plan_live.h"
#include "formats/io/file_use.h"
#include "formats/io/output_file.h"
#include "formats/planning/horizon_files.h"
#include "methods/planner/plan_fifo.h"
#include "methods/planner/planner.h"
#include "options/console.h"
#include "replay/horizon_cut.h"
#include "report/plan/plan_outputs.h"

typedef enum { PLAN_BY_FIFO, PLAN_BY_VALUE } plan_policy;
enum { GRID_FILE, LP_FILE, REPORT_FILE, FILES };

typedef struct {
    const char *problem_path;
    experiment_flags log;
    const char *at;
    horizon_window window;
    bool live;
    plan_policy policy;
    plan_effort effort;
    const char *paths[FILES];
    bool json;
} plan_args;

/* Everything that the command opens, so that one function can close it. */
typedef struct {
    output_file *files[FILES];
    input *source;
    experiment *setting;
    notes remarks;
    horizon *problem;
    plan_view view;
} planning;

static const option own_options[] = {
    {NULL, "PROBLEM", "the GPUs, steps, services and jobs, as YAML; - for standard input",
     OPTION_TEXT(plan_args, problem_path)},
    {"live", NULL, "show the daemon's own plan for the coming day", OPTION_FLAG(plan_args, live)},
    {"policy", "fifo|mete", "the baseline alone, or the plan beside it (the default)",
     OPTION_CHOICE(plan_args, policy, PLAN_BY_FIFO)},
    {"effort", "fast|full", "search for milliseconds, or for about a second (the default)",
     OPTION_CHOICE(plan_args, effort, EFFORT_FAST)},
    {"grid", "FILE", "write the plan as CSV: step, gpu, name",
     OPTION_TEXT(plan_args, paths[GRID_FILE])},
    {"lp", "FILE", "write the exact model, for a MILP solver",
     OPTION_TEXT(plan_args, paths[LP_FILE])},
    {"report", "FILE", "write the plans, drawn side by side, as one HTML page",
     OPTION_TEXT(plan_args, paths[REPORT_FILE])},
    {"json", NULL, "print the scores and the jobs as JSON", OPTION_FLAG(plan_args, json)},
    {0},
};

static const option log_options[] = {
    {"workload", "FILE", "make the problem from these jobs, as `mete replay` reads them",
     OPTION_TEXT(plan_args, log.workload.path)},
    {"at", "DATE", "begin here, or in a log with no dates at such as 20d; by default at its start",
     OPTION_TEXT(plan_args, at)},
    {"horizon", "DURATION", "how far to plan (default 24h)",
     OPTION_DURATION(plan_args, window.length, HOUR)},
    {"step", "DURATION", "the length of a step (default 1h, for a horizon of a day to a week)",
     OPTION_DURATION(plan_args, window.step, MINUTE)},
    {0},
};

static bool has_log_options(const plan_args *asked)
{
    const cluster_flags *site = &asked->log.cluster;
    return asked->at || asked->window.length != UNSTATED || asked->window.step != UNSTATED ||
           site->path || site->nodes || site->gpus_per_node || site->gpus || site->budgets ||
           site->domains || site->target || asked->log.workload.columns.count > 0;
}

static bool check_source(const plan_args *asked, error *err)
{
    if ((asked->problem_path != NULL) + (asked->log.workload.path != NULL) + asked->live != 1)
        return error_set(err, "give one of PROBLEM, --workload FILE and --live");
    if (!asked->log.workload.path && has_log_options(asked))
        return error_set(err,
                         "a cluster, a time and columns are only for a log or a sheet of jobs; "
                         "remove them, or give the jobs as --workload FILE");
    bool solves = asked->paths[GRID_FILE] || asked->paths[LP_FILE] || asked->paths[REPORT_FILE] ||
                  asked->policy != PLAN_BY_VALUE || asked->effort != EFFORT_FULL;
    return !(asked->live && solves) ||
           error_set(err, "--live only shows the plan that the daemon has; of the other options, "
                          "give at most --json");
}

static bool read_problem(planning *self, const plan_args *asked, error *err)
{
    if (asked->log.workload.path) {
        self->setting = inputs_load_experiment(&asked->log, &self->remarks, err);
        horizon_window window = asked->window;
        if (self->setting &&
            period_flags_read_time("--at", asked->at, self->setting->history, &window.from, err))
            self->problem = horizon_cut(self->setting, window, &self->remarks, err);
    } else {
        self->source =
            input_open(asked->problem_path, asked->log.workload.encoding, &self->remarks, err);
        if (self->source && input_require_text(self->source, err))
            self->problem = horizon_yaml_read(self->source, err);
    }
    return self->problem != NULL;
}

static bool prepare(planning *self, const plan_args *asked, error *err)
{
    const file_use uses[] = {
        {"--workload", asked->log.workload.path, false},
        CLUSTER_FILE_USES(asked->log.cluster),
        {"PROBLEM", asked->problem_path, false},
        {"--grid", asked->paths[GRID_FILE], true},
        {"--lp", asked->paths[LP_FILE], true},
        {"--report", asked->paths[REPORT_FILE], true},
        {"--json", asked->json ? "-" : NULL, true},
    };
    if (!file_uses_check_distinct(uses, COUNT_OF(uses), err))
        return false;
    for (int file = 0; file < FILES; file++)
        if (asked->paths[file] && !(self->files[file] = output_open(asked->paths[file], err)))
            return false;
    return read_problem(self, asked, err) &&
           (!self->files[LP_FILE] || horizon_lp_check_size(self->problem, err));
}

static void make_plans(planning *self, const plan_args *asked)
{
    plan_view *view = &self->view;
    const char *source = self->source ? input_name(self->source) : self->setting->history->source;
    *view = (plan_view){.source = source, .problem = self->problem};
    plan_view_add(view, "fifo", plan_fifo(self->problem));
    if (asked->policy == PLAN_BY_FIFO)
        view->upper_bound = plan_upper_bound(self->problem, asked->effort);
    else
        plan_view_add(view, "mete",
                      plan_for_value(self->problem, asked->effort, &view->upper_bound));
}

static bool write_files(const planning *self, error *err)
{
    if (self->files[GRID_FILE])
        horizon_csv_write(output_stream(self->files[GRID_FILE]), self->problem,
                          &ARRAY_LAST(&self->view.plans)->plan);
    if (self->files[LP_FILE])
        horizon_lp_write(output_stream(self->files[LP_FILE]), self->problem);
    if (self->files[REPORT_FILE])
        plan_html_write(output_stream(self->files[REPORT_FILE]), &self->view);
    for (int file = 0; file < FILES; file++)
        if (self->files[file] && !output_commit(self->files[file], err))
            return false;
    return true;
}

static void print_results(const planning *self, const plan_args *asked)
{
    if (asked->json) {
        console_json(plan_json(&self->view));
        return;
    }
    bool taken = false;
    for (int file = 0; file < FILES; file++)
        taken = taken || output_is_standard(asked->paths[file]);
    terminal screen = console_terminal(taken ? stderr : stdout);
    plan_print(&self->view, &screen);
}

static void planning_free(planning *self)
{
    plan_view_free(&self->view);
    horizon_destroy(self->problem);
    experiment_destroy(self->setting);
    input_close(self->source);
    for (int file = 0; file < FILES; file++)
        output_close(self->files[file]);
}

static int run_plan(void *args)
{
    const plan_args *asked = args;
    int status = EXIT_OK;
    planning self = {0};
    error err;
    if (!check_source(asked, &err))
        return console_error(&err);
    if (asked->live)
        return plan_live_show(asked->json);
    bool prepared = prepare(&self, asked, &err);
    console_flush_notes(&self.remarks);
    if (prepared)
        make_plans(&self, asked);
    if (prepared && write_files(&self, &err))
        print_results(&self, asked);
    else
        status = console_error(&err);
    planning_free(&self);
    return status;
}

const command_spec command_plan = {
    .name = "plan",
    .about = "Gives each GPU, at each step of a horizon, to a job or a service, for the greatest "
             "priority-weighted value. It compares the plan with FIFO and fixed reservations, and "
             "proves how much better any plan could be.",
    .groups = {{"Options", own_options, 0},
               {"From a log", log_options, 0},
               {"Reading", WORKLOAD_READING_FLAGS, offsetof(plan_args, log.workload)},
               {"Cluster", cluster_flag_table, offsetof(plan_args, log.cluster)}},
    .examples = {"mete plan examples/plans/reservations.yaml --report plan.html",
                 "mete plan problem.yaml --effort fast --grid plan.csv",
                 "mete plan problem.yaml --lp model.lp && cbc model.lp solve",
                 "mete plan --workload jobs.csv --cluster cluster.yaml --at 2024-03-04",
                 "mete plan --live"},
    COMMAND_RUNS(run_plan, plan_args, .policy = PLAN_BY_VALUE, .effort = EFFORT_FULL,
                 .log.changes = NO_ADJUSTMENTS, .window = {UNSTATED, UNSTATED, UNSTATED}),
};
