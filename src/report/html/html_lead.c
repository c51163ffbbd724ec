#include "report/html/html_lead.h"

#include "report/html/html_escape.h"

void html_lead(text *out, report_lead *lead)
{
    text_printf(out,
                "<section id=\"lead\">\n<p class=\"finding\">%s</p>\n<dl>\n"
                "<dt>What it costs</dt><dd class=\"costs\">%s</dd>\n"
                "<dt>What it assumes</dt><dd class=\"assumed\">%s</dd>\n</dl>\n</section>\n",
                text_string(&lead->finding), text_string(&lead->costs),
                text_string(&lead->assumptions));
    text_free(&lead->finding);
    text_free(&lead->costs);
    text_free(&lead->assumptions);
}

void html_link(text *out, const char *name, const char *address_format, ...)
{
    text_append(out, "<a href=\"#");
    TEXT_APPEND_ARGUMENTS(out, address_format);
    text_append(out, "\">");
    html_append_name(out, name);
    text_append(out, "</a>");
}
