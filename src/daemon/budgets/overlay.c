#include "daemon/budgets/overlay.h"

#include <string.h>

#include "base/arithmetic.h"
#include "base/brief_list.h"
#include "base/plural.h"
#include "base/text.h"
#include "formats/cluster/account_json.h"
#include "formats/io/json_values.h"
#include "model/budgets.h"

static json_t *file_values(const account *stated)
{
    json_t *values = account_settings_to_json(stated);
    json_object_set_new(values, "share", json_real(stated->share));
    return values;
}

json_t *overlay_entry(json_t *overlay, const account_tree *tree, account_id id)
{
    const account *which = &tree->accounts.items[id];
    const json_t *known = json_object_get(overlay, which->path);
    if (!known || field_flag(known, "dormant"))
        json_object_set_new(overlay, which->path,
                            json_pack("{s[] s{} so sb}", "changes", "settings", "file",
                                      file_values(which), "flat", !tree->configured));
    return json_object_get(overlay, which->path);
}

static account_id add_to_tree(account_tree *tree, account_id parent, const char *name)
{
    account_id id = accounts_add(tree, parent, name, 0);
    if (parent == ROOT_ACCOUNT)
        tree->accounts.items[id].domain = names_add(&tree->domain_names, name);
    return id;
}

account_id overlay_add_account(json_t *overlay, account_tree *tree, account_id parent,
                               const char *name)
{
    account_id id = add_to_tree(tree, parent, name);
    json_object_set_new(overlay_entry(overlay, tree, id), "added", json_true());
    return id;
}

void overlay_set_share(json_t *entry, account *which, dated_share change)
{
    json_array_append_new(json_object_get(entry, "changes"), dated_share_to_json(change));
    ARRAY_PUSH(&which->changes, change);
}

void overlay_set_settings(json_t *entry, account *which, json_t *settings)
{
    json_object_update(json_object_get(entry, "settings"), settings);
    account_settings_change(which, json_object_get(entry, "settings"));
}

static void push_changes(const json_t *entry, account *onto)
{
    JSON_EACH (item, json_object_get(entry, "changes")) {
        dated_share change;
        if (dated_share_from_json(item, &change, &(error){0}))
            ARRAY_PUSH(&onto->changes, change);
    }
}

static json_t *select_changes(const json_t *entry, instant now, bool begun)
{
    json_t *chosen = json_array();
    JSON_EACH (item, json_object_get(entry, "changes"))
        if ((field_time(item, "from") <= now) == begun)
            json_array_append_new(chosen, json_deep_copy(item));
    return chosen;
}

json_t *overlay_planned(const json_t *entry, instant now)
{
    return select_changes(entry, now, false);
}

void overlay_cancel_planned(json_t *entry, account *which, instant now)
{
    /* The entry's changes are the last of the account's, unless a dry run has folded them. */
    int own = (int)json_array_size(json_object_get(entry, "changes"));
    which->changes.count = max_int(which->changes.count - own, 0);
    json_object_set_new(entry, "changes", select_changes(entry, now, true));
    push_changes(entry, which);
}

/* ---- Reading the file again ---- */

typedef struct {
    account_tree *tree;
    store *records;
    instant now;
    notes *remarks;
    brief_list differing;
} merge;

static json_t *value_or_null(const json_t *object, const char *key)
{
    json_t *value = json_object_get(object, key);
    return value ? value : json_null();
}

/* Takes over `was`. */
static void report_override(merge *self, const account *which, const char *key, json_t *value,
                            json_t *was)
{
    stored_budget_change line = {self->now,
                                 .action = "override",
                                 which->path,
                                 "the cluster file was edited",
                                 json_pack("{sO}", key, value),
                                 json_pack("{so}", key, was)};
    store_add_budget_change(self->records, &line);
    json_decref(line.change);
    json_decref(line.was);
    notes_add(self->remarks,
              "%s: the cluster file has a new %s, which replaces the one from `mete budget`",
              which->path, key);
}

static void merge_settings(merge *self, json_t *entry, const account *which, const json_t *file)
{
    json_t *settings = json_object_get(entry, "settings");
    const char *key = NULL;
    json_t *value = NULL;
    void *next = NULL;
    json_object_foreach_safe(settings, next, key, value)
    {
        json_t *stated = value_or_null(file, key);
        bool agrees = json_equal(stated, value);
        bool edited = !json_equal(stated, value_or_null(json_object_get(entry, "file"), key));
        if (edited && !agrees)
            report_override(self, which, key, stated, json_incref(value));
        if (edited || agrees)
            json_object_del(settings, key);
    }
}

/* Ends the changes that have begun. Those that are planned are for other dates, and stand. */
static void end_changes(json_t *entry, instant now)
{
    json_t *kept = json_array();
    JSON_EACH (item, json_object_get(entry, "changes")) {
        dated_share change;
        if (!dated_share_from_json(item, &change, &(error){0}))
            continue;
        if (change.dates.from <= now)
            change.dates.until = min_i64(change.dates.until, now - now % SECOND);
        if (change.dates.from < change.dates.until)
            json_array_append_new(kept, dated_share_to_json(change));
    }
    json_object_set_new(entry, "changes", kept);
}

static void merge_shares(merge *self, json_t *entry, account *which)
{
    int stated_changes = which->changes.count;
    double stated = budgets_share_at(which, self->now);
    json_t *alone = account_shares_to_json(which, self->now);
    push_changes(entry, which);
    double overlaid = budgets_share_at(which, self->now);
    json_t *together = account_shares_to_json(which, self->now);
    which->changes.count = stated_changes;

    /* The file has all that the entry had, as after `mete budget export`. */
    if (json_equal(alone, together)) {
        json_object_set_new(entry, "changes", json_array());
    } else if (which->share != field_number(json_object_get(entry, "file"), "share")) {
        end_changes(entry, self->now);
        json_t *value = json_real(stated);
        if (stated != overlaid)
            report_override(self, which, "share", value, json_real(overlaid));
        json_decref(value);
    }
    json_decref(alone);
    json_decref(together);
    push_changes(entry, which);
}

/* The account of an entry, which is added to the tree if it is the overlay's own; or NONE. */
static account_id place_entry(account_tree *tree, const char *path, json_t *entry)
{
    account_id id = names_find(&tree->paths, path);
    if (!tree->configured)
        return field_flag(entry, "flat") && accounts_resolve(tree, path, &id, &(error){0}) ? id
                                                                                           : NONE;
    if (id != NONE) {
        json_object_del(entry, "added");
        json_object_del(entry, "flat");
        return id;
    }
    const char *slash = strrchr(path, '/');
    account_id parent = tree->domains > 0 ? NONE : ROOT_ACCOUNT;
    if (slash)
        parent = names_find_bytes(&tree->paths, path, (size_t)(slash - path));
    return field_flag(entry, "added") && parent != NONE
               ? add_to_tree(tree, parent, slash ? slash + 1 : path)
               : NONE;
}

static bool still_matters(const json_t *entry, instant now)
{
    bool matters =
        field_flag(entry, "added") || json_object_size(json_object_get(entry, "settings")) > 0;
    JSON_EACH (item, json_object_get(entry, "changes"))
        matters = matters || !field_known(item, "until") || field_time(item, "until") > now;
    return matters;
}

/* The entry is kept, so that a slip in the file loses nothing. */
static void put_to_sleep(merge *self, const char *path, json_t *entry)
{
    if (!field_flag(entry, "dormant") && still_matters(entry, self->now))
        notes_add(
            self->remarks,
            "%s has no place among the cluster file's accounts, so what `mete budget` set for "
            "it has no effect until it has one again",
            path);
    json_object_set_new(entry, "dormant", json_true());
}

static void merge_entry(merge *self, const char *path, json_t *entry)
{
    account_id id = place_entry(self->tree, path, entry);
    if (id == NONE) {
        put_to_sleep(self, path, entry);
        return;
    }
    account *which = &self->tree->accounts.items[id];
    json_t *file = file_values(which);
    merge_settings(self, entry, which, file);
    merge_shares(self, entry, which);
    account_settings_change(which, json_object_get(entry, "settings"));
    json_object_set_new(entry, "file", file);
    json_object_del(entry, "dormant");
    if (still_matters(entry, self->now))
        brief_list_add(&self->differing, path);
}

void overlay_apply(json_t *overlay, account_tree *tree, store *records, instant now, notes *remarks)
{
    merge self = {tree, records, now, .remarks = remarks};
    const char *path = NULL;
    json_t *entry = NULL;
    json_object_foreach(overlay, path, entry) merge_entry(&self, path, entry);
    if (self.differing.count > 0)
        notes_add(remarks,
                  "what `mete budget` set for %d account%s (%s) stands, though it is not in the "
                  "cluster file; `mete budget export` writes a file with both",
                  self.differing.count, plural(self.differing.count),
                  brief_list_finish(&self.differing));
    brief_list_free(&self.differing);
}
