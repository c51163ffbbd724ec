/* Each level is a bit set of nodes, and one word says which levels have any. So the fullest node
 * with enough GPUs is found by scanning words, in step with the bit set of the nodes that a job may
 * use. Every change to a node moves it between levels and updates its block's counts. */
#include "methods/placement/free_list.h"

#include "base/arithmetic.h"

static uint64_t *level_members(const free_list *self, int level)
{
    return self->members.items + (ptrdiff_t)level * self->words_per_level;
}

static int countable_gpus(const resources *free)
{
    int total = 0;
    for (int bank = 0; bank < NODE_BANKS; bank++)
        total += max_int(free->gpus[bank], 0);
    return total;
}

static void enter_level(free_list *self, node_id which, int level)
{
    bits_set(level_members(self, level), which);
    self->population[level]++;
    self->populated |= bits_mask(level);
}

static void leave_level(free_list *self, node_id which, int level)
{
    bits_clear(level_members(self, level), which);
    if (--self->population[level] == 0)
        self->populated &= ~bits_mask(level);
}

static void count_in_block(free_list *self, block_id block, int level, int change)
{
    int *count = &self->block_nodes.items[level * self->block_gpus.count + block];
    int higher = max_int(*count, *count + change);
    self->blocks_with.items[level * self->largest_block + higher - 1] += change;
    *count += change;
}

/* A node that is closed counts as having NONE. */
static void recount(free_list *self, node_id which, int before, int after)
{
    int change = max_int(after, 0) - max_int(before, 0);
    block_id block = topology_block_of(&self->site->topology, which);
    self->free_gpus += change;
    if (block == NONE)
        return;
    self->block_gpus.items[block] += change;
    int highest = min_int(max_int(before, after), BLOCK_LEVELS);
    for (int level = min_int(before, after) + 1; level <= highest; level++)
        count_in_block(self, block, level, after > before ? 1 : -1);
}

static void note_change(free_list *self, node_id which)
{
    if (!self->nodes.items[which].changed)
        ARRAY_PUSH(&self->changed, which);
    self->nodes.items[which].changed = true;
}

static void reindex(free_list *self, node_id which)
{
    note_change(self, which);
    free_node *entry = &self->nodes.items[which];
    int before = entry->gpus;
    entry->gpus = countable_gpus(&entry->free);
    if (!entry->open)
        return;
    recount(self, which, before, entry->gpus);
    if (min_int(before, TOP_LEVEL) != min_int(entry->gpus, TOP_LEVEL)) {
        leave_level(self, which, min_int(before, TOP_LEVEL));
        enter_level(self, which, min_int(entry->gpus, TOP_LEVEL));
    }
}

void free_list_init(free_list *self, const cluster *site)
{
    *self = (free_list){.site = site, .words_per_level = bits_words(site->nodes.count)};
    ARRAY_PAD(&self->members, FREE_LEVELS * self->words_per_level, 0);
    ARRAY_PAD(&self->block_gpus, site->topology.blocks.count, 0);
    ARRAY_PAD(&self->block_nodes, (BLOCK_LEVELS + 1) * self->block_gpus.count, 0);
    ARRAY_EACH (members, &site->topology.blocks)
        self->largest_block = max_int(self->largest_block, members->count);
    ARRAY_PAD(&self->blocks_with, (BLOCK_LEVELS + 1) * self->largest_block, 0);
    for (node_id id = 0; id < site->nodes.count; id++) {
        resources capacity = site->nodes.items[id].capacity;
        ARRAY_PUSH(&self->nodes, (free_node){capacity, .gpus = resources_gpus(&capacity)});
        free_list_set_open(self, id, true);
    }
}

void free_list_unshare(free_list *self)
{
    ARRAY_UNSHARE(&self->nodes);
    ARRAY_UNSHARE(&self->members);
    ARRAY_UNSHARE(&self->changed);
    ARRAY_UNSHARE(&self->block_gpus);
    ARRAY_UNSHARE(&self->block_nodes);
    ARRAY_UNSHARE(&self->blocks_with);
}

void free_list_free(free_list *self)
{
    ARRAY_FREE(&self->nodes);
    ARRAY_FREE(&self->members);
    ARRAY_FREE(&self->changed);
    ARRAY_FREE(&self->block_gpus);
    ARRAY_FREE(&self->block_nodes);
    ARRAY_FREE(&self->blocks_with);
}

void free_list_take(free_list *self, const placement *where)
{
    ARRAY_EACH (part, where) {
        resources_subtract(&self->nodes.items[part->node].free, &part->amount);
        reindex(self, part->node);
    }
}

void free_list_give(free_list *self, const placement *where)
{
    ARRAY_EACH (part, where) {
        resources_add(&self->nodes.items[part->node].free, &part->amount);
        reindex(self, part->node);
    }
}

void free_list_set_open(free_list *self, node_id which, bool open)
{
    free_node *entry = &self->nodes.items[which];
    if (entry->open == open)
        return;
    entry->open = open;
    note_change(self, which);
    recount(self, which, open ? NONE : entry->gpus, open ? entry->gpus : NONE);
    if (open)
        enter_level(self, which, min_int(entry->gpus, TOP_LEVEL));
    else
        leave_level(self, which, min_int(entry->gpus, TOP_LEVEL));
}

static void forget_changes(free_list *self)
{
    ARRAY_EACH (id, &self->changed)
        self->nodes.items[*id].changed = false;
    self->changed.count = 0;
}

void free_list_match(free_list *draft, free_list *original)
{
    ARRAY_EACH (id, &original->changed)
        note_change(draft, *id);
    ARRAY_EACH (id, &draft->changed) {
        draft->nodes.items[*id].free = original->nodes.items[*id].free;
        reindex(draft, *id);
        free_list_set_open(draft, *id, original->nodes.items[*id].open);
    }
    forget_changes(draft);
    forget_changes(original);
}

void free_list_take_all(free_list *self)
{
    ARRAY_EACH (id, &self->changed) {
        self->nodes.items[*id].free = (resources){0};
        reindex(self, *id);
    }
    forget_changes(self);
}

bool free_list_is_whole(const free_list *self, node_id which, const resources *free)
{
    return resources_cover(free, &self->site->nodes.items[which].capacity);
}

int free_list_level_from(const free_list *self, int level)
{
    uint64_t levels = level < FREE_LEVELS ? self->populated & bits_from(level) : 0;
    return levels ? bits_lowest(levels) : NONE;
}

node_id free_list_node_from(const free_list *self, int level, node_id first,
                            const uint64_t *allowed)
{
    const uint64_t *members = level_members(self, level);
    uint64_t unvisited = bits_from(first);
    for (int word = first / WORD_BITS; word < self->words_per_level; word++) {
        uint64_t found = members[word] & allowed[word] & unvisited;
        if (found)
            return word * WORD_BITS + bits_lowest(found);
        unvisited = UINT64_MAX;
    }
    return NONE;
}

int free_list_nodes_with(const free_list *self, int gpus)
{
    int total = 0;
    uint64_t levels = self->populated & bits_from(min_int(gpus, TOP_LEVEL));
    for (; levels; levels &= levels - 1)
        total += self->population[bits_lowest(levels)];
    return total;
}
