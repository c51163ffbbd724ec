/* What the parts of the Slurm engine share.
 *
 * It works in cycles, one command at a time: read (reading.c), tell the daemon (snapshot.c), write
 * (planning.c and writing.c), pause. So each reading shows the effect of all earlier writing. */
#ifndef METE_ENGINES_SLURM_CYCLE_STATE_H
#define METE_ENGINES_SLURM_CYCLE_STATE_H

#include "base/hash.h"
#include "base/system.h"
#include "engines/slurm/cycle/cycle.h"
#include "engines/slurm/limits/licenses.h"
#include "engines/slurm/limits/partition_rules.h"
#include "engines/slurm/listings/command.h"
#include "engines/slurm/listings/nodes.h"
#include "engines/slurm/listings/settings.h"
#include "engines/slurm/translate/stop_signal.h"
#include "engines/slurm/translate/terms.h"

typedef enum {
    STEP_NONE,
    STEP_CHOSEN, /* a start's steps */
    STEP_PINNED,
    STEP_RELEASED,
    STEP_REFUSED,
    STEP_INQUIRING, /* a stop's: the next reading finds out how to signal it */
    STEP_SIGNALLED,
    STEP_MISSED, /* the job had ended before its signal */
} order_step;

/* What is remembered of a job from one cycle to the next. None of it need survive a restart. */
typedef struct {
    int64_t id;
    int64_t cycle; /* in which it was last listed */
    slurm_details details;
    uint64_t details_stamp;     /* of the row that they were read for; 0 if there are none */
    bool settled, stalled;      /* as the daemon last answered */
    bool unpinnable;            /* Slurm has refused nodes that mete thought would do */
    bool had_turn;              /* and then found no room for it by itself */
    char *unschedulable;        /* why the daemon could not place it, or NULL */
    uint64_t unschedulable_key; /* of the terms and the site for which that is so */

    uint64_t trial; /* the key of the objection that it has been released to test, or 0 */

    int64_t run; /* the run that the step belongs to */
    order_step step;
    bool maybe_signalled; /* by an earlier daemon or attempt, so an exit may be a checkpoint */
    duration since;       /* the time since boot of that step or trial */
    duration grace;       /* from its signal */
    name_table nodes;     /* chosen for a start */
    char *refusal;
    UT_hash_handle hh;
} job_memo;

/* A row of the queue, and what has been made of it. */
typedef struct {
    const slurm_row *row;
    job_memo *memo; /* of its first job */
    slurm_reading reading;
    uint64_t fingerprint;        /* of its terms; never 0 */
    slurm_stop_facts stop_facts; /* its script is NULL unless this reading has inquired */
    bool has_order;              /* one of its jobs has an order */
    bool has_kept_job;           /* one of them waits, and is not for Slurm to start */
    bool is_replica;             /* so it is left out of the snapshot */
} job_record;

/* The record and the memo of the snapshot's job with the same index. */
typedef struct {
    job_record *record;
    job_memo *memo;
} job_source;

/* One reading of the cluster. */
typedef struct {
    text queue_text, node_text, script_text, topology;
    slurm_queue_format format;
    int topologies_read;
    slurm_rows rows;
    slurm_nodes nodes;
    slurm_setup setup;
    slurm_rules rules;
    slurm_magnets magnets;
    slurm_tally licenses; /* that are free */
    ARRAY(job_record) records;
    int_array detailed; /* the records whose details have been asked for */
    queue_snapshot snapshot;
    ARRAY(job_source) sources;
    name_table strings;
    instant wall;
    int new_trials;
    bool has_new_job;     /* a job that has not been seen before */
    bool has_new_account; /* and its account has not either */
} slurm_view;

typedef enum { WRITE_PLAIN, WRITE_PINS, WRITE_RELEASES, WRITE_SIGNAL, WRITE_SUBMISSION } write_kind;

/* A command that changes something. It owns all but its memos. */
typedef struct {
    write_kind kind;
    string_list arguments;
    char *input;
    ARRAY(job_memo *) memos; /* one for each pin, or the job of a signal */
    int64_t run;             /* of a replica's submission */
} slurm_write;

typedef struct slurm_replica slurm_replica;
typedef struct slurm_objection slurm_objection;

typedef struct slurm_engine slurm_engine;

struct slurm_engine {
    engine base;
    engine_settings settings;
    slurm_options options;
    void (*after_reading)(slurm_engine *self); /* called when a reading is whole */
    void (*after_cycle)(slurm_engine *self);   /* when a reading has failed, or all is written */
    struct event *pause;                       /* the timer between cycles */
    slurm_command *command;                    /* that is running, or NULL */
    int64_t cycle;
    int stage;            /* of the reading */
    slurm_view now, next; /* the last whole reading, and the one being made */
    bool syncing;         /* the first reading, which only describes the site, is over */
    error fault;          /* the last that was reported; empty after a cycle with none */
    bool cycle_faulted;

    /* Read less often. Times are since boot. */
    slurm_settings config;
    slurm_layouts layouts;
    char *topology;
    bool has_blocks;
    slurm_limits limits, next_limits;
    duration settings_read, limits_read, limits_cost;
    bool reading_settings, reading_limits;

    /* Of the site that was last described. */
    uint64_t site_fingerprint, accounts_fingerprint;
    bool follows_accounts;
    name_table file_accounts;
    text capped_accounts; /* lines for the gate */

    job_memo *memos;
    slurm_objection *objections;
    ARRAY(slurm_replica *) replicas;
    ARRAY(slurm_write) writes;
    int next_write;
    int writing_lock; /* see control.h; NONE between cycles */
    duration write_began;
    bool starts_in_flight;

    gpu_statuses gpus;
    ARRAY(bool) taken; /* by GPU of the site; empty until a choice needs it */

    double cycle_began, command_began, reading_seconds, waiting_seconds; /* by stopwatch() */
    double last_reading_seconds, last_own_seconds;
};

/* In state.c. */
job_memo *slurm_memo(slurm_engine *self, int64_t id);
void slurm_view_free(slurm_view *view);

/* Logs a fault, unless it is the same as the last. */
void slurm_report_fault(slurm_engine *self, const error *fault);

/* Starts the cycle's next command. Its handler must first call slurm_command_done(). */
void slurm_run(slurm_engine *self, const slurm_request *request, slurm_reply_handler *handler);
void slurm_command_done(slurm_engine *self);

/* A new write lasts until the next is added; its arguments end with NULL. */
slurm_write *slurm_add_write(slurm_engine *self, write_kind kind, const char *const *arguments);

/* Adds the writes for a script of scontrol's. `memos`, unless NULL, has one for each line. */
void slurm_add_script(slurm_engine *self, write_kind kind, const text *script, job_memo **memos);

/* Gives up a job's start. The next snapshot tells the daemon why. */
void slurm_refuse(job_memo *memo, const char *why);

/* Whether a job that mete has left to Slurm waits there. */
bool slurm_others_wait(const slurm_view *view);

/* In places.c: appends the GPUs that Slurm is likely to give to a run that starts `where`. */
void slurm_guess_gpus(slurm_engine *self, const cluster *site, const placement *where,
                      gpu_spans *gpus);

/* In gate.c: closes the gate, and tells it what it needs to know. False after a fault. */
bool slurm_gate_close(slurm_engine *self, bool alive);

/* Notes the accounts that a site has caps on. */
void slurm_gate_describe(slurm_engine *self, const account_tree *tree);

/* In reading.c: begins a cycle. */
void slurm_read(slurm_engine *self);

/* In snapshot.c. An array's task has an id of mete's making, since Slurm gives it one only when it
 * first treats it apart. */
int64_t slurm_job_id(const slurm_row *row, int index);
void slurm_snapshot_build(slurm_engine *self);

/* What a daemon's answer that a job is unschedulable holds for. */
uint64_t slurm_unschedulable_key(const slurm_engine *self, const job_record *record);

/* The exit status of a job that has ended. */
run_end slurm_row_end(const slurm_row *row);

/* In eligibility.c: the job as limits see it, by what it asks for or else by what it holds. */
slurm_consumer slurm_consumer_of(slurm_view *view, const job_record *record);

/* Whether a waiting job seems free to run if nothing else did. If not, appends why. */
bool slurm_is_eligible(slurm_engine *self, const job_record *record, text *why);

/* Reads a record's terms. Those of a waiting job are narrowed to the partitions, nodes, widths and
 * time with which Slurm would start it. */
void slurm_record_read(slurm_engine *self, job_record *record);

/* In magnets.c: whether a magnetic reservation has room for a waiting job. If so, takes that out of
 * `rooms`, which starts empty. */
bool slurm_magnet_attracts(slurm_view *view, const job_record *record, slurm_tally *rooms);

/* In objections.c: what Slurm's reason says of a job that was released and still waits. */
typedef enum { SLURM_UNDECIDED, SLURM_LACKS_ROOM, SLURM_OBJECTS } slurm_verdict;
slurm_verdict slurm_verdict_on(const slurm_row *row);

/* Whether scontrol complains, after a change to a job, that Slurm would not start that job. */
bool slurm_fault_is_objection(const char *fault);

/* Whether it complains that this job cannot be given these nodes. */
bool slurm_fault_is_of_the_pin(const char *fault);

/* Remembers that Slurm has refused to start the job. With no `reason`, a trial soon finds one. */
void slurm_objection_note(slurm_engine *self, const job_record *record, const char *reason);

/* Ends the trial of a job that is on one, once there is a verdict. */
void slurm_trial_follow(slurm_engine *self, const job_record *record, job_memo *memo);

/* Whether a waiting job must stay out of the queue; `why` then says why. It may begin a trial. */
bool slurm_objects(slurm_engine *self, const job_source *source, text *why);

/* Drops those that no job has been under for a while, or all. */
void slurm_objections_forget(slurm_engine *self, bool all);

/* In barriers.c: finds what bars each waiting job of the snapshot. */
void slurm_barriers_find(slurm_engine *self);

/* In planning.c: lists the writes that the answered snapshot calls for. */
void slurm_plan_writes(slurm_engine *self);

/* In replicas.c: gives each replica its GPUs' part of a node's CPUs and memory, as Slurm must. */
void slurm_replicas_size(cluster *site);

/* Picks out the replicas' records in a new reading, and reports those that have started or ended.
 */
void slurm_replicas_follow(slurm_engine *self);

/* Adds the writes that they need. */
void slurm_replicas_plan(slurm_engine *self);

/* Takes the answer to a WRITE_SUBMISSION. */
void slurm_replica_submitted(slurm_engine *self, int64_t run, const slurm_reply *reply);

/* The replicas go on running. */
void slurm_replicas_free(slurm_engine *self);

/* In writing.c: runs the listed writes, one after another. */
void slurm_write_all(slurm_engine *self);
void slurm_writes_free(slurm_engine *self);

#endif
