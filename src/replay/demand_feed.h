/* Tells the core, step by step, the demand that really comes to services whose forecast is wrong.
 */
#ifndef METE_REPLAY_DEMAND_FEED_H
#define METE_REPLAY_DEMAND_FEED_H

#include "core/core.h"

/* Applies the corrections for the steps that begin `now` or, at the `beginning` of the replay, hold
 * it. Returns when the next is due, or NEVER. */
instant demand_feed_apply(const cluster *site, core *scheduler, instant now, bool beginning);

#endif
