/* Takes a statement's facts in, and sums them into its entries. */
#include "report/accounting/statement_parts.h"

#include <math.h>
#include <string.h>

#include "base/arithmetic.h"

/* A week is cut in two by a month's end, so that it lies within one row of any grouping. */
static period settled_week_around(const statement *self, instant when)
{
    if (!self->covered.dated)
        return (period){when, when + WEEK, false};
    period week = calendar_around(BY_WEEK, when);
    period month = calendar_around(BY_MONTH, when);
    return (period){max_i64(week.begin, month.begin), min_i64(week.end, month.end), true};
}

static void cut_period(statement *self)
{
    period covered = self->covered;
    for (instant at = covered.begin; at < covered.end; at = *ARRAY_LAST(&self->parts)) {
        instant end = self->by.unit ? calendar_around(self->by.unit, at).end : NEVER;
        ARRAY_PUSH(&self->parts, min_i64(end, covered.end));
    }
    self->reach = settled_week_around(self, covered.begin);
    ARRAY_PUSH(&self->weeks, self->reach.end);
    while (self->reach.end < covered.end) {
        self->reach.end = settled_week_around(self, self->reach.end).end;
        ARRAY_PUSH(&self->weeks, self->reach.end);
    }
}

statement *statement_create(const cluster *site, grouping by, period covered)
{
    statement *self = memory_zeroed(1, sizeof *self);
    *self = (statement){.site = site, .by = by, .covered = covered};
    cut_period(self);
    ARRAY_PAD(&self->capacity, self->parts.count, (capacity_sums){0});
    self->domains = domain_timeline_create(&site->accounts, covered);
    return self;
}

void usage_sums_free(usage_sums *self)
{
    ARRAY_FREE(&self->first_waits.seconds);
    ARRAY_FREE(&self->total_waits.seconds);
}

void statement_destroy(statement *self)
{
    if (!self)
        return;
    ARRAY_EACH (each, &self->accounts)
        ARRAY_FREE(&each->changes);
    ARRAY_EACH (each, &self->entries)
        usage_sums_free(&each->sums);
    ARRAY_EACH (each, &self->services)
        ARRAY_FREE(&each->parts);
    ARRAY_FREE(&self->accounts);
    ARRAY_FREE(&self->entries);
    ARRAY_FREE(&self->services);
    ARRAY_FREE(&self->measured_jobs);
    ARRAY_FREE(&self->capacity);
    ARRAY_FREE(&self->parts);
    ARRAY_FREE(&self->weeks);
    name_table *tables[] = {&self->paths,   &self->entry_keys, &self->service_names,
                            &self->job_ids, &self->users,      &self->lost_domains,
                            &self->managed, &self->job_labels};
    for (int i = 0; i < COUNT_OF(tables); i++)
        names_free(tables[i]);
    free(self->reader);
    notes_free(&self->remarks);
    domain_timeline_destroy(self->domains);
    free(self);
}

period statement_reach(const statement *self)
{
    return self->reach;
}

void statement_begin_facts(statement *self, instant since)
{
    self->reach.begin = max_i64(self->reach.begin, min_i64(since, self->covered.begin));
}

/* ---- Whose a fact is, and when ---- */

static const char *domain_of_path(statement *self, const char *path)
{
    const account_tree *tree = &self->site->accounts;
    name_id top = names_add_bytes(&self->lost_domains, path, strcspn(path, "/"));
    const char *top_name = names_get(&self->lost_domains, top);
    account_id known = names_find(&tree->paths, top_name);
    return known == NONE ? top_name : accounts_domain_name(tree, known);
}

static name_id account_named(statement *self, const char *path)
{
    name_id id = names_add(&self->paths, path);
    if (id == self->accounts.count) {
        const char *domain = domain_of_path(self, path);
        ARRAY_PUSH(
            &self->accounts,
            (statement_account){.domain_name = domain,
                                .domain = names_find(&self->site->accounts.domain_names, domain)});
    }
    return id;
}

static entry_key key_of(statement *self, usage_owner who)
{
    return (entry_key){account_named(self, who.account), names_add(&self->users, who.user), 0};
}

usage_sums *statement_sums(statement *self, entry_key key)
{
    name_id id = names_add_bytes(&self->entry_keys, &key, sizeof key);
    if (id == self->entries.count)
        ARRAY_PUSH(&self->entries, (statement_entry){.key = key});
    return &self->entries.items[id].sums;
}

instant statement_part_begin(const statement *self, int part)
{
    return part > 0 ? self->parts.items[part - 1] : self->covered.begin;
}

/* A walk over the parts of the period that a span meets. */
typedef struct {
    instant at, until;
    int part;
    double length; /* of the span within that part */
} part_walk;

static part_walk walk_over(const statement *self, instant from, instant until)
{
    return (part_walk){.at = max_i64(from, self->covered.begin),
                       .until = min_i64(until, self->covered.end)};
}

static bool walk_next(const statement *self, part_walk *walk)
{
    if (walk->at >= walk->until)
        return false;
    walk->part = period_ends_find(&self->parts, walk->at);
    instant end = min_i64(walk->until, self->parts.items[walk->part]);
    walk->length = (double)(end - walk->at);
    walk->at = end;
    return true;
}

void statement_add_time(statement *self, entry_key key, gpu_time_kind kind, usage_span what)
{
    for (part_walk walk = walk_over(self, what.from, what.until); walk_next(self, &walk);) {
        key.part = walk.part;
        statement_sums(self, key)->times[kind] += what.gpus * walk.length;
    }
}

/* ---- GPU time ---- */

static void add_levels(statement_account *payer, usage_span what, unsigned counts_as)
{
    static const unsigned usage_of[LEVELS] = {[LEVEL_PAID] = USAGE_PAID,
                                              [LEVEL_CLAIMED] = USAGE_CLAIMED,
                                              [LEVEL_OWED] = USAGE_OWED,
                                              [LEVEL_BUDGET] = USAGE_BUDGET,
                                              [LEVEL_TARGET] = USAGE_TARGET};
    for (level_kind kind = 0; kind < LEVELS; kind++) {
        if (!(counts_as & usage_of[kind]))
            continue;
        ARRAY_PUSH(&payer->changes, (level_change){what.from, kind, what.gpus});
        ARRAY_PUSH(&payer->changes, (level_change){what.until, kind, -what.gpus});
    }
}

static void add_usage(statement *self, entry_key key, usage_span what, unsigned counts_as)
{
    statement_account *payer = &self->accounts.items[key.account];
    add_levels(payer, what, counts_as);
    if (counts_as & USAGE_HELD) {
        statement_add_time(self, key, TIME_HELD, what);
        domain_timeline_add(self->domains, payer->domain, DOMAIN_RECEIVED, what);
    }
    if (counts_as & USAGE_WANTED) {
        statement_add_time(self, key, TIME_WANTED, what);
        domain_timeline_add(self->domains, payer->domain, DOMAIN_DEMAND, what);
    }
}

void statement_add_usage(statement *self, usage_owner who, usage_span what, unsigned counts_as)
{
    what.from = max_i64(what.from, self->reach.begin);
    what.until = min_i64(what.until, self->reach.end);
    if (what.from >= what.until || !islessgreater(what.gpus, 0))
        return;
    if (counts_as & (USAGE_HELD | USAGE_WANTED))
        add_usage(self, key_of(self, who), what, counts_as);
    else
        add_usage(self, (entry_key){account_named(self, who.account), NONE, 0}, what, counts_as);
}

void statement_lack_demand(statement *self, usage_owner who, instant from, instant until)
{
    statement_add_time(self, key_of(self, who), TIME_WANTED, (usage_span){from, until, NAN});
}

void statement_add_capacity(statement *self, usage_span size)
{
    for (part_walk walk = walk_over(self, size.from, size.until); walk_next(self, &walk);)
        self->capacity.items[walk.part].size += size.gpus * walk.length;
}

void statement_add_availability(statement *self, usage_span size, int in_service)
{
    for (part_walk walk = walk_over(self, size.from, size.until); walk_next(self, &walk);) {
        self->capacity.items[walk.part].known += size.gpus * walk.length;
        self->capacity.items[walk.part].in_service += in_service * walk.length;
    }
}

void statement_add_utilization(statement *self, usage_owner who, const char *job, usage_span held,
                               double busy)
{
    part_walk inside = walk_over(self, held.from, held.until);
    if (inside.at >= inside.until || held.gpus <= 0)
        return;
    entry_key key = key_of(self, who);
    statement_add_time(self, key, TIME_MEASURED, held);
    statement_add_time(self, key, TIME_IDLE,
                       (usage_span){held.from, held.until, held.gpus * (1 - busy)});
    if (!job)
        return;
    name_id id = names_add(&self->job_ids, job);
    ARRAY_PAD(&self->measured_jobs, id + 1,
              (measured_use){key.account, key.user, .label = names_get(&self->job_ids, id)});
    double measured = held.gpus * (double)(inside.until - inside.at);
    self->measured_jobs.items[id].measured += measured;
    self->measured_jobs.items[id].idle += measured * (1 - busy);
}

void statement_label_job(statement *self, const char *job, const char *label)
{
    name_id id = names_find(&self->job_ids, job);
    if (id != NONE)
        self->measured_jobs.items[id].label = names_keep(&self->job_labels, label);
}

void statement_add_service(statement *self, service_span what)
{
    part_walk walk = walk_over(self, what.from, what.until);
    if (walk.at >= walk.until)
        return;
    entry_key key = {account_named(self, what.account), NONE, 0};
    name_id id = names_add(&self->service_names, what.name);
    ARRAY_PAD(&self->services, id + 1, (statement_service){0});
    statement_service *served = &self->services.items[id];
    served->account = key.account;
    int met = min_int(what.demand, what.ready);
    while (walk_next(self, &walk)) {
        ARRAY_PAD(&served->parts, walk.part + 1, (service_sums){0});
        service_sums *sums = &served->parts.items[walk.part];
        sums->demand += what.demand * walk.length;
        sums->held += what.held * walk.length;
        sums->shortfall += (what.demand - met) * walk.length;
    }
    usage_span span = {what.from, what.until, what.demand - met};
    if (span.gpus > 0)
        statement_add_time(self, key, TIME_SHORTFALL, span);
    if ((span.gpus = what.held - met) > 0)
        statement_add_time(self, key, TIME_SPARE, span);
    if ((span.gpus = what.demand - what.held) > 0)
        add_usage(self, key, span, USAGE_WANTED);
}

/* ---- Jobs and their waits, all of which count toward the time of the first start ---- */

/* NULL if `when` is outside the period. */
static usage_sums *sums_at(statement *self, usage_owner who, instant when)
{
    if (when < self->covered.begin || when >= self->covered.end)
        return NULL;
    entry_key key = key_of(self, who);
    key.part = period_ends_find(&self->parts, when);
    return statement_sums(self, key);
}

static void tally_waits(wait_tally *tally, int64_t jobs, duration sum, duration longest)
{
    for (int64_t job = 0; job < jobs; job++)
        ARRAY_PUSH(&tally->seconds, longest / SECOND);
    tally->sum += sum;
    tally->job = longest > tally->longest ? NULL : tally->job;
    tally->longest = max_i64(tally->longest, longest);
}

static void count_waits(usage_sums *sums, int64_t jobs, job_waits sum, job_waits longest)
{
    if (!sums)
        return;
    sums->jobs += jobs;
    tally_waits(&sums->first_waits, jobs, sum.first, longest.first);
    tally_waits(&sums->total_waits, jobs, sum.total, longest.total);
}

void statement_add_waits(statement *self, usage_owner who, instant when, job_waits each,
                         int64_t jobs)
{
    count_waits(sums_at(self, who, when), jobs, (job_waits){jobs * each.first, jobs * each.total},
                each);
}

void statement_name_wait(statement *self, usage_owner who, instant when, duration total,
                         const char *job)
{
    usage_sums *sums = sums_at(self, who, when);
    if (sums && total > 0 && total == sums->total_waits.longest && !sums->total_waits.job)
        sums->total_waits.job = names_get(&self->job_labels, names_add(&self->job_labels, job));
}

void statement_correct_waits(statement *self, usage_owner who, instant when, duration lost,
                             duration longest)
{
    count_waits(sums_at(self, who, when), 0, (job_waits){lost, lost},
                (job_waits){longest, longest});
}

void statement_add_job(statement *self, usage_owner who, instant when)
{
    usage_sums *sums = sums_at(self, who, when);
    if (sums)
        sums->jobs++;
}

void statement_lack_starts(statement *self)
{
    self->lacks_starts = true;
}

void statement_add_note(statement *self, const char *sentence)
{
    notes_add(&self->remarks, "%s", sentence);
}

void statement_keep_own(statement *self, const char *user, name_table managed)
{
    self->reader = memory_copy_string(user);
    self->managed = managed;
}
