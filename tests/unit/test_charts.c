/* The parts that pages are made of: escaping, series, axes and the grid of GPU cells. */
#include <math.h>
#include <string.h>
#include <time.h>

#include "base/arithmetic.h"
#include "base/array.h"
#include "report/html/chart_axes.h"
#include "report/html/gpu_cells.h"
#include "report/html/html_escape.h"
#include "report/html/time_plot.h"
#include "support/check.h"
#include "support/seeds.h"

TEST(markup_and_broken_text_are_escaped)
{
    const char *name = "</script>\"a\\b\" & 'é'\n\xff";
    text out = {0};
    html_append_text(&out, name);
    assert_string_equal(text_string(&out), "&lt;/script&gt;&#34;a\\b&#34; &amp; &#39;é&#39;??");
    text_clear(&out);
    html_append_json(&out, name);
    assert_string_equal(text_string(&out), "\"\\u003c/script>\\\"a\\\\b\\\" & 'é'??\"");
    text_free(&out);
}

TEST(long_names_lose_their_middle_between_characters)
{
    text name = {0};
    for (int count = 1; count < 60; count++) {
        text_append(&name, "語");
        short_name shown = name_shortened(text_string(&name));
        if (name.length <= MAX_SHOWN_NAME)
            assert_string_equal(shown.string, text_string(&name));
        else
            assert_contains(shown.string, "語…語");
        for (const char *at = shown.string; *at; at += 3)
            assert_int_equal(text_utf8_length(at), 3);
    }
    text_free(&name);
}

TEST(series_agree_with_counting_each_second)
{
    enum { MAX_SECONDS = 900 };
    random_stream random = seeds_stream(1);
    for (int trial = 0; trial < 200; trial++) {
        int seconds = random_between(&random, 1, MAX_SECONDS);
        time_grid grid = time_grid_over((period){0, seconds * SECOND, false}, 1 + trial % 40);
        assert_in_range(grid.count, 1, 1 + trial % 40);
        series *sum = series_create(grid);
        int level[MAX_SECONDS] = {0};
        for (int amount = 1; amount <= 20; amount++) {
            int start = random_between(&random, -50, seconds + 50);
            int end = random_between(&random, -50, seconds + 50);
            series_add(sum, start * SECOND, end * SECOND, amount);
            for (int second = max_int(0, start); second < min_int(end, seconds); second++)
                level[second] += amount;
        }
        double *means = series_means(sum);
        for (int step = 0; step < grid.count; step++) {
            int64_t first = time_grid_edge(&grid, step) / SECOND;
            int64_t last = time_grid_edge(&grid, step + 1) / SECOND;
            double total = 0;
            for (int64_t second = first; second < last; second++)
                total += level[second];
            assert_true(fabs(means[step] - total / (double)(last - first)) < 1e-9);
        }
        free(means);
        series_destroy(sum);
    }
}

TEST(value_axes_end_on_round_numbers)
{
    assert_int_equal(value_axis_reaching(0, 5).top, 1);
    assert_int_equal(value_axis_reaching(100.00000000001, 5).top, 100);
    assert_int_equal(value_axis_reaching(101, 5).top, 150);
    assert_int_equal(value_axis_reaching(7300, 5).step, 2000);
}

TEST(a_period_carries_the_changes_of_its_zone)
{
    setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
    tzset();
    instant new_year_2024 = 1704063600 * SECOND;
    text out = {0};
    period_append_json(&out, (period){new_year_2024, new_year_2024 + 365 * DAY, true});
    assert_contains(text_string(&out), "[[1704063600,3600],[1711846800,7200],[1729990800,3600]]");
    text_clear(&out);
    period_append_json(&out, (period){0, 1500, false});
    assert_string_equal(text_string(&out), "{\"begin\":0,\"end\":1.5}");
    text_free(&out);
}

TEST(cells_sum_what_exact_blocks_leave)
{
    gpu_cells *cells = gpu_cells_create(6, 4, time_grid_over((period){0, 15 * SECOND, false}, 2));
    gpu_block crossing = {{3, 2}, 0, 15 * SECOND};
    gpu_cells_cover(cells, (gpu_block){{0, 2}, 0, 10 * SECOND});
    gpu_cells_add(cells, (gpu_block){{2, 1}, 0, 5 * SECOND}, COLOR_FIRST_CATEGORY);
    gpu_cells_add(cells, crossing, COLOR_OTHER);
    gpu_cells_interrupt(cells, crossing);

    cell_summary shared = gpu_cells_summary(cells, 0, 0);
    assert_int_equal(lround(100 * shared.busy), 75);
    assert_int_equal(shared.leader, COLOR_OTHER);
    assert_int_equal(lround(100 * shared.lead), 67);
    assert_int_equal(shared.interruptions, 0);
    assert_int_equal(gpu_cells_summary(cells, 0, 1).interruptions, 1);
    /* The last row has two GPUs and the last column five seconds. */
    assert_int_equal(lround(100 * gpu_cells_summary(cells, 1, 1).busy), 50);
    gpu_cells_destroy(cells);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(markup_and_broken_text_are_escaped),
        cmocka_unit_test(long_names_lose_their_middle_between_characters),
        cmocka_unit_test(series_agree_with_counting_each_second),
        cmocka_unit_test(value_axes_end_on_round_numbers),
        cmocka_unit_test(a_period_carries_the_changes_of_its_zone),
        cmocka_unit_test(cells_sum_what_exact_blocks_leave),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
