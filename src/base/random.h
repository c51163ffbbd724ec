/* Repeatable random numbers (SplitMix64): the same seed gives the same stream on any machine. */
#ifndef METE_BASE_RANDOM_H
#define METE_BASE_RANDOM_H

#include <stdint.h>

/* Start one with `(random_stream){seed}`. */
typedef struct {
    uint64_t state;
} random_stream;

uint64_t random_next(random_stream *self);

/* An integer from `low` to `high`, both included. */
int random_between(random_stream *self, int low, int high);

/* A number strictly between 0 and 1. */
double random_fraction(random_stream *self);

#endif
