/* The scores of `mete plan` for the daemon's coming day, on counts of GPUs. */
#ifndef METE_DAEMON_API_DAY_SCORES_H
#define METE_DAEMON_API_DAY_SCORES_H

#include "core/core.h"

#define DAY_STEP (30 * MINUTE)

/* Amounts are in GPU-steps. */
typedef struct {
    double value, useful, unmet, held_idle;
    int jobs_finished, jobs_left_out;
} day_score;

typedef struct {
    const cluster *site;
    const core *scheduler;
    day_plan plan;
    int steps; /* the last may be cut short */
} coming_day;

/* The part of a job's run that lies within the day. */
day_score day_score_run(const coming_day *day, planned_run which);

/* A service is judged by what it holds at the middle of each step, which is appended to `held`. */
day_score day_score_service(const coming_day *day, int index, int_array *held);

/* The same jobs by arrival, beside services that reserve their peaks. It knows no nodes or caps. */
day_score day_score_fifo(const coming_day *day);

/* No plan is worth more: each GPU goes to the highest priority that has work, as if that could be
 * cut up at will. */
double day_upper_bound(const coming_day *day);

void day_score_add(day_score *self, day_score other);

#endif
