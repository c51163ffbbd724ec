/* The checks of mete doctor that concern Slurm. They only read. */
#include <pwd.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/notation/time_text.h"
#include "base/path.h"
#include "base/system.h"
#include "client/findings.h"
#include "engines/slurm/commands/commands.h"
#include "engines/slurm/control/control.h"
#include "engines/slurm/listings/command.h"
#include "engines/slurm/listings/settings.h"
#include "formats/io/input.h"

enum { MAX_SCRIPT_SIZE = 1 << 20, SAFE_MIN_JOB_AGE = 300 };

typedef struct {
    slurm_settings settings;
    int release;
    const char *state_folder;
    json_t *findings;
} doctor_context;

/* An item that a setting should hold. */
typedef struct {
    finding_level level;
    const char *key, *item;
    const char *line; /* for slurm.conf; NULL to add the item to a list */
    const char *otherwise;
} wanted_setting;

static const wanted_setting wanted_settings[] = {
    {FINDING_FAULT, "SelectType", "select/cons_tres", "SelectType=select/cons_tres",
     "Slurm cannot hand out single GPUs"},
    {FINDING_FAULT, "GresTypes", "gpu", NULL, "Slurm knows of no GPUs"},
    {FINDING_FAULT, "JobSubmitPlugins", "lua", NULL, "the gate is never called"},
    {FINDING_WARNING, "SchedulerParameters", "batch_sched_delay=0", NULL,
     "each start waits up to 3 seconds"},
    {FINDING_WARNING, "SchedulerParameters", "sched_min_interval=0", NULL,
     "a start may wait for Slurm's next cycle"},
    {FINDING_WARNING, "JobFileAppend", "1", "JobFileAppend=1",
     "a job that resumes overwrites its output, unless it has --open-mode=append"},
    {FINDING_WARNING, "AccountingStorageTRES", "gres/gpu", NULL,
     "Slurm neither records nor limits GPUs, so `mete replay` finds none in sacct"},
};

static void check_setting(const doctor_context *self, const wanted_setting *wanted)
{
    if (slurm_setting_has(&self->settings, wanted->key, wanted->item))
        return;
    findings_add(self->findings, wanted->level, "settings", "without %s=%s, %s", wanted->key,
                 wanted->item, wanted->otherwise);
    if (wanted->line)
        findings_fix(self->findings, "set %s in slurm.conf, and restart slurmctld", wanted->line);
    else
        findings_fix(self->findings, "add %s to %s in slurm.conf, and restart slurmctld",
                     wanted->item, wanted->key);
}

static void check_settings(const doctor_context *self)
{
    size_t before = json_array_size(self->findings);
    for (int i = 0; i < COUNT_OF(wanted_settings); i++)
        check_setting(self, &wanted_settings[i]);
    const char *preemption = slurm_setting(&self->settings, "PreemptType");
    if (*preemption && strcmp(preemption, "preempt/none") != 0) {
        findings_add(self->findings, FINDING_WARNING, "settings",
                     "with %s, Slurm may stop a job within its minimum runtime", preemption);
        findings_fix(self->findings, "set PreemptMode=OFF on the partitions that mete manages");
    }
    long age = strtol(slurm_setting(&self->settings, "MinJobAge"), NULL, 10);
    if (age > 0 && age < SAFE_MIN_JOB_AGE) {
        findings_add(self->findings, FINDING_WARNING, "settings",
                     "Slurm forgets a job %ld seconds after it exits, so one that checkpoints "
                     "while the daemon is away may be gone before the watchdog requeues it",
                     age);
        findings_fix(self->findings, "set MinJobAge=%d in slurm.conf", SAFE_MIN_JOB_AGE);
    }
    if (json_array_size(self->findings) == before)
        findings_add(self->findings, FINDING_OK, "settings", "they suit mete");
}

static void check_release(const doctor_context *self)
{
    const char *version = slurm_setting(&self->settings, "SLURM_VERSION");
    if (self->release >= SLURM_OLDEST_SUPPORTED) {
        findings_add(self->findings, FINDING_OK, "slurm", "release %s answers", version);
        return;
    }
    findings_add(self->findings, FINDING_FAULT, "slurm", "release %s is too old", version);
    findings_fix(self->findings, "upgrade to Slurm 22.05 or later");
}

static void check_federation(const doctor_context *self)
{
    slurm_request request = {.arguments = (const char *const[]){SLURM_SHOW_FEDERATION, NULL}};
    text listing = {0};
    error err;
    if (!slurm_command_run(&request, &listing, &err) ||
        !slurm_check_alone(text_string(&listing), &err))
        findings_add_error(self->findings, FINDING_FAULT, "slurm", &err);
    text_free(&listing);
}

/* The caller frees it. */
static char *beside_conf(const doctor_context *self, const char *name)
{
    const char *conf = slurm_settings_file(&self->settings);
    conf = conf ? conf : slurm_setting(&self->settings, "SLURM_CONF");
    text path = text_formatted("%.*s%s", (int)(basename(conf) - conf), conf, name);
    return text_take(&path);
}

/* The first string in quotes from `*at` on, which moves past it. The caller frees it. */
static char *take_lua_string(const char **at)
{
    const char *opening = *at + strcspn(*at, "\"'");
    const char *closing = *opening ? strchr(opening + 1, *opening) : NULL;
    *at = closing ? closing + 1 : "";
    return memory_copy_text(opening + (closing != NULL), closing ? closing - opening - 1 : 0);
}

/* Where the gate's path opens, outside a comment; or NULL. */
static const char *find_gate_path(const char *script)
{
    for (const char *line = script; *line; line += strspn(line, "\n")) {
        size_t length = strcspn(line, "\n");
        const char *name = memmem(line, length, "mete_gate.lua", strlen("mete_gate.lua"));
        if (name && !memmem(line, (size_t)(name - line), "--", 2))
            return line;
        line += length;
    }
    return NULL;
}

static bool is_same_folder(const char *one, const char *other)
{
    struct stat first;
    struct stat second;
    return strcmp(one, other) == 0 ||
           (stat(one, &first) == 0 && stat(other, &second) == 0 && same_file(&first, &second));
}

static bool check_script(const doctor_context *self, const char *path, const char *script,
                         error *err)
{
    const char *at = find_gate_path(script);
    if (!at || !strstr(at, ".submit(") || !strstr(at, ".modify("))
        return error_set(err,
                         "%s does not call the gate from both its functions; copy the three "
                         "lines that name `mete` from share/mete/slurm/job_submit.lua",
                         path);
    char *gate = take_lua_string(&at);
    char *folder = take_lua_string(&at);
    bool ok = true;
    if (access(gate, R_OK) != 0)
        ok = error_set(
            err, "%s loads %s, which cannot be read; copy share/mete/slurm/mete_gate.lua there",
            path, gate);
    else if (!is_same_folder(folder, self->state_folder))
        ok = error_set(err,
                       "%s gives the gate the state folder %s; write %s there, or give the "
                       "daemon's folder with --state",
                       path, folder, self->state_folder);
    free(gate);
    free(folder);
    return ok;
}

/* The gate takes a file that it cannot read for a missing one, and stays open. */
static bool check_reach(const doctor_context *self, error *err)
{
    const char *user = slurm_setting(&self->settings, "SlurmUser"); /* "slurm(64030)" */
    const char *number = strchr(user, '(');
    const struct passwd *reader = number ? getpwuid((uid_t)strtoul(number + 1, NULL, 10)) : NULL;
    char *folder = realpath(self->state_folder, NULL);
    bool ok = true;
    for (struct stat facts; ok && reader && reader->pw_uid && folder && stat(folder, &facts) == 0;
         *strrchr(folder, '/') = '\0') {
        mode_t needed = facts.st_uid == reader->pw_uid   ? S_IXUSR
                        : facts.st_gid == reader->pw_gid ? S_IXGRP
                                                         : S_IXOTH;
        ok = (facts.st_mode & needed) ||
             error_set(err, "slurmctld runs as %s, who cannot enter %s; run `chmod a+x %s`",
                       reader->pw_name, folder, folder);
    }
    free(folder);
    return ok;
}

static void check_gate(const doctor_context *self)
{
    char *path = beside_conf(self, "job_submit.lua");
    text script = {0};
    error err;
    input *source = input_open(path, NULL, NULL, &err);
    if (!source)
        error_set(&err,
                  "%s cannot be read; on the controller's machine, copy job_submit.lua and "
                  "mete_gate.lua from share/mete/slurm to that folder",
                  path);
    if (source && input_rest(source, MAX_SCRIPT_SIZE, &script, &err) &&
        check_script(self, path, text_string(&script), &err) && check_reach(self, &err))
        findings_add(self->findings, FINDING_OK, "gate", "%s calls it", path);
    else
        findings_add_error(self->findings, FINDING_FAULT, "gate", &err);
    input_close(source);
    text_free(&script);
    free(path);
}

static void check_control(const doctor_context *self)
{
    instant heartbeat = slurm_control_heartbeat(self->state_folder);
    if (heartbeat == UNSTATED && slurm_control_is_handed_back(self->state_folder)) {
        findings_add(self->findings, FINDING_WARNING, "control",
                     "the queue was handed back, so Slurm schedules");
        findings_fix(self->findings, "to let mete schedule, run `mete hand-back --undo`");
    } else if (heartbeat == UNSTATED) {
        findings_add(self->findings, FINDING_WARNING, "control",
                     "the gate is open, so Slurm schedules");
        findings_fix(self->findings, "to let mete schedule, run `mete serve --engine slurm`");
    } else if (wall_time() - heartbeat > MINUTE) {
        findings_add(self->findings, FINDING_FAULT, "control",
                     "the gate holds jobs, but the daemon has been silent for %s",
                     duration_rough(wall_time() - heartbeat).string);
        findings_fix(self->findings, "start the daemon and read its log, or run `mete hand-back`");
    } else {
        findings_add(self->findings, FINDING_OK, "control", "mete schedules");
    }
    if (slurm_control_is_watched(self->state_folder)) {
        findings_add(self->findings, FINDING_OK, "watchdog", "it runs");
    } else if (geteuid() == 0) { /* nobody else can tell */
        findings_add(self->findings, FINDING_WARNING, "watchdog",
                     "none runs, so jobs would stay held if the daemon died");
        findings_fix(self->findings, "run `mete watchdog`, as mete-watchdog.service does");
    }
}

static void warn_of_topology(const doctor_context *self, const char *found, const char *fix)
{
    findings_add(self->findings, FINDING_WARNING, "topology", "%s", found);
    findings_fix(self->findings, "%s", fix);
}

static void check_topology(const doctor_context *self, const cluster *site)
{
    char *yaml = beside_conf(self, "topology.yaml");
    if (self->release < SLURM_WITH_TOPOLOGY_YAML && access(yaml, F_OK) == 0)
        warn_of_topology(self, "this release does not read the topology.yaml beside slurm.conf",
                         "write it as a topology.conf, or upgrade to Slurm 25.05");
    free(yaml);
    bool in_slurm = slurm_setting_has(&self->settings, "TopologyPlugin", "topology/block");
    if (!in_slurm && !(site && site->topology.kind == TOPOLOGY_BLOCK))
        return;
    if (self->release < SLURM_WITH_SEGMENTS) {
        warn_of_topology(self,
                         "this release has neither --segment nor IMEX channels: segments hold only "
                         "while mete schedules, and the tenants of a rack are not kept apart",
                         "upgrade to Slurm 24.05; until then, write segment=N in the comment");
        return;
    }
    if (!in_slurm && self->release < SLURM_WITH_TOPOLOGY_YAML)
        warn_of_topology(self, "only mete knows of the blocks, so a hand-back would ignore them",
                         "set TopologyPlugin=topology/block in slurm.conf");
    if (slurm_setting_has(&self->settings, "SwitchType", "switch/nvidia_imex"))
        findings_add(self->findings, FINDING_OK, "topology", "blocks, with IMEX channels");
    else
        warn_of_topology(self,
                         "there are blocks but no IMEX channels, so on NVLink racks nothing keeps "
                         "one job from the GPU memory that another exports",
                         "set SwitchType=switch/nvidia_imex in slurm.conf");
}

void slurm_examine(const char *state_folder, const cluster *site, bool served, json_t *findings)
{
    (void)served;
    doctor_context self = {.state_folder = state_folder, .findings = findings};
    error err;
    if (slurm_settings_read(&self.settings, &err)) {
        self.release = slurm_settings_release(&self.settings);
        check_release(&self);
        if (slurm_settings_has_database(&self.settings))
            check_federation(&self);
        check_settings(&self);
        check_topology(&self, site);
        check_gate(&self);
        check_control(&self);
    } else {
        if (!strstr(err.message, "; "))
            error_set(&err, "%s; start slurmctld, and check with `scontrol ping`", err.message);
        findings_add_error(findings, FINDING_FAULT, "slurm", &err);
    }
    slurm_settings_free(&self.settings);
}
