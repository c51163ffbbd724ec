/* When to look through the queue for new holders of reservations. That takes time in step with the
 * queue's length, so the longer it is, the further apart such reviews are. */
#ifndef METE_CORE_POLICIES_METE_REVIEW_PACE_H
#define METE_CORE_POLICIES_METE_REVIEW_PACE_H

#include "core/state/state.h"

/* Whether a review is due now. If so, it sets the time of the next. */
bool review_is_due(instant *review_at, core *scheduler);

/* Whether a time has come. If not, there will be a review by then. */
bool review_has_come(instant *review_at, core *scheduler, instant when);

#endif
