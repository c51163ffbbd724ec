/* A curve of demand as a table: one row for each step, in order. */
#ifndef METE_FORMATS_CURVE_FILE_H
#define METE_FORMATS_CURVE_FILE_H

#include "base/array.h"
#include "formats/input.h"

enum { MOST_CURVE_STEPS = 1000000 };

/* Appends a number of GPUs to a curve. A fraction is rounded up. Errors carry no place. */
bool curve_append(int_array *curve, const char *number, error *err);

/* Appends the first of `columns`, which ends with NULL, that the table has. A table of one column
 * may call it anything, or have no header. */
bool curve_file_read(input *source, const char *const *columns, int_array *curve, error *err);

#endif
