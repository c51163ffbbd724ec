/* A comparison as text and as JSON, from scores that are made up here. */
#include <math.h>
#include <string.h>

#include "formats/io/json_values.h"
#include "report/measures/measures.h"
#include "report/replay/replay_outputs.h"
#include "support/check.h"
#include "support/screen.h"

typedef struct {
    experiment setting;
    comparison results;
} fixture;

static void add_result(fixture *self, const char *name, double occupancy, double mean_wait)
{
    spread wait = {.count = 2, .mean = mean_wait, .p50 = 10, .p90 = 90, .p99 = 99, .max = 100};
    scores made = {.end = DAY,
                   .jobs = 1,
                   .occupancy = occupancy,
                   .owed_delivered = NAN,
                   .owed_delivered_worst = NAN,
                   .total_wait = wait};
    for (int id = 0; id < self->setting.site->accounts.accounts.count; id++)
        ARRAY_PUSH(
            &made.accounts,
            (account_scores){.jobs = 2,
                             .share = self->setting.site->accounts.accounts.items[id].fraction,
                             .preemptions = 1,
                             .owed_gpu_hours = 1000.0 * id,
                             .got_gpu_hours = 900.0 * id,
                             .owed_delivered = 0.9,
                             .total_wait = wait});
    ARRAY_PUSH(&self->results.policies, (policy_result){.name = name, .scores = made});
}

static void fixture_init(fixture *self, int accounts)
{
    *self = (fixture){
        .setting = {.site = cluster_create_pool(8), .history = workload_create("jobs.csv")},
        .results.setting = &self->setting};
    job_spec spec = blank_job_spec;
    spec.gpus = spec.most_gpus = 2;
    workload *history = self->setting.history;
    ARRAY_PUSH(&history->jobs,
               (workload_job){.spec = workload_intern(history, &spec), .run_time = 45 * MINUTE});
    ARRAY_PUSH(&self->setting.terms, (job_terms){0});
    self->setting.history->skipped[SKIP_NO_GPUS] = 1200;
    notes_add(&self->setting.assumptions, "Nothing fails.");
    for (int i = 1; i <= accounts; i++) {
        char name[32];
        snprintf(name, sizeof name, "team%d", i);
        accounts_add(&self->setting.site->accounts, ROOT_ACCOUNT, name, 1);
    }
    accounts_settle(&self->setting.site->accounts);
    add_result(self, "recorded", 0.99, 1);
    add_result(self, "fifo", 0.5, 30);
    add_result(self, "mete", 0.92526, 45.25);
}

static void fixture_free(fixture *self)
{
    ARRAY_FREE(&self->setting.terms);
    ARRAY_EACH (each, &self->results.policies)
        ARRAY_FREE(&each->scores.accounts);
    ARRAY_FREE(&self->results.policies);
    notes_free(&self->setting.assumptions);
    workload_destroy(self->setting.history);
    cluster_destroy(self->setting.site);
}

static void print_with_accounts(recording *shown, int accounts)
{
    fixture made;
    fixture_init(&made, accounts);
    recording_open(shown, 80);
    comparison_print(&made.results, &shown->screen);
    fixture_free(&made);
}

TEST(text_marks_the_best_policy_and_drops_what_does_not_apply)
{
    recording shown;
    print_with_accounts(&shown, 1);
    const char *printed = recording_text(&shown);
    assert_contains(printed, "Workload  jobs.csv (CSV): 1 job, 1.5 GPU-hours\n"
                             "Left out  1,200 with no GPUs\n");
    assert_contains(printed, "Cluster   8 GPUs in one flat pool\n");
    assert_contains(printed, " 99.0%       50.0%     * 92.5%\n");
    assert_contains(printed, " 1s       * 30s         45s\n");
    assert_contains(printed, " 10s         10s         10s\n");
    assert_contains(printed, "Assumptions\n- Nothing fails.\n");
    assert_null(strstr(printed, "Owed"));
    assert_null(strstr(printed, "Preemptions"));
    recording_close(&shown);
}

TEST(text_sums_the_accounts_beyond_the_largest)
{
    recording shown;
    print_with_accounts(&shown, 16);
    const char *printed = recording_text(&shown);
    assert_contains(printed, "Preempts\nteam16 ");
    assert_contains(printed, "\nteam5 ");
    assert_contains(
        printed, "\n4 others   25.0%  10,000   9,000      90.0%        45s         -         4\n");
    recording_close(&shown);
}

static void assert_dumps_with(json_t *value, const char *part)
{
    char *dumped = json_dumps(value, JSON_REAL_PRECISION(15) | JSON_ENCODE_ANY);
    assert_contains(dumped, part);
    free(dumped);
    json_decref(value);
}

TEST(json_is_rounded_and_has_null_for_what_does_not_apply)
{
    const char *parts[] = {
        "\"jobs\": 1, \"gpu_hours\": 1.5, \"skipped\": {\"no_gpus\": 1200}}",
        "\"policies\": {\"recorded\": {",
        "\"occupancy\": 0.9253,",
        "\"owed_delivered\": null,",
        "\"total_wait_s\": {\"mean\": 45.2, \"p50\": 10, \"p90\": 90, \"p99\": 99, \"max\": 100}",
        "\"large_job_wait_s\": null,",
        "\"accounts\": {\"team1\": {\"share\": 0.5, \"jobs\": 2, \"owed_gpu_hours\": 1000.0,",
    };
    fixture made;
    fixture_init(&made, 2);
    for (int i = 0; i < COUNT_OF(parts); i++)
        assert_dumps_with(comparison_json(&made.results), parts[i]);
    fixture_free(&made);
}

TEST(json_values_survive_awkward_input)
{
    assert_dumps_with(json_of_number(2.675, 2), "2.67");
    assert_dumps_with(json_of_number(INFINITY, 2), "null");
    assert_dumps_with(json_of_text("caf\xe9"), "\"caf?\"");
}

TEST(a_ratio_is_not_rounded_to_all_or_nothing)
{
    assert_string_equal(measure_format(UNIT_RATIO, 0).string, "0.0%");
    assert_string_equal(measure_format(UNIT_RATIO, 0.0001).string, "<0.1%");
    assert_string_equal(measure_format(UNIT_RATIO, 0.9999).string, ">99.9%");
    assert_string_equal(measure_format(UNIT_RATIO, 1).string, "100.0%");
    assert_string_equal(measure_format(UNIT_SECONDS, NAN).string, "-");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_marks_the_best_policy_and_drops_what_does_not_apply),
        cmocka_unit_test(text_sums_the_accounts_beyond_the_largest),
        cmocka_unit_test(json_is_rounded_and_has_null_for_what_does_not_apply),
        cmocka_unit_test(json_values_survive_awkward_input),
        cmocka_unit_test(a_ratio_is_not_rounded_to_all_or_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
