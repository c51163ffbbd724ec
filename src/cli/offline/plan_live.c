#include "cli/offline/plan_live.h"

#include "base/notation/quantity.h"
#include "base/notation/time_text.h"
#include "client/client.h"
#include "client/documents.h"
#include "options/console.h"
#include "report/measures/measures.h"
#include "report/terminal/table.h"

enum { MAX_LISTED = 40 };

static void print_rest(int64_t count)
{
    if (count > MAX_LISTED)
        printf("and %s more; --json has a longer list\n",
               number_grouped((double)(count - MAX_LISTED), 0).string);
}

static void add_run(table *rows, const json_t *run, instant now)
{
    duration wait = field_time(run, "from") - now;
    table_add_text(rows, field_text(run, "label"));
    table_add_text(rows, field_text(run, "name"));
    table_add_text(rows, field_text(run, "account"));
    table_add_cell(rows, STYLE_PLAIN, "%lld", field_integer(run, "priority"));
    table_add_cell(rows, STYLE_PLAIN, "%lld", field_integer(run, "gpus"));
    table_add_text(rows, field_flag(run, "running") ? "running"
                         : wait < SECOND            ? "now"
                                                    : duration_rough(wait).string);
    table_add_cell(rows, STYLE_PLAIN, "%s%s", field_flag(run, "predicted") ? "about " : "",
                   duration_rough(field_time(run, "until") - now).string);
}

static void print_runs(const json_t *plan)
{
    const json_t *runs = json_object_get(plan, "jobs");
    if (json_array_size(runs) == 0)
        return;
    table *rows = table_create();
    TABLE_COLUMNS(rows, ALIGN_RIGHT, "Job");
    TABLE_COLUMNS(rows, ALIGN_LEFT, "Name", "Account");
    TABLE_COLUMNS(rows, ALIGN_RIGHT, "Priority", "GPUs", "Starts in", "Ends in");
    for (size_t i = 0; i < json_array_size(runs) && i < MAX_LISTED; i++)
        add_run(rows, json_array_get(runs, i), field_time(plan, "from"));
    putchar('\n');
    console_table(rows);
    print_rest((int64_t)json_array_size(runs));
}

static void print_services(const json_t *plan, const terminal *screen)
{
    JSON_EACH (each, json_object_get(plan, "services")) {
        text held = {0};
        JSON_EACH (gpus, json_object_get(each, "gpus"))
            text_printf(&held, " %lld", json_integer_value(gpus));
        putchar('\n');
        terminal_paragraph(screen, "", "GPUs of %s, every %s:%s", field_text(each, "name"),
                           duration_exact(field_time(plan, "step")).string, text_string(&held));
        text_free(&held);
    }
}

static void print_left_out(const json_t *plan, const terminal *screen)
{
    const json_t *jobs = json_object_get(plan, "left_out");
    if (json_array_size(jobs) > 0)
        puts("\nLeft for later");
    for (size_t i = 0; i < json_array_size(jobs) && i < MAX_LISTED; i++)
        terminal_paragraph(screen, "  ", "%s: %s", field_text(json_array_get(jobs, i), "label"),
                           field_text(json_array_get(jobs, i), "reason"));
    print_rest(field_integer(plan, "jobs_left_out"));
}

static void print_plan(const json_t *plan)
{
    terminal screen = console_terminal(stdout);
    terminal_paragraph(
        &screen, "", "The plan for the next %s uses %s of %s. It is worth %s, and FIFO's %s.",
        duration_rough(field_time(plan, "until") - field_time(plan, "from")).string,
        measure_format(UNIT_RATIO, field_number(plan, "utilization")).string,
        number_counted(field_integer(plan, "gpus"), "GPU").string,
        number_grouped(field_number(plan, "value"), 1).string,
        number_grouped(field_number(json_object_get(plan, "fifo"), "value"), 1).string);
    print_runs(plan);
    print_services(plan, &screen);
    print_left_out(plan, &screen);
}

int plan_live_show(bool as_json)
{
    return client_get_and_print("/v1/plan", as_json, print_plan);
}
