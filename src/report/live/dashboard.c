/* The dashboard is the same page for everyone. Its script, in assets/dashboard, draws the rest. */
#include "report/html/html_page.h"
#include "report/live/pages.h"

void dashboard_write(text *out)
{
    html_live_page_open(out, "mete");
    text_append(out, "<noscript><p>The dashboard needs JavaScript. In a terminal, use mete queue, "
                     "mete nodes and mete shares.</p></noscript>\n");
    html_live_page_close(out);
}
