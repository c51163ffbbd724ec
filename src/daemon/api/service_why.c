#include "daemon/api/service_why.h"

#include "base/arithmetic.h"
#include "base/notation/quantity.h"
#include "daemon/loop/scheduler.h"
#include "daemon/services/live_services.h"
#include "daemon/site/configuration.h"
#include "formats/io/json_values.h"
#include "formats/spec/spec_json.h"

/* The replicas that a service needs, by what keeps each from serving. */
typedef struct {
    const live_service *live;
    int needed, ready, warming, unready;
    int unstarted; /* all that have no run, of which some are the next two */
    int evicting, backing_off;
    instant last_start; /* of those that warm up, or of the forecast */
} shortfall;

static void count_replicas(const server *self, const service *terms, shortfall *lack)
{
    ARRAY_EACH (each, replicas_all(self)) {
        const replica *which = *each;
        if (!replica_stays_with(which, terms))
            continue;
        lack->ready += which->readiness == REPLICA_READY;
        lack->unready += which->readiness == REPLICA_UNREADY;
        lack->warming += which->readiness == REPLICA_WARMING;
        if (which->readiness == REPLICA_WARMING)
            lack->last_start = max_i64(lack->last_start, which->run->start);
    }
    lack->unstarted = max_int(0, lack->needed - lack->ready - lack->warming - lack->unready);
    for (int i = 0; i < lack->live->slots; i++) {
        wait_reason reason = scheduler_why(self, lack->live->first_slot + i);
        lack->evicting += reason == WAIT_EVICTION;
        lack->backing_off += reason == WAIT_BACKOFF;
    }
}

static bool note_start(void *context, job_id slot, instant at)
{
    shortfall *lack = context;
    int number = slot - lack->live->first_slot;
    if (number >= 0 && number < lack->live->slots && --lack->unstarted == 0)
        lack->last_start = at;
    return lack->unstarted > 0 && at != NEVER;
}

/* When all that it needs should be ready, or NEVER. A replica that has failed may do so again. */
static instant expected_end(const server *self, const service *terms, shortfall lack)
{
    if (lack.unready > 0 || lack.backing_off > 0)
        return NEVER;
    if (lack.unstarted > 0) {
        lack.last_start = NEVER;
        core_forecast_starts(scheduler_core(self), self->clock.now, note_start, &lack);
    }
    duration warmup = terms->program.ready_command.count > 0 ? terms->warmup : 0;
    instant end = instant_after(lack.last_start, warmup);
    return end > self->clock.now ? end : NEVER;
}

/* The GPUs in service that no other service holds. */
static int room_for(const server *self, const service *terms)
{
    int gpus = 0;
    for (node_id id = 0; id < self->site->nodes.count; id++)
        if (configuration_node(self, id)->state == NODE_UP)
            gpus += resources_gpus(&self->site->nodes.items[id].capacity);
    ARRAY_EACH (each, replicas_all(self))
        gpus -= replica_stays_with(*each, terms) ? 0 : (*each)->run->gpus;
    return max_int(gpus, 0);
}

static const char *obstacle(const server *self, const service *terms, const shortfall *lack)
{
    if (room_for(self, terms) < lack->needed * terms->replica_gpus)
        return self->site->services.count > 1
                   ? "the nodes in service have no room beside other services"
                   : "the nodes in service have too few GPUs";
    return terms->max_swap == NO_SWAP_LIMIT
               ? "the GPUs are held by jobs that may not be stopped yet, or are out of service"
               : "max_swap limits its growth, or jobs that may not be stopped yet hold the GPUs";
}

static json_t *causes_of(const server *self, const service *terms, const shortfall *lack)
{
    const struct {
        int replicas;
        const char *cause;
    } kinds[] = {
        {lack->warming, "started, but its ready_command has yet to succeed"},
        {lack->unready, "failing its ready_command"},
        {lack->backing_off, "failed, and will be tried again"},
        {lack->evicting, "jobs are being stopped to make room"},
        {lack->unstarted - lack->backing_off - lack->evicting, obstacle(self, terms, lack)},
    };
    notes causes = {0};
    for (int i = 0; i < COUNT_OF(kinds); i++)
        if (kinds[i].replicas > 0)
            notes_add(&causes, "%s: %s.", number_counted(kinds[i].replicas, "replica").string,
                      kinds[i].cause);
    json_t *sentences = json_of_notes(&causes);
    notes_free(&causes);
    return sentences;
}

json_t *service_why_document(const server *self, int index, int demand)
{
    const service *terms = &self->site->services.items[index];
    shortfall lack = {live_service_at(self, index), .needed = service_replicas_for(terms, demand)};
    count_replicas(self, terms, &lack);
    int missing = max_int(0, demand - lack.ready * terms->replica_gpus);
    return json_pack("{si so so}", "short_gpus", missing, "causes",
                     missing ? causes_of(self, terms, &lack) : json_array(), "until",
                     json_of_seconds(missing ? expected_end(self, terms, lack) : NEVER));
}
