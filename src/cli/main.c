/* Finds the command that was asked for, runs it, and makes sure that its output arrived. */
#include <errno.h>
#include <signal.h>
#include <string.h>

#include "base/array.h"
#include "cli/commands.h"
#include "engines/local/supervisor.h"
#include "engines/registry.h"
#include "options/console.h"

static const command_spec command_help, command_version;

static const menu_entry commands[] = {
    {.summary = "Commands that work offline, on files"},
    {&command_replay, "compare policies on a history of jobs"},
    {&command_convert, "write any workload as native CSV"},
    {&command_generate, "invent a workload"},
    {&command_verify, "check a schedule against its workload and cluster"},
    {&command_plan, "place jobs and services over a horizon, for the most value"},
    {&command_topology, "list a topology, or try a job on it"},
    {&command_elastic, "fit speed-up curves, and divide a pool by them"},
    {&command_targets, "build a policy target, and try steering toward it"},
    {&command_report, "account for GPU-hours and waits, from a log or the daemon"},
    {&command_audit, "check a daemon's store and its recorded decisions"},
    {.summary = "Live commands, for your jobs"},
    {&command_submit, "queue a command, and print the job's id"},
    {&command_run, "wait for GPUs, then run a command on this terminal"},
    {&command_queue, "list the jobs that run or wait"},
    {&command_show, "show jobs in full"},
    {&command_why, "say why a job waits, and when it should start"},
    {&command_logs, "print or follow a job's output"},
    {&command_wait, "wait for jobs to end, and exit with their status"},
    {&command_cancel, "end jobs"},
    {&command_hold, "keep jobs from starting"},
    {&command_release, "let held jobs start"},
    {&command_update, "change a job's time limit, priority or other terms"},
    {&command_requeue, "run jobs again, or an array's failed tasks"},
    {&command_signal, "send a signal to a running job"},
    {&command_progress, "report an elastic job's throughput"},
    {.summary = "Live commands, for the machine"},
    {&command_serve, "run the scheduler on this machine"},
    {&command_nodes, "show who has each GPU"},
    {&command_shares, "show each account's budget and use"},
    {&command_budget, "change the shares, caps and allocations of accounts"},
    {&command_service, "show the real-time services, or correct a demand"},
    {&command_drain, "start no more jobs on nodes, or on one GPU"},
    {&command_resume, "put drained nodes or GPUs back in service"},
    {&command_reload, "read the cluster file again"},
    {&command_backup, "copy the daemon's store while it runs"},
    {&command_history, "write the ended jobs as a workload"},
    {&command_slurm_commands, "make sbatch, srun, squeue and others, for this machine"},
    {&command_doctor, "check the set-up, and print each fix"},
};

/* These follow the engines' own commands. */
static const menu_entry last_commands[] = {
    {.summary = "About mete"},
    {&command_help, "show a command's options and examples"},
    {&command_version, "print the version"},
};

/* What people type from habit, where the nearest spelling is no help, or does the opposite. */
static const struct {
    const char *typed, *meant;
} habits[] = {
    {"status", "queue"},   {"ls", "queue"},
    {"list", "queue"},     {"jobs", "queue"},
    {"ps", "queue"},       {"info", "show"},
    {"kill", "cancel"},    {"stop", "cancel"},
    {"rm", "cancel"},      {"start", "serve"},
    {"sbatch", "submit"},  {"undrain", "resume"},
    {"unhold", "release"}, {"restore", "help backup"},
};

static int run_menu(int argc, char **argv)
{
    for (int i = 0; argc > 1 && i < COUNT_OF(habits); i++)
        if (strcmp(argv[1], habits[i].typed) == 0)
            return console_refuse("unknown command \"%s\"; did you mean `mete %s`?", argv[1],
                                  habits[i].meant);
    ARRAY(menu_entry) all = {0};
    for (int i = 0; i < COUNT_OF(commands); i++)
        ARRAY_PUSH(&all, commands[i]);
    for (int i = 0; i < ENGINE_COUNT; i++)
        for (int k = 0; k < engine_types[i]->command_count; k++)
            ARRAY_PUSH(&all, engine_types[i]->commands[k]);
    for (int i = 0; i < COUNT_OF(last_commands); i++)
        ARRAY_PUSH(&all, last_commands[i]);
    command_spec menu = {
        .name = "",
        .about = "mete decides which job gets which GPUs, and when.",
        .verbs = all.items,
        .verb_count = all.count,
        .advice = "To begin, see `mete help replay`, `mete help serve` or `mete help submit`."};
    int status = command_execute(&menu, argc, argv);
    ARRAY_FREE(&all);
    return status;
}

/* `mete help WORDS` is `mete WORDS --help`. */
static int show_help(const command_spec *self, int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], OPTIONS_MANUAL) == 0) {
        options_print_manual(self);
        return EXIT_OK;
    }
    if (argc > 1 && strcmp(argv[1], OPTIONS_COMPLETE) == 0)
        return run_menu(argc, argv);
    char flag[] = "--help";
    char **words = memory_copy(argv, (size_t)argc + 1, sizeof *argv);
    words = memory_resize(words, (size_t)argc + 2, sizeof *argv);
    words[argc] = flag;
    words[argc + 1] = NULL;
    int status = run_menu(argc + 1, words);
    free(words);
    return status;
}

static const command_spec command_help = {
    .name = "help",
    .about = "Lists the commands. `mete help COMMAND` shows one's options and examples.",
    .take_words = show_help,
};

static int print_version(void *args)
{
    (void)args;
    puts("mete " METE_VERSION);
    return EXIT_OK;
}

static const command_spec command_version = {
    .name = "version", .about = "Prints the version.", .run = print_version};

/* A full disk must not pass for success. */
static int finish_output(int status)
{
    errno = 0;
    if (status == EXIT_BAD_INPUT || (fflush(stdout) == 0 && !ferror(stdout)))
        return status;
    return console_refuse("cannot write to standard output: %s; what it received is incomplete",
                          errno ? strerror(errno) : "a write failed");
}

int main(int argc, char **argv)
{
    const char *first = argc > 1 ? argv[1] : "";
    /* Not in the table: for anyone but the local engine it is an unknown command. */
    if (strcmp(first, SUPERVISOR_COMMAND) == 0)
        supervisor_main();
    /* Beyond a file size limit, let the write fail and be reported. */
    (void)signal(SIGXFSZ, SIG_IGN);
    int status = EXIT_OK;
    if (slurm_link_execute(argv, &status))
        return finish_output(status);
    if (strcmp(first, "--version") == 0 || strcmp(first, "-V") == 0)
        return finish_output(command_execute(&command_version, 1, argv + 1));
    return finish_output(run_menu(argc, argv));
}
