/* The keys of the cluster file that speak of nodes. */
#include "formats/cluster/cluster_yaml.h"

#include <math.h>
#include <strings.h>

#include "base/match.h"
#include "base/notation/hostlist.h"
#include "base/notation/time_text.h"
#include "base/suggest.h"
#include "formats/cluster/slurm_conf.h"
#include "formats/cluster/slurm_conf_lines.h"
#include "formats/yaml/yaml_fields.h"

#define NODES_EXAMPLE "[{names: \"node[1-4]\", gpus: 8}]"
#define PARTITIONS_EXAMPLE "{gpu: {nodes: \"node[1-4]\"}}"
#define OUTAGES_EXAMPLE "[{nodes: node7, at: 3d, for: 6h, kind: drain}]"
#define MIN_GPU_WEIGHT 0.001
#define MAX_GPU_WEIGHT 1000.0

enum { MAX_SPLIT_WAYS = 100 };

/* One entry under `nodes`. */
typedef struct {
    cluster_builder *builder;
    node model;
} node_group;

static bool give_gpus(node_group *group, const char *type, const yaml_value *gpus, error *err)
{
    int count = 0;
    return yaml_as_int(gpus, 0, MAX_GPUS, &count, err) &&
           (builder_give_gpus(group->builder, &group->model, type, count, err) ||
            error_locate(err, gpus->where));
}

static bool read_gpus(const yaml_value *map, node_group *group, error *err)
{
    const yaml_value *gpus = yaml_find(map, "gpus");
    const yaml_value *type = yaml_find(map, "type");
    if (!gpus)
        return !type || yaml_require(map, "gpus", "8", err);
    if (gpus->kind != VALUE_MAP) {
        const char *name = "";
        return yaml_as_text(type, &name, err) && give_gpus(group, name, gpus, err);
    }
    if (type)
        return error_at(err, type->where, "\"gpus\" already names the types; remove \"type\"");
    ARRAY_EACH (bank, &gpus->children)
        if (!give_gpus(group, bank->key, bank, err))
            return false;
    return true;
}

/* The parts become a bank of their own, after the node's last. */
static bool read_split(const yaml_value *map, node_group *group, error *err)
{
    static const char *const keys[] = {"gpus", "ways", NULL};
    int gpus = 0;
    int ways = 0;
    if (!map)
        return true;
    if (!yaml_expect_keys(map, keys, err) || !yaml_require(map, "gpus", "2", err) ||
        !yaml_require(map, "ways", "4", err) ||
        !yaml_as_int(yaml_find(map, "gpus"), 1, MAX_GPUS / MAX_SPLIT_WAYS, &gpus, err) ||
        !yaml_as_int(yaml_find(map, "ways"), 2, MAX_SPLIT_WAYS, &ways, err))
        return false;
    int elsewhere = group->builder->site->gpu_ways;
    if (elsewhere > 1 && ways != elsewhere)
        return error_at(err, yaml_find(map, "ways")->where,
                        "other nodes split their GPUs %d ways; write the same for all", elsewhere);
    node *model = &group->model;
    int *counts = model->capacity.gpus;
    int last = node_bank_of(model, resources_gpus(&model->capacity) - 1);
    if (gpus > counts[last])
        return error_at(err, yaml_find(map, "gpus")->where,
                        "the node has only %d GPUs of its last type; split no more than that",
                        counts[last]);
    counts[last] -= gpus;
    int bank = counts[last] > 0 ? last + 1 : last;
    if (bank == NODE_BANKS)
        return error_at(err, map->where,
                        "a node with %d types of GPU can split only all of the last", NODE_BANKS);
    counts[bank] = gpus * ways;
    model->gpu_type[bank] = model->gpu_type[last];
    model->gpu_ways[bank] = ways;
    model->gpu_weight[bank] = FULL_WEIGHT / ways;
    return true;
}

static bool read_memory(const yaml_value *memory, node *model, error *err)
{
    const char *size = NULL;
    return !memory ||
           (yaml_as_text(memory, &size, err) &&
            (builder_give_memory(model, size, 1, err) || error_locate(err, memory->where)));
}

static bool give_features(void *context, const char *list, error *err)
{
    node_group *group = context;
    return builder_give_features(group->builder, &group->model, list, err);
}

static bool add_nodes(void *context, const char *hosts, error *err)
{
    node_group *group = context;
    return builder_add_nodes(group->builder, hosts, &group->model, err);
}

static bool read_names(const yaml_value *names, node_group *group, error *err)
{
    if (names->kind == VALUE_LIST && names->children.count == 0)
        return error_at(err, names->where, "no node is named; name one, or remove the entry");
    return yaml_each_text(names, add_nodes, group, err);
}

static bool read_group(void *context, const yaml_value *map, error *err)
{
    static const char *const keys[] = {"names",    "gpus",  "type",   "cpus", "memory",
                                       "features", "split", "weight", NULL};
    node_group group = {context, cluster_blank_node()};
    bool ok =
        yaml_expect_keys(map, keys, err) && yaml_require(map, "names", "\"node[1-4]\"", err) &&
        read_gpus(map, &group, err) && read_split(yaml_find(map, "split"), &group, err) &&
        yaml_as_int(yaml_find(map, "cpus"), 1, MAX_NODE_CPUS, &group.model.capacity.cpus, err) &&
        yaml_as_int(yaml_find(map, "weight"), 0, INT_MAX, &group.model.weight, err) &&
        read_memory(yaml_find(map, "memory"), &group.model, err) &&
        yaml_each_text(yaml_find(map, "features"), give_features, &group, err) &&
        read_names(yaml_find(map, "names"), &group, err);
    ARRAY_FREE(&group.model.features);
    return ok;
}

static bool read_hardware(const yaml_value *root, cluster_builder *into, error *err)
{
    const yaml_value *groups = yaml_find(root, "nodes");
    const yaml_value *conf = yaml_find(root, "slurm_conf");
    if (groups && conf)
        return error_at(err, conf->where, "\"nodes\" lists the nodes too; keep one of the two");
    if (conf) {
        const char *path = NULL;
        if (!yaml_as_text(conf, &path, err))
            return false;
        input *source = conf_open_beside(into->top, path, conf->where, err);
        bool ok = source && slurm_conf_read(source, into, err);
        input_close(source);
        return ok;
    }
    if (!groups)
        return yaml_require(root, "nodes", NODES_EXAMPLE, err);
    if (!yaml_each_child(groups, VALUE_LIST, NODES_EXAMPLE, read_group, into, err))
        return false;
    return into->site->gpus > 0 ||
           error_at(err, groups->where, "no node has a GPU; write, for example, " NODES_EXAMPLE);
}

static bool refuse_unknown_type(const yaml_value *entry, const cluster *site, error *err)
{
    const char *nearest = suggest_name(&site->gpu_types, entry->key);
    if (nearest)
        return error_at(err, entry->where, "no node has GPUs of this type; did you mean \"%s\"?",
                        nearest);
    return error_at(
        err, entry->where,
        "no node has GPUs of this type; remove its weight, or give some nodes the type");
}

/* Fills the entry's place in `weights`, which is indexed by type and holds 0 until then. */
static bool read_weight(const yaml_value *entry, const cluster *site, int *weights, error *err)
{
    double weight = 0;
    if (!yaml_as_number(entry, &weight, err))
        return false;
    if (weight < MIN_GPU_WEIGHT || weight > MAX_GPU_WEIGHT)
        return error_at(err, entry->where,
                        "the weight %.60s is out of range; write one from %g to %g", entry->scalar,
                        MIN_GPU_WEIGHT, MAX_GPU_WEIGHT);
    name_id type = cluster_find_gpu_type(site, entry->key);
    if (type == NONE)
        return refuse_unknown_type(entry, site, err);
    if (weights[type] != 0)
        return error_at(
            err, entry->where,
            "this type already has a weight, in another letter case; keep one of the two");
    weights[type] = (int)lround(weight * FULL_WEIGHT);
    return true;
}

static bool read_weights(const yaml_value *map, cluster *site, error *err)
{
    if (!map)
        return true;
    if (!yaml_expect(map, VALUE_MAP, "{a100: 0.3, h100: 1}", err))
        return false;
    int weights[MAX_GPU_TYPES] = {0};
    ARRAY_EACH (entry, &map->children)
        if (!read_weight(entry, site, weights, err))
            return false;
    ARRAY_EACH (host, &site->nodes)
        for (int bank = 0; bank < NODE_BANKS; bank++)
            if (host->gpu_type[bank] != NONE && weights[host->gpu_type[bank]] != 0)
                host->gpu_weight[bank] =
                    max_int(weights[host->gpu_type[bank]] / max_int(host->gpu_ways[bank], 1), 1);
    return true;
}

typedef struct {
    cluster_builder *builder;
    int_array nodes;
} selection;

static bool select_host(void *context, const char *name, error *err)
{
    selection *chosen = context;
    return builder_select(chosen->builder, name, &chosen->nodes, err);
}

static bool select_hosts(void *context, const char *hosts, error *err)
{
    return hostlist_each(hosts, select_host, context, err);
}

/* Reads the `nodes` of a partition or an outage. */
static bool read_selection(const yaml_value *map, selection *chosen, error *err)
{
    return yaml_require(map, "nodes", "\"node[1-4]\"", err) &&
           yaml_each_text(yaml_find(map, "nodes"), select_hosts, chosen, err);
}

static bool read_partition(void *context, const yaml_value *map, error *err)
{
    cluster_builder *into = context;
    cluster *site = into->site;
    partition_terms *terms = partition_edit(&site->partition_terms, map->key);
    if (!cluster_yaml_read_fields(map, partition_fields, "nodes", terms, err))
        return false;
    bool is_default = terms->stated_default;
    /* A partition of the slurm.conf may be given terms here, and nothing else. */
    if (!is_default && !yaml_find(map, "nodes") &&
        names_find(&site->partition_names, map->key) != NONE)
        return true;
    if (is_default && site->default_partition != NONE)
        return error_at(err, map->where, "%s is already the default partition; keep one default",
                        names_get(&site->partition_names, site->default_partition));
    selection chosen = {.builder = into};
    bool ok = read_selection(map, &chosen, err) &&
              (builder_add_partition(into, map->key, &chosen.nodes, is_default, err) ||
               error_locate(err, map->where));
    ARRAY_FREE(&chosen.nodes);
    return ok;
}

static bool read_outage_start(const yaml_value *at, outage *model, error *err)
{
    const char *written = NULL;
    if (!yaml_as_text(at, &written, err))
        return false;
    if (duration_parse(written, SECOND, &model->at, err))
        return yaml_as_duration(at, 0, MAX_DURATION, &model->at, err);
    if (!date_parse(written, &model->at, err))
        return error_at(err, at->where, "%s, or an offset such as 3d", err->message);
    model->dated = true;
    model->at -= model->at % SECOND;
    return true;
}

static bool read_outage_kind(const yaml_value *kind, outage *model, error *err)
{
    static const char *const names[] = {
        [OUTAGE_DRAIN] = "drain", [OUTAGE_EVICT] = "evict", [OUTAGE_FAIL] = "fail"};
    const char *written = names[OUTAGE_DRAIN];
    if (!yaml_as_text(kind, &written, err))
        return false;
    int found = find_match(written, same_any_case, names, COUNT_OF(names));
    model->kind = (outage_kind)found;
    return found != NONE ||
           error_at(err, kind->where,
                    "\"%.60s\" is not a kind of outage; write drain, evict or fail", written);
}

static bool read_outage(void *context, const yaml_value *map, error *err)
{
    static const char *const keys[] = {"nodes", "at", "for", "kind", NULL};
    cluster_builder *into = context;
    outage model = {.lasts = FOREVER};
    selection chosen = {.builder = into};
    bool ok = yaml_expect_keys(map, keys, err) && yaml_require(map, "at", "3d", err) &&
              read_outage_start(yaml_find(map, "at"), &model, err) &&
              yaml_as_duration(yaml_find(map, "for"), SECOND, FOREVER, &model.lasts, err) &&
              read_outage_kind(yaml_find(map, "kind"), &model, err) &&
              read_selection(map, &chosen, err);
    int_array_sort_unique(&chosen.nodes);
    if (ok && into->site->outages.count + chosen.nodes.count > MAX_OUTAGES)
        ok = error_at(err, map->where, "nodes go out of service over %d times; list fewer",
                      MAX_OUTAGES);
    for (int i = 0; ok && i < chosen.nodes.count; i++) {
        model.node = chosen.nodes.items[i];
        ARRAY_PUSH(&into->site->outages, model);
    }
    ARRAY_FREE(&chosen.nodes);
    return ok;
}

bool cluster_yaml_read_nodes(const yaml_value *root, cluster_builder *into, error *err)
{
    return read_hardware(root, into, err) &&
           read_weights(yaml_find(root, "gpu_weights"), into->site, err) &&
           yaml_each_child(yaml_find(root, "partitions"), VALUE_MAP, PARTITIONS_EXAMPLE,
                           read_partition, into, err) &&
           yaml_each_child(yaml_find(root, "outages"), VALUE_LIST, OUTAGES_EXAMPLE, read_outage,
                           into, err);
}
