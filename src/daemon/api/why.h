/* Why a job is where it is, when it may start, and what its owner can do about it. */
#ifndef METE_DAEMON_API_WHY_H
#define METE_DAEMON_API_WHY_H

#include "daemon/access/permissions.h"
#include "daemon/jobs/records.h"

/* A word for why a job waits or is being stopped; else NULL. It is cheap enough for listings. */
const char *why_key(const server *self, const live_job *job);

/* The answer to GET /v1/jobs/ID/why. It runs a copy of the core forward. */
json_t *why_document(server *self, const live_job *job, const caller *reader);

/* The same with only its explanation, for anyone to read. It is cheap enough for a page of jobs. */
json_t *why_brief(server *self, const live_job *job);

/* The same for a job that has ended. */
json_t *why_document_stored(const stored_job *row, const caller *reader);

/* Makes the answer about the task with this index an answer about its whole array. Takes over
 * the `counts` of its tasks, which may be NULL. */
void why_add_tasks(json_t *document, int64_t array_id, int index, json_t *counts);

/* Adds to its advice what the job has used in its present run, or else in its last. */
void why_add_usage(server *self, json_t *document, int64_t id);

#endif
