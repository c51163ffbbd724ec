#include "engines/slurm/translate/site.h"

#include <string.h>

#include "base/fingerprint.h"
#include "engines/slurm/listings/records.h"
#include "formats/cluster/slurm_conf_record.h"

static slurm_partition *find_partition(const slurm_setup *setup, const char *name)
{
    ARRAY_EACH (each, &setup->managed)
        if (strcmp(each->name, name) == 0)
            return each;
    return NULL;
}

static bool check_wanted(const slurm_setup *setup, const char *wanted, error *err)
{
    for (const char *at = wanted; at && *at; at += *at == ',') {
        char *name = memory_copy_text(at, strcspn(at, ","));
        bool known = find_partition(setup, name) ||
                     error_set(err,
                               "Slurm has no partition \"%.60s\" with nodes; `sinfo --all` "
                               "lists them",
                               name);
        at += strlen(name);
        free(name);
        if (!known)
            return error_locate(err, (place){.field = "--partitions"});
    }
    ARRAY_EACH (each, &setup->managed)
        if (each->most_gpus > 0)
            return true;
    return error_set(err, "no partition%s has a node with GPUs; check `sinfo -o '%%P %%G'`",
                     wanted ? " in --partitions" : "");
}

static int partitions_by_name(const void *a, const void *b)
{
    return strcmp(((const slurm_partition *)a)->name, ((const slurm_partition *)b)->name);
}

bool slurm_site_choose(const slurm_nodes *nodes, const char *wanted, slurm_setup *setup, error *err)
{
    cluster_builder scratch = {.site = cluster_create()};
    bool ok = true;
    ARRAY_EACH (each, nodes) {
        node model = cluster_blank_node();
        ok = ok && (gres_give_gpus(&scratch, &model, each->gres, err) ||
                    error_locate(err, (place){.file = "sinfo", .field = each->name}));
        int gpus = resources_gpus(&model.capacity);
        if (wanted ? !slurm_list_has(wanted, each->partition) : gpus == 0)
            continue;
        if (!find_partition(setup, each->partition))
            ARRAY_PUSH(&setup->managed,
                       (slurm_partition){each->partition, .runs = each->partition_runs,
                                         .max_cpus = INT_MAX});
        slurm_partition *known = find_partition(setup, each->partition);
        known->nodes++;
        known->idle_nodes += each->idle;
        if (gpus > known->most_gpus || (gpus == known->most_gpus && each->cpus < known->max_cpus)) {
            known->most_gpus = gpus;
            known->max_cpus = each->cpus;
        }
    }
    ARRAY_SORT(&setup->managed, partitions_by_name);
    cluster_destroy(scratch.site);
    builder_free(&scratch);
    return ok && check_wanted(setup, wanted, err);
}

uint64_t slurm_site_fingerprint(const slurm_nodes *nodes, const slurm_setup *setup,
                                const char *topology_listing)
{
    uint64_t sum = fingerprint_text(FINGERPRINT_START + setup->counts_memory, topology_listing);
    ARRAY_EACH (each, nodes) {
        if (!find_partition(setup, each->partition))
            continue;
        /* The order of sinfo's rows changes where partitions overlap, so it must not count. */
        uint64_t row =
            fingerprint_text(fingerprint_text(FINGERPRINT_START, each->name), each->partition);
        row = fingerprint_text(fingerprint_text(row, each->gres), each->features);
        row = fingerprint_number(fingerprint_number(row, each->cpus), each->memory_mib);
        sum += fingerprint_number(row, each->weight);
    }
    return sum;
}

static bool add_node(cluster_builder *into, const slurm_node *row, bool counts_memory, error *err)
{
    node model = cluster_blank_node();
    model.weight = row->weight;
    model.capacity.cpus = row->cpus;
    model.capacity.memory_mib = counts_memory ? row->memory_mib : 0;
    bool ok = gres_give_gpus(into, &model, row->gres, err) &&
              builder_give_features(into, &model, row->features, err) &&
              cluster_add_like(into->site, row->name, &model, err);
    ARRAY_FREE(&model.features);
    return ok;
}

static bool add_hardware(cluster_builder *into, const slurm_nodes *nodes, const slurm_setup *setup,
                         error *err)
{
    const name_table *names = &into->site->node_names;
    ARRAY_EACH (each, nodes)
        if (find_partition(setup, each->partition) && names_find(names, each->name) == NONE &&
            !add_node(into, each, setup->counts_memory, err))
            return false;
    bool ok = true;
    ARRAY_EACH (partition, &setup->managed) {
        int_array members = {0};
        ARRAY_EACH (each, nodes)
            if (strcmp(each->partition, partition->name) == 0)
                ARRAY_PUSH(&members, names_find(names, each->name));
        ok = ok && builder_add_partition(into, partition->name, &members, false, err);
        ARRAY_FREE(&members);
    }
    return ok;
}

static bool add_topology(cluster_builder *into, const char *listing, error *err)
{
    char *copy = memory_copy_string(listing);
    topology_outline outline = {0};
    bool ok = true;
    for (char *rest = copy, *each = NULL; ok && (each = strsep(&rest, SLURM_NEXT_TOPOLOGY));) {
        topology_outline next = {0};
        ok = slurm_topology_parse(each, &next, err);
        outline_merge(&outline, &next);
    }
    ok = ok && outline_apply(&outline, UNKNOWN_NODE_NOTED, into, err);
    outline_free(&outline);
    free(copy);
    return ok;
}

#define SWAP(a, b)                                                                                 \
    do {                                                                                           \
        __typeof__(a) kept = (a);                                                                  \
        (a) = (b);                                                                                 \
        (b) = kept;                                                                                \
    } while (0)

static void keep_topology(cluster *from, cluster *to)
{
    topology *old = &from->topology;
    topology_free(&to->topology);
    to->topology = (topology){.kind = old->kind};
    for (block_id block = 0; block < old->blocks.count; block++)
        topology_add_block(&to->topology, names_get(&old->block_names, block));
    for (node_id id = 0; id < to->nodes.count; id++) {
        node_id before = names_find(&from->node_names, names_get(&to->node_names, id));
        if (before != NONE && topology_block_of(old, before) != NONE)
            topology_add_node(&to->topology, topology_block_of(old, before), id);
    }
    SWAP(old->sizes, to->topology.sizes);
    SWAP(old->switches, to->topology.switches);
}

static void keep_weights(const cluster *from, cluster *to)
{
    int weights[MAX_GPU_TYPES] = {0};
    ARRAY_EACH (host, &from->nodes)
        for (int bank = 0; bank < NODE_BANKS; bank++) {
            name_id type = host->gpu_type[bank];
            if (type != NONE)
                type = cluster_find_gpu_type(to, names_get(&from->gpu_types, type));
            if (type != NONE)
                weights[type] = host->gpu_weight[bank];
        }
    ARRAY_EACH (host, &to->nodes)
        for (int bank = 0; bank < NODE_BANKS; bank++)
            if (host->gpu_type[bank] != NONE && weights[host->gpu_type[bank]])
                host->gpu_weight[bank] = weights[host->gpu_type[bank]];
}

static void swap_hardware(cluster *a, cluster *b)
{
    SWAP(a->nodes, b->nodes);
    SWAP(a->node_names, b->node_names);
    SWAP(a->gpu_types, b->gpu_types);
    SWAP(a->features, b->features);
    SWAP(a->partition_names, b->partition_names);
    SWAP(a->partitions, b->partitions);
    SWAP(a->default_partition, b->default_partition);
    SWAP(a->gpus, b->gpus);
    SWAP(a->states_cpus, b->states_cpus);
    SWAP(a->topology, b->topology);
    SWAP(a->outages, b->outages);
}

bool slurm_site_fill(cluster *site, const slurm_nodes *nodes, const slurm_setup *setup,
                     const char *topology_listing, error *err)
{
    /* They are all about nodes that mete does not manage. */
    notes unwanted = {0};
    cluster_builder fresh = {.site = cluster_create(), .remarks = &unwanted};
    bool ok =
        add_hardware(&fresh, nodes, setup, err) && add_topology(&fresh, topology_listing, err);
    if (ok) {
        topology_kind stated = fresh.site->topology.kind;
        if (stated == TOPOLOGY_FLAT ||
            (stated == TOPOLOGY_TREE && site->topology.kind == TOPOLOGY_BLOCK))
            keep_topology(site, fresh.site);
        keep_weights(site, fresh.site);
        swap_hardware(site, fresh.site);
    }
    cluster_destroy(fresh.site);
    builder_free(&fresh);
    notes_free(&unwanted);
    return ok;
}
