/* A plan that can be changed in place: where each job and each lease lies on the grid. */
#ifndef METE_METHODS_PLANNER_PLAN_LAYOUT_H
#define METE_METHODS_PLANNER_PLAN_LAYOUT_H

#include "methods/planner/plan_grid.h"
#include "methods/planner/plan_leases.h"

typedef struct {
    holding block; /* its width is 0 if the job is out */
    double value;
} job_place;

typedef struct {
    const horizon *problem;
    plan_grid base; /* the running jobs and the leases */
    plan_grid grid; /* and the other jobs too */
    turn_order leases;
    ARRAY(job_place) jobs; /* those that wait, and fit somewhere */
    int jobs_out;
    double jobs_value, services_value; /* the caller keeps the second */
} layout;

/* With no leases or waiting jobs yet. */
layout layout_make(const horizon *problem);
void layout_free(layout *self);
void layout_assign(layout *self, const layout *other);

static inline double layout_value(const layout *self)
{
    return self->jobs_value + self->services_value;
}

/* The job must be out, and the block free. */
void layout_put(layout *self, job_place *which, holding block);

/* The first does nothing to a job that is out. The second takes out all that touch a block. */
void layout_take_out(layout *self, job_place *which);
void layout_clear(layout *self, holding block);

/* Moves each job to an earlier start on its own GPUs, as far as they are free. */
void layout_close_gaps(layout *self);

/* Takes the leases that touch a block off the grids, and appends their indexes. */
void layout_lift_leases(layout *self, holding block, int_array *lifted);
void layout_lift_lease(layout *self, const plan_turn *lease);

/* Puts a lease on the grids. If it `stays`, it keeps its GPU if no other lease has that. Otherwise
 * it takes a free one, or else the nearest to `fallback` that only jobs have, and they are taken
 * out. False if there is none, and then the layout is of no more use. */
bool layout_settle_lease(layout *self, plan_turn *lease, bool stays, int fallback);

/* With the running jobs. */
horizon_plan layout_plan(const layout *self);

#endif
