/* The two policies that mete is measured against. Neither knows of accounts, or preempts. */
#include "core/jobs.h"
#include "core/policies.h"
#include "core/reservations.h"
#include "core/services.h"
#include "core/starts.h"

/* Starts jobs in order of arrival, and returns the first that must wait for GPUs, or NONE. A job
 * that is held back by a cap, or by nodes being down, holds up nobody. */
static job_id start_in_order(core *self)
{
    for (;;) {
        job_id id = queue_next(&self->waiting, COMMON_LINE, INT_MAX);
        if (id == NONE)
            return NONE;
        wait_reason reason = starts_try(self, id);
        if (reason != WAIT_NONE)
            starts_pass_over(self, id, reason);
        if (reason == WAIT_BUSY)
            return id;
    }
}

void policy_fifo(core *self)
{
    services_grow(self);
    queue_begin_round(&self->waiting, COMMON_LINE, WAIT_TURN, self->now);
    start_in_order(self);
}

void policy_backfill(core *self)
{
    services_grow(self);
    queue_begin_round(&self->waiting, COMMON_LINE, WAIT_BUSY, self->now);
    job_id first = start_in_order(self);
    if (first == NONE)
        return;
    reservations_ask(self, first, false);
    for (;;) {
        job_id id = queue_next(&self->waiting, COMMON_LINE, self->free.free_gpus);
        if (id == NONE)
            return;
        wait_reason reason = starts_try(self, id);
        if (reason == WAIT_RESERVED && reservations_make_way(self, id)) {
            jobs_dequeue(self, id, true);
            starts_launch(self, id, &self->found);
        } else if (reason != WAIT_NONE) {
            starts_pass_over(self, id, reason);
        }
    }
}
