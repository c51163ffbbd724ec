/* mete hand-back: gives the queue back to Slurm for good. */
#include <poll.h>

#include "base/system.h"
#include "client/default_paths.h"
#include "engines/slurm/commands/commands.h"
#include "engines/slurm/control/control.h"
#include "engines/slurm/control/hand_back.h"
#include "options/console.h"

/* A dead daemon's last command may still be under way, so one round that finds nothing is not
 * enough. */
enum { QUIET_ROUNDS = 3, PAUSE_MS = 1000 };

/* A daemon that takes longer over a cycle is stuck, which must not prevent a hand-back. */
#define LONGEST_CYCLE (30 * SECOND)

typedef struct {
    const char *state_folder;
    duration wait;
    bool undo;
} hand_back_options;

static const option own_options[] = {
    {"state", "DIR", "the daemon's state folder (default " SYSTEM_STATE ")",
     OPTION_TEXT(hand_back_options, state_folder)},
    {"wait", "DURATION", "how long to wait for jobs that are being preempted (default 5m)",
     OPTION_DURATION(hand_back_options, wait, SECOND)},
    {"undo", NULL, "let mete schedule again", OPTION_FLAG(hand_back_options, undo)},
    {0},
};

static bool explain_remainder(const hand_back_round *found, error *err)
{
    if (*found->fault.message)
        return error_set(err, "%s", found->fault.message);
    return error_set(err, "some jobs are still stopping or changing (%d)",
                     found->stopping + found->changed);
}

static void await_daemon(const char *state_folder)
{
    if (slurm_control_is_writing(state_folder))
        console_note("waiting for the daemon to end its cycle");
    instant deadline = time_since_boot() + LONGEST_CYCLE;
    while (slurm_control_is_writing(state_folder) && time_since_boot() < deadline)
        poll(NULL, 0, PAUSE_MS / 10);
}

static bool hand_back(const hand_back_options *asked, error *err)
{
    await_daemon(asked->state_folder);
    instant deadline = instant_after(time_since_boot(), asked->wait);
    bool waiting = false;
    for (int quiet = 0; quiet < QUIET_ROUNDS; poll(NULL, 0, quiet < QUIET_ROUNDS ? PAUSE_MS : 0)) {
        hand_back_round found;
        if (!slurm_control_open(asked->state_folder, err) ||
            !slurm_hand_back(asked->state_folder, &found, err))
            return false;
        quiet = found.changed || found.stopping ? 0 : quiet + 1;
        if (found.changed && !*found.fault.message)
            console_note("jobs handed back to Slurm: %d", found.changed);
        if (found.stopping && !waiting)
            console_note("waiting for jobs that are stopping: %d", found.stopping);
        waiting = found.stopping;
        if (!quiet && time_since_boot() > deadline)
            return explain_remainder(&found, err);
    }
    return true;
}

static int run_hand_back(void *args)
{
    const hand_back_options *asked = args;
    error err;
    if (!slurm_control_set_handed_back(asked->state_folder, !asked->undo, &err))
        return console_error(&err);
    if (asked->undo) {
        console_note("the daemon may schedule again, and does so as soon as it runs");
        return EXIT_OK;
    }
    if (!hand_back(asked, &err)) {
        console_refuse("the hand-back is not finished: %s; run this again", err.message);
        return EXIT_FAILED;
    }
    console_note("Slurm schedules now; `mete hand-back --undo` returns the queue to mete");
    return EXIT_OK;
}

const command_spec command_hand_back = {
    .name = "hand-back",
    .about = "Opens the gate and frees the jobs that mete holds, so that Slurm schedules them. "
             "Running jobs go on, and the holds of administrators and owners stay. The daemon, "
             "whether it runs now or starts later, changes nothing until --undo.",
    .groups = {{"Options", own_options, 0}},
    .examples = {"mete hand-back", "mete hand-back --undo"},
    COMMAND_RUNS(run_hand_back, hand_back_options, .state_folder = SYSTEM_STATE,
                 .wait = 5 * MINUTE),
};
