/* Names in CSV files that people open in a spreadsheet, which runs a cell such as "=1+1" as a
 * formula and turns one such as "007" or "12e3" into a number. */
#ifndef METE_FORMATS_SHEET_TEXT_H
#define METE_FORMATS_SHEET_TEXT_H

#include <stdio.h>

/* Writes a field, after an apostrophe if a spreadsheet would run it or change it. */
void sheet_write_text(FILE *out, const char *name);

/* The name that such a field stands for. */
const char *sheet_read_text(const char *field);

/* The same pair for files that programs read too. Only a formula gets the apostrophe, and tabs and
 * line breaks are kept. */
void sheet_write_inert(FILE *out, const char *name);
const char *sheet_read_inert(const char *field);

/* Writes an id exactly, since other files refer to it; but on a terminal, as sheet_write_inert().
 */
void sheet_write_id(FILE *out, const char *id);

#endif
