/* The account tree: reading it, naming its accounts, and what each one gets. */
#include "base/text.h"
#include "model/job_terms.h"
#include "support/check.h"
#include "support/cluster_text.h"

#define NODES "nodes: [{names: a, gpus: 8}]\n"
#define TREE                                                                                       \
    NODES                                                                                          \
    "accounts:\n"                                                                                  \
    "  vision:\n"                                                                                  \
    "    share: 70\n"                                                                              \
    "    max_min_runtime: 3d\n"                                                                    \
    "    accounts:\n"                                                                              \
    "      a1: {share: 10, groups: [cv, 010], users: ann, max_min_runtime: 1h}\n"                  \
    "      a2: {share: 30, max_gpus: 32, max_gpus_per_user: 8, accounts: {lab: 1, idle: 1}}\n"     \
    "  speech: {share: 30, accounts: {lab: 1}}\n"                                                  \
    "  idle: {share: 0, accounts: {guest: 5}}\n"

static account_id resolve(cluster *site, const char *name)
{
    account_id leaf = NONE;
    error err;
    if (!accounts_resolve(&site->accounts, name, &leaf, &err))
        fail_msg("%s", err.message);
    accounts_settle(&site->accounts);
    return leaf;
}

static const account *payer(cluster *site, const char *name)
{
    account_id leaf = resolve(site, name);
    return &site->accounts.accounts.items[leaf];
}

static void assert_pays(cluster *site, const char *name, const char *path, double fraction)
{
    const account *leaf = payer(site, name);
    assert_string_equal(leaf->path, path);
    assert_float_equal(leaf->fraction, fraction, 1e-6);
}

static void assert_unresolved(cluster *site, const char *name, const char *part)
{
    account_id leaf = NONE;
    error err;
    assert_false(accounts_resolve(&site->accounts, name, &leaf, &err));
    assert_contains(err.message, part);
}

TEST(shares_multiply_down_the_tree)
{
    cluster *site = cluster_from_text(TREE, NULL);
    assert_pays(site, "a1", "vision/a1", 0.175);
    assert_pays(site, "a2/lab", "vision/a2/lab", 0.2625);
    assert_pays(site, "speech/lab", "speech/lab", 0.3);
    assert_pays(site, "guest", "idle/guest", 0);
    cluster_destroy(site);
}

TEST(an_inner_account_gains_one_child_for_its_own_jobs)
{
    cluster *site = cluster_from_text(TREE, NULL);
    assert_pays(site, "vision", "vision/(own)", 0.7 / 3);
    assert_pays(site, "vision", "vision/(own)", 0.7 / 3);
    assert_pays(site, "a1", "vision/a1", 0.7 / 6);
    assert_pays(site, "idle", "idle/(own)", 0);
    cluster_destroy(site);
    site = cluster_from_text(NODES "accounts: {a: {accounts: {guest: 1}}, b: 1}", NULL);
    site->accounts.accounts.items[resolve(site, "guest")].share = 0;
    assert_pays(site, "a", "a/(own)", 0.5);
    cluster_destroy(site);
}

TEST(unknown_and_ambiguous_names_are_refused)
{
    cluster *site = cluster_from_text(TREE, NULL);
    assert_unresolved(site, "lab",
                      "ambiguous; write its path, such as vision/a2/lab or speech/lab");
    assert_unresolved(site, "speach", "write \"speech\" if you meant that, or set default_account");
    assert_unresolved(site, "ion/a1", "there is no account");
    assert_unresolved(site, "", "names no account");
    cluster_destroy(site);
}

TEST(the_default_account_takes_unknown_names_but_not_ambiguous_ones)
{
    cluster *site = cluster_from_text(TREE "default_account: a1\n", NULL);
    assert_pays(site, "", "vision/a1", 0.175);
    assert_pays(site, "stranger", "vision/a1", 0.175);
    assert_unresolved(site, "lab", "ambiguous");
    cluster_destroy(site);
}

TEST(a_tree_that_is_not_configured_grows_equal_leaves)
{
    cluster *site = cluster_from_text(NODES "accounts:\n", NULL);
    assert_pays(site, "x/y", "x/y", 1);
    assert_pays(site, "y", "y", 0.5);
    assert_pays(site, "", "(none)", 1.0 / 3);
    assert_string_equal(payer(site, "x/y")->name, "x/y");
    assert_int_equal(payer(site, "x/y")->depth, 1);
    cluster_destroy(site);
}

TEST(names_stay_as_written_and_shares_default_to_one)
{
    cluster *site = cluster_from_text(NODES "accounts: {010: 2, 8: {}, no: , 1e3: 4}", NULL);
    assert_pays(site, "010", "010", 0.25);
    assert_pays(site, "8", "8", 0.125);
    assert_pays(site, "no", "no", 0.125);
    assert_pays(site, "1e3", "1e3", 0.5);
    cluster_destroy(site);
}

static duration granted_min_runtime(const cluster *site, account_id payer, duration asked)
{
    job_spec spec = blank_job_spec;
    spec.min_runtime = asked;
    return job_terms_grant(site, &spec, payer).min_runtime;
}

TEST(caps_and_submitters_are_kept)
{
    cluster *site = cluster_from_text(TREE, NULL);
    const account *a1 = payer(site, "a1");
    const account *a2 = &site->accounts.accounts.items[a1->next_sibling];
    assert_int_equal(a1->max_gpus, NO_CAP);
    assert_int_equal(a2->max_gpus, 32);
    assert_int_equal(a2->max_gpus_per_user, 8);
    assert_int_equal(a1->groups.count, 2);
    assert_string_equal(a1->groups.items[1], "010");
    assert_string_equal(a1->users.items[0], "ann");
    cluster_destroy(site);
}

TEST(the_nearest_stated_cap_limits_a_minimum_runtime)
{
    cluster *site =
        cluster_from_text(TREE "contract: {max_min_runtime: 8h, default_min_runtime: 2h}", NULL);
    assert_int_equal(granted_min_runtime(site, resolve(site, "guest"), UNSTATED), 2 * HOUR);
    assert_int_equal(granted_min_runtime(site, resolve(site, "guest"), FOREVER), 8 * HOUR);
    assert_int_equal(granted_min_runtime(site, resolve(site, "guest"), 0), 0);
    assert_int_equal(granted_min_runtime(site, resolve(site, "a2/lab"), WEEK), 3 * DAY);
    assert_int_equal(granted_min_runtime(site, resolve(site, "a1"), UNSTATED), HOUR);
    cluster_destroy(site);
}

TEST(a_bad_tree_is_refused_with_its_line)
{
    assert_cluster_refused(NODES "accounts:\n  a: 1\n  b: {share: -2}",
                           "site:4: share: the share -2 is negative");
    assert_cluster_refused(NODES "accounts:\n  a:\n    accounts: {b: 0, c: 0}",
                           "site:4: accounts: every share here is zero");
    assert_cluster_refused(NODES "accounts: {a: lots}", "site:2: a: \"lots\"");
    assert_cluster_refused(NODES "accounts: {a: .nan}", "site:2: a: ");
    assert_cluster_refused(NODES "accounts: {a: 1e300}", "out of range");
    assert_cluster_refused(NODES "accounts: {a: 70%}", "leave out the \"%\"");
    assert_cluster_refused(NODES "accounts: {a/b: 1}", "separates the parts of a path");
    assert_cluster_refused(NODES "accounts: {(own): 1}", "cannot be called");
    assert_cluster_refused(NODES "accounts: {a: {shares: 1}}", "did you mean \"share\"?");
    assert_cluster_refused(NODES "accounts: {a: {share: }}", "the value is missing");
    assert_cluster_refused(NODES "accounts: [a, b]", "expected a map");
    assert_cluster_refused(TREE "default_account: lab",
                           "site:11: default_account: the account \"lab\" is ambiguous");
    assert_cluster_refused(TREE "default_account: speach", "write \"speech\"");
    assert_cluster_refused(NODES "default_account: a", "add it under accounts");
}

TEST(slips_that_are_valid_yaml_do_not_become_accounts)
{
    assert_cluster_refused(NODES "accounts: {a: 0,5, b: 1}", "take the comma out");
    assert_cluster_refused(NODES "accounts: {a:70, b: 30}", "space");
}

TEST(the_depth_is_limited)
{
    text file = {0};
    text_append(&file, NODES);
    for (int depth = 0; depth < MAX_ACCOUNT_DEPTH; depth++)
        text_printf(&file, "%*saccounts:\n%*s a:\n", 2 * depth, "", 2 * depth, "");
    cluster_destroy(cluster_from_text(text_string(&file), NULL));
    text_printf(&file, "%*saccounts: {a: 1}\n", 2 * MAX_ACCOUNT_DEPTH, "");
    assert_cluster_refused(text_string(&file), "over 32 levels deep");
    text_free(&file);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shares_multiply_down_the_tree),
        cmocka_unit_test(an_inner_account_gains_one_child_for_its_own_jobs),
        cmocka_unit_test(unknown_and_ambiguous_names_are_refused),
        cmocka_unit_test(the_default_account_takes_unknown_names_but_not_ambiguous_ones),
        cmocka_unit_test(a_tree_that_is_not_configured_grows_equal_leaves),
        cmocka_unit_test(names_stay_as_written_and_shares_default_to_one),
        cmocka_unit_test(caps_and_submitters_are_kept),
        cmocka_unit_test(the_nearest_stated_cap_limits_a_minimum_runtime),
        cmocka_unit_test(a_bad_tree_is_refused_with_its_line),
        cmocka_unit_test(slips_that_are_valid_yaml_do_not_become_accounts),
        cmocka_unit_test(the_depth_is_limited),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
