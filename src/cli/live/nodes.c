/* mete nodes: each node's state, and who has each GPU. */
#include "cli/commands.h"
#include "client/client.h"
#include "client/documents.h"
#include "options/console.h"
#include "report/terminal/table.h"

typedef struct {
    bool gpus, json;
} nodes_args;

static const option own_options[] = {
    {"gpus", NULL, "list each GPU even if there are several nodes", OPTION_FLAG(nodes_args, gpus)},
    {"json", NULL, "print JSON", OPTION_FLAG(nodes_args, json)},
    {0},
};

static bool is_foreign(const json_t *gpu)
{
    return json_array_size(json_object_get(gpu, "foreign")) > 0;
}

static void add_node(table *rows, const json_t *node)
{
    const json_t *gpus = json_object_get(node, "gpus");
    bool up = field_is(node, "state", "up");
    int free_gpus = 0;
    JSON_EACH (gpu, gpus)
        free_gpus += up && !field_known(gpu, "job") && !field_known(gpu, "service") &&
                     !is_foreign(gpu) && !field_known(gpu, "reason");
    table_add_text(rows, field_text(node, "name"));
    table_add_cell(rows, up ? STYLE_GOOD : STYLE_BAD, "%s", field_text(node, "state"));
    table_add_cell(rows, STYLE_PLAIN, "%d of %zu", free_gpus, json_array_size(gpus));
    table_add_cell(rows, STYLE_PLAIN, "%lld", field_integer(node, "cpus"));
    table_add_cell(rows, STYLE_PLAIN, "%.0fG", field_number(node, "memory_mib") / 1024);
    table_add_text(rows, field_text(node, "reason"));
}

static void print_summary(const json_t *nodes)
{
    table *rows = table_create();
    TABLE_COLUMNS(rows, ALIGN_LEFT, "Node", "State");
    TABLE_COLUMNS(rows, ALIGN_RIGHT, "Free GPUs", "CPUs", "Memory");
    TABLE_COLUMNS(rows, ALIGN_LEFT, "Reason");
    JSON_EACH (node, nodes)
        add_node(rows, node);
    console_table(rows);
}

static void add_holders(table *rows, const json_t *gpu)
{
    text holders = {0};
    if (field_known(gpu, "job"))
        text_printf(&holders, "job %lld", field_integer(gpu, "job"));
    if (field_known(gpu, "service"))
        text_printf(&holders, "service %s", field_text(gpu, "service"));
    JSON_EACH (process, json_object_get(gpu, "foreign")) {
        text_append(&holders, holders.length ? ", " : "");
        if (field_known(process, "job"))
            text_printf(&holders, "job %lld", field_integer(process, "job"));
        else
            text_append(&holders,
                        field_known(process, "user") ? field_text(process, "user") : "someone");
        text_printf(&holders, " (pid %lld) %s", field_integer(process, "pid"),
                    field_known(process, "job") ? "without being given it" : "outside mete");
    }
    bool drained = field_known(gpu, "reason");
    if (drained)
        text_printf(&holders, "%sdrained: %s", holders.length ? "; " : "",
                    field_text(gpu, "reason"));
    if (holders.length == 0)
        table_add_cell(rows, STYLE_FAINT, "-");
    else
        table_add_cell(rows, drained || is_foreign(gpu) ? STYLE_BAD : STYLE_PLAIN, "%s",
                       text_string(&holders));
    text_free(&holders);
}

static void add_gpu(table *rows, const json_t *node, const json_t *gpu)
{
    if (field_known(gpu, "device"))
        table_add_cell(rows, STYLE_PLAIN, "%s:%lld (device %s)", field_text(node, "name"),
                       field_integer(gpu, "index"), field_text(gpu, "device"));
    else
        table_add_cell(rows, STYLE_PLAIN, "%s:%lld", field_text(node, "name"),
                       field_integer(gpu, "index"));
    const char *type = field_text(gpu, "type");
    if (field_known(gpu, "ways"))
        table_add_cell(rows, STYLE_PLAIN, "1/%lld%s%s", field_integer(gpu, "ways"),
                       *type ? " " : "", type);
    else
        table_add_text(rows, type);
    if (field_known(gpu, "utilization"))
        table_add_cell(rows, STYLE_PLAIN, "%.0f%%", field_number(gpu, "utilization"));
    else
        table_add_cell(rows, STYLE_FAINT, "-");
    add_holders(rows, gpu);
}

/* The tables have no room for dates. */
static void print_dated_drains(const json_t *node)
{
    terminal screen = console_terminal(stdout);
    JSON_EACH (drain, json_object_get(node, "drains")) {
        text line = {0};
        append_drain(&line, drain);
        if (!field_flag(drain, "begun") || field_known(drain, "until"))
            terminal_paragraph(&screen, "", "%s.", text_string(&line));
        text_free(&line);
    }
}

static void print_with_gpus(const json_t *nodes)
{
    print_summary(nodes);
    JSON_EACH (node, nodes)
        print_dated_drains(node);
    table *rows = table_create();
    TABLE_COLUMNS(rows, ALIGN_LEFT, "GPU", "Type");
    TABLE_COLUMNS(rows, ALIGN_RIGHT, "Utilization");
    TABLE_COLUMNS(rows, ALIGN_LEFT, "Held by");
    JSON_EACH (node, nodes)
        JSON_EACH (gpu, json_object_get(node, "gpus"))
            add_gpu(rows, node, gpu);
    putchar('\n');
    console_table(rows);
}

static void print_to_suit(const json_t *nodes)
{
    if (json_array_size(nodes) == 1)
        print_with_gpus(nodes);
    else
        print_summary(nodes);
}

static int run_nodes(void *args)
{
    const nodes_args *asked = args;
    return client_get_and_print("/v1/nodes", asked->json,
                                asked->gpus ? print_with_gpus : print_to_suit);
}

const command_spec command_nodes = {
    .name = "nodes",
    .about = "Shows the nodes and, for a single machine, each GPU with its job and its "
             "utilization. A GPU "
             "on which a process runs outside mete is not handed out, and is shown with that "
             "process's user and pid. One that has failed is drained, and shown with the reason.",
    .groups = {{"Options", own_options, 0}},
    .examples = {"mete nodes", "mete nodes --json"},
    COMMAND_RUNS(run_nodes, nodes_args, .json = false),
};
