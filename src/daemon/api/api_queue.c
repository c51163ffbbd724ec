/* GET /v1/queue: one page of the jobs that wait, run or have ended, as a person looks for them. An
 * array is one row, and those that wait come in the order in which they are expected to start. */
#include "base/arithmetic.h"
#include "base/notation/quantity.h"
#include "daemon/api/state.h"
#include "daemon/api/why.h"
#include "daemon/jobs/live_job.h"
#include "daemon/loop/scheduler.h"
#include "formats/io/json_values.h"

/* The forecast costs a pass for about every start, so it goes no further down the queue. */
enum { MAX_PLACES = 1000, UNPLACED = INT_MAX };

typedef enum { LIST_WAITING, LIST_RUNNING, LIST_ENDED, LISTS } list_kind;

/* A job, or the tasks of an array, for which the first to start speaks. */
typedef struct {
    const live_job *job;
    int jobs;
    int place;
    instant start;
} queue_row;

typedef struct {
    server *daemon;
    list_kind kind;
    job_filter which;
    page_request page;

    ARRAY(queue_row) rows;
    name_table row_keys;
    int jobs;             /* in all the rows */
    name_table placed;    /* the ids of the jobs that have a place, in that order */
    int rows_to_place;    /* that the core has, and that have no place yet */
    json_t *ended;        /* the rows of the store, newest first */
    int64_t ended_passed; /* how many of them have been visited */
} queue_listing;

static bool read_id(const http_request *request, const char *key, int64_t *id, error *err)
{
    const char *value = http_query(request, key);
    return !value || integer_parse(value, 1, INT64_MAX, id, err) ||
           error_locate(err, (place){.field = key});
}

static bool read_query(queue_listing *self, const http_request *request, error *err)
{
    static const char *const names[LISTS] = {"waiting", "running", "ended"};
    int list = LIST_WAITING;
    if (!api_read_list(request, names, LISTS, &list, err))
        return false;
    self->kind = (list_kind)list;
    if (!read_id(request, "id", &self->which.id, err) ||
        !read_id(request, "array", &self->which.array_id, err))
        return false;
    self->which.user = http_query(request, "user");
    self->which.search = http_query(request, "search");
    self->which.one_per_array = !self->which.array_id && !self->which.id;
    return api_read_account(self->daemon, request, &self->which.account, err) &&
           api_read_page(request, &self->page, err);
}

/* ---- Jobs that wait or run ---- */

static bool is_wanted(const queue_listing *self, const live_job *job)
{
    if (self->kind == LIST_WAITING ? job->state != STATE_PENDING : !job->run)
        return false;
    stored_job row = live_job_row(self->daemon, job);
    return job_filter_passes(self->which, &row, job_asked(job)->name);
}

static int64_t row_key(const queue_listing *self, const live_job *job)
{
    return self->which.one_per_array && job->batch->array_id ? job->batch->array_id : job->id;
}

static void gather_rows(queue_listing *self)
{
    for (const live_job *job = live_jobs_first(self->daemon); job; job = job->hh.next) {
        if (!is_wanted(self, job))
            continue;
        int64_t key = row_key(self, job);
        name_id id = names_add_bytes(&self->row_keys, &key, sizeof key);
        ARRAY_PAD(&self->rows, id + 1, (queue_row){job, .place = UNPLACED, .start = NEVER});
        queue_row *row = &self->rows.items[id];
        if (row->job->slot == NONE && job->slot != NONE)
            row->job = job;
        row->jobs++;
        self->jobs++;
    }
}

static bool note_start(void *context, job_id slot, instant at)
{
    queue_listing *self = context;
    const live_job *job = scheduler_slot_holder(self->daemon, slot);
    if (!job || job->state != STATE_PENDING)
        return true;
    int rank = 1 + names_add_bytes(&self->placed, &job->id, sizeof job->id);
    int64_t key = row_key(self, job);
    name_id id = is_wanted(self, job) ? names_find_bytes(&self->row_keys, &key, sizeof key) : NONE;
    if (id != NONE && self->rows.items[id].place == UNPLACED) {
        self->rows.items[id] = (queue_row){job, self->rows.items[id].jobs, rank, at};
        self->rows_to_place--;
    }
    return self->rows_to_place > 0 && rank < MAX_PLACES;
}

/* Rows get their places in order, so the forecast can stop at the end of the page. */
static void place_rows(queue_listing *self)
{
    ARRAY_EACH (row, &self->rows)
        self->rows_to_place += row->job->slot != NONE;
    self->rows_to_place = min_int(self->rows_to_place, page_end(self->page));
    if (self->rows_to_place > 0)
        core_forecast_starts(scheduler_core(self->daemon), self->daemon->clock.now, note_start,
                             self);
}

/* After those with a place come those that are free to run, and within each the oldest. */
static int compare_waiting(const void *left, const void *right)
{
    const queue_row *a = left;
    const queue_row *b = right;
    if (a->place != b->place)
        return compare_i64(a->place, b->place);
    int barred = (a->job->slot == NONE) - (b->job->slot == NONE);
    return barred ? barred : compare_i64(a->job->id, b->job->id);
}

static int compare_newest_first(const void *left, const void *right)
{
    return compare_i64(((const queue_row *)right)->job->id, ((const queue_row *)left)->job->id);
}

/* Takes over both documents. */
static json_t *row_document(json_t *job, json_t *why, queue_row row)
{
    json_t *document = json_pack("{so sO si so so}", "job", job, "explanation",
                                 json_object_get(why, "explanation"), "jobs", row.jobs, "place",
                                 row.place == UNPLACED ? json_null() : json_integer(row.place),
                                 "expected_start", json_of_seconds(row.start));
    json_decref(why);
    return document;
}

static json_t *list_live(queue_listing *self)
{
    gather_rows(self);
    if (self->kind == LIST_WAITING)
        place_rows(self);
    ARRAY_SORT(&self->rows, self->kind == LIST_WAITING ? compare_waiting : compare_newest_first);
    json_t *rows = json_array();
    for (int i = self->page.offset; i < min_int(self->rows.count, page_end(self->page)); i++) {
        queue_row row = self->rows.items[i];
        json_array_append_new(rows,
                              row_document(job_document_live(self->daemon, row.job, &(caller){0}),
                                           why_brief(self->daemon, row.job), row));
    }
    return json_pack("{so sb si}", "rows", rows, "more", self->rows.count > page_end(self->page),
                     "jobs", self->jobs);
}

/* ---- Jobs that have ended ---- */

static bool add_ended(void *context, const stored_job *job)
{
    queue_listing *self = context;
    if (self->ended_passed++ < self->page.offset || self->ended_passed > page_end(self->page))
        return true;
    json_t *document = job_document_stored(self->daemon, job, &(caller){0});
    queue_row row = {.jobs = 1, .place = UNPLACED, .start = NEVER};
    json_t *tasks = self->which.one_per_array && job->array_id
                        ? job_document_tasks(self->daemon, job->array_id)
                        : NULL;
    if (tasks) {
        row.jobs = 0;
        for (live_state state = STATE_COMPLETED; state < JOB_STATES; state++)
            row.jobs += (int)field_integer(tasks, state_name(state));
        json_object_set_new(document, "tasks", tasks);
    }
    json_array_append_new(self->ended,
                          row_document(document, why_document_stored(job, &(caller){0}), row));
    return true;
}

/* They are not counted, which would read them all. */
static json_t *list_ended(queue_listing *self, error *err)
{
    self->ended = json_array();
    self->which.latest_first = true;
    self->which.newest = page_end(self->page) + 1;
    if (store_each_job(self->daemon->records, self->which, add_ended, self, err))
        return json_pack("{so sb sn}", "rows", self->ended, "more",
                         self->ended_passed > page_end(self->page), "jobs");
    json_decref(self->ended);
    return NULL;
}

void api_queue(http_request *request, void *context)
{
    queue_listing self = {.daemon = server_wake(context)};
    error err;
    if (!read_query(&self, request, &err)) {
        http_reply_error(request, STATUS_BAD_REQUEST, "%s", err.message);
        return;
    }
    json_t *document = self.kind == LIST_ENDED ? list_ended(&self, &err) : list_live(&self);
    ARRAY_FREE(&self.rows);
    names_free(&self.row_keys);
    names_free(&self.placed);
    if (document)
        http_reply_json(request, STATUS_OK, document);
    else
        http_reply_error(request, STATUS_INTERNAL_ERROR, "%s", err.message);
}
