/* mete service: what each service needs and has, and changes to it. */
#include <math.h>

#include "base/plural.h"
#include "cli/commands.h"
#include "client/client.h"
#include "client/documents.h"
#include "model/cluster.h"
#include "options/console.h"
#include "report/terminal/table.h"

typedef struct {
    const char *name;
    int demand;
    duration length;
    double traffic;
    bool clear, restart, endpoints, json;
} service_args;

static const option own_options[] = {
    {NULL, "NAME", "one service, with its replicas; all by default",
     OPTION_TEXT(service_args, name)},
    {"demand", "GPUS", "what it needs now, in place of its curve",
     OPTION_INT(service_args, demand, 0, MAX_GPUS)},
    {"for", "DURATION", "how long that holds, such as 2h or inf (default 1h)",
     OPTION_DURATION(service_args, length, MINUTE)},
    {"clear", NULL, "go back to the curve", OPTION_FLAG(service_args, clear)},
    {"traffic", "RATE", "push a reading of its traffic, in the unit of its per_replica",
     OPTION_NUMBER(service_args, traffic, 0, 1e18)},
    {"restart", NULL, "replace its replicas one by one, each once its successor is ready",
     OPTION_FLAG(service_args, restart)},
    {"endpoints", NULL, "print just NODE:PORT of each ready replica",
     OPTION_FLAG(service_args, endpoints)},
    {"json", NULL, "print JSON, with the ready endpoints", OPTION_FLAG(service_args, json)},
    {0},
};

static void add_service(table *rows, const json_t *entry)
{
    long long demand = field_integer(entry, "demand_gpus");
    long long ready = field_integer(entry, "ready_gpus");
    const json_t *correction = json_object_get(entry, "correction");
    table_add_text(rows, field_text(entry, "name"));
    table_add_cell(rows, STYLE_PLAIN, "%lld", demand);
    table_add_cell(rows, ready < demand ? STYLE_BAD : STYLE_GOOD, "%lld", ready);
    table_add_cell(rows, STYLE_PLAIN, "%lld", field_integer(entry, "held_gpus"));
    table_add_cell(rows, STYLE_PLAIN, "%lld", field_integer(entry, "forecast_gpus"));
    table_add_cell(rows, STYLE_PLAIN, "%lld", field_integer(entry, "peak_gpus"));
    if (field_known(correction, "until"))
        table_add_cell(rows, STYLE_PLAIN, "until %s",
                       date_label(field_time(correction, "until")).string);
    else
        table_add_text(rows, json_is_object(correction) ? "until cleared" : "-");
}

static void note_troubles(const json_t *entry)
{
    const char *name = field_text(entry, "name");
    long long failures = field_integer(entry, "failures");
    if (failures > 0)
        console_note("%s has had %lld failure%s%s%s", name, failures, plural(failures),
                     field_known(entry, "last_failure") ? "; the last: " : "",
                     field_text(entry, "last_failure"));
    const json_t *traffic = json_object_get(entry, "traffic");
    if (field_flag(traffic, "stale"))
        console_note("%s keeps what it holds: %s", name,
                     field_known(traffic, "fault") ? field_text(traffic, "fault")
                                                   : "it has no good reading of its traffic");
    const json_t *restart = json_object_get(entry, "restart");
    long long outdated = field_integer(restart, "outdated");
    if (outdated > 0)
        console_note("%s is restarting, with %lld replica%s to replace%s", name, outdated,
                     plural(outdated),
                     field_flag(restart, "waiting")
                         ? "; it waits until a successor can be started. If no GPU will come "
                           "free, lower its --demand for a time"
                         : "");
}

static void print_services(const json_t *services)
{
    if (json_array_size(services) == 0) {
        console_note("there are no services; add \"services:\" to the cluster file, and reload");
        return;
    }
    table *rows = table_create();
    TABLE_COLUMNS(rows, ALIGN_LEFT, "Service");
    TABLE_COLUMNS(rows, ALIGN_RIGHT, "Demand", "Ready", "Held", "Forecast", "Peak");
    TABLE_COLUMNS(rows, ALIGN_LEFT, "Corrected");
    JSON_EACH (entry, services)
        add_service(rows, entry);
    console_table(rows);
    JSON_EACH (entry, services)
        note_troubles(entry);
}

static void print_endpoints(const json_t *entry)
{
    JSON_EACH (each, json_object_get(entry, "endpoints"))
        puts(json_string_value(each));
}

static void print_service(const json_t *entry)
{
    json_t *alone = json_pack("[o]", json_deep_copy(entry));
    print_services(alone);
    json_decref(alone);
    const json_t *traffic = json_object_get(entry, "traffic");
    if (field_known(traffic, "rate"))
        printf("\nIts traffic was %g, %s.\n", field_number(traffic, "rate"),
               moment_from_now(field_time(traffic, "read_at")).string);
    const json_t *replicas = json_object_get(entry, "replicas");
    if (json_array_size(replicas) == 0)
        return;
    table *rows = table_create();
    TABLE_COLUMNS(rows, ALIGN_LEFT, "Replica on", "State");
    TABLE_COLUMNS(rows, ALIGN_RIGHT, "Port");
    TABLE_COLUMNS(rows, ALIGN_LEFT, "Started");
    JSON_EACH (each, replicas) {
        table_add_text(rows, field_text(each, "placement"));
        table_add_cell(rows, field_is(each, "state", "ready") ? STYLE_GOOD : STYLE_PLAIN, "%s%s",
                       field_text(each, "state"), field_flag(each, "outdated") ? ", outdated" : "");
        if (field_known(each, "port"))
            table_add_cell(rows, STYLE_PLAIN, "%lld", field_integer(each, "port"));
        else
            table_add_cell(rows, STYLE_FAINT, "-");
        table_add_text(rows, moment_from_now(field_time(each, "started")).string);
    }
    putchar('\n');
    console_table(rows);
}

static void print_shortfall(const json_t *why)
{
    terminal screen = console_terminal(stdout);
    long long missing = field_integer(why, "short_gpus");
    if (missing > 0)
        printf("\nIt is %lld GPU%s short.\n", missing, plural(missing));
    JSON_EACH (cause, json_object_get(why, "causes"))
        terminal_paragraph(&screen, "- ", "%s", json_string_value(cause));
}

static bool check_args(const service_args *asked, error *err)
{
    bool corrects = asked->demand != NONE;
    int changes = corrects + asked->clear + !isnan(asked->traffic) + asked->restart;
    if (corrects && asked->clear)
        return error_set(err, "--demand and --clear undo each other; give one");
    if (changes > 1)
        return error_set(err, "give only one of --demand, --clear, --traffic and --restart");
    if (asked->length != UNSTATED && !corrects)
        return error_set(err, "--for says how long a correction lasts; add --demand GPUS");
    if ((changes > 0 || asked->endpoints) && !asked->name)
        return error_set(err,
                         "which service? Name it before the option, as in `mete service chat`");
    return true;
}

static json_t *correction_of(const service_args *asked)
{
    if (asked->clear)
        return json_pack("{sn}", "gpus");
    duration length = asked->length == UNSTATED ? HOUR : asked->length;
    return json_pack("{si so}", "gpus", asked->demand, "for",
                     length == FOREVER ? json_null() : json_real((double)length / SECOND));
}

/* The body to post and the end of its path; or NULL and "", if nothing is to change. */
static json_t *change_of(const service_args *asked, const char **route)
{
    bool corrects = asked->clear || asked->demand != NONE;
    bool pushes = !isnan(asked->traffic);
    *route = corrects ? "/demand" : pushes ? "/traffic" : asked->restart ? "/restart" : "";
    if (corrects)
        return correction_of(asked);
    return pushes           ? json_pack("{sf}", "rate", asked->traffic)
           : asked->restart ? json_object()
                            : NULL;
}

static int run_service(void *args)
{
    const service_args *asked = args;
    error err;
    if (!check_args(asked, &err))
        return console_error(&err);
    if (!asked->name)
        return client_get_and_print("/v1/services", asked->json, print_services);
    if (!service_name_is_valid(asked->name))
        return console_refuse("there is no service \"%.80s\"; `mete service` lists them",
                              asked->name);
    const char *route = NULL;
    json_t *change = change_of(asked, &route);
    void (*print)(const json_t *entry) = asked->endpoints ? print_endpoints : print_service;
    text path = text_formatted("/v1/services/%s%s", asked->name, route);
    int status = change ? client_post_and_print(text_string(&path), change, asked->json, print)
                        : client_get_and_print(text_string(&path), asked->json, print);
    if (status == EXIT_OK && !*route && !asked->json && !asked->endpoints) {
        text_append(&path, "/why");
        status = client_get_and_print(text_string(&path), false, print_shortfall);
    }
    text_free(&path);
    return status;
}

const command_spec command_service = {
    .name = "service",
    .about =
        "Shows the real-time services of the cluster file: the GPUs that each needs, and those "
        "that are ready. An administrator may correct a service's demand for a time, push a "
        "reading of its traffic, or restart it. A rise is met from idle GPUs, then from jobs that "
        "are not protected.",
    .groups = {{"Options", own_options, 0}},
    .examples = {"mete service", "mete service chat --demand 6 --for 2h",
                 "mete service chat --traffic 42.5", "mete service chat --restart",
                 "mete service chat --endpoints"},
    COMMAND_RUNS(run_service, service_args, .demand = NONE, .length = UNSTATED, .traffic = NAN),
};
