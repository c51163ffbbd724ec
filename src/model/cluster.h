/* A site as its cluster file describes it: nodes, partitions, accounts and terms. */
#ifndef METE_MODEL_CLUSTER_H
#define METE_MODEL_CLUSTER_H

#include <limits.h>

#include "base/names.h"
#include "model/accounts.h"
#include "model/contract.h"
#include "model/qos.h"
#include "model/resources.h"
#include "model/service.h"
#include "model/slurm_scheduling.h"
#include "model/topology.h"

enum {
    MAX_NODES = 1000000,
    /* What an hour of an ordinary GPU costs a budget. Weights are kept in thousandths. */
    FULL_WEIGHT = 1000,
};

typedef struct {
    /* 0 CPUs or 0 memory means that the file did not say, and none is counted. */
    resources capacity;
    /* A node's GPUs are numbered from 0 through its banks in order. Unused banks hold none. */
    name_id gpu_type[NODE_BANKS]; /* in `gpu_types`; NONE if untyped */
    int gpu_weight[NODE_BANKS];
    /* Above 0, each "GPU" of the bank is a part of a real one that is split so many ways. */
    int gpu_ways[NODE_BANKS];
    unsigned debug_banks; /* a bit for each bank that is kept for debugging jobs */
    int first_gpu;      /* where its GPUs begin when all the cluster's are numbered in node order */
    int weight;         /* as in Slurm: jobs take the nodes with the lowest first */
    int_array features; /* name_ids in `features` */
} node;

typedef enum { OUTAGE_DRAIN, OUTAGE_EVICT, OUTAGE_FAIL } outage_kind;

/* A time for which a replay takes one node out of service. Outages of a node may overlap. */
typedef struct {
    node_id node;
    outage_kind kind;
    instant at;     /* on the workload's clock, once `dated` has been dealt with */
    bool dated;     /* the file gave a date, not an offset */
    duration lasts; /* may be FOREVER */
} outage;

/* A script that the cluster file names, as it was when that file was read. */
typedef struct {
    char *name, *source; /* both NULL if there is none */
} site_script;

/* Commands that the daemon runs. Each is empty if the site has none. */
#define HOOK_FIELDS(ROW) ROW(string_list, job_event, "job_event", SYNTAX_COMMAND)

typedef struct {
    HOOK_FIELDS(FIELD_MEMBER)
} site_hooks;

typedef struct {
    ARRAY(node) nodes;
    name_table node_names; /* a node's id is the id of its name */
    name_table gpu_types, features, partition_names;
    ARRAY(int_array) partitions; /* node_ids, by the id of the partition's name */
    name_id default_partition;   /* for jobs that name none; with NONE they may go anywhere */
    int gpus;                    /* in all, with each part of a split GPU as one */
    int devices;                 /* the same, with a split GPU as one: the cluster's true size */
    int gpu_ways;                /* into which its split GPUs are all divided; 1 if it has none */
    bool states_cpus;            /* some node states its CPUs */
    bool instances_by_type;      /* MIG instances are only for jobs that name their type */
    bool flat; /* one pool, the node "pool": a job's nodes, types, CPUs and memory are ignored */
    topology topology;

    account_tree accounts;
    qos_table qos;
    partition_table partition_terms;
    contract contract;
    fair_share fair_share;
    debug_headroom debug;
    site_limits limits;
    idle_rule idle;
    slurm_scheduling slurm;
    ARRAY(service) services;
    ARRAY(outage) outages;
    site_script submit_filter;
    site_hooks hooks;
} cluster;

/* A map of plain terms in a cluster file, such as `contract`. Its fields lie in a `cluster`. */
typedef struct {
    const char *key; /* NULL ends the list */
    const field_spec *fields;
} cluster_section;

extern const cluster_section cluster_sections[];

/* A cluster with no nodes and the default terms. */
cluster *cluster_create(void);
void cluster_destroy(cluster *self);

/* Adds a node with untyped GPUs of full weight, for the caller to refine. Fails on a repeated or
 * unusable name, or beyond MAX_NODES or MAX_GPUS. The pointer lasts until the next addition. */
node *cluster_add_node(cluster *self, const char *name, resources capacity, error *err);

/* A node with nothing in it, to be filled in and given to cluster_add_like(). */
node cluster_blank_node(void);

/* Adds a node with the capacity, GPU types, weights and features of `model`, which is not one of
 * the cluster's own. Fails as cluster_add_node() does. */
node *cluster_add_like(cluster *self, const char *name, const node *model, error *err);

/* Whether the node has this feature. No node has NONE. */
bool cluster_node_has_feature(const node *host, name_id feature);

/* The id of a GPU type in whatever letter case, or NONE. */
name_id cluster_find_gpu_type(const cluster *self, const char *type);

/* Of the partitions in a job's list, the one whose terms it has: the first of the highest tier.
 * An empty list means the default partition. NONE if the cluster has no such partition. */
name_id cluster_leading_partition(const cluster *self, const char *list);

/* The terms of a partition, or the defaults for NONE. */
partition_terms cluster_partition_terms(const cluster *self, name_id partition);

/* Whether the caps of the site and of the account could ever let a job of this size run. */
bool cluster_allows_job(const cluster *self, account_id payer, int gpus, error *err);

/* The weight of the other GPUs that a job strands, when it holds GPUs of the weight `held` and more
 * than their part of the CPUs or the memory. Only whole GPUs count, and only where the cluster is
 * one machine: among several, other jobs can go elsewhere. */
int64_t cluster_stranded_weight(const cluster *self, int64_t held, int cpus, int64_t memory_mib);

/* The index of the service with this name, or NONE. */
int cluster_find_service(const cluster *self, const char *name);

/* `gpus` GPUs of which any may serve any job. From 1 to MAX_GPUS. */
cluster *cluster_create_pool(int gpus);

/* Equal nodes, named node1, node2 and so on. */
cluster *cluster_create_uniform(int nodes, int gpus_per_node, error *err);

/* The bank that holds a node's GPU, or NONE if it has no such GPU. */
static inline int node_bank_of(const node *host, int index)
{
    for (int bank = 0; bank < NODE_BANKS; bank++) {
        index -= host->capacity.gpus[bank];
        if (index < 0)
            return bank;
    }
    return NONE;
}

/* How many of a node's devices come before its GPU, counting each split one once. For an index past
 * its last GPU that is all of them. */
static inline int node_device_of(const node *host, int index)
{
    int devices = 0;
    for (int bank = 0; bank < NODE_BANKS && index > 0; bank++) {
        devices += min_int(index, host->capacity.gpus[bank]) / max_int(host->gpu_ways[bank], 1);
        index -= host->capacity.gpus[bank];
    }
    return devices;
}

/* All of a node's GPUs, counting each split one once. */
static inline int node_devices(const node *host)
{
    return node_device_of(host, INT_MAX);
}

/* Sums of whole GPUs and of parts are kept exact by counting them all in parts, of which a whole
 * GPU has `gpu_ways`. This converts a job's `gpus`, which may already be parts. */
static inline int cluster_gpu_parts(const cluster *self, int gpus, bool are_parts)
{
    return are_parts ? gpus : gpus * self->gpu_ways;
}

/* The same for `gpus` from one bank of a node. */
static inline int cluster_bank_parts(const cluster *self, node_id where, int bank, int gpus)
{
    return cluster_gpu_parts(self, gpus, self->nodes.items[where].gpu_ways[bank] > 0);
}

/* A number of parts in GPUs, such as 2.25. */
static inline double cluster_parts_as_gpus(const cluster *self, int64_t parts)
{
    return (double)parts / self->gpu_ways;
}

/* The type of a placement's first GPU; NONE if that is untyped, or there is none. */
static inline name_id cluster_first_gpu_type(const cluster *self, const placement *where)
{
    ARRAY_EACH (part, where)
        for (int bank = 0; bank < NODE_BANKS; bank++)
            if (part->amount.gpus[bank] > 0)
                return self->nodes.items[part->node].gpu_type[bank];
    return NONE;
}

/* What holding the GPUs in `amount` on a node costs a budget, in thousandths of an ordinary GPU. */
static inline int64_t cluster_weight(const cluster *self, node_id where, const resources *amount)
{
    int64_t weight = 0;
    for (int bank = 0; bank < NODE_BANKS; bank++)
        weight += (int64_t)amount->gpus[bank] * self->nodes.items[where].gpu_weight[bank];
    return weight;
}

/* cluster_weight() for all of a placement. */
static inline int64_t cluster_placement_weight(const cluster *self, const placement *where)
{
    int64_t weight = 0;
    ARRAY_EACH (part, where)
        weight += cluster_weight(self, part->node, &part->amount);
    return weight;
}

/* How many GPUs a placement holds, with a part of one as its fraction. */
double cluster_placement_gpus(const cluster *self, const placement *where);

/* What a run on `where` is charged before its job's rate: its GPUs, and those that it strands. */
int64_t cluster_chargeable_weight(const cluster *self, const placement *where);

#endif
