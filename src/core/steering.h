/* Policy targets: the only part of the core that knows of them.
 *
 * It sets the share and the usage of each domain, the level of the tree just below the root, and
 * ranking does the rest. Where the site has no targets, each function here does nothing. */
#ifndef METE_CORE_STEERING_H
#define METE_CORE_STEERING_H

#include "methods/ledger.h"
#include "methods/ranking.h"

typedef struct steering steering;

/* NULL if the tree has no level of domains. Every other function accepts that. */
steering *steering_create(const account_tree *tree, instant now);
steering *steering_copy(const steering *self);
void steering_destroy(steering *self);

void steering_advance(steering *self, instant now);

/* These follow the calls on the ledger of allocated time, and take the same arguments. */
void steering_hold(steering *self, account_id holder, int64_t weight);
void steering_add_past(steering *self, account_id holder, int64_t weight, instant from,
                       instant until);
void steering_promise(steering *self, int key, account_id holder, int64_t weight, instant until);
void steering_cancel_promise(steering *self, int key);

/* An account's allocated jobs wait for `weight` more; or less, if it is negative. */
void steering_count_waiting(steering *self, account_id holder, int64_t weight);

/* What a domain has used within the targets' window, and has been promised. */
int64_t steering_usage(const steering *self, account_id domain);

/* Runs the controller if a window has begun or a domain's demand has appeared, ended or grown
 * toward its target, and gives the `count` standings its shares. `capacity` is a weight. */
void steering_update(steering *self, standing *standings, int count, int64_t capacity);

#endif
