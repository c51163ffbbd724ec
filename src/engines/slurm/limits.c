#include "engines/slurm/limits.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "engines/slurm/records.h"

/* Two QOS, the user's association, and the accounts above it. */
enum { MOST_HOLDERS = 40, LONGEST_KEY = 512, FIELDS = 8 };

typedef struct {
    char string[LONGEST_KEY];
} holder_key;

static holder_key key_of(const char *qos_or_account, const char *user, const char *partition)
{
    holder_key key;
    if (user)
        snprintf(key.string, sizeof key.string, "%s|%s|%s", qos_or_account, user, partition);
    else
        snprintf(key.string, sizeof key.string, "%s", qos_or_account);
    return key;
}

static int count_in(const char *field)
{
    return (int)slurm_number(field, INT_MAX, NONE);
}

static int gpus_in(const char *resources)
{
    const char *found = strstr(resources, "gres/gpu=");
    return found ? count_in(found + strlen("gres/gpu=")) : NONE;
}

static void add_holder(slurm_limits *self, holder_key key, slurm_limit_holder holder)
{
    if (names_add(&self->keys, key.string) < self->holders.count)
        return;
    holder.name = slurm_keep(&self->strings, holder.name, strlen(holder.name));
    holder.parent = slurm_keep(&self->strings, holder.parent, strlen(holder.parent));
    for (int kind = 0; kind < LIMIT_KINDS; kind++)
        self->any |= holder.most[kind] != NONE;
    ARRAY_PUSH(&self->holders, holder);
}

void slurm_limits_parse_qos(slurm_limits *self, char *listing)
{
    const char *at[FIELDS];
    for (char *line = NULL; (line = slurm_cut_line(&listing));)
        if (slurm_cut_fields(line, at, FIELDS))
            add_holder(self, key_of(at[0], NULL, NULL),
                       (slurm_limit_holder){{gpus_in(at[2]), count_in(at[3]), gpus_in(at[4]),
                                             count_in(at[5]), gpus_in(at[6]), gpus_in(at[7])},
                                            at[0],
                                            "",
                                            true,
                                            slurm_list_has(at[1], "OverPartQOS")});
}

void slurm_limits_parse_associations(slurm_limits *self, char *listing)
{
    const char *at[FIELDS];
    for (char *line = NULL; (line = slurm_cut_line(&listing));) {
        if (!slurm_cut_fields(line, at, FIELDS))
            continue;
        /* sacctmgr shows an account's limits for each job and user again on each of its users. */
        bool of_user = *at[1];
        slurm_limit_holder holder = {.most = {gpus_in(at[4]), count_in(at[5]),
                                              of_user ? gpus_in(at[6]) : NONE,
                                              of_user ? count_in(at[7]) : NONE, NONE, NONE},
                                     .name = at[0],
                                     .parent = at[3]};
        add_holder(self, key_of(at[0], at[1], at[2]), holder);
    }
}

void slurm_limits_parse_partitions(slurm_limits *self, char *listing)
{
    for (char *line = NULL; (line = slurm_cut_line(&listing));) {
        const char *name = slurm_value(line, "PartitionName", &self->strings);
        const char *qos = slurm_value(line, "QoS", &self->strings);
        if (*qos && names_add(&self->partitions, name) == self->partition_qos.count)
            ARRAY_PUSH(&self->partition_qos, qos);
    }
}

void slurm_limits_free(slurm_limits *self)
{
    ARRAY_FREE(&self->holders);
    ARRAY_FREE(&self->partition_qos);
    names_free(&self->keys);
    names_free(&self->partitions);
    names_free(&self->strings);
    *self = (slurm_limits){0};
}

int64_t *slurm_tally_at(slurm_tally *self, const void *key, size_t length)
{
    name_id id = names_add_bytes(&self->keys, key, length);
    if (id == self->sums.count)
        ARRAY_PUSH(&self->sums, 0);
    return &self->sums.items[id];
}

void slurm_tally_free(slurm_tally *self)
{
    names_free(&self->keys);
    ARRAY_FREE(&self->sums);
}

/* Those whose limits concern a job, in Slurm's order of precedence. */
typedef struct {
    int ids[MOST_HOLDERS];
    int count;
} chain;

static bool extend(const slurm_limits *self, chain *found, holder_key key)
{
    int id = names_find(&self->keys, key.string);
    for (int i = 0; i < found->count; i++)
        if (found->ids[i] == id)
            return false;
    if (id == NONE || found->count == MOST_HOLDERS)
        return false;
    found->ids[found->count++] = id;
    return true;
}

static chain chain_of(const slurm_limits *self, slurm_consumer job)
{
    chain found = {.count = 0};
    name_id own = names_find(&self->keys, job.qos);
    name_id partition = names_find(&self->partitions, job.partition);
    if (own != NONE && self->holders.items[own].over_partition)
        extend(self, &found, key_of(job.qos, NULL, NULL));
    if (partition != NONE)
        extend(self, &found, key_of(self->partition_qos.items[partition], NULL, NULL));
    extend(self, &found, key_of(job.qos, NULL, NULL));
    if (!extend(self, &found, key_of(job.account, job.user, job.partition)))
        extend(self, &found, key_of(job.account, job.user, ""));
    for (const char *above = job.account; extend(self, &found, key_of(above, "", ""));)
        above = self->holders.items[found.ids[found.count - 1]].parent;
    return found;
}

static int64_t *use_of(slurm_tally *used, int holder, slurm_limit_kind kind, slurm_consumer job)
{
    bool by_user = kind == LIMIT_USER_GPUS || kind == LIMIT_USER_JOBS;
    const char *whose = kind == LIMIT_ACCOUNT_GPUS ? job.account : by_user ? job.user : "";
    holder_key key;
    snprintf(key.string, sizeof key.string, "%d %d %s", holder, (int)kind, whose);
    return slurm_tally_at(used, key.string, strlen(key.string));
}

static bool counts_jobs(slurm_limit_kind kind)
{
    return kind == LIMIT_GROUP_JOBS || kind == LIMIT_USER_JOBS;
}

static void describe(const slurm_limit_holder *holder, slurm_limit_kind kind, text *why)
{
    static const char *const scopes[LIMIT_KINDS] = {
        "in all", "in all", "for each job", "for each user", "for each user", "for each account"};
    text_printf(why, "Slurm limits the %s %s to %d %s%s %s", holder->is_qos ? "QOS" : "account",
                holder->name, holder->most[kind], counts_jobs(kind) ? "running job" : "GPU",
                holder->most[kind] == 1 ? "" : "s", scopes[kind]);
}

bool slurm_limits_allow(const slurm_limits *self, slurm_consumer job, slurm_tally *used, text *why)
{
    chain above = self->any ? chain_of(self, job) : (chain){.count = 0};
    for (slurm_limit_kind kind = 0; kind < LIMIT_KINDS; kind++) {
        int amount = counts_jobs(kind) ? 1 : job.gpus;
        for (int i = 0; amount > 0 && i < above.count; i++) {
            const slurm_limit_holder *holder = &self->holders.items[above.ids[i]];
            if (holder->most[kind] == NONE)
                continue;
            if (*use_of(used, above.ids[i], kind, job) + amount > holder->most[kind]) {
                describe(holder, kind, why);
                return false;
            }
            /* A QOS's limit replaces all later ones of its kind. */
            if (holder->is_qos)
                break;
        }
    }
    return true;
}

void slurm_limits_charge(const slurm_limits *self, slurm_consumer job, slurm_tally *used)
{
    chain above = self->any ? chain_of(self, job) : (chain){.count = 0};
    for (int i = 0; i < above.count; i++)
        for (slurm_limit_kind kind = 0; kind < LIMIT_KINDS; kind++)
            if (kind != LIMIT_JOB_GPUS && self->holders.items[above.ids[i]].most[kind] != NONE)
                *use_of(used, above.ids[i], kind, job) += counts_jobs(kind) ? 1 : job.gpus;
}
