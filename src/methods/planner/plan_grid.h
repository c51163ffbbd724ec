/* Which GPUs are taken at which steps of a horizon, as bit masks, and earliest fit on them. */
#ifndef METE_METHODS_PLANNER_PLAN_GRID_H
#define METE_METHODS_PLANNER_PLAN_GRID_H

#include "model/horizon.h"

typedef struct {
    int gpus, steps;
    uint64_t *taken; /* at [word * steps + step]; bits past the last GPU are set */
    int *room;       /* by step: the GPUs that are neither taken nor promised */
    int64_t effort;  /* counts the masks read and written */
} plan_grid;

/* A grid on which only the running jobs stand. */
plan_grid plan_grid_make(const horizon *problem);
void plan_grid_free(plan_grid *self);

/* Makes a grid of the same problem equal to `other`, but for its effort. */
void plan_grid_assign(plan_grid *self, const plan_grid *other);

/* Marks an aligned block as taken. The first leaves `room` alone, for GPUs that were promised. */
void plan_grid_mark(plan_grid *self, holding block);
void plan_grid_take(plan_grid *self, holding block);

/* The reverse of taking it. */
void plan_grid_give(plan_grid *self, holding block);

bool plan_grid_is_free(plan_grid *self, holding block);

/* Moves `block` to the earliest start, from its own, at which it has room on free aligned GPUs and
 * ends inside the horizon. Of those it takes the nearest at or below its own GPU, or else the
 * nearest above. Returns false, and changes nothing, if there is none. */
bool plan_grid_fit(plan_grid *self, holding *block);

/* The same choice of one GPU, for steps that cannot move and whose room was promised. */
bool plan_grid_fit_promised(plan_grid *self, holding *block);

#endif
