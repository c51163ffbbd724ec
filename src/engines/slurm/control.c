#include "engines/slurm/control.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text.h"
#include "engines/local/system.h"

/* slurmctld reads it, as a user of its own. */
enum { GATE_MODE = 0644 };

static char *path_in(const char *folder, const char *name)
{
    text path = {0};
    text_printf(&path, "%s/%s", folder, name);
    return text_take(&path);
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
    char *draft = path_in(folder, SLURM_GATE_FILE ".new");
    int file = open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, GATE_MODE);
    bool ok = file >= 0 && fchmod(file, GATE_MODE) == 0 &&
              write_all(file, content, strlen(content)) && rename(draft, path) == 0;
    int failure = errno;
    close_if_open(&file);
    free(draft);
    errno = failure;
    return ok;
}

bool slurm_control_assert(const char *state_folder, const char *partitions, error *err)
{
    char *path = path_in(state_folder, SLURM_GATE_FILE);
    bool ok = (holds(path, partitions) && utimensat(AT_FDCWD, path, NULL, 0) == 0) ||
              replace(state_folder, path, partitions) ||
              error_at(err, (place){.file = path}, "cannot write this file: %s; check the disk",
                       strerror(errno));
    free(path);
    return ok;
}

bool slurm_control_is_handed_back(const char *state_folder)
{
    char *path = path_in(state_folder, SLURM_HANDED_BACK_FILE);
    bool found = access(path, F_OK) == 0;
    free(path);
    return found;
}
