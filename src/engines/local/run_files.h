/* What the engine and a supervisor share: two files for each run, in the folder runs/.
 *
 * ID       The record. Its phase is written before the step that it names, and in place, so a full
 *          disk cannot lose an exit status. It is created exclusively, so no run is launched twice.
 * ID.line  The control pipe, which the supervisor holds open from its start until it has recorded
 *          the end. So the kernel says whether it lives, and no process id is ever trusted. A byte
 *          written to it is a pipe_request.
 *
 * A launch does not wait for these files to reach the disk, so they can be trusted only within the
 * boot that wrote them. An empty file named after the present boot marks that they can. If it is
 * missing, the machine has restarted or the store was restored without these files, and each run
 * with no recorded end is lost. */
#ifndef METE_ENGINES_LOCAL_RUN_FILES_H
#define METE_ENGINES_LOCAL_RUN_FILES_H

#include <signal.h>

#include "base/system.h"
#include "engines/launcher.h"

typedef enum {
    RECORD_PREPARED,
    RECORD_BEGUN,
    RECORD_ENDED,
    RECORD_CUT_BY_REBOOT,
    RECORD_UNKNOWN, /* the folder had neither a record of the run, nor any sign of a reboot */
} record_phase;

/* The status of a job that died of TERM, or that handled it and exited as a shell would. */
enum { EXIT_BY_TERM = 128 + SIGTERM };

/* The last is followed, in the same write, by a signal_target and a signal's number. */
typedef enum { PIPE_STOP, PIPE_TERMINATE, PIPE_WARN, PIPE_SIGNAL } pipe_request;

#define RUN_RECORD_FORMAT "mete-1\n"
#define RUN_MARK_NAME "METE_RUN"

/* Written as it is, within one disk sector. Supervisors outlive upgrades, so members may only be
 * added, in place of `spare`. */
typedef struct {
    char format[8];
    int32_t phase;
    int32_t supervisor; /* its process id, once begun */
    uint32_t user;
    int32_t exit_code, signal;
    uint8_t interactive, stopped, abandoned;
    uint8_t takes_signals;   /* without this, its supervisor takes any byte for PIPE_STOP */
    int32_t peak_memory_mib; /* so far; 0 if unknown */
    uint8_t spare[24];
    int64_t ended_since_boot, ended_wall_time;
    boot_id boot;
    char mark[48]; /* "METE_RUN=random": in its processes' environment, and its client's address */
    char failure[344];
} supervisor_record;

_Static_assert(sizeof(supervisor_record) == 512, "a record is written whole or not at all");

/* The descriptors of a new run. Each is NONE when closed. */
typedef struct {
    int record;
    int supervisor_end, engine_end; /* of the control pipe */
} run_files;

/* Opens runs/ in the state folder, making it if need be. Returns NONE on failure. */
int run_folder_open(const char *state_folder, error *err);

/* Readies the folder for this boot: records which of `runs` are lost, and removes the files of all
 * others. Returns false if a full disk kept it from recording that. */
bool run_folder_recover(int folder, const engine_run *runs, int count);

/* Creates a run's files, or fails and leaves things as they were. */
bool run_files_create(int folder, int64_t run, const supervisor_record *first, run_files *files,
                      error *err);
void run_files_close(run_files *self);
void run_files_remove(int folder, int64_t run);

/* Sets `*control_pipe` to the engine's end, or to NONE if no supervisor is at the other. Fails if
 * it cannot tell. */
bool run_pipe_open(int folder, int64_t run, int *control_pipe, error *err);

/* SIGPIPE must be ignored. */
void run_pipe_ask(int control_pipe, pipe_request request);
bool run_pipe_ask_signal(int control_pipe, int number, signal_target target);

/* Stops every run of a state folder, each with its own signal and grace period, and returns when
 * all have ended. It needs no engine; the next one reports the runs as stopped. */
bool run_folder_stop_all(const char *state_folder, error *err);

/* A record with a new mark. */
supervisor_record record_prepare(const boot_id *boot, uid_t user, bool interactive);

/* A run with no record yet reads as prepared. Fails if the record is damaged or out of reach. */
bool record_load(int folder, int64_t run, supervisor_record *record);
bool record_read(int file, supervisor_record *record);
bool record_write(int file, const supervisor_record *record);

/* How a run whose supervisor has gone ended. The result points into the record. */
run_end record_end(const supervisor_record *record, const boot_id *boot);

#endif
