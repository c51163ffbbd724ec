/* The engine's calls, and the order and timing of its cycles. */
#include <event2/event.h>

#include "engines/slurm/control/control.h"
#include "engines/slurm/cycle/state.h"
#include "engines/slurm/translate/new_accounts.h"
#include "engines/slurm/translate/site.h"

/* Between cycles. However long the queue, most of the controller's time is left to others. */
#define DEFAULT_PAUSE (SECOND / 2)
#define PAUSE_WHILE_STARTING (SECOND / 4)
#define MAX_PAUSE (10 * SECOND)
enum { PAUSE_PER_READING = 2 };

static void forget_memos_before(slurm_engine *self, int64_t cycle)
{
    for (job_memo *memo = self->memos, *next = NULL; memo; memo = next) {
        next = memo->hh.next;
        if (memo->cycle >= cycle)
            continue;
        /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it cannot follow uthash's links. */
        HASH_DEL(self->memos, memo);
        slurm_details_free(&memo->details);
        names_free(&memo->nodes);
        free(memo->refusal);
        free(memo->unschedulable);
        free(memo);
    }
}

/* Sets the time of the next cycle. */
static void end_cycle(slurm_engine *self)
{
    close_if_open(&self->writing_lock);
    if (!self->cycle_faulted)
        self->fault = (error){0};
    if (self->reading_seconds > 0) {
        self->last_reading_seconds = self->reading_seconds;
        self->last_own_seconds = stopwatch() - self->cycle_began - self->waiting_seconds;
    }
    duration earned =
        min_i64((duration)(self->reading_seconds * SECOND) * PAUSE_PER_READING, MAX_PAUSE);
    duration pause = self->starts_in_flight ? PAUSE_WHILE_STARTING : max_i64(DEFAULT_PAUSE, earned);
    event_add(self->pause, TIMEVAL_OF(pause));
}

static void remember_answers(slurm_engine *self)
{
    for (int i = 0; i < self->now.sources.count; i++) {
        const snapshot_job *job = &self->now.snapshot.jobs.items[i];
        const job_source *source = &self->now.sources.items[i];
        source->memo->settled = job->settled;
        source->memo->stalled = job->stalled;
        if (!job->unschedulable)
            continue;
        free(source->memo->unschedulable);
        source->memo->unschedulable = memory_copy_string(job->unschedulable);
        source->memo->unschedulable_key = slurm_unschedulable_key(self, source->record);
    }
}

/* A hand-back that begins after this waits for the cycle's writes. */
static void lock_writing(slurm_engine *self)
{
    error err;
    self->writing_lock = slurm_control_lock_writing(self->settings.state_folder, &err);
    if (self->writing_lock == NONE)
        slurm_report_fault(self, &err);
}

static void sync_and_write(slurm_engine *self)
{
    self->reading_seconds = self->waiting_seconds;
    if (!self->syncing)
        return;
    queue_snapshot *snapshot = &self->now.snapshot;
    slurm_replicas_follow(self);
    slurm_snapshot_build(self);
    forget_memos_before(self, self->cycle);
    slurm_objections_forget(self, false);
    self->taken.count = 0;
    if (!self->options.shadow)
        lock_writing(self);
    snapshot->handed_back =
        !self->options.shadow && slurm_control_is_handed_back(self->settings.state_folder);
    snapshot->read_only = self->options.shadow || snapshot->handed_back;
    self->settings.on_snapshot(self->settings.context, snapshot);
    remember_answers(self);
    if (snapshot->answered && !snapshot->read_only && slurm_gate_close(self, true)) {
        slurm_plan_writes(self);
        slurm_replicas_plan(self);
    }
    slurm_write_all(self);
}

static void begin_cycle(evutil_socket_t unused, short flags, void *context)
{
    (void)unused;
    (void)flags;
    slurm_engine *self = context;
    self->cycle++;
    self->cycle_began = stopwatch();
    self->waiting_seconds = self->reading_seconds = 0;
    self->cycle_faulted = self->starts_in_flight = false;
    slurm_read(self);
}

static void describe_accounts(slurm_engine *self, account_tree *tree)
{
    names_free(&self->file_accounts);
    int listed = tree->accounts.count;
    ARRAY_EACH (each, &tree->accounts)
        names_add(&self->file_accounts, each->name);
    self->accounts_fingerprint = slurm_accounts_fingerprint(&self->limits, &self->file_accounts);
    self->follows_accounts = slurm_accounts_are_followed(tree);
    if (self->follows_accounts)
        slurm_accounts_add(tree, &self->limits);
    if (tree->accounts.count > listed) {
        error said;
        error_set(&said, "accounts that the cluster file lacks have their shares from Slurm: %d",
                  tree->accounts.count - listed);
        self->settings.log(said.message);
    }
    slurm_gate_describe(self, tree);
}

bool slurm_describe(engine *base, cluster *site, error *err)
{
    slurm_engine *self = (slurm_engine *)base;
    const slurm_view *view = &self->now;
    if (!slurm_site_fill(site, &view->nodes, &view->setup, self->topology, err))
        return false;
    slurm_replicas_size(site);
    describe_accounts(self, &site->accounts);
    self->site_fingerprint = slurm_site_fingerprint(&view->nodes, &view->setup, self->topology);
    self->gpus.count = self->taken.count = 0;
    for (node_id id = 0; id < site->nodes.count; id++)
        for (int index = 0; index < resources_gpus(&site->nodes.items[id].capacity); index++)
            ARRAY_PUSH(&self->gpus, (gpu_status){id, index, .utilization = NONE});
    return true;
}

const gpu_statuses *slurm_gpus(engine *base)
{
    return &((slurm_engine *)base)->gpus;
}

void slurm_destroy(engine *base)
{
    slurm_engine *self = (slurm_engine *)base;
    slurm_command_destroy(self->command);
    if (self->now.snapshot.answered && !self->now.snapshot.read_only &&
        slurm_control_heartbeat(self->settings.state_folder) != UNSTATED)
        slurm_gate_close(self, false);
    close_if_open(&self->writing_lock);
    event_free(self->pause);
    slurm_replicas_free(self);
    slurm_writes_free(self);
    slurm_view_free(&self->now);
    slurm_view_free(&self->next);
    forget_memos_before(self, INT64_MAX);
    slurm_objections_forget(self, true);
    slurm_limits_free(&self->limits);
    slurm_limits_free(&self->next_limits);
    slurm_settings_free(&self->config);
    slurm_layouts_free(&self->layouts);
    names_free(&self->file_accounts);
    text_free(&self->capped_accounts);
    free(self->topology);
    ARRAY_FREE(&self->gpus);
    ARRAY_FREE(&self->taken);
    free(self);
}

engine *slurm_create(const engine_settings *settings, error *err)
{
    slurm_engine *self = memory_zeroed(1, sizeof *self);
    *self = (slurm_engine){{settings->type},
                           *settings,
                           *(const slurm_options *)settings->options,
                           .after_reading = sync_and_write,
                           .after_cycle = end_cycle,
                           .writing_lock = NONE};
    self->pause = evtimer_new(settings->loop, begin_cycle, self);
    if (!self->pause)
        memory_exhausted();
    begin_cycle(NONE, 0, self);
    while (self->command)
        event_base_loop(settings->loop, EVLOOP_ONCE);
    if (self->now.nodes.count > 0) {
        self->fault = (error){0};
        self->syncing = true;
        event_add(self->pause, TIMEVAL_OF(0));
        return &self->base;
    }
    error_set(err, "cannot read Slurm: %s", self->fault.message);
    slurm_destroy(&self->base);
    return NULL;
}
