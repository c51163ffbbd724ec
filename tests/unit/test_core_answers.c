/* What the core says when it is asked: why a job waits, when it will start, and who used what. */
#include "base/text.h"
#include "model/workload.h"
#include "support/rig.h"
#include "support/seeds.h"

#define CAPPED                                                                                     \
    "nodes: [{names: 'n[0-1]', gpus: 8}]\n"                                                        \
    "accounts: {team: 1, capped: {share: 1, max_gpus: 2}}\n"

static job_id submit_exact(rig *driver, const char *account_name, int gpus, duration length)
{
    job_request request = rig_request(driver, account_name, gpus);
    request.time_limit = length;
    return rig_submit(driver, request, length);
}

TEST(each_waiting_job_is_told_its_own_obstacle)
{
    for (policy rules = 0; rules < POLICIES; rules++) {
        rig *driver = rig_from_text(CAPPED, rules);
        job_id running = submit_exact(driver, "capped", 2, HOUR);
        job_id over_cap = submit_exact(driver, "capped", 1, HOUR);
        rig_run_until(driver, 0);
        assert_int_equal(core_why(driver->core, over_cap), WAIT_CAP);
        rig_withdraw(driver, over_cap);
        job_id whole = submit_exact(driver, "team", 16, HOUR);
        job_id behind = submit_exact(driver, "team", 1, DAY);
        assert_int_equal(core_why(driver->core, whole), WAIT_NONE);
        rig_run_until(driver, MINUTE);
        assert_int_equal(core_why(driver->core, running), WAIT_NONE);
        assert_int_equal(core_why(driver->core, over_cap), WAIT_NONE);
        assert_int_equal(core_why(driver->core, whole), WAIT_BUSY);
        assert_int_equal(core_why(driver->core, behind),
                         rules == POLICY_FIFO ? WAIT_TURN : WAIT_RESERVED);
        rig_destroy(driver);
    }
}

TEST(every_reason_has_words_of_its_own)
{
    for (wait_reason reason = WAIT_NONE; reason <= WAIT_MAINTENANCE; reason++)
        for (wait_reason other = WAIT_NONE; other < reason; other++)
            assert_string_not_equal(wait_reason_phrase(reason), wait_reason_phrase(other));
}

static rig *uniform_rig(int nodes, const char *terms, policy rules)
{
    text yaml = {0};
    text_printf(&yaml, "nodes: [{names: 'n[1-%d]', gpus: 8}]\n%s", nodes, terms);
    rig *driver = rig_from_text(text_string(&yaml), rules);
    text_free(&yaml);
    return driver;
}

static void check_job_that_needs_a_missing_node(int nodes, policy rules, node_state away)
{
    rig *driver = uniform_rig(nodes, "", rules);
    rig_set_node(driver, 0, away);
    job_id whole = submit_exact(driver, "team", 8 * nodes, HOUR);
    for (int day = 0; day < 3; day++) {
        job_id other = submit_exact(driver, "team", 8 * (nodes - 1), 20 * HOUR);
        rig_run_until(driver, (day + 1) * DAY);
        assert_int_equal(rig_job_at(driver, other)->started_at, day * DAY);
        assert_int_equal(core_why(driver->core, whole), WAIT_NODES_DOWN);
        assert_int_equal(core_forecast(driver->core, whole, driver->now), NEVER);
    }
    rig_set_node(driver, 0, NODE_UP);
    rig_run_until(driver, NEVER);
    assert_int_equal(rig_job_at(driver, whole)->started_at, 3 * DAY);
    rig_destroy(driver);
}

TEST(scenario_4_a_job_that_needs_a_missing_node_says_so_and_holds_up_nobody)
{
    for (int nodes = 2; nodes <= 128; nodes *= 4)
        for (policy rules = 0; rules < POLICIES; rules++)
            for (node_state away = NODE_DRAINED; away <= NODE_DOWN; away++)
                check_job_that_needs_a_missing_node(nodes, rules, away);
}

SEEDED_TEST(scenario_9_the_owner_is_told_when_the_borrowers_protection_ends, 50)
{
    int nodes = random_between(dice, 1, 9);
    duration protection = random_between(dice, 2, 600) * MINUTE;
    rig *driver = uniform_rig(nodes, "accounts: {owner: 9, borrower: 1}\ncontract: {grace: 30s}",
                              POLICY_METE);
    job_id borrower = rig_submit_endless(driver, "borrower", 8 * nodes, protection);
    rig_run_until(driver, MINUTE);
    job_id owner = rig_submit_endless(driver, "owner", random_between(dice, 1, 8 * nodes), FOREVER);
    rig_run_until(driver, MINUTE);
    assert_int_equal(core_forecast(driver->core, owner, MINUTE), protection + 30 * SECOND);
    rig_run_until(driver, protection + HOUR);
    assert_int_equal(rig_job_at(driver, borrower)->stopped_at, protection);
    assert_int_equal(rig_job_at(driver, owner)->started_at, protection + 30 * SECOND);
    rig_destroy(driver);
}

static void submit_random_exact(random_stream *dice, rig *driver)
{
    static const char *const teams[] = {"a", "b", "c"};
    static const duration protections[] = {0, 20 * MINUTE, HOUR, FOREVER};
    const char *team = ANY_OF(dice, teams);
    job_request request = rig_request(driver, team, random_between(dice, 1, driver->site->gpus));
    request.time_limit = random_between(dice, 1, 7200) * SECOND;
    request.min_runtime = ANY_OF(dice, protections);
    request.priority = random_between(dice, DEFAULT_PRIORITY, DEFAULT_PRIORITY + 1);
    request.resumable = one_in(dice, 2);
    /* The limit is for each run, so it is exact only if a run that resumes lasts as long again. */
    request.min_runtime = request.resumable ? FOREVER : request.min_runtime;
    rig_submit(driver, request, request.time_limit);
}

SEEDED_TEST(scenario_13_with_exact_limits_the_expected_start_is_the_real_one, 60)
{
    enum { JOBS = 12 };
    for (policy rules = 0; rules < POLICIES; rules++) {
        rig *driver = uniform_rig(random_between(dice, 1, 4), "contract: {grace: 30s}", rules);
        for (job_id id = 0; id < JOBS; id++) {
            submit_random_exact(dice, driver);
            rig_run_until(driver, driver->now + random_between(dice, 0, 600) * SECOND);
        }
        instant expected[JOBS];
        for (job_id id = 0; id < JOBS; id++) {
            expected[id] = rig_job_at(driver, id)->started_at;
            if (expected[id] == NEVER)
                expected[id] = core_forecast(driver->core, id, driver->now);
        }
        rig_run_until(driver, NEVER);
        for (job_id id = 0; id < JOBS; id++)
            assert_int_equal(rig_job_at(driver, id)->started_at, expected[id]);
        rig_destroy(driver);
    }
}

TEST(there_is_no_expected_start_behind_a_run_that_may_never_end)
{
    for (policy rules = 0; rules < POLICIES; rules++) {
        rig *driver = rig_from_text(CAPPED, rules);
        rig_submit_endless(driver, "team", 16, FOREVER);
        job_id behind = submit_exact(driver, "team", 1, HOUR);
        rig_run_until(driver, MINUTE);
        assert_int_equal(core_forecast(driver->core, behind, MINUTE), NEVER);
        assert_int_equal(core_forecast(driver->core, behind + 1, MINUTE), NEVER);
        rig_destroy(driver);
    }
}

TEST(passes_come_to_an_end_when_nothing_more_can_change)
{
    rig *driver = rig_from_text("nodes: [{names: n, gpus: 8}]", POLICY_METE);
    rig_submit_endless(driver, "team", 4, FOREVER);
    rig_submit_endless(driver, "team", 4, HOUR);
    job_id behind = rig_submit_endless(driver, "team", 8, HOUR);
    rig_run_until(driver, 2 * WEEK);
    assert_int_equal(driver->next_pass, NEVER);
    assert_int_equal(core_forecast(driver->core, behind, driver->now), NEVER);
    rig_destroy(driver);
}

TEST(usage_is_weight_times_time_and_slides_out_of_the_window)
{
    rig *driver = rig_from_text("nodes: [{names: n, gpus: 8, type: old}]\n"
                                "gpu_weights: {old: 0.25}\n",
                                POLICY_METE);
    submit_exact(driver, "team", 4, 2 * HOUR);
    job_request free_time = rig_request(driver, "team", 2);
    free_time.min_runtime = 0;
    rig_submit(driver, free_time, HOUR);
    rig_run_until(driver, NEVER);
    account_usage usage = core_usage(driver->core, free_time.account, WEEK);
    assert_int_equal(usage.allocated_time, FULL_WEIGHT * 2 * HOUR);
    assert_int_equal(usage.unallocated_time, FULL_WEIGHT / 2 * HOUR);
    usage = core_usage(driver->core, ROOT_ACCOUNT, WEEK + HOUR);
    assert_int_equal(usage.allocated_time, FULL_WEIGHT * HOUR);
    assert_int_equal(usage.unallocated_time, 0);
    rig_destroy(driver);
}

/* Tells a new core of a job that ran once, as a daemon would from its store. */
static void recall(core *rebuilt, const rig *driver, job_id id)
{
    const rig_job *job = rig_job_at(driver, id);
    const job_request *request = &job->request;
    if (job->gone) {
        past_usage usage = {request->account, request->shape->weight, request->min_runtime == 0,
                            job->started_at, job->started_at + request->time_limit};
        core_apply(rebuilt, &(event){EVENT_USAGE, .usage = usage}, driver->now);
        return;
    }
    const rig_run *run = rig_run_at(driver, job->run);
    core_apply(rebuilt, &(event){EVENT_SUBMITTED, id, .request = *request}, driver->now);
    core_apply(rebuilt, &(event){EVENT_STARTED, id, .where = &run->where, .since = run->since},
               driver->now);
}

SEEDED_TEST(a_rebuilt_core_has_the_usage_of_one_that_never_stopped, 30)
{
    enum { JOBS = 20 };
    rig *driver = uniform_rig(JOBS, "fair_share: {window: 3h}", POLICY_METE);
    for (job_id id = 0; id < JOBS; id++) {
        const char *team = one_in(dice, 2) ? "a" : "b";
        job_request request = rig_request(driver, team, random_between(dice, 1, 8));
        request.time_limit = random_between(dice, 1, 300) * MINUTE;
        request.min_runtime = one_in(dice, 3) ? 0 : HOUR;
        rig_submit(driver, request, request.time_limit);
        rig_run_until(driver, driver->now + random_between(dice, 0, 60) * MINUTE);
    }
    core *rebuilt = core_create(driver->site, POLICY_METE, driver->now);
    for (job_id id = JOBS - 1; id >= 0; id--)
        recall(rebuilt, driver, id);
    assert_int_equal(core_pass(rebuilt, driver->now)->decisions.count, 0);
    for (instant now = driver->now; now < driver->now + 4 * HOUR; now += 17 * MINUTE) {
        for (account_id id = 0; id < driver->site->accounts.accounts.count; id++) {
            account_usage expected = core_usage(driver->core, id, now);
            account_usage found = core_usage(rebuilt, id, now);
            assert_memory_equal(&found, &expected, sizeof found);
        }
    }
    core_destroy(rebuilt);
    rig_destroy(driver);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_waiting_job_is_told_its_own_obstacle),
        cmocka_unit_test(every_reason_has_words_of_its_own),
        cmocka_unit_test(scenario_4_a_job_that_needs_a_missing_node_says_so_and_holds_up_nobody),
        seeded_test(scenario_9_the_owner_is_told_when_the_borrowers_protection_ends),
        seeded_test(scenario_13_with_exact_limits_the_expected_start_is_the_real_one),
        cmocka_unit_test(there_is_no_expected_start_behind_a_run_that_may_never_end),
        cmocka_unit_test(passes_come_to_an_end_when_nothing_more_can_change),
        cmocka_unit_test(usage_is_weight_times_time_and_slides_out_of_the_window),
        seeded_test(a_rebuilt_core_has_the_usage_of_one_that_never_stopped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
