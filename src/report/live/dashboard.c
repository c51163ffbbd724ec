/* The dashboard's frame: its heading, and the order of its sections. */
#include <math.h>
#include <string.h>

#include "base/notation/quantity.h"
#include "report/accounting/domain_timeline.h"
#include "report/live/dashboard_sections.h"
#include "report/live/page_facts.h"

static bool has_children(const json_t *accounts, size_t index)
{
    return fact_number(json_array_get(accounts, index + 1), "depth") >
           fact_number(json_array_get(accounts, index), "depth");
}

color dashboard_account_color(const live_documents *live, const char *path)
{
    const json_t *accounts = json_object_get(live->shares, "accounts");
    int leaves = 0;
    for (size_t i = 0; i < json_array_size(accounts); i++) {
        if (has_children(accounts, i))
            continue;
        if (strcmp(field_text(json_array_get(accounts, i), "path"), path) == 0)
            return (color)(COLOR_FIRST_CATEGORY + leaves % (COLOR_OTHER - COLOR_FIRST_CATEGORY));
        leaves++;
    }
    return COLOR_OTHER;
}

duration dashboard_milliseconds(double seconds)
{
    return llround(fmin(fmax(seconds * SECOND, 0), (double)MAX_DURATION));
}

static void append_facts(text *out, const live_documents *live)
{
    int running = count_jobs(live->status, "running") + count_jobs(live->status, "stopping");

    html_fact(out, "Jobs running", "%s", number_grouped(running, 0).string);
    html_fact(out, "Jobs waiting", "%s",
              number_grouped(count_jobs(live->status, "pending"), 0).string);
    html_fact(out, "Free GPUs", "%s", number_trimmed(count_gpus(live->nodes, GPU_FREE)).string);
    int idle = count_idle_jobs(live->jobs);
    if (idle > 0)
        html_fact(out, "Jobs with idle GPUs", "%s", number_grouped(idle, 0).string);
    text_printf(out, "<div><dt>As of</dt><dd id=\"now\">%s</dd></div>\n",
                date_label(dashboard_milliseconds(fact_number(live->status, "now"))).string);
}

void dashboard_write(text *out, const live_documents *live)
{
    double gpus = 0;
    for (gpu_use use = 0; use < GPU_USES; use++)
        gpus += count_gpus(live->nodes, use);
    text title =
        text_formatted("%s of %s in use", number_trimmed(count_gpus(live->nodes, GPU_HELD)).string,
                       number_counted(llround(gpus), "GPU").string);
    html_live_page_open(out, text_string(&title));
    html_header_open(out, "mete", "%s", text_string(&title));
    text_free(&title);
    append_facts(out, live);
    html_header_close(out);
    if (field_flag(live->status, "store_full"))
        text_append(out, "<p class=\"alarm\">The store cannot be written, so new jobs are refused. "
                         "Make room on the disk of the state folder.</p>\n");
    dashboard_gpus(out, live);
    dashboard_services(out, live);
    dashboard_queue(out, live);
    dashboard_budgets(out, live);
    domain_section_draw(out, json_object_get(live->activity, "targets"));
    dashboard_activity(out, live);
    html_remark(out, "mete %s, with the %s engine. Times are in the daemon's time zone.",
                field_text(live->status, "version"), field_text(live->status, "engine"));
    html_live_page_close(out);
}
