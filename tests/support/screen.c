#include "support/screen.h"

#include <stdlib.h>

#include "support/check.h"

void recording_open(recording *self, int width)
{
    *self = (recording){.screen.width = width};
    self->screen.out = open_memstream(&self->content, &self->length);
    assert_non_null(self->screen.out);
}

void recording_close(recording *self)
{
    assert_int_equal(fclose(self->screen.out), 0);
    free(self->content);
}

const char *recording_text(recording *self)
{
    assert_int_equal(fflush(self->screen.out), 0);
    return self->content;
}
