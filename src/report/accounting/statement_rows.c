/* Folds a statement's entries into the rows that were asked for, and their totals. */
#include "report/accounting/statement_parts.h"

#include <math.h>
#include <string.h>

#include "base/arithmetic.h"
#include "base/notation/quantity.h"
#include "formats/io/json_values.h"
#include "replay/scores/scores.h"

/* A row costs some kilobytes as JSON. */
enum { MAX_ROWS = 200000 };

/* The sums for one name: in each part of the period, and in the whole of it. */
typedef struct {
    const char *name;
    ARRAY(usage_sums) parts; /* up to the last in which it has any */
    usage_sums whole;
} row_group;

typedef struct {
    statement *facts;
    name_table names;
    ARRAY(row_group) groups; /* by the id of the name, until they are sorted */
    row_group total;
    capacity_sums capacity; /* over the whole period */
} row_table;

/* ---- Folding ---- */

static void add_tally(wait_tally *sum, const wait_tally *more)
{
    ARRAY_EACH (wait, &more->seconds)
        ARRAY_PUSH(&sum->seconds, *wait);
    sum->sum += more->sum;
    sum->job = more->longest > sum->longest ? more->job : sum->job;
    sum->longest = max_i64(sum->longest, more->longest);
}

static void add_sums(usage_sums *sum, const usage_sums *more)
{
    for (gpu_time_kind kind = 0; kind < GPU_TIMES; kind++)
        sum->times[kind] += more->times[kind];
    sum->jobs += more->jobs;
    add_tally(&sum->first_waits, &more->first_waits);
    add_tally(&sum->total_waits, &more->total_waits);
}

static void add_entry(const row_table *self, row_group *group, const statement_entry *entry)
{
    add_sums(&group->whole, &entry->sums);
    if (!self->facts->by.unit)
        return;
    ARRAY_PAD(&group->parts, entry->key.part + 1, (usage_sums){0});
    add_sums(&group->parts.items[entry->key.part], &entry->sums);
}

static row_group *group_named(row_table *self, const char *name, size_t length)
{
    name_id id =
        length ? names_add_bytes(&self->names, name, length) : names_add(&self->names, "(none)");
    ARRAY_PAD(&self->groups, id + 1, (row_group){.name = names_get(&self->names, id)});
    return &self->groups.items[id];
}

static void fold_into_accounts(row_table *self, const statement_entry *entry)
{
    const char *path = names_get(&self->facts->paths, entry->key.account);
    int wanted = self->facts->by.depth;
    size_t length = strcspn(path, "/");
    for (int depth = 1; path[length] && depth != wanted; depth++) {
        if (wanted == EVERY_DEPTH)
            add_entry(self, group_named(self, path, length), entry);
        length += 1 + strcspn(path + length + 1, "/");
    }
    add_entry(self, group_named(self, path, length), entry);
}

static void fold_entry(row_table *self, const statement_entry *entry)
{
    const statement *facts = self->facts;
    const statement_account *payer = &facts->accounts.items[entry->key.account];
    owner_kind owner = facts->by.owner;
    if (owner == BY_USER ? !statement_shows_use(facts, entry->key.account, entry->key.user)
                         : !payer->own)
        return;
    add_entry(self, &self->total, entry);
    const char *name =
        owner == BY_USER ? names_get(&facts->users, entry->key.user) : payer->domain_name;
    if (owner == BY_ACCOUNT)
        fold_into_accounts(self, entry);
    else if (owner == BY_DOMAIN || (owner == BY_USER && entry->key.user != NONE))
        add_entry(self, group_named(self, name, strlen(name)), entry);
}

static void sum_capacity(row_table *self)
{
    statement *facts = self->facts;
    ARRAY_EACH (entry, &facts->entries) {
        capacity_sums *part = &facts->capacity.items[entry->key.part];
        part->held += entry->sums.times[TIME_HELD];
        part->targeted += entry->sums.times[TIME_TARGETED];
    }
    ARRAY_EACH (part, &facts->capacity) {
        self->capacity.size += part->size;
        self->capacity.known += part->known;
        self->capacity.in_service += part->in_service;
        self->capacity.held += part->held;
        self->capacity.targeted += part->targeted;
    }
}

static int by_use(const void *left, const void *right)
{
    const row_group *a = left;
    const row_group *b = right;
    if (islessgreater(a->whole.times[TIME_HELD], b->whole.times[TIME_HELD]))
        return a->whole.times[TIME_HELD] > b->whole.times[TIME_HELD] ? -1 : 1;
    return strcmp(a->name, b->name);
}

static void fold(row_table *self)
{
    const statement *facts = self->facts;
    const account_tree *tree = &facts->site->accounts;
    for (name_id id = 0; facts->by.owner == BY_DOMAIN && !facts->reader && id < tree->domains;
         id++) {
        const char *name = names_get(&tree->domain_names, id);
        group_named(self, name, strlen(name));
    }
    ARRAY_EACH (entry, &facts->entries)
        fold_entry(self, entry);
    ARRAY_SORT(&self->groups, by_use);
    sum_capacity(self);
}

static void free_group(row_group *group)
{
    ARRAY_EACH (part, &group->parts)
        usage_sums_free(part);
    ARRAY_FREE(&group->parts);
    usage_sums_free(&group->whole);
}

/* ---- Rows ---- */

static json_t *waits_json(const wait_tally *tally)
{
    if (tally->seconds.count == 0)
        return json_null();
    spread summary = spread_of(tally->seconds.items, tally->seconds.count);
    double mean = (double)tally->sum / (double)SECOND / summary.count;
    return json_pack("{so sI sI sI sI}", "mean", json_of_number(mean, 1), "p50",
                     (json_int_t)summary.p50, "p90", (json_int_t)summary.p90, "p99",
                     (json_int_t)summary.p99, "max", (json_int_t)(tally->longest / SECOND));
}

/* The group's GPU times, with NAN for each that is not known or does not apply. */
static void times_to_show(const row_table *self, const row_group *group,
                          const capacity_sums *capacity, double *times)
{
    const statement *facts = self->facts;
    bool is_cluster = group == &self->total && !facts->reader;
    if (is_cluster)
        times[TIME_BUDGETED] = capacity->size;
    /* Budgets belong to accounts, not to users. */
    if (facts->by.owner == BY_USER && !is_cluster)
        times[TIME_BUDGETED] = times[TIME_TARGETED] = times[TIME_OWED] = times[TIME_DELIVERED] =
            NAN;
    if (facts->lacks_starts)
        times[TIME_DELIVERED] = NAN;
    if (times[TIME_MEASURED] <= 0)
        times[TIME_IDLE] = NAN;
    if (facts->services.count == 0)
        times[TIME_SHORTFALL] = NAN;
}

static json_t *row_json(const row_table *self, const row_group *group, usage_sums sums,
                        const capacity_sums *capacity)
{
    double *times = sums.times;
    times_to_show(self, group, capacity, times);
    const struct {
        const char *key;
        json_t *value;
    } members[] = {
        {"name", json_of_text(group->name)},
        {"budget", json_of_ratio(times[TIME_BUDGETED], capacity->size)},
        {"target", json_of_ratio(times[TIME_TARGETED], capacity->targeted)},
        {"share", json_of_ratio(times[TIME_HELD], capacity->held)},
        {"budget_gpu_hours", json_of_gpu_hours(times[TIME_BUDGETED])},
        {"wanted_gpu_hours", json_of_gpu_hours(times[TIME_WANTED])},
        {"owed_gpu_hours", json_of_gpu_hours(times[TIME_OWED])},
        {"gpu_hours", json_of_gpu_hours(times[TIME_HELD])},
        {"delivered_gpu_hours", json_of_gpu_hours(times[TIME_DELIVERED])},
        {"owed_delivered", json_of_ratio(times[TIME_DELIVERED], times[TIME_OWED])},
        {"availability", json_of_ratio(capacity->in_service, capacity->known)},
        {"occupancy", json_of_ratio(times[TIME_HELD] - times[TIME_SPARE], times[TIME_BUDGETED])},
        {"impact", json_of_ratio(times[TIME_DELIVERED], times[TIME_OWED])},
        {"utilization",
         json_of_ratio(times[TIME_MEASURED] - times[TIME_IDLE], times[TIME_MEASURED])},
        {"measured_gpu_hours", json_of_gpu_hours(times[TIME_MEASURED])},
        {"idle_gpu_hours", json_of_gpu_hours(times[TIME_IDLE])},
        {"shortfall_gpu_hours", json_of_gpu_hours(times[TIME_SHORTFALL])},
        {"jobs", json_integer(sums.jobs)},
        {"total_wait_s", waits_json(&sums.total_waits)},
        {"wait_s", waits_json(&sums.first_waits)},
    };
    json_t *row = json_object();
    for (int i = 0; i < COUNT_OF(members); i++)
        json_object_set_new(row, members[i].key, members[i].value);
    /* A reader's own report sums up other people's jobs too, and must not name them. */
    if (sums.total_waits.job && !self->facts->reader)
        json_object_set_new(row, "longest_wait_job", json_of_text(sums.total_waits.job));
    return row;
}

/* A row for each part of the period, even one in which the group did nothing. */
static void append_parts(const row_table *self, const row_group *group, json_t *rows)
{
    const statement *facts = self->facts;
    for (int part = 0; part < facts->parts.count; part++) {
        usage_sums sums = part < group->parts.count ? group->parts.items[part] : (usage_sums){0};
        json_t *row = row_json(self, group, sums, &facts->capacity.items[part]);
        statement_put_part(facts, part, row);
        if (!facts->by.owner)
            json_object_set(row, "name", json_object_get(row, "period"));
        json_array_append_new(rows, row);
    }
}

static void put_rows(const row_table *self, json_t *document)
{
    grouping by = self->facts->by;
    json_t *pairs = json_array();
    json_t *names = json_array();
    json_t *parts = json_array();
    ARRAY_EACH (group, &self->groups) {
        json_array_append_new(names, row_json(self, group, group->whole, &self->capacity));
        if (by.unit)
            append_parts(self, group, pairs);
    }
    if (by.unit)
        append_parts(self, &self->total, parts);
    json_object_set(document, "rows", !by.unit ? names : !by.owner ? parts : pairs);
    if (by.owner && by.unit) {
        json_object_set(document, "name_totals", names);
        json_object_set(document, "period_totals", parts);
    }
    json_object_set_new(document, "total",
                        row_json(self, &self->total, self->total.whole, &self->capacity));
    json_decref(pairs);
    json_decref(names);
    json_decref(parts);
}

/* Every account has a budget in every part of the period, so they count whatever the rows are. */
static bool check_size(const statement *self, error *err)
{
    int users = self->by.owner == BY_USER ? names_count(&self->users) : 0;
    int names = max_int(max_int(self->accounts.count, users), self->services.count);
    return self->parts.count == 1 || (int64_t)names * self->parts.count <= MAX_ROWS ||
           error_set(err,
                     "%s in each of %s make over %s rows; give a shorter period, or group by a "
                     "longer unit",
                     number_counted(names, names == users ? "user" : "account").string,
                     number_counted(self->parts.count,
                                    grouping_name((grouping){.unit = self->by.unit}).string)
                         .string,
                     number_grouped(MAX_ROWS, 0).string);
}

bool statement_put_rows(statement *self, json_t *document, error *err)
{
    if (!check_size(self, err))
        return false;
    statement_settle(self);
    row_table rows = {.facts = self, .total.name = "Total"};
    fold(&rows);
    put_rows(&rows, document);
    ARRAY_EACH (group, &rows.groups)
        free_group(group);
    free_group(&rows.total);
    ARRAY_FREE(&rows.groups);
    names_free(&rows.names);
    return true;
}
