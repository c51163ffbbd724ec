/* Closes a statement: whose facts its document shows, and all of that but the rows. */
#include "report/accounting/statement_parts.h"

#include <math.h>
#include <string.h>
#include <time.h>

#include "base/arithmetic.h"
#include "base/keyed_sort.h"
#include "formats/io/json_values.h"

enum { DECIMALS = 6, MAX_IDLE_JOBS = 1000 };

json_t *json_of_gpu_hours(double gpu_time)
{
    return json_of_number(gpu_time / (double)HOUR, DECIMALS);
}

json_t *json_of_ratio(double part, double whole)
{
    return json_of_number(whole > 0 ? part / whole : NAN, DECIMALS);
}

static json_t *time_json(instant when)
{
    return json_of_number((double)when / (double)SECOND, 3);
}

void statement_put_part(const statement *self, int part, json_t *row)
{
    if (!self->by.unit)
        return;
    instant begin = statement_part_begin(self, part);
    json_object_update_new(
        row, json_pack("{ss so so}", "period", calendar_label(self->by.unit, begin).string, "from",
                       time_json(begin), "to", time_json(self->parts.items[part])));
}

/* ---- What is the reader's own ---- */

static bool is_managed(const statement *self, const char *path)
{
    for (size_t length = 0; path[length];) {
        length += 1 + strcspn(path + length + 1, "/");
        if (names_find_bytes(&self->managed, path, length) != NONE)
            return true;
    }
    return false;
}

static void mark_own_accounts(statement *self)
{
    for (name_id id = 0; id < self->accounts.count; id++) {
        statement_account *each = &self->accounts.items[id];
        each->managed = self->reader && is_managed(self, names_get(&self->paths, id));
        each->own = each->managed || !self->reader;
    }
    ARRAY_EACH (entry, &self->entries)
        self->accounts.items[entry->key.account].own |=
            statement_shows_use(self, entry->key.account, entry->key.user);
}

bool statement_shows_use(const statement *self, name_id payer, name_id user)
{
    return !self->reader || self->accounts.items[payer].managed ||
           (user != NONE && strcmp(names_get(&self->users, user), self->reader) == 0);
}

/* ---- Services ---- */

static json_t *name_or_null(const name_table *names, name_id id)
{
    return *names_get(names, id) ? json_of_text(names_get(names, id)) : json_null();
}

static json_t *services_json(const statement *self)
{
    json_t *rows = json_array();
    for (name_id id = 0; id < self->services.count; id++) {
        const statement_service *each = &self->services.items[id];
        bool shown = self->accounts.items[each->account].own;
        for (int part = 0; shown && part < self->parts.count; part++) {
            service_sums sums =
                part < each->parts.count ? each->parts.items[part] : (service_sums){0};
            json_t *row = json_pack(
                "{so so so so so so}", "name", name_or_null(&self->service_names, id), "account",
                name_or_null(&self->paths, each->account), "demand_gpu_hours",
                json_of_gpu_hours(sums.demand), "held_gpu_hours", json_of_gpu_hours(sums.held),
                "shortfall_gpu_hours", json_of_gpu_hours(sums.shortfall), "unmet_demand",
                json_of_ratio(sums.shortfall, sums.demand));
            statement_put_part(self, part, row);
            json_array_append_new(rows, row);
        }
    }
    return rows;
}

/* ---- Idle GPUs ---- */

/* Those who left GPUs idle, the most first. They are jobs or users. */
static json_t *idle_json(const statement *self, const measured_use *uses, int count, bool of_jobs)
{
    scored_list order = {0};
    for (int i = 0; i < count; i++) {
        const measured_use *use = &uses[i];
        if (use->idle > 0 && (!of_jobs || statement_shows_use(self, use->account, use->user)))
            ARRAY_PUSH(&order, (scored_item){use->idle, i});
    }
    scored_sort(&order);
    order.count = of_jobs ? min_int(order.count, MAX_IDLE_JOBS) : order.count;
    json_t *rows = json_array();
    ARRAY_EACH (each, &order) {
        const measured_use *use = &uses[each->item];
        json_array_append_new(
            rows,
            json_pack("{so* so so* so so so}", "job", of_jobs ? json_of_text(use->label) : NULL,
                      "user", name_or_null(&self->users, use->user), "account",
                      of_jobs ? name_or_null(&self->paths, use->account) : NULL,
                      "measured_gpu_hours", json_of_gpu_hours(use->measured), "idle_gpu_hours",
                      json_of_gpu_hours(use->idle), "utilization",
                      json_of_ratio(use->measured - use->idle, use->measured)));
    }
    ARRAY_FREE(&order);
    return rows;
}

static json_t *idle_users_json(const statement *self)
{
    int count = names_count(&self->users);
    measured_use *users = memory_zeroed((size_t)count, sizeof *users);
    ARRAY_EACH (entry, &self->entries) {
        entry_key key = entry->key;
        if (key.user == NONE || !statement_shows_use(self, key.account, key.user))
            continue;
        users[key.user].user = key.user;
        users[key.user].measured += entry->sums.times[TIME_MEASURED];
        users[key.user].idle += entry->sums.times[TIME_IDLE];
    }
    json_t *rows = idle_json(self, users, count, false);
    free(users);
    return rows;
}

/* ---- The whole ---- */

/* As in "CET (UTC+0100)", at the beginning of the period. NULL if it has no dates. */
static json_t *zone_json(period covered)
{
    time_t seconds = (time_t)(covered.begin / SECOND);
    struct tm local = {0};
    char name[64];
    if (!covered.dated || !localtime_r(&seconds, &local) ||
        strftime(name, sizeof name, local.tm_gmtoff ? "%Z (UTC%z)" : "%Z", &local) == 0)
        return NULL;
    return json_of_text(name);
}

json_t *statement_close(statement *self, error *err)
{
    mark_own_accounts(self);
    json_t *document =
        json_pack("{ss so so sb so* si so* so}", "by", grouping_name(self->by).string, "from",
                  time_json(self->covered.begin), "to", time_json(self->covered.end), "dated",
                  self->covered.dated, "zone", zone_json(self->covered), "gpus",
                  self->site->devices, "reader", self->reader ? json_of_text(self->reader) : NULL,
                  "notes", json_of_notes(&self->remarks));
    if (!statement_put_rows(self, document, err)) {
        json_decref(document);
        return NULL;
    }
    json_object_update_new(
        document,
        json_pack("{so so so so*}", "services", services_json(self), "idle_users",
                  idle_users_json(self), "idle_jobs",
                  idle_json(self, self->measured_jobs.items, self->measured_jobs.count, true),
                  "targets", self->reader ? NULL : domain_timeline_json(self->domains)));
    return document;
}
