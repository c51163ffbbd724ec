#include "replay/admission.h"

#include "base/brief_list.h"
#include "base/notation/quantity.h"

/* The first few refusals are explained, and the rest are listed. */
enum { MAX_EXPLAINED = 5 };

static bool find_shapes(admission *self, const experiment *setting, int index, job_shapes *found,
                        error *err)
{
    const workload_job *job = &setting->history->jobs.items[index];
    const job_terms *terms = &setting->terms.items[index];
    shape_request budgeted = shapes_job_request(setting->site, job->spec, terms);
    shape_request plain = budgeted;
    plain.uses_headroom = true;
    found->plain = found->budgeted = shapes_intern(self->table, &plain, err);
    if (!found->plain ||
        !cluster_allows_job(setting->site, terms->account, found->plain->gpus, err))
        return false;
    if (setting->site->debug.gpus > 0)
        found->budgeted = shapes_intern(self->table, &budgeted, err);
    return true;
}

static void refuse(workload *history, const workload_job *job, const error *why, brief_list *others,
                   notes *remarks)
{
    int64_t count = ++history->skipped[SKIP_NEVER_FITS];
    if (count <= MAX_EXPLAINED)
        notes_add(remarks, "%s:%ld: job %s can never fit, and is left out: %s", history->source,
                  job->line, job->id, why->message);
    else
        brief_list_add(others, job->id);
}

static void keep_those_that_fit(admission *self, experiment *setting, notes *remarks)
{
    workload *history = setting->history;
    brief_list others = {0};
    ARRAY_RESERVE(&self->shapes, history->jobs.count);
    for (int index = 0; index < history->jobs.count; index++) {
        job_shapes found;
        error why;
        if (!find_shapes(self, setting, index, &found, &why)) {
            refuse(history, &history->jobs.items[index], &why, &others, remarks);
            continue;
        }
        history->jobs.items[self->shapes.count] = history->jobs.items[index];
        setting->terms.items[self->shapes.count] = setting->terms.items[index];
        ARRAY_PUSH(&self->shapes, found);
    }
    history->jobs.count = setting->terms.count = self->shapes.count;
    if (others.count > 0)
        notes_add(remarks, "%s more can never fit: %s", number_grouped(others.count, 0).string,
                  brief_list_finish(&others));
    brief_list_free(&others);
}

static bool admit_services(admission *self, const cluster *site, error *err)
{
    ARRAY_EACH (each, &site->services) {
        shape_request request = shapes_replica_request(each);
        const shape *replica = shapes_intern(self->table, &request, err);
        if (!replica)
            return error_set(err, "service %s: a replica can never fit: %s", each->name,
                             err->message);
        ARRAY_PUSH(&self->replica_shapes, replica);
    }
    return true;
}

bool admission_make(admission *self, experiment *setting, notes *remarks, error *err)
{
    *self = (admission){.table = shapes_create(setting->site)};
    keep_those_that_fit(self, setting, remarks);
    const workload *history = setting->history;
    if (history->jobs.count == 0)
        return error_at(err, (place){.file = history->source},
                        "no job can ever fit on this cluster; describe a cluster that can hold "
                        "them, or use --gpus N for a flat pool");
    ARRAY_RESERVE(&self->arrivals, history->jobs.count);
    for (int index = 0; index < history->jobs.count; index++) {
        const workload_job *job = &history->jobs.items[index];
        ARRAY_PUSH(&self->arrivals, (keyed){workload_ready_time(job), .item = index});
        if (workload_ready_time(job) > job->submit)
            ARRAY_PUSH(&self->notices, (keyed){job->submit, .item = index});
    }
    keyed_sort(&self->arrivals);
    keyed_sort(&self->notices);
    return admit_services(self, setting->site, err);
}

void admission_mark(experiment *setting)
{
    admission self = {.table = shapes_create(setting->site)};
    for (int index = 0; index < setting->terms.count; index++) {
        job_shapes found;
        error why;
        setting->history->jobs.items[index].left_out =
            !find_shapes(&self, setting, index, &found, &why);
    }
    admission_free(&self);
}

void admission_free(admission *self)
{
    shapes_destroy(self->table);
    ARRAY_FREE(&self->shapes);
    ARRAY_FREE(&self->replica_shapes);
    ARRAY_FREE(&self->arrivals);
    ARRAY_FREE(&self->notices);
}
