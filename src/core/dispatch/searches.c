#include "core/dispatch/searches.h"

#include "core/dispatch/state.h"
#include "core/preemption/rules.h"
#include "core/reservations/maintenance.h"
#include "core/tables/preemptible.h"

enum { MAX_PAUSE_DOUBLINGS = 3, MAX_FAILURES_IN_A_PASS = 8 };

bool searches_could_succeed(const core *self)
{
    return self->preemptible->runs + self->runs.stopping + self->runs.elastic.count > 0;
}

bool searches_open(core *self, int line)
{
    struct dispatch *dispatch = self->dispatch;
    ARRAY_PAD(&dispatch->lines, line + 1, (line_searches){.paused_until = INT64_MIN});
    line_searches *own = &dispatch->lines.items[line];
    bool paused = self->now < own->paused_until;
    int64_t newest = self->jobs.waiting.lines.items[line].newest;
    /* The longest pauses end in the regular passes, so that a quiet cluster falls silent. */
    if (paused && own->failed_passes <= MAX_PAUSE_DOUBLINGS)
        wake_by(self, own->paused_until);
    if (paused && newest <= own->seen)
        return false;
    if (dispatch->failures_pass != self->pass.number)
        dispatch->failed_searches.count = 0;
    dispatch->failures_pass = own->pass = self->pass.number;
    own->failures = 0;
    own->last_failure = NONE;
    own->first_sequence = paused ? own->seen + 1 : 0;
    own->seen = newest;
    return true;
}

/* NULL unless the job's line has been opened in this pass. */
static line_searches *searches_of(const core *self, job_id id)
{
    int line = self->jobs.waiting.entries.items[id].ticket.line;
    const struct dispatch *dispatch = self->dispatch;
    bool open =
        line < dispatch->lines.count && dispatch->lines.items[line].pass == self->pass.number;
    return open ? &dispatch->lines.items[line] : NULL;
}

/* Whether the job that failed asked for no more than this one, and was permitted no less. */
static bool dooms(const core *self, const failed_search *failure, job_id id)
{
    const job_request *failed = &job_at(self, failure->job)->request;
    const job_request *request = &job_at(self, id)->request;
    return failure->span <= self->jobs.waiting.entries.items[id].ticket.span &&
           preemption_rights_cover(self, job_at(self, failure->job), job_at(self, id)) &&
           shape_covers(request->shape, failed->shape) &&
           (failed->time_limit <= request->time_limit || !maintenance_is_planned(self));
}

bool searches_are_paused(const core *self, job_id id)
{
    const line_searches *own = searches_of(self, id);
    return !own || self->jobs.waiting.entries.items[id].sequence < own->first_sequence;
}

bool searches_are_worthwhile(const core *self, job_id id)
{
    if (searches_are_paused(self, id))
        return false;
    const line_searches *own = searches_of(self, id);
    const failed_search *failures = self->dispatch->failed_searches.items;
    for (int i = own->last_failure; i != NONE; i = failures[i].previous)
        if (dooms(self, &failures[i], id))
            return job_at(self, id)->was_backfilled;
    return true;
}

void searches_note_failure(core *self, job_id id, bool made)
{
    line_searches *own = searches_of(self, id);
    if (!own)
        return;
    /* A stay matters only if it could run into a claim. */
    bool stay_matters = made && self->pass.claims.terms.count > 0;
    duration span = stay_matters ? self->jobs.waiting.entries.items[id].ticket.span : 0;
    ARRAY_PUSH(&self->dispatch->failed_searches, (failed_search){id, span, own->last_failure});
    own->last_failure = self->dispatch->failed_searches.count - 1;
    if (++own->failures == MAX_FAILURES_IN_A_PASS)
        own->first_sequence = INT64_MAX;
    if (self->now < own->paused_until || self->limits.search_pause == 0)
        return;
    int doublings = min_int(own->failed_passes++, MAX_PAUSE_DOUBLINGS);
    own->paused_until = self->now + (self->limits.search_pause << doublings);
    if (own->failed_passes <= MAX_PAUSE_DOUBLINGS)
        wake_by(self, own->paused_until);
}

void searches_note_success(core *self, job_id id)
{
    line_searches *own = searches_of(self, id);
    if (own)
        own->failed_passes = 0;
}
