/* Whose turn it is, and who may take from whom. Two accounts are always compared where their paths
 * from the root part, so nothing that happens inside one branch changes another's rights. */
#ifndef METE_METHODS_RANKING_H
#define METE_METHODS_RANKING_H

#include <stdint.h>

#include "model/accounts.h"

/* An account's position, with all below it. */
typedef struct {
    int64_t usage;   /* within the window, and promised */
    int64_t holding; /* the weight of its allocated GPUs, other than those that it is giving up */
} standing;

typedef struct {
    const account_tree *tree;
    const standing *standings; /* by account_id */
    int64_t capacity;          /* the weight of the GPUs in service */
} ranking;

/* What one account may take from another. */
typedef struct {
    account_id branch; /* the other's, where their paths part */
    int64_t excess;    /* how far it is above its share, if the taker stays within its own */
    bool used_more;    /* its usage for its share is clearly higher than the taker's */
    bool used_less;    /* or clearly lower */
} entitlement;

/* Whether leaf `a` goes before a different leaf `b`: a strict and total order. */
bool ranking_precedes(const ranking *self, account_id a, account_id b);

/* The rights of leaf `taker`, wanting `weight` more, against a different leaf. */
entitlement ranking_entitlement(const ranking *self, account_id taker, int64_t weight,
                                account_id other);

#endif
