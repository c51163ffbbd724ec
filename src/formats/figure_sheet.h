/* A small table of labels and amounts, read whole, since how one cell writes its number may be
 * settled only by another. */
#ifndef METE_FORMATS_FIGURE_SHEET_H
#define METE_FORMATS_FIGURE_SHEET_H

#include "base/notes.h"
#include "formats/input.h"
#include "model/domain_figures.h"

enum { MOST_SHEET_COLUMNS = 4 };

/* Labels come before amounts. A heading may go on after its name, as "Spending (k€)" does. */
typedef struct {
    const char *names[MOST_SHEET_COLUMNS];
    int labels, amounts;
    bool allows_percent;
} sheet_layout;

typedef struct {
    long line;
    name_id cells[MOST_SHEET_COLUMNS];  /* in the sheet's `words` */
    double amounts[MOST_SHEET_COLUMNS]; /* by column; 0 or more, and 25% is 0.25 */
} sheet_row;

typedef struct {
    name_table words;
    ARRAY(sheet_row) rows;
} figure_sheet;

/* Whether the file has a header with all of the layout's columns. It consumes nothing. */
bool sheet_recognise(const input *source, const sheet_layout *layout);

/* Fills the zeroed `into` with at least one row, leaving out those of totals. The caller frees it,
 * even after a failure. */
bool sheet_read(input *source, const sheet_layout *layout, figure_sheet *into, notes *remarks,
                error *err);
void sheet_free(figure_sheet *self);

static inline const char *sheet_cell(const figure_sheet *self, const sheet_row *row, int column)
{
    return names_get(&self->words, row->cells[column]);
}

#endif
