/* The gaps in the store's time, and the shifts that correct their lengths. */
#include <math.h>

#include "base/arithmetic.h"
#include "store/state.h"

void store_put_gap(store *self, const time_gap *gap)
{
    sql_queue(&self->sql,
              "REPLACE INTO gaps (rowid, until, length, in_boot, taken_back)"
              "  VALUES (nullif(?1, 0), ?2, ?3, ?4, ?5)",
              VALUES(AS_INTEGER(gap->id), AS_INTEGER(gap->until), AS_INTEGER(gap->length),
                     AS_INTEGER(gap->in_boot), AS_INTEGER(gap->taken_back)));
}

bool store_get_gaps(store *self, time_gaps *gaps, error *err)
{
    sql_rows rows = sql_select(&self->sql, "SELECT rowid, * FROM gaps ORDER BY rowid DESC", NULL);
    while (sql_next(&rows)) {
        time_gap gap = {.id = sql_integer(&rows)};
        gap.until = sql_integer(&rows);
        gap.length = sql_integer(&rows);
        gap.in_boot = sql_int(&rows);
        gap.taken_back = sql_integer(&rows);
        ARRAY_PUSH(gaps, gap);
    }
    return sql_finish(&rows, err);
}

instant gaps_count_back(const time_gaps *gaps, instant now, duration span)
{
    instant when = now - span;
    ARRAY_EACH (gap, gaps)
        if (gap->until >= when && when > 0)
            when -= gap->length;
    return when;
}

instant time_shifted(time_shift shift, instant when)
{
    if (when == NEVER)
        return NEVER;
    return when >= shift.from ? when + shift.by : min_i64(when, shift.from + shift.by);
}

/* The same in SQL, where ?1, ?2 and ?3 are the members of the shift, and ?4 is NEVER. */
#define SHIFTED(time)                                                                              \
    "CASE WHEN " time " = ?4 THEN ?4 WHEN " time " >= ?1 THEN " time " + ?2"                       \
    "  ELSE min(" time ", ?1 + ?2) END"
#define SHIFT(column) " " column " = " SHIFTED(column)
#define SHIFT_WITH_RUN(column)                                                                     \
    " " column " = CASE WHEN ?3 AND ended >= ?1 AND " column " < ?4 THEN " column " + ?2"          \
    "  ELSE " SHIFTED(column) " END"
#define TOUCHED " WHERE ended >= min(?1, ?1 + ?2)"

// clang-format off
static const char *const shift_rows[] = {
    /* A begin time was read on the clock of its job's submission. */
    "UPDATE jobs SET request = json_set(request, '$.begin', json_extract(request, '$.begin') + ?2)"
    "  WHERE ended = ?4 AND submitted >= ?1 AND json_extract(request, '$.begin') > 0",
    "UPDATE jobs SET" SHIFT("submitted") "," SHIFT("started") "," SHIFT("waiting_since") ","
        SHIFT("ended") TOUCHED,
    "UPDATE runs SET" SHIFT("waiting_since") "," SHIFT_WITH_RUN("started") ","
        SHIFT_WITH_RUN("stop_asked") "," SHIFT("ended") TOUCHED,
    "UPDATE waits SET" SHIFT("since") "," SHIFT("until") " WHERE until >= min(?1, ?1 + ?2)",
    "UPDATE readings SET" SHIFT("at"),
    "UPDATE OR REPLACE shares SET" SHIFT("since"),
    "UPDATE levels SET" SHIFT("since") "," SHIFT("until") " WHERE until >= min(?1, ?1 + ?2)",
    "UPDATE gaps SET" SHIFT("until"),
    "UPDATE facts SET value = json_set(value, '$[1]', " SHIFTED("json_extract(value, '$[1]')") ")"
    "  WHERE name GLOB 'demand/*' AND json_valid(value)",
};
// clang-format on

/* The days from ?1 on move by ?2. They go by way of negative numbers, so that none lands on a day
 * that has yet to move. Those from ?3 on are dropped, to be summed again. */
#define SHIFT_DAYS(table)                                                                          \
    "DELETE FROM " table " WHERE day > ?1 + ?2 AND day < ?1",                                      \
        "UPDATE " table " SET day = -day - ?2 WHERE day >= ?1",                                    \
        "UPDATE OR REPLACE " table " SET day = -day WHERE day < 0",                                \
        "DELETE FROM " table " WHERE day >= ?3"

static const char *const shift_days[] = {
    SHIFT_DAYS("totals"),
    SHIFT_DAYS("dues"),
    "UPDATE counters SET summed_until = min(summed_until + ?2 * (summed_until > ?1), ?3)",
};

void store_shift_times(store *self, time_shift shift, instant now)
{
    const sql_value *values = VALUES(AS_INTEGER(shift.from), AS_INTEGER(shift.by),
                                     AS_INTEGER(shift.in_boot), AS_INTEGER(NEVER));
    for (int i = 0; i < COUNT_OF(shift_rows); i++)
        sql_queue(&self->sql, shift_rows[i], values);

    /* A day whose jobs may have been pruned cannot be summed again, so it moves by whole days. */
    instant first_whole = (now - KEEP_JOBS) / DAY * DAY + DAY;
    const sql_value *days =
        VALUES(AS_INTEGER(shift.from / DAY * DAY),
               AS_INTEGER(llround((double)shift.by / (double)DAY) * DAY), AS_INTEGER(first_whole));
    for (int i = 0; i < COUNT_OF(shift_days); i++)
        sql_queue(&self->sql, shift_days[i], days);
}
