#include "daemon/jobs/past_lengths.h"

#include "daemon/access/permissions.h"
#include "daemon/jobs/live_job.h"

/* A prediction rests on the last few jobs of a kind, and each one read delays the daemon's start.
 */
enum { JOBS_RECALLED = 5000 };

static bool add_run(void *context, const stored_run *row)
{
    *(duration *)context += row->end - row->start;
    return true;
}

typedef struct {
    server *self;
    error *err;
    bool failed;
} recall;

static bool recall_job(void *context, const stored_job *row)
{
    recall *reading = context;
    server *self = reading->self;
    if (row->started == NEVER || !row->account)
        return true;
    account_id payer = permissions_recall_account(&self->site->accounts, row->account, row->user);
    if (payer == NONE)
        return true;
    job_spec asked = request_spec(row->request);
    int user = live_jobs_add_user(self, row->user);
    past_job past = {.traits = {payer, user, asked.gpus, asked.time_limit}};
    reading->failed =
        !store_each_run_of(self->records, row->id, add_run, &past.length, reading->err);
    if (!reading->failed)
        scheduler_tell(self, &(event){EVENT_PAST_JOB, .past = past}, NULL);
    return !reading->failed;
}

bool past_lengths_restore(server *self, error *err)
{
    job_filter last = {.ended = true, .newest = JOBS_RECALLED};
    recall reading = {self, err, false};
    return store_each_job(self->records, last, recall_job, &reading, err) && !reading.failed;
}
