/* Where the GPU time went that nothing held. This goes through a schedule in time, and asks the
 * placement routine what the waiting jobs could have done with the idle GPUs. Amounts are in
 * parts of GPUs: see cluster_gpu_parts(). */
#include "replay/scores/score_parts.h"

#include <math.h>

#include "base/int_map.h"
#include "methods/placement/placement.h"
#include "methods/placement/shape_table.h"
#include "replay/outage_feed.h"

/* The counts of GPUs are exact. Placing the waiting jobs is dear, so in a long schedule it is done
 * only about this often, and the answer is kept in between. */
enum { MAX_PLACINGS = 20000 };

enum { EVERY_BANK = (1 << NODE_BANKS) - 1 };

/* What happens to a job, to one of its stretches, or to a replica's. */
typedef enum {
    JOB_ARRIVES,
    ROW_STARTS,
    ROW_ENDS,
    ROW_ENDS_JOB,
    REPLICA_STARTS,
    REPLICA_ENDS
} stage;

/* The waiting jobs of one shape. */
typedef struct {
    const shape *wanted;
    bool capped; /* a cap, of which this knows nothing, may be what they wait for */
    int jobs;
} shape_demand;

typedef struct {
    const experiment *setting;
    const schedule *plan;
    bool placed; /* otherwise the schedule names no GPUs, and only their count is followed */
    shape_table *shapes;
    int_map spec_ids;
    ARRAY(const shape *) spec_shapes; /* by those ids */
    free_list free;
    int capacity, held;
    ARRAY(shape_demand) waiting;
    int64_t waiting_parts;
    placement scratch;
} idle_sweep;

/* A schedule records only GPUs, so CPUs and memory are left out. NULL if it needs no GPU. */
static const shape *shape_of(idle_sweep *self, int job)
{
    const job_spec *asked = self->setting->history->jobs.items[job].spec;
    int id = int_map_add(&self->spec_ids, (int64_t)(intptr_t)asked);
    if (id < self->spec_shapes.count)
        return self->spec_shapes.items[id];
    shape_request request =
        shapes_job_request(self->setting->site, asked, &self->setting->terms.items[job]);
    request.cpus = request.most_gpus = 0;
    request.memory_mib = 0;
    request.elastic = false;
    request.uses_headroom = true;
    error ignored;
    ARRAY_PUSH(&self->spec_shapes,
               asked->gpus > 0 ? shapes_intern(self->shapes, &request, &ignored) : NULL);
    return self->spec_shapes.items[id];
}

static bool is_under_a_cap(const account_tree *tree, account_id id)
{
    for (; id != NONE; id = tree->accounts.items[id].parent)
        if (tree->accounts.items[id].max_gpus != NO_CAP ||
            tree->accounts.items[id].max_gpus_per_user != NO_CAP)
            return true;
    return false;
}

static int parts_of(const idle_sweep *self, const shape *wanted)
{
    return cluster_gpu_parts(self->setting->site, wanted->gpus, wanted->allowed.are_parts);
}

static void change_demand(idle_sweep *self, int job, int change)
{
    const shape *wanted = shape_of(self, job);
    if (!wanted)
        return;
    bool capped =
        is_under_a_cap(&self->setting->site->accounts, self->setting->terms.items[job].account);
    self->waiting_parts += (int64_t)change * parts_of(self, wanted);
    for (int i = 0; i < self->waiting.count; i++) {
        shape_demand *each = &self->waiting.items[i];
        if (each->wanted != wanted || each->capped != capped)
            continue;
        if ((each->jobs += change) == 0)
            ARRAY_SWAP_REMOVE(&self->waiting, i);
        return;
    }
    ARRAY_PUSH(&self->waiting, (shape_demand){wanted, capped, change});
}

static void add_span(resources *amount, const resources *capacity, gpu_span span)
{
    int begin = 0;
    for (int bank = 0; bank < NODE_BANKS; bank++) {
        int end = begin + capacity->gpus[bank];
        amount->gpus[bank] +=
            max_int(min_int(end, span.first + span.count) - max_int(begin, span.first), 0);
        begin = end;
    }
}

/* Takes or gives back what a stretch keeps from others. A replica has no `wanted`. */
static void change_holding(idle_sweep *self, const stretch *row, const shape *wanted, bool starts)
{
    const cluster *site = self->setting->site;
    placement *held = &self->scratch;
    int parts = cluster_gpu_parts(site, row->gpus, wanted && wanted->allowed.are_parts);
    self->held += starts ? parts : -parts;
    held->count = 0;
    for (int i = 0; i < row->span_count; i++) {
        gpu_span span = self->plan->spans.items[row->first_span + i];
        if (held->count == 0 || ARRAY_LAST(held)->node != span.node)
            ARRAY_PUSH(held, (portion){.node = span.node});
        add_span(&ARRAY_LAST(held)->amount, &site->nodes.items[span.node].capacity, span);
    }
    if (wanted)
        placement_widen(site, wanted, held);
    (starts ? free_list_take : free_list_give)(&self->free, held);
}

static void apply(idle_sweep *self, int index, stage what)
{
    if (what == JOB_ARRIVES) {
        change_demand(self, index, 1);
    } else if (what >= REPLICA_STARTS) {
        change_holding(self, &self->plan->replicas.items[index], NULL, what == REPLICA_STARTS);
    } else {
        const stretch *row = &self->plan->stretches.items[index];
        change_holding(self, row, shape_of(self, row->job), what == ROW_STARTS);
        if (what != ROW_ENDS_JOB)
            change_demand(self, row->job, what == ROW_STARTS ? -1 : 1);
    }
}

static int free_on_node(const idle_sweep *self, node_id id, unsigned banks)
{
    const free_node *entry = &self->free.nodes.items[id];
    int parts = 0;
    for (int bank = 0; entry->gpus > 0 && bank < NODE_BANKS; bank++)
        if (banks & (1U << bank))
            parts += cluster_bank_parts(self->setting->site, id, bank,
                                        max_int(entry->free.gpus[bank], 0));
    return parts;
}

/* On nodes in service, and in the banks that `allowed` has for each; NULL stands for all. */
static int free_in_service(const idle_sweep *self, const bank_mask *allowed)
{
    if (!allowed && self->setting->site->gpu_ways == 1)
        return self->free.free_gpus;
    int parts = 0;
    for (node_id id = 0; id < self->free.nodes.count; id++)
        if (self->free.nodes.items[id].open)
            parts += free_on_node(self, id, allowed ? allowed[id] : EVERY_BANK);
    return parts;
}

/* The idle GPUs on nodes in service. */
static int idle_gpus(const idle_sweep *self)
{
    int unplaced = self->placed ? 0 : self->held;
    return max_int(free_in_service(self, NULL) - unplaced, 0);
}

/* The idle GPUs of the right kinds, wherever they lie. */
static int idle_for(const idle_sweep *self, const shape *wanted)
{
    return wanted->plain || !self->placed ? idle_gpus(self)
                                          : free_in_service(self, wanted->allowed.banks);
}

/* Takes out of `left` the GPUs for as many waiting jobs as there are enough for, among those that
 * can be placed or among those that cannot. Returns how many it took. */
static int take_for_waiting(const idle_sweep *self, bool placeable, int *left)
{
    placement_view view = {.free = &self->free};
    int before = *left;
    ARRAY_EACH (each, &self->waiting) {
        int gpus = parts_of(self, each->wanted);
        if (gpus > *left || (placeable && each->capped) ||
            (!self->placed || placement_fits(&view, each->wanted)) != placeable)
            continue;
        *left -= gpus * min_int(each->jobs, min_int(*left, idle_for(self, each->wanted)) / gpus);
    }
    return before - *left;
}

/* An item is the index of a job or a stretch, and an amount its stage. */
static keyed_list list_changes(const schedule *plan, const job_life *lives, int jobs)
{
    keyed_list changes = {0};
    ARRAY_RESERVE(&changes, jobs + 2 * (plan->stretches.count + plan->replicas.count));
    for (int i = 0; i < jobs; i++)
        if (life_took_part(&lives[i]))
            ARRAY_PUSH(&changes, (keyed){min_i64(lives[i].ready, lives[i].start), i, JOB_ARRIVES});
    for (int i = 0; i < plan->stretches.count; i++) {
        const stretch *row = &plan->stretches.items[i];
        bool last = row->end == lives[row->job].wanted_until;
        ARRAY_PUSH(&changes, (keyed){row->start, i, ROW_STARTS});
        ARRAY_PUSH(&changes, (keyed){row->end, i, last ? ROW_ENDS_JOB : ROW_ENDS});
    }
    for (int i = 0; i < plan->replicas.count; i++) {
        ARRAY_PUSH(&changes, (keyed){plan->replicas.items[i].start, i, REPLICA_STARTS});
        ARRAY_PUSH(&changes, (keyed){plan->replicas.items[i].end, i, REPLICA_ENDS});
    }
    keyed_sort(&changes);
    return changes;
}

/* The idle GPUs on nodes that are out of service. Where no GPUs are named, all of theirs count. */
static int unavailable_gpus(const idle_sweep *self, const int_array *closed)
{
    int gpus = 0;
    ARRAY_EACH (id, closed)
        gpus += free_on_node(self, *id, EVERY_BANK);
    return min_int(gpus, max_int(self->capacity - self->held, 0));
}

static void change_node(idle_sweep *self, node_change change, int_array *closed)
{
    free_list_set_open(&self->free, change.node, change.state == NODE_UP);
    for (int i = closed->count - 1; i >= 0; i--)
        if (closed->items[i] == change.node)
            ARRAY_SWAP_REMOVE(closed, i);
    if (change.state != NODE_UP)
        ARRAY_PUSH(closed, change.node);
}

/* In parts of GPUs times milliseconds. */
static idle_parts sweep(idle_sweep *self, const keyed_list *changes, instant begin, instant end)
{
    outage_feed outages;
    outage_feed_init(&outages, self->setting->site);
    duration between_placings = changes->count > MAX_PLACINGS ? (end - begin) / MAX_PLACINGS : 0;
    instant next_placing = begin;
    idle_parts total = {0};
    int_array closed = {0};
    int next = 0;
    for (instant now = begin, until; now < end; now = until) {
        for (; next < changes->count && changes->items[next].key <= now; next++)
            apply(self, changes->items[next].item, (stage)changes->items[next].amount);
        while (outage_feed_time(&outages) <= now)
            change_node(self, outage_feed_next(&outages), &closed);
        until = min_i64(min_i64(end, outage_feed_time(&outages)),
                        next < changes->count ? changes->items[next].key : NEVER);
        int left = idle_gpus(self);
        total.no_demand += (double)max_i64(left - self->waiting_parts, 0) * (double)(until - now);
        total.unavailable += (double)unavailable_gpus(self, &closed) * (double)(until - now);
        if (next_placing >= until)
            continue;
        /* One placing stands for each of the evenly spaced moments that lie in this interval. */
        duration length = until - next_placing;
        if (between_placings > 0)
            length =
                min_i64(divide_up(length, between_placings) * between_placings, end - next_placing);
        total.fragmented += (double)take_for_waiting(self, false, &left) * (double)length;
        total.reserved += (double)take_for_waiting(self, true, &left) * (double)length;
        next_placing += length;
    }
    ARRAY_FREE(&closed);
    outage_feed_free(&outages);
    return total;
}

/* Samples may overshoot what the exact figures leave. */
static idle_parts as_parts(idle_parts time, double capacity, double occupancy)
{
    double left = fmax(1 - occupancy, 0);
    double *parts[] = {&time.unavailable, &time.no_demand, &time.fragmented, &time.reserved};
    for (int i = 0; i < COUNT_OF(parts); i++) {
        *parts[i] = fmin(*parts[i] / capacity, left);
        left -= *parts[i];
    }
    time.other = left;
    return time;
}

void idle_measure(const experiment *setting, const schedule *plan, const job_life *lives,
                  scores *into)
{
    const cluster *site = setting->site;
    int jobs = setting->history->jobs.count;
    idle_sweep self = {setting, plan, plan->spans.count > 0, .shapes = shapes_create(site)};
    self.capacity = cluster_gpu_parts(site, site->devices, false);
    free_list_init(&self.free, site);
    keyed_list changes = list_changes(plan, lives, jobs);
    double capacity = (double)self.capacity * (double)max_i64(into->end - into->begin, SECOND);
    into->idle =
        as_parts(sweep(&self, &changes, into->begin, into->end), capacity, into->occupancy);
    /* A log does not say where jobs ran, nor why those that waited did. */
    if (plan->recorded) {
        into->idle.other += into->idle.reserved + into->idle.fragmented;
        into->idle.reserved = into->idle.fragmented = 0;
    }
    ARRAY_FREE(&changes);
    free_list_free(&self.free);
    shapes_destroy(self.shapes);
    ARRAY_FREE(&self.waiting);
    ARRAY_FREE(&self.scratch);
    ARRAY_FREE(&self.spec_ids.slots);
    ARRAY_FREE(&self.spec_shapes);
}
