/* mete run: waits for GPUs, then runs a command on this terminal. */
#include "cli/submit/run.h"

#include <signal.h>

#include "cli/commands.h"
#include "cli/submit/job_command.h"
#include "cli/submit/job_flags.h"
#include "cli/submit/run_inside.h"
#include "cli/submit/submission.h"
#include "client/job_watch.h"
#include "engines/local/attach.h"
#include "engines/registry.h"
#include "options/console.h"

enum { STEPS_BEFORE_NOTE = 5 };

typedef struct {
    job_flags job;
    job_label inside;
    char **command;
} run_options;

static const option own_options[] = {
    {NULL, "COMMAND", "a program and its arguments; your shell by default",
     OPTION_REST(run_options, command)},
    {"job", "ID", "run it inside this running job of yours, with its GPUs and environment",
     OPTION_JOB(run_options, inside)},
    {0},
};

/* A job that waits for GPUs must not outlive its client, so until it starts the signals that would
 * end the client are blocked, and looked for. */
typedef struct {
    client *daemon;
    job_label name;
    sigset_t interrupts;
    int interrupt; /* the one that came, or 0 */
    int64_t steps;
} pending_run;

static bool check_interrupts(void *context, error *err)
{
    pending_run *self = context;
    int caught = sigtimedwait(&self->interrupts, NULL, &(struct timespec){0});
    if (caught > 0) {
        self->interrupt = caught;
        return error_set(err, "interrupted before job %s started", self->name.string);
    }
    if (++self->steps == STEPS_BEFORE_NOTE)
        job_note_wait(self->daemon, &self->name);
    return true;
}

/* Returns the job once it has started, or has ended without. */
static json_t *submit_and_await(pending_run *self, const json_t *submission, error *err)
{
    sigset_t before;
    sigemptyset(&self->interrupts);
    sigaddset(&self->interrupts, SIGINT);
    sigaddset(&self->interrupts, SIGTERM);
    sigaddset(&self->interrupts, SIGHUP);
    sigprocmask(SIG_BLOCK, &self->interrupts, &before);
    json_t *job = NULL;
    json_t *receipt = submission_send(self->daemon, submission, NULL, err);
    if (receipt) {
        snprintf(self->name.string, sizeof self->name.string, "%lld", field_integer(receipt, "id"));
        job = client_await(self->daemon, job_path_of(&self->name, "/wait?until=started").string,
                           &(idle_callback){check_interrupts, self}, err);
    }
    json_decref(receipt);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return job;
}

static int abandon(const pending_run *self, const error *err)
{
    int status = client_error(self->daemon, err);
    if (*self->name.string) {
        error ignored;
        json_decref(
            client_post(self->daemon, job_path_of(&self->name, "/cancel").string, NULL, &ignored));
    }
    return self->interrupt ? 128 + self->interrupt : status;
}

/* The daemon knows whether it was mete that stopped the job. The run's own word must do if the
 * daemon is away. */
static int conclude(const pending_run *self, int exit_code)
{
    error ignored;
    json_t *ended = client_get(self->daemon, job_path_of(&self->name, "/wait").string, &ignored);
    if (ended && !field_is(ended, "state", "failed"))
        job_note_ending(ended);
    int status = ended && exit_code == 0 ? job_exit_status(ended) : exit_code;
    json_decref(ended);
    return status;
}

int run_on_terminal(client *daemon, const json_t *submission)
{
    pending_run self = {.daemon = daemon};
    error err;
    json_t *job = submit_and_await(&self, submission, &err);
    if (!job)
        return abandon(&self, &err);
    int status = EXIT_FAILED;
    if (job_has_ended(job)) {
        job_note_ending(job);
        status = job_exit_status(job);
    } else {
        if (self.steps >= STEPS_BEFORE_NOTE)
            console_note("job %s has started", self.name.string);
        char *address = field_bytes(job, "attach");
        bool attached = attach_to_run(address ? address : "", &status, &err);
        status = attached ? conclude(&self, status) : abandon(&self, &err);
        free(address);
    }
    json_decref(job);
    return status;
}

static bool states_terms(const job_flags *flags)
{
    json_t *stated = json_object();
    job_flags_apply(flags, stated);
    bool any = json_object_size(stated) > 0;
    json_decref(stated);
    return any;
}

static int run_interactively(void *args)
{
    const run_options *asked = args;
    if (engine_redirects("run"))
        return EXIT_FAILED;
    const char *shell = getenv("SHELL");
    const char *const shell_alone[] = {shell && *shell ? shell : "/bin/sh", NULL};
    const char *const *command = asked->command ? (const char *const *)asked->command : shell_alone;

    client *daemon = client_default();
    if (*asked->inside.string && states_terms(&asked->job))
        return console_refuse(
            "--job: the command gets that job's terms; leave out the other options");
    if (*asked->inside.string)
        return run_inside(daemon, asked->inside, command);
    notes remarks = {0};
    error err;
    json_t *submission = job_command_plain(command);
    job_flags_apply(&asked->job, submission);
    json_object_set_new(submission, "interactive", json_true());
    bool fine = submission_finish(daemon, submission, SUBMITTED_BY_METE, &remarks, &err);
    console_flush_notes(&remarks);
    int status = fine ? run_on_terminal(daemon, submission) : client_error(daemon, &err);
    json_decref(submission);
    return status;
}

static int add_job_flags(const command_spec *self, int argc, char **argv)
{
    command_spec whole = job_flags_add_to(*self, offsetof(run_options, job), false);
    return command_execute(&whole, argc, argv);
}

const command_spec command_run = {
    .name = "run",
    .about = "Waits for GPUs, then runs a command on this terminal, or between the pipes around "
             "it, and exits with its status. The job ends with this command, and is never "
             "requeued.",
    .groups = {{"Options", own_options, 0}},
    .examples = {"mete run --gpus 1 --time 30m", "mete run -G 2 -- jupyter lab --no-browser",
                 "mete run --job 12 -- nvidia-smi"},
    COMMAND_RUNS(run_interactively, run_options, .command = NULL),
    .take_words = add_job_flags,
};
