/* Turns a job's GPU types, partitions and features into the nodes and banks that it may use. */
#ifndef METE_MODEL_ELIGIBILITY_H
#define METE_MODEL_ELIGIBILITY_H

#include <stdint.h>

#include "model/cluster.h"

/* What a job may use of one node: a bit for each bank, and NODE_ALLOWED. 0 bars the node. */
typedef uint8_t bank_mask;

enum { NODE_ALLOWED = 1 << NODE_BANKS };

/* Each is "" when the job does not care, and is ignored if the cluster defines none of its kind. */
typedef struct {
    const char *gpu_types;  /* any of "a100|h100" */
    const char *partitions; /* any of "gpu,debug" */
    const char *features;   /* an expression, as for sbatch --constraint */
} constraints;

/* Fills one mask for each node. Fails, saying why, if no node is allowed or the features are not
 * a valid expression. A name that the cluster lacks matches no node. */
bool eligibility_find(const cluster *site, constraints wanted, bank_mask *masks, error *err);

/* Bars the nodes that are outside one host list, unless it is "", or inside the other. Fails if a
 * list is faulty or no node is left. */
bool eligibility_narrow(const cluster *site, const char *only, const char *excluded,
                        bank_mask *masks, error *err);

#endif
