/* The report's form for finding any account, week or job. assets/lookup.js fills in the rest. */
#include "report/replay/html_sections.h"

#include "base/notation/quantity.h"

static void explain_sample(text *out, const replay_view *view, const job_index *jobs)
{
    int all = view->setting->history->jobs.count;
    if (jobs->count == all)
        html_remark(out, "The page has every job that was replayed, with all its runs.");
    else
        html_remark(out,
                    "This is a sample. The page has room for %s of the %s jobs: those that ran or "
                    "waited longest, each with all its runs. The GPU chart sums up the rest in "
                    "cells, and all other figures count every job. --schedule writes every run.",
                    number_grouped(jobs->count, 0).string, number_grouped(all, 0).string);
    if (!jobs->with_replicas && view->setting->site->services.count > 0)
        html_remark(out,
                    "The services' replicas are too many to draw, and are summed up in cells.");
    if (view->scored.end - view->scored.begin > view->weeks * WEEK)
        html_remark(out, "Only the first %d weeks can be chosen.", view->weeks);
}

void html_lookup_section(text *out, const replay_view *view, const job_index *jobs)
{
    html_section_open(out, "lookup", "Look up a job, an account or a week",
                      "Weeks count from the beginning of the period.");
    text_append(out, "<form role=\"search\">\n"
                     "<label>Job id, name or user <input type=\"search\" name=\"search\"></label>\n"
                     "<label>Account <select name=\"account\"><option value=\"\">All</option>"
                     "</select></label>\n"
                     "<label>Week <select name=\"week\"><option value=\"\">All</option></select>"
                     "</label>\n</form>\n");
    explain_sample(out, view, jobs);
    text_append(out, "<div class=\"results\" tabindex=\"-1\"></div>\n");
    html_section_close(out);
}
