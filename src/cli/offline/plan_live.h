/* mete plan --live: the daemon's own plan for the coming day. */
#ifndef METE_CLI_OFFLINE_PLAN_LIVE_H
#define METE_CLI_OFFLINE_PLAN_LIVE_H

#include <stdbool.h>

/* Returns the exit status. */
int plan_live_show(bool as_json);

#endif
