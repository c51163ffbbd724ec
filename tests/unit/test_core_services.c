/* Services in the core: following a curve, lending its valleys, surprises, drains and deaths. */
#include <stdio.h>

#include "support/check.h"
#include "support/rig.h"

#define GRACE (30 * SECOND)
#define SITE(nodes, service)                                                                       \
    "nodes: [{names: 'n[0-" #nodes "]', gpus: 4}]\naccounts: {a: 1, b: 1}\n"                       \
    "contract: {grace: 30s}\nservices: [{name: s, " service "}]\n"

/* The replicas get the first ids. */
static rig *begin(const char *site, policy rules)
{
    rig *driver = rig_from_text(site, rules);
    const service *terms = driver->site->services.items;
    const shape *replica = rig_request(driver, "a", terms->replica_gpus).shape;
    for (int i = 0; i < driver->site->gpus / terms->replica_gpus; i++)
        rig_submit(driver, core_replica_request(driver->site, 0, replica), FOREVER);
    rig_run_until(driver, 0);
    return driver;
}

static int held_at(rig *driver, instant when)
{
    rig_run_until(driver, when);
    int gpus = 0;
    ARRAY_EACH (each, &driver->runs)
        if (rig_job_at(driver, each->job)->request.is_replica)
            gpus += placement_gpus(&each->where);
    return gpus;
}

static void assert_hourly(rig *driver, const char *gpus)
{
    for (int hour = 0; gpus[hour]; hour++)
        assert_int_equal(held_at(driver, hour * HOUR + MINUTE), gpus[hour] - '0');
    rig_destroy(driver);
}

static void correct(rig *driver, int gpus)
{
    rig_apply(driver, (event){EVENT_DEMAND_CHANGED, .demand = {0, gpus, NEVER}});
}

TEST(it_follows_its_curve_in_whole_replicas_within_the_swap_limit)
{
    assert_hourly(begin(SITE(1, "demand: [1, 0, 5]"), POLICY_METE), "1051051");
    assert_hourly(begin(SITE(1, "demand: [1, 0, 5], replica_gpus: 2"), POLICY_METE), "206206");
    assert_hourly(begin(SITE(1, "demand: [0, 0, 0, 6, 0, 0], max_swap: 2"), POLICY_METE),
                  "0246420");
}

TEST(the_baselines_hold_the_peak)
{
    assert_hourly(begin(SITE(1, "demand: [1, 0, 5]"), POLICY_FIFO), "5555");
    assert_hourly(begin(SITE(1, "demand: [1, 0, 5]"), POLICY_BACKFILL), "5555");
}

TEST(a_job_that_cannot_fit_beside_a_reserved_peak_holds_up_nobody)
{
    rig *driver = begin(SITE(1, "demand: [1, 5]"), POLICY_FIFO);
    job_id large = rig_submit_endless(driver, "a", 4, FOREVER);
    job_id small = rig_submit_endless(driver, "a", 3, FOREVER);
    rig_run_until(driver, MINUTE);
    assert_int_equal(rig_job_at(driver, large)->starts, 0);
    assert_int_equal(rig_job_at(driver, small)->starts, 1);
    rig_destroy(driver);
}

TEST(room_is_made_so_that_replicas_start_a_warmup_ahead)
{
    rig *driver = begin(SITE(0, "demand: [0, 4], warmup: 10m"), POLICY_METE);
    job_id borrower = rig_submit_endless(driver, "a", 4, MINUTE);
    assert_int_equal(held_at(driver, 50 * MINUTE - 1), 0);
    assert_int_equal(rig_job_at(driver, borrower)->stopped_at, 50 * MINUTE - GRACE);
    assert_int_equal(held_at(driver, 50 * MINUTE), 4);
    assert_int_equal(held_at(driver, 2 * HOUR + GRACE), 0);
    assert_int_equal(rig_job_at(driver, borrower)->started_at, 2 * HOUR + GRACE);
    rig_destroy(driver);
}

TEST(a_valley_is_lent_only_to_a_job_that_will_be_gone_or_unprotected)
{
    static const struct {
        duration limit, protection;
        bool resumable, lent;
    } cases[] = {
        {2 * HOUR, FOREVER, false, true},
        {2 * HOUR + SECOND, FOREVER, false, false},
        {FOREVER, 2 * HOUR - GRACE, true, true},
        {FOREVER, 2 * HOUR - GRACE, false, true},
        {FOREVER, 2 * HOUR - GRACE + SECOND, true, false},
        {FOREVER, 0, true, true},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        rig *driver = begin(SITE(0, "demand: [1, 1, 4]"), POLICY_METE);
        job_request request = rig_request(driver, "a", 2);
        request.time_limit = cases[i].limit;
        request.min_runtime = cases[i].protection;
        request.resumable = cases[i].resumable;
        job_id borrower = rig_submit(driver, request, cases[i].limit);
        rig_run_until(driver, 0);
        assert_int_equal(core_why(driver->core, borrower),
                         cases[i].lent ? WAIT_NONE : WAIT_SERVICE);
        assert_int_equal(held_at(driver, 2 * HOUR), 4);
        assert_int_equal(rig_job_at(driver, borrower)->starts, cases[i].lent);
        rig_destroy(driver);
    }
}

TEST(a_surprise_takes_idle_then_unallocated_then_unprotected_gpus_and_no_others)
{
    rig *driver = begin(SITE(0, "demand: 0"), POLICY_METE);
    job_id unprotected = rig_submit_endless(driver, "a", 1, MINUTE);
    job_id unallocated = rig_submit_endless(driver, "a", 1, 0);
    job_id safe = rig_submit_endless(driver, "a", 1, 5 * HOUR);
    rig_run_until(driver, HOUR);
    for (int gpus = 1; gpus <= 4; gpus++) {
        correct(driver, gpus);
        assert_int_equal(held_at(driver, driver->now + GRACE), gpus < 4 ? gpus : 3);
        assert_int_equal(rig_job_at(driver, unallocated)->stops, gpus >= 2);
        assert_int_equal(rig_job_at(driver, unprotected)->stops, gpus >= 3);
    }
    assert_int_equal(held_at(driver, 5 * HOUR + GRACE), 4);
    assert_int_equal(rig_job_at(driver, safe)->stopped_at, 5 * HOUR);
    rig_destroy(driver);
}

/* The last node is the only one that the job may use, and at first the service gathers there. */
TEST(replicas_leave_the_nodes_that_a_job_cannot_do_without)
{
    static const char site[] =
        "nodes: [{names: n0, gpus: 4, type: old}, {names: n1, gpus: 4, type: %s}]\n"
        "partitions: {all: {nodes: 'n[0-1]'}, own: {nodes: n1}}\naccounts: {a: 1}\n"
        "services: [{name: s, demand: [1, 1, 4]}]\n";
    static const constraints choices[] = {{"new", "", ""}, {"", "own", ""}};
    for (int i = 0; i < COUNT_OF(choices); i++) {
        char content[2 * sizeof site];
        snprintf(content, sizeof content, site, *choices[i].gpu_types ? "new" : "old");
        rig *driver = begin(content, POLICY_METE);
        job_request request = rig_request(driver, "a", 4);
        request.shape = shapes_intern(
            driver->shapes, &(shape_request){.gpus = 4, .constraints = choices[i]}, &(error){0});
        job_id choosy = rig_submit(driver, request, FOREVER);
        assert_int_equal(held_at(driver, 2 * HOUR + MINUTE), 4);
        assert_int_equal(rig_job_at(driver, choosy)->starts, 1);
        rig_destroy(driver);
    }
}

TEST(they_leave_the_only_large_node_unless_another_service_needs_the_rest)
{
    static const struct {
        const char *other_demand;
        int starts;
    } cases[] = {{"0", 1}, {"[0, 0, 0, 4]", 0}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        char content[256];
        snprintf(content, sizeof content,
                 "nodes: [{names: n0, gpus: 4, type: old}, {names: n1, gpus: 8, type: new}]\n"
                 "services: [{name: s, demand: 1}, {name: t, gpu_type: old, demand: %s}]\n",
                 cases[i].other_demand);
        rig *driver = begin(content, POLICY_METE);
        const shape *typed =
            shapes_intern(driver->shapes,
                          &(shape_request){.gpus = 1, .constraints = {"old", "", ""}}, &(error){0});
        for (int left = 4; left > 0; left--)
            rig_submit(driver, core_replica_request(driver->site, 1, typed), FOREVER);
        job_id large = rig_submit_endless(driver, "a", 8, FOREVER);
        assert_int_equal(held_at(driver, 3 * HOUR + MINUTE), cases[i].starts ? 1 : 5);
        assert_int_equal(rig_job_at(driver, large)->starts, cases[i].starts);
        rig_destroy(driver);
    }
}

TEST(a_rise_keeps_its_claim_while_room_is_being_made_for_a_borrower)
{
    rig *driver = begin(SITE(0, "demand: [0, 4], replica_gpus: 4"), POLICY_METE);
    rig_submit_endless(driver, "a", 4, 0);
    rig_run_until(driver, MINUTE);
    job_id borrower = rig_submit_endless(driver, "a", 1, MINUTE);
    rig_run_until(driver, MINUTE + SECOND);
    rig_submit_endless(driver, "b", 1, FOREVER);
    assert_int_equal(held_at(driver, HOUR), 4);
    assert_int_equal(rig_job_at(driver, borrower)->starts, 1);
    rig_destroy(driver);
}

TEST(a_correction_keeps_to_the_swap_limit)
{
    rig *driver = begin(SITE(1, "demand: 1, max_swap: 3"), POLICY_METE);
    correct(driver, 8);
    assert_hourly(driver, "4788");
}

TEST(replicas_stay_through_a_drain_and_move_on_an_eviction_or_a_failure)
{
    for (node_state change = NODE_DRAINED; change <= NODE_DOWN; change++) {
        rig *driver = begin(SITE(1, "demand: 4, replica_gpus: 4"), POLICY_METE);
        node_id first = driver->runs.items->where.items->node;
        rig_set_node(driver, first, change);
        assert_int_equal(held_at(driver, GRACE + SECOND), 4);
        assert_int_equal(driver->runs.items->where.items->node == first, change == NODE_DRAINED);
        rig_destroy(driver);
    }
}

TEST(a_replica_that_dies_comes_back_ever_more_slowly_until_it_has_stayed_up)
{
    rig *driver = begin(SITE(0, "demand: 1, max_swap: 1"), POLICY_METE);
    static const int pauses[] = {2, 4, 8, 16, 2};
    for (int i = 0; i < COUNT_OF(pauses); i++) {
        rig_run_until(driver, driver->now + (i == 4 ? HOUR : SECOND));
        instant back = driver->now + pauses[i] * SECOND;
        rig_end(driver, driver->runs.items->id, END_FINISHED);
        assert_int_equal(held_at(driver, back - 1), 0);
        assert_int_equal(held_at(driver, back), 1);
    }
    rig_destroy(driver);
}

TEST(an_account_pays_for_its_service)
{
    rig *driver = begin(SITE(0, "demand: [1, 3], account: b"), POLICY_METE);
    rig_run_until(driver, 2 * HOUR);
    account_usage used = core_usage(driver->core, driver->site->services.items->account, 2 * HOUR);
    assert_int_equal(used.allocated_time, 4 * HOUR * FULL_WEIGHT);
    rig_destroy(driver);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_follows_its_curve_in_whole_replicas_within_the_swap_limit),
        cmocka_unit_test(the_baselines_hold_the_peak),
        cmocka_unit_test(a_job_that_cannot_fit_beside_a_reserved_peak_holds_up_nobody),
        cmocka_unit_test(room_is_made_so_that_replicas_start_a_warmup_ahead),
        cmocka_unit_test(a_valley_is_lent_only_to_a_job_that_will_be_gone_or_unprotected),
        cmocka_unit_test(
            a_surprise_takes_idle_then_unallocated_then_unprotected_gpus_and_no_others),
        cmocka_unit_test(replicas_leave_the_nodes_that_a_job_cannot_do_without),
        cmocka_unit_test(they_leave_the_only_large_node_unless_another_service_needs_the_rest),
        cmocka_unit_test(a_rise_keeps_its_claim_while_room_is_being_made_for_a_borrower),
        cmocka_unit_test(a_correction_keeps_to_the_swap_limit),
        cmocka_unit_test(replicas_stay_through_a_drain_and_move_on_an_eviction_or_a_failure),
        cmocka_unit_test(a_replica_that_dies_comes_back_ever_more_slowly_until_it_has_stayed_up),
        cmocka_unit_test(an_account_pays_for_its_service),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
