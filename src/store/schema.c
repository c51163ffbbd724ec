/* The store's tables, their version, and the checks on a database before it is trusted.
 *
 * Times are the daemon's milliseconds, and one that has not come is the largest integer. No column
 * has a constraint that a write could break, since a batch that fails is tried for ever. */
#include <string.h>

#include "base/text.h"
#include "store/state.h"

enum { APPLICATION_ID = 0x6d657465 }; /* "mete" */

static const char version_1[] =
    "CREATE TABLE counters (commits INTEGER, last_job INTEGER, last_run INTEGER,"
    "  summed_until INTEGER);"
    "INSERT INTO counters VALUES (0, 0, 0, 0);"

    "CREATE TABLE jobs (id INTEGER PRIMARY KEY, launch INTEGER, array_id INTEGER,"
    "  array_index INTEGER, user TEXT, account TEXT, state TEXT, held INTEGER,"
    "  unallocated INTEGER, gpus INTEGER, submitted INTEGER, started INTEGER,"
    "  waiting_since INTEGER, ended INTEGER, exit_code INTEGER, signal INTEGER,"
    "  restarts INTEGER, request TEXT, details TEXT);"
    "CREATE INDEX jobs_by_end ON jobs (ended);"
    "CREATE INDEX jobs_by_launch ON jobs (launch);"
    "CREATE INDEX jobs_by_array ON jobs (array_id) WHERE array_id > 0;"
    "CREATE TABLE launches (id INTEGER PRIMARY KEY, document TEXT);"

    "CREATE TABLE runs (id INTEGER PRIMARY KEY, job INTEGER, user TEXT, account TEXT,"
    "  placement TEXT, gpus INTEGER, weight INTEGER, unallocated INTEGER,"
    "  waiting_since INTEGER, started INTEGER, ended INTEGER, stop_asked INTEGER,"
    "  stop_cause TEXT, outcome TEXT, exit_code INTEGER, signal INTEGER, details TEXT);"
    "CREATE INDEX runs_by_job ON runs (job);"
    "CREATE INDEX runs_by_end ON runs (ended);"

    "CREATE TRIGGER job_removed AFTER DELETE ON jobs BEGIN"
    "  DELETE FROM runs WHERE job = old.id;"
    "  DELETE FROM launches WHERE id = old.launch"
    "    AND NOT EXISTS (SELECT 1 FROM jobs WHERE launch = old.launch);"
    "END;"

    "CREATE TABLE drains (node TEXT PRIMARY KEY, evict INTEGER, reason TEXT, since INTEGER);"
    "CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT);"
    "CREATE TABLE events (number INTEGER PRIMARY KEY, at INTEGER, kind TEXT, content TEXT);"

    "CREATE TABLE shares (account TEXT, since INTEGER, fraction REAL, gpus INTEGER,"
    "  PRIMARY KEY (account, since));"
    "CREATE TABLE totals (day INTEGER, account TEXT, user TEXT, gpu_time INTEGER,"
    "  allocated_time INTEGER, unallocated_time INTEGER, jobs_started INTEGER,"
    "  total_wait INTEGER, longest_wait INTEGER, waits TEXT, PRIMARY KEY (day, account, user));"
    "CREATE TABLE dues (day INTEGER, account TEXT, owed_time INTEGER, delivered_time INTEGER,"
    "  PRIMARY KEY (day, account));";

static const char version_2[] =
    "ALTER TABLE drains RENAME TO node_drains;"
    "CREATE TABLE drains (node TEXT, gpu INTEGER, since INTEGER, until INTEGER, evict INTEGER,"
    "  reason TEXT, PRIMARY KEY (node, gpu, since));"
    "INSERT INTO drains SELECT node, -1, 0, 0x7fffffffffffffff, evict, reason FROM node_drains;"
    "DROP TABLE node_drains;"

    /* The first gap is all the time before the store began. */
    "CREATE TABLE gaps (until INTEGER, length INTEGER, in_boot INTEGER, taken_back INTEGER);"
    "INSERT INTO gaps VALUES (1, 1 << 62, 0, 0);"
    "CREATE TABLE readings (service TEXT, at INTEGER, rate REAL);"
    "CREATE INDEX readings_by_time ON readings (at);"
    "CREATE TABLE budget_log (at INTEGER, user TEXT, action TEXT, account TEXT, reason TEXT,"
    "  change TEXT, was TEXT);"
    "ALTER TABLE shares ADD COLUMN target REAL DEFAULT 0;"
    "ALTER TABLE totals ADD COLUMN wanted_time INTEGER DEFAULT -1;"
    "ALTER TABLE totals ADD COLUMN measured_time INTEGER DEFAULT 0;"
    "ALTER TABLE totals ADD COLUMN busy_time INTEGER DEFAULT 0;"
    "ALTER TABLE totals ADD COLUMN longest_job TEXT;"
    "CREATE TABLE waits (job INTEGER, user TEXT, account TEXT, gpus INTEGER, unallocated INTEGER,"
    "  had_started INTEGER, since INTEGER, until INTEGER);"
    "CREATE INDEX waits_by_job ON waits (job);"
    "CREATE INDEX waits_by_end ON waits (until);"
    "CREATE TRIGGER waiter_removed AFTER DELETE ON jobs BEGIN"
    "  DELETE FROM waits WHERE job = old.id;"
    "END;"
    "CREATE TABLE levels (service TEXT, account TEXT, since INTEGER, until INTEGER, gpus INTEGER,"
    "  held INTEGER, ready INTEGER);"
    "CREATE INDEX levels_by_end ON levels (until, service);"
    "CREATE INDEX launches_with_environment ON launches (id)"
    "  WHERE instr(document, '\"environment\":');";

/* Each brings a store up from the version before. One that has been released never changes. */
static const char *const upgrades[] = {version_1, version_2};

enum { SCHEMA_VERSION = COUNT_OF(upgrades) };

static bool check_integrity(store *self, error *err)
{
    sql_rows rows = sql_select(&self->sql, "PRAGMA integrity_check(1)", NULL);
    const char *verdict = sql_next(&rows) ? sql_text(&rows) : NULL;
    bool sound = !verdict || strcmp(verdict, "ok") == 0;
    if (!sound) {
        const char *heading_end = strrchr(verdict, '\n');
        error_at(err, (place){.file = self->data.path}, "the store is damaged (%s); " DAMAGE_CURE,
                 heading_end ? heading_end + 1 : verdict);
    }
    return sql_finish(&rows, err) && sound;
}

static bool read_counters(store *self, error *err)
{
    sql_rows rows =
        sql_select(&self->sql, "SELECT commits, last_job, last_run FROM counters", NULL);
    if (sql_next(&rows)) {
        self->commits = sql_integer(&rows);
        self->last_job = sql_integer(&rows);
        self->last_run = sql_integer(&rows);
    }
    return sql_finish(&rows, err);
}

bool schema_check(store *self, error *err)
{
    database *sql = &self->sql;
    place file = {.file = self->data.path};
    int64_t application = 0;
    int64_t version = 0;
    int64_t tables = 0;
    if (!sql_number(sql, "PRAGMA application_id", NULL, &application, err) ||
        !sql_number(sql, "PRAGMA user_version", NULL, &version, err))
        return false;
    if (application == APPLICATION_ID && version > SCHEMA_VERSION)
        return error_at(err, file,
                        "the store has schema %lld, and this mete knows only up to %d; nothing was "
                        "changed; run the newer mete that wrote it",
                        (long long)version, SCHEMA_VERSION);
    if (!sql_number(sql, "SELECT count(*) FROM sqlite_master", NULL, &tables, err))
        return false;
    if (tables == 0 && version == 0)
        return true;
    if (application != APPLICATION_ID || version < 1)
        return error_at(err, file, "this database is not a store of mete's; " DAMAGE_CURE);
    return check_integrity(self, err) && read_counters(self, err);
}

bool schema_install(store *self, error *err)
{
    int64_t version = 0;
    if (!sql_number(&self->sql, "PRAGMA user_version", NULL, &version, err))
        return false;
    text script = {0};
    /* Secure deletion wipes pruned environments. Temporary files would lie outside the folder. */
    text_printf(&script,
                "PRAGMA page_size = %d; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
                "PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY;",
                STORE_PAGE_BYTES);
    if (version < SCHEMA_VERSION) {
        text_append(&script, "BEGIN;");
        for (; version < SCHEMA_VERSION; version++)
            text_append(&script, upgrades[version]);
        text_printf(&script, "PRAGMA application_id = %d; PRAGMA user_version = %d; COMMIT;",
                    APPLICATION_ID, SCHEMA_VERSION);
    }
    bool installed = sql_run(&self->sql, text_string(&script), err);
    text_free(&script);
    return installed;
}
