/* Asks the filter about each job, and reports on all of them in a few lines. */
#include "replay/screening.h"

#include "base/brief_list.h"
#include "base/notation/quantity.h"
#include "filter/filter.h"

/* The first few refusals are explained, and the rest are listed. */
enum { MAX_EXPLAINED = 5 };

/* Each stop may have cost a second, and a history may have a million jobs. */
enum { MAX_STOPS = 100 };

typedef struct {
    filter *script;
    workload *history;
    notes *remarks;
    name_table messages; /* what the script has said about jobs that it accepted */
    brief_list named;    /* refused jobs, after those that were explained */
    int stops;
} screening;

static void remark_on(screening *self, const workload_job *job, const char *remark)
{
    notes_add(self->remarks, "%s:%ld: job %s: %s", self->history->source, job->line, job->id,
              remark);
}

static void report_new_messages(screening *self, const workload_job *job, const notes *said)
{
    ARRAY_EACH (line, said) {
        int known = names_count(&self->messages);
        if (known < MAX_EXPLAINED && names_add(&self->messages, *line) == known)
            remark_on(self, job, *line);
    }
}

static bool accepts(screening *self, const workload_job *job, error *why)
{
    job_spec spec = workload_full_spec(self->history, job);
    filter_question asked = {.user = names_get(&self->history->users, job->user), .spec = &spec};
    notes said = {0};
    filter_verdict verdict = filter_judge(self->script, &asked, &said, why);
    report_new_messages(self, job, &said);
    notes_free(&said);
    if (verdict == FILTER_ACCEPTED)
        return true;
    self->stops += verdict == FILTER_STOPPED;
    int64_t count = ++self->history->skipped[SKIP_FILTERED];
    if (count <= MAX_EXPLAINED)
        remark_on(self, job, why->message);
    else
        brief_list_add(&self->named, job->id);
    return false;
}

static void keep_those_accepted(screening *self)
{
    workload *history = self->history;
    int kept = 0;
    for (int i = 0; i < history->jobs.count && self->stops < MAX_STOPS; i++) {
        error why;
        if (accepts(self, &history->jobs.items[i], &why))
            history->jobs.items[kept++] = history->jobs.items[i];
    }
    history->jobs.count = kept;
    if (self->named.count > 0)
        notes_add(self->remarks, "the submit filter refuses %s more: %s",
                  number_grouped(self->named.count, 0).string, brief_list_finish(&self->named));
}

bool screen_workload(const cluster *site, workload *history, notes *remarks, error *err)
{
    if (!site->submit_filter.source)
        return true;
    screening self = {filter_create(&site->submit_filter, err), history, .remarks = remarks};
    if (!self.script)
        return false;
    keep_those_accepted(&self);
    filter_destroy(self.script);
    names_free(&self.messages);
    brief_list_free(&self.named);
    place where = {.file = site->submit_filter.name};
    if (self.stops == MAX_STOPS)
        return error_at(err, where, "it had to be stopped for %d jobs; mend it", MAX_STOPS);
    return history->jobs.count > 0 ||
           error_at(err, where,
                    "it refuses every job; change it, or take submit_filter out of the cluster "
                    "file");
}
