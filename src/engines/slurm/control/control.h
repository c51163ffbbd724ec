/* The files in the state folder through which the daemon, the gate and the watchdog agree on who
 * schedules.
 *
 *     gate         The managed partitions, one a line, and the lines with a blank that
 *                  mete_gate.lua describes. The gate holds those partitions' jobs while it exists.
 *                  The daemon writes it whenever it is missing, and touches it after each cycle in
 *                  which it could read Slurm and act: its time of change is the heartbeat.
 *                  A hand-back removes it first, and then frees the jobs (see orders.h).
 *     handed-back  While it exists, a daemon changes nothing in Slurm and leaves the gate open.
 *     writing      Locked from before the daemon looks for handed-back until its cycle is over. A
 *                  hand-back waits for that, or it might unmark a job that is just being held.
 *     watchdog     Locked for as long as a watchdog runs. */
#ifndef METE_ENGINES_SLURM_CONTROL_CONTROL_H
#define METE_ENGINES_SLURM_CONTROL_CONTROL_H

#include "base/error.h"
#include "base/instant.h"

/* Closes the gate with these lines, and renews the heartbeat. */
bool slurm_control_close(const char *state_folder, const char *lines, error *err);

/* The last heartbeat, by the wall clock; UNSTATED while the gate is open. */
instant slurm_control_heartbeat(const char *state_folder);

/* Opens the gate, unless it is open. */
bool slurm_control_open(const char *state_folder, error *err);

bool slurm_control_is_handed_back(const char *state_folder);

/* Fails unless the folder exists and may be written. */
bool slurm_control_set_handed_back(const char *state_folder, bool handed_back, error *err);

/* Returns a file that keeps the lock until it is closed, or NONE. */
int slurm_control_lock_writing(const char *state_folder, error *err);
bool slurm_control_is_writing(const char *state_folder);

/* Makes this process the watchdog, until it ends. Fails if there is one. */
bool slurm_control_lock_watchdog(const char *state_folder, error *err);
bool slurm_control_is_watched(const char *state_folder);

#endif
