#include "core/reservations/service_claims.h"

#include "core/reservations/maintenance.h"
#include "core/services/services.h"
#include "core/tables/jobs.h"
#include "core/tables/nodes.h"
#include "core/tables/preemptible.h"
#include "core/tables/what_if.h"

/* What the replicas that start at one time will take, and what will be left on those nodes. */
typedef struct {
    instant from;
    placement where, spare;
} replica_claim;

/* A walk through the rises, which places each replica in the projection. */
typedef struct {
    core *core;
    projection *ahead;
    timeline standing;  /* the claims that come before these */
    rise_list rises;    /* each counts down as its replicas are placed */
    free_list *vacated; /* only what runs will have given back since the present */
    int counted;        /* how many of the runs that are gone are in that */
    ARRAY(replica_claim) claims;
    placement found;
} rise_walk;

/* What a replica gives back on a node that is out of service, or soon will be, is of no use. */
static const rise_list *coming_rises(const core *self)
{
    return services_rises(self, !maintenance_is_planned(self) && nodes_all_are_up(self));
}

/* Whether any one GPU of the cluster will do for each replica that is to come. */
static bool any_gpu_will_do(const core *self, const rise_list *rises)
{
    const cluster *site = self->site;
    ARRAY_EACH (coming, rises) {
        const service *terms = &site->services.items[coming->service];
        if (terms->replica_gpus != 1 || terms->gpu_type || terms->account != ROOT_ACCOUNT)
            return false;
    }
    return site->debug.gpus == 0 && site->default_partition == NONE &&
           !maintenance_is_planned(self) && nodes_all_are_up(self);
}

/* Whether each rise could be met from runs that will be preemptible by then, even after the widest
 * job and the holder of a reservation have had their pick of them. */
static bool victims_abound(const core *self, const rise_list *rises)
{
    const timer_set *protections = &self->runs.by_protection;
    int64_t spare = self->preemptible->gpus - 2 * (int64_t)self->jobs.widest;
    int next = timer_first(protections);
    ARRAY_EACH (coming, rises) {
        for (spare -= coming->replicas; spare < 0; next = timer_next(protections, next)) {
            if (timer_time(protections, next) > coming->at - self->site->contract.grace)
                return false;
            spare += run_at(self, next)->gpus;
        }
    }
    return true;
}

/* On a busy cluster a claim can seldom keep anything from anyone, and a count that shows this is
 * far cheaper than placing every replica. */
bool service_claims_could_matter(const core *self)
{
    const rise_list *rises = coming_rises(self);
    return rises->count > 0 && !(any_gpu_will_do(self, rises) && victims_abound(self, rises));
}

/* Prefers GPUs that others will have vacated, which leaves those that are free now to new jobs. */
static bool place_replica(rise_walk *walk, const shape *wanted, replica_claim *into)
{
    placement_view later =
        services_view(walk->core, walk->ahead->free, &walk->standing, into->from);
    placement_view vacated = services_view(walk->core, walk->vacated, &walk->standing, into->from);
    bool placed = placement_find(&vacated, wanted, &walk->found) &&
                  !view_avoids(&later, walk->found.items->node) &&
                  placement_is_free(&later, wanted, &walk->found);
    if (!placed && !placement_find(&later, wanted, &walk->found))
        return false;
    free_list_take(walk->ahead->free, &walk->found);
    free_list_take(walk->vacated, &walk->found);
    ARRAY_EACH (part, &walk->found) {
        if (into->where.count > 0 && ARRAY_LAST(&into->where)->node == part->node)
            resources_add(&ARRAY_LAST(&into->where)->amount, &part->amount);
        else
            ARRAY_PUSH(&into->where, *part);
    }
    return true;
}

/* A job between two widths has no protection timer, so a projection would keep it for ever. A
 * replica would then go unplaced, and other jobs could settle on the GPUs beside it. Returns when
 * the next such job could go. */
static instant give_back_resizing_jobs(const core *self, projection *ahead)
{
    instant next = NEVER;
    ARRAY_EACH (each, &self->runs.elastic) {
        if (each->phase == ELASTIC_STEADY)
            continue;
        const job *which = job_at(self, each->job);
        instant preemptible = max_i64(jobs_protected_until(self, which), self->now);
        instant yields =
            min_i64(instant_after(preemptible, which->request.grace), jobs_limit(self, which));
        if (yields <= ahead->time)
            projection_give_back(ahead, which->run);
        else
            next = min_i64(next, yields);
    }
    return next;
}

static const shape *replica_shape(const core *self, const rise *coming)
{
    return job_at(self, services_any_replica(self, coming->service))->request.shape;
}

/* Places the replicas that are needed by the projection's time. Returns when to try next. */
static instant place_what_is_due(rise_walk *walk)
{
    const core *self = walk->core;
    projection *ahead = walk->ahead;
    instant next_leaver = projection_catch_up(ahead);
    next_leaver = min_i64(next_leaver, give_back_resizing_jobs(self, ahead));
    for (; walk->counted < ahead->gone.count; walk->counted++)
        free_list_give(walk->vacated, &run_at(self, ahead->gone.items[walk->counted])->where);
    replica_claim made = {.from = ahead->time};
    instant next = NEVER;
    ARRAY_EACH (each, &walk->rises) {
        if (each->at > made.from) {
            next = min_i64(next, each->at);
            break;
        }
        while (each->replicas > 0 && place_replica(walk, replica_shape(self, each), &made))
            each->replicas--;
        if (each->replicas > 0)
            next = next_leaver;
    }
    list_spare(self, ahead->free, &made.where, made.from, &made.spare);
    ARRAY_PUSH(&walk->claims, made);
    return next;
}

/* The claims go on the timeline only at the end, since the draft already accounts for them. */
void service_claims_lay(core *self, projection *scratch)
{
    rise_walk walk = {self, scratch, self->pass.claims, *coming_rises(self),
                      .vacated = what_if_nothing_free(self)};
    walk.standing.for_service = true;
    ARRAY_UNSHARE(&walk.rises);
    projection_begin(scratch, self, services_any_replica(self, walk.rises.items->service),
                     what_if_begin(self));
    scratch->time = max_i64(scratch->time, walk.rises.items->at);
    while (scratch->time != NEVER)
        scratch->time = place_what_is_due(&walk);
    what_if_end(self);
    ARRAY_EACH (each, &walk.claims) {
        if (each->where.count > 0)
            timeline_claim_for_service(&self->pass.claims, &each->where, &each->spare, each->from);
        ARRAY_FREE(&each->where);
        ARRAY_FREE(&each->spare);
    }
    ARRAY_FREE(&walk.claims);
    ARRAY_FREE(&walk.rises);
    ARRAY_FREE(&walk.found);
}
