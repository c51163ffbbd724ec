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

/* Whether a plan would help the next pass: only if there is a choice, and at most every half hour
 * unless a job is announced. If so the driver should make one, which takes up to a millisecond, and
 * apply it as an event. The caller frees the plan. */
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

/* Whether the last pass could not find GPUs for every replica. */
bool core_lacks_replicas(const core *self);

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

/* The longest time limit, and apart from that the longest minimum runtime, with which a waiting job
 * could use the GPUs that are free now although they are claimed for later. Each is 0 if there is
 * none. */
typedef struct {
    duration time_limit, min_runtime;
} valley_terms;

valley_terms core_valley_terms(const core *self, job_id id, instant now);

/* When a job will start if only the announced ones arrive and every run lasts to its limit; or
 * NEVER if that is not found within a bounded number of passes. It runs a copy of the core forward.
 */
instant core_forecast(const core *self, job_id id, instant now);

/* The same for a job that the core would know of after this EVENT_ANNOUNCED. */
instant core_forecast_arrival(const core *self, const event *announced, instant now);

/* Visits the starts of that same future in their order, until `visit` returns false or the passes
 * run out. When only runs with no limit are left, it ends them and goes on, so the starts after
 * that have an order but are `at` NEVER. */
typedef bool start_visitor(void *context, job_id id, instant at);
void core_forecast_starts(const core *self, instant now, start_visitor *visit, void *context);

/* The coming day as the scheduler means to spend it: the same future, but each job takes as long as
 * a plan allows for it, which is a prediction if it has no limit. */
typedef struct {
    job_id job;
    int service; /* of a replica; else NONE */
    int priority, gpus;
    instant from, until; /* it may be under way, and may last beyond the day */
    bool stopped;        /* before it has finished */
} planned_run;

/* A job that has yet to start, at the low end of its range. */
typedef struct {
    job_id job;
    int priority, gpus;
    instant ready; /* since when it waits, or its begin time */
    duration length;
} planned_work;

typedef struct {
    instant from, until;     /* less than a day, if the passes ran out */
    ARRAY(planned_run) runs; /* the present ones, and then in order of start */
    int running;             /* how many are present */
    ARRAY(planned_work) work;
} day_plan;

day_plan core_day_plan(const core *self, instant now);
void day_plan_free(day_plan *self);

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
