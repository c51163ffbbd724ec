/* The pages for people and for monitoring. They know only the API's documents, as docs/openapi.yaml
 * describes them, and show nothing that is for a job's owner alone. */
#ifndef METE_REPORT_LIVE_PAGES_H
#define METE_REPORT_LIVE_PAGES_H

#include <jansson.h>

#include "base/text.h"

/* The answers to GET /v1/NAME, borrowed. `jobs` has only those that run, so `status` also has
 * "longest_wait", in seconds. */
typedef struct {
    const json_t *status, *jobs, *nodes, *shares, *services;
    const json_t *report; /* over the fair-share window, for every account */
} live_documents;

#define METRICS_CONTENT_TYPE "text/plain; version=0.0.4; charset=utf-8"
#define DASHBOARD_CONTENT_TYPE "text/html; charset=utf-8"

/* Appends /metrics, in Prometheus's text format. */
void metrics_write(text *out, const live_documents *live);

/* Appends the dashboard, a whole page, whose script asks the API for what it shows. */
void dashboard_write(text *out);

/* A new document for /health, from the status. Unless `*healthy`, it is an error to send as 503. */
json_t *health_document(const json_t *status, bool *healthy);

#endif
