/* Such use is charged in arrears, a few minutes at a time. Each slice is stored as a run that has
 * ended and is no job's, so budgets and reports count it like any other, and no daemon has to adopt
 * it. Only a GPU that no run holds is charged, so that no GPU is paid for twice. */
#include "daemon/site/outside_use.h"

#include <inttypes.h>
#include <pwd.h>
#include <string.h>

#include "base/system.h"
#include "daemon/access/permissions.h"
#include "daemon/jobs/admission.h"
#include "daemon/jobs/live_job.h"
#include "daemon/loop/commits.h"
#include "daemon/runs/run_places.h"

#define SLICE (5 * MINUTE)

/* Who is using one GPU, and has not yet paid since a time. */
typedef struct {
    gpu_span gpu;
    uid_t user;
    char *account; /* a path; NULL if nobody can be charged */
    double gpus;   /* below 1 for a part */
    int64_t weight;
    duration since; /* from the boot, which a setting of the clock does not move */
} debt;

struct outside_use {
    name_table logged; /* the lines for the processes that were there at the last look */
    ARRAY(debt) debts;
    alarm_clock *slice_alarm;
};

static void log_process(const server *self, const gpu_status *gpu, const foreign_process *process,
                        name_table *present)
{
    text key = text_formatted("%s %d", gpu->uuid, (int)process->pid);
    bool known = names_find(present, key.characters) != NONE ||
                 names_find(&self->outside_use->logged, key.characters) != NONE;
    names_add(present, key.characters);
    text_free(&key);
    if (known)
        return;
    if (process->job)
        server_log(self, "job %" PRId64 " has process %d on GPU %d, which it was not given",
                   process->job, (int)process->pid, gpu->index);
    else
        server_log(self, "%s has process %d on GPU %d, outside mete",
                   process->user == UNKNOWN_USER ? "someone" : person_find(process->user, 0).name,
                   (int)process->pid, gpu->index);
}

static bool has_one_owner(const gpu_status *gpu)
{
    ARRAY_EACH (each, &gpu->foreign)
        if (!each->certain || each->user != gpu->foreign.items->user ||
            each->job != gpu->foreign.items->job)
            return false;
    return gpu->foreign.count > 0;
}

/* The account of its job, or else the one that a job of its user's would go to; or NULL. */
static const char *find_payer(server *self, const foreign_process *process)
{
    const live_job *job = live_job_find(self, process->job);
    if (job)
        return job->batch->account_path;
    const struct passwd *entry = getpwuid(process->user);
    if (!entry)
        return NULL;
    person who = person_find(entry->pw_uid, entry->pw_gid);
    admission_result result = {0};
    account_id payer = admission_choose_account(self, &who, "", &result, &(error){0});
    notes_free(&result.warnings);
    return payer == NONE ? NULL : self->site->accounts.accounts.items[payer].path;
}

static void charge(server *self, debt *owed)
{
    duration length = time_since_boot() - owed->since;
    owed->since += length;
    person who = person_find(owed->user, 0);
    text where = text_formatted("%s:%d", names_get(&self->site->node_names, owed->gpu.node),
                                owed->gpu.first);
    stored_run row = {
        .id = live_runs_take_id(self),
        .user = who.name,
        .account = owed->account,
        .placement = where.characters,
        .gpus = owed->gpus,
        .weight = owed->weight,
        .waiting_since = self->clock.now - length,
        .start = self->clock.now - length,
        .end = self->clock.now,
        .stop_asked = NEVER,
        .outcome = "outside",
        .exit_code = NONE,
        .signal = NONE,
    };
    store_put_run(self->records, &row);
    commit_soon(self);
    text_free(&where);
    account_id payer = permissions_recall_account(&self->site->accounts, owed->account, who.name);
    past_usage usage = {payer, owed->weight, false, row.start, row.end};
    if (payer != NONE)
        scheduler_tell(self, &(event){EVENT_USAGE, .usage = usage}, NULL);
}

/* Makes a GPU's debt that of whoever is on it now, after charging anyone who has left. */
static void follow(server *self, const gpu_status *gpu, debt *owed)
{
    bool chargeable = gpu->blocked && !gpu->fault && has_one_owner(gpu);
    const char *payer = chargeable ? find_payer(self, gpu->foreign.items) : NULL;
    if (payer && owed->account && owed->user == gpu->foreign.items->user &&
        strcmp(payer, owed->account) == 0)
        return;
    char *kept = memory_copy_string(payer);
    if (owed->account)
        charge(self, owed);
    free(owed->account);
    *owed = (debt){.account = kept};
    if (!payer)
        return;
    const node *host = &self->site->nodes.items[gpu->node];
    int bank = node_bank_of(host, gpu->index);
    *owed = (debt){{gpu->node, gpu->index, 1},
                   gpu->foreign.items->user,
                   kept,
                   1.0 / max_int(host->gpu_ways[bank], 1),
                   host->gpu_weight[bank],
                   time_since_boot()};
    alarm_ring_by(self->outside_use->slice_alarm, self->clock.now + SLICE);
}

void outside_use_review(server *self)
{
    struct outside_use *module = self->outside_use;
    if (!module || !self->driver.runs_here)
        return;
    const gpu_statuses *gpus = engine_gpus(self->executor);
    ARRAY_PAD(&module->debts, gpus->count, (debt){0});
    name_table present = {0};
    for (int i = 0; i < module->debts.count; i++) {
        const gpu_status *gpu = i < gpus->count ? &gpus->items[i] : &(gpu_status){0};
        ARRAY_EACH (process, &gpu->foreign)
            log_process(self, gpu, process, &present);
        follow(self, gpu, &module->debts.items[i]);
    }
    names_free(&module->logged);
    module->logged = present;
}

void outside_use_charge(server *self)
{
    ARRAY_EACH (owed, &self->outside_use->debts)
        if (owed->account) {
            charge(self, owed);
            alarm_ring_by(self->outside_use->slice_alarm, self->clock.now + SLICE);
        }
}

static void on_slice_over(void *context)
{
    outside_use_charge(context);
}

struct outside_use *outside_use_create(server *daemon)
{
    struct outside_use *self = memory_zeroed(1, sizeof *self);
    self->slice_alarm = alarm_create(daemon->loop, &daemon->clock, on_slice_over, daemon);
    return self;
}

void outside_use_destroy(struct outside_use *self)
{
    alarm_destroy(self->slice_alarm);
    ARRAY_EACH (owed, &self->debts)
        free(owed->account);
    ARRAY_FREE(&self->debts);
    names_free(&self->logged);
    free(self);
}
