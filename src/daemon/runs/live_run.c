/* The life of a run:
 *
 *            begin          commit             REPORT_STARTED          stop
 *     chosen ----> stored --------> launched ----------------> confirmed ----> stopping
 *                    |                 |        ^                  |              |
 *                    |                 |     adopted               |              |
 *                    | a failed        |                           |              |
 *                    | commit or       +------- REPORT_ENDED ------+--------------+
 *                    | launch          v
 *                    +-------------> ended --------> forgotten
 *                                            commit
 *
 * Nothing is asked of the engine until the store has what led to it: a run is launched only once it
 * is durable, and forgotten only once its end is. So whenever the daemon dies, the next one finds a
 * row for every process, adopts it, and is told by the engine whether it still runs. A stop is the
 * exception. It is sent even if the commit fails, since limits and cancellations must still take
 * effect.
 *
 * The core has its own record of each run, which the steps here keep in agreement. It alone knows
 * what a run is charged, and the stored weight is a copy of its answer.
 *
 * An engine with a queue of its own reports on jobs' runs by snapshots instead. For those, sync/
 * takes the steps from "launched" to "ended". */
#include "daemon/runs/live_run.h"

#include <string.h>

#include "base/arithmetic.h"
#include "daemon/loop/commits.h"
#include "daemon/runs/run_places.h"
#include "formats/io/json_values.h"

struct live_runs {
    live_run *by_id;
    int64_t last_id;
};

static const char *const cause_names[STOP_CAUSES] = {
    [STOP_TIMEOUT] = "timeout", [STOP_PREEMPT] = "preempt", [STOP_CANCEL] = "cancel",
    [STOP_RESIZE] = "resize",   [STOP_REQUEUE] = "requeue", [STOP_IDLE] = "idle"};

const char *stop_cause_name(stop_cause cause)
{
    return cause_names[cause];
}

/* ---- The table ---- */

struct live_runs *live_runs_create(void)
{
    return memory_zeroed(1, sizeof(struct live_runs));
}

/* Not every id that was taken is stored, since an engine may fail to choose GPUs for it. */
int64_t live_runs_take_id(server *self)
{
    self->runs->last_id = max_i64(self->runs->last_id, store_last_run_id(self->records)) + 1;
    return self->runs->last_id;
}

static live_run *add(server *self, const run_owner_ops *ops, void *owner, int64_t job, int64_t id)
{
    live_run *run = memory_zeroed(1, sizeof *run);
    *run = (live_run){id,
                      ops,
                      owner,
                      job,
                      json_array(),
                      .start = self->clock.now,
                      .stop_asked = NEVER,
                      .slot = NONE,
                      .last_busy = NEVER,
                      .daemon = self};
    HASH_ADD(hh, self->runs->by_id, id, sizeof run->id, run);
    return run;
}

static void remove_run(struct live_runs *self, live_run *run)
{
    HASH_DEL(self->by_id, run);
    alarm_destroy(run->limit_alarm);
    alarm_destroy(run->warning_alarm);
    json_decref(run->parts);
    free(run->attach);
    free(run->stopped_by);
    free(run->signalled_by);
    free(run);
}

void live_runs_destroy(struct live_runs *self)
{
    while (self->by_id)
        remove_run(self, self->by_id);
    free(self);
}

static instant shifted(time_shift shift, instant when)
{
    return shift.in_boot && when != NEVER ? when + shift.by : time_shifted(shift, when);
}

void live_runs_shift(server *self, time_shift shift)
{
    for (live_run *run = self->runs->by_id; run; run = run->hh.next) {
        run->start = shifted(shift, run->start);
        run->stop_asked = shifted(shift, run->stop_asked);
        run->last_busy = shifted(shift, run->last_busy);
    }
}

live_run *live_runs_first(const server *self)
{
    return self->runs->by_id;
}

live_run *live_run_find(const server *self, int64_t id)
{
    live_run *found = NULL;
    HASH_FIND(hh, self->runs->by_id, &id, sizeof id, found);
    return found;
}

run_usage live_run_usage(const server *self, const live_run *run)
{
    run_usage usage = run->usage;
    if (self->launcher->peak_memory)
        usage.peak_memory_mib = self->launcher->peak_memory(self->executor, run->id);
    return usage;
}

/* ---- The store ---- */

/* `exited` is NULL unless it has ended with a status. */
static void put_row(server *self, const live_run *run, instant end, const char *ending,
                    const run_end *exited)
{
    char *where = parts_text(run->parts);
    stored_run row = {
        .id = run->id,
        .job = run->job,
        .placement = where,
        .gpus = run->gpu_amount,
        .weight = run->uncharged ? 0 : run->weight,
        .waiting_since = run->start,
        .start = run->start,
        .end = end,
        .stop_asked = run->stop_asked,
        .stop_cause = cause_names[run->cause],
        .outcome = ending,
        .exit_code = exited ? exited->exit_code : NONE,
        .signal = exited && exited->signal ? exited->signal : NONE,
        .details =
            json_pack("{sO sI sb}", "parts", run->parts, "surplus_weight",
                      (json_int_t)run->surplus_weight, WEIGHED_BY_CORE, run->weighed_by_core),
    };
    if (run->stopped_by)
        json_object_set_new(row.details, STOPPED_BY, json_of_text(run->stopped_by));
    run_usage_store(&run->usage, row.details);
    run->ops->fill_row(run, &row);
    store_put_run(self->records, &row);
    json_decref(row.details);
    free(where);
}

void live_run_save(server *self, const live_run *run)
{
    put_row(self, run, NEVER, NULL, NULL);
}

/* ---- The core ---- */

/* Copies the core's charge, if it has one for the run. Returns whether that changed anything. */
static bool weigh(const server *self, live_run *run)
{
    run_terms terms;
    if (run->uncharged || !scheduler_core(self) ||
        !core_run_terms(scheduler_core(self), run->in_core, &terms))
        return false;
    bool changed = !run->weighed_by_core || run->weight != terms.weight ||
                   run->surplus_weight != terms.surplus_weight;
    run->weight = terms.weight;
    run->surplus_weight = terms.surplus_weight;
    run->weighed_by_core = true;
    return changed;
}

instant live_run_protected_until(const server *self, const live_run *run)
{
    run_terms terms;
    return core_run_terms(scheduler_core(self), run->in_core, &terms) ? terms.protected_until
                                                                      : NEVER;
}

static run_id show_start(server *self, live_run *run, run_id id, const placement *where)
{
    event started = {EVENT_STARTED,  run->slot,           id,
                     .where = where, .since = run->start, .served = run->served};
    run->confirmed_in_core = true;
    return scheduler_tell(self, &started, NULL);
}

static void show_stop(server *self, const live_run *run)
{
    if (run->cause == STOP_CANCEL && run->slot != NONE)
        scheduler_tell(self, &(event){EVENT_WITHDRAWN, .job = run->slot}, NULL);
    else if (run->cause != STOP_NONE && run->in_core != NO_RUN)
        scheduler_tell(self, &(event){EVENT_STOPPING, .run = run->in_core}, NULL);
}

void live_run_confirm_in_core(server *self, live_run *run, const placement *where)
{
    if (run->confirmed_in_core || run->in_core == NO_RUN)
        return;
    show_start(self, run, run->in_core, where);
    weigh(self, run);
}

void live_run_show_core(server *self, live_run *run, job_id slot)
{
    placement where = parts_placement(self->site, run->parts);
    run->slot = slot;
    run->in_core = show_start(self, run, NO_RUN, &where);
    ARRAY_FREE(&where);
    if (weigh(self, run))
        live_run_save(self, run);
    show_stop(self, run);
}

/* ---- Chosen, stored and launched ---- */

live_run *live_run_add(server *self, const run_owner_ops *ops, void *owner, int64_t job)
{
    return add(self, ops, owner, job, live_runs_take_id(self));
}

void live_run_place(const server *self, live_run *run, const placement *where,
                    const gpu_spans *gpus)
{
    json_decref(run->parts);
    run->parts = parts_create(self->site, where, gpus);
    run->gpus = placement_gpus(where);
    run->gpu_amount = cluster_placement_gpus(self->site, where);
}

live_run *live_run_choose(server *self, const run_owner_ops *ops, void *owner, int64_t job,
                          const decision *order, error *err)
{
    engine_run chosen = {live_runs_take_id(self), .job = job};
    live_run *run = NULL;
    gpu_chooser *choose = job ? self->driver.choose : self->launcher->choose;
    if (choose(self->executor, self->site, &order->where, &chosen, err)) {
        run = add(self, ops, owner, job, chosen.id);
        run->slot = order->job;
        run->in_core = order->run;
        live_run_place(self, run, &order->where, &chosen.gpus);
        weigh(self, run);
    } else {
        scheduler_tell(self, &(event){EVENT_START_FAILED, .run = order->run}, NULL);
    }
    ARRAY_FREE(&chosen.gpus);
    return run;
}

engine_run live_run_for_engine(const server *self, const live_run *run)
{
    return (engine_run){run->id, run->job, parts_spans(self->site, run->parts)};
}

static void launch(server *self, int64_t id)
{
    live_run *run = live_run_find(self, id);
    error err = {"it was stopped before it began"};
    if (run && (run->cause != STOP_NONE || !run->ops->launch(self, run, &err)))
        run->ops->ended(self, run, &(run_end){RUN_NEVER_BEGAN, .failure = err.message});
}

static void call_off(server *self, int64_t id)
{
    live_run *run = live_run_find(self, id);
    if (run)
        run->ops->ended(self, run,
                        &(run_end){RUN_NEVER_BEGAN, .failure = commit_fault(self)->message});
}

void live_run_begin(server *self, live_run *run)
{
    live_run_save(self, run);
    commit_now(self);
    after_commit(self, STAGE_LAUNCH, launch, call_off, run->id);
}

/* ---- Confirmed ---- */

/* A new run's limit and protection count from here, so that a slow commit takes nothing from them.
 * Losing that to a crash would only move them by the commit's length, so it may wait. */
static void confirm(server *self, live_run *run)
{
    run->confirmed = true;
    if (!run->adopted && !run->confirmed_in_core) {
        run->start = self->clock.now;
        live_run_confirm_in_core(self, run, NULL);
        live_run_save(self, run);
    }
    commit_soon(self);
    if (run->ops->started)
        run->ops->started(self, run);
}

void live_run_hear(server *self, const engine_report *report)
{
    live_run *run = live_run_find(self, report->run);
    if (!run)
        return;
    if (!run->attach)
        run->attach = memory_copy_string(report->attach);
    bool began = report->kind == REPORT_STARTED || report->end.fate != RUN_NEVER_BEGAN;
    if (began && !run->confirmed)
        confirm(self, run);
    if (report->kind == REPORT_ENDED)
        run->ops->ended(self, run, &report->end);
}

/* ---- Stopping ---- */

static void send_stop(server *self, int64_t id)
{
    const live_run *run = live_run_find(self, id);
    if (!run)
        return;
    bool unwarned =
        run->cause == STOP_PREEMPT || run->cause == STOP_RESIZE || run->cause == STOP_IDLE;
    (run->takes_warning && !unwarned ? self->launcher->terminate
                                     : self->launcher->stop)(self->executor, id);
}

void live_run_abort(server *self, live_run *run)
{
    commit_now(self);
    after_commit(self, STAGE_STOP, send_stop, send_stop, run->id);
}

void live_run_stop_by(server *self, live_run *run, stop_cause cause, const char *who)
{
    bool overrules = cause == STOP_CANCEL || cause == STOP_REQUEUE;
    if (run->cause == STOP_CANCEL || (run->cause != STOP_NONE && !overrules))
        return;
    if (run->cause == STOP_NONE)
        run->stop_asked = self->clock.now;
    run->cause = cause;
    free(run->stopped_by);
    run->stopped_by = memory_copy_string(who);
    live_run_save(self, run);
    if (run->ops->stopping)
        run->ops->stopping(self, run);
    /* A core that asked for a resize keeps the job's place, which this would make it give up. */
    if (cause != STOP_RESIZE)
        show_stop(self, run);
    live_run_abort(self, run);
}

void live_run_stop(server *self, live_run *run, stop_cause cause)
{
    live_run_stop_by(self, run, cause, NULL);
}

static void on_time_limit(void *context)
{
    live_run *run = context;
    live_run_stop(run->daemon, run, STOP_TIMEOUT);
}

void live_run_set_limit(server *self, live_run *run, instant limit)
{
    if (!run->limit_alarm)
        run->limit_alarm = alarm_create(self->loop, &self->clock, on_time_limit, run);
    alarm_set(run->limit_alarm, limit);
}

static void on_warning_due(void *context)
{
    const live_run *run = context;
    if (run->cause == STOP_NONE)
        run->daemon->launcher->warn(run->daemon->executor, run->id);
}

void live_run_set_warning(server *self, live_run *run, instant when)
{
    if (!run->warning_alarm)
        run->warning_alarm = alarm_create(self->loop, &self->clock, on_warning_due, run);
    alarm_set(run->warning_alarm, when);
}

void live_run_obey(server *self, live_run *run, decision_kind kind)
{
    /* It has been launched, so its GPUs are taken until the engine says otherwise. */
    if (kind == DECISION_CALL_OFF)
        live_run_show_core(self, run, run->slot);
    else
        live_run_stop(self, run, kind == DECISION_RESIZE ? STOP_RESIZE : STOP_PREEMPT);
}

/* ---- Ended and forgotten ---- */

static instant end_time(const server *self, const live_run *run, const run_end *end)
{
    if (end->fate == RUN_NEVER_BEGAN)
        return run->start;
    /* A core that decides keeps a run's GPUs, and charges for them, until it hears of the end. */
    if (scheduler_core(self) && !end->only_watched)
        return max_i64(run->start, self->clock.now);
    /* If nobody knows when it ended, it is charged for as long as the store saw it run. */
    instant when =
        end->ago == FOREVER ? self->clock.resumed_from : self->clock.now - max_i64(0, end->ago);
    /* A run that went down with this machine is not charged for the time that it was off. */
    if (end->fate == RUN_LOST && self->driver.runs_here)
        when = min_i64(when, self->clock.before_boot);
    return max_i64(run->start, when);
}

static void forget(server *self, int64_t id)
{
    self->launcher->forget(self->executor, id);
}

instant live_run_close(server *self, live_run *run, const run_end *end, const char *ending,
                       event told)
{
    instant when = end_time(self, run, end);
    run->usage.peak_memory_mib = end->peak_memory_mib;
    put_row(self, run, when, ending, end->fate == RUN_EXITED ? end : NULL);
    commit_with_next(self);
    after_commit(self, STAGE_FORGET_RUN, forget, NULL, run->id);
    told.run = run->in_core;
    if (told.run != NO_RUN)
        scheduler_tell(self, &told, NULL);
    remove_run(self->runs, run);
    return when;
}

void live_run_close_jobless(server *self, live_run *run, const run_end *end)
{
    event told = {run->confirmed_in_core ? EVENT_ENDED : EVENT_START_FAILED, .cause = END_FINISHED};
    live_run_close(self, run, end, "service", told);
}

/* ---- Runs with no owner, and adopted runs ---- */

static void fill_no_owner(const live_run *run, stored_run *row)
{
    (void)run;
    row->user = "";
}

/* Such a run is always stopping, so it is never launched. */
static const run_owner_ops no_owner = {fill_no_owner, .ended = live_run_close_jobless};

void live_run_disown(server *self, live_run *run)
{
    run->ops = &no_owner;
    run->owner = NULL;
    live_run_stop(self, run, STOP_CANCEL);
}

static stop_cause cause_of(const stored_run *row)
{
    for (stop_cause cause = STOP_NONE + 1; row->stop_cause && cause < STOP_CAUSES; cause++)
        if (strcmp(cause_names[cause], row->stop_cause) == 0)
            return cause;
    /* A replica's row may give the time of its stop, and no cause. */
    return row->stop_asked == NEVER ? STOP_NONE : STOP_PREEMPT;
}

live_run *live_run_adopt(server *self, const run_owner_ops *ops, void *owner, const stored_run *row)
{
    live_run *run = add(self, ops, owner, row->job, row->id);
    json_array_extend(run->parts, json_object_get(row->details, "parts"));
    run->adopted = true;
    run->gpus = (int)ceil(row->gpus);
    run->gpu_amount = row->gpus;
    run->weight = row->weight;
    run->surplus_weight = field_integer(row->details, "surplus_weight");
    run->weighed_by_core = field_flag(row->details, WEIGHED_BY_CORE);
    run->usage = run_usage_recall(row->details);
    run->start = row->start;
    run->stop_asked = row->stop_asked;
    run->cause = cause_of(row);
    run->stopped_by =
        memory_copy_string(json_string_value(json_object_get(row->details, STOPPED_BY)));
    if (run->cause != STOP_NONE)
        live_run_abort(self, run);
    if (!ops)
        live_run_disown(self, run);
    return run;
}
