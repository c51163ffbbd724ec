/* The drains that administrators have ordered: of a node or of one GPU, from now or from a date,
 * and until a date or a `mete resume`. An engine with a queue of its own keeps its drains itself.
 */
#ifndef METE_DAEMON_SITE_DRAINS_H
#define METE_DAEMON_SITE_DRAINS_H

#include "core/protocol/event.h"
#include "daemon/runs/live_run.h"

typedef struct {
    node_id node;
    int gpu;      /* NONE for the whole node; a part of a split GPU stands for all of it */
    instant from; /* 0 if it began when it was ordered */
    instant until;
    bool evict;
    char *reason; /* or NULL */
} drain;

typedef ARRAY(drain) drain_list;

/* Is told of each node that has a drain, or has just lost one. */
typedef void node_listener(server *self, node_id which, node_state state, const char *reason);

struct drains *drains_create(server *daemon, node_listener *on_node);
void drains_destroy(struct drains *self);

/* Reads the stored drains, and gives them to a new core. */
bool drains_restore(server *self, error *err);

/* Stores a copy of a drain. It replaces any of the same node or GPU that begins at the same time,
 * or is in force as it is. */
void drains_add(server *self, const drain *order);

/* Ends the drains in force of a node or a GPU. If there are none, it ends those that are planned;
 * and only failing those too, a node's GPUs': a faulty GPU is not put back with its machine. */
void drains_resume(server *self, node_id which, int gpu);

/* When the next planned drain of a run's node or GPUs begins, or NEVER. */
instant drains_next_over(const server *self, const live_run *run);

/* Those that are in force or planned. */
const drain_list *drains_all(const server *self);

bool drain_has_begun(const server *self, const drain *which);

/* How many runs are on what it drains. */
int drain_count_runs(const server *self, const drain *which);

/* Why a GPU is drained, by a fault or by an order, as a phrase; NULL if it is not. */
const char *drains_gpu_reason(const server *self, const gpu_status *gpu);

#endif
