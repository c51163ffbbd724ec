/* Runs the site's `job_event` hook: once for each event, with that as a line of JSON on its
 * standard input. The loop never waits for it, so a slow hook only makes events late. */
#ifndef METE_DAEMON_JOBS_EVENT_HOOK_H
#define METE_DAEMON_JOBS_EVENT_HOOK_H

#include "daemon/state/state.h"

typedef struct event_hook event_hook;

event_hook *event_hook_create(server *daemon);

/* Gives the events that still wait a moment to be delivered, and logs how many were not. */
void event_hook_destroy(event_hook *self);

/* Whether the daemon may run the hook of a site that it has just read. A program that
 * cannot be run draws only a remark, since it may yet be installed. */
bool event_hook_check(const server *daemon, const cluster *site, notes *remarks, error *err);

/* Queues an event. Those with the same `key` are delivered in order, one at a time. */
void event_hook_send(event_hook *self, int64_t key, const json_t *document);

#endif
