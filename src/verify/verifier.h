/* Checks a schedule against its workload and its cluster. It shares no scheduling code with the
 * core, so that a mistake made there is not made again here. docs/reference/results.md lists the
 * rules. */
#ifndef METE_VERIFY_VERIFIER_H
#define METE_VERIFY_VERIFIER_H

#include "formats/schedule/schedule_faults.h"
#include "model/schedule.h"
#include "replay/experiment.h"

typedef struct {
    fault_list faults;
    int never_fit; /* jobs left waiting that the cluster could not hold; they are no fault */
} verify_result;

/* Stretches and their spans may be in any order, and may name GPUs that do not exist. Their job and
 * node numbers must be valid. */
verify_result verify_schedule(const experiment *setting, const schedule *plan);
void verify_result_free(verify_result *self);

#endif
