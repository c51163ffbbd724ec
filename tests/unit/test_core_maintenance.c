/* Nodes that are set aside for a time, and jobs that name or exclude nodes. */
#include "support/check.h"
#include "support/rig.h"

#define TWO_NODES "nodes: [{names: 'n[0-1]', gpus: 8}]"

static void announce(rig *driver, int key, const placement *where, instant from, instant until)
{
    rig_apply(driver, (event){EVENT_MAINTENANCE, .where = where, .window = {key, from, until}});
}

/* It could be stopped after a minute, which is of no help against maintenance. */
static job_id submit_for(rig *driver, int gpus, duration limit)
{
    job_request request = rig_request(driver, "team", gpus);
    request.time_limit = limit;
    request.min_runtime = MINUTE;
    return rig_submit(driver, request, limit);
}

TEST(only_a_job_whose_limit_ends_before_maintenance_starts_on_its_nodes)
{
    rig *driver = rig_from_text("nodes: [{names: n, gpus: 8}]", POLICY_METE);
    announce(driver, 1, ON_NODE(0, 8), 2 * HOUR, 3 * HOUR);
    job_id long_job = submit_for(driver, 4, 2 * HOUR + SECOND);
    job_id short_job = submit_for(driver, 4, 2 * HOUR);
    rig_run_until(driver, HOUR);
    assert_int_equal(core_why(driver->core, long_job), WAIT_MAINTENANCE);
    assert_int_equal(core_forecast(driver->core, long_job, HOUR), 3 * HOUR);
    rig_copy_core(driver);
    rig_run_until(driver, NEVER);
    assert_int_equal(rig_job_at(driver, short_job)->started_at, 0);
    assert_int_equal(rig_job_at(driver, long_job)->started_at, 3 * HOUR);
    rig_destroy(driver);
}

TEST(a_long_job_goes_to_another_node_and_a_cancelled_window_keeps_nobody_out)
{
    for (policy rules = 0; rules < POLICIES; rules++) {
        rig *driver = rig_from_text(TWO_NODES, rules);
        announce(driver, 7, ON_NODE(0, 8), HOUR, NEVER);
        job_id first = submit_for(driver, 8, DAY);
        job_id second = submit_for(driver, 8, DAY);
        rig_run_until(driver, MINUTE / 2);
        assert_int_equal(rig_node_of(driver, first), 1);
        assert_int_equal(rig_job_at(driver, second)->starts, 0);
        announce(driver, 7, NULL, 0, 0);
        rig_run_until(driver, driver->now);
        assert_int_equal(rig_node_of(driver, second), 0);
        rig_destroy(driver);
    }
}

TEST(a_job_that_waits_for_maintenance_to_end_has_its_reservation_then)
{
    rig *driver = rig_from_text(TWO_NODES, POLICY_METE);
    announce(driver, 1, ON_NODE(0, 8), 0, HOUR);
    job_id whole = submit_for(driver, 16, HOUR);
    job_request small = rig_request(driver, "team", 1);
    rig_submit(driver, small, DAY);
    rig_run_until(driver, NEVER);
    assert_int_equal(rig_job_at(driver, whole)->started_at, HOUR);
    rig_destroy(driver);
}

static const shape *shape_with_lists(rig *driver, const char *only, const char *excluded,
                                     error *err)
{
    shape_request needs = {
        .gpus = 1, .constraints = {"", "", ""}, .only_nodes = only, .excluded_nodes = excluded};
    return shapes_intern(driver->shapes, &needs, err);
}

TEST(a_job_keeps_to_its_lists_of_nodes)
{
    rig *driver = rig_from_text("nodes: [{names: 'n[0-3]', gpus: 8}]", POLICY_METE);
    error err;
    job_request request = rig_request(driver, "team", 1);
    request.shape = shape_with_lists(driver, "n[1-2],elsewhere", "n1", &err);
    job_id id = rig_submit(driver, request, HOUR);
    rig_run_until(driver, 0);
    assert_int_equal(rig_node_of(driver, id), 2);
    assert_null(shape_with_lists(driver, "n1", "n[0-1]", &err));
    assert_non_null(strstr(err.message, "leave none"));
    assert_null(shape_with_lists(driver, NULL, "n[2-", &err));
    rig_destroy(driver);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_job_whose_limit_ends_before_maintenance_starts_on_its_nodes),
        cmocka_unit_test(a_long_job_goes_to_another_node_and_a_cancelled_window_keeps_nobody_out),
        cmocka_unit_test(a_job_that_waits_for_maintenance_to_end_has_its_reservation_then),
        cmocka_unit_test(a_job_keeps_to_its_lists_of_nodes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
