#include "daemon/api/past_report.h"

#include <math.h>
#include <string.h>

#include "base/arithmetic.h"
#include "daemon/jobs/live_job.h"
#include "formats/io/json_values.h"
#include "store/levels.h"

#define MAX_EXACT_PERIOD (32 * DAY)

/* What a job's interrupted waits, and its runs so far, have shown. */
typedef struct {
    ARRAY(instant) wait_ends;  /* of those that were interrupted */
    instant last_end;          /* of its runs */
    duration between;          /* the waits from one run to the next */
    instant first_start;       /* of the runs that are read */
    const char *first_account; /* which paid for that one; or NULL */
} past_runs;

/* An account's latest record of its share, in GPUs. */
typedef struct {
    instant since;
    double budget, target;
} open_share;

typedef struct {
    statement *into;
    past_listener listener; /* zeroed if there is none */
    const account_tree *tree;
    period known;       /* from the daemon's first start until now */
    instant exact_from; /* a midnight in UTC, after which nothing has been pruned */
    name_table jobs;    /* the ids of those whose runs have been seen */
    ARRAY(past_runs) runs;
    name_table payers; /* keeps each `first_account` */
    name_table accounts;
    ARRAY(open_share) shares;
    usage_span size; /* of the cluster, by the latest of those records */
} statement_reader;

static usage_owner usage_owner_of(const char *path, const char *user)
{
    return (usage_owner){path ? path : "", user ? user : ""};
}

static void tell_usage(statement_reader *self, usage_owner who, usage_span what, unsigned counts_as)
{
    statement_add_usage(self->into, who, what, counts_as);
    if (self->listener.usage)
        self->listener.usage(self->listener.context, who.account, what, counts_as);
}

static void tell_service(statement_reader *self, service_span what)
{
    statement_add_service(self->into, what);
    if (self->listener.service)
        self->listener.service(self->listener.context, what);
}

/* ---- Days of which only the totals are left. Each is spread evenly over its day. ---- */

static usage_span day_of(const statement_reader *self, instant day, int64_t gpu_time)
{
    /* Nothing happened on the first day before the daemon began. */
    instant from = self->known.begin / DAY == day / DAY ? self->known.begin : day;
    return (usage_span){from, day + DAY, (double)gpu_time / (double)(day + DAY - from)};
}

static bool add_total(void *context, const daily_total *total)
{
    statement_reader *self = context;
    if (total->day >= self->exact_from)
        return false;
    usage_owner who = usage_owner_of(total->account, total->user);
    tell_usage(self, who, day_of(self, total->day, total->gpu_time), USAGE_HELD);
    /* Where a day's demand was not kept, the charts show what was held. */
    tell_usage(self, who, day_of(self, total->day, max_i64(total->wanted_time, total->gpu_time)),
               USAGE_WANTED);
    if (total->wanted_time == NONE)
        statement_lack_demand(self->into, who, total->day, total->day + DAY);
    if (total->measured_time > 0)
        statement_add_utilization(self->into, who, NULL,
                                  day_of(self, total->day, total->measured_time),
                                  (double)total->busy_time / (double)total->measured_time);
    instant noon = max_i64(total->day + DAY / 2, day_of(self, total->day, 0).from);
    duration binned = 0;
    JSON_EACH (bin, total->waits) {
        duration wait = json_integer_value(json_array_get(bin, 0)) * SECOND;
        int64_t jobs = json_integer_value(json_array_get(bin, 1));
        statement_add_waits(self->into, who, noon, (job_waits){wait, wait}, jobs);
        binned += jobs * wait;
    }
    if (total->jobs_started > 0)
        statement_correct_waits(self->into, who, noon, total->total_wait - binned,
                                total->longest_wait);
    if (total->longest_job)
        statement_name_wait(self->into, who, noon, total->longest_wait, total->longest_job);
    return true;
}

static bool add_due(void *context, const daily_due *due)
{
    statement_reader *self = context;
    if (due->day >= self->exact_from)
        return false;
    usage_owner who = usage_owner_of(due->account, NULL);
    tell_usage(self, who, day_of(self, due->day, due->owed_time), USAGE_OWED);
    tell_usage(self, who, day_of(self, due->day, due->delivered_time), USAGE_PAID);
    return true;
}

/* ---- Shares and levels, which are kept for good ---- */

static void add_budget(statement_reader *self, const char *path, open_share share, instant until,
                       int sign)
{
    usage_owner who = usage_owner_of(path, NULL);
    tell_usage(self, who, (usage_span){share.since, until, sign * share.budget}, USAGE_BUDGET);
    tell_usage(self, who, (usage_span){share.since, until, sign * share.target}, USAGE_TARGET);
}

/* The store has the shares of inner accounts too, and a leaf may become one. So each share is taken
 * from its parent's, which leaves only those that were leaves at the time. */
static void close_share(statement_reader *self, name_id id, instant until)
{
    const char *path = names_get(&self->accounts, id);
    if (*path)
        add_budget(self, path, self->shares.items[id], until, 1);
    const char *slash = strrchr(path, '/');
    account_id known = names_find(&self->tree->paths, path);
    /* Where no accounts are configured, a name may hold a slash. */
    if (!slash || (known != NONE && self->tree->accounts.items[known].depth == 1))
        return;
    char *parent = memory_copy_text(path, (size_t)(slash - path));
    add_budget(self, parent, self->shares.items[id], until, -1);
    free(parent);
}

static bool add_share(void *context, const past_share *share)
{
    statement_reader *self = context;
    name_id id = names_add(&self->accounts, share->account);
    ARRAY_PAD(&self->shares, id + 1, (open_share){0});
    close_share(self, id, share->since);
    self->shares.items[id] =
        (open_share){share->since, share->fraction * share->gpus, share->target * share->gpus};
    statement_add_capacity(self->into,
                           (usage_span){self->size.from, share->since, self->size.gpus});
    self->size = (usage_span){share->since, self->known.end, share->gpus};
    return true;
}

static bool add_level(void *context, const stored_level *level)
{
    statement_reader *self = context;
    if (*level->service)
        tell_service(self, (service_span){level->service, level->account, level->since,
                                          level->until, level->gpus, level->held, level->ready});
    else
        statement_add_availability(
            self->into, (usage_span){level->since, level->until, level->gpus}, level->ready);
    return true;
}

static bool add_shares_and_levels(statement_reader *self, store *records, error *err)
{
    if (!store_each_share(records, add_share, self, err))
        return false;
    for (name_id id = 0; id < self->shares.count; id++)
        close_share(self, id, self->known.end);
    statement_add_capacity(self->into, self->size);
    return store_each_level_since(records, statement_reach(self->into).begin, add_level, self, err);
}

/* ---- Jobs and runs ---- */

static void add_usage(statement_reader *self, usage_owner who, usage_span what, unsigned counts_as,
                      bool unallocated)
{
    what.from = max_i64(what.from, self->exact_from);
    what.until = min_i64(what.until, self->known.end);
    tell_usage(self, who, what, unallocated ? counts_as & (USAGE_HELD | USAGE_WANTED) : counts_as);
}

static past_runs *runs_of(statement_reader *self, int64_t job)
{
    name_id id = names_add_bytes(&self->jobs, &job, sizeof job);
    if (id == self->runs.count)
        ARRAY_PUSH(&self->runs, (past_runs){0});
    return &self->runs.items[id];
}

/* Where a wait that lasts until `end` counts from: it does not reach back into a run, or into a
 * wait that was interrupted. */
static instant wait_began(const past_runs *past, instant waiting_since, instant end)
{
    instant began = max_i64(waiting_since, past->last_end);
    ARRAY_EACH (each, &past->wait_ends)
        if (*each <= end)
            began = max_i64(began, *each);
    return min_i64(began, end);
}

/* A run knows only this of its job. A task gets its label when its own row is read. */
static job_id_text own_id(int64_t job)
{
    return stored_job_label(&(stored_job){.id = job});
}

static void add_utilization(statement_reader *self, usage_owner who, const stored_run *run)
{
    if (!field_known(run->details, "gpu_utilization"))
        return;
    job_id_text job = own_id(run->job);
    statement_add_utilization(
        self->into, who, run->job > 0 ? job.string : NULL,
        (usage_span){max_i64(run->start, self->exact_from), run->end, run->gpus},
        field_number(run->details, "gpu_utilization") / 100);
}

static bool add_run(void *context, const stored_run *run)
{
    statement_reader *self = context;
    /* A probe holds no GPUs, and a replica that no account pays for is owed nothing. */
    if (!run->account && run->gpus <= 0)
        return true;
    usage_owner who = usage_owner_of(run->account, run->user);
    instant wanted_from = run->start;
    if (run->job > 0) {
        past_runs *past = runs_of(self, run->job);
        wanted_from = wait_began(past, run->waiting_since, run->start);
        if (!past->first_account) {
            past->first_start = run->start;
            past->first_account = names_keep(&self->payers, run->account);
        }
        past->between += past->last_end > 0 ? run->start - wanted_from : 0;
        past->last_end = run->end;
    }
    add_usage(self, who, (usage_span){run->start, run->end, run->gpus}, USAGE_HELD | USAGE_PAID,
              run->unallocated);
    add_usage(self, who, (usage_span){wanted_from, run->end, run->gpus},
              USAGE_WANTED | USAGE_CLAIMED, run->unallocated);
    add_utilization(self, who, run);
    return true;
}

static bool add_interrupted_wait(void *context, const interrupted_wait *wait)
{
    statement_reader *self = context;
    add_usage(self, usage_owner_of(wait->account, wait->user),
              (usage_span){wait->since, wait->until, wait->gpus}, USAGE_WANTED | USAGE_CLAIMED,
              wait->unallocated);
    past_runs *past = runs_of(self, wait->job);
    ARRAY_PUSH(&past->wait_ends, wait->until);
    if (wait->had_started)
        past->between += wait->until - wait->since;
    return true;
}

/* Its waits, and the demand of one that no run has ended. */
static bool add_job(void *context, const stored_job *job)
{
    statement_reader *self = context;
    usage_owner who = usage_owner_of(job->account, job->user);
    const past_runs *past = runs_of(self, job->id);
    instant until = min_i64(job->ended, self->known.end);
    instant from = wait_began(past, max_i64(job->waiting_since, job->submitted), until);
    duration later = past->between;
    if (!job->held && from < until) {
        add_usage(self, who, (usage_span){from, until, job->gpus}, USAGE_WANTED | USAGE_CLAIMED,
                  job->unallocated);
        later += until - from;
    }
    if (job->array_id)
        statement_label_job(self->into, own_id(job->id).string, stored_job_label(job).string);
    if (job->started != NEVER && job->started >= self->exact_from) {
        /* It counts for the account that it first started in, wherever it has gone since. */
        if (past->first_account && past->first_start == job->started)
            who.account = past->first_account;
        duration first = max_i64(job->started - job->submitted, 0);
        statement_add_waits(self->into, who, job->started, (job_waits){first, first + later}, 1);
        statement_name_wait(self->into, who, job->started, first + later,
                            stored_job_label(job).string);
    }
    return true;
}

static statement *read_statement(const server *daemon, grouping by, period covered,
                                 instant exact_from, past_listener listener, error *err)
{
    store *records = daemon->records;
    period known;
    if (!past_whole_period(daemon, &known, err))
        return NULL;
    statement_reader self = {statement_create(daemon->site, by, covered), listener,
                             &daemon->site->accounts, known, .exact_from = exact_from};
    instant reach = statement_reach(self.into).begin;
    instant since = max_i64(reach, exact_from);
    if (covered.begin < exact_from)
        statement_add_note(self.into,
                           "The earliest days are known only by their totals, in which a "
                           "wait ends at the job's first start.");
    bool ok = store_each_total(records, reach, add_total, &self, err) &&
              store_each_due(records, reach, add_due, &self, err) &&
              add_shares_and_levels(&self, records, err) &&
              store_each_wait_since(records, since, add_interrupted_wait, &self, err) &&
              store_each_run_since(records, since, add_run, &self, err) &&
              store_each_job_since(records, since, add_job, &self, err);
    names_free(&self.jobs);
    names_free(&self.accounts);
    names_free(&self.payers);
    ARRAY_EACH (past, &self.runs)
        ARRAY_FREE(&past->wait_ends);
    ARRAY_FREE(&self.runs);
    ARRAY_FREE(&self.shares);
    if (ok)
        return self.into;
    statement_destroy(self.into);
    return NULL;
}

static instant first_unpruned_day(const server *self)
{
    return divide_up(max_i64(self->clock.now - KEEP_JOBS, 0), DAY) * DAY;
}

statement *past_statement(const server *daemon, grouping by, period covered, error *err)
{
    return read_statement(daemon, by, covered, first_unpruned_day(daemon), (past_listener){0}, err);
}

json_t *past_report_heard(const server *self, grouping by, period covered, past_listener listener,
                          error *err)
{
    instant exact_from = 0;
    if (!store_summed_until(self->records, &exact_from, err))
        return NULL;
    if (covered.end - covered.begin <= MAX_EXACT_PERIOD)
        exact_from =
            min_i64(exact_from, max_i64(covered.begin / DAY * DAY, first_unpruned_day(self)));
    statement *facts = read_statement(self, by, covered, exact_from, listener, err);
    json_t *document = facts ? statement_close(facts, err) : NULL;
    statement_destroy(facts);
    return document;
}

static bool note_first(void *context, const past_share *share)
{
    instant *first = context;
    *first = min_i64(*first, share->since);
    return false;
}

bool past_whole_period(const server *self, period *covered, error *err)
{
    /* The store records a share before any job. */
    *covered = (period){.begin = self->clock.now - SECOND, .end = self->clock.now, .dated = true};
    return store_each_share(self->records, note_first, &covered->begin, err);
}

json_t *past_report_since(const server *self, grouping by, instant since)
{
    period covered;
    error err;
    statement *facts = NULL;
    instant summed = 0;
    if (past_whole_period(self, &covered, &err) &&
        store_summed_until(self->records, &summed, &err)) {
        covered.begin = max_i64(covered.begin, since);
        /* A short period is read whole, since a part of a day's totals would be a poor guess. */
        bool is_short = covered.begin >= summed - DAY;
        facts = read_statement(self, by, covered, is_short ? summed - DAY : summed,
                               (past_listener){0}, &err);
    }
    json_t *document = facts ? statement_close(facts, &err) : NULL;
    if (!document)
        server_log(self, "%s", err.message);
    statement_destroy(facts);
    return document;
}
