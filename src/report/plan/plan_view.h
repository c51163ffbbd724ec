/* The results of `mete plan`, and the words that all of its outputs use for them. */
#ifndef METE_REPORT_PLAN_PLAN_VIEW_H
#define METE_REPORT_PLAN_PLAN_VIEW_H

#include "base/notation/quantity.h"
#include "base/notation/time_text.h"
#include "base/text.h"
#include "methods/planner/plan_scores.h"

typedef struct {
    const char *policy;
    horizon_plan plan;
    plan_scores scores;
} scored_plan;

typedef struct {
    const char *source; /* the name of the problem's file */
    const horizon *problem;
    ARRAY(scored_plan) plans; /* FIFO's first; the last is the one that was asked for */
    double upper_bound;
} plan_view;

/* Scores a plan, and takes it over. */
void plan_view_add(plan_view *self, const char *policy, horizon_plan plan);
void plan_view_free(plan_view *self);

/* How far a plan is below the bound, as a part of the larger of the two in size. */
double plan_view_gap(const plan_view *self, const scored_plan *which);

typedef enum {
    PLAN_ROW_VALUE,
    PLAN_ROW_GAP,
    PLAN_ROW_OCCUPANCY,
    PLAN_ROW_FINISHED,
    PLAN_ROW_LEFT_OUT,
    PLAN_ROW_UNMET,
    PLAN_ROW_IDLE,
    PLAN_ROWS
} plan_row;

/* The table in which plans are compared. */
const char *plan_row_label(plan_row row);
number_label plan_row_cell(const plan_view *self, const scored_plan *which, plan_row row);

/* Appends a sentence or two on the gain over FIFO, and on the bound. */
void plan_view_summarise(const plan_view *self, text *out);

/* So many steps as a time: "1h30m", or "0". */
time_label plan_time_label(const plan_view *self, int steps);

typedef enum { PLAN_IN_STEPS, PLAN_IN_TIME } plan_unit;

/* Appends why a plan leaves this job out. */
void plan_view_explain(const plan_view *self, const scored_plan *which, int owner, plan_unit unit,
                       text *out);

/* Where and when a job runs, as "4-7" or "4"; "-" if it does not. Scattered GPUs are "4 from 2". */
number_label plan_gpus_label(const plan_view *self, const scored_plan *which, int owner);
number_label plan_steps_label(const scored_plan *which, int owner);

#endif
