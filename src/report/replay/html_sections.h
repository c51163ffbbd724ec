/* The parts of a replay's report, in the order in which they stand. Each appends one section. */
#ifndef METE_REPORT_REPLAY_HTML_SECTIONS_H
#define METE_REPORT_REPLAY_HTML_SECTIONS_H

#include "report/measures/measures.h"
#include "report/replay/account_history.h"
#include "report/replay/job_index.h"

/* ---- Those that compare all the policies ---- */

/* The finding, its costs and its assumptions. */
void html_finding_section(text *out, const replay_view *view);

/* Occupancy and the queue over time. */
void html_timeline_section(text *out, const replay_view *view);

/* Each service's demand against what it held; nothing if there are none. */
void html_services_section(text *out, const replay_view *view);

/* Waits by job size and by account. */
void html_waits_section(text *out, const replay_view *view);

/* ---- Those with a panel for each policy ---- */

/* The worst-served account, the longest wait and the job with the most runs. */
void html_extremes_section(text *out, const replay_view *view, const account_history *history);

/* What each account was owed and what it got. */
void html_accounts_section(text *out, const replay_view *view);

/* Each domain's target, demand, use and waits; nothing if the site has no targets. */
void html_domains_section(text *out, const replay_view *view);

/* How full each rack was, if the cluster has a topology. */
void html_racks_section(text *out, const replay_view *view);

/* A GPU-by-time chart for each policy that has placements; and the data of their cells, which is
 * at most GPU_CHART_CELLS_BYTES for each. */
void html_gpus_section(text *out, const replay_view *view);
void html_gpus_pack(text *out, const replay_view *view, const job_index *jobs);

/* Where any job, account or week is shown. */
void html_lookup_section(text *out, const replay_view *view, const job_index *jobs);

/* ---- Links to that last section, under the policy with this index ---- */

/* With no `label`, it shows the job's id. */
void html_link_job(text *out, const replay_view *view, int index, int job, const char *label);

/* Whether a measure is one account's or one job's; and if so, a link to that. */
bool html_has_extreme(const replay_view *view, const measure *what, int index);
void html_link_extreme(text *out, const replay_view *view, const measure *what, int index);

#endif
