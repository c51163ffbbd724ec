/* A client's request to act on some jobs, as it is carried out. */
#ifndef METE_DAEMON_JOBS_CLIENT_ORDER_H
#define METE_DAEMON_JOBS_CLIENT_ORDER_H

#include "daemon/access/permissions.h"
#include "daemon/jobs/job_lookup.h"

typedef struct {
    caller asker;
    json_t *options; /* the request's body, without its list of jobs; it has been checked */
    json_t *ids;     /* gains those of the jobs that are acted on */
    notes *warnings;
    /* When a planned drain is to take a run's GPUs, or NEVER. */
    instant (*next_drain)(const server *self, const live_run *run);
} client_order;

/* The hold that a job has once this caller has held it. */
static inline hold_kind hold_by(const live_job *job, const caller *asker)
{
    bool imposed = job->hold == HOLD_BY_ADMINISTRATOR || asker->who.uid != job->batch->granted.uid;
    return imposed ? HOLD_BY_ADMINISTRATOR : HOLD_BY_OWNER;
}

#endif
