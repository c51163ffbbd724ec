/* The tree down which managers divide the cluster's GPU time. */
#ifndef METE_MODEL_ACCOUNTS_H
#define METE_MODEL_ACCOUNTS_H

#include <limits.h>

#include "base/error.h"
#include "model/date_range.h"
#include "model/fields.h"
#include "model/qos.h"
#include "model/resources.h"

typedef int account_id;

enum { ROOT_ACCOUNT = 0, NO_CAP = INT_MAX, MAX_ACCOUNT_DEPTH = 32 };

/* Wide enough for shares given in money or GPU-hours, and narrow enough to divide by. */
#define MIN_SHARE 1e-6
#define MAX_SHARE 1e12

/* Where a site has targets, domains stand between the root and the top-level accounts, with the ids
 * from FIRST_DOMAIN on. They are in no path, and no job can name one. */
enum { FIRST_DOMAIN = ROOT_ACCOUNT + 1 };

/* The scheduler steers by the use in this many windows of this length, unless the site says. */
enum { TARGET_MEMORY = 24 };
#define DEFAULT_TARGET_WINDOW (4 * HOUR)

/* The name of the leaf that pays for an inner account's own jobs. */
#define OWN_ACCOUNT "(own)"

/* It has the mean of its siblings' shares. If they have none, it has all of its parent's. */
static inline double own_account_share(double siblings_total, int siblings)
{
    return siblings_total > 0 ? siblings_total / siblings : 1;
}

/* The name of the leaf that pays for the runs of accounts that the cluster file has lost. */
#define REMOVED_ACCOUNT "(removed)"

/* All that is stated of an account. The caps hold for all that is below it together. */
#define ACCOUNT_FIELDS(ROW)                                                                        \
    /* Relative to those of its siblings; it may be 0. It holds while none of `changes` does. */   \
    ROW(double, share, "share", SYNTAX_SHARE, .initial = 1)                                        \
    ROW(int, max_gpus, "max_gpus", SYNTAX_INTEGER, 0, MAX_GPUS, .initial = NO_CAP)                 \
    ROW(int, max_gpus_per_user, "max_gpus_per_user", SYNTAX_INTEGER, 0, MAX_GPUS,                  \
        .initial = NO_CAP)                                                                         \
    ROW(int, max_priority, "max_priority", SYNTAX_INTEGER, MIN_PRIORITY, MAX_PRIORITY,             \
        .initial = MAX_PRIORITY)                                                                   \
    /* UNSTATED stands for its parent's, or else the site's. */                                    \
    ROW(duration, max_min_runtime, "max_min_runtime", SYNTAX_DURATION, 0, FOREVER,                 \
        .initial = UNSTATED)                                                                       \
    /* If it is restricted, only these may submit to it in the daemon, even if there are none. */  \
    ROW(string_list, groups, "groups", SYNTAX_NAMES)                                               \
    ROW(string_list, users, "users", SYNTAX_NAMES)                                                 \
    ROW(bool, restricted, NULL)                                                                    \
    /* Nobody may submit to it. It stays in the tree so that its past use is still charged. */     \
    ROW(bool, closed, "closed", SYNTAX_BOOLEAN)                                                    \
    /* Users, and groups after an "@", who may change the accounts below it. */                    \
    ROW(string_list, managers, "managers", SYNTAX_NAMES)                                           \
    ROW(char *, stated_domain, "domain", SYNTAX_TEXT)                                              \
    /* A domain's, as a part of the whole. */                                                      \
    ROW(double, target, NULL)

/* A share that holds between two dates. model/budgets.h says which is in force. */
typedef struct {
    double share;
    date_range dates;
} dated_share;

/* GPU-hours for an account and all below it, between two dates. See model/budgets.h. */
typedef struct {
    bool granted; /* false if the account has none */
    double gpu_hours;
    date_range dates;
    bool over; /* the daemon has found it used up or lapsed */
} allocation;

/* An account's share among its siblings, and the part of the whole cluster that this comes to. */
typedef struct {
    double share, fraction;
} budget;

typedef struct {
    const char *name;                             /* "a1"; "" for the root */
    const char *path;                             /* "vision/a1" */
    account_id parent, first_child, next_sibling; /* each may be NONE */
    account_id last_child;
    int depth;       /* 0 for the root and for a domain */
    name_id domain;  /* in `domain_names`; NONE if its top-level account is its own */
    double fraction; /* of the whole cluster, by `share` alone, after accounts_settle() */
    ARRAY(dated_share) changes; /* a core learns of them only through events */
    allocation allocation;      /* likewise */
    ACCOUNT_FIELDS(FIELD_MEMBER)
} account;

extern const field_spec account_fields[];

/* A parent comes before its children. Jobs are charged to leaves only. */
typedef struct {
    ARRAY(account) accounts;
    name_table paths;           /* an account's id is the id of its path */
    name_table endings;         /* "b/c" and "c", for the path "a/b/c" */
    int_array ending_owners;    /* by the id of the ending; NONE if several paths end so */
    account_id default_account; /* for jobs that name none, or an unknown one; may be NONE */
    bool configured; /* false: the tree grows a leaf for each name that it is asked for */

    name_table domain_names;
    int domains; /* 0 without targets; else a domain's id is FIRST_DOMAIN plus that of its name */
    duration target_window;
} account_tree;

/* Makes a tree that holds only its root. */
void accounts_init(account_tree *self);
void accounts_free(account_tree *self);

/* Adds an account with no caps. Returns NONE if the parent already has a child of that name. */
account_id accounts_add(account_tree *self, account_id parent, const char *name, double share);

/* Adds a domain with a new name. All domains come before any account. */
account_id accounts_add_domain(account_tree *self, const char *name, double target);

static inline bool accounts_is_domain(const account_tree *self, account_id id)
{
    return id >= FIRST_DOMAIN && id < FIRST_DOMAIN + self->domains;
}

/* The name of an account's domain, whether or not the site has targets. */
const char *accounts_domain_name(const account_tree *self, account_id id);

/* Finds an account by its path, or else by an ending that no other path has, such as its name.
 * Fails on a name that is unknown or ambiguous. */
bool accounts_find(const account_tree *self, const char *name, account_id *found, error *err);

/* Whether `name` is any account's path, or the ending of one. */
bool accounts_know(const account_tree *self, const char *name);

/* Finds the leaf that pays for a job which names `name`: an account's name, its path, or "".
 *
 * An inner account with jobs of its own gains one more child for them, named "(own)", with the
 * mean of its children's shares. A tree that is not configured gains an equal leaf for each new
 * name, "(none)" for "". Fails on a name that is ambiguous, or unknown when there is no default
 * account. */
bool accounts_resolve(account_tree *self, const char *name, account_id *leaf, error *err);

/* Fails, saying why, if a cap on the account or one above it is lower than a job's GPUs. */
bool accounts_allow(const account_tree *self, account_id payer, int gpus, error *err);

/* Whether this is the name of an account that mete adds by itself, and no file lists. */
bool accounts_is_implied(const char *name);

/* The lowest `max_priority` of the account and those above it. */
int accounts_max_priority(const account_tree *self, account_id payer);

/* Whether an account is `top`, or lies below it. */
bool accounts_within(const account_tree *self, account_id id, account_id top);

/* Multiplies the shares in `budgets`, one for each account, down the tree into their fractions. A
 * domain's share becomes the sum of those of its accounts. */
void accounts_divide(const account_tree *self, budget *budgets);

/* Works out every `fraction`, which domains leave as it would be without them. Call it after the
 * last account has been added. */
void accounts_settle(account_tree *self);

#endif
