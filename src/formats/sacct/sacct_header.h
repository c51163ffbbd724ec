/* The header row of sacct's delimited output: its delimiter, and what each column holds. */
#ifndef METE_FORMATS_SACCT_SACCT_HEADER_H
#define METE_FORMATS_SACCT_SACCT_HEADER_H

#include <stdbool.h>
#include <stddef.h>

/* The fields that mete reads. */
typedef enum {
    SACCT_UNUSED,
    SACCT_JOB_ID,
    SACCT_JOB_NAME,
    SACCT_CLUSTER,
    SACCT_USER,
    SACCT_ACCOUNT,
    SACCT_PARTITION,
    SACCT_QOS,
    SACCT_CONSTRAINTS,
    SACCT_STATE,
    SACCT_SUBMIT,
    SACCT_ELIGIBLE,
    SACCT_ADMIN_COMMENT,
    SACCT_START,
    SACCT_END,
    SACCT_ELAPSED,
    SACCT_SUSPENDED,
    SACCT_TIME_LIMIT,
    SACCT_ALLOC_TRES,
    SACCT_REQ_TRES,
    SACCT_ALLOC_GRES,
    SACCT_REQ_GRES,
    SACCT_NODES,
    SACCT_SEGMENT,
    SACCT_CPUS,
    SACCT_REQ_MEM,
    SACCT_USAGE, /* of all of a step's tasks */
    SACCT_TASK_USAGE,
    SACCT_TASKS,
    SACCT_FIELDS
} sacct_field;

/* What a column's values look like. That tells a delimiter from one that a user typed. */
typedef enum {
    FORM_WORD,      /* anything on one line, without the delimiter */
    FORM_FREE_TEXT, /* whatever a user typed */
    FORM_LIST,      /* a word, but it may hold commas */
    FORM_JOB_ID,
    FORM_STATE,
    FORM_TIME,
    FORM_NUMBER, /* a count, a size or a duration */
    FORM_TRES,
    FORM_EMPTY /* after the delimiter with which --parsable ends a row */
} sacct_form;

typedef struct {
    const char *name; /* as sacct spells it, or NULL for one that mete does not know */
    sacct_field field;
    sacct_form form;
} sacct_column;

enum { SACCT_MAX_COLUMNS = 256, SACCT_MAX_DELIMITER_LENGTH = 15 };

typedef struct {
    char delimiter[SACCT_MAX_DELIMITER_LENGTH + 1];
    bool may_quote; /* a spreadsheet may have written the file */
    int count;
    sacct_column columns[SACCT_MAX_COLUMNS];
    int column_of[SACCT_FIELDS]; /* NONE if no column holds the field */
} sacct_header;

/* Whether the line is a header that sacct printed, and not that of some other table. It may yet
 * lack fields that mete needs. `*self` changes only if it is. */
bool sacct_header_parse(sacct_header *self, const char *line, size_t length);

/* Whether a value, without the spaces around it, could stand in a column of this form. This is
 * loose on purpose: it does not replace parsing. */
bool sacct_form_admits(sacct_form form, const char *value, size_t length);

#endif
