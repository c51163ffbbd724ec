/* mete doctor: checks the daemon, the cluster file and the engine's surroundings. */

#include "base/notation/quantity.h"
#include "cli/commands.h"
#include "cli/offline/inputs.h"
#include "client/client.h"
#include "client/default_paths.h"
#include "client/documents.h"
#include "client/findings.h"
#include "daemon/access/file_trust.h"
#include "engines/registry.h"
#include "formats/cluster/cluster_file.h"
#include "options/console.h"

typedef struct {
    int engine; /* an index of engine_types, or NONE */
    const char *cluster_path, *encoding, *state_folder;
    bool json;
} doctor_options;

static const option own_options[] = {
    {"engine", ENGINE_CHOICES, "what to check for (default: the daemon's, else what is here)",
     OPTION_CHOICE(doctor_options, engine, 0)},
    {"cluster", "FILE", "check this cluster file too", OPTION_TEXT(doctor_options, cluster_path)},
    ENCODING_OPTION(doctor_options, encoding),
    {"state", "DIR",
     "the daemon's state folder (default: that of METE_SOCKET, else " SYSTEM_STATE ")",
     OPTION_TEXT(doctor_options, state_folder)},
    {"json", NULL, "print a list of {check, level, found, fix}", OPTION_FLAG(doctor_options, json)},
    {0},
};

static void check_nodes(client *daemon, json_t *findings)
{
    error ignored;
    json_t *nodes = client_get(daemon, "/v1/nodes", &ignored);
    int out = 0;
    JSON_EACH (host, nodes)
        out += !field_is(host, "state", "up");
    if (out) {
        findings_add(findings, FINDING_WARNING, "nodes", "%d of %zu are out of service", out,
                     json_array_size(nodes));
        findings_fix(findings, "`mete nodes` says why; resume those that are sound");
    }
    json_decref(nodes);
}

/* Returns its engine, or NULL if it does not answer. */
static const engine_type *check_daemon(const doctor_options *asked, json_t *findings)
{
    client *daemon = client_create_for(asked->state_folder);
    error err;
    json_t *status = client_get(daemon, "/v1/status", &err);
    const engine_type *type = NULL;
    if (!status) {
        findings_add_error(findings, FINDING_WARNING, "daemon", &err);
    } else {
        type = engine_of_daemon(daemon);
        bool same = field_is(status, "version", METE_VERSION);
        findings_add(findings, same ? FINDING_OK : FINDING_WARNING, "daemon",
                     "version %s answers, with the %s engine and %s", field_text(status, "version"),
                     field_text(status, "engine"),
                     number_counted(field_integer(status, "gpus"), "GPU").string);
        if (!same)
            findings_fix(findings, "restart it, to make it " METE_VERSION "; running jobs go on");
        check_nodes(daemon, findings);
    }
    if (field_flag(status, "store_full")) {
        findings_add(findings, FINDING_FAULT, "store", "it cannot be written");
        findings_fix(findings, "make room on the disk of the state folder");
    }
    json_decref(status);
    client_destroy(daemon);
    return type;
}

static cluster *check_cluster_file(const char *path, const char *encoding, json_t *findings)
{
    notes remarks = {0};
    error err;
    cluster *site = cluster_load(path, encoding, &remarks, &err);
    if (site)
        findings_add(findings, FINDING_OK, "cluster", "%s describes %s on %s", path,
                     number_counted(site->devices, "GPU").string,
                     number_counted(site->nodes.count, "node").string);
    else
        findings_add_error(findings, FINDING_FAULT, "cluster", &err);
    if (site && !trust_check_file(path, NULL, &err))
        findings_add_error(findings, FINDING_WARNING, "cluster", &err);
    ARRAY_EACH (remark, &remarks)
        findings_add(findings, FINDING_WARNING, "cluster", "%s", *remark);
    notes_free(&remarks);
    return site;
}

static int run_doctor(void *args)
{
    const doctor_options *asked = args;
    json_t *findings = json_array();
    const engine_type *serving = check_daemon(asked, findings);
    const engine_type *type = asked->engine == NONE ? serving : engine_types[asked->engine];
    /* The default engine, which is always present, is tried last. */
    for (int i = ENGINE_COUNT - 1; !type; i--)
        type = engine_types[i]->is_present() ? engine_types[i] : NULL;
    cluster *site = asked->cluster_path
                        ? check_cluster_file(asked->cluster_path, asked->encoding, findings)
                        : NULL;
    char *usual_folder = client_default_state_folder();
    type->examine(asked->state_folder ? asked->state_folder : usual_folder, site, type == serving,
                  findings);
    free(usual_folder);
    cluster_destroy(site);

    int status = findings_count(findings, FINDING_FAULT) ? EXIT_FAILED : EXIT_OK;
    if (asked->json)
        console_json(json_incref(findings));
    else
        findings_print(findings);
    json_decref(findings);
    return status;
}

const command_spec command_doctor = {
    .name = "doctor",
    .about = "Checks the daemon and what its engine needs, such as this machine's GPUs, "
             "and prints a fix for whatever is amiss. It changes nothing. Exits with 1 if there is "
             "a fault; warnings alone give 0.",
    .groups = {{"Options", own_options, 0}},
    .examples = {"mete doctor", "mete doctor --engine slurm --cluster /etc/mete/cluster.yaml"},
    COMMAND_RUNS(run_doctor, doctor_options, .engine = NONE),
};
