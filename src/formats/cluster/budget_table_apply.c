/* Lays a table of budgets over a site's accounts.
 *
 * Shares and new accounts go straight into the tree. Domains must come first in a tree, so it is
 * then planted again beneath them. */
#include "formats/cluster/budget_table.h"

#include <math.h>
#include <string.h>

#include "base/arithmetic.h"
#include "base/brief_list.h"
#include "base/notation/time_text.h"
#include "formats/cluster/cluster_yaml.h"
#include "model/budgets.h"

/* The account of jobs that name none, and the domain of accounts that nobody planned for. */
#define NO_NAME "(none)"

typedef struct {
    const budget_table *table;
    const char *file; /* the first of the table's, for messages */
    account_tree *tree;
    account_id first_added; /* the accounts from here on are not the site's own */
    spellings
        names; /* of accounts. Slurm keeps them in lower case, and a spreadsheet seldom does. */
    name_table shares_set;  /* each account and first date for which a row has given a share */
    name_table domains_set; /* each path for which a row has given a domain */
    bool has_shares;        /* the table or the site gives some */
    instant first_date;     /* on which a share of the table begins */
} budget_merge;

/* ---- Accounts. One that is added has a share of NAN until it is given another. ---- */

/* The path with each part trimmed, and spelled as it was first seen. */
static text respelled(budget_merge *self, const char *path)
{
    text whole = {0};
    for (const char *at = path + strspn(path, "/ "); *at; at += strspn(at, "/ ")) {
        size_t length = strcspn(at, "/");
        while (at[length - 1] == ' ')
            length--;
        char *name = memory_copy_text(at, length);
        text_printf(&whole, "%s%s", whole.length ? "/" : "", spellings_settle(&self->names, name));
        free(name);
        at += length;
    }
    return whole;
}

static bool add_path(budget_merge *self, const char *path, account_id *id, error *err)
{
    account_tree *tree = self->tree;
    *id = ROOT_ACCOUNT;
    if (!*path || strlen(path) >= MAX_ACCOUNT_PATH || strstr(path, OWN_ACCOUNT))
        return error_set(err,
                         "\"%.60s\" cannot be an account; give it a name of under %d characters",
                         path, MAX_ACCOUNT_PATH);
    for (const char *name = path; *name; name += *name == '/') {
        size_t length = strcspn(name, "/");
        account_id known = names_find_bytes(&tree->paths, path, (size_t)(name - path) + length);
        if (known == NONE && (tree->accounts.count > MAX_ACCOUNTS ||
                              tree->accounts.items[*id].depth == MAX_ACCOUNT_DEPTH))
            return error_set(err, "there are over %d accounts, or %d levels of them; list fewer",
                             MAX_ACCOUNTS, MAX_ACCOUNT_DEPTH);
        char *own = memory_copy_text(name, length);
        *id = known != NONE ? known : accounts_add(tree, *id, own, NAN);
        free(own);
        name += length;
    }
    return true;
}

static bool find_or_add(budget_merge *self, const char *name, account_id *id, error *err)
{
    text path = respelled(self, name);
    bool ok = accounts_know(self->tree, text_string(&path))
                  ? accounts_find(self->tree, text_string(&path), id, err)
                  : add_path(self, text_string(&path), id, err);
    text_free(&path);
    return ok;
}

static bool set_share(budget_merge *self, const budget_row *row, account_id id, error *err)
{
    const int64_t key[] = {id, row->dates.from};
    if (names_find_bytes(&self->shares_set, key, sizeof key) != NONE)
        return error_set(err,
                         "an earlier row gives \"%.60s\" a share too; remove one, or give each its "
                         "own date in a column \"from\"",
                         row->account);
    names_add_bytes(&self->shares_set, key, sizeof key);
    account *own = &self->tree->accounts.items[id];
    date_range dates = row->dates;
    /* A log often begins a little before the table's first date, and must not find no budgets. */
    if (id >= self->first_added && dates.from == self->first_date)
        dates.from = EVER_SINCE;
    if (dates.from == EVER_SINCE && dates.until == NEVER)
        own->share = row->share;
    else
        ARRAY_PUSH(&own->changes, (dated_share){row->share, dates});
    return true;
}

static bool set_domain(budget_merge *self, const budget_row *row, account_id id, error *err)
{
    account *top = &self->tree->accounts.items[id];
    while (top->depth > 1)
        top = &self->tree->accounts.items[top->parent];
    if (names_find(&self->domains_set, top->path) != NONE &&
        strcmp(top->stated_domain, row->domain) != 0)
        return error_set(err,
                         "an earlier row puts \"%.60s\" in the domain \"%.60s\"; a top-level "
                         "account has one domain, with all that is below it",
                         top->path, top->stated_domain);
    names_add(&self->domains_set, top->path);
    free(top->stated_domain);
    top->stated_domain = memory_copy_string(row->domain);
    return true;
}

/* Paths are added first, so that a row may name an account by its ending wherever it stands. */
static bool add_rows(budget_merge *self, error *err)
{
    account_id id = NONE;
    ARRAY_EACH (row, &self->table->rows)
        if (strchr(row->account, '/') && !find_or_add(self, row->account, &id, err))
            return error_locate(err, row->where);
    ARRAY_EACH (row, &self->table->rows)
        if (!find_or_add(self, row->account, &id, err) ||
            (*row->domain && !set_domain(self, row, id, err)) ||
            (!isnan(row->share) && !set_share(self, row, id, err)))
            return error_locate(err, row->where);
    return true;
}

/* Where nothing lists accounts, each domain of the target is one, as in a cluster file. */
static bool add_domains_as_accounts(budget_merge *self, error *err)
{
    const domain_shares *target = &self->table->target;
    for (name_id domain = 0; domain < target->shares.count; domain++) {
        const char *name = names_get(&target->names, domain);
        account_id id = NONE;
        if (!find_or_add(self, name, &id, err))
            return error_locate(err, (place){.file = target->source});
        self->tree->accounts.items[id].stated_domain = memory_copy_string(name);
    }
    return true;
}

static bool add_payers(budget_merge *self, const workload *history, const workload_job *jobs,
                       int count, bool with_cpu_jobs, error *err)
{
    account_tree *tree = self->tree;
    for (const workload_job *job = jobs; job && job < jobs + count; job++) {
        const char *name =
            job->account == NONE ? NO_NAME : names_get(&history->accounts, job->account);
        account_id id = NONE;
        if ((job->spec->gpus > 0 || with_cpu_jobs) && !accounts_know(tree, name) &&
            !add_path(self, name, &id, err))
            return error_locate(err, (place){history->source, job->line, "account"});
    }
    return true;
}

static bool add_unplanned(budget_merge *self, const workload *history, bool with_cpu_jobs,
                          error *err)
{
    account_tree *tree = self->tree;
    if (tree->default_account != NONE)
        return true;
    bool ok =
        add_payers(self, history, history->jobs.items, history->jobs.count, with_cpu_jobs, err) &&
        add_payers(self, history, history->unstarted.items, history->unstarted.count, with_cpu_jobs,
                   err);
    tree->default_account = names_find(&tree->paths, NO_NAME);
    return ok;
}

/* A misspelled name makes an account of its own, which takes a part of the cluster. */
static void note_unused(const budget_merge *self, const workload *history, notes *remarks)
{
    const account_tree *tree = self->tree;
    bool *used = memory_zeroed((size_t)tree->accounts.count, sizeof *used);
    for (name_id payer = 0; payer < names_count(&history->accounts); payer++) {
        const char *name = names_get(&history->accounts, payer);
        account_id id = NONE;
        if (accounts_know(tree, name) && accounts_find(tree, name, &id, &(error){0}))
            used[id] = true;
    }
    brief_list unused = {0};
    for (account_id id = self->first_added; id < tree->accounts.count; id++)
        if (!used[id] && tree->accounts.items[id].first_child == NONE)
            brief_list_add(&unused, tree->accounts.items[id].path);
    if (unused.count > 0)
        notes_add(remarks, "%s lists %s, which no job names; check the spelling", self->file,
                  brief_list_finish(&unused));
    brief_list_free(&unused);
    free(used);
}

/* ---- Shares that no row gives ---- */

static instant next_change_below(const account *all, const account *parent, instant after)
{
    instant next = NEVER;
    for (account_id id = parent->first_child; id != NONE; id = all[id].next_sibling)
        ARRAY_EACH (each, &all[id].changes)
            next = min_i64(next, date_range_next_edge(each->dates, after));
    return next;
}

/* Its share is at all times the sum of its children's. */
static void sum_children(account *all, account *parent)
{
    for (instant from = EVER_SINCE; from != NEVER; from = next_change_below(all, parent, from)) {
        double sum = 0;
        for (account_id id = parent->first_child; id != NONE; id = all[id].next_sibling)
            sum += budgets_share_at(&all[id], from);
        if (from == EVER_SINCE)
            parent->share = sum;
        else
            ARRAY_PUSH(&parent->changes, (dated_share){sum, {.from = from, .until = NEVER}});
    }
}

/* The accounts from `first_unplanned` on are only in the log. */
static void fill_shares(const budget_merge *self, account_id first_unplanned, notes *remarks)
{
    account *all = self->tree->accounts.items;
    bool has_targets = self->table->target.source || self->tree->domains > 0;
    brief_list without = {0};
    for (account_id id = self->tree->accounts.count - 1; id >= self->first_added; id--) {
        account *each = &all[id];
        if (!isnan(each->share))
            continue;
        bool unshared = self->has_shares || (has_targets && id >= first_unplanned);
        each->share = unshared ? 0 : 1;
        if (each->changes.count == 0 && each->first_child != NONE)
            sum_children(all, each);
        else if (each->changes.count == 0 && unshared)
            brief_list_add(&without, each->path);
    }
    if (without.count > 0)
        notes_add(remarks, "%s gives no share to %s, so nothing is budgeted or owed there",
                  self->file, brief_list_finish(&without));
    if (!self->has_shares)
        notes_add(remarks, "%s gives no shares, so its accounts have equal ones", self->file);
    brief_list_free(&without);
}

/* Shares are relative, which someone who writes percentages may not expect. */
static void note_percentages(const budget_merge *self, notes *remarks)
{
    static const double ROUNDING = 0.5;
    const account_tree *tree = self->tree;
    for (instant from = EVER_SINCE; from != NEVER; from = budgets_next_change(tree, from)) {
        double sum = 0;
        ARRAY_EACH (each, &tree->accounts)
            sum += each->depth == 1 ? budgets_share_at(each, from) : 0;
        if (sum > 0 && fabs(sum - 100) > ROUNDING) {
            notes_add(remarks,
                      "%s: the top-level shares sum to %g%%%s%.10s, so they are scaled to 100%%",
                      self->file, sum, from == EVER_SINCE ? "" : " from ",
                      from == EVER_SINCE ? "" : date_label(from).string);
            return;
        }
    }
}

static bool has_any_share(const account *own)
{
    ARRAY_EACH (each, &own->changes)
        if (each->share > 0)
            return true;
    return own->share > 0;
}

static bool check_shares(const budget_merge *self, error *err)
{
    place file = {.file = self->file};
    if (budgets_count_changes(self->tree) > MAX_SHARE_CHANGES)
        return error_at(err, file, "there are over %d dated shares; list fewer", MAX_SHARE_CHANGES);
    ARRAY_EACH (each, &self->tree->accounts)
        if (each->depth == 1 && has_any_share(each))
            return true;
    return error_at(err, file, "every share is zero; give some top-level account a share above 0");
}

/* ---- Domains ---- */

static const char *domain_of(const account *top, const domain_shares *target)
{
    const char *name = top->stated_domain ? top->stated_domain : top->name;
    bool is_outside = target->source && names_find(&target->names, name) == NONE;
    return is_outside && !has_any_share(top) ? NO_NAME : name;
}

/* Fills the empty `tree` with the target's domains, if they are those of the old tree's accounts.
 */
static bool plant_domains(const account_tree *old, const domain_shares *target, account_tree *tree,
                          error *err)
{
    name_table named = {0};
    bool has_others = false;
    ARRAY_EACH (each, &old->accounts) {
        const char *name = each->depth == 1 ? domain_of(each, target) : NULL;
        if (name && strcmp(name, NO_NAME) == 0 && names_find(&target->names, name) == NONE)
            has_others = true;
        else if (name)
            names_add(&named, name);
    }
    bool ok = domains_match(target, &named, "the accounts", err) ||
              error_set(err, "%s, with a table of account,domain", err->message);
    names_free(&named);
    for (name_id id = 0; id < target->shares.count; id++)
        accounts_add_domain(tree, names_get(&target->names, id), target->shares.items[id]);
    if (has_others)
        accounts_add_domain(tree, NO_NAME, 0);
    return ok;
}

/* Moves an account, with all that is stated of it, into a tree that already has its parent. */
static void move_account(account_tree *old, account_id id, const domain_shares *target,
                         account_tree *tree)
{
    account *from = &old->accounts.items[id];
    account_id parent = ROOT_ACCOUNT;
    name_id domain = NONE;
    if (from->depth > 1) {
        parent = from->parent - old->domains + tree->domains;
        domain = tree->accounts.items[parent].domain;
    } else {
        domain = names_add(&tree->domain_names, domain_of(from, target));
        parent = tree->domains > 0 ? FIRST_DOMAIN + domain : ROOT_ACCOUNT;
    }
    accounts_add(tree, parent, from->name, from->share);
    account *to = ARRAY_LAST(&tree->accounts);
    account blank = *to;
    *to = *from;
    to->name = blank.name;
    to->path = blank.path;
    to->parent = parent;
    to->first_child = to->last_child = to->next_sibling = NONE;
    to->domain = domain;
    *from = blank;
}

static account_id moved_id(const account_tree *old, const account_tree *tree, account_id id)
{
    return id < FIRST_DOMAIN ? id : id - old->domains + tree->domains;
}

static bool replant(cluster *site, const domain_shares *target, error *err)
{
    account_tree *old = &site->accounts;
    account_tree tree;
    accounts_init(&tree);
    if (target->source && !plant_domains(old, target, &tree, err)) {
        accounts_free(&tree);
        return false;
    }
    for (account_id id = FIRST_DOMAIN + old->domains; id < old->accounts.count; id++)
        move_account(old, id, target, &tree);
    ARRAY_EACH (each, &site->services)
        each->account = moved_id(old, &tree, each->account);
    tree.default_account = moved_id(old, &tree, old->default_account);
    tree.target_window =
        old->target_window || !tree.domains ? old->target_window : DEFAULT_TARGET_WINDOW;
    tree.configured = true;
    accounts_settle(&tree);
    accounts_free(old);
    *old = tree;
    return true;
}

/* The table's targets, or else those that the site has. */
static bool replant_under_targets(cluster *site, const budget_table *table, error *err)
{
    const account_tree *tree = &site->accounts;
    if (table->target.source || tree->domains == 0)
        return replant(site, &table->target, err);
    domain_shares own = {.source = memory_copy_string("the cluster's targets")};
    for (account_id id = FIRST_DOMAIN; accounts_is_domain(tree, id); id++) {
        names_add(&own.names, tree->accounts.items[id].name);
        ARRAY_PUSH(&own.shares, tree->accounts.items[id].target);
    }
    bool ok = replant(site, &own, err);
    domain_shares_free(&own);
    return ok;
}

/* ---- The whole ---- */

static budget_merge begin_merge(const budget_table *table, const workload *history,
                                account_tree *tree)
{
    budget_merge self = {table,
                         table->rows.count > 0 ? table->rows.items[0].where.file
                                               : table->target.source,
                         tree,
                         tree->accounts.count,
                         .has_shares = tree->configured,
                         .first_date = NEVER};
    ARRAY_EACH (row, &table->rows)
        if (!isnan(row->share)) {
            self.has_shares = true;
            self.first_date = min_i64(self.first_date, row->dates.from);
        }
    ARRAY_EACH (each, &tree->accounts)
        if (each->depth > 0)
            spellings_learn(&self.names, each->name);
    for (name_id id = 0; id < names_count(&history->accounts); id++)
        spellings_learn(&self.names, names_get(&history->accounts, id));
    return self;
}

bool budget_table_apply(const budget_table *self, const workload *history, cluster *site,
                        notes *remarks, error *err)
{
    if (self->rows.count == 0 && !self->target.source)
        return true;
    account_tree *tree = &site->accounts;
    budget_merge merge = begin_merge(self, history, tree);
    bool ok = self->rows.count > 0 || tree->configured ? add_rows(&merge, err)
                                                       : add_domains_as_accounts(&merge, err);
    account_id first_unplanned = tree->accounts.count;
    if (ok)
        note_unused(&merge, history, remarks);
    ok = ok && add_unplanned(&merge, history, site->states_cpus, err);
    if (ok)
        fill_shares(&merge, first_unplanned, remarks);
    ok = ok && check_shares(&merge, err);
    if (ok && self->in_percent)
        note_percentages(&merge, remarks);
    ok = ok && replant_under_targets(site, self, err);
    spellings_free(&merge.names);
    names_free(&merge.shares_set);
    names_free(&merge.domains_set);
    return ok;
}
