/* GET /v1/plan/outline: the coming day in sums, with one page of its jobs. The whole plan of a
 * large cluster is too much to ask for again and again. */
#include <stdlib.h>

#include "base/arithmetic.h"
#include "daemon/api/state.h"
#include "formats/io/json_values.h"

typedef enum { PLAN_COMING, PLAN_RUNNING, PLAN_LEFT_OUT, PLAN_LISTS } plan_list;

static const char *const list_names[PLAN_LISTS] = {"coming", "running", "left_out"};

static json_t *means_json(series *gpus, time_grid grid)
{
    double *means = series_means(gpus);
    json_t *values = json_array();
    for (int step = 0; step < grid.count; step++)
        json_array_append_new(values, json_of_number(means[step], 3));
    free(means);
    series_destroy(gpus);
    return values;
}

static json_t *jobs_gpus(const json_t *plan, time_grid grid, bool running)
{
    series *gpus = series_create(grid);
    JSON_EACH (job, json_object_get(plan, "jobs"))
        if (field_flag(job, "running") == running)
            series_add(gpus, field_time(job, "from"),
                       field_known(job, "until") ? field_time(job, "until") : NEVER,
                       field_number(job, "gpus"));
    return means_json(gpus, grid);
}

static json_t *services_gpus(const json_t *plan, time_grid grid)
{
    series *gpus = series_create(grid);
    JSON_EACH (each, json_object_get(plan, "services"))
        JSON_EACH (held, json_object_get(each, "gpus"))
            series_add(gpus, time_grid_edge(&grid, (int)held_index),
                       time_grid_edge(&grid, (int)held_index + 1), json_number_value(held));
    return means_json(gpus, grid);
}

static bool is_listed(const json_t *job, plan_list list, const char *search)
{
    /* A task's label begins with its array's id, by which it is found too. */
    stored_job row = {field_integer(job, "id"),
                      .array_id = strtoll(field_text(job, "label"), NULL, 10),
                      .user = field_text(job, "user"), .account = field_text(job, "account")};
    return field_flag(job, "running") == (list == PLAN_RUNNING) &&
           job_filter_passes((job_filter){.search = search}, &row, field_text(job, "name"));
}

static json_t *outline_of(const json_t *plan, plan_list list, const char *search, page_request page)
{
    const json_t *all = json_object_get(plan, list == PLAN_LEFT_OUT ? "left_out" : "jobs");
    json_t *jobs = json_array();
    int found = 0;
    JSON_EACH (job, all)
        if (is_listed(job, list, search) && page_holds(page, found++))
            json_array_append(jobs, json_array_get(all, job_index));
    instant from = field_time(plan, "from");
    time_grid grid = {{from, max_i64(field_time(plan, "until"), from + 1), .dated = true},
                      field_time(plan, "step"),
                      (int)field_integer(plan, "steps")};
    return json_pack("{so so so sO sO so so so si so}", "from", json_of_seconds(from), "to",
                     json_of_seconds(grid.whole.end), "step", json_of_seconds(grid.step),
                     "jobs_finished", json_object_get(plan, "jobs_finished"), "jobs_left_out",
                     json_object_get(plan, "jobs_left_out"), "running_gpus",
                     jobs_gpus(plan, grid, true), "coming_gpus", jobs_gpus(plan, grid, false),
                     "service_gpus", services_gpus(plan, grid), "found", found, "jobs", jobs);
}

void api_plan_outline(http_request *request, void *context)
{
    int list = PLAN_COMING;
    page_request page;
    error err;
    if (!api_read_list(request, list_names, PLAN_LISTS, &list, &err) ||
        !api_read_page(request, &page, &err)) {
        http_reply_error(request, STATUS_BAD_REQUEST, "%s", err.message);
        return;
    }
    json_t *plan = plan_document(server_wake(context));
    http_reply_json(request, STATUS_OK,
                    outline_of(plan, (plan_list)list, http_query(request, "search"), page));
    json_decref(plan);
}
