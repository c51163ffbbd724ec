/* mete generate: writes an invented workload as CSV. */
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/options.h"
#include "formats/workload_csv_writer.h"
#include "model/cluster.h"
#include "replay/generator.h"

static const option own_options[] = {
    {"jobs", "N", "how many jobs (default 10000)",
     OPTION_INT(generator_options, jobs, 1, MOST_GENERATED_JOBS)},
    {"accounts", "A", "how many accounts, named team1, team2 and so on (default 8)",
     OPTION_INT(generator_options, accounts, 1, MOST_GENERATED_ACCOUNTS)},
    {"gpus", "N", "the size of the cluster that the jobs are meant for (default 256)",
     OPTION_INT(generator_options, gpus, 1, MOST_GPUS)},
    {"load", "X", "the jobs ask for X times the cluster's GPU time (default 0.9)",
     OPTION_NUMBER(generator_options, load, 0.001, 1000)},
    {"largest", "N", "the most GPUs for one job (default half the cluster, or at least 8)",
     OPTION_INT(generator_options, largest, 1, MOST_GPUS)},
    {"mix", "general|large-model",
     "a shared research cluster (the default), or one where a few huge jobs use nearly all the "
     "time",
     OPTION_CHOICE(generator_options, mix, MIX_GENERAL)},
    {"seed", "S", "the same seed gives the same jobs (default 1)",
     OPTION_INT64(generator_options, seed, 0, INT64_MAX)},
    {0},
};

static const command_syntax syntax = {
    .name = "generate",
    .about = "Invents a workload and writes it as CSV on standard output. Sizes and run times have "
             "heavy tails, accounts are uneven, and jobs arrive in bursts, in the rhythm of a "
             "working week.",
    .groups = {{"Options", own_options, 0}},
    .examples = {"mete generate --jobs 5000 --gpus 128 --load 1.2 > jobs.csv",
                 "mete generate --mix large-model --gpus 2048 | mete replay - --gpus 2048"},
};

int command_generate(int argc, char **argv)
{
    generator_options asked = generator_defaults();
    int status = STATUS_OK;
    if (!options_parse(&syntax, argc, argv, &asked, &status))
        return status;

    error err;
    if (asked.largest > asked.gpus) {
        error_set(&err,
                  "--largest: a job of %d GPUs would not fit in %d; lower it, or raise --gpus",
                  asked.largest, asked.gpus);
        return console_error(&err);
    }
    workload *history = generate_workload(&asked, &err);
    if (!history)
        return console_error(&err);
    workload_write(stdout, history);
    workload_destroy(history);
    return STATUS_OK;
}
