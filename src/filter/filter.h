/* A site's submit filter: the cli_filter.lua that it has for Slurm, which accepts or refuses each
 * job. docs/reference/daemon.md says what a script can see and do.
 *
 * The script runs in a child process. Lua's own hooks see neither finalizers nor the loops inside
 * its library, such as pattern matching, so only a process can be stopped wherever it is. */
#ifndef METE_FILTER_FILTER_H
#define METE_FILTER_FILTER_H

#include "base/notes.h"
#include "filter/question.h"
#include "model/cluster.h"

typedef struct filter filter;

typedef enum {
    FILTER_ACCEPTED,
    FILTER_REFUSED, /* by the script's choice, or because it raised an error */
    FILTER_STOPPED, /* it went beyond a bound, which refuses the job too */
} filter_verdict;

/* Copies the script and tries it. Fails if it does not load, or has no slurm_cli_pre_submit. */
filter *filter_create(const site_script *script, error *err);
void filter_destroy(filter *self);

/* Runs the script afresh for one job, and waits for it. What it says about a job that it accepts
 * is added to `remarks`; otherwise `why` has its message. */
filter_verdict filter_judge(filter *self, const filter_question *job, notes *remarks, error *why);

#endif
