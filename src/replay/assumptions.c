#include "replay/assumptions.h"

#include <stdio.h>

#include "base/arithmetic.h"
#include "base/notation/quantity.h"
#include "base/notation/time_text.h"
#include "base/plural.h"
#include "base/text.h"
#include "core/core.h"
#include "core/state/search_limits.h"

/* How many jobs have each property that bears on an assumption. */
typedef struct {
    int jobs, recorded, unlimited, overrunning, interruptible, resumable, ranged;
    int running, queued;                              /* when the replay opens */
    duration shortest_protection, longest_protection; /* of the interruptible */
    int with_less_grace;                              /* than the site gives */
    int typed, partitioned, featured, sized, segmented, exclusive, with_unknown_qos;
} job_counts;

static job_counts count_jobs(const experiment *setting)
{
    job_counts count = {.jobs = setting->terms.count, .shortest_protection = FOREVER};
    for (int i = 0; i < count.jobs; i++) {
        const workload_job *job = &setting->history->jobs.items[i];
        const job_terms *terms = &setting->terms.items[i];
        bool interruptible = terms->min_runtime != FOREVER;
        count.recorded += setting->recorded && job->start != UNSTATED;
        count.running += workload_ran_at(job, setting->opens);
        count.queued += job->submit < setting->opens && !workload_ran_at(job, setting->opens);
        count.shortest_protection = min_i64(count.shortest_protection, terms->min_runtime);
        if (interruptible)
            count.longest_protection = max_i64(count.longest_protection, terms->min_runtime);
        count.unlimited += terms->time_limit == FOREVER;
        count.overrunning += job->run_time > terms->time_limit;
        count.interruptible += interruptible;
        count.resumable += interruptible && terms->resumable;
        count.with_less_grace += interruptible && terms->grace < setting->site->contract.grace;
        count.ranged += job->spec->most_gpus > job->spec->gpus;
        count.typed += *job->spec->constraints.gpu_types != '\0';
        count.partitioned += *job->spec->constraints.partitions != '\0';
        count.featured += *job->spec->constraints.features != '\0';
        count.sized += job->spec->cpus > 0 || job->spec->memory_mib > 0;
        count.segmented += job->spec->rules.segment > 0;
        count.with_unknown_qos += *job->spec->qos && terms->qos == NONE;
        count.exclusive += job->spec->rules.exclusive;
    }
    return count;
}

/* "All jobs", "1 job" or "1,204 jobs", for a sentence whose verb is the same for each. */
static number_label some_jobs(int count, const job_counts *all)
{
    number_label label = number_grouped(count, 0);
    number_label words = {"all jobs"};
    if (count < all->jobs)
        (void)snprintf(words.string, sizeof words.string, "%.30s job%s", label.string,
                       plural(count));
    return words;
}

static void state_period(experiment *setting, const job_counts *count)
{
    notes *said = &setting->assumptions;
    if (setting->changes.from != UNSTATED)
        notes_add(said, "The scored period begins at %s, as --from asks%s.",
                  experiment_time_label(setting, setting->begin).string,
                  setting->opens < setting->begin
                      ? "; earlier jobs are replayed, but their waits are not scored"
                      : "");
    if (setting->changes.to != UNSTATED)
        notes_add(said,
                  "The scored period ends at %s, as --to asks; later jobs are replayed, but their "
                  "waits are not scored.",
                  experiment_time_label(setting, setting->end).string);
    if (count->running + count->queued > 0)
        notes_add(said,
                  "The replay opens as the log stood then, with %s running and %s waiting. A "
                  "running job that finds no room starts again. Waits count from that moment.",
                  some_jobs(count->running, count).string, number_grouped(count->queued, 0).string);
}

/* The cluster's settings that only mete obeys. */
static void state_budgets(experiment *setting)
{
    notes *said = &setting->assumptions;
    const cluster *site = setting->site;
    notes_add(said,
              "mete weighs the use of the last %s, and predicts a job's length from its user's "
              "earlier jobs.",
              duration_exact(site->fair_share.window).string);
    if (site->fair_share.overdue != UNSTATED)
        notes_add(said, "A job is overdue after %s, as the cluster file says.",
                  duration_exact(site->fair_share.overdue).string);
    if (site->accounts.domains > 0)
        notes_add(said, "mete steers the domains toward their targets, in windows of %s.",
                  duration_exact(site->accounts.target_window).string);
    if (site->debug.gpus > 0)
        notes_add(said, "mete keeps %d GPU%s for jobs of up to %s.", site->debug.gpus,
                  plural(site->debug.gpus), duration_exact(site->debug.max_time).string);
    if (setting->changes.without_plans)
        notes_add(said, "mete makes no plans, as --no-plans asks.");
}

static void state_outages(experiment *setting)
{
    const cluster *site = setting->site;
    int failures = 0;
    ARRAY_EACH (each, &site->outages)
        failures += each->kind == OUTAGE_FAIL;
    int resumable = 0;
    ARRAY_EACH (terms, &setting->terms)
        resumable += terms->resumable;
    if (site->outages.count > 0)
        notes_add(&setting->assumptions,
                  "The cluster's file takes a node out of service %s time%s.",
                  number_grouped(site->outages.count, 0).string, plural(site->outages.count));
    if (failures > 0)
        notes_add(&setting->assumptions,
                  "After a node fails, %s can resume, at a cost of %s for each restart.",
                  some_jobs(resumable, &(job_counts){.jobs = setting->terms.count}).string,
                  duration_exact(site->contract.restart_cost).string);
}

static void state_limits(experiment *setting, const job_counts *count)
{
    notes *said = &setting->assumptions;
    notes_add(said, "Each job arrives, and works, as it did in the log, however long it waits.");
    if (setting->changes.exact_estimates)
        notes_add(said, "The scheduler is given each job's true duration as its time limit.");
    if (count->unlimited)
        notes_add(said,
                  "With no time limit to go by, %s must be planned as never ending; --estimates "
                  "exact shows what perfect limits would give.",
                  some_jobs(count->unlimited, count).string);
    if (count->overrunning)
        notes_add(said, "Time limits are not enforced: %s overran one, as in the log.",
                  some_jobs(count->overrunning, count).string);
}

static void state_contract(experiment *setting, const job_counts *count)
{
    notes *said = &setting->assumptions;
    const contract *terms = &setting->site->contract;
    if (count->interruptible == 0) {
        notes_add(said,
                  "No job states a minimum runtime, so mete interrupts none; --min-runtime 8h "
                  "--resumable shows what a contract would give.");
        return;
    }
    text protection = {0};
    text_append(&protection, duration_exact(count->shortest_protection).string);
    if (count->longest_protection > count->shortest_protection)
        text_printf(&protection, " to %s", duration_exact(count->longest_protection).string);
    if (count->longest_protection > count->shortest_protection &&
        terms->default_min_runtime != FOREVER)
        text_printf(&protection, " (%s by default)",
                    duration_exact(terms->default_min_runtime).string);
    notes_add(said,
              "mete may preempt %s after a minimum runtime of %s, with a grace period of %s%s. The "
              "baselines, fifo and backfill, never preempt.",
              some_jobs(count->interruptible, count).string, text_string(&protection),
              count->with_less_grace ? "up to " : "", duration_exact(terms->grace).string);
    text_free(&protection);
    if (count->resumable)
        notes_add(said, "After preemption, %s can resume, at a cost of %s for each restart.",
                  some_jobs(count->resumable, count).string,
                  duration_exact(terms->restart_cost).string);
    if (count->resumable < count->interruptible)
        notes_add(said, "If preempted, %s would lose all progress and end there.",
                  some_jobs(count->interruptible - count->resumable, count).string);
}

static void state_ignored(experiment *setting, const job_counts *count)
{
    const cluster *site = setting->site;
    const struct {
        bool applies;
        const char *what;
    } ignored[] = {
        {count->typed && names_count(&site->gpu_types) == 0, "GPU types"},
        {count->partitioned && names_count(&site->partition_names) == 0, "partitions"},
        {count->featured && names_count(&site->features) == 0, "features"},
        {count->with_unknown_qos && site->qos.terms.count == 0, "QOS"},
        {count->sized && !site->states_cpus, "CPUs"},
        {count->segmented && site->topology.kind != TOPOLOGY_BLOCK, "segments"},
        {count->exclusive && site->topology.kind != TOPOLOGY_BLOCK, "exclusive blocks"},
    };
    text list = {0};
    for (int i = 0; i < COUNT_OF(ignored); i++)
        if (ignored[i].applies)
            text_printf(&list, "%s%s", list.length ? ", " : "", ignored[i].what);
    if (list.length)
        notes_add(&setting->assumptions, "Ignored, since the cluster defines none: the jobs' %s.",
                  text_string(&list));
    text_free(&list);
}

static void state_racks(experiment *setting)
{
    notes *said = &setting->assumptions;
    double slowdown = setting->changes.cross_block_slowdown;
    topology_kind kind = setting->site->topology.kind;
    bool has_tree = kind == TOPOLOGY_TREE || setting->changes.rules == RULES_BOTH ||
                    (kind == TOPOLOGY_BLOCK && setting->changes.each_method_off);
    if (has_tree && slowdown > 1)
        notes_add(said,
                  "Under tree rules, a job that is split across racks takes %g times as long. That "
                  "is --cross-block-slowdown, not a measurement.",
                  slowdown);
    else if (has_tree)
        notes_add(said, "Under tree rules, a job that is split across racks runs no slower, which "
                        "flatters them; --cross-block-slowdown 1.5 would slow it.");
    else if (slowdown > 1)
        notes_add(said, "Block rules split no job, so --cross-block-slowdown changes nothing; "
                        "--rules both compares them with a tree.");
}

void assumptions_state_shares(experiment *setting)
{
    const account_tree *tree = &setting->site->accounts;
    if (!tree->configured && tree->accounts.count > 2)
        notes_add(&setting->assumptions,
                  "No shares were given, so the log's %s accounts have equal shares.",
                  number_grouped(tree->accounts.count - 1, 0).string);
}

static void state_cluster(experiment *setting, const job_counts *count)
{
    notes *said = &setting->assumptions;
    if (setting->site->flat)
        notes_add(said, "The GPUs form one flat pool: any will do, whatever a job's nodes.");
    state_ignored(setting, count);
    if (count->with_unknown_qos && setting->site->qos.terms.count > 0)
        notes_add(said, "The cluster lacks the QOS of %s, so the site's own terms apply there.",
                  some_jobs(count->with_unknown_qos, count).string);
    state_racks(setting);
    if (count->ranged)
        notes_add(said, "Only mete widens a job with a range of GPUs. One that states no speedup "
                        "is taken to scale perfectly.");
    assumptions_state_shares(setting);
}

static void state_traffic(experiment *setting, const service *terms)
{
    notes *said = &setting->assumptions;
    if (!service_replays_traffic(terms)) {
        notes_add(said, "The traffic of %s has no file, so it only holds its demand.", terms->name);
        return;
    }
    instant first = traffic_sample_at(&terms->traffic, 0).from;
    notes_add(said,
              "mete learns each reading of %s's traffic when its interval is over. The file %s %s, "
              "and repeats after %s. The baselines hold %d GPUs for it, its peak %s.",
              terms->name, terms->traffic.shift ? "is taken to begin at" : "begins at",
              experiment_time_label(setting, first).string,
              duration_rough(traffic_length(&terms->traffic)).string, service_peak_gpus(terms),
              setting->opens - first < DAY ? "in the whole file" : "before the replay");
}

static void state_services(experiment *setting, const job_counts *count)
{
    notes *said = &setting->assumptions;
    if (setting->site->services.count == 0)
        return;
    notes_add(said,
              "The baselines hold each service's forecast peak all the time; mete follows its "
              "curve, which begins %s. Occupancy counts only the demand that is met%s.",
              setting->history->dated ? "on Monday at 00:00" : "at time 0",
              count->recorded ? ", and for \"recorded\" only the jobs" : "");
    ARRAY_EACH (each, &setting->site->services) {
        if (each->actual_demand.count > 0)
            notes_add(said, "mete learns the actual demand of %s only as each step begins.",
                      each->name);
        if (each->follows_traffic)
            state_traffic(setting, each);
    }
}

void assumptions_state_unserved(experiment *setting)
{
    int jobs = setting->unserved.count;
    if (jobs == 0)
        return;
    instant last = setting->last_submit;
    ARRAY_EACH (job, &setting->history->jobs)
        if (job->start != UNSTATED)
            last = max_i64(last, job->start + job->run_time);
    duration longest = 0;
    ARRAY_EACH (wait, &setting->unserved)
        longest = max_i64(longest, (wait->until == NEVER ? last : wait->until) - wait->from);
    notes_add(&setting->assumptions,
              "The log has %s job%s that waited, for up to %s, and never started. That is demand, "
              "and so is owed; but with no run time to go by, no policy runs such a job, and its "
              "wait is not among those shown.",
              number_grouped(jobs, 0).string, plural(jobs), duration_rough(longest).string);
}

void assumptions_state(experiment *setting, bool with_budgets)
{
    job_counts count = count_jobs(setting);
    state_period(setting, &count);
    assumptions_state_unserved(setting);
    state_cluster(setting, &count);
    state_outages(setting);
    state_services(setting, &count);
    state_limits(setting, &count);
    if (with_budgets) {
        state_contract(setting, &count);
        state_budgets(setting);
    } else {
        notes_add(&setting->assumptions, "The baselines, fifo and backfill, never preempt.");
    }
    if (policy_limits_searches(with_budgets ? POLICY_METE : POLICY_BACKFILL, setting->site))
        notes_add(&setting->assumptions,
                  "On a cluster this large, passes may be up to %s apart, and a search for victims "
                  "or a reservation is not repeated in every one.",
                  duration_exact(MAX_PASS_INTERVAL).string);
    if (count.recorded)
        notes_add(
            &setting->assumptions,
            "\"recorded\" scores the real starts of %s against this cluster and these shares. "
            "Its waits include holds, dependencies and downtime that a replay knows nothing of.",
            some_jobs(count.recorded, &count).string);
}
