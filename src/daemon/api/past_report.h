/* The store's facts, as a statement takes them. They are exact while the store has the jobs and
 * runs, and come from each day's totals before that. */
#ifndef METE_DAEMON_API_PAST_REPORT_H
#define METE_DAEMON_API_PAST_REPORT_H

#include "daemon/state/state.h"
#include "report/accounting/statement.h"

/* All the time that the store could know of. */
bool past_whole_period(const server *self, period *covered, error *err);

/* A statement of a period that does not reach past the present, ready to close; or NULL. */
statement *past_statement(const server *daemon, grouping by, period covered, error *err);

/* A new document about the time from `since`, or from the daemon's first start if that is later.
 * It uses the totals of days that have them, so that it is quick however many jobs they had.
 * After a fault, which is logged, it is NULL. */
json_t *past_report_since(const server *self, grouping by, instant since);

/* Hears the facts on GPUs as a statement is told them. They may reach beyond its period. */
typedef struct {
    void (*usage)(void *context, const char *account, usage_span what, unsigned counts_as);
    void (*service)(void *context, service_span what);
    void *context;
} past_listener;

/* A new document about a period that does not reach past the present; or NULL. It is exact for up
 * to a month, and for a longer period uses the totals of the days that have them. */
json_t *past_report_heard(const server *self, grouping by, period covered, past_listener listener,
                          error *err);

#endif
