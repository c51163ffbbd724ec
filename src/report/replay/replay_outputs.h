/* The results of `mete replay` for a terminal, for programs and for a browser; each has its
 * file. */
#ifndef METE_REPORT_REPLAY_REPLAY_OUTPUTS_H
#define METE_REPORT_REPLAY_REPLAY_OUTPUTS_H

#include <jansson.h>

#include "base/text.h"
#include "replay/scores/comparison.h"
#include "report/terminal/terminal.h"

/* Prints what was replayed, the headline measures of every policy, the last policy's
 * accounts and the assumptions. There is at least one policy. */
void comparison_print(const comparison *results, const terminal *screen);

/* {input, cluster, assumptions, policies}, for the caller to release. The names in it are a public
 * interface. Ratios and hours have four decimals, means have one, and what does not apply is
 * null. */
json_t *comparison_json(const comparison *results);

/* One entry of its `policies`. */
json_t *comparison_scores_json(const cluster *site, const scores *of);

/* Such a document about shadow mode, by account: what was recorded, beside the policy mete. */
void shadow_print(const json_t *document, const terminal *screen);
void shadow_write_csv(FILE *out, const json_t *document);

/* One self-contained page. It stays under 5 MB, whatever the size of the workload and the
 * cluster. The caller checks `out` for errors. */
void html_report_write(FILE *out, const comparison *results);

/* What each method contributes, if the comparison says: on a terminal, and as part of a page. */
void contributions_print(const comparison *results, const terminal *screen);
void html_contributions_section(text *out, const comparison *results);

#endif
