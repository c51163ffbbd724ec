#include "methods/planner/plan_repair.h"

#include <math.h>
#include <string.h>

#include "base/arithmetic.h"
#include "base/bits.h"
#include "base/keyed_sort.h"
#include "methods/planner/plan_layout.h"

/* Temperatures, as parts of the mean value of a job. */
#define HOT 0.11
#define COLD 0.008

/* A forced block may cost its job this part of that value, at the prices of the upper bound. Most
 * blocks cost far more, and no good plan has them. */
#define MAX_REGRET 0.12

/* How often each choice is made, in percent. The results change little with any of them. */
enum {
    CHANGES_LEASE = 12,
    STARTS_AT_ARRIVAL = 35,
    CLEARS_TO_THE_END = 50,
    CLEARS_TWICE_THE_WIDTH = 30,
    RUINS_MORE = 30,
    REPACKS_LEASES = 45,
};

/* The jobs that are out return by priority times a power of their work, and by chance. */
#define ORDER_NOISE 0.45
#define WIDTH_NOISE 0.1

enum { CHAINS = 8, MAX_RUINED_AT_RANDOM = 4, MAX_BLOCKS_TRIED = 50, NEARBY_GPUS = 64 };

/* Where more are out than this, a step tries only about so many of them. */
enum { MAX_RETRIED = 32 };

/* Effort is counted in masks read. */
enum { EFFORT_PER_STEP = 20, EFFORT_PER_BLOCK = 20, EFFORT_PER_JOB = 10, EFFORT_PER_WIDTH = 4 };

/* What a lease must gain, if it changes what its service holds. Changes that only happen to cost
 * nothing would pile up, and leave no block whole. */
#define LEAST_GAIN 1e-11

typedef struct {
    double log_priority, log_work;
} job_size;

typedef struct {
    grid_decoder *decoder;
    const horizon *problem;
    const plan_bound *bound;
    double job_value;
    random_stream rng;
    int64_t effort;
    layout here, next;
    ARRAY(job_size) sizes; /* as a layout's jobs */

    int_array leases; /* indexes of those that are off the grids */
    scored_list out;  /* the leases or jobs that are to be put back, in order */
    int *room;
} repairer;

static double fraction(repairer *self)
{
    return random_fraction(&self->rng);
}

/* From 0 until before `count`. */
static int any_of(repairer *self, int count)
{
    return (int)((random_next(&self->rng) >> 32) * (uint64_t)count >> 32);
}

static bool happens(repairer *self, int percent)
{
    return any_of(self, 100) < percent;
}

static job_place *any_job(repairer *self)
{
    return &self->next.jobs.items[any_of(self, self->next.jobs.count)];
}

/* What a job earns in a block, if it pays this part of the rent. */
static double profit(const repairer *self, holding block, double part)
{
    const horizon_job *task = horizon_job_of(self->problem, block.owner);
    const double *rent = self->bound->rent_until;
    return horizon_job_value(self->problem, task, block.width, block.start) -
           part * block.width * (rent[block.end] - rent[block.start]);
}

static void value_services(repairer *self)
{
    const horizon *problem = self->problem;
    memcpy(self->room, self->decoder->running.room, (size_t)problem->steps * sizeof *self->room);
    self->next.services_value =
        leases_value(problem, &self->next.leases, self->room, self->decoder->changes);
    self->effort += (int64_t)problem->services.count * problem->steps;
}

/* The lists are short, so they are kept in order of falling score as they grow. */
static void insert_in_order(scored_list *list, scored_item added)
{
    ARRAY_PUSH(list, added);
    int at = list->count - 1;
    for (; at > 0 && list->items[at - 1].score < added.score; at--)
        list->items[at] = list->items[at - 1];
    list->items[at] = added;
}

/* Packs the lifted leases round one GPU, which leaves whole blocks to jobs. Those that are hardest
 * to place go first: the ones that cannot move, and then the longest. */
static bool gather_leases(repairer *self, int gpu)
{
    plan_turn *leases = self->next.leases.items;
    self->out.count = 0;
    ARRAY_EACH (index, &self->leases) {
        plan_turn *lease = &leases[*index];
        bool pinned = lease->start == LEASE_HELD_BEFORE;
        lease->gpu = pinned ? lease->gpu : gpu;
        double length = lease->end - lease->start;
        insert_in_order(&self->out, (scored_item){pinned ? HUGE_VAL : length, *index});
    }
    self->effort += self->out.count;
    ARRAY_EACH (each, &self->out)
        if (!layout_settle_lease(&self->next, &leases[each->item], false, gpu))
            return false;
    return true;
}

/* Whether one of the first `count` leases lies just where this one does. */
static bool is_among(const plan_turn *lease, const turn_order *leases, int count)
{
    for (const plan_turn *each = leases->items; each < leases->items + count; each++)
        if (each->gpu == lease->gpu && each->start == lease->start && each->end == lease->end)
            return true;
    return false;
}

static bool change_lease(repairer *self)
{
    const turn_order *before = &self->here.leases;
    turn_order *after = &self->next.leases;
    do
        leases_vary(self->problem, after, any_of(self, after->count), &self->rng);
    while (after->count > 0 && any_of(self, 3) == 0);
    value_services(self);
    if (self->next.services_value == -INFINITY)
        return false;
    ARRAY_EACH (each, before)
        if (!is_among(each, after, after->count))
            layout_lift_lease(&self->next, each);
    self->leases.count = 0;
    for (int i = 0; i < after->count; i++)
        if (!is_among(&after->items[i], before, before->count) ||
            is_among(&after->items[i], after, i))
            ARRAY_PUSH(&self->leases, i);
    self->effort += (int64_t)after->count * after->count;
    bool stay = any_of(self, 2) == 0;
    ARRAY_EACH (index, &self->leases)
        if (!layout_settle_lease(&self->next, &after->items[*index], stay,
                                 any_of(self, self->problem->gpus)))
            return false;
    return true;
}

/* Blocks that begin at a job's arrival, or where another job begins or ends, waste least. */
static bool choose_block(repairer *self, holding *block)
{
    const horizon *problem = self->problem;
    const horizon_job *task = horizon_job_of(problem, block->owner);
    block->width = task->narrowest
                   << any_of(self, 1 + bits_lowest((uint64_t)(task->widest / task->narrowest)));
    int length = horizon_length(task, block->width);
    int latest = problem->steps - length;
    self->effort += EFFORT_PER_BLOCK;
    if (latest < task->arrival)
        return false;
    holding other = any_job(self)->block;
    bool beside = other.width > 0 && !happens(self, STARTS_AT_ARRIVAL);
    block->gpu = (beside ? other.gpu + any_of(self, other.width) : any_of(self, problem->gpus)) &
                 -block->width;
    block->start = task->arrival;
    if (beside)
        block->start =
            max_int(task->arrival, min_int(latest, any_of(self, 2) ? other.start : other.end));
    else if (other.width == 0 && !happens(self, STARTS_AT_ARRIVAL))
        block->start += any_of(self, latest - task->arrival + 1);
    block->end = block->start + length;
    double regret = fmax(0, self->bound->runs[block->owner].profit) - profit(self, *block, 1);
    if (block->gpu + block->width > problem->gpus ||
        regret > MAX_REGRET * self->job_value * fraction(self))
        return false;
    for (int step = block->start; step < block->end; step++)
        if (self->next.base.room[step] < block->width)
            return false;
    return true;
}

/* A lease that is in the block's way may find no GPU between the others, so often all those nearby
 * are lifted with it. */
static bool force_into(repairer *self, job_place *which, holding block)
{
    layout *next = &self->next;
    holding nearby = {.gpu = block.gpu & -NEARBY_GPUS, .end = self->problem->steps};
    nearby.width = min_int(max_int(block.width, NEARBY_GPUS), self->problem->gpus - nearby.gpu);
    self->leases.count = 0;
    if (!plan_grid_is_free(&next->base, block)) {
        layout_lift_leases(next, happens(self, REPACKS_LEASES) ? nearby : block, &self->leases);
        if (!plan_grid_is_free(&next->base, block))
            return false;
    }
    layout_take_out(next, which);
    holding cleared = block;
    cleared.end = happens(self, CLEARS_TO_THE_END) ? self->problem->steps : block.end;
    cleared.width *= happens(self, CLEARS_TWICE_THE_WIDTH) ? 2 : 1;
    cleared.gpu &= -cleared.width;
    layout_clear(next, cleared);
    layout_put(next, which, block);
    if (self->leases.count == 0)
        return true;
    plan_grid_take(&next->base, block);
    int gpu = block.width < NEARBY_GPUS ? nearby.gpu + any_of(self, nearby.width)
                                        : any_of(self, self->problem->gpus);
    bool settled = gather_leases(self, gpu);
    plan_grid_give(&next->base, block);
    return settled;
}

/* The more valuable of two, since the small ones find their places round the large. */
static job_place *some_large_job(repairer *self)
{
    int one = any_of(self, self->sizes.count);
    int other = any_of(self, self->sizes.count);
    job_size a = self->sizes.items[one];
    job_size b = self->sizes.items[other];
    return &self->next.jobs
                .items[b.log_priority + b.log_work > a.log_priority + a.log_work ? other : one];
}

/* Returns the job, or NULL. */
static const job_place *force_some_job(repairer *self)
{
    for (int tries = 0; tries < MAX_BLOCKS_TRIED; tries++) {
        job_place *which = some_large_job(self);
        holding block = {.owner = which->block.owner};
        if (choose_block(self, &block))
            return force_into(self, which, block) ? which : NULL;
    }
    return NULL;
}

static void fit_job(repairer *self, job_place *which, double rent_part, int gpu)
{
    const horizon_job *task = horizon_job_of(self->problem, which->block.owner);
    holding best = {0};
    double most = -INFINITY;
    for (int width = task->narrowest; width <= task->widest; width *= 2) {
        holding block = {which->block.owner, gpu, width, task->arrival,
                         task->arrival + horizon_length(task, width)};
        self->effort += EFFORT_PER_WIDTH;
        if (!plan_grid_fit(&self->next.grid, &block))
            continue;
        double gain = profit(self, block, rent_part) * (1 + WIDTH_NOISE * fraction(self));
        if (gain > most) {
            most = gain;
            best = block;
        }
    }
    if (best.width > 0)
        layout_put(&self->next, which, best);
}

static void list_jobs_out(repairer *self)
{
    scored_list *out = &self->out;
    int were_out = self->here.jobs_out;
    double power = fraction(self);
    out->count = 0;
    for (int i = 0; i < self->next.jobs.count; i++) {
        if (self->next.jobs.items[i].block.width > 0 ||
            (were_out > MAX_RETRIED && self->here.jobs.items[i].block.width == 0 &&
             any_of(self, were_out) >= MAX_RETRIED))
            continue;
        job_size size = self->sizes.items[i];
        scored_item added = {
            size.log_priority + power * size.log_work + ORDER_NOISE * fraction(self), i};
        insert_in_order(out, added);
    }
    self->effort += self->next.jobs.count + EFFORT_PER_JOB * out->count;
}

static void recreate(repairer *self, const job_place *forced)
{
    if (self->next.jobs.count > 0 && happens(self, RUINS_MORE))
        for (int left = any_of(self, MAX_RUINED_AT_RANDOM); left >= 0; left--) {
            job_place *which = any_job(self);
            if (which != forced)
                layout_take_out(&self->next, which);
        }
    layout_close_gaps(&self->next);
    list_jobs_out(self);
    double rent_part = fraction(self);
    int gpu = any_of(self, 2) ? 0 : any_of(self, self->problem->gpus);
    ARRAY_EACH (each, &self->out)
        fit_job(self, &self->next.jobs.items[each->item], rent_part, gpu);
}

/* Makes `next` a neighbour of `here`, and says whether to go there. */
static bool step(repairer *self, double temperature)
{
    const layout *here = &self->here;
    const layout *next = &self->next;
    layout_assign(&self->next, here);
    const job_place *forced = NULL;
    if (here->leases.count > 0 && (here->jobs.count == 0 || happens(self, CHANGES_LEASE))) {
        if (!change_lease(self))
            return false;
    } else if (here->jobs.count == 0 || !(forced = force_some_job(self))) {
        return false;
    }
    recreate(self, forced);
    double gain = layout_value(next) - layout_value(here);
    if (fabs(next->services_value - here->services_value) > LEAST_GAIN ||
        next->leases.count > here->leases.count)
        return gain > LEAST_GAIN;
    return gain >= 0 || gain >= temperature * log(fraction(self));
}

/* Leaves the best that it meets in `best`. */
static void walk(repairer *self, layout *best, int64_t effort)
{
    layout_assign(&self->here, best);
    double fall = (HOT - COLD) / (double)max_i64(effort, 1);
    for (self->effort = 0; self->effort < effort;) {
        layout *next = &self->next;
        next->grid.effort = next->base.effort = 0;
        bool accepted = step(self, self->job_value * (HOT - fall * (double)self->effort));
        self->effort += EFFORT_PER_STEP + next->grid.effort + next->base.effort;
        if (!accepted)
            continue;
        layout left = self->here;
        self->here = *next;
        *next = left;
        if (layout_value(&self->here) > layout_value(best))
            layout_assign(best, &self->here);
    }
}

/* Lays an order's plan out in `next`. */
static void begin_with(repairer *self, turn_order *order)
{
    layout *next = &self->next;
    horizon_plan plan = grid_decoder_plan(self->decoder, order);
    holding *blocks = memory_zeroed((size_t)horizon_owners(self->problem), sizeof *blocks);
    ARRAY_EACH (each, &plan)
        blocks[each->owner] = *each;
    ARRAY_EACH (turn, order) {
        const horizon_job *task = horizon_job_of(self->problem, turn->item);
        if (!task) {
            ARRAY_PUSH(&next->leases, *turn);
            layout_settle_lease(next, ARRAY_LAST(&next->leases), true, 0);
            continue;
        }
        ARRAY_PUSH(&self->sizes, (job_size){log(task->priority), log(task->work)});
        ARRAY_PUSH(&next->jobs, (job_place){.block.owner = turn->item});
        next->jobs_out++;
        if (blocks[turn->item].width > 0)
            layout_put(next, ARRAY_LAST(&next->jobs), blocks[turn->item]);
    }
    value_services(self);
    free(blocks);
    ARRAY_FREE(&plan);
}

/* In each round every chain takes a walk, and the better half goes on, as in annealer.h. */
static void compete(repairer *self, layout *chains, int64_t effort)
{
    int rounds = bits_length(CHAINS);
    for (int left = CHAINS; left > 0; left /= 2)
        for (int i = 0; i < left; i++) {
            layout walked = chains[i];
            walk(self, &walked, effort / rounds / left);
            int at = i;
            for (; at > 0 && layout_value(&chains[at - 1]) < layout_value(&walked); at--)
                chains[at] = chains[at - 1];
            chains[at] = walked;
        }
}

horizon_plan plan_repair(grid_decoder *decoder, turn_order *order, const plan_bound *bound,
                         int64_t effort, double job_value)
{
    const horizon *problem = decoder->problem;
    repairer self = {decoder,
                     problem,
                     bound,
                     job_value,
                     {1},
                     .here = layout_make(problem),
                     .next = layout_make(problem),
                     .room = memory_zeroed((size_t)problem->steps, sizeof(int))};
    begin_with(&self, order);
    layout chains[CHAINS];
    for (int i = 0; i < CHAINS; i++) {
        chains[i] = layout_make(problem);
        layout_assign(&chains[i], &self.next);
    }
    compete(&self, chains, effort);
    horizon_plan plan = layout_plan(&chains[0]);
    for (int i = 0; i < CHAINS; i++)
        layout_free(&chains[i]);
    layout_free(&self.here);
    layout_free(&self.next);
    ARRAY_FREE(&self.sizes);
    ARRAY_FREE(&self.leases);
    ARRAY_FREE(&self.out);
    free(self.room);
    return plan;
}
