/* A brief is its terms, then terminated strings: three paths, the command and the environment. */
#include "engines/local/brief.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/text.h"
#include "engines/local/system.h"

enum { PATHS = 3 };

static void append_string(text *out, const char *string)
{
    text_append(out, string ? string : "");
    text_append_bytes(out, "", 1);
}

static bool is_replaced(const char *entry, const char *const *settings)
{
    for (; *settings; settings++)
        if (strncmp(entry, *settings, strcspn(*settings, "=") + 1) == 0)
            return true;
    return false;
}

int brief_write(const engine_launch *order, const char *const *settings)
{
    brief_terms terms = {.user = order->user,
                         .group = order->group,
                         .umask = order->umask,
                         .append = order->restarts > 0,
                         .stop_signal = order->stop_signal,
                         .grace = order->grace};
    while (order->command[terms.command_words])
        terms.command_words++;
    text out = {0};
    text_append_bytes(&out, (const char *)&terms, sizeof terms);
    append_string(&out, order->folder);
    append_string(&out, order->output);
    append_string(&out, order->errors);
    for (const char *const *word = order->command; *word; word++)
        append_string(&out, *word);
    for (const char *const *entry = order->environment; entry && *entry; entry++)
        if (!is_replaced(*entry, settings))
            append_string(&out, *entry);
    for (const char *const *entry = settings; *entry; entry++)
        append_string(&out, *entry);

    int file = memfd_create("mete-brief", MFD_CLOEXEC);
    if (file != NONE && !(write_all(file, out.characters, out.length) && !lseek(file, 0, SEEK_SET)))
        close_if_open(&file);
    text_free(&out);
    return file;
}

bool brief_read(int file, brief *self)
{
    *self = (brief){0};
    FILE *in = fdopen(file, "r");
    if (!in)
        return false;
    bool has_terms = fread(&self->terms, sizeof self->terms, 1, in) == 1;
    int words = self->terms.command_words;
    char *string = NULL;
    size_t size = 0;
    while (has_terms && getdelim(&string, &size, '\0', in) > 0) {
        ARRAY_PUSH(&self->strings, memory_copy_text(string, strlen(string)));
        if (self->strings.count == PATHS + words)
            ARRAY_PUSH(&self->strings, NULL);
    }
    free(string);
    (void)fclose(in);
    if (words < 1 || self->strings.count <= PATHS + words)
        return false;
    ARRAY_PUSH(&self->strings, NULL);
    self->folder = self->strings.items[0];
    self->output = self->strings.items[1];
    self->errors = self->strings.items[2];
    self->command = self->strings.items + PATHS;
    self->environment = self->command + words + 1;
    return true;
}
