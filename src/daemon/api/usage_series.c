#include "daemon/api/usage_series.h"

#include <math.h>

#include "base/arithmetic.h"
#include "base/path.h"
#include "formats/io/json_values.h"

enum { SERVICE_DEMAND, SERVICE_HELD, SERVICE_READY, SERVICE_SERIES };

/* Each name has `width` series in a row. */
typedef struct {
    int width;
    name_table names;
    ARRAY(series *) all;
} series_table;

struct usage_series {
    time_grid grid;
    series_table accounts, services;
    name_table holders;
};

usage_series *usage_series_create(time_grid grid)
{
    usage_series *self = memory_zeroed(1, sizeof *self);
    *self =
        (usage_series){grid, .accounts.width = ACCOUNT_SERIES, .services.width = SERVICE_SERIES};
    return self;
}

static void table_free(series_table *table)
{
    ARRAY_EACH (each, &table->all)
        series_destroy(*each);
    ARRAY_FREE(&table->all);
    names_free(&table->names);
}

void usage_series_destroy(usage_series *self)
{
    table_free(&self->accounts);
    table_free(&self->services);
    names_free(&self->holders);
    free(self);
}

static series *series_of(series_table *table, time_grid grid, const char *name, int which)
{
    int first = names_add(&table->names, name) * table->width;
    while (table->all.count < first + table->width)
        ARRAY_PUSH(&table->all, series_create(grid));
    return table->all.items[first + which];
}

static void hear_usage(void *context, const char *path, usage_span what, unsigned counts_as)
{
    static const unsigned usage_of[ACCOUNT_SERIES] = {USAGE_HELD, USAGE_WANTED, USAGE_PAID,
                                                      USAGE_BUDGET};
    usage_series *self = context;
    if (counts_as & USAGE_HELD && *path && what.until > max_i64(what.from, self->grid.whole.begin))
        names_add(&self->holders, path);
    for (int which = 0; which < ACCOUNT_SERIES; which++)
        if (counts_as & usage_of[which])
            series_add(series_of(&self->accounts, self->grid, path, which), what.from, what.until,
                       what.gpus);
}

static void hear_service(void *context, service_span what)
{
    usage_series *self = context;
    const int gpus[SERVICE_SERIES] = {what.demand, what.held, what.ready};
    for (int which = 0; which < SERVICE_SERIES; which++)
        series_add(series_of(&self->services, self->grid, what.name, which), what.from, what.until,
                   gpus[which]);
}

past_listener usage_series_listener(usage_series *self)
{
    return (past_listener){hear_usage, hear_service, self};
}

const name_table *usage_series_holders(const usage_series *self)
{
    return &self->holders;
}

double *usage_series_means(const usage_series *self, const char *path, account_series which)
{
    const series_table *table = &self->accounts;
    double *sums = memory_zeroed(self->grid.count, sizeof *sums);
    for (name_id id = 0; id < names_count(&table->names); id++) {
        if (path && !path_is_at_or_below(names_get(&table->names, id), path))
            continue;
        double *means = series_means(table->all.items[id * table->width + (int)which]);
        for (int step = 0; step < self->grid.count; step++)
            sums[step] += means[step];
        free(means);
    }
    return sums;
}

json_t *usage_series_json(const usage_series *self, double *means)
{
    json_t *values = json_array();
    for (int step = 0; step < self->grid.count; step++)
        json_array_append_new(values, json_of_number(fmax(means[step], 0), 3));
    free(means);
    return values;
}

json_t *usage_series_service(usage_series *self, const char *name)
{
    static const char *const keys[SERVICE_SERIES] = {"demand_gpus", "held_gpus", "ready_gpus"};
    json_t *document = json_object();
    for (int which = 0; which < SERVICE_SERIES; which++) {
        double *means = series_means(series_of(&self->services, self->grid, name, which));
        json_object_set_new(document, keys[which], usage_series_json(self, means));
    }
    return document;
}
