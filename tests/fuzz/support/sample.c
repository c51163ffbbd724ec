#include "fuzz/support/sample.h"

#include <string.h>

#include "base/memory.h"

char sample_take_selector(sample *self)
{
    if (self->length == 0)
        return 0;
    self->length--;
    return (char)*self->bytes++;
}

char *sample_string(sample self)
{
    const char *characters = (const char *)self.bytes;
    return memory_copy_text(characters, strnlen(characters, self.length));
}

input *sample_open(sample self)
{
    error err = {""};
    input *source = input_from_memory("sample", self.bytes, self.length, &err);
    explained(source, &err);
    return source;
}

input *open_own(const char *content)
{
    input *source = sample_open((sample){(const uint8_t *)content, strlen(content)});
    assert(source);
    return source;
}

bool is_printable(const char *string)
{
    char *shown = memory_copy_string(string);
    text_make_printable(shown);
    bool same = strcmp(shown, string) == 0;
    free(shown);
    return same;
}

bool explained(bool ok, const error *err)
{
    assert(ok || (*err->message && is_printable(err->message)));
    return ok;
}
