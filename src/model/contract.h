/* The site's terms for sharing: the runtime contract, the fair-share window, debugging headroom. */
#ifndef METE_MODEL_CONTRACT_H
#define METE_MODEL_CONTRACT_H

#include <stdbool.h>

#include "base/instant.h"

typedef struct {
    duration max_min_runtime;     /* FOREVER unless stated */
    duration default_min_runtime; /* FOREVER unless stated; still capped by the above */
    bool default_resumable;
    bool states_grace;
    duration grace;        /* from the signal to the kill; 0 unless stated */
    duration restart_cost; /* spent without progress by each run after a job's first; likewise */
} contract;

typedef struct {
    duration window;  /* usage is summed over this long; 7 days unless stated */
    duration overdue; /* a wait this long earns a firm reservation; 24 hours unless stated */
} fair_share;

/* GPUs kept for jobs with a short time limit. */
typedef struct {
    int gpus; /* 0 for none */
    duration max_time;
} debug_headroom;

#endif
