#include "daemon/api/routes.h"

#include "base/arithmetic.h"
#include "daemon/api/levels.h"
#include "daemon/api/past_report.h"
#include "daemon/api/state.h"
#include "daemon/jobs/live_job.h"
#include "daemon/loop/commits.h"
#include "daemon/site/configuration.h"
#include "daemon/sync/sync.h"
#include "formats/io/json_values.h"
#include "report/live/pages.h"

/* Anyone may connect: rights follow from who the kernel says they are. */
enum { SOCKET_MODE = 0666 };

/* Longer than any pause between snapshots. The time that it takes to read one comes on top. */
#define STALE_AFTER (20 * SECOND)

/* `survey` is NULL unless the engine steers a queue. */
static void judge_survey(const server *self, json_t *survey)
{
    if (!survey)
        return;
    instant last = field_known(survey, "at") ? field_time(survey, "at") : self->started;
    duration patience = STALE_AFTER + 2 * field_time(survey, "reading_seconds");
    json_object_set_new(survey, "stale", json_boolean(self->clock.now - last > patience));
}

static json_t *status_document(server *self)
{
    json_t *jobs = json_object();
    for (live_state state = 0; state < JOB_STATES; state++)
        json_object_set_new(jobs, state_name(state), json_integer(live_jobs_count(self, state)));
    const server_counters *count = &self->counters;
    json_t *counters =
        json_pack("{sI sI sI sI sI sI sI}", "submitted", (json_int_t)count->submitted, "started",
                  (json_int_t)count->started, "preempted", (json_int_t)count->preempted,
                  "completed", (json_int_t)count->completed, "failed", (json_int_t)count->failed,
                  "passes", (json_int_t)count->passes, "commits", (json_int_t)count->commits);
    error unused;
    bool full = commit_fault(self) || !store_has_room(self->records, &unused);
    json_t *status =
        json_pack("{ss ss so so si so so sb so}", "version", self->options.version, "engine",
                  self->executor->type->name, "started", json_of_seconds(self->started), "now",
                  json_of_seconds(self->clock.now), "gpus", self->site->devices, "jobs", jobs,
                  "counters", counters, "store_full", full, "last_pass_seconds",
                  json_of_number(count->last_pass_seconds, 6));
    sync_describe(self, status);
    judge_survey(self, json_object_get(status, "survey"));
    return status;
}

static void get_status(http_request *request, void *context)
{
    http_reply_json(request, STATUS_OK, status_document(server_wake_sharing(context)));
}

static void get_nodes(http_request *request, void *context)
{
    http_reply_json(request, STATUS_OK, nodes_document(server_wake(context)));
}

static void get_shares(http_request *request, void *context)
{
    http_reply_json(request, STATUS_OK, shares_document(server_wake(context)));
}

static void reload(http_request *request, void *context)
{
    server *self = server_wake(context);
    if (!api_require_administrator(self, request, "reload the configuration"))
        return;
    notes remarks = {0};
    error err;
    if (configuration_reload(self, &remarks, &err)) {
        server_log(self, "reloaded the configuration");
        if (!self->options.cluster_path)
            notes_add(&remarks, "the daemon reads no cluster file; restart it with --cluster FILE");
        api_reply_when_durable(self, request, json_pack("{so}", "notes", json_of_notes(&remarks)),
                               0);
    } else {
        http_reply_error(request, commit_fault(self) ? STATUS_STORAGE_FULL : STATUS_BAD_REQUEST,
                         "%s", err.message);
    }
    notes_free(&remarks);
}

/* Also gives the status the longest wait, since that may be anywhere in the queue. */
static json_t *running_jobs(server *self, json_t *status)
{
    json_t *jobs = json_array();
    instant earliest = self->clock.now;
    for (const live_job *job = live_jobs_first(self); job; job = job->hh.next) {
        bool waits = job->state == STATE_PENDING;
        earliest = min_i64(earliest, waits ? job->waiting_since : NEVER);
        if (job->run)
            json_array_append_new(jobs, job_document_live(self, job, &(caller){0}));
    }
    json_object_set_new(status, "longest_wait", json_of_seconds(self->clock.now - earliest));
    return jobs;
}

static json_t *window_report(const server *self)
{
    return past_report_since(self, (grouping){BY_ACCOUNT, .depth = EVERY_DEPTH},
                             self->clock.now - self->site->fair_share.window);
}

static void get_metrics(http_request *request, void *context)
{
    server *self = server_wake(context);
    json_t *status = status_document(self);
    json_t *parts[] = {status,
                       running_jobs(self, status),
                       nodes_document(self),
                       shares_document(self),
                       services_document(self, (caller){0}),
                       window_report(self)};
    text page = {0};
    metrics_write(&page,
                  &(live_documents){parts[0], parts[1], parts[2], parts[3], parts[4], parts[5]});
    http_reply_bytes(request, STATUS_OK, METRICS_CONTENT_TYPE, text_string(&page), page.length);
    text_free(&page);
    for (int i = 0; i < COUNT_OF(parts); i++)
        json_decref(parts[i]);
}

static void get_dashboard(http_request *request, void *context)
{
    (void)context;
    text page = {0};
    dashboard_write(&page);
    http_reply_bytes(request, STATUS_OK, DASHBOARD_CONTENT_TYPE, text_string(&page), page.length);
    text_free(&page);
}

static void get_health(http_request *request, void *context)
{
    json_t *status = status_document(server_wake(context));
    bool healthy = false;
    json_t *health = health_document(status, &healthy);
    http_reply_json(request, healthy ? STATUS_OK : STATUS_UNAVAILABLE, health);
    json_decref(status);
}

static const http_route routes[] = {
    {"POST", "/v1/jobs", .handle = api_submit},
    {"GET", "/v1/jobs", .handle = api_list, .query = "all user account state limit",
     .offloaded = true},
    {"GET", "/v1/queue", .handle = api_queue,
     .query = "list search user account id array offset limit", .offloaded = true},
    {"GET", "/v1/jobs/{id}", .handle = api_show},
    {"GET", "/v1/jobs/{id}/wait", .handle = api_wait, .query = "until"},
    {"GET", "/v1/jobs/{id}/why", .handle = api_why, .offloaded = true},
    {"POST", "/v1/jobs/{id}/cancel", .handle = api_cancel},
    {"POST", "/v1/jobs/{id}/hold", .handle = api_hold},
    {"POST", "/v1/jobs/{id}/release", .handle = api_release},
    {"POST", "/v1/jobs/{id}/update", .handle = api_update},
    {"POST", "/v1/jobs/{id}/requeue", .handle = api_requeue},
    {"POST", "/v1/jobs/{id}/signal", .handle = api_signal},
    {"POST", "/v1/jobs/{id}/progress", .handle = api_progress},
    {"POST", "/v1/cancel", .handle = api_cancel},
    {"POST", "/v1/hold", .handle = api_hold},
    {"POST", "/v1/release", .handle = api_release},
    {"POST", "/v1/update", .handle = api_update},
    {"POST", "/v1/requeue", .handle = api_requeue},
    {"POST", "/v1/signal", .handle = api_signal},
    {"GET", "/v1/nodes", .handle = get_nodes},
    {"GET", "/v1/gpus", .handle = api_gpus, .query = "search troubled offset limit",
     .offloaded = true},
    {"GET", "/v1/drains", .handle = api_drains},
    {"POST", "/v1/nodes/drain", .handle = api_drain},
    {"POST", "/v1/nodes/resume", .handle = api_resume},
    {"GET", "/v1/services", .handle = api_services},
    {"GET", "/v1/services/{name}", .handle = api_service},
    {"GET", "/v1/services/{name}/why", .handle = api_service_why, .offloaded = true},
    {"GET", "/v1/services/{name}/endpoints", .handle = api_endpoints},
    {"POST", "/v1/services/{name}/demand", .handle = api_correct_demand},
    {"POST", "/v1/services/{name}/traffic", .handle = api_push_traffic},
    {"POST", "/v1/services/{name}/restart", .handle = api_restart_service},
    {"GET", "/v1/discovery", .handle = api_discovery},
    {"GET", "/v1/shares", .handle = get_shares, .offloaded = true},
    {"GET", "/v1/budgets", .handle = api_budgets, .offloaded = true},
    {"GET", "/v1/budgets/log", .handle = api_budget_log, .query = "account", .offloaded = true},
    {"POST", "/v1/budgets/set", .handle = api_budget_set, .checks_credential = true},
    {"POST", "/v1/budgets/add", .handle = api_budget_add, .checks_credential = true},
    {"POST", "/v1/budgets/remove", .handle = api_budget_remove, .checks_credential = true},
    {"POST", "/v1/budgets/cancel", .handle = api_budget_cancel, .checks_credential = true},
    {"GET", "/v1/history", .handle = api_history, .query = "from to json", .socket_only = true,
     .offloaded = true},
    {"GET", "/v1/report", .handle = api_report, .query = "from to by depth mine",
     .socket_only = true, .offloaded = true},
    {"GET", "/v1/shadow", .handle = api_shadow, .query = "from to", .socket_only = true,
     .offloaded = true},
    {"GET", "/v1/plan", .handle = api_plan, .offloaded = true},
    {"GET", "/v1/plan/outline", .handle = api_plan_outline, .query = "list search offset limit",
     .offloaded = true},
    {"GET", "/v1/activity", .handle = api_activity, .offloaded = true},
    {"GET", "/v1/usage", .handle = api_usage, .query = "from to account depth service offset limit",
     .offloaded = true},
    {"GET", "/v1/status", .handle = get_status},
    {"POST", "/v1/reload", .handle = reload},
    {"POST", "/v1/backup", .handle = api_backup},
    {"GET", "/", .handle = get_dashboard},
    {"GET", "/metrics", .handle = get_metrics, .offloaded = true},
    {"GET", "/health", .handle = get_health},
};

struct api *api_create(server *daemon)
{
    struct api *self = memory_zeroed(1, sizeof *self);
    http_settings settings = {.routes = routes,
                              .route_count = COUNT_OF(routes),
                              .context = daemon,
                              .workers = api_worker_hooks};
    self->http = http_server_create(daemon->loop, &settings);
    self->levels = levels_create(daemon);
    return self;
}

void api_destroy(struct api *self)
{
    http_server_destroy(self->http);
    ARRAY_EACH (each, &self->replies)
        json_decref(each->document);
    ARRAY_FREE(&self->replies);
    levels_destroy(self->levels);
    free(self);
}

bool api_listen(server *self, error *err)
{
    const server_options *options = &self->options;
    return (!options->listen || http_listen_tcp(self->api->http, options->listen, err)) &&
           http_listen_unix(self->api->http, options->socket_path, SOCKET_MODE, err);
}

const char *api_url(const server *self)
{
    return http_url(self->api->http);
}
