#include "model/job_terms.h"

#include "base/arithmetic.h"

/* The nearest account that states a cap decides. */
static duration min_runtime_cap(const cluster *site, account_id payer)
{
    const account *all = site->accounts.accounts.items;
    for (account_id id = payer; id != NONE; id = all[id].parent)
        if (all[id].max_min_runtime != UNSTATED)
            return all[id].max_min_runtime;
    return site->contract.max_min_runtime;
}

/* A QOS and a partition may each state one, which is then both the default and a cap. */
static duration min_runtime_of(const cluster *site, const job_spec *asked, duration of_qos,
                               duration of_partition)
{
    if (of_qos == UNSTATED && of_partition == UNSTATED)
        return asked->min_runtime == UNSTATED ? site->contract.default_min_runtime
                                              : asked->min_runtime;
    const duration stated[] = {asked->min_runtime, of_qos, of_partition};
    duration least = FOREVER;
    for (int i = 0; i < COUNT_OF(stated); i++)
        if (stated[i] != UNSTATED)
            least = min_i64(least, stated[i]);
    return least;
}

static duration time_limit_of(const site_limits *limits, const job_spec *asked)
{
    return min_i64(asked->time_limit == FOREVER ? limits->default_time : asked->time_limit,
                   limits->max_time);
}

static int priority_of(const job_spec *asked, int of_qos, int of_partition)
{
    int inherited = of_qos ? of_qos : of_partition;
    return asked->priority == DEFAULT_PRIORITY && inherited ? inherited : asked->priority;
}

/* Unallocated time is free whatever the QOS, and is shared out by the GPUs that are held. */
static int charge_rate_of(const qos_terms *qos, duration min_runtime)
{
    return min_runtime == 0 ? FULL_RATE : qos->charge_rate;
}

job_terms job_terms_grant(const cluster *site, const job_spec *asked, account_id payer)
{
    const contract *defaults = &site->contract;
    qos_terms qos = qos_find(&site->qos, asked->qos);
    name_id leader = cluster_leading_partition(site, asked->constraints.partitions);
    partition_terms partition = cluster_partition_terms(site, leader);
    duration min_runtime =
        min_i64(min_runtime_of(site, asked, qos.min_runtime, partition.min_runtime),
                min_runtime_cap(site, payer));
    /* An elastic job restarts from a checkpoint at each resize, so it can after a preemption. */
    bool resumable = asked->resumable == TRISTATE_UNSET
                         ? defaults->default_resumable || asked->elastic
                         : asked->resumable == TRISTATE_YES;
    return (job_terms){
        .account = payer,
        .resumable = resumable && !asked->interactive,
        .on_part = eligibility_gets_part(site, asked->constraints, asked->gpu_milli),
        .time_limit = time_limit_of(&site->limits, asked),
        .min_runtime = min_runtime,
        .grace =
            asked->grace == UNSTATED ? defaults->grace : min_i64(asked->grace, defaults->grace),
        .priority = min_int(priority_of(asked, qos.priority, partition.priority),
                            accounts_max_priority(&site->accounts, payer)),
        .charge_rate = charge_rate_of(&qos, min_runtime),
        .qos = names_find(&site->qos.names, asked->qos),
        .partition = leader,
    };
}

job_terms job_terms_unallocated(job_terms granted)
{
    granted.min_runtime = 0;
    granted.charge_rate = FULL_RATE;
    return granted;
}
