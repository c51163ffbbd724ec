#include "model/shape.h"

#include <assert.h>
#include <string.h>

#include "base/arithmetic.h"
#include "base/bits.h"
#include "base/text.h"

/* The answer to a request: a shape or a node set, or else why there is none. */
typedef struct {
    shape *shape;
    node_set set;
    char *refusal;
} verdict;

struct shape_table {
    const cluster *site;
    name_table requests, constraints; /* as bytes; their ids index the two arrays below */
    ARRAY(verdict) shapes, sets;
    text key;
};

/* How many of `units` can each have their part of `needed` out of `available`. */
static int64_t units_within(int available, int64_t needed, int units)
{
    return available <= 0 ? 0 : (int64_t)available * units / needed;
}

int shape_room(const shape *self, const cluster *site, node_id where, const resources *available)
{
    bank_mask banks = self->allowed.banks[where];
    const resources *capacity = &site->nodes.items[where].capacity;
    int64_t room = 0;
    for (int bank = 0; bank < NODE_BANKS; bank++)
        room += banks >> bank & 1 ? max_int(available->gpus[bank], 0) : 0;
    if (self->gpus == 0)
        room = banks && capacity->cpus ? self->units : 0;
    if (self->cpus && capacity->cpus)
        room = min_i64(room, units_within(available->cpus, self->cpus, self->units));
    if (self->memory_mib && capacity->memory_mib)
        room = min_i64(room, units_within(available->memory_mib, self->memory_mib, self->units));
    return (int)room;
}

portion shape_portion(const shape *self, const cluster *site, node_id where,
                      const resources *available, int units)
{
    const resources *capacity = &site->nodes.items[where].capacity;
    portion taken = {.node = where};
    int wanted = self->gpus ? units : 0;
    for (int bank = 0; wanted > 0 && bank < NODE_BANKS; bank++) {
        if (self->allowed.banks[where] >> bank & 1)
            taken.amount.gpus[bank] = min_int(wanted, max_int(available->gpus[bank], 0));
        wanted -= taken.amount.gpus[bank];
    }
    if (capacity->cpus)
        taken.amount.cpus = (int)divide_up((int64_t)self->cpus * units, self->units);
    if (capacity->memory_mib)
        taken.amount.memory_mib = (int)divide_up(self->memory_mib * units, self->units);
    return taken;
}

bool shape_covers(const shape *greater, const shape *lesser)
{
    if (greater == lesser)
        return true;
    return greater->allowed.banks == lesser->allowed.banks && greater->gpus >= lesser->gpus &&
           lesser->cpus == 0 && lesser->memory_mib == 0 && greater->nodes >= lesser->nodes &&
           greater->least_per_node >= lesser->most_per_node;
}

shape_table *shapes_create(const cluster *site)
{
    shape_table *self = memory_zeroed(1, sizeof *self);
    self->site = site;
    return self;
}

static void verdict_free(verdict *self)
{
    free(self->shape);
    free(self->set.banks);
    free(self->set.nodes);
    free(self->refusal);
}

void shapes_destroy(shape_table *self)
{
    if (!self)
        return;
    ARRAY_EACH (each, &self->shapes)
        verdict_free(each);
    ARRAY_EACH (each, &self->sets)
        verdict_free(each);
    ARRAY_FREE(&self->shapes);
    ARRAY_FREE(&self->sets);
    names_free(&self->requests);
    names_free(&self->constraints);
    text_free(&self->key);
    free(self);
}

static char *copy_message(const error *err)
{
    return memory_copy_text(err->message, strlen(err->message));
}

static verdict find_set(const cluster *site, constraints wanted, bool uses_headroom)
{
    verdict found = {0};
    found.set.banks = memory_zeroed((size_t)site->nodes.count, sizeof(bank_mask));
    found.set.nodes = memory_zeroed((size_t)bits_words(site->nodes.count), sizeof(uint64_t));
    error err;
    if (!eligibility_find(site, wanted, found.set.banks, &err))
        found.refusal = copy_message(&err);
    for (node_id id = 0; id < site->nodes.count; id++) {
        if (!uses_headroom)
            found.set.banks[id] &= (bank_mask)~site->nodes.items[id].debug_banks;
        if (found.set.banks[id])
            bits_set(found.set.nodes, id);
    }
    return found;
}

static int intern_set(shape_table *self, constraints wanted, bool uses_headroom)
{
    const char *parts[] = {wanted.gpu_types, wanted.partitions, wanted.features};
    text_clear(&self->key);
    text_append_char(&self->key, uses_headroom ? 'y' : 'n');
    for (int i = 0; i < COUNT_OF(parts); i++)
        text_append_bytes(&self->key, parts[i], strlen(parts[i]) + 1);
    int id = names_add_bytes(&self->constraints, self->key.characters, self->key.length);
    if (id == self->sets.count)
        ARRAY_PUSH(&self->sets, find_set(self->site, wanted, uses_headroom));
    return id;
}

static int compare_descending(const void *a, const void *b)
{
    return compare_i64(*(const int *)b, *(const int *)a);
}

/* The room on each empty node that has any, largest first. */
static int_array empty_rooms(const shape *self, const cluster *site)
{
    int_array rooms = {0};
    bool sorted = true;
    for (node_id id = 0; id < site->nodes.count; id++) {
        int room = shape_room(self, site, id, &site->nodes.items[id].capacity);
        if (room == 0)
            continue;
        sorted = sorted && (rooms.count == 0 || room <= *ARRAY_LAST(&rooms));
        ARRAY_PUSH(&rooms, room);
    }
    if (!sorted)
        ARRAY_SORT(&rooms, compare_descending);
    return rooms;
}

static bool spread_evenly(shape *self, const int_array *rooms)
{
    assert(self->nodes > 0);
    int fuller_nodes = self->units % self->nodes;
    self->least_per_node = self->units / self->nodes;
    self->most_per_node = self->least_per_node + (fuller_nodes > 0);
    return rooms->count >= self->nodes && rooms->items[self->nodes - 1] >= self->least_per_node &&
           (fuller_nodes == 0 || rooms->items[fuller_nodes - 1] >= self->most_per_node);
}

static bool pack_tightly(shape *self, const int_array *rooms)
{
    int left = self->units;
    for (int i = 0; i < rooms->count; i++) {
        if (rooms->items[i] >= left) {
            self->nodes = i + 1;
            self->least_per_node = left;
            self->most_per_node = min_int(rooms->items[0], self->units);
            return true;
        }
        left -= rooms->items[i];
    }
    return false;
}

/* Settles how the shape is divided among nodes, or finds that they cannot hold it. */
static bool divide(shape *self, const cluster *site)
{
    int_array rooms = empty_rooms(self, site);
    bool fits = self->even ? spread_evenly(self, &rooms) : pack_tightly(self, &rooms);
    ARRAY_FREE(&rooms);
    return fits;
}

static int lightest_gpu(const cluster *site, const node_set *allowed)
{
    int lightest = INT_MAX;
    for (node_id id = 0; id < site->nodes.count; id++) {
        const node *each = &site->nodes.items[id];
        for (int bank = 0; bank < NODE_BANKS; bank++)
            if (allowed->banks[id] >> bank & 1 && each->capacity.gpus[bank])
                lightest = min_int(lightest, each->gpu_weight[bank]);
    }
    return lightest;
}

static char *explain_misfit(const shape *self)
{
    text why = {0};
    text_printf(&why, "it needs %d %s%s", self->units, self->gpus ? "GPU" : "CPU",
                self->units == 1 ? "" : "s");
    if (self->gpus && self->cpus)
        text_printf(&why, ", %d CPU%s", self->cpus, self->cpus == 1 ? "" : "s");
    if (self->memory_mib)
        text_printf(&why, ", %lld MiB of memory", (long long)self->memory_mib);
    if (self->even)
        text_printf(&why, " on %d node%s", self->nodes, self->nodes == 1 ? "" : "s");
    text_append(&why, ", which is more than the nodes that it may use can hold");
    return text_take(&why);
}

static verdict make_shape(shape_table *self, const shape_request *request, int whole_set)
{
    /* No node has more than INT_MAX MiB, so this changes no answer and keeps products in range. */
    int64_t beyond_any_cluster = (int64_t)INT_MAX * self->site->nodes.count + 1;
    shape made = {
        .gpus = request->gpus,
        .cpus = request->gpus ? request->cpus : max_int(request->cpus, 1),
        .memory_mib = min_i64(request->memory_mib, beyond_any_cluster),
        .even = request->nodes > 0,
        .allowed = self->sets.items[whole_set].set,
    };
    made.units = made.gpus ? made.gpus : made.cpus;
    made.nodes = min_int(request->nodes, made.units);
    if (!divide(&made, self->site))
        return (verdict){.refusal = explain_misfit(&made)};
    if (!request->uses_headroom && self->site->debug.gpus > 0) {
        int ordinary_set = intern_set(self, request->constraints, false);
        shape ordinary = made;
        ordinary.allowed = self->sets.items[ordinary_set].set;
        if (divide(&ordinary, self->site) && ordinary.nodes == made.nodes)
            made = ordinary;
    }
    made.weight = (int64_t)made.gpus * lightest_gpu(self->site, &made.allowed);
    return (verdict){.shape = memory_copy(&made, 1, sizeof made)};
}

const shape *shapes_intern(shape_table *self, const shape_request *request, error *err)
{
    shape_request wanted = *request;
    if (self->site->flat)
        wanted = (shape_request){.gpus = request->gpus, .constraints = {"", "", ""}};
    int set = intern_set(self, wanted.constraints, true);
    const verdict *found = &self->sets.items[set];
    if (!found->refusal) {
        int64_t key[] = {wanted.gpus,  wanted.cpus, wanted.memory_mib,
                         wanted.nodes, set,         wanted.uses_headroom};
        int id = names_add_bytes(&self->requests, key, sizeof key);
        if (id == self->shapes.count)
            ARRAY_PUSH(&self->shapes, make_shape(self, &wanted, set));
        found = &self->shapes.items[id];
    }
    if (found->refusal)
        error_set(err, "%s", found->refusal);
    return found->shape;
}
