#include "daemon/api/shortage.h"

#include "base/notation/quantity.h"

static const struct {
    const char *key, *one, *many;
} resource_names[NEEDS] = {
    [NEED_GPUS] = {"gpus", "GPU", "GPUs"},
    [NEED_CPUS] = {"cpus", "CPU", "CPUs"},
    [NEED_MEMORY] = {"memory", "MiB of memory", "MiB of memory"},
};

/* All zero unless it is resources that the job waits for. */
static job_supply supply_for(const server *self, const live_job *job)
{
    wait_reason reason = job->state == STATE_PENDING ? scheduler_why(self, job->slot) : WAIT_NONE;
    bool lacks = reason == WAIT_BUSY || reason == WAIT_RESERVED;
    return lacks ? core_supply(scheduler_core(self), job->slot) : (job_supply){0};
}

void shortage_describe(const server *self, const live_job *job, json_t *document)
{
    job_supply found = supply_for(self, job);
    json_t *list = json_array();
    for (need_kind kind = 0; kind < NEEDS; kind++)
        if (found.needed[kind] > found.free[kind])
            json_array_append_new(list,
                                  json_pack("{ss sI sI}", "resource", resource_names[kind].key,
                                            "needed", (json_int_t)found.needed[kind], "free",
                                            (json_int_t)found.free[kind]));
    if (json_array_size(list) > 0)
        json_object_set(document, "waits_for", list);
    json_decref(list);
}

void shortage_explain(const server *self, const live_job *job, text *sentences)
{
    job_supply found = supply_for(self, job);
    for (need_kind kind = 0; kind < NEEDS; kind++) {
        int64_t needed = found.needed[kind];
        int64_t unused = found.free[kind];
        if (needed > unused)
            text_printf(sentences, " It needs %s %s, and %s %s free.",
                        number_grouped((double)needed, 0).string,
                        needed == 1 ? resource_names[kind].one : resource_names[kind].many,
                        unused ? number_grouped((double)unused, 0).string : "none",
                        unused > 1 ? "are" : "is");
    }
}

void shortage_name_caps(const server *self, const live_job *job, notes *sentences)
{
    const account *accounts = self->site->accounts.accounts.items;
    if (self->site->limits.max_gpus_per_user != NO_CAP)
        notes_add(sentences, "Each user may hold %s at once.",
                  number_counted(self->site->limits.max_gpus_per_user, "GPU").string);
    for (account_id id = job->batch->account; id != NONE; id = accounts[id].parent) {
        if (accounts[id].max_gpus != NO_CAP)
            notes_add(sentences, "The account %s may hold %s at once.", accounts[id].path,
                      number_counted(accounts[id].max_gpus, "GPU").string);
        if (accounts[id].max_gpus_per_user != NO_CAP)
            notes_add(sentences, "Each user of %s may hold %s at once.", accounts[id].path,
                      number_counted(accounts[id].max_gpus_per_user, "GPU").string);
    }
}
