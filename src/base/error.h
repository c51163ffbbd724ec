/* Errors that a person can act on: the place, the cause and the cure, in one line.
 *
 * A function that can fail takes an `error *` last, and returns false or NULL after filling it.
 * Parsers of single values know no place; their caller adds it with error_locate(). */
#ifndef METE_BASE_ERROR_H
#define METE_BASE_ERROR_H

#include <stdbool.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

typedef struct {
    char message[1024];
} error;

/* Where in the input something stands. Each part may be NULL or 0. */
typedef struct {
    const char *file;
    long line;
    const char *field; /* a column, a key or a flag */
} place;

/* Sets the message to "cause; cure", made safe for a terminal. The arguments may include the
 * old message. Returns false, so that a caller can `return error_set(...)`. */
bool error_set(error *self, const char *format, ...) PRINTF_LIKE(2);

/* The same, after "file:line: field: ". */
bool error_at(error *self, place where, const char *format, ...) PRINTF_LIKE(3);

/* Puts "file:line: field: " before the present message. Returns false. */
bool error_locate(error *self, place where);

#endif
