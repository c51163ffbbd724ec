/* An engine carries out the scheduler's decisions, and reports what really happens. It either
 * launches jobs itself (launcher.h), or steers someone else's queue (steerer.h).
 *
 * It lives on the daemon's event loop. Listeners are called from the loop, never from inside a call
 * to the engine, and may make any call but `destroy`.
 *
 * A new engine is a folder that defines an engine_type, and a line in registry.h. */
#ifndef METE_ENGINES_ENGINE_H
#define METE_ENGINES_ENGINE_H

#include "engines/launcher.h"
#include "engines/steerer.h"

struct event_base;

typedef struct engine_type engine_type;

/* The first member of each engine's own struct. */
struct engine {
    const engine_type *type;
};

/* All that it points to must outlive the engine. */
typedef struct {
    const engine_type *type;
    const void *options;      /* of the same type as its `default_options` */
    const char *state_folder; /* which the caller has to itself */
    struct event_base *loop;
    void *context; /* for the listeners */
    run_listener *on_run;
    void (*on_snapshot)(void *context, queue_snapshot *snapshot); /* answers it in place */
    void (*log)(const char *line);
} engine_settings;

#define UNKNOWN_USER ((uid_t)-1)

/* A compute process on a GPU that is not part of the run which holds that GPU. */
typedef struct {
    pid_t pid;
    uid_t user;   /* may be UNKNOWN_USER */
    int64_t job;  /* that it is part of, which was given other GPUs or none; else 0 */
    bool certain; /* it is that job's or that user's, beyond doubt */
} foreign_process;

typedef struct {
    node_id node;
    int index;       /* on its node */
    char uuid[96];   /* empty if unknown */
    int utilization; /* percent; NONE means unknown, not idle */
    int memory_mib;  /* that the run which holds it is using; 0 if unknown */
    int part_mib;    /* the memory that goes with a part of a split GPU; else 0 */
    ARRAY(foreign_process) foreign;
    const char *device; /* what the machine calls it, if that is not `index`; else NULL */
    const char *fault;  /* what is wrong with it, as a phrase; else NULL */
    bool drained;       /* by an administrator */
    bool blocked; /* no run holds it, but a fault, a drain or foreign processes keep it unchosen */
} gpu_status;

typedef ARRAY(gpu_status) gpu_statuses;

typedef enum { ENGINE_LAUNCHER, ENGINE_STEERER } engine_kind;

struct engine_type {
    const char *name;  /* for --engine, the store and the API: "slurm" */
    const char *title; /* for a sentence: "Slurm" */
    engine_kind kind;
    const run_launcher *launcher;
    const queue_steerer *steerer; /* only for ENGINE_STEERER */

    engine *(*create)(const engine_settings *settings, error *err);
    void (*destroy)(engine *self); /* runs go on */

    /* Gives a site that has no nodes the engine's own; checks the nodes of one that has them.
     * Comes first, and again for each new configuration. Keeps no pointer to the site. */
    bool (*describe)(engine *self, cluster *site, error *err);

    /* Every GPU, by node and index, as lately seen. Lasts until the next call to the engine. */
    const gpu_statuses *(*gpus)(engine *self);

    /* Its options for `mete serve`. Every engine checks its own, whichever has been chosen. */
    const char *options_title;
    const struct option *options;
    const void *default_options;
    size_t options_size;
    bool (*check_options)(const void *options, const engine_type *chosen, error *err);

    /* For `mete doctor`: whether this machine seems set up for it, and its checks, which only read.
     * `site` is the cluster file's, or NULL. `served` says that a daemon with this engine answers.
     */
    bool (*is_present)(void);
    void (*examine)(const char *state_folder, const cluster *site, bool served, json_t *findings);

    const struct menu_entry *commands; /* of its own, under a heading */
    int command_count;
    const char *resume_command; /* what an administrator runs to end a drain */
};

static inline const gpu_statuses *engine_gpus(engine *self)
{
    return self->type->gpus(self);
}

static inline void engine_destroy(engine *self)
{
    if (self)
        self->type->destroy(self);
}

#endif
