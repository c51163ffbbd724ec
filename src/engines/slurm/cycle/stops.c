/* A stop: find out how to signal the job, say why, signal it, and then requeue or cancel it. */
#include <inttypes.h>
#include <string.h>

#include "engines/slurm/cycle/planner.h"

/* It follows the owner's own comment, and a semicolon ends any contract there. */
#define COMMENT_NOTE "[preempted by mete "
#define COMMENT_JOINT "; "

/* The signal comes a few commands after the mark, and Slurm may be slow with any of them. */
#define SIGNAL_DELAY (5 * SECOND)

static void requeue(write_planner *self, const job_record *record)
{
    /* The reason that requeuehold gives would hide any later hold, so the next cycle holds it. But
     * an expedited job has no delay in which to do that. */
    if (!record->memo->details.expedited) {
        slurm_order(&self->repairs, "requeue ", record->row, "\n");
        return;
    }
    slurm_order(&self->repairs, "requeuehold ", record->row, "\n");
    slurm_order(&self->repairs, "update JobId=", record->row, "");
    text_printf(&self->repairs, " StartTime=now+%d\n", (int)(SLURM_RELEASE_DELAY / SECOND));
}

static void append_grace_note(const write_planner *self, const snapshot_job *job, text *mark)
{
    text_printf(mark, SLURM_NOTE_GRACE "%" PRId64,
                (self->view->wall + SIGNAL_DELAY + job->order.grace) / SECOND);
}

static void mark_for_requeue(write_planner *self, const snapshot_job *job, const slurm_row *row)
{
    if (!row->may_requeue)
        slurm_order(&self->repairs, "update JobId=", row, " Requeue=1\n");
    text mark = text_formatted(SLURM_MARK_REQUEUE);
    append_grace_note(self, job, &mark);
    planner_set_mark(self, row, text_string(&mark));
    text_free(&mark);
}

void planner_stop(write_planner *self, int index)
{
    const snapshot_job *job = &self->view->snapshot.jobs.items[index];
    const job_record *record = self->view->sources.items[index].record;
    job_memo *memo = self->view->sources.items[index].memo;
    bool runs = record->row->state == SLURM_RUNNING;
    if (job->order.requeue)
        ARRAY_PUSH(&self->victims, record->row);
    if (runs && memo->step != STEP_SIGNALLED) {
        memo->step = STEP_INQUIRING;
        memo->maybe_signalled |= record->row->mark.kind == MARK_REQUEUE;
        self->owner->starts_in_flight = true;
        if (!record->stop_facts.script)
            return;
        if (job->order.requeue)
            mark_for_requeue(self, job, record->row);
        ARRAY_PUSH(&self->to_signal, index);
        return;
    }
    if (runs && job->order.requeue && record->row->mark.kind != MARK_REQUEUE)
        mark_for_requeue(self, job, record->row);
    bool overdue = runs && time_since_boot() >= memo->since + memo->grace;
    if (job->order.requeue && (overdue || record->row->state >= SLURM_COMPLETED))
        requeue(self, record);
    else if (overdue)
        ARRAY_PUSH(&self->to_cancel, index);
}

/* Adds a write whose last argument names the job, after `opening`. */
static slurm_write *add_for_job(write_planner *self, write_kind kind, const char *const *arguments,
                                const char *opening, const slurm_row *row)
{
    text name = {0};
    slurm_order(&name, opening, row, "");
    slurm_write *added = slurm_add_write(self->owner, kind, arguments);
    *ARRAY_LAST(&added->arguments) = text_take(&name);
    ARRAY_PUSH(&added->arguments, NULL);
    return added;
}

/* The assignment that gives a job its owner's comment, without any note. */
static text own_comment(const slurm_row *row)
{
    const char *note = strstr(row->comment, COMMENT_JOINT COMMENT_NOTE);
    size_t length = note ? (size_t)(note - row->comment) : strlen(row->comment);
    return text_formatted("Comment=%.*s", has_prefix(row->comment, COMMENT_NOTE) ? 0 : (int)length,
                          row->comment);
}

void planner_restore_comment(write_planner *self, const slurm_row *row)
{
    if (!has_prefix(row->comment, COMMENT_NOTE) &&
        !strstr(row->comment, COMMENT_JOINT COMMENT_NOTE))
        return;
    text comment = own_comment(row);
    add_for_job(self, WRITE_PLAIN,
                (const char *const[]){"scontrol", "update", text_string(&comment), NULL},
                "JobId=", row);
    text_free(&comment);
}

/* Accounting keeps both comments with the run, and the notice goes to the job's output. */
static void add_cause(write_planner *self, const snapshot_job *job, const slurm_row *row)
{
    text comment = own_comment(row);
    text_printf(&comment, "%s" COMMENT_NOTE "%s]",
                comment.length > strlen("Comment=") ? COMMENT_JOINT : "", job->order.cause);
    text mark = text_formatted("AdminComment=%s, preempted %s",
                               job->order.requeue ? SLURM_MARK_REQUEUE : SLURM_MARK_PINNED,
                               job->order.cause);
    for (char *at = mark.characters; (at = strchr(at, ';'));)
        *at = ',';
    if (job->order.requeue)
        append_grace_note(self, job, &mark);
    text_printf(&mark, "%s%s", slurm_notes_for(row, self->view->wall).string, row->mark.undo);
    add_for_job(self, WRITE_PLAIN,
                (const char *const[]){"scontrol", "update", text_string(&mark),
                                      text_string(&comment), NULL},
                "JobId=", row);
    text number = text_formatted("%lld", (long long)row->id);
    slurm_add_write(self->owner, WRITE_PLAIN,
                    (const char *const[]){"scontrol", "notify", text_string(&number),
                                          "mete: this job is being preempted", job->order.cause,
                                          NULL});
    text_free(&number);
    text_free(&mark);
    text_free(&comment);
}

static void add_signal(write_planner *self, int index)
{
    const snapshot_job *job = &self->view->snapshot.jobs.items[index];
    const job_source *source = &self->view->sources.items[index];
    if (job->order.cause)
        add_cause(self, job, source->record->row);
    job_spec terms = *job->terms;
    terms.signal = job->order.signal;
    slurm_stop_signal chosen = slurm_stop_signal_for(&terms, &source->record->stop_facts);
    source->memo->grace = min_i64(job->order.grace, chosen.grace);
    text signal = text_formatted("--signal=%d", chosen.signal);
    const char *const arguments[] = {"scancel", text_string(&signal), chosen.target, NULL};
    slurm_write *added = add_for_job(self, WRITE_SIGNAL, arguments, "", source->record->row);
    ARRAY_PUSH(&added->memos, source->memo);
    text_free(&signal);
}

void planner_add_stops(write_planner *self)
{
    ARRAY_EACH (index, &self->to_signal)
        add_signal(self, *index);
    ARRAY_EACH (index, &self->to_cancel)
        add_for_job(self, WRITE_PLAIN, (const char *const[]){"scancel", NULL}, "",
                    self->view->sources.items[*index].record->row);
}
