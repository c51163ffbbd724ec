/* Which nodes and banks a job's types, partitions and features allow. */
#include "base/text.h"
#include "model/eligibility.h"
#include "support/check.h"
#include "support/cluster_text.h"

enum { NODES = 4 };

#define MIXED                                                                                      \
    "nodes:\n"                                                                                     \
    "- {names: a, gpus: 4, type: A100, features: [intel, ib]}\n"                                   \
    "- {names: b, gpus: {h100: 2, a100: 2}, features: [amd, ib]}\n"                                \
    "- {names: c, gpus: 4, features: [intel, opa]}\n"                                              \
    "- {names: d, features: amd}\n"                                                                \
    "partitions:\n"                                                                                \
    "  big: {nodes: [a, b]}\n"                                                                     \
    "  small: {nodes: c}\n"

/* The allowed nodes, each followed by its allowed banks, or the error. */
static void assert_allows(const char *content, constraints wanted, const char *expected)
{
    cluster *site = cluster_from_text(content, NULL);
    bank_mask masks[NODES];
    error err;
    text found = {0};
    if (eligibility_find(site, wanted, masks, &err)) {
        for (node_id id = 0; id < site->nodes.count; id++) {
            text_append(&found, masks[id] & NODE_ALLOWED ? names_get(&site->node_names, id) : "");
            for (int bank = 0; bank < NODE_BANKS; bank++)
                if (masks[id] & 1 << bank)
                    text_printf(&found, "%d", bank);
        }
        assert_string_equal(text_string(&found), expected);
    } else {
        assert_int_equal(expected[0], '!');
        assert_contains(err.message, expected + 1);
    }
    text_free(&found);
    cluster_destroy(site);
}

static void assert_features(const char *expression, const char *expected)
{
    assert_allows(MIXED, (constraints){"", "", expression}, expected);
}

TEST(types_choose_banks_in_any_letter_case)
{
    assert_allows(MIXED, (constraints){"", "", ""}, "a0b01c0d");
    assert_allows(MIXED, (constraints){"a100", "", ""}, "a0b1");
    assert_allows(MIXED, (constraints){"v100 | H100", "", ""}, "b0");
    assert_allows(MIXED, (constraints){"a1000", "", ""},
                  "!no GPU type \"a1000\"; did you mean \"A100\"?");
}

TEST(partitions_add_up_and_the_default_applies_to_none)
{
    assert_allows(MIXED, (constraints){"", "small,big", ""}, "a0b01c0");
    assert_allows(MIXED, (constraints){"", "smal", ""}, "!did you mean \"small\"?");
    assert_allows(MIXED "  usual: {nodes: a, default: yes}", (constraints){"", "", ""}, "a0");
    assert_allows(MIXED "  usual: {nodes: a, default: yes}", (constraints){"", "small", ""}, "c0");
}

TEST(constraints_combine)
{
    assert_allows(MIXED, (constraints){"a100", "big", "amd"}, "b1");
    assert_allows(MIXED, (constraints){"a100", "small,gone", ""}, "!matches the GPU type \"a100\"");
}

TEST(what_the_cluster_does_not_define_is_ignored)
{
    assert_allows("nodes: [{names: a, gpus: 1}]", (constraints){"h100", "gpu", "ib&("}, "a0");
}

TEST(features_apply_from_left_to_right)
{
    assert_features("intel&ib", "a0");
    assert_features("intel, ib", "a0");
    assert_features("opa|amd&ib", "b01");
    assert_features("opa|(amd&ib)", "b01c0");
    assert_features("[ib|opa]&intel", "a0c0");
    assert_features("knl|opa", "c0");
}

TEST(counted_features_allow_the_nodes_of_each)
{
    assert_features("ib*2", "a0b01");
    assert_features("[(amd&ib)*1&opa*2]", "b01c0");
}

TEST(faulty_features_say_why)
{
    assert_features("intle", "!no feature \"intle\"; did you mean \"intel\"?");
    assert_features("intel&amd", "!matches the feature \"intel&amd\"");
    assert_features("intel&", "!name is missing");
    assert_features("(intel]", "!\")\" is missing");
    assert_features("intel ib", "!\"ib\" is out of place");
    assert_features("ib*", "!count is missing");
    assert_features("(((((((((((((((((ib", "!more than 16 deep");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(types_choose_banks_in_any_letter_case),
        cmocka_unit_test(partitions_add_up_and_the_default_applies_to_none),
        cmocka_unit_test(constraints_combine),
        cmocka_unit_test(what_the_cluster_does_not_define_is_ignored),
        cmocka_unit_test(features_apply_from_left_to_right),
        cmocka_unit_test(counted_features_allow_the_nodes_of_each),
        cmocka_unit_test(faulty_features_say_why),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
