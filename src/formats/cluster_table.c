/* Rows are kept until the last has been seen, since any of them may show what "1,024" means. */
#include "formats/cluster_table.h"

#include <string.h>
#include <strings.h>

#include "base/quantity.h"
#include "formats/cell_style.h"
#include "formats/csv_header.h"

typedef enum {
    NODE_NAME,
    NODE_GPUS,
    NODE_TYPE,
    NODE_CPUS,
    NODE_MEMORY,
    NODE_FEATURES,
    NODE_FIELDS
} node_field;

typedef struct {
    const char *name;
    node_field field;
    int scale; /* cells to a CPU, or MiB to a cell */
} heading;

/* Where a table has two columns for one field, the earlier here is read. */
static const heading headings[] = {
    {"name", NODE_NAME, 1},
    {"names", NODE_NAME, 1},
    {"node_name", NODE_NAME, 1},
    {"nodename", NODE_NAME, 1},
    {"hostname", NODE_NAME, 1},
    {"host", NODE_NAME, 1},
    {"node", NODE_NAME, 1},
    {"sn", NODE_NAME, 1},
    {"gpus", NODE_GPUS, 1},
    {"gpu_count", NODE_GPUS, 1},
    {"num_gpus", NODE_GPUS, 1},
    {"gpu_num", NODE_GPUS, 1},
    {"gpu", NODE_GPUS, 1},
    {"gpu_type", NODE_TYPE, 1},
    {"gpu_model", NODE_TYPE, 1},
    {"type", NODE_TYPE, 1},
    {"model", NODE_TYPE, 1},
    {"cpus", NODE_CPUS, 1},
    {"cores", NODE_CPUS, 1},
    {"cpu", NODE_CPUS, 1},
    {"cpu_milli", NODE_CPUS, 1000},
    {"memory", NODE_MEMORY, 1},
    {"memory_mib", NODE_MEMORY, 1},
    {"memory_mb", NODE_MEMORY, 1},
    {"memory_gib", NODE_MEMORY, 1024},
    {"memory_gb", NODE_MEMORY, 1024},
    {"features", NODE_FEATURES, 1},
};

typedef struct {
    long line;
    const char *cells[NODE_FIELDS];
} node_row;

typedef struct {
    cluster_builder *builder;
    csv *table;
    int column[NODE_FIELDS]; /* NONE for a field that the table lacks */
    int scale[NODE_FIELDS];
    cell_style style;
    name_table strings;
    ARRAY(node_row) rows;
    text scratch;
} table_reader;

/* `context` is a flag, raised on seeing the heading of the GPU counts. */
static bool knows_column(void *context, const char *name)
{
    bool *saw_gpus = context;
    for (int i = 0; i < COUNT_OF(headings); i++) {
        if (strcmp(name, headings[i].name) == 0) {
            *saw_gpus = *saw_gpus || headings[i].field == NODE_GPUS;
            return true;
        }
    }
    return false;
}

bool cluster_table_recognise(const char *head)
{
    bool saw_gpus = false;
    csv_header_find(head, knows_column, &saw_gpus);
    return saw_gpus;
}

static bool map_columns(table_reader *self, error *err)
{
    for (int field = 0; field < NODE_FIELDS; field++)
        self->column[field] = NONE;
    for (const heading *each = headings; each < headings + COUNT_OF(headings); each++) {
        if (self->column[each->field] == NONE) {
            self->column[each->field] = csv_find_column(self->table, each->name);
            self->scale[each->field] = each->scale;
        }
    }
    place header = csv_place(self->table, NONE);
    if (csv_find_column(self->table, "duration") != NONE ||
        csv_find_column(self->table, "pod_phase") != NONE)
        return error_at(
            err, header,
            "this is a table of jobs; give a cluster file, a slurm.conf or a table of nodes");
    if (self->column[NODE_NAME] == NONE || self->column[NODE_GPUS] == NONE)
        return error_at(
            err, header,
            "a table of nodes needs the columns \"name\" and \"gpus\"; add or rename \"%s\"",
            self->column[NODE_NAME] == NONE ? "name" : "gpus");
    return true;
}

static void note_unused_columns(const table_reader *self)
{
    text unused = {0};
    for (int column = 0; column < csv_column_count(self->table); column++) {
        const char *name = csv_column_name(self->table, column);
        bool used = false;
        for (int field = 0; field < NODE_FIELDS; field++)
            used = used || self->column[field] == column;
        if (!used && *name)
            text_printf(&unused, "%s%s", unused.length ? ", " : "", name);
    }
    if (unused.length > 0)
        notes_add(self->builder->remarks, "%s: these columns are not used: %.200s",
                  csv_place(self->table, NONE).file, text_string(&unused));
    text_free(&unused);
}

static bool keep_rows(table_reader *self, error *err)
{
    self->style.delimiter = csv_delimiter(self->table);
    read_result result;
    while ((result = csv_next_row(self->table, err)) == READ_OK) {
        place where = csv_place(self->table, NONE);
        if (self->rows.count == MOST_NODES)
            return error_at(err, where, "the cluster has more than %d nodes; list fewer",
                            MOST_NODES);
        node_row row = {.line = where.line};
        for (int field = 0; field < NODE_FIELDS; field++) {
            const char *cell = csv_field(self->table, self->column[field]);
            row.cells[field] = names_get(&self->strings, names_add(&self->strings, cell));
        }
        cell_style_observe_number(&self->style, row.cells[NODE_GPUS]);
        cell_style_observe_number(&self->style, row.cells[NODE_CPUS]);
        cell_style_observe_number(&self->style, row.cells[NODE_MEMORY]);
        ARRAY_PUSH(&self->rows, row);
    }
    return result == READ_END;
}

static place cell_place(const table_reader *self, const node_row *row, node_field field)
{
    place where = csv_place(self->table, self->column[field]);
    where.line = row->line;
    return where;
}

/* A blank cell counts as 0, and a part of one is dropped. */
static bool read_count(table_reader *self, const node_row *row, node_field field, int high,
                       int *count, error *err)
{
    if (!*row->cells[field])
        return true;
    const char *cell = cell_style_number(&self->style, row->cells[field], &self->scratch, err);
    int64_t number = 0;
    if (!cell || !integer_parse(cell, 0, (int64_t)high * self->scale[field], &number, err))
        return error_locate(err, cell_place(self, row, field));
    *count = (int)(number / self->scale[field]);
    return true;
}

static bool read_memory(table_reader *self, const node_row *row, node *model, error *err)
{
    if (!*row->cells[NODE_MEMORY])
        return true;
    const char *cell =
        cell_style_number(&self->style, row->cells[NODE_MEMORY], &self->scratch, err);
    return (cell && builder_give_memory(model, cell, self->scale[NODE_MEMORY], err)) ||
           error_locate(err, cell_place(self, row, NODE_MEMORY));
}

static bool describe_node(table_reader *self, const node_row *row, node *model, error *err)
{
    const char *const *cells = row->cells;
    if (strcasecmp(cells[NODE_NAME], "total") == 0 || strcasecmp(cells[NODE_NAME], "totals") == 0 ||
        strcasecmp(cells[NODE_NAME], "sum") == 0)
        return error_at(err, cell_place(self, row, NODE_NAME),
                        "the row looks like a total, not a node; remove it");
    if (!*cells[NODE_GPUS] && *cells[NODE_TYPE])
        return error_at(err, cell_place(self, row, NODE_GPUS),
                        "the node has a type of GPU but no count; write one, such as 8");
    int gpus = 0;
    if (!read_count(self, row, NODE_GPUS, MOST_GPUS, &gpus, err))
        return false;
    if (!builder_give_gpus(self->builder, model, cells[NODE_TYPE], gpus, err))
        return error_locate(err, cell_place(self, row, NODE_TYPE));
    if (!builder_give_features(self->builder, model, cells[NODE_FEATURES], err))
        return error_locate(err, cell_place(self, row, NODE_FEATURES));
    return read_count(self, row, NODE_CPUS, MOST_NODE_CPUS, &model->capacity.cpus, err) &&
           read_memory(self, row, model, err);
}

static bool add_row(table_reader *self, const node_row *row, error *err)
{
    const char *hosts = row->cells[NODE_NAME];
    /* As a host list, "gpu node 1" would be three nodes. */
    if (strpbrk(hosts, " \t\n") && !strchr(hosts, ','))
        return error_at(
            err, cell_place(self, row, NODE_NAME),
            "\"%.60s\" has a space in it; remove that, or separate several nodes with commas",
            hosts);
    node model = cluster_blank_node();
    bool ok = describe_node(self, row, &model, err) &&
              (builder_add_nodes(self->builder, hosts, &model, err) ||
               error_locate(err, cell_place(self, row, NODE_NAME)));
    ARRAY_FREE(&model.features);
    return ok;
}

static bool read_table(table_reader *self, error *err)
{
    place header = csv_place(self->table, NONE);
    if (!map_columns(self, err) || !keep_rows(self, err))
        return false;
    ARRAY_EACH (row, &self->rows)
        if (!add_row(self, row, err))
            return false;
    if (self->builder->site->gpus == 0)
        return error_at(err, header,
                        "no node has a GPU; add a row such as node1,8 under this header");
    note_unused_columns(self);
    return true;
}

bool cluster_table_read(input *source, cluster_builder *into, error *err)
{
    bool saw_gpus = false;
    table_reader self = {.builder = into, .table = csv_open(source, knows_column, &saw_gpus, err)};
    if (!self.table)
        return false;
    bool ok = read_table(&self, err);
    csv_close(self.table);
    names_free(&self.strings);
    ARRAY_FREE(&self.rows);
    text_free(&self.scratch);
    return ok;
}
