/* Makes a job of one row of a table, once the table's columns and habits are known. */
#ifndef METE_FORMATS_WORKLOAD_ROW_H
#define METE_FORMATS_WORKLOAD_ROW_H

#include "formats/cell_style.h"
#include "formats/workload_columns.h"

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
    REMARK_KINDS
} row_remark;

/* Set the first four members, and zero the rest. */
typedef struct {
    const csv *table;
    column_map map;
    cell_style style;
    workload *into;

    const workload_row *row; /* the one being read */
    long first_moment_line;  /* whose time decided between dates and numbers */
    struct {
        long rows, first_line, last_line;
    } remarks[REMARK_KINDS];
    zone_cache zones;
    text scratch;
} row_reader;

/* Adds the row's job to the workload, or counts the row as skipped, or fails. */
bool row_reader_take(row_reader *self, const workload_row *row, error *err);

void row_reader_write_notes(const row_reader *self, notes *remarks);
void row_reader_free(row_reader *self);

#endif
