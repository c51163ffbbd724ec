/* After each change, and at each date, the state of the nodes and GPUs is worked out afresh from
 * the list. A node's planned drain is a maintenance window to the core, so no job starts that would
 * run into it. The core has no such window for one GPU, whose drain simply begins. */
#include "daemon/site/drains.h"

#include "base/arithmetic.h"
#include "daemon/loop/commits.h"
#include "daemon/runs/gpu_watch.h"
#include "daemon/runs/run_places.h"

struct drains {
    drain_list list;
    node_listener *on_node;
    alarm_clock *alarm;
    int windows; /* how many the core has been given, with keys from 0 */
};

const drain_list *drains_all(const server *self)
{
    return &self->drains->list;
}

bool drain_has_begun(const server *self, const drain *which)
{
    return which->from <= self->clock.now;
}

/* Whether a drain is of just this GPU, or with NONE of just this node. */
static bool is_of(const server *self, const drain *which, node_id where, int gpu)
{
    if (which->node != where || which->gpu == NONE || gpu == NONE)
        return which->node == where && which->gpu == gpu;
    const node *host = &self->site->nodes.items[where];
    return node_device_of(host, which->gpu) == node_device_of(host, gpu);
}

/* Of several, one that evicts. */
static const drain *find_in_force(const server *self, node_id where, int gpu)
{
    const drain *found = NULL;
    ARRAY_EACH (each, &self->drains->list)
        if (drain_has_begun(self, each) && is_of(self, each, where, gpu) && (!found || each->evict))
            found = each;
    return found;
}

const char *drains_gpu_reason(const server *self, const gpu_status *gpu)
{
    const drain *found = find_in_force(self, gpu->node, gpu->index);
    return gpu->fault || !found ? gpu->fault
           : found->reason      ? found->reason
                                : "no reason was given";
}

static bool covers(const server *self, const drain *which, const live_run *run)
{
    bool found = false;
    placement nodes = parts_placement(self->site, run->parts);
    ARRAY_EACH (part, &nodes)
        found |= is_of(self, which, part->node, NONE);
    gpu_spans spans = parts_spans(self->site, run->parts);
    ARRAY_EACH (span, &spans)
        for (int gpu = span->first; gpu < span->first + span->count; gpu++)
            found |= is_of(self, which, span->node, gpu);
    ARRAY_FREE(&spans);
    ARRAY_FREE(&nodes);
    return found;
}

int drain_count_runs(const server *self, const drain *which)
{
    int count = 0;
    for (const live_run *run = live_runs_first(self); run; run = run->hh.next)
        count += covers(self, which, run);
    return count;
}

instant drains_next_over(const server *self, const live_run *run)
{
    instant next = NEVER;
    ARRAY_EACH (each, &self->drains->list)
        if (!drain_has_begun(self, each) && covers(self, each, run))
            next = min_i64(next, each->from);
    return next;
}

/* ---- The list and the store ---- */

static stored_drain row_of(const server *self, const drain *which)
{
    return (stored_drain){names_get(&self->site->node_names, which->node),
                          which->gpu,
                          which->from,
                          which->until,
                          which->evict,
                          which->reason};
}

static void keep(server *self, drain added)
{
    added.reason = memory_copy_string(added.reason);
    ARRAY_PUSH(&self->drains->list, added);
    stored_drain row = row_of(self, &added);
    store_put_drain(self->records, &row);
    commit_now(self);
}

static void show_node(server *self, node_id which)
{
    const drain *found = find_in_force(self, which, NONE);
    node_state state = !found ? NODE_UP : found->evict ? NODE_EVICTING : NODE_DRAINED;
    self->drains->on_node(self, which, state, found ? found->reason : NULL);
}

static void discard(server *self, int index)
{
    drain gone = self->drains->list.items[index];
    stored_drain row = row_of(self, &gone);
    store_remove_drain(self->records, &row);
    commit_now(self);
    ARRAY_SWAP_REMOVE(&self->drains->list, index);
    free(gone.reason);
    show_node(self, gone.node);
}

/* ---- Putting them into effect ---- */

static void show_windows(server *self)
{
    struct drains *module = self->drains;
    while (module->windows > 0)
        scheduler_tell(self, &(event){EVENT_MAINTENANCE, .window.key = --module->windows}, NULL);
    ARRAY_EACH (each, &module->list) {
        if (each->gpu != NONE || drain_has_begun(self, each))
            continue;
        placement whole = {&(portion){.node = each->node}, 1, 1};
        maintenance_window window = {module->windows++, each->from, each->until};
        scheduler_tell(self, &(event){EVENT_MAINTENANCE, .where = &whole, .window = window}, NULL);
    }
}

static void show_gpus(server *self)
{
    for (int gpu = 0; gpu < self->site->gpus; gpu++)
        self->launcher->drain(self->executor, gpu, find_in_force(self, 0, gpu) != NULL);
    gpu_watch_external_runs(self);
}

/* The core empties only whole nodes. Returns when a job on the GPU may next be stopped. */
static instant evict_from_gpu(server *self, const drain *which)
{
    instant next = NEVER;
    for (live_run *run = live_runs_first(self); run; run = run->hh.next) {
        if (!run->job || run->cause != STOP_NONE || !covers(self, which, run))
            continue;
        /* One that the core does not have as running yet is looked at again. */
        instant due =
            run->confirmed_in_core ? live_run_protected_until(self, run) : self->clock.now + SECOND;
        if (due <= self->clock.now)
            live_run_stop_by(self, run, STOP_PREEMPT, STOPPED_BY_DRAIN);
        else
            next = min_i64(next, due);
    }
    return next;
}

static void show_all(server *self)
{
    drain_list *list = &self->drains->list;
    for (int i = list->count - 1; i >= 0; i--)
        if (list->items[i].until <= self->clock.now)
            discard(self, i);
    ARRAY_EACH (each, list)
        show_node(self, each->node);
    show_windows(self);
    show_gpus(self);
}

static void review(void *context)
{
    server *self = context;
    show_all(self);
    instant next = NEVER;
    ARRAY_EACH (each, &self->drains->list) {
        bool begun = drain_has_begun(self, each);
        next = min_i64(next, begun ? each->until : each->from);
        if (begun && each->evict && each->gpu != NONE)
            next = min_i64(next, evict_from_gpu(self, each));
    }
    alarm_set(self->drains->alarm, next);
}

/* ---- Orders ---- */

void drains_add(server *self, const drain *order)
{
    const drain_list *list = &self->drains->list;
    for (int i = list->count - 1; i >= 0; i--) {
        const drain *old = &list->items[i];
        bool both_begun = drain_has_begun(self, old) && drain_has_begun(self, order);
        if (is_of(self, old, order->node, order->gpu) && (both_begun || old->from == order->from))
            discard(self, i);
    }
    keep(self, *order);
    review(self);
}

void drains_resume(server *self, node_id which, int gpu)
{
    const drain_list *list = &self->drains->list;
    bool in_force = find_in_force(self, which, gpu) != NULL;
    bool has_own = false;
    ARRAY_EACH (each, list)
        has_own |= is_of(self, each, which, gpu);
    for (int i = list->count - 1; i >= 0; i--) {
        const drain *each = &list->items[i];
        if (has_own ? is_of(self, each, which, gpu) && drain_has_begun(self, each) == in_force
                    : gpu == NONE && each->node == which)
            discard(self, i);
    }
    review(self);
}

/* ---- Making and restoring ---- */

static void forget_all(struct drains *self)
{
    ARRAY_EACH (each, &self->list)
        free(each->reason);
    ARRAY_FREE(&self->list);
    self->windows = 0;
}

static bool restore(void *context, const stored_drain *row)
{
    server *self = context;
    drain found = {
        site_find_node(self->site, row->node), row->gpu, row->from, row->until, row->evict,
        memory_copy_string(row->reason)};
    if (found.node != NONE)
        ARRAY_PUSH(&self->drains->list, found);
    else
        free(found.reason);
    /* A drain follows a machine that was renamed, so that `mete resume` finds it. */
    if (found.node != NONE && names_find(&self->site->node_names, row->node) == NONE) {
        stored_drain renamed = row_of(self, &found);
        store_remove_drain(self->records, row);
        store_put_drain(self->records, &renamed);
    }
    return true;
}

bool drains_restore(server *self, error *err)
{
    if (!self->driver.runs_here)
        return true;
    forget_all(self->drains);
    bool read = store_each_drain(self->records, restore, self, err);
    show_all(self);
    /* The rest must wait until the core has been given the runs. */
    alarm_set(self->drains->alarm, self->clock.now);
    return read;
}

struct drains *drains_create(server *daemon, node_listener *on_node)
{
    struct drains made = {.on_node = on_node,
                          .alarm = alarm_create(daemon->loop, &daemon->clock, review, daemon)};
    return memory_copy(&made, 1, sizeof made);
}

void drains_destroy(struct drains *self)
{
    forget_all(self);
    alarm_destroy(self->alarm);
    free(self);
}
