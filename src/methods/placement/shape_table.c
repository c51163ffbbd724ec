/* A request is reduced to what can affect its placement, and looked up by those bytes. The first
 * time that it is seen, the table works out the nodes that it may use (interned too), divides it
 * among nodes at each of its widths, and tries it on an empty cluster. A refusal is cached like a
 * shape. */
#include "methods/placement/shape_table.h"

#include <string.h>

#include "base/arithmetic.h"
#include "base/bits.h"
#include "base/plural.h"
#include "methods/placement/advice.h"
#include "model/headroom.h"
#include "model/widths.h"

/* Each elastic width is at least this part above the last, which keeps a huge range short. */
enum { FINEST_STEP_DIVISOR = 64 };

/* A cached result: a shape or a node set, or else why there is none. */
typedef struct {
    ARRAY(shape) widths;
    node_set set;
    bool in_topology;
    char *refusal;
} cache_entry;

struct shape_table {
    const cluster *site;
    free_list empty;
    name_table requests, constraints; /* as bytes; their ids index the two arrays below */
    ARRAY(cache_entry) shapes, sets;
    name_table pools; /* the distinct sets, as their masks */
    text key;
};

/* A range starts at a power of two, but at its low end if a cap allows none. */
static int most_gpus_of(const cluster *site, const job_spec *asked, account_id payer)
{
    int first = power_of_two_from(asked->gpus);
    bool rounds_up = first > asked->gpus && first <= asked->most_gpus && !asked->elastic &&
                     !*asked->widths && payer != NONE;
    return rounds_up && !cluster_allows_job(site, payer, first, &(error){0}) ? asked->gpus
                                                                             : asked->most_gpus;
}

shape_request shapes_job_request(const cluster *site, const job_spec *asked, const job_terms *terms)
{
    return (shape_request){
        .gpus = asked->gpus,
        .cpus = asked->cpus,
        .memory_mib = asked->memory_mib,
        .nodes = asked->nodes,
        .constraints = asked->constraints,
        .only_nodes = asked->only_nodes,
        .excluded_nodes = asked->excluded_nodes,
        .rules = asked->rules,
        .most_gpus = most_gpus_of(site, asked, terms->account),
        .widths = asked->widths,
        .gpu_milli = asked->gpu_milli,
        .elastic = asked->elastic,
        .uses_headroom = headroom_admits(site, asked->gpus, terms->time_limit, terms->min_runtime),
    };
}

shape_request shapes_replica_request(const service *terms)
{
    return (shape_request){.gpus = terms->replica_gpus,
                           .cpus = terms->replica_cpus,
                           .memory_mib = terms->replica_memory_mib,
                           .constraints = {terms->gpu_type ? terms->gpu_type : "", "", ""}};
}

shape_table *shapes_create(const cluster *site)
{
    shape_table *self = memory_zeroed(1, sizeof *self);
    self->site = site;
    free_list_init(&self->empty, site);
    return self;
}

static void cache_entry_free(cache_entry *self)
{
    ARRAY_FREE(&self->widths);
    free(self->set.banks);
    free(self->set.nodes);
    free(self->refusal);
}

void shapes_destroy(shape_table *self)
{
    if (!self)
        return;
    ARRAY_EACH (each, &self->shapes)
        cache_entry_free(each);
    ARRAY_EACH (each, &self->sets)
        cache_entry_free(each);
    ARRAY_FREE(&self->shapes);
    ARRAY_FREE(&self->sets);
    names_free(&self->requests);
    names_free(&self->constraints);
    names_free(&self->pools);
    free_list_free(&self->empty);
    text_free(&self->key);
    free(self);
}

/* As in Slurm, a job that may use any node in a block uses no node outside one. */
static bool keep_to_blocks(const cluster *site, bank_mask *banks)
{
    bool in_topology = false;
    for (node_id id = 0; site->topology.kind != TOPOLOGY_FLAT && id < site->nodes.count; id++)
        in_topology = in_topology || (banks[id] && topology_block_of(&site->topology, id) != NONE);
    for (node_id id = 0; in_topology && id < site->nodes.count; id++)
        if (topology_block_of(&site->topology, id) == NONE)
            banks[id] = 0;
    return in_topology;
}

static cache_entry find_set(const cluster *site, const shape_request *wanted, bool uses_headroom)
{
    cache_entry found = {0};
    found.set.banks = memory_zeroed((size_t)site->nodes.count, sizeof(bank_mask));
    found.set.nodes = memory_zeroed((size_t)bits_words(site->nodes.count), sizeof(uint64_t));
    error err;
    if (!eligibility_find_part(site, wanted->constraints, wanted->gpu_milli, found.set.banks,
                               &err) ||
        !eligibility_narrow(site, wanted->only_nodes, wanted->excluded_nodes, found.set.banks,
                            &err))
        found.refusal = memory_copy_string(err.message);
    found.in_topology = keep_to_blocks(site, found.set.banks);
    found.set.are_parts = eligibility_has_parts(site, found.set.banks);
    for (node_id id = 0; id < site->nodes.count; id++) {
        if (!uses_headroom)
            found.set.banks[id] &= (bank_mask)~site->nodes.items[id].debug_banks;
        if (found.set.banks[id])
            bits_set(found.set.nodes, id);
        for (int bank = 0; bank < NODE_BANKS; bank++)
            if (found.set.banks[id] >> bank & 1)
                found.set.gpus += site->nodes.items[id].capacity.gpus[bank];
    }
    return found;
}

static int intern_set(shape_table *self, const shape_request *wanted, bool uses_headroom)
{
    const char *parts[] = {wanted->constraints.gpu_types, wanted->constraints.partitions,
                           wanted->constraints.features, wanted->only_nodes,
                           wanted->excluded_nodes};
    text_clear(&self->key);
    text_append_char(&self->key, uses_headroom ? 'y' : 'n');
    text_append_bytes(&self->key, (const char *)&wanted->gpu_milli, sizeof(int));
    for (int i = 0; i < COUNT_OF(parts); i++)
        text_append_bytes(&self->key, parts[i], strlen(parts[i]) + 1);
    int id = names_add_bytes(&self->constraints, self->key.characters, self->key.length);
    if (id == self->sets.count) {
        cache_entry found = find_set(self->site, wanted, uses_headroom);
        found.set.pool = names_add_bytes(&self->pools, found.set.banks,
                                         (size_t)self->site->nodes.count * sizeof(bank_mask));
        ARRAY_PUSH(&self->sets, found);
    }
    return id;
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

static char *explain_too_large(const shape *self)
{
    text why = {0};
    text_printf(&why, "it needs %d %s%s", self->units, self->gpus ? "GPU" : "CPU",
                plural(self->units));
    if (self->gpus && self->cpus)
        text_printf(&why, ", %d CPU%s", self->cpus, plural(self->cpus));
    if (self->memory_mib)
        text_printf(&why, ", %lld MiB of memory", (long long)self->memory_mib);
    if (self->even)
        text_printf(&why, " on %d node%s", self->nodes, plural(self->nodes));
    text_append(&why, ", which is more than the nodes that it may use can hold");
    return text_take(&why);
}

static char *explain_topology(const shape_table *self, const shape *wanted)
{
    placement_view empty = {.free = &self->empty};
    text why = {0};
    text nearest = {0};
    advice_obstacle(&empty, wanted, "", &why);
    if (advice_cheaper(&empty, wanted, &nearest))
        text_printf(&why, "; the nearest request that can run has %s", text_string(&nearest));
    text_free(&nearest);
    return text_take(&why);
}

static bool fits_topology(const shape_table *self, const shape *wanted)
{
    if (!wanted->in_topology)
        return true;
    placement_view empty = {.free = &self->empty};
    return wanted->nodes % max_int(wanted->rules.segment, 1) == 0 && placement_fits(&empty, wanted);
}

static shape make_shape(const shape_table *self, const shape_request *request, int set, int gpus)
{
    /* No node has more than INT_MAX MiB, so this changes no answer and keeps products in range. */
    int64_t beyond_any_cluster = (int64_t)INT_MAX * self->site->nodes.count + 1;
    int64_t memory = min_i64(request->memory_mib, beyond_any_cluster);
    int64_t cpus = max_int(request->cpus, gpus == 0);
    if (gpus > request->gpus) {
        cpus = min_i64(divide_up(cpus * gpus, request->gpus), INT_MAX);
        memory =
            memory / request->gpus * gpus + divide_up(memory % request->gpus * gpus, request->gpus);
    }
    shape made = {
        .gpus = gpus,
        .cpus = (int)cpus,
        .memory_mib = min_i64(memory, beyond_any_cluster),
        .units = gpus ? gpus : (int)cpus,
        .even = request->nodes > 0,
        .allowed = self->sets.items[set].set,
        .in_topology = self->sets.items[set].in_topology,
    };
    made.plain = gpus > 0 && cpus == 0 && memory == 0 && made.allowed.gpus == self->site->gpus;
    made.nodes = min_int(request->nodes, made.units);
    if (made.in_topology && self->site->topology.kind == TOPOLOGY_BLOCK)
        made.rules = request->rules;
    return made;
}

/* Adds the request at one width to the entry, or says why that width can never run. */
static char *add_width(shape_table *self, const shape_request *request, int gpus,
                       cache_entry *entry)
{
    shape made = make_shape(self, request, intern_set(self, request, true), gpus);
    if (!shape_divide(&made, self->site))
        return explain_too_large(&made);
    if (!fits_topology(self, &made))
        return explain_topology(self, &made);
    if (!request->uses_headroom && self->site->debug.gpus > 0) {
        shape ordinary = make_shape(self, request, intern_set(self, request, false), gpus);
        if (shape_divide(&ordinary, self->site) && ordinary.nodes == made.nodes &&
            fits_topology(self, &ordinary))
            made = ordinary;
    }
    made.weight = (int64_t)made.gpus * lightest_gpu(self->site, &made.allowed);
    ARRAY_PUSH(&entry->widths, made);
    return NULL;
}

static int largest_node(const cluster *site, const shape *narrowest)
{
    int largest = 1;
    for (node_id id = 0; id < site->nodes.count; id++)
        largest =
            max_int(largest, shape_room(narrowest, site, id, &site->nodes.items[id].capacity));
    return largest;
}

/* The elastic width after `gpus`: one more on each node, or else whole nodes or segments. */
static int64_t next_step(const shape *narrowest, int node_size, int gpus)
{
    int64_t step = narrowest->even ? narrowest->nodes : 1;
    if (!narrowest->even && gpus >= node_size)
        step = (int64_t)node_size * max_int(narrowest->rules.segment, 1);
    int64_t next = (gpus / step + max_i64(gpus / step / FINEST_STEP_DIVISOR, 1)) * step;
    return !narrowest->even && gpus < node_size ? min_i64(next, node_size) : next;
}

static void add_wider(shape_table *self, const shape_request *request, cache_entry *entry)
{
    shape narrowest = entry->widths.items[0];
    int most = min_int(request->most_gpus, self->site->gpus);
    int node_size = request->elastic ? largest_node(self->site, &narrowest) : 0;
    for (int64_t gpus = narrowest.gpus; gpus > 0;) {
        gpus = *request->widths   ? widths_from(request->widths, (int)gpus + 1)
               : request->elastic ? next_step(&narrowest, node_size, (int)gpus)
                                  : power_of_two_from((int)gpus + 1);
        if (gpus == 0 || gpus > most)
            break;
        free(add_width(self, request, (int)gpus, entry));
    }
    for (int i = 1; i < entry->widths.count; i++)
        entry->widths.items[i - 1].wider = &entry->widths.items[i];
}

static cache_entry find_widths(shape_table *self, const shape_request *request)
{
    cache_entry entry = {0};
    bool ranged = request->gpus > 0 && request->most_gpus > request->gpus;
    int power = ranged && !request->elastic && !*request->widths ? power_of_two_from(request->gpus)
                                                                 : INT_MAX;
    if (power <= request->most_gpus && power > request->gpus)
        free(add_width(self, request, power, &entry));
    if (entry.widths.count == 0)
        entry.refusal = add_width(self, request, request->gpus, &entry);
    if (ranged && !entry.refusal)
        add_wider(self, request, &entry);
    return entry;
}

/* Drops what can make no difference, so that equal needs have equal keys. */
static shape_request normalized(const cluster *site, shape_request request)
{
    if (site->flat)
        request = (shape_request){.gpus = request.gpus,
                                  .constraints = {"", "", ""},
                                  .most_gpus = request.most_gpus,
                                  .widths = request.widths,
                                  .elastic = request.elastic};
    request.widths = request.widths ? request.widths : "";
    request.only_nodes = request.only_nodes ? request.only_nodes : "";
    request.excluded_nodes = request.excluded_nodes ? request.excluded_nodes : "";
    if (request.rules.segment == 0)
        request.rules.spread = request.rules.consolidate = false;
    request.most_gpus = max_int(request.most_gpus, request.gpus);
    return request;
}

const shape *shapes_intern(shape_table *self, const shape_request *request, error *err)
{
    shape_request wanted = normalized(self->site, *request);
    int set = intern_set(self, &wanted, true);
    const cache_entry *found = &self->sets.items[set];
    if (!found->refusal) {
        int flags = wanted.uses_headroom | wanted.elastic << 1 | wanted.rules.spread << 2 |
                    wanted.rules.consolidate << 3 | wanted.rules.exclusive << 4;
        int64_t key[] = {wanted.gpus,  wanted.most_gpus,     wanted.cpus, wanted.memory_mib,
                         wanted.nodes, wanted.rules.segment, set,         flags};
        text_clear(&self->key);
        text_append_bytes(&self->key, (const char *)key, sizeof key);
        text_append(&self->key, wanted.widths);
        int id = names_add_bytes(&self->requests, self->key.characters, self->key.length);
        if (id == self->shapes.count)
            ARRAY_PUSH(&self->shapes, find_widths(self, &wanted));
        found = &self->shapes.items[id];
    }
    if (found->refusal)
        error_set(err, "%s", found->refusal);
    return found->widths.items;
}
