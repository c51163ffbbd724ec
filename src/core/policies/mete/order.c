#include "core/policies/mete/order.h"

#include <math.h>
#include <string.h>

#include "core/dispatch/searches.h"
#include "core/dispatch/starts.h"
#include "core/preemption/selection.h"
#include "core/reservations/reservations.h"
#include "core/tables/jobs.h"
#include "core/usage/usage.h"

enum { MAX_QUIET_GROUPS = 5 };

/* Added to each wait, so that jobs which came within minutes of each other go by length alone. */
#define HEAD_START (30 * MINUTE)

/* Added to each length. Otherwise jobs of seconds would outweigh any difference in usage. */
#define LEAST_LENGTH (5 * MINUTE)

/* A job that would fill the free GPUs is this much more urgent, as a part of what it would be. */
enum { FILLING_BONUS = 2 };

/* A plan knows how jobs pack, but not how long they will take, so it may not put a job first that
 * is expected to be over this many times as long. */
enum { MAX_PLANNED_LENGTH_RATIO = 2 };

void order_free(job_order *self)
{
    ARRAY_FREE(&self->offers);
    ARRAY_FREE(&self->offered_in);
    ARRAY_FREE(&self->rooms);
    ARRAY_FREE(&self->accounts);
    ARRAY_FREE(&self->forest);
    ARRAY_FREE(&self->entrants);
}

bool pool_is_quiet(const core *self, const shape *wanted)
{
    int groups = 0;
    ARRAY_EACH (each, &self->jobs.waiting.families) {
        groups += each->groups > 0 && each->shape->allowed.pool == wanted->allowed.pool
                      ? each->groups
                      : 0;
        if (groups > MAX_QUIET_GROUPS)
            return false;
    }
    return true;
}

/* Small jobs would otherwise break up every gap that a wide one could have filled. */
static double urgency_of(const job_order *self, const job *which)
{
    double wait = (double)(self->core->now - which->queued_since + HEAD_START);
    double filled = fmin(1, (double)which->request.shape->gpus / max_int(self->free_gpus, 1));
    return wait * wait * (1 + FILLING_BONUS * filled) /
           (double)(jobs_predicted_length(self->core, which) + LEAST_LENGTH);
}

/* Each priority has two tiers, since for one window a preempted job lets new ones go first. */
static int tier_of(const core *self, const job_request *request)
{
    bool gives_way =
        request->preempted && self->now - request->waiting_since < self->site->fair_share.window;
    return 2 * (MAX_PRIORITY - request->priority) + gives_way;
}

/* The group's first job that could start, or ask for a reservation; or NONE. */
static job_id candidate_of(const job_order *self, int group)
{
    queue *waiting = &self->core->jobs.waiting;
    job_id id = queue_candidate(waiting, group);
    if (id == NONE)
        return NONE;
    duration longest =
        self->rooms.items[waiting->groups.items[group].owner[OF_FAMILY]].longest_span;
    if (waiting->entries.items[id].ticket.span <= longest ||
        searches_are_worthwhile(self->core, id))
        return id;
    queue_narrow(waiting, group, longest);
    return queue_candidate(waiting, group);
}

static int64_t turn_of(const core *self, const offer *which)
{
    const queue *waiting = &self->jobs.waiting;
    return queue_user_of(waiting, &waiting->groups.items[which->group])->turn;
}

static bool goes_before(const core *self, const offer *a, const offer *b)
{
    if (a->tier != b->tier)
        return a->tier < b->tier;
    if (turn_of(self, a) != turn_of(self, b))
        return turn_of(self, a) < turn_of(self, b);
    if (islessgreater(a->urgency, b->urgency))
        return a->urgency > b->urgency;
    const queue_entry *entries = self->jobs.waiting.entries.items;
    return entries[a->job].sequence < entries[b->job].sequence;
}

/* Finds a leaf's first offer, and drops those that have nothing left to try. */
static void choose_within(job_order *self, contender *leaf)
{
    const core *scheduler = self->core;
    leaf->best_offer = NONE;
    for (int *link = &leaf->first_offer; *link != NONE;) {
        offer *each = &self->offers.items[*link];
        job_id id = candidate_of(self, each->group);
        if (id == NONE) {
            *link = each->next;
            continue;
        }
        if (id != each->job) {
            each->job = id;
            each->tier = tier_of(scheduler, &job_at(scheduler, id)->request);
            each->urgency = urgency_of(self, job_at(scheduler, id));
        }
        if (leaf->best_offer == NONE ||
            goes_before(scheduler, each, &self->offers.items[leaf->best_offer]))
            leaf->best_offer = *link;
        link = &each->next;
    }
}

/* Positive numbers are in the same order as their bits. */
static int64_t highest_first(double value)
{
    int64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return -bits;
}

static sort_key key_among_siblings(const job_order *self, account_id id)
{
    const core *scheduler = self->core;
    /* Unallocated time is shared evenly, whatever the shares: first by what is held now. */
    if (self->kind == UNALLOCATED)
        return (sort_key){usage_unallocated_weight(scheduler, id),
                          usage_in_window(scheduler, id, UNALLOCATED)};
    ranking shares = usage_ranking(scheduler);
    /* A target is for the whole period, which a domain can make up only by going first. */
    if (accounts_is_domain(&scheduler->site->accounts, id))
        return (sort_key){
            highest_first(shares.shares[id].share / ((double)shares.shares[id].usage + 1)), id};
    return (sort_key){highest_first(self->accounts.items[id].urgency * ranking_weight(&shares, id)),
                      id};
}

/* The account among whose children this one competes. */
static account_id arena_of(const job_order *self, account_id id)
{
    return self->kind == UNALLOCATED ? ROOT_ACCOUNT
                                     : self->core->site->accounts.accounts.items[id].parent;
}

/* Chooses a leaf's first job again, and carries the result up to the root. */
static void review(job_order *self, account_id id)
{
    contender *own = &self->accounts.items[id];
    choose_within(self, own);
    bool competes = own->best_offer != NONE;
    own->urgency = competes ? self->offers.items[own->best_offer].urgency : 0;
    for (; id != ROOT_ACCOUNT; id = arena_of(self, id)) {
        contender *parent = &self->accounts.items[arena_of(self, id)];
        if (own->competes)
            ordered_remove(&self->forest, &parent->children, id);
        own->competes = competes;
        if (competes)
            ordered_insert(&self->forest, &parent->children, id, key_among_siblings(self, id), 0);
        competes = parent->children.first != NONE;
        parent->urgency = competes ? self->accounts.items[parent->children.first].urgency : 0;
        own = parent;
    }
}

static void enter(job_order *self, int group)
{
    int line = self->core->jobs.waiting.groups.items[group].owner[OF_LINE];
    account_id payer = line / TIME_KINDS;
    if (line != jobs_line(payer, self->kind) || self->offered_in.items[group] == self->contests)
        return;
    self->offered_in.items[group] = self->contests;
    contender *leaf = &self->accounts.items[payer];
    if (leaf->first_offer == NONE)
        ARRAY_PUSH(&self->entrants, payer);
    ARRAY_PUSH(&self->offers, (offer){group, leaf->first_offer, .job = NONE});
    leaf->first_offer = self->offers.count - 1;
}

/* In a quiet pool even a job that cannot start takes part, so that it can ask for a reservation. */
static duration longest_span_in(core *self, int family)
{
    const queue_family *which = &self->jobs.waiting.families.items[family];
    if (which->groups == 0)
        return NO_SPAN;
    return pool_is_quiet(self, which->shape) ? FOREVER : starts_longest_span(self, which->shape);
}

static family_room measure_room(core *self, int family)
{
    duration longest = longest_span_in(self, family);
    return (family_room){longest, self->serials, self->pass.claims.terms.count};
}

static void update_room(job_order *self, int family)
{
    core *scheduler = self->core;
    family_room *room = &self->rooms.items[family];
    if (room->serials != scheduler->serials || room->claims != scheduler->pass.claims.terms.count ||
        reservations_are_pending(scheduler))
        *room = measure_room(scheduler, family);
}

static void enter_what_fits(job_order *self)
{
    const queue *waiting = &self->core->jobs.waiting;
    self->rooms.count = 0;
    for (int family = 0; family < waiting->families.count; family++) {
        ARRAY_PUSH(&self->rooms, measure_room(self->core, family));
        duration longest = ARRAY_LAST(&self->rooms)->longest_span;
        if (longest == NO_SPAN)
            continue;
        QUEUE_EACH_GROUP (group, waiting, OF_FAMILY, family)
            if (ordered_lightest(&waiting->forest, &waiting->groups.items[group].jobs) <= longest)
                enter(self, group);
    }
}

/* While a line pauses only its newest jobs search, and a line lists its newest groups first. In a
 * long queue most of the rest are wider than all that their account could take. */
static void enter_line(job_order *self, int line)
{
    const queue *waiting = &self->core->jobs.waiting;
    bool is_bounded = self->kind == ALLOCATED && self->core->limits.search_pause == 0;
    account_reach reach = is_bounded ? selection_reach(self->core, line / TIME_KINDS)
                                     : (account_reach){.gpus = INT_MAX};
    QUEUE_EACH_GROUP (group, waiting, OF_LINE, line) {
        job_id id = waiting->groups.items[group].jobs.first;
        if (searches_are_paused(self->core, id))
            return;
        const queue_ticket *wanted = &waiting->entries.items[id].ticket;
        int most = reach.gpus + (wanted->priority > reach.above_priority ? reach.own_gpus : 0);
        if (wanted->shape->gpus <= most || job_at(self->core, id)->was_backfilled)
            enter(self, group);
    }
}

static void enter_what_may_search(job_order *self)
{
    const queue *waiting = &self->core->jobs.waiting;
    for (int line = (int)self->kind; line < waiting->lines.count; line += TIME_KINDS)
        if (queue_first_group(waiting, OF_LINE, line) != NONE && searches_open(self->core, line))
            enter_line(self, line);
}

void order_begin(job_order *self, core *scheduler, time_kind kind)
{
    self->core = scheduler;
    self->kind = kind;
    self->free_gpus = scheduler->nodes.free.free_gpus;
    self->contests++;
    self->last = NONE;
    self->offers.count = self->entrants.count = 0;
    ARRAY_PAD(&self->offered_in, scheduler->jobs.waiting.groups.count, 0);
    ARRAY_PAD(&self->accounts, scheduler->site->accounts.accounts.count,
              (contender){NONE, NONE, .children = EMPTY_SET});
    enter_what_fits(self);
    if (searches_could_succeed(scheduler))
        enter_what_may_search(self);
    if (self->entrants.count > 0)
        usage_update_ranking(scheduler);
    ARRAY_EACH (leaf, &self->entrants)
        review(self, *leaf);
}

/* A plan may put another of the same user's jobs in the place that this one has won. */
static job_id as_planned(const job_order *self, const contender *leaf)
{
    const core *scheduler = self->core;
    const queue_group *groups = scheduler->jobs.waiting.groups.items;
    const offer *won = &self->offers.items[leaf->best_offer];
    const job *first = job_at(scheduler, won->job);
    job_id id = won->job;
    if (first->planned_place < scheduler->jobs.first_planned)
        return id;
    duration longest = MAX_PLANNED_LENGTH_RATIO * jobs_predicted_length(scheduler, first);
    for (int i = leaf->first_offer; i != NONE; i = self->offers.items[i].next) {
        const offer *each = &self->offers.items[i];
        const job *other = job_at(scheduler, each->job);
        if (groups[each->group].owner[OF_USER] == groups[won->group].owner[OF_USER] &&
            each->tier == won->tier && other->planned_place >= scheduler->jobs.first_planned &&
            other->planned_place < first->planned_place &&
            jobs_predicted_length(scheduler, other) <= longest) {
            first = other;
            id = each->job;
        }
    }
    return id;
}

job_id order_next(job_order *self)
{
    if (self->last != NONE) {
        const job *last = job_at(self->core, self->last);
        if (last->state == JOB_WAITING)
            update_room(self, self->last_family);
        review(self, last->request.account);
    }
    for (;;) {
        account_id id = ROOT_ACCOUNT;
        while (self->accounts.items[id].children.first != NONE)
            id = self->accounts.items[id].children.first;
        const contender *leaf = &self->accounts.items[id];
        if (leaf->best_offer == NONE)
            return self->last = NONE;
        /* What others have taken since may have left no room for the job that it put forward. */
        const offer *won = &self->offers.items[leaf->best_offer];
        if (candidate_of(self, won->group) == won->job) {
            self->last = as_planned(self, leaf);
            self->last_family =
                queue_group_of(&self->core->jobs.waiting, self->last)->owner[OF_FAMILY];
            return self->last;
        }
        review(self, id);
    }
}
