/* GET /v1/plan: the coming day as the scheduler means to spend it, under the keys of `mete plan`.
 */
#include <math.h>

#include "base/arithmetic.h"
#include "daemon/api/day_scores.h"
#include "daemon/api/state.h"
#include "daemon/jobs/live_job.h"
#include "formats/io/json_values.h"

enum { DECIMALS = 4, MAX_LEFT_OUT_LISTED = 1000 };

static json_t *scores_json(const coming_day *day, const char *rules, day_score got, double bound)
{
    double capacity = day->site->gpus * (double)(day->plan.until - day->plan.from) / DAY_STEP;
    double size = fmax(fabs(bound), fabs(got.value));
    return json_pack(
        "{ss so so si si sI sI so}", "policy", rules, "value", json_of_number(got.value, DECIMALS),
        "utilization", json_of_number(capacity > 0 ? fmin(got.useful / capacity, 1) : 0, DECIMALS),
        "jobs_finished", got.jobs_finished, "jobs_left_out", got.jobs_left_out, "unmet_demand",
        (json_int_t)llround(got.unmet), "held_idle", (json_int_t)llround(got.held_idle), "gap",
        json_of_number(size > 0 ? (bound - got.value) / size : 0, DECIMALS));
}

static json_t *services_json(const coming_day *day, day_score *total)
{
    json_t *all = json_array();
    for (int index = 0; index < day->site->services.count; index++) {
        int_array held = {0};
        day_score got = day_score_service(day, index, &held);
        day_score_add(total, got);
        json_t *gpus = json_array();
        ARRAY_EACH (each, &held)
            json_array_append_new(gpus, json_integer(*each));
        json_array_append_new(all,
                              json_pack("{so sI sI sI so so}", "name",
                                        json_of_text(day->site->services.items[index].name),
                                        "served", (json_int_t)llround(got.useful), "unmet_demand",
                                        (json_int_t)llround(got.unmet), "held_idle",
                                        (json_int_t)llround(got.held_idle), "value",
                                        json_of_number(got.value, DECIMALS), "gpus", gpus));
        ARRAY_FREE(&held);
    }
    return all;
}

static json_t *job_json(const server *self, job_id slot)
{
    const live_job *job = scheduler_slot_holder(self, slot);
    const char *name = job->batch->asked.name;
    job_id_text label = live_job_label(job);
    return json_pack("{so sI ss so so si}", "name", json_of_text(*name ? name : label.string), "id",
                     (json_int_t)job->id, "label", label.string, "user",
                     json_of_text(batch_user(self, job->batch)), "account",
                     json_of_text(job->batch->account_path), "priority",
                     job_granted(job)->priority);
}

static json_t *run_json(const server *self, const coming_day *day, const planned_run *which)
{
    const live_job *job = scheduler_slot_holder(self, which->job);
    json_t *entry = job_json(self, which->job);
    duration from = max_i64(which->from - day->plan.from, 0);
    duration until = min_i64(which->until, day->plan.until) - day->plan.from;
    json_object_update_new(
        entry, json_pack("{si si si so so so sb sb}", "start", (int)(from / DAY_STEP), "end",
                         (int)divide_up(max_i64(until, 1), DAY_STEP), "gpus", which->gpus, "value",
                         json_of_number(day_score_run(day, *which).value, DECIMALS), "from",
                         json_of_seconds(which->from), "until", json_of_seconds(which->until),
                         "running", which - day->plan.runs.items < day->plan.running, "predicted",
                         job_granted(job)->time_limit == FOREVER));
    return entry;
}

static json_t *left_out_json(const server *self, const coming_day *day, const planned_work *which)
{
    const char *cause = "other_jobs";
    const char *reason = "its room goes to other jobs";
    wait_reason obstacle = scheduler_why(self, which->job);
    if (which->ready >= day->plan.until) {
        cause = "arrives_too_late";
        reason = "its begin time is later";
    } else if (obstacle == WAIT_SERVICE || obstacle == WAIT_NO_ROOM_BESIDE_SERVICES) {
        cause = "services";
        reason = wait_reason_phrase(obstacle);
    } else if (obstacle == WAIT_NODES_DOWN || obstacle == WAIT_MAINTENANCE) {
        cause = "nodes";
        reason = wait_reason_phrase(obstacle);
    }
    json_t *entry = job_json(self, which->job);
    json_object_update_new(entry, json_pack("{ss ss}", "cause", cause, "reason", reason));
    return entry;
}

/* Fills both lists. A job that is to be preempted has an entry for each run.
 */
static day_score list_jobs(const server *self, const coming_day *day, json_t *jobs,
                           json_t *left_out)
{
    day_score total = {0};
    bool *has_run = memory_zeroed((size_t)scheduler_spare_slot(self) + 1, sizeof *has_run);
    ARRAY_EACH (each, &day->plan.runs) {
        if (each->service != NONE)
            continue;
        day_score got = day_score_run(day, *each);
        got.jobs_finished &= !each->stopped;
        day_score_add(&total, got);
        has_run[each->job] = true;
        json_array_append_new(jobs, run_json(self, day, each));
    }
    ARRAY_EACH (each, &day->plan.work)
        if (!has_run[each->job] && ++total.jobs_left_out <= MAX_LEFT_OUT_LISTED)
            json_array_append_new(left_out, left_out_json(self, day, each));
    free(has_run);
    return total;
}

json_t *plan_document(server *self)
{
    const core *scheduler = scheduler_core(self);
    coming_day day = {self->site, scheduler, .plan = core_day_plan(scheduler, self->clock.now)};
    day.steps = (int)divide_up(max_i64(day.plan.until - day.plan.from, 1), DAY_STEP);
    json_t *jobs = json_array();
    json_t *left_out = json_array();
    day_score total = list_jobs(self, &day, jobs, left_out);
    json_t *services = services_json(&day, &total);
    day_score fifo = day_score_fifo(&day);
    /* A job with a range may be planned to do more than its predicted length stands for. */
    double bound = fmax(day_upper_bound(&day), fmax(total.value, fifo.value));
    json_t *document = scores_json(&day, policy_name(POLICY_METE), total, bound);
    json_object_update_new(
        document,
        json_pack("{so so so so so si si so so so}", "upper_bound", json_of_number(bound, DECIMALS),
                  "fifo", scores_json(&day, policy_name(POLICY_FIFO), fifo, bound), "from",
                  json_of_seconds(day.plan.from), "until", json_of_seconds(day.plan.until), "step",
                  json_of_seconds(DAY_STEP), "steps", day.steps, "gpus", self->site->gpus,
                  "services", services, "jobs", jobs, "left_out", left_out));
    day_plan_free(&day.plan);
    return document;
}

void api_plan(http_request *request, void *context)
{
    http_reply_json(request, STATUS_OK, plan_document(server_wake(context)));
}
