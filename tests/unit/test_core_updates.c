/* A job's terms and an account's share, changed by an event in a core that goes on. */
#include "model/workload.h"
#include "support/check.h"
#include "support/rig.h"

#define SITE "nodes: [{names: n, gpus: 8}]\naccounts: {a: 1, b: 1}\ncontract: {grace: 0s}\n"

static job_id submit_for_an_hour(rig *driver, const char *account_name, int gpus)
{
    return rig_submit(driver, rig_request(driver, account_name, gpus), HOUR);
}

TEST(a_waiting_job_keeps_its_place_unless_its_priority_changes)
{
    rig *driver = rig_from_text(SITE, POLICY_METE);
    job_id jobs[4];
    for (int i = 0; i < COUNT_OF(jobs); i++)
        jobs[i] = submit_for_an_hour(driver, "a", i == 2 ? 6 : 8);
    rig_run_until(driver, MINUTE);
    job_request narrower = rig_request(driver, "a", 6);
    rig_update(driver, jobs[1], narrower);
    job_request urgent = rig_request(driver, "a", 8);
    urgent.priority = MAX_PRIORITY;
    rig_update(driver, jobs[3], urgent);
    rig_run_until(driver, NEVER);
    assert_int_equal(rig_job_at(driver, jobs[3])->started_at, HOUR);
    assert_int_equal(rig_job_at(driver, jobs[1])->started_at, 2 * HOUR);
    assert_int_equal(rig_job_at(driver, jobs[2])->started_at, 3 * HOUR);
    rig_destroy(driver);
}

TEST(a_job_keeps_the_gpus_being_freed_for_it_unless_it_asks_for_others)
{
    rig *driver =
        rig_from_text("nodes: [{names: n, gpus: 8}]\ncontract: {grace: 30s}", POLICY_METE);
    rig_submit_endless(driver, "a", 8, 0);
    rig_run_until(driver, MINUTE);
    job_request request = rig_request(driver, "b", 8);
    job_id taker = rig_submit(driver, request, HOUR);
    rig_run_until(driver, MINUTE + SECOND);
    request.time_limit = DAY;
    rig_update(driver, taker, request);
    assert_int_equal(core_why(driver->core, taker), WAIT_EVICTION);
    rig_update(driver, taker, rig_request(driver, "b", 4));
    assert_int_not_equal(core_why(driver->core, taker), WAIT_EVICTION);
    rig_run_until(driver, 2 * MINUTE);
    assert_int_equal(placement_gpus(&rig_run_at(driver, rig_job_at(driver, taker)->run)->where), 4);
    rig_destroy(driver);
}

TEST(a_running_jobs_new_limit_moves_the_forecast)
{
    rig *driver = rig_from_text(SITE, POLICY_METE);
    job_request request = rig_request(driver, "a", 8);
    request.time_limit = HOUR;
    job_id running = rig_submit(driver, request, HOUR);
    job_id waiting = submit_for_an_hour(driver, "a", 8);
    rig_run_until(driver, MINUTE);
    assert_int_equal(core_forecast(driver->core, waiting, MINUTE), HOUR);
    request.time_limit = 3 * HOUR;
    rig_update(driver, running, request);
    assert_int_equal(core_forecast(driver->core, waiting, MINUTE), 3 * HOUR);
    rig_destroy(driver);
}

TEST(a_running_job_whose_priority_falls_gives_way)
{
    rig *driver = rig_from_text(SITE, POLICY_METE);
    job_id running = rig_submit_endless(driver, "a", 8, MINUTE);
    job_id waiting = submit_for_an_hour(driver, "a", 8);
    rig_run_until(driver, HOUR);
    assert_int_equal(rig_job_at(driver, waiting)->starts, 0);
    job_request request = rig_job_at(driver, running)->request;
    request.priority = MIN_PRIORITY;
    rig_update(driver, running, request);
    rig_run_until(driver, HOUR + MINUTE);
    assert_int_equal(rig_job_at(driver, waiting)->started_at, HOUR);
    rig_destroy(driver);
}

TEST(a_new_share_divides_the_gpus_that_come_free)
{
    rig *driver = rig_from_text(SITE, POLICY_METE);
    share_change triple = {rig_request(driver, "b", 1).account, 3};
    rig_apply(driver, (event){EVENT_SHARE_CHANGED, .share = triple});
    int started[2] = {0};
    for (int i = 0; i < 16; i++)
        submit_for_an_hour(driver, i % 2 ? "b" : "a", 1);
    rig_run_until(driver, MINUTE);
    for (job_id id = 0; id < 16; id++)
        started[id % 2] += rig_job_at(driver, id)->starts;
    assert_int_equal(started[0], 2);
    assert_int_equal(started[1], 6);
    rig_destroy(driver);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_waiting_job_keeps_its_place_unless_its_priority_changes),
        cmocka_unit_test(a_job_keeps_the_gpus_being_freed_for_it_unless_it_asks_for_others),
        cmocka_unit_test(a_running_jobs_new_limit_moves_the_forecast),
        cmocka_unit_test(a_running_job_whose_priority_falls_gives_way),
        cmocka_unit_test(a_new_share_divides_the_gpus_that_come_free),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
