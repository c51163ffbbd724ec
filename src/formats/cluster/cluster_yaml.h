/* mete's own cluster file. docs/reference/cluster.md describes its keys. */
#ifndef METE_FORMATS_CLUSTER_CLUSTER_YAML_H
#define METE_FORMATS_CLUSTER_CLUSTER_YAML_H

#include "formats/cluster/cluster_builder.h"
#include "formats/yaml/yaml_tree.h"

enum { MAX_ACCOUNTS = 100000, MAX_ACCOUNT_PATH = 255, MAX_OUTAGES = 1000000 };

bool cluster_yaml_read(input *source, cluster_builder *into, error *err);

/* Reads a map's keys into the members of `into` that `table` describes, but for those of
 * SYNTAX_CUSTOM. Any other key is refused, except `other_key`, which may be NULL. */
bool cluster_yaml_read_fields(const yaml_value *map, const field_spec *table, const char *other_key,
                              void *into, error *err);

/* Fails if the map has a key of `table`, which belongs one level down, under `section`. */
bool cluster_yaml_check_nesting(const yaml_value *map, const field_spec *table, const char *section,
                                error *err);

bool cluster_yaml_read_share(const yaml_value *value, double *share, error *err);

/* The file's parts, each given the whole file. This reads nodes, slurm_conf, gpu_weights,
 * partitions and outages. */
bool cluster_yaml_read_nodes(const yaml_value *root, cluster_builder *into, error *err);

/* This reads targets, and comes before the accounts. */
bool cluster_yaml_read_targets(const yaml_value *root, cluster_builder *into, error *err);

/* The domain of a top-level account: the one that its entry names, or else its own name. */
bool cluster_yaml_domain_of(const yaml_value *entry, const char **domain, error *err);

/* This reads accounts and default_account. */
bool cluster_yaml_read_accounts(const yaml_value *root, cluster_builder *into, error *err);

/* This reads qos. */
bool cluster_yaml_read_qos(const yaml_value *root, cluster *into, error *err);

/* Reads `traffic` and `max_unmet` from a service's entry, once its name is known. */
bool cluster_yaml_read_traffic(const yaml_value *entry, const cluster_builder *from, service *into,
                               error *err);

/* This reads services, once the nodes and the accounts are known. */
bool cluster_yaml_read_services(const yaml_value *root, cluster_builder *into, error *err);

#endif
