/* The parts of scores_measure() that have files of their own. */
#ifndef METE_REPLAY_SCORES_SCORE_PARTS_H
#define METE_REPLAY_SCORES_SCORE_PARTS_H

#include "replay/scores/scores.h"

/* Fills the owed, got and delivered figures of `into`, whose period and accounts are there. */
void owed_measure(const experiment *setting, const schedule *plan, const job_life *lives,
                  scores *into);

/* A time within one week, in which nothing changed for an account. The amounts are in GPUs, and
 * count only the work that budgets pay for. */
typedef struct {
    account_id account;
    instant from, until;
    double wanted, owed, held;
} owed_span;

typedef struct {
    void (*take)(void *context, owed_span span);
    void *context;
} owed_observer;

/* Tells the observer of every span behind those figures in `of`. */
void owed_follow(const experiment *setting, const schedule *plan, const job_life *lives,
                 const scores *of, owed_observer observer);

/* The schedule's value. Work is counted at a job's narrowest width, so GPUs that add no speed add
 * no value. */
double value_measure(const experiment *setting, const schedule *plan, const job_life *lives);

/* Fills the figures of `into` that concern targets, if the site has any. Windows count from the
 * beginning of its period, and those in which nothing ran are left out. */
void share_error_measure(const experiment *setting, const schedule *plan, const job_life *lives,
                         scores *into);

/* Whether a stretch, which has its placement, crosses more racks' edges than block rules allow. */
bool stretch_is_split(const experiment *setting, const schedule *plan, const stretch *row);

/* Sets `split_jobs`, which does not apply to a cluster with no topology, or to a schedule with no
 * placements. */
void racks_measure(const experiment *setting, const schedule *plan, scores *into);

/* Sets `idle`, given the period and the occupancy. */
void idle_measure(const experiment *setting, const schedule *plan, const job_life *lives,
                  scores *into);

#endif
