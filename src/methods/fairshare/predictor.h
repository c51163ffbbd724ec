/* Predicts how long a job will run from how long its user's last ones did, after Tsafrir, Etsion
 * and Feitelson ("Backfilling using system-generated predictions", 2007).
 *
 * Jobs are of one kind if they have the same account, user and GPUs, and limits of the same class.
 * A kind of which none has ended yet borrows from all of its user's jobs. A prediction only orders
 * jobs and chooses among nodes. It never stops a job, and no reservation relies on it. */
#ifndef METE_METHODS_FAIRSHARE_PREDICTOR_H
#define METE_METHODS_FAIRSHARE_PREDICTOR_H

#include "base/instant.h"
#include "base/int_map.h"

typedef struct {
    int account, user;
    int gpus;
    duration time_limit; /* may be FOREVER */
} job_traits;

typedef struct {
    duration recent; /* a mean in which the last run counts for half; 0 before the first */
    int user;        /* an index into `by_user` */
} kind_history;

/* A zeroed one is ready. */
typedef struct {
    int_map users, kinds;
    ARRAY(duration) by_user; /* like `recent` */
    ARRAY(kind_history) by_kind;
} predictor;

void predictor_unshare(predictor *self);
void predictor_free(predictor *self);

/* Limits within a factor of two, or so, are of one class. It is a small number. */
int time_limit_class(duration limit);

/* The number of a job's kind, for the two calls below. */
int predictor_kind(predictor *self, job_traits traits);

/* Records that a job ended after running for this long in all. */
void predictor_learn(predictor *self, int kind, duration length);

/* At least a second, and otherwise no more than the limit. */
duration predictor_length(const predictor *self, int kind, duration time_limit);

#endif
