/* Reads Slurm's queue as squeue prints it.
 *
 * squeue prints users' text raw, newlines and all. So each field ends with a separator that is made
 * afresh for each listing and reaches squeue through its environment, where no user can see it. */
#ifndef METE_ENGINES_SLURM_LISTINGS_QUEUE_H
#define METE_ENGINES_SLURM_LISTINGS_QUEUE_H

#include "base/array.h"
#include "base/match.h"
#include "base/names.h"
#include "engines/slurm/listings/command.h"
#include "engines/slurm/listings/marks.h"

/* The most that Slurm allows in one array. */
enum { SLURM_MAX_TASKS = 4000001 };

typedef enum {
    SLURM_PENDING,
    SLURM_RUNNING,    /* or suspended, or waiting for its nodes to boot */
    SLURM_COMPLETING, /* it still holds nodes, and may be on its way back to the queue */
    SLURM_COMPLETED,  /* those from here on have ended */
    SLURM_FAILED,
    SLURM_CANCELLED,
    SLURM_TIMEOUT,
    SLURM_PREEMPTED,
    SLURM_NODE_FAILED,
} slurm_state;

/* What a job keeps to itself, by --exclusive or by its partition's setting. */
typedef enum {
    SLURM_SHARES,
    SLURM_OWNS_NODES,
    SLURM_OWNS_BLOCKS,
} slurm_exclusivity;

/* One of Slurm's records: a job, a task of an array, or the tasks that it has not yet told apart.
 * Strings point into the listing or its table, and are "" where Slurm has nothing. */
typedef struct {
    int64_t id;
    int64_t array_id;  /* 0 outside an array */
    const char *tasks; /* "3", or "0-9,11" */
    int64_t het_id;    /* 0 unless it is a component of a heterogeneous job */
    bool batch, may_requeue, contiguous;
    slurm_exclusivity exclusivity;
    int64_t uid, gid;
    slurm_state state;
    bool held;                            /* its priority is 0 */
    bool held_by_requeue;                 /* by `scontrol requeuehold` */
    bool held_by_slurm;                   /* after a fault, until somebody has looked at it */
    bool held_by_operator;                /* by an administrator, or by Slurm like that */
    bool never_met;                       /* its dependency has failed */
    bool hold_is_relabelled;              /* mete's, though for that Slurm calls it an operator's */
    instant submitted, begin, start, end; /* each is 0 if unknown */
    instant own_begin;                    /* its owner's, where `begin` is the gate's */
    duration time_limit;                  /* may be FOREVER */
    int nodes, max_nodes, cpus, task_count, tasks_per_node, restarts;
    int wait_status;
    slurm_mark mark;
    const char *user, *account, *qos, *partitions, *state_name, *reason;
    const char *memory; /* for each CPU or for each node: squeue does not say which */
    const char *per_node, *per_job, *per_task, *per_socket, *cpus_per_gpu, *memory_per_gpu;
    const char *totals; /* asked for, or given once it runs: "cpu=6,mem=600M,node=1" */
    const char *node_list, *required_nodes, *features, *dependency, *reservation, *licenses;
    const char *admin_comment, *name, *comment;
} slurm_row;

typedef ARRAY(slurm_row) slurm_rows;

enum { SLURM_SEPARATOR_LENGTH = 11 };

typedef struct {
    char separator[SLURM_SEPARATOR_LENGTH + 1];
    int release; /* as in settings.h; with 0, a row's exclusivity may be wrong */
} slurm_queue_format;

/* With a new, random separator. */
slurm_queue_format slurm_queue_format_for(int release);

/* The squeue command, which points into `variable`. The caller frees that. */
slurm_request slurm_queue_request(slurm_queue_format format, text *variable);

/* Cuts up `listing`, and appends its records. Fails unless all of it is whole rows. */
bool slurm_queue_parse(char *listing, slurm_queue_format format, slurm_rows *rows,
                       name_table *strings, error *err);

/* Whether its begin time is the one that the gate gave it on its arrival. */
bool slurm_row_is_delayed(const slurm_row *self);

/* Slurm holds a job that no nodes could run, until anything in it is changed. */
static inline bool slurm_row_has_bad_constraints(const slurm_row *self)
{
    return self->held && same_word(self->reason, "BadConstraints");
}

/* The hold that the gate or mete placed, as opposed to an administrator's. */
static inline bool slurm_row_held_by_mete(const slurm_row *self)
{
    return self->held && !self->held_by_operator && self->mark.kind >= MARK_WAITING;
}

/* Whoever requeues a running job of mete's in held state means it to stay held. */
static inline bool slurm_row_held_by_owner(const slurm_row *self, instant wall)
{
    return self->begin > wall + SLURM_OWNER_HOLD ||
           (self->held_by_requeue && self->mark.kind == MARK_PINNED);
}

/* A node refuses to launch a job in the second in which it revoked the credential of the job's last
 * run, and the job then fails. Slurm's delay after a requeue prevents that, so whatever cuts the
 * delay short must wait while this holds. A requeue resets the time of submission. */
static inline bool slurm_row_is_just_requeued(const slurm_row *self, instant wall)
{
    return self->state == SLURM_PENDING && self->restarts > 0 && wall >= self->submitted - SECOND &&
           wall < self->submitted + 2 * SECOND;
}

#endif
