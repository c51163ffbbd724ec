/* GET /v1/shares: each account's share, what it has used, and what it holds and wants now. */
#include "daemon/api/state.h"
#include "daemon/budgets/allocation_use.h"
#include "daemon/jobs/live_job.h"
#include "daemon/services/live_services.h"
#include "formats/cluster/account_json.h"
#include "formats/io/json_values.h"
#include "model/budgets.h"

typedef struct {
    double running_gpus, waiting_gpus;
    json_int_t waiting_jobs;
} account_demand;

/* For each account, with all below it. The caller frees the result. */
static account_demand *count_demand(const server *self)
{
    const account_tree *tree = &self->site->accounts;
    account_demand *counts = memory_zeroed((size_t)tree->accounts.count, sizeof *counts);
    for (const live_job *job = live_jobs_first(self); job; job = job->hh.next)
        for (account_id id = job->batch->account; id != NONE; id = tree->accounts.items[id].parent)
            if (job->run) {
                counts[id].running_gpus += job->run->gpu_amount;
            } else if (job->state == STATE_PENDING) {
                counts[id].waiting_gpus += batch_gpus(job->batch);
                counts[id].waiting_jobs++;
            }
    ARRAY_EACH (each, replicas_all(self)) {
        int index = cluster_find_service(self->site, (*each)->service);
        account_id payer = index == NONE ? NONE : self->site->services.items[index].account;
        for (account_id id = payer; id != NONE; id = tree->accounts.items[id].parent)
            counts[id].running_gpus += (*each)->run->gpus;
    }
    return counts;
}

static json_t *hours_of(int64_t weighted_time)
{
    return json_of_number((double)weighted_time / FULL_WEIGHT / HOUR, 9);
}

static account_usage usage_of(server *self, account_id id)
{
    return core_usage(scheduler_core(self), id, self->clock.now);
}

/* By account. `allocations` is NULL if the site has none. */
typedef struct {
    account_demand *demand;
    budget *budgets;
    allocation_use *allocations;
} account_facts;

/* The changes of share that are in force for a time, or are to come. */
static json_t *coming_changes(const account *which, instant now)
{
    json_t *shares = account_shares_to_json(which, now);
    json_t *coming = json_array();
    JSON_EACH (change, json_object_get(shares, "changes"))
        if (!field_known(change, "until") || field_time(change, "until") > now)
            json_array_append_new(coming, json_deep_copy(change));
    json_decref(shares);
    return coming;
}

static json_t *allocation_document(const allocation *terms, allocation_use used, instant now)
{
    double hours = used.gpu_time / (double)HOUR;
    return json_pack(
        "{sf so so so so so}", "gpu_hours", terms->gpu_hours, "from",
        json_of_seconds(terms->dates.from == EVER_SINCE ? UNSTATED : terms->dates.from), "until",
        json_of_seconds(terms->dates.until), "used", json_of_number(hours, 9), "balance",
        json_of_number(terms->gpu_hours - hours, 9), "runs_out",
        json_of_seconds(allocation_runs_out(terms, used, now)));
}

static json_t *account_document(server *self, account_id id, const account_facts *facts)
{
    const account *which = &self->site->accounts.accounts.items[id];
    const account_demand *demand = &facts->demand[id];
    int64_t total = usage_of(self, ROOT_ACCOUNT).allocated_time;
    account_usage used = usage_of(self, id);
    double part = total ? (double)used.allocated_time / (double)total : 0;
    json_t *row = json_pack(
        "{so si sf so so so so so so sI so}", "path", json_of_text(which->path), "depth",
        which->depth, "share", facts->budgets[id].share, "fraction",
        json_of_number(facts->budgets[id].fraction, 9), "gpu_hours", hours_of(used.allocated_time),
        "unallocated_gpu_hours", hours_of(used.unallocated_time), "used_fraction",
        json_of_number(part, 9), "running_gpus", json_of_gpus(demand->running_gpus), "waiting_gpus",
        json_of_gpus(demand->waiting_gpus), "waiting_jobs", demand->waiting_jobs, "changes",
        coming_changes(which, self->clock.now));
    if (which->allocation.granted && facts->allocations)
        json_object_set_new(
            row, "allocation",
            allocation_document(&which->allocation, facts->allocations[id], self->clock.now));
    return row;
}

/* A closed account is shown for as long as it counts for anything. */
static bool is_gone(server *self, account_id id, const account_facts *facts)
{
    return self->site->accounts.accounts.items[id].closed && facts->budgets[id].share <= 0 &&
           usage_of(self, id).allocated_time == 0 && facts->demand[id].running_gpus <= 0;
}

/* Appends the accounts below `parent`, each before its own children. */
static void add_accounts(server *self, account_id parent, const account_facts *facts, json_t *rows)
{
    const account *all = self->site->accounts.accounts.items;
    for (account_id id = all[parent].first_child; id != NONE; id = all[id].next_sibling) {
        if (is_gone(self, id, facts))
            continue;
        if (!accounts_is_domain(&self->site->accounts, id))
            json_array_append_new(rows, account_document(self, id, facts));
        add_accounts(self, id, facts, rows);
    }
}

json_t *shares_document(server *self)
{
    account_facts facts = {count_demand(self), budgets_at(&self->site->accounts, self->clock.now),
                           allocation_use_measure(self)};
    json_t *rows = json_array();
    add_accounts(self, ROOT_ACCOUNT, &facts, rows);
    free(facts.demand);
    free(facts.budgets);
    free(facts.allocations);
    return json_pack("{so so}", "window", json_of_seconds(self->site->fair_share.window),
                     "accounts", rows);
}
