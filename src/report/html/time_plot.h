/* What a chart over time tells its script, which draws it: see assets/time_plot.js. */
#ifndef METE_REPORT_HTML_TIME_PLOT_H
#define METE_REPORT_HTML_TIME_PLOT_H

#include "base/text.h"
#include "report/html/series.h"

/* Appends Period in assets/clock.js, with the zone of TZ. */
void period_append_json(text *out, period shown);

/* Appends a list of values that are 0 or more, each to as many decimals as a reader is shown. */
void means_append_json(text *out, const double *means, int count);

/* Begins a chart's JSON object. The caller appends more members, each after a comma. */
text time_plot_begin(const char *title, period shown);

/* Appends the custom element of this name, and frees `members`. */
void time_plot_finish(text *out, const char *tag, text *members);

#endif
