/* The inside of the core, shared by the files of this folder alone.
 *
 * State is flat arrays linked by index, so that copying the core is plain copying. */
#ifndef METE_CORE_STATE_H
#define METE_CORE_STATE_H

#include "core/core.h"
#include "core/steering.h"
#include "methods/ledger.h"
#include "methods/queue.h"
#include "methods/ranking.h"
#include "methods/service_plan.h"
#include "methods/victims.h"

/* The two kinds of GPU time, which are queued, ranked and recorded apart. */
typedef enum { ALLOCATED, UNALLOCATED, TIME_KINDS } time_kind;

typedef enum {
    JOB_ABSENT,
    JOB_WAITING,  /* in the queue */
    JOB_RESTING,  /* backing off after a failed start */
    JOB_AWAITING, /* it has a claim on GPUs that are being freed for it */
    JOB_PLACED,   /* it has a run */
    JOB_STANDBY,  /* a replica that is not needed */
} job_state;

typedef struct {
    job_request request;
    job_state state;
    time_kind kind;
    int64_t serial; /* unlike its id, never used again */
    int run;        /* an index, while it is placed */
    int failed_starts;
    int advised_gpus;  /* the planner's width for a range, or 0 */
    int flex;          /* its index among the elastic jobs that have a run, or NONE */
    instant tenure;    /* when its present protection began */
    duration served;   /* in earlier runs that ended by a resize, which count against its limit */
    bool was_resized;  /* so its next run goes on under the same protection */
    bool width_is_set; /* it has a range, but has started and keeps the width that it had */
    bool withdrawn;
    bool has_lent;  /* some run may have started in its reservation */
    int64_t lender; /* the serial of the job in whose reservation it runs, or 0 */
} job;

typedef enum { RUN_UNUSED, RUN_STARTING, RUN_RUNNING, RUN_STOPPING } run_state;

typedef struct {
    run_id id;
    run_state state;
    job_id job;      /* NONE for a stranger's */
    placement where; /* all that it keeps from others */
    placement given; /* what its job uses, if that is less; else empty */
    int gpus;        /* that its job uses */
    int64_t weight;  /* of `where`: an exclusive job pays for its whole blocks */
    instant since;
    instant ends_by;         /* by its limit or its grace period; may be NEVER, or past */
    instant protected_until; /* may be NEVER */
    instant deadline;  /* for its confirmation, or its eviction from a drained node; or NEVER */
    bool exposed;      /* it is running, and its protection is over */
    bool surplus;      /* not a run to the driver: what an elastic job holds above its low end */
    int64_t listed_in; /* the last listing of candidates that has it */
    bool marked;       /* scratch for one search, which clears it */
} run;

typedef struct {
    maintenance_window window;
    placement where;
} closure;

/* GPUs that are being freed for a job. */
typedef struct {
    job_id job;
    placement where;
    instant due; /* a replica does not start before it is needed */
    instant lapses;
} eviction;

/* A job that could not start, and is owed a reservation before any other passes it. */
typedef struct {
    job_id job;
    bool firm; /* it holds nodes even if no time can be put on their being free */
} hopeful;

/* A reservation that a thrifty core keeps from pass to pass. */
typedef struct {
    job_id job;      /* or NONE */
    placement where; /* empty if no plan was found */
    period stay;
    instant granted_at, planned_at;
    instant search_at; /* for victims */
} kept_reservation;

enum { KEPT_FOR_OVERDUE, KEPT_FOR_FIRST, KEPT_RESERVATIONS };

typedef struct {
    int run;
    account_id account;
    time_kind kind;
    int gpus, portions; /* that it has in the zone */
} zone_run;

typedef struct {
    ARRAY(zone_run) runs; /* that are exposed */
    int gpus, unallocated_portions;
} zone;

/* A shape that could not be placed in one pass, for a stay as long as this or longer. */
typedef struct {
    const shape *shape;
    int64_t pass;
    period stay;
    wait_reason reason;
} misfit;

enum { REMEMBERED_MISFITS = 61 };

/* The reservations of one pass. Each is planned only when some other job could start. */
typedef struct {
    ARRAY(hopeful) hopefuls;
    int planned;   /* how many of them have been dealt with */
    job_id holder; /* of the one ordinary reservation, or NONE */
    instant due;
    placement where;
    int surplus; /* the GPUs that will be free beside it when it is due */
} reservations;

typedef enum {
    FLEX_LAUNCHING, /* it has its low end; the pass has yet to settle its width and start it */
    FLEX_STEADY,
    FLEX_RESIZING,
} flex_phase;

enum { NO_AIM = 0 };

typedef struct {
    int gpus; /* 0 if there has been none */
    name_id gpu_type;
    double throughput;
} progress_report;

/* An elastic job that has a run. That run holds its low end, which is protected and charged. */
typedef struct {
    job_id job;
    flex_phase phase;
    int surplus;        /* the run that holds the rest, or NONE */
    placement whole;    /* both together; while it is launching, where it ran last */
    int aim;            /* the width for which it is being resized, or NO_AIM */
    placement promised; /* where it is then to go, which no other elastic job may take */
    bool misplaced; /* the driver put it where it could not start again, so it is never resized */
    int study;      /* for its class on the GPUs that it has, or NONE until that is looked up */
    int ceiling;    /* the last review could not place it any wider */
    int setbacks;   /* how often in a row its surplus was taken back almost at once */
    instant grows_from;
    int moves;                                     /* that reviews have asked of it, */
    int64_t moves_epoch;                           /* since this epoch began */
    progress_report latest_report, earlier_report; /* at two different widths */
} flex;

/* When elastic jobs' widths were last reviewed, and with what result. */
typedef struct {
    bool stale;    /* something has happened since */
    instant next;  /* none is made before this */
    instant due;   /* one is needed by then, even if nothing happens */
    double level;  /* see sizing.h */
    int64_t epoch; /* counts the changes that resizing did not itself bring about */
} width_review;

typedef struct {
    lesson learned;
    name_id gpu_type;
    int next; /* of the same class, or NONE */
} study;

/* A time at which a service will need more replicas than at any time before. */
typedef struct {
    instant at;
    int service;
    int replicas; /* more */
} rise;

typedef struct {
    service_plan plan;
    int_array replicas; /* their job ids */
    instant review_at;  /* nothing need be done for it before then */
    bool ramping;       /* no pass has seen its replicas, which may all start at once */
    int64_t swap_step;  /* the step in which `swaps` replicas have come or gone */
    int swaps;
    ARRAY(rise) rises;
} service_state;

/* GPUs counted against one cap. */
typedef struct {
    int user;
    int held, stopping, awaited;
    int64_t barred_in_pass; /* an overdue job is waiting for room under this cap */
} cap_tally;

/* What the job under assessment may take of one account's runs of one kind. */
typedef struct {
    int64_t assessment;     /* the one that this belongs to */
    int top_priority;       /* runs of this priority or lower; 0 for none */
    instant started_before; /* and only runs that are this old */
    account_id branch;      /* whose allowance limits it, or NONE */
    int64_t allowance;
} right;

typedef struct {
    right taken[TIME_KINDS];
    ordered_set exposed[TIME_KINDS]; /* its exposed runs by age, each weighing its priority */
    int exposed_gpus[TIME_KINDS];
    int64_t unallocated_holding; /* a weight */
    ARRAY(cap_tally) caps;
    bool in_turn_order[TIME_KINDS];
    int64_t blocked_in_pass[TIME_KINDS];
    job_id thwarted;          /* its last job for which no victims could be found, */
    int64_t thwarted_in_pass; /* and when */
} account_state;

struct core {
    const cluster *site;
    policy rules;
    instant now;
    instant last_event;
    int64_t serials;
    int64_t passes;
    bool thrifty; /* see core/thrift.h */
    instant paused_until;

    ARRAY(node_state) node_states;
    int evicting_nodes;
    ARRAY(closure) maintenance;
    vacancy free;
    vacancy in_service; /* as if nothing ran, but for a baseline's replicas */
    int64_t weight_in_service;
    int64_t weight_off_budget; /* held by services that no account pays for */

    ARRAY(job) jobs;
    queue waiting;
    int64_t waiting_gpus;
    int widest_job; /* the most GPUs that any job so far could keep from others */
    int waiting_with_limit, waiting_with_range; /* the second are among the first */
    instant next_plan;
    ordered_forest resting_forest;
    ordered_set resting; /* by the end of the back-off */

    ARRAY(run) runs;
    int_array unused_runs;
    ordered_forest end_forest, protection_forest, deadline_forest;
    ordered_set by_end, by_protection, by_deadline; /* runs for which that time is not NEVER */
    int exposed_runs, stopping_runs;
    ARRAY(zone) zones; /* only if it is thrifty */
    int next_zone, unallocated_portions;
    int exposed_gpus;

    ARRAY(account_state) accounts;
    bool has_caps; /* over any job that has been submitted */
    ARRAY(standing) standings;
    ledger ledgers[TIME_KINDS];
    steering *steering;               /* may be NULL */
    int_array turn_order[TIME_KINDS]; /* accounts that may have waiting jobs */

    ARRAY(service_state) services;
    int_array service_order; /* by priority */

    ARRAY(flex) elastic;
    width_review review;
    ARRAY(study) studies;
    int_array first_study; /* for each class */

    ARRAY(eviction) evictions; /* oldest first */
    job_id overdue;            /* the job with the overdue reservation, or NONE */
    kept_reservation kept[KEPT_RESERVATIONS];

    /* What follows is made anew by each pass. */
    timeline claims;
    bool rises_are_claimed;
    reservations reserved;
    job_id assessed; /* the job whose rights are being worked out */
    int64_t assessments, listings;
    misfit misfits[REMEMBERED_MISFITS];
    pass_result result;
    placement decided; /* holds the portions of the result's decisions */
    placement found;
    victim_search search;
    int_array marked_runs;
    vacancy sandbox; /* has nothing free, but for what one search puts in it and takes back */
};

/* Whether the policy keeps budgets and preempts. The baselines do neither. */
static inline bool core_has_budgets(const core *self)
{
    return self->rules == POLICY_METE;
}

static inline job *core_job(const core *self, job_id id)
{
    return &self->jobs.items[id];
}

static inline run *core_run(const core *self, int index)
{
    return &self->runs.items[index];
}

/* Whole blocks are no use to grow into, so an exclusive job is never resized. */
static inline bool core_is_elastic(const core *self, const job *which)
{
    const shape *narrowest = which->request.shape;
    return which->request.elastic && narrowest->wider && !narrowest->rules.exclusive &&
           core_has_budgets(self);
}

/* The job's entry among the elastic jobs that have a run, or NULL. */
static inline flex *core_flex(const core *self, job_id id)
{
    int index = id == NONE ? NONE : core_job(self, id)->flex;
    return index == NONE ? NULL : &self->elastic.items[index];
}

/* Whether the job may choose among widths when it starts. */
static inline bool core_has_range(const job *which)
{
    return which->request.shape->wider && !which->request.elastic && !which->width_is_set;
}

/* What a run's job uses. */
static inline const placement *core_given(const core *self, const run *which)
{
    const flex *stay = core_flex(self, which->job);
    if (stay && stay->phase != FLEX_LAUNCHING)
        return &stay->whole;
    return which->given.count > 0 ? &which->given : &which->where;
}

/* The job that a run belongs to, which must not be a stranger's. */
static inline job *core_owner(const core *self, const run *which)
{
    return core_job(self, which->job);
}

/* Something has changed that resizing did not bring about, so elastic jobs may move again. */
static inline void core_note_change(core *self)
{
    self->review.stale = true;
    self->review.epoch++;
}

/* Makes the core's own records of any accounts that the tree has gained. */
void core_meet_accounts(core *self);

/* Moves the present to `now`. */
void core_advance(core *self, instant now);

/* Adds a decision about a run to the result of the pass. */
void core_decide(core *self, decision_kind kind, const run *which, job_id beneficiary);

/* Asks for another pass by `when`, if that is in the future. */
void core_wake_by(core *self, instant when);

#endif
