/* Predictions of how long a job will run. */
#include "methods/fairshare/predictor.h"
#include "support/check.h"

static const job_traits SMALL = {.account = 1, .user = 1, .gpus = 1, .time_limit = FOREVER};

static duration predict(predictor *self, job_traits traits)
{
    return predictor_length(self, predictor_kind(self, traits), traits.time_limit);
}

static void learn(predictor *self, job_traits traits, duration length)
{
    predictor_learn(self, predictor_kind(self, traits), length);
}

TEST(the_last_run_counts_for_half)
{
    predictor lengths = {0};
    learn(&lengths, SMALL, 8 * HOUR);
    assert_int_equal(predict(&lengths, SMALL), 8 * HOUR);
    learn(&lengths, SMALL, 4 * HOUR);
    learn(&lengths, SMALL, 2 * HOUR);
    assert_int_equal(predict(&lengths, SMALL), 4 * HOUR);
    predictor_free(&lengths);
}

TEST(a_new_kind_borrows_from_its_user_and_from_nobody_else)
{
    predictor lengths = {0};
    job_traits wide = SMALL;
    job_traits colleague = SMALL;
    wide.gpus = 8;
    colleague.user = 2;
    learn(&lengths, SMALL, 5 * MINUTE);
    assert_int_equal(predict(&lengths, wide), 5 * MINUTE);
    assert_int_equal(predict(&lengths, colleague), HOUR);
    learn(&lengths, wide, DAY);
    assert_int_equal(predict(&lengths, wide), DAY);
    assert_int_equal(predict(&lengths, SMALL), 5 * MINUTE);
    predictor_free(&lengths);
}

TEST(a_limit_is_averaged_with_the_history_and_never_exceeded)
{
    predictor lengths = {0};
    job_traits limited = SMALL;
    limited.time_limit = 9 * HOUR;
    assert_int_equal(predict(&lengths, limited), 9 * HOUR);
    learn(&lengths, SMALL, HOUR);
    assert_int_equal(predict(&lengths, limited), 3 * HOUR);
    learn(&lengths, SMALL, WEEK);
    assert_int_equal(predict(&lengths, limited), 9 * HOUR);
    predictor_free(&lengths);
}

TEST(many_kinds_are_kept_apart)
{
    enum { USERS = 3000 };
    predictor lengths = {0};
    for (int user = 1; user <= USERS; user++)
        learn(&lengths, (job_traits){user % 7, user, 1, FOREVER}, user * SECOND);
    for (int user = 1; user <= USERS; user++)
        assert_int_equal(predict(&lengths, (job_traits){user % 7, user, 1, FOREVER}),
                         user * SECOND);
    predictor_free(&lengths);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_last_run_counts_for_half),
        cmocka_unit_test(a_new_kind_borrows_from_its_user_and_from_nobody_else),
        cmocka_unit_test(a_limit_is_averaged_with_the_history_and_never_exceeded),
        cmocka_unit_test(many_kinds_are_kept_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
