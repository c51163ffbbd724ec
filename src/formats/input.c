/* Joins a byte stream to a decoder, and hands out the clean text in place. A replay of a long log
 * spends much of its time in input_line(), which for most lines is two calls of memchr. */
#include "formats/input.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/memory.h"
#include "formats/byte_stream.h"
#include "formats/decoder.h"

enum { HEAD_LENGTH = 256 << 10, RAW_SIZE = 64 << 10 };

struct input {
    char *name;
    FILE *file;
    char *memory; /* what `file` reads, if it is not a real one */
    byte_stream *bytes;
    decoder decoding;
    bool started, ended;
    long line_number;

    text clean;
    size_t clean_used;
    size_t raw_length; /* of the start of a character, left from the last read */
    char raw[RAW_SIZE + 1];
};

static place whole_file(const input *self)
{
    return (place){.file = self->name};
}

/* Drops the text that was handed out, and decodes one more block. */
static bool fill(input *self, error *err)
{
    if (self->clean_used > 0) {
        self->clean.length -= self->clean_used;
        memmove(self->clean.characters, self->clean.characters + self->clean_used,
                self->clean.length + 1);
        self->clean_used = 0;
    }
    size_t room = RAW_SIZE - self->raw_length;
    size_t length = 0;
    if (!byte_stream_read(self->bytes, self->raw + self->raw_length, room, &length, err) ||
        (!self->started && !decoder_start(&self->decoding, self->raw, length, err)))
        return error_locate(err, whole_file(self));
    self->started = true;
    self->ended = length < room;
    length += self->raw_length;
    self->raw[length] = '\0';
    size_t used = decoder_run(&self->decoding, self->raw, length, self->ended, &self->clean);
    self->raw_length = length - used;
    memmove(self->raw, self->raw + used, self->raw_length);
    if (self->ended && self->raw_length > 0)
        return error_at(err, whole_file(self),
                        "the UTF-16 text ends within a character; copy or save the file again");
    return true;
}

/* Takes over `file` and `memory`. */
static input *start_reading(const char *name, FILE *file, char *memory, error *err)
{
    input *self = memory_zeroed(1, sizeof *self);
    self->name = memory_copy_text(name, strlen(name));
    self->file = file;
    self->memory = memory;
    self->bytes = byte_stream_create(file);
    text_append(&self->clean, "");
    while (!self->ended && self->clean.length < HEAD_LENGTH) {
        if (!fill(self, err)) {
            input_close(self);
            return NULL;
        }
    }
    return self;
}

input *input_open(const char *path, error *err)
{
    if (strcmp(path, "-") == 0)
        return start_reading("standard input", stdin, NULL, err);
    struct stat status;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode)) {
        error_at(err, (place){.file = path}, "is a directory; name a file in it");
        return NULL;
    }
    FILE *file = fopen(path, "rbe");
    if (!file) {
        int cause = errno;
        error_at(err, (place){.file = path}, "cannot be opened: %s; check %s", strerror(cause),
                 cause == EACCES ? "its permissions" : "the path");
        return NULL;
    }
    return start_reading(path, file, NULL, err);
}

input *input_from_memory(const char *name, const void *bytes, size_t length, error *err)
{
    char *copy = memory_copy(bytes, length, 1);
    FILE *file = fmemopen(copy, length, "r");
    if (!file)
        memory_exhausted();
    return start_reading(name, file, copy, err);
}

void input_close(input *self)
{
    if (!self)
        return;
    byte_stream_destroy(self->bytes);
    if (self->file != stdin)
        (void)fclose(self->file);
    text_free(&self->clean);
    free(self->memory);
    free(self->name);
    free(self);
}

const char *input_name(const input *self)
{
    return self->name;
}

long input_line_number(const input *self)
{
    return self->line_number;
}

const char *input_head(const input *self)
{
    return self->clean.characters;
}

bool input_require_text(const input *self, error *err)
{
    if (!self->ended || strspn(self->clean.characters, " \t\n") < self->clean.length)
        return true;
    return error_at(err, whole_file(self), "is empty; check the command or export that made it");
}

static read_result refuse_nul(place where, error *err)
{
    error_at(err, where,
             "holds a NUL byte, so it is damaged or is not text; save it as UTF-8 "
             "text, or pipe it in through tr -d '\\0'");
    return READ_FAILED;
}

/* Decodes until the waiting text holds a whole line, or too much to be one. */
static bool measure_line(input *self, size_t *length, error *err)
{
    for (size_t searched = 0;; searched = *length) {
        const char *start = self->clean.characters + self->clean_used;
        size_t waiting = self->clean.length - self->clean_used;
        const char *end = memchr(start + searched, '\n', waiting - searched);
        *length = end ? (size_t)(end - start) : waiting;
        if (end || self->ended || waiting > INPUT_LONGEST_LINE)
            return true;
        if (!fill(self, err))
            return false;
    }
}

read_result input_line(input *self, char **line, size_t *length, error *err)
{
    if (!measure_line(self, length, err))
        return READ_FAILED;
    size_t waiting = self->clean.length - self->clean_used;
    if (waiting == 0)
        return READ_END;
    *line = self->clean.characters + self->clean_used;
    place where = {.file = self->name, .line = ++self->line_number};
    if (memchr(*line, '\0', *length))
        return refuse_nul(where, err);
    if (*length > INPUT_LONGEST_LINE) {
        error_at(err, where, "the line is longer than %d MiB; check that this is the right file",
                 INPUT_LONGEST_LINE >> 20);
        return READ_FAILED;
    }
    (*line)[*length] = '\0';
    self->clean_used += *length + (*length < waiting);
    return READ_OK;
}

read_result input_chunk(input *self, const char **chunk, size_t *length, error *err)
{
    while (self->clean_used == self->clean.length) {
        if (self->ended)
            return READ_END;
        if (!fill(self, err))
            return READ_FAILED;
    }
    *chunk = self->clean.characters + self->clean_used;
    *length = self->clean.length - self->clean_used;
    self->clean_used = self->clean.length;
    return memchr(*chunk, '\0', *length) ? refuse_nul(whole_file(self), err) : READ_OK;
}

bool input_rest(input *self, size_t most_bytes, text *content, error *err)
{
    for (size_t total = 0;;) {
        const char *chunk = NULL;
        size_t length = 0;
        read_result result = input_chunk(self, &chunk, &length, err);
        if (result != READ_OK)
            return result == READ_END;
        total += length;
        if (total > most_bytes)
            return error_at(err, whole_file(self),
                            "is larger than %zu bytes, the limit for a file of this kind; check "
                            "that it is the right file",
                            most_bytes);
        text_append_bytes(content, chunk, length);
    }
}
