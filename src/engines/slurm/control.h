/* The files in the state folder through which the daemon, the gate and the watchdog agree on who
 * schedules.
 *
 *     gate         The managed partitions, one a line. The gate holds their jobs while it exists.
 *                  The daemon writes it whenever it is missing, and touches it after each cycle in
 *                  which it could read Slurm and act: its time of change is the heartbeat.
 *                  A hand-back removes it first, and then frees the jobs (see orders.h).
 *     handed-back  While it exists, a daemon changes nothing in Slurm and leaves the gate open. */
#ifndef METE_ENGINES_SLURM_CONTROL_H
#define METE_ENGINES_SLURM_CONTROL_H

#include "base/error.h"

#define SLURM_GATE_FILE "gate"
#define SLURM_HANDED_BACK_FILE "handed-back"

/* Closes the gate on these partitions, each of which ends with a newline, and beats the heart. */
bool slurm_control_assert(const char *state_folder, const char *partitions, error *err);

bool slurm_control_is_handed_back(const char *state_folder);

#endif
