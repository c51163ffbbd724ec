#include "report/html/html_scripts.h"

#include <assert.h>
#include <zlib.h>

#include "formats/io/json_bytes.h"

void html_scripts(text *out, const char *const *assets, int count)
{
    text_append(out, "<script type=\"module\">\n");
    for (int i = 0; i < count; i++)
        text_append(out, assets[i]);
    text_append(out, "</script>\n");
}

void html_packed_json(text *out, const char *id, text *json)
{
    /* Higher levels take several times as long over columns of digits, and gain little. */
    enum { LEVEL = 4 };
    uLongf size = compressBound(json->length);
    Bytef *packed = memory_zeroed(size, 1);
    int status = compress2(packed, &size, (const Bytef *)text_string(json), json->length, LEVEL);
    assert(status == Z_OK);
    text_printf(out, "<script type=\"application/octet-stream\" id=\"%s\">", id);
    base64_append(out, packed, size);
    text_append(out, "</script>\n");
    free(packed);
    text_free(json);
}
