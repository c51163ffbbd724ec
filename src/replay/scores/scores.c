#include "replay/scores/scores.h"

#include <assert.h>
#include <math.h>

#include "base/arithmetic.h"
#include "replay/outage_feed.h"
#include "replay/scores/score_parts.h"
#include "replay/scores/service_trace.h"

static double gpu_time_within(const scores *period, double gpus, instant from, instant until)
{
    duration inside = min_i64(until, period->end) - max_i64(from, period->begin);
    return gpus * (double)max_i64(inside, 0);
}

static double capacity_of(const experiment *setting, const scores *period)
{
    return (double)setting->site->devices * (double)max_i64(period->end - period->begin, SECOND);
}

static void set_period(const experiment *setting, const schedule *plan, scores *into)
{
    into->begin = setting->begin;
    into->end = setting->end == NEVER ? setting->begin : setting->end;
    if (setting->end == NEVER)
        ARRAY_EACH (row, &plan->stretches)
            into->end = max_i64(into->end, row->end);
}

/* The part of a stretch that brought its job no nearer to the end. */
static duration lost_time(const experiment *setting, const stretch *row, bool is_restart)
{
    duration length = row->end - row->start;
    bool interrupted = row->outcome == OUTCOME_PREEMPTED || row->outcome == OUTCOME_NODE_FAILED;
    if (interrupted && !setting->terms.items[row->job].resumable)
        return length;
    return is_restart ? min_i64(length, setting->site->contract.restart_cost) : 0;
}

static void measure_use(const experiment *setting, const schedule *plan, const job_life *lives,
                        scores *into)
{
    double held = 0;
    double lost = 0;
    ARRAY_EACH (row, &plan->stretches) {
        const job_terms *terms = &setting->terms.items[row->job];
        account_scores *payer = &into->accounts.items[terms->account];
        double gpus = experiment_gpus_held(setting, row);
        double inside = gpu_time_within(into, gpus, row->start, row->end);
        into->occupancy += inside;
        double charged =
            gpu_time_within(into, funding_charged_gpus(setting, row), row->start, row->end);
        into->allocated_occupancy += charged;
        payer->unallocated_gpu_hours += (inside - charged) / (double)HOUR;
        if (!lives[row->job].counted)
            continue;
        bool is_restart = row->start > lives[row->job].start;
        held += gpus * (double)(row->end - row->start);
        lost += gpus * (double)lost_time(setting, row, is_restart);
        into->resizes += row->outcome == OUTCOME_RESIZED;
        into->preemptions += row->outcome == OUTCOME_PREEMPTED;
        payer->preemptions += row->outcome == OUTCOME_PREEMPTED;
    }
    into->occupancy /= capacity_of(setting, into);
    into->allocated_occupancy /= capacity_of(setting, into);
    into->lost_work = held > 0 ? lost / held : 0;
}

static service_scores measure_service(service_trace trace)
{
    service_scores of = {0};
    while (service_trace_next(&trace)) {
        double hours = (double)(trace.until - trace.from) / (double)HOUR;
        of.demand_gpu_hours += trace.wanted * hours;
        of.held_gpu_hours += trace.held * hours;
        of.shortfall_gpu_hours += (trace.wanted - trace.met) * hours;
        of.worst_shortfall = max_int(of.worst_shortfall, trace.wanted - trace.met);
    }
    of.unmet_demand = of.demand_gpu_hours > 0 ? of.shortfall_gpu_hours / of.demand_gpu_hours : NAN;
    return of;
}

/* Only demand that is met counts as occupancy, but an account pays for all that is held. */
static void measure_services(const experiment *setting, const schedule *plan, scores *into)
{
    const cluster *site = setting->site;
    double capacity = capacity_of(setting, into) / (double)HOUR;
    double demand = 0;
    double shortfall = 0;
    for (int index = 0; index < site->services.count && !plan->recorded; index++) {
        service_scores of =
            measure_service(service_trace_begin(site, plan, index, into->begin, into->end));
        ARRAY_PUSH(&into->services, of);
        demand += of.demand_gpu_hours;
        shortfall += of.shortfall_gpu_hours;
        if (site->services.items[index].account != ROOT_ACCOUNT)
            into->allocated_occupancy += of.held_gpu_hours / capacity;
    }
    into->occupancy += (demand - shortfall) / capacity;
    into->unmet_demand = demand > 0 ? shortfall / demand : NAN;
}

static void measure_waits(const experiment *setting, const job_life *lives, scores *into)
{
    wait_list all = {0};
    wait_list large = {0};
    wait_list *by_account = memory_zeroed((size_t)into->accounts.count, sizeof *by_account);
    for (int i = 0; i < setting->terms.count; i++) {
        wait_list_add(&all, &lives[i]);
        wait_list_add(&by_account[setting->terms.items[i].account], &lives[i]);
        if (setting->history->jobs.items[i].spec->gpus >= LARGE_JOB_GPUS)
            wait_list_add(&large, &lives[i]);
    }
    wait_list_close(&all, &into->wait, &into->total_wait);
    wait_list_close(&large, &into->large_job_wait, &into->large_job_total_wait);
    for (account_id id = 0; id < into->accounts.count; id++) {
        account_scores *payer = &into->accounts.items[id];
        wait_list_close(&by_account[id], &payer->wait, &payer->total_wait);
    }
    free(by_account);
}

static void measure_jobs(const experiment *setting, const job_life *lives, scores *into)
{
    ARRAY(int64_t) turnarounds = {0};
    for (int i = 0; i < setting->terms.count; i++) {
        const job_life *life = &lives[i];
        into->unfinished += !life->completed;
        into->stopped_short += life->stopped_short;
        into->mean_jobs += gpu_time_within(into, 1, life->ready, life->wanted_until);
        if (life->start == NEVER || !life->counted)
            continue;
        into->accounts.items[setting->terms.items[i].account].jobs++;
        ARRAY_PUSH(&turnarounds, max_i64(life->end - life->ready, 0) / SECOND);
    }
    into->jobs = turnarounds.count;
    into->mean_jobs /= (double)max_i64(into->end - into->begin, SECOND);
    into->turnaround = spread_of(turnarounds.items, turnarounds.count);
    ARRAY_FREE(&turnarounds);
}

static void measure_availability(const experiment *setting, scores *into)
{
    outage_feed feed;
    outage_feed_init(&feed, setting->site);
    double missing = 0;
    for (instant when = outage_feed_time(&feed); when != NEVER; when = outage_feed_time(&feed)) {
        node_change change = outage_feed_next(&feed);
        int gpus = node_devices(&setting->site->nodes.items[change.node]);
        /* Going down loses the rest of the period, and coming up wins the rest back. */
        missing += (change.was_up - (change.state == NODE_UP)) *
                   gpu_time_within(into, gpus, when, into->end);
    }
    outage_feed_free(&feed);
    into->availability = 1 - missing / capacity_of(setting, into);
}

scores scores_measure(const experiment *setting, const schedule *plan)
{
    assert(setting->site->accounts.accounts.count > 0); /* the root */
    scores measured = {0};
    ARRAY_PAD(&measured.accounts, setting->site->accounts.accounts.count, (account_scores){0});
    job_life *lives = lives_follow(setting, plan);
    set_period(setting, plan, &measured);
    measure_use(setting, plan, lives, &measured);
    measure_services(setting, plan, &measured);
    measure_waits(setting, lives, &measured);
    measure_jobs(setting, lives, &measured);
    measure_availability(setting, &measured);
    racks_measure(setting, plan, &measured);
    idle_measure(setting, plan, lives, &measured);
    owed_measure(setting, plan, lives, &measured);
    measured.value = value_measure(setting, plan, lives);
    share_error_measure(setting, plan, lives, &measured);
    free(lives);
    return measured;
}

void scores_free(scores *self)
{
    ARRAY_FREE(&self->accounts);
    ARRAY_FREE(&self->services);
    ARRAY_FREE(&self->domains);
}
