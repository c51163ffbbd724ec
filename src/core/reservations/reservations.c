#include "core/reservations/reservations.h"

#include "core/reservations/earliest_start.h"
#include "core/reservations/maintenance.h"
#include "core/reservations/service_claims.h"
#include "core/tables/jobs.h"
#include "core/tables/what_if.h"

/* A search that finds no start costs as much as one that does, so only this many jobs of a pool
 * are tried. */
enum { MAX_CANDIDATES = 4 };

/* A holder's plan is for the same job each time and seldom changes, so it stands longer. */
enum { HOLDER_PAUSE_FACTOR = 6 };

typedef struct {
    int64_t key; /* see key_of() */
    job_id holder;
    int64_t serial;      /* of the holder, or 0 */
    earliest_start plan; /* from NEVER if none was found */
    instant replan_at;
    int64_t upsets; /* of the nodes, when it was planned */

    int64_t pass; /* the last in which a job asked for it; the rest is for that pass */
    int candidates;
    bool laid;
} reservation;

struct reservations {
    ARRAY(reservation) all;

    /* The rest is made anew by each pass. */
    bool services_have_claimed;
    int_array candidates;
    int planned;        /* how many of them have been dealt with */
    int_array ordinary; /* the indexes of those that have been laid, but for overdue jobs' */
    projection scratch;
};

struct reservations *reservations_create(void)
{
    return memory_zeroed(1, sizeof(struct reservations));
}

struct reservations *reservations_copy(const struct reservations *self)
{
    struct reservations *copy = reservations_create();
    copy->all = self->all;
    ARRAY_UNSHARE(&copy->all);
    ARRAY_EACH (each, &copy->all) {
        ARRAY_UNSHARE(&each->plan.where);
        ARRAY_UNSHARE(&each->plan.spare);
    }
    return copy;
}

void reservations_destroy(struct reservations *self)
{
    ARRAY_EACH (each, &self->all)
        earliest_start_free(&each->plan);
    ARRAY_FREE(&self->all);
    ARRAY_FREE(&self->candidates);
    ARRAY_FREE(&self->ordinary);
    projection_free(&self->scratch);
    free(self);
}

void reservations_begin_pass(core *self)
{
    struct reservations *module = self->reservations;
    module->services_have_claimed = false;
    module->candidates.count = module->planned = module->ordinary.count = 0;
}

/* A holder has a reservation of its own. The others compete for their pool's. */
static int64_t key_of(const job *which)
{
    return which->ground != NO_GROUND ? which->serial : -1 - which->request.shape->allowed.pool;
}

static reservation *find(const core *self, job_id id)
{
    int64_t key = key_of(job_at(self, id));
    ARRAY_EACH (each, &self->reservations->all)
        if (each->key == key)
            return each;
    return NULL;
}

static bool is_abandoned(const core *self, const reservation *which)
{
    const job *holder = jobs_find(self, which->holder);
    return which->key > 0 && which->pass < self->pass.number &&
           (!holder || key_of(holder) != which->key);
}

static reservation *add(core *self, job_id id)
{
    struct reservations *module = self->reservations;
    int index = 0;
    while (index < module->all.count && !is_abandoned(self, &module->all.items[index]))
        index++;
    ARRAY_PAD(&module->all, index + 1, (reservation){0});
    reservation *added = &module->all.items[index];
    earliest_start_free(&added->plan);
    *added = (reservation){key_of(job_at(self, id)), id, .replan_at = INT64_MIN};
    return added;
}

void reservations_ask(core *self, job_id id)
{
    struct reservations *module = self->reservations;
    reservation *wanted = find(self, id);
    if (!wanted)
        wanted = add(self, id);
    if (wanted->pass != self->pass.number) {
        wanted->pass = self->pass.number;
        wanted->candidates = 0;
        wanted->laid = false;
    }
    if (!wanted->laid && wanted->candidates++ < MAX_CANDIDATES)
        ARRAY_PUSH(&module->candidates, id);
}

void reservations_expire(core *self, job_id id)
{
    reservation *kept = find(self, id);
    if (kept)
        kept->replan_at = INT64_MIN;
}

/* A claim with no time leaves spare only what its nodes have free beyond its need. */
static void hold_untimed(const core *self, earliest_start *plan)
{
    plan->stay = stay_between(SOME_DAY, NEVER);
    plan->spare.count = 0;
    list_spare(self, &self->nodes.free, &plan->where, SOME_DAY, &plan->spare);
    for (int i = 0; i < plan->where.count; i++)
        resources_subtract(&plan->spare.items[i].amount, &plan->where.items[i].amount);
}

static void replan(core *self, reservation *kept, job_id id)
{
    const job *holder = job_at(self, id);
    bool keeps_its_nodes = kept->serial == holder->serial && kept->plan.stay.from == SOME_DAY &&
                           kept->upsets == self->nodes.upsets;
    earliest_start timed = {0};
    if (!(keeps_its_nodes && holder->gains_nodes) &&
        earliest_start_find(self, &self->reservations->scratch, id, &timed)) {
        earliest_start old = kept->plan;
        kept->plan = timed;
        timed = old;
    } else if (holder->ground == GROUND_OVERDUE &&
               (keeps_its_nodes || earliest_start_guess(self, id, &kept->plan.where))) {
        hold_untimed(self, &kept->plan);
    } else {
        kept->plan.stay.from = NEVER;
    }
    earliest_start_free(&timed);
    kept->holder = id;
    kept->serial = holder->serial;
    kept->upsets = self->nodes.upsets;
    kept->replan_at = self->now + self->limits.search_pause *
                                      (holder->ground == NO_GROUND ? 1 : HOLDER_PAUSE_FACTOR);
}

/* A plan that stands leaves nothing spare on its nodes, since nobody counts that between passes. */
static void reserve(core *self, job_id id)
{
    struct reservations *module = self->reservations;
    const job *holder = job_at(self, id);
    reservation *kept = find(self, id);
    if (!kept || kept->pass != self->pass.number) /* its ground has changed since it asked */
        return;
    bool is_new = kept->serial != holder->serial;
    bool stands = self->now < kept->replan_at;
    if (kept->laid || (stands && is_new))
        return;
    if (!stands)
        replan(self, kept, id);
    if (kept->plan.stay.from == NEVER)
        return;
    if (stands)
        wake_by(self, kept->replan_at);
    kept->plan.stay.from = max_i64(kept->plan.stay.from, self->now + 1);
    timeline_claim(&self->pass.claims, &kept->plan.where, stands ? NULL : &kept->plan.spare,
                   kept->plan.stay);
    kept->laid = true;
    if (holder->ground != GROUND_OVERDUE)
        ARRAY_PUSH(&module->ordinary, (int)(kept - module->all.items));
}

/* The answer can change with each start, so it is not remembered. */
static bool services_must_claim(const core *self)
{
    return !self->reservations->services_have_claimed && service_claims_could_matter(self);
}

bool reservations_are_pending(const core *self)
{
    const struct reservations *module = self->reservations;
    return module->planned < module->candidates.count || services_must_claim(self);
}

bool reservations_compute(core *self)
{
    struct reservations *module = self->reservations;
    if (services_must_claim(self)) {
        module->services_have_claimed = true;
        service_claims_lay(self, &module->scratch);
    }
    while (module->planned < module->candidates.count)
        reserve(self, module->candidates.items[module->planned++]);
    return self->pass.claims.terms.count > 0;
}

static const earliest_start *plan_of(const core *self, job_id id)
{
    const reservation *kept = find(self, id);
    return kept && kept->serial == job_at(self, id)->serial ? &kept->plan : NULL;
}

instant reservations_due(const core *self, job_id id)
{
    const earliest_start *plan = plan_of(self, id);
    return plan ? plan->stay.from : NEVER;
}

const placement *reservations_nodes(const core *self, job_id id)
{
    return reservations_due(self, id) == NEVER ? NULL : &plan_of(self, id)->where;
}

bool reservations_is_draining(const core *self, job_id id)
{
    return reservations_due(self, id) == SOME_DAY &&
           !placement_is_free(&(placement_view){.free = &self->nodes.free},
                              job_at(self, id)->request.shape, reservations_nodes(self, id));
}

/* Both must be in order of node. */
static bool share_a_node(const placement *a, const placement *b)
{
    for (int i = 0, j = 0; i < a->count && j < b->count;) {
        if (a->items[i].node == b->items[j].node)
            return true;
        if (a->items[i].node < b->items[j].node)
            i++;
        else
            j++;
    }
    return false;
}

void reservations_note_backfill(core *self, job_id id, const placement *where, instant from)
{
    job *filler = job_at(self, id);
    stay_period stay = jobs_stay(self, filler, from);
    ARRAY_EACH (index, &self->reservations->ordinary) {
        const reservation *each = &self->reservations->all.items[*index];
        instant due = each->plan.stay.from;
        if (stay.until <= due && due < stay.ends &&
            (filler->request.shape->rules.exclusive || share_a_node(where, &each->plan.where))) {
            job_at(self, each->holder)->was_backfilled = true;
            filler->backfills_for = each->serial;
        }
    }
}

/* Whether the holder could start as soon as it was promised if a job took `where` now. */
static bool holder_can_do_without(core *self, const reservation *kept, const shape *wanted,
                                  const placement *where)
{
    projection *scratch = &self->reservations->scratch;
    placement taken = *where;
    ARRAY_UNSHARE(&taken);
    placement_widen(self->site, wanted, &taken);
    free_list *draft = what_if_begin(self);
    free_list_take(draft, &taken);
    projection_begin(scratch, self, kept->holder, draft);
    earliest_start start = {0};
    bool as_soon = earliest_start_within(scratch, NULL, kept->plan.stay.from, &start);
    what_if_end(self);
    earliest_start_free(&start);
    ARRAY_FREE(&taken);
    return as_soon;
}

bool reservations_make_way(core *self, job_id id, placement *found)
{
    struct reservations *module = self->reservations;
    if (module->ordinary.count != 1 || maintenance_is_planned(self))
        return false;
    reservation *kept = &module->all.items[module->ordinary.items[0]];
    const shape *wanted = job_at(self, id)->request.shape;
    if (self->now < kept->replan_at || wanted->gpus > kept->plan.spare_gpus ||
        !placement_find(&(placement_view){.free = &self->nodes.free}, wanted, found) ||
        !holder_can_do_without(self, kept, wanted, found))
        return false;
    timeline_clear(&self->pass.claims);
    kept->laid = false;
    module->ordinary.count = module->planned = 0;
    return true;
}
