#include "core/services/pooling.h"

#include "core/services/services.h"

/* Curves may come to peak together some day, so they are followed only this far. */
#define POOLED_FOR (2 * DAY)
enum { MAX_POOLED_STEPS = 256 };

static const service_state *service_at(const core *self, int index)
{
    return &self->services->all.items[index];
}

/* Only a curve says when GPUs will come back, and only to a service that is not behind with it. */
static bool falls_on_time(const core *self, int index)
{
    const service_state *which = service_at(self, index);
    const service *terms = which->plan.terms;
    return which->replicas.count > 0 && !terms->follows_traffic && which->plan.surge == 0 &&
           terms->step > 2 * self->site->contract.grace && which->moving_until <= self->now &&
           which->height <= max_int(services_wanted(self, index, self->now),
                                    services_wanted(self, index, end_of_grace(self)));
}

static bool can_pool(const core *self, int one, int other)
{
    if (!falls_on_time(self, one) || !falls_on_time(self, other))
        return false;
    const job_request *a = &job_at(self, services_any_replica(self, one))->request;
    const job_request *b = &job_at(self, services_any_replica(self, other))->request;
    return a->shape == b->shape && a->account == b->account;
}

/* A replica that is no longer wanted takes the grace period to go, and one that is called up is
 * given its room that long ahead. */
static int held_at(const core *self, int index, instant when)
{
    duration grace = self->site->contract.grace;
    int before = when - 2 * grace <= self->now ? service_at(self, index)->height : 0;
    before = max_int(before, services_wanted(self, index, max_i64(when - 2 * grace, self->now)));
    return min_int(max_int(before, services_wanted(self, index, when)),
                   service_at(self, index)->replicas.count);
}

static void add_pool(const core *self, const int_array *members, rise_list *rises)
{
    int height = 0;
    rise_list apart = {0};
    ARRAY_EACH (index, members) {
        height += service_at(self, *index)->height;
        ARRAY_EACH (coming, &service_at(self, *index)->rises)
            ARRAY_PUSH(&apart, *coming);
    }
    int own = height;
    instant when = self->now;
    for (int steps = 0; steps < MAX_POOLED_STEPS && when < self->now + POOLED_FOR; steps++) {
        int needed = 0;
        instant next = NEVER;
        ARRAY_EACH (index, members) {
            needed += held_at(self, *index, when);
            next = min_i64(next, services_next_change(self, *index, when));
        }
        if (needed > height)
            ARRAY_PUSH(rises, (rise){when, members->items[0], needed - height});
        height = max_int(height, needed);
        when = next;
    }
    /* From here on each service's own rises stand, as far as they exceed what is claimed. */
    rises_sort(&apart);
    ARRAY_EACH (coming, &apart) {
        own += coming->replicas;
        if (own > height)
            ARRAY_PUSH(rises, (rise){max_i64(coming->at, when), coming->service, own - height});
        height = max_int(height, own);
    }
    ARRAY_FREE(&apart);
}

void pooling_list_rises(const core *self, rise_list *rises)
{
    int count = self->services->all.count;
    bool *listed = memory_zeroed((size_t)count, sizeof *listed);
    int_array members = {0};
    for (int first = 0; first < count; first++) {
        members.count = 0;
        for (int other = first; !listed[first] && other < count; other++)
            if (other == first || (!listed[other] && can_pool(self, first, other)))
                ARRAY_PUSH(&members, other);
        ARRAY_EACH (index, &members)
            listed[*index] = true;
        if (members.count > 1)
            add_pool(self, &members, rises);
        else if (members.count == 1)
            ARRAY_EACH (coming, &service_at(self, first)->rises)
                ARRAY_PUSH(rises, *coming);
    }
    ARRAY_FREE(&members);
    free(listed);
}
