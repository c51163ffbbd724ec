/* Strings that need not be UTF-8, such as commands, environments and paths, in JSON: a plain string
 * where that is valid, and otherwise {"base64": "..."}. */
#ifndef METE_FORMATS_IO_JSON_BYTES_H
#define METE_FORMATS_IO_JSON_BYTES_H

#include <jansson.h>

#include "base/text.h"

/* Appends bytes in the standard alphabet, with padding. */
void base64_append(text *out, const void *bytes, size_t count);

/* A new value that holds `string` exactly; null for NULL. */
json_t *json_of_bytes(const char *string);

/* A new array of such values, from a list that ends with NULL. */
json_t *json_of_bytes_list(const char *const *strings);

/* The string in either form, which the caller frees. Fails on any other value, NULL included, and
 * on a zero byte. */
char *json_bytes_read(const json_t *value, error *err);

/* An array's strings as a list that ends with NULL, for json_bytes_free_list(). */
char **json_bytes_read_list(const json_t *array, error *err);
void json_bytes_free_list(char **strings);

/* Removes the strings of an array that start with the first `length` bytes of `prefix`. */
void json_bytes_remove_prefixed(json_t *array, const char *prefix, size_t length);

#endif
