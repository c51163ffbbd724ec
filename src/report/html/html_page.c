#include "report/html/html_page.h"

#include <string.h>

#include "report/assets.h"
#include "report/html/html_escape.h"

static void open_page(text *out, const char *title, bool live)
{
    text_printf(out,
                "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
                "style-src 'unsafe-inline'; script-src 'unsafe-inline'%s\">\n<title>",
                live ? "; connect-src 'self'" : "");
    html_append_text(out, title);
    text_printf(out, "</title>\n<style>\n%s%s%s</style>\n</head>\n<body>\n<main>\n", asset_page_css,
                asset_chart_css, live ? asset_dashboard_css : "");
}

static void close_page(text *out, const char *last_script)
{
    /* In the order in which they need each other. */
    static const char *const shared[] = {
        asset_page_js,       asset_readout_js,   asset_legend_js,     asset_clock_js,
        asset_plot_input_js, asset_time_plot_js, asset_line_chart_js,
    };
    text_printf(out,
                "<noscript>The charts need JavaScript.</noscript>\n</main>\n"
                "<script>\n%s</script>\n<script>\n",
                asset_dygraph_min_js);
    for (int i = 0; i < COUNT_OF(shared); i++)
        text_append(out, shared[i]);
    text_printf(out, "%s</script>\n</body>\n</html>\n", last_script);
}

void html_page_open(text *out, const char *title_format, ...)
{
    text title = {0};
    TEXT_APPEND_ARGUMENTS(&title, title_format);
    open_page(out, text_string(&title), false);
    text_free(&title);
}

void html_page_write(text *page, FILE *file)
{
    close_page(page, "");
    (void)fwrite(page->characters, 1, page->length, file);
    text_free(page);
}

void html_live_page_open(text *out, const char *title)
{
    open_page(out, title, true);
}

void html_live_page_close(text *out)
{
    /* The block keeps its names apart from those of the scripts that every page has. */
    text script = text_formatted("{\n%s}\n", asset_dashboard_js);
    close_page(out, text_string(&script));
    text_free(&script);
}

void html_element(text *out, const char *tag, const char *content)
{
    text_printf(out, "<%s>", tag);
    html_append_text(out, content);
    text_printf(out, "</%.*s>", (int)strcspn(tag, " "), tag);
}

/* The same for content that it then frees. */
static void take_element(text *out, const char *tag, text content)
{
    html_element(out, tag, text_string(&content));
    text_free(&content);
}

void html_header_open(text *out, const char *command, const char *format, ...)
{
    text_printf(out, "<header>\n<p class=\"kicker\">%s</p>\n", command);
    text content = {0};
    TEXT_APPEND_ARGUMENTS(&content, format);
    take_element(out, "h1", content);
    text_append(out, "\n<dl class=\"facts\">\n");
}

void html_fact(text *out, const char *label, const char *format, ...)
{
    text_printf(out, "<div><dt>%s</dt>", label);
    text content = {0};
    TEXT_APPEND_ARGUMENTS(&content, format);
    take_element(out, "dd", content);
    text_append(out, "</div>\n");
}

void html_header_close(text *out)
{
    text_append(out, "</dl>\n</header>\n");
}

void html_section_open(text *out, const char *id, const char *heading, const char *introduction)
{
    text_append(out, "<section id=\"");
    html_append_text(out, id);
    text_append(out, "\">\n<h2>");
    html_append_text(out, heading);
    text_append(out, "</h2>\n<p class=\"introduction\">");
    html_append_text(out, introduction);
    text_append(out, "</p>\n");
}

void html_section_close(text *out)
{
    text_append(out, "</section>\n");
}

void html_hint(text *out, const char *words)
{
    html_element(out, "p class=\"hint\"", words);
}

void html_list_item(text *out, const char *content)
{
    html_element(out, "li", content);
    text_append(out, "\n");
}

void html_remark(text *out, const char *format, ...)
{
    text content = {0};
    TEXT_APPEND_ARGUMENTS(&content, format);
    take_element(out, "p class=\"remark\"", content);
    text_append(out, "\n");
}

void html_panel_open(text *out, const char *name)
{
    text_printf(out, "<div class=\"panel\" style=\"--policy:'%s'\">\n<h3>%s</h3>\n", name, name);
}

void html_panel_close(text *out)
{
    text_append(out, "</div>\n");
}

void html_table_open(text *out, const char *css_class)
{
    text_append(out, "<div class=\"scroller\" tabindex=\"0\"><table class=\"");
    html_append_text(out, css_class);
    text_append(out, "\">\n");
}

void html_table_close(text *out)
{
    text_append(out, "</table></div>\n");
}

void html_column_heading(text *out, const char *name)
{
    html_element(out, "th scope=\"col\"", name_shortened(name).string);
}

void html_headings(text *out, const char *const *names, int count)
{
    text_append(out, "<thead><tr>");
    for (int i = 0; i < count; i++)
        if (names[i])
            html_column_heading(out, names[i]);
    text_append(out, "</tr></thead>\n");
}

void html_row_open(text *out, const char *name)
{
    text_append(out, "<tr>");
    html_element(out, "th scope=\"row\"", name_shortened(name).string);
}

void html_cell(text *out, const char *content)
{
    html_element(out, "td", content);
}

void html_row_close(text *out)
{
    text_append(out, "</tr>\n");
}

color color_of_category(int index)
{
    enum { FIRST_FEW = COLOR_OTHER - COLOR_FIRST_CATEGORY };
    index %= CATEGORY_COLORS;
    return (color)(index < FIRST_FEW ? COLOR_FIRST_CATEGORY + index
                                     : COLOR_FIRST_EXTRA + index - FIRST_FEW);
}

static void append_legend_entry(text *out, const char *attributes, color shade, const char *name)
{
    text_printf(out, "<li data-color=\"%d\"%s><button aria-pressed=\"false\"><i></i>", (int)shade,
                attributes);
    html_append_name(out, name);
    text_append(out, "</button></li>");
}

void html_legend_entry(text *out, color shade, const char *name)
{
    append_legend_entry(out, "", shade, name);
}

void html_dashed_legend_entry(text *out, color shade, const char *name)
{
    append_legend_entry(out, " class=\"dashed\"", shade, name);
}
