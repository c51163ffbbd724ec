/* A cluster's nodes and default terms, and the limits that every source of nodes must keep. */
#include "model/cluster.h"

#include <assert.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/arithmetic.h"
#include "base/notation/hostlist.h"

#define FAIR_SHARE_ROW(type, member, ...) FIELD_ROW(cluster, fair_share.member, __VA_ARGS__)
#define CONTRACT_ROW(type, member, ...) FIELD_ROW(cluster, contract.member, __VA_ARGS__)
#define HOOK_ROW(type, member, ...) FIELD_ROW(cluster, hooks.member, __VA_ARGS__)
#define DEBUG_ROW(type, member, ...) FIELD_ROW(cluster, debug.member, __VA_ARGS__)
#define LIMIT_ROW(type, member, ...) FIELD_ROW(cluster, limits.member, __VA_ARGS__)
#define IDLE_ROW(type, member, ...) FIELD_ROW(cluster, idle.member, __VA_ARGS__)

const cluster_section cluster_sections[] = {
    {"fair_share", (const field_spec[]){FAIR_SHARE_FIELDS(FAIR_SHARE_ROW){0}}},
    {"contract", (const field_spec[]){CONTRACT_FIELDS(CONTRACT_ROW){0}}},
    {"debug", (const field_spec[]){DEBUG_FIELDS(DEBUG_ROW){0}}},
    {"limits", (const field_spec[]){LIMIT_FIELDS(LIMIT_ROW){0}}},
    {"idle", (const field_spec[]){IDLE_FIELDS(IDLE_ROW){0}}},
    {"hooks", (const field_spec[]){HOOK_FIELDS(HOOK_ROW){0}}},
    {0},
};

cluster *cluster_create(void)
{
    cluster *self = memory_zeroed(1, sizeof *self);
    self->default_partition = NONE;
    self->gpu_ways = 1;
    self->slurm = slurm_scheduling_assumed();
    accounts_init(&self->accounts);
    for (const cluster_section *each = cluster_sections; each->key; each++)
        fields_set_defaults(each->fields, self);
    return self;
}

void cluster_destroy(cluster *self)
{
    if (!self)
        return;
    for (const cluster_section *each = cluster_sections; each->key; each++)
        fields_free(each->fields, self);
    ARRAY_EACH (each, &self->nodes)
        ARRAY_FREE(&each->features);
    ARRAY_FREE(&self->nodes);
    ARRAY_EACH (members, &self->partitions)
        ARRAY_FREE(members);
    ARRAY_FREE(&self->partitions);
    ARRAY_EACH (each, &self->services)
        service_free(each);
    ARRAY_FREE(&self->services);
    ARRAY_FREE(&self->outages);
    names_free(&self->node_names);
    names_free(&self->gpu_types);
    names_free(&self->features);
    names_free(&self->partition_names);
    names_free(&self->qos.names);
    ARRAY_FREE(&self->qos.terms);
    names_free(&self->partition_terms.names);
    ARRAY_FREE(&self->partition_terms.terms);
    notes_free(&self->slurm.unmodelled);
    topology_free(&self->topology);
    accounts_free(&self->accounts);
    free(self->submit_filter.name);
    free(self->submit_filter.source);
    free(self);
}

/* A name must stand unquoted in a host list, and in a placement such as "a:0-3 b:1,2". Keeping to
 * ASCII, as host names do, also catches invisible characters. */
static bool is_host_name(const char *name)
{
    for (; *name; name++)
        if ((unsigned char)*name <= ' ' || (unsigned char)*name > '~' || strchr(":,[]\"", *name))
            return false;
    return true;
}

static bool check_node_name(const cluster *self, const char *name, error *err)
{
    size_t length = strlen(name);
    if (length == 0 || length > MAX_HOST_LENGTH)
        return error_set(err, "a node's name is %s; give it 1 to %d characters",
                         length ? "too long" : "empty", MAX_HOST_LENGTH);
    if (!is_host_name(name))
        return error_set(
            err,
            "\"%s\" cannot be a node's name; use ASCII letters, digits, \"-\", \"_\" and \".\"",
            name);
    if (names_find(&self->node_names, name) != NONE)
        return error_set(err, "the node %s is listed twice; list each node once", name);
    return true;
}

static bool check_room(const cluster *self, const resources *capacity, error *err)
{
    int64_t gpus = self->gpus;
    for (int bank = 0; bank < NODE_BANKS; bank++)
        gpus += capacity->gpus[bank];
    if (self->nodes.count >= MAX_NODES)
        return error_set(err, "the cluster has more than %d nodes; list fewer", MAX_NODES);
    if (gpus > MAX_GPUS)
        return error_set(err, "the cluster has more than %d GPUs; check the counts", MAX_GPUS);
    return true;
}

node cluster_blank_node(void)
{
    node blank = {.weight = 1};
    for (int bank = 0; bank < NODE_BANKS; bank++) {
        blank.gpu_type[bank] = NONE;
        blank.gpu_weight[bank] = FULL_WEIGHT;
    }
    return blank;
}

node *cluster_add_like(cluster *self, const char *name, const node *model, error *err)
{
    if (!check_node_name(self, name, err) || !check_room(self, &model->capacity, err))
        return NULL;
    node added = *model;
    added.first_gpu = self->gpus;
    added.features = (int_array){0};
    ARRAY_EACH (feature, &model->features)
        ARRAY_PUSH(&added.features, *feature);
    names_add(&self->node_names, name);
    ARRAY_PUSH(&self->nodes, added);
    self->gpus += resources_gpus(&added.capacity);
    self->devices += node_devices(&added);
    for (int bank = 0; bank < NODE_BANKS; bank++)
        self->gpu_ways = max_int(self->gpu_ways, added.gpu_ways[bank]);
    self->states_cpus |= added.capacity.cpus > 0;
    return ARRAY_LAST(&self->nodes);
}

node *cluster_add_node(cluster *self, const char *name, resources capacity, error *err)
{
    node model = cluster_blank_node();
    model.capacity = capacity;
    return cluster_add_like(self, name, &model, err);
}

bool cluster_node_has_feature(const node *host, name_id feature)
{
    ARRAY_EACH (each, &host->features)
        if (*each == feature)
            return true;
    return false;
}

name_id cluster_find_gpu_type(const cluster *self, const char *type)
{
    for (name_id id = 0; id < names_count(&self->gpu_types); id++)
        if (strcasecmp(names_get(&self->gpu_types, id), type) == 0)
            return id;
    return NONE;
}

partition_terms cluster_partition_terms(const cluster *self, name_id partition)
{
    return partition_find(&self->partition_terms, names_get(&self->partition_names, partition));
}

name_id cluster_leading_partition(const cluster *self, const char *list)
{
    name_id leader = *list ? NONE : self->default_partition;
    static const char between[] = "|, \t";
    for (const char *at = list; *(at += strspn(at, between)); at += strcspn(at, between)) {
        name_id each = names_find_bytes(&self->partition_names, at, strcspn(at, between));
        if (each != NONE && (leader == NONE || cluster_partition_terms(self, each).tier >
                                                   cluster_partition_terms(self, leader).tier))
            leader = each;
    }
    return leader;
}

bool cluster_allows_job(const cluster *self, account_id payer, int gpus, error *err)
{
    if (gpus > self->limits.max_gpus_per_user)
        return error_set(err, "it needs %d GPUs, and the site has max_gpus_per_user: %d", gpus,
                         self->limits.max_gpus_per_user);
    return accounts_allow(&self->accounts, payer, gpus, err);
}

/* The part of `weight` that goes with `taken` out of `all`, which is 0 if it is not counted. */
static int64_t weight_in_proportion(int64_t weight, int64_t taken, int all)
{
    return all ? (int64_t)((double)weight * (double)min_i64(taken, all) / all) : 0;
}

int64_t cluster_stranded_weight(const cluster *self, int64_t held, int cpus, int64_t memory_mib)
{
    if (self->nodes.count != 1)
        return 0;
    const node *host = self->nodes.items;
    int64_t all = cluster_weight(self, 0, &host->capacity);
    int64_t taken = max_i64(weight_in_proportion(all, cpus, host->capacity.cpus),
                            weight_in_proportion(all, memory_mib, host->capacity.memory_mib));
    int64_t heaviest = 1;
    for (int bank = 0; bank < NODE_BANKS; bank++)
        if (host->capacity.gpus[bank] > 0)
            heaviest = max_i64(heaviest,
                               (int64_t)host->gpu_weight[bank] * max_int(host->gpu_ways[bank], 1));
    return max_i64(taken - held, 0) / heaviest * heaviest;
}

double cluster_placement_gpus(const cluster *self, const placement *where)
{
    int64_t parts = 0;
    ARRAY_EACH (each, where)
        for (int bank = 0; bank < NODE_BANKS; bank++)
            parts += cluster_bank_parts(self, each->node, bank, each->amount.gpus[bank]);
    return cluster_parts_as_gpus(self, parts);
}

int64_t cluster_chargeable_weight(const cluster *self, const placement *where)
{
    int64_t held = cluster_placement_weight(self, where);
    if (where->count != 1)
        return held;
    const resources *amount = &where->items->amount;
    return held + cluster_stranded_weight(self, held, amount->cpus, amount->memory_mib);
}

int cluster_find_service(const cluster *self, const char *name)
{
    for (int index = 0; index < self->services.count; index++)
        if (strcmp(self->services.items[index].name, name) == 0)
            return index;
    return NONE;
}

cluster *cluster_create_pool(int gpus)
{
    assert(gpus >= 1 && gpus <= MAX_GPUS);
    cluster *self = cluster_create();
    error impossible;
    cluster_add_node(self, "pool", (resources){.gpus = {gpus}}, &impossible);
    self->flat = true;
    return self;
}

cluster *cluster_create_uniform(int nodes, int gpus_per_node, error *err)
{
    if (nodes < 1 || gpus_per_node < 1) {
        error_set(err, "the cluster has no GPUs; give it at least one node with one GPU");
        return NULL;
    }
    cluster *self = cluster_create();
    for (int i = 0; i < nodes; i++) {
        char name[MAX_HOST_LENGTH + 1];
        (void)snprintf(name, sizeof name, "node%d", i + 1);
        if (!cluster_add_node(self, name, (resources){.gpus = {gpus_per_node}}, err)) {
            cluster_destroy(self);
            return NULL;
        }
    }
    return self;
}
