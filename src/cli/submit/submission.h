/* Turns a draft into the document that asks the daemon for a job. A draft begins in job_command.h,
 * and takes the options of a script and then those of the command line. */
#ifndef METE_CLI_SUBMIT_SUBMISSION_H
#define METE_CLI_SUBMIT_SUBMISSION_H

#include "base/notes.h"
#include "client/client.h"

/* A job of Slurm's commands always has Slurm's variables, and has no GPU unless it asks. */
typedef enum { SUBMITTED_BY_METE, SUBMITTED_BY_SLURM_COMMAND } submitter;

/* Works out its totals, and adds this process's surroundings. The daemon is asked only about
 * "last" and about the node, if the draft mentions them. */
bool submission_finish(client *daemon, json_t *draft, submitter by, notes *remarks, error *err);

/* The same for an engine that steers a queue, and translates the draft into its own command. */
bool submission_finish_steered(json_t *draft, error *err);

/* Takes "last" out of a dependency. */
bool submission_resolve_dependency(client *daemon, json_t *submission, error *err);

/* Sends it, once, and prints the daemon's warnings, unless they are the same as `told`, which may
 * be NULL. Returns {id, ids, warnings}. */
json_t *submission_send(client *daemon, const json_t *submission, const json_t *told, error *err);

#endif
