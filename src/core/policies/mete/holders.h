/* Jobs that keep a reservation until they start.
 *
 * A reservation that is given afresh in each pass empties nodes for a job that then loses them. So
 * the two rules that empty nodes, overdue.h and owed.h, name *holders*. These are served before all
 * other jobs, in the order in which they were named, so that no later one delays an earlier. */
#ifndef METE_CORE_POLICIES_METE_HOLDERS_H
#define METE_CORE_POLICIES_METE_HOLDERS_H

#include "core/state/state.h"

typedef struct {
    job_id job;
    int64_t serial;
    instant searched_at; /* when it last looked for victims */
} holder;

/* Of one kind of time. A zeroed list is empty. */
typedef ARRAY(holder) holder_list;

/* Starts the holders that can start, and reserves nodes for the rest. */
void holders_serve(holder_list *self, core *scheduler);

/* Makes a waiting job a holder, and serves it. It may start at once, or find no nodes to hold. */
void holders_add(holder_list *self, core *scheduler, job_id id, reservation_ground ground);

/* Whether a job that was named with this serial still waits, and still holds on this ground. */
bool holders_has(const core *scheduler, job_id id, int64_t serial, reservation_ground ground);

/* The part of its pool that a shape takes. */
static inline double part_of_pool(const shape *wanted)
{
    return (double)wanted->gpus / max_int(wanted->allowed.gpus, 1);
}

#endif
