#include "daemon/access/permissions.h"

#include <grp.h>
#include <pwd.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"

person person_find(uid_t uid, gid_t gid)
{
    person found = {.uid = uid, .gid = gid};
    const struct passwd *entry = getpwuid(uid);
    if (entry)
        snprintf(found.name, sizeof found.name, "%s", entry->pw_name);
    else
        snprintf(found.name, sizeof found.name, "%u", (unsigned)uid);
    text_make_printable(found.name);
    return found;
}

static bool is_member(const person *self, const char *group_name)
{
    const struct group *entry = getgrnam(group_name);
    if (!entry)
        return false;
    gid_t wanted = entry->gr_gid;
    const struct passwd *user = getpwuid(self->uid);
    if (wanted == self->gid || !user)
        return wanted == self->gid;
    /* A directory service need not list a group's members, but always knows a user's groups. */
    gid_t primary = user->pw_gid;
    int count = 0;
    getgrouplist(self->name, primary, &(gid_t){0}, &count);
    gid_t *groups = memory_zeroed((size_t)count, sizeof *groups);
    bool listed = getgrouplist(self->name, primary, groups, &count) >= 0;
    bool member = false;
    for (int i = 0; listed && i < count; i++)
        member |= groups[i] == wanted;
    free(groups);
    return member;
}

bool person_administers(const person *self, const char *admin_group)
{
    return self->uid == 0 || self->uid == geteuid() ||
           (admin_group && is_member(self, admin_group));
}

bool caller_owns(const caller *self, uid_t owner)
{
    return self->known && (self->administrator || self->who.uid == owner);
}

bool group_check(const char *name, error *err)
{
    return getgrnam(name) ||
           error_set(err, "there is no group \"%.80s\"; name one that `getent group` lists", name);
}

static bool lists(const account *which, const person *who)
{
    ARRAY_EACH (user, &which->users)
        if (strcmp(*user, who->name) == 0)
            return true;
    ARRAY_EACH (group, &which->groups)
        if (is_member(who, *group))
            return true;
    return false;
}

bool permissions_manages(const account_tree *tree, account_id id, const caller *asker)
{
    for (; id != NONE && asker->known; id = tree->accounts.items[id].parent)
        ARRAY_EACH (name, &tree->accounts.items[id].managers)
            if (**name == '@' ? is_member(&asker->who, *name + 1)
                              : strcmp(*name, asker->who.name) == 0)
                return true;
    return asker->administrator;
}

name_table permissions_managed_paths(const account_tree *tree, const person *who)
{
    name_table paths = {0};
    const caller asker = {.known = true, .who = *who};
    for (account_id id = 0; id < tree->accounts.count; id++)
        if (permissions_manages(tree, id, &asker))
            names_add(&paths, tree->accounts.items[id].path);
    return paths;
}

static bool is_closed(const account_tree *tree, account_id id)
{
    while (id != NONE && !tree->accounts.items[id].closed)
        id = tree->accounts.items[id].parent;
    return id != NONE;
}

bool permissions_may_use(const account_tree *tree, account_id id, account_claim claim)
{
    if (is_closed(tree, id))
        return false;
    for (; id != NONE && !claim.administrator; id = tree->accounts.items[id].parent) {
        const account *each = &tree->accounts.items[id];
        if (each->restricted)
            return lists(each, claim.who);
    }
    return true;
}

/* The only account that the person may use, not counting those above it. */
static bool find_open_account(const account_tree *tree, account_claim claim, const char **path,
                              error *err)
{
    account_id found = NONE;
    for (account_id id = tree->accounts.count - 1; id >= FIRST_DOMAIN + tree->domains; id--) {
        const account *each = &tree->accounts.items[id];
        if (accounts_is_implied(each->name) || accounts_within(tree, found, id) ||
            !permissions_may_use(tree, id, claim))
            continue;
        if (found != NONE)
            return error_set(err,
                             "the job names no account, and %s may use several, such as %s and %s; "
                             "choose one with --account",
                             claim.who->name, each->path, *path);
        found = id;
        *path = each->path;
    }
    return found != NONE ||
           error_set(err,
                     "no account is open to %s; ask an administrator to add you to the users or "
                     "groups of one",
                     claim.who->name);
}

/* For a job that names none: the default account; or else the only one that is the person's, or
 * that is open to them. */
static bool find_default_account(const account_tree *tree, account_claim claim, const char **path,
                                 error *err)
{
    if (tree->default_account != NONE && permissions_may_use(tree, tree->default_account, claim)) {
        *path = tree->accounts.items[tree->default_account].path;
        return true;
    }
    *path = NULL;
    ARRAY_EACH (each, &tree->accounts) {
        if (each->closed || (!lists(each, claim.who) && strcmp(each->name, claim.who->name) != 0))
            continue;
        if (*path)
            return error_set(err, "%s belongs to both %s and %s; choose one with --account",
                             claim.who->name, *path, each->path);
        *path = each->path;
    }
    return *path || find_open_account(tree, claim, path, err);
}

bool permissions_choose_account(account_tree *tree, account_claim claim, account_id *leaf,
                                bool *forbidden, notes *warnings, error *err)
{
    const char *name = claim.asked;
    if (!tree->configured) {
        if (*name && strcmp(name, claim.who->name) != 0)
            notes_add(warnings, "no accounts are configured, so the job is charged to %s, not %s",
                      claim.who->name, name);
        return accounts_resolve(tree, claim.who->name, leaf, err);
    }
    if (!*name && !find_default_account(tree, claim, &name, err))
        return false;
    account_id named = tree->default_account;
    bool known = accounts_know(tree, name);
    if ((known || named == NONE) && !accounts_find(tree, name, &named, err))
        return false;
    const char *path = tree->accounts.items[named].path;
    if (!permissions_may_use(tree, named, claim)) {
        *forbidden = true;
        if (is_closed(tree, named))
            return error_set(err, "the account %s has been removed; choose another with --account",
                             path);
        return error_set(err,
                         "%s may not use the account %s; choose another with --account, or ask an "
                         "administrator to add you to its users or groups",
                         claim.who->name, path);
    }
    if (!known)
        notes_add(warnings, "there is no account \"%.80s\", so the job is charged to %s", name,
                  path);
    return accounts_resolve(tree, path, leaf, err);
}

char *account_path_as_named(const char *path)
{
    const char *last = strrchr(path, '/');
    bool own = last && strcmp(last + 1, OWN_ACCOUNT) == 0;
    return memory_copy_text(path, own ? (size_t)(last - path) : strlen(path));
}

account_id permissions_recall_account(account_tree *tree, const char *path, const char *user)
{
    char *name = account_path_as_named(tree->configured ? path : user);
    account_id leaf = NONE;
    error unused;
    bool found = accounts_resolve(tree, name, &leaf, &unused);
    free(name);
    return found ? leaf : NONE;
}

account_id permissions_removed_account(account_tree *tree)
{
    account_id leaf = names_find(&tree->paths, REMOVED_ACCOUNT);
    if (leaf != NONE)
        return leaf;
    /* Where there are domains, every account is under one. */
    leaf = accounts_add(tree, tree->domains > 0 ? FIRST_DOMAIN : ROOT_ACCOUNT, REMOVED_ACCOUNT, 0);
    tree->accounts.items[leaf].restricted = true;
    accounts_settle(tree);
    return leaf;
}
