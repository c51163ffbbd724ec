/* An index of the runs whose protection is over, so that a search for victims need not look at the
 * rest. They are kept by account, and by zone: a block, or else a
 * few dozen neighbouring nodes. */
#ifndef METE_CORE_TABLES_PREEMPTIBLE_H
#define METE_CORE_TABLES_PREEMPTIBLE_H

#include "core/state/state.h"

enum { NODES_PER_ZONE = 32 };

/* One account's preemptible runs, for each kind of time. */
typedef struct {
    ordered_set by_age[TIME_KINDS]; /* each run weighs its priority */
    int gpus[TIME_KINDS];
} account_runs;

/* A run's part in one zone. */
typedef struct {
    int run;
    account_id account;
    time_kind kind;
    int gpus, portions;
} zone_run;

typedef struct {
    ARRAY(zone_run) runs;
    int gpus, unallocated_portions;
} zone;

struct preemptible_index {
    int runs, gpus;
    ordered_forest forest;        /* of all the accounts' sets */
    ARRAY(account_runs) accounts; /* up to the last that has had such a run */
    ARRAY(zone) zones;            /* the blocks first, by their ids */
    int block_zones;
    int unallocated_portions;
};

struct preemptible_index *preemptible_create(const cluster *site);
struct preemptible_index *preemptible_copy(const struct preemptible_index *self);
void preemptible_destroy(struct preemptible_index *self);

int preemptible_zone_of(const struct preemptible_index *self, const cluster *site, node_id which);

/* Adds a run or takes it out, unless that has been done. */
void preemptible_set(core *self, int index, bool preemptible);

#endif
