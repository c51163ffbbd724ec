/* What happens to each job, as the daemon's log and the site's hook are told of it.
 *
 * An event goes out once the change is durable. If one order changes many waiting tasks of an array
 * alike, that is one event, so the cost of telling it does not grow with the array. */
#ifndef METE_DAEMON_JOBS_JOB_EVENTS_H
#define METE_DAEMON_JOBS_JOB_EVENTS_H

#include "daemon/jobs/records.h"

typedef enum {
    JOB_EVENT_SUBMITTED,
    JOB_EVENT_HELD,
    JOB_EVENT_RELEASED,
    JOB_EVENT_UPDATED,
    JOB_EVENT_STARTED,
    JOB_EVENT_SIGNALLED,
    JOB_EVENT_STOPPING,
    JOB_EVENT_REQUEUED,
    JOB_EVENT_ENDED,
} job_event_kind;

struct job_events *job_events_create(server *daemon);
void job_events_destroy(struct job_events *self);

/* Notes an event, once the job has changed. `by` is who or what caused it, or NULL. */
void job_events_note(server *self, const live_job *job, job_event_kind kind, const char *by);

/* Notes that a job waits again after a run, which ended like this. `exit_code` may be NONE. */
void job_events_note_return(server *self, const live_job *job, const char *ending, int exit_code,
                            const char *by);

#endif
