#include "report/html/chart_axes.h"

#include <math.h>
#include <stdio.h>

#include "report/html/html_escape.h"

void chart_open(text *out, const char *description)
{
    text_append(out, "<div class=\"frame\"><svg class=\"chart\" role=\"img\" aria-label=\"");
    html_append_text(out, description);
    text_append(out, "\">\n");
}

void chart_close(text *out)
{
    text_append(out, "</svg></div>\n");
}

void chart_plot_open(text *out, int width, int height)
{
    text_printf(out, "<svg class=\"plot\" viewBox=\"0 0 %d %d\" preserveAspectRatio=\"none\">\n",
                width, height);
}

void chart_plot_close(text *out)
{
    text_append(out, "</svg>\n");
}

void chart_level(text *out, double down, const char *label)
{
    double y = 100 * down;
    text_printf(out, "<line class=\"rule\" x2=\"100%%\" y1=\"%.2f%%\" y2=\"%.2f%%\"/>", y, y);
    text_printf(out, "<text class=\"level\" x=\"-6\" y=\"%.2f%%\">", y);
    html_append_text(out, label);
    text_append(out, "</text>\n");
}

/* The lowest of 1, 2, 5, 10, 20 and so on that is at least `lowest`. */
static double round_number(double lowest)
{
    double power = 1;
    while (5 * power < lowest)
        power *= 10;
    if (power >= lowest)
        return power;
    return 2 * power >= lowest ? 2 * power : 5 * power;
}

value_axis value_axis_reaching(double highest, int max_steps)
{
    /* Rounding error must not give a level of exactly 100 a step to 120. */
    highest *= 1 - 1e-9;
    double step = round_number(highest / max_steps);
    return (value_axis){.top = step * fmax(1, ceil(highest / step)), .step = step};
}

void value_axis_draw(text *out, value_axis axis, const char *unit)
{
    int steps = (int)lround(axis.top / axis.step);
    for (int i = 0; i <= steps; i++) {
        double value = i * axis.step;
        char label[32];
        if (i > 0 && axis.top >= 1e6)
            (void)snprintf(label, sizeof label, "%gM%s", value / 1e6, unit);
        else if (i > 0 && axis.top >= 1e4)
            (void)snprintf(label, sizeof label, "%gk%s", value / 1e3, unit);
        else
            (void)snprintf(label, sizeof label, "%g%s", value, unit);
        chart_level(out, 1 - (double)i / steps, label);
    }
}

void chart_tick(text *out, double across, const char *label)
{
    text_printf(out,
                "<svg class=\"tick\" x=\"%.2f%%\" y=\"100%%\"><path d=\"M0 0v4\"/>"
                "<text y=\"17\">%s</text></svg>\n",
                100 * across, label);
}
