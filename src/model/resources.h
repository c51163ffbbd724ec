/* An amount of one node's hardware: what it has, what is free on it, or what a run holds there. */
#ifndef METE_MODEL_RESOURCES_H
#define METE_MODEL_RESOURCES_H

#include "base/array.h"

/* A bank is the GPUs of one type on one node. Most nodes have one; MIG makes more. */
enum { NODE_BANKS = 6 };

typedef struct {
    int gpus[NODE_BANKS];
    int cpus;
    int memory_mib;
} resources;

typedef int node_id;

/* The part of a run or a claim that lies on one node. */
typedef struct {
    node_id node;
    resources amount;
} portion;

/* Where a run or a claim lies: one portion for each of its nodes. */
typedef ARRAY(portion) placement;

static inline int resources_gpus(const resources *self)
{
    int total = 0;
    for (int bank = 0; bank < NODE_BANKS; bank++)
        total += self->gpus[bank];
    return total;
}

static inline void resources_add(resources *restrict self, const resources *restrict more)
{
    for (int bank = 0; bank < NODE_BANKS; bank++)
        self->gpus[bank] += more->gpus[bank];
    self->cpus += more->cpus;
    self->memory_mib += more->memory_mib;
}

static inline void resources_subtract(resources *restrict self, const resources *restrict less)
{
    for (int bank = 0; bank < NODE_BANKS; bank++)
        self->gpus[bank] -= less->gpus[bank];
    self->cpus -= less->cpus;
    self->memory_mib -= less->memory_mib;
}

#endif
