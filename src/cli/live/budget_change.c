/* mete budget set, add, remove and cancel. */
#include <math.h>
#include <string.h>

#include "base/match.h"
#include "base/notation/quantity.h"
#include "cli/live/budget.h"
#include "cli/offline/period_flags.h"
#include "client/client.h"
#include "client/documents.h"
#include "engines/registry.h"
#include "http/credential.h"
#include "options/console.h"
#include "report/measures/measures.h"

/* The options that are keys of the request, in the order of `budget_args.values`. */
enum { SHARE, MAX_HELD, MAX_HELD_BY_USER, PRIORITY_CAP, ALLOCATION, MANAGERS, USERS, GROUPS, KEYS };

typedef struct {
    const char *account, *reason;
    const char *values[KEYS];
    instant from, until;
    bool dry_run, json;
} budget_args;

static const char *const keys[KEYS] = {"share",        "max_gpus",   "max_gpus_per_user",
                                       "max_priority", "allocation", "managers",
                                       "users",        "groups"};

static const option term_options[] = {
    {"share", "N", "its share, relative to those of its siblings",
     OPTION_TEXT(budget_args, values[SHARE])},
    {"allocation", "GPU-HOURS|none", "what it may use before its jobs run as unallocated work",
     OPTION_TEXT(budget_args, values[ALLOCATION])},
    {"from", "DATE", "when the share or the allocation begins; now by default",
     OPTION_DATE(budget_args, from)},
    {"until", "DATE", "and when it lapses; never by default", OPTION_DATE(budget_args, until),
     .alias = "to"},
    {"max-gpus", "N|none", "the most that it may hold at once",
     OPTION_TEXT(budget_args, values[MAX_HELD])},
    {"max-gpus-per-user", "N|none", "and that one user may",
     OPTION_TEXT(budget_args, values[MAX_HELD_BY_USER])},
    {"max-priority", "N|none", "the highest priority that its jobs get",
     OPTION_TEXT(budget_args, values[PRIORITY_CAP])},
    {"managers", "LIST|none", "who may change the accounts below it, as ann,@leads",
     OPTION_TEXT(budget_args, values[MANAGERS])},
    {"users", "LIST|none", "the users who may submit to it",
     OPTION_TEXT(budget_args, values[USERS])},
    {"groups", "LIST|none", "and the Unix groups", OPTION_TEXT(budget_args, values[GROUPS])},
    {0},
};

static const option common_options[] = {
    {NULL, "PATH", "the account, such as vision/a1", OPTION_TEXT(budget_args, account),
     .required = true},
    {"reason", "TEXT", "why, for the log", OPTION_TEXT(budget_args, reason), .alias = "why"},
    {"json", NULL, "print JSON", OPTION_FLAG(budget_args, json)},
    {0},
};

static const option trial_options[] = {
    {"dry-run", NULL, "change nothing, and replay the last window to show who gains and who loses",
     OPTION_FLAG(budget_args, dry_run)},
    {0},
};

/* ---- The request ---- */

static json_t *split_names(const char *list)
{
    json_t *names = json_array();
    for (const char *at = list; *(at += strspn(at, ", ")); at += strcspn(at, ", ")) {
        char *name = memory_copy_text(at, strcspn(at, ", "));
        json_array_append_new(names, json_of_text(name));
        free(name);
    }
    return names;
}

static void put_dates(json_t *object, const budget_args *asked)
{
    if (asked->from != UNSTATED)
        json_object_set_new(object, "from", json_integer(asked->from / SECOND));
    if (asked->until != UNSTATED)
        json_object_set_new(object, "until", json_integer(asked->until / SECOND));
}

/* The daemon checks the ranges. */
static json_t *read_value(const budget_args *asked, int key, error *err)
{
    const char *word = asked->values[key];
    double number = 0;
    int64_t count = 0;
    if (key != SHARE && same_any_case(word, "none"))
        return json_null();
    if (key >= MANAGERS)
        return split_names(word);
    if (key != SHARE && key != ALLOCATION)
        return integer_parse(word, 0, INT_MAX, &count, err) ? json_integer(count) : NULL;
    if (key == SHARE && strchr(word, '%')) {
        error_set(err, "a share is relative to those of its siblings; leave out the \"%%\", and "
                       "see with --dry-run what part of the cluster the number comes to");
        return NULL;
    }
    if (!number_parse(word, &number, err))
        return NULL;
    if (key == SHARE)
        return json_real(number);
    json_t *granted = json_pack("{sf}", "gpu_hours", number);
    put_dates(granted, asked);
    return granted;
}

static bool fill_request(json_t *body, const budget_args *asked, error *err)
{
    for (int key = 0; key < KEYS; key++) {
        json_t *value = asked->values[key] ? read_value(asked, key, err) : NULL;
        if (value)
            json_object_set_new(body, keys[key], value);
        else if (asked->values[key])
            return error_locate(err, (place){.field = keys[key]});
    }
    if (asked->values[SHARE] || !field_known(body, "allocation"))
        put_dates(body, asked);
    if (asked->reason)
        json_object_set_new(body, "reason", json_of_text(asked->reason));
    if (asked->dry_run)
        json_object_set_new(body, "dry_run", json_true());
    return true;
}

/* On its socket the daemon knows who asks. Over TCP, only a cluster's daemon takes a proof. */
static bool prove_identity(json_t *body, const char *path, error *err)
{
    client *daemon = client_default();
    const engine_type *type = client_is_remote(daemon) ? engine_of_daemon(daemon) : NULL;
    if (!type || type->kind != ENGINE_STEERER)
        return true;
    char *socket = type->steerer->munge_socket();
    bool proven = credential_add(body, path, socket, err);
    free(socket);
    return proven;
}

/* ---- The answer ---- */

static void confirm(const json_t *answer)
{
    console_json_notes(json_object_get(answer, "notes"));
    text line = {0};
    budget_describe_change(&line, answer);
    console_note("%s: %s; that is %s of the cluster", field_text(answer, "account"),
                 text_string(&line),
                 measure_format(UNIT_RATIO, field_number(answer, "fraction")).string);
    text_free(&line);
}

static void add_wait(table *rows, const json_t *side)
{
    measure_add_cell(rows, UNIT_SECONDS,
                     field_known(side, "mean_wait_s") ? field_number(side, "mean_wait_s") : NAN);
}

static void add_comparison(table *rows, const json_t *entry)
{
    const json_t *before = json_object_get(entry, "before");
    const json_t *after = json_object_get(entry, "after");
    double gain = field_number(after, "gpu_hours") - field_number(before, "gpu_hours");
    bool shows = fabs(gain) >= 0.05;
    table_add_text(rows, field_text(entry, "path"));
    measure_add_cell(rows, UNIT_RATIO, field_number(before, "fraction"));
    measure_add_cell(rows, UNIT_RATIO, field_number(after, "fraction"));
    table_add_text(rows, number_grouped(field_number(before, "gpu_hours"), 1).string);
    table_add_cell(rows,
                   !shows     ? STYLE_PLAIN
                   : gain > 0 ? STYLE_GOOD
                              : STYLE_BAD,
                   "%s%s", shows && gain > 0 ? "+" : "",
                   number_grouped(shows ? gain : 0, 1).string);
    add_wait(rows, before);
    add_wait(rows, after);
}

static void print_trial(const json_t *answer)
{
    console_json_notes(json_object_get(answer, "notes"));
    table *rows = table_create();
    TABLE_COLUMNS(rows, ALIGN_LEFT, "Account");
    TABLE_COLUMNS(rows, ALIGN_RIGHT, "Budget", "then", "GPU-hours", "gain", "Mean wait", "then");
    JSON_EACH (entry, json_object_get(answer, "accounts"))
        add_comparison(rows, entry);
    console_table(rows);
    printf("\nThe jobs since %s were replayed without the change and with it.\n"
           "Nothing has been changed.\n",
           date_label(field_time(answer, "from")).string);
}

static int send_change(const budget_args *asked, const char *path)
{
    json_t *body = json_pack("{so}", "account", json_of_text(asked->account));
    error err;
    bool sound = fill_request(body, asked, &err);
    notes remarks = {0};
    period_flags_note_last_day("--until", asked->until, &remarks);
    console_flush_notes(&remarks);
    if (sound && prove_identity(body, path, &err))
        return client_post_and_print(path, body, asked->json,
                                     asked->dry_run ? print_trial : confirm);
    json_decref(body);
    console_error(&err);
    return sound ? EXIT_FAILED : EXIT_BAD_INPUT;
}

static int run_set(void *args)
{
    return send_change(args, "/v1/budgets/set");
}

static int run_add(void *args)
{
    return send_change(args, "/v1/budgets/add");
}

static int run_remove(void *args)
{
    return send_change(args, "/v1/budgets/remove");
}

static int run_cancel(void *args)
{
    return send_change(args, "/v1/budgets/cancel");
}

#define BUDGET_RUNS(function)                                                                      \
    COMMAND_RUNS(function, budget_args, .from = UNSTATED, .until = UNSTATED)

const command_spec budget_set = {
    .name = "budget set",
    .about = "Changes an account's share, from now or between two dates, or its caps, allocation "
             "and members. It is for the managers of an account above it, and for administrators.",
    .groups = {{"Options", common_options, 0},
               {"Terms", term_options, 0},
               {"Trying it", trial_options, 0}},
    .examples = {"mete budget set vision/a1 --share 3 --reason 'a second project'",
                 "mete budget set vision/a1 --share 9 --until 2026-05-24 --dry-run",
                 "mete budget set speech --allocation 5000 --from 2026-01-01 --until 2026-07-01"},
    BUDGET_RUNS(run_set),
};

const command_spec budget_add = {
    .name = "budget add",
    .about = "Adds an account, with a share of 1 unless another is given, or brings back one that "
             "was removed.",
    .groups = {{"Options", common_options, 0},
               {"Terms", term_options, 0},
               {"Trying it", trial_options, 0}},
    .examples = {"mete budget add vision/interns --share 0.5 --groups interns"},
    BUDGET_RUNS(run_add),
};

const command_spec budget_remove = {
    .name = "budget remove",
    .about = "Closes an account that has no jobs, and gives its share to its siblings. What it has "
             "used is still charged to the accounts above it.",
    .groups = {{"Options", common_options, 0}, {"Trying it", trial_options, 0}},
    .examples = {"mete budget remove vision/interns --reason 'the summer is over'"},
    BUDGET_RUNS(run_remove),
};

const command_spec budget_cancel = {
    .name = "budget cancel",
    .about = "Withdraws the changes of an account's share that `mete budget` has planned, and that "
             "have not begun.",
    .groups = {{"Options", common_options, 0}},
    .examples = {"mete budget cancel vision/a1"},
    BUDGET_RUNS(run_cancel),
};
