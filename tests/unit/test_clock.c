/* Times that others give by the wall clock, on the daemon's own. */
#include "base/system.h"
#include "daemon/state/clock.h"
#include "support/seeds.h"

#define SOME_SECOND (1800000000 * SECOND)

static steady_clock clock_ahead_by(duration lead)
{
    return (steady_clock){.booted = wall_time() - time_since_boot() + lead};
}

/* The process may be descheduled between two readings, so most conversions stand for all. */
static int count_conversions_to(instant least, instant most, duration lead)
{
    int count = 0;
    for (int i = 0; i < 100; i++) {
        steady_clock own = clock_ahead_by(lead);
        instant converted = clock_from_wall(&own, SOME_SECOND);
        count += converted >= least && converted <= most;
    }
    return count;
}

static void a_whole_second_stays_whole_when_the_clocks_agree(void **state)
{
    (void)state;
    for (duration lead = -2; lead <= 2; lead++)
        assert_in_range(count_conversions_to(SOME_SECOND, SOME_SECOND, lead), 50, 100);
}

static void a_real_difference_is_corrected(void **state)
{
    (void)state;
    instant expected = SOME_SECOND + 5 * SECOND;
    assert_in_range(count_conversions_to(expected - 2, expected + 2, 5 * SECOND), 50, 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_whole_second_stays_whole_when_the_clocks_agree),
        cmocka_unit_test(a_real_difference_is_corrected),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
