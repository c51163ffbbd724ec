/* Which resources a waiting job lacks: GPUs, CPUs or memory. */
#ifndef METE_DAEMON_API_SHORTAGE_H
#define METE_DAEMON_API_SHORTAGE_H

#include "daemon/jobs/records.h"

/* Sets `waits_for` in a document about the job, if it lacks any. */
void shortage_describe(const server *self, const live_job *job, json_t *document);

/* Appends a sentence for each. */
void shortage_explain(const server *self, const live_job *job, text *sentences);

/* Adds a sentence for each cap on GPUs that applies to the job. */
void shortage_name_caps(const server *self, const live_job *job, notes *sentences);

#endif
