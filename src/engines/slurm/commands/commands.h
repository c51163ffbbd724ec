/* The parts of the Slurm engine that run in a command, and not in the daemon. */
#ifndef METE_ENGINES_SLURM_COMMANDS_COMMANDS_H
#define METE_ENGINES_SLURM_COMMANDS_COMMANDS_H

#include "client/client.h"
#include "model/cluster.h"
#include "options/options.h"

extern const command_spec command_init, command_watchdog, command_hand_back;

/* As a queue steerer's `translate` and `submit`. The second runs sbatch as this user, and gives the
 * daemon a moment to see the job, so that the id can be used at once. */
json_t *sbatch_command(client *daemon, const json_t *draft, error *err);
json_t *sbatch_send(client *daemon, const json_t *command, error *err);

/* As a queue steerer's `find_logs`. */
bool slurm_find_logs(json_t *job, error *err);

/* As an engine's `examine`. */
void slurm_examine(const char *state_folder, const cluster *site, bool served, json_t *findings);

#endif
