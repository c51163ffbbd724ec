#include "replay/funding.h"

#include "base/arithmetic.h"
#include "base/keyed_sort.h"
#include "model/budgets.h"

static account_id payer_of(const experiment *setting, const stretch *row, bool is_replica)
{
    return is_replica ? setting->site->services.items[row->job].account
                      : setting->terms.items[row->job].account;
}

static int charged_parts(const experiment *setting, const stretch *row, bool is_replica)
{
    return is_replica ? cluster_gpu_parts(setting->site, row->gpus, false)
                      : funding_charged_parts(setting, row);
}

/* What was used before the replay opens is not known in full, so none of it is counted. */
static instant since_opening(const experiment *setting, instant when)
{
    return max_i64(when, setting->opens);
}

void funding_begin(allocation_meter *meter, const experiment *setting, const stretch *row,
                   bool is_replica)
{
    if (meter->granted.count > 0)
        allocation_meter_hold(meter, payer_of(setting, row, is_replica),
                              charged_parts(setting, row, is_replica),
                              since_opening(setting, row->start));
}

void funding_end(allocation_meter *meter, const experiment *setting, const stretch *row,
                 bool is_replica)
{
    if (meter->granted.count > 0)
        allocation_meter_hold(meter, payer_of(setting, row, is_replica),
                              -charged_parts(setting, row, is_replica),
                              since_opening(setting, row->end));
}

/* The replicas' rows are numbered after the jobs'. */
static stretch *row_at(const schedule *plan, int index)
{
    int jobs = plan->stretches.count;
    return index < jobs ? &plan->stretches.items[index] : &plan->replicas.items[index - jobs];
}

static keyed_list starts_and_ends(const schedule *plan)
{
    keyed_list edges = {0};
    for (int i = 0; i < plan->stretches.count + plan->replicas.count; i++) {
        const stretch *row = row_at(plan, i);
        if (row->end < row->start || row->gpus < 0)
            continue; /* a fault, for the verifier to name */
        ARRAY_PUSH(&edges, (keyed){row->start, i, 1});
        ARRAY_PUSH(&edges, (keyed){row->end, i, -1});
    }
    keyed_sort(&edges);
    return edges;
}

/* A resize goes on with the same run, and so with its terms. */
static void mark(const allocation_meter *meter, const experiment *setting, stretch *row,
                 const stretch **last)
{
    instant end = allocation_meter_end(meter, payer_of(setting, row, false));
    row->unfunded = *last && (*last)->outcome == OUTCOME_RESIZED
                        ? (*last)->unfunded
                        : since_opening(setting, row->start) >= end;
    *last = row;
}

void funding_mark(const experiment *setting, schedule *plan)
{
    const account_tree *tree = &setting->site->accounts;
    if (!allocations_exist(tree))
        return;
    keyed_list edges = starts_and_ends(plan);
    const stretch **last_of_job = memory_zeroed((size_t)setting->terms.count, sizeof(stretch *));
    allocation_meter meter;
    allocation_meter_init(&meter, setting->site);
    ARRAY_EACH (edge, &edges) {
        bool is_replica = edge->item >= plan->stretches.count;
        stretch *row = row_at(plan, edge->item);
        if (edge->amount > 0 && !is_replica)
            mark(&meter, setting, row, &last_of_job[row->job]);
        (edge->amount > 0 ? funding_begin : funding_end)(&meter, setting, row, is_replica);
    }
    for (account_id id = 0; id < tree->accounts.count; id++)
        ARRAY_PUSH(&plan->funded_until, allocation_meter_end(&meter, id));
    allocation_meter_free(&meter);
    free(last_of_job);
    ARRAY_FREE(&edges);
}
