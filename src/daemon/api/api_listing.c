/* GET /v1/jobs. Each job's document becomes text at once, which takes a tenth of the memory. */
#include <string.h>

#include "base/arithmetic.h"
#include "daemon/api/state.h"
#include "daemon/jobs/live_job.h"

/* Each task of an array repeats its command, so a small submission could fill the memory. Past this
 * much text, jobs are described without what only their owners see. */
enum { MAX_DETAILED_BYTES = 64 << 20 };

typedef struct {
    int64_t id;
    char *text;
} listing_entry;

typedef struct {
    server *daemon;
    caller reader;
    job_filter which;
    bool with_ended;
    int limit;
    ARRAY(listing_entry) entries;
    size_t bytes;
} listing;

static bool read_query(listing *self, const http_request *request, error *err)
{
    const char *state = http_query(request, "state");
    self->limit = INT_MAX;
    if (!api_read_flag(request, "all", &self->with_ended, err) ||
        !api_read_count(request, "limit", 1, INT_MAX, &self->limit, err))
        return false;
    if (state && state_named(state) == JOB_STATES)
        return error_set(err,
                         "state: there is no state \"%.40s\"; write pending, running, stopping, "
                         "completed, failed, cancelled, timeout, preempted or lost",
                         state);
    self->with_ended |= state && state_is_final(state_named(state));
    self->which =
        (job_filter){.ended = true,
                     .user = http_query(request, "user"),
                     .state = state,
                     .newest = http_query(request, "limit") ? self->limit : MAX_ENDED_JOBS};
    return api_read_account(self->daemon, request, &self->which.account, err);
}

static bool is_wanted(const listing *self, const live_job *job)
{
    stored_job row = live_job_row(self->daemon, job);
    return (self->with_ended || !state_is_final(job->state)) &&
           job_filter_passes(self->which, &row, job_asked(job)->name);
}

static void add_entry(listing *self, int64_t id, json_t *document)
{
    char *written = json_dumps(document, JSON_COMPACT | JSON_REAL_PRECISION(15));
    if (!written)
        memory_exhausted();
    ARRAY_PUSH(&self->entries, (listing_entry){id, written});
    self->bytes += strlen(written);
    if (self->bytes > MAX_DETAILED_BYTES)
        self->reader = (caller){0};
    json_decref(document);
}

static int compare_jobs(const void *left, const void *right)
{
    return compare_i64((*(const live_job *const *)left)->id, (*(const live_job *const *)right)->id);
}

static void add_live_jobs(listing *self)
{
    ARRAY(const live_job *) wanted = {0};
    for (const live_job *job = live_jobs_first(self->daemon); job; job = job->hh.next)
        if (is_wanted(self, job))
            ARRAY_PUSH(&wanted, job);
    ARRAY_SORT(&wanted, compare_jobs);
    for (int i = max_int(0, wanted.count - self->limit); i < wanted.count; i++)
        add_entry(self, wanted.items[i]->id,
                  job_document_live(self->daemon, wanted.items[i], &self->reader));
    ARRAY_FREE(&wanted);
}

static bool add_stored_job(void *context, const stored_job *row)
{
    listing *self = context;
    if (!live_job_find(self->daemon, row->id))
        add_entry(self, row->id, job_document_stored(self->daemon, row, &self->reader));
    return true;
}

static int compare_entries(const void *left, const void *right)
{
    return compare_i64(((const listing_entry *)left)->id, ((const listing_entry *)right)->id);
}

static void reply(listing *self, http_request *request)
{
    ARRAY_SORT(&self->entries, compare_entries);
    text body = {0};
    text_append_char(&body, '[');
    int first = max_int(0, self->entries.count - self->limit);
    for (int i = first; i < self->entries.count; i++) {
        text_append(&body, i > first ? "," : "");
        text_append(&body, self->entries.items[i].text);
    }
    text_append(&body, "]\n");
    http_reply_bytes(request, STATUS_OK, "application/json", text_string(&body), body.length);
    text_free(&body);
}

void api_list(http_request *request, void *context)
{
    listing self = {.daemon = server_wake(context)};
    self.reader = caller_of(self.daemon, request);
    error err;
    if (!read_query(&self, request, &err)) {
        http_reply_error(request, STATUS_BAD_REQUEST, "%s", err.message);
        return;
    }
    add_live_jobs(&self);
    if (!self.with_ended ||
        store_each_job(self.daemon->records, self.which, add_stored_job, &self, &err))
        reply(&self, request);
    else
        http_reply_error(request, STATUS_INTERNAL_ERROR, "%s", err.message);
    ARRAY_EACH (each, &self.entries)
        free(each->text);
    ARRAY_FREE(&self.entries);
}
