/* The cluster file's services: their curves, their terms and what their replicas run. */
#include "base/arithmetic.h"
#include "base/match.h"
#include "base/notation/quantity.h"
#include "base/plural.h"
#include "formats/cluster/cluster_yaml.h"
#include "formats/cluster/slurm_conf_lines.h"
#include "formats/planning/curve_file.h"
#include "formats/yaml/yaml_fields.h"

#define EXAMPLE "{name: chat, step: 1h, demand: [2, 2, 5, 3]}"

/* Many services may name one long file. */
enum { MAX_STEPS_IN_ALL = 10000000 };

static bool check_name(const yaml_value *map, const cluster *site, const service *read, error *err)
{
    place where = yaml_find(map, "name")->where;
    if (!service_name_is_valid(read->name))
        return error_at(err, where,
                        "\"%.80s\" cannot name a service; use up to %d letters, digits, dots, "
                        "hyphens and underscores, beginning with a letter or a digit",
                        read->name, MAX_SERVICE_NAME);
    if (cluster_find_service(site, read->name) != NONE)
        return error_at(err, where, "there is already a service \"%s\"; rename one", read->name);
    return true;
}

static bool append_value(void *curve, const char *scalar, error *err)
{
    return curve_append(curve, scalar, err);
}

static bool read_curve_file(const cluster_builder *from, const yaml_value *value,
                            curve_request wanted, stepped_curve *into, error *err)
{
    const char *stated_column[] = {NULL, NULL};
    const yaml_value *path = yaml_as_file(value, "column", "chat.csv", err);
    if (!path || !yaml_as_text(yaml_find(value, "column"), stated_column, err))
        return false;
    if (*stated_column)
        wanted.columns = stated_column;
    input *source = conf_open_beside(from->top, path->scalar, path->where, err);
    bool ok = source && curve_file_read(source, &wanted, into, from->remarks, err);
    input_close(source);
    return ok;
}

static bool read_curve(const cluster_builder *from, const yaml_value *map, const char *key,
                       curve_request wanted, stepped_curve *into, error *err)
{
    const yaml_value *value = yaml_find(map, key);
    if (!value)
        return true;
    double constant = 0;
    if (value->kind == VALUE_BLANK || (value->kind == VALUE_LIST && value->children.count == 0))
        return error_at(err, value->where,
                        "it is empty; give the GPUs for each step, as [2, 2, 5, 3], or a CSV file");
    if (value->kind == VALUE_LIST || number_parse(value->scalar, &constant, err))
        return yaml_each_text(value, append_value, &into->gpus, err);
    /* A file need not say how long its rows are, and that must not be guessed. */
    return yaml_require(map, "step", "1h", err) && read_curve_file(from, value, wanted, into, err);
}

/* The two curves of a service begin together. A forecast without dates begins on a Monday. */
static instant align_curves(const stepped_curve *forecast, stepped_curve *actual, duration step)
{
    if (actual->start == UNSTATED)
        return forecast->start;
    instant start = forecast->start;
    if (start == UNSTATED)
        start = actual->start - (actual->start - FIRST_MONDAY + WEEK) % WEEK;
    curve_steps_rotate(&actual->gpus, (actual->start - start) / step);
    return start;
}

static bool read_curves(const cluster_builder *from, const yaml_value *map, service *into,
                        error *err)
{
    const char *const forecast_columns[] = {into->name, "demand", "forecast", "gpus", NULL};
    const char *const actual_columns[] = {"actual_demand", "actual", into->name,
                                          "demand",        "gpus",   NULL};
    stepped_curve forecast = {.start = UNSTATED};
    stepped_curve actual = {.start = UNSTATED};
    /* A service that follows its traffic keeps a replica, without which none could come. */
    if (into->follows_traffic && !yaml_find(map, "demand"))
        ARRAY_PUSH(&forecast.gpus, into->replica_gpus);
    bool ok =
        (into->follows_traffic || yaml_require(map, "demand", "[2, 2, 5, 3]", err)) &&
        read_curve(from, map, "demand",
                   (curve_request){into->name, forecast_columns, .step = into->step}, &forecast,
                   err) &&
        read_curve(from, map, "actual_demand",
                   (curve_request){into->name, actual_columns, .step = into->step}, &actual, err);
    if (ok)
        into->dated_start = align_curves(&forecast, &actual, into->step);
    into->demand = forecast.gpus;
    into->actual_demand = actual.gpus;
    return ok;
}

static bool check_swap(const yaml_value *map, const service *read, error *err)
{
    if (read->max_swap < read->replica_gpus)
        return error_at(err, yaml_find(map, "max_swap")->where,
                        "with %d, no replica of %d GPU%s could ever come or go; raise it, or for a "
                        "service of fixed size give one number as its demand",
                        read->max_swap, read->replica_gpus, plural(read->replica_gpus));
    return true;
}

static bool check_peak(const yaml_value *map, const cluster *site, const service *read, error *err)
{
    int peak = service_peak_gpus(read);
    if (max_int(peak, read->replica_gpus) > site->gpus)
        return error_at(
            err, yaml_find(map, read->replica_gpus > site->gpus ? "replica_gpus" : "demand")->where,
            "%s needs %d GPUs at its peak, in whole replicas, and the cluster has %d; "
            "lower the curve or add nodes",
            read->name, max_int(peak, read->replica_gpus), site->gpus);
    return true;
}

static bool read_account(const yaml_value *value, account_tree *tree, service *into, error *err)
{
    const char *name = NULL;
    if (!value || !yaml_as_text(value, &name, err))
        return !value;
    /* The default account is for jobs: here an unknown name is a mistake. */
    if ((tree->configured && !accounts_find(tree, name, &into->account, err)) ||
        !accounts_resolve(tree, name, &into->account, err) ||
        !accounts_allow(tree, into->account, service_peak_gpus(into), err))
        return error_locate(err, value->where);
    accounts_settle(tree);
    return true;
}

static bool check_program(const yaml_value *map, const service *read, error *err)
{
    for (const field_spec *row = service_fields; row->name && read->program.command.count == 0;
         row++)
        if (row->key && has_prefix(row->name, "program.") && yaml_find(map, row->key))
            return error_at(err, yaml_find(map, row->key)->where,
                            "the service has no \"command\", so it only holds GPUs; add one, or "
                            "remove this key");
    return true;
}

static bool read_service(const yaml_value *map, cluster_builder *into, error *err)
{
    cluster *site = into->site;
    service read = service_blank();
    bool ok = yaml_expect(map, VALUE_MAP, EXAMPLE, err) &&
              cluster_yaml_check_nesting(map, traffic_fields, "traffic", err) &&
              cluster_yaml_read_fields(map, service_fields, NULL, &read, err) &&
              check_name(map, site, &read, err) && check_swap(map, &read, err) &&
              cluster_yaml_read_traffic(map, into, &read, err) &&
              read_curves(into, map, &read, err) && check_peak(map, site, &read, err) &&
              read_account(yaml_find(map, "account"), &site->accounts, &read, err) &&
              check_program(map, &read, err);
    if (ok)
        ARRAY_PUSH(&site->services, read);
    else
        service_free(&read);
    return ok;
}

bool cluster_yaml_read_services(const yaml_value *root, cluster_builder *into, error *err)
{
    const yaml_value *list = yaml_find(root, "services");
    if (!list || !yaml_expect(list, VALUE_LIST, "[" EXAMPLE "]", err))
        return !list;
    if (list->children.count > MAX_SERVICES)
        return error_at(err, list->where, "there are more than %d; merge some", MAX_SERVICES);
    long long peaks = 0;
    int steps = 0;
    ARRAY_EACH (each, &list->children) {
        if (!read_service(each, into, err))
            return false;
        const service *added = ARRAY_LAST(&into->site->services);
        peaks += service_peak_gpus(added);
        steps += added->demand.count + added->actual_demand.count + added->traffic.recorded.count;
        if (steps > MAX_STEPS_IN_ALL)
            return error_at(err, each->where,
                            "the curves have over %d steps in all; use longer steps",
                            MAX_STEPS_IN_ALL);
    }
    if (peaks > into->site->gpus)
        notes_add(into->remarks,
                  "%s:%ld: the services' peaks add up to %lld GPUs, of %d, so some demand goes "
                  "unmet if they coincide",
                  list->where.file, list->where.line, peaks, into->site->gpus);
    return true;
}
