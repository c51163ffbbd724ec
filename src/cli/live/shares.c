/* mete shares: each account's budget beside what it has used. */
#include <string.h>

#include "base/notation/quantity.h"
#include "base/system.h"
#include "cli/commands.h"
#include "client/client.h"
#include "client/documents.h"
#include "options/console.h"
#include "report/measures/measures.h"
#include "report/terminal/table.h"

typedef struct {
    bool json;
} shares_args;

static const option own_options[] = {
    {"json", NULL, "print JSON", OPTION_FLAG(shares_args, json)},
    {0},
};

static void add_account(table *rows, const json_t *entry)
{
    const char *path = field_text(entry, "path");
    int depth = 0;
    for (const char *slash; (slash = strchr(path, '/')); path = slash + 1)
        depth++;
    double share = field_number(entry, "fraction");
    double used = field_number(entry, "used_fraction");
    table_add_cell(rows, STYLE_PLAIN, "%*s%s", 2 * depth, "", path);
    measure_add_cell(rows, UNIT_RATIO, share);
    table_add_cell(rows, used < share ? STYLE_GOOD : STYLE_PLAIN, "%s",
                   measure_format(UNIT_RATIO, used).string);
    table_add_text(rows, number_grouped(field_number(entry, "gpu_hours"), 1).string);
    table_add_text(rows, number_grouped(field_number(entry, "unallocated_gpu_hours"), 1).string);
    table_add_text(rows, number_trimmed(field_number(entry, "running_gpus")).string);
    table_add_text(rows, number_trimmed(field_number(entry, "waiting_gpus")).string);
}

static const char *date_or(const json_t *object, const char *key, const char *otherwise,
                           time_label *room)
{
    *room = date_label(field_known(object, key) ? field_time(object, key) : NEVER);
    room->string[sizeof "2024-03-01 14:05" - 1] = '\0';
    return field_known(object, key) ? room->string : otherwise;
}

static void print_changes(const json_t *accounts)
{
    table *rows = NULL;
    time_label room;
    JSON_EACH (entry, accounts) {
        JSON_EACH (change, json_object_get(entry, "changes")) {
            if (!rows) {
                rows = table_create();
                TABLE_COLUMNS(rows, ALIGN_LEFT, "Dated share of");
                TABLE_COLUMNS(rows, ALIGN_RIGHT, "Share", "From", "Until");
            }
            table_add_text(rows, field_text(entry, "path"));
            table_add_cell(rows, STYLE_PLAIN, "%.15g", field_number(change, "share"));
            table_add_text(rows, date_or(change, "from", "-", &room));
            table_add_text(rows, date_or(change, "until", "-", &room));
        }
    }
    if (rows) {
        putchar('\n');
        console_table(rows);
    }
}

static void add_allocation(table *rows, const json_t *grant, instant now)
{
    time_label room;
    double balance = field_number(grant, "balance");
    table_add_text(rows, number_grouped(field_number(grant, "used"), 1).string);
    table_add_text(rows, number_grouped(balance, 1).string);
    table_add_text(rows, date_or(grant, "until", "-", &room));
    if (field_time(grant, "from") > now)
        table_add_cell(rows, STYLE_PLAIN, "from %.10s", date_or(grant, "from", "", &room));
    else if (balance <= 0)
        table_add_cell(rows, STYLE_BAD, "used up");
    else if (field_known(grant, "until") && field_time(grant, "until") <= now)
        table_add_cell(rows, STYLE_BAD, "lapsed");
    else
        table_add_text(rows, date_or(grant, "runs_out", "-", &room));
}

static void print_allocations(const json_t *accounts, instant now)
{
    table *rows = NULL;
    JSON_EACH (entry, accounts) {
        if (!field_known(entry, "allocation"))
            continue;
        if (!rows) {
            rows = table_create();
            TABLE_COLUMNS(rows, ALIGN_LEFT, "Allocation of");
            TABLE_COLUMNS(rows, ALIGN_RIGHT, "GPU-hours used", "Balance", "Until", "Runs out");
        }
        table_add_text(rows, field_text(entry, "path"));
        add_allocation(rows, json_object_get(entry, "allocation"), now);
    }
    if (rows) {
        putchar('\n');
        console_table(rows);
    }
}

static void print_shares(const json_t *shares)
{
    const json_t *accounts = json_object_get(shares, "accounts");
    if (json_array_size(accounts) == 0) {
        console_note("no accounts yet; each user gets one with their first job");
        return;
    }
    table *rows = table_create();
    TABLE_COLUMNS(rows, ALIGN_LEFT, "Account");
    TABLE_COLUMNS(rows, ALIGN_RIGHT, "Budget", "Used", "GPU-hours", "Unallocated", "GPUs held",
                  "GPUs wanted");
    JSON_EACH (entry, accounts)
        add_account(rows, entry);
    console_table(rows);
    print_changes(accounts);
    print_allocations(accounts, wall_time());
    if (field_time(shares, "window") != UNSTATED)
        printf("\nUse is counted over the last %s.\n",
               duration_exact(field_time(shares, "window")).string);
}

static int run_shares(void *args)
{
    const shares_args *asked = args;
    return client_get_and_print("/v1/shares", asked->json, print_shares);
}

const command_spec command_shares = {
    .name = "shares",
    .about = "Shows each account's budget, and its part of the GPU time used within the fair-share "
             "window. An account that holds or has used less than its budget is favoured in the "
             "order. Unallocated hours "
             "were run without protection, and cost the budget nothing.",
    .groups = {{"Options", own_options, 0}},
    .examples = {"mete shares"},
    COMMAND_RUNS(run_shares, shares_args, .json = false),
};
