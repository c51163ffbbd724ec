/* Reads a dependency as squeue prints it: "afterok:12(unfulfilled),aftercorr:14_*(failed)".
 *
 * Slurm drops each condition once it is met, but for a held job it looks only once a minute. */
#ifndef METE_ENGINES_SLURM_LISTINGS_DEPENDENCY_H
#define METE_ENGINES_SLURM_LISTINGS_DEPENDENCY_H

#include <stdbool.h>
#include <stdint.h>

/* These numbers are written into Slurm's queue (see dependents.h), so they must not change. */
typedef enum {
    SLURM_AFTER_START,
    SLURM_AFTER_ANY,
    SLURM_AFTER_OK,
    SLURM_AFTER_NOT_OK,
    SLURM_AFTER_CORRESPONDING,
    SLURM_SINGLETON,
    SLURM_AFTER_OTHER, /* only Slurm can judge it */
} slurm_condition_kind;

typedef struct {
    slurm_condition_kind kind;
    int64_t job;
    int index;   /* of a task; NONE for a job, or for every task of an array */
    int minutes; /* to wait after a start */
    bool failed; /* Slurm knows that it can never be met */
} slurm_condition;

/* As Slurm spells it. The kind is not SLURM_AFTER_OTHER. */
const char *slurm_condition_name(slurm_condition_kind kind);

/* Reads the condition at `*at`, and moves past it. False at the end. */
bool slurm_dependency_next(const char **at, slurm_condition *condition);

/* Whether one condition is enough. */
bool slurm_dependency_is_any(const char *dependency);

/* Whether Slurm knows that the whole of it can never be met. */
bool slurm_dependency_has_failed(const char *dependency);

#endif
