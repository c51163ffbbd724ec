/* Turns a job's GPU types, partitions and features into the nodes and banks that it may use. */
#ifndef METE_MODEL_ELIGIBILITY_H
#define METE_MODEL_ELIGIBILITY_H

#include <math.h>
#include <stdint.h>

#include "model/cluster.h"

/* What a job may use of one node: a bit for each bank, and NODE_ALLOWED. 0 bars the node. */
typedef uint8_t bank_mask;

enum { NODE_ALLOWED = 1 << NODE_BANKS };
enum { WHOLE_GPU_MILLI = 1000 };

/* Each is "" when the job does not care, and is ignored if the cluster defines none of its
 * kind. */
typedef struct {
    const char *gpu_types;  /* any of "a100|h100" */
    const char *partitions; /* any of "gpu,debug" */
    const char *features;   /* an expression, as for sbatch --constraint */
} constraints;

/* The nearest `gpu_milli` to a number of GPUs below 1, but never none and never a whole one. */
static inline int gpu_milli_of(double part)
{
    return min_int(max_int((int)lround(part * WHOLE_GPU_MILLI), 1), WHOLE_GPU_MILLI - 1);
}

/* Fills one mask for each node. Fails, saying why, if no node is allowed or the features are not
 * a valid expression. A name that the cluster lacks matches no node. */
bool eligibility_find(const cluster *site, constraints wanted, bank_mask *masks, error *err);

/* The same for a job that states the thousandths of its one GPU that would do, or 0. It gets parts
 * of split GPUs if any are large enough, and otherwise whole ones. */
bool eligibility_find_part(const cluster *site, constraints wanted, int gpu_milli, bank_mask *masks,
                           error *err);

/* Whether the masks that it has filled are of parts. */
bool eligibility_has_parts(const cluster *site, const bank_mask *masks);

/* Whether such a job gets a part. */
bool eligibility_gets_part(const cluster *site, constraints wanted, int gpu_milli);

/* Bars the nodes that are outside one host list, unless it is "", or inside the other. Fails if a
 * list is faulty or no node is left. */
bool eligibility_narrow(const cluster *site, const char *only, const char *excluded,
                        bank_mask *masks, error *err);

#endif
