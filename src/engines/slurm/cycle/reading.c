/* The first half of a cycle: the commands that read Slurm, in order.
 *
 * The queue comes early, so that whatever was done before a job was submitted is seen with it. Only
 * the release, which says how to ask for it, comes before. */
#include <string.h>

#include "base/match.h"
#include "engines/slurm/cycle/stages.h"
#include "engines/slurm/listings/records.h"
#include "engines/slurm/translate/site.h"

#define MAX_SETTINGS_AGE MINUTE

typedef struct {
    const char *arguments[7];
    stage_preparer *prepare; /* NULL always asks */
    stage_absorber *absorb;
} read_stage;

static bool ask_queue(slurm_engine *self, query *asked)
{
    self->next.format = slurm_queue_format_for(slurm_settings_release(&self->config));
    asked->request = slurm_queue_request(self->next.format, &asked->scratch);
    return true;
}

static bool absorb_queue(slurm_engine *self, slurm_reply *reply)
{
    slurm_view *view = &self->next;
    view->wall = wall_time();
    if (!reply->ok || !slurm_queue_parse(take_output(reply, &view->queue_text), view->format,
                                         &view->rows, &view->strings, &reply->fault))
        return false;
    ARRAY_EACH (row, &view->rows) {
        job_memo *memo =
            slurm_memo(self, slurm_job_id(row, (int)slurm_number(row->tasks, INT_MAX, 0)));
        if (memo->cycle == 0 && row->state == SLURM_PENDING) {
            view->has_new_job = true;
            view->has_new_account |= self->follows_accounts && !same_word(row->account, "root") &&
                                     !*slurm_limits_parent(&self->limits, row->account);
        }
        ARRAY_PUSH(&view->records, (job_record){.row = row, .memo = memo});
    }
    return true;
}

static bool ask_config(slurm_engine *self, query *asked)
{
    (void)asked;
    self->reading_settings =
        !self->topology || time_since_boot() > self->settings_read + MAX_SETTINGS_AGE;
    return self->reading_settings;
}

static bool absorb_config(slurm_engine *self, slurm_reply *reply)
{
    if (reply->ok) {
        slurm_settings_free(&self->config);
        take_output(reply, &self->config.lines);
        slurm_settings_cut(&self->config);
    }
    return reply->ok;
}

static bool ask_federation(slurm_engine *self, query *asked)
{
    (void)asked;
    return self->reading_settings && !self->options.shadow &&
           slurm_settings_has_database(&self->config);
}

static bool absorb_federation(slurm_engine *self, slurm_reply *reply)
{
    (void)self;
    return reply->ok && slurm_check_alone(text_string(&reply->output), &reply->fault);
}

static bool ask_layouts(slurm_engine *self, query *asked)
{
    (void)asked;
    return self->reading_settings;
}

static bool absorb_layouts(slurm_engine *self, slurm_reply *reply)
{
    if (reply->ok) {
        slurm_layouts_free(&self->layouts);
        slurm_layouts_parse(&self->layouts, reply->output.characters);
    }
    return reply->ok;
}

/* The name of the next topology that a managed partition has, "" for the default; or NULL. */
static const char *next_topology(slurm_view *view)
{
    name_table names = {0};
    ARRAY_EACH (each, &view->setup.managed)
        names_add(&names, slurm_rules_topology(&view->rules, each->name));
    const char *name = view->topologies_read < names_count(&names)
                           ? names_keep(&view->strings, names_get(&names, view->topologies_read))
                           : NULL;
    names_free(&names);
    return name;
}

static bool ask_topology(slurm_engine *self, query *asked)
{
    const char *name = self->reading_settings ? next_topology(&self->next) : NULL;
    asked->arguments[3] = name && *name ? name : NULL;
    return name != NULL;
}

static bool absorb_topology(slurm_engine *self, slurm_reply *reply)
{
    slurm_view *view = &self->next;
    if (!reply->ok && !strstr(reply->fault.message, "No topology"))
        return false;
    text_printf(&view->topology, "%s" SLURM_NEXT_TOPOLOGY, text_string(&reply->output));
    view->topologies_read++;
    if (next_topology(view)) {
        self->stage--;
        return true;
    }
    free(self->topology);
    self->topology = text_take(&view->topology);
    self->has_blocks = strstr(self->topology, "BlockName=") != NULL;
    self->settings_read = time_since_boot();
    return true;
}

static bool absorb_nodes(slurm_engine *self, slurm_reply *reply)
{
    slurm_view *view = &self->next;
    view->setup.counts_memory =
        strcasestr(slurm_setting(&self->config, "SelectTypeParameters"), "MEMORY") != NULL;
    return reply->ok &&
           slurm_nodes_parse(take_output(reply, &view->node_text), &self->layouts, &view->nodes,
                             &reply->fault) &&
           slurm_site_choose(&view->nodes, self->options.partitions, &view->setup, &reply->fault);
}

static bool absorb_reservations(slurm_engine *self, slurm_reply *reply)
{
    if (reply->ok)
        slurm_reservations_parse(reply->output.characters, &self->next.nodes, &self->next.strings,
                                 &self->next.snapshot, &self->next.magnets);
    return reply->ok;
}

static bool absorb_partitions(slurm_engine *self, slurm_reply *reply)
{
    slurm_rules *rules = &self->next.rules;
    rules->accounts_inherit = slurm_settings_release(&self->config) >= SLURM_WITH_ACCOUNT_TREES;
    if (reply->ok)
        slurm_rules_parse(rules, reply->output.characters);
    return reply->ok;
}

#define SACCTMGR "sacctmgr", "--noheader", "--parsable2", "show"

/* Without --local, a listing may be of a whole federation. */
#define SCONTROL "scontrol", "--all", "--local"

static const read_stage stages[] = {
    {{"scontrol", "show", "config"}, ask_config, absorb_config},
    {{NULL}, ask_queue, absorb_queue},
    {{SLURM_SHOW_FEDERATION}, ask_federation, absorb_federation},
    {{SCONTROL, "--oneliner", "show", "nodes"}, ask_layouts, absorb_layouts},
    {{"sinfo", "--noheader", "--all", "--local", "--Node", (SLURM_NODE_FORMAT)},
     NULL,
     absorb_nodes},
    {{"scontrol", "--oneliner", "show", "reservations"}, NULL, absorb_reservations},
    {{SCONTROL, "--oneliner", "show", "partitions"}, NULL, absorb_partitions},
    {{"scontrol", "show", "topology"}, ask_topology, absorb_topology},
    {{SACCTMGR, "qos", (SLURM_QOS_FORMAT)}, slurm_ask_qos, slurm_absorb_qos},
    {{SACCTMGR, "associations", (SLURM_ASSOCIATION_FORMAT)},
     slurm_ask_associations,
     slurm_absorb_associations},
    {{"scontrol", "--oneliner", "show", "assoc_mgr", "flags=assoc,qos"},
     slurm_ask_usage,
     slurm_absorb_usage},
    {{"scontrol", "--oneliner", "show", "licenses"}, slurm_ask_licenses, slurm_absorb_licenses},
    {{SCONTROL, "--details"}, slurm_ask_details, slurm_absorb_details},
    {{"scontrol"}, slurm_ask_scripts, slurm_absorb_scripts},
    {{"sacct", "--allocations", "--noheader", "--parsable2", "--format=JobIDRaw,SubmitLine",
      "--delimiter"},
     slurm_ask_submit_lines,
     slurm_absorb_submit_lines},
};

static void on_reply(void *context, slurm_reply *reply);

static void ask_next(slurm_engine *self)
{
    for (; self->stage < COUNT_OF(stages); self->stage++) {
        const read_stage *present = &stages[self->stage];
        query asked = {.request.arguments = asked.arguments};
        memcpy(asked.arguments, present->arguments, sizeof present->arguments);
        bool wanted = !present->prepare || present->prepare(self, &asked);
        if (wanted)
            slurm_run(self, &asked.request, on_reply);
        text_free(&asked.scratch);
        if (wanted)
            return;
    }
    slurm_view_free(&self->now);
    self->now = self->next;
    self->next = (slurm_view){0};
    self->after_reading(self);
}

static void on_reply(void *context, slurm_reply *reply)
{
    slurm_engine *self = context;
    slurm_command_done(self);
    if (stages[self->stage++].absorb(self, reply)) {
        ask_next(self);
        return;
    }
    slurm_report_fault(self, &reply->fault);
    self->after_cycle(self);
}

void slurm_read(slurm_engine *self)
{
    slurm_view_free(&self->next);
    self->stage = 0;
    ask_next(self);
}
