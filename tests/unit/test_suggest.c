/* Suggestions for mistyped words, and their distance against its definition. */
#include <string.h>

#include "base/arithmetic.h"
#include "base/suggest.h"
#include "support/seeds.h"

static const char *nearest_to(const char *typed)
{
    static const char *const known[] = {"gpus", "cpus", "min_runtime", "max_min_runtime", "share"};
    suggestion found = {.typed = typed};
    for (int i = 0; i < COUNT_OF(known); i++)
        suggestion_offer(&found, known[i]);
    return found.nearest ? found.nearest : "nothing";
}

TEST(slips_and_abbreviations_find_their_word)
{
    assert_string_equal(nearest_to("gpu"), "gpus");
    assert_string_equal(nearest_to("CPUS"), "cpus");
    assert_string_equal(nearest_to("shaer"), "share");
    assert_string_equal(nearest_to("min-runtime"), "min_runtime");
    assert_string_equal(nearest_to("max"), "max_min_runtime");
    assert_string_equal(nearest_to("tpus"), "gpus");
}

TEST(an_unlike_word_finds_nothing)
{
    char endless[1000] = {0};
    memset(endless, 'g', sizeof endless - 1);
    assert_string_equal(nearest_to(""), "nothing");
    assert_string_equal(nearest_to("ma"), "nothing");
    assert_string_equal(nearest_to("partition"), "nothing");
    assert_string_equal(nearest_to("\xff\xfe"), "nothing");
    assert_string_equal(nearest_to(endless), "nothing");
}

static int edits(const char *a, const char *b)
{
    if (!*a || !*b)
        return (int)(strlen(a) + strlen(b));
    int best = min_int(edits(a + 1, b), edits(a, b + 1)) + 1;
    best = min_int(best, edits(a + 1, b + 1) + (*a != *b));
    return a[0] == b[1] && a[1] == b[0] ? min_int(best, edits(a + 2, b + 2) + 1) : best;
}

SEEDED_TEST(the_distance_is_the_fewest_edits, 2000)
{
    char words[2][8] = {{0}};
    for (int i = 0; i < 2; i++)
        for (int at = random_between(dice, 2, 5); at >= 0; at--)
            words[i][at] = (char)random_between(dice, 'a', 'c');
    suggestion found = {.typed = words[0]};
    suggestion_offer(&found, words[1]);
    if (found.nearest)
        assert_int_equal(found.distance, edits(words[0], words[1]));
    else
        assert_true(edits(words[0], words[1]) > 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slips_and_abbreviations_find_their_word),
        cmocka_unit_test(an_unlike_word_finds_nothing),
        seeded_test(the_distance_is_the_fewest_edits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
