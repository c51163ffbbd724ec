/* Compares what the daemon wants with what Slurm has, and lists the commands that close the gap.
 *
 * mete may be killed between any two of them, so each leaves a state that the next daemon, or the
 * watchdog, reads rightly: a job is marked before it is held, pinned or signalled. */
#include <string.h>

#include "engines/slurm/cycle/planner.h"

#define LEFT_BECAUSE SLURM_MARK_LEFT ", because "

/* Explanations can wait, and starts cannot. */
enum { MAX_EXPLAINED = 100 };

/* A list of jobs is one argument, and the kernel refuses any above 128 KiB. */
enum { MAX_JOB_LIST = 100000 };

static bool says(const char *comment, const char *opening, const char *phrase, const char *ending)
{
    return has_prefix(comment, opening) && has_prefix(comment + strlen(opening), phrase) &&
           same_word(comment + strlen(opening) + strlen(phrase), ending);
}

static void explain(write_planner *self, const slurm_row *row, const char *opening,
                    const char *phrase)
{
    slurm_mark_notes kept = slurm_notes_for(row, self->view->wall);
    if (self->explained == MAX_EXPLAINED || says(row->admin_comment, opening, phrase, kept.string))
        return;
    text name = {0};
    slurm_name_row(row, &name);
    for (comment_update *each = self->explanations; each < self->explanations + MAX_EXPLANATIONS;
         each++) {
        if (each->comment.length == 0)
            text_printf(&each->comment, "%s%s%s", opening, phrase, kept.string);
        if (each->jobs.length + name.length > MAX_JOB_LIST ||
            !says(text_string(&each->comment), opening, phrase, kept.string))
            continue;
        text_printf(&each->jobs, "%s%s", each->jobs.length ? "," : "JobId=", text_string(&name));
        self->explained++;
        break;
    }
    text_free(&name);
}

static bool is_arriving(const slurm_row *row)
{
    return has_prefix(row->admin_comment, SLURM_MARK_ARRIVING);
}

/* The gate refuses this hold if an administrator's has come first. */
static void hold_arrival(write_planner *self, const slurm_row *row)
{
    if (!row->held)
        slurm_order(&self->repairs, "uhold ", row, "\n");
    planner_set_mark(self, row, SLURM_MARK_PLAIN);
}

/* An operator's release comes with a delay, so that mete has time to hold the job again. */
static bool was_just_released(const slurm_row *row, instant wall)
{
    return !row->held && row->mark.kind == MARK_WAITING && !slurm_row_is_delayed(row) &&
           row->begin > wall && row->begin <= wall + SLURM_RELEASE_DELAY &&
           row->begin != row->mark.begin;
}

/* Only a release clears the reason of requeuehold, and is safe while the job may not begin. */
static void hold(write_planner *self, const slurm_row *row)
{
    instant wall = self->view->wall;
    bool renews = row->held_by_requeue && row->begin > wall + MINUTE;
    if (renews)
        slurm_order(&self->repairs, "release ", row, "\n");
    /* Any change lifts the hold that Slurm puts on a job that cannot run, so mete's replaces it.
     * Its own is never made twice, which would undo an administrator's made since the reading. */
    bool other_hold = !row->held_by_operator && !same_word(row->reason, "JobHeldUser");
    bool is_mended = row->hold_is_relabelled && !row->never_met;
    if (renews || !row->held || slurm_row_has_bad_constraints(row) || is_mended ||
        (row->mark.kind >= MARK_PINNED && other_hold))
        slurm_order(&self->repairs, "uhold ", row, "\n");
    if (was_just_released(row, wall))
        slurm_order(&self->repairs, "update JobId=", row, " StartTime=now\n");
}

static void keep_waiting(write_planner *self, const snapshot_job *job, const slurm_row *row)
{
    if (row->held_by_slurm) {
        if (row->mark.kind != MARK_PINNED || *row->mark.undo)
            slurm_order_unpin(row, SLURM_MARK_PINNED, self->view->wall, &self->repairs);
        return;
    }
    if (job->held_by_owner && row->begin <= self->view->wall + SLURM_OWNER_HOLD) {
        slurm_order(&self->repairs, "update JobId=", row, "");
        text_printf(&self->repairs, " StartTime=now+%ddays", (int)(2 * SLURM_OWNER_HOLD / DAY));
        /* Its present hold is the only sign of its owner's wish, so the two change together. */
        if (row->mark.kind < MARK_WAITING)
            text_printf(&self->repairs, " AdminComment=" SLURM_MARK_PLAIN "%s",
                        slurm_notes_for(row, self->view->wall).string);
        text_append_char(&self->repairs, '\n');
        return;
    }
    if (row->mark.kind < MARK_WAITING)
        planner_set_mark(self, row, SLURM_MARK_PLAIN);
    hold(self, row);
    /* One that was not held may be starting just now, and must then keep its mark. */
    if (row->held && row->mark.kind >= MARK_PINNED)
        slurm_order_unpin(row, SLURM_MARK_PLAIN, self->view->wall, &self->repairs);
    else if (row->held && row->mark.kind == MARK_WAITING && job->explanation)
        explain(self, row, SLURM_WAITS_BECAUSE, job->explanation);
}

/* It is not held while it runs: that would erase its eligible time, and hide it from sacct. If it
 * is requeued, Slurm's own delay leaves time to hold it. */
static void keep_running(write_planner *self, const snapshot_job *job, const slurm_row *row)
{
    if (row->mark.kind != MARK_PINNED && job->order.kind != ORDER_STOP)
        planner_set_mark(self, row, SLURM_MARK_PINNED);
}

/* Whether a job that was left to Slurm is no use holding, or cannot be known to be. */
static bool stays_slurms(const job_record *record)
{
    const job_memo *memo = record->memo;
    return memo->details.cron || (record->row->mark.kind == MARK_LEFT && !memo->details_stamp) ||
           (record->reading.unmodelled && record->row->mark.kind < MARK_WAITING &&
            slurm_row_has_bad_constraints(record->row));
}

static void repair_waiting(write_planner *self, const snapshot_job *job, const job_record *record)
{
    const slurm_row *row = record->row;
    if (job->role == ROLE_EXTERNAL) {
        slurm_order_hand_back(row, self->view->wall, &self->repairs);
    } else if (!record->has_kept_job) {
        slurm_order_hand_back(row, self->view->wall, &self->repairs);
        explain(self, row, LEFT_BECAUSE, job->barrier.phrase);
    } else if (is_arriving(row)) {
        hold_arrival(self, row);
    } else if (!record->has_order) {
        keep_waiting(self, job, row);
    }
}

static void repair(write_planner *self, const snapshot_job *job, const job_record *record)
{
    if (record->row->state == SLURM_RUNNING && job->role == ROLE_MANAGED)
        keep_running(self, job, record->row);
    else if (record->row->state == SLURM_PENDING && !stays_slurms(record))
        repair_waiting(self, job, record);
}

/* Slurm splits a task off its array's record when it is named alone. */
static void release_alone(write_planner *self, const snapshot_job *job, const slurm_row *row)
{
    text name = {0};
    slurm_name_job(row, job->index, &name);
    slurm_order_release(text_string(&name), slurm_others_wait(self->view), &self->repairs);
    text_free(&name);
}

static void start(write_planner *self, const snapshot_job *job, const job_source *source)
{
    const slurm_row *row = source->record->row;
    if (source->memo->step == STEP_NONE) {
        slurm_refuse(source->memo, "its nodes were forgotten");
    } else if (source->memo->step < STEP_RELEASED &&
               !slurm_row_is_just_requeued(row, self->view->wall)) {
        /* A pin that fails half way must not let it start. */
        if (!row->held && row->mark.kind != MARK_NONE && !is_arriving(row))
            slurm_order(&self->repairs, "uhold ", row, "\n");
        planner_pin(self, job, source);
    }
}

static void follow_order(write_planner *self, int index)
{
    const snapshot_job *job = &self->view->snapshot.jobs.items[index];
    const job_source *source = &self->view->sources.items[index];
    job_record *record = source->record;
    job_memo *memo = source->memo;
    if (job->order.run != memo->run || job->order.kind == ORDER_NONE)
        memo->step = STEP_NONE;
    memo->run = job->order.run;
    memo->maybe_signalled &= job->order.kind == ORDER_STOP;
    record->has_order |= job->order.kind != ORDER_NONE || memo->trial;
    self->owner->starts_in_flight |= job->order.kind == ORDER_START;
    if (job->order.kind == ORDER_STOP) {
        planner_stop(self, index);
    } else if (job->order.kind == ORDER_START) {
        start(self, job, source);
    } else if (job->admitted && record->has_kept_job && slurm_row_held_by_mete(record->row) &&
               !is_arriving(record->row)) {
        record->has_order = true;
        release_alone(self, job, record->row);
    }
}

/* Counts the starts, and finds the records that Slurm may not have whole. */
static void survey_answers(write_planner *self)
{
    bool admitted = false;
    int64_t het_id = 0;
    for (int i = 0; i < self->view->sources.count; i++) {
        const snapshot_job *job = &self->view->snapshot.jobs.items[i];
        const job_source *source = &self->view->sources.items[i];
        if (job->role == ROLE_EXTERNAL)
            continue;
        if (!het_id || source->record->row->het_id != het_id)
            admitted = job->admitted;
        het_id = source->record->row->het_id;
        source->record->has_kept_job |= !admitted || source->memo->trial;
        self->starts += job->order.kind == ORDER_START;
    }
}

/* As arguments, since scontrol's standard input has no way to quote a blank. */
static void add_explanation(write_planner *self, comment_update *said)
{
    text comment = text_formatted("AdminComment=%s", text_string(&said->comment));
    if (said->jobs.length)
        slurm_add_write(self->owner, WRITE_PLAIN,
                        (const char *const[]){"scontrol", "update", text_string(&said->jobs),
                                              text_string(&comment), NULL});
    text_free(&comment);
    text_free(&said->comment);
    text_free(&said->jobs);
}

static void add_writes(write_planner *self)
{
    slurm_add_script(self->owner, WRITE_PLAIN, &self->repairs, NULL);
    slurm_add_script(self->owner, WRITE_PINS, &self->pins, self->pinned.items);
    planner_add_stops(self);
    for (int i = 0; i < MAX_EXPLANATIONS; i++)
        add_explanation(self, &self->explanations[i]);
    for (int i = 0; i < self->view->sources.count; i++) {
        const snapshot_job *job = &self->view->snapshot.jobs.items[i];
        if (job->restarts > 0 && job->phase <= PHASE_RUNNING && job->order.kind != ORDER_STOP)
            planner_restore_comment(self, self->view->sources.items[i].record->row);
    }
}

void slurm_plan_writes(slurm_engine *self)
{
    write_planner work = {self, &self->now, .explained = 0};
    const slurm_view *view = &self->now;
    survey_answers(&work);
    for (int i = 0; i < view->sources.count; i++)
        follow_order(&work, i);
    for (int i = 0; i < view->sources.count; i++)
        if (view->sources.items[i].record->memo == view->sources.items[i].memo)
            repair(&work, &view->snapshot.jobs.items[i], view->sources.items[i].record);
    ARRAY_EACH (row, &view->rows)
        slurm_order_dependency(row, &work.victims, &work.repairs);
    add_writes(&work);
    text_free(&work.repairs);
    text_free(&work.pins);
    ARRAY_FREE(&work.victims);
    ARRAY_FREE(&work.pinned);
    ARRAY_FREE(&work.to_signal);
    ARRAY_FREE(&work.to_cancel);
}
