#include "daemon/site/configuration.h"

#include <string.h>

#include "daemon/access/file_trust.h"
#include "daemon/budgets/live_budgets.h"
#include "daemon/jobs/admission.h"
#include "daemon/jobs/event_hook.h"
#include "daemon/jobs/gates.h"
#include "daemon/jobs/job_runs.h"
#include "daemon/jobs/live_job.h"
#include "daemon/jobs/past_lengths.h"
#include "daemon/loop/commits.h"
#include "daemon/runs/gpu_watch.h"
#include "daemon/services/live_services.h"
#include "daemon/site/drains.h"
#include "daemon/site/outside_use.h"
#include "daemon/site/past_usage.h"
#include "formats/cluster/cluster_file.h"
#include "model/headroom.h"

/* A replay may assume that jobs stop at once. Real ones need time to save their work. */
#define LIVE_GRACE (30 * SECOND)

enum { MAX_FILE_BYTES = 64 << 20 };

struct configuration {
    text file;                /* the cluster file as it was when it last took effect */
    ARRAY(node_status) nodes; /* as the site's */
};

struct configuration *configuration_create(void)
{
    return memory_zeroed(1, sizeof(struct configuration));
}

static void drop_nodes(struct configuration *self)
{
    ARRAY_EACH (each, &self->nodes)
        free(each->reason);
    ARRAY_FREE(&self->nodes);
}

void configuration_destroy(struct configuration *self)
{
    drop_nodes(self);
    text_free(&self->file);
    free(self);
}

static bool replace_filter(server *self, const site_script *script, error *err)
{
    filter *fresh = NULL;
    if (script->source && !(fresh = filter_create(script, err)))
        return false;
    filter_destroy(self->submit_filter);
    self->submit_filter = fresh;
    return true;
}

static bool check_file_trust(const server *self, const cluster *site, error *err)
{
    const char *files[] = {self->options.cluster_path, site->submit_filter.name};
    for (int i = 0; i < COUNT_OF(files); i++)
        if (files[i] && !trust_check_file(files[i], self->options.admin_group, err))
            return false;
    return true;
}

/* An engine with a queue of its own gives jobs their time limits, and mete sees no GPU there. */
static void drop_local_terms(const server *self, cluster *site, notes *remarks)
{
    site_limits *limits = &site->limits;
    if (limits->default_time != FOREVER || limits->max_time != FOREVER || site->idle.stops)
        notes_add(remarks, "%s: default_time, max_time and idle are not applied; set them in %s",
                  self->options.cluster_path, self->executor->type->title);
    limits->default_time = limits->max_time = FOREVER;
    site->idle.stops = false;
}

static cluster *parse_file(const server *self, const text *file, notes *remarks, error *err)
{
    input *source =
        input_from_text(self->options.cluster_path, file, self->options.encoding, remarks, err);
    cluster *site = source ? cluster_read(source, remarks, err) : NULL;
    input_close(source);
    return site;
}

static cluster *make_site(server *self, const text *file, notes *remarks, error *err)
{
    const char *path = self->options.cluster_path;
    cluster *site = path ? parse_file(self, file, remarks, err) : cluster_create();
    if (!site)
        return NULL;
    if (!check_file_trust(self, site, err) ||
        !self->executor->type->describe(self->executor, site, err)) {
        error_locate(err, (place){.file = path});
        cluster_destroy(site);
        return NULL;
    }
    headroom_set_aside(site);
    if (!live_services_check(self, site, remarks, err) || !live_budgets_check(self, site, err) ||
        !event_hook_check(self, site, remarks, err) ||
        !replace_filter(self, &site->submit_filter, err)) {
        cluster_destroy(site);
        return NULL;
    }
    live_budgets_overlay(self, site, remarks);
    if (!site->contract.states_grace)
        site->contract.grace = LIVE_GRACE;
    if (!self->driver.admits_jobs)
        drop_local_terms(self, site, remarks);
    if (site->outages.count > 0)
        notes_add(remarks, "%s: outages are for replays only; use `mete drain`", path);
    return site;
}

cluster *configuration_read(server *self, notes *remarks, error *err)
{
    const char *path = self->options.cluster_path;
    input *source = path ? input_open(path, self->options.encoding, remarks, err) : NULL;
    text file = {0};
    bool ok = !path || (source && input_rest(source, MAX_FILE_BYTES, &file, err));
    input_close(source);
    cluster *site = ok ? make_site(self, &file, remarks, err) : NULL;
    text_free(site ? &self->configuration->file : &file);
    if (site)
        self->configuration->file = file;
    return site;
}

static cluster *read_again(server *self, notes *remarks, error *err)
{
    return make_site(self, &self->configuration->file, remarks, err);
}

const node_status *configuration_node(const server *self, node_id which)
{
    return &self->configuration->nodes.items[which];
}

void configuration_show_node(server *self, node_id which, node_state state, const char *reason)
{
    node_status *status = &self->configuration->nodes.items[which];
    free(status->reason);
    *status = (node_status){state, memory_copy_string(reason)};
    scheduler_tell(self, &(event){EVENT_NODE_CHANGED, .node = which, .state = state}, NULL);
}

static void refit_jobs(server *self, notes *remarks)
{
    admission_refit_all(self);
    int unschedulable = 0;
    for (const batch *group = batches_first(self); group; group = group->hh.next)
        unschedulable += group->unschedulable && self->driver.admits_jobs ? group->unended : 0;
    if (unschedulable > 0)
        notes_add(remarks, "%d job%s cannot start under this configuration; `mete why` says why",
                  unschedulable, unschedulable == 1 ? "" : "s");
}

void configuration_install(server *self, cluster *site, notes *remarks)
{
    scheduler_reset(self, site);
    gates_forget_core(self);
    if (self->site != site)
        cluster_destroy(self->site);
    self->site = site;
    drop_nodes(self->configuration);
    ARRAY_PAD(&self->configuration->nodes, site->nodes.count, (node_status){NODE_UP, NULL});
    refit_jobs(self, remarks);
    live_services_set_origins(self);
    scheduler_start(self);
    error err;
    if (!drains_restore(self, &err) || !past_usage_restore(self, &err) ||
        !past_lengths_restore(self, &err))
        notes_add(remarks, "past usage or drains may be missing: %s", err.message);
    accounts_settle(&site->accounts);
    live_budgets_install(self, remarks);
    live_services_install(self);
    for (live_run *run = live_runs_first(self); run; run = run->hh.next)
        if (run->job)
            job_run_show_core(self, run);
    gpu_watch_external_runs(self);
    outside_use_review(self);
    gates_restore_queue(self);
    commit_now(self);
}

static bool rebuild(server *self, cluster *(*read)(server *, notes *, error *), notes *remarks,
                    error *err)
{
    /* The new core is built from the store, which must be up to date. */
    cluster *site = NULL;
    if (commit_fault(self))
        *err = *commit_fault(self);
    else
        site = read(self, remarks, err);
    if (!site)
        return error_set(err, "%s (the old configuration stays in force)", err->message);
    configuration_install(self, site, remarks);
    return true;
}

bool configuration_reload(server *self, notes *remarks, error *err)
{
    return rebuild(self, configuration_read, remarks, err);
}

bool configuration_follow_engine(server *self, notes *remarks, error *err)
{
    return rebuild(self, read_again, remarks, err);
}
