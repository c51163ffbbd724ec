/* The tree down which managers divide the cluster's GPU time. */
#ifndef METE_MODEL_ACCOUNTS_H
#define METE_MODEL_ACCOUNTS_H

#include <limits.h>

#include "base/error.h"
#include "base/instant.h"
#include "base/names.h"

typedef int account_id;

enum { ROOT_ACCOUNT = 0, NO_CAP = INT_MAX, DEEPEST_ACCOUNT = 32 };

typedef struct {
    const char *name;                             /* "a1"; "" for the root */
    const char *path;                             /* "vision/a1" */
    account_id parent, first_child, next_sibling; /* each may be NONE */
    int depth;                                    /* 0 for the root */
    double share;                                 /* relative to its siblings; may be 0 */
    double fraction;          /* of the whole cluster, after accounts_settle() */
    int max_gpus;             /* for all below it together, or NO_CAP */
    int max_gpus_per_user;    /* likewise, for each user */
    duration max_min_runtime; /* UNSTATED: its parent's, or else the site's */
} account;

/* A parent comes before its children. Jobs are charged to leaves only. */
typedef struct {
    ARRAY(account) accounts;
    name_table paths;
    account_id default_account; /* for jobs that name none, or an unknown one; may be NONE */
    bool configured; /* false: the tree grows a leaf for each name that it is asked for */
} account_tree;

/* Makes a tree that holds only its root. */
void accounts_init(account_tree *self);
void accounts_free(account_tree *self);

/* Adds an account with no caps. Returns NONE if the parent already has a child of that name. */
account_id accounts_add(account_tree *self, account_id parent, const char *name, double share);

/* Finds the leaf that pays for a job which names `name`: an account's name, its path, or "".
 *
 * An inner account with jobs of its own gains one more child for them, named "(own)", with the
 * mean of its children's shares. A tree that is not configured gains an equal leaf for each new
 * name. Fails on a name that is ambiguous, or unknown when there is no default account. */
bool accounts_resolve(account_tree *self, const char *name, account_id *leaf, error *err);

/* Works out every `fraction`. Call it after the last account has been added. */
void accounts_settle(account_tree *self);

#endif
