/* What the daemon does by the clock alone: it follows the wall clock when that is set (clock.h
 * explains how) and the zone into and out of summer time, and it prunes the store. */
#ifndef METE_DAEMON_SITE_HOUSEKEEPING_H
#define METE_DAEMON_SITE_HOUSEKEEPING_H

#include "daemon/state/state.h"

/* It begins at once, so the site must be installed and the store up to date. */
struct housekeeping *housekeeping_create(server *daemon);

/* Accepts NULL. */
void housekeeping_destroy(struct housekeeping *self);

/* The server that a callback was given, with its clock read. If the wall clock has been set, every
 * time in memory has been shifted, and there is a new core, as after a reload. */
server *server_wake(void *context);

/* The same, but a commit that was put off stays so, and jobs may have ended in memory alone. It is
 * for the callbacks that a stream of short jobs makes, which are to share that commit. */
server *server_wake_sharing(void *context);

#endif
