/* The frame of a chart that is not over time: axes, and the plot between them.
 *
 * A chart is an SVG of whatever size the page gives it. Labels are placed in percent, so they keep
 * their size on a phone, while the plot within is stretched to fit. */
#ifndef METE_REPORT_HTML_CHART_AXES_H
#define METE_REPORT_HTML_CHART_AXES_H

#include "base/text.h"

/* Opens and closes the chart. `description` is for those who cannot see it. */
void chart_open(text *out, const char *description);
void chart_close(text *out);

/* Opens and closes a drawing whose coordinates run from the top left to `width` and `height`. */
void chart_plot_open(text *out, int width, int height);
void chart_plot_close(text *out);

/* A label at the left edge, `down` (0 to 1) from the top, with a rule across the chart. */
void chart_level(text *out, double down, const char *label);

/* A label of plain words or digits under the bottom edge, `across` (0 to 1) from the left. */
void chart_tick(text *out, double across, const char *label);

/* An upright axis from 0 to `top`, with a label at every `step`. */
typedef struct {
    double top, step;
} value_axis;

/* The lowest axis with round steps, `max_steps` at most, that reaches `highest`. */
value_axis value_axis_reaching(double highest, int max_steps);
void value_axis_draw(text *out, value_axis axis, const char *unit);

#endif
