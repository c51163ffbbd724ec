/* Finds why Slurm would not start a waiting job even if it were released.
 *
 * Limits and throttles let through only as many jobs, oldest first, as could all run together,
 * since one pass may start them all. One that cannot start at present takes no other's place. */
#include <inttypes.h>
#include <string.h>

#include "engines/slurm/cycle/state.h"
#include "engines/slurm/listings/dependency.h"
#include "engines/slurm/listings/records.h"

typedef struct {
    slurm_engine *owner;
    slurm_view *view;
    slurm_tally used, tasks, same_name, magnet_rooms;
    snapshot_job *het_leader; /* the first managed component of the last heterogeneous job */
    int64_t het_id;
    bool has_singletons;
    text scratch;
    const job_record *judged; /* the last record whose dependency does not differ by task */
    bool judgement;
    const job_record *limited; /* the last record that a limit has barred */
    job_barrier limit;
} barrier_search;

static int64_t array_or_id_of(const snapshot_job *job)
{
    return job->array_id ? job->array_id : job->id;
}

/* The first job that is not before this task. */
static int seek(const queue_snapshot *snapshot, int64_t array_or_id, int index)
{
    int low = 0;
    for (int high = snapshot->jobs.count; low < high;) {
        int middle = low + (high - low) / 2;
        const snapshot_job *job = &snapshot->jobs.items[middle];
        if (array_or_id_of(job) < array_or_id ||
            (array_or_id_of(job) == array_or_id && job->index < index))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* One that exited when told to checkpoint is about to wait again. */
static bool has_ended(const snapshot_job *job, const job_source *source)
{
    bool returns = job->stopped && source->record->row->mark.kind == MARK_REQUEUE;
    return job->phase >= PHASE_COMPLETED && !(returns && job->phase <= PHASE_FAILED);
}

/* A job that Slurm no longer lists, or whose failure a requeue may yet undo, is left for Slurm to
 * judge. */
static bool is_met(const slurm_view *view, slurm_condition wanted, int own_index)
{
    const queue_snapshot *snapshot = &view->snapshot;
    int index = wanted.kind == SLURM_AFTER_CORRESPONDING ? own_index : wanted.index;
    int seen = 0;
    int ended = 0;
    int completed = 0;
    int started = 0;
    for (int i = seek(snapshot, wanted.job, index); i < snapshot->jobs.count; i++, seen++) {
        const snapshot_job *job = &snapshot->jobs.items[i];
        if (array_or_id_of(job) != wanted.job || (index != NONE && job->index != index))
            break;
        ended += has_ended(job, &view->sources.items[i]);
        completed += job->phase == PHASE_COMPLETED;
        started +=
            job->phase != PHASE_WAITING && job->start + wanted.minutes * MINUTE <= view->wall;
    }
    if (seen == 0 || wanted.kind == SLURM_AFTER_OTHER)
        return false;
    if (wanted.kind == SLURM_AFTER_START)
        return started == seen;
    if (ended < seen || wanted.kind == SLURM_AFTER_ANY)
        return ended == seen;
    return (completed == seen) == (wanted.kind != SLURM_AFTER_NOT_OK);
}

static int64_t *same_name_count(barrier_search *self, const slurm_row *row)
{
    text_clear(&self->scratch);
    text_printf(&self->scratch, "%" PRId64 " %s", row->uid, row->name);
    return slurm_tally_at(&self->same_name, self->scratch.characters, self->scratch.length);
}

static bool dependency_is_met(barrier_search *self, const snapshot_job *job,
                              const job_record *record)
{
    if (record == self->judged)
        return self->judgement;
    const char *at = record->row->dependency;
    bool any = slurm_dependency_is_any(at);
    bool by_task = false;
    int conditions = 0;
    int fulfilled = 0;
    for (slurm_condition each; slurm_dependency_next(&at, &each); conditions++) {
        by_task |= each.kind == SLURM_SINGLETON || each.kind == SLURM_AFTER_CORRESPONDING;
        bool met = each.kind == SLURM_SINGLETON
                       ? *same_name_count(self, record->row) == 0
                       : is_met(self->view, each, job->array_id ? job->index : NONE);
        fulfilled += met && !each.failed;
    }
    self->judged = by_task ? NULL : record;
    self->judgement = any ? fulfilled > 0 : fulfilled == conditions;
    return self->judgement;
}

static int64_t *tasks_of(barrier_search *self, const slurm_row *row)
{
    return slurm_tally_at(&self->tasks, &row->array_id, sizeof row->array_id);
}

static const char *keep_scratch(barrier_search *self)
{
    return slurm_keep(&self->view->strings, self->scratch.characters, self->scratch.length);
}

static job_barrier find_limit(barrier_search *self, const job_source *source)
{
    const job_record *record = source->record;
    int throttle = record->memo->details.throttle;
    if (throttle && *tasks_of(self, record->row) >= throttle)
        return (job_barrier){"throttle", "its array runs only so many tasks at once"};
    /* What bars one task of a record bars those after it, since a barred job is not counted. */
    if (record == self->limited)
        return self->limit;
    slurm_consumer job = slurm_consumer_of(self->view, record);
    text_clear(&self->scratch);
    if (!slurm_objects(self->owner, source, &self->scratch)) {
        /* A limit that it seems to break, but that Slurm does not hold against it. */
        bool exempt = self->scratch.length > 0;
        if (exempt ||
            (slurm_limits_allow(&self->owner->limits, &job, &self->used, &self->scratch) &&
             slurm_licenses_allow(&self->view->licenses, record->row->licenses, &self->scratch)))
            return (job_barrier){0};
    }
    self->limited = record;
    self->limit = (job_barrier){"limit", keep_scratch(self)};
    return self->limit;
}

static job_barrier find_hold(barrier_search *self, const snapshot_job *job, const slurm_row *row)
{
    if (row->held_by_slurm) {
        bool is_exit = strcmp(row->state_name, "SPECIAL_EXIT") == 0;
        text_clear(&self->scratch);
        text_printf(&self->scratch, "Slurm holds it (%s); `scontrol release` lets it run",
                    is_exit ? row->state_name : row->reason);
        return (job_barrier){"held", keep_scratch(self)};
    }
    if (job->held_by_administrator)
        return (job_barrier){"held", SLURM_ADMIN_HELD};
    if (job->held_by_owner)
        return (job_barrier){"held", "its owner holds it; `scontrol release` lets it run"};
    return (job_barrier){0};
}

static job_barrier find_barrier(barrier_search *self, const snapshot_job *job,
                                const job_source *source)
{
    const job_record *record = source->record;
    const slurm_row *row = record->row;
    /* This comes first, since only its words in the mark show that the hold is mete's. */
    if ((row->never_met || row->hold_is_relabelled) && !job->held_by_administrator)
        return (job_barrier){"dependency", SLURM_NEVER_MET};
    if (job->held_by_administrator || job->held_by_owner)
        return find_hold(self, job, row);
    if (record->reading.fault)
        return (job_barrier){"comment", record->reading.fault};
    if (!record->reading.partition->runs)
        return (job_barrier){"partition", "its partition is down"};
    if (row->own_begin > self->view->wall)
        return (job_barrier){"begin", "its begin time has not come"};
    if (*row->dependency && !dependency_is_met(self, job, record))
        return (job_barrier){"dependency", "its dependency is not met yet"};
    if (!record->memo->details_stamp && row->mark.kind < MARK_PINNED)
        return (job_barrier){"new", "it has just arrived"};
    /* It becomes Slurm's once its pin is undone, and must not have a second turn before that. */
    if (source->memo->had_turn && job->role == ROLE_MANAGED)
        return (job_barrier){"slurm", "it is being left to Slurm"};
    if (record->reading.unmodelled && slurm_row_has_bad_constraints(row))
        return (job_barrier){"limit", "Slurm will not start it (BadConstraints)"};
    return find_limit(self, source);
}

static void count(barrier_search *self, const job_record *record)
{
    if (self->owner->limits.holders.count > 0 && !self->owner->limits.ignored) {
        slurm_consumer job = slurm_consumer_of(self->view, record);
        slurm_limits_charge(&self->owner->limits, &job, &self->used);
    }
    if (record->row->state == SLURM_PENDING)
        slurm_licenses_take(&self->view->licenses, record->row->licenses);
    if (record->row->array_id)
        ++*tasks_of(self, record->row);
}

static bool is_starting(const job_memo *memo)
{
    return memo->step >= STEP_CHOSEN && memo->step <= STEP_RELEASED;
}

static void count_running(barrier_search *self)
{
    ARRAY_EACH (row, &self->view->rows)
        self->has_singletons |= strstr(row->dependency, "singleton") != NULL;
    ARRAY_EACH (source, &self->view->sources) {
        const slurm_row *row = source->record->row;
        bool holds = row->state == SLURM_RUNNING || row->state == SLURM_COMPLETING;
        if (holds || (row->state == SLURM_PENDING && is_starting(source->memo)))
            count(self, source->record);
        if (holds && self->has_singletons)
            ++*same_name_count(self, row);
    }
}

static void leave_to_slurm(snapshot_job *job, const char *why, admission_rule admission)
{
    job->barrier = (job_barrier){"slurm", why};
    job->admission = admission;
    job->admission_gpus = job->terms->gpus;
}

/* The components of a heterogeneous job start together, so the first asks for them all. */
static bool joins_leader(barrier_search *self, snapshot_job *job, const slurm_row *row)
{
    if (!row->het_id || row->het_id != self->het_id) {
        self->het_id = row->het_id;
        self->het_leader = job;
        return false;
    }
    int *gpus = &self->het_leader->admission_gpus;
    *gpus = (int)min_i64((int64_t)*gpus + job->terms->gpus, INT_MAX);
    job->barrier = self->het_leader->barrier;
    return true;
}

static void judge_waiting(barrier_search *self, snapshot_job *job, const job_source *source)
{
    const job_record *record = source->record;
    const slurm_reading *reading = &record->reading;
    if (record->memo->details.cron) {
        leave_to_slurm(job, reading->unmodelled, ADMIT_NEVER);
        return;
    }
    if (joins_leader(self, job, record->row))
        return;
    job->barrier = find_barrier(self, job, source);
    if (source->memo->trial) {
        job->admission = ADMIT_WITHIN_CAPS;
        job->admission_gpus = job->terms->gpus;
    }
    if (job->barrier.key)
        return;
    if (!source->memo->stalled)
        count(self, record);
    if (job->role == ROLE_UNMANAGED)
        leave_to_slurm(job, reading->unmodelled, reading->admission);
    else if (record->row->mark.kind < MARK_PINNED &&
             slurm_magnet_attracts(self->view, record, &self->magnet_rooms))
        leave_to_slurm(job, "a magnetic reservation has room for it", ADMIT_WITHIN_CAPS);
}

void slurm_barriers_find(slurm_engine *self)
{
    barrier_search work = {self, &self->now, .judged = NULL};
    count_running(&work);
    for (int i = 0; i < self->now.sources.count; i++) {
        snapshot_job *job = &self->now.snapshot.jobs.items[i];
        const job_source *source = &self->now.sources.items[i];
        if (job->phase != PHASE_WAITING)
            continue;
        if (job->role == ROLE_EXTERNAL)
            job->barrier = (job_barrier){"slurm", "mete does not manage its partition"};
        else if (is_starting(source->memo))
            job->barrier = find_hold(&work, job, source->record->row);
        else
            judge_waiting(&work, job, source);
        if (work.has_singletons)
            ++*same_name_count(&work, source->record->row);
    }
    slurm_tally_free(&work.used);
    slurm_tally_free(&work.tasks);
    slurm_tally_free(&work.same_name);
    slurm_tally_free(&work.magnet_rooms);
    text_free(&work.scratch);
}
