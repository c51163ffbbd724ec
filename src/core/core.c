/* A core's life, its pass, and the questions that one module can answer. events.c applies events,
 * explain.c says why a job waits, and forecast.c when it will start. */
#include "core/core.h"

#include <assert.h>

#include "core/dispatch/evictions.h"
#include "core/dispatch/starts.h"
#include "core/dispatch/waiting.h"
#include "core/elastic/elastic.h"
#include "core/elastic/learning.h"
#include "core/events.h"
#include "core/policies/policies.h"
#include "core/preemption/rules.h"
#include "core/reservations/maintenance.h"
#include "core/reservations/reservations.h"
#include "core/services/services.h"
#include "core/tables/jobs.h"
#include "core/tables/nodes.h"
#include "core/tables/preemptible.h"
#include "core/tables/runs.h"
#include "core/tables/what_if.h"
#include "core/usage/caps.h"
#include "core/usage/usage.h"
#include "methods/placement/placement.h"

static const policy_ops *const policies[POLICIES] = {
    [POLICY_FIFO] = &fifo_policy,
    [POLICY_BACKFILL] = &backfill_policy,
    [POLICY_SLURM] = &slurm_policy,
    [POLICY_METE] = &mete_policy,
};

const char *policy_name(policy rules)
{
    return policies[rules]->name;
}

bool policy_limits_searches(policy rules, const cluster *site)
{
    return search_limits_for(policies[rules]->size(site)).search_pause > 0;
}

core *core_create(const cluster *site, policy rules, instant now)
{
    core *self = memory_zeroed(1, sizeof *self);
    self->site = site;
    self->policy = policies[rules];
    self->limits = search_limits_for(self->policy->size(site));
    self->now = self->last_event = self->pass.not_before = now;
    nodes_init(&self->nodes, site);
    jobs_init(&self->jobs, now);
    runs_init(&self->runs);
    timeline_init(&self->pass.claims, site);
    self->caps = caps_create();
    self->preemptible = preemptible_create(site);
    self->what_if = what_if_create();
    self->services = services_create(site);
    self->preemption = preemption_create();
    self->maintenance = maintenance_create();
    self->reservations = reservations_create();
    self->elastic = elastic_create(now);
    self->dispatch = dispatch_create();
    self->policy_state = self->policy->create(self);
    return self;
}

core *core_copy(const core *self)
{
    core *copy = memory_copy(self, 1, sizeof *self);
    nodes_unshare(&copy->nodes);
    jobs_unshare(&copy->jobs);
    runs_unshare(&copy->runs);
    timeline_unshare(&copy->pass.claims);
    copy->pass.result = (pass_result){0};
    copy->pass.portions = (placement){0};
    copy->usage = usage_copy(self->usage);
    if (self->lengths) {
        copy->lengths = memory_copy(self->lengths, 1, sizeof *self->lengths);
        predictor_unshare(copy->lengths);
    }
    copy->caps = caps_copy(self->caps);
    copy->preemptible = preemptible_copy(self->preemptible);
    copy->what_if = what_if_create();
    copy->services = services_copy(self->services);
    copy->preemption = preemption_copy(self->preemption);
    copy->maintenance = maintenance_copy(self->maintenance);
    copy->reservations = reservations_copy(self->reservations);
    copy->elastic = elastic_copy(self->elastic);
    copy->dispatch = dispatch_copy(self->dispatch);
    if (self->policy_state)
        copy->policy_state = self->policy->copy(self->policy_state);
    return copy;
}

void core_destroy(core *self)
{
    if (!self)
        return;
    if (self->policy_state)
        self->policy->destroy(self->policy_state);
    dispatch_destroy(self->dispatch);
    elastic_destroy(self->elastic);
    reservations_destroy(self->reservations);
    maintenance_destroy(self->maintenance);
    preemption_destroy(self->preemption);
    services_destroy(self->services);
    what_if_destroy(self->what_if);
    preemptible_destroy(self->preemptible);
    caps_destroy(self->caps);
    if (self->lengths)
        predictor_free(self->lengths);
    free(self->lengths);
    usage_destroy(self->usage);
    ARRAY_FREE(&self->pass.portions);
    ARRAY_FREE(&self->pass.result.decisions);
    timeline_free(&self->pass.claims);
    runs_free(&self->runs);
    jobs_free(&self->jobs);
    nodes_free(&self->nodes);
    free(self);
}

static void advance(core *self, instant now)
{
    assert(now >= self->now);
    self->now = now;
    usage_advance(self);
}

run_id core_apply(core *self, const event *what, instant now)
{
    advance(self, now);
    self->last_event = now;
    self->events++;
    return events_apply(self, what);
}

/* Passes may be spaced, but what a service needs, and a deadline, come on time even so. */
static instant earliest_pass(const core *self)
{
    instant urgent = min_i64(services_next_review(self), evictions_next_replica(self));
    urgent = min_i64(urgent, timer_earliest(&self->runs.by_deadline));
    return min_i64(urgent, self->pass.not_before);
}

static void begin_pass(core *self)
{
    self->pass.number++;
    self->pass.result.next_pass = NEVER;
    timeline_clear(&self->pass.claims);
    maintenance_lay_claims(self);
    reservations_begin_pass(self);
    runs_expire(self);
    waiting_end_back_offs(self);
}

static void finish_pass(core *self)
{
    wake_by(self, timer_earliest(&self->runs.by_deadline));
    wake_by(self, timer_earliest(&self->jobs.backing_off));
    int first = 0;
    ARRAY_EACH (made, &self->pass.result.decisions) {
        made->where.items = &self->pass.portions.items[first];
        first += made->where.count;
    }
    if (self->jobs.waiting.waiting > 0)
        self->pass.not_before = self->now + self->limits.pass_interval;
}

const pass_result *core_pass(core *self, instant now)
{
    advance(self, now);
    pass_result *result = &self->pass.result;
    result->decisions.count = self->pass.portions.count = 0;
    result->next_pass = earliest_pass(self);
    result->put_off = now < result->next_pass;
    if (!result->put_off) {
        begin_pass(self);
        self->policy->pass(self);
        finish_pass(self);
    }
    return result;
}

bool core_wants_plan(const core *self, instant now)
{
    return self->policy->wants_plan && self->policy->wants_plan(self, now);
}

job_plan core_make_plan(const core *self, instant now)
{
    return self->policy->make_plan ? self->policy->make_plan(self, now) : (job_plan){0};
}

bool core_replan_if_wanted(core *self, instant now)
{
    if (!core_wants_plan(self, now))
        return false;
    job_plan plan = core_make_plan(self, now);
    core_apply(self, &(event){EVENT_PLAN_READY, .plan = &plan}, now);
    ARRAY_FREE(&plan);
    return true;
}

job_request core_job_request(const job_spec *asked, const job_terms *terms, const shape *needs)
{
    speedup guess = {0};
    bool has_guess =
        *asked->speedup_guess && speedup_parse(asked->speedup_guess, &guess, &(error){0});
    return (job_request){
        .shape = needs,
        .account = terms->account,
        .priority = terms->priority,
        .charge_rate = terms->charge_rate,
        .qos = terms->qos,
        .partition = terms->partition,
        .time_limit = terms->time_limit,
        .min_runtime = terms->min_runtime,
        .grace = terms->grace,
        .resumable = terms->resumable,
        .elastic = asked->elastic,
        .class = NONE,
        .has_guess = has_guess,
        .guess = guess,
    };
}

job_request core_replica_request(const cluster *site, int index, const shape *replica)
{
    const service *terms = &site->services.items[index];
    return (job_request){
        .shape = replica,
        .account = terms->account,
        .user = NONE,
        .priority = terms->priority,
        .charge_rate = FULL_RATE,
        .qos = NONE,
        .partition = NONE,
        .time_limit = FOREVER,
        .min_runtime = FOREVER,
        .grace = site->contract.grace,
        .is_replica = true,
        .service = index,
    };
}

int core_replicas_wanted(const core *self, int service_index, instant when)
{
    return services_wanted(self, service_index, when);
}

bool core_lacks_replicas(const core *self)
{
    return services_next_review(self) <= self->now;
}

int core_waiting_jobs(const core *self)
{
    return self->jobs.waiting.waiting;
}

account_usage core_usage(core *self, account_id which, instant now)
{
    advance(self, now);
    return (account_usage){usage_in_window(self, which, ALLOCATED),
                           usage_in_window(self, which, UNALLOCATED)};
}

bool core_run_terms(const core *self, run_id id, run_terms *found)
{
    int index = runs_find(self, id);
    if (index == NONE || run_at(self, index)->job == NONE)
        return false;
    const run *which = run_at(self, index);
    const elastic_run *elastic = elastic_run_of(self, which->job);
    bool has_surplus = elastic && elastic->surplus != NONE;
    *found = (run_terms){
        jobs_protected_until(self, owner_of(self, which)), usage_charged_weight(self, which),
        has_surplus ? usage_charged_weight(self, run_at(self, elastic->surplus)) : 0};
    return true;
}

int64_t core_run_weight(const cluster *site, block_rules rules, const placement *where)
{
    placement held = {0};
    placement_assign(&held, where);
    if (site->topology.kind == TOPOLOGY_BLOCK)
        placement_widen(site, &(shape){.rules = rules}, &held);
    int64_t weight = cluster_chargeable_weight(site, &held);
    ARRAY_FREE(&held);
    return weight;
}

const speedup_model *core_speedup_model(const core *self, speedup_key key)
{
    return learning_find(self, key);
}
