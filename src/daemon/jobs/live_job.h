/* The table of live jobs: loading, finding and storing them. */
#ifndef METE_DAEMON_JOBS_LIVE_JOB_H
#define METE_DAEMON_JOBS_LIVE_JOB_H

#include "daemon/jobs/records.h"

struct live_jobs *live_jobs_create(void);
void live_jobs_destroy(server *self);

/* Loads the stored jobs that have not ended. */
bool live_jobs_load(server *self, error *err);
void live_jobs_shift(server *self, time_shift shift);

const char *state_name(live_state state);

/* The state of that name, or JOB_STATES. */
live_state state_named(const char *name);

static inline bool state_is_final(live_state state)
{
    return state >= STATE_COMPLETED;
}

/* How many jobs are in a state, with those that are only in the store. */
int64_t live_jobs_count(const server *self, live_state state);

/* The first in the order in which they came into memory, or NULL. `hh.next` leads to the rest. */
live_job *live_jobs_first(const server *self);
batch *batches_first(const server *self);

const char *batch_user(const server *self, const batch *group);

/* The GPUs that each of its jobs waits for, with a part of a split one as its fraction. */
double batch_gpus(const batch *group);

/* Each is NULL unless it is in memory. */
live_job *live_job_find(const server *self, int64_t id);
batch *batch_find(const server *self, int64_t id);

typedef struct {
    char string[40];
} job_id_text;

/* "12", or "12_3" for a task. */
job_id_text live_job_label(const live_job *job);
job_id_text stored_job_label(const stored_job *row);

/* A new stored request, which takes over `terms`; and its two halves again. */
json_t *request_pack(json_t *terms, const grant *granted);
job_spec request_spec(const json_t *request);
grant request_grant(const json_t *request);

/* The number by which the core knows a user. */
int live_jobs_add_user(server *self, const char *name);

/* A grant in the form that the core's requests are made from. */
job_terms granted_terms(const grant *granted, account_id payer);

/* Makes the batch that a row belongs to, with no tasks yet. It shares the row's request. */
batch *batch_add(server *self, const stored_job *row);

/* Gives it a new request and account. It must then be fitted to the site again. */
void batch_set_request(batch *group, json_t *request, const char *account_path);

/* Adds a waiting job as its row describes it. */
live_job *live_job_add(server *self, batch *group, const stored_job *row);

/* The same for one that the store counts as ended. */
live_job *live_job_revive(server *self, batch *group, const stored_job *row);

/* Gives a job a request, which it has to itself if that is not its batch's. */
void live_job_set_request(live_job *job, json_t *request);

/* A job as a row, without its request or details. */
stored_job live_job_row(const server *self, const live_job *job);

/* Call it between a change to a job's terms and its writing, so that the reports keep its wait so
 * far under the terms that it had. */
void live_job_divide_wait(server *self, const live_job *job);

/* Gives the store the job as it stands. */
void live_job_write(server *self, const live_job *job);

/* The same, for this turn's commit; but see commit_with_next() for one that has ended. */
void live_job_save(server *self, const live_job *job);

/* The same, with its request. */
void live_job_save_request(server *self, const live_job *job);

void live_job_set_state(server *self, live_job *job, live_state state);

/* Keeps a copy of `remark`, which may be NULL. */
void live_job_set_remark(live_job *job, const char *remark);

/* Frees a job, and with its last job the batch. */
void live_job_forget(server *self, int64_t id);

#endif
