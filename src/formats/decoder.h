/* Turns text in the encodings that people save into UTF-8 with "\n" line endings. */
#ifndef METE_FORMATS_DECODER_H
#define METE_FORMATS_DECODER_H

#include "base/error.h"
#include "base/text.h"

/* The longest character of any encoding, in bytes. */
enum { DECODER_LONGEST_CHARACTER = 4 };

typedef struct {
    enum { ENCODING_8_BIT, ENCODING_UTF16_LITTLE, ENCODING_UTF16_BIG } encoding;
    bool after_return; /* so a line feed that comes next belongs to the same ending */
} decoder;

/* Chooses the encoding from a file's first bytes. Fails, naming no place, if they show a kind of
 * file that is not text, such as a workbook or an archive. */
bool decoder_start(decoder *self, const char *bytes, size_t length, error *err);

/* Appends the text of `bytes`, which a NUL must follow, to `out`. Returns how many it used: all but
 * those of a character that may go on in the next call. If `last`, any left over mean that the file
 * was cut short. */
size_t decoder_run(decoder *self, const char *bytes, size_t length, bool last, text *out);

#endif
