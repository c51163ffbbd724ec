/* The inside of a statement, shared by statement*.c alone.
 *
 * Facts are summed into entries, one for each account, user and part of the period. Only when the
 * statement closes are those folded into the rows that were asked for, so every grouping is a sum
 * of the same entries. */
#ifndef METE_REPORT_ACCOUNTING_STATEMENT_PARTS_H
#define METE_REPORT_ACCOUNTING_STATEMENT_PARTS_H

#include "report/accounting/domain_timeline.h"
#include "report/accounting/statement.h"

typedef struct {
    ARRAY(int64_t) seconds; /* one for each job, perhaps rounded down */
    duration sum, longest;  /* exact */
    const char *job;        /* that waited the longest, if it is known; in `job_labels` */
} wait_tally;

/* Amounts of GPU time, in GPU-milliseconds. */
typedef enum {
    TIME_BUDGETED,
    TIME_TARGETED,
    TIME_WANTED,
    TIME_OWED,
    TIME_DELIVERED,
    TIME_HELD,
    TIME_MEASURED,  /* held while its utilization was known */
    TIME_IDLE,      /* the part of that in which the GPUs did no work */
    TIME_SPARE,     /* held by a service, and meeting no demand */
    TIME_SHORTFALL, /* of services */
    GPU_TIMES
} gpu_time_kind;

typedef struct {
    double times[GPU_TIMES];
    int64_t jobs;
    wait_tally first_waits, total_waits;
} usage_sums;

typedef struct {
    name_id account;
    name_id user; /* NONE for what belongs to the account as a whole, such as its budget */
    int part;     /* of the period */
} entry_key;

typedef struct {
    entry_key key;
    usage_sums sums;
} statement_entry;

typedef enum {
    LEVEL_PAID,
    LEVEL_CLAIMED,
    LEVEL_OWED,
    LEVEL_BUDGET,
    LEVEL_TARGET,
    LEVELS
} level_kind;

/* A step in one of an account's levels. */
typedef struct {
    instant at;
    level_kind kind;
    double gpus;
} level_change;

typedef struct {
    const char *domain_name;
    name_id domain; /* among the site's targets, or NONE */
    ARRAY(level_change) changes;
    bool managed, own; /* by the reader, once the statement closes; see statement_keep_own() */
} statement_account;

/* The cluster in one part of the period, in GPU-milliseconds. */
typedef struct {
    double size;
    double known, in_service; /* the first is the size for as long as the second was known */
    double held, targeted;    /* by all accounts, once the statement closes */
} capacity_sums;

typedef struct {
    double demand, held, shortfall;
} service_sums;

typedef struct {
    name_id account;           /* the latest to pay */
    ARRAY(service_sums) parts; /* of the period, up to the last in which it has any */
} statement_service;

/* The GPU time of a job or a user for which utilization is known, and the idle part of that. */
typedef struct {
    name_id account, user;
    double measured, idle;
    const char *label; /* of a job; it lives as long as the statement */
} measured_use;

struct statement {
    const cluster *site;
    grouping by;
    period covered, reach;
    period_ends parts; /* a row's week, month or quarter; or just the whole period */
    period_ends weeks; /* over the reach; owed time is settled at each of these */
    notes remarks;
    bool lacks_starts;  /* so that nothing is known of what was delivered */
    char *reader;       /* NULL unless the document is narrowed to what is their own */
    name_table managed; /* the paths of the accounts that they manage */

    /* Each array is by the ids of the names before it. */
    name_table paths;
    ARRAY(statement_account) accounts;
    name_table entry_keys;
    ARRAY(statement_entry) entries;
    name_table service_names;
    ARRAY(statement_service) services;
    name_table job_ids;
    ARRAY(measured_use) measured_jobs;

    name_table users, lost_domains, job_labels;
    ARRAY(capacity_sums) capacity; /* by part */
    domain_timeline *domains;      /* NULL if the site has no targets */
};

/* The pointer lasts until the next call. */
usage_sums *statement_sums(statement *self, entry_key key);

/* Adds a span's GPU time to each part of the period that it meets. The key's part is not read. */
void statement_add_time(statement *self, entry_key key, gpu_time_kind kind, usage_span what);

/* Where a part of the period begins. */
instant statement_part_begin(const statement *self, int part);

/* Whether the document shows what this user did in this account. `user` may be NONE. */
bool statement_shows_use(const statement *self, name_id payer, name_id user);

void usage_sums_free(usage_sums *self);

/* Works out each account's budget and target, what it was owed, and what of that was delivered. */
void statement_settle(statement *self);

/* Settles the statement, and sets the document's rows and totals. */
bool statement_put_rows(statement *self, json_t *document, error *err);

/* Sets a row's "period", "from" and "to", if the period has parts. */
void statement_put_part(const statement *self, int part, json_t *row);

/* GPU-milliseconds as GPU-hours; and a ratio, which is null unless `whole` is above 0. */
json_t *json_of_gpu_hours(double gpu_time);
json_t *json_of_ratio(double part, double whole);

#endif
