/* A launcher starts and stops the runs that are mete's own, and reports what becomes of them. A
 * run's life, as the daemon sees it:
 *
 *     choose -> (store the run) -> launch -> REPORT_STARTED -> [stop] -> REPORT_ENDED
 *            -> (store its end) -> forget
 *
 * An end is reported again after each restart, until it has been forgotten. The launcher of an
 * engine that steers a queue has only replicas and their probes, and ignores the run of a job. */
#ifndef METE_ENGINES_LAUNCHER_H
#define METE_ENGINES_LAUNCHER_H

#include <sys/types.h>

#include "base/ulimits.h"
#include "model/cluster.h"
#include "model/schedule.h"

typedef struct engine engine;

/* A run, as the store knows it. */
typedef struct {
    int64_t id; /* positive, and never used twice in one state folder: not the core's id */
    int64_t job;
    gpu_spans gpus; /* from `choose` */
} engine_run;

typedef enum {
    SIGNAL_TO_ALL,
    SIGNAL_TO_MAIN,  /* the job's first process, which is a script's shell */
    SIGNAL_TO_STEPS, /* what its srun has started; without that, what the first has, or else that */
} signal_target;

/* What to run. The engine copies what it needs. */
typedef struct {
    engine_run run;
    int restarts; /* the job's earlier runs; if there were any, output is appended to */
    uid_t user;
    gid_t group; /* the others come from the group database */
    mode_t umask;
    const char *folder;
    ulimits ulimits;
    const char *const *command; /* ends with NULL */
    const char *script;         /* NULL, or the text of a file that is to stand in for... */
    int script_word;            /* ...this word of the command */
    /* "NAME=value", ending with NULL. The engine sets METE_JOB_ID, METE_RESTART_COUNT, METE_GPUS,
     * METE_GPU_UUIDS, METE_RUN, CUDA_VISIBLE_DEVICES and CUDA_DEVICE_ORDER over it. */
    const char *const *environment;
    const char *output; /* a path, with its patterns filled in; may be relative to `folder` */
    const char *errors; /* likewise; NULL to share `output` */
    bool append;        /* also in its first run */
    bool interactive;   /* its streams come from a client instead: see `attach` below */
    int64_t beside;     /* a run on whose node it must be, or 0 */
    int cpus;           /* it is held to this many; 0 for any */
    int64_t memory_mib; /* likewise */
    int stop_signal;
    signal_target stop_target;
    duration grace;
} engine_launch;

typedef enum {
    RUN_EXITED,      /* it has a status, and none of its processes is left */
    RUN_NEVER_BEGAN, /* certainly nothing of it ran, so the job may be given a new run */
    RUN_LOST,        /* it may have run and no longer does, but nobody saw it end */
} run_fate;

typedef struct {
    run_fate fate;
    int exit_code;     /* as a shell gives it: 128 + `signal` if it was killed */
    int signal;        /* what killed it, or 0 */
    bool stopped;      /* it was told to end, by `stop` or by a shutdown, before it did */
    bool gpu_failed;   /* it failed or was stopped over a fault of its GPU, which `failure` names */
    bool abandoned;    /* an interactive run's client left, or never came */
    bool only_watched; /* another scheduler may have given its GPUs away since */
    int peak_memory_mib; /* 0 if unknown */
    duration ago;        /* since it ended: long, if the daemon was away; FOREVER if unknown */
    const char *failure; /* why its command could not be run, or why it is lost; else NULL */
} run_end;

typedef enum {
    REPORT_STARTED, /* run, job, attach; also for each adopted run that is still going */
    REPORT_ENDED,   /* run, job, end; its GPUs are free again */
    REPORT_GPUS,    /* some GPU's `blocked`, `fault` or `foreign` has changed: see `gpus` */
} report_kind;

/* Each kind has the fields that it lists above. They last as long as the call. */
typedef struct {
    report_kind kind;
    int64_t run, job;
    const char *attach; /* where the run awaits its client or its guests; may be NULL */
    run_end end;
} engine_report;

typedef void run_listener(void *context, const engine_report *report);

typedef bool gpu_chooser(engine *self, const cluster *site, const placement *where, engine_run *run,
                         error *err);

typedef struct {
    /* Takes over every stored run that has no stored end, and discards what is left of any other.
     * Comes once, after `describe`, even with no runs. Each is then reported as started or as
     * ended. */
    bool (*adopt)(engine *self, const engine_run *runs, int count, error *err);

    /* Sets GPUs aside for `run->id`, and appends them to `run->gpus`, which the caller frees. Fails
     * if too many have just become blocked, and REPORT_GPUS then follows. */
    gpu_chooser *choose;

    /* Starts a chosen run, once. After a failure nothing of it has run: forget it. A command that
     * cannot be run is no failure here, but a run that exits with a `failure`. */
    bool (*launch)(engine *self, const engine_launch *order, error *err);

    /* Signals the run, and kills it when its grace period is over. Repeating it changes nothing, so
     * repeat it after adoption. */
    void (*stop)(engine *self, int64_t run);

    /* Drops a run whose end is durable in the store, or one that was chosen but not launched. */
    void (*forget)(engine *self, int64_t run);

    /* Sends a signal, which is no stop. This and the next two are NULL for an engine that steers a
     * queue. */
    bool (*signal)(engine *self, int64_t run, int number, signal_target target, error *err);

    /* Sends the run's stop signal without stopping it, unless this has been done before. */
    void (*warn)(engine *self, int64_t run);

    /* Like `stop`, but with TERM to every process. */
    void (*terminate)(engine *self, int64_t run);

    /* The most memory that a run has had so far, in MiB, or 0 if unknown. It too may be NULL. */
    int (*peak_memory)(engine *self, int64_t run);

    /* Keeps one of this machine's GPUs from being chosen, or lets it be again. NULL for an engine
     * that steers a queue. */
    void (*drain)(engine *self, int gpu, bool drained);
} run_launcher;

#endif
