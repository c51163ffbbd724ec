/* The dashboard's tables of running and waiting jobs. */
#include <math.h>
#include <string.h>

#include "base/notation/quantity.h"
#include "report/html/html_escape.h"
#include "report/live/dashboard_sections.h"
#include "report/live/page_facts.h"

enum { MAX_ROWS = 100 };

static time_label time_between(double from, double to)
{
    return duration_rough(dashboard_milliseconds(to - from));
}

/* When the job last began to run or to wait. */
static double state_began(const json_t *job)
{
    const json_t *runs = json_object_get(job, "runs");
    const json_t *latest = json_array_get(runs, json_array_size(runs) - 1);
    double began = fact_number(latest, job_is_pending(job) ? "end" : "start");
    return isnan(began) ? fact_number(job, "submitted") : began;
}

static void append_protection(text *out, const json_t *job, double now)
{
    double until = fact_number(job, "protected_until");
    if (field_is(job, "state", "stopping"))
        text_append(out, "<mark>stopping</mark>");
    else if (isnan(until))
        text_append(out, "to its end");
    else if (until > now)
        text_printf(out, "for %s", time_between(now, until).string);
    else
        text_append(out, "no longer");
    if (field_flag(job, "idle"))
        text_append(out, " <mark>idle GPUs</mark>");
}

static void append_reason(text *out, const json_t *job)
{
    short_name reason = name_shortened(field_text(job, "reason"));
    for (char *mark = reason.string; (mark = strchr(mark, '_'));)
        *mark = ' ';
    html_append_text(out, reason.string);
}

static void append_job(text *out, const live_documents *live, const json_t *job)
{
    double now = fact_number(live->status, "now");
    text_printf(out, "<tr><th scope=\"row\">%.0f</th><td>", fact_number(job, "id"));
    html_append_name(out, field_text(job, "name"));
    text_append(out, "</td><td>");
    html_append_name(out, field_text(job, "user"));
    text_printf(out, "</td><td><i data-color=\"%d\"></i>",
                (int)dashboard_account_color(live, field_text(job, "account")));
    html_append_name(out, field_text(job, "account"));
    text_printf(out, "</td><td>%s</td><td>%s</td><td>",
                number_trimmed(fact_number(job, "gpus")).string,
                time_between(state_began(job), now).string);
    if (job_is_pending(job))
        append_reason(out, job);
    else
        append_protection(out, job, now);
    text_append(out, "</td></tr>\n");
}

static void append_jobs(text *out, const live_documents *live, bool (*belongs)(const json_t *),
                        const char *time_heading, const char *last_heading)
{
    int count = 0;
    JSON_EACH (job, live->jobs) {
        if (!belongs(job) || ++count > MAX_ROWS)
            continue;
        if (count == 1) {
            html_table_open(out, "jobs");
            HTML_HEADINGS(out, "Job", "Name", "User", "Account", "GPUs", time_heading,
                          last_heading);
        }
        append_job(out, live, job);
    }
    if (count == 0)
        html_remark(out, "None.");
    else
        html_table_close(out);
    if (belongs == job_is_pending)
        count = count_jobs(live->status, "pending");
    if (count > MAX_ROWS)
        html_remark(out, "And %s more; mete queue lists them all.",
                    number_grouped(count - MAX_ROWS, 0).string);
}

void dashboard_queue(text *out, const live_documents *live)
{
    html_section_open(out, "running", "Running",
                      "A job is not interrupted while its minimum runtime protects it.");
    append_jobs(out, live, job_holds_gpus, "Running for", "Protected");
    html_section_close(out);
    html_section_open(
        out, "waiting", "Waiting",
        "For the whole reason and an expected start, run mete why with a job's number.");
    append_jobs(out, live, job_is_pending, "Waiting for", "Reason");
    html_section_close(out);
}
