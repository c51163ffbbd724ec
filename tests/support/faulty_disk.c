/* An SQLite file system that is the default one, but for two methods of each file. */
#include "support/faulty_disk.h"

#include <errno.h>
#include <sqlite3.h>
#include <stddef.h>

typedef struct {
    sqlite3_io_methods methods; /* first, so that a file's methods lead to the rest */
    const sqlite3_io_methods *real;
    bool is_log;
} covered_methods;

/* SQLite gives its callbacks no context. */
static struct {
    disk_plan plan;
    sqlite3_vfs files, *real;
    covered_methods for_data, for_log;
} disk;

static const covered_methods *cover_of(const sqlite3_file *file)
{
    return (const covered_methods *)file->pMethods;
}

static bool fails_now(const sqlite3_file *file)
{
    disk_plan *plan = &disk.plan;
    if (plan->failing == 0 || (plan->spares_log && cover_of(file)->is_log))
        return false;
    if (plan->succeeding > 0) {
        plan->succeeding--;
        return false;
    }
    plan->failing--;
    plan->faults_given++;
    return true;
}

/* A write that fails is torn, and gives the code that SQLite's own Unix layer would. */
static int write_or_fail(sqlite3_file *file, const void *bytes, int count, sqlite3_int64 offset)
{
    if (!fails_now(file))
        return cover_of(file)->real->xWrite(file, bytes, count, offset);
    cover_of(file)->real->xWrite(file, bytes, count / 2, offset);
    errno = disk.plan.cause;
    return errno == ENOSPC ? SQLITE_FULL : SQLITE_IOERR_WRITE;
}

static int sync_or_fail(sqlite3_file *file, int flags)
{
    if (!fails_now(file))
        return cover_of(file)->real->xSync(file, flags);
    errno = disk.plan.cause;
    return SQLITE_IOERR_FSYNC;
}

static int open_covered(sqlite3_vfs *files, const char *name, sqlite3_file *file, int flags,
                        int *flags_used)
{
    (void)files;
    int result = disk.real->xOpen(disk.real, name, file, flags, flags_used);
    if (result != SQLITE_OK || !(flags & (SQLITE_OPEN_MAIN_DB | SQLITE_OPEN_WAL)))
        return result;
    bool is_log = flags & SQLITE_OPEN_WAL;
    covered_methods *cover = is_log ? &disk.for_log : &disk.for_data;
    *cover = (covered_methods){*file->pMethods, file->pMethods, is_log};
    cover->methods.xWrite = write_or_fail;
    cover->methods.xSync = sync_or_fail;
    file->pMethods = &cover->methods;
    return result;
}

disk_plan *faulty_disk_install(void)
{
    if (!disk.real) {
        disk.real = sqlite3_vfs_find(NULL);
        disk.files = *disk.real;
        disk.files.zName = "faulty";
        disk.files.xOpen = open_covered;
        sqlite3_vfs_register(&disk.files, true);
    }
    disk.plan = (disk_plan){0};
    return &disk.plan;
}
