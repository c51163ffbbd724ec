/* How many GPUs each elastic job should have, and whether getting there is worth a restart. */
#ifndef METE_METHODS_SIZING_H
#define METE_METHODS_SIZING_H

#include "model/shape.h"
#include "model/speedup.h"

typedef enum {
    SIZED_RUNNING,    /* a change costs it a restart */
    SIZED_RESTARTING, /* it is about to start anyway */
    SIZED_FIXED,
} sized_state;

typedef struct {
    const shape *narrowest; /* its widths follow from this */
    int ceiling;            /* it is known not to fit above this */
    speedup curve;          /* as far as is known */
    duration work_left;     /* expected, on one GPU */
    int gpus;               /* that it holds */
    sized_state state;
    int aim; /* the result */
} sized_job;

typedef ARRAY(sized_job) sized_jobs;

/* Sets every `aim`, using what the jobs hold and `spare_gpus` more, which may be below zero. */
void sizing_decide(sized_jobs *jobs, int spare_gpus, duration restart_cost);

#endif
