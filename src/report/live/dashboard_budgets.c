/* The dashboard's table of what each account may use, and has used. */
#include <math.h>

#include "base/notation/quantity.h"
#include "report/html/html_escape.h"
#include "report/live/dashboard_sections.h"
#include "report/live/page_facts.h"

enum { MAX_ROWS = 200 };

static double percent(const json_t *entry, const char *key)
{
    return 100 * fmin(fmax(fact_number(entry, key), 0), 1);
}

static double amount_of(const json_t *entry, const char *key)
{
    return fmax(fact_number(entry, key), 0);
}

static void append_account(text *out, const live_documents *live, const json_t *entry,
                           double top_depth)
{
    const char *path = field_text(entry, "path");
    double budget = percent(entry, "fraction");
    double used = percent(entry, "used_fraction");
    text_printf(out, "<tr data-color=\"%d\" style=\"--depth:%.0f\">",
                (int)dashboard_account_color(live, path), fact_number(entry, "depth") - top_depth);
    html_element(out, "th scope=\"row\"", name_shortened(path).string);
    text_printf(out,
                "<td class=\"gauge\"><div><span class=\"bar\" style=\"width:%.1f%%\"></span>"
                "<b style=\"left:%.1f%%\"></b></div></td><td>%.1f%%</td><td>%.1f%%</td>",
                used, budget, budget, used);
    text_printf(out, "<td>%s</td><td>%s</td><td>%s</td>",
                number_grouped(amount_of(entry, "gpu_hours"), 1).string,
                number_trimmed(amount_of(entry, "running_gpus")).string,
                number_trimmed(amount_of(entry, "waiting_gpus")).string);
    html_row_close(out);
}

void dashboard_budgets(text *out, const live_documents *live)
{
    const json_t *accounts = json_object_get(live->shares, "accounts");
    size_t count = json_array_size(accounts);
    html_section_open(out, "budgets", "Budgets",
                      "The bar is an account's part of recent use, and the mark is its budget. "
                      "Accounts that are furthest below their mark go first, within their domain "
                      "if there are targets.");
    html_table_open(out, "budgets");
    HTML_HEADINGS(out, "Account", "", "Budget", "Used", "GPU-hours", "GPUs held", "GPUs wanted");
    for (size_t i = 0; i < count && i < MAX_ROWS; i++)
        append_account(out, live, json_array_get(accounts, i),
                       fact_number(json_array_get(accounts, 0), "depth"));
    html_table_close(out);
    if (count > MAX_ROWS)
        html_remark(out, "And %zu more; mete shares lists them all.", count - MAX_ROWS);
    double window = fact_number(live->shares, "window");
    if (window > 0)
        html_remark(out, "Use is counted over the last %s.",
                    duration_exact(dashboard_milliseconds(window)).string);
    html_section_close(out);
}
