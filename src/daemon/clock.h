/* The daemon's time: Unix milliseconds that advance with the time since boot. Setting the wall
 * clock moves no limit and no protection, even if the daemon restarts in between. */
#ifndef METE_DAEMON_CLOCK_H
#define METE_DAEMON_CLOCK_H

#include "daemon/store.h"

struct event;
struct event_base;

typedef struct {
    instant booted; /* what this clock read when the machine started */
    instant now;    /* the last reading; it never decreases */
} steady_clock;

/* Continues the store's clock. After a reboot that is the wall clock, unless it is behind. */
bool clock_start(steady_clock *self, store *records, error *err);

/* Takes a new reading. */
instant clock_tick(steady_clock *self);

/* Notes the last reading in the store, so that no later daemon begins before it. */
void clock_save(const steady_clock *self, store *records);

/* What this clock will read when the wall clock reads `wall`. */
instant clock_from_wall(const steady_clock *self, instant wall);

/* Calls a function at a time on this clock, with a fresh reading taken. */
typedef struct alarm_clock alarm_clock;
typedef void alarm_handler(void *context);

alarm_clock *alarm_create(struct event_base *loop, steady_clock *time, alarm_handler *ring,
                          void *context);
void alarm_destroy(alarm_clock *self);

/* Replaces the time set; NEVER turns it off. If it is due, it rings after the events at hand. */
void alarm_set(alarm_clock *self, instant when);

/* Brings it forward to `when`, unless it will ring sooner. */
void alarm_ring_by(alarm_clock *self, instant when);

#endif
