#include "daemon/site/housekeeping.h"

#include "base/arithmetic.h"
#include "base/notation/time_text.h"
#include "daemon/jobs/live_job.h"
#include "daemon/loop/commits.h"
#include "daemon/services/live_services.h"
#include "daemon/site/configuration.h"
#include "daemon/site/outside_use.h"

/* Zones change their offsets on such boundaries. */
#define ZONE_BOUNDARY (15 * MINUTE)

struct housekeeping {
    alarm_clock *clock_alarm, *prune_alarm;
    struct outside_use *outside_use;
};

static void rebuild_core(server *self)
{
    notes unwanted = {0};
    configuration_install(self, self->site, &unwanted);
    notes_free(&unwanted);
}

static void follow_wall_clock(server *self)
{
    instant before = self->clock.now;
    for (time_shift shift; clock_follow_wall(&self->clock, self->records, &shift);) {
        live_runs_shift(self, shift);
        live_jobs_shift(self, shift);
        self->started += shift.by;
    }
    duration step = self->clock.now - before;
    if (step == 0)
        return;
    server_log(self,
               "the clock was set %s by %s; dates follow it, and running jobs keep their time",
               step < 0 ? "back" : "forward", duration_rough(llabs(step)).string);
    rebuild_core(self);
    alarm_ring_by(self->housekeeping->prune_alarm, self->clock.now + SECOND);
}

server *server_wake_sharing(void *context)
{
    server *self = context;
    clock_tick(&self->clock);
    /* A new core is built from the store, which must be up to date. */
    if (self->housekeeping && !commit_fault(self))
        follow_wall_clock(self);
    return self;
}

server *server_wake(void *context)
{
    server *self = server_wake_sharing(context);
    commit_catch_up(self);
    return self;
}

static instant next_look_at_clocks(const server *self)
{
    instant boundary = (self->clock.now / ZONE_BOUNDARY + 1) * ZONE_BOUNDARY;
    return min_i64(self->clock.now + MINUTE, self->site->services.count > 0 ? boundary : NEVER);
}

static void look_at_clocks(void *context)
{
    server *self = server_wake(context);
    if (live_services_zone_has_changed(self) && !commit_fault(self))
        rebuild_core(self);
    /* A commit saves the time, so the end of a run that a power cut takes is known this closely. */
    if (live_runs_first(self))
        commit_soon(self);
    alarm_set(self->housekeeping->clock_alarm, next_look_at_clocks(self));
}

static void prune(void *context)
{
    server *self = context;
    instant next = store_tidy(self->records, self->site->fair_share.window, self->clock.now);
    alarm_set(self->housekeeping->prune_alarm, next);
}

struct housekeeping *housekeeping_create(server *daemon)
{
    struct housekeeping *self = memory_zeroed(1, sizeof *self);
    self->clock_alarm = alarm_create(daemon->loop, &daemon->clock, look_at_clocks, daemon);
    self->prune_alarm = alarm_create(daemon->loop, &daemon->clock, prune, daemon);
    self->outside_use = daemon->outside_use = outside_use_create(daemon);
    outside_use_review(daemon);
    alarm_set(self->clock_alarm, next_look_at_clocks(daemon));
    alarm_set(self->prune_alarm, daemon->clock.now + SECOND);
    return self;
}

void housekeeping_destroy(struct housekeeping *self)
{
    if (!self)
        return;
    alarm_destroy(self->clock_alarm);
    alarm_destroy(self->prune_alarm);
    outside_use_destroy(self->outside_use);
    free(self);
}
