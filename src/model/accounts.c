/* The account tree: growing it, finding a name in it, and multiplying shares down it. */
#include "model/accounts.h"

#include <assert.h>
#include <string.h>

#include "base/arithmetic.h"
#include "base/suggest.h"
#include "base/text.h"

#define ACCOUNT_ROW(type, ...) FIELD_ROW(account, __VA_ARGS__)
const field_spec account_fields[] = {ACCOUNT_FIELDS(ACCOUNT_ROW){0}};

static account blank_account(const char *path)
{
    account blank = {.name = path, .path = path, .parent = NONE, .domain = NONE};
    blank.first_child = blank.last_child = blank.next_sibling = NONE;
    fields_set_defaults(account_fields, &blank);
    return blank;
}

void accounts_init(account_tree *self)
{
    *self = (account_tree){.default_account = NONE};
    account root = blank_account(names_keep(&self->paths, ""));
    root.fraction = 1;
    ARRAY_PUSH(&self->accounts, root);
}

void accounts_free(account_tree *self)
{
    ARRAY_EACH (each, &self->accounts) {
        fields_free(account_fields, each);
        ARRAY_FREE(&each->changes);
    }
    ARRAY_FREE(&self->accounts);
    ARRAY_FREE(&self->ending_owners);
    names_free(&self->paths);
    names_free(&self->endings);
    names_free(&self->domain_names);
}

static void index_endings(account_tree *self, account_id owner)
{
    const char *path = self->accounts.items[owner].path;
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        name_id ending = names_add(&self->endings, slash + 1);
        if (ending == self->ending_owners.count)
            ARRAY_PUSH(&self->ending_owners, owner);
        else
            self->ending_owners.items[ending] = NONE;
    }
}

static void link_child(account_tree *self, account_id parent, account_id child)
{
    account *above = &self->accounts.items[parent];
    if (above->last_child == NONE)
        above->first_child = child;
    else
        self->accounts.items[above->last_child].next_sibling = child;
    above->last_child = child;
}

account_id accounts_add(account_tree *self, account_id parent, const char *name, double share)
{
    text path = {0};
    bool nested = self->accounts.items[parent].depth > 0;
    if (nested)
        text_printf(&path, "%s/", self->accounts.items[parent].path);
    size_t name_offset = path.length;
    text_append(&path, name);
    account_id id = names_add(&self->paths, text_string(&path));
    text_free(&path);
    if (id < self->accounts.count)
        return NONE;

    account added = blank_account(names_get(&self->paths, id));
    added.name += name_offset;
    added.parent = parent;
    added.depth = self->accounts.items[parent].depth + 1;
    added.share = share;
    added.domain = self->accounts.items[parent].domain;
    ARRAY_PUSH(&self->accounts, added);
    link_child(self, parent, id);
    if (nested)
        index_endings(self, id);
    return id;
}

account_id accounts_add_domain(account_tree *self, const char *name, double target)
{
    assert(self->accounts.count == FIRST_DOMAIN + self->domains);
    /* It needs a place among the paths, under a key that no string can equal. */
    const char key[] = {'\0', (char)(self->domains / 128), (char)(self->domains % 128)};
    account_id id = names_add_bytes(&self->paths, key, sizeof key);
    account added = blank_account("");
    added.domain = names_add(&self->domain_names, name);
    added.name = names_get(&self->domain_names, added.domain);
    added.parent = ROOT_ACCOUNT;
    added.target = target;
    ARRAY_PUSH(&self->accounts, added);
    link_child(self, ROOT_ACCOUNT, id);
    self->domains++;
    return id;
}

const char *accounts_domain_name(const account_tree *self, account_id id)
{
    const account *all = self->accounts.items;
    if (all[id].domain != NONE)
        return names_get(&self->domain_names, all[id].domain);
    while (all[id].depth > 1)
        id = all[id].parent;
    return all[id].name;
}

static bool path_ends_in(const char *path, const char *ending)
{
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/'))
        if (strcmp(slash + 1, ending) == 0)
            return true;
    return false;
}

static bool refuse_ambiguous(const account_tree *self, const char *name, error *err)
{
    const char *paths[2] = {"", ""};
    int found = 0;
    ARRAY_EACH (each, &self->accounts)
        if (found < COUNT_OF(paths) && path_ends_in(each->path, name))
            paths[found++] = each->path;
    return error_set(err, "the account \"%.80s\" is ambiguous; write its path, such as %s or %s",
                     name, paths[0], paths[1]);
}

static bool refuse_unknown(const account_tree *self, const char *name, error *err)
{
    suggestion best = {.typed = name};
    ARRAY_EACH (each, &self->accounts)
        if (each->depth > 0)
            suggestion_offer(&best, strchr(name, '/') ? each->path : each->name);
    if (best.nearest)
        return error_set(err, "there is no account \"%.80s\"; write \"%s\" if you meant that", name,
                         best.nearest);
    return error_set(err, "there is no account \"%.80s\"; add it under accounts", name);
}

bool accounts_know(const account_tree *self, const char *name)
{
    return *name &&
           (names_find(&self->paths, name) != NONE || names_find(&self->endings, name) != NONE);
}

bool accounts_find(const account_tree *self, const char *name, account_id *found, error *err)
{
    if (!accounts_know(self, name))
        return refuse_unknown(self, name, err);
    /* A whole path wins, or a top-level account could not be named if a deeper one shared its name.
     */
    *found = names_find(&self->paths, name);
    if (*found == NONE)
        *found = self->ending_owners.items[names_find(&self->endings, name)];
    return *found != NONE || refuse_ambiguous(self, name, err);
}

/* The account itself if it is a leaf, and otherwise the child that pays for its own jobs. */
static account_id own_leaf(account_tree *self, account_id id)
{
    const account *all = self->accounts.items;
    if (all[id].first_child == NONE)
        return id;
    double total = 0;
    int children = 0;
    for (account_id child = all[id].first_child; child != NONE; child = all[child].next_sibling) {
        if (strcmp(all[child].name, OWN_ACCOUNT) == 0)
            return child;
        total += all[child].share;
        children++;
    }
    return accounts_add(self, id, OWN_ACCOUNT, own_account_share(total, children));
}

static account_id flat_leaf(account_tree *self, const char *name)
{
    account_id known = names_find(&self->paths, name);
    return known != NONE ? known : accounts_add(self, ROOT_ACCOUNT, name, 1);
}

static bool refuse_without_default(const account_tree *self, const char *name, error *err)
{
    if (!*name)
        return error_set(err, "the job names no account; give it one, or set default_account in "
                              "the cluster file");
    refuse_unknown(self, name, err);
    return error_set(err, "%s, or set default_account in the cluster file", err->message);
}

bool accounts_resolve(account_tree *self, const char *name, account_id *leaf, error *err)
{
    if (!self->configured) {
        *leaf = flat_leaf(self, *name ? name : "(none)");
        return true;
    }
    account_id named = self->default_account;
    if (accounts_know(self, name) && !accounts_find(self, name, &named, err))
        return false;
    if (named == NONE)
        return refuse_without_default(self, name, err);
    *leaf = own_leaf(self, named);
    return true;
}

void accounts_divide(const account_tree *self, budget *budgets)
{
    const account *all = self->accounts.items;
    double *shares_below = memory_zeroed((size_t)self->accounts.count, sizeof *shares_below);
    for (account_id id = FIRST_DOMAIN + self->domains; id < self->accounts.count; id++)
        shares_below[all[id].parent] += budgets[id].share;
    for (account_id id = FIRST_DOMAIN; accounts_is_domain(self, id); id++) {
        budgets[id].share = shares_below[id];
        shares_below[ROOT_ACCOUNT] += budgets[id].share;
    }
    budgets[ROOT_ACCOUNT].fraction = 1;
    for (account_id id = ROOT_ACCOUNT + 1; id < self->accounts.count; id++) {
        account_id parent = all[id].parent;
        double share = budgets[id].share;
        budgets[id].fraction =
            share > 0 ? budgets[parent].fraction * share / shares_below[parent] : 0;
    }
    free(shares_below);
}

void accounts_settle(account_tree *self)
{
    account *all = self->accounts.items;
    budget *budgets = memory_zeroed((size_t)self->accounts.count, sizeof *budgets);
    for (account_id id = 0; id < self->accounts.count; id++)
        budgets[id].share = all[id].share;
    accounts_divide(self, budgets);
    for (account_id id = 0; id < self->accounts.count; id++) {
        all[id].share = budgets[id].share;
        all[id].fraction = budgets[id].fraction;
    }
    free(budgets);
}

bool accounts_allow(const account_tree *self, account_id payer, int gpus, error *err)
{
    for (account_id id = payer; id != NONE; id = self->accounts.items[id].parent) {
        const account *each = &self->accounts.items[id];
        bool per_user = each->max_gpus_per_user < each->max_gpus;
        int cap = per_user ? each->max_gpus_per_user : each->max_gpus;
        if (gpus > cap)
            return error_set(err, "it needs %d GPUs, and account %s has %s: %d", gpus, each->path,
                             per_user ? "max_gpus_per_user" : "max_gpus", cap);
    }
    return true;
}

bool accounts_is_implied(const char *name)
{
    return strcmp(name, OWN_ACCOUNT) == 0 || strcmp(name, REMOVED_ACCOUNT) == 0;
}

int accounts_max_priority(const account_tree *self, account_id payer)
{
    int highest = MAX_PRIORITY;
    for (account_id id = payer; id != NONE; id = self->accounts.items[id].parent)
        highest = min_int(highest, self->accounts.items[id].max_priority);
    return highest;
}

bool accounts_within(const account_tree *self, account_id id, account_id top)
{
    while (id != NONE && id != top)
        id = self->accounts.items[id].parent;
    return id != NONE;
}
