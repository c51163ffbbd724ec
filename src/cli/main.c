/* Finds the command that was asked for, runs it, and makes sure that its output arrived. */
#include <errno.h>
#include <signal.h>
#include <string.h>

#include "base/suggest.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "engines/local/supervisor.h"

typedef struct {
    const char *name;
    command_function *run;
    const char *summary;
} command;

static command_function command_help, command_version;

/* In the order in which help lists them. A row with no name is a heading. */
static const command commands[] = {
    {.summary = "Commands that work offline, on files"},
    {"replay", command_replay, "compare policies on a history of jobs"},
    {"convert", command_convert, "write any workload as native CSV"},
    {"generate", command_generate, "invent a workload"},
    {"verify", command_verify, "check a schedule against its workload and cluster"},
    {"topology", command_topology, "list a topology, or try a job on it"},
    {"elastic", command_elastic, "fit speed-up curves, and divide a pool by them"},
    {"targets", command_targets, "build a policy target, and try steering toward it"},
    {"report", command_report, "account for GPU-hours and waits, from a log or the daemon"},
    {"audit", command_audit, "check a daemon's store and its recorded decisions"},
    {.summary = "Live commands, for your jobs"},
    {"submit", command_submit, "queue a command, and print the job's id"},
    {"run", command_run, "wait for GPUs, then run a command on this terminal"},
    {"queue", command_queue, "list the jobs that run or wait"},
    {"show", command_show, "show one job in full"},
    {"why", command_why, "say why a job waits, and when it should start"},
    {"logs", command_logs, "print or follow a job's output"},
    {"wait", command_wait, "wait for jobs to end, and exit with their status"},
    {"cancel", command_cancel, "end jobs"},
    {"hold", command_hold, "keep jobs from starting"},
    {"release", command_release, "let held jobs start"},
    {.summary = "Live commands, for the machine"},
    {"serve", command_serve, "run the scheduler on this machine"},
    {"nodes", command_nodes, "show who has each GPU"},
    {"shares", command_shares, "show each account's budget and use"},
    {"drain", command_drain, "start no more jobs on nodes"},
    {"resume", command_resume, "put drained nodes back in service"},
    {"reload", command_reload, "read the cluster file again"},
    {"history", command_history, "write the ended jobs as a workload"},
    {.summary = "About mete"},
    {"topology", command_topology, "list a topology, or try a job on it"},
    {"plan", command_plan, "place jobs and services over a horizon, for the most value"},
    {"help", command_help, "show a command's options and examples"},
    {"version", command_version, "print the version"},
};

static void print_overview(FILE *out)
{
    terminal screen = console_terminal(out);
    fputs("mete decides which job gets which GPUs, and when.\n\n", out);
    terminal_write(&screen, STYLE_BOLD, "Usage:");
    fputs(" mete COMMAND [options]\n", out);
    for (int i = 0; i < COUNT_OF(commands); i++) {
        if (commands[i].name) {
            fprintf(out, "  %-10s %s\n", commands[i].name, commands[i].summary);
        } else {
            fputc('\n', out);
            terminal_write(&screen, STYLE_BOLD, commands[i].summary);
            fputs(":\n", out);
        }
    }
    fputs("\nTo begin, see `mete help replay`, `mete help serve` or `mete help submit`.\n", out);
}

static const char *command_meant_by(const char *word)
{
    if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0)
        return "help";
    if (strcmp(word, "--version") == 0 || strcmp(word, "-V") == 0)
        return "version";
    return word;
}

static int dispatch(int argc, char **argv)
{
    const char *name = command_meant_by(argv[0]);
    suggestion guess = {.typed = name + strspn(name, "-")};
    for (int i = 0; i < COUNT_OF(commands); i++) {
        if (!commands[i].name)
            continue;
        if (strcmp(name, commands[i].name) == 0)
            return commands[i].run(argc, argv);
        suggestion_offer(&guess, commands[i].name);
    }
    error err;
    if (guess.nearest)
        error_set(&err, "unknown command \"%s\"; did you mean `mete %s`?", name, guess.nearest);
    else
        error_set(&err, "unknown command \"%s\"; `mete --help` lists the commands", name);
    return console_error(&err);
}

/* `mete help WORDS` is `mete WORDS --help`. */
static int command_help(int argc, char **argv)
{
    if (argc == 1 || strcmp(command_meant_by(argv[1]), "help") == 0) {
        print_overview(stdout);
        return STATUS_OK;
    }
    char flag[] = "--help";
    char **words = memory_copy(argv + 1, (size_t)argc, sizeof *argv);
    words = memory_resize(words, (size_t)argc + 1, sizeof *argv);
    words[argc - 1] = flag;
    words[argc] = NULL;
    int status = dispatch(argc, words);
    free(words);
    return status;
}

static int command_version(int argc, char **argv)
{
    (void)argc, (void)argv;
    puts("mete " METE_VERSION);
    return STATUS_OK;
}

/* A full disk must not pass for success. */
static int finish_output(int status)
{
    errno = 0;
    if (status == STATUS_BAD_INPUT || (fflush(stdout) == 0 && !ferror(stdout)))
        return status;
    error err;
    error_set(&err, "cannot write to standard output: %s; what it received is incomplete",
              errno ? strerror(errno) : "a write failed");
    return console_error(&err);
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        print_overview(stdout);
        return finish_output(STATUS_OK);
    }
    /* Not in the table: for anyone but the local engine it is an unknown command. */
    if (strcmp(argv[1], SUPERVISOR_COMMAND) == 0)
        supervisor_main();
    /* Beyond a file size limit, let the write fail and be reported. */
    (void)signal(SIGXFSZ, SIG_IGN);
    return finish_output(dispatch(argc - 1, argv + 1));
}
