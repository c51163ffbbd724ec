#include "daemon/clock.h"

#include <event2/event.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "base/arithmetic.h"

/* The loop's timers stand still while the machine is suspended, so no sleep is trusted for long. */
#define LONGEST_SLEEP MINUTE

#define BOOT_FACT "clock.boot_id"
#define BOOTED_FACT "clock.booted"
#define LATEST_FACT "clock.latest"

static instant read_clock(clockid_t which)
{
    struct timespec reading;
    clock_gettime(which, &reading);
    return reading.tv_sec * SECOND + reading.tv_nsec / 1000000;
}

/* Leaves `id` empty where the kernel does not say. */
static void read_boot_id(char *id, int size)
{
    FILE *file = fopen("/proc/sys/kernel/random/boot_id", "re");
    if (!file || !fgets(id, size, file))
        *id = '\0';
    id[strcspn(id, "\n")] = '\0';
    if (file)
        (void)fclose(file);
}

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

bool clock_start(steady_clock *self, store *records, error *err)
{
    char *stored_boot = NULL;
    if (!get_instant(records, BOOTED_FACT, &self->booted, err) ||
        !get_instant(records, LATEST_FACT, &self->now, err) ||
        !store_get_fact(records, BOOT_FACT, &stored_boot, err))
        return false;
    char boot[64];
    read_boot_id(boot, sizeof boot);
    duration uptime = read_clock(CLOCK_BOOTTIME);
    if (!*boot || !stored_boot || strcmp(boot, stored_boot) != 0)
        self->booted = read_clock(CLOCK_REALTIME) - uptime;
    self->booted = max_i64(self->booted, self->now - uptime);
    free(stored_boot);
    store_put_fact(records, BOOT_FACT, boot);
    put_instant(records, BOOTED_FACT, self->booted);
    clock_tick(self);
    return true;
}

instant clock_tick(steady_clock *self)
{
    self->now = max_i64(self->now, self->booted + read_clock(CLOCK_BOOTTIME));
    return self->now;
}

void clock_save(const steady_clock *self, store *records)
{
    put_instant(records, LATEST_FACT, self->now);
}

instant clock_from_wall(const steady_clock *self, instant wall)
{
    return wall - read_clock(CLOCK_REALTIME) + self->booted + read_clock(CLOCK_BOOTTIME);
}

struct alarm_clock {
    struct event *timer;
    steady_clock *time;
    alarm_handler *ring;
    void *context;
    instant when;
};

static void on_timer(evutil_socket_t unused, short flags, void *context)
{
    (void)unused;
    (void)flags;
    alarm_clock *self = context;
    if (clock_tick(self->time) < self->when) {
        alarm_set(self, self->when);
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
    self->when = when;
    event_del(self->timer);
    if (when == NEVER)
        return;
    /* A timer of no length waits for one more poll, so the loop cannot be kept from its sockets. */
    duration sleep = max_i64(0, min_i64(when - self->time->now, LONGEST_SLEEP));
    event_add(self->timer, &(struct timeval){sleep / SECOND, sleep % SECOND * 1000});
}

void alarm_ring_by(alarm_clock *self, instant when)
{
    if (when < self->when)
        alarm_set(self, when);
}
