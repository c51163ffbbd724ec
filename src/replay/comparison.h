/* One experiment's results under several policies: what the table, JSON and the report show. */
#ifndef METE_REPLAY_COMPARISON_H
#define METE_REPLAY_COMPARISON_H

#include "replay/scores.h"

typedef struct {
    const char *name; /* a policy's; "block" or "tree"; or "recorded", with no placements */
    schedule plan;
    scores scores;
} contender;

typedef struct {
    const experiment *setting;
    ARRAY(contender) contenders; /* "recorded" first if it is there; then as the user listed them */
} comparison;

/* Scores a schedule, takes it over, and adds it under a name that outlives the comparison. */
void comparison_add(comparison *self, const char *name, schedule plan);

/* Adds what really happened, if the history records when any job started. */
void comparison_add_recorded(comparison *self);

void comparison_free(comparison *self);

#endif
