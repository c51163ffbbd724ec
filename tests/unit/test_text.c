/* Growing text against a fixed buffer, and UTF-8 against an encoder. */
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "support/seeds.h"

SEEDED_TEST(appending_matches_a_fixed_buffer, 100)
{
    enum { STEPS = 40, WIDEST = 200 };
    char expected[STEPS * WIDEST + 1] = "";
    size_t length = 0;
    text grown = {0};
    for (int step = 0; step < STEPS; step++) {
        char *piece = expected + length;
        int width = random_between(dice, 0, one_in(dice, 2) ? 2 : WIDEST);
        length += (size_t)snprintf(piece, WIDEST + 1, "%.*d", width, 0);
        if (width == 1)
            text_append_char(&grown, *piece);
        else if (one_in(dice, 2))
            text_append(&grown, piece);
        else
            text_printf(&grown, "%.*d", width, 0);
        if (one_in(dice, 20)) {
            text_clear(&grown);
            expected[length = 0] = '\0';
        }
        assert_int_equal(grown.length, length);
        assert_string_equal(text_string(&grown), expected);
    }
    text_free(&grown);
}

TEST(taking_leaves_an_empty_text)
{
    text some = {0};
    char *nothing = text_take(&some);
    text_append_bytes(&some, "a\0b", 3);
    char *content = text_take(&some);
    assert_string_equal(nothing, "");
    assert_memory_equal(content, "a\0b", 4);
    assert_string_equal(text_string(&some), "");
    free(nothing);
    free(content);
}

/* Writes a code in `length` bytes, even if that is more than it needs. */
static void encode(unsigned code, int length, char *bytes)
{
    bytes[length] = '\0';
    for (int i = length - 1; i > 0; i--, code >>= 6)
        bytes[i] = (char)(0x80 | (code & 0x3f));
    bytes[0] = (char)((0xff00U >> length & 0xff) | code);
}

TEST(only_whole_shortest_forms_of_characters_are_utf8)
{
    static const unsigned ends[] = {0, 0x80, 0x800, 0x10000, 0x200000};
    for (int length = 2; length <= 4; length++) {
        for (unsigned code = 0; code < ends[length]; code++) {
            char bytes[5];
            bool character = code <= 0x10ffff && (code < 0xd800 || code > 0xdfff);
            encode(code, length, bytes);
            assert_int_equal(text_utf8_length(bytes),
                             character && code >= ends[length - 1] ? length : 0);
            bytes[length - 1] = '\0';
            assert_int_equal(text_utf8_length(bytes), 0);
        }
    }
}

TEST(nothing_that_could_steer_a_terminal_is_left)
{
    char mixed[] = "a\x1b[1m\t\x7f \xc3\xa9 \xc2\x9b \x80 \xe2\x82";
    text_make_printable(mixed);
    assert_string_equal(mixed, "a?[1m?? \xc3\xa9 ?? ? ??");
    /* NOLINTNEXTLINE(misc-misleading-bidirectional): such characters are what is being tested. */
    char reversing[] = "\xe2\x80\xae \xe2\x81\xa9 \xe2\x80\xa8 \xef\xbf\xbf \xe2\x80\xa6";
    text_make_printable(reversing);
    assert_string_equal(reversing, "??? ??? ??? ??? \xe2\x80\xa6");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        seeded_test(appending_matches_a_fixed_buffer),
        cmocka_unit_test(taking_leaves_an_empty_text),
        cmocka_unit_test(only_whole_shortest_forms_of_characters_are_utf8),
        cmocka_unit_test(nothing_that_could_steer_a_terminal_is_left),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
