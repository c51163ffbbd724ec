/* The daemon's records of an engine's jobs. Each job is a batch of its own, even an array's task,
 * since its owner can change any one of them there. */
#include <string.h>

#include "daemon/jobs/admission.h"
#include "daemon/jobs/gates.h"
#include "daemon/jobs/live_job.h"
#include "daemon/loop/commits.h"
#include "daemon/sync/state.h"

/* The row of a job as the engine now has it. The caller frees its request and `*refusal`. */
static stored_job row_for(server *self, const snapshot_job *seen, char **refusal)
{
    json_t *terms = job_spec_to_json(seen->terms);
    job_spec asked = job_spec_from_json(terms);
    person who = {seen->uid, seen->gid, ""};
    snprintf(who.name, sizeof who.name, "%s", seen->user);
    text_make_printable(who.name);
    admission_result unwanted = {0};
    error why;
    account_id payer = admission_choose_account(self, &who, asked.account, &unwanted, &why);
    notes_free(&unwanted.warnings);
    *refusal = payer == NONE ? memory_copy_string(why.message) : NULL;
    grant granted = admission_grant(self, &who, &asked, payer == NONE ? ROOT_ACCOUNT : payer);
    granted.unmanaged = seen->role != ROLE_MANAGED;
    if (granted.unmanaged)
        granted.min_runtime = FOREVER;
    return (stored_job){
        .id = seen->id,
        .launch = seen->id,
        .array_id = seen->array_id,
        .array_index = seen->index,
        .user = seen->user,
        .account = payer == NONE ? asked.account : self->site->accounts.accounts.items[payer].path,
        .submitted = min_i64(self->clock.now, clock_from_wall(&self->clock, seen->submitted)),
        .started = NEVER,
        .waiting_since = NEVER,
        .restarts = seen->restarts,
        .request = request_pack(terms, &granted),
    };
}

static void store_whole(server *self, live_job *job)
{
    if (scheduler_core(self))
        admission_refit(self, job->batch);
    stored_job row = live_job_row(self, job);
    row.request = job->batch->request;
    store_put_job(self->records, &row);
    commit_soon(self);
}

static void change_terms(server *self, live_job *job, const stored_job *row)
{
    batch_set_request(job->batch, row->request, row->account);
    live_job_divide_wait(self, job);
    store_whole(self, job);
    gates_update(self, job);
    live_job_write(self, job);
}

live_job *sync_job(server *self, live_job *job, synced_job *known, const snapshot_job *seen)
{
    /* A run keeps the terms that it began under, whatever its owner writes in its comment. */
    uint64_t fingerprint = seen->fingerprint + 2 * (uint64_t)seen->role;
    if (job && (job->run || seen->terms_in_doubt || known->fingerprint == fingerprint))
        return job;
    char *refusal = NULL;
    stored_job row = row_for(self, seen, &refusal);
    if (!job) {
        job = live_job_add(self, batch_add(self, &row), &row);
        self->counters.submitted++;
        store_whole(self, job);
        gates_review_later(self, job->batch);
    } else if (!json_equal(row.request, job->batch->request) ||
               strcmp(row.account, job->batch->account_path) != 0) {
        change_terms(self, job, &row);
    }
    json_decref(row.request);
    free(known->refusal);
    known->refusal = refusal;
    known->fingerprint = fingerprint;
    return job;
}

void sync_barrier(server *self, live_job *job, synced_job *known, const snapshot_job *seen)
{
    batch *group = job->batch;
    job_barrier barrier = seen->barrier;
    if (!barrier.key && known->refusal)
        barrier = (job_barrier){"account", known->refusal};
    if (seen->admission != ADMIT_NEVER && known->withheld.key)
        barrier = known->withheld;
    bool is_new = !known->examined && job->restarts == 0;
    known->examined = true;
    /* It has been waiting since before mete first saw it. */
    if (is_new && !barrier.key && job->waiting_since == NEVER) {
        job->waiting_since = job->batch->submitted;
        live_job_write(self, job);
    }
    bool begins = barrier.key && strcmp(barrier.key, "begin") == 0 && seen->begin > 0;
    instant ends = begins ? clock_from_wall(&self->clock, seen->begin) : 0;
    if (barrier.key ? group->barrier && strcmp(group->barrier, barrier.phrase) == 0 &&
                          llabs(ends - group->barrier_ends) < SECOND
                    : !group->barrier && job->hold == HOLD_NONE)
        return;
    free(group->barrier);
    group->barrier = memory_copy_string(barrier.phrase);
    group->barrier_key = barrier.key;
    group->barrier_ends = ends;
    gates_set_hold(self, job,
                   seen->held_by_administrator ? HOLD_BY_ADMINISTRATOR
                   : seen->held_by_owner       ? HOLD_BY_OWNER
                                               : HOLD_NONE);
}

typedef struct {
    int restarts;
    bool known;
} end_search;

static bool check_end(void *context, const stored_job *row)
{
    end_search *search = context;
    search->known = row->ended != NEVER && row->restarts >= search->restarts;
    return false;
}

bool sync_knows_end(server *self, const snapshot_job *seen)
{
    end_search search = {seen->restarts, false};
    error unused;
    return !store_each_job(self->records, (job_filter){.id = seen->id}, check_end, &search,
                           &unused) ||
           search.known;
}

/* What its owner asked of mete, such as a segment, is no reason to let a job past the queue. */
static bool fits_nowhere(server *self, const batch *group)
{
    shape_request plain = group->needs;
    plain.rules = (block_rules){0};
    plain.elastic = false;
    plain.most_gpus = plain.gpus;
    error unused;
    return shapes_intern(scheduler_shapes(self), &plain, &unused) == NULL;
}

bool sync_explain(server *self, const live_job *job, snapshot_job *seen)
{
    const batch *group = job->batch;
    if (group->barrier) {
        seen->explanation = group->barrier;
        seen->stalled = !seen->barrier.key;
    } else if (!group->shape) {
        seen->explanation = group->unschedulable;
        seen->stalled = true;
        seen->unschedulable =
            !seen->terms_in_doubt && fits_nowhere(self, group) ? group->unschedulable : NULL;
    } else if (job->slot != NONE) {
        wait_reason reason = core_why(scheduler_core(self), job->slot);
        seen->explanation = reason == WAIT_NONE ? NULL : wait_reason_phrase(reason);
        seen->stalled = reason == WAIT_NODES_DOWN || reason == WAIT_MAINTENANCE ||
                        reason == WAIT_NO_ROOM_BESIDE_SERVICES;
        return !seen->stalled && reason != WAIT_CAP && reason != WAIT_BACKOFF;
    }
    return false;
}
