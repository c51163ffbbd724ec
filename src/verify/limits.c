/* Sweeps through time, adding up what is held, to find a node's CPUs or memory or an account's cap
 * exceeded. Totals grow only when a run starts, so that run takes the blame. */
#include <limits.h>

#include "base/arithmetic.h"
#include "verify/audit.h"
#include "verify/fit.h"

typedef enum { LEAVING = -1, ARRIVING = 1 } direction;

typedef struct {
    long long *cpus, *memory_mib; /* by node */
    long long *account_parts;     /* of GPUs, by account, with all below it */
    name_table members;           /* pairs of an account and a user */
    ARRAY(long long) member_parts;
} totals;

/* Moves a node's total by a run's part, if the node states a capacity. Returns whether the run
 * has thereby gone beyond it. */
static bool overfills(long long *total, int64_t part, int capacity, direction way)
{
    if (capacity == 0 || part == 0)
        return false;
    /* Any part beyond INT_MAX is too much already, and a sum of them could overflow. */
    *total += way * min_i64(part, INT_MAX + 1LL);
    return way == ARRIVING && *total > capacity;
}

static void move_on_nodes(audit *self, totals *held, const audited_run *run, direction way)
{
    job_needs needs = fit_needs(audit_spec(self, run->row), run->row->gpus);
    for (int i = 0; i < run->holding_count; i++) {
        const node_holding *here = &self->holdings.items[run->first_holding + i];
        const resources *capacity = &self->site->nodes.items[here->node].capacity;
        long long *cpus = &held->cpus[here->node];
        long long *memory = &held->memory_mib[here->node];
        if (overfills(cpus, fit_part(&needs, needs.cpus, here->units), capacity->cpus, way))
            audit_fault(self, run->row, "it brings %s to %lld CPUs in use, of %d",
                        audit_node_name(self, here->node), *cpus, capacity->cpus);
        if (overfills(memory, fit_part(&needs, needs.memory_mib, here->units), capacity->memory_mib,
                      way))
            audit_fault(self, run->row, "it brings %s to %lld MiB of memory in use, of %d",
                        audit_node_name(self, here->node), *memory, capacity->memory_mib);
    }
}

static long long *member_total(totals *held, account_id level, name_id user)
{
    const int key[] = {level, user};
    name_id member = names_add_bytes(&held->members, key, sizeof key);
    if (member == held->member_parts.count)
        ARRAY_PUSH(&held->member_parts, 0);
    return &held->member_parts.items[member];
}

/* By where the run lies, not by what its job asked for. A run on a part holds nothing else. */
static long long parts_held(const audit *self, const audited_run *run)
{
    bool on_part = false;
    if (run->holding_count > 0 && run->row->gpus > 0 && !self->site->flat) {
        gpu_span span = self->plan->spans.items[run->row->first_span];
        const node *host = &self->site->nodes.items[span.node];
        on_part = host->gpu_ways[node_bank_of(host, span.first)] > 0;
    }
    return (long long)run->row->gpus * (on_part ? 1 : self->site->gpu_ways);
}

static void move_in_account(audit *self, totals *held, const stretch *row, account_id id,
                            long long change)
{
    const account *level = &self->site->accounts.accounts.items[id];
    /* No policy chose to start what was running when the replay opened. */
    bool chosen = change > 0 && row->start >= self->setting->opens;
    held->account_parts[id] += change;
    double gpus = cluster_parts_as_gpus(self->site, held->account_parts[id]);
    if (chosen && level->max_gpus != NO_CAP && gpus > level->max_gpus)
        audit_fault(self, row, "it brings account %s to %.9g GPUs, above its max_gpus of %d",
                    level->path, gpus, level->max_gpus);
    int per_user =
        id == ROOT_ACCOUNT ? self->site->limits.max_gpus_per_user : level->max_gpus_per_user;
    if (per_user == NO_CAP)
        return;

    name_id user = audit_job(self, row)->user;
    long long *parts = member_total(held, id, user);
    *parts += change;
    gpus = cluster_parts_as_gpus(self->site, *parts);
    if (chosen && gpus > per_user)
        audit_fault(self, row,
                    "it brings user \"%s\" to %.9g GPUs in %s, above the max_gpus_per_user of %d",
                    names_get(&self->setting->history->users, user), gpus,
                    id == ROOT_ACCOUNT ? "all" : level->path, per_user);
}

static void move(audit *self, totals *held, const audited_run *run, direction way)
{
    if (!self->site->flat)
        move_on_nodes(self, held, run, way);
    for (account_id id = audit_payer(self, run->row->job); id != NONE;
         id = self->site->accounts.accounts.items[id].parent)
        move_in_account(self, held, run->row, id, way * parts_held(self, run));
}

static bool takes_time(const audited_run *run)
{
    return run->row->end > run->row->start;
}

static int by_end(const void *left, const void *right)
{
    return compare_i64(((const audited_run *)left)->row->end,
                       ((const audited_run *)right)->row->end);
}

static void sweep(audit *self, totals *held)
{
    ARRAY(audited_run) endings = {0};
    ARRAY_EACH (run, &self->runs)
        if (takes_time(run))
            ARRAY_PUSH(&endings, *run);
    ARRAY_SORT(&endings, by_end);

    int ended = 0;
    ARRAY_EACH (run, &self->runs) {
        while (ended < endings.count && endings.items[ended].row->end <= run->row->start)
            move(self, held, &endings.items[ended++], LEAVING);
        if (takes_time(run))
            move(self, held, run, ARRIVING);
    }
    ARRAY_FREE(&endings);
}

void audit_limits(audit *self)
{
    totals held = {
        .cpus = memory_zeroed(self->site->nodes.count, sizeof *held.cpus),
        .memory_mib = memory_zeroed(self->site->nodes.count, sizeof *held.memory_mib),
        .account_parts =
            memory_zeroed(self->site->accounts.accounts.count, sizeof *held.account_parts),
    };
    sweep(self, &held);
    free(held.cpus);
    free(held.memory_mib);
    free(held.account_parts);
    names_free(&held.members);
    ARRAY_FREE(&held.member_parts);
}
