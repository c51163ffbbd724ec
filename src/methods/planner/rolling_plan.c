/* Where GPUs are counted and not numbered, the free capacity is a list of spans of time. The
 * decoder gives each job in turn the earliest span from which it fits, and values its work with a
 * discount for lateness. The search starts from the given order and from that of falling weight,
 * and improves the better for a fixed effort. */
#include "methods/planner/rolling_plan.h"

#include <math.h>
#include <string.h>

#include "base/arithmetic.h"
#include "methods/planner/annealer.h"

/* Time is counted in parts of a step, so that a short job does not use up a whole one. */
enum { TICKS_PER_STEP = 1024 };

/* In spans looked at. A few jobs have few orders, so the effort also shrinks with their number. */
enum { MAX_EFFORT = 250000, EFFORT_PER_JOB = 8000, EFFORT_TO_PLACE = 12 };
enum { REVISION_PARTS = 4 };

/* A long search: its most effort, its chains, and their temperatures as parts of the mean value of
 * a job. */
enum { MAX_ANNEALING_EFFORT = 2500000, CHAINS = 4 };
#define HOT 0.1
#define COLD 0.005

/* What each departure from the given order costs, as a part of that order's value. It outweighs
 * rounding and nothing else. */
#define DEPARTURE_COST 1e-9

/* It lasts until the next begins. The last stands at the horizon. */
typedef struct {
    int begin;
    int free;
    int row; /* where its spare GPUs for each rise begin */
} span;

typedef ARRAY(span) span_list;

typedef struct {
    rolling_problem *problem;
    int horizon;         /* in ticks */
    double *worth_until; /* by step: the sum of the discounts of the steps before it */
    span_list empty;     /* before any job is placed; each job's release begins one */
    span_list spans;
    int_array rises; /* in ticks */
    int_array empty_spare, spare;
    int too_wide; /* no span has this many GPUs left */
    int64_t effort;
    double departure_cost;
} count_decoder;

typedef struct {
    int span; /* where it starts, or NONE */
    int end;
    int width;
    double value;
    int stay;
} span_fit;

/* The sum of the discounts up to `tick`, in steps. */
static double worth_until(const count_decoder *self, int tick)
{
    const double *sums = self->worth_until + tick / TICKS_PER_STEP;
    return sums[0] + (sums[1] - sums[0]) * (tick % TICKS_PER_STEP) / TICKS_PER_STEP;
}

/* A time that is still to come is never rounded to the present. */
static int tick_of(const count_decoder *self, double time)
{
    return time > 0 ? max_int(1, (int)fmin(time * TICKS_PER_STEP, self->horizon)) : 0;
}

static int span_from(const span_list *spans, int tick)
{
    int at = 0;
    while (spans->items[at].begin < tick)
        at++;
    return at;
}

/* The first span from `first` on from which `width` GPUs are free for `length` ticks or to the
 * horizon, or NONE. */
static int earliest_span(count_decoder *self, int first, int width, int length)
{
    const span *spans = self->spans.items;
    int last = self->spans.count - 1;
    int at = first;
    bool wide_enough = first > 0; /* or it may be, before that */
    for (; at < last && spans[at].begin - spans[first].begin < length; at++) {
        if (spans[at].free < width)
            first = at + 1;
        else
            wide_enough = true;
    }
    self->effort += at;
    if (!wide_enough)
        self->too_wide = width;
    return first < last ? first : NONE;
}

/* Takes `gpus` off what is spare for the rises that a stay runs into, for as long as its job is to
 * run. Returns the least that is left. */
static int use_spare(count_decoder *self, span_fit stay, int gpus)
{
    const span *spans = self->spans.items;
    const int *rises = self->rises.items;
    int start = spans[stay.span].begin;
    int least = INT32_MAX;
    int first = 0;
    for (const span *at = &spans[stay.span]; at->begin < stay.end; at++) {
        while (first < self->rises.count && rises[first] <= at->begin)
            first++;
        int *spare = self->spare.items + at->row;
        for (int i = first; i < self->rises.count && rises[i] - start < stay.stay; i++)
            least = min_int(least, spare[i] -= gpus);
        self->effort++;
    }
    return least;
}

static span_fit fit_at_width(count_decoder *self, const rolling_job *waiting, int width)
{
    if (width >= self->too_wide)
        return (span_fit){.span = NONE};
    double ticks = waiting->work / width * TICKS_PER_STEP;
    int length = ticks < self->horizon ? max_int(1, (int)ticks) : self->horizon;
    span_fit found = {span_from(&self->spans, tick_of(self, waiting->release)), .width = width,
                      .stay = (int)fmin(waiting->stay * TICKS_PER_STEP, INT32_MAX)};
    for (;; found.span++) {
        found.span = earliest_span(self, found.span, width, length);
        if (found.span == NONE)
            return found;
        found.end = min_int(self->spans.items[found.span].begin + length, self->horizon);
        if (self->rises.count == 0 || use_spare(self, found, 0) >= width)
            break;
    }
    /* Rounding the length must not change the work, or a width would gain by it. */
    double rate = ticks < self->horizon ? width * ticks / length : width;
    double worth =
        worth_until(self, found.end) - worth_until(self, self->spans.items[found.span].begin);
    found.value = waiting->weight * rate * worth;
    return found;
}

static span_fit fit_turn(count_decoder *self, const plan_turn *turn)
{
    const rolling_job *waiting = &self->problem->jobs.items[turn->item];
    if (turn->width != ANY_WIDTH)
        return fit_at_width(self, waiting, turn->width);
    span_fit best = fit_at_width(self, waiting, waiting->min_gpus);
    for (int width = power_of_two_from(waiting->min_gpus + 1); width <= waiting->max_gpus;
         width *= 2) {
        span_fit wider = fit_at_width(self, waiting, width);
        if (wider.span == NONE)
            continue;
        if (best.span == NONE || wider.value > best.value + self->departure_cost)
            best = wider;
    }
    return best;
}

/* Appends a copy of a row of spare GPUs, and returns where it begins. There must be room. */
static int copy_row(count_decoder *self, const int *row)
{
    int at = self->spare.count;
    for (int i = 0; i < self->rises.count; i++)
        self->spare.items[self->spare.count++] = row[i];
    return at;
}

/* Makes a span begin at `tick`, which lies after the beginning of the one at `from`. */
static int split_at(count_decoder *self, int from, int tick)
{
    span *spans = self->spans.items;
    int at = from;
    while (spans[at].begin < tick)
        at++;
    if (spans[at].begin == tick)
        return at;
    memmove(spans + at + 1, spans + at, (size_t)(self->spans.count++ - at) * sizeof *spans);
    spans[at] =
        (span){tick, spans[at - 1].free, copy_row(self, self->spare.items + spans[at - 1].row)};
    return at;
}

static void occupy(count_decoder *self, span_fit found)
{
    int after = split_at(self, found.span, found.end);
    for (int at = found.span; at < after; at++)
        self->spans.items[at].free -= found.width;
    self->effort += EFFORT_TO_PLACE + after - found.span;
    if (self->rises.count > 0)
        use_spare(self, found, found.width);
}

static void lay_capacity(count_decoder *self)
{
    const rolling_problem *problem = self->problem;
    ARRAY_EACH (each, &problem->rises)
        ARRAY_PUSH(&self->rises, max_int(1, (int)(*each * TICKS_PER_STEP)));
    span_list *spans = &self->spans;
    int most = problem->capacity.count + 2 * problem->jobs.count + 1;
    ARRAY_RESERVE(spans, most);
    ARRAY_RESERVE(&self->spare, most * self->rises.count + 1);
    for (int i = 0; i < problem->capacity.count; i++) {
        span next = {tick_of(self, problem->capacity.items[i].from),
                     .free = problem->capacity.items[i].gpus};
        spans->count -= spans->count > 0 && ARRAY_LAST(spans)->begin == next.begin;
        if (self->rises.count > 0)
            next.row = copy_row(self, &problem->spare.items[i * self->rises.count]);
        bool differs =
            next.begin == 0 || self->rises.count > 0 || ARRAY_LAST(spans)->free != next.free;
        if (next.begin < self->horizon && differs)
            ARRAY_PUSH(spans, next);
    }
    ARRAY_PUSH(spans, (span){.begin = self->horizon});
    ARRAY_EACH (each, &problem->jobs)
        split_at(self, 0, tick_of(self, each->release));
    self->empty = *spans;
    self->empty_spare = self->spare;
    ARRAY_UNSHARE(&self->empty);
    ARRAY_UNSHARE(&self->empty_spare);
}

static void clear(count_decoder *self)
{
    self->spans.count = self->empty.count;
    memcpy(self->spans.items, self->empty.items, (size_t)self->empty.count * sizeof(span));
    self->spare.count = self->empty_spare.count;
    if (self->spare.count > 0)
        memcpy(self->spare.items, self->empty_spare.items, (size_t)self->spare.count * sizeof(int));
    self->too_wide = INT32_MAX;
    self->effort = self->problem->capacity.count + self->problem->jobs.count;
}

/* Leaves the plan in the problem's jobs. */
static double decode(void *context, turn_order *order, int64_t *effort)
{
    count_decoder *self = context;
    clear(self);
    double value = 0;
    int departures = 0;
    for (int i = 0; i < order->count; i++) {
        rolling_job *waiting = &self->problem->jobs.items[order->items[i].item];
        span_fit found = fit_turn(self, &order->items[i]);
        waiting->rank = i;
        waiting->start = NONE;
        waiting->gpus = waiting->min_gpus;
        if (found.span != NONE) {
            waiting->start = (double)self->spans.items[found.span].begin / TICKS_PER_STEP;
            waiting->gpus = found.width;
            value += found.value;
            occupy(self, found);
        }
        departures += abs(order->items[i].item - i) + (waiting->gpus != waiting->min_gpus);
    }
    *effort += self->effort;
    return value - departures * self->departure_cost;
}

/* Steps to the next width, and from the widest round to any. */
static bool vary(void *context, turn_order *order, int index, random_stream *rng)
{
    const count_decoder *self = context;
    plan_turn *turn = &order->items[index];
    const rolling_job *waiting = &self->problem->jobs.items[turn->item];
    if (power_of_two_from(waiting->min_gpus + 1) > waiting->max_gpus)
        return false;
    do {
        int next =
            turn->width == ANY_WIDTH ? waiting->min_gpus : power_of_two_from(turn->width + 1);
        turn->width = next <= waiting->max_gpus ? next : ANY_WIDTH;
    } while (random_between(rng, 0, 2) > 0);
    return true;
}

/* Offers the given order and that of falling weight, each at any widths; the first also at the
 * given ones, and the second at the least. */
static void offer_first_orders(count_decoder *self, annealer *search)
{
    const rolling_problem *problem = self->problem;
    turn_order order = {0};
    double *weights = memory_zeroed((size_t)problem->jobs.count, sizeof *weights);
    for (int i = 0; i < problem->jobs.count; i++) {
        const rolling_job *each = &problem->jobs.items[i];
        weights[i] = each->weight;
        ARRAY_PUSH(&order, (plan_turn){.item = i, .width = max_int(each->gpus, each->min_gpus)});
    }
    self->departure_cost = DEPARTURE_COST * fabs(annealer_offer(search, &order));
    ARRAY_EACH (turn, &order)
        turn->width = ANY_WIDTH;
    annealer_offer(search, &order);
    turn_order_sort(&order, weights);
    annealer_offer(search, &order);
    ARRAY_EACH (turn, &order)
        turn->width = problem->jobs.items[turn->item].min_gpus;
    annealer_offer(search, &order);
    free(weights);
    ARRAY_FREE(&order);
}

static count_decoder decoder_make(rolling_problem *problem)
{
    count_decoder self = {.problem = problem, .horizon = problem->steps * TICKS_PER_STEP};
    self.worth_until = memory_zeroed((size_t)problem->steps + 2, sizeof *self.worth_until);
    double discount = 1;
    for (int step = 0; step <= problem->steps; step++) {
        self.worth_until[step + 1] = self.worth_until[step] + discount;
        discount *= problem->discount;
    }
    lay_capacity(&self);
    return self;
}

static void decoder_free(count_decoder *self)
{
    ARRAY_FREE(&self->rises);
    ARRAY_FREE(&self->spare);
    ARRAY_FREE(&self->empty_spare);
    ARRAY_FREE(&self->empty);
    ARRAY_FREE(&self->spans);
    free(self->worth_until);
}

/* A short search has no time to recover from a loss, so it only climbs. That fits a few newcomers
 * into a good plan, but settles the places of many by chance. */
static void improve(annealer *search, const rolling_problem *problem)
{
    int64_t climb = min_i64(MAX_EFFORT, (int64_t)EFFORT_PER_JOB * problem->jobs.count);
    int64_t pairs = (int64_t)problem->newcomers * problem->newcomers;
    int64_t annealing = min_i64(MAX_ANNEALING_EFFORT, EFFORT_PER_JOB * pairs);
    double job_value = search->value / problem->jobs.count;
    if (annealing > climb && job_value > 0)
        annealer_successive_halving(search, CHAINS, annealing, HOT * job_value, COLD * job_value);
    annealer_walk(search, problem->revises ? climb / REVISION_PARTS : climb, 0, 0);
}

void rolling_plan(rolling_problem *problem)
{
    if (problem->jobs.count == 0)
        return;
    count_decoder self = decoder_make(problem);
    annealer search = annealer_start((plan_decoder){&self, decode, vary});
    offer_first_orders(&self, &search);
    improve(&search, problem);
    decode(&self, &search.best, &search.effort);
    annealer_free(&search);
    decoder_free(&self);
}

void rolling_plan_in_order(rolling_problem *problem)
{
    count_decoder self = decoder_make(problem);
    turn_order order = {0};
    for (int i = 0; i < problem->jobs.count; i++)
        ARRAY_PUSH(&order, (plan_turn){.item = i, .width = problem->jobs.items[i].min_gpus});
    decode(&self, &order, &(int64_t){0});
    ARRAY_FREE(&order);
    decoder_free(&self);
}
