/* Makes a job of one row of a table, once the table's columns and conventions are known. */
#ifndef METE_FORMATS_WORKLOAD_WORKLOAD_ROW_H
#define METE_FORMATS_WORKLOAD_WORKLOAD_ROW_H

#include "formats/csv/cell_style.h"
#include "formats/workload/unreadable_rows.h"
#include "formats/workload/workload_columns.h"

typedef struct {
    const char *cells[JOB_FIELDS]; /* "" where the table has no column */
    long line;
    long number; /* among the data rows, from 1 */
} workload_row;

/* What is worth one note for the whole file, however many rows it applies to. */
typedef enum {
    REMARK_ROUNDED_TIME,
    REMARK_PART_OF_GPU,
    REMARK_BLANK_SUBMIT,
    REMARK_BLANK_DURATION,
    REMARK_END_DISAGREES,
    REMARK_DURATION_HAS_WAIT,
    REMARK_DURATION_HAS_OTHER_UNIT,
    REMARK_STARTED_BEFORE_BEGIN,
    REMARK_KINDS
} row_remark;

/* Set the first six members, and zero the rest. */
typedef struct {
    const csv *table;
    column_map map;
    cell_style style;
    bool has_packed_dates;
    workload *into;
    int_array fields; /* those that have a column, in order */

    const workload_row *row;       /* the one being read */
    long first_moment_line;        /* the first with a time of the usual kind, date or number */
    bool table_is_ambiguous;       /* a cell has two readings, so more is at fault than its row */
    int_array perhaps_only_waited; /* jobs with no start, and a duration of end less submit */
    struct {
        long rows, first_line, last_line;
    } remarks[REMARK_KINDS];
    name_table curves; /* the speed-ups that were read, in their one spelling */
    zone_cache zones;
    text scratch;
} row_reader;

/* Adds the row's job to the workload, or counts the row as skipped, or fails. */
bool row_reader_take(row_reader *self, const workload_row *row, error *err);

/* Counts a row as unreadable, for the fault in `err`, if the table is another program's log.
 * Otherwise fails: whoever typed a table can correct it. */
bool row_reader_leave_out(row_reader *self, const error *err);

void row_reader_write_notes(const row_reader *self, notes *remarks);
void row_reader_free(row_reader *self);

#endif
