/* Clocks, the boot's name, and helpers for descriptors. */
#include "base/system.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/array.h"
#include "base/ascii.h"
#include "base/text.h"

static int64_t read_clock(clockid_t which)
{
    struct timespec now = {0};
    clock_gettime(which, &now);
    return now.tv_sec * SECOND + now.tv_nsec / 1000000;
}

duration time_since_boot(void)
{
    return read_clock(CLOCK_BOOTTIME);
}

instant wall_time(void)
{
    return read_clock(CLOCK_REALTIME);
}

double stopwatch(void)
{
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int poll_timeout_until(duration deadline)
{
    if (deadline == NEVER)
        return -1;
    duration left = deadline - time_since_boot();
    return left <= 0 ? 0 : (int)(left < DAY ? left : DAY);
}

boot_id this_boot(void)
{
    boot_id boot = {0};
    if (read_small_file("/proc/sys/kernel/random/boot_id", boot.text, sizeof boot.text))
        boot.text[strcspn(boot.text, "\n")] = '\0';
    return boot;
}

host_name this_host(void)
{
    host_name name = {0};
    gethostname(name.text, sizeof name.text - 1);
    name.text[strcspn(name.text, ".")] = '\0';
    return name;
}

bool read_small_file(const char *path, char *buffer, size_t size)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    ssize_t length = read(file, buffer, size - 1);
    close(file);
    buffer[length > 0 ? length : 0] = '\0';
    return length > 0;
}

bool write_all(int descriptor, const void *bytes, size_t length)
{
    for (size_t done = 0; done < length;) {
        ssize_t written = write(descriptor, (const char *)bytes + done, length - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno == EAGAIN)
            poll(&(struct pollfd){.fd = descriptor, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            return false;
    }
    return true;
}

void close_if_open(int *descriptor)
{
    if (*descriptor != NONE)
        close(*descriptor);
    *descriptor = NONE;
}

void reset_signals(void)
{
    for (int number = 1; number < NSIG; number++)
        (void)signal(number, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

bool is_on_path(const char *name)
{
    const char *folders = getenv("PATH");
    text candidate = {0};
    bool found = false;
    for (; folders && *folders && !found; ascii_take(&folders, ':')) {
        int length = (int)strcspn(folders, ":");
        text_clear(&candidate);
        text_printf(&candidate, "%.*s/%s", length, folders, name);
        found = access(text_string(&candidate), X_OK) == 0;
        folders += length;
    }
    text_free(&candidate);
    return found;
}
