/* What a site grants a job: its spec with the site's defaults and caps applied. A replay and the
 * daemon both come here, and then make the core's request with shapes_job_request() and
 * core_job_request(). The verifier works the same terms out for itself. */
#ifndef METE_MODEL_JOB_TERMS_H
#define METE_MODEL_JOB_TERMS_H

#include "model/job_spec.h"

typedef struct {
    account_id account; /* the leaf that pays */
    bool resumable;
    bool on_part;                     /* its one GPU is a part of a split one */
    duration time_limit, min_runtime; /* each may be FOREVER */
    duration grace;
    int priority;
    int charge_rate;        /* for each GPU that it holds; FULL_RATE is the GPU's own weight */
    name_id qos, partition; /* in the site's `qos` and `partition_names`; each may be NONE */
} job_terms;

/* A QOS that the site lacks changes nothing. */
job_terms job_terms_grant(const cluster *site, const job_spec *asked, account_id payer);

/* What those come to once an allocation over the job's account has ended. */
job_terms job_terms_unallocated(job_terms granted);

#endif
