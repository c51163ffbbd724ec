/* mete init: writes a first cluster file from a running Slurm. */
#include <unistd.h>

#include "engines/slurm/commands/commands.h"
#include "engines/slurm/import/import.h"
#include "formats/cluster/cluster_file.h"
#include "formats/io/output_file.h"
#include "options/console.h"

typedef struct {
    const char *path;
} init_options;

static const option own_options[] = {
    {NULL, "FILE", "a new file to write; standard output by default",
     OPTION_TEXT(init_options, path)},
    {0},
};

/* The file has them all. */
enum { MAX_SHOWN_LEFT_OUT = 10 };

static void tell_left_out(const notes *left_out, notes *remarks)
{
    for (int i = 0; i < left_out->count && i < MAX_SHOWN_LEFT_OUT; i++)
        notes_add(remarks, "not carried over: %s", left_out->items[i]);
    if (left_out->count > MAX_SHOWN_LEFT_OUT)
        notes_add(remarks, "the end of the file lists %d more",
                  left_out->count - MAX_SHOWN_LEFT_OUT);
}

static bool describe(const slurm_settings *settings, text *yaml, notes *remarks, error *err)
{
    const char *found = slurm_settings_file(settings);
    char *conf = found ? realpath(found, NULL) : NULL;
    if (!conf)
        return error_set(err, "no slurm.conf can be read here; run this on the controller's "
                              "machine, or set SLURM_CONF");
    /* Whatever is to be said of the slurm.conf is said when the new file is checked. */
    notes repeated = {0};
    cluster *site = cluster_load(conf, NULL, &repeated, &(error){0});
    slurm_listings listings = {0};
    notes left_out = {0};
    bool ok = slurm_listings_read(&listings, settings, err) &&
              slurm_import(settings, conf, site, &listings, yaml, &left_out, err);
    if (ok)
        tell_left_out(&left_out, remarks);
    notes_free(&left_out);
    slurm_listings_free(&listings);
    cluster_destroy(site);
    notes_free(&repeated);
    free(conf);
    return ok;
}

/* Reads the text as any other command will. */
static bool check(const text *yaml, notes *remarks, error *err)
{
    input *source = input_from_memory("the new file", text_string(yaml), yaml->length, err);
    cluster *site = source ? cluster_read(source, remarks, err) : NULL;
    bool ok = site != NULL;
    if (ok && !site->accounts.configured)
        notes_add(remarks, "Slurm has no accounts, so the file has none and all share equally");
    if (ok)
        notes_add(remarks, "the cluster has %d GPUs on %d nodes", site->gpus, site->nodes.count);
    cluster_destroy(site);
    input_close(source);
    return ok;
}

/* Slurm's own complaint, as on a machine with no slurm.conf, may name no cure. */
static bool read_settings(slurm_settings *settings, error *err)
{
    error fault;
    if (slurm_settings_read(settings, &fault))
        return true;
    bool has_cure = strchr(fault.message, ';') != NULL;
    return error_set(err, "%s%s", fault.message,
                     has_cure ? "" : "; run this where `scontrol show config` works");
}

static bool write_description(output_file *file, notes *remarks, error *err)
{
    slurm_settings settings = {0};
    text yaml = {0};
    bool ok = read_settings(&settings, err) && describe(&settings, &yaml, remarks, err);
    if (ok)
        fputs(text_string(&yaml), output_stream(file));
    /* A file that needs a correction is still a better start than none. */
    ok = ok && output_commit(file, err) && check(&yaml, remarks, err);
    text_free(&yaml);
    slurm_settings_free(&settings);
    return ok;
}

static int run_init(void *args)
{
    const init_options *asked = args;
    error err;
    if (!output_is_standard(asked->path) && access(asked->path, F_OK) == 0) {
        error_at(&err, (place){.file = asked->path},
                 "it exists; name a new file, and compare them");
        return console_error(&err);
    }
    notes remarks = {0};
    output_file *file = output_open(asked->path, &err);
    bool ok = file && write_description(file, &remarks, &err);
    output_close(file);
    console_flush_notes(&remarks);
    return ok ? EXIT_OK : console_error(&err);
}

const command_spec command_init = {
    .name = "init",
    .about = "Writes a cluster file for the Slurm that this machine uses: its nodes, partitions "
             "and topology, its QOS, and its tree of accounts with their shares and GPU limits. It "
             "lists what it could not carry over. It needs no "
             "rights, and changes nothing in Slurm.",
    .groups = {{"Options", own_options, 0}},
    .examples = {"mete init cluster.yaml"},
    COMMAND_RUNS(run_init, init_options, .path = "-"),
};
