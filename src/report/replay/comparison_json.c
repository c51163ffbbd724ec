/* What `mete replay --json` prints. */
#include "report/replay/replay_outputs.h"

#include "formats/io/json_values.h"

enum { DECIMALS = 4, MEAN_DECIMALS = 1, DEMAND_DECIMALS = 5 };

static void put(json_t *object, const char *key, json_t *value)
{
    /* Keys and values here are always valid, which leaves one way to fail. */
    if (json_object_set_new(object, key, value) != 0)
        memory_exhausted();
}

static void put_integer(json_t *object, const char *key, int64_t value)
{
    put(object, key, json_integer(value));
}

static void put_number(json_t *object, const char *key, double value)
{
    put(object, key, json_of_number(value, DECIMALS));
}

static void put_count(json_t *object, const char *key, int count)
{
    put(object, key, count == NONE ? json_null() : json_integer(count));
}

static json_t *spread_json(const spread *summary)
{
    if (!summary->count)
        return json_null();
    json_t *object = json_object();
    put(object, "mean", json_of_number(summary->mean, MEAN_DECIMALS));
    put_integer(object, "p50", summary->p50);
    put_integer(object, "p90", summary->p90);
    put_integer(object, "p99", summary->p99);
    put_integer(object, "max", summary->max);
    return object;
}

static json_t *account_json(const account_scores *of)
{
    json_t *object = json_object();
    put_number(object, "share", of->share);
    put_integer(object, "jobs", of->jobs);
    put_number(object, "owed_gpu_hours", of->owed_gpu_hours);
    put_number(object, "got_gpu_hours", of->got_gpu_hours);
    put_number(object, "unallocated_gpu_hours", of->unallocated_gpu_hours);
    put_number(object, "owed_delivered", of->owed_delivered);
    put(object, "total_wait_s", spread_json(&of->total_wait));
    put(object, "wait_s", spread_json(&of->wait));
    put_count(object, "preemptions", of->preemptions);
    return object;
}

static json_t *accounts_json(const account_tree *tree, const scores *of)
{
    json_t *object = json_object();
    for (account_id id = ROOT_ACCOUNT + 1; id < of->accounts.count; id++) {
        const account *each = &tree->accounts.items[id];
        if (each->first_child != NONE)
            continue;
        json_set_named(object, each->path, account_json(&of->accounts.items[id]));
    }
    return object;
}

static json_t *domains_json(const account_tree *tree, const scores *of)
{
    json_t *object = json_object();
    for (name_id id = 0; id < of->domains.count; id++) {
        const domain_scores *each = &of->domains.items[id];
        json_t *entry = json_object();
        put_number(entry, "target", tree->accounts.items[FIRST_DOMAIN + id].target);
        put_number(entry, "share", each->share);
        put_number(entry, "mae", each->error);
        put_integer(entry, "jobs", each->total_wait.count);
        put(entry, "total_wait_s", spread_json(&each->total_wait));
        put(entry, "wait_s", spread_json(&each->wait));
        json_set_named(object, names_get(&tree->domain_names, id), entry);
    }
    return object;
}

static void put_target_scores(json_t *object, const account_tree *tree, const scores *of)
{
    json_t *share_error = json_object();
    put_number(share_error, "mae", of->share_mae);
    put_number(share_error, "rmse", of->share_rmse);
    put(object, "share_error", share_error);
    put_number(object, "jobs_per_day", of->jobs_per_day);
    put(object, "domains", domains_json(tree, of));
}

static json_t *services_json(const cluster *site, const scores *all)
{
    json_t *services = json_object();
    for (int index = 0; index < all->services.count; index++) {
        const service_scores *of = &all->services.items[index];
        json_t *object = json_object();
        put_number(object, "demand_gpu_hours", of->demand_gpu_hours);
        put_number(object, "held_gpu_hours", of->held_gpu_hours);
        put_number(object, "shortfall_gpu_hours", of->shortfall_gpu_hours);
        put_integer(object, "worst_shortfall_gpus", of->worst_shortfall);
        put(object, "unmet_demand", json_of_number(of->unmet_demand, DEMAND_DECIMALS));
        put(services, site->services.items[index].name, object);
    }
    return services;
}

static json_t *idle_json(const idle_parts *of)
{
    json_t *object = json_object();
    put_number(object, "no_demand", of->no_demand);
    put_number(object, "reserved", of->reserved);
    put_number(object, "fragmented", of->fragmented);
    put_number(object, "unavailable", of->unavailable);
    put_number(object, "other", of->other);
    return object;
}

json_t *comparison_scores_json(const cluster *site, const scores *of)
{
    json_t *object = json_object();
    put_integer(object, "jobs", of->jobs);
    put_integer(object, "unfinished", of->unfinished);
    put_number(object, "occupancy", of->occupancy);
    put_number(object, "allocated_occupancy", of->allocated_occupancy);
    put_number(object, "availability", of->availability);
    put(object, "idle", idle_json(&of->idle));
    put_number(object, "lost_work", of->lost_work);
    put(object, "value", json_of_number(of->value, MEAN_DECIMALS));
    put(object, "fragmentation",
        of->has_racks ? json_of_number(of->idle.fragmented, DECIMALS) : json_null());
    put(object, "split_jobs", of->has_racks ? json_integer(of->split_jobs) : json_null());
    put(object, "unmet_demand",
        of->services.count ? json_of_number(of->unmet_demand, DEMAND_DECIMALS) : json_null());
    put_count(object, "preemptions", of->preemptions);
    put_integer(object, "resizes", of->resizes);
    put_number(object, "mean_jobs", of->mean_jobs);
    put_number(object, "owed_delivered", of->owed_delivered);
    put_number(object, "owed_delivered_worst", of->owed_delivered_worst);
    put(object, "total_wait_s", spread_json(&of->total_wait));
    put(object, "wait_s", spread_json(&of->wait));
    put(object, "large_job_total_wait_s", spread_json(&of->large_job_total_wait));
    put(object, "large_job_wait_s", spread_json(&of->large_job_wait));
    put(object, "turnaround_s", spread_json(&of->turnaround));
    put(object, "accounts", accounts_json(&site->accounts, of));
    if (of->services.count)
        put(object, "services", services_json(site, of));
    if (site->accounts.domains > 0)
        put_target_scores(object, &site->accounts, of);
    return object;
}

static json_t *input_json(const experiment *setting)
{
    const workload *history = setting->history;
    json_t *skipped = json_object();
    for (skip_reason reason = 0; reason < SKIP_REASONS; reason++)
        if (history->skipped[reason])
            put_integer(skipped, skip_reason_key(reason), history->skipped[reason]);
    json_t *object = json_object();
    put(object, "source", json_of_text(history->source));
    put(object, "format", json_of_text(history->format));
    put_integer(object, "jobs", history->jobs.count);
    put_number(object, "gpu_hours", experiment_gpu_hours(setting));
    put(object, "skipped", skipped);
    return object;
}

static json_t *contributions_json(const comparison *results)
{
    json_t *methods = json_object();
    ARRAY_EACH (each, &results->contributions) {
        json_t *object = json_object();
        put(object, "off_means", json_of_text(method_off_meaning(each->off)));
        put(object, "without", comparison_scores_json(results->setting->site, &each->scores));
        put(methods, method_name(each->off), object);
    }
    return methods;
}

json_t *comparison_json(const comparison *results)
{
    const experiment *setting = results->setting;
    json_t *policies = json_object();
    ARRAY_EACH (each, &results->policies)
        put(policies, each->name, comparison_scores_json(setting->site, &each->scores));
    json_t *object = json_object();
    put(object, "input", input_json(setting));
    put(object, "cluster",
        json_pack("{si si}", "nodes", setting->site->nodes.count, "gpus", setting->site->devices));
    const scores *first = &results->policies.items[0].scores;
    put(object, "period",
        json_pack("{sI sI}", "from", (json_int_t)(first->begin / SECOND), "to",
                  (json_int_t)(first->end / SECOND)));
    put(object, "assumptions", json_of_notes(&setting->assumptions));
    put(object, "policies", policies);
    if (setting->changes.each_method_off)
        put(object, "contributions", contributions_json(results));
    return object;
}
