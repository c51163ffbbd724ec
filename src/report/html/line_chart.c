#include "report/html/line_chart.h"

#include "report/html/html_escape.h"
#include "report/html/time_plot.h"

static void append_line(text *out, const chart_line *line, int steps)
{
    static const char *const styles[] = {
        [LINE_PLAIN] = "plain", [LINE_FILLED] = "filled", [LINE_DASHED] = "dashed"};
    text_printf(out, "{\"color\":%d,\"style\":\"%s\",\"name\":", (int)line->shade,
                styles[line->style]);
    html_append_json(out, name_shortened(line->name).string);
    text_append(out, ",\"means\":");
    means_append_json(out, line->means, steps);
    text_append(out, "}");
}

/* Lines in assets/line_chart.js describes this. */
static void append_plot(text *out, const line_chart *chart)
{
    text members = time_plot_begin(name_shortened(chart->title).string, chart->grid.whole);
    text_printf(&members, ",\"step\":%.15g,\"reach\":%.10g,\"small\":%s,\"unit\":",
                (double)chart->grid.step / SECOND, chart->reach, chart->small ? "true" : "false");
    html_append_json(&members, chart->unit);
    if (chart->shaded_from < chart->grid.whole.end)
        text_printf(&members, ",\"shadedFrom\":%.15g", (double)chart->shaded_from / SECOND);
    if (chart->max_shown_steps > 0)
        text_printf(&members, ",\"maxSteps\":%d", chart->max_shown_steps);
    if (chart->linked_weeks > 0)
        text_printf(&members, ",\"links\":{\"weeks\":%d,\"prefix\":\"\"}", chart->linked_weeks);
    text_append(&members, ",\"lines\":[");
    for (int i = 0; i < chart->line_count; i++) {
        text_append(&members, i ? "," : "");
        append_line(&members, &chart->lines[i], chart->grid.count);
    }
    text_append(&members, "]");
    time_plot_finish(out, "line-chart", &members);
}

void line_chart_legend(text *out, const chart_line *lines, int count)
{
    text_append(out, "<ul class=\"legend\">");
    for (const chart_line *line = lines; line < lines + count; line++)
        if (line->style == LINE_DASHED)
            html_dashed_legend_entry(out, line->shade, line->name);
        else
            html_legend_entry(out, line->shade, line->name);
    text_append(out, "</ul>");
}

static void append_caption(text *out, const line_chart *chart)
{
    text_append(out, "<figcaption><b>");
    html_append_name(out, chart->title);
    text_append(out, "</b>");
    if (!chart->small)
        line_chart_legend(out, chart->lines, chart->line_count);
    text_append(out, "</figcaption>\n");
}

void line_chart_draw(text *out, const line_chart *chart)
{
    text_printf(out, "<figure class=\"line-chart%s\">\n", chart->small ? " small" : "");
    append_caption(out, chart);
    append_plot(out, chart);
    text_append(out, "</figure>\n");
}
