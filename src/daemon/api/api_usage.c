/* GET /v1/usage: use against budget over any period, of the cluster or one account, and of one page
 * of the accounts below it. It names no user, so unlike a report it is open to anyone. */
#include <math.h>
#include <string.h>

#include "base/arithmetic.h"
#include "base/keyed_sort.h"
#include "base/path.h"
#include "daemon/api/state.h"
#include "daemon/api/usage_series.h"
#include "formats/io/json_values.h"

enum { MAX_STEPS = 144 };

typedef struct {
    period covered;
    const char *account; /* a path; NULL for the cluster */
    int depth;           /* of the accounts to list; 0 for the leaves */
    page_request page;

    time_grid grid;
    usage_series *gpus;
} usage_query;

static double gpu_hours_of(const usage_query *self, const char *path, account_series which)
{
    double *means = usage_series_means(self->gpus, path, which);
    double gpu_time = 0;
    for (int step = 0; step < self->grid.count; step++)
        gpu_time += means[step] * (double)(time_grid_edge(&self->grid, step + 1) -
                                           time_grid_edge(&self->grid, step));
    free(means);
    return gpu_time / HOUR;
}

/* `figures` is the report's row, or NULL for an account that has none. */
static json_t *account_document(const usage_query *self, const char *path, json_t *figures)
{
    static const char *const keys[ACCOUNT_SERIES] = {
        [GPUS_HELD] = "held_gpus", [GPUS_WANTED] = "wanted_gpus", [GPUS_BUDGETED] = "budget_gpus"};
    double unallocated = gpu_hours_of(self, path, GPUS_HELD) - gpu_hours_of(self, path, GPUS_PAID);
    json_t *document = json_pack("{sO? so}", "report", figures, "unallocated_gpu_hours",
                                 json_of_number(fmax(unallocated, 0), 6));
    for (account_series which = 0; which < ACCOUNT_SERIES; which++)
        if (keys[which])
            json_object_set_new(
                document, keys[which],
                usage_series_json(self->gpus, usage_series_means(self->gpus, path, which)));
    return document;
}

static name_table parents_among(const json_t *rows)
{
    name_table parents = {0};
    JSON_EACH (row, rows) {
        const char *path = field_text(row, "name");
        if (strchr(path, '/'))
            names_add_bytes(&parents, path, (size_t)(strrchr(path, '/') - path));
    }
    return parents;
}

static bool is_listed(const usage_query *self, const name_table *parents, const char *path)
{
    if (self->account &&
        (!path_is_at_or_below(path, self->account) || strcmp(path, self->account) == 0))
        return false;
    /* The report's row for services that no account pays for. */
    if (strcmp(path, "(none)") == 0)
        return false;
    int depth = path_depth(path);
    bool is_leaf = names_find(parents, path) == NONE;
    return depth == self->depth || (is_leaf && (self->depth == 0 || depth < self->depth));
}

/* Those furthest over their budgets come first. */
static void put_accounts(const usage_query *self, const json_t *rows, json_t *document)
{
    name_table parents = parents_among(rows);
    scored_list order = {0};
    JSON_EACH (row, rows)
        if (is_listed(self, &parents, field_text(row, "name")))
            ARRAY_PUSH(&order, (scored_item){field_number(row, "gpu_hours") -
                                                 field_number(row, "budget_gpu_hours"),
                                             (int)row_index});
    scored_sort(&order);
    json_t *accounts = json_array();
    for (int i = self->page.offset; i < min_int(order.count, page_end(self->page)); i++) {
        json_t *row = json_array_get(rows, (size_t)order.items[i].item);
        json_array_append_new(accounts, account_document(self, field_text(row, "name"), row));
    }
    json_object_update_new(document,
                           json_pack("{si so}", "found", order.count, "accounts", accounts));
    ARRAY_FREE(&order);
    names_free(&parents);
}

static json_t *row_of(const json_t *report, const char *path)
{
    json_t *rows = json_object_get(report, "rows");
    for (size_t i = 0; path && i < json_array_size(rows); i++)
        if (field_is(json_array_get(rows, i), "name", path))
            return json_array_get(rows, i);
    return path ? NULL : json_object_get(report, "total");
}

static json_t *usage_document(const usage_query *self, const json_t *report, const char *served)
{
    json_t *document =
        json_pack("{so so so sO so sO*}", "from", json_of_seconds(self->covered.begin), "to",
                  json_of_seconds(self->covered.end), "step", json_of_seconds(self->grid.step),
                  "notes", json_object_get(report, "notes"), "whole",
                  account_document(self, self->account, row_of(report, self->account)), "targets",
                  self->account || served ? NULL : json_object_get(report, "targets"));
    put_accounts(self, json_object_get(report, "rows"), document);
    if (served)
        json_object_set_new(document, "service", usage_series_service(self->gpus, served));
    return document;
}

void api_usage(http_request *request, void *context)
{
    server *daemon = server_wake(context);
    usage_query self = {0};
    error err;
    if (!past_whole_period(daemon, &self.covered, &err)) {
        http_reply_error(request, STATUS_INTERNAL_ERROR, "%s", err.message);
        return;
    }
    instant first = self.covered.begin;
    if (!api_read_period(request, &self.covered, &err) ||
        !api_read_account(daemon, request, &self.account, &err) ||
        !api_read_count(request, "depth", 1, MAX_ACCOUNT_DEPTH, &self.depth, &err) ||
        !api_read_page(request, &self.page, &err)) {
        http_reply_error(request, STATUS_BAD_REQUEST, "%s", err.message);
        return;
    }
    if (first < self.covered.end)
        self.covered.begin = max_i64(self.covered.begin, first);
    self.grid = time_grid_over(self.covered, MAX_STEPS);
    self.gpus = usage_series_create(self.grid);
    json_t *report = past_report_heard(daemon, (grouping){BY_ACCOUNT, .depth = EVERY_DEPTH},
                                       self.covered, usage_series_listener(self.gpus), &err);
    if (report)
        http_reply_json(request, STATUS_OK,
                        usage_document(&self, report, http_query(request, "service")));
    else
        http_reply_error(request, STATUS_INTERNAL_ERROR, "%s", err.message);
    json_decref(report);
    usage_series_destroy(self.gpus);
}
