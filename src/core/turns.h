/* One round of the waiting jobs. Budgets say whose turn it is, the queue says which of that
 * account's jobs goes next, and that job gets free GPUs, or victims, or a reservation. */
#ifndef METE_CORE_TURNS_H
#define METE_CORE_TURNS_H

#include "core/state.h"

typedef struct {
    core *core;
    bool anyone_blocked;
    duration shortest_protection; /* among the jobs left waiting */
} turns;

/* Brings the accounts' standings up to date, and puts every waiting job on offer. */
turns turns_begin(core *self);

/* Serves the jobs that have earned a place before all others. */
void turns_serve_foremost(turns *round);

/* Serves the accounts in order, ranking them again after every start so that bursts interleave. */
void turns_serve(turns *round, time_kind kind);

#endif
