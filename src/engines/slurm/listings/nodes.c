#include "engines/slurm/listings/nodes.h"

#include <limits.h>
#include <string.h>

#include "base/arithmetic.h"
#include "base/match.h"
#include "engines/slurm/listings/records.h"

enum { NAME, PARTITION, AVAILABLE, STATE, CPUS, MEMORY, GRES, FEATURES, WEIGHT, REASON, FIELDS };

static node_state state_in(const char *flags, const char *reason)
{
    static const char *const dead[] = {"down", "inval", "not_responding", "future", "unknown"};
    /* A node that is powered down to save energy is woken for a job. */
    for (const char *at = flags; *at; at += strcspn(at, "+")) {
        at += *at == '+';
        if (MATCHES_ANY(at, has_prefix_any_case, dead))
            return NODE_DOWN;
    }
    if (!strcasestr(flags, "drain") && !strcasestr(flags, "fail") && !strcasestr(flags, "reboot"))
        return strchr(flags, '*') ? NODE_DOWN : NODE_UP;
    return has_prefix_any_case(reason, "evict") ? NODE_EVICTING : NODE_DRAINED;
}

static const char *unless(const char *field, const char *nothing)
{
    return strcmp(field, nothing) == 0 ? "" : field;
}

bool slurm_nodes_parse(char *listing, const slurm_layouts *layouts, slurm_nodes *nodes, error *err)
{
    for (char *line = NULL; (line = slurm_cut_line(&listing));) {
        const char *fields[FIELDS];
        /* The rest of a reason that has several lines. */
        if (!slurm_cut_fields(line, fields, FIELDS))
            continue;
        slurm_node row = {
            .name = fields[NAME],
            .partition = fields[PARTITION],
            .gres = unless(fields[GRES], "(null)"),
            .features = unless(fields[FEATURES], "(null)"),
            .reason = unless(fields[REASON], "none"),
            .cpus = (int)slurm_number(fields[CPUS], MAX_NODE_CPUS, 0),
            .memory_mib = (int)slurm_number(fields[MEMORY], MAX_NODE_MEMORY_MIB, 0),
            .weight = (int)min_i64(slurm_number(fields[WEIGHT], UINT32_MAX, 1), INT_MAX),
            .partition_runs =
                !strcmp(fields[AVAILABLE], "up") || !strcmp(fields[AVAILABLE], "drain"),
            .idle = same_any_case(fields[STATE], "idle"),
            .completing = strcasestr(fields[STATE], "completing") != NULL,
            .state = state_in(fields[STATE], fields[REASON]),
        };
        const slurm_node_layout *layout = slurm_layouts_find(layouts, row.name);
        if (layout) {
            row.cpus = max_int(1, row.cpus - layout->system_cpus);
            row.memory_mib = max_int(1, row.memory_mib - layout->system_memory_mib);
        }
        if (*row.name)
            ARRAY_PUSH(nodes, row);
    }
    return nodes->count > 0 || error_set(err, "sinfo lists no node; check `sinfo --all --Node`");
}

/* Whether each node keeps some CPUs beside those in the line's "NodeName=n1 CoreIDs=0-3".
 * With `take`, those are also taken off it. */
static bool leaves_cpus(const char *line, slurm_nodes *nodes, name_table *strings, bool take)
{
    const char *tres = slurm_value(line, "TRES", strings);
    int64_t cpus = has_prefix(tres, "cpu=") ? slurm_number(tres + strlen("cpu="), INT_MAX, 0) : 0;
    int64_t cores = slurm_number(slurm_value(line, "CoreCnt", strings), INT_MAX, 0);
    int64_t threads = max_i64(1, cpus / max_i64(1, cores));
    const char *at = strstr(line, " NodeName=");
    bool leaves = at && !strstr(tres, "gres");
    for (; leaves && at; at = strstr(at + 1, " NodeName=")) {
        int_array ids = {0};
        slurm_read_ranges(slurm_value(at, "CoreIDs", strings), MAX_NODE_CPUS, &ids);
        const char *name = slurm_value(at, "NodeName", strings);
        ARRAY_EACH (each, nodes) {
            if (strcmp(each->name, name) != 0)
                continue;
            leaves = leaves && ids.count * threads < each->cpus;
            each->cpus -= leaves && take ? (int)(ids.count * threads) : 0;
        }
        ARRAY_FREE(&ids);
    }
    return leaves;
}

static void add_if_magnetic(const char *line, name_table *strings, slurm_magnets *magnets)
{
    if (slurm_list_has(slurm_value(line, "Flags", strings), "MAGNETIC") &&
        same_word(slurm_value(line, "State", strings), "ACTIVE"))
        ARRAY_PUSH(magnets, (slurm_magnet){slurm_value(line, "ReservationName", strings),
                                           slurm_value(line, "Nodes", strings),
                                           slurm_value(line, "Users", strings),
                                           slurm_value(line, "Accounts", strings)});
}

void slurm_reservations_parse(char *listing, slurm_nodes *nodes, name_table *strings,
                              queue_snapshot *into, slurm_magnets *magnets)
{
    const int64_t latest = MAX_DURATION / SECOND;
    for (char *line = NULL; (line = slurm_cut_line(&listing));) {
        snapshot_window window = {
            slurm_value(line, "Nodes", strings),
            slurm_number(slurm_value(line, "StartTime", strings), latest, 0) * SECOND,
            slurm_number(slurm_value(line, "EndTime", strings), latest, latest) * SECOND};
        if (leaves_cpus(line, nodes, strings, false)) {
            leaves_cpus(line, nodes, strings, true);
        } else if (*slurm_value(line, "ReservationName", strings) && *window.nodes &&
                   window.from < window.until) {
            ARRAY_PUSH(&into->windows, window);
            add_if_magnetic(line, strings, magnets);
        }
    }
}

static stated_text stated(topology_outline *outline, const char *line, const char *key, place where)
{
    const char *value = slurm_value(line, key, &outline->strings);
    return (stated_text){*value ? value : NULL, where};
}

bool slurm_topology_parse(char *listing, topology_outline *into, error *err)
{
    place where = into->where = (place){.file = "scontrol show topology"};
    for (char *line = NULL; (line = slurm_cut_line(&listing));) {
        where.line++;
        outline_unit unit = {.name = stated(into, line, "BlockName", where),
                             .nodes = stated(into, line, "Nodes", where),
                             .children = stated(into, line, "Switches", where)};
        const char *size = stated(into, line, "BlockSize", where).value;
        if (size && !outline_add_sizes(into, size, err))
            return error_locate(err, where);
        topology_kind kind = unit.name.value ? TOPOLOGY_BLOCK : TOPOLOGY_TREE;
        if (kind == TOPOLOGY_TREE)
            unit.name = stated(into, line, "SwitchName", where);
        if (!unit.name.value)
            continue;
        if (into->kind != TOPOLOGY_FLAT && into->kind != kind)
            return error_at(err, where, "it has both blocks and switches; keep to one kind");
        /* An upper switch lists all the nodes below it too. */
        if (kind == TOPOLOGY_BLOCK)
            unit.children.value = NULL;
        else if (unit.children.value)
            unit.nodes.value = NULL;
        else if (!unit.nodes.value)
            unit.nodes.value = "";
        into->kind = kind;
        ARRAY_PUSH(&into->units, unit);
    }
    return true;
}
