/* The controller tried on a table of demand, and the estimator on a history. */
#ifndef METE_REPLAY_TARGETS_TARGET_TRIALS_H
#define METE_REPLAY_TARGETS_TARGET_TRIALS_H

#include "methods/targets/controller.h"
#include "methods/targets/domain_figures.h"
#include "replay/experiment.h"

/* What one job asked of its domain. */
typedef struct {
    name_id domain;
    double gpus;
    instant from, until; /* when it would have held them, had it not waited */
    duration run_time;
} domain_job;

/* A history whose jobs have each been given to a domain of the target. */
typedef struct {
    ARRAY(domain_job) jobs;
    instant begin, last_submit;
    int domains;
} domain_history;

/* A job that never started asks for its GPUs for as long as it waited. Every account of the
 * experiment must be in one of `domains`. The caller frees the jobs. */
domain_history domain_history_of(const experiment *setting, const name_table *domains);

/* ---- The controller ---- */

/* Fills the empty `into` with the mean GPUs that each domain would hold in each window, from the
 * beginning to the last submission, if no job waited. Fails if the table would be too large. */
bool demand_of_history(const domain_history *jobs, duration window, demand_table *into, error *err);

/* Some neighbouring windows. */
typedef struct {
    int first, count;
} window_range;

/* Makes one domain ask for `factor` times as much. */
void demand_inflate(demand_table *self, name_id domain, window_range when, double factor);

typedef struct {
    const domain_shares *target;
    const double *start; /* the recent shares before the first window */
    double capacity, kappa;
} control_terms;

/* The controller's grants, by window and then domain like the demand. The caller frees them. */
double_array control_run(const control_terms *terms, const double_array *demand);

typedef struct {
    deviation controlled, uncontrolled;
    double lowest_mae; /* that any grants could have which leave no wanted GPU idle */
    double utilization, uncontrolled_utilization;
    double_array demand_share, share; /* by domain: means over the windows that have demand */
} control_scores;

control_scores control_score(const control_terms *terms, const double_array *demand,
                             const double_array *grants, window_range when);
void control_scores_free(control_scores *self);

/* ---- The estimator ---- */

enum { TRAINING_WEEKS = 4 };

typedef enum { BY_ESTIMATOR, BY_DEMAND, BY_EQUAL_SHARES, SHARE_RULES } share_rule;

/* One week, scored with the alpha of those before it. */
typedef struct {
    int week; /* from 0, which begins with the history */
    double alpha;
    deviation errors[SHARE_RULES];
} fit_fold;

typedef struct {
    ARRAY(fit_fold) folds;
    deviation errors[SHARE_RULES]; /* over all the folds */

    /* From the whole history. */
    double alpha;
    double_array estimate, demand_share;
} fit_result;

/* Weeks without GPU time are passed over. Some job must have GPUs. */
fit_result fit_run(const domain_history *jobs, const double *target);
void fit_result_free(fit_result *self);

#endif
