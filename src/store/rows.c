/* Writing and reading jobs, runs, drains, facts and events. Each row's fields are listed in the
 * order of its table's columns. */
#include <string.h>

#include "base/arithmetic.h"
#include "base/ascii.h"
#include "base/path.h"
#include "base/text.h"
#include "store/state.h"

/* ---- Jobs ---- */

void store_put_job(store *self, const stored_job *job)
{
    self->last_job = max_i64(self->last_job, job->id);
    /* Replacing a row does not fire the trigger that removes its runs. */
    sql_queue(&self->sql,
              "REPLACE INTO jobs VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13,"
              "  ?14, ?15, ?16, ?17, coalesce(?18, (SELECT request FROM jobs WHERE id = ?1)), ?19)",
              VALUES(AS_INTEGER(job->id), AS_INTEGER(job->launch), AS_INTEGER(job->array_id),
                     AS_INTEGER(job->array_index), AS_TEXT(job->user), AS_TEXT(job->account),
                     AS_TEXT(job->state), AS_INTEGER(job->held), AS_INTEGER(job->unallocated),
                     AS_REAL(job->gpus), AS_INTEGER(job->submitted), AS_INTEGER(job->started),
                     AS_INTEGER(job->waiting_since), AS_INTEGER(job->ended),
                     AS_INTEGER(job->exit_code), AS_INTEGER(job->signal), AS_INTEGER(job->restarts),
                     AS_JSON(job->request), AS_JSON(job->details)));
}

static bool read_job(sql_rows *rows, stored_job *job)
{
    job->id = sql_integer(rows);
    job->launch = sql_integer(rows);
    job->array_id = sql_integer(rows);
    job->array_index = sql_int(rows);
    job->user = sql_text(rows);
    job->account = sql_text(rows);
    job->state = sql_text(rows);
    job->held = sql_int(rows);
    job->unallocated = sql_int(rows);
    job->gpus = sql_real(rows);
    job->submitted = sql_integer(rows);
    job->started = sql_integer(rows);
    job->waiting_since = sql_integer(rows);
    job->ended = sql_integer(rows);
    job->exit_code = sql_int(rows);
    job->signal = sql_int(rows);
    job->restarts = sql_int(rows);
    job->request = sql_json(rows);
    job->details = sql_json(rows);
    return sql_ok(rows);
}

/* Names only the conditions in use, so that SQLite can choose an index. */
static char *job_query(job_filter which)
{
    const struct {
        bool applies;
        const char *condition;
    } tests[] = {
        {which.id != 0, "id = ?1"},
        {which.array_id != 0, "array_id = ?2 AND array_id > 0"},
        {which.one_task, "array_index = ?10"},
        {which.live, "ended = ?3"},
        {which.ended, "+ended < ?3"},
        {which.latest_first, "ended < ?3"},
        {which.user != NULL, "user = ?4"},
        {which.state != NULL, "state = ?5"},
        {which.account != NULL, "instr(account || '/', ?6 || '/') = 1"},
        {which.from != 0, "submitted >= ?7"},
        {which.until != 0, "submitted < ?8"},
        {which.search != NULL,
         "(?11 IN (CAST(id AS TEXT), CAST(nullif(array_id, 0) AS TEXT))"
         " OR instr(lower(user), lower(?11)) OR instr(lower(account), lower(?11))"
         " OR instr(lower(json_extract(request, '$.terms.name')), lower(?11)))"},
        {which.one_per_array, "(array_id = 0 OR id IN (SELECT max(id) FROM jobs"
                              " WHERE array_id > 0 AND +ended < ?3 GROUP BY array_id))"},
    };
    text query = {0};
    text_append(&query,
                which.newest > 0 ? "SELECT * FROM jobs WHERE id IN (SELECT id" : "SELECT *");
    text_append(&query, " FROM jobs WHERE 1");
    for (int i = 0; i < COUNT_OF(tests); i++)
        if (tests[i].applies)
            text_printf(&query, " AND %s", tests[i].condition);
    const char *newest_first = which.latest_first ? "ended DESC, id DESC" : "id DESC";
    if (which.newest > 0)
        text_printf(&query, " ORDER BY %s LIMIT ?9)", newest_first);
    text_printf(&query, " ORDER BY %s", which.latest_first ? newest_first : "id");
    return text_take(&query);
}

static bool is_found(const char *search, const stored_job *job, const char *name)
{
    int64_t number = 0;
    if (ascii_plain_number(search, &number) && number > 0 &&
        (number == job->id || number == job->array_id))
        return true;
    return strcasestr(job->user, search) || strcasestr(job->account, search) ||
           strcasestr(name, search);
}

bool job_filter_passes(job_filter which, const stored_job *job, const char *name)
{
    return (!which.id || which.id == job->id) &&
           (!which.array_id || which.array_id == job->array_id) &&
           (!which.user || strcmp(which.user, job->user) == 0) &&
           (!which.state || strcmp(which.state, job->state) == 0) &&
           (!which.account || path_is_at_or_below(job->account, which.account)) &&
           (!which.search || is_found(which.search, job, name));
}

static bool visit_jobs(sql_rows rows, job_visitor *visit, void *context, error *err)
{
    for (stored_job job; sql_next(&rows) && read_job(&rows, &job);)
        if (!visit(context, &job))
            break;
    return sql_finish(&rows, err);
}

bool store_each_job(store *self, job_filter which, job_visitor *visit, void *context, error *err)
{
    char *query = job_query(which);
    sql_rows rows =
        sql_select(&self->sql, query,
                   VALUES(AS_INTEGER(which.id), AS_INTEGER(which.array_id), AS_INTEGER(NEVER),
                          AS_TEXT(which.user), AS_TEXT(which.state), AS_TEXT(which.account),
                          AS_INTEGER(which.from), AS_INTEGER(which.until), AS_INTEGER(which.newest),
                          AS_INTEGER(which.array_index), AS_TEXT(which.search)));
    free(query);
    return visit_jobs(rows, visit, context, err);
}

bool store_each_job_since(store *self, instant since, job_visitor *visit, void *context, error *err)
{
    const char *query =
        "SELECT * FROM jobs WHERE id IN (SELECT id FROM jobs WHERE ended > ?1) ORDER BY id";
    const sql_value *values = VALUES(AS_INTEGER(min_i64(since, NEVER - 1)));
    return visit_jobs(sql_select(&self->sql, query, values), visit, context, err);
}

void store_remove_job(store *self, int64_t id)
{
    sql_queue(&self->sql, "DELETE FROM jobs WHERE id = ?1", VALUES(AS_INTEGER(id)));
}

bool store_count_jobs(store *self, const char *state, int64_t *count, error *err)
{
    return sql_number(&self->sql, "SELECT count(*) FROM jobs WHERE state = ?1",
                      VALUES(AS_TEXT(state)), count, err);
}

bool store_count_tasks(store *self, int64_t array_id, json_t *counts, error *err)
{
    sql_rows rows = sql_select(
        &self->sql,
        "SELECT state, count(*) FROM jobs WHERE array_id = ?1 AND array_id > 0 GROUP BY state",
        VALUES(AS_INTEGER(array_id)));
    while (sql_next(&rows)) {
        const char *state = sql_text(&rows);
        json_object_set_new(counts, state, json_integer(sql_integer(&rows)));
    }
    return sql_finish(&rows, err);
}

int64_t store_last_job_id(const store *self)
{
    return self->last_job;
}

/* SQLite wipes what it deletes, but may leave a copy of a row behind when it moves rows between
 * pages. It never moves overflow pages. Of a row that is longer than a page it keeps the first 489
 * bytes in place, and as many more as make the rest fill whole overflow pages ("Cell Payload
 * Overflow Pages", in its file format). So spaces before and after a document keep all of it in
 * overflow pages. */
static void queue_padded_launch(store *self, int64_t id, const json_t *document)
{
    enum { IN_PLACE = 500, LEADING = 512, OVERFLOW_BYTES = STORE_PAGE_BYTES - 4 };
    int64_t spilled = LEADING + (int64_t)json_dumpb(document, NULL, 0, JSON_COMPACT) - IN_PLACE;
    int64_t trailing = divide_up(spilled, OVERFLOW_BYTES) * OVERFLOW_BYTES - spilled;
    sql_queue(&self->sql,
              "REPLACE INTO launches VALUES (?1, printf('%*s%s%*s', ?3, '', ?2, ?4, ''))",
              VALUES(AS_INTEGER(id), AS_JSON(document), AS_INTEGER(LEADING), AS_INTEGER(trailing)));
}

void store_put_launch(store *self, int64_t id, const json_t *document)
{
    if (json_object_get(document, "environment"))
        queue_padded_launch(self, id, document);
    else
        sql_queue(&self->sql, "REPLACE INTO launches VALUES (?1, ?2)",
                  VALUES(AS_INTEGER(id), AS_JSON(document)));
}

bool store_get_launch(store *self, int64_t id, json_t **document, error *err)
{
    sql_rows rows = sql_select(&self->sql, "SELECT document FROM launches WHERE id = ?1",
                               VALUES(AS_INTEGER(id)));
    *document = sql_next(&rows) ? json_incref(sql_json(&rows)) : NULL;
    return sql_finish(&rows, err);
}

/* ---- Runs ---- */

void store_put_run(store *self, const stored_run *run)
{
    self->last_run = max_i64(self->last_run, run->id);
    sql_queue(&self->sql,
              "REPLACE INTO runs VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13,"
              "  ?14, ?15, ?16, ?17)",
              VALUES(AS_INTEGER(run->id), AS_INTEGER(run->job), AS_TEXT(run->user),
                     AS_TEXT(run->account), AS_TEXT(run->placement), AS_REAL(run->gpus),
                     AS_INTEGER(run->weight), AS_INTEGER(run->unallocated),
                     AS_INTEGER(run->waiting_since), AS_INTEGER(run->start), AS_INTEGER(run->end),
                     AS_INTEGER(run->stop_asked), AS_TEXT(run->stop_cause), AS_TEXT(run->outcome),
                     AS_INTEGER(run->exit_code), AS_INTEGER(run->signal), AS_JSON(run->details)));
}

static bool read_run(sql_rows *rows, stored_run *run)
{
    run->id = sql_integer(rows);
    run->job = sql_integer(rows);
    run->user = sql_text(rows);
    run->account = sql_text(rows);
    run->placement = sql_text(rows);
    run->gpus = sql_real(rows);
    run->weight = sql_integer(rows);
    run->unallocated = sql_int(rows);
    run->waiting_since = sql_integer(rows);
    run->start = sql_integer(rows);
    run->end = sql_integer(rows);
    run->stop_asked = sql_integer(rows);
    run->stop_cause = sql_text(rows);
    run->outcome = sql_text(rows);
    run->exit_code = sql_int(rows);
    run->signal = sql_int(rows);
    run->details = sql_json(rows);
    return sql_ok(rows);
}

static bool visit_runs(sql_rows rows, run_visitor *visit, void *context, error *err)
{
    for (stored_run run; sql_next(&rows) && read_run(&rows, &run);)
        if (!visit(context, &run))
            break;
    return sql_finish(&rows, err);
}

bool store_each_run_of(store *self, int64_t job, run_visitor *visit, void *context, error *err)
{
    const char *query = "SELECT * FROM runs WHERE job = ?1 ORDER BY id";
    return visit_runs(sql_select(&self->sql, query, VALUES(AS_INTEGER(job))), visit, context, err);
}

bool store_each_run_since(store *self, instant since, run_visitor *visit, void *context, error *err)
{
    const char *query =
        "SELECT * FROM runs WHERE id IN (SELECT id FROM runs WHERE ended > ?1) ORDER BY id";
    const sql_value *values = VALUES(AS_INTEGER(min_i64(since, NEVER - 1)));
    return visit_runs(sql_select(&self->sql, query, values), visit, context, err);
}

int64_t store_last_run_id(const store *self)
{
    return self->last_run;
}

/* ---- Drains ---- */

void store_put_drain(store *self, const stored_drain *drain)
{
    sql_queue(&self->sql, "REPLACE INTO drains VALUES (?1, ?2, ?3, ?4, ?5, ?6)",
              VALUES(AS_TEXT(drain->node), AS_INTEGER(drain->gpu), AS_INTEGER(drain->from),
                     AS_INTEGER(drain->until), AS_INTEGER(drain->evict), AS_TEXT(drain->reason)));
}

void store_remove_drain(store *self, const stored_drain *drain)
{
    sql_queue(&self->sql, "DELETE FROM drains WHERE node = ?1 AND gpu = ?2 AND since = ?3",
              VALUES(AS_TEXT(drain->node), AS_INTEGER(drain->gpu), AS_INTEGER(drain->from)));
}

bool store_each_drain(store *self, drain_visitor *visit, void *context, error *err)
{
    sql_rows rows = sql_select(&self->sql, "SELECT * FROM drains ORDER BY node", NULL);
    for (bool more = true; more && sql_next(&rows);) {
        stored_drain drain = {.node = sql_text(&rows)};
        drain.gpu = sql_int(&rows);
        drain.from = sql_integer(&rows);
        drain.until = sql_integer(&rows);
        drain.evict = sql_int(&rows);
        drain.reason = sql_text(&rows);
        more = visit(context, &drain);
    }
    return sql_finish(&rows, err);
}

/* ---- Facts ---- */

void store_put_fact(store *self, const char *name, const char *value)
{
    sql_queue(&self->sql,
              value ? "REPLACE INTO facts VALUES (?1, ?2)" : "DELETE FROM facts WHERE name = ?1",
              VALUES(AS_TEXT(name), AS_TEXT(value)));
}

bool store_get_fact(store *self, const char *name, char **value, error *err)
{
    sql_rows rows =
        sql_select(&self->sql, "SELECT value FROM facts WHERE name = ?1", VALUES(AS_TEXT(name)));
    *value = memory_copy_string(sql_next(&rows) ? sql_text(&rows) : NULL);
    return sql_finish(&rows, err);
}

/* ---- Events ---- */

void store_add_event(store *self, instant at, const char *kind, const json_t *content)
{
    sql_queue(&self->sql, "INSERT INTO events (at, kind, content) VALUES (?1, ?2, ?3)",
              VALUES(AS_INTEGER(at), AS_TEXT(kind), AS_JSON(content)));
}

bool store_each_event(store *self, event_visitor *visit, void *context, error *err)
{
    sql_rows rows = sql_select(&self->sql, "SELECT * FROM events ORDER BY number", NULL);
    for (bool more = true; more && sql_next(&rows);) {
        int64_t number = sql_integer(&rows);
        instant at = sql_integer(&rows);
        const char *kind = sql_text(&rows);
        json_t *content = sql_json(&rows);
        more = sql_ok(&rows) && visit(context, number, at, kind, content);
    }
    return sql_finish(&rows, err);
}
