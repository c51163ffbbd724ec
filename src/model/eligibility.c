/* Starts from every node and narrows: by partition, then by feature, then by GPU type and size. */
#include "model/eligibility.h"

#include <string.h>

#include "base/match.h"
#include "base/notation/hostlist.h"
#include "base/suggest.h"
#include "base/text.h"
#include "model/features.h"

typedef struct {
    const cluster *site;
    bank_mask *masks;
    text word;    /* the name being looked up */
    text unknown; /* the first name in the present constraint that the cluster lacks */
} node_filter;

/* Moves `word` to the next name in a list such as "a100|h100" or "gpu, debug". */
static bool next_word(node_filter *self, const char **cursor)
{
    *cursor += strspn(*cursor, "|, \t");
    size_t length = strcspn(*cursor, "|,");
    const char *start = *cursor;
    *cursor += length;
    while (length > 0 && strchr(" \t", start[length - 1]))
        length--;
    text_clear(&self->word);
    text_append_bytes(&self->word, start, length);
    return length > 0;
}

static bool is_known(node_filter *self, name_id found)
{
    if (found == NONE && self->unknown.length == 0)
        text_append(&self->unknown, text_string(&self->word));
    return found != NONE;
}

static bool any_allowed(const node_filter *self)
{
    for (node_id id = 0; id < self->site->nodes.count; id++)
        if (self->masks[id])
            return true;
    return false;
}

/* Fails if the constraint that was just applied left no node. `known` holds the names of its kind.
 */
static bool check_left(node_filter *self, const char *kind, const name_table *known,
                       const char *wanted, error *err)
{
    if (any_allowed(self)) {
        text_clear(&self->unknown);
        return true;
    }
    if (self->unknown.length == 0)
        return error_set(err,
                         "no node that the job may use matches the %s \"%.200s\"; ask for less, or "
                         "name another partition",
                         kind, wanted);
    const char *typed = text_string(&self->unknown);
    const char *nearest = suggest_name(known, typed);
    if (nearest)
        return error_set(err, "the cluster has no %s \"%.80s\"; did you mean \"%s\"?", kind, typed,
                         nearest);
    return error_set(err, "the cluster has no %s \"%.80s\"; name one that it has, such as \"%s\"",
                     kind, typed, names_get(known, 0));
}

static void allow_node(node_filter *self, node_id id)
{
    self->masks[id] = NODE_ALLOWED;
    for (int bank = 0; bank < NODE_BANKS; bank++)
        if (self->site->nodes.items[id].capacity.gpus[bank] > 0)
            self->masks[id] |= (bank_mask)(1 << bank);
}

static void allow_partition(node_filter *self, name_id partition)
{
    ARRAY_EACH (member, &self->site->partitions.items[partition])
        allow_node(self, *member);
}

static bool start_from_partitions(node_filter *self, const char *wanted, error *err)
{
    const cluster *site = self->site;
    bool named = *wanted && site->partitions.count > 0;
    if (!named && site->default_partition == NONE) {
        for (node_id id = 0; id < site->nodes.count; id++)
            allow_node(self, id);
        return true;
    }
    memset(self->masks, 0, (size_t)site->nodes.count);
    if (!named) {
        wanted = names_get(&site->partition_names, site->default_partition);
        allow_partition(self, site->default_partition);
    }
    for (const char *cursor = wanted; named && next_word(self, &cursor);) {
        name_id partition = names_find(&site->partition_names, text_string(&self->word));
        if (is_known(self, partition))
            allow_partition(self, partition);
    }
    return check_left(self, "partition", &site->partition_names, wanted, err);
}

static bool narrow_by_features(node_filter *self, const char *wanted, error *err)
{
    const cluster *site = self->site;
    if (!*wanted || names_count(&site->features) == 0)
        return true;
    bool *matches = features_match(site, wanted, &self->unknown, err);
    if (!matches)
        return false;
    for (node_id id = 0; id < site->nodes.count; id++)
        if (!matches[id])
            self->masks[id] = 0;
    free(matches);
    return check_left(self, "feature", &site->features, wanted, err);
}

static bank_mask banks_of_types(const node *host, const bool *type_wanted)
{
    bank_mask banks = 0;
    for (int bank = 0; bank < NODE_BANKS; bank++)
        if (host->gpu_type[bank] != NONE && type_wanted[host->gpu_type[bank]])
            banks |= (bank_mask)(1 << bank);
    return banks;
}

static bool narrow_by_types(node_filter *self, const char *wanted, error *err)
{
    const cluster *site = self->site;
    if (!*wanted || names_count(&site->gpu_types) == 0)
        return true;
    bool *type_wanted = memory_zeroed((size_t)names_count(&site->gpu_types), sizeof *type_wanted);
    for (const char *cursor = wanted; next_word(self, &cursor);) {
        name_id type = cluster_find_gpu_type(site, text_string(&self->word));
        if (is_known(self, type))
            type_wanted[type] = true;
    }
    for (node_id id = 0; id < site->nodes.count; id++) {
        bank_mask banks = self->masks[id] & banks_of_types(&site->nodes.items[id], type_wanted);
        self->masks[id] = banks ? banks | NODE_ALLOWED : 0;
    }
    free(type_wanted);
    return check_left(self, "GPU type", &site->gpu_types, wanted, err);
}

/* A profile of MIG begins as "1g." or "1c.2g." does. */
static bool is_instance(const cluster *site, name_id type)
{
    const char *name = type == NONE ? "" : names_get(&site->gpu_types, type);
    size_t digits = strspn(name, "0123456789");
    return digits > 0 && (has_prefix(name + digits, "g.") || has_prefix(name + digits, "c."));
}

/* It rounds in the job's favour, so that 0.334 is still a third. */
static bool part_suffices(const cluster *site, int gpu_milli)
{
    return site->gpu_ways > 1 && gpu_milli > 0 &&
           gpu_milli <= divide_up(WHOLE_GPU_MILLI, site->gpu_ways);
}

bool eligibility_has_parts(const cluster *site, const bank_mask *masks)
{
    for (node_id id = 0; site->gpu_ways > 1 && id < site->nodes.count; id++)
        for (int bank = 0; bank < NODE_BANKS; bank++)
            if (masks[id] >> bank & 1 && site->nodes.items[id].gpu_ways[bank])
                return true;
    return false;
}

/* A job that asks for a GPU must not be given a piece of one. */
static void narrow_by_size(node_filter *self, constraints wanted, int gpu_milli)
{
    const cluster *site = self->site;
    bool gets_part = part_suffices(site, gpu_milli) && eligibility_has_parts(site, self->masks);
    bool bars_instances = site->instances_by_type && !*wanted.gpu_types;
    for (node_id id = 0; id < site->nodes.count; id++)
        for (int bank = 0; bank < NODE_BANKS; bank++) {
            const node *host = &site->nodes.items[id];
            if (gets_part != (host->gpu_ways[bank] > 0) ||
                (bars_instances && is_instance(site, host->gpu_type[bank])))
                self->masks[id] &= (bank_mask) ~(1U << bank);
        }
}

bool eligibility_find(const cluster *site, constraints wanted, bank_mask *masks, error *err)
{
    return eligibility_find_part(site, wanted, 0, masks, err);
}

bool eligibility_find_part(const cluster *site, constraints wanted, int gpu_milli, bank_mask *masks,
                           error *err)
{
    node_filter self = {.site = site};
    self.masks = masks;
    bool ok = start_from_partitions(&self, wanted.partitions, err) &&
              narrow_by_features(&self, wanted.features, err) &&
              narrow_by_types(&self, wanted.gpu_types, err);
    if (ok)
        narrow_by_size(&self, wanted, gpu_milli);
    text_free(&self.word);
    text_free(&self.unknown);
    return ok;
}

bool eligibility_gets_part(const cluster *site, constraints wanted, int gpu_milli)
{
    if (!part_suffices(site, gpu_milli))
        return false;
    bank_mask *masks = memory_zeroed((size_t)site->nodes.count, sizeof *masks);
    bool gets = eligibility_find_part(site, wanted, gpu_milli, masks, &(error){0}) &&
                eligibility_has_parts(site, masks);
    free(masks);
    return gets;
}

typedef struct {
    const cluster *site;
    bool *listed; /* for each node */
    bool mark;
} node_list;

static bool mark_host(void *context, const char *host, error *err)
{
    (void)err;
    node_list *list = context;
    node_id id = names_find(&list->site->node_names, host);
    if (id != NONE)
        list->listed[id] = list->mark;
    return true;
}

bool eligibility_narrow(const cluster *site, const char *only, const char *excluded,
                        bank_mask *masks, error *err)
{
    if (!*only && !*excluded)
        return true;
    bool *listed = memory_zeroed((size_t)site->nodes.count, sizeof *listed);
    for (node_id id = 0; !*only && id < site->nodes.count; id++)
        listed[id] = true;
    bool ok =
        (!*only || hostlist_each(only, mark_host, &(node_list){site, listed, true}, err)) &&
        (!*excluded || hostlist_each(excluded, mark_host, &(node_list){site, listed, false}, err));
    bool any = false;
    for (node_id id = 0; id < site->nodes.count; id++) {
        masks[id] = listed[id] ? masks[id] : 0;
        any = any || masks[id];
    }
    free(listed);
    return ok &&
           (any ||
            error_set(
                err, "its lists of nodes leave none that it may use; name more, or exclude fewer"));
}
