/* Puts the daemon together from what the store holds, and takes it apart. */
#include "daemon/server.h"

#include <event2/event.h>
#include <signal.h>
#include <string.h>

#include "daemon/access/permissions.h"
#include "daemon/api/routes.h"
#include "daemon/budgets/live_budgets.h"
#include "daemon/jobs/gates.h"
#include "daemon/jobs/job_events.h"
#include "daemon/jobs/job_runs.h"
#include "daemon/jobs/launches.h"
#include "daemon/jobs/live_job.h"
#include "daemon/loop/commits.h"
#include "daemon/runs/gpu_watch.h"
#include "daemon/services/live_services.h"
#include "daemon/site/configuration.h"
#include "daemon/site/drains.h"
#include "daemon/site/housekeeping.h"
#include "daemon/sync/sync.h"
#include "daemon/turn.h"
#include "engines/registry.h"

static void reload(server *self)
{
    notes remarks = {0};
    error err;
    bool ok = configuration_reload(self, &remarks, &err);
    server_log_notes(self, &remarks);
    server_log(self, "%s", ok ? "reloaded the configuration" : err.message);
}

static void on_signal(evutil_socket_t number, short flags, void *context)
{
    (void)flags;
    server *self = server_wake(context);
    if (number == SIGHUP)
        reload(self);
    else
        event_base_loopbreak(self->loop);
}

/* One engine would take the other's jobs for lost. A store that names none is the default's. */
static bool claim_store(server *self, error *err)
{
    const char *wanted = self->options.engine->name;
    const char *unnamed = engine_types[0]->name;
    char *stated = NULL;
    if (!store_get_fact(self->records, "engine", &stated, err))
        return false;
    const char *found = stated ? stated : store_last_job_id(self->records) ? unnamed : wanted;
    bool ok =
        strcmp(found, wanted) == 0 ||
        error_at(err, (place){.file = self->options.state_folder},
                 "this is the state of --engine %.20s; choose another folder with --state", found);
    if (ok && !stated && strcmp(wanted, unnamed) != 0)
        store_put_fact(self->records, "engine", wanted);
    free(stated);
    return ok;
}

static job_driver choose_driver(server *self, const engine_type *type)
{
    if (type->kind == ENGINE_STEERER)
        return sync_begin(self, type->steerer);
    return (job_driver){type->launcher->choose, launches_start, .admits_jobs = true,
                        .runs_here = true};
}

static bool open_store_and_engine(server *self, error *err)
{
    self->records = store_open(self->options.state_folder, err);
    if (!self->records || !claim_store(self, err) || !clock_start(&self->clock, self->records, err))
        return false;
    self->started = self->clock.now;
    const server_options *options = &self->options;
    self->launcher = options->engine->launcher;
    self->driver = choose_driver(self, options->engine);
    engine_settings settings = {
        options->engine, options->engine_options, options->state_folder, self->loop, self,
        turn_hear,       turn_hear_snapshot,      options->log};
    self->executor = options->engine->create(&settings, err);
    return self->executor != NULL;
}

static bool load_run(void *context, const stored_run *row)
{
    (row->job ? job_run_adopt : replicas_adopt)(context, row);
    return true;
}

static bool awaits_reports(const server *self)
{
    if (self->driver.by_snapshots)
        return sync_snapshots(self) == 0;
    const live_run *run = live_runs_first(self);
    while (run && (run->confirmed || !run->adopted))
        run = run->hh.next;
    return run != NULL;
}

static bool adopt_runs(server *self, error *err)
{
    ARRAY(engine_run) runs = {0};
    for (const live_run *run = live_runs_first(self); run; run = run->hh.next)
        ARRAY_PUSH(&runs, live_run_for_engine(self, run));
    bool ok = self->launcher->adopt(self->executor, runs.items, runs.count, err);
    ARRAY_EACH (each, &runs)
        ARRAY_FREE(&each->gpus);
    ARRAY_FREE(&runs);
    while (ok && awaits_reports(self))
        if (event_base_loop(self->loop, EVLOOP_ONCE) != 0)
            return error_set(err, "the engine did not report on every run; start mete again");
    return ok;
}

/* Brings back what an earlier daemon left in the store, however it ended, and waits for the engine
 * to say what became of each run. There is no core yet, so a run that ended meanwhile is charged
 * only until it did. */
static bool recover(server *self, error *err)
{
    return live_jobs_load(self, err) &&
           store_each_run_since(self->records, NEVER, load_run, self, err) &&
           gates_recover(self, err) && adopt_runs(self, err);
}

static bool restore(server *self, error *err)
{
    notes remarks = {0};
    self->site = configuration_read(self, &remarks, err);
    bool ok = self->site && recover(self, err);
    if (ok) {
        clock_tick(&self->clock);
        configuration_install(self, self->site, &remarks);
        self->housekeeping = housekeeping_create(self);
    }
    server_log_notes(self, &remarks);
    return ok;
}

static void announce(const server *self)
{
    server_log(self, "serving %d GPU%s at %s", self->site->devices,
               self->site->devices == 1 ? "" : "s", self->options.socket_path);
    if (api_url(self))
        server_log(self, "the dashboard is at %s", api_url(self));
    if (live_jobs_first(self))
        server_log(
            self, "carrying on with %d running and %d waiting",
            (int)(live_jobs_count(self, STATE_RUNNING) + live_jobs_count(self, STATE_STOPPING)),
            (int)live_jobs_count(self, STATE_PENDING));
}

server *server_create(const server_options *options, error *err)
{
    if (options->admin_group && !group_check(options->admin_group, err)) {
        error_locate(err, (place){.field = "--admin-group"});
        return NULL;
    }
    struct event_base *loop = event_base_new();
    if (!loop) {
        error_set(err, "cannot make an event loop; raise the limit on open files");
        return NULL;
    }
    server *self = memory_zeroed(1, sizeof *self);
    self->options = *options;
    self->loop = loop;
    self->turn_alarm = alarm_create(loop, &self->clock, turn_take, self);
    self->commits = commits_create();
    self->scheduler = scheduler_create();
    self->runs = live_runs_create();
    self->gpu_watch = gpu_watch_create(self);
    self->jobs = live_jobs_create();
    self->job_events = job_events_create(self);
    self->services = live_services_create(self);
    self->budgets = live_budgets_create();
    self->configuration = configuration_create();
    self->drains = drains_create(self, configuration_show_node);
    self->sync = sync_create();
    self->api = api_create(self);
    if (open_store_and_engine(self, err) && restore(self, err) && api_listen(self, err))
        return self;
    server_destroy(self);
    return NULL;
}

void server_run(server *self)
{
    static const int caught[] = {SIGTERM, SIGINT, SIGHUP};
    struct event *watches[COUNT_OF(caught)];
    for (int i = 0; i < COUNT_OF(caught); i++) {
        watches[i] = evsignal_new(self->loop, caught[i], on_signal, self);
        if (!watches[i] || event_add(watches[i], NULL) != 0)
            memory_exhausted();
    }
    announce(self);
    event_base_dispatch(self->loop);
    turn_take_last(self);
    if (live_runs_first(self))
        server_log(self, "stopping; jobs that are running go on, and the next daemon adopts them");
    for (int i = 0; i < COUNT_OF(caught); i++)
        event_free(watches[i]);
}

void server_destroy(server *self)
{
    if (!self)
        return;
    api_destroy(self->api);
    engine_destroy(self->executor);
    sync_destroy(self->sync);
    housekeeping_destroy(self->housekeeping);
    drains_destroy(self->drains);
    configuration_destroy(self->configuration);
    live_budgets_destroy(self->budgets);
    live_services_destroy(self->services);
    job_events_destroy(self->job_events);
    live_jobs_destroy(self);
    gpu_watch_destroy(self->gpu_watch);
    live_runs_destroy(self->runs);
    scheduler_destroy(self->scheduler);
    commits_destroy(self->commits);
    cluster_destroy(self->site);
    filter_destroy(self->submit_filter);
    store_close(self->records);
    alarm_destroy(self->turn_alarm);
    event_base_free(self->loop);
    free(self);
}
