/* Creates, reads and interprets the files of runs. */
#include "engines/local/run_files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/match.h"
#include "base/text.h"

#define RUN_FOLDER "runs"
#define PIPE_SUFFIX ".line"
#define BOOT_PREFIX "boot-"

typedef struct {
    char text[64];
} file_name;

static file_name name_of(int64_t run, const char *suffix)
{
    file_name name;
    snprintf(name.text, sizeof name.text, "%" PRId64 "%s", run, suffix);
    return name;
}

int run_folder_open(const char *state_folder, error *err)
{
    text path = text_formatted("%s/" RUN_FOLDER, state_folder);
    int folder = NONE;
    if (mkdir(path.characters, 0700) == 0 || errno == EEXIST)
        folder = open(path.characters, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder == NONE)
        error_at(err, (place){.file = path.characters},
                 "%s; give --state a folder that this user can write in", strerror(errno));
    text_free(&path);
    return folder;
}

static bool record_loss(int folder, int64_t run, bool rebooted)
{
    supervisor_record record;
    int control_pipe = NONE;
    error ignored;
    if (run_pipe_open(folder, run, &control_pipe, &ignored) && control_pipe != NONE)
        return close(control_pipe) == 0;
    if (!record_load(folder, run, &record) || record.phase < RECORD_ENDED)
        record = (supervisor_record){.format = RUN_RECORD_FORMAT,
                                     .phase = rebooted || record.boot.text[0] ? RECORD_CUT_BY_REBOOT
                                                                              : RECORD_UNKNOWN};
    else if (record.exit_code == EXIT_BY_TERM)
        record.stopped = true; /* by the shutdown, even if its supervisor never heard of that */
    else
        return true;
    int file = openat(folder, name_of(run, "").text, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    bool written = file != NONE && record_write(file, &record);
    close_if_open(&file);
    return written;
}

static bool is_among(int64_t run, const engine_run *runs, int count)
{
    for (int i = 0; i < count; i++)
        if (runs[i].id == run)
            return true;
    return false;
}

/* Returns whether one of them was the marker of another boot. */
static bool remove_others(int folder, const char *kept, const engine_run *runs, int count)
{
    DIR *listing = fdopendir(openat(folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (!listing)
        return false;
    bool had_marker = false;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        if (strcmp(entry->d_name, kept) == 0 ||
            is_among(strtoll(entry->d_name, NULL, 10), runs, count))
            continue;
        had_marker |= has_prefix(entry->d_name, BOOT_PREFIX);
        unlinkat(folder, entry->d_name, 0);
    }
    closedir(listing);
    return had_marker;
}

bool run_folder_recover(int folder, const engine_run *runs, int count)
{
    boot_id boot = this_boot();
    file_name boot_marker;
    snprintf(boot_marker.text, sizeof boot_marker.text, BOOT_PREFIX "%s", boot.text);
    bool rebooted = remove_others(folder, boot_marker.text, runs, count);
    if (boot.text[0] && faccessat(folder, boot_marker.text, F_OK, 0) == 0)
        return true;
    bool recorded = true;
    for (int i = 0; i < count; i++)
        recorded &= record_loss(folder, runs[i].id, rebooted);
    /* The marker comes last, so that a crash before it only repeats the work. */
    return recorded &&
           (mknodat(folder, boot_marker.text, S_IFREG | 0600, 0) == 0 || errno == EEXIST);
}

bool run_files_create(int folder, int64_t run, const supervisor_record *first, run_files *files,
                      error *err)
{
    *files = (run_files){NONE, NONE, NONE};
    file_name control_pipe = name_of(run, PIPE_SUFFIX);
    files->record =
        openat(folder, name_of(run, "").text, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (files->record == NONE && errno == EEXIST)
        return error_set(err, "run %" PRId64 " has been launched before", run);
    if (files->record != NONE && record_write(files->record, first) &&
        mkfifoat(folder, control_pipe.text, 0600) == 0)
        /* It is a writer too, so the daemon's death is no event for the supervisor. */
        files->supervisor_end = openat(folder, control_pipe.text, O_RDWR | O_NONBLOCK | O_CLOEXEC);
    if (files->supervisor_end != NONE)
        files->engine_end = openat(folder, control_pipe.text, O_WRONLY | O_NONBLOCK | O_CLOEXEC);
    if (files->engine_end != NONE)
        return true;
    error_set(err, "cannot keep a record of the run in the state folder: %s", strerror(errno));
    if (files->record != NONE)
        run_files_remove(folder, run);
    run_files_close(files);
    return false;
}

void run_files_close(run_files *self)
{
    close_if_open(&self->record);
    close_if_open(&self->supervisor_end);
    close_if_open(&self->engine_end);
}

void run_files_remove(int folder, int64_t run)
{
    unlinkat(folder, name_of(run, PIPE_SUFFIX).text, 0);
    unlinkat(folder, name_of(run, "").text, 0);
}

bool run_pipe_open(int folder, int64_t run, int *control_pipe, error *err)
{
    *control_pipe =
        openat(folder, name_of(run, PIPE_SUFFIX).text, O_WRONLY | O_NONBLOCK | O_CLOEXEC);
    return *control_pipe != NONE || errno == ENXIO || errno == ENOENT ||
           error_set(err, "cannot tell whether run %" PRId64 " is still going: %s", run,
                     strerror(errno));
}

void run_pipe_ask(int control_pipe, pipe_request request)
{
    /* This fails only if the run has ended, or if the pipe is full of the same request. */
    ssize_t written = write(control_pipe, &(uint8_t){(uint8_t)request}, 1);
    (void)written;
}

bool run_pipe_ask_signal(int control_pipe, int number, signal_target target)
{
    /* However many signals are sent, there must be room for a stop. */
    enum { MAX_UNREAD = 1024 };
    int unread = 0;
    const uint8_t request[] = {PIPE_SIGNAL, (uint8_t)target, (uint8_t)number};
    return ioctl(control_pipe, FIONREAD, &unread) == 0 && unread < MAX_UNREAD &&
           write(control_pipe, request, sizeof request) == sizeof request;
}

/* Closes `folder`. */
static void stop_all(int folder)
{
    DIR *listing = fdopendir(folder);
    if (!listing)
        memory_exhausted();
    int_array pipes = {0};
    for (const struct dirent *entry; (entry = readdir(listing));) {
        int64_t run = strtoll(entry->d_name, NULL, 10);
        int control_pipe;
        error ignored;
        if (strcmp(entry->d_name, name_of(run, PIPE_SUFFIX).text) == 0 &&
            run_pipe_open(folder, run, &control_pipe, &ignored) && control_pipe != NONE) {
            run_pipe_ask(control_pipe, PIPE_STOP);
            ARRAY_PUSH(&pipes, control_pipe);
        }
    }
    closedir(listing);
    ARRAY_EACH (control_pipe, &pipes) {
        /* The writing end of a pipe has an error to report when its last reader goes. */
        poll(&(struct pollfd){.fd = *control_pipe}, 1, -1);
        close(*control_pipe);
    }
    ARRAY_FREE(&pipes);
}

bool run_folder_stop_all(const char *state_folder, error *err)
{
    (void)signal(SIGPIPE, SIG_IGN);
    int state = open(state_folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    int folder =
        state == NONE ? NONE : openat(state, RUN_FOLDER, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    /* The state of another engine has no such folder. */
    bool ok = folder != NONE || (state != NONE && errno == ENOENT) ||
              error_at(err, (place){.file = state_folder},
                       "%s; run this as the daemon's user, with its --state", strerror(errno));
    close_if_open(&state);
    if (folder != NONE)
        stop_all(folder);
    return ok;
}

supervisor_record record_prepare(const boot_id *boot, uid_t user, bool interactive)
{
    supervisor_record record = {.format = RUN_RECORD_FORMAT,
                                .user = user,
                                .interactive = interactive,
                                .takes_signals = true,
                                .boot = *boot};
    uint64_t random_bits[2];
    if (getrandom(random_bits, sizeof random_bits, 0) != sizeof random_bits) {
        random_bits[0] = (uint64_t)wall_time();
        random_bits[1] = (uint64_t)time_since_boot();
    }
    snprintf(record.mark, sizeof record.mark, RUN_MARK_NAME "=%016" PRIx64 "%016" PRIx64,
             random_bits[0], random_bits[1]);
    return record;
}

bool record_read(int file, supervisor_record *record)
{
    *record = (supervisor_record){.format = RUN_RECORD_FORMAT};
    ssize_t length = pread(file, record, sizeof *record, 0);
    record->boot.text[sizeof record->boot.text - 1] = '\0';
    record->mark[sizeof record->mark - 1] = '\0';
    record->failure[sizeof record->failure - 1] = '\0';
    return (length == 0 || length == sizeof *record) &&
           memcmp(record->format, RUN_RECORD_FORMAT, sizeof record->format) == 0;
}

bool record_load(int folder, int64_t run, supervisor_record *record)
{
    *record = (supervisor_record){.format = RUN_RECORD_FORMAT};
    int file = openat(folder, name_of(run, "").text, O_RDONLY | O_CLOEXEC);
    if (file == NONE)
        return errno == ENOENT;
    bool sound = record_read(file, record);
    close(file);
    return sound;
}

bool record_write(int file, const supervisor_record *record)
{
    return pwrite(file, record, sizeof *record, 0) == sizeof *record;
}

static duration time_since_end(const supervisor_record *record, const boot_id *boot)
{
    duration uptime = time_since_boot();
    if (strcmp(record->boot.text, boot->text) == 0)
        return uptime - record->ended_since_boot;
    duration by_wall = wall_time() - record->ended_wall_time;
    return by_wall > uptime ? by_wall : uptime;
}

run_end record_end(const supervisor_record *record, const boot_id *boot)
{
    switch (record->phase) {
    case RECORD_PREPARED:
        return (run_end){.fate = RUN_NEVER_BEGAN};
    case RECORD_ENDED:
        return (run_end){.fate = RUN_EXITED,
                         .exit_code = record->exit_code,
                         .signal = record->signal,
                         .stopped = record->stopped,
                         .abandoned = record->abandoned,
                         .peak_memory_mib = record->peak_memory_mib,
                         .ago = time_since_end(record, boot),
                         .failure = record->failure[0] ? record->failure : NULL};
    case RECORD_CUT_BY_REBOOT:
        return (run_end){
            .fate = RUN_LOST, .ago = time_since_boot(), .failure = "the machine was restarted"};
    case RECORD_UNKNOWN:
        return (run_end){.fate = RUN_LOST,
                         .ago = FOREVER,
                         .failure =
                             "the state folder has no record of its end, as after a restore"};
    default:
        return (run_end){.fate = RUN_LOST, .failure = "its supervisor was killed"};
    }
}
