/* Reads Slurm's nodes, reservations and topology as sinfo and scontrol print them. */
#ifndef METE_ENGINES_SLURM_LISTINGS_NODES_H
#define METE_ENGINES_SLURM_LISTINGS_NODES_H

#include "engines/slurm/listings/node_layouts.h"
#include "engines/snapshot.h"
#include "formats/cluster/topology_outline.h"

/* A node, once for each of its partitions. Strings point into the listing. */
typedef struct {
    const char *name, *partition, *gres, *features, *reason;
    int cpus, memory_mib, weight;
    bool partition_runs; /* it starts jobs */
    bool idle;           /* it is in service, and has neither a job nor a reservation */
    bool completing;     /* a job that is ending keeps others from starting on it */
    node_state state;    /* evicting, if it is drained for a reason that begins with "evict" */
} slurm_node;

typedef ARRAY(slurm_node) slurm_nodes;

#define SLURM_NODE_FORMAT                                                                          \
    "--Format=NodeList:|,PartitionName:|,Available:|,StateComplete:|,CPUs:|,Memory:|,Gres:|,"      \
    "Features:|,Weight:|,Reason:"

/* Cuts up what `sinfo --Node` printed in that format, and appends its rows, less what their
 * layouts keep for the system. */
bool slurm_nodes_parse(char *listing, const slurm_layouts *layouts, slurm_nodes *nodes, error *err);

/* A reservation that is in force, and that takes its users' jobs without being asked. */
typedef struct {
    const char *name, *nodes, *users, *accounts;
} slurm_magnet;

typedef ARRAY(slurm_magnet) slurm_magnets;

/* Cuts up what `scontrol --oneliner show reservations` printed, and appends those that have nodes.
 * One that has only some cores of each node is not appended, but its CPUs are taken off `nodes`. */
void slurm_reservations_parse(char *listing, slurm_nodes *nodes, name_table *strings,
                              queue_snapshot *into, slurm_magnets *magnets);

/* Cuts up what `scontrol show topology` printed. With no blocks or switches it stays flat. */
bool slurm_topology_parse(char *listing, topology_outline *into, error *err);

#endif
