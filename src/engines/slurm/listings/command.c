#include "engines/slurm/listings/command.h"

#include <errno.h>
#include <event2/event.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/array.h"
#include "base/match.h"
#include "base/notation/time_text.h"
#include "base/system.h"

enum { MAX_OUTPUT = 1 << 30, CHUNK = 1 << 16, PIPE_SIZE = 1 << 20 };

/* A long listing comes a few rows at a time, and waking for each would cost more than parsing it.
 * So once the pipe is empty, it is left to fill for this many milliseconds. */
#define GATHERING 10

struct slurm_command {
    char name[32];
    pid_t child;      /* 0 once it has been waited for */
    int output;       /* a pipe, whose end tells that the child is about to exit */
    int error_output; /* a file in memory, so that the child never waits for a reader */
    struct event *readable, *gathered, *exited, *overdue;
    duration timeout;
    slurm_reply reply;
    slurm_reply_handler *handler;
    void *context;
};

typedef ARRAY(const char *) string_pointers;

static bool changes_output(const char *variable)
{
    static const char *const prefixes[] = {
        "SQUEUE_",           "SINFO_",          "SCONTROL_",  "SCANCEL_",  "SLURM_TIME_FORMAT=",
        "SLURM_BITSTR_LEN=", "SLURM_CLUSTERS=", "SLURM_JSON", "SLURM_YAML"};
    return MATCHES_ANY(variable, has_prefix, prefixes);
}

static bool finds_slurm(const char *variable)
{
    return has_prefix(variable, "PATH=") || has_prefix(variable, "SLURM_CONF");
}

static string_pointers environment_for(const slurm_request *request)
{
    string_pointers variables = {0};
    for (char **each = environ; *each; each++)
        if (request->bare ? finds_slurm(*each) : !changes_output(*each))
            ARRAY_PUSH(&variables, *each);
    if (!request->bare) {
        ARRAY_PUSH(&variables, "SLURM_TIME_FORMAT=%s");
        ARRAY_PUSH(&variables, "SLURM_BITSTR_LEN=0");
    }
    if (request->variable)
        ARRAY_PUSH(&variables, request->variable);
    ARRAY_PUSH(&variables, NULL);
    return variables;
}

/* The system's prototype predates const, and changes nothing. */
static char *const *as_arguments(const char *const *words)
{
    union {
        const char *const *fixed;
        char *const *loose;
    } both = {words};
    return both.loose;
}

/* Returns 0, or the number of the error. */
static int spawn(slurm_command *self, const slurm_request *request, int input, int output)
{
    posix_spawn_file_actions_t streams;
    posix_spawn_file_actions_init(&streams);
    posix_spawn_file_actions_adddup2(&streams, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&streams, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&streams, self->error_output, STDERR_FILENO);
    string_pointers variables = environment_for(request);
    int failure = posix_spawnp(&self->child, request->arguments[0], &streams, NULL,
                               as_arguments(request->arguments), as_arguments(variables.items));
    if (failure)
        self->child = 0;
    ARRAY_FREE(&variables);
    posix_spawn_file_actions_destroy(&streams);
    return failure;
}

/* Likewise. */
static int begin(slurm_command *self, const slurm_request *request)
{
    const char *script = request->input ? request->input : "";
    int ends[2] = {NONE, NONE};
    int input = memfd_create("input", MFD_CLOEXEC);
    self->error_output = memfd_create("complaints", MFD_CLOEXEC);
    bool ready = input >= 0 && self->error_output >= 0 &&
                 write_all(input, script, strlen(script)) && lseek(input, 0, SEEK_SET) == 0 &&
                 pipe2(ends, O_CLOEXEC) == 0 && fcntl(ends[0], F_SETFL, O_NONBLOCK) == 0;
    /* A pipe that keeps its usual size only makes the child wait. */
    if (ready)
        (void)fcntl(ends[0], F_SETPIPE_SZ, PIPE_SIZE);
    int failure = ready ? spawn(self, request, input, ends[1]) : errno;
    self->output = ends[0];
    close_if_open(&ends[1]);
    close_if_open(&input);
    return failure;
}

static void finish(slurm_command *self)
{
    slurm_reply reply = self->reply;
    slurm_reply_handler *handler = self->handler;
    void *context = self->context;
    self->reply.output = (text){0};
    slurm_command_destroy(self);
    text_append(&reply.output, "");
    handler(context, &reply);
    text_free(&reply.output);
}

static void record_failure(slurm_command *self, int status)
{
    char said[512] = "";
    if (pread(self->error_output, said, sizeof said - 1, 0) <= 0)
        snprintf(said, sizeof said, "it failed with status %d",
                 WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
    said[strcspn(said, "\n")] = '\0';
    bool named = has_prefix(said, self->name);
    error_set(&self->reply.fault, "%s%s%s", named ? "" : self->name, named ? "" : ": ", said);
}

static void on_exit_due(evutil_socket_t unused, short flags, void *context)
{
    slurm_command *self = context;
    (void)unused;
    (void)flags;
    int status = 0;
    pid_t found = self->child ? waitpid(self->child, &status, WNOHANG) : NONE;
    if (found == 0) {
        event_add(self->exited, TIMEVAL_OF(1));
        return;
    }
    self->child = 0;
    self->reply.ok = found > 0 && status == 0 && !*self->reply.fault.message;
    if (!self->reply.ok && !*self->reply.fault.message)
        record_failure(self, status);
    finish(self);
}

static void stop_reading(slurm_command *self)
{
    event_del(self->readable);
    event_del(self->gathered);
    event_add(self->exited, TIMEVAL_OF(0));
}

static void on_readable(evutil_socket_t descriptor, short flags, void *context)
{
    slurm_command *self = context;
    (void)flags;
    char chunk[CHUNK];
    ssize_t got = read(descriptor, chunk, sizeof chunk);
    if (got > 0)
        text_append_bytes(&self->reply.output, chunk, (size_t)got);
    if (self->reply.output.length > MAX_OUTPUT) {
        error_set(&self->reply.fault, "%s printed over 1 GiB; try it by hand", self->name);
        kill(self->child, SIGKILL);
        stop_reading(self);
    } else if (got == 0 || (got < 0 && errno != EAGAIN && errno != EINTR)) {
        stop_reading(self);
    } else if (got < CHUNK && self->reply.output.length > CHUNK) {
        event_del(self->readable);
        event_add(self->gathered, TIMEVAL_OF(GATHERING));
    }
}

static void on_gathered(evutil_socket_t unused, short flags, void *context)
{
    (void)unused;
    (void)flags;
    event_add(((slurm_command *)context)->readable, NULL);
}

static void on_overdue(evutil_socket_t unused, short flags, void *context)
{
    slurm_command *self = context;
    (void)unused;
    (void)flags;
    error_set(&self->reply.fault, "%s did not finish within %s; check `scontrol ping`", self->name,
              duration_exact(self->timeout).string);
    kill(self->child, SIGKILL);
    stop_reading(self);
}

slurm_command *slurm_command_start(struct event_base *loop, const slurm_request *request,
                                   slurm_reply_handler *handler, void *context)
{
    slurm_command *self = memory_zeroed(1, sizeof *self);
    snprintf(self->name, sizeof self->name, "%s", request->arguments[0]);
    self->timeout = request->timeout ? request->timeout : MINUTE;
    self->handler = handler;
    self->context = context;
    int failure = begin(self, request);
    self->exited = evtimer_new(loop, on_exit_due, self);
    self->overdue = evtimer_new(loop, on_overdue, self);
    self->gathered = evtimer_new(loop, on_gathered, self);
    self->readable = event_new(loop, self->output, EV_READ | EV_PERSIST, on_readable, self);
    if (!self->exited || !self->overdue || !self->gathered || !self->readable)
        memory_exhausted();
    if (failure) {
        error_set(&self->reply.fault, "cannot run %s: %s; put Slurm's commands on the PATH",
                  self->name, strerror(failure));
        event_add(self->exited, TIMEVAL_OF(0));
    } else {
        event_add(self->readable, NULL);
        event_add(self->overdue, TIMEVAL_OF(self->timeout));
    }
    return self;
}

void slurm_command_destroy(slurm_command *self)
{
    if (!self)
        return;
    if (self->child) {
        kill(self->child, SIGKILL);
        waitpid(self->child, NULL, 0);
    }
    event_free(self->readable);
    event_free(self->gathered);
    event_free(self->exited);
    event_free(self->overdue);
    close_if_open(&self->output);
    close_if_open(&self->error_output);
    text_free(&self->reply.output);
    free(self);
}

static void keep_reply(void *context, slurm_reply *reply)
{
    *(slurm_reply *)context = *reply;
    reply->output = (text){0};
}

bool slurm_command_run(const slurm_request *request, text *output, error *err)
{
    struct event_base *loop = event_base_new();
    if (!loop)
        return error_set(err, "cannot make an event loop; raise the limit on open files");
    slurm_reply reply = {0};
    slurm_command_start(loop, request, keep_reply, &reply);
    event_base_dispatch(loop);
    event_base_free(loop);
    text_append_bytes(output, text_string(&reply.output), reply.output.length);
    text_free(&reply.output);
    if (!reply.ok)
        *err = reply.fault;
    return reply.ok;
}
