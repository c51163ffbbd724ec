#include "formats/io/json_bytes.h"

#include <stdint.h>
#include <string.h>

#include "base/memory.h"

static const char ALPHABET[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

void base64_append(text *out, const void *bytes, size_t count)
{
    size_t begin = out->length;
    uint32_t bits = 0;
    int held = 0;
    for (size_t i = 0; i < count; i++) {
        bits = bits << 8 | ((const unsigned char *)bytes)[i];
        for (held += 8; held >= 6; held -= 6)
            text_append_char(out, ALPHABET[bits >> (held - 6) & 63]);
    }
    if (held > 0)
        text_append_char(out, ALPHABET[bits << (6 - held) & 63]);
    while ((out->length - begin) % 4 != 0)
        text_append_char(out, '=');
}

static bool append_decoded(text *out, const char *digits, size_t length)
{
    size_t count = strspn(digits, ALPHABET);
    size_t padding = strspn(digits + count, "=");
    if (count + padding != length || length % 4 != 0 || padding > 2)
        return false;
    uint32_t bits = 0;
    int held = 0;
    for (size_t i = 0; i < count; i++) {
        bits = bits << 6 | (uint32_t)(strchr(ALPHABET, digits[i]) - ALPHABET);
        held += 6;
        if (held >= 8) {
            held -= 8;
            text_append_char(out, (char)(bits >> held & 0xff));
        }
    }
    return true;
}

json_t *json_of_bytes(const char *string)
{
    if (!string)
        return json_null();
    json_t *plain = json_string(string); /* which refuses what is not UTF-8 */
    if (plain)
        return plain;
    text digits = {0};
    base64_append(&digits, string, strlen(string));
    json_t *encoded = json_pack("{ss}", "base64", text_string(&digits));
    text_free(&digits);
    return encoded;
}

json_t *json_of_bytes_list(const char *const *strings)
{
    json_t *array = json_array();
    for (; *strings; strings++)
        json_array_append_new(array, json_of_bytes(*strings));
    return array;
}

static bool append_value(text *out, const json_t *value, error *err)
{
    const json_t *encoded = json_object_get(value, "base64");
    if (json_is_string(value))
        text_append_bytes(out, json_string_value(value), json_string_length(value));
    else if (!json_is_string(encoded) || json_object_size(value) != 1)
        return error_set(err, "this is not a string; write \"...\" or {\"base64\": \"...\"}");
    else if (!append_decoded(out, json_string_value(encoded), json_string_length(encoded)))
        return error_set(err, "this is not base64; use the standard alphabet, padded with =");
    if (strlen(text_string(out)) != out->length)
        return error_set(err, "this holds a zero byte, which no program can be given; remove it");
    return true;
}

char *json_bytes_read(const json_t *value, error *err)
{
    text bytes = {0};
    if (append_value(&bytes, value, err))
        return text_take(&bytes);
    text_free(&bytes);
    return NULL;
}

char **json_bytes_read_list(const json_t *array, error *err)
{
    if (!json_is_array(array)) {
        error_set(err, "this is not a list; write [\"...\", \"...\"]");
        return NULL;
    }
    char **strings = memory_zeroed(json_array_size(array) + 1, sizeof *strings);
    for (size_t i = 0; i < json_array_size(array); i++) {
        strings[i] = json_bytes_read(json_array_get(array, i), err);
        if (!strings[i]) {
            error_set(err, "item %zu: %s", i + 1, err->message);
            json_bytes_free_list(strings);
            return NULL;
        }
    }
    return strings;
}

void json_bytes_free_list(char **strings)
{
    for (char **string = strings; string && *string; string++)
        free(*string);
    free(strings);
}

void json_bytes_remove_prefixed(json_t *array, const char *prefix, size_t length)
{
    for (size_t i = json_array_size(array); i-- > 0;) {
        const json_t *item = json_array_get(array, i);
        char *decoded = json_is_string(item) ? NULL : json_bytes_read(item, &(error){0});
        const char *string = decoded ? decoded : json_string_value(item);
        if (string && strncmp(string, prefix, length) == 0)
            json_array_remove(array, i);
        free(decoded);
    }
}
