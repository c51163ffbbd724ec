#include "base/brief_list.h"

enum { MAX_NAMED = 10 };

void brief_list_add(brief_list *self, const char *name)
{
    if (++self->count <= MAX_NAMED)
        text_printf(&self->words, "%s%s", self->count > 1 ? ", " : "", name);
}

const char *brief_list_finish(brief_list *self)
{
    if (self->count > MAX_NAMED)
        text_printf(&self->words, " and %d more", self->count - MAX_NAMED);
    return text_string(&self->words);
}

void brief_list_free(brief_list *self)
{
    text_free(&self->words);
}
