#include "methods/fairshare/ranking.h"

#include <math.h>

/* Without a margin, accounts whose usage is nearly level would evict each other in turn. */
static const double CLEARLY_HIGHER = 1.1;

/* Taking from an account that is within its share needs a wider margin. */
static const double FAR_HIGHER = 1.25;

/* An account under its share all but goes first. A job that is far more urgent can still pass. A
 * saturated account's waits grow without end, so its weight is this much more extreme either way.
 */
static const double UNDER_SHARE_WEIGHT = 500;

/* Added to the part of its share that an account has used, so that an idle one's weight is finite.
 */
static const double LEAST_USE = 0.1;

/* So little that no wait makes up for it. */
static const double ZERO_SHARE_WEIGHT = 1e-60;

/* The two siblings at which two paths part, and each one's usage over its share, on a common
 * scale. */
typedef struct {
    account_id a, b;
    double a_usage, b_usage;
} sibling_pair;

static inline sibling_pair diverging_siblings(const ranking *self, account_id a, account_id b)
{
    const account *accounts = self->tree->accounts.items;
    while (accounts[a].parent != accounts[b].parent) {
        if (accounts[a].depth >= accounts[b].depth)
            a = accounts[a].parent;
        else
            b = accounts[b].parent;
    }
    double a_share = self->shares[a].share;
    double b_share = self->shares[b].share;
    /* A zero share ranks after every other, whatever has been used; two of them are equals. */
    if ((a_share > 0) != (b_share > 0))
        return (sibling_pair){a, b, b_share, a_share};
    if (a_share <= 0)
        a_share = b_share = 1;
    return (sibling_pair){a, b, (double)self->shares[a].usage * b_share,
                          (double)self->shares[b].usage * a_share};
}

/* The weight that an account may hold at this moment and still be within its share. */
static int64_t fair_holding(const ranking *self, account_id id)
{
    /* A third of 3 GPUs must come to 1, although a third is rounded down. */
    return (int64_t)(self->shares[id].fraction * (double)self->capacity + 0.5);
}

void ranking_compute_fractions(const account_tree *tree, share_state *shares, int count)
{
    const account *accounts = tree->accounts.items;
    double *shares_below = memory_zeroed((size_t)count, sizeof *shares_below);
    for (account_id id = ROOT_ACCOUNT + 1; id < count; id++)
        shares_below[accounts[id].parent] += shares[id].share;
    shares[ROOT_ACCOUNT].fraction = 1;
    for (account_id id = ROOT_ACCOUNT + 1; id < count; id++) {
        account_id parent = accounts[id].parent;
        double share = shares[id].share;
        shares[id].fraction =
            share > 0 ? shares[parent].fraction * share / shares_below[parent] : 0;
    }
    free(shares_below);
}

static bool contends(const share_state *which)
{
    return which->waiting + which->holding > 0;
}

void ranking_find_contenders(const account_tree *tree, share_state *shares, int count)
{
    const account *accounts = tree->accounts.items;
    for (account_id id = ROOT_ACCOUNT; id < count; id++) {
        shares[id].contenders_shares = shares[id].contenders_usage = 0;
        if (id != ROOT_ACCOUNT && contends(&shares[id])) {
            shares[accounts[id].parent].contenders_shares += shares[id].share;
            shares[accounts[id].parent].contenders_usage += (double)shares[id].usage;
        }
    }
    shares[ROOT_ACCOUNT].contended_fraction = 1;
    for (account_id id = ROOT_ACCOUNT + 1; id < count; id++) {
        const share_state *parent = &shares[accounts[id].parent];
        shares[id].contended_fraction =
            contends(&shares[id]) && shares[id].share > 0
                ? parent->contended_fraction * shares[id].share / parent->contenders_shares
                : 0;
    }
}

/* A contender's usage, as a multiple of its part of what it and its siblings have used. */
static double usage_for_share(const ranking *self, account_id id)
{
    const share_state *own = &self->shares[id];
    const share_state *parent = &self->shares[self->tree->accounts.items[id].parent];
    double due = (parent->contenders_usage + 1) * own->share / parent->contenders_shares;
    return own->share > 0 ? (double)own->usage / due : INFINITY;
}

bool ranking_used_less(const ranking *self, account_id id, double times_share)
{
    double ratio = 1;
    for (; id != ROOT_ACCOUNT; id = self->tree->accounts.items[id].parent)
        ratio *= usage_for_share(self, id);
    return ratio <= times_share;
}

static bool is_saturated(const ranking *self, account_id id)
{
    return self->shares[id].wanted >= SATURATING_QUEUE * self->capacity;
}

static bool holds_less(const ranking *self, account_id id)
{
    const share_state *own = &self->shares[id];
    return (double)own->holding < own->contended_fraction * (double)self->capacity * (1 - 1e-9);
}

bool ranking_is_under_share(const ranking *self, account_id id)
{
    return is_saturated(self, id) ? ranking_used_less(self, id, 1) : holds_less(self, id);
}

bool ranking_is_owed(const ranking *self, account_id id)
{
    return ranking_is_under_share(self, id) && ranking_used_less(self, id, 1);
}

double ranking_weight(const ranking *self, account_id id)
{
    if (self->shares[id].share <= 0)
        return ZERO_SHARE_WEIGHT / ((double)self->shares[id].usage + 1);
    double used = usage_for_share(self, id);
    double weight = 1 / (used + LEAST_USE);
    if (is_saturated(self, id))
        return used <= 1 ? weight * UNDER_SHARE_WEIGHT * UNDER_SHARE_WEIGHT
                         : weight / UNDER_SHARE_WEIGHT;
    return holds_less(self, id) ? weight * UNDER_SHARE_WEIGHT : weight;
}

entitlement ranking_entitlement(const ranking *self, account_id taker, int64_t weight,
                                account_id other)
{
    sibling_pair pair = diverging_siblings(self, taker, other);
    entitlement result = {
        .branch = pair.b,
        .used_far_more = pair.b_usage > FAR_HIGHER * pair.a_usage,
        .used_far_less = pair.a_usage > FAR_HIGHER * pair.b_usage,
    };
    if (pair.b_usage > CLEARLY_HIGHER * pair.a_usage ||
        self->shares[pair.a].holding + weight <= fair_holding(self, pair.a))
        result.excess = self->shares[pair.b].holding - fair_holding(self, pair.b);
    return result;
}
