/* Keeps the GPUs' holders, and compares them with what NVML sees. */
#include "engines/local/gpu_board.h"

#include <stdio.h>

#include "engines/local/machine.h"
#include "engines/local/processes.h"
#include "engines/local/system.h"
#include "methods/gpu_picker.h"

/* A burst of starts shares one reading. */
#define FRESH_ENOUGH_TO_CHOOSE ((duration)100)

void gpu_board_init(gpu_board *self, int declared)
{
    *self = (gpu_board){.count = declared};
    if (declared == NONE)
        self->hardware = nvml_create(&self->why_none);
    if (self->hardware)
        self->count = nvml_count(self->hardware);
}

static void resize(gpu_board *self, int count)
{
    for (; self->statuses.count > count; self->statuses.count--)
        ARRAY_FREE(&ARRAY_LAST(&self->statuses)->foreign);
    for (int gpu = self->statuses.count; gpu < count; gpu++) {
        gpu_status status = {.index = gpu, .utilization = NONE};
        if (self->hardware)
            snprintf(status.uuid, sizeof status.uuid, "%s",
                     nvml_describe(self->hardware, gpu)->uuid);
        ARRAY_PUSH(&self->statuses, status);
    }
    /* Holders never shrink: a GPU may leave the site and return while a run is on it. */
    while (self->holders.count < count)
        ARRAY_PUSH(&self->holders, (gpu_holder){0});
}

void gpu_board_free(gpu_board *self)
{
    resize(self, 0);
    ARRAY_FREE(&self->statuses);
    ARRAY_FREE(&self->holders);
    nvml_destroy(self->hardware);
}

bool gpu_board_describe(gpu_board *self, cluster *site, error *err)
{
    if (site->nodes.count == 0 && self->count == NONE)
        return error_set(err, "found no GPUs: %s; mend that, or declare them with --gpus N",
                         self->why_none.message);
    if (site->nodes.count == 0 && !machine_add_to(site, self->count, self->hardware, err))
        return false;
    if (site->nodes.count > 1)
        return error_set(err,
                         "the cluster file has %d nodes, but the local engine runs jobs on this "
                         "machine alone; describe one node",
                         site->nodes.count);
    if (self->count != NONE && site->gpus > self->count)
        return error_set(err, "the cluster file has %d GPUs, but %s %d; make them agree",
                         site->gpus, self->hardware ? "this machine has" : "--gpus declares",
                         self->count);
    resize(self, site->gpus);
    return true;
}

static void update_blocked(gpu_board *self, int gpu)
{
    gpu_status *status = &self->statuses.items[gpu];
    bool blocked = status->foreign.count > 0 && !self->holders.items[gpu].run;
    self->changed |= blocked != status->blocked;
    status->blocked = blocked;
}

static void find_foreigners(gpu_status *status, gpu_holder holder, const int_array *pids)
{
    status->foreign.count = 0;
    ARRAY_EACH (pid, pids) {
        if (holder.supervisor && process_descends_from(*pid, holder.supervisor))
            continue;
        /* NVML gives the host's ids, which a container cannot look up. On a held GPU such a
         * process, like one that has just ended, is most likely the holder's. */
        foreign_process found = {*pid, UNKNOWN_USER};
        if (process_user(*pid, &found.user) || !holder.run)
            ARRAY_PUSH(&status->foreign, found);
    }
}

void gpu_board_refresh(gpu_board *self, duration age)
{
    if (!self->hardware || time_since_boot() - self->read_at < age)
        return;
    int_array pids = {0};
    ARRAY_EACH (status, &self->statuses) {
        status->utilization = nvml_utilization(self->hardware, status->index);
        /* With no reading, whoever was there is taken to be there still. */
        if (nvml_processes(self->hardware, status->index, &pids))
            find_foreigners(status, self->holders.items[status->index], &pids);
        update_blocked(self, status->index);
    }
    ARRAY_FREE(&pids);
    self->read_at = time_since_boot();
}

static bool is_available(const gpu_board *self, int gpu)
{
    return gpu < self->statuses.count && !self->holders.items[gpu].run &&
           !self->statuses.items[gpu].blocked;
}

static bool has_room(const gpu_board *self, const node *host, const resources *wanted)
{
    for (int bank = 0, gpu = 0; bank < NODE_BANKS; bank++) {
        int available = 0;
        for (int i = 0; i < host->capacity.gpus[bank]; i++)
            available += is_available(self, gpu++);
        if (available < wanted->gpus[bank])
            return false;
    }
    return true;
}

bool gpu_board_choose(gpu_board *self, const cluster *site, const placement *where, engine_run *run,
                      error *err)
{
    const portion *part = &where->items[0];
    if (resources_gpus(&part->amount) > 0)
        gpu_board_refresh(self, FRESH_ENOUGH_TO_CHOOSE);
    if (!has_room(self, &site->nodes.items[0], &part->amount))
        return error_set(err, "its GPUs are in use by processes that mete did not start");
    gpu_picker picker;
    gpu_picker_init(&picker, site);
    for (int gpu = 0; gpu < site->gpus; gpu++)
        gpu_picker_mark(&picker, (gpu_span){0, gpu, 1}, !is_available(self, gpu));
    gpu_picker_take(&picker, part, &run->gpus);
    gpu_picker_free(&picker);
    gpu_board_hold(self, run, 0);
    return true;
}

void gpu_board_hold(gpu_board *self, const engine_run *run, pid_t supervisor)
{
    ARRAY_EACH (span, &run->gpus)
        for (int gpu = span->first; span->first != NONE && gpu < span->first + span->count; gpu++) {
            while (self->holders.count <= gpu)
                ARRAY_PUSH(&self->holders, (gpu_holder){0});
            self->holders.items[gpu] = (gpu_holder){run->id, supervisor};
        }
}

void gpu_board_release(gpu_board *self, int64_t run)
{
    ARRAY_EACH (holder, &self->holders)
        if (holder->run == run)
            *holder = (gpu_holder){0};
    for (int gpu = 0; gpu < self->statuses.count; gpu++)
        update_blocked(self, gpu);
}

void gpu_board_uuids(const gpu_board *self, int64_t run, text *out)
{
    int listed = 0;
    ARRAY_EACH (status, &self->statuses)
        if (self->hardware && self->holders.items[status->index].run == run)
            text_printf(out, "%s%s", listed++ ? "," : "", status->uuid);
}
