/* The frame of a self-contained page, and the parts that every report is laid out with.
 * Each function appends to `out` and escapes the strings that it is given. */
#ifndef METE_REPORT_HTML_HTML_PAGE_H
#define METE_REPORT_HTML_HTML_PAGE_H

#include <stdio.h>

#include "base/array.h"
#include "base/text.h"

/* Everything up to the page's content, with the style sheets. */
void html_page_open(text *out, const char *title_format, ...) PRINTF_LIKE(2);

/* Ends the page with its scripts, writes it and frees it. The caller checks `file` for errors. */
void html_page_write(text *page, FILE *file);

/* The same for the dashboard, which keeps fetching itself from where it was served. */
void html_live_page_open(text *out, const char *title);
void html_live_page_close(text *out);

/* The page's heading, under the name of the command, and then a list of facts. */
void html_header_open(text *out, const char *command, const char *format, ...) PRINTF_LIKE(3);
void html_fact(text *out, const char *label, const char *format, ...) PRINTF_LIKE(3);
void html_header_close(text *out);

/* An element that holds only text. `tag` may have attributes, and is not escaped. */
void html_element(text *out, const char *tag, const char *content);

/* A part of the page under a heading, with a sentence or two that say how to read it. */
void html_section_open(text *out, const char *id, const char *heading, const char *introduction);
void html_section_close(text *out);

/* What a mouse or a keyboard can do in the section that was just opened. Paper leaves it out. */
void html_hint(text *out, const char *words);

void html_list_item(text *out, const char *content);

/* Small print. */
void html_remark(text *out, const char *format, ...) PRINTF_LIKE(2);

/* What a section has for one policy, whose name is not escaped. The reader sees one policy at a
 * time, and paper shows them all. */
void html_panel_open(text *out, const char *name);
void html_panel_close(text *out);

/* A table that scrolls sideways where the screen is too narrow. The caller writes the rows. */
void html_table_open(text *out, const char *css_class);
void html_table_close(text *out);

/* A whole row of column headings. One that is NULL is left out. */
#define HTML_HEADINGS(out, ...) html_headings(out, STRING_LIST(__VA_ARGS__))
void html_headings(text *out, const char *const *names, int count);

/* One such heading, which holds a name and may shorten it. */
void html_column_heading(text *out, const char *name);

/* A row that begins with a heading of the same kind. */
void html_row_open(text *out, const char *name);
void html_cell(text *out, const char *content);
void html_row_close(text *out);

/* Colours are CSS classes, so that a page can follow the reader's light or dark setting. */
typedef enum {
    COLOR_FIRST_CATEGORY, /* for accounts and the like */
    COLOR_OTHER = COLOR_FIRST_CATEGORY + 9,
    COLOR_FIRST_SERIES, /* for the few things that a page compares */
    COLOR_REFERENCE = COLOR_FIRST_SERIES + 4,
    COLOR_FIRST_EXTRA, /* more for categories, which are harder to tell apart */
} color;

enum { SERIES_COLORS = COLOR_REFERENCE - COLOR_FIRST_SERIES, CATEGORY_COLORS = 24 };

/* Colours for the things in a list, which repeat after CATEGORY_COLORS. */
color color_of_category(int index);

/* One entry of a `<ul class="legend">`. It picks out its colour in its figure, or else section. */
void html_legend_entry(text *out, color shade, const char *name);

/* The same for a dashed line. */
void html_dashed_legend_entry(text *out, color shade, const char *name);

#endif
