/* The scheduler: a state machine that turns events into decisions.
 *
 * A driver applies the events that have happened, then asks for a pass, and asks again by the time
 * that the pass names. The core reads no clock and does no I/O, so the same events give the same
 * decisions. This file and the three that it includes from protocol/ are the whole interface. */
#ifndef METE_CORE_CORE_H
#define METE_CORE_CORE_H

#include "base/text.h"
#include "core/protocol/decision.h"
#include "core/protocol/event.h"
#include "core/protocol/request.h"
#include "methods/placement/shape_table.h"
#include "model/job_terms.h"

typedef struct core core;

/* The rows of the table in core.c. */
typedef enum { POLICY_FIFO, POLICY_BACKFILL, POLICY_SLURM, POLICY_METE, POLICIES } policy;

const char *policy_name(policy rules);

/* Whether the site is so large that the policy limits its searches. See state/search_limits.h. */
bool policy_limits_searches(policy rules, const cluster *site);

/* `site` must outlive the core. Its tree may gain accounts, but nothing else in it may change: new
 * nodes or terms get a new core, rebuilt from events. */
core *core_create(const cluster *site, policy rules, instant now);

/* The copy shares only the site and the shapes with its original. */
core *core_copy(const core *self);
void core_destroy(core *self);

/* ---- Driving ---- */

/* Applies an event. Time never runs backwards. Returns the run's id for an accepted start. */
run_id core_apply(core *self, const event *what, instant now);

/* Decides what should happen now. The result lasts until the next pass. */
const pass_result *core_pass(core *self, instant now);

/* Whether a plan would help the next pass: at most every half hour, and only if there is a choice.
 * If so the driver should make one, which takes about a millisecond, and apply it as an event. It
 * is only advice. The caller frees the plan. */
bool core_wants_plan(const core *self, instant now);
job_plan core_make_plan(const core *self, instant now);

/* All three steps, for a driver that has nothing to do between them. Says whether it planned. */
bool core_replan_if_wanted(core *self, instant now);

/* The request for a job. The driver adds its own numbers for the user and the class, and the
 * job's past. */
job_request core_job_request(const job_spec *asked, const job_terms *terms, const shape *needs);

/* The request for a replica of the site's service with this index. */
job_request core_replica_request(const cluster *site, int index, const shape *replica);

/* ---- Questions, which change no decision ---- */

/* How many replicas a service should have at a time that is not past. */
int core_replicas_wanted(const core *self, int service_index, instant when);

int core_waiting_jobs(const core *self);

/* Why a job was left waiting by the last pass. */
wait_reason core_why(const core *self, job_id id);

/* The reason as words to follow "it waits because". */
const char *wait_reason_phrase(wait_reason reason);

/* False unless the job is in the queue, under a policy that has more of an order than arrival. */
bool core_order_facts(const core *self, job_id id, order_facts *found);

/* What a waiting job needs in all, and what is free on the open nodes that it may use. */
typedef enum { NEED_GPUS, NEED_CPUS, NEED_MEMORY, NEEDS } need_kind;

typedef struct {
    int64_t needed[NEEDS], free[NEEDS];
} job_supply;

job_supply core_supply(const core *self, job_id id);

/* If only block rules keep a waiting job from the nodes that are free, appends a sentence that says
 * so and names a request that would start, and returns true. */
bool core_advise(const core *self, job_id id, text *advice);

/* When a waiting job will start if nothing else arrives and every run lasts to its limit; or NEVER
 * if that is not found within a bounded number of passes. It runs a copy of the core forward. */
instant core_forecast(const core *self, job_id id, instant now);

/* The same for a job whose EVENT_SUBMITTED will come at `arrives`. */
instant core_forecast_arrival(const core *self, const event *submitted, instant arrives,
                              instant now);

/* Visits the starts of that same future in their order, until `visit` returns false or the passes
 * run out. When only runs with no limit are left, it ends them and goes on, so the starts after
 * that have an order but are `at` NEVER. */
typedef bool start_visitor(void *context, job_id id, instant at);
void core_forecast_starts(const core *self, instant now, start_visitor *visit, void *context);

/* What an account has used in the window, with all below it, in weight times milliseconds. Asking
 * moves the core's present to `now`. */
typedef struct {
    int64_t allocated_time, unallocated_time;
} account_usage;

account_usage core_usage(core *self, account_id which, instant now);

/* What the core holds of a run that it has started or been told of. */
typedef struct {
    instant protected_until; /* may be past, or NEVER */
    int64_t weight; /* that is charged, at its rate; an exclusive job pays for whole blocks */
    int64_t
        surplus_weight; /* of what an elastic job holds above its low end, as unallocated time */
} run_terms;

/* False if the run has gone, or is external. */
bool core_run_terms(const core *self, run_id id, run_terms *found);

/* The weight of a run on `where` that has no surplus, before its job's charge rate, for a driver
 * that has no core to ask. */
int64_t core_run_weight(const cluster *site, block_rules rules, const placement *where);

/* What has been learned of some elastic jobs, or NULL. It lasts until the next event or pass. */
const speedup_model *core_speedup_model(const core *self, speedup_key key);

#endif
