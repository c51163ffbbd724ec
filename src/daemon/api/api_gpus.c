/* GET /v1/gpus: how all the GPUs are used, and one page of the nodes with the jobs on them. */
#include <string.h>

#include "daemon/api/state.h"
#include "daemon/jobs/live_job.h"
#include "daemon/runs/gpu_watch.h"
#include "formats/io/json_values.h"
#include "report/live/page_facts.h"

typedef struct {
    server *daemon;
    const char *search;
    bool troubled;
    page_request page;
} node_query;

static const live_job *job_on(const server *self, const json_t *gpu)
{
    return live_job_find(self, field_integer(gpu, "job"));
}

static bool has_trouble(const server *self, const json_t *host)
{
    bool found = !field_is(host, "state", "up") || json_array_size(json_object_get(host, "drains"));
    JSON_EACH (gpu, json_object_get(host, "gpus")) {
        const live_job *job = job_on(self, gpu);
        found |= *field_text(gpu, "reason") || json_array_size(json_object_get(gpu, "foreign")) ||
                 (job && job->run && gpu_watch_is_idle(self, job->run) == TRISTATE_YES);
    }
    return found;
}

/* By its own name, or by what is on it. */
static bool is_found(const node_query *self, const json_t *host)
{
    bool found = strcasestr(field_text(host, "name"), self->search);
    JSON_EACH (gpu, json_object_get(host, "gpus")) {
        const live_job *job = job_on(self->daemon, gpu);
        found |= strcasestr(field_text(gpu, "service"), self->search) != NULL;
        if (job && !found) {
            stored_job row = live_job_row(self->daemon, job);
            found =
                job_filter_passes((job_filter){.search = self->search}, &row, job_asked(job)->name);
        }
    }
    return found;
}

static void add_holders(const server *self, const json_t *host, json_t *holders)
{
    JSON_EACH (gpu, json_object_get(host, "gpus")) {
        const live_job *job = job_on(self, gpu);
        if (!job || !job->run)
            continue;
        text id = text_formatted("%lld", (long long)job->id);
        json_object_set_new(holders, text_string(&id),
                            json_pack("{ss so so so si sb}", "label", live_job_label(job).string,
                                      "name", json_of_text(job_asked(job)->name), "user",
                                      json_of_text(batch_user(self, job->batch)), "account",
                                      json_of_text(job->batch->account_path), "account_number",
                                      job->batch->account, "idle",
                                      gpu_watch_is_idle(self, job->run) == TRISTATE_YES));
        text_free(&id);
    }
}

static json_t *gpus_document(const node_query *self)
{
    json_t *all = nodes_document(self->daemon);
    json_t *counts = json_object();
    for (gpu_use use = 0; use < GPU_USES; use++)
        json_object_set_new(counts, gpu_use_name(use), json_of_gpus(count_gpus(all, use)));
    json_t *nodes = json_array();
    json_t *holders = json_object();
    int found = 0;
    for (size_t i = 0; i < json_array_size(all); i++) {
        json_t *host = json_array_get(all, i);
        if ((self->troubled && !has_trouble(self->daemon, host)) ||
            (self->search && !is_found(self, host)) || !page_holds(self->page, found++))
            continue;
        json_array_append(nodes, host);
        add_holders(self->daemon, host, holders);
    }
    json_decref(all);
    return json_pack("{so si so so}", "gpus", counts, "found", found, "nodes", nodes, "jobs",
                     holders);
}

void api_gpus(http_request *request, void *context)
{
    node_query asked = {server_wake(context), .search = http_query(request, "search")};
    error err;
    if (api_read_flag(request, "troubled", &asked.troubled, &err) &&
        api_read_page(request, &asked.page, &err))
        http_reply_json(request, STATUS_OK, gpus_document(&asked));
    else
        http_reply_error(request, STATUS_BAD_REQUEST, "%s", err.message);
}
