#include "replay/experiment.h"

#include <stdio.h>

#include "base/arithmetic.h"
#include "base/keyed_sort.h"
#include "base/notation/quantity.h"
#include "base/notation/time_zone.h"
#include "base/plural.h"
#include "model/headroom.h"
#include "replay/scored_period.h"
#include "replay/screening.h"

static int64_t peak_use(const workload *history)
{
    keyed_list changes = {0};
    ARRAY_EACH (job, &history->jobs) {
        instant start = job->start == UNSTATED ? workload_ready_time(job) : job->start;
        /* Twice the time, so that at any one moment ends come before starts. */
        ARRAY_PUSH(&changes, (keyed){2 * (start / SECOND) + 1, .amount = job->spec->gpus});
        ARRAY_PUSH(&changes,
                   (keyed){2 * ((start + job->run_time) / SECOND), .amount = -job->spec->gpus});
    }
    keyed_sort(&changes);
    int64_t peak = 1;
    int64_t held = 0;
    ARRAY_EACH (change, &changes)
        peak = max_i64(peak, held += change->amount);
    ARRAY_FREE(&changes);
    return peak;
}

static bool has_recorded_starts(const workload *history)
{
    ARRAY_EACH (job, &history->jobs)
        if (job->start != UNSTATED)
            return true;
    return false;
}

static void size_pool(experiment *self)
{
    const workload *history = self->history;
    int64_t gpus =
        min_i64(history->stated_gpus ? history->stated_gpus : peak_use(history), MAX_GPUS);
    const char *basis = "the most that were in use at once";
    if (history->stated_gpus)
        basis = "as the log's header says";
    else if (!self->recorded)
        basis = "enough that no job would have waited";
    self->site = cluster_create_pool((int)gpus);
    notes_add(&self->assumptions,
              "No cluster was given, so it is sized at %s GPU%s, %s. Use --cluster, --nodes or "
              "--gpus for another.",
              number_grouped((double)gpus, 0).string, plural(gpus), basis);
}

/* A schedule is in whole seconds, so everything that can set one of its times must be. */
static void settle_terms(experiment *self)
{
    cluster *site = self->site;
    contract *terms = &site->contract;
    if (self->changes.min_runtime != UNSTATED)
        terms->default_min_runtime = self->changes.min_runtime;
    if (self->changes.resumable != TRISTATE_UNSET)
        terms->default_resumable = self->changes.resumable == TRISTATE_YES;
    terms->grace = whole_seconds_up(terms->grace);
    terms->restart_cost = whole_seconds_up(terms->restart_cost);
    ARRAY_EACH (each, &site->outages) {
        each->at = each->at / SECOND * SECOND;
        each->lasts = whole_seconds_up(each->lasts);
    }
    headroom_set_aside(site);
}

/* A curve with dates keeps them if the workload has dates too, or Unix times as `convert` writes.
 */
static instant curve_origin(const experiment *self, const service *served)
{
    const instant year_2001 = 1000000000 * (instant)SECOND;
    if (served->dated_start != UNSTATED && (self->history->dated || self->opens >= year_2001))
        return served->dated_start - zone_offset_at(self->opens);
    return self->history->dated ? zone_week_start(self->opens) : 0;
}

static bool settle_times(experiment *self, error *err)
{
    if (!scored_period_settle(self, err))
        return false;
    ARRAY_EACH (each, &self->site->services)
        each->origin = curve_origin(self, each);
    return true;
}

static bool settle_rules(experiment *self, error *err)
{
    topology *network = &self->site->topology;
    rack_rules rules = self->changes.rules;
    if (network->kind == TOPOLOGY_FLAT && (rules || self->changes.cross_block_slowdown > 1))
        return error_set(err, "%s: the cluster has no racks; name a topology in its file",
                         rules ? "--rules" : "--cross-block-slowdown");
    if (network->kind == TOPOLOGY_TREE && (rules == RULES_BLOCK || rules == RULES_BOTH))
        return error_set(err,
                         "--rules: the cluster's topology is a tree, which has no block sizes; "
                         "describe its racks as blocks");
    if (rules == RULES_TREE)
        topology_relax(network);
    return true;
}

/* Looks each name up once. `payers` has a slot for no name, and then one for each. */
static bool find_payer(experiment *self, const workload_job *job, account_id *payers,
                       notes *remarks, error *err)
{
    account_tree *tree = &self->site->accounts;
    const char *name = names_get(&self->history->accounts, job->account);
    account_id *payer = &payers[job->account + 1];
    if (*payer != ROOT_ACCOUNT)
        return true;
    bool unknown = tree->configured && *name && !accounts_know(tree, name);
    if (!accounts_resolve(tree, name, payer, err))
        return error_locate(err, (place){self->history->source, job->line, "account"});
    if (unknown)
        notes_add(remarks, "%s:%ld: account \"%s\" is not in the tree, so %s pays for its jobs",
                  self->history->source, job->line, name, tree->accounts.items[*payer].path);
    return true;
}

/* A job that never ran is no reason to refuse a log, so one that nobody pays for gets a note. */
static void bind_unstarted(experiment *self, account_id *payers, notes *remarks)
{
    const cluster *site = self->site;
    int unpaid = 0;
    error why;
    ARRAY_EACH (job, &self->history->unstarted) {
        if (job->spec->gpus > site->gpus || job->end <= self->opens)
            continue;
        if (!find_payer(self, job, payers, remarks, &why)) {
            unpaid++;
            continue;
        }
        account_id payer = payers[job->account + 1];
        job_terms terms = job_terms_grant(site, job->spec, payer);
        int64_t parts = cluster_gpu_parts(site, job->spec->gpus, terms.on_part);
        double gpus = fmin(cluster_parts_as_gpus(site, parts * job->copies), site->devices);
        ARRAY_PUSH(&self->unserved,
                   (unserved_demand){payer, job->user, gpus, terms.min_runtime > 0,
                                     workload_ready_time(job), job->end, terms.time_limit});
    }
    if (unpaid > 0)
        notes_add(remarks, "%s (so the waits of %s job%s that never started are not counted)",
                  why.message, number_grouped(unpaid, 0).string, plural(unpaid));
}

static bool bind_jobs(experiment *self, notes *remarks, error *err)
{
    const cluster *site = self->site;
    account_id *payers =
        memory_zeroed((size_t)names_count(&self->history->accounts) + 1, sizeof *payers);
    ARRAY_RESERVE(&self->terms, self->history->jobs.count);
    ARRAY_EACH (job, &self->history->jobs) {
        if (!find_payer(self, job, payers, remarks, err))
            break;
        job_terms terms = job_terms_grant(site, job->spec, payers[job->account + 1]);
        terms.min_runtime = whole_seconds_up(terms.min_runtime);
        if (self->changes.exact_estimates)
            terms.time_limit = job->run_time;
        ARRAY_PUSH(&self->terms, terms);
    }
    bind_unstarted(self, payers, remarks);
    free(payers);
    accounts_settle(&self->site->accounts);
    return self->terms.count == self->history->jobs.count;
}

/* A schedule names both in one column. */
static bool check_names_differ(const experiment *self, error *err)
{
    ARRAY_EACH (job, &self->history->jobs)
        if (cluster_find_service(self->site, job->id) != NONE)
            return error_at(err, (place){self->history->source, job->line, "id"},
                            "\"%s\" is also the name of a service; rename the service", job->id);
    return true;
}

experiment *experiment_open(cluster *site, workload *history, adjustments changes)
{
    experiment *self = memory_zeroed(1, sizeof *self);
    *self = (experiment){.site = site, .history = history, .changes = changes};
    self->recorded = has_recorded_starts(history);
    if (!site)
        size_pool(self);
    return self;
}

bool experiment_bind(experiment *self, notes *remarks, error *err)
{
    settle_terms(self);
    return settle_rules(self, err) && check_names_differ(self, err) && settle_times(self, err) &&
           screen_workload(self->site, self->history, remarks, err) &&
           bind_jobs(self, remarks, err);
}

experiment *experiment_create(cluster *site, workload *history, adjustments changes, notes *remarks,
                              error *err)
{
    experiment *self = experiment_open(site, history, changes);
    if (experiment_bind(self, remarks, err))
        return self;
    experiment_destroy(self);
    return NULL;
}

void experiment_destroy(experiment *self)
{
    if (!self)
        return;
    cluster_destroy(self->site);
    workload_destroy(self->history);
    ARRAY_FREE(&self->terms);
    ARRAY_FREE(&self->unserved);
    notes_free(&self->assumptions);
    free(self);
}

double experiment_gpu_hours(const experiment *self)
{
    double total = 0;
    for (int i = 0; i < self->terms.count; i++)
        total += experiment_gpus_asked(self, i) * (double)self->history->jobs.items[i].run_time;
    return total / (double)HOUR;
}

time_label experiment_time_label(const experiment *self, instant when)
{
    if (self->history->dated)
        return date_label(when);
    time_label label;
    (void)snprintf(label.string, sizeof label.string, "second %lld", (long long)(when / SECOND));
    return label;
}
