#include "daemon/api/levels.h"

#include "base/arithmetic.h"
#include "base/system.h"
#include "daemon/api/state.h"
#include "daemon/loop/commits.h"
#include "daemon/runs/gpu_watch.h"
#include "daemon/services/live_services.h"
#include "daemon/site/configuration.h"
#include "formats/io/json_values.h"
#include "store/levels.h"

/* A look costs a walk over all nodes and replicas, and a busy daemon has many turns a second. */
#define MIN_LOOK_INTERVAL SECOND

struct levels {
    alarm_clock *look_alarm;
    duration looked; /* since the boot; 0 before the first look */
    json_t *stored;  /* by service, and "" for the cluster: [account, gpus, held, ready] */
};

/* The parts of a split GPU share its fault, which is to be counted once. */
static bool ends_device(const node *host, int index)
{
    return node_device_of(host, index + 1) > node_device_of(host, index);
}

static int gpus_in_service(const server *self)
{
    const cluster *site = self->site;
    int gpus = 0;
    for (node_id id = 0; id < site->nodes.count; id++)
        if (configuration_node(self, id)->state == NODE_UP)
            gpus += node_devices(&site->nodes.items[id]);
    const gpu_statuses *statuses = engine_gpus(self->executor);
    ARRAY_EACH (gpu, statuses)
        gpus -= gpu->fault && gpu_number(site, gpu->node, gpu->index) != NONE &&
                configuration_node(self, gpu->node)->state == NODE_UP &&
                ends_device(&site->nodes.items[gpu->node], gpu->index);
    return gpus;
}

/* Moves the level's entry from `before` to `stored`, and stores it if it differs. */
static void note_level(server *self, json_t *before, stored_level level)
{
    json_t *entry = json_pack("[siii]", level.account, level.gpus, level.held, level.ready);
    if (!json_equal(entry, json_object_get(before, level.service))) {
        level.since = self->clock.now;
        store_put_level(self->records, &level);
        commit_soon(self);
    }
    json_object_del(before, level.service);
    json_object_set_new(self->api->levels->stored, level.service, entry);
}

/* Demand may change with no turn, at the end of a step or of a correction. */
static instant next_change_of_demand(const server *self)
{
    instant now = self->clock.now;
    instant next = NEVER;
    for (int index = 0; index < self->site->services.count; index++) {
        const service *terms = &self->site->services.items[index];
        instant corrected_until = live_service_at(self, index)->correction.until;
        next = min_i64(next, service_step_start(terms, service_step_at(terms, now) + 1));
        next = min_i64(next, corrected_until > now ? corrected_until : NEVER);
    }
    return next;
}

static void look(void *context)
{
    server *self = context;
    struct levels *levels = self->api->levels;
    if (!levels->stored)
        store_end_level(self->records, NULL, min_i64(self->clock.resumed_from, self->clock.now));
    json_t *before = levels->stored;
    levels->stored = json_object();
    levels->looked = time_since_boot();
    note_level(self, before,
               (stored_level){"", "", .gpus = self->site->devices, .ready = gpus_in_service(self)});
    json_t *services = services_document(self, (caller){0});
    JSON_EACH (each, services)
        note_level(self, before,
                   (stored_level){field_text(each, "name"), field_text(each, "account"),
                                  .gpus = (int)field_integer(each, "demand_gpus"),
                                  .held = (int)field_integer(each, "held_gpus"),
                                  .ready = (int)field_integer(each, "ready_gpus")});
    const char *removed = NULL;
    json_t *entry = NULL;
    json_object_foreach(before, removed, entry)
    {
        store_end_level(self->records, removed, self->clock.now);
        commit_soon(self);
    }
    json_decref(services);
    json_decref(before);
    alarm_set(levels->look_alarm, next_change_of_demand(self));
}

void levels_watch(server *self)
{
    struct levels *levels = self->api->levels;
    duration early = levels->looked + MIN_LOOK_INTERVAL - time_since_boot();
    alarm_ring_by(levels->look_alarm, self->clock.now + max_i64(early, 0));
}

struct levels *levels_create(server *daemon)
{
    struct levels *self = memory_zeroed(1, sizeof *self);
    self->look_alarm = alarm_create(daemon->loop, &daemon->clock, look, daemon);
    return self;
}

void levels_destroy(struct levels *self)
{
    alarm_destroy(self->look_alarm);
    json_decref(self->stored);
    free(self);
}
