/* What must hold of a workload, whatever format it was read from. */
#ifndef METE_FUZZ_WORKLOADS_H
#define METE_FUZZ_WORKLOADS_H

#include "formats/workload_file.h"
#include "fuzz/support/sample.h"

/* Reads `source`. If that succeeds, each job must be as model/workload.h says, and must come back
 * unchanged from mete's own CSV. */
void check_workload(input *source, workload_options options);

#endif
