/* Daily totals against a count made hour by hour, and what pruning keeps. */

#include "base/text.h"
#include "support/cluster_text.h"
#include "support/seeds.h"
#include "support/state_folder.h"

#define FIRST_DAY (20000 * DAY)

enum { HOURS = 96, ACCOUNTS = 2, SHARES_CHANGE = 31 };

static const char *const account_names[ACCOUNTS] = {"a", "b"};

static void put_shares(state_folder *self, const char *accounts, instant now)
{
    text content = {0};
    text_printf(&content, "nodes: [{names: n, gpus: 8}]\naccounts: %s\n", accounts);
    cluster *site = cluster_from_text(text_string(&content), NULL);
    accounts_settle(&site->accounts);
    store_put_shares(self->store, site, now);
    cluster_destroy(site);
    text_free(&content);
}

static void tidy(state_folder *self, duration window, instant now)
{
    instant again = now + 1;
    for (int calls = 0; again == now + 1; calls++) {
        assert_true(calls < 1000);
        again = store_tidy(self->store, window, now);
    }
    assert_int_equal(again, now - now % HOUR + HOUR);
}

/* GPUs, by account and hour. Checking a day takes its hours out again. */
typedef struct {
    int demand[ACCOUNTS][HOURS], allocated[ACCOUNTS][HOURS], unallocated[ACCOUNTS][HOURS];
    int starts[ACCOUNTS][HOURS], waits[ACCOUNTS][HOURS];
    int wanted[ACCOUNTS][HOURS]; /* by allocated jobs or not */
} hourly;

static instant at_hour(int hour)
{
    return hour < HOURS ? FIRST_DAY + hour * HOUR : NEVER;
}

static void add_hours(int *hours, int from, int until, int gpus)
{
    for (int hour = from; hour < until && hour < HOURS; hour++)
        hours[hour] += gpus;
}

static void add_demand(hourly *truth, const stored_job *job, int from, int until)
{
    int payer = job->account[0] - 'a';
    add_hours(truth->wanted[payer], from, until, (int)job->gpus);
    add_hours(truth->demand[payer], from, until, job->unallocated ? 0 : (int)job->gpus);
}

static void choose_terms(stored_job *job, random_stream *dice)
{
    job->account = account_names[random_between(dice, 0, ACCOUNTS - 1)];
    job->gpus = random_between(dice, 1, 4);
    job->unallocated = one_in(dice, 4);
}

/* A job that waits and runs in turn, and may be doing either when it ends or time is up. */
static void invent_job(state_folder *self, hourly *truth, random_stream *dice, int id)
{
    int submitted = random_between(dice, 0, HOURS - 1);
    stored_job job = plain_job(id, at_hour(submitted));
    choose_terms(&job, dice);
    int hour = submitted;
    for (int turn = 0, turns = random_between(dice, 1, 5); turn < turns && hour < HOURS; turn++) {
        int until = hour + random_between(dice, 0, 20);
        int payer = job.account[0] - 'a';
        add_demand(truth, &job, hour, until);
        if (turn % 2 == 0 && until < HOURS && one_in(dice, 3)) { /* changed as its wait ends */
            store_put_job(self->store, &job);
            choose_terms(&job, dice);
            store_divide_wait(self->store, &job, at_hour(until));
        }
        if (turn == 1) {
            job.started = at_hour(hour);
            truth->starts[payer][hour]++;
            truth->waits[payer][hour] += hour - submitted;
        }
        if (turn % 2) {
            stored_run run = {store_last_run_id(self->store) + 1,
                              id,
                              job.user,
                              job.account,
                              .gpus = job.gpus,
                              .weight = (int64_t)job.gpus * 500,
                              .unallocated = job.unallocated,
                              .waiting_since = job.waiting_since,
                              .start = at_hour(hour),
                              .end = at_hour(until)};
            run.details = job.unallocated ? NULL : json_pack("{si}", "gpu_utilization", 25);
            store_put_run(self->store, &run);
            json_decref(run.details);
            add_hours((job.unallocated ? truth->unallocated : truth->allocated)[payer], hour, until,
                      (int)job.gpus);
        }
        if (turn % 2 == 0 && until < HOURS && one_in(dice, 3)) { /* held, and released at once */
            store_put_job(self->store, &job);
            store_interrupt_wait(self->store, id, at_hour(until));
            job.waiting_since = at_hour(until);
        }
        hour = until;
    }
    job.ended = at_hour(hour);
    store_put_job(self->store, &job);
}

static int64_t take_day(int *hours, instant day)
{
    int64_t sum = 0;
    for (int64_t hour = (day - FIRST_DAY) / HOUR, left = 24; left > 0; hour++, left--) {
        sum += hours[hour];
        hours[hour] = 0;
    }
    return sum;
}

static bool check_due(void *context, const daily_due *due)
{
    hourly *truth = context;
    int payer = due->account[0] - 'a';
    int64_t owed = 0;
    int64_t delivered = 0;
    for (int64_t hour = (due->day - FIRST_DAY) / HOUR, left = 24; left > 0; hour++, left--) {
        int share = hour < SHARES_CHANGE ? 4 : 2 + 4 * payer;
        owed += share < truth->demand[payer][hour] ? share : truth->demand[payer][hour];
        delivered += truth->allocated[payer][hour];
    }
    take_day(truth->demand[payer], due->day);
    assert_int_equal(due->owed_time, owed * HOUR);
    assert_int_equal(due->delivered_time, delivered * HOUR);
    return true;
}

static bool check_total(void *context, const daily_total *total)
{
    hourly *truth = context;
    int payer = total->account[0] - 'a';
    int64_t allocated = take_day(truth->allocated[payer], total->day) * HOUR;
    int64_t unallocated = take_day(truth->unallocated[payer], total->day) * HOUR;
    assert_int_equal(total->gpu_time, allocated + unallocated);
    assert_int_equal(total->wanted_time, take_day(truth->wanted[payer], total->day) * HOUR);
    assert_int_equal(total->measured_time, allocated);
    assert_int_equal(total->busy_time, allocated / 4);
    assert_int_equal(total->allocated_time, allocated * 500);
    assert_int_equal(total->unallocated_time, unallocated * 500);
    assert_int_equal(total->jobs_started, take_day(truth->starts[payer], total->day));
    assert_int_equal(total->total_wait, take_day(truth->waits[payer], total->day) * HOUR);
    return true;
}

SEEDED_TEST(totals_and_dues_match_a_count_by_the_hour, 20)
{
    void *fixture = NULL;
    state_set_up(&fixture);
    state_folder *self = fixture;
    hourly truth = {0};
    put_shares(self, "{a: {share: 1}, b: {share: 1}}", FIRST_DAY - WEEK);
    put_shares(self, "{a: {share: 1}, b: {share: 3}}", at_hour(SHARES_CHANGE));
    for (int id = 1, jobs = random_between(dice, 1, 30); id <= jobs; id++)
        invent_job(self, &truth, dice, id);
    tidy(self, WEEK, FIRST_DAY + HOURS * HOUR);
    error err;
    assert_true(store_each_due(self->store, 0, check_due, &truth, &err));
    assert_true(store_each_total(self->store, 0, check_total, &truth, &err));
    assert_memory_equal(&truth, &(hourly){0}, sizeof truth);
    state_tear_down(&fixture);
}

static void put_ended_job(state_folder *self, int id, duration wait, instant end)
{
    stored_job job = plain_job(id, end - HOUR - wait);
    job.started = end - HOUR;
    job.ended = end;
    job.launch = id;
    store_put_job(self->store, &job);
    store_put_launch(self->store, id, json_true());
    store_put_run(self->store,
                  &(stored_run){id, id, "ann", "lab", .gpus = 1, .start = end - HOUR, .end = end});
}

static bool print_total(void *into, const daily_total *total)
{
    /* The live job wants its GPUs on every day. */
    if (total->gpu_time == 0)
        return true;
    char *waits = json_dumps(total->waits, JSON_COMPACT);
    text_printf(into, "%ldh %lds for %s %s;", (long)(total->gpu_time / HOUR),
                (long)(total->longest_wait / SECOND), total->longest_job, waits);
    free(waits);
    return true;
}

static bool print_share(void *into, const past_share *share)
{
    text_printf(into, "%ld %s %g of %d;", (long)share->since, share->account, share->fraction,
                share->gpus);
    return true;
}

static bool count_run(void *count, const stored_run *run)
{
    (void)run;
    return ++*(int *)count;
}

static bool count_event(void *count, int64_t number, instant at, const char *kind, json_t *content)
{
    (void)number, (void)at, (void)kind, (void)content;
    return ++*(int *)count;
}

static void assert_kept(state_folder *self, const char *jobs, int runs, int events)
{
    int counts[2] = {0};
    error err;
    assert_jobs(self, (job_filter){0}, jobs);
    assert_true(store_each_run_since(self->store, 0, count_run, &counts[0], &err));
    assert_true(store_each_event(self->store, count_event, &counts[1], &err));
    assert_int_equal(counts[0], runs);
    assert_int_equal(counts[1], events);
}

STORE_TEST(pruning_spares_live_jobs_the_window_and_the_totals)
{
    instant end = FIRST_DAY + 12 * HOUR;
    stored_job live = plain_job(1, FIRST_DAY);
    store_put_job(self->store, &live);
    put_ended_job(self, 2, 7 * SECOND, end);
    put_ended_job(self, 3, 1299 * SECOND, end);
    put_ended_job(self, 4, 1201 * SECOND, end + 1);
    store_put_run(self->store, &(stored_run){.id = 5, .start = FIRST_DAY, .end = end});
    for (int i = 0; i < 1200; i++)
        store_add_event(self->store, end, "old", NULL);
    tidy(self, WEEK, end + KEEP_EVENTS);
    assert_kept(self, "1 2 3 4", 4, 1200);
    tidy(self, KEEP_JOBS + DAY, end + KEEP_JOBS + 1);
    assert_kept(self, "1 2 3 4", 4, 0);
    tidy(self, WEEK, end + KEEP_JOBS + 1);
    assert_kept(self, "1 4", 1, 0);
    tidy(self, WEEK, end + KEEP_JOBS + DAY);
    state_reopen(self);
    assert_kept(self, "1", 0, 0);
    assert_int_equal(store_last_job_id(self->store), 4);

    json_t *launch = NULL;
    text totals = {0};
    error err;
    assert_true(store_get_launch(self->store, 4, &launch, &err));
    assert_null(launch);
    assert_true(store_each_total(self->store, 0, print_total, &totals, &err));
    assert_string_equal(text_string(&totals), "3h 1299s for 3 [[1200,2],[7,1]];");
    text_free(&totals);
}

STORE_TEST(a_gap_adds_nothing_to_an_age)
{
    instant end = FIRST_DAY + 12 * HOUR;
    instant later = end + 365 * DAY;
    put_ended_job(self, 1, 0, end);
    store_add_event(self->store, end, "old", NULL);
    store_put_gap(self->store, &(time_gap){.until = later, .length = later - end});
    tidy(self, WEEK, later + KEEP_EVENTS);
    assert_kept(self, "1", 1, 1);
    tidy(self, WEEK, later + KEEP_JOBS + 1);
    assert_kept(self, "", 0, 0);
}

STORE_TEST(events_dated_in_the_future_go_with_those_after_them)
{
    for (int i = 0; i < 1200; i++)
        store_add_event(self->store, FIRST_DAY + 365 * DAY, "ahead", NULL);
    store_add_event(self->store, FIRST_DAY, "right", NULL);
    tidy(self, WEEK, FIRST_DAY + KEEP_EVENTS);
    assert_kept(self, "", 0, 1201);
    tidy(self, WEEK, FIRST_DAY + KEEP_EVENTS + 1);
    assert_kept(self, "", 0, 0);
}

static bool print_day(void *into, const daily_total *total)
{
    text_printf(into, "day %ld: %ldh;", (long)((total->day - FIRST_DAY) / DAY),
                (long)(total->gpu_time / HOUR));
    return true;
}

STORE_TEST(a_shift_moves_the_totals_of_pruned_days_and_sums_the_others_again)
{
    put_ended_job(self, 1, 0, FIRST_DAY + 12 * HOUR);
    put_ended_job(self, 2, 0, FIRST_DAY + DAY + 12 * HOUR);
    put_ended_job(self, 3, 0, FIRST_DAY + 100 * DAY + 23 * HOUR);
    instant now = FIRST_DAY + 102 * DAY;
    tidy(self, WEEK, now);
    time_shift shift = {.from = 1, .by = DAY + 2 * HOUR};
    store_shift_times(self->store, shift, now + shift.by);
    tidy(self, WEEK, now + shift.by);
    text days = {0};
    error err;
    assert_true(store_each_total(self->store, 0, print_day, &days, &err));
    assert_string_equal(text_string(&days), "day 1: 1h;day 2: 1h;day 102: 1h;");
    text_free(&days);
}

STORE_TEST(shares_are_recorded_when_they_change)
{
    put_shares(self, "{a: {share: 1}, b: {share: 1}}", 1);
    put_shares(self, "{a: {share: 2}, b: {share: 2}}", 2);
    put_shares(self, "{a: {share: 1}, c: {share: 1}}", 3);
    put_shares(self, "{a: {share: 1}, c: {share: 1}}", 4);
    tidy(self, WEEK, FIRST_DAY);
    text shares = {0};
    error err;
    assert_true(store_each_share(self->store, print_share, &shares, &err));
    assert_string_equal(text_string(&shares),
                        "1  1 of 8;1 a 0.5 of 8;1 b 0.5 of 8;3 b 0 of 8;3 c 0.5 of 8;");
    text_free(&shares);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        seeded_test(totals_and_dues_match_a_count_by_the_hour),
        WITH_STORE(pruning_spares_live_jobs_the_window_and_the_totals),
        WITH_STORE(a_gap_adds_nothing_to_an_age),
        WITH_STORE(events_dated_in_the_future_go_with_those_after_them),
        WITH_STORE(a_shift_moves_the_totals_of_pruned_days_and_sums_the_others_again),
        WITH_STORE(shares_are_recorded_when_they_change),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
