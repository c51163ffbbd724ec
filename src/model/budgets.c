#include "model/budgets.h"

#include <string.h>

#include "base/arithmetic.h"

double budgets_share_at(const account *which, instant when)
{
    const dated_share *holds = NULL;
    ARRAY_EACH (each, &which->changes)
        if (date_range_covers(each->dates, when) &&
            (!holds || each->dates.from >= holds->dates.from))
            holds = each;
    return holds ? holds->share : which->share;
}

/* An account's own jobs keep the mean of its children's shares as those change. A child that has a
 * share only at other times is left out, so that adding or removing one rewrites no history. */
static double own_share(const account_tree *tree, account_id own, const budget *budgets)
{
    const account *all = tree->accounts.items;
    double total = 0;
    int children = 0;
    for (account_id id = all[all[own].parent].first_child; id != NONE; id = all[id].next_sibling) {
        if (id == own || (all[id].changes.count > 0 && budgets[id].share <= 0))
            continue;
        total += budgets[id].share;
        children++;
    }
    return own_account_share(total, children);
}

budget *budgets_at(const account_tree *tree, instant when)
{
    const account *all = tree->accounts.items;
    budget *budgets = memory_zeroed((size_t)tree->accounts.count, sizeof *budgets);
    for (account_id id = 0; id < tree->accounts.count; id++)
        budgets[id].share = budgets_share_at(&all[id], when);
    for (account_id id = 0; id < tree->accounts.count; id++)
        if (all[id].depth > 1 && strcmp(all[id].name, OWN_ACCOUNT) == 0)
            budgets[id].share = own_share(tree, id, budgets);
    accounts_divide(tree, budgets);
    return budgets;
}

double budgets_target(const account_tree *tree, const budget *in_force, account_id id)
{
    const account *all = tree->accounts.items;
    if (tree->domains == 0 || all[id].domain == NONE)
        return 0;
    account_id domain = FIRST_DOMAIN + all[id].domain;
    if (in_force[domain].fraction > 0)
        return all[domain].target * in_force[id].fraction / in_force[domain].fraction;
    /* A domain has its target even while none of its accounts has a share. */
    double target = all[domain].target;
    for (; id != domain; id = all[id].parent) {
        int siblings = 0;
        for (account_id each = all[all[id].parent].first_child; each != NONE;
             each = all[each].next_sibling)
            siblings++;
        target /= max_int(siblings, 1);
    }
    return target;
}

int budgets_count_changes(const account_tree *tree)
{
    int count = 0;
    ARRAY_EACH (which, &tree->accounts)
        count += which->changes.count;
    return count;
}

instant budgets_next_change_of(const account *which, instant after)
{
    instant next = NEVER;
    ARRAY_EACH (each, &which->changes)
        next = min_i64(next, date_range_next_edge(each->dates, after));
    return next;
}

instant budgets_next_change(const account_tree *tree, instant after)
{
    instant next = NEVER;
    ARRAY_EACH (which, &tree->accounts)
        next = min_i64(next, budgets_next_change_of(which, after));
    return next;
}

static void anchor(date_range *dates, instant origin)
{
    if (!dates->offsets)
        return;
    dates->from += dates->from == EVER_SINCE ? 0 : origin;
    dates->until = instant_after(origin, dates->until);
    dates->offsets = false;
}

void budgets_anchor(account_tree *tree, instant origin)
{
    ARRAY_EACH (which, &tree->accounts) {
        anchor(&which->allocation.dates, origin);
        ARRAY_EACH (each, &which->changes)
            anchor(&each->dates, origin);
    }
}

bool allocation_check_hours(double gpu_hours, error *err)
{
    return (gpu_hours >= 0 && gpu_hours <= MAX_ALLOCATION_HOURS) ||
           error_set(err, "%g GPU-hours is out of range; write from 0 to %g", gpu_hours,
                     MAX_ALLOCATION_HOURS);
}

bool allocations_exist(const account_tree *tree)
{
    ARRAY_EACH (each, &tree->accounts)
        if (each->allocation.granted)
            return true;
    return false;
}

account_id allocations_find_over(const account_tree *tree, account_id payer)
{
    while (payer != NONE && !tree->accounts.items[payer].allocation.over)
        payer = tree->accounts.items[payer].parent;
    return payer;
}
