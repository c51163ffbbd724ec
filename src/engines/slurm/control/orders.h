/* Lines for scontrol's standard input. Nothing that a user wrote goes into one, except host lists
 * that slurm_is_plain() has passed. */
#ifndef METE_ENGINES_SLURM_CONTROL_ORDERS_H
#define METE_ENGINES_SLURM_CONTROL_ORDERS_H

#include "engines/slurm/listings/queue.h"

/* Appends the name by which scontrol knows just this record: "12", "12_3" or "12_[4-99]". An
 * array's bare id would mean all its tasks. */
void slurm_name_row(const slurm_row *row, text *out);

/* The same for one of its jobs. */
void slurm_name_job(const slurm_row *row, int index, text *out);

/* Appends `verb`, the record's name and `rest`. */
void slurm_order(text *script, const char *verb, const slurm_row *row, const char *rest);

/* Releases the job with this name. Slurm's main scheduler looks at nothing behind a job that waits
 * for room, so `push` puts this one in front. */
void slurm_order_release(const char *name, bool push, text *script);

typedef struct {
    char string[64];
} slurm_mark_notes;

/* The notes that any new mark of mete's on this job must carry. */
slurm_mark_notes slurm_notes_for(const slurm_row *row, instant wall);

/* Appends the assignment that gives a job its owner's begin time again. */
void slurm_append_own_begin(const slurm_row *row, instant wall, text *line);

/* Undoes a waiting job's pin and, unless Slurm holds the job, the delay that follows its arrival
 * or a requeue. Its mark becomes `mark`, which has no blanks. */
void slurm_order_unpin(const slurm_row *row, const char *mark, instant wall, text *script);

/* Gives Slurm a job that is mete's, as its owner submitted it; does nothing to another. An
 * administrator's hold stays, as does Slurm's own, and an owner's becomes an ordinary one. A job
 * that was told to checkpoint is requeued once it has exited or its grace period is over, and like
 * any that has just been requeued needs a later hand-back. A running job keeps its mark, since
 * Slurm will not undo its pin. */
void slurm_order_hand_back(const slurm_row *row, instant wall, text *script);

#endif
