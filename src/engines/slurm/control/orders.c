#include "engines/slurm/control/orders.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

void slurm_name_row(const slurm_row *row, text *out)
{
    if (!row->array_id)
        text_printf(out, "%" PRId64, row->id);
    else
        text_printf(out, strpbrk(row->tasks, ",-") ? "%" PRId64 "_[%s]" : "%" PRId64 "_%s",
                    row->array_id, row->tasks);
}

void slurm_name_job(const slurm_row *row, int index, text *out)
{
    if (row->array_id)
        text_printf(out, "%" PRId64 "_%d", row->array_id, index);
    else
        text_printf(out, "%" PRId64, row->id);
}

void slurm_order(text *script, const char *verb, const slurm_row *row, const char *rest)
{
    text_append(script, verb);
    slurm_name_row(row, script);
    text_append(script, rest);
}

void slurm_order_release(const char *name, bool push, text *script)
{
    text_printf(script, "release %s\n", name);
    if (push)
        text_printf(script, "update JobId=%s Priority=4294967290\n", name);
}

slurm_mark_notes slurm_notes_for(const slurm_row *row, instant wall)
{
    slurm_mark_notes made =
        row->mark.requeue ? (slurm_mark_notes){SLURM_NOTE_REQUEUE} : (slurm_mark_notes){""};
    size_t length = strlen(made.string);
    if (row->own_begin > wall)
        snprintf(made.string + length, sizeof made.string - length, SLURM_NOTE_BEGIN "%" PRId64,
                 row->own_begin / SECOND);
    length = strlen(made.string);
    if (row->mark.keeps_tasks)
        snprintf(made.string + length, sizeof made.string - length, SLURM_NOTE_TASKS "%d",
                 row->task_count);
    return made;
}

void slurm_append_own_begin(const slurm_row *row, instant wall, text *line)
{
    if (row->own_begin > wall)
        text_printf(line, " StartTime=uts%" PRId64, row->own_begin / SECOND);
    else
        text_append(line, " StartTime=now");
}

void slurm_order_unpin(const slurm_row *row, const char *mark, instant wall, text *script)
{
    slurm_order(script, "update JobId=", row, "");
    for (const char *at = row->mark.undo; *at; at++)
        text_append_char(script, *at == ';' ? ' ' : *at);
    bool delayed = row->mark.kind >= MARK_PINNED || slurm_row_is_delayed(row);
    if (delayed && !row->held_by_slurm && !slurm_row_held_by_owner(row, wall))
        slurm_append_own_begin(row, wall, script);
    text_printf(script, " AdminComment=%s%s\n", mark, slurm_notes_for(row, wall).string);
}

void slurm_order_hand_back(const slurm_row *row, instant wall, text *script)
{
    if (row->mark.kind < MARK_WAITING)
        return;
    bool exited = row->state == SLURM_COMPLETED || row->state == SLURM_FAILED;
    bool overdue =
        row->state == SLURM_RUNNING && row->mark.grace_ends && wall >= row->mark.grace_ends;
    if ((exited || overdue) && row->mark.kind == MARK_REQUEUE)
        slurm_order(script, "requeuehold ", row, "\n");
    if (row->state != SLURM_PENDING || slurm_row_is_just_requeued(row, wall))
        return;
    bool by_owner = slurm_row_held_by_owner(row, wall);
    if (by_owner && !row->held) {
        slurm_order(script, "uhold ", row, "\n");
        return;
    }
    if (row->mark.kind >= MARK_PINNED || slurm_row_is_delayed(row))
        slurm_order_unpin(row, SLURM_MARK_PLAIN, wall, script);
    if (!by_owner && slurm_row_held_by_mete(row))
        slurm_order(script, "release ", row, "\n");
    /* The mark goes last, so that a later round can finish one that was cut short. */
    slurm_order(script, "update JobId=", row, "");
    if (by_owner)
        slurm_append_own_begin(row, wall, script);
    text_append(script, " AdminComment=\n");
}
