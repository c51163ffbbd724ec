/* What is kept for good and the pruning of the rest. Kept are the shares and, for each day, the
 * totals of use and the "dues": the GPU time that each account was owed, and that it got.
 *
 * A day is summed from the jobs and runs once it is over, and nothing is pruned before its day has
 * been summed. So the daemon keeps no running totals that a crash could upset. */
#include "base/arithmetic.h"
#include "model/budgets.h"
#include "store/state.h"

/* The most rows of one table that one call removes, so that the daemon goes on answering. */
enum { PRUNE_ROWS = 500 };

/* ---- Shares ---- */

/* By path: [fraction, target]. */
static json_t *shares_in_force(const account_tree *tree, instant now)
{
    json_t *present = json_object();
    budget *in_force = budgets_at(tree, now);
    for (account_id id = ROOT_ACCOUNT; id < tree->accounts.count; id++)
        if (!accounts_is_domain(tree, id))
            json_object_set_new_nocheck(
                present, tree->accounts.items[id].path,
                json_pack("[ff]", in_force[id].fraction, budgets_target(tree, in_force, id)));
    free(in_force);
    return present;
}

void store_put_shares(store *self, const cluster *site, instant now)
{
    json_t *present = shares_in_force(&site->accounts, now);

    /* Left with what has changed. If the records cannot be read, all is simply recorded again. */
    sql_rows rows = sql_select(
        &self->sql,
        "SELECT account, fraction, target, gpus, max(since) FROM shares GROUP BY account", NULL);
    while (sql_next(&rows)) {
        const char *path = sql_text(&rows);
        double fraction = sql_real(&rows);
        double target = sql_real(&rows);
        bool same_site = sql_int(&rows) == site->devices;
        json_t *last = json_pack("[ff]", fraction, target);
        const json_t *share = json_object_get(present, path);
        if (same_site && json_equal(share, last))
            json_object_del(present, path);
        else if (!share && fraction + target > 0)
            json_object_set_new_nocheck(present, path, json_pack("[ff]", 0.0, 0.0));
        json_decref(last);
    }
    error harmless;
    sql_finish(&rows, &harmless);

    const char *path = NULL;
    json_t *share = NULL;
    json_object_foreach(present, path, share) sql_queue(
        &self->sql, "REPLACE INTO shares VALUES (?1, ?2, ?3, ?4, ?5)",
        VALUES(AS_TEXT(path), AS_INTEGER(now), AS_REAL(json_real_value(json_array_get(share, 0))),
               AS_INTEGER(site->devices), AS_REAL(json_real_value(json_array_get(share, 1)))));
    json_decref(present);
}

bool store_each_share(store *self, share_visitor *visit, void *context, error *err)
{
    sql_rows rows = sql_select(&self->sql, "SELECT * FROM shares ORDER BY since, account", NULL);
    for (bool more = true; more && sql_next(&rows);) {
        past_share share = {.account = sql_text(&rows)};
        share.since = sql_integer(&rows);
        share.fraction = sql_real(&rows);
        share.gpus = sql_int(&rows);
        share.target = sql_real(&rows);
        more = visit(context, &share);
    }
    return sql_finish(&rows, err);
}

/* ---- Waits that no run has ended ---- */

/* Where a job's latest wait began. It does not reach back into a run, or into a wait that is kept.
 */
#define WAIT_BEGAN                                                                                 \
    "max(waiting_since, submitted,"                                                                \
    "  (SELECT coalesce(max(ended), 0) FROM runs WHERE job = jobs.id),"                            \
    "  (SELECT coalesce(max(waits.until), 0) FROM waits WHERE job = jobs.id))"

/* Keeps the wait of job ?1 until ?2. ?3 is NEVER. */
#define KEEP_WAIT                                                                                  \
    "INSERT INTO waits SELECT id, user, account, gpus, unallocated, started < ?3,"                 \
    "  " WAIT_BEGAN " AS since, min(ended, ?2) AS until"                                           \
    "  FROM jobs WHERE id = ?1 AND NOT held AND since < until"

void store_interrupt_wait(store *self, int64_t job, instant now)
{
    const sql_value *values = VALUES(AS_INTEGER(job), AS_INTEGER(now), AS_INTEGER(NEVER));
    sql_queue(&self->sql, KEEP_WAIT, values);
    sql_queue(&self->sql, "UPDATE jobs SET waiting_since = ?3 WHERE id = ?1", values);
}

void store_divide_wait(store *self, const stored_job *changed, instant now)
{
    sql_queue(&self->sql, KEEP_WAIT " AND (account, gpus, unallocated) IS NOT (?4, ?5, ?6)",
              VALUES(AS_INTEGER(changed->id), AS_INTEGER(now), AS_INTEGER(NEVER),
                     AS_TEXT(changed->account), AS_REAL(changed->gpus),
                     AS_INTEGER(changed->unallocated)));
}

bool store_each_wait_since(store *self, instant since, wait_visitor *visit, void *context,
                           error *err)
{
    sql_rows rows =
        sql_select(&self->sql, "SELECT * FROM waits WHERE until > ?1", VALUES(AS_INTEGER(since)));
    for (bool more = true; more && sql_next(&rows);) {
        interrupted_wait wait = {.job = sql_integer(&rows)};
        wait.user = sql_text(&rows);
        wait.account = sql_text(&rows);
        wait.gpus = sql_real(&rows);
        wait.unallocated = sql_int(&rows);
        wait.had_started = sql_int(&rows);
        wait.since = sql_integer(&rows);
        wait.until = sql_integer(&rows);
        more = sql_ok(&rows) && visit(context, &wait);
    }
    return sql_finish(&rows, err);
}

/* ---- Days. In these statements a day lasts from ?1 until ?2. ---- */

static const char sum_totals[] =
    "WITH stays AS ("
    "  SELECT *, min(ended, ?2) - max(started, ?1) AS length,"
    "    json_extract(details, '$.gpu_utilization') / 100.0 AS busy FROM runs"
    "  WHERE ended >= ?1 AND started < ?2 AND (account IS NOT NULL OR gpus > 0)),"
    "first_starts AS ("
    "  SELECT coalesce((SELECT account FROM runs WHERE job = jobs.id AND started = jobs.started),"
    "    account) AS account, user, max(started - submitted, 0) AS wait,"
    "    CASE WHEN array_id > 0 THEN array_id || '_' || array_index ELSE id END AS job"
    "  FROM jobs WHERE ended >= ?1 AND started >= ?1 AND started < ?2),"
    /* Seconds, with all but the first two digits made 0. In a query with one max(), SQLite takes
     * a bare column such as `job` from the row that has the maximum. */
    "bins AS ("
    "  SELECT account, user, count(*) AS jobs, sum(wait) AS total, max(wait) AS longest,"
    "    substr(wait / 1000, 1, 2) || substr('000000000000000', 1, max(length(wait / 1000) - 2, 0))"
    "      AS seconds, job"
    "  FROM first_starts GROUP BY account, user, seconds),"
    "parts AS ("
    "  SELECT coalesce(account, '') AS account, user, round(gpus * length) AS held,"
    "    weight * length * (NOT unallocated) AS charged,"
    "    (weight * unallocated + coalesce(json_extract(details, '$.surplus_weight'), 0)) * length"
    "    AS spare, 0 AS jobs, 0 AS total, 0 AS longest, NULL AS bin, busy, NULL AS job"
    "  FROM stays UNION ALL"
    "  SELECT account, user, 0, 0, 0, jobs, total, longest, '[' || seconds || ',' || jobs || ']',"
    "    NULL, job"
    "  FROM bins)"
    "REPLACE INTO totals"
    "  SELECT ?1, account, user, sum(held), sum(charged), sum(spare), sum(jobs), sum(total),"
    "    max(longest), '[' || coalesce(group_concat(bin), '') || ']',"
    "    0, sum(held * (busy IS NOT NULL)), round(total(held * busy)), job"
    "  FROM parts GROUP BY account, user";

/* A run is demand from the beginning of the wait for it, and so is a wait that no run has ended.
 * Neither reaches back into the job's run before, or into a wait that is kept. */
#define WITH_DEMAND                                                                                \
    "WITH demand AS ("                                                                             \
    "  SELECT account, user, unallocated, gpus, ended, min(started, max(waiting_since, coalesce("  \
    "    (SELECT max(ended) FROM runs AS other WHERE job = runs.job AND job > 0"                   \
    "       AND id < runs.id),"                                                                    \
    "    (SELECT submitted FROM jobs WHERE id = job), started),"                                   \
    "    (SELECT coalesce(max(until), 0) FROM waits WHERE job = runs.job"                          \
    "       AND +until <= runs.started))) AS began"                                                \
    "  FROM runs WHERE ended >= ?1 AND min(waiting_since, started) < ?2 UNION ALL"                 \
    "  SELECT account, user, unallocated, gpus, until, since"                                      \
    "  FROM waits WHERE until >= ?1 AND since < ?2 UNION ALL"                                      \
    "  SELECT account, user, unallocated, gpus, ended, " WAIT_BEGAN                                \
    "  FROM jobs WHERE ended >= ?1 AND submitted < ?2 AND NOT held)"

/* It follows sum_totals, and adds a row for whoever only waited. */
static const char sum_wanted[] = WITH_DEMAND
    "INSERT INTO totals"
    "  SELECT ?1, account, user, 0, 0, 0, 0, 0, 0, '[]',"
    "    round(sum(gpus * (min(ended, ?2) - max(began, ?1)))), 0, 0, NULL"
    "  FROM demand WHERE account IS NOT NULL AND gpus > 0 AND max(began, ?1) < min(ended, ?2)"
    "  GROUP BY account, user"
    "  ON CONFLICT DO UPDATE SET wanted_time = excluded.wanted_time";

static const char sum_dues[] = WITH_DEMAND
    ", periods AS ("
    "  SELECT account, gpus, 0 AS held, ended, began FROM demand WHERE NOT unallocated UNION ALL"
    "  SELECT account, 0, gpus, ended, started FROM runs WHERE ended >= ?1 AND NOT unallocated),"
    "today AS (SELECT * FROM periods WHERE began < min(ended, ?2)),"
    "changes AS ("
    "  SELECT account, max(began, ?1) AS at, gpus, held FROM today UNION ALL"
    "  SELECT account, min(ended, ?2), -gpus, -held FROM today UNION ALL"
    "  SELECT account, since, 0, 0 FROM shares WHERE since > ?1 AND since < ?2),"
    "levels AS ("
    "  SELECT account, lead(at) OVER timeline - at AS length,"
    "    sum(gpus) OVER timeline AS demand, sum(held) OVER timeline AS held,"
    "    coalesce((SELECT fraction * gpus FROM shares"
    "              WHERE account = changes.account AND since <= at ORDER BY since DESC), 0) AS "
    "share"
    "  FROM changes WINDOW timeline AS (PARTITION BY account ORDER BY at))"
    "REPLACE INTO dues"
    "  SELECT ?1, account, round(total(min(demand, share) * length)), round(sum(held * length))"
    "  FROM levels WHERE account IS NOT NULL GROUP BY account HAVING max(demand) > 0";

/* The first day that has not been summed and on which anything happened; or today. */
static bool find_unsummed_day(store *self, instant now, instant *day, error *err)
{
    static const char query[] =
        "SELECT max(summed_until, min(?1,"
        "  coalesce((SELECT min(submitted) FROM jobs WHERE ended >= summed_until), ?1),"
        "  coalesce((SELECT min(started) FROM runs WHERE ended >= summed_until), ?1)))"
        "FROM counters";
    if (!sql_number(&self->sql, query, VALUES(AS_INTEGER(now)), day, err))
        return false;
    *day -= *day % DAY;
    return true;
}

static void sum_day(store *self, instant day)
{
    const sql_value *bounds = VALUES(AS_INTEGER(day), AS_INTEGER(day + DAY));
    sql_queue(&self->sql, sum_totals, bounds);
    sql_queue(&self->sql, sum_wanted, bounds);
    sql_queue(&self->sql, sum_dues, bounds);
    sql_queue(&self->sql, "UPDATE counters SET summed_until = ?2", bounds);
}

bool store_summed_until(store *self, instant *midnight, error *err)
{
    return sql_number(&self->sql, "SELECT summed_until - summed_until % ?1 FROM counters",
                      VALUES(AS_INTEGER(DAY)), midnight, err);
}

bool store_each_total(store *self, instant since, total_visitor *visit, void *context, error *err)
{
    sql_rows rows =
        sql_select(&self->sql, "SELECT * FROM totals WHERE day > ?1 ORDER BY day, account, user",
                   VALUES(AS_INTEGER(since - DAY)));
    for (bool more = true; more && sql_next(&rows);) {
        daily_total total = {.day = sql_integer(&rows)};
        total.account = sql_text(&rows);
        total.user = sql_text(&rows);
        total.gpu_time = sql_integer(&rows);
        total.allocated_time = sql_integer(&rows);
        total.unallocated_time = sql_integer(&rows);
        total.jobs_started = sql_integer(&rows);
        total.total_wait = sql_integer(&rows);
        total.longest_wait = sql_integer(&rows);
        total.waits = sql_json(&rows);
        total.wanted_time = sql_integer(&rows);
        total.measured_time = sql_integer(&rows);
        total.busy_time = sql_integer(&rows);
        total.longest_job = sql_text(&rows);
        more = sql_ok(&rows) && visit(context, &total);
    }
    return sql_finish(&rows, err);
}

bool store_each_due(store *self, instant since, due_visitor *visit, void *context, error *err)
{
    sql_rows rows =
        sql_select(&self->sql, "SELECT * FROM dues WHERE day > ?1 ORDER BY day, account",
                   VALUES(AS_INTEGER(since - DAY)));
    for (bool more = true; more && sql_next(&rows);) {
        daily_due due = {.day = sql_integer(&rows)};
        due.account = sql_text(&rows);
        due.owed_time = sql_integer(&rows);
        due.delivered_time = sql_integer(&rows);
        more = visit(context, &due);
    }
    return sql_finish(&rows, err);
}

/* ---- Pruning. ?1 is the limit for jobs and runs, ?2 for events, ?3 is PRUNE_ROWS, and ?4 is the
 * present. ---- */

/* A job's runs and its launch document go with it. */
#define OLD_JOBS                                                                                   \
    "SELECT id FROM jobs WHERE ended < ?1"                                                         \
    "  AND NOT EXISTS (SELECT 1 FROM runs WHERE job = jobs.id AND +ended >= ?1) LIMIT ?3"
#define OLD_RUNS                                                                                   \
    "SELECT id FROM runs WHERE ended < ?1 AND job NOT IN (SELECT id FROM jobs) LIMIT ?3"
/* Events go in order, and one that a wrong clock dated in the future goes with those after it. */
#define OLD_EVENTS                                                                                 \
    "SELECT number FROM events WHERE number <= (SELECT max(number) FROM"                           \
    "  (SELECT number, at FROM events WHERE at <= ?4 ORDER BY number LIMIT ?3) WHERE at < ?2)"     \
    "  ORDER BY number LIMIT ?3"

/* Removes some of what is too old. `found` says whether there was any. */
static bool prune(store *self, duration window, instant now, bool *found, error *err)
{
    time_gaps gaps = {0};
    bool read = store_get_gaps(self, &gaps, err);
    const sql_value *limits =
        VALUES(AS_INTEGER(gaps_count_back(&gaps, now, max_i64(KEEP_JOBS, window))),
               AS_INTEGER(gaps_count_back(&gaps, now, KEEP_EVENTS)), AS_INTEGER(PRUNE_ROWS),
               AS_INTEGER(now));
    ARRAY_FREE(&gaps);
    const char *query =
        "SELECT EXISTS (" OLD_JOBS ") OR EXISTS (" OLD_RUNS ") OR EXISTS (" OLD_EVENTS ")";
    int64_t any = 0;
    if (!read || !sql_number(&self->sql, query, limits, &any, err))
        return false;
    *found = any != 0;
    if (*found) {
        sql_queue(&self->sql, "DELETE FROM jobs WHERE id IN (" OLD_JOBS ")", limits);
        sql_queue(&self->sql, "DELETE FROM runs WHERE id IN (" OLD_RUNS ")", limits);
        sql_queue(&self->sql, "DELETE FROM events WHERE number IN (" OLD_EVENTS ")", limits);
    }
    return true;
}

/* The first condition is that of the index launches_with_environment. */
#define OLD_ENVIRONMENTS                                                                           \
    "SELECT id FROM launches WHERE instr(document, '\"environment\":')"                            \
    "  AND NOT EXISTS (SELECT 1 FROM jobs WHERE launch = launches.id AND +ended >= ?1)"            \
    "  AND json_valid(document) LIMIT ?2"

/* Like prune(). */
static bool remove_environments(store *self, instant now, bool *found, error *err)
{
    const sql_value *limits = VALUES(AS_INTEGER(now - KEEP_ENVIRONMENTS), AS_INTEGER(PRUNE_ROWS));
    int64_t any = 0;
    if (!sql_number(&self->sql, "SELECT EXISTS (" OLD_ENVIRONMENTS ")", limits, &any, err))
        return false;
    *found = any != 0;
    if (*found)
        sql_queue(&self->sql,
                  "UPDATE launches SET document = json_remove(document, '$.environment')"
                  "  WHERE id IN (" OLD_ENVIRONMENTS ")",
                  limits);
    self->log_is_stale |= *found;
    return true;
}

instant store_tidy(store *self, duration window, instant now)
{
    /* Faults show in the daemon's own commits. The reserve is not to be spent on this. */
    error fault;
    instant retry = now + MINUTE;
    instant day = 0;
    if (!store_has_room(self, &fault) || !find_unsummed_day(self, now, &day, &fault))
        return retry;
    bool worked = day + DAY <= now;
    if (worked)
        sum_day(self, day);
    else if (!remove_environments(self, now, &worked, &fault) ||
             (!worked && !prune(self, window, now, &worked, &fault)))
        return retry;
    if (worked)
        return store_commit(self, &fault) == STORE_DURABLE ? now + 1 : retry;
    /* Until a checkpoint, both files still have the old pages of what was removed. */
    if (self->log_is_stale)
        store_empty_log(self);
    return self->log_is_stale ? retry : now - now % HOUR + HOUR;
}
