/* Turns a reading of Slurm into the snapshot that the daemon is given. */
#include <string.h>
#include <sys/wait.h>

#include "base/fingerprint.h"
#include "base/match.h"
#include "engines/slurm/cycle/state.h"
#include "engines/slurm/listings/records.h"
#include "engines/slurm/translate/new_accounts.h"
#include "engines/slurm/translate/site.h"

/* Task 3 of array 12 is 1000000120000003. Slurm's own ids have 32 bits, and its indexes 7 digits.
 */
#define FIRST_TASK_ID INT64_C(1000000000000000)
enum { TASK_SPAN = 10000000 };

/* Slurm's scheduler has looked at a released job by then. */
#define SCHEDULER_DELAY (3 * SECOND)

int64_t slurm_job_id(const slurm_row *row, int index)
{
    return row->array_id ? FIRST_TASK_ID + row->array_id * TASK_SPAN + index % TASK_SPAN : row->id;
}

run_end slurm_row_end(const slurm_row *row)
{
    int status = row->wait_status;
    if (WIFSIGNALED(status))
        return (run_end){RUN_EXITED, .exit_code = 128 + WTERMSIG(status),
                         .signal = WTERMSIG(status)};
    return (run_end){RUN_EXITED, .exit_code = WEXITSTATUS(status)};
}

static job_phase phase_of(slurm_state state)
{
    static const job_phase phases[] = {
        [SLURM_PENDING] = PHASE_WAITING,    [SLURM_RUNNING] = PHASE_RUNNING,
        [SLURM_COMPLETING] = PHASE_LEAVING, [SLURM_COMPLETED] = PHASE_COMPLETED,
        [SLURM_FAILED] = PHASE_FAILED,      [SLURM_CANCELLED] = PHASE_CANCELLED,
        [SLURM_TIMEOUT] = PHASE_TIMEOUT,    [SLURM_PREEMPTED] = PHASE_PREEMPTED,
        [SLURM_NODE_FAILED] = PHASE_LOST};
    return phases[state];
}

static job_role role_of(const job_record *record)
{
    if (!record->reading.partition)
        return ROLE_EXTERNAL;
    slurm_mark_kind mark = record->row->mark.kind;
    bool ran_as_slurms = mark == MARK_LEFT && record->row->state != SLURM_PENDING;
    return ran_as_slurms || (record->reading.unmodelled && mark < MARK_PINNED) ? ROLE_UNMANAGED
                                                                               : ROLE_MANAGED;
}

static bool awaits_a_completion(const slurm_view *view, const job_memo *memo)
{
    ARRAY_EACH (each, &view->nodes)
        if (each->completing && names_find(&memo->nodes, each->name) != NONE)
            return true;
    return false;
}

/* A job that Slurm cannot start keeps those behind it from starting too, so it is soon given up. */
static void check_start(slurm_engine *self, const job_record *record, job_memo *memo)
{
    const slurm_row *row = record->row;
    duration waited = time_since_boot() - memo->since;
    slurm_verdict verdict = slurm_verdict_on(row);
    /* Only the backfill scheduler, which is slow to come round, cuts a time limit to fit. */
    bool may_be_cut = record->memo->details.min_time && !same_word(row->reason, "Resources");
    bool denied =
        verdict == SLURM_UNDECIDED ? row->begin > self->now.wall + SCHEDULER_DELAY : !may_be_cut;
    error why;
    if (row->held)
        error_set(&why, "it was held again (%s)", row->reason);
    else if (waited > self->options.start_timeout ||
             (denied && waited > SCHEDULER_DELAY && !awaits_a_completion(&self->now, memo)))
        error_set(&why, "Slurm did not start it on the chosen nodes (%s)", row->reason);
    else
        return;
    slurm_refuse(memo, why.message);
    memo->had_turn = record->reading.approximate && verdict == SLURM_LACKS_ROOM;
    memo->unpinnable |= slurm_row_has_bad_constraints(row);
    if (verdict == SLURM_OBJECTS)
        slurm_objection_note(self, record, row->reason);
}

static snapshot_job describe_job(slurm_engine *self, const job_record *record, job_memo *memo,
                                 int index)
{
    const slurm_row *row = record->row;
    if (memo->step == STEP_REFUSED && slurm_fault_is_objection(memo->refusal))
        slurm_objection_note(self, record, NULL);
    else if (memo->step == STEP_REFUSED && slurm_fault_is_of_the_pin(memo->refusal))
        memo->unpinnable = true;
    if (memo->step == STEP_RELEASED && row->state == SLURM_PENDING)
        check_start(self, record, memo);
    if (memo->trial)
        slurm_trial_follow(self, record, memo);
    run_end end = slurm_row_end(row);
    bool waits = row->state == SLURM_PENDING;
    bool natively = row->held && !row->held_by_operator && row->mark.kind < MARK_WAITING &&
                    !slurm_row_has_bad_constraints(row);
    return (snapshot_job){
        .id = memo->id,
        .array_id = row->array_id,
        .index = index,
        .uid = (uid_t)row->uid,
        .gid = (gid_t)row->gid,
        .user = row->user,
        .terms = &record->reading.terms,
        .fingerprint = record->fingerprint,
        .terms_in_doubt = !waits || row->mark.kind >= MARK_PINNED,
        .role = role_of(record),
        .phase = phase_of(row->state),
        .held_by_owner = waits && (natively || slurm_row_held_by_owner(row, self->now.wall)),
        .held_by_administrator = waits && row->held_by_operator,
        .submitted = row->submitted,
        .begin = *row->dependency ? 0 : row->own_begin,
        .start = row->start,
        .end = row->end,
        .restarts = row->restarts,
        .nodes = *row->node_list ? row->nodes : 0,
        .exit_code = end.exit_code,
        .signal = end.signal,
        .stopped = memo->step == STEP_SIGNALLED || memo->maybe_signalled ||
                   (row->mark.kind == MARK_REQUEUE && memo->step != STEP_MISSED),
        .refusal = memo->step == STEP_REFUSED ? memo->refusal : NULL,
        .settled = memo->settled && row->state >= SLURM_COMPLETED,
    };
}

typedef struct {
    int64_t array_or_id;
    int index;
    job_record *record;
} listed_job;

static int compare_listed(const void *a, const void *b)
{
    const listed_job *left = a;
    const listed_job *right = b;
    int order = compare_i64(left->array_or_id, right->array_or_id);
    return order ? order : compare_i64(left->index, right->index);
}

uint64_t slurm_unschedulable_key(const slurm_engine *self, const job_record *record)
{
    return fingerprint_number(record->fingerprint, (int64_t)self->site_fingerprint);
}

/* Adds what earlier attempts have shown. */
static void read_record(slurm_engine *self, job_record *record)
{
    slurm_reading *reading = &record->reading;
    job_memo *memo = record->memo;
    slurm_record_read(self, record);
    record->fingerprint = job_spec_fingerprint(&reading->terms) | 1;
    reading->approximate |= memo->unpinnable;
    memo->had_turn &= record->row->state == SLURM_PENDING;
    if (reading->unmodelled)
        return;
    if (memo->had_turn) {
        reading->unmodelled = "it has had its turn, and only Slurm can choose its nodes";
    } else if (memo->unschedulable &&
               memo->unschedulable_key == slurm_unschedulable_key(self, record)) {
        reading->unmodelled = memo->unschedulable;
        reading->admission = ADMIT_IN_TURN;
    }
}

/* Limits are judged by all of a job's terms, so this comes last. */
static void loosen_unmanaged(slurm_view *view)
{
    for (int i = 0; i < view->sources.count; i++) {
        snapshot_job *job = &view->snapshot.jobs.items[i];
        if (job->role != ROLE_UNMANAGED)
            continue;
        slurm_terms_loosen(&view->sources.items[i].record->reading);
        job->fingerprint = job_spec_fingerprint(job->terms) | 1;
    }
}

/* Older releases count the tasks of --ntasks-per-gpu as if each node had one GPU, whenever the job
 * is changed. A job is read before mete first changes it, so its mark can keep the right count. */
static void protect_task_counts(slurm_engine *self)
{
    slurm_view *view = &self->now;
    if (view->format.release >= SLURM_WITH_STEADY_TASKS)
        return;
    for (int i = 0; i < view->rows.count; i++)
        view->rows.items[i].mark.keeps_tasks |= view->records.items[i].memo->details.tasks_by_gpu;
}

/* A controller that crashes forgets its last seconds, and so perhaps that a job was told to stop.
 */
static bool may_have_lost_its_mark(const slurm_engine *self, const slurm_row *row)
{
    return row->state != SLURM_PENDING && row->mark.kind >= MARK_PINNED &&
           row->start <= slurm_time(slurm_setting(&self->config, "BOOT_TIME"));
}

static void describe_jobs(slurm_engine *self)
{
    slurm_view *view = &self->now;
    ARRAY(listed_job) listed = {0};
    int_array indexes = {0};
    ARRAY_EACH (record, &view->records) {
        const slurm_row *row = record->row;
        job_memo *memo = record->memo;
        if (record->is_replica) {
            memo->cycle = self->cycle;
            continue;
        }
        read_record(self, record);
        indexes.count = 0;
        slurm_read_ranges(row->array_id ? row->tasks : "0", SLURM_MAX_TASKS, &indexes);
        ARRAY_EACH (index, &indexes)
            ARRAY_PUSH(&listed,
                       (listed_job){row->array_id ? row->array_id : row->id, *index, record});
    }
    ARRAY_SORT(&listed, compare_listed);
    ARRAY_RESERVE(&view->snapshot.jobs, listed.count);
    ARRAY_EACH (each, &listed) {
        int64_t id = slurm_job_id(each->record->row, each->index);
        job_memo *memo = each->record->memo->id == id ? each->record->memo : slurm_memo(self, id);
        /* Slurm lists a job twice for a moment when it changes its size. */
        if (memo->cycle == self->cycle)
            continue;
        if (memo->cycle == 0)
            memo->maybe_signalled = may_have_lost_its_mark(self, each->record->row);
        memo->cycle = self->cycle;
        ARRAY_PUSH(&view->snapshot.jobs, describe_job(self, each->record, memo, each->index));
        ARRAY_PUSH(&view->sources, (job_source){each->record, memo});
    }
    ARRAY_FREE(&indexes);
    ARRAY_FREE(&listed);
}

static const char *find_site_change(slurm_engine *self)
{
    uint64_t site = slurm_site_fingerprint(&self->now.nodes, &self->now.setup, self->topology);
    uint64_t accounts = self->follows_accounts && self->reading_limits
                            ? slurm_accounts_fingerprint(&self->limits, &self->file_accounts)
                            : self->accounts_fingerprint;
    const char *change = site != self->site_fingerprint           ? "nodes"
                         : accounts != self->accounts_fingerprint ? "accounts"
                                                                  : NULL;
    self->site_fingerprint = site;
    self->accounts_fingerprint = accounts;
    return change;
}

void slurm_snapshot_build(slurm_engine *self)
{
    slurm_view *view = &self->now;
    protect_task_counts(self);
    describe_jobs(self);
    slurm_barriers_find(self);
    loosen_unmanaged(view);
    ARRAY_EACH (each, &view->nodes)
        ARRAY_PUSH(&view->snapshot.nodes,
                   (snapshot_node){each->name, each->state, *each->reason ? each->reason : NULL});
    view->snapshot.site_change = find_site_change(self);
    view->snapshot.reading_seconds = self->last_reading_seconds;
    view->snapshot.own_seconds = self->last_own_seconds;
}
