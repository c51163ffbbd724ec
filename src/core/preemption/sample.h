/* A sample of the runs that a job may take. Up to a limit (search_limits.h) it is all of them; the
 * more there are beyond that, the more searches there are too, and the fewer runs each looks at. It
 * is drawn zone by zone, since victims must lie together to be of use. Successive samples begin at
 * successive zones. */
#ifndef METE_CORE_PREEMPTION_SAMPLE_H
#define METE_CORE_PREEMPTION_SAMPLE_H

#include "core/preemption/rules.h"

bool sample_is_everything(const core *self);

/* Unless `reserved` is NULL, the zones are those that it touches. */
void sample_victims(const preemptor *taker, const placement *reserved, victim_search *search);

#endif
