/* What the core tells a job that only block rules keep from the free nodes. */
#include "support/check.h"
#include "support/rig.h"

#define TWO_RACKS                                                                                  \
    "nodes: [{names: 'n[0-35]', gpus: 4}]\naccounts: {a: 1}\n"                                     \
    "topology: [{topology: t, block: {block_sizes: [18], blocks: ["                                \
    "{block: r0, nodes: 'n[0-17]'}, {block: r1, nodes: 'n[18-35]'}]}}]\n"

static job_id submit(rig *driver, int nodes, block_rules rules)
{
    job_request request = rig_request(driver, "a", 1);
    shape_request needs = {.gpus = 4 * nodes, .constraints = {"", "", ""}, .rules = rules};
    request.shape = shapes_intern(driver->shapes, &needs, &(error){0});
    assert_non_null(request.shape);
    job_id id = rig_submit(driver, request, FOREVER);
    rig_run_until(driver, driver->now);
    return id;
}

static void assert_advice(const rig *driver, job_id id, const char *expected)
{
    text advice = {0};
    assert_int_equal(core_advise(driver->core, id, &advice), *expected != '\0');
    assert_string_equal(text_string(&advice), expected);
    text_free(&advice);
}

TEST(a_drained_node_in_each_rack_is_named_with_the_cheaper_request)
{
    rig *driver = rig_from_text(TWO_RACKS, POLICY_METE);
    rig_set_node(driver, 0, NODE_DRAINED);
    rig_set_node(driver, 18, NODE_DRAINED);
    assert_advice(driver, submit(driver, 18, (block_rules){0}),
                  "no block has 18 free nodes (the most is 17), since nodes are drained or down; "
                  "it would start now with --segment 9, or --nodes 17");
    job_id advised = submit(driver, 18, (block_rules){.segment = 9});
    assert_int_equal(rig_job_at(driver, advised)->starts, 1);
    rig_destroy(driver);
}

TEST(a_flag_that_is_in_the_way_is_named)
{
    rig *driver = rig_from_text(TWO_RACKS, POLICY_METE);
    submit(driver, 18, (block_rules){0});
    submit(driver, 1, (block_rules){0});
    assert_advice(driver, submit(driver, 8, (block_rules){.segment = 4, .spread = true}),
                  "the free nodes do not make 2 segments of 4 in separate blocks; it would start "
                  "now with no --spread-segments");
    assert_advice(driver, submit(driver, 2, (block_rules){.exclusive = true}),
                  "too few blocks are empty for it to have them to itself; it would start now with "
                  "no --exclusive=topo");
    rig_destroy(driver);
}

TEST(a_job_that_runs_or_lacks_nodes_gets_no_advice)
{
    rig *driver = rig_from_text(TWO_RACKS, POLICY_METE);
    assert_advice(driver, submit(driver, 30, (block_rules){0}), "");
    assert_advice(driver, submit(driver, 7, (block_rules){0}), "");
    rig_destroy(driver);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_drained_node_in_each_rack_is_named_with_the_cheaper_request),
        cmocka_unit_test(a_flag_that_is_in_the_way_is_named),
        cmocka_unit_test(a_job_that_runs_or_lacks_nodes_gets_no_advice),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
