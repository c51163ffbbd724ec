#include "daemon/state/clock.h"

#include <event2/event.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/arithmetic.h"
#include "base/system.h"

/* The loop's timers stand still while the machine is suspended, so no sleep is trusted for long. */
#define MAX_SLEEP MINUTE

/* Clocks that differ by less than this are left alone. */
#define TOLERANCE MINUTE

/* The two clocks are read one after the other, so they seem to differ a little even when they
 * agree. Correcting for that would move a whole second into the one before it. */
#define READING_ERROR (SECOND / 20)

/* The first moment of 2025. A clock that has gone back further has lost its battery. */
#define MIN_DATE (1735689600 * SECOND)

/* A step back that is shorter than this is never taken to be undone by a later boot, which would
 * look the same after an ordinary shutdown. */
#define MAX_ORDINARY_DOWNTIME (4 * WEEK)

#define BOOT_FACT "clock.boot_id"
#define BOOTED_FACT "clock.booted"
#define LATEST_FACT "clock.latest"

static bool get_instant(store *records, const char *name, instant *result, error *err)
{
    char *value = NULL;
    bool ok = store_get_fact(records, name, &value, err);
    *result = value ? strtoll(value, NULL, 10) : 0;
    free(value);
    return ok;
}

static void put_instant(store *records, const char *name, instant when)
{
    char value[24];
    snprintf(value, sizeof value, "%" PRId64, when);
    store_put_fact(records, name, value);
}

static void set_reading(steady_clock *self, store *records, instant now)
{
    self->booted += now - self->now;
    self->now = now;
    put_instant(records, BOOTED_FACT, self->booted);
    clock_save(self, records);
}

static time_shift stretch(steady_clock *self, store *records, time_gap gap, duration by)
{
    time_shift shift = {gap.until, by, gap.in_boot};
    set_reading(self, records, self->now + by);
    store_shift_times(records, shift, self->now);
    gap.until += by;
    gap.length += by;
    gap.taken_back = max_i64(-by, 0);
    store_put_gap(records, &gap);
    return shift;
}

/* How far the wall clock, which has just read `wall`, is ahead. */
static duration measured_lead(const steady_clock *self, instant wall)
{
    return wall - self->booted - time_since_boot();
}

/* The same as of now; 0 if that is too little to matter, or it cannot be right. */
static duration wall_lead(const steady_clock *self)
{
    instant wall = wall_time();
    duration lead = measured_lead(self, wall);
    return llabs(lead) < TOLERANCE || (lead < 0 && wall < MIN_DATE) ? 0 : lead;
}

/* A step back comes out of the newest gap that is long enough. A step forward first undoes a step
 * back, if it is long enough for that. Returns whether there was such a gap. */
static bool correct_gap(steady_clock *self, store *records, const time_gaps *gaps, duration lead,
                        time_shift *made)
{
    ARRAY_EACH (gap, gaps) {
        bool fits = lead < 0 ? gap->length + TOLERANCE / 2 > -lead
                             : gap->taken_back > 0 && gap->taken_back < lead + TOLERANCE;
        if (fits) {
            duration by = lead < 0 ? max_i64(lead, -gap->length) : min_i64(lead, gap->taken_back);
            *made = stretch(self, records, *gap, by);
            return true;
        }
    }
    return false;
}

bool clock_follow_wall(steady_clock *self, store *records, time_shift *made)
{
    duration lead = wall_lead(self);
    time_gaps gaps = {0};
    bool known = lead != 0 && store_get_gaps(records, &gaps, &(error){0});
    bool corrected = known && correct_gap(self, records, &gaps, lead, made);
    ARRAY_FREE(&gaps);
    if (corrected || !known || lead < 0)
        return corrected;
    *made = stretch(self, records, (time_gap){.until = self->now, .in_boot = true}, lead);
    return true;
}

/* Goes on from the last reading before the boot, through a gap, to the wall clock's time. */
static bool cross_reboot(steady_clock *self, store *records, error *err)
{
    time_gaps gaps = {0};
    bool ok = store_get_gaps(records, &gaps, err);
    ARRAY_EACH (gap, &gaps)
        if (gap->taken_back > 0 && gap->taken_back < MAX_ORDINARY_DOWNTIME) {
            gap->taken_back = 0;
            store_put_gap(records, gap);
        }
    self->booted = self->now - time_since_boot();
    if (wall_lead(self) != 0)
        correct_gap(self, records, &gaps, wall_lead(self), &(time_shift){0});
    ARRAY_FREE(&gaps);
    self->before_boot = self->now;
    instant wall = wall_time();
    if (self->now > 0 && wall > self->now)
        store_put_gap(records, &(time_gap){.until = wall, .length = wall - self->now});
    self->now = max_i64(self->now, wall);
    self->booted = self->now - time_since_boot();
    return ok;
}

bool clock_start(steady_clock *self, store *records, error *err)
{
    char *stored_boot = NULL;
    if (!get_instant(records, BOOTED_FACT, &self->booted, err) ||
        !get_instant(records, LATEST_FACT, &self->now, err) ||
        !store_get_fact(records, BOOT_FACT, &stored_boot, err))
        return false;
    self->before_boot = NEVER;
    self->resumed_from = self->now;
    boot_id boot = this_boot();
    bool same_boot = *boot.text && stored_boot && strcmp(boot.text, stored_boot) == 0;
    free(stored_boot);
    if (!same_boot && !cross_reboot(self, records, err))
        return false;
    self->booted = max_i64(self->booted, self->now - time_since_boot());
    store_put_fact(records, BOOT_FACT, boot.text);
    set_reading(self, records, clock_tick(self));
    while (clock_follow_wall(self, records, &(time_shift){0}))
        continue;
    return true;
}

instant clock_tick(steady_clock *self)
{
    self->now = max_i64(self->now, self->booted + time_since_boot());
    return self->now;
}

void clock_save(const steady_clock *self, store *records)
{
    put_instant(records, LATEST_FACT, self->now);
}

instant clock_from_wall(const steady_clock *self, instant wall)
{
    duration lead = measured_lead(self, wall_time());
    return llabs(lead) <= READING_ERROR ? wall : wall - lead;
}

struct alarm_clock {
    struct event *timer;
    steady_clock *time;
    alarm_handler *ring;
    void *context;
    instant when; /* since the boot, or NEVER */
};

static instant alarm_time(const alarm_clock *self)
{
    return self->when == NEVER ? NEVER : self->time->booted + self->when;
}

static void on_timer(evutil_socket_t unused, short flags, void *context)
{
    (void)unused;
    (void)flags;
    alarm_clock *self = context;
    if (clock_tick(self->time) < alarm_time(self)) {
        alarm_set(self, alarm_time(self));
        return;
    }
    self->when = NEVER;
    self->ring(self->context);
}

alarm_clock *alarm_create(struct event_base *loop, steady_clock *time, alarm_handler *ring,
                          void *context)
{
    alarm_clock *self = memory_zeroed(1, sizeof *self);
    *self = (alarm_clock){evtimer_new(loop, on_timer, self), time, ring, context, NEVER};
    if (!self->timer)
        memory_exhausted();
    return self;
}

void alarm_destroy(alarm_clock *self)
{
    if (self)
        event_free(self->timer);
    free(self);
}

void alarm_set(alarm_clock *self, instant when)
{
    self->when = when == NEVER ? NEVER : when - self->time->booted;
    event_del(self->timer);
    if (when == NEVER)
        return;
    /* A timer of no length waits for one more poll, so the loop cannot be kept from its sockets. */
    duration sleep = max_i64(0, min_i64(when - self->time->now, MAX_SLEEP));
    event_add(self->timer, TIMEVAL_OF(sleep));
}

void alarm_ring_by(alarm_clock *self, instant when)
{
    if (when < alarm_time(self))
        alarm_set(self, when);
}
