/* The recorder: passes each event and pass on to the core, and writes it down with the answer. */
#include "journal/journal.h"

#include <assert.h>

#include "journal/records.h"
#include "journal/site.h"

const char journal_release[] = METE_VERSION;

struct journal {
    store *records;
    const cluster *site;
    core *core;
    account_id next_account; /* the first that has not been recorded */
};

/* Takes over `content`. */
static void record(journal *self, instant now, const char *kind, json_t *content)
{
    store_add_event(self->records, now, kind, content);
    json_decref(content);
}

static void record_new_accounts(journal *self, instant now)
{
    const account_tree *tree = &self->site->accounts;
    for (; self->next_account < tree->accounts.count; self->next_account++)
        record(self, now, "account",
               journal_account_to_json(&tree->accounts.items[self->next_account]));
}

journal *journal_create(store *records, const cluster *site, policy rules, instant now)
{
    journal *self = memory_zeroed(1, sizeof *self);
    *self = (journal){records, site, core_create(site, rules, now), ROOT_ACCOUNT + 1};
    /* The first accounts come before the core, so that a fresh one is made on the same tree. */
    json_t *opening = journal_site_to_json(site);
    json_object_set_new(opening, "release", json_string(journal_release));
    record(self, now, "site", opening);
    record_new_accounts(self, now);
    record(self, now, "core", json_pack("{s:s}", "policy", policy_name(rules)));
    return self;
}

void journal_destroy(journal *self)
{
    if (!self)
        return;
    core_destroy(self->core);
    free(self);
}

core *journal_core(const journal *self)
{
    return self->core;
}

run_id journal_apply(journal *self, const event *what, const job_spec *asked, instant now)
{
    assert(!journal_has_request(what->kind) || asked || what->request.is_replica);
    record_new_accounts(self, now);
    run_id answer = core_apply(self->core, what, now);
    record(self, now, journal_event_name(what->kind), journal_event_to_json(what, asked, answer));
    return answer;
}

const pass_result *journal_pass(journal *self, instant now)
{
    record_new_accounts(self, now);
    const pass_result *result = core_pass(self->core, now);
    record(self, now, "pass", journal_pass_to_json(result));
    return result;
}
