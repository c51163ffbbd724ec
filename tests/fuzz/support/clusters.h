/* What must hold of a cluster, whatever format it was read from. */
#ifndef METE_FUZZ_CLUSTERS_H
#define METE_FUZZ_CLUSTERS_H

#include "fuzz/support/sample.h"
#include "model/cluster.h"

/* Its counts add up, its ids are in range and its nodes' names are safe to print. */
void check_cluster(const cluster *site);

/* A cluster file that the target made itself, which must be read. */
cluster *read_own_cluster(const char *content);

#endif
