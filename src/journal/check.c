/* The checker: rebuilds each recorded site and core, repeats its events, and compares answers. */
#include <string.h>

#include "formats/io/json_values.h"
#include "journal/journal.h"
#include "journal/records.h"
#include "journal/site.h"

typedef struct {
    cluster *site;
    shape_table *shapes;
    core *core;
    instant now;
    journal_tally *tally;
    error *err;
    bool failed;
} checker;

static void forget_core(checker *self)
{
    core_destroy(self->core);
    shapes_destroy(self->shapes);
    cluster_destroy(self->site);
    self->core = NULL;
    self->shapes = NULL;
    self->site = NULL;
}

static bool begin_site(checker *self, const json_t *content)
{
    forget_core(self);
    if (!field_is(content, "release", journal_release)) {
        self->tally->skipped++;
        return true;
    }
    self->site = journal_site_from_json(content, self->err);
    return self->site != NULL;
}

static bool begin_core(checker *self, const json_t *content)
{
    for (policy rules = 0; !self->core && rules < POLICIES; rules++) {
        if (field_is(content, "policy", policy_name(rules))) {
            self->shapes = shapes_create(self->site);
            self->core = core_create(self->site, rules, self->now);
            self->tally->cores++;
            return true;
        }
    }
    return error_set(self->err, "it does not name the policy of a new core");
}

static bool within(int index, int count)
{
    return index >= 0 && index < count;
}

/* The core trusts its driver, so a record that was altered must not reach it. */
static bool fits_site(const recorded_event *read, const cluster *site)
{
    const event *what = &read->what;
    ARRAY_EACH (part, &read->where)
        if (!within(part->node, site->nodes.count))
            return false;
    return (what->kind != EVENT_NODE_CHANGED || within(what->node, site->nodes.count)) &&
           (what->kind != EVENT_DEMAND_CHANGED ||
            within(what->demand.service, site->services.count)) &&
           ((what->kind != EVENT_FORECAST && what->kind != EVENT_SURGE) ||
            within(what->service, site->services.count)) &&
           (!what->request.is_replica || within(what->request.service, site->services.count)) &&
           within(what->request.account, site->accounts.accounts.count) &&
           within(what->share.account, site->accounts.accounts.count) &&
           within(what->usage.account, site->accounts.accounts.count);
}

static shape_request needs_of(const recorded_event *read, const cluster *site)
{
    const job_request *request = &read->what.request;
    if (request->is_replica)
        return shapes_replica_request(&site->services.items[request->service]);
    job_terms terms = {.account = request->account,
                       .time_limit = request->time_limit,
                       .min_runtime = request->min_runtime};
    return shapes_job_request(site, &read->asked, &terms);
}

static bool repeat_event(checker *self, recorded_event *read)
{
    if (!fits_site(read, self->site))
        return error_set(self->err, "it names a node, an account or a service that the site lacks");
    if (journal_has_request(read->what.kind)) {
        shape_request needs = needs_of(read, self->site);
        read->what.request.shape = shapes_intern(self->shapes, &needs, self->err);
        if (!read->what.request.shape)
            return false;
    }
    run_id answer = core_apply(self->core, &read->what, self->now);
    self->tally->events++;
    return answer == read->answer ||
           error_set(self->err, "the recorded core answered run %lld, and a fresh one run %lld",
                     (long long)read->answer, (long long)answer);
}

static bool check_event(checker *self, const char *kind, const json_t *content)
{
    recorded_event read;
    bool same = journal_event_from_json(kind, content, &read)
                    ? repeat_event(self, &read)
                    : error_set(self->err, "this mete knows no such kind of event");
    recorded_event_free(&read);
    return same;
}

static bool check_pass(checker *self, const json_t *recorded)
{
    const pass_result *result = core_pass(self->core, self->now);
    self->tally->passes++;
    self->tally->decisions += result->decisions.count;
    json_t *fresh = journal_pass_to_json(result);
    bool same = json_equal(fresh, recorded);
    if (!same) {
        char *texts[] = {json_dumps(recorded, JSON_COMPACT), json_dumps(fresh, JSON_COMPACT)};
        error_set(self->err, "the recorded core decided %.400s, and a fresh one %.400s",
                  texts[0] ? texts[0] : "nothing", texts[1]);
        free(texts[0]);
        free(texts[1]);
    }
    json_decref(fresh);
    return same;
}

static bool check_record(checker *self, instant at, const char *kind, const json_t *content)
{
    bool backwards = at < self->now;
    self->now = at;
    if (strcmp(kind, "site") == 0)
        return begin_site(self, content);
    if (!self->site) {
        self->tally->skipped++;
        return true;
    }
    if (backwards)
        return error_set(self->err, "it is earlier than the one before");
    if (strcmp(kind, "account") == 0)
        return journal_account_from_json(content, &self->site->accounts, self->err);
    if (!self->core || strcmp(kind, "core") == 0)
        return begin_core(self, content);
    return strcmp(kind, "pass") == 0 ? check_pass(self, content) : check_event(self, kind, content);
}

static bool visit_record(void *context, int64_t number, instant at, const char *kind,
                         json_t *content)
{
    checker *self = context;
    kind = kind ? kind : "";
    self->failed = !check_record(self, at, kind, content);
    if (self->failed)
        error_set(self->err, "record %lld (%s): %s", (long long)number, kind, self->err->message);
    return !self->failed;
}

bool journal_check(store *records, journal_tally *tally, error *err)
{
    *tally = (journal_tally){0};
    checker self = {.tally = tally, .err = err};
    bool read = store_each_event(records, visit_record, &self, err);
    forget_core(&self);
    return read && !self.failed;
}
