/* A store in a temporary folder. */
#include "support/state_folder.h"

#include <ftw.h>
#include <sqlite3.h>
#include <stdio.h>

#include "base/text.h"

int state_set_up(void **state)
{
    state_folder *self = memory_zeroed(1, sizeof *self);
    (void)snprintf(self->path, sizeof self->path, "%s/mete-store-XXXXXX", P_tmpdir);
    assert_non_null(mkdtemp(self->path));
    state_reopen(self);
    *state = self;
    return 0;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *where)
{
    (void)status, (void)kind, (void)where;
    return remove(path);
}

int state_tear_down(void **state)
{
    state_folder *self = *state;
    state_close(self);
    int result = nftw(self->path, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    free(self);
    return result;
}

void state_close(state_folder *self)
{
    store_close(self->store);
    self->store = NULL;
}

void state_reopen(state_folder *self)
{
    state_close(self);
    error err;
    self->store = store_open(self->path, &err);
    if (!self->store)
        fail_msg("%s", err.message);
}

void state_commit(state_folder *self)
{
    error err;
    if (store_commit(self->store, &err) != STORE_DURABLE)
        fail_msg("%s", err.message);
}

void state_tamper(state_folder *self, const char *statements)
{
    state_close(self);
    sqlite3 *db = NULL;
    assert_int_equal(sqlite3_open(state_file(self, "mete.db"), &db), SQLITE_OK);
    assert_int_equal(sqlite3_exec(db, statements, NULL, NULL, NULL), SQLITE_OK);
    assert_int_equal(sqlite3_close(db), SQLITE_OK);
}

const char *state_file(state_folder *self, const char *name)
{
    char path[sizeof self->file];
    (void)snprintf(path, sizeof path, "%s/%s", self->path, name);
    (void)snprintf(self->file, sizeof self->file, "%s", path);
    return self->file;
}

static bool list_id(void *context, const stored_job *job)
{
    text *ids = context;
    text_printf(ids, "%s%lld", ids->length ? " " : "", (long long)job->id);
    return true;
}

void assert_jobs(state_folder *self, job_filter which, const char *expected)
{
    text ids = {0};
    error err;
    assert_true(store_each_job(self->store, which, list_id, &ids, &err));
    assert_string_equal(text_string(&ids), expected);
    text_free(&ids);
}

stored_job plain_job(int64_t id, instant submitted)
{
    return (stored_job){.id = id,
                        .user = "ann",
                        .account = "lab",
                        .state = "pending",
                        .gpus = 1,
                        .submitted = submitted,
                        .waiting_since = submitted,
                        .started = NEVER,
                        .ended = NEVER,
                        .exit_code = NONE,
                        .signal = NONE};
}
