/* mete targets control: tries the controller on a table of demand, or on a workload's. */
#include "cli/offline/targets_outcome.h"
#include "formats/csv/sheet_text.h"
#include "formats/io/file_use.h"
#include "formats/io/output_file.h"
#include "formats/planning/domain_table.h"

typedef enum { STRESS_NONE, STRESS_SPIKE, STRESS_PLATEAU } stress_kind;

static const struct {
    const char *name;
    int windows;
} stresses[] = {[STRESS_SPIKE] = {"spike", 2}, [STRESS_PLATEAU] = {"plateau", 12}};

static const double STRESS_FACTOR = 3;

typedef struct {
    workload_flags demand;
    const char *target_path, *cluster_path, *estimate_path, *grants_path;
    int capacity;
    double kappa;
    duration window;
    stress_kind stress;
    const char *stress_domain, *stress_at;
    bool json;
} targets_control_args;

static const option own_options[] = {
    {NULL, "DEMAND",
     "a table of window,domain,demand in GPUs, or any workload; - is standard input",
     OPTION_TEXT(targets_control_args, demand.path), .required = true},
    {"target", "FILE", "a table of domain,target", OPTION_TEXT(targets_control_args, target_path),
     .required = true},
    {"capacity", "N", "the GPUs to divide; for a workload, those of --cluster by default",
     OPTION_INT(targets_control_args, capacity, 1, MAX_GPUS)},
    {"kappa", "K", "the part of its recent excess that a domain may keep, 0 to 1 (default 0.5)",
     OPTION_NUMBER(targets_control_args, kappa, 0, 1)},
    {"estimate", "FILE", "start the recent shares from what `mete targets fit` wrote",
     OPTION_TEXT(targets_control_args, estimate_path)},
    {"grants", "FILE", "write window,domain,grant", OPTION_TEXT(targets_control_args, grants_path)},
    {"json", NULL, "print JSON", OPTION_FLAG(targets_control_args, json)},
    {0},
};

static const option stress_options[] = {
    {"stress", "spike|plateau", "one domain triples its demand, for 2 windows or for 12",
     OPTION_CHOICE(targets_control_args, stress, STRESS_SPIKE)},
    {"stress-domain", "NAME", "which domain; by default the one that asks for most",
     OPTION_TEXT(targets_control_args, stress_domain)},
    {"stress-at", "WINDOW", "from which window; by default in the middle",
     OPTION_TEXT(targets_control_args, stress_at)},
    {0},
};

static const option workload_options_table[] = {
    {"window", "DURATION", "the length of a window (default 4h)",
     OPTION_DURATION(targets_control_args, window, SECOND)},
    {"cluster", "FILE", "a cluster file that groups accounts into domains; else each is its own",
     OPTION_TEXT(targets_control_args, cluster_path)},
    {0},
};

typedef struct {
    domain_shares target;
    double_array start;
    demand_table demand;
    double_array grants;
    control_outcome outcome;
    output_file *grants_file;
} control_trial;

static bool check_args(const targets_control_args *asked, error *err)
{
    if (!asked->stress && (asked->stress_domain || asked->stress_at))
        return error_set(err, "%s needs a stress; add --stress spike or --stress plateau",
                         asked->stress_at ? "--stress-at" : "--stress-domain");
    if (asked->window != UNSTATED && (asked->window < SECOND || asked->window == FOREVER))
        return error_set(err, "--window: a window must last from a second up, and end; write 4h");
    const file_use uses[] = {
        {"DEMAND", asked->demand.path, false},     {"--target", asked->target_path, false},
        {"--cluster", asked->cluster_path, false}, {"--estimate", asked->estimate_path, false},
        {"--grants", asked->grants_path, true},    {"--json", asked->json ? "-" : NULL, true},
    };
    return file_uses_check_distinct(uses, COUNT_OF(uses), err);
}

static bool load_start(control_trial *self, const char *path, error *err)
{
    domain_shares estimate = {0};
    /* `mete targets fit` wrote the file, so it is in UTF-8. */
    bool ok = !path || (targets_load_shares(path, NULL, "estimate", &estimate, err) &&
                        domains_match(&self->target, &estimate.names, estimate.source, err));
    const domain_shares *from = path ? &estimate : &self->target;
    for (name_id id = 0; ok && id < self->target.shares.count; id++)
        ARRAY_PUSH(
            &self->start,
            from->shares.items[names_find(&from->names, names_get(&self->target.names, id))]);
    domain_shares_free(&estimate);
    return ok;
}

static bool read_table(control_trial *self, const targets_control_args *asked, input *source,
                       notes *remarks, error *err)
{
    if (asked->cluster_path || asked->window != UNSTATED)
        return error_set(err, "%s is for a workload, and %s is a table of demand; leave it out",
                         asked->cluster_path ? "--cluster" : "--window", input_name(source));
    return demand_table_read(source, &self->target, &self->demand, remarks, err);
}

/* Takes from the cluster file what the arguments leave open. */
static bool read_workload(control_trial *self, targets_control_args *asked, input *source,
                          notes *remarks, error *err)
{
    domain_workload loaded = {0};
    bool ok = targets_load_workload(source, &asked->demand, asked->cluster_path, &self->target,
                                    &loaded, remarks, err);
    if (ok) {
        const cluster *site = loaded.setting->site;
        if (asked->window == UNSTATED)
            asked->window =
                site->accounts.domains ? site->accounts.target_window : DEFAULT_TARGET_WINDOW;
        if (!asked->capacity && asked->cluster_path)
            asked->capacity = site->devices;
        ok = demand_of_history(&loaded.jobs, asked->window, &self->demand, err);
    } else if (!loaded.setting) {
        console_note("%s was read as a workload; a table of demand needs the header "
                     "window,domain,demand, and a row for each domain in each window",
                     input_name(source));
    }
    domain_workload_free(&loaded);
    return ok;
}

static bool load_demand(control_trial *self, targets_control_args *asked, error *err)
{
    notes remarks = {0};
    input *source = input_open(asked->demand.path, asked->demand.encoding, &remarks, err);
    bool ok = source &&
              (demand_table_recognise(source) ? read_table(self, asked, source, &remarks, err)
                                              : read_workload(self, asked, source, &remarks, err));
    input_close(source);
    console_flush_notes(&remarks);
    return ok && (asked->capacity ||
                  error_set(err, "--capacity is missing; say how many GPUs there are to divide"));
}

static name_id heaviest_domain(const control_trial *self)
{
    int domains = self->target.shares.count;
    name_id heaviest = 0;
    double most = 0;
    for (name_id id = 0; id < domains; id++) {
        double total = 0;
        for (int cell = id; cell < self->demand.gpus.count; cell += domains)
            total += self->demand.gpus.items[cell];
        heaviest = total > most ? id : heaviest;
        most = total > most ? total : most;
    }
    return heaviest;
}

static bool plan_stress(control_trial *self, const targets_control_args *asked, error *err)
{
    int windows = names_count(&self->demand.windows);
    int length = stresses[asked->stress].windows;
    stress_outcome *stress = &self->outcome.stress;
    *stress = (stress_outcome){stresses[asked->stress].name,
                               heaviest_domain(self),
                               {(windows - length) / 2, length},
                               .factor = STRESS_FACTOR};
    if (asked->stress_domain &&
        (stress->domain = names_find(&self->target.names, asked->stress_domain)) == NONE)
        return error_set(err, "--stress-domain: %s has no domain \"%.60s\"; name one of its own",
                         self->target.source, asked->stress_domain);
    if (asked->stress_at &&
        (stress->when.first = names_find(&self->demand.windows, asked->stress_at)) == NONE)
        return error_set(err, "--stress-at: there is no window \"%.60s\"; name one from %s to %s",
                         asked->stress_at, names_get(&self->demand.windows, 0),
                         names_get(&self->demand.windows, windows - 1));
    if (windows < length || stress->when.first + length > windows)
        return error_set(
            err, "--stress: a %s lasts %d windows, and the demand ends before that; %s",
            stress->kind, length, windows < length ? "give more windows" : "begin earlier");
    return true;
}

static void run_controller(control_trial *self, const targets_control_args *asked)
{
    control_outcome *found = &self->outcome;
    stress_outcome *stress = &found->stress;
    double_array *demand = &self->demand.gpus;
    found->terms = (control_terms){&self->target, self->start.items, asked->capacity, asked->kappa};
    found->windows = &self->demand.windows;
    self->grants = control_run(&found->terms, demand);
    if (stress->kind) {
        stress->without = control_score(&found->terms, demand, &self->grants, stress->when);
        demand_inflate(&self->demand, stress->domain, stress->when, stress->factor);
        ARRAY_FREE(&self->grants);
        self->grants = control_run(&found->terms, demand);
        stress->with = control_score(&found->terms, demand, &self->grants, stress->when);
    }
    found->whole = control_score(&found->terms, demand, &self->grants,
                                 (window_range){0, names_count(found->windows)});
}

static bool write_grants(const control_trial *self, error *err)
{
    if (!self->grants_file)
        return true;
    FILE *out = output_stream(self->grants_file);
    int domains = self->target.shares.count;
    fputs("window,domain,grant\n", out);
    for (int cell = 0; cell < self->grants.count; cell++) {
        sheet_write_text(out, names_get(&self->demand.windows, cell / domains));
        fputc(',', out);
        sheet_write_text(out, names_get(&self->target.names, cell % domains));
        /* Fewer digits could round a grant up past its demand. */
        fprintf(out, ",%.15g\n", self->grants.items[cell]);
    }
    return output_commit(self->grants_file, err);
}

static void control_trial_free(control_trial *self)
{
    output_close(self->grants_file);
    control_scores_free(&self->outcome.whole);
    control_scores_free(&self->outcome.stress.with);
    control_scores_free(&self->outcome.stress.without);
    ARRAY_FREE(&self->grants);
    demand_table_free(&self->demand);
    ARRAY_FREE(&self->start);
    domain_shares_free(&self->target);
}

static bool prepare(control_trial *self, targets_control_args *asked, error *err)
{
    if (!check_args(asked, err) ||
        (asked->grants_path && !(self->grants_file = output_open(asked->grants_path, err))))
        return false;
    return targets_load_shares(asked->target_path, asked->demand.encoding, "target", &self->target,
                               err) &&
           load_start(self, asked->estimate_path, err) && load_demand(self, asked, err) &&
           (!asked->stress || plan_stress(self, asked, err));
}

static int run_targets_control(void *args)
{
    targets_control_args *asked = args;
    int status = EXIT_OK;
    control_trial self = {0};
    error err;
    bool prepared = prepare(&self, asked, &err);
    if (prepared)
        run_controller(&self, asked);
    terminal screen = console_terminal(output_is_standard(asked->grants_path) ? stderr : stdout);
    if (!prepared || !write_grants(&self, &err))
        status = console_error(&err);
    else if (asked->json)
        console_json(control_outcome_json(&self.outcome));
    else
        control_outcome_print(&self.outcome, &screen);
    control_trial_free(&self);
    return status;
}

const command_spec targets_control = {
    .name = "targets control",
    .about = "Divides the GPUs of each window among the domains, steering toward the target and "
             "leaving no wanted GPU idle. Shows how far shares lie from the target, beside grants "
             "in proportion to demand and the least error that the demand allows.",
    .groups = {{"Options", own_options, 0},
               {"Stress", stress_options, 0},
               {"For a workload", workload_options_table, 0},
               {"Reading a workload", WORKLOAD_READING_FLAGS,
                offsetof(targets_control_args, demand)}},
    .examples = {"mete targets control demand.csv --target target.csv --capacity 256",
                 "mete targets control jobs.csv --target target.csv --capacity 64 --stress spike"},
    COMMAND_RUNS(run_targets_control, targets_control_args, .kappa = DEFAULT_KAPPA,
                 .window = UNSTATED),
};
