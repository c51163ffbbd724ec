/* In 8-bit text, whatever is well-formed UTF-8 is taken as that and any other byte as Windows-1252.
 * Deciding character by character also reads a log that programs have written in both. */
#include "formats/decoder.h"

#include <stdint.h>
#include <string.h>

#include "base/array.h"

enum {
    BYTE_ORDER_MARK = 0xfeff,
    REPLACEMENT = 0xfffd,
    HIGH_SURROGATE = 0xd800,
    LOW_SURROGATE = 0xdc00,
    SURROGATE_MASK = 0xfc00,
    SAMPLE_LENGTH = 1024,
};

#define SIGNATURE(bytes) (bytes), sizeof(bytes) - 1

static const struct {
    size_t offset;
    const char *signature;
    size_t length;
    const char *kind, *cure;
} foreign_files[] = {
    {0, SIGNATURE("PK\3\4"), "an .xlsx workbook or a zip archive",
     "save the sheet as CSV, or unzip it"},
    {0, SIGNATURE("\xd0\xcf\x11\xe0"), "an .xls workbook", "save the sheet as CSV"},
    {0,
     SIGNATURE("\xfd"
               "7zXZ"),
     "compressed with xz", "pipe it in through xzcat"},
    {4, SIGNATURE("1AY&SY"), "compressed with bzip2", "pipe it in through bzcat"},
    {0, SIGNATURE("\x04\x22\x4d\x18"), "compressed with lz4", "pipe it in through lz4cat"},
    {0, SIGNATURE("\x1f\x8b"), "compressed twice", "pipe it in through zcat or zstdcat"},
    {0, SIGNATURE("\x28\xb5\x2f\xfd"), "compressed twice", "pipe it in through zcat or zstdcat"},
    {0, SIGNATURE("7z\xbc\xaf"), "a 7-Zip archive", "extract the file from it"},
    {257, SIGNATURE("ustar\0"), "a tar archive", "extract the file from it"},
    {257, SIGNATURE("ustar  \0"), "a tar archive", "extract the file from it"},
    {0, SIGNATURE("PAR1\x15"), "a Parquet file", "export it as CSV"},
    {0, SIGNATURE("SQLite format 3"), "an SQLite database", "export the table as CSV"},
    {0, SIGNATURE("%PDF-"), "a PDF document", "give the data that it was made from"},
    {0, SIGNATURE("\xff\xfe\0\0"), "in UTF-32", "save it as UTF-8"},
    {0, SIGNATURE("\0\0\xfe\xff"), "in UTF-32", "save it as UTF-8"},
};

/* Bytes 0x80 to 0x9f. From 0xa0 on, Windows-1252 agrees with Unicode. */
static const uint16_t windows_1252[32] = {
    0x20ac, 0xfffd, 0x201a, 0x0192, 0x201e, 0x2026, 0x2020, 0x2021, 0x02c6, 0x2030, 0x0160,
    0x2039, 0x0152, 0xfffd, 0x017d, 0xfffd, 0xfffd, 0x2018, 0x2019, 0x201c, 0x201d, 0x2022,
    0x2013, 0x2014, 0x02dc, 0x2122, 0x0161, 0x203a, 0x0153, 0xfffd, 0x017e, 0x0178,
};

/* Without a mark, UTF-16 shows in the zero that is half of each ASCII character. */
static void choose_encoding(decoder *self, const char *bytes, size_t length)
{
    size_t pairs = (length < SAMPLE_LENGTH ? length : SAMPLE_LENGTH) / 2;
    size_t little = 0;
    size_t big = 0;
    for (size_t i = 0; i < pairs; i++) {
        little += bytes[2 * i] && !bytes[2 * i + 1];
        big += !bytes[2 * i] && bytes[2 * i + 1];
    }
    if (pairs && memcmp(bytes, "\xfe\xff", 2) == 0)
        self->encoding = ENCODING_UTF16_BIG;
    else if (little > pairs / 2 || (pairs && memcmp(bytes, "\xff\xfe", 2) == 0))
        self->encoding = ENCODING_UTF16_LITTLE;
    else
        self->encoding = big > pairs / 2 ? ENCODING_UTF16_BIG : ENCODING_8_BIT;
}

bool decoder_start(decoder *self, const char *bytes, size_t length, error *err)
{
    for (int i = 0; i < COUNT_OF(foreign_files); i++) {
        size_t offset = foreign_files[i].offset;
        if (offset + foreign_files[i].length <= length &&
            memcmp(bytes + offset, foreign_files[i].signature, foreign_files[i].length) == 0)
            return error_set(err, "is %s, which mete cannot read; %s", foreign_files[i].kind,
                             foreign_files[i].cure);
    }
    *self = (decoder){0};
    choose_encoding(self, bytes, length);
    return true;
}

static void append_utf8(text *out, uint32_t code)
{
    static const unsigned char lead[] = {0, 0, 0xc0, 0xe0, 0xf0};
    size_t length = 1U + (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    char bytes[DECODER_LONGEST_CHARACTER];
    for (size_t i = length - 1; i > 0; i--, code >>= 6)
        bytes[i] = (char)(0x80 | (code & 0x3f));
    bytes[0] = (char)(lead[length] | code);
    text_append_bytes(out, bytes, length);
}

/* Marks are dropped wherever they stand, since joining files leaves them in the middle. */
static void emit(decoder *self, uint32_t code, text *out)
{
    bool ends_line_again = code == '\n' && self->after_return;
    self->after_return = code == '\r';
    if (!ends_line_again && code != BYTE_ORDER_MARK)
        append_utf8(out, code == '\r' ? '\n' : code);
}

static uint32_t utf16_unit(const decoder *self, const char *bytes)
{
    int high = self->encoding == ENCODING_UTF16_LITTLE;
    return (uint32_t)(unsigned char)bytes[high] << 8 | (unsigned char)bytes[1 - high];
}

static size_t run_utf16(decoder *self, const char *bytes, size_t length, text *out)
{
    size_t used = 0;
    for (; used + 2 <= length; used += 2) {
        uint32_t code = utf16_unit(self, bytes + used);
        if ((code & SURROGATE_MASK) == HIGH_SURROGATE) {
            if (used + 4 > length)
                break;
            uint32_t low = utf16_unit(self, bytes + used + 2);
            bool paired = (low & SURROGATE_MASK) == LOW_SURROGATE;
            code = paired ? 0x10000 + ((code - HIGH_SURROGATE) << 10) + (low - LOW_SURROGATE)
                          : REPLACEMENT;
            used += paired ? 2 : 0;
        }
        emit(self, (code & SURROGATE_MASK) == LOW_SURROGATE && code < 0x10000 ? REPLACEMENT : code,
             out);
    }
    return used;
}

/* How many bytes from the start need no change: ASCII other than a carriage return. Nearly all
 * input is like that, so it is tested eight bytes at a time. */
static size_t count_plain(const char *bytes, size_t length)
{
    const uint64_t ones = 0x0101010101010101;
    size_t count = 0;
    for (uint64_t word = 0; count + sizeof word <= length; count += sizeof word) {
        memcpy(&word, bytes + count, sizeof word);
        /* A byte that was a return becomes 0, and then borrows, which sets its top bit. */
        if ((word | ((word ^ (ones * '\r')) - ones)) & (ones * 0x80))
            break;
    }
    while (count < length && (unsigned char)bytes[count] < 0x80 && bytes[count] != '\r')
        count++;
    return count;
}

/* Emits the character that `bytes` starts with, and returns its length. */
static size_t emit_8_bit(decoder *self, const char *bytes, text *out)
{
    int length = text_utf8_length(bytes);
    uint32_t code = (unsigned char)bytes[0];
    if (length == 0 && code >= 0x80 && code < 0xa0)
        code = windows_1252[code - 0x80];
    if (length > 1)
        code &= 0x7fU >> length;
    for (int i = 1; i < length; i++)
        code = code << 6 | ((unsigned char)bytes[i] & 0x3fU);
    emit(self, code, out);
    return length ? (size_t)length : 1;
}

static size_t run_8_bit(decoder *self, const char *bytes, size_t length, bool last, text *out)
{
    size_t used = 0;
    while (used < length && (last || used + DECODER_LONGEST_CHARACTER <= length)) {
        size_t plain = self->after_return ? 0 : count_plain(bytes + used, length - used);
        text_append_bytes(out, bytes + used, plain);
        used += plain ? plain : emit_8_bit(self, bytes + used, out);
    }
    return used;
}

size_t decoder_run(decoder *self, const char *bytes, size_t length, bool last, text *out)
{
    return self->encoding == ENCODING_8_BIT ? run_8_bit(self, bytes, length, last, out)
                                            : run_utf16(self, bytes, length, out);
}
