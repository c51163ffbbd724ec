/* Turns Slurm's accounting records into a workload's jobs, whichever way sacct printed them. */
#ifndef METE_FORMATS_SACCT_SACCT_JOBS_H
#define METE_FORMATS_SACCT_SACCT_JOBS_H

#include "formats/sacct/sacct_tres.h"
#include "formats/sacct/sacct_usage.h"
#include "formats/workload/workload_options.h"

/* The command that prints all that a replay can use, for messages that give a cure. */
extern const char SACCT_COMMAND[];

/* One attempt at a job. Its texts are never NULL, and need only last for sacct_jobs_add(). */
typedef struct {
    long line;
    const char *id; /* as sacct spells it: "123", "123_4" or "123+1" */
    const char *cluster, *name, *user, *account, *partition, *qos, *constraints, *state;
    const char *admin_comment;
    bool never_started;         /* the record has a place for its start, and that is empty */
    instant submit, start, end; /* each may be UNSTATED */
    instant eligible;           /* nothing barred it from then on; may be NEVER or UNSTATED */
    duration elapsed;           /* without the time suspended; may be UNSTATED */
    duration suspended;
    duration time_limit; /* may be FOREVER, or UNSTATED where the partition's applied */
    sacct_tres allocated, requested;
    int segment; /* in nodes, or 0 */
} sacct_record;

/* A record with every field blank. */
sacct_record sacct_blank_record(long line);

typedef struct sacct_jobs sacct_jobs;

/* Prepares to fill `into`, which must have no jobs yet. */
sacct_jobs *sacct_jobs_create(workload *into);
void sacct_jobs_destroy(sacct_jobs *self);

/* Makes the record a job, or counts it as left out. */
void sacct_jobs_add(sacct_jobs *self, const sacct_record *record);

/* Adds a step to the last record, if that became a job. */
void sacct_jobs_add_step(sacct_jobs *self, sacct_step step);

/* After the last record: drops repeats, numbers and orders the attempts of requeued jobs, and notes
 * what was assumed. Fails if no job had a GPU, unless `options` keep such jobs. */
bool sacct_jobs_finish(sacct_jobs *self, const workload_options *options, notes *remarks,
                       error *err);

#endif
