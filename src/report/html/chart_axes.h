/* The frame that charts share: axes, and the plot between them.
 *
 * A chart is an SVG of whatever size the page gives it. Labels are placed in percent, so they keep
 * their size on a phone, while the plot within is stretched to fit. */
#ifndef METE_REPORT_HTML_CHART_AXES_H
#define METE_REPORT_HTML_CHART_AXES_H

#include "base/notation/time_text.h"
#include "base/text.h"
#include "report/html/series.h"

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

/* Labels round moments along the bottom: dates in the zone of TZ, or time since the beginning. */
void time_axis_draw(text *out, period shown, int max_steps);

/* How far across the period `when` lies, from 0 to 1. */
double period_fraction(period shown, instant when);

/* A moment to the second, in the axis's terms: "2024-03-01 14:05:00" or "3d 04:05:06". */
time_label period_moment(period shown, instant when);

/* Appends a grid for a chart's script to read, as TimeSteps in assets/gpu_map.js. */
void time_steps_append_json(text *out, const time_grid *grid);

#endif
