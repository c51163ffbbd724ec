/* mete submit: queues a command, and prints the job's id. */
#include "base/match.h"
#include "cli/commands.h"
#include "cli/submit/job_command.h"
#include "cli/submit/job_flags.h"
#include "cli/submit/submission.h"
#include "cli/submit/sweep.h"
#include "client/job_watch.h"
#include "engines/registry.h"
#include "options/console.h"

typedef struct {
    job_flags job;
    char **command;
    const char *shell_line;
    option_list sweep;
    bool wait, dry_run, json, parsable;
} submit_options;

static const option own_options[] = {
    {NULL, "COMMAND", "a program or a script, and its arguments",
     OPTION_REST(submit_options, command)},
    {"wrap", "LINE", "run a line of shell instead", OPTION_TEXT(submit_options, shell_line)},
    {"sweep", "NAME=A,B", "one job for each value, put in place of {NAME}; repeat it for a grid",
     OPTION_LIST(submit_options, sweep)},
    {"wait", NULL, "show the output as it comes, and exit with the job's status", .letter = 'W',
     OPTION_FLAG(submit_options, wait)},
    {"dry-run", NULL, "print what would be submitted, less the environment, and stop",
     OPTION_FLAG(submit_options, dry_run)},
    {"json", NULL, "print {id, ids, warnings}", OPTION_FLAG(submit_options, json)},
    {"parsable", NULL, "print the id alone, as is done anyway",
     OPTION_FLAG(submit_options, parsable)},
    {0},
};

static bool check_request(const submit_options *asked, error *err)
{
    if (!asked->command && !asked->shell_line)
        return error_set(err, "COMMAND is missing; write `mete submit [options] -- COMMAND...`");
    if (asked->command && asked->shell_line)
        return error_set(err, "--wrap and \"%s\" are both commands; put the whole line in quotes",
                         asked->command[0]);
    if (asked->wait && asked->json)
        return error_set(err, "--wait prints the job's output, which is not JSON; submit with "
                              "--json, then use `mete wait --json`");
    return true;
}

static bool finish(client *daemon, json_t *drafts, size_t index, notes *remarks, error *err)
{
    const queue_steerer *steerer = engine_of_daemon(daemon)->steerer;
    json_t *draft = json_array_get(drafts, index);
    if (!steerer)
        return submission_finish(daemon, draft, SUBMITTED_BY_METE, remarks, err);
    json_t *command =
        submission_finish_steered(draft, err) ? steerer->translate(daemon, draft, err) : NULL;
    return command && json_array_set_new(drafts, index, command) == 0;
}

/* The option may well be the program's own, but then too the job should ask for as many. */
static void note_late_gpus(const char *const *command, const json_t *draft, notes *remarks)
{
    bool late = false;
    for (int i = 1; command[i]; i++)
        late |= same_word(command[i], "--gpus") || has_prefix(command[i], "--gpus=");
    const json_t *options = json_object_get(draft, "options");
    if (late && !field_known(draft, "gpus") && !field_known(options, "gpus-per-task"))
        notes_add(remarks, "a --gpus after the command is passed to it, and does not size the job; "
                           "put mete's options first");
}

/* One for each job of the sweep. */
static json_t *make_drafts(client *daemon, const submit_options *asked, notes *remarks, error *err)
{
    const char *const wrapped[] = {"/bin/sh", "-c", asked->shell_line, NULL};
    const char *const *command = asked->command ? (const char *const *)asked->command : wrapped;
    json_t *draft = engine_of_daemon(daemon)->steerer ? job_command_steered(command, remarks, err)
                                                      : job_command_batch(command, remarks, err);
    if (!draft)
        return NULL;
    if (asked->shell_line)
        json_object_set_new(json_object_get(draft, "options"), "wrap",
                            json_of_text(asked->shell_line));
    job_flags_apply(&asked->job, draft);
    note_late_gpus(command, draft, remarks);
    json_t *drafts = submission_resolve_dependency(daemon, draft, err)
                         ? sweep_expand(draft, &asked->sweep, remarks, err)
                         : NULL;
    json_decref(draft);
    return drafts;
}

static json_t *prepare(client *daemon, const submit_options *asked, error *err)
{
    notes remarks = {0};
    notes repeated = {0};
    json_t *drafts = make_drafts(daemon, asked, &remarks, err);
    bool fine = drafts != NULL;
    for (size_t i = 0; fine && i < json_array_size(drafts); i++)
        fine = finish(daemon, drafts, i, i == 0 ? &remarks : &repeated, err);
    notes_free(&repeated);
    console_flush_notes(&remarks);
    if (!fine)
        json_decref(drafts);
    return fine ? drafts : NULL;
}

static int show_plan(json_t *submissions)
{
    for (size_t i = 0; i < json_array_size(submissions); i++) {
        json_object_del(json_array_get(submissions, i), "environment");
        json_object_del(json_array_get(submissions, i), "ulimits");
    }
    console_json(json_incref(submissions));
    return EXIT_OK;
}

/* Each id is printed as soon as it is known, so that a later failure hides none. */
static bool send_all(client *daemon, const json_t *submissions, bool print_ids, json_t *summary,
                     error *err)
{
    const engine_type *type = engine_of_daemon(daemon);
    json_t *told = json_object_get(summary, "warnings");
    for (size_t i = 0; i < json_array_size(submissions); i++) {
        json_t *submission = json_array_get(submissions, i);
        if (i > 0 && type->kind != ENGINE_STEERER)
            json_object_set(submission, "sweep", json_object_get(summary, "id"));
        json_t *receipt = type->kind == ENGINE_STEERER
                              ? type->steerer->submit(daemon, submission, err)
                              : submission_send(daemon, submission, told, err);
        if (!receipt)
            return false;
        if (print_ids)
            printf("%lld\n", field_integer(receipt, "id"));
        fflush(stdout);
        json_array_extend(json_object_get(summary, "ids"), json_object_get(receipt, "ids"));
        if (!json_equal(told, json_object_get(receipt, "warnings")))
            json_array_extend(told, json_object_get(receipt, "warnings"));
        if (!field_known(summary, "id"))
            json_object_set(summary, "id", json_object_get(receipt, "id"));
        json_decref(receipt);
    }
    return true;
}

/* Returns the job once it has ended. Only the engine knows where the jobs of its queue write. */
static json_t *follow(client *daemon, const job_label *name, error *err)
{
    if (engine_of_daemon(daemon)->kind == ENGINE_STEERER)
        return client_await(daemon, job_path_of(name, "/wait").string, NULL, err);
    log_request wanted = {.output = stdout, .errors = stderr, .last_lines = NONE};
    json_t *job = client_await(daemon, job_path_of(name, "").string, NULL, err);
    json_t *ended = job ? job_follow(daemon, job, &wanted, err) : NULL;
    json_decref(job);
    return ended;
}

/* Shows the jobs' output one after another. The first failure gives the status. */
static int follow_all(client *daemon, const json_t *ids)
{
    int status = EXIT_OK;
    JSON_EACH (id, ids) {
        job_label name;
        snprintf(name.string, sizeof name.string, "%lld", (long long)json_integer_value(id));
        error err;
        json_t *ended = follow(daemon, &name, &err);
        if (!ended)
            return client_error(daemon, &err);
        job_note_ending(ended);
        status = status == EXIT_OK ? job_exit_status(ended) : status;
        json_decref(ended);
    }
    return status;
}

static int submit_all(client *daemon, const submit_options *asked, const json_t *submissions)
{
    json_t *summary = json_pack("{s:n, s:[], s:[]}", "id", "ids", "warnings");
    error err;
    bool sent = send_all(daemon, submissions, !asked->json, summary, &err);
    if (asked->json && field_known(summary, "id"))
        console_json(json_incref(summary));
    int status = sent ? EXIT_OK : client_error(daemon, &err);
    if (sent && asked->wait)
        status = follow_all(daemon, json_object_get(summary, "ids"));
    json_decref(summary);
    return status;
}

static int run_submit(void *args)
{
    const submit_options *asked = args;
    int status = EXIT_OK;
    error err;
    if (!check_request(asked, &err))
        return console_error(&err);
    client *daemon = client_default();
    json_t *submissions = prepare(daemon, asked, &err);
    if (!submissions)
        status = client_error(daemon, &err);
    else
        status = asked->dry_run ? show_plan(submissions) : submit_all(daemon, asked, submissions);
    json_decref(submissions);
    return status;
}

static int add_job_flags(const command_spec *self, int argc, char **argv)
{
    command_spec whole = job_flags_add_to(*self, offsetof(submit_options, job), true);
    return command_execute(&whole, argc, argv);
}

const command_spec command_submit = {
    .name = "submit",
    .about = "Queues a command to run as you, in this folder and with this environment, and prints "
             "the job's id. A script may state options on #METE or #SBATCH lines; those given here "
             "come first. Where the daemon's engine is Slurm, it calls sbatch.",
    .groups = {{"Options", own_options, 0}},
    .examples = {"mete submit --gpus 2 --time 4h -- python train.py",
                 "mete submit -G 4 --resumable --min-runtime 1h --signal USR1 train.sh",
                 "mete submit -G 1 --dependency afterok:last --wait -- python evaluate.py",
                 "mete submit -G 1 --array 0-99%4 --wrap './trial $METE_ARRAY_TASK_ID'",
                 "mete submit -G 1 --sweep lr=0.1,0.01 -J 'lr{lr}' -- python train.py --lr {lr}"},
    COMMAND_RUNS(run_submit, submit_options, .command = NULL),
    .take_words = add_job_flags,
};
