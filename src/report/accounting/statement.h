/* An account of a period, in rows: the GPU-hours budgeted, wanted, owed and got, the four levels by
 * which a centre is judged, and the waits.
 *
 * It is told facts in any order, from a schedule or from a daemon's store, and keeps the part of
 * each that lies within its period. */
#ifndef METE_REPORT_ACCOUNTING_STATEMENT_H
#define METE_REPORT_ACCOUNTING_STATEMENT_H

#include <jansson.h>

#include "model/schedule.h"
#include "replay/experiment.h"
#include "report/accounting/grouping.h"

typedef struct statement statement;

/* `site` gives the domains, and must outlive the statement. Weeks, months and quarters need a dated
 * period. */
statement *statement_create(const cluster *site, grouping by, period covered);
void statement_destroy(statement *self);

/* The time about which it needs facts: its period, and the rest of the weeks at either end. */
period statement_reach(const statement *self);

/* Says, before any fact is added, that some jobs before `since` are missing. Their GPUs would seem
 * undelivered, so the first week is settled only from there. The period itself is never cut. */
void statement_begin_facts(statement *self, instant since);

/* Whom a fact is about. An account that the site no longer has is in the domain of its top name. */
typedef struct {
    const char *account; /* the path of a leaf */
    const char *user;
} usage_owner;

/* A level that lasted some time. It may be a mean, and so need not be whole. */
typedef struct {
    instant from, until;
    double gpus;
} usage_span;

/* What a span counts toward. Any may be combined. */
enum {
    USAGE_HELD = 1 << 0,    /* the GPUs were held */
    USAGE_WANTED = 1 << 1,  /* held or waited for */
    USAGE_PAID = 1 << 2,    /* held, by a job that budgets pay for */
    USAGE_CLAIMED = 1 << 3, /* held or waited for, by such a job */
    USAGE_OWED = 1 << 4,    /* claimed, and already held to the budget */

    /* The account's part of the cluster. Spans add up, so a negative one takes some away. */
    USAGE_BUDGET = 1 << 5,
    USAGE_TARGET = 1 << 6,
};

void statement_add_usage(statement *self, usage_owner who, usage_span what, unsigned counts_as);

/* The cluster had this many GPUs. */
void statement_add_capacity(statement *self, usage_span size);

/* Of those, this many were in service. Its availability is unknown at all other times. */
void statement_add_availability(statement *self, usage_span size, int in_service);

/* The GPUs of a job were watched, and were busy for this part of the time. `job` is NULL for GPUs
 * that are not known to be any one job's. */
void statement_add_utilization(statement *self, usage_owner who, const char *job, usage_span held,
                               double busy);

/* Has the document call a job whose utilization was added by another name, as it does a task. */
void statement_label_job(statement *self, const char *job, const char *label);

/* A time in which nothing changed for a service. Its replicas are also to be added as usage. */
typedef struct {
    const char *name, *account;
    instant from, until;
    int demand, held, ready; /* in GPUs */
} service_span;

void statement_add_service(statement *self, service_span what);

typedef struct {
    duration first; /* for the first start */
    duration total; /* between runs too */
} job_waits;

/* `jobs` first started at `when`, and each waited this long. */
void statement_add_waits(statement *self, usage_owner who, instant when, job_waits each,
                         int64_t jobs);

/* Gives the id of a job whose waits were just added, in case it has waited the longest. */
void statement_name_wait(statement *self, usage_owner who, instant when, duration total,
                         const char *job);

/* A job is taken to have started at `when`, but how long it waited is not known. */
void statement_add_job(statement *self, usage_owner who, instant when);

/* No job's start is known, so the document leaves blank what was delivered. */
void statement_lack_starts(statement *self);

/* It is not known what `who` wanted at this time, so the document leaves that blank. */
void statement_lack_demand(statement *self, usage_owner who, instant from, instant until);

/* Where the waits that were given had been rounded down: what that took off their sum, and the
 * longest of them in truth. */
void statement_correct_waits(statement *self, usage_owner who, instant when, duration lost,
                             duration longest);

/* Adds all that happened in a schedule, and the demand of the jobs that never ran. */
void statement_add_schedule(statement *self, const experiment *setting, const schedule *plan);

/* When the last job ended, or left the queue. Nothing later is known. */
instant statement_last_moment(const experiment *setting, const schedule *plan);

/* A sentence for the reader, on where the facts come from or what they lack. */
void statement_add_note(statement *self, const char *sentence);

/* Narrows the document to what is a user's own: their jobs, the accounts in which those wanted
 * GPUs, and the accounts at or below the paths in `managed`, which it takes over. */
void statement_keep_own(statement *self, const char *user, name_table managed);

/* The document that docs/openapi.yaml calls Report. Call it once, after the last fact. It fails
 * only if weeks, months or quarters make too many rows. */
json_t *statement_close(statement *self, error *err);

#endif
