/* A walk into the future, which gives each run back to the vacancy as a job could expect it to
 * leave: at its limit, or once its protection is over if the job may take it. */
#ifndef METE_CORE_OUTLOOK_H
#define METE_CORE_OUTLOOK_H

#include "core/state.h"

typedef struct {
    core *core;
    instant time; /* the caller moves it on */
    int next_by_end, next_by_protection;
} outlook;

/* Lets go of what the job may take at once, and sets the time at which that would have gone. */
outlook outlook_begin(core *self, job_id id);

/* Lets go of everything that leaves by the outlook's time. Returns the next time that any does. */
instant outlook_catch_up(outlook *ahead);

/* Lets go of one run, and lists it in `marked_runs`. */
void outlook_suppose_gone(core *self, int index);

/* Returns to the present. */
void outlook_end(core *self);

/* Appends, for each portion, what the vacancy and the claims leave on its node at a time. */
void outlook_list_spare(const core *self, const placement *where, instant when, placement *spare);

#endif
