/* This machine's GPUs: which run holds each, and who else is using it. */
#ifndef METE_ENGINES_LOCAL_GPU_BOARD_H
#define METE_ENGINES_LOCAL_GPU_BOARD_H

#include "base/text.h"
#include "engines/engine.h"
#include "engines/local/nvml.h"

typedef struct {
    int64_t run;      /* 0 if the GPU is free */
    pid_t supervisor; /* of that run; 0 until it is known */
} gpu_holder;

typedef struct {
    nvml *hardware; /* NULL if the GPUs are only declared */
    int count;      /* found or declared; NONE if neither */
    error why_none;
    gpu_statuses statuses; /* of the GPUs that the site uses */
    ARRAY(gpu_holder) holders;
    duration read_at; /* since boot */
    bool changed;     /* some GPU's `blocked` has; the owner clears it */
} gpu_board;

/* Looks for hardware, if `declared` is NONE. */
void gpu_board_init(gpu_board *self, int declared);
void gpu_board_free(gpu_board *self);

/* As an engine's `describe`. */
bool gpu_board_describe(gpu_board *self, cluster *site, error *err);

/* Reads the hardware, unless the last reading is younger than `age`. */
void gpu_board_refresh(gpu_board *self, duration age);

/* As an engine's `choose`. */
bool gpu_board_choose(gpu_board *self, const cluster *site, const placement *where, engine_run *run,
                      error *err);

void gpu_board_hold(gpu_board *self, const engine_run *run, pid_t supervisor);
void gpu_board_release(gpu_board *self, int64_t run);

/* Appends the UUIDs of a run's GPUs, between commas; nothing if they are only declared. */
void gpu_board_uuids(const gpu_board *self, int64_t run, text *out);

#endif
