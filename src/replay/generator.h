/* Invents a workload that looks like a GPU cluster's. docs/reference/workloads.md describes it. */
#ifndef METE_REPLAY_GENERATOR_H
#define METE_REPLAY_GENERATOR_H

#include "base/error.h"
#include "model/workload.h"

enum { MAX_GENERATED_JOBS = 10000000, MAX_GENERATED_ACCOUNTS = 100000 };

typedef enum { MIX_GENERAL, MIX_LARGE_MODEL } job_mix;

typedef struct {
    int jobs;     /* from 1 to MAX_GENERATED_JOBS */
    int accounts; /* from 1 to MAX_GENERATED_ACCOUNTS; named team1, team2 and so on */
    int gpus;     /* of the cluster that it is meant for; at least 1 */
    int largest;  /* the most GPUs for one job, up to `gpus`; 0 for half of them, or at least 8 */
    double load;  /* GPU time asked for, over `gpus` times the span of submissions; above 0 */
    int64_t seed;
    job_mix mix;
    int segment,
        gpus_per_node;  /* both 0, or a segment's nodes and their GPUs; it fits in `largest` */
    double elastic;     /* the part of the jobs of up to 16 GPUs that can grow; from 0 to 1 */
    double unallocated; /* the part of the jobs of up to 8 GPUs that ask for free time; likewise */
} generator_options;

/* What `mete generate` makes when it is told nothing. */
extern const generator_options generator_defaults;

/* Jobs in order of submission, the first at time 0. The same options give the same jobs. Fails if
 * the load would need times beyond what a workload may hold. */
workload *generate_workload(const generator_options *options, error *err);

#endif
