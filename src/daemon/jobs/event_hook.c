/* Events wait in a few lanes, each of which has one hook running at most. A hook reads its event
 * from a file in memory, so one that never reads holds nothing up. */
#include "daemon/jobs/event_hook.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/event.h>
#include <inttypes.h>
#include <libgen.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/plural.h"
#include "base/system.h"
#include "daemon/access/file_trust.h"

enum { LANES = 8, MAX_LANE_BYTES = 2 << 20, POLL_INTERVAL_MS = 10 };

#define HOOK_TIMEOUT MINUTE
#define SHUTDOWN_TIMEOUT (2 * SECOND)

typedef struct {
    struct evbuffer *waiting; /* a line for each event */
    pid_t pid;                /* of the hook that runs, or 0 */
    alarm_clock *timeout;
} lane;

struct event_hook {
    server *daemon;
    lane lanes[LANES];
    struct event *child_ended;
    int64_t waiting, dropped;
};

/* Where the hook runs, for the caller to free: beside the cluster file, as it may name a script. */
static char *working_folder(const server *daemon)
{
    char *named = memory_copy_string(daemon->options.cluster_path);
    char *folder = realpath(dirname(named), NULL);
    free(named);
    return folder ? folder : memory_copy_string("/");
}

static bool check_trust(const server *daemon, const cluster *site, const char *folder, error *err)
{
    return trust_check_command(&site->hooks.job_event, folder, daemon->options.admin_group, err);
}

/* The program that a command runs first, for the caller to free; NULL if only a shell can tell. */
static char *first_program(const string_list *command)
{
    if (command->count != 3 || strcmp(command->items[1], "-c") != 0)
        return memory_copy_string(command->items[0]);
    const char *line = command->items[2];
    size_t length = strcspn(line, " \t\n;&|<>");
    return strcspn(line, "$`'\"\\~=*?[(#") < length ? NULL : memory_copy_text(line, length);
}

/* Why a program cannot be run from `folder`, or NULL. A bare name may be one of the shell's own. */
static const char *obstacle_to(const char *program, const char *folder)
{
    text path = text_formatted("%s/%s", *program == '/' ? "" : folder, program);
    struct stat status;
    bool is_file = stat(text_string(&path), &status) == 0 && S_ISREG(status.st_mode);
    bool is_executable = access(text_string(&path), X_OK) == 0;
    text_free(&path);
    if (!strchr(program, '/'))
        return is_file && !is_on_path(program) ? "is not on the PATH; put ./ before it" : NULL;
    if (!is_file)
        return "is not a file; a relative path begins in the folder of the cluster file";
    return is_executable ? NULL : "is not executable; use chmod +x";
}

bool event_hook_check(const server *daemon, const cluster *site, notes *remarks, error *err)
{
    if (site->hooks.job_event.count == 0)
        return true;
    char *folder = working_folder(daemon);
    bool ok = check_trust(daemon, site, folder, err);
    char *program = first_program(&site->hooks.job_event);
    const char *obstacle = program ? obstacle_to(program, folder) : NULL;
    if (obstacle)
        notes_add(remarks, "%s: job_event: %s %s", daemon->options.cluster_path, program, obstacle);
    free(program);
    free(folder);
    return ok || error_locate(err, (place){daemon->options.cluster_path, .field = "job_event"});
}

/* In a session of its own, so that all that it starts can be killed. Returns 0, or an errno. */
static int spawn(const string_list *command, const char *folder, int input, pid_t *pid)
{
    sigset_t all;
    sigset_t none;
    sigfillset(&all);
    sigemptyset(&none);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO) != 0 ||
        posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO) != 0 ||
        posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1) != 0 ||
        posix_spawn_file_actions_addchdir_np(&actions, folder) != 0)
        memory_exhausted();
    char **words = memory_zeroed((size_t)command->count + 1, sizeof *words);
    memcpy(words, command->items, (size_t)command->count * sizeof *words);
    int failure = posix_spawnp(pid, words[0], &actions, &attributes, words, environ);
    free(words);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return failure;
}

/* Trust is checked each time, since the script may have appeared or changed hands. */
static bool start_hook(const server *daemon, const char *line, pid_t *pid, error *err)
{
    const string_list *command = &daemon->site->hooks.job_event;
    char *folder = working_folder(daemon);
    bool ok = check_trust(daemon, daemon->site, folder, err);
    int input = ok ? memfd_create("job_event", MFD_CLOEXEC) : NONE;
    if (ok) {
        bool ready =
            input != NONE && dprintf(input, "%s\n", line) > 0 && lseek(input, 0, SEEK_SET) == 0;
        int failure = ready ? spawn(command, folder, input, pid) : errno;
        ok = !failure || error_set(err, "cannot run %s: %s", command->items[0], strerror(failure));
    }
    close_if_open(&input);
    free(folder);
    return ok;
}

static void start_next(event_hook *self, lane *which)
{
    server *daemon = self->daemon;
    for (char *line; !which->pid && (line = evbuffer_readln(which->waiting, NULL, EVBUFFER_EOL_LF));
         free(line)) {
        self->waiting--;
        error err;
        if (daemon->site->hooks.job_event.count == 0) /* A reload has removed it. */
            continue;
        if (start_hook(daemon, line, &which->pid, &err))
            alarm_set(which->timeout, clock_tick(&daemon->clock) + HOOK_TIMEOUT);
        else
            server_log(daemon, "the job_event hook was not run: %s", err.message);
    }
}

static void reap(evutil_socket_t unused, short what, void *context)
{
    (void)unused, (void)what;
    event_hook *self = context;
    for (lane *each = self->lanes; each < self->lanes + LANES; each++) {
        int status = 0;
        if (!each->pid || waitpid(each->pid, &status, WNOHANG) == 0)
            continue;
        if (WIFSIGNALED(status))
            server_log(self->daemon, "the job_event hook was killed; it may take a minute at most");
        else if (WEXITSTATUS(status) != 0)
            server_log(self->daemon, "the job_event hook failed with status %d",
                       WEXITSTATUS(status));
        each->pid = 0;
        alarm_set(each->timeout, NEVER);
        start_next(self, each);
    }
    if (self->dropped > 0 && self->waiting == 0) {
        server_log(self->daemon, "the job_event hook has caught up, and missed %" PRId64 " event%s",
                   self->dropped, plural(self->dropped));
        self->dropped = 0;
    }
}

static void kill_hook(void *context)
{
    kill(-((const lane *)context)->pid, SIGKILL);
}

void event_hook_send(event_hook *self, int64_t key, const json_t *document)
{
    lane *which = &self->lanes[key % LANES];
    if (evbuffer_get_length(which->waiting) > MAX_LANE_BYTES) {
        if (self->dropped++ == 0)
            server_log(self->daemon, "the job_event hook is too far behind, so events are dropped");
        return;
    }
    char *line = json_dumps(document, JSON_COMPACT | JSON_REAL_PRECISION(15));
    if (!line || evbuffer_add_printf(which->waiting, "%s\n", line) < 0)
        memory_exhausted();
    free(line);
    self->waiting++;
    start_next(self, which);
}

event_hook *event_hook_create(server *daemon)
{
    event_hook *self = memory_zeroed(1, sizeof *self);
    self->daemon = daemon;
    for (lane *each = self->lanes; each < self->lanes + LANES; each++) {
        *each =
            (lane){evbuffer_new(), 0, alarm_create(daemon->loop, &daemon->clock, kill_hook, each)};
        if (!each->waiting)
            memory_exhausted();
    }
    self->child_ended = evsignal_new(daemon->loop, SIGCHLD, reap, self);
    if (!self->child_ended || event_add(self->child_ended, NULL) != 0)
        memory_exhausted();
    return self;
}

void event_hook_destroy(event_hook *self)
{
    duration deadline = time_since_boot() + SHUTDOWN_TIMEOUT;
    while (self->waiting > 0 && time_since_boot() < deadline) {
        poll(NULL, 0, POLL_INTERVAL_MS);
        reap(NONE, 0, self);
    }
    int64_t missed = self->waiting + self->dropped;
    if (missed > 0)
        server_log(self->daemon, "the job_event hook missed %" PRId64 " event%s", missed,
                   plural(missed));
    for (lane *each = self->lanes; each < self->lanes + LANES; each++) {
        evbuffer_free(each->waiting);
        alarm_destroy(each->timeout);
    }
    event_free(self->child_ended);
    free(self);
}
