/* mete report: the account of a period, from a log or from the daemon. */

#include <unistd.h>

#include "base/arithmetic.h"
#include "base/match.h"
#include "base/notation/quantity.h"
#include "base/notation/time_text.h"
#include "base/path.h"
#include "cli/commands.h"
#include "cli/offline/inputs.h"
#include "cli/offline/report_shadow.h"
#include "client/client.h"
#include "daemon/access/permissions.h"
#include "formats/io/file_use.h"
#include "formats/io/json_values.h"
#include "formats/io/output_file.h"
#include "formats/schedule/schedule_csv.h"
#include "formats/workload_file.h"
#include "options/console.h"
#include "replay/admission.h"
#include "replay/assumptions.h"
#include "replay/funding.h"
#include "report/accounting/statement.h"
#include "report/accounting/statement_output.h"

typedef struct {
    experiment_flags inputs;
    const char *schedule_path, *report_path;
    period_flags period;
    instant from, to; /* the same, once it is known whose clock they are on */
    grouping by;
    bool mine, idle, shadow;
    bool csv, json;
} report_args;

static bool read_grouping(const option *self, const char *word, void *member, error *err)
{
    (void)self;
    return grouping_parse(word, member, err);
}

static const option own_options[] = {
    {NULL, "LOG",
     "jobs as CSV, sacct or SWF; - is standard input; without one, the daemon is asked",
     OPTION_TEXT(report_args, inputs.workload.path)},
    {"schedule", "FILE", "account for this schedule of the log's jobs, not their recorded starts",
     OPTION_TEXT(report_args, schedule_path)},
    {"from", "DATE",
     "the period begins here; by default where the log does. In a log with no dates, write such as "
     "7d.",
     OPTION_TEXT(report_args, period.from)},
    {"to", "DATE", "and ends just before this; by default with the last",
     OPTION_TEXT(report_args, period.to)},
    {"by", "GROUPS",
     "a row for each account (the default), user or domain; each week, month or quarter; or each "
     "pair, as in account,month",
     OPTION_WITH(read_grouping, grouping, report_args, by)},
    {"depth", "N", "fold deeper accounts into those at this depth; 1 is the top",
     OPTION_INT(report_args, by.depth, 1, MAX_ACCOUNT_DEPTH)},
    {"mine", NULL, "only your jobs, and the accounts that you use or manage",
     OPTION_FLAG(report_args, mine)},
    {"idle", NULL, "list the idle GPU-hours by user and job, in place of the rows",
     OPTION_FLAG(report_args, idle)},
    {"shadow", NULL, "what mete would have done in shadow mode, beside what Slurm did",
     OPTION_FLAG(report_args, shadow)},
    {"csv", NULL, "print CSV", OPTION_FLAG(report_args, csv)},
    {"json", NULL, "print JSON", OPTION_FLAG(report_args, json)},
    {"report", "FILE", "also write a page of HTML", OPTION_TEXT(report_args, report_path)},
    {0},
};

static bool check_args(const report_args *asked, error *err)
{
    const cluster_flags *site = &asked->inputs.cluster;
    bool has_table = site->budgets || site->domains || site->target;
    if (!asked->inputs.workload.path && (asked->schedule_path || site->path || site->nodes ||
                                         site->gpus_per_node || site->gpus || has_table))
        return error_set(err, "%s goes with a log; name one, or leave it out to ask the daemon",
                         asked->schedule_path ? "--schedule"
                         : has_table          ? "a table of budgets"
                                              : "a cluster");
    if (!grouping_check_depth(asked->by, err))
        return error_locate(err, (place){.field = "--depth"});
    bool is_plain = asked->by.owner == BY_ACCOUNT && !asked->by.unit && !asked->by.depth &&
                    !asked->mine && !asked->idle;
    if (asked->shadow && (asked->inputs.workload.path || asked->report_path || !is_plain))
        return error_set(err, "--shadow asks the daemon, and takes only --from, --to, --csv and "
                              "--json; to compare with a log, use `mete replay`");
    if (asked->csv && asked->json)
        return error_set(err, "--csv and --json are two forms of one table; choose one");
    const file_use uses[] = {
        {"LOG", asked->inputs.workload.path, false}, CLUSTER_FILE_USES(*site),
        {"--schedule", asked->schedule_path, false}, {"--report", asked->report_path, true},
        {"--csv", asked->csv ? "-" : NULL, true},    {"--json", asked->json ? "-" : NULL, true},
    };
    return file_uses_check_distinct(uses, COUNT_OF(uses), err);
}

static void recorded_schedule(const workload *history, schedule *plan, notes *remarks)
{
    plan->recorded = true;
    int unstated = 0;
    for (int index = 0; index < history->jobs.count; index++) {
        const workload_job *job = &history->jobs.items[index];
        instant start = max_i64(job->start, job->submit);
        unstated += job->start == UNSTATED;
        ARRAY_PUSH(&plan->stretches, (stretch){start, start + job->run_time, index, job->spec->gpus,
                                               .outcome = OUTCOME_COMPLETED});
    }
    if (unstated > 0)
        notes_add(
            remarks,
            "%s gives no start for %s of its jobs, so their use counts from their submission and "
            "their waits are unknown; for a replay's starts, add --schedule",
            history->source, number_grouped(unstated, 0).string);
}

static bool read_schedule(const experiment *setting, const char *path, schedule *plan,
                          notes *remarks, error *err)
{
    fault_list faults = {0};
    input *source = input_open_utf8(path, remarks, err);
    bool ok = source && schedule_read(source, setting->history, setting->site, plan, &faults, err);
    input_close(source);
    if (ok && faults.count > 0)
        ok = error_set(err, "%s; give the log and the cluster that the schedule was made from",
                       faults.sentences.items[0]);
    faults_free(&faults);
    return ok;
}

static bool find_period(const report_args *asked, const experiment *setting, const schedule *plan,
                        period *covered, error *err)
{
    if (!setting->history->dated && asked->by.unit)
        return error_set(err,
                         "%s counts seconds and has no dates; leave out weeks, months and quarters",
                         setting->history->source);
    instant last = statement_last_moment(setting, plan);
    *covered = (period){asked->from == UNSTATED ? setting->begin : asked->from,
                        asked->to == UNSTATED ? last : asked->to, setting->history->dated};
    return (covered->begin < last &&
            covered->end > max_i64(covered->begin, setting->first_submit)) ||
           error_set(err, "%s runs from %s to %s; give a period that meets that",
                     setting->history->source,
                     experiment_time_label(setting, setting->begin).string,
                     experiment_time_label(setting, last).string);
}

static bool find_schedule(const report_args *asked, experiment *setting, schedule *plan,
                          notes *remarks, error *err)
{
    if (!asked->schedule_path) {
        recorded_schedule(setting->history, plan, remarks);
        return true;
    }
    notes_add(remarks, "These figures are of the simulated schedule %s, not of what happened.",
              asked->schedule_path);
    admission_mark(setting);
    /* A replay of this period would have left these out. */
    for (int index = 0; setting->recorded && index < setting->terms.count; index++)
        setting->history->jobs.items[index].left_out |=
            workload_ended_by(&setting->history->jobs.items[index], asked->from);
    return read_schedule(setting, asked->schedule_path, plan, remarks, err);
}

static void note_assumptions(experiment *setting, notes *remarks)
{
    assumptions_state_unserved(setting);
    assumptions_state_shares(setting);
    ARRAY_EACH (assumption, &setting->assumptions)
        notes_add(remarks, "%s", *assumption);
    text skipped = {0};
    workload_describe_skipped(setting->history, &skipped);
    if (skipped.length > 0)
        notes_add(remarks, "Rows left out of the jobs: %s.", text_string(&skipped));
    text_free(&skipped);
}

/* A figure that a reader would take amiss without being told. */
static void note_doubts(const experiment *setting, const schedule *plan, period covered,
                        notes *remarks)
{
    instant last = statement_last_moment(setting, plan);
    if (covered.begin < setting->begin - DAY || covered.end > last + DAY)
        notes_add(remarks,
                  "The log runs only from %s to %s, and budgets count for the whole period.",
                  experiment_time_label(setting, setting->begin).string,
                  experiment_time_label(setting, last).string);
    bool measured = false;
    ARRAY_EACH (job, &setting->history->jobs)
        measured |= job->utilization != NONE;
    if (measured && plan->recorded && has_prefix(setting->history->format, "sacct"))
        notes_add(remarks, "Slurm records the peak of each task's GPU utilization, so the true "
                           "utilization may be lower, and the idle GPU-hours more.");
}

static void keep_own(const cluster *site, statement *facts)
{
    person reader = person_find(getuid(), getgid());
    statement_keep_own(facts, reader.name, permissions_managed_paths(&site->accounts, &reader));
}

static void name_source(json_t *document, const char *source, bool simulated)
{
    json_object_set_new(document, "source", json_of_text(path_last_part(source)));
    json_object_set_new(document, "simulated", json_boolean(simulated));
}

static json_t *account_for(const report_args *asked, experiment *setting, notes *remarks,
                           error *err)
{
    schedule plan = {0};
    period covered = {0};
    json_t *document = NULL;
    note_assumptions(setting, remarks);
    if (find_schedule(asked, setting, &plan, remarks, err) &&
        find_period(asked, setting, &plan, &covered, err)) {
        funding_mark(setting, &plan);
        statement *facts = statement_create(setting->site, asked->by, covered);
        statement_add_schedule(facts, setting, &plan);
        note_doubts(setting, &plan, covered, remarks);
        ARRAY_EACH (remark, remarks)
            statement_add_note(facts, *remark);
        if (asked->mine)
            keep_own(setting->site, facts);
        document = statement_close(facts, err);
        if (document)
            name_source(document, setting->history->source, asked->schedule_path != NULL);
        statement_destroy(facts);
    }
    schedule_free(&plan);
    return document;
}

/* Each of these returns the exit status, having printed any notes and error. */
static int ask_log(report_args *asked, json_t **document)
{
    error err;
    notes remarks = {0};
    experiment *setting = inputs_load_experiment(&asked->inputs, &remarks, &err);
    if (setting && period_flags_read(asked->period, setting->history, &asked->from, &asked->to,
                                     &remarks, &err))
        *document = account_for(asked, setting, &remarks, &err);
    console_flush_notes(&remarks);
    experiment_destroy(setting);
    return *document ? EXIT_OK : console_error(&err);
}

static bool read_daemons_period(report_args *asked, error *err)
{
    notes remarks = {0};
    bool ok = period_flags_read(asked->period, NULL, &asked->from, &asked->to, &remarks, err);
    console_flush_notes(&remarks);
    return ok;
}

static int ask_daemon(const report_args *asked, json_t **document)
{
    text path = text_formatted("/v1/report");
    client_add_query(&path, "by", grouping_name(asked->by).string);
    if (asked->by.depth > 0)
        text_printf(&path, "&depth=%d", asked->by.depth);
    client_add_query(&path, "mine", asked->mine ? "1" : NULL);
    client_add_time(&path, "from", asked->from);
    client_add_time(&path, "to", asked->to);
    error err;
    client *daemon = client_default();
    *document = client_get(daemon, text_string(&path), &err);
    int status = *document ? EXIT_OK : client_error(daemon, &err);
    if (*document)
        name_source(*document, "the daemon", false);
    console_json_notes(json_object_get(*document, "notes"));
    text_free(&path);
    return status;
}

static int show(const report_args *asked, json_t *document, output_file *page)
{
    error err;
    if (page)
        statement_write_html(output_stream(page), document);
    if (page && !output_commit(page, &err))
        return console_error(&err);
    terminal screen = console_terminal(output_is_standard(asked->report_path) ? stderr : stdout);
    if (asked->json)
        console_json(json_incref(document));
    else if (asked->csv)
        (asked->idle ? statement_write_idle_csv : statement_write_csv)(stdout, document);
    else
        (asked->idle ? statement_print_idle : statement_print)(document, &screen);
    return EXIT_OK;
}

static int run_report(void *args)
{
    report_args *asked = args;
    bool has_log = asked->inputs.workload.path != NULL;
    error err;
    output_file *page = NULL;
    if (!check_args(asked, &err) || (!has_log && !read_daemons_period(asked, &err)) ||
        (asked->report_path && !(page = output_open(asked->report_path, &err))))
        return console_error(&err);
    if (asked->shadow)
        return report_shadow(asked->from, asked->to, asked->csv, asked->json);
    json_t *document = NULL;
    int status = has_log ? ask_log(asked, &document) : ask_daemon(asked, &document);
    if (document)
        status = show(asked, document, page);
    json_decref(document);
    output_close(page);
    return status;
}

const command_spec command_report = {
    .name = "report",
    .about = "Accounts for a period: the GPU-hours budgeted, wanted, owed and got; availability, "
             "occupancy, impact and utilization; and the waits. A job that crosses the edge of the "
             "period, or of a week, month or quarter, is divided there.",
    .groups =
        {
            {"Options", own_options, 0},
            {"Reading a log", WORKLOAD_READING_FLAGS, offsetof(report_args, inputs.workload)},
            {"The log's cluster", cluster_flag_table, offsetof(report_args, inputs.cluster)},
            {"As the replay that made the schedule had them", adjustment_flag_table,
             offsetof(report_args, inputs.changes)},
        },
    .examples =
        {"mete report --by account,quarter --depth 1",
         "mete report sacct.txt --gpus 64 --budgets shares.csv --by account,month --report q1.html",
         "mete report jobs.csv --schedule schedule.csv --gpus 64 --by user --csv"},
    COMMAND_RUNS(run_report, report_args, .inputs.changes = NO_ADJUSTMENTS, .by.owner = BY_ACCOUNT),
};
