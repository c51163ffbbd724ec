/* The top of the cluster file, and the site's terms, such as contract and limits. */
#include "formats/cluster/cluster_yaml.h"

#include <strings.h>

#include "base/arithmetic.h"
#include "base/match.h"
#include "base/notation/quantity.h"
#include "base/notation/time_text.h"
#include "formats/cluster/slurm_conf_lines.h"
#include "formats/cluster/topology_file.h"
#include "formats/yaml/yaml_fields.h"

/* Usage is weight times milliseconds, and this leaves room to add two windows of it. */
#define MAX_USAGE ((int64_t)1 << 62)

enum { MAX_SCRIPT_BYTES = 1 << 20 };

static bool check_usage_fits(const yaml_value *root, const cluster *site, error *err)
{
    int64_t weight = 0;
    for (node_id id = 0; id < site->nodes.count; id++)
        weight += cluster_weight(site, id, &site->nodes.items[id].capacity);
    int rate = FULL_RATE;
    ARRAY_EACH (each, &site->qos.terms)
        rate = max_int(rate, each->charge_rate);
    duration longest = max_i64(site->fair_share.window, site->accounts.target_window);
    if (charged_weight(weight, rate) < MAX_USAGE / longest)
        return true;
    const yaml_value *window = yaml_find(yaml_find(root, "fair_share"), "window");
    return error_at(err, (window ? window : root)->where,
                    "this many GPUs, at their weights, use more in %s than can be counted; shorten "
                    "the fair_share window, or lower gpu_weights%s",
                    duration_exact(longest).string, rate > FULL_RATE ? " or a QOS's charge" : "");
}

static bool read_idle_action(const yaml_value *action, idle_rule *into, error *err)
{
    const char *word = "flag";
    if (action && !yaml_as_text(action, &word, err))
        return false;
    into->stops = strcasecmp(word, "stop") == 0;
    return !action || into->stops || strcasecmp(word, "flag") == 0 ||
           error_at(err, action->where, "\"%.60s\" is not an action; write flag or stop", word);
}

/* These lengths end jobs. Whoever writes 72 means hours, or minutes as in Slurm, and would have
 * every job stopped after that many seconds. */
static bool check_unit(const yaml_value *root, const char *section, const char *key, error *err)
{
    const yaml_value *value = yaml_find(yaml_find(root, section), key);
    double number = 0;
    const char *end = value ? number_scan(value->scalar, &number) : NULL;
    return !end || *end ||
           error_at(err, value->where, "%g has no unit; write %gh, %gm or %gs", number, number,
                    number, number);
}

static bool read_terms(const yaml_value *root, cluster *site, error *err)
{
    for (const cluster_section *each = cluster_sections; each->key; each++) {
        const yaml_value *map = yaml_find(root, each->key);
        if (map && map->kind != VALUE_BLANK &&
            !cluster_yaml_read_fields(map, each->fields, NULL, site, err))
            return false;
    }
    site->contract.states_grace = yaml_find(yaml_find(root, "contract"), "grace") != NULL;
    if (site->debug.gpus > 0 && site->debug.gpus >= site->gpus)
        return error_at(err, yaml_find(yaml_find(root, "debug"), "gpus")->where,
                        "keeping %d of the cluster's %d GPUs for debugging leaves none for other "
                        "jobs; keep fewer",
                        site->debug.gpus, site->gpus);
    return check_unit(root, "limits", "default_time", err) &&
           check_unit(root, "limits", "max_time", err) && check_unit(root, "idle", "after", err) &&
           read_idle_action(yaml_find(yaml_find(root, "idle"), "action"), &site->idle, err) &&
           check_usage_fits(root, site, err);
}

static bool read_script(const input *top, const yaml_value *path, site_script *script, error *err)
{
    if (!path)
        return true;
    const char *name = NULL;
    if (!yaml_as_text(path, &name, err))
        return false;
    input *source = conf_open_beside(top, name, path->where, err);
    if (!source)
        return false;
    text content = {0};
    bool ok = input_rest(source, MAX_SCRIPT_BYTES, &content, err);
    script->name = memory_copy_string(input_name(source));
    script->source = text_take(&content);
    input_close(source);
    return ok;
}

static bool check_root_keys(const yaml_value *root, error *err)
{
    static const char *const own[] = {"nodes",    "slurm_conf",      "gpu_weights",   "partitions",
                                      "accounts", "default_account", "outages",       "topology",
                                      "services", "targets",         "submit_filter", "qos"};
    ARRAY(const char *) keys = {0};
    for (int i = 0; i < COUNT_OF(own); i++)
        ARRAY_PUSH(&keys, own[i]);
    bool ok = true;
    for (const cluster_section *each = cluster_sections; each->key; each++) {
        ARRAY_PUSH(&keys, each->key);
        /* A stray "gpus" or "max_time" is hardly ever meant for debugging. */
        if (!same_word(each->key, "debug"))
            ok = ok && cluster_yaml_check_nesting(root, each->fields, each->key, err);
    }
    ARRAY_PUSH(&keys, NULL);
    ok = ok && yaml_expect_keys(root, keys.items, err);
    ARRAY_FREE(&keys);
    return ok;
}

static bool read_root(const yaml_value *root, cluster_builder *into, error *err)
{
    if (root->kind == VALUE_LIST && root->children.count > 0 &&
        yaml_find(root->children.items, "topology"))
        return error_at(err, root->where,
                        "this is a topology.yaml, which does not say how many GPUs a node has; "
                        "give a cluster file or a slurm.conf");
    cluster *site = into->site;
    return check_root_keys(root, err) && cluster_yaml_read_nodes(root, into, err) &&
           topology_read_key(yaml_find(root, "topology"), into, err) &&
           cluster_yaml_read_targets(root, into, err) &&
           cluster_yaml_read_accounts(root, into, err) && cluster_yaml_read_qos(root, site, err) &&
           cluster_yaml_read_services(root, into, err) && read_terms(root, site, err) &&
           read_script(into->top, yaml_find(root, "submit_filter"), &site->submit_filter, err);
}

bool cluster_yaml_read(input *source, cluster_builder *into, error *err)
{
    yaml_tree *tree = yaml_tree_read(source, err);
    bool ok = tree && read_root(yaml_tree_root(tree), into, err);
    yaml_tree_destroy(tree);
    return ok;
}
