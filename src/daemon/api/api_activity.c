/* GET /v1/activity: the GPUs held and waited for over the last day, as means of five minutes. It is
 * worked out from the stored runs, so an idle daemon keeps no samples and a restart loses none. */
#include "base/arithmetic.h"
#include "daemon/api/past_report.h"
#include "daemon/api/state.h"
#include "daemon/jobs/live_job.h"
#include "formats/io/json_values.h"

#define STEP (5 * MINUTE)

/* It reads a day of runs, so several dashboards share one answer. */
#define FRESH_FOR (2 * SECOND)

enum { STEPS = DAY / STEP };

typedef struct {
    double gpu_time[STEPS];
} gpu_series;

typedef struct {
    instant from, until; /* the last step is still going */
    gpu_series held, waiting;
    name_table paths;
    ARRAY(gpu_series) accounts;
} activity_sums;

static void add_period(const activity_sums *self, gpu_series *to, instant from, instant until,
                       double gpus)
{
    from = max_i64(from, self->from);
    until = min_i64(until, self->until);
    while (from < until) {
        int64_t step = (from - self->from) / STEP;
        instant next = min_i64(until, self->from + (step + 1) * STEP);
        to->gpu_time[step] += (double)(next - from) * gpus;
        from = next;
    }
}

static bool add_run(void *context, const stored_run *row)
{
    activity_sums *self = context;
    add_period(self, &self->held, row->start, row->end, row->gpus);
    if (row->end == row->start || !row->account)
        return true;
    name_id payer = names_add(&self->paths, row->account);
    if (payer == self->accounts.count)
        ARRAY_PUSH(&self->accounts, (gpu_series){{0}});
    add_period(self, &self->accounts.items[payer], row->start, row->end, row->gpus);
    add_period(self, &self->waiting, row->waiting_since, row->start, row->gpus);
    return true;
}

static json_t *means_of(const activity_sums *self, const gpu_series *which)
{
    json_t *means = json_array();
    for (int step = 0; step < STEPS; step++) {
        duration length = min_i64(STEP, self->until - (self->from + step * STEP));
        json_array_append_new(means, json_of_number(which->gpu_time[step] / (double)length, 3));
    }
    return means;
}

static json_t *describe(const activity_sums *self)
{
    json_t *times = json_array();
    for (int step = 0; step < STEPS; step++)
        json_array_append_new(times, json_of_seconds(self->from + step * STEP));
    json_t *accounts = json_object();
    for (name_id id = 0; id < self->accounts.count; id++)
        json_object_set_new(accounts, names_get(&self->paths, id),
                            means_of(self, &self->accounts.items[id]));
    return json_pack("{so so so so so}", "step", json_of_seconds(STEP), "times", times, "held_gpus",
                     means_of(self, &self->held), "waiting_gpus", means_of(self, &self->waiting),
                     "accounts", accounts);
}

/* The domains over the same day, or since the daemon first ran if that is later. */
static void add_targets(server *self, instant from, json_t *activity)
{
    json_t *report = past_report_since(self, (grouping){.owner = BY_DOMAIN}, from);
    json_object_set(activity, "targets", json_object_get(report, "targets"));
    json_decref(report);
}

json_t *activity_document(server *self)
{
    instant now = self->clock.now;
    struct api *api = self->api;
    if (api->activity_generation == scheduler_generation(self) &&
        now < api->activity_made + FRESH_FOR)
        return json_incref(api->activity);
    activity_sums sums = {.from = divide_up(now, STEP) * STEP - DAY, .until = now};
    error err;
    if (!store_each_run_since(self->records, sums.from, add_run, &sums, &err))
        server_log(self, "%s", err.message);
    for (const live_job *job = live_jobs_first(self); job; job = job->hh.next)
        if (job->state == STATE_PENDING)
            add_period(&sums, &sums.waiting, job->waiting_since, now, batch_gpus(job->batch));
    json_decref(api->activity);
    api->activity = describe(&sums);
    if (self->site->accounts.domains > 0)
        add_targets(self, sums.from, api->activity);
    api->activity_made = now;
    api->activity_generation = scheduler_generation(self);
    names_free(&sums.paths);
    ARRAY_FREE(&sums.accounts);
    return json_incref(api->activity);
}
