/* Whether emptying nodes with no time on it is getting anywhere.
 *
 * Without limits, one run that lasts for weeks can keep all the other reserved nodes idle. Such a
 * drain is called off, and the job tries again later. Its last try is never called off, nor is
 * that of a job which cannot start in any other way. */
#ifndef METE_CORE_POLICIES_METE_DRAIN_PROGRESS_H
#define METE_CORE_POLICIES_METE_DRAIN_PROGRESS_H

#include "core/state/state.h"

typedef struct {
    int most_idle;         /* of the reserved GPUs */
    instant progressed_at; /* when that last rose */
    double patience;       /* the time of the whole pool that may be lost with no progress */
} drain_progress;

drain_progress drain_begin(const core *scheduler, job_id id);

/* Notes any progress. The job must have a reservation. */
bool drain_has_stalled(drain_progress *self, const core *scheduler, job_id id);

#endif
