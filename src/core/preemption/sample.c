#include "core/preemption/sample.h"

#include "core/preemption/state.h"
#include "core/tables/preemptible.h"

enum {
    /* A sample looks at this many runs, and more for a job of many nodes. */
    MIN_LOOKS = 96,
    LOOKS_PER_NODE = 8,
    /* It tries this many zones for each, since most have nothing to take. */
    ZONES_PER_LOOK = 3,
    /* It is large enough once it has this many times the GPUs that the job needs. */
    CHOICE_FACTOR = 4,
    MIN_SAMPLE_GPUS = 32,
};

typedef struct {
    const preemptor *taker;
    victim_search *search;
    int min_in_zone; /* GPUs, free or takeable, without which a zone is of no use */
    int looks_left, gpus_left;
    int looks_owed; /* it goes on for this many, even once it has enough */
} sampler;

/* A job that spans blocks needs nearly all of each, since it may touch no more than it must. */
static int min_in_a_block(const cluster *site, const shape *wanted)
{
    if (!wanted->in_topology || site->topology.kind != TOPOLOGY_BLOCK || wanted->gpus == 0)
        return 0;
    int size = site->topology.sizes.items[0];
    int nodes = wanted->rules.segment ? wanted->rules.segment : wanted->nodes;
    if (nodes > size)
        nodes = max_int(nodes % size, size / 2);
    return nodes * wanted->min_per_node;
}

static bool has_allowed_node(const core *self, int zone_id, const shape *wanted)
{
    if (zone_id < self->preemptible->block_zones) {
        ARRAY_EACH (member, &self->site->topology.blocks.items[zone_id])
            if (wanted->allowed.banks[*member])
                return true;
        return false;
    }
    node_id first = (zone_id - self->preemptible->block_zones) * NODES_PER_ZONE;
    node_id end = min_int(first + NODES_PER_ZONE, self->site->nodes.count);
    for (node_id each = first; each < end; each++)
        if (wanted->allowed.banks[each])
            return true;
    return false;
}

static void look_into(sampler *self, int zone_id)
{
    const core *scheduler = self->taker->core;
    const struct preemptible_index *index = scheduler->preemptible;
    const zone *home = &index->zones.items[zone_id];
    int free = zone_id < index->block_zones ? scheduler->nodes.free.block_gpus.items[zone_id] : 0;
    if (home->runs.count == 0 || free + home->gpus < self->min_in_zone ||
        !has_allowed_node(scheduler, zone_id, self->taker->job->request.shape))
        return;
    /* A flat pool is a single zone, of which each sample sees another part. */
    int allowed = max_int(self->looks_left, self->looks_owed);
    int looks = index->zones.count == 1 ? min_int(home->runs.count, allowed) : home->runs.count;
    int first = (int)(scheduler->preemption->assessments * looks % home->runs.count);
    int takeable = 0;
    for (int i = 0; i < looks; i++) {
        const zone_run *each = &home->runs.items[(first + i) % home->runs.count];
        if (preemptor_may_take_from(self->taker, each->account, each->kind) &&
            preemptor_may_take(self->taker, run_at(scheduler, each->run)))
            takeable += max_int(each->gpus, 1);
    }
    self->looks_left -= looks;
    self->looks_owed -= looks;
    if (takeable == 0 || free + takeable < self->min_in_zone)
        return;
    self->gpus_left -= takeable;
    for (int i = 0; i < looks; i++)
        preemptor_offer(self->taker, self->search,
                        home->runs.items[(first + i) % home->runs.count].run);
}

static bool wants_more(const sampler *self)
{
    return self->looks_owed > 0 || (self->looks_left > 0 && self->gpus_left > 0);
}

/* Goes on round the zones that have unallocated work, or round those that have none. */
static void sweep(sampler *self, bool with_unallocated)
{
    const struct preemptible_index *index = self->taker->core->preemptible;
    int *next = &self->taker->core->preemption->next_zone;
    int most =
        min_int(index->zones.count, ZONES_PER_LOOK * max_int(self->looks_left, self->looks_owed));
    for (int i = 0; i < most && wants_more(self); i++) {
        if ((index->zones.items[*next].unallocated_portions > 0) == with_unallocated)
            look_into(self, *next);
        *next = *next + 1 < index->zones.count ? *next + 1 : 0;
    }
}

bool sample_is_everything(const core *self)
{
    return self->preemptible->runs <= self->limits.runs_all_seen;
}

static void offer_zones_under(const preemptor *taker, const placement *where, victim_search *search)
{
    const struct preemptible_index *index = taker->core->preemptible;
    int last = NONE;
    ARRAY_EACH (part, where) {
        int zone_id = preemptible_zone_of(index, taker->core->site, part->node);
        if (zone_id != last)
            ARRAY_EACH (each, &index->zones.items[zone_id].runs)
                preemptor_offer(taker, search, each->run);
        last = zone_id;
    }
}

void sample_victims(const preemptor *taker, const placement *reserved, victim_search *search)
{
    const shape *wanted = taker->job->request.shape;
    int all_seen = taker->core->limits.runs_all_seen;
    double crowding = (double)all_seen / taker->core->preemptible->runs;
    sampler self = {
        .taker = taker,
        .search = search,
        .min_in_zone = min_in_a_block(taker->core->site, wanted),
        .looks_left = MIN_LOOKS + LOOKS_PER_NODE * wanted->nodes + wanted->max_per_node,
        .gpus_left = max_int(CHOICE_FACTOR * wanted->gpus, MIN_SAMPLE_GPUS),
        .looks_owed = (int)(all_seen * crowding * crowding),
    };
    preemptor_list_nearest(taker, search);
    if (reserved) {
        offer_zones_under(taker, reserved, search);
        return;
    }
    if (taker->core->preemptible->unallocated_portions > 0)
        sweep(&self, true);
    self.looks_left = max_int(self.looks_left, MIN_LOOKS);
    if (taker->core->preemptible->runs > 0)
        sweep(&self, false);
}
