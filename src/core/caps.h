/* Hard limits on the GPUs that an account, or one of its users, may hold at once. */
#ifndef METE_CORE_CAPS_H
#define METE_CORE_CAPS_H

#include "core/state.h"

enum { EVERY_USER = -2 };

/* One cap over a job, and by how many GPUs starting the job would exceed it. */
typedef struct {
    account_id account;
    int user; /* or EVERY_USER */
    int excess;
} cap_breach;

/* Which GPUs to count. Those that jobs hold and are not giving up always count. */
typedef enum {
    COUNT_NOW,   /* also those of stopping runs, and those being freed for other jobs */
    COUNT_AFTER, /* as things will be once the present evictions are over */
} cap_count;

/* Must see each job as it is submitted. Until one falls under a cap, the rest costs nothing. */
void caps_meet(core *self, const job_request *request);

/* Equal for jobs that fall under the same caps. */
int64_t caps_tag(const core *self, const job_request *request);

/* Adds `change`, whose user is ignored, to each cap over a job. */
void caps_add(core *self, const job_request *request, cap_tally change);

/* The innermost cap that the job would exceed. Its excess is 0 if there is none. */
cap_breach caps_breach(core *self, const job_request *request, cap_count count);

bool caps_cover(const core *self, cap_breach breach, const job_request *request);

/* For the rest of the pass, lets no other job in under a cap. */
void caps_bar(core *self, cap_breach breach);

#endif
