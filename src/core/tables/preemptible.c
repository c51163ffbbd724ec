#include "core/tables/preemptible.h"

int preemptible_zone_of(const struct preemptible_index *self, const cluster *site, node_id which)
{
    block_id block = self->block_zones > 0 ? topology_block_of(&site->topology, which) : NONE;
    return block != NONE ? block : self->block_zones + which / NODES_PER_ZONE;
}

struct preemptible_index *preemptible_create(const cluster *site)
{
    struct preemptible_index *self = memory_zeroed(1, sizeof *self);
    self->block_zones = site->topology.kind == TOPOLOGY_BLOCK ? site->topology.blocks.count : 0;
    for (node_id id = 0; id < site->nodes.count; id++)
        ARRAY_PAD(&self->zones, preemptible_zone_of(self, site, id) + 1, (zone){0});
    return self;
}

struct preemptible_index *preemptible_copy(const struct preemptible_index *self)
{
    struct preemptible_index *copy = memory_copy(self, 1, sizeof *self);
    ARRAY_UNSHARE(&copy->forest);
    ARRAY_UNSHARE(&copy->accounts);
    ARRAY_UNSHARE(&copy->zones);
    ARRAY_EACH (each, &copy->zones)
        ARRAY_UNSHARE(&each->runs);
    return copy;
}

void preemptible_destroy(struct preemptible_index *self)
{
    ARRAY_FREE(&self->forest);
    ARRAY_FREE(&self->accounts);
    ARRAY_EACH (each, &self->zones)
        ARRAY_FREE(&each->runs);
    ARRAY_FREE(&self->zones);
    free(self);
}

static zone_run *entry_for(zone *home, int index, const job *owner)
{
    for (int i = home->runs.count - 1; i >= 0; i--)
        if (home->runs.items[i].run == index)
            return &home->runs.items[i];
    ARRAY_PUSH(&home->runs, (zone_run){index, owner->request.account, .kind = owner->kind});
    return ARRAY_LAST(&home->runs);
}

static void count_in_zones(core *self, int index, int sign)
{
    struct preemptible_index *all = self->preemptible;
    const run *which = run_at(self, index);
    int unallocated = owner_of(self, which)->kind == UNALLOCATED ? sign : 0;
    all->unallocated_portions += unallocated * which->where.count;
    ARRAY_EACH (part, &which->where) {
        zone *home = &all->zones.items[preemptible_zone_of(all, self->site, part->node)];
        zone_run *entry = entry_for(home, index, owner_of(self, which));
        int gpus = sign * resources_gpus(&part->amount);
        home->gpus += gpus;
        home->unallocated_portions += unallocated;
        entry->gpus += gpus;
        entry->portions += sign;
        if (entry->portions == 0)
            ARRAY_SWAP_REMOVE(&home->runs, entry - home->runs.items);
    }
}

void preemptible_set(core *self, int index, bool preemptible)
{
    struct preemptible_index *all = self->preemptible;
    run *which = run_at(self, index);
    if (which->preemptible == preemptible)
        return;
    which->preemptible = preemptible;
    const job *owner = owner_of(self, which);
    ARRAY_PAD(&all->accounts, owner->request.account + 1,
              (account_runs){.by_age = {EMPTY_SET, EMPTY_SET}});
    account_runs *own = &all->accounts.items[owner->request.account];
    if (preemptible)
        ordered_insert(&all->forest, &own->by_age[owner->kind], index,
                       (sort_key){which->since, which->id}, owner->request.priority);
    else
        ordered_remove(&all->forest, &own->by_age[owner->kind], index);
    int sign = preemptible ? 1 : -1;
    own->gpus[owner->kind] += sign * which->gpus;
    all->gpus += sign * which->gpus;
    all->runs += sign;
    count_in_zones(self, index, sign);
}
