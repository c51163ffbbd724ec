/* The fair-share order of accounts, and which may preempt which. As in Slurm's Fair Tree, two
 * accounts are compared at the siblings where their paths from the root part, so nothing that
 * happens inside one branch affects another. */
#ifndef METE_METHODS_FAIRSHARE_RANKING_H
#define METE_METHODS_FAIRSHARE_RANKING_H

#include <stdint.h>

#include "model/accounts.h"

/* An account, or a cluster, is saturated if its waiting jobs would fill the cluster this often. */
enum { SATURATING_QUEUE = 16 };

/* An account's fair-share state, which includes all accounts below it. */
typedef struct {
    int64_t usage;   /* within the window, and promised */
    int64_t holding; /* the weight of its allocated GPUs, other than those that it is giving up */
    double share;    /* relative to its siblings; may be 0 */
    double fraction; /* of the whole cluster, after ranking_compute_fractions() */
    int waiting;     /* allocated jobs */
    int64_t wanted;  /* the weight of the GPUs that those ask for */

    /* After ranking_find_contenders(). A contender has allocated jobs, waiting or running. */
    double contended_fraction;                  /* with the idle accounts' shares passed on */
    double contenders_shares, contenders_usage; /* the sums over those among its children */
} share_state;

typedef struct {
    const account_tree *tree;
    const share_state *shares; /* by account_id */
    int64_t capacity;          /* the weight of the GPUs in service */
} ranking;

/* What one account may take from another. */
typedef struct {
    account_id branch; /* the other's, where their paths part */

    /* How far the other is above its share at this moment. It is 0 unless the taker would stay
     * within its own, or has used clearly less for its share. */
    int64_t excess;

    bool used_far_more; /* the other has, so the taker is due a burst and may take anything */
    bool used_far_less; /* the other is due a burst */
} entitlement;

/* Multiplies the shares of the first `count` accounts down the tree, into their fractions. */
void ranking_compute_fractions(const account_tree *tree, share_state *shares, int count);

/* Divides the cluster again, among the accounts that want any of it. */
void ranking_find_contenders(const account_tree *tree, share_state *shares, int count);

/* Whether a contender holds less than its part of the cluster at this moment, since what it does
 * not get now it loses for good. A saturated one can make up for the past, and can wait while
 * others do, so it is judged by its usage in the window. */
bool ranking_is_under_share(const ranking *self, account_id id);

/* Whether it is under its share, and has not had more than its share in the window either. */
bool ranking_is_owed(const ranking *self, account_id id);

/* Whether a contender has used no more in the window than this multiple of its part. */
bool ranking_used_less(const ranking *self, account_id id, double times_share);

/* How much the waits of a contender's jobs count, beside those of its siblings' jobs: more if it
 * has used less for its share, and far more while it is short of its share. It is above 0. */
double ranking_weight(const ranking *self, account_id id);

/* What leaf `taker`, which wants `weight` more, may take from a different leaf. */
entitlement ranking_entitlement(const ranking *self, account_id taker, int64_t weight,
                                account_id other);

#endif
