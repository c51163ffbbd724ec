/* Each domain's target, share of demand and share received over time: gathered into a document,
 * and drawn from it. A replay's report, `mete report` and the dashboard all show this. */
#ifndef METE_REPORT_ACCOUNTING_DOMAIN_TIMELINE_H
#define METE_REPORT_ACCOUNTING_DOMAIN_TIMELINE_H

#include "base/text.h"
#include "report/accounting/statement.h"

typedef struct domain_timeline domain_timeline;
typedef enum { DOMAIN_DEMAND, DOMAIN_RECEIVED, DOMAIN_FIGURES } domain_figure;

/* NULL if the tree has no targets. Every other function accepts that. */
domain_timeline *domain_timeline_create(const account_tree *tree, period covered);
void domain_timeline_destroy(domain_timeline *self);

/* `domain` may be NONE, which adds nothing. */
void domain_timeline_add(domain_timeline *self, name_id domain, domain_figure figure,
                         usage_span what);

/* The document that docs/openapi.yaml calls Targets, or NULL. */
json_t *domain_timeline_json(const domain_timeline *self);

/* How to read the charts, for the section that holds them. */
#define DOMAIN_CHARTS_INTRODUCTION                                                                 \
    "Each domain's part of the GPU time used, beside its target and its part of the GPUs that "    \
    "were held or waited for. What a domain does not ask for goes to the others."

/* Appends a legend, and a chart for each domain of such a document. */
void domain_charts_draw(text *out, const json_t *targets);

/* The same as a whole section, unless `targets` is NULL. */
void domain_section_draw(text *out, const json_t *targets);

#endif
