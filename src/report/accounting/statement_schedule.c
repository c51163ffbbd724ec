/* The facts of a schedule, as a statement takes them. */
#include "report/accounting/statement.h"

#include "base/arithmetic.h"
#include "model/budgets.h"
#include "replay/outage_feed.h"
#include "replay/scores/scores.h"
#include "replay/scores/service_trace.h"

static usage_owner usage_owner_of(const experiment *setting, int job)
{
    const workload *history = setting->history;
    return (usage_owner){
        setting->site->accounts.accounts.items[setting->terms.items[job].account].path,
        names_get(&history->users, history->jobs.items[job].user)};
}

/* Demand claims the budget only before `funded_until`. */
static void add_wanted(statement *self, usage_owner who, usage_span what, instant funded_until)
{
    statement_add_usage(self, who, what, USAGE_WANTED);
    what.until = min_i64(what.until, funded_until);
    statement_add_usage(self, who, what, USAGE_CLAIMED);
}

static instant funding_end_of(const schedule *plan, account_id payer, bool allocated)
{
    return allocated ? schedule_funded_until(plan, payer) : EVER_SINCE;
}

static void add_runs(statement *self, const experiment *setting, const schedule *plan)
{
    ARRAY_EACH (stay, &plan->stretches) {
        usage_owner who = usage_owner_of(setting, stay->job);
        usage_span held = {stay->start, stay->end, experiment_gpus_held(setting, stay)};
        statement_add_usage(self, who, held, USAGE_HELD);
        statement_add_usage(
            self, who, (usage_span){stay->start, stay->end, funding_charged_gpus(setting, stay)},
            USAGE_PAID);
        const workload_job *job = &setting->history->jobs.items[stay->job];
        /* An elastic job waits only for its low end, but wants all that it holds. */
        statement_add_usage(
            self, who,
            (usage_span){stay->start, stay->end, max_int(stay->gpus - job->spec->gpus, 0)},
            USAGE_WANTED);
        /* What was measured of a job is not known to hold at another time or width. */
        if (plan->recorded && job->utilization != NONE)
            statement_add_utilization(self, who, job->id, held,
                                      (double)job->utilization / FULL_UTILIZATION);
    }
}

instant statement_last_moment(const experiment *setting, const schedule *plan)
{
    instant last = setting->last_submit + SECOND;
    ARRAY_EACH (stay, &plan->stretches)
        last = max_i64(last, stay->end);
    ARRAY_EACH (wait, &setting->unserved)
        last = max_i64(last, wait->until == NEVER ? wait->from : wait->until);
    return last;
}

static void add_demand(statement *self, const experiment *setting, const schedule *plan)
{
    const workload *history = setting->history;
    instant last = statement_last_moment(setting, plan);
    job_life *lives = lives_follow(setting, plan);
    for (int job = 0; job < setting->terms.count; job++) {
        const workload_job *asked = &history->jobs.items[job];
        const job_life *life = &lives[job];
        if (!life_took_part(life))
            continue;
        usage_owner who = usage_owner_of(setting, job);
        const job_terms *terms = &setting->terms.items[job];
        add_wanted(self, who,
                   (usage_span){workload_ready_time(asked), min_i64(life->wanted_until, last),
                                experiment_gpus_asked(setting, job)},
                   funding_end_of(plan, terms->account, terms->min_runtime > 0));
        if (life->start == NEVER)
            continue;
        duration first = max_i64(life->start - workload_ready_time(asked), 0);
        duration later = life->queued - max_i64(life->start - life->ready, 0);
        if (plan->recorded && asked->start == UNSTATED) {
            statement_add_job(self, who, life->start);
            continue;
        }
        statement_add_waits(self, who, life->start, (job_waits){first, first + later}, 1);
        statement_name_wait(self, who, life->start, first + later, asked->id);
    }
    free(lives);
    ARRAY_EACH (wait, &setting->unserved) {
        usage_owner who = {setting->site->accounts.accounts.items[wait->account].path,
                           names_get(&history->users, wait->user)};
        add_wanted(self, who, (usage_span){wait->from, min_i64(wait->until, last), wait->gpus},
                   funding_end_of(plan, wait->account, wait->allocated));
    }
}

static void add_budgets(statement *self, const cluster *site)
{
    const account_tree *tree = &site->accounts;
    period reach = statement_reach(self);
    for (instant from = reach.begin, until; from < reach.end; from = until) {
        until = budgets_next_change(tree, from);
        budget *in_force = budgets_at(tree, from);
        for (account_id id = 0; id < tree->accounts.count; id++) {
            const account *each = &tree->accounts.items[id];
            if (each->depth == 0 || each->first_child != NONE)
                continue;
            usage_owner who = {each->path, ""};
            statement_add_usage(self, who,
                                (usage_span){from, until, in_force[id].fraction * site->devices},
                                USAGE_BUDGET);
            statement_add_usage(
                self, who,
                (usage_span){from, until, budgets_target(tree, in_force, id) * site->devices},
                USAGE_TARGET);
        }
        free(in_force);
    }
    statement_add_capacity(self, (usage_span){reach.begin, reach.end, site->devices});
}

static void add_availability(statement *self, const experiment *setting)
{
    const cluster *site = setting->site;
    outage_feed feed;
    outage_feed_init(&feed, site);
    int in_service = site->devices;
    for (instant from = setting->opens;;) {
        instant until = outage_feed_time(&feed);
        statement_add_availability(self, (usage_span){from, until, site->devices}, in_service);
        from = max_i64(from, until);
        if (until == NEVER)
            break;
        node_change change = outage_feed_next(&feed);
        in_service += ((change.state == NODE_UP) - change.was_up) *
                      node_devices(&site->nodes.items[change.node]);
    }
    outage_feed_free(&feed);
}

static const char *payer_of(const cluster *site, int service_index)
{
    return site->accounts.accounts.items[site->services.items[service_index].account].path;
}

static void add_services(statement *self, const experiment *setting, const schedule *plan)
{
    const cluster *site = setting->site;
    ARRAY_EACH (stay, &plan->replicas)
        statement_add_usage(self, (usage_owner){payer_of(site, stay->job), ""},
                            (usage_span){stay->start, stay->end, stay->gpus},
                            USAGE_HELD | USAGE_WANTED);
    /* A schedule has replicas only for as long as it has jobs. */
    period reach = statement_reach(self);
    instant begin = max_i64(reach.begin, setting->opens);
    instant end = min_i64(reach.end, statement_last_moment(setting, plan));
    for (int index = 0; index < site->services.count; index++) {
        service_trace trace = service_trace_begin(site, plan, index, begin, end);
        while (service_trace_next(&trace))
            statement_add_service(
                self, (service_span){site->services.items[index].name, payer_of(site, index),
                                     trace.from, trace.until, trace.wanted, trace.held, trace.met});
    }
}

void statement_add_schedule(statement *self, const experiment *setting, const schedule *plan)
{
    statement_begin_facts(self, setting->begin);
    add_budgets(self, setting->site);
    if (plan->recorded && !setting->recorded)
        statement_lack_starts(self);
    add_runs(self, setting, plan);
    add_demand(self, setting, plan);
    /* A log does not say when nodes were down, unless its cluster lists outages. */
    if (!plan->recorded || setting->site->outages.count > 0)
        add_availability(self, setting);
    if (!plan->recorded)
        add_services(self, setting, plan);
}
