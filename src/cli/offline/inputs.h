/* The options by which commands name a workload and a cluster, and the loading that follows.
 *
 * A command embeds the structs that it needs in its arguments, and lists their tables as groups:
 *
 *     {"Workload", workload_flag_table, offsetof(replay_args, inputs.workload)},
 *     {"Cluster", cluster_flag_table, offsetof(replay_args, inputs.cluster)},
 *     {"What if", adjustment_flag_table, offsetof(replay_args, inputs.changes)}, */
#ifndef METE_CLI_OFFLINE_INPUTS_H
#define METE_CLI_OFFLINE_INPUTS_H

#include "cli/offline/period_flags.h"
#include "formats/workload_file.h"
#include "options/options.h"
#include "replay/experiment.h"

/* The entry for --encoding in a table of options. Every command that reads users' files has one. */
#define ENCODING_OPTION(type, member)                                                              \
    {                                                                                              \
        "encoding", "NAME",                                                                        \
            "the encoding of the files read, such as windows-1252 (default UTF-8)",                \
            OPTION_TEXT(type, member)                                                              \
    }

/* The operand WORKLOAD, --column, --dates and --encoding. A zeroed struct holds the defaults. */
typedef struct {
    const char *path;
    option_list columns;
    date_order dates;
    const char *encoding; /* of the command's other files too */
} workload_flags;

/* --cluster, or --nodes and --gpus-per-node, or --gpus; and the tables of budgets, domains and
 * targets that are laid over it. What was not given is zero. */
typedef struct {
    const char *path;
    int nodes, gpus_per_node, gpus;
    const char *budgets, *domains, *target;
} cluster_flags;

/* The entries for those files in a list of file_use. */
#define CLUSTER_FILE_USES(flags)                                                                   \
    {"--cluster", (flags).path, false}, {"--budgets", (flags).budgets, false},                     \
        {"--domains", (flags).domains, false},                                                     \
    {                                                                                              \
        "--target", (flags).target, false                                                          \
    }

/* Its defaults are zero, but for `changes`, which starts as NO_ADJUSTMENTS. */
typedef struct {
    workload_flags workload;
    cluster_flags cluster;
    period_flags period; /* becomes the `from` and `to` of the experiment's changes */
    adjustments changes; /* --load, --estimates, --min-runtime and the like */
} experiment_flags;

extern const option workload_flag_table[], cluster_flag_table[], adjustment_flag_table[];
extern const option period_flag_table[];

/* The first table without its operand, for a command that has its own. */
#define WORKLOAD_READING_FLAGS (workload_flag_table + 1)

workload *inputs_load_workload(const workload_flags *flags, bool keep_cpu_jobs, notes *remarks,
                               error *err);

/* The same from a file that is already open. */
workload *inputs_read_workload(input *source, const workload_flags *flags, bool keep_cpu_jobs,
                               notes *remarks, error *err);

/* Loads the cluster, if one was described, and the workload, and binds the two. */
experiment *inputs_load_experiment(const experiment_flags *flags, notes *remarks, error *err);

#endif
