#include "daemon/loop/commits.h"

#include <string.h>

#include "base/arithmetic.h"

/* How long the journal may stay unsaved, and how soon a commit that failed is tried again. */
#define COMMIT_DELAY SECOND

/* Within this long of a commit, commit_with_next() puts the next off for as long again. */
#define SHARING_INTERVAL ((duration)10)

typedef struct {
    commit_action *on_durable, *on_failure;
    int64_t id;
} commit_step;

typedef ARRAY(commit_step) commit_steps;

struct commits {
    instant deadline, last_commit;
    bool put_off; /* the queued steps wait for the deadline */
    bool failing;
    error fault;
    commit_steps queue[STAGES];
};

struct commits *commits_create(void)
{
    return memory_copy(&(struct commits){.deadline = NEVER}, 1, sizeof(struct commits));
}

void commits_destroy(struct commits *self)
{
    for (commit_stage stage = 0; stage < STAGES; stage++)
        ARRAY_FREE(&self->queue[stage]);
    free(self);
}

static void commit_by(server *self, instant when)
{
    self->commits->deadline = min_i64(self->commits->deadline, when);
    alarm_ring_by(self->turn_alarm, when);
}

void commit_now(server *self)
{
    commit_by(self, self->clock.now);
}

void commit_with_next(server *self)
{
    struct commits *module = self->commits;
    module->put_off = self->driver.runs_here && !module->failing &&
                      llabs(self->clock.now - module->last_commit) < SHARING_INTERVAL;
    commit_by(self, self->clock.now + (module->put_off ? SHARING_INTERVAL : 0));
}

void commit_soon(server *self)
{
    commit_by(self, self->clock.now + COMMIT_DELAY);
}

instant commit_deadline(const server *self)
{
    return self->commits->deadline;
}

const error *commit_fault(const server *self)
{
    return self->commits->failing ? &self->commits->fault : NULL;
}

void after_commit(server *self, commit_stage stage, commit_action *on_durable,
                  commit_action *on_failure, int64_t id)
{
    ARRAY_PUSH(&self->commits->queue[stage], (commit_step){on_durable, on_failure, id});
    alarm_ring_by(self->turn_alarm, self->clock.now);
}

static bool commit(server *self)
{
    struct commits *module = self->commits;
    clock_save(&self->clock, self->records);
    bool durable = store_commit(self->records, &module->fault) == STORE_DURABLE;
    if (durable && module->failing)
        server_log(self, "the store can be written again");
    if (!durable && !module->failing)
        server_log(self, "%s. Running jobs go on, but none is taken or started",
                   module->fault.message);
    module->failing = !durable;
    module->put_off = false;
    module->last_commit = self->clock.now;
    module->deadline = durable ? NEVER : clock_tick(&self->clock) + COMMIT_DELAY;
    self->counters.commits += durable;
    return durable;
}

static void take_step(server *self, commit_stage stage, commit_step step, bool durable)
{
    commit_action *action = durable ? step.on_durable : step.on_failure;
    if (action)
        action(self, step.id);
    else
        ARRAY_PUSH(&self->commits->queue[stage], step);
}

/* A step may write to the store and queue more, which must wait for the next commit. So the whole
 * queue is taken out first. */
static void take_steps(server *self, bool durable)
{
    commit_steps taken[STAGES];
    memcpy(taken, self->commits->queue, sizeof taken);
    memset(self->commits->queue, 0, sizeof taken);
    for (commit_stage i = 0; i < STAGES; i++) {
        commit_stage stage = durable ? i : STAGES - 1 - i;
        ARRAY_EACH (step, &taken[stage])
            take_step(self, stage, *step, durable);
        ARRAY_FREE(&taken[stage]);
    }
}

void commit_catch_up(server *self)
{
    if (self->commits->put_off)
        take_steps(self, commit(self));
}

void commit_and_act(server *self)
{
    if (self->commits->deadline <= self->clock.now)
        take_steps(self, commit(self));
    else if (!self->commits->failing && !self->commits->put_off)
        take_steps(self, true);
}
