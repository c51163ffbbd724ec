/* Finds an elastic job a wider place, and the part of it that is to be its protected low end. */
#ifndef METE_CORE_WIDENING_H
#define METE_CORE_WIDENING_H

#include "core/state.h"

typedef struct {
    placement whole, low_end, surplus;
} widening;

void widening_free(widening *self);

/* The widest place, of more than `least` GPUs and at most `most`, that the job could have in
 * exchange for what it holds. If it is narrower than the job's last, it is on the same nodes. */
bool widening_find(core *self, const flex *stay, int least, int most, widening *found);

/* Divides `found->whole`. `claims`, which may be NULL, bind a low end that has to move. */
bool widening_divide(core *self, job_id id, const timeline *claims, widening *found);

#endif
