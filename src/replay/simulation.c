#include "replay/simulation.h"

#include <math.h>

#include "base/arithmetic.h"
#include "base/heap.h"
#include "methods/placement/gpu_picker.h"
#include "replay/assumptions.h"
#include "replay/budget_feed.h"
#include "replay/demand_feed.h"
#include "replay/funding.h"
#include "replay/initial_runs.h"
#include "replay/outage_feed.h"
#include "replay/pace.h"

enum { ENDS_BETWEEN_REPORTS = 256 };

/* A job between its submission and its end, or a replica. Its index is its id in the core. */
typedef struct {
    int index; /* in the workload; for a replica, among the services */
    bool is_replica;
    double work_left; /* in milliseconds at the pace of its duration */
    bool has_run, has_ended;
    bool unfunded; /* an allocation has ended, and the core has been told */
    run_id run;    /* NO_RUN while it waits; the rest describes the run */
    int stretch;
    double pace;
    instant works_from;
    instant finishes; /* if nothing interrupts it */
    bool is_closed;   /* its row has its end, of which the core may not have heard yet */
    end_cause stopped_as;
} simulated_job;

typedef struct {
    const experiment *setting;
    const admission *admitted;
    simulation_options options;
    core *scheduler;
    instant now;
    duration lag; /* after which the core hears of an arrival, or that a job has finished */
    int announced, submitted, ended;
    job_id *announced_as; /* by index in the workload; NULL if no job has a begin time */
    ARRAY(simulated_job) jobs;
    int_array unused_ids;
    name_table classes;
    heap by_end;
    outage_feed outages;
    budget_feed budgets;
    allocation_meter allocations;
    instant next_allocation_end;
    demand_feed demand;
    instant next_demand;
    int running_jobs;
    instant last_change; /* of any job's progress, or any node */
    instant last_replica_change;
    instant resizing_until; /* a job may be between two widths, and so not running */
    gpu_picker picker;
    schedule plan;
} simulation;

static job_id new_id(simulation *self, simulated_job job)
{
    if (self->unused_ids.count == 0) {
        ARRAY_PUSH(&self->unused_ids, self->jobs.count);
        ARRAY_PUSH(&self->jobs, (simulated_job){0});
    }
    job_id id = self->unused_ids.items[--self->unused_ids.count];
    self->jobs.items[id] = job;
    return id;
}

static void submit_replicas(simulation *self)
{
    for (int index = 0; index < self->setting->site->services.count; index++) {
        const service *terms = &self->setting->site->services.items[index];
        event submitted = {.kind = EVENT_SUBMITTED};
        submitted.request = core_replica_request(self->setting->site, index,
                                                 self->admitted->replica_shapes.items[index]);
        for (int left = service_max_replicas(terms, self->setting->site->gpus); left > 0; left--) {
            submitted.job = new_id(self, (simulated_job){.index = index, .is_replica = true});
            core_apply(self->scheduler, &submitted, self->now);
        }
    }
}

static bool lacks_funds(const simulation *self, int index)
{
    const job_terms *terms = &self->setting->terms.items[index];
    return self->options.rules == POLICY_METE && terms->min_runtime > 0 &&
           self->now >= allocation_meter_end(&self->allocations, terms->account);
}

/* `kind` is EVENT_ANNOUNCED, EVENT_SUBMITTED or EVENT_UPDATED. */
static void tell_terms(simulation *self, event_kind kind, job_id id)
{
    int index = self->jobs.items[id].index;
    const workload_job *job = &self->setting->history->jobs.items[index];
    job_terms terms = self->setting->terms.items[index];
    const job_shapes *shapes = &self->admitted->shapes.items[index];
    const shape *needs = self->options.rules == POLICY_METE ? shapes->budgeted : shapes->plain;
    self->jobs.items[id].unfunded = lacks_funds(self, index);
    if (self->jobs.items[id].unfunded) {
        terms = job_terms_unallocated(terms);
        needs = shapes->plain; /* the GPUs that are kept for debugging are open to it */
    }
    job_request request = core_job_request(job->spec, &terms, needs);
    request.user = job->user;
    request.waiting_since = workload_ready_time(job);
    if (*job_spec_class(job->spec))
        request.class = names_add(&self->classes, job_spec_class(job->spec));
    core_apply(self->scheduler, &(event){kind, id, .request = request}, self->now);
}

static job_id new_job(simulation *self, int index)
{
    duration work = self->setting->history->jobs.items[index].run_time;
    return new_id(self, (simulated_job){.index = index, .work_left = (double)work});
}

/* A job whose begin time came before the replay opened needs no notice. */
static bool is_announced(const simulation *self, int index)
{
    const workload_job *job = &self->setting->history->jobs.items[index];
    return workload_ready_time(job) > max_i64(job->submit, self->setting->opens);
}

static void announce(simulation *self, int index)
{
    if (!is_announced(self, index))
        return;
    self->announced_as[index] = new_job(self, index);
    tell_terms(self, EVENT_ANNOUNCED, self->announced_as[index]);
}

static job_id submit(simulation *self, int index)
{
    job_id id = is_announced(self, index) ? self->announced_as[index] : new_job(self, index);
    tell_terms(self, EVENT_SUBMITTED, id);
    return id;
}

static void expect_end(simulation *self, job_id id, instant when)
{
    heap_insert(&self->by_end, id, (sort_key){when, self->jobs.items[id].stretch});
}

/* Rounds up, to at least a second, without being misled by the last bits of a quotient. */
static duration whole_seconds(double milliseconds)
{
    const double slack = 1e-6;
    return max_i64((int64_t)ceil(milliseconds / (double)SECOND - slack), 1) * SECOND;
}

static stretch *row_of(const simulation *self, const simulated_job *job)
{
    return job->is_replica ? &self->plan.replicas.items[job->stretch]
                           : &self->plan.stretches.items[job->stretch];
}

/* A run keeps the terms that it began with, through its resizes too. */
static void follow_funding(simulation *self, job_id id)
{
    const simulated_job *job = &self->jobs.items[id];
    if (job->is_replica || job->has_ended || job->run != NO_RUN || job->unfunded ||
        !lacks_funds(self, job->index))
        return;
    if (!job->has_run || row_of(self, job)->outcome != OUTCOME_RESIZED)
        tell_terms(self, EVENT_UPDATED, id);
}

static void set_to_work(simulation *self, simulated_job *job, const placement *where, instant since)
{
    const experiment *setting = self->setting;
    job->pace = pace_of(setting, &setting->history->jobs.items[job->index], where);
    job->works_from = since + (job->has_run ? setting->site->contract.restart_cost : 0);
    job->finishes = job->works_from + whole_seconds(job->work_left / job->pace);
    job->has_run = true;
    self->running_jobs++;
}

static void begin_run(simulation *self, job_id id, const placement *where, instant since)
{
    simulated_job *job = &self->jobs.items[id];
    stretch row = {.start = since, .job = job->index, .first_span = self->plan.spans.count};
    row.gpus = placement_gpus(where);
    row.unfunded = job->unfunded;
    job->is_closed = false;
    funding_begin(&self->allocations, self->setting, &row, job->is_replica);
    if (self->options.keep_placements)
        ARRAY_EACH (part, where)
            gpu_picker_take(&self->picker, part, &self->plan.spans);
    row.span_count = self->plan.spans.count - row.first_span;
    if (job->is_replica) {
        job->stretch = self->plan.replicas.count;
        ARRAY_PUSH(&self->plan.replicas, row);
        job->finishes = NEVER;
    } else {
        job->stretch = self->plan.stretches.count;
        ARRAY_PUSH(&self->plan.stretches, row);
        set_to_work(self, job, where, since);
    }
    expect_end(self, id, job->finishes);
}

static void start(simulation *self, const decision *order)
{
    begin_run(self, order->job, &order->where, self->now);
    self->jobs.items[order->job].run = order->run;
    core_apply(self->scheduler, &(event){EVENT_STARTED, .run = order->run, .since = self->now},
               self->now);
}

/* The core is told of the jobs that were running as it is after a daemon's restart. Those that
 * waited, or that find no room, join the queue in their order of submission. */
static void inherit_jobs(simulation *self)
{
    const keyed_list *arrivals = &self->admitted->arrivals;
    if (self->submitted > 0 || arrivals->items[0].key >= self->now)
        return;
    job_id *ids = memory_zeroed((size_t)arrivals->count, sizeof *ids);
    while (self->submitted < arrivals->count && arrivals->items[self->submitted].key < self->now) {
        int index = arrivals->items[self->submitted++].item;
        ids[index] = submit(self, index);
    }
    initial_runs runs = initial_runs_place(self->setting, self->admitted);
    ARRAY_EACH (run, &runs) {
        job_id id = ids[run->job];
        event started = {EVENT_STARTED, id, .where = &run->where, .since = run->since};
        begin_run(self, id, &run->where, run->since);
        self->jobs.items[id].run = core_apply(self->scheduler, &started, self->now);
    }
    initial_runs_free(&runs);
    free(ids);
    self->last_change = self->now;
}

/* A job works on through its grace period, and may finish within it. A replica uses it all. */
static void stop(simulation *self, job_id id, end_cause cause)
{
    simulated_job *job = &self->jobs.items[id];
    if (job->is_closed)
        return;
    const experiment *setting = self->setting;
    instant killed = self->now + (job->is_replica ? setting->site->contract.grace
                                                  : setting->terms.items[job->index].grace);
    job->stopped_as = cause;
    heap_remove(&self->by_end, id);
    expect_end(self, id, min_i64(killed, job->finishes));
}

static void finish_job(simulation *self, job_id id)
{
    self->jobs.items[id].has_ended = true;
    ARRAY_PUSH(&self->unused_ids, id);
    if (++self->ended % ENDS_BETWEEN_REPORTS == 0 && self->options.report_progress)
        self->options.report_progress(self->options.context,
                                      (double)self->ended / self->admitted->arrivals.count);
}

static void close_row(simulation *self, simulated_job *job, end_cause cause)
{
    static const outcome outcomes[] = {[END_FINISHED] = OUTCOME_COMPLETED,
                                       [END_PREEMPTED] = OUTCOME_PREEMPTED,
                                       [END_NODE_FAILED] = OUTCOME_NODE_FAILED,
                                       [END_RESIZED] = OUTCOME_RESIZED};
    stretch *row = row_of(self, job);
    job->is_closed = true;
    row->end = self->now;
    row->outcome = job->is_replica ? OUTCOME_SERVICE : outcomes[cause];
    funding_end(&self->allocations, self->setting, row, job->is_replica);
    for (int i = 0; i < row->span_count; i++)
        gpu_picker_mark(&self->picker, self->plan.spans.items[row->first_span + i], false);
}

static void end_run(simulation *self, job_id id, end_cause cause)
{
    simulated_job *job = &self->jobs.items[id];
    if (job->is_closed)
        cause = END_FINISHED;
    else
        close_row(self, job, cause);
    const stretch *row = row_of(self, job);
    heap_remove(&self->by_end, id);
    event ended = {EVENT_ENDED, .run = job->run, .cause = cause,
                   .succeeded = cause == END_FINISHED};
    core_apply(self->scheduler, &ended, self->now);
    job->run = NO_RUN;
    if (job->is_replica) {
        /* One that dates from the last change may have been in a waiting job's way. */
        if (row->start <= self->last_change)
            self->last_replica_change = self->now;
        return;
    }
    self->running_jobs--;
    /* A job that only fits in valleys shorter than its restart would keep a replay going for ever.
     */
    if (self->now > job->works_from)
        self->last_change = self->now;
    if (cause == END_RESIZED)
        self->resizing_until = self->now + DRIVER_TIMEOUT;
    job->work_left -= (double)max_i64(self->now - job->works_from, 0) * job->pace;
    bool goes_on = cause == END_RESIZED || self->setting->terms.items[job->index].resumable;
    if (cause == END_FINISHED || !goes_on)
        finish_job(self, id);
    follow_funding(self, id);
}

static bool runs_on(const simulation *self, const simulated_job *job, node_id which)
{
    const stretch *row = row_of(self, job);
    for (int i = 0; i < row->span_count; i++)
        if (self->plan.spans.items[row->first_span + i].node == which)
            return true;
    return false;
}

static void change_node(simulation *self, node_change change)
{
    event changed = {EVENT_NODE_CHANGED, .node = change.node, .state = change.state};
    core_apply(self->scheduler, &changed, self->now);
    self->last_change = self->now;
    if (change.state != NODE_DOWN)
        return;
    ARRAY(heap_entry) lost = {0};
    ARRAY_EACH (each, &self->by_end.entries)
        if (runs_on(self, &self->jobs.items[each->item], change.node))
            ARRAY_PUSH(&lost, *each);
    ARRAY_SORT(&lost, heap_entries_by_key);
    ARRAY_EACH (each, &lost)
        end_run(self, each->item, END_NODE_FAILED);
    ARRAY_FREE(&lost);
}

static instant next_arrival(const simulation *self)
{
    const keyed_list *arrivals = &self->admitted->arrivals;
    if (self->submitted == arrivals->count)
        return NEVER;
    instant arrives = arrivals->items[self->submitted].key;
    return arrives < self->setting->opens ? arrives : arrives + self->lag;
}

static instant next_notice(const simulation *self)
{
    const keyed_list *notices = &self->admitted->notices;
    return self->announced < notices->count ? notices->items[self->announced].key : NEVER;
}

static instant next_end(const simulation *self)
{
    return heap_first_major(&self->by_end);
}

static instant next_event(const simulation *self)
{
    instant next_job = min_i64(next_arrival(self), next_notice(self));
    return min_i64(min_i64(next_job, next_end(self)), outage_feed_time(&self->outages));
}

static void follow_budgets(simulation *self)
{
    if (self->budgets.next == self->now) {
        budget_feed_advance(&self->budgets, self->now);
        ARRAY_EACH (change, &self->budgets.changes)
            core_apply(self->scheduler, &(event){EVENT_SHARE_CHANGED, .share = *change}, self->now);
    }
    for (job_id id = 0; self->next_allocation_end == self->now && id < self->jobs.count; id++)
        follow_funding(self, id);
}

static void report_end(simulation *self, job_id id)
{
    simulated_job *job = &self->jobs.items[id];
    if (job->finishes != self->now || self->lag == 0) {
        end_run(self, id, job->finishes == self->now ? END_FINISHED : job->stopped_as);
        return;
    }
    close_row(self, job, END_FINISHED);
    heap_remove(&self->by_end, id);
    expect_end(self, id, self->now + self->lag);
}

static void report_events(simulation *self)
{
    while (next_end(self) == self->now)
        report_end(self, heap_first(&self->by_end));
    while (outage_feed_time(&self->outages) == self->now)
        change_node(self, outage_feed_next(&self->outages));
    follow_budgets(self);
    bool beginning = self->next_demand == self->now && self->now == self->setting->opens;
    if (beginning)
        submit_replicas(self);
    if (self->next_demand == self->now)
        self->next_demand = demand_feed_apply(&self->demand, self->scheduler, self->now, beginning);
    if (self->now == self->setting->opens)
        inherit_jobs(self);
    while (next_notice(self) <= self->now)
        announce(self, self->admitted->notices.items[self->announced++].item);
    while (next_arrival(self) == self->now) {
        submit(self, self->admitted->arrivals.items[self->submitted++].item);
        self->last_change = self->now;
    }
    if (!self->options.without_plans)
        core_replan_if_wanted(self->scheduler, self->now);
}

/* Does what the core decides, and returns the whole second at which it wants to be asked again. */
static instant apply_decisions(simulation *self)
{
    const pass_result *result =
        self->options.pass ? self->options.pass(self->options.context, self->scheduler, self->now)
                           : core_pass(self->scheduler, self->now);
    bool started = false;
    ARRAY_EACH (order, &result->decisions) {
        started |= order->kind == DECISION_START;
        if (order->kind == DECISION_START)
            start(self, order);
        else if (order->kind != DECISION_CALL_OFF)
            stop(self, order->job, order->kind == DECISION_STOP ? END_PREEMPTED : END_RESIZED);
    }
    /* A run can be preempted only once its start is confirmed, which in a daemon brings a pass. */
    if (started && core_lacks_replicas(self->scheduler))
        return self->now;
    if (result->next_pass == NEVER)
        return NEVER;
    return self->now + divide_up(result->next_pass - self->now, SECOND) * SECOND;
}

/* Services run throughout the scored period, even if no job does. */
static instant services_until(const experiment *setting)
{
    return setting->end == NEVER ? setting->last_submit
                                 : max_i64(setting->last_submit, setting->end);
}

/* Services go on for ever. A job that no part of their curves has room for never will start. */
static bool only_services_remain(const simulation *self)
{
    const cluster *site = self->setting->site;
    if (site->services.count == 0 || self->running_jobs > 0 || next_arrival(self) != NEVER ||
        self->now < services_until(self->setting))
        return false;
    duration longest_curve = 0;
    ARRAY_EACH (each, &site->services)
        longest_curve =
            max_i64(longest_curve, service_replays_traffic(each) ? traffic_length(&each->traffic)
                                                                 : each->step * each->demand.count);
    return self->ended == self->submitted ||
           (outage_feed_time(&self->outages) == NEVER && self->now >= self->resizing_until &&
            self->now - max_i64(self->last_change, self->last_replica_change) > 3 * longest_curve);
}

static void run_to_the_end(simulation *self)
{
    for (;;) {
        report_events(self);
        if (only_services_remain(self))
            break;
        instant next = apply_decisions(self);
        next = min_i64(min_i64(next, self->next_demand), next_event(self));
        self->next_allocation_end = allocation_meter_next_end(&self->allocations, self->now);
        if (self->ended < self->admitted->arrivals.count)
            next = min_i64(next, min_i64(self->budgets.next, self->next_allocation_end));
        if (next == NEVER)
            break;
        self->now = next;
    }
    self->now = max_i64(self->now, services_until(self->setting));
    while (heap_first(&self->by_end) != NONE)
        end_run(self, heap_first(&self->by_end), END_FINISHED);
}

schedule simulate(const experiment *setting, const admission *jobs, simulation_options options)
{
    simulation self = {setting,
                       jobs,
                       options,
                       .lag = options.rules == POLICY_METE ? assumed_engine_lag(setting) : 0,
                       .next_demand = NEVER,
                       .last_replica_change = INT64_MIN,
                       .resizing_until = INT64_MIN};
    /* A failure must know who is on the node, and the scores where the idle GPUs lay. */
    self.options.keep_placements |= setting->site->outages.count > 0 ||
                                    setting->site->nodes.count > 1 ||
                                    setting->site->topology.kind != TOPOLOGY_FLAT;
    outage_feed_init(&self.outages, setting->site);
    demand_feed_init(&self.demand, setting->site);
    gpu_picker_init(&self.picker, setting->site);
    ARRAY_RESERVE(&self.plan.stretches, jobs->arrivals.count);
    if (jobs->notices.count > 0)
        self.announced_as = memory_zeroed((size_t)jobs->arrivals.count, sizeof(job_id));
    if (setting->site->services.count > 0)
        self.next_demand = setting->opens;
    self.now = min_i64(next_event(&self), self.next_demand);
    if (min_i64(next_arrival(&self), next_notice(&self)) < setting->opens)
        self.now = setting->opens;
    self.scheduler = core_create(setting->site, options.rules, self.now);
    budget_feed_init(&self.budgets, &setting->site->accounts, self.now);
    allocation_meter_init(&self.allocations, setting->site);
    run_to_the_end(&self);
    allocation_meter_free(&self.allocations);
    budget_feed_free(&self.budgets);
    core_destroy(self.scheduler);
    gpu_picker_free(&self.picker);
    demand_feed_free(&self.demand);
    outage_feed_free(&self.outages);
    ARRAY_FREE(&self.jobs);
    ARRAY_FREE(&self.unused_ids);
    free(self.announced_as);
    names_free(&self.classes);
    heap_free(&self.by_end);
    return self.plan;
}
