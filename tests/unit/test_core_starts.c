/* Starts that do not go as the core decided: failed, late, elsewhere, or never asked for. */
#include "support/check.h"
#include "support/rig.h"

#define ONE_NODE "nodes: [{names: n, gpus: 8}]"
#define TWO_NODES "nodes: [{names: 'n[0-1]', gpus: 8}]"

/* Opens a test that is run under each policy, on a rig that leaves it to confirm the starts. */
#define RIG_TEST(name, site)                                                                       \
    static void name##_on(rig *driver);                                                            \
    TEST(name)                                                                                     \
    {                                                                                              \
        under_each_policy(site, name##_on);                                                        \
    }                                                                                              \
    static void name##_on(rig *driver)

static void under_each_policy(const char *site, void (*test)(rig *driver))
{
    for (policy rules = 0; rules < POLICIES; rules++) {
        rig *driver = rig_from_text(site, rules);
        driver->holds_starts = true;
        test(driver);
        rig_destroy(driver);
    }
}

static job_id submit_and_pass(rig *driver, int gpus)
{
    job_id id = rig_submit_endless(driver, "team", gpus, FOREVER);
    rig_run_until(driver, driver->now);
    return id;
}

static run_id run_of(const rig *driver, job_id id)
{
    return rig_job_at(driver, id)->run;
}

/* Fails the job's start, and returns how long it is until the next. */
static duration fail_and_wait(rig *driver, job_id id)
{
    instant failed = driver->now;
    rig_fail_start(driver, run_of(driver, id));
    rig_run_until(driver, failed);
    assert_int_equal(core_why(driver->core, id), WAIT_BACKOFF);
    rig_run_until(driver, driver->next_pass);
    assert_int_equal(rig_job_at(driver, id)->started_at, driver->now);
    return driver->now - failed;
}

RIG_TEST(back_off_doubles_up_to_a_bound_and_is_forgotten_after_a_success, ONE_NODE)
{
    job_id id = submit_and_pass(driver, 8);
    duration rests[80];
    for (int i = 0; i < COUNT_OF(rests); i++) {
        rests[i] = fail_and_wait(driver, id);
        assert_in_range(rests[i], i ? rests[i - 1] : SECOND, HOUR);
    }
    assert_true(rests[1] == 2 * rests[0] && rests[2] == 4 * rests[0]);
    rig_confirm(driver, run_of(driver, id), NULL);
    rig_end(driver, run_of(driver, id), END_NODE_FAILED);
    rig_run_until(driver, driver->now);
    assert_int_equal(fail_and_wait(driver, id), rests[0]);
}

RIG_TEST(a_failed_start_frees_its_gpus_and_keeps_its_place, ONE_NODE)
{
    job_id failing = submit_and_pass(driver, 8);
    job_id second = submit_and_pass(driver, 8);
    job_id third = submit_and_pass(driver, 8);
    rig_fail_start(driver, run_of(driver, failing));
    driver->holds_starts = false;
    rig_run_until(driver, HOUR);
    assert_int_equal(rig_job_at(driver, second)->started_at, 0);
    rig_end(driver, run_of(driver, second), END_FINISHED);
    rig_run_until(driver, HOUR);
    assert_int_equal(rig_job_at(driver, failing)->started_at, HOUR);
    assert_int_equal(rig_job_at(driver, third)->starts, 0);
}

RIG_TEST(a_start_that_is_never_confirmed_is_called_off_and_costs_nothing, ONE_NODE)
{
    job_id silent = submit_and_pass(driver, 8);
    job_id next = submit_and_pass(driver, 8);
    rig_run_until(driver, DRIVER_TIMEOUT - 1);
    assert_int_equal(rig_job_at(driver, silent)->call_offs, 0);
    rig_run_until(driver, DRIVER_TIMEOUT);
    assert_int_equal(rig_job_at(driver, silent)->call_offs, 1);
    assert_int_equal(core_why(driver->core, silent), WAIT_BACKOFF);
    assert_int_equal(rig_job_at(driver, next)->started_at, DRIVER_TIMEOUT);
    assert_int_equal(core_usage(driver->core, ROOT_ACCOUNT, driver->now).allocated_time, 0);
}

RIG_TEST(a_confirmation_after_the_call_off_counts_only_with_a_placement, ONE_NODE)
{
    job_id late = submit_and_pass(driver, 8);
    event started = {EVENT_STARTED, late, run_of(driver, late), .since = DRIVER_TIMEOUT};
    rig_run_until(driver, DRIVER_TIMEOUT);
    assert_int_equal(rig_apply(driver, started), NO_RUN);
    assert_int_equal(core_why(driver->core, late), WAIT_BACKOFF);
    started.where = ON_NODE(0, 8);
    run_id adopted = rig_apply(driver, started);
    assert_true(adopted != NO_RUN && adopted != started.run);
    job_id next = submit_and_pass(driver, 1);
    rig_run_until(driver, DAY);
    assert_int_equal(rig_job_at(driver, late)->starts, 1);
    assert_int_equal(rig_job_at(driver, next)->starts, 0);
}

RIG_TEST(a_start_on_another_node_takes_that_one_and_frees_the_first, TWO_NODES)
{
    job_id moved = submit_and_pass(driver, 8);
    assert_int_equal(rig_node_of(driver, moved), 0);
    rig_confirm(driver, run_of(driver, moved), ON_NODE(1, 8));
    assert_int_equal(rig_node_of(driver, submit_and_pass(driver, 8)), 0);
    job_id last = submit_and_pass(driver, 8);
    rig_end(driver, run_of(driver, moved), END_FINISHED);
    rig_run_until(driver, 0);
    assert_int_equal(rig_node_of(driver, last), 1);
}

RIG_TEST(a_job_that_starts_unasked_is_not_started_again, TWO_NODES)
{
    job_id id = rig_submit_endless(driver, "team", 8, FOREVER);
    rig_start_unasked(driver, id, ON_NODE(0, 8), 0);
    assert_int_equal(rig_node_of(driver, submit_and_pass(driver, 8)), 1);
    assert_int_equal(rig_job_at(driver, id)->starts, 0);
    assert_int_equal(core_why(driver->core, id), WAIT_NONE);
}

RIG_TEST(external_runs_hold_gpus_even_twice_over_and_nobody_pays, ONE_NODE)
{
    run_id first = rig_start_unasked(driver, NONE, ON_NODE(0, 8), 0);
    run_id second = rig_start_unasked(driver, NONE, ON_NODE(0, 6), 0);
    job_id id = submit_and_pass(driver, 4);
    rig_run_until(driver, WEEK);
    rig_end(driver, first, END_FINISHED);
    rig_run_until(driver, 2 * WEEK);
    assert_int_equal(core_why(driver->core, id), WAIT_BUSY);
    assert_int_equal(core_usage(driver->core, ROOT_ACCOUNT, driver->now).allocated_time, 0);
    rig_end(driver, second, END_FINISHED);
    rig_run_until(driver, driver->now);
    assert_int_equal(rig_job_at(driver, id)->started_at, 2 * WEEK);
}

RIG_TEST(a_second_run_of_a_running_job_is_an_external_run, TWO_NODES)
{
    job_id twice = submit_and_pass(driver, 8);
    rig_confirm(driver, run_of(driver, twice), NULL);
    run_id extra = rig_apply(driver, (event){EVENT_STARTED, twice, .where = ON_NODE(1, 8)});
    job_id next = submit_and_pass(driver, 8);
    assert_int_equal(rig_job_at(driver, next)->starts, 0);
    rig_apply(driver, (event){EVENT_ENDED, .run = extra, .cause = END_PREEMPTED});
    rig_run_until(driver, 0);
    assert_int_equal(rig_node_of(driver, next), 1);
}

RIG_TEST(events_for_an_old_run_do_not_touch_the_jobs_new_one, ONE_NODE)
{
    job_id id = submit_and_pass(driver, 8);
    run_id old = run_of(driver, id);
    rig_end(driver, old, END_PREEMPTED);
    rig_run_until(driver, 0);
    job_id next = submit_and_pass(driver, 8);
    for (event_kind kind = EVENT_STARTED; kind <= EVENT_ENDED; kind++)
        assert_int_equal(rig_apply(driver, (event){kind, id, .run = old}), NO_RUN);
    rig_run_until(driver, DRIVER_TIMEOUT - 1);
    assert_int_equal(rig_job_at(driver, next)->starts, 0);
    rig_run_until(driver, DRIVER_TIMEOUT);
    assert_int_equal(rig_job_at(driver, id)->call_offs, 1);
}

RIG_TEST(a_job_withdrawn_before_it_runs_never_comes_back, TWO_NODES)
{
    job_id resting = submit_and_pass(driver, 4);
    job_id failing = submit_and_pass(driver, 4);
    job_id silent = submit_and_pass(driver, 4);
    job_id confirmed = submit_and_pass(driver, 4);
    submit_and_pass(driver, 4);
    rig_fail_start(driver, run_of(driver, resting));
    for (job_id id = 0; id < driver->jobs.count; id++)
        rig_withdraw(driver, id);
    rig_apply(driver, (event){EVENT_WITHDRAWN, .job = resting});
    rig_apply(driver, (event){EVENT_WITHDRAWN, .job = 1000});
    rig_fail_start(driver, run_of(driver, failing));
    rig_confirm(driver, run_of(driver, confirmed), NULL);
    rig_run_until(driver, NEVER);
    assert_int_equal(rig_job_at(driver, silent)->call_offs, 1);
    assert_int_equal(rig_job_at(driver, submit_and_pass(driver, 16))->starts, 1);
}

RIG_TEST(a_jobs_id_may_be_used_again_once_it_has_left, ONE_NODE)
{
    job_id id = submit_and_pass(driver, 8);
    run_id first = run_of(driver, id);
    rig_withdraw(driver, id);
    rig_end(driver, first, END_PREEMPTED);
    driver->jobs.count = 0;
    assert_int_equal(submit_and_pass(driver, 4), id);
    assert_int_not_equal(run_of(driver, id), first);
    rig_end(driver, run_of(driver, id), END_PREEMPTED);
    rig_run_until(driver, 0);
    assert_int_equal(rig_job_at(driver, id)->starts, 2);
}

static instant overdue_from(const rig *driver, job_id id)
{
    order_facts facts;
    assert_true(core_order_facts(driver->core, id, &facts));
    return facts.overdue_from;
}

TEST(a_failed_start_does_not_count_the_wait_before_it_twice)
{
    rig *driver = rig_from_text(ONE_NODE, POLICY_METE);
    job_id first = submit_and_pass(driver, 8);
    job_request request = rig_request(driver, "team", 1);
    request.time_limit = HOUR;
    job_id id = rig_submit(driver, request, HOUR);
    rig_run_until(driver, HOUR);
    instant due = overdue_from(driver, id);
    driver->holds_starts = true;
    rig_end(driver, run_of(driver, first), END_FINISHED);
    rig_run_until(driver, HOUR);
    rig_fail_start(driver, run_of(driver, id));
    rig_set_node(driver, 0, NODE_DRAINED);
    rig_run_until(driver, HOUR + MINUTE);
    assert_int_equal(overdue_from(driver, id), due);
    rig_destroy(driver);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_failed_start_does_not_count_the_wait_before_it_twice),
        cmocka_unit_test(back_off_doubles_up_to_a_bound_and_is_forgotten_after_a_success),
        cmocka_unit_test(a_failed_start_frees_its_gpus_and_keeps_its_place),
        cmocka_unit_test(a_start_that_is_never_confirmed_is_called_off_and_costs_nothing),
        cmocka_unit_test(a_confirmation_after_the_call_off_counts_only_with_a_placement),
        cmocka_unit_test(a_start_on_another_node_takes_that_one_and_frees_the_first),
        cmocka_unit_test(a_job_that_starts_unasked_is_not_started_again),
        cmocka_unit_test(external_runs_hold_gpus_even_twice_over_and_nobody_pays),
        cmocka_unit_test(a_second_run_of_a_running_job_is_an_external_run),
        cmocka_unit_test(events_for_an_old_run_do_not_touch_the_jobs_new_one),
        cmocka_unit_test(a_job_withdrawn_before_it_runs_never_comes_back),
        cmocka_unit_test(a_jobs_id_may_be_used_again_once_it_has_left),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
