/* mete topology: lists a topology, and tries one job on it. */
#include <limits.h>
#include <string.h>

#include "base/hostlist.h"
#include "base/plural.h"
#include "cli/console.h"
#include "cli/menu.h"
#include "formats/cluster_file.h"
#include "formats/topology_file.h"
#include "methods/advice.h"
#include "methods/shape_table.h"
#include "report/json_values.h"
#include "report/topology_listing.h"

typedef struct {
    const char *path, *name;
    bool json;
    int nodes;
    block_rules rules;
    const char *unavailable;
} request;

/* Unlike other values it may be empty, as when sinfo finds no drained node. */
static bool read_hosts(const option *self, const char *word, void *member, error *err)
{
    (void)self, (void)err;
    *(const char **)member = word;
    return true;
}

static const option file_options[] = {
    {NULL, "FILE", "a topology.yaml or topology.conf, or a cluster that has one",
     OPTION_TEXT(request, path), .required = true},
    {"name", "NAME", "which topology of a topology.yaml, in place of its default",
     OPTION_TEXT(request, name)},
    {"json", NULL, "print JSON", OPTION_FLAG(request, json)},
    {0},
};

static const option job_options[] = {
    {"nodes", "N", "the whole nodes that the job needs", OPTION_INT(request, nodes, 1, INT_MAX),
     .letter = 'N', .required = true},
    {"segment", "G", "keep them together in groups of this many",
     OPTION_INT(request, rules.segment, 1, INT_MAX)},
    {"spread-segments", NULL, "put no two segments in one block",
     OPTION_FLAG(request, rules.spread)},
    {"consolidate-segments", NULL, "keep all segments in one group of blocks",
     OPTION_FLAG(request, rules.consolidate)},
    {"unavailable", "HOSTS", "nodes that are busy or drained, as a host list",
     OPTION_WITH(read_hosts, const char *, request, unavailable)},
    {0},
};

static const command_syntax show_syntax = {
    .name = "topology show",
    .about = "Checks a topology, and lists it as `scontrol show topology` does.",
    .groups = {{"Options", file_options, 0}},
    .examples = {"mete topology show /etc/slurm/topology.yaml"},
};

static const command_syntax place_syntax = {
    .name = "topology place",
    .about = "Says whether a job would start, wait or be refused, and which nodes it would get. "
             "Exits with 1 unless it starts.",
    .groups = {{"Options", file_options, 0}, {"Job", job_options, 0}},
    .examples = {"mete topology place topology.yaml --nodes 32 --segment 16",
                 "mete topology place topology.conf --nodes 18 --unavailable 'gb[001,019]'"},
};

/* The same nodes and wiring with one GPU each, so that a job takes whole nodes. Ends `site`. */
static cluster *reduce_to_wiring(cluster *site)
{
    cluster *bare = cluster_create();
    error impossible;
    for (node_id id = 0; id < site->nodes.count; id++)
        cluster_add_node(bare, names_get(&site->node_names, id), (resources){.gpus = {1}},
                         &impossible);
    bare->wiring = site->wiring;
    site->wiring = (topology){0};
    cluster_destroy(site);
    return bare;
}

static cluster *read_either(input *source, const char *name, notes *remarks, error *err)
{
    if (topology_recognise(source))
        return topology_read_alone(source, name, remarks, err);
    if (name) {
        error_set(err, "--name: %s is not a topology.yaml; give that file, or leave --name out",
                  input_name(source));
        return NULL;
    }
    cluster *site = cluster_read(source, remarks, err);
    return site ? reduce_to_wiring(site) : NULL;
}

static cluster *load(const request *asked, error *err)
{
    input *source = input_open(asked->path, err);
    notes remarks = {0};
    cluster *site = source ? read_either(source, asked->name, &remarks, err) : NULL;
    input_close(source);
    console_flush_notes(&remarks);
    return site;
}

static void print_line(json_t *line)
{
    text shown = {0};
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(line, key, value)
    {
        text_printf(&shown, "%s%s=", shown.length ? " " : "", key);
        if (json_is_string(value))
            text_append(&shown, json_string_value(value));
        else
            text_printf(&shown, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    }
    text_make_printable(shown.characters);
    puts(text_string(&shown));
    text_free(&shown);
}

static int show(const request *asked, const cluster *site)
{
    static const char *const kinds[] = {
        [TOPOLOGY_FLAT] = "flat", [TOPOLOGY_BLOCK] = "block", [TOPOLOGY_TREE] = "tree"};
    json_t *lines = topology_listing(site);
    if (asked->json)
        console_json(json_pack("{ss sO}", "kind", kinds[site->wiring.kind], "lines", lines));
    else if (site->wiring.kind == TOPOLOGY_FLAT)
        console_note("the topology is flat: it has no blocks or switches");
    for (size_t i = 0; !asked->json && i < json_array_size(lines); i++)
        print_line(json_array_get(lines, i));
    json_decref(lines);
    return STATUS_OK;
}

typedef struct {
    const char *result;
    int_array nodes;
    text reason;
} trial;

static void explain_wait(const view *sight, const shape *wanted, text *reason)
{
    if (!advice_applies(sight, wanted)) {
        text_printf(reason, "it needs %d node%s, and fewer are free", wanted->nodes,
                    plural(wanted->nodes));
        return;
    }
    advice_obstacle(sight, wanted, "free ", reason);
    text cheaper = {0};
    if (advice_cheaper(sight, wanted, &cheaper))
        text_printf(reason, "; it would start now with %s", text_string(&cheaper));
    text_free(&cheaper);
}

static trial try_job(const request *asked, const vacancy *available)
{
    const cluster *site = available->site;
    trial tried = {.result = "rejected"};
    if (asked->nodes > site->nodes.count) {
        text_printf(&tried.reason, "it needs %d nodes, and there are only %d", asked->nodes,
                    site->nodes.count);
        return tried;
    }
    shape_table *shapes = shapes_create(site);
    shape_request needs = {
        .gpus = asked->nodes, .constraints = {"", "", ""}, .rules = asked->rules};
    error refusal;
    const shape *wanted = shapes_intern(shapes, &needs, &refusal);
    view sight = {.vacancy = available};
    placement found = {0};
    if (!wanted) {
        text_append(&tried.reason, refusal.message);
    } else if (placement_find(&sight, wanted, &found)) {
        tried.result = "started";
        ARRAY_EACH (part, &found)
            ARRAY_PUSH(&tried.nodes, part->node);
    } else {
        tried.result = "pending";
        explain_wait(&sight, wanted, &tried.reason);
    }
    ARRAY_FREE(&found);
    shapes_destroy(shapes);
    return tried;
}

static void print_trial(const cluster *site, const trial *tried, bool as_json)
{
    const topology *wiring = &site->wiring;
    bool started = tried->nodes.count > 0;
    int *counts = memory_zeroed((size_t)wiring->blocks.count, sizeof *counts);
    ARRAY_EACH (id, &tried->nodes)
        if (topology_block_of(wiring, *id) != NONE)
            counts[topology_block_of(wiring, *id)]++;
    text hosts = {0};
    hostlist_fold(&site->node_names, tried->nodes.items, tried->nodes.count, &hosts);
    text split = {0};
    json_t *per_block = started ? json_array() : json_null();
    for (block_id id = 0; started && id < wiring->blocks.count; id++) {
        json_array_append_new(per_block, json_integer(counts[id]));
        if (counts[id] > 0)
            text_printf(&split, "%s%d in %s", split.length ? ", " : " (", counts[id],
                        names_get(&wiring->block_names, id));
    }
    text_append(&split, split.length ? ")" : "");
    text_make_printable(split.characters);
    const char *reason = text_string(&tried->reason);
    if (as_json)
        console_json(json_pack("{ss sO ss? ss?}", "result", tried->result, "per_block", per_block,
                               "nodes", started ? text_string(&hosts) : NULL, "reason",
                               started ? NULL : reason));
    else
        printf("%s: %s%s%s\n", tried->result, text_string(&hosts), text_string(&split), reason);
    json_decref(per_block);
    text_free(&split);
    text_free(&hosts);
    free(counts);
}

static bool close_node(void *context, const char *name, error *err)
{
    vacancy *available = context;
    node_id id = names_find(&available->site->node_names, name);
    if (id == NONE)
        return error_set(err, "there is no node \"%s\"; `mete topology show` lists them", name);
    vacancy_set_open(available, id, false);
    return true;
}

static int place_job(const request *asked, const cluster *site)
{
    error err;
    if (site->nodes.count == 0) {
        error_at(&err, (place){.file = asked->path},
                 "the topology names no nodes; give the cluster file instead");
        return console_error(&err);
    }
    if (asked->rules.segment && site->wiring.kind != TOPOLOGY_BLOCK)
        console_note("--segment is ignored, since the topology has no blocks");
    vacancy available;
    vacancy_init(&available, site);
    int status;
    if (hostlist_each(asked->unavailable, close_node, &available, &err)) {
        trial tried = try_job(asked, &available);
        print_trial(site, &tried, asked->json);
        status = tried.nodes.count > 0 ? STATUS_OK : STATUS_FAILED;
        ARRAY_FREE(&tried.nodes);
        text_free(&tried.reason);
    } else {
        error_locate(&err, (place){.field = "--unavailable"});
        status = console_error(&err);
    }
    vacancy_free(&available);
    return status;
}

static int run(const command_syntax *syntax, int (*act)(const request *, const cluster *), int argc,
               char **argv)
{
    request asked = {.unavailable = ""};
    int status = STATUS_OK;
    if (!options_parse(syntax, argc, argv, &asked, &status))
        return status;
    error err;
    cluster *site = load(&asked, &err);
    status = site ? act(&asked, site) : console_error(&err);
    cluster_destroy(site);
    return status;
}

static int command_show_topology(int argc, char **argv)
{
    return run(&show_syntax, show, argc, argv);
}

static int command_place(int argc, char **argv)
{
    return run(&place_syntax, place_job, argc, argv);
}

int command_topology(int argc, char **argv)
{
    static const command verbs[] = {
        {"show", command_show_topology, "check a topology, and list it"},
        {"place", command_place, "try one job on it"},
    };
    static const command_menu menu = {
        .name = "mete topology",
        .about = "Reads Slurm's topology files.",
        .commands = verbs,
        .count = COUNT_OF(verbs),
        .examples = {"mete topology show topology.yaml", "mete topology place --help"},
    };
    return menu_run(&menu, argc, argv);
}
