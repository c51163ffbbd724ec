/* Why a job waits. A pass records only a coarse reason for each group of jobs; the finer ones are
 * worked out here, when somebody asks. */
#include "core/core.h"
#include "core/tables/jobs.h"
#include "core/tables/nodes.h"
#include "core/usage/caps.h"
#include "methods/placement/advice.h"

/* Whether claims of this kind, with any stronger, are enough to keep the job from starting. */
static bool is_kept_out_by(const core *self, const job *which, claim_kind kind)
{
    bool any = false;
    ARRAY_EACH (term, &self->pass.claims.terms)
        any |= term->kind == kind;
    timeline strong = self->pass.claims;
    strong.weakest = kind;
    placement_view view = {&self->nodes.free, &strong, .stay = jobs_stay(self, which, self->now)};
    return any && !placement_fits(&view, which->request.shape);
}

static wait_reason look_closer(const core *self, const job *which, wait_reason reason)
{
    const shape *wanted = which->request.shape;
    placement_view unclaimed = {.free = &self->nodes.free};
    if ((reason != WAIT_BUSY && reason != WAIT_RESERVED) ||
        wanted->gpus > self->nodes.free.free_gpus)
        return reason;
    if (!placement_fits(&unclaimed, wanted))
        return advice_applies(&unclaimed, wanted) ? WAIT_BLOCKS : reason;
    if (is_kept_out_by(self, which, CLAIM_FOR_MAINTENANCE))
        return WAIT_MAINTENANCE;
    return is_kept_out_by(self, which, CLAIM_FOR_SERVICE) ? WAIT_SERVICE : reason;
}

static bool fits_without_replicas(const core *self, const job *which)
{
    free_list empty;
    free_list_init(&empty, self->site);
    for (node_id id = 0; id < self->site->nodes.count; id++)
        free_list_set_open(&empty, id, self->nodes.states.items[id] == NODE_UP);
    bool fits = placement_fits(&(placement_view){.free = &empty}, which->request.shape);
    free_list_free(&empty);
    return fits;
}

wait_reason core_why(const core *self, job_id id)
{
    const job *which = jobs_find(self, id);
    if (!which || which->state == JOB_PLACED || which->state == JOB_STANDBY ||
        which->state == JOB_ANNOUNCED)
        return WAIT_NONE;
    if (which->state != JOB_WAITING)
        return which->state == JOB_BACKING_OFF ? WAIT_BACKOFF : WAIT_EVICTION;
    if (!nodes_could_hold(self, which->request.shape))
        return fits_without_replicas(self, which) ? WAIT_NO_ROOM_BESIDE_SERVICES : WAIT_NODES_DOWN;
    if (!caps_allow_beside_services(self, &which->request))
        return WAIT_NO_ROOM_BESIDE_SERVICES;
    if (!caps_allow(self, &which->request))
        return WAIT_CAP;
    return look_closer(self, which, (wait_reason)queue_obstacle(&self->jobs.waiting, id));
}

const char *wait_reason_phrase(wait_reason reason)
{
    static const char *const phrases[] = {
        [WAIT_NONE] = "it has not been considered yet",
        [WAIT_BUSY] = "what it needs is in use by jobs that it may not stop",
        [WAIT_RESERVED] = "the free GPUs are reserved for a job that is ahead of it",
        [WAIT_TURN] = "an earlier job is waiting, and none may pass it",
        [WAIT_CAP] = "its account or its user has no room for it under a cap on GPUs",
        [WAIT_NODES_DOWN] = "too many of the nodes that it needs are drained or down",
        [WAIT_EVICTION] = "other jobs are being stopped to make room for it",
        [WAIT_BACKOFF] = "its last start failed, and will be tried again",
        [WAIT_PLAN] =
            "the plan keeps the free GPUs for a job with a begin time, or for a wider start",
        [WAIT_BLOCKS] = "enough nodes are free, but not in the blocks that it asks for",
        [WAIT_SERVICE] = "the free GPUs are reserved for a service",
        [WAIT_NO_ROOM_BESIDE_SERVICES] =
            "it cannot fit beside what the services hold, even if no other job runs",
        [WAIT_MAINTENANCE] = "the free nodes are reserved for maintenance before it would end",
    };
    return phrases[reason];
}

bool core_order_facts(const core *self, job_id id, order_facts *found)
{
    const job *which = jobs_find(self, id);
    if (!which || which->state != JOB_WAITING || !self->policy->explain)
        return false;
    /* Accounts are ranked only in a pass that needs it, and asking must change no decision. */
    core *copy = core_copy(self);
    copy->pass.number++;
    *found = self->policy->explain(copy, id);
    core_destroy(copy);
    return true;
}

bool core_advise(const core *self, job_id id, text *advice)
{
    const job *which = jobs_find(self, id);
    if (!which || which->state != JOB_WAITING)
        return false;
    const shape *wanted = which->request.shape;
    placement_view unclaimed = {.free = &self->nodes.free};
    if (placement_fits(&unclaimed, wanted) || !advice_applies(&unclaimed, wanted))
        return false;
    advice_obstacle(&unclaimed, wanted, "free ", advice);
    if (!nodes_could_hold(self, wanted) && !fits_without_replicas(self, which))
        text_append(advice, ", since nodes are drained or down");
    placement_view view = {&self->nodes.free, &self->pass.claims,
                           .stay = jobs_stay(self, which, self->now)};
    text cheaper = {0};
    if (advice_cheaper(&view, wanted, &cheaper))
        text_printf(advice, "; it would start now with %s", text_string(&cheaper));
    text_free(&cheaper);
    return true;
}

static bool fits_for(const core *self, const job *which, stay_period stay)
{
    placement_view view = {&self->nodes.free, &self->pass.claims, .stay = stay};
    return placement_fits(&view, which->request.shape);
}

/* Only the start of a claim can be the last moment by which a job must have gone. */
valley_terms core_valley_terms(const core *self, job_id id, instant now)
{
    valley_terms best = {0};
    const job *which = jobs_find(self, id);
    if (!which || which->state != JOB_WAITING)
        return best;
    const job_request *request = &which->request;
    instant limit = instant_after(now, request->time_limit);
    ARRAY_EACH (claim, &self->pass.claims.terms) {
        instant gone = claim->from;
        if (gone >= min_i64(limit, SOME_DAY))
            continue;
        if (gone - now > best.time_limit && fits_for(self, which, stay_between(now, gone)))
            best.time_limit = gone - now;
        duration protection = gone - now - request->grace;
        stay_period yielding = {now, request->resumable ? gone : limit, gone, limit};
        if (protection > best.min_runtime && protection < request->min_runtime &&
            fits_for(self, which, yielding))
            best.min_runtime = protection;
    }
    return best;
}
