#include "report/accounting/statement_tables.h"

#include <math.h>

#include "formats/io/json_values.h"

#define NAME(heading_, key_) .heading = (heading_), .key = (key_), .is_name = true
#define RATIO(heading_, key_) .heading = (heading_), .key = (key_), .unit = UNIT_RATIO
#define HOURS(heading_, key_) .heading = (heading_), .key = (key_), .unit = UNIT_HOURS

static const statement_column use_columns[] = {
    {RATIO("Budget", "budget")},
    {RATIO("Target", "target")},
    {RATIO("Part of use", "share")},
    {HOURS("Budgeted", "budget_gpu_hours")},
    {HOURS("Wanted", "wanted_gpu_hours"), .unknown_with = "gpu_hours"},
    {HOURS("Owed", "owed_gpu_hours")},
    {HOURS("Got", "gpu_hours")},
    {0},
};

static const statement_column level_columns[] = {
    {RATIO("Availability", "availability"), .unknown_with = ""},
    {RATIO("Occupancy", "occupancy")},
    {RATIO("Impact", "impact"), .unknown_with = "owed_gpu_hours"},
    {RATIO("Utilization", "utilization"), .unknown_with = "gpu_hours"},
    {HOURS("Idle", "idle_gpu_hours")},
    {0},
};

static const statement_column wait_columns[] = {
    {"Jobs", "jobs", .unit = UNIT_COUNT},
    {"Mean wait", "total_wait_s", "mean", .unit = UNIT_SECONDS},
    {"p90 wait", "total_wait_s", "p90", .unit = UNIT_SECONDS},
    {"Longest wait", "total_wait_s", "max", .unit = UNIT_SECONDS},
    {NAME("By job", "longest_wait_job")},
    {0},
};

static const statement_column service_columns[] = {
    {NAME("Account", "account")},
    {HOURS("Demand", "demand_gpu_hours")},
    {HOURS("Held", "held_gpu_hours")},
    {HOURS("Shortfall", "shortfall_gpu_hours")},
    {"Unmet", "unmet_demand", .unit = UNIT_FINE_RATIO},
    {0},
};

static const statement_column idle_columns[] = {
    {NAME("Job", "job")},
    {NAME("User", "user")},
    {NAME("Account", "account")},
    {HOURS("Measured", "measured_gpu_hours")},
    {HOURS("Idle", "idle_gpu_hours")},
    {RATIO("Utilization", "utilization")},
    {0},
};

static const struct {
    const char *id, *member, *heading, *introduction;
    const statement_column *columns;
} tables[STATEMENT_TABLES] = {
    [TABLE_USE] = {"use", "rows", "Budgets and GPU-hours",
                   "A budget is a part of the cluster, and a part of use is of all that was used. "
                   "Wanted is the time for which GPUs were held or waited for. At each moment an "
                   "account is owed the lesser of its demand and its budget.",
                   use_columns},
    [TABLE_LEVELS] = {"levels", "rows", "The four levels",
                      "Availability is the part of the cluster that was in service. Occupancy is "
                      "the time got, over the time budgeted. Impact is the part of the time owed "
                      "that was delivered in the same week. Utilization is how busy the GPUs were "
                      "while they were held; where it is known, the rest is given as idle "
                      "GPU-hours.",
                      level_columns},
    [TABLE_WAITS] = {"waits", "rows", "Waits",
                     "A job counts when it first starts, with all the time that it spent queued, "
                     "between its runs too.",
                     wait_columns},
    [TABLE_SERVICES] = {"services", "services", "Services, in GPU-hours",
                        "The shortfall is the demand for which no replica was ready.",
                        service_columns},
    [TABLE_IDLE_USERS] = {"idle-users", "idle_users", "Idle GPU-hours by user",
                          "The time for which GPUs were held and did no work, where that was "
                          "measured.",
                          idle_columns},
    [TABLE_IDLE_JOBS] = {"idle-jobs", "idle_jobs", "Idle GPU-hours by job",
                         "The jobs that left most idle.", idle_columns},
};

grouping statement_grouping(const json_t *document)
{
    grouping by = {.owner = BY_ACCOUNT};
    grouping_parse(field_text(document, "by"), &by, &(error){0});
    return by;
}

const char *statement_owner_heading(owner_kind owner)
{
    static const char *const headings[OWNER_KINDS] = {"", "Account", "User", "Domain"};
    return headings[owner];
}

double statement_figure(const json_t *row, const statement_column *which)
{
    const json_t *value = json_object_get(row, which->key);
    value = which->part ? json_object_get(value, which->part) : value;
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static bool is_unknown(const json_t *row, const statement_column *which)
{
    return which->unknown_with && !field_known(row, which->key) &&
           (!*which->unknown_with || field_number(row, which->unknown_with) > 0);
}

const char *statement_cell(const json_t *row, const statement_column *which, number_label *scratch)
{
    if (which->is_name)
        return field_text(row, which->key);
    *scratch = measure_format(which->unit, statement_figure(row, which));
    return is_unknown(row, which) ? "unknown" : scratch->string;
}

static void add_column(statement_table *self, const statement_column *which)
{
    ARRAY_EACH (row, &self->rows)
        if (field_known(*row, which->key) || is_unknown(*row, which)) {
            ARRAY_PUSH(&self->columns, *which);
            return;
        }
}

static void add_rows(statement_table *self, const json_t *rows, size_t most)
{
    JSON_EACH (row, rows)
        if (row_index < most)
            ARRAY_PUSH(&self->rows, row);
        else
            self->omitted++;
}

statement_table statement_table_of(const json_t *document, statement_table_kind kind, int max_idle)
{
    static const char *const unit_headings[CALENDAR_UNITS] = {"", "Week", "Month", "Quarter"};
    statement_table self = {tables[kind].id, tables[kind].heading,
                            .introduction = tables[kind].introduction};
    bool is_idle = tables[kind].columns == idle_columns;
    add_rows(&self, json_object_get(document, tables[kind].member),
             is_idle ? (size_t)max_idle : SIZE_MAX);
    self.first_total = self.rows.count;
    grouping by = statement_grouping(document);
    const char *name = by.owner ? statement_owner_heading(by.owner) : unit_headings[by.unit];
    if (kind == TABLE_SERVICES) {
        name = "Service";
    } else if (!is_idle) {
        add_rows(&self, json_object_get(document, "period_totals"), SIZE_MAX);
        ARRAY_PUSH(&self.rows, json_object_get(document, "total"));
    }
    add_column(&self, &(statement_column){NAME(name, "name")});
    if (by.owner || kind == TABLE_SERVICES)
        add_column(&self, &(statement_column){NAME(unit_headings[by.unit], "period")});
    for (const statement_column *each = tables[kind].columns; each->key; each++)
        add_column(&self, each);
    return self;
}

void statement_table_free(statement_table *self)
{
    ARRAY_FREE(&self->columns);
    ARRAY_FREE(&self->rows);
}

text statement_title(const json_t *document)
{
    instant from = llround(field_number(document, "from")) * SECOND;
    instant to = llround(field_number(document, "to")) * SECOND;
    text words = text_formatted("%sGPU use", field_flag(document, "simulated") ? "Simulated " : "");
    if (field_flag(document, "dated"))
        text_printf(&words, " from %.16s to %.16s", date_label(from).string, date_label(to).string);
    else
        text_printf(&words, " over %s", duration_rough(to - from).string);
    return words;
}
