/* The problem that `mete plan` solves, and a plan for it: who holds which GPU at which step. */
#ifndef METE_MODEL_HORIZON_H
#define METE_MODEL_HORIZON_H

#include <stdbool.h>
#include <stdint.h>

#include "base/instant.h"
#include "base/names.h"

enum {
    MAX_PLAN_GPUS = 1 << 17,
    MAX_PLAN_STEPS = 10000,
    MAX_PLAN_CELLS = 1 << 25,
    MAX_PLAN_WORK = 1000000000,
};

#define DEFAULT_SHORTFALL_PENALTY 5

/* It runs without interruption on one aligned block, and ends inside the horizon. */
typedef struct {
    double priority;
    int arrival;
    int work;              /* in GPU-steps; for a running job, what remains */
    int narrowest, widest; /* powers of two; for a running job, how many GPUs it has */
    int_array running_on;  /* if there are any, it stays on them and may run past the horizon */
} horizon_job;

/* It may hold any GPUs, up to its peak. */
typedef struct {
    double priority;
    int max_swap;     /* the most GPUs gained plus lost between two steps */
    int_array demand; /* by step */
    int peak;
    bool running;         /* if not, it may hold anything at step 0 */
    int_array running_on; /* before step 0; at most `max_swap` above its peak */
} horizon_service;

/* Whatever holds GPUs is an owner. Owners are numbered services first, then jobs. */
typedef struct {
    int gpus, steps;
    duration step; /* only for showing */
    double shortfall_penalty;
    double *worth_until; /* by step, and one more: the sum of the discounts of the steps before */
    ARRAY(horizon_service) services;
    ARRAY(horizon_job) jobs;
    name_table names; /* by owner */
} horizon;

/* A problem with no services or jobs yet. */
horizon *horizon_create(int gpus, int steps, double discount);
void horizon_destroy(horizon *self);

static inline int horizon_owners(const horizon *self)
{
    return self->services.count + self->jobs.count;
}

/* The job that is this owner, or NULL for a service. */
static inline const horizon_job *horizon_job_of(const horizon *self, int owner)
{
    return owner < self->services.count ? NULL : &self->jobs.items[owner - self->services.count];
}

/* How many steps a job takes on `width` GPUs. */
static inline int horizon_length(const horizon_job *task, int width)
{
    return (task->work - 1) / width + 1;
}

/* What a GPU-step of priority 1 is worth at this step. */
static inline double horizon_discount(const horizon *self, int step)
{
    return self->worth_until[step + 1] - self->worth_until[step];
}

/* The value of the part of a job's run that lies inside the horizon. */
double horizon_job_value(const horizon *self, const horizon_job *task, int width, int start);

/* The value of a service that holds `held` GPUs at a step. It is below 0 if much is unmet. */
static inline double horizon_service_value(const horizon *self, const horizon_service *server,
                                           int step, int held)
{
    int demand = server->demand.items[step];
    int served = held < demand ? held : demand;
    return server->priority * horizon_discount(self, step) *
           (served - self->shortfall_penalty * (demand - served));
}

/* One owner's hold on neighbouring GPUs, from `start` until before `end`, inside the horizon. */
typedef struct {
    int owner;
    int gpu, width;
    int start, end;
} holding;

/* No two holdings overlap. A job that was waiting has one at most. */
typedef ARRAY(holding) horizon_plan;

/* Appends what the running jobs hold, which is part of every plan. */
void horizon_add_running(const horizon *self, horizon_plan *plan);

/* The owner of each cell, or NONE, at [step * gpus + gpu]. The caller frees it. */
int *horizon_cells(const horizon *self, const horizon_plan *plan);

#endif
