/* The handlers of the routes, which docs/openapi.yaml describes, and what they share. The context
 * of each is the server. */
#ifndef METE_DAEMON_API_STATE_H
#define METE_DAEMON_API_STATE_H

#include "daemon/api/job_documents.h"
#include "daemon/jobs/job_lookup.h"
#include "daemon/site/housekeeping.h"
#include "model/workload.h"
#include "report/html/series.h"

/* An answer that waits for the next commit. */
typedef struct {
    http_request *request;
    json_t *document;
    int64_t new_batch; /* the submission that it acknowledges, or 0 */
} pending_reply;

struct api {
    http_server *http;
    ARRAY(pending_reply) replies;
    const gpu_statuses *gpus_at_fork;
    struct levels *levels;
};

http_handler api_submit, api_show, api_wait, api_why, api_progress; /* api_jobs.c */
http_handler api_cancel, api_hold, api_release, api_update, api_requeue,
    api_signal; /* api_changes.c */
http_handler api_budgets, api_budget_log, api_budget_set, api_budget_add, api_budget_remove,
    api_budget_cancel;                                      /* api_budgets.c */
http_handler api_list;                                      /* api_listing.c */
http_handler api_plan_outline;                              /* api_plan_outline.c */
http_handler api_queue;                                     /* api_queue.c */
http_handler api_gpus;                                      /* api_gpus.c */
http_handler api_usage;                                     /* api_usage.c */
http_handler api_activity;                                  /* api_activity.c */
http_handler api_history;                                   /* api_history.c */
http_handler api_plan;                                      /* api_plan.c */
http_handler api_report;                                    /* api_report.c */
http_handler api_shadow;                                    /* api_shadow.c */
http_handler api_drains, api_drain, api_resume;             /* api_drains.c */
http_handler api_backup;                                    /* api_workers.c */
http_handler api_services, api_service, api_correct_demand; /* api_services.c */
http_handler api_service_why, api_endpoints, api_discovery, api_push_traffic, api_restart_service;

/* A handler whose work grows with the queue or the history runs in a worker, so that it delays no
 * decision. */
extern const http_worker_hooks api_worker_hooks;

/* New documents, which the pages are made from too. */
json_t *nodes_document(server *self);
json_t *drains_document(const server *self, node_id where); /* of every node for NONE */
json_t *shares_document(server *self);
json_t *services_document(server *self, caller reader);
json_t *plan_document(server *self);

/* Appends a stored job that has started to a workload. */
void history_add_job(server *self, workload *history, const stored_job *row);

/* Answers 403 unless the caller is an administrator. `action` follows "may". */
bool api_require_administrator(const server *self, http_request *request, const char *action);

/* Finds what a name such as "12_3" stands for, or gives the status of a refusal. With an `owner`,
 * it must be something that they may change. */
http_status api_find_target(server *self, const char *name, const caller *owner, job_target *target,
                            error *err);

/* Each reads a key of the query, and leaves its result alone if the key is absent. A time is Unix
 * seconds or a date. */
bool api_read_flag(const http_request *request, const char *key, bool *flag, error *err);
bool api_read_time(const http_request *request, const char *key, instant *bound, error *err);
bool api_read_count(const http_request *request, const char *key, int least, int most, int *count,
                    error *err);

/* Reads "list" as the index of one of `names`. */
bool api_read_list(const http_request *request, const char *const *names, int count, int *index,
                   error *err);

/* Reads "account" as a whole path, which lasts as long as the request. */
bool api_read_account(const server *self, const http_request *request, const char **path,
                      error *err);

/* Reads "from" and "to". `covered` begins as all that the store could know of. */
bool api_read_period(const http_request *request, period *covered, error *err);

/* The part of a long list that "offset" and "limit" ask for. */
typedef struct {
    int offset, limit;
} page_request;

bool api_read_page(const http_request *request, page_request *page, error *err);

static inline int page_end(page_request page)
{
    return page.offset + page.limit;
}

static inline bool page_holds(page_request page, int index)
{
    return index >= page.offset && index < page_end(page);
}

/* Answers a request with `document`, which it takes over, once all so far is durable. If the commit
 * fails, `new_batch`, unless it is 0, is taken back. */
void api_reply_when_durable(server *self, http_request *request, json_t *document,
                            int64_t new_batch);

#endif
