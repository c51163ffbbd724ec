#include "formats/io/json_values.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "formats/io/json_bytes.h"

json_t *json_of_number(double value, int decimals)
{
    if (!isfinite(value))
        return json_null();
    /* printf rounds the exact binary value; scaling by a power of ten first would round twice. */
    text digits = {0};
    text_printf(&digits, "%.*f", decimals, value);
    double rounded = strtod(text_string(&digits), NULL);
    text_free(&digits);
    return json_real(rounded == 0 ? 0.0 : rounded);
}

json_t *json_of_gpus(double gpus)
{
    bool whole = fabs(gpus - round(gpus)) < 1e-6;
    return whole ? json_integer(llround(gpus)) : json_of_number(gpus, 6);
}

json_t *json_of_text(const char *string)
{
    json_t *value = string ? json_string(string) : json_null();
    if (value)
        return value;
    char *mended = memory_copy_string(string);
    text_make_printable(mended);
    value = json_string(mended);
    free(mended);
    return value;
}

void json_set_named(json_t *object, const char *name, json_t *value)
{
    json_t *key = json_of_text(name);
    if (json_object_set_new(object, json_string_value(key), value) != 0)
        memory_exhausted();
    json_decref(key);
}

json_t *json_of_notes(const notes *lines)
{
    json_t *list = json_array();
    ARRAY_EACH (line, lines)
        json_array_append_new(list, json_of_text(*line));
    return list;
}

bool field_known(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return value && !json_is_null(value);
}

const char *field_text(const json_t *object, const char *key)
{
    const char *string = json_string_value(json_object_get(object, key));
    return string ? string : "";
}

double field_number(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

long long field_integer(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_integer(value) ? json_integer_value(value) : llround(json_number_value(value));
}

bool field_flag(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

int64_t field_time(const json_t *object, const char *key)
{
    double exact = field_number(object, key) * SECOND;
    bool usable = json_is_number(json_object_get(object, key)) && fabs(exact) <= MAX_DURATION;
    return usable ? llround(exact) : UNSTATED;
}

bool field_is(const json_t *object, const char *key, const char *wanted)
{
    return strcmp(field_text(object, key), wanted) == 0;
}

char *field_bytes(const json_t *object, const char *key)
{
    error ignored;
    return json_bytes_read(json_object_get(object, key), &ignored);
}
