/* The inside of the preemption module, shared by the files of this folder alone. */
#ifndef METE_CORE_PREEMPTION_STATE_H
#define METE_CORE_PREEMPTION_STATE_H

#include "core/state/state.h"

/* What a preemptor may take of one account's runs of one kind. */
typedef struct {
    int64_t assessment;     /* the one for which this was worked out */
    int top_priority;       /* runs of this priority or lower; 0 for none */
    bool same_user;         /* and only those of its own user */
    instant started_before; /* and only runs that are this old */
    account_id branch;      /* whose allowance limits it, or NONE */
    int64_t allowance;      /* a weight */
} permission;

typedef struct {
    permission over[TIME_KINDS];
} account_permissions;

struct preemption {
    int64_t assessments, listings; /* how many have been begun; the first also varies each sample */
    int next_zone;                 /* where the next sample begins */

    /* Caches. An entry counts only while it bears the number of the latest assessment or listing.
     */
    ARRAY(account_permissions) permissions; /* by account */
    ARRAY(int64_t) listed_in;               /* by run */
    int64_t backlog_assessment;
    instant backlog_since;
};

#endif
