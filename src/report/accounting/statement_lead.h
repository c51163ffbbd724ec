/* What a statement's page says first: the totals, and the rows that stand out. */
#ifndef METE_REPORT_ACCOUNTING_STATEMENT_LEAD_H
#define METE_REPORT_ACCOUNTING_STATEMENT_LEAD_H

#include <jansson.h>

#include "base/text.h"

typedef enum { EXTREME_OVER, EXTREME_SHORT, EXTREME_WAIT, EXTREMES } extreme_kind;

/* Indexes of the document's rows: the one furthest over its budget, the one furthest short of
 * what it was owed, and the one with the longest wait. Each may be NONE. */
typedef struct {
    int rows[EXTREMES];
} statement_extremes;

statement_extremes statement_find_extremes(const json_t *document);

/* Its links lead to "TABLE-INDEX", as in #waits-3, so the page must have those rows. */
void statement_lead_append(text *out, const json_t *document, statement_extremes found);

#endif
