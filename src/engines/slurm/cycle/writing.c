/* The second half of a cycle: runs the commands that change Slurm, one after another. What fails is
 * found missing by the next cycle, and done again. */
#include <string.h>

#include "base/ascii.h"
#include "engines/slurm/control/orders.h"
#include "engines/slurm/cycle/state.h"

/* A command that takes this long to fail has not reached the controller, and the rest would not. */
#define UNREACHABLE_AFTER (5 * SECOND)

void slurm_writes_free(slurm_engine *self)
{
    ARRAY_EACH (each, &self->writes) {
        string_list_free(&each->arguments);
        ARRAY_FREE(&each->memos);
        free(each->input);
    }
    ARRAY_FREE(&self->writes);
    self->next_write = 0;
}

/* Adds a write for scontrol that comes before all that are waiting. */
static slurm_write *insert_script(slurm_engine *self, write_kind kind, char *script)
{
    slurm_write added = *slurm_add_write(self, kind, (const char *const[]){"scontrol", NULL});
    added.input = script;
    slurm_write *next = &self->writes.items[self->next_write];
    memmove(next + 1, next, (size_t)(self->writes.count - 1 - self->next_write) * sizeof *next);
    *next = added;
    return next;
}

static void release(slurm_engine *self, slurm_write pins)
{
    bool push = slurm_others_wait(&self->now);
    text script = {0};
    /* A pin that was too long for a line is in the arguments: scontrol update JobId=12 ... */
    const char *lines = pins.input ? pins.input : pins.arguments.items[2];
    for (const char *line = lines; *line; line = ascii_next_line(line)) {
        const char *id = strchr(line, '=') + 1;
        char *name = memory_copy_text(id, strcspn(id, " "));
        slurm_order_release(name, push, &script);
        free(name);
    }
    slurm_write *added = insert_script(self, WRITE_RELEASES, text_take(&script));
    ARRAY_EACH (memo, &pins.memos) {
        (*memo)->step = STEP_PINNED;
        ARRAY_PUSH(&added->memos, *memo);
    }
}

/* scontrol does not say reliably which of its lines failed, so each is tried again alone. */
static void split(slurm_engine *self, slurm_write pins)
{
    const char *line = pins.input;
    ARRAY_EACH (memo, &pins.memos) {
        size_t length = strcspn(line, "\n") + 1;
        slurm_write *added = insert_script(self, WRITE_PINS, memory_copy_text(line, length));
        ARRAY_PUSH(&added->memos, *memo);
        line += length;
    }
}

static void advance(const slurm_write *done, order_step step)
{
    ARRAY_EACH (memo, &done->memos) {
        (*memo)->step = step;
        (*memo)->since = time_since_boot();
    }
}

static bool has_missed(const char *fault)
{
    return strstr(fault, "Invalid job id") || strstr(fault, "already");
}

static void absorb(slurm_engine *self, slurm_write done, const slurm_reply *reply)
{
    const char *fault = reply->fault.message;
    if (done.kind == WRITE_SUBMISSION)
        slurm_replica_submitted(self, done.run, reply);
    else if (done.kind == WRITE_PINS && reply->ok)
        release(self, done);
    else if (done.kind == WRITE_PINS && done.memos.count > 1)
        split(self, done);
    else if (done.kind == WRITE_PINS)
        slurm_refuse(done.memos.items[0], fault);
    else if (done.kind == WRITE_SIGNAL && reply->ok)
        advance(&done, STEP_SIGNALLED);
    else if (done.kind == WRITE_SIGNAL && has_missed(fault))
        advance(&done, STEP_MISSED);
    /* A job that ends just before it is held or explained is no fault, and nor is one that
     * Slurm changes and then finds that it would not start. */
    else if (!reply->ok && !strstr(fault, "already") && !strstr(fault, "no longer") &&
             !slurm_fault_is_objection(fault))
        slurm_report_fault(self, &reply->fault);
}

static void on_reply(void *context, slurm_reply *reply)
{
    slurm_engine *self = context;
    slurm_command_done(self);
    slurm_write done = self->writes.items[self->next_write++];
    if (done.kind == WRITE_RELEASES)
        advance(&done, STEP_RELEASED);
    /* A controller may pass a signal on, and crash before it answers. */
    if (done.kind == WRITE_SIGNAL && !reply->ok && !has_missed(reply->fault.message))
        done.memos.items[0]->maybe_signalled = true;
    /* Slurm 22.05 refuses changes for a moment while it tells its database of a job. */
    if (done.kind != WRITE_SUBMISSION && !reply->ok && strstr(reply->fault.message, "try again")) {
        if (done.kind == WRITE_RELEASES)
            advance(&done, STEP_CHOSEN);
    } else if (reply->ok || time_since_boot() - self->write_began < UNREACHABLE_AFTER) {
        absorb(self, done, reply);
    } else {
        slurm_report_fault(self, &reply->fault);
        self->next_write = self->writes.count;
    }
    slurm_write_all(self);
}

void slurm_write_all(slurm_engine *self)
{
    if (self->next_write == self->writes.count) {
        slurm_writes_free(self);
        self->after_cycle(self);
        return;
    }
    const slurm_write *next = &self->writes.items[self->next_write];
    self->write_began = time_since_boot();
    slurm_run(self,
              &(slurm_request){(const char *const *)next->arguments.items, .input = next->input,
                               .bare = next->kind == WRITE_SUBMISSION},
              on_reply);
}
