/* Makes JSON values that are always valid, whatever a log held or a score came to, and reads the
 * fields of objects in which any may be missing. */
#ifndef METE_FORMATS_IO_JSON_VALUES_H
#define METE_FORMATS_IO_JSON_VALUES_H

#include <jansson.h>

#include "base/instant.h"
#include "base/notes.h"

/* The nearest decimal with that many places, with exact ties going to the even digit; null for
 * what is not finite. */
json_t *json_of_number(double value, int decimals);

/* A number of GPUs: an integer, unless parts of split ones make it a fraction. */
json_t *json_of_gpus(double gpus);

/* A string, made printable first if it is not UTF-8; null for NULL. */
json_t *json_of_text(const char *string);

/* Sets an object's member under a name from any input. Takes over `value`. */
void json_set_named(json_t *object, const char *name, json_t *value);

/* An array of strings. */
json_t *json_of_notes(const notes *lines);

/* Visits each item of a JSON array through a pointer called `name`. */
#define JSON_EACH(name, array)                                                                     \
    for (size_t name##_index = 0; name##_index < json_array_size(array); name##_index++)           \
        for (const json_t *(name) = json_array_get(array, name##_index); (name); (name) = NULL)

/* For a field that is missing or null, these give false, "", 0, false and UNSTATED. */
bool field_known(const json_t *object, const char *key);
const char *field_text(const json_t *object, const char *key);
double field_number(const json_t *object, const char *key);
long long field_integer(const json_t *object, const char *key);
bool field_flag(const json_t *object, const char *key);
int64_t field_time(const json_t *object, const char *key); /* an instant or a duration */

bool field_is(const json_t *object, const char *key, const char *wanted);

/* A path or the like, byte for byte, which the caller frees; or NULL. */
char *field_bytes(const json_t *object, const char *key);

#endif
