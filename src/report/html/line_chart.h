/* A few quantities over time, as a figure that the reader can zoom into and read values from. */
#ifndef METE_REPORT_HTML_LINE_CHART_H
#define METE_REPORT_HTML_LINE_CHART_H

#include "report/html/html_page.h"
#include "report/html/series.h"

typedef enum { LINE_PLAIN, LINE_FILLED, LINE_DASHED } line_style;

typedef struct {
    const char *name;
    color shade;
    line_style style;
    const double *means; /* one for each step of the grid, none below 0 */
} chart_line;

typedef struct {
    const char *title;
    const char *unit; /* follows each value: "%", or "" */
    time_grid grid;
    const chart_line *lines;
    int line_count;
    double reach;        /* the axis goes at least this high, so that charts can share a scale */
    instant shaded_from; /* the time after this is set apart; NEVER for none */
    bool small;          /* one of many: it has fewer labels and no legend */
    int max_shown_steps; /* unless it is 0, steps are joined until the reader zooms in */
    int linked_weeks;    /* a click in one of the first so many leads to #week=N */
} line_chart;

void line_chart_draw(text *out, const line_chart *chart);

/* The legend alone, for small charts to share. */
void line_chart_legend(text *out, const chart_line *lines, int count);

#endif
