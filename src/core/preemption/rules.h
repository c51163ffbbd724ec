/* The preemption rules: which runs a waiting job may take, and what taking each would cost.
 *
 * Nobody takes a run that is still protected. Beyond that:
 *
 * - an allocated job may take any unallocated run;
 * - a replica, and an overdue job, may take any run;
 * - within an account, a job may take its own user's runs of a lower priority, and a colleague's
 *   too if a manager set its priority;
 * - between accounts, the ranking says how much an allocated job may take, and an unallocated one
 *   takes only resumable runs that even out their holdings;
 * - a job that reserves nodes because its account is owed GPUs may take any other account's run,
 *   unless the site has its own wait for overdue jobs;
 * - the holder of a reservation may take the runs that backfilled it;
 * - anyone may take what an elastic job holds above its low end. */
#ifndef METE_CORE_PREEMPTION_RULES_H
#define METE_CORE_PREEMPTION_RULES_H

#include "core/state/state.h"
#include "methods/placement/victims.h"

struct preemption *preemption_create(void);
struct preemption *preemption_copy(const struct preemption *self);
void preemption_destroy(struct preemption *self);

/* A job whose permissions are being worked out. It holds until anything starts or stops, or until
 * the next is assessed. */
typedef struct {
    core *core;
    job_id id;
    const job *job;
} preemptor;

preemptor preemptor_assess(core *self, job_id id);

/* Whether it may take the run once that is preemptible, as the accounts stand now. */
bool preemptor_may_take(const preemptor *self, const run *which);

/* Whether it could take any run of an account. It does not look at one. */
bool preemptor_may_take_from(const preemptor *self, account_id other, time_kind kind);

/* For two jobs of one account and kind: whether the first may take every run there that the second
 * may. It errs towards no. */
bool preemption_rights_cover(const core *self, const job *first, const job *second);

/* At most how many GPUs it may take now. This is cheap, and spares most searches. */
int preemptor_reach(const preemptor *self);

/* The same for any allocated job of an account that has no reservation, with no look at a job. */
typedef struct {
    int gpus;           /* for a job of any priority */
    int own_gpus;       /* and these too, */
    int above_priority; /* for one whose priority is higher than this */
} account_reach;

account_reach preemption_account_reach(core *self, account_id payer);

/* Fills a search with the preemptible runs that it may take, each under the allowance that keeps
 * its account from being pushed far below its share. An allocated job that cannot start within the
 * allowances may exceed them. */
void preemptor_list_all(const preemptor *self, victim_search *search);

/* The same in two steps, for a sample: first elastic jobs' surpluses and the oldest runs of its own
 * account, and then each preemptible run that the caller offers, if it may take that. */
void preemptor_list_nearest(const preemptor *self, victim_search *search);
void preemptor_offer(const preemptor *self, victim_search *search, int index);

#endif
