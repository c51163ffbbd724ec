/* systemd writes the control group and the device rules. It removes a scope as soon as that is
 * empty, and with it the evidence of why a job was killed. So the scope is made for a `cat`, which
 * prints where it has been put and then reads a pipe until the supervisor has gone.
 *
 * The supervisor itself stays outside. Within, a job that had filled /dev/shm up to its limit would
 * leave it no memory with which to record the end. */
#include "engines/local/scope.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/arithmetic.h"
#include "base/notes.h"
#include "base/system.h"
#include "base/text.h"

#define CGROUP_ROOT "/sys/fs/cgroup"
#define CGROUP_LINE "0::/"
#define SCOPE_TIMEOUT (30 * SECOND)

enum {
    NVIDIA_MAJOR = 195,
    MAX_CHARACTER_MAJOR = 511,
    MIN_MEMORY_MIB = 16, /* with less, not even `cat` would start */
};

bool scopes_are_available(error *why_not)
{
    if (access("/run/systemd/system", F_OK) != 0)
        return error_set(why_not, "systemd is not running");
    if (access(CGROUP_ROOT "/cgroup.controllers", F_OK) != 0)
        return error_set(why_not, "the machine does not use cgroup v2");
    return geteuid() == 0 || error_set(why_not, "only root can make a scope");
}

/* systemd can only list what is allowed. All other drivers are named by number, since one such as
 * nvidia-uvm may be loaded only when the job first needs it. */
static void add_device_options(const confinement *terms, notes *options)
{
    notes_add(options, "-pDeviceAllow=block-* rwm");
    for (int major = 1; major <= MAX_CHARACTER_MAJOR; major++)
        if (major != NVIDIA_MAJOR)
            notes_add(options, "-pDeviceAllow=char-%d rwm", major);
    for (int minor = 0; minor <= UINT8_MAX; minor++)
        if (minor >= GPU_MINORS || terms->devices[minor])
            notes_add(options, "-pDeviceAllow=/dev/char/%d:%d rwm", NVIDIA_MAJOR, minor);
}

static void add_options(const confinement *terms, notes *options)
{
    /* At a shutdown mete stops its jobs, each with its own signal, so systemd must not. */
    notes_add(options, "-pDefaultDependencies=no");
    /* Otherwise systemd removes the scope when the kernel kills a process in it, perhaps before the
     * supervisor has read why. OOMPolicy=continue says so directly, but older releases refuse it.
     */
    notes_add(options, "-pDelegate=memory");
    notes_add(options, "-pTasksMax=infinity");
    notes_add(options, "-pMemoryAccounting=yes");
    if (terms->memory_mib) {
        notes_add(options, "-pMemoryMax=%" PRId64 "M", max_i64(terms->memory_mib, MIN_MEMORY_MIB));
        notes_add(options, "-pMemorySwapMax=0");
    }
    text cpus = {0};
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &terms->cpus))
            text_printf(&cpus, "%s%zu", cpus.length ? "," : "-pAllowedCPUs=", cpu);
    if (cpus.length)
        ARRAY_PUSH(options, text_take(&cpus));
    if (terms->knows_devices)
        add_device_options(terms, options);
}

/* The keeper is a grandchild, and so an orphan: a supervisor takes each child for the job's. */
static void start_keeper(const confinement *terms, int input, int output)
{
    notes words = {0};
    notes_add(&words, "systemd-run");
    notes_add(&words, "--scope");
    notes_add(&words, "--quiet");
    notes_add(&words, "--collect");
    if (terms->job)
        notes_add(&words, "--unit=mete-job-%" PRId64 "-%d", terms->job, (int)getpid());
    else
        notes_add(&words, "--unit=mete-service-%d", (int)getpid());
    notes_add(&words, "--description=A run of mete");
    add_options(terms, &words);
    notes_add(&words, "cat");
    notes_add(&words, "/proc/self/cgroup");
    notes_add(&words, "-");
    ARRAY_PUSH(&words, NULL);
    pid_t child = fork();
    if (child == 0 && fork() == 0) {
        dup2(input, STDIN_FILENO);
        dup2(output, STDOUT_FILENO);
        dup2(output, STDERR_FILENO);
        closefrom(STDERR_FILENO + 1);
        execvp(words.items[0], words.items);
        dprintf(STDERR_FILENO, "cannot run %s: %s", words.items[0], strerror(errno));
    }
    if (child == 0)
        _exit(EXIT_SUCCESS);
    if (child > 0)
        waitpid(child, NULL, 0);
    notes_free(&words);
}

static bool await_keeper(scope *self, int output, error *err)
{
    char said[1024] = "";
    size_t length = 0;
    duration deadline = time_since_boot() + SCOPE_TIMEOUT;
    while (poll(&(struct pollfd){output, POLLIN, 0}, 1, poll_timeout_until(deadline)) > 0) {
        ssize_t got = read(output, said + length, sizeof said - 1 - length);
        if (got <= 0)
            break;
        length += (size_t)got;
        const char *path = strstr(said, CGROUP_LINE);
        if (path && strchr(path, '\n')) {
            path += strlen(CGROUP_LINE);
            snprintf(self->folder, sizeof self->folder, CGROUP_ROOT "/%.*s",
                     (int)strcspn(path, "\n"), path);
            return true;
        }
    }
    said[strcspn(said, "\n")] = '\0';
    return error_set(err, "%.200s", *said ? said : "systemd did not answer");
}

bool scope_create(scope *self, const confinement *terms, error *err)
{
    *self = (scope){0};
    int input[] = {NONE, NONE};
    int output[] = {NONE, NONE};
    bool ok = (pipe2(input, O_CLOEXEC) == 0 && pipe2(output, O_CLOEXEC) == 0) ||
              error_set(err, "cannot make a pipe: %s", strerror(errno));
    if (ok)
        start_keeper(terms, input[0], output[1]);
    close_if_open(&input[0]);
    close_if_open(&output[1]);
    ok = ok && await_keeper(self, output[0], err);
    close_if_open(&output[0]);
    if (!ok)
        close_if_open(&input[1]);
    return ok;
}

bool scope_enter(const scope *self, error *err)
{
    text path = text_formatted("%s/cgroup.procs", self->folder);
    int file = open(path.characters, O_WRONLY | O_CLOEXEC);
    bool ok = (file != NONE && write_all(file, "0", 1)) ||
              error_set(err, "cannot enter its scope, %s: %s", self->folder, strerror(errno));
    close_if_open(&file);
    text_free(&path);
    return ok;
}

int64_t scope_count_memory_events(const scope *self, const char *event)
{
    text path = text_formatted("%s/memory.events", self->folder);
    text label = text_formatted("\n%s ", event);
    char counts[512];
    const char *line = *self->folder && read_small_file(path.characters, counts, sizeof counts)
                           ? strstr(counts, label.characters)
                           : NULL;
    int64_t count = line ? strtoll(line + label.length, NULL, 10) : NONE;
    text_free(&label);
    text_free(&path);
    return count;
}
