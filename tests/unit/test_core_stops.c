/* Stops that take time or never end, withdrawals in the midst of them, and nodes that go away. */
#include "support/check.h"
#include "support/rig.h"

#define GRACE (30 * SECOND)
#define PROTECTION (10 * MINUTE)
#define TERMS "accounts: {owner: 1, guest: 0}\ncontract: {grace: 30s}\n"
#define ONE_NODE "nodes: [{names: n, gpus: 8}]\n" TERMS
#define TWO_NODES "nodes: [{names: 'n[0-1]', gpus: 8}]\n" TERMS

enum { VICTIM, OWNER };

/* The guest's job, on half of the node, has just been told to stop for the owner's. */
static rig *begin_eviction(void)
{
    rig *driver = rig_from_text(ONE_NODE, POLICY_METE);
    driver->holds_stops = true;
    rig_submit_endless(driver, "guest", 4, PROTECTION);
    rig_run_until(driver, MINUTE);
    rig_submit_endless(driver, "owner", 8, FOREVER);
    rig_run_until(driver, PROTECTION);
    assert_int_equal(rig_job_at(driver, VICTIM)->stopped_at, PROTECTION);
    assert_int_equal(core_why(driver->core, OWNER), WAIT_EVICTION);
    return driver;
}

static void end_victim_at(rig *driver, instant when)
{
    rig_run_until(driver, when);
    rig_end(driver, rig_job_at(driver, VICTIM)->run, END_PREEMPTED);
    rig_run_until(driver, when);
}

TEST(gpus_are_kept_for_the_beneficiary_until_the_victim_has_really_gone)
{
    static const duration delays[] = {0, SECOND, GRACE, GRACE + DRIVER_TIMEOUT - 1};
    for (int i = 0; i < COUNT_OF(delays); i++) {
        rig *driver = begin_eviction();
        job_id small = rig_submit_endless(driver, "owner", 1, FOREVER);
        end_victim_at(driver, PROTECTION + delays[i]);
        assert_int_equal(rig_job_at(driver, OWNER)->started_at, PROTECTION + delays[i]);
        assert_int_equal(rig_job_at(driver, small)->starts, 0);
        rig_destroy(driver);
    }
}

TEST(a_stop_that_never_ends_is_given_up_on_and_its_gpus_are_not_reused)
{
    rig *driver = begin_eviction();
    rig_run_until(driver, PROTECTION + GRACE + DRIVER_TIMEOUT);
    assert_int_equal(core_why(driver->core, OWNER), WAIT_BUSY);
    end_victim_at(driver, WEEK);
    assert_int_equal(rig_job_at(driver, VICTIM)->stops, 1);
    assert_int_equal(rig_job_at(driver, OWNER)->started_at, WEEK);
    rig_destroy(driver);
}

TEST(a_job_whose_victim_will_not_go_takes_another)
{
    rig *driver = rig_from_text(TWO_NODES, POLICY_METE);
    rig_submit_endless(driver, "guest", 8, 0);
    rig_submit_endless(driver, "guest", 8, 0);
    rig_run_until(driver, HOUR);
    job_id id = rig_submit_endless(driver, "owner", 8, FOREVER);
    driver->holds_stops = true;
    rig_run_until(driver, HOUR);
    driver->holds_stops = false;
    rig_run_until(driver, DAY);
    assert_int_equal(rig_job_at(driver, id)->started_at, HOUR + GRACE + DRIVER_TIMEOUT + GRACE);
    rig_destroy(driver);
}

TEST(withdrawing_the_beneficiary_frees_its_claim)
{
    rig *driver = begin_eviction();
    job_id small = rig_submit_endless(driver, "guest", 4, FOREVER);
    rig_run_until(driver, PROTECTION + SECOND);
    rig_withdraw(driver, OWNER);
    end_victim_at(driver, PROTECTION + GRACE);
    assert_int_equal(rig_job_at(driver, small)->started_at, PROTECTION + SECOND);
    assert_int_equal(rig_job_at(driver, VICTIM)->started_at, PROTECTION + GRACE);
    rig_destroy(driver);
}

TEST(a_victim_that_is_withdrawn_while_it_stops_is_not_requeued)
{
    rig *driver = begin_eviction();
    rig_withdraw(driver, VICTIM);
    end_victim_at(driver, PROTECTION + GRACE);
    rig_end(driver, rig_job_at(driver, OWNER)->run, END_FINISHED);
    rig_run_until(driver, NEVER);
    assert_int_equal(rig_job_at(driver, VICTIM)->starts, 1);
    rig_destroy(driver);
}

TEST(nobody_is_stopped_when_a_run_that_is_leaving_will_do)
{
    for (int withdrawn = 0; withdrawn <= 1; withdrawn++) {
        rig *driver = rig_from_text(TWO_NODES, POLICY_METE);
        job_id leaver = rig_submit_endless(driver, "owner", 8, FOREVER);
        job_id preemptible = rig_submit_endless(driver, "guest", 8, 0);
        rig_run_until(driver, HOUR);
        if (withdrawn)
            rig_withdraw(driver, leaver);
        else
            rig_stop_unasked(driver, rig_job_at(driver, leaver)->run);
        job_id next = rig_submit_endless(driver, "owner", 8, FOREVER);
        rig_run_until(driver, HOUR + GRACE - 1);
        assert_int_equal(rig_job_at(driver, preemptible)->stops, 0);
        rig_run_until(driver, HOUR + GRACE);
        assert_int_equal(rig_job_at(driver, next)->started_at, HOUR + GRACE);
        rig_destroy(driver);
    }
}

TEST(a_claim_on_a_node_that_goes_away_waits_for_its_return)
{
    for (node_state away = NODE_DRAINED; away <= NODE_DOWN; away++) {
        rig *driver = begin_eviction();
        rig_set_node(driver, 0, away);
        if (away != NODE_DOWN)
            end_victim_at(driver, PROTECTION + GRACE);
        rig_run_until(driver, HOUR);
        assert_int_equal(core_why(driver->core, OWNER), WAIT_NODES_DOWN);
        rig_set_node(driver, 0, NODE_UP);
        rig_run_until(driver, HOUR);
        assert_int_equal(rig_job_at(driver, OWNER)->started_at, HOUR);
        rig_destroy(driver);
    }
}

TEST(after_a_failure_a_resumable_job_keeps_its_place_and_another_is_gone)
{
    for (policy rules = 0; rules < POLICIES; rules++) {
        /* Slurm counts a requeued job's age afresh. */
        if (rules == POLICY_SLURM)
            continue;
        rig *driver = rig_from_text(ONE_NODE, rules);
        job_request fragile = rig_request(driver, "owner", 4);
        fragile.resumable = false;
        job_id lost = rig_submit(driver, fragile, FOREVER);
        job_id resumed = rig_submit_endless(driver, "owner", 4, FOREVER);
        rig_submit_endless(driver, "owner", 4, FOREVER);
        job_id later = rig_submit_endless(driver, "owner", 4, FOREVER);
        rig_run_until(driver, HOUR);
        rig_set_node(driver, 0, NODE_DOWN);
        rig_run_until(driver, 2 * HOUR);
        rig_set_node(driver, 0, NODE_UP);
        rig_run_until(driver, 3 * HOUR);
        assert_int_equal(rig_job_at(driver, resumed)->started_at, 2 * HOUR);
        assert_int_equal(rig_job_at(driver, lost)->starts, 1);
        assert_int_equal(rig_job_at(driver, later)->starts, 0);
        rig_destroy(driver);
    }
}

TEST(only_an_evicting_drain_that_still_lasts_stops_a_run)
{
    for (node_state later = NODE_UP; later <= NODE_EVICTING; later++) {
        rig *driver = rig_from_text(TWO_NODES, POLICY_METE);
        job_id id = rig_submit_endless(driver, "owner", 8, PROTECTION);
        rig_run_until(driver, MINUTE);
        rig_set_node(driver, 0, NODE_EVICTING);
        rig_run_until(driver, 2 * MINUTE);
        rig_set_node(driver, 0, later);
        rig_run_until(driver, DAY);
        bool evicted = later == NODE_EVICTING;
        assert_int_equal(rig_job_at(driver, id)->stopped_at, evicted ? PROTECTION : NEVER);
        assert_int_equal(rig_node_of(driver, id), evicted ? 1 : 0);
        rig_destroy(driver);
    }
}

TEST(protection_runs_from_the_real_start)
{
    rig *driver = rig_from_text(ONE_NODE, POLICY_METE);
    driver->holds_starts = true;
    rig_submit_endless(driver, "guest", 8, 10 * SECOND);
    rig_run_until(driver, SECOND);
    rig_submit_endless(driver, "owner", 8, FOREVER);
    rig_run_until(driver, 50 * SECOND);
    rig_confirm(driver, rig_job_at(driver, VICTIM)->run, NULL);
    rig_run_until(driver, 70 * SECOND);
    assert_int_equal(rig_job_at(driver, VICTIM)->stopped_at, 60 * SECOND);
    rig_destroy(driver);
}

TEST(room_made_under_a_cap_goes_to_the_job_that_it_was_made_for)
{
    rig *driver = rig_from_text("nodes: [{names: n, gpus: 16}]\n"
                                "accounts: {team: {max_gpus: 8}}\ncontract: {grace: 5m}\n",
                                POLICY_METE);
    driver->promises_bind = true;
    rig_submit_endless(driver, "team", 2, 0);
    rig_submit_endless(driver, "team", 4, 0);
    rig_run_until(driver, HOUR);
    job_id first = rig_submit_endless(driver, "team", 4, FOREVER);
    rig_run_until(driver, HOUR + 2 * MINUTE);
    rig_submit_endless(driver, "team", 2, FOREVER);
    rig_run_until(driver, HOUR + 3 * MINUTE);
    rig_run_until(driver, DAY);
    assert_int_equal(rig_job_at(driver, first)->started_at, HOUR + 5 * MINUTE);
    rig_destroy(driver);
}

TEST(a_shared_cap_gives_an_unallocated_job_no_more_right_to_evict)
{
    rig *driver = rig_from_text("nodes: [{names: n, gpus: 16}]\n"
                                "accounts: {lab: {max_gpus: 4, accounts: {a: 1, b: 1}}}\n",
                                POLICY_METE);
    job_id wide = rig_submit_endless(driver, "a", 4, 0);
    rig_run_until(driver, HOUR);
    rig_submit_endless(driver, "b", 1, 0);
    rig_run_until(driver, DAY);
    assert_int_equal(rig_job_at(driver, wide)->stops, 0);
    rig_destroy(driver);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gpus_are_kept_for_the_beneficiary_until_the_victim_has_really_gone),
        cmocka_unit_test(a_stop_that_never_ends_is_given_up_on_and_its_gpus_are_not_reused),
        cmocka_unit_test(a_job_whose_victim_will_not_go_takes_another),
        cmocka_unit_test(withdrawing_the_beneficiary_frees_its_claim),
        cmocka_unit_test(a_victim_that_is_withdrawn_while_it_stops_is_not_requeued),
        cmocka_unit_test(nobody_is_stopped_when_a_run_that_is_leaving_will_do),
        cmocka_unit_test(a_claim_on_a_node_that_goes_away_waits_for_its_return),
        cmocka_unit_test(after_a_failure_a_resumable_job_keeps_its_place_and_another_is_gone),
        cmocka_unit_test(only_an_evicting_drain_that_still_lasts_stops_a_run),
        cmocka_unit_test(protection_runs_from_the_real_start),
        cmocka_unit_test(room_made_under_a_cap_goes_to_the_job_that_it_was_made_for),
        cmocka_unit_test(a_shared_cap_gives_an_unallocated_job_no_more_right_to_evict),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
