/* The report's bound on size, on an invented comparison that is as costly to show as can be. */
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "report/replay/replay_outputs.h"
#include "support/check.h"
#include "support/seeds.h"

enum { NODES = 12500, GPUS_PER_NODE = 8, ACCOUNTS = 1000, CONTENDERS = 4, NAME_LENGTH = 200 };

typedef struct {
    char string[NAME_LENGTH + 1];
} long_name;

/* Made of the character that escaping swells the most. */
static long_name costly_name(int number)
{
    long_name name;
    memset(name.string, '<', NAME_LENGTH);
    (void)snprintf(name.string + NAME_LENGTH - 6, 7, "%06d", number % 100000);
    return name;
}

static cluster *invent_cluster(void)
{
    cluster *site = cluster_create();
    error err;
    for (int i = 0; i < NODES; i++)
        assert_non_null(cluster_add_node(site, costly_name(i).string + NAME_LENGTH - 60,
                                         (resources){.gpus = {GPUS_PER_NODE}}, &err));
    for (int i = 0; i < ACCOUNTS; i++)
        accounts_add(&site->accounts, ROOT_ACCOUNT, costly_name(i).string, 1);
    accounts_settle(&site->accounts);
    return site;
}

/* Jobs take the nodes in turn, an hour a round, and many are cut short. */
static void invent_jobs(experiment *setting, schedule *plan, int count)
{
    workload *history = setting->history;
    random_stream random = seeds_stream(7);
    workload_job job = workload_blank_job();
    job.id = job.name = workload_keep_text(history, costly_name(0).string, NAME_LENGTH);
    job.user = names_add(&history->users, job.name);
    for (int i = 0; i < count; i++) {
        job.submit = i / NODES * HOUR;
        job.run_time = random_between(&random, 3000, 3500) * SECOND;
        job_spec spec = blank_job_spec;
        spec.gpus = spec.most_gpus = random_between(&random, 1, GPUS_PER_NODE);
        job.spec = workload_intern(history, &spec);
        ARRAY_PUSH(&history->jobs, job);
        account_id payer = random_between(&random, 1, i % 2 ? 9 : ACCOUNTS);
        ARRAY_PUSH(&setting->terms, (job_terms){.account = payer});
        ARRAY_PUSH(&plan->spans, (gpu_span){i % NODES, 0, spec.gpus});
        instant start = job.submit + MINUTE;
        ARRAY_PUSH(&plan->stretches,
                   (stretch){start, start + job.run_time, i, spec.gpus, i, 1,
                             .outcome = i % 3 ? OUTCOME_PREEMPTED : OUTCOME_NODE_FAILED});
    }
}

static char *report_on(int jobs)
{
    experiment setting = {.site = invent_cluster(), .history = workload_create("jobs.csv")};
    setting.history->dated = true;
    policy_result entry = {.name = "mete"};
    invent_jobs(&setting, &entry.plan, jobs);
    for (int i = 0; i <= ACCOUNTS; i++)
        ARRAY_PUSH(&entry.scores.accounts, (account_scores){.jobs = jobs, .wait.count = jobs});
    comparison results = {.setting = &setting};
    for (int i = 0; i < CONTENDERS; i++)
        ARRAY_PUSH(&results.policies, entry);

    char *page = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&page, &length);
    html_report_write(out, &results);
    assert_int_equal(fclose(out), 0);

    ARRAY_FREE(&results.policies);
    ARRAY_FREE(&entry.scores.accounts);
    schedule_free(&entry.plan);
    ARRAY_FREE(&setting.terms);
    workload_destroy(setting.history);
    cluster_destroy(setting.site);
    return page;
}

TEST(a_million_jobs_fit_in_five_megabytes)
{
    char *page = report_on(1000000);
    assert_in_range(strlen(page), 1, 5000000);
    assert_contains(page, "of the 1,000,000 jobs");
    assert_contains(page, "Of 1,000 accounts");
    assert_null(strstr(page, "<<"));
    free(page);
}

TEST(few_jobs_are_all_there_on_any_cluster)
{
    char *page = report_on(100);
    assert_contains(page, "The page has every job");
    free(page);
}

TEST(no_jobs_make_a_page_too)
{
    char *page = report_on(0);
    assert_contains(page, "</html>");
    assert_null(strstr(page, "nan%"));
    free(page);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_million_jobs_fit_in_five_megabytes),
        cmocka_unit_test(few_jobs_are_all_there_on_any_cluster),
        cmocka_unit_test(no_jobs_make_a_page_too),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
