/* sbatch: queues a script. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "cli/slurm/slurm_command.h"
#include "cli/submit/job_command.h"
#include "cli/submit/sbatch_options.h"
#include "cli/submit/submission.h"
#include "client/job_watch.h"
#include "options/console.h"

/* These count above a script's options, and below the command line's. */
static const struct {
    const char *variable;
    getopt_word option;
} input_variables[] = {
    {"SBATCH_ACCOUNT", {.name = "account"}},
    {"SBATCH_ARRAY_INX", {.name = "array"}},
    {"SBATCH_CONSTRAINT", {.name = "constraint"}},
    {"SBATCH_CPUS_PER_GPU", {.name = "cpus-per-gpu"}},
    {"SBATCH_ERROR", {.name = "error"}},
    {"SBATCH_EXPORT", {.name = "export"}},
    {"SBATCH_GPUS", {.name = "gpus"}},
    {"SBATCH_GPUS_PER_NODE", {.name = "gpus-per-node"}},
    {"SBATCH_GPUS_PER_TASK", {.name = "gpus-per-task"}},
    {"SBATCH_GRES", {.name = "gres"}},
    {"SBATCH_JOB_NAME", {.name = "job-name"}},
    {"SBATCH_MEM_PER_CPU", {.name = "mem-per-cpu"}},
    {"SBATCH_MEM_PER_GPU", {.name = "mem-per-gpu"}},
    {"SBATCH_MEM_PER_NODE", {.name = "mem"}},
    {"SBATCH_OPEN_MODE", {.name = "open-mode"}},
    {"SBATCH_OUTPUT", {.name = "output"}},
    {"SBATCH_PARTITION", {.name = "partition"}},
    {"SBATCH_QOS", {.name = "qos"}},
    {"SBATCH_SIGNAL", {.name = "signal"}},
    {"SBATCH_TIMELIMIT", {.name = "time"}},
};

static bool apply_input_variables(json_t *draft, notes *remarks, error *err)
{
    for (int i = 0; i < COUNT_OF(input_variables); i++) {
        getopt_word word = input_variables[i].option;
        word.value = getenv(input_variables[i].variable);
        if (word.value && *word.value &&
            !sbatch_options_apply(&(getopt_words){.options = {&word, 1, 1}}, draft,
                                  (place){.field = input_variables[i].variable}, remarks, err))
            return false;
    }
    return true;
}

/* With no operand, the script comes from standard input. */
static json_t *draft_from_file(const char *const *operands, notes *remarks, error *err)
{
    static const char *const unnamed[] = {"sbatch", NULL};
    const char *const *words = *operands ? operands : unnamed;
    int file = *operands ? open(*operands, O_RDONLY | O_CLOEXEC) : dup(STDIN_FILENO);
    if (file < 0) {
        error_set(err, "Unable to open file %s: %s", *words, strerror(errno));
        return NULL;
    }
    job_script script;
    json_t *draft = job_script_load(file, *words, &script, err)
                        ? job_command_script(&script, words, remarks, err)
                        : NULL;
    text_free(&script.content);
    close(file);
    return draft;
}

static json_t *begin_draft(const getopt_words *given, notes *remarks, error *err)
{
    const char *line = getopt_words_value(given, "wrap");
    if (!line)
        return draft_from_file((const char *const *)given->operands, remarks, err);
    if (!slurm_command_check_no_operand(given, err))
        return NULL;
    json_t *draft = job_command_plain((const char *const[]){"/bin/sh", "-c", line, NULL});
    json_object_set_new(draft, "name", json_string("wrap"));
    return draft;
}

static bool finish_draft(client *daemon, const getopt_words *given, json_t *draft, notes *remarks,
                         error *err)
{
    if (!apply_input_variables(draft, remarks, err) ||
        !sbatch_options_apply(given, draft, (place){0}, remarks, err))
        return false;
    if (!field_known(draft, "output"))
        json_object_set_new(
            draft, "output",
            json_string(field_known(draft, "array") ? "slurm-%A_%a.out" : "slurm-%j.out"));
    return submission_finish(daemon, draft, SUBMITTED_BY_SLURM_COMMAND, remarks, err);
}

static int await_end(client *daemon, long long id, error *err)
{
    job_label name;
    snprintf(name.string, sizeof name.string, "%lld", id);
    json_t *job = client_await(daemon, job_path_of(&name, "/wait").string, NULL, err);
    int status = job ? job_exit_status(job) : NONE;
    json_decref(job);
    return status;
}

static int submit(client *daemon, const json_t *submission, error *err)
{
    json_t *receipt = submission_send(daemon, submission, NULL, err);
    if (!receipt) {
        error_set(err, "Batch job submission failed: %s", err->message);
        return NONE;
    }
    long long id = field_integer(receipt, "id");
    json_decref(receipt);
    const json_t *options = json_object_get(submission, "options");
    if (field_known(options, "parsable"))
        printf("%lld\n", id);
    else if (!field_known(options, "quiet"))
        printf("Submitted batch job %lld\n", id);
    fflush(stdout);
    return field_known(options, "wait") ? await_end(daemon, id, err) : EXIT_OK;
}

static int run_sbatch(const getopt_words *given, error *err)
{
    notes remarks = {0};
    client *daemon = slurm_command_daemon(err);
    json_t *draft = daemon ? begin_draft(given, &remarks, err) : NULL;
    bool fine = draft && finish_draft(daemon, given, draft, &remarks, err);
    console_flush_notes(&remarks);
    int status = fine ? submit(daemon, draft, err) : NONE;
    json_decref(draft);
    return status;
}

const slurm_command slurm_sbatch = {
    "sbatch", "[options] [SCRIPT [ARGUMENT...]]", {.obeyed = ""}, true, run_sbatch,
};
