/* The store's rows: what is written is what is read, after a restart too. */
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/text.h"
#include "support/state_folder.h"

static void print_document(text *into, const json_t *document)
{
    char *content = document ? json_dumps(document, JSON_COMPACT) : NULL;
    text_printf(into, " %s", content ? content : "-");
    free(content);
}

static bool print_job(void *into, const stored_job *job)
{
    text_printf(into, "%ld %ld %ld %d %s %s %s %d %d %g %ld %ld %ld %ld %d %d %d", (long)job->id,
                (long)job->launch, (long)job->array_id, job->array_index, job->user, job->account,
                job->state, job->held, job->unallocated, job->gpus, (long)job->submitted,
                (long)job->started, (long)job->waiting_since, (long)job->ended, job->exit_code,
                job->signal, job->restarts);
    print_document(into, job->request);
    print_document(into, job->details);
    return true;
}

static bool print_run(void *into, const stored_run *run)
{
    text_printf(into, "%ld %ld %s %s %s %g %ld %d %ld %ld %ld %ld %s %s %d %d", (long)run->id,
                (long)run->job, run->user, run->account, run->placement, run->gpus,
                (long)run->weight, run->unallocated, (long)run->waiting_since, (long)run->start,
                (long)run->end, (long)run->stop_asked, run->stop_cause, run->outcome,
                run->exit_code, run->signal);
    print_document(into, run->details);
    return true;
}

static bool print_run_id(void *into, const stored_run *run)
{
    text_printf(into, "%ld,", (long)run->id);
    return true;
}

static bool print_drain(void *into, const stored_drain *drain)
{
    text_printf(into, "%s:%d %ld-%ld %d %s,", drain->node, drain->gpu, (long)drain->from,
                (long)drain->until, drain->evict, drain->reason);
    return true;
}

static void assert_printed(text *printed, const char *expected)
{
    assert_string_equal(text_string(printed), expected);
    text_free(printed);
}

STORE_TEST(a_job_keeps_every_field_and_its_request_through_updates)
{
    json_t *request = json_pack("{s:i}", "gpus", 4);
    json_t *details = json_pack("[s]", "é");
    stored_job job = {1, 2, 3, 4, "ann", "lab/a", "pending", true,    false,  5,
                      6, 7, 8, 9, 10,    11,      12,        request, details};
    store_put_job(self->store, &job);
    job.request = NULL;
    job.state = "failed";
    store_put_job(self->store, &job);
    json_decref(request);
    json_decref(details);
    state_commit(self);
    state_reopen(self);
    text read = {0};
    error err;
    assert_true(store_each_job(self->store, (job_filter){0}, print_job, &read, &err));
    assert_printed(&read, "1 2 3 4 ann lab/a failed 1 0 5 6 7 8 9 10 11 12 {\"gpus\":4} [\"é\"]");
}

STORE_TEST(a_run_keeps_every_field_and_outlives_updates_of_its_job)
{
    stored_job job = plain_job(2, 0);
    store_put_job(self->store, &job);
    store_put_run(self->store, &(stored_run){1, 2, "ann", "lab", "n:0-2", 3, 4, true, 5, 6, 7, 8,
                                             "limit", "timeout", 9, 10, NULL});
    store_put_job(self->store, &job);
    state_commit(self);
    state_reopen(self);
    text read = {0};
    error err;
    assert_true(store_each_run_of(self->store, 2, print_run, &read, &err));
    assert_printed(&read, "1 2 ann lab n:0-2 3 4 1 5 6 7 8 limit timeout 9 10 -");
    assert_int_equal(store_last_run_id(self->store), 1);
    assert_int_equal(store_last_job_id(self->store), 2);
}

STORE_TEST(runs_are_found_by_their_end)
{
    const instant ends[] = {NEVER, 30, 10, 20};
    for (int i = 0; i < COUNT_OF(ends); i++)
        store_put_run(self->store, &(stored_run){.id = i + 1, .end = ends[i]});
    text read = {0};
    error err;
    assert_true(store_each_run_since(self->store, 10, print_run_id, &read, &err));
    assert_printed(&read, "1,2,4,");
    assert_true(store_each_run_since(self->store, NEVER, print_run_id, &read, &err));
    assert_printed(&read, "1,");
}

STORE_TEST(jobs_are_filtered)
{
    const char *accounts[] = {"lab", "lab/a", "label", "l%"};
    for (int id = 1; id <= 4; id++) {
        stored_job job = plain_job(id, id * SECOND);
        job.account = accounts[id - 1];
        job.user = id == 3 ? "bob" : "ann";
        job.array_id = id > 2 ? 3 : 0;
        job.state = id % 2 ? "pending" : "completed";
        job.ended = id % 2 ? NEVER : MINUTE - id;
        store_put_job(self->store, &job);
    }
    assert_jobs(self, (job_filter){0}, "1 2 3 4");
    assert_jobs(self, (job_filter){.id = 2}, "2");
    assert_jobs(self, (job_filter){.array_id = 3}, "3 4");
    assert_jobs(self, (job_filter){.live = true}, "1 3");
    assert_jobs(self, (job_filter){.ended = true}, "2 4");
    assert_jobs(self, (job_filter){.user = "ann", .newest = 2}, "2 4");
    assert_jobs(self, (job_filter){.state = "pending"}, "1 3");
    assert_jobs(self, (job_filter){.account = "lab"}, "1 2");
    assert_jobs(self, (job_filter){.account = "l%"}, "4");
    assert_jobs(self, (job_filter){.from = 2 * SECOND, .until = 4 * SECOND}, "2 3");
    int64_t count = 0;
    error err;
    assert_true(store_count_jobs(self->store, "completed", &count, &err));
    assert_int_equal(count, 2);
}

static bool has_launch(state_folder *self, int64_t id)
{
    json_t *document = NULL;
    error err;
    assert_true(store_get_launch(self->store, id, &document, &err));
    bool found = document != NULL;
    json_decref(document);
    return found;
}

/* SQLite could leave a copy of it there. */
STORE_TEST(no_environment_lies_in_a_page_of_rows)
{
    enum { PAGE_BYTES = 4096, PAGE_OF_ROWS = 13, LONGEST = 3 * PAGE_BYTES };
    static char secret[LONGEST];
    memset(secret, '#', sizeof secret);
    error err;
    for (int length = 16; length < LONGEST; length += 13) {
        json_t *given = json_pack("{s[s#]}", "environment", secret, length);
        json_t *kept = NULL;
        store_put_launch(self->store, length, given);
        assert_true(store_get_launch(self->store, length, &kept, &err));
        assert_true(json_equal(given, kept));
        json_decref(given);
        json_decref(kept);
    }
    state_commit(self);
    state_close(self);
    FILE *file = fopen(state_file(self, "mete.db"), "rb");
    int holders = 0;
    for (char page[PAGE_BYTES]; fread(page, sizeof page, 1, file) == 1;) {
        bool holds = memmem(page, sizeof page, secret, 16) != NULL;
        assert_false(holds && page[0] == PAGE_OF_ROWS);
        holders += holds;
    }
    assert_int_equal(fclose(file), 0);
    assert_true(holders > 1000);
}

STORE_TEST(a_launch_document_goes_with_the_last_of_its_tasks)
{
    store_put_launch(self->store, 1, json_true());
    for (int id = 1; id <= 2; id++) {
        stored_job job = plain_job(id, 0);
        job.launch = 1;
        store_put_job(self->store, &job);
    }
    store_remove_job(self->store, 1);
    assert_true(has_launch(self, 1));
    store_remove_job(self->store, 2);
    assert_false(has_launch(self, 1));
    state_commit(self);
    state_reopen(self);
    assert_int_equal(store_last_job_id(self->store), 2);
}

STORE_TEST(drains_and_facts_are_replaced_and_removed)
{
    store_put_drain(self->store, &(stored_drain){"a", NONE, 0, 1, false, "fan"});
    store_put_drain(self->store, &(stored_drain){"b", NONE, 0, 2, false, "disk"});
    store_put_drain(self->store, &(stored_drain){"a", NONE, 0, 3, true, "fire"});
    store_put_drain(self->store, &(stored_drain){"b", 1, 4, 5, false, "dust"});
    store_remove_drain(self->store, &(stored_drain){"b", .gpu = NONE});
    store_put_fact(self->store, "kept", "old");
    store_put_fact(self->store, "kept", "new");
    store_put_fact(self->store, "gone", "soon");
    store_put_fact(self->store, "gone", NULL);
    state_commit(self);
    state_reopen(self);
    text read = {0};
    char *value = NULL;
    error err;
    assert_true(store_each_drain(self->store, print_drain, &read, &err));
    assert_printed(&read, "a:-1 0-3 1 fire,b:1 4-5 0 dust,");
    assert_true(store_get_fact(self->store, "kept", &value, &err));
    assert_string_equal(value, "new");
    free(value);
    assert_true(store_get_fact(self->store, "gone", &value, &err));
    assert_null(value);
}

STORE_TEST(what_was_not_committed_is_gone_even_if_it_was_read)
{
    stored_job job = plain_job(1, 0);
    store_put_job(self->store, &job);
    assert_jobs(self, (job_filter){0}, "1");
    state_reopen(self);
    assert_jobs(self, (job_filter){0}, "");
}

static bool cancel_job(void *context, const stored_job *job)
{
    state_folder *self = context;
    stored_job changed = *job;
    changed.ended = 1;
    store_put_job(self->store, &changed);
    assert_jobs(self, (job_filter){.ended = true, .newest = 1}, job->id == 1 ? "1" : "2");
    return true;
}

STORE_TEST(a_visitor_may_read_and_write)
{
    for (int id = 1; id <= 2; id++) {
        stored_job job = plain_job(id, 0);
        store_put_job(self->store, &job);
    }
    error err;
    assert_true(store_each_job(self->store, (job_filter){.live = true}, cancel_job, self, &err));
    state_commit(self);
    assert_jobs(self, (job_filter){.live = true}, "");
}

STORE_TEST(only_the_owner_can_read_the_files)
{
    const char *names[] = {"mete.db", "mete.db-wal", "mete.acknowledged"};
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < COUNT_OF(names); i++) {
            struct stat status;
            assert_int_equal(stat(state_file(self, names[i]), &status), 0);
            assert_int_equal(status.st_mode & 0777, 0600);
            assert_int_equal(chmod(state_file(self, names[i]), 0644), 0);
        }
        state_reopen(self);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_STORE(a_job_keeps_every_field_and_its_request_through_updates),
        WITH_STORE(a_run_keeps_every_field_and_outlives_updates_of_its_job),
        WITH_STORE(runs_are_found_by_their_end),
        WITH_STORE(jobs_are_filtered),
        WITH_STORE(no_environment_lies_in_a_page_of_rows),
        WITH_STORE(a_launch_document_goes_with_the_last_of_its_tasks),
        WITH_STORE(drains_and_facts_are_replaced_and_removed),
        WITH_STORE(what_was_not_committed_is_gone_even_if_it_was_read),
        WITH_STORE(a_visitor_may_read_and_write),
        WITH_STORE(only_the_owner_can_read_the_files),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
