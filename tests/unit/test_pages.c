/* The metrics and the health check, on documents with states that a test daemon seldom reaches. */
#include <string.h>

#include "report/live/pages.h"
#include "support/check.h"

/* JSON with ' for ", so that it can be read here. */
static json_t *document(const char *quoted)
{
    text plain = {0};
    for (; *quoted; quoted++)
        text_append_bytes(&plain, *quoted == '\'' ? "\"" : quoted, 1);
    json_t *parsed = json_loads(text_string(&plain), 0, NULL);
    assert_non_null(parsed);
    text_free(&plain);
    return parsed;
}

static const char STATUS[] =
    "'status': {'version': '1', 'engine': 'local', 'now': 1700000600, 'gpus': 6,"
    " 'longest_wait': 90,"
    " 'store_full': true, 'jobs': {'running': 2, 'pending': 2}, 'counters': {'preempted': 3}}";
static const char JOBS[] =
    "'jobs': [{'id': 7, 'name': '<b>fit', 'user': 'ann', 'account': 'lab/a\\'\\\\\\n', 'gpus': 1,"
    "  'state': 'running', 'idle': true, 'protected_until': 1700000900, 'command': ['secret'],"
    "  'runs': [{'start': 1700000000}]},"
    " {'id': 8, 'name': 'eval', 'user': 'bo', 'account': 'lab/b', 'gpus': 1, 'state': 'running',"
    "  'idle': null, 'submitted': 1700000100},"
    " {'id': 9, 'state': 'pending', 'gpus': 4, 'held': true, 'reason': 'held', 'submitted': 1},"
    " {'id': 10, 'state': 'pending', 'gpus': 2, 'reason': 'no_room', 'submitted': 1700000510}]";
static const char NODES[] =
    "'nodes': [{'name': 'n1', 'state': 'up', 'gpus': [{'index': 0, 'job': 7, 'utilization': 0},"
    "  {'index': 1, 'job': 8, 'utilization': null}, {'index': 2, 'type': 'h100'},"
    "  {'index': 3, 'utilization': 85, 'foreign': [{'pid': 44, 'user': 'cy'}]}]},"
    " {'name': 'n2', 'state': 'drained', 'reason': '<b>fan', 'gpus': [{'index': 0}, {'index': "
    "1}]}]";
static const char SHARES[] =
    "'shares': {'window': 604800, 'accounts': [{'path': 'lab', 'depth': 1, 'fraction': 1},"
    " {'path': 'lab/a\\'\\\\\\n', 'depth': 2, 'fraction': 0.75, 'used_fraction': 0.4},"
    " {'path': 'lab/b', 'depth': 2, 'fraction': 0.25, 'used_fraction': 0.6, 'gpu_hours': 1.5}]}";

static char *metrics_page(void)
{
    text out = {0};
    text_printf(&out, "{%s, %s, %s, %s}", STATUS, JOBS, NODES, SHARES);
    json_t *all = document(text_string(&out));
    text_clear(&out);
    metrics_write(&out,
                  &(live_documents){json_object_get(all, "status"), json_object_get(all, "jobs"),
                                    json_object_get(all, "nodes"), json_object_get(all, "shares"),
                                    NULL, NULL});
    json_decref(all);
    return text_take(&out);
}

TEST(metrics_count_each_gpu_once_and_leave_out_the_unknown)
{
    char *page = metrics_page();
    assert_contains(page, "mete_gpus{state=\"held\"} 2\nmete_gpus{state=\"foreign\"} 1\n"
                          "mete_gpus{state=\"unavailable\"} 2\nmete_gpus{state=\"free\"} 1\n");
    assert_contains(page, "gpu=\"0\"} 0\nmete_gpu_utilization_ratio{node=\"n1\",gpu=\"3\"} 0.85\n");
    assert_contains(page, "\nmete_idle_jobs 1\n");
    assert_contains(page, "{job_id=\"7\",user=\"ann\",account=\"lab/a\\\"\\\\\\n\"} 1\n#");
    assert_contains(page, "\nmete_longest_wait_seconds 90\n");
    assert_contains(page, "\nmete_jobs{state=\"stopping\"} 0\n");
    assert_contains(page, "total counter\nmete_runs_preempted_total 3\n");
    assert_contains(page, "charged_gpu_seconds{account=\"lab/b\",depth=\"2\"} 5400\n");
    free(page);
}

TEST(a_full_store_is_unhealthy)
{
    for (int full = 0; full <= 1; full++) {
        json_t *status = json_pack("{sb}", "store_full", full);
        bool healthy;
        json_t *health = health_document(status, &healthy);
        assert_int_equal(healthy, !full);
        assert_non_null(json_object_get(health, full ? "error" : "status"));
        json_decref(health);
        json_decref(status);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(metrics_count_each_gpu_once_and_leave_out_the_unknown),
        cmocka_unit_test(a_full_store_is_unhealthy),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
