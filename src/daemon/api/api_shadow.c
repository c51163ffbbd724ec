/* GET /v1/shadow: what mete would have done while it only watched, beside what was done.
 *
 * Each dry run starts afresh from what the engine did, so dry runs do not add up to a schedule.
 * The runs that were watched are therefore replayed. That changes the site, which is safe only
 * because a worker does it. */
#include <inttypes.h>

#include "base/arithmetic.h"
#include "base/match.h"
#include "base/notation/quantity.h"
#include "daemon/api/state.h"
#include "daemon/jobs/live_job.h"
#include "daemon/sync/sync.h"
#include "formats/io/json_values.h"
#include "replay/simulation.h"
#include "report/replay/replay_outputs.h"

typedef struct {
    server *daemon;
    instant from, until; /* whole seconds */
    workload *history;
    const stored_job *job; /* whose runs are being read */
    int unpaid;
    error *err;
    bool failed;
} watched;

static instant whole_seconds_down(instant when)
{
    return when - when % SECOND;
}

/* Adds one stay of the present job. It counts from when nothing barred it, so that a hold or a
 * dependency is neither side's wait. A start after the end counts as one at the end. */
static void add_stay(watched *self, instant ready, instant start, duration length, int gpus)
{
    const stored_job *row = self->job;
    cluster *site = self->daemon->site;
    /* An engine may drop the fraction of a second, which would bring a later job inside. */
    if (whole_seconds_up(ready) >= self->until)
        return;
    if (permissions_recall_account(&site->accounts, row->account, row->user) == NONE) {
        self->unpaid++;
        return;
    }
    job_spec asked = request_spec(row->request);
    if (asked.most_gpus > asked.gpus) {
        asked.nodes = gpus == asked.gpus ? asked.nodes : 0;
        asked.gpus = asked.most_gpus = gpus;
        asked.elastic = false;
    }
    /* A job of a partition that mete does not manage still took its GPUs. */
    if (cluster_leading_partition(site, asked.constraints.partitions) == NONE)
        asked.constraints.partitions = "";
    char id[24];
    workload_job job = workload_blank_job();
    job.id =
        workload_keep_text(self->history, id, (size_t)snprintf(id, sizeof id, "%" PRId64, row->id));
    job.submit = whole_seconds_down(ready);
    job.start = whole_seconds_down(min_i64(start, self->until));
    job.run_time = whole_seconds_up(max_i64(1, length));
    job.user = names_add(&self->history->users, row->user);
    char *payer = account_path_as_named(row->account);
    asked.account = payer;
    workload_set_full_spec(self->history, &job, asked);
    free(payer);
    ARRAY_PUSH(&self->history->jobs, job);
}

/* A job that has not ended is taken to run for its limit, as far as that can matter. */
static duration supposed_length(const watched *self, instant ready)
{
    return min_i64(request_spec(self->job->request).time_limit,
                   self->until - whole_seconds_down(ready));
}

static bool add_run(void *context, const stored_run *run)
{
    watched *self = context;
    instant ready = min_i64(run->waiting_since, run->start);
    instant end = min_i64(run->end, self->daemon->clock.now);
    duration length = whole_seconds_down(end) - whole_seconds_down(run->start);
    if (run->end == NEVER)
        length = max_i64(length, supposed_length(self, ready));
    if (end > self->from && !(run->outcome && same_word(run->outcome, NEVER_BEGAN)))
        add_stay(self, ready, run->start, length, (int)ceil(run->gpus));
    return true;
}

static bool add_job(void *context, const stored_job *row)
{
    watched *self = context;
    self->job = row;
    self->failed = !store_each_run_of(self->daemon->records, row->id, add_run, self, self->err);
    instant ready = row->waiting_since;
    if (same_word(row->state, state_name(STATE_PENDING)) && ready < self->until)
        add_stay(self, ready, NEVER, supposed_length(self, ready), (int)ceil(row->gpus));
    return !self->failed;
}

/* Nothing starts after the end, as nothing is known to have done in what was recorded. */
static const pass_result *pass_until_the_end(void *context, core *scheduler, instant now)
{
    static const pass_result nothing = {.next_pass = NEVER};
    return now < ((const watched *)context)->until ? core_pass(scheduler, now) : &nothing;
}

/* A job that is left waiting counts until its schedule's last end, so each must stop on time. */
static void add_policy(watched *self, comparison *results, const admission *jobs, policy rules)
{
    simulation_options options = {rules, .context = self, .pass = pass_until_the_end};
    schedule plan = simulate(results->setting, jobs, options);
    ARRAY_EACH (row, &plan.stretches)
        if (row->end > self->until) {
            row->end = self->until;
            row->outcome = OUTCOME_COMPLETED;
        }
    comparison_add(results, policy_name(rules), plan);
}

static void state_assumptions(const watched *self, experiment *setting)
{
    notes *said = &setting->assumptions;
    notes_free(said);
    notes_add(said, "The replay has every node in service, and no past use. A job that has not "
                    "ended is taken to run for its time limit. A wait counts from when nothing "
                    "barred the job, and no further than the period.");
    int64_t left_out = self->unpaid + setting->history->skipped[SKIP_NEVER_FITS];
    if (left_out > 0)
        notes_add(said,
                  "Left out of both sides, since the cluster file has no room or no account for "
                  "them: %s.",
                  number_counted(left_out, "job").string);
}

/* Uses up the history and the site. */
static json_t *compare(watched *self, error *err)
{
    cluster *site = self->daemon->site;
    /* Neither had a say in what the engine did. */
    site->outages.count = 0;
    free(site->submit_filter.source);
    site->submit_filter.source = NULL;
    adjustments scored = NO_ADJUSTMENTS;
    scored.from = self->from;
    scored.to = self->until;
    notes unwanted = {0};
    admission jobs = {0};
    json_t *document = NULL;
    experiment *setting = experiment_create(site, self->history, scored, &unwanted, err);
    if (setting && admission_make(&jobs, setting, &unwanted, err)) {
        comparison results = {.setting = setting};
        comparison_add_recorded(&results);
        add_policy(self, &results, &jobs, POLICY_SLURM);
        add_policy(self, &results, &jobs, POLICY_METE);
        state_assumptions(self, setting);
        document = comparison_json(&results);
        comparison_free(&results);
    }
    admission_free(&jobs);
    experiment_destroy(setting);
    notes_free(&unwanted);
    return document;
}

/* Narrows the time of watching to what was asked for, and to what the store still has. */
static bool read_period(const http_request *request, watched *self, error *err)
{
    instant now = self->daemon->clock.now;
    instant from = 0;
    instant until = now;
    if (!api_read_time(request, "from", &from, err) || !api_read_time(request, "to", &until, err))
        return false;
    self->from = whole_seconds_down(max_i64(max_i64(self->from, from), now - KEEP_JOBS));
    self->until = whole_seconds_down(min_i64(min_i64(self->until, until), now));
    return true;
}

static http_status gather(const http_request *request, watched *self, error *err)
{
    if (!sync_shadow_period(self->daemon, &self->from, &self->until)) {
        error_set(err, "this daemon has never been in shadow mode; see `mete serve --shadow`");
        return STATUS_CONFLICT;
    }
    instant began = self->from;
    if (!read_period(request, self, err))
        return STATUS_BAD_REQUEST;
    if (self->from < self->until &&
        (!store_each_job_since(self->daemon->records, self->from, add_job, self, err) ||
         self->failed))
        return STATUS_INTERNAL_ERROR;
    if (self->history->jobs.count > 0)
        return STATUS_OK;
    error_set(
        err,
        "shadow mode began at %s, and has seen no job in the period; wait, or widen the period",
        date_label(began).string);
    return STATUS_CONFLICT;
}

void api_shadow(http_request *request, void *context)
{
    error err;
    watched self = {server_wake(context), .history = workload_create("shadow mode"), .err = &err};
    self.history->dated = true;
    self.history->format = "daemon";
    http_status status = gather(request, &self, &err);
    if (status != STATUS_OK) {
        http_reply_error(request, status, "%s", err.message);
        workload_destroy(self.history);
        return;
    }
    json_t *document = compare(&self, &err);
    if (document)
        http_reply_json(request, STATUS_OK, document);
    else
        http_reply_error(request, STATUS_CONFLICT, "%s", err.message);
}
