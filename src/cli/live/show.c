/* mete show and mete why: everything about a job; and what keeps it waiting, and until when. */
#include "base/arithmetic.h"
#include "cli/commands.h"
#include "client/job_names.h"
#include "options/console.h"
#include "report/terminal/table.h"
#include "report/terminal/task_counts.h"

enum { LABEL_WIDTH = 12 };

typedef struct {
    const char *suffix; /* of the job's path, for the document that is to be printed */
    document_printer *print;
    job_labels names;
    bool needs_heading; /* among several, since what is printed does not name the job */
    bool json;
} show_args;

static const option own_options[] = {
    {NULL, "ID", "a job, a task such as 12_3, or last", OPTION_JOBS(show_args, names),
     .required = true},
    {"json", NULL, "print JSON; for several ids, a list", OPTION_FLAG(show_args, json)},
    {0},
};

static void print_fact(const char *label, const char *format, ...) PRINTF_LIKE(2);

/* The value is never cut or wrapped, so that a path can be copied. An empty one is left out. */
static void print_fact(const char *label, const char *format, ...)
{
    text value = {0};
    TEXT_APPEND_ARGUMENTS(&value, format);
    if (value.length > 0) {
        terminal screen = console_terminal(stdout);
        terminal_write(&screen, STYLE_BOLD, label);
        text_make_printable(value.characters);
        printf("%*s%s\n", LABEL_WIDTH - display_width(label), "", value.characters);
    }
    text_free(&value);
}

static void print_moment(const char *label, const json_t *job, const char *key)
{
    if (field_time(job, key) != UNSTATED)
        print_fact(label, "%s", moment_from_now(field_time(job, key)).string);
}

static void print_path(const char *label, const json_t *job, const char *key)
{
    char *path = field_bytes(job, key);
    print_fact(label, "%s", path ? path : "");
    free(path);
}

static void print_contract(const json_t *job)
{
    duration limit = field_time(job, "time_limit");
    duration safe = field_time(job, "min_runtime");
    print_fact("Time limit", "%s", limit == UNSTATED ? "none" : duration_exact(limit).string);
    const char *fate = field_flag(job, "resumable") ? "resumes later" : "ends, as it cannot resume";
    if (safe == UNSTATED)
        print_fact("Preemption", "never");
    else if (safe == 0)
        print_fact("Preemption", "at any time; it then %s", fate);
    else
        print_fact("Preemption", "not in a run's first %s; it then %s", duration_exact(safe).string,
                   fate);
    if (field_is(job, "state", "running"))
        print_moment("Safe until", job, "protected_until");
}

static void print_range(const json_t *job)
{
    if (field_integer(job, "most_gpus") > field_integer(job, "least_gpus"))
        print_fact("Range", "%lld-%lld%s", field_integer(job, "least_gpus"),
                   field_integer(job, "most_gpus"), field_flag(job, "elastic") ? ", elastic" : "");
    print_fact("Widths", "%s", field_text(job, "widths"));
    print_fact("Class", "%s", field_text(job, "class"));
    print_fact("Guess", "%s", field_text(job, "speedup_guess"));
    const json_t *curve = json_object_get(job, "speedup");
    if (json_is_object(curve))
        print_fact("Speed-up", "%s:%.2f, with a standard error of %.2f", field_text(curve, "model"),
                   json_number_value(json_object_get(curve, "p")),
                   json_number_value(json_object_get(curve, "standard_error")));
}

static void print_usage(const json_t *run)
{
    if (field_known(run, "peak_memory_mib"))
        print_fact("Memory", "%lld MiB at its peak", field_integer(run, "peak_memory_mib"));
    if (field_known(run, "gpu_utilization"))
        print_fact("Utilization", "%.0f%% on average", field_number(run, "gpu_utilization"));
    if (field_known(run, "peak_gpu_memory_mib"))
        print_fact("GPU memory", "%lld MiB at its peak%s",
                   field_integer(run, "peak_gpu_memory_mib"),
                   field_flag(run, "over_gpu_part") ? ", which is over its part of the GPU" : "");
}

static void print_owner_facts(const json_t *job)
{
    text command = {0};
    append_command(&command, json_object_get(job, "command"));
    print_fact("Command", "%s", text_string(&command));
    text_free(&command);
    print_path("Folder", job, "folder");
    print_path("Output", job, "output");
    if (!json_equal(json_object_get(job, "output"), json_object_get(job, "error")))
        print_path("Errors", job, "error");
}

static void print_shortage(const json_t *job)
{
    text list = {0};
    JSON_EACH (each, json_object_get(job, "waits_for"))
        text_printf(&list, "%s%s", list.length ? ", " : "", field_text(each, "resource"));
    print_fact("Waits for", "%s", text_string(&list));
    text_free(&list);
}

static void add_outcome(table *rows, const json_t *run)
{
    const char *outcome = field_text(run, "outcome");
    if (field_is(run, "outcome", "failed"))
        table_add_cell(rows, STYLE_PLAIN, "%s, %s", outcome, job_ending(run).string);
    else if (*outcome && field_known(run, "stopped_by") && !field_is(run, "outcome", "completed"))
        table_add_cell(rows, STYLE_PLAIN, "%s by %s", outcome, field_text(run, "stopped_by"));
    else
        table_add_text(rows, outcome);
}

static void print_runs(const json_t *runs)
{
    table *rows = table_create();
    TABLE_COLUMNS(rows, ALIGN_RIGHT, "Run", "Start", "Length");
    TABLE_COLUMNS(rows, ALIGN_LEFT, "GPUs", "Outcome");
    int number = 0;
    JSON_EACH (run, runs) {
        instant start = field_time(run, "start");
        table_add_cell(rows, STYLE_PLAIN, "%d", ++number);
        table_add_text(rows, start == UNSTATED ? "" : date_label(start).string);
        table_add_text(rows, duration_rough(run_length(run)).string);
        table_add_text(rows, field_text(run, "placement"));
        add_outcome(rows, run);
    }
    putchar('\n');
    console_table(rows);
}

/* The rest is about one task, which must not pass for the whole array. */
static void print_array(const json_t *job)
{
    text counts = {0};
    task_counts_append(&counts, json_object_get(job, "tasks"));
    print_fact("Array", "%s", text_string(&counts));
    text_free(&counts);
}

static void print_job(const json_t *job)
{
    job_label ending = job_has_ended(job) ? job_ending(job) : (job_label){""};
    if (field_known(job, "tasks"))
        print_array(job);
    print_fact("Job", "%s", job_label_of(job).string);
    if (field_known(job, "array"))
        print_fact("Own id", "%lld", field_integer(job, "id"));
    print_fact("Name", "%s", field_text(job, "name"));
    print_fact("State", "%s%s%s", job_state_word(job), *ending.string ? ", " : "", ending.string);
    print_fact("Reason", "%s", job_reason_phrase(job));
    print_shortage(job);
    print_fact("Ended by", "%s", field_text(job, "ended_by"));
    print_fact("Remark", "%s", field_text(job, "remark"));
    print_fact("User", "%s", field_text(job, "user"));
    print_fact("Account", "%s", field_text(job, "account"));
    print_fact("GPUs", "%s%s", job_gpus(job).string, field_flag(job, "idle") ? ", idle" : "");
    print_range(job);
    print_usage(job_last_run(job));
    print_fact("Priority", "%lld", field_integer(job, "priority"));
    print_fact("QOS", "%s", field_text(job, "qos"));
    print_contract(job);
    if (field_known(job, "retries"))
        print_fact("Retries", "%lld of %lld used", field_integer(job, "retried"),
                   field_integer(job, "retries"));
    print_moment("Submitted", job, "submitted");
    print_moment("Started", job, "started");
    print_moment("Ended", job, "ended");
    print_owner_facts(job);
    if (job_last_run(job))
        print_runs(json_object_get(job, "runs"));
}

static void print_sentences(terminal *screen, const json_t *sentences)
{
    JSON_EACH (each, sentences)
        terminal_paragraph(screen, "- ", "%s", json_is_string(each) ? json_string_value(each) : "");
}

static void print_answer(const json_t *why)
{
    terminal screen = console_terminal(stdout);
    terminal_paragraph(&screen, "", "%s", field_text(why, "explanation"));
    instant start = field_time(why, "expected_start");
    if (field_is(why, "state", "pending"))
        printf("Expected start: %s\n",
               start == UNSTATED ? "unknown" : moment_from_now(start).string);
    print_sentences(&screen, json_object_get(why, "advice"));
    print_sentences(&screen, json_object_get(why, "order"));
}

/* Adds a job's document to `found`, and prints it unless JSON is wanted. Returns the exit status.
 */
static int show_one(const show_args *asked, job_label *name, json_t *found)
{
    client *daemon = client_default();
    error err;
    json_t *document = job_name_resolve(daemon, name, &err)
                           ? client_get(daemon, job_path_of(name, asked->suffix).string, &err)
                           : NULL;
    if (!document)
        return client_error(daemon, &err);
    json_array_append_new(found, document);
    if (asked->json)
        return EXIT_OK;
    if (json_array_size(found) > 1)
        putchar('\n');
    if (asked->needs_heading && asked->names.count > 1)
        print_fact("Job", "%s", name->string);
    asked->print(document);
    return EXIT_OK;
}

/* An unknown id does not keep it from the others, but an absent daemon does. */
static int run(void *args)
{
    show_args *asked = args;
    json_t *found = json_array();
    int status = EXIT_OK;
    for (int i = 0; i < asked->names.count && status != EXIT_FAILED; i++)
        status = max_int(status, show_one(asked, &asked->names.items[i], found));
    if (asked->json && json_array_size(found) > 0)
        console_json(json_incref(asked->names.count == 1 ? json_array_get(found, 0) : found));
    json_decref(found);
    return status;
}

const command_spec command_show = {
    .name = "show",
    .about = "Shows a job's state, its contract and each of its runs. Its command, folder and "
             "files are shown only to its owner and to administrators.",
    .groups = {{"Options", own_options, 0}},
    .examples = {"mete show 12 13", "mete show last --json"},
    COMMAND_RUNS(run, show_args, .suffix = "", .print = print_job),
};

const command_spec command_why = {
    .name = "why",
    .about = "Says why a job waits, when it is expected to start, and what would help. The "
             "forecast takes each job to run to its time limit, and no new job to arrive.",
    .groups = {{"Options", own_options, 0}},
    .examples = {"mete why 12", "mete why last"},
    COMMAND_RUNS(run, show_args, .suffix = "/why", .print = print_answer, .needs_heading = true),
};
