/* The first thing that a report says. */
#ifndef METE_REPORT_HTML_HTML_LEAD_H
#define METE_REPORT_HTML_HTML_LEAD_H

#include "base/text.h"

/* Each is a sentence or two of markup, in which outside text has been escaped. */
typedef struct {
    text finding, costs, assumptions;
} report_lead;

/* Appends the section, and frees the sentences. */
void html_lead(text *out, report_lead *lead);

/* A link to a place in the page. `address` is what follows the '#', and is not escaped. */
void html_link(text *out, const char *name, const char *address_format, ...) PRINTF_LIKE(3);

#endif
