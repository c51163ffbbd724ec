/* The planner on counts of GPUs. */
#include <math.h>

#include "methods/planner/rolling_plan.h"
#include "support/check.h"
#include "support/seeds.h"

enum { STEPS = 48 };

static rolling_problem level_problem(int gpus)
{
    rolling_problem problem = {STEPS, .discount = 0.99};
    for (int step = 0; step < STEPS; step++)
        ARRAY_PUSH(&problem.capacity, (free_gpus){step, gpus});
    return problem;
}

static void add(rolling_problem *problem, double weight, double work, int least, int most)
{
    ARRAY_PUSH(&problem->jobs, (rolling_job){weight, work, least, .max_gpus = most});
}

static void release(rolling_problem *problem)
{
    ARRAY_FREE(&problem->capacity);
    ARRAY_FREE(&problem->jobs);
}

TEST(equals_keep_their_order)
{
    rolling_problem problem = level_problem(8);
    for (int i = 0; i < 30; i++)
        add(&problem, 5, 16, 8, 8);
    add(&problem, 9, 16, 8, 8);
    rolling_plan(&problem);
    assert_int_equal((int)problem.jobs.items[30].start, 0);
    for (int i = 0; i < 30; i++)
        assert_int_equal((int)problem.jobs.items[i].start, i < 23 ? 2 * (i + 1) : NONE);
    release(&problem);
}

TEST(short_jobs_share_a_step)
{
    rolling_problem problem = level_problem(8);
    for (int i = 0; i < 5; i++)
        add(&problem, 1, 2, 8, 8);
    rolling_plan(&problem);
    for (int i = 0; i < 5; i++)
        assert_true(problem.jobs.items[i].start == i / 4.0);
    release(&problem);
}

TEST(a_range_widens_only_for_a_gain)
{
    rolling_problem problem = level_problem(100);
    add(&problem, 1, 1e12, 3, 31);
    add(&problem, 1, 0.7, 3, 31);
    add(&problem, 1, 10, 101, 200);
    rolling_plan(&problem);
    assert_int_equal(problem.jobs.items[0].gpus, 16);
    assert_int_equal(problem.jobs.items[1].gpus, 3);
    assert_int_equal((int)problem.jobs.items[2].start, NONE);
    release(&problem);
}

TEST(gpus_wait_for_a_better_job_only_if_that_gains)
{
    for (int weight = 1; weight <= 9; weight += 8) {
        rolling_problem problem = level_problem(8);
        add(&problem, 2, 160, 8, 8);
        add(&problem, weight, 160, 8, 8);
        problem.jobs.items[1].release = 0.5;
        rolling_plan(&problem);
        assert_true(problem.jobs.items[0].start == (weight > 2 ? 20.5 : 0));
        assert_true(problem.jobs.items[1].start == (weight > 2 ? 0.5 : 20));
        release(&problem);
    }
}

static double book(int *room, const rolling_job *placed, int start, int gpus)
{
    double value = 0;
    for (int step = start; step < STEPS && step < start + placed->work / gpus; step++) {
        room[step] -= gpus;
        assert_true(room[step] >= 0);
        value += placed->weight * gpus * pow(0.99, step);
    }
    return value;
}

static double book_earliest(int *room, const rolling_job *waiting)
{
    int gpus = waiting->min_gpus;
    int start = 0;
    for (int step = 0; step < STEPS && step < start + waiting->work / gpus; step++)
        if (room[step] < gpus)
            start = step + 1;
    return book(room, waiting, start, gpus);
}

TEST(plans_fit_and_never_trail_the_given_order)
{
    for (uint64_t seed = 1; seed <= 40; seed++) {
        random_stream chance = seeds_stream(seed);
        rolling_problem problem = level_problem(0);
        int planned_room[STEPS];
        int given_room[STEPS];
        for (int step = 0; step < STEPS; step++)
            planned_room[step] = given_room[step] = problem.capacity.items[step].gpus =
                random_between(&chance, 20, 32);
        for (int left = random_between(&chance, 1, 128); left > 0; left--) {
            int least = 1 << random_between(&chance, 0, 3);
            int most = least << random_between(&chance, 0, 2);
            int priority = random_between(&chance, 1, 10);
            add(&problem, priority, most * random_between(&chance, 1, 9), least, most);
        }
        rolling_plan(&problem);
        double gain = 0;
        ARRAY_EACH (each, &problem.jobs) {
            assert_in_range(each->gpus, each->min_gpus, each->max_gpus);
            gain -= book_earliest(given_room, each);
            if (each->start >= 0)
                gain += book(planned_room, each, (int)each->start, each->gpus);
        }
        assert_true(gain > -1e-6);
        release(&problem);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(equals_keep_their_order),
        cmocka_unit_test(short_jobs_share_a_step),
        cmocka_unit_test(a_range_widens_only_for_a_gain),
        cmocka_unit_test(gpus_wait_for_a_better_job_only_if_that_gains),
        cmocka_unit_test(plans_fit_and_never_trail_the_given_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
