#include "engines/slurm/control/control.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/system.h"

#define GATE_FILE "gate"
#define HANDED_BACK_FILE "handed-back"
#define WRITING_FILE "writing"
#define WATCHDOG_FILE "watchdog"

/* slurmctld reads the gate, as a user of its own. */
enum { GATE_MODE = 0644 };

typedef struct {
    char string[PATH_MAX];
} control_path;

static control_path path_in(const char *folder, const char *name)
{
    control_path path;
    /* An empty path names no file, and one that was cut short might name another. */
    if (snprintf(path.string, sizeof path.string, "%s/%s", folder, name) >= PATH_MAX)
        *path.string = '\0';
    return path;
}

static bool holds(const char *path, const char *content)
{
    size_t size = strlen(content) + 2;
    char *found = memory_zeroed(size, 1);
    bool same = read_small_file(path, found, size) && strcmp(found, content) == 0;
    free(found);
    return same;
}

/* On failure, errno says why. */
static bool replace(const char *folder, const char *path, const char *content)
{
    control_path draft = path_in(folder, GATE_FILE ".new");
    int file = open(draft.string, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, GATE_MODE);
    bool ok = file >= 0 && fchmod(file, GATE_MODE) == 0 &&
              write_all(file, content, strlen(content)) && rename(draft.string, path) == 0;
    int failure = errno;
    close_if_open(&file);
    errno = failure;
    return ok;
}

bool slurm_control_close(const char *state_folder, const char *lines, error *err)
{
    control_path gate = path_in(state_folder, GATE_FILE);
    return (holds(gate.string, lines) && utimensat(AT_FDCWD, gate.string, NULL, 0) == 0) ||
           replace(state_folder, gate.string, lines) ||
           error_at(err, (place){.file = gate.string}, "cannot write this file: %s; check the disk",
                    strerror(errno));
}

bool slurm_control_is_handed_back(const char *state_folder)
{
    return access(path_in(state_folder, HANDED_BACK_FILE).string, F_OK) == 0;
}

instant slurm_control_heartbeat(const char *state_folder)
{
    struct stat facts;
    bool closed = stat(path_in(state_folder, GATE_FILE).string, &facts) == 0;
    return closed ? facts.st_mtim.tv_sec * SECOND + facts.st_mtim.tv_nsec / 1000000 : UNSTATED;
}

static bool refuse_folder(const char *state_folder, error *err)
{
    return error_at(err, (place){.file = state_folder}, "%s; %s", strerror(errno),
                    errno == EACCES ? "run this as root"
                                    : "give the daemon's state folder with --state");
}

static bool remove_from(const char *state_folder, const char *name, error *err)
{
    return unlink(path_in(state_folder, name).string) == 0 || errno == ENOENT ||
           refuse_folder(state_folder, err);
}

/* Returns the open file, or NONE. */
static int create_in(const char *state_folder, const char *name, error *err)
{
    int file = open(path_in(state_folder, name).string, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW,
                    S_IRUSR | S_IWUSR);
    if (file < 0)
        refuse_folder(state_folder, err);
    return file;
}

bool slurm_control_open(const char *state_folder, error *err)
{
    return remove_from(state_folder, GATE_FILE, err);
}

bool slurm_control_set_handed_back(const char *state_folder, bool handed_back, error *err)
{
    if (access(state_folder, W_OK) != 0)
        return refuse_folder(state_folder, err);
    if (!handed_back)
        return remove_from(state_folder, HANDED_BACK_FILE, err);
    int file = create_in(state_folder, HANDED_BACK_FILE, err);
    bool made = file >= 0;
    close_if_open(&file);
    return made;
}

/* Returns the locked file, or NONE. `rival` is the kind of process that may have the lock. */
static int lock_in(const char *state_folder, const char *name, const char *rival, error *err)
{
    int file = create_in(state_folder, name, err);
    if (file >= 0 && fcntl(file, F_SETLK, &(struct flock){.l_type = F_WRLCK}) != 0) {
        close_if_open(&file);
        error_at(err, (place){.file = state_folder}, "it has a %s already; one is enough", rival);
    }
    return file;
}

static bool is_locked(const char *state_folder, const char *name)
{
    int file = open(path_in(state_folder, name).string, O_RDONLY | O_CLOEXEC);
    struct flock holder = {.l_type = F_RDLCK};
    bool locked = file >= 0 && fcntl(file, F_GETLK, &holder) == 0 && holder.l_type != F_UNLCK;
    close_if_open(&file);
    return locked;
}

int slurm_control_lock_writing(const char *state_folder, error *err)
{
    return lock_in(state_folder, WRITING_FILE, "daemon", err);
}

bool slurm_control_is_writing(const char *state_folder)
{
    return is_locked(state_folder, WRITING_FILE);
}

bool slurm_control_lock_watchdog(const char *state_folder, error *err)
{
    return lock_in(state_folder, WATCHDOG_FILE, "watchdog", err) >= 0;
}

bool slurm_control_is_watched(const char *state_folder)
{
    return is_locked(state_folder, WATCHDOG_FILE);
}
