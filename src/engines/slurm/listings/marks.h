/* What mete writes in a job's AdminComment, which only administrators can change. With it, Slurm's
 * queue alone says whose each hold is and how to undo each pin.
 *
 *     mete: it is arriving                         mete's, but only delayed by the gate so far
 *     mete: it waits because ...                   mete's, and as its owner submitted it
 *     mete: left to Slurm, because ...             not mete's
 *     mete:pinned;NumNodes=1-2;ReqNodeList=        mete's; these assignments undo its pin
 *     mete:requeue, why;NumNodes=1-2;ReqNodeList=  the same, and it has been told to checkpoint:
 *                                                  if it exits it must be requeued
 *
 * Notes, which come before any undo, keep what Slurm's record would lose: ";Requeue=1" if its owner
 * asked for that in so many words, ";StartTime=uts1800000000" for the owner's begin time, and
 * ";Tasks=8" for the tasks of a job with --ntasks-per-gpu, which the gate adds to every change.
 * One that is told to checkpoint also has ";GraceEnds=1800000000", so that its preemption can be
 * finished without a daemon.
 *
 * mete's holds are of the kind that Slurm calls a user's, and the gate keeps owners from lifting
 * them. So on a marked job JobHeldAdmin is an administrator's hold, which mete never touches, and
 * an owner's own hold is a begin time at least SLURM_OWNER_HOLD away. A job that Slurm itself holds
 * after a fault is marked as pinned, with nothing to undo: the gate lets its owner release that.
 *
 * Once a job's dependency can never be met, Slurm calls any hold on it an administrator's, even
 * after the dependency is mended. Only the mark then tells them apart: the gate replaces
 * SLURM_MARK_NEVER_MET with SLURM_MARK_ADMIN_HELD when an administrator really holds the job. */
#ifndef METE_ENGINES_SLURM_LISTINGS_MARKS_H
#define METE_ENGINES_SLURM_LISTINGS_MARKS_H

#include <stdbool.h>

#include "base/instant.h"
#include "base/names.h"

#define SLURM_MARK_WAITING "mete:"
#define SLURM_MARK_PLAIN "mete:waiting"
#define SLURM_MARK_ARRIVING "mete: it is arriving"
#define SLURM_MARK_ARRIVED "mete: it has just arrived" /* the gate has held it */
#define SLURM_WAITS_BECAUSE SLURM_MARK_WAITING " it waits because "
#define SLURM_ADMIN_HELD "an administrator holds it"
#define SLURM_NEVER_MET "its dependency can never be met"
#define SLURM_MARK_ADMIN_HELD SLURM_WAITS_BECAUSE SLURM_ADMIN_HELD
#define SLURM_MARK_NEVER_MET SLURM_WAITS_BECAUSE SLURM_NEVER_MET
#define SLURM_MARK_LEFT "mete: left to Slurm"
#define SLURM_MARK_PINNED "mete:pinned"
#define SLURM_MARK_REQUEUE "mete:requeue"

#define SLURM_NOTE_REQUEUE ";Requeue=1"
#define SLURM_NOTE_BEGIN ";StartTime=uts"
#define SLURM_NOTE_TASKS ";Tasks="
#define SLURM_NOTE_GRACE ";GraceEnds="

/* These agree with mete_gate.lua, which sets twice the first. */
#define SLURM_OWNER_HOLD (5 * 365 * DAY)
#define SLURM_ARRIVAL_DELAY MINUTE
#define SLURM_ARRIVAL_SLACK (5 * SECOND)
#define SLURM_RELEASE_DELAY (2 * MINUTE)

typedef enum { MARK_NONE, MARK_LEFT, MARK_WAITING, MARK_PINNED, MARK_REQUEUE } slurm_mark_kind;

typedef struct {
    slurm_mark_kind kind;
    const char *undo;   /* ";Key=value" for each field, safe to give to scontrol; or "" */
    instant begin;      /* or 0 */
    instant grace_ends; /* or 0 */
    bool requeue;
    bool keeps_tasks;
} slurm_mark;

/* The result points into `admin_comment`. An undo that mete could not have written reads as "". */
slurm_mark slurm_mark_read(const char *admin_comment);

/* A field as it was before the pin: its value in the undo, kept in `strings`, or else `present`. */
const char *slurm_mark_original(slurm_mark self, const char *key, const char *present,
                                name_table *strings);

/* Whether a string has only the characters of host lists and numbers, so that it is one word to
 * scontrol and one value in a mark. */
bool slurm_is_plain(const char *string);

#endif
