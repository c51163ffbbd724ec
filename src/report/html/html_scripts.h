/* What one kind of page carries beyond the scripts that all share: its own, and data for them. */
#ifndef METE_REPORT_HTML_HTML_SCRIPTS_H
#define METE_REPORT_HTML_HTML_SCRIPTS_H

#include "base/array.h"
#include "base/text.h"

/* Appends assets as one module, which runs when the page and the shared scripts have been read. */
#define HTML_SCRIPTS(out, ...) html_scripts(out, STRING_LIST(__VA_ARGS__))
void html_scripts(text *out, const char *const *assets, int count);

/* Appends JSON in a compressed form, for unpack() in assets/replay_data.js, and frees it. */
void html_packed_json(text *out, const char *id, text *json);

#endif
