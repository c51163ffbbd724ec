/* The prices are found by subgradient descent. In each round every job picks its most profitable
 * start and width, and every service its most profitable curve, as if GPUs were unlimited. Prices
 * then rise in the steps that were oversubscribed and fall in the others. The lowest bound of any
 * round is kept. */
#include "methods/planner/plan_bound.h"

#include <math.h>
#include <string.h>

#include "base/arithmetic.h"
#include "methods/planner/plan_grid.h"

enum { MIN_ROUNDS = 40, MAX_ROUNDS = 4000 };

/* The step size falls from the first to the last. Each direction keeps a part of the one before,
 * which damps the zigzag between two sets of choices. */
#define FIRST_STEP_SIZE 1.0
#define LAST_STEP_SIZE 0.0005
#define MOMENTUM 0.7

/* A way to run a job, at any start from `first_start` on. */
typedef struct {
    int owner, width, length;
    int first_start;
} run_shape;

typedef struct {
    const horizon *problem;
    plan_grid grid;       /* of the running jobs */
    double running_value; /* theirs */
    ARRAY(run_shape) shapes;
    double *prices, *direction;     /* by step */
    double *rent_until;             /* by step, and one more: the sum of the prices before it */
    int *rented;                    /* by step */
    priced_run *runs;               /* by owner */
    double *earned, *earned_before; /* by a service's number of GPUs */
    int *best_held;                 /* by step */
} relaxation;

static void add_shapes(relaxation *self, int owner)
{
    const horizon_job *task = horizon_job_of(self->problem, owner);
    if (task->running_on.count > 0) {
        self->running_value += horizon_job_value(self->problem, task, task->widest, 0);
        return;
    }
    /* Running jobs only ever leave, so a block that fits at one start fits at all later ones. */
    for (int width = task->narrowest; width <= task->widest; width *= 2) {
        int length = horizon_length(task, width);
        holding block = {owner, 0, width, task->arrival, task->arrival + length};
        if (plan_grid_fit(&self->grid, &block))
            ARRAY_PUSH(&self->shapes, (run_shape){owner, width, length, block.start});
    }
}

static relaxation relaxation_make(const horizon *problem)
{
    size_t steps = (size_t)problem->steps;
    relaxation self = {
        .problem = problem,
        .grid = plan_grid_make(problem),
        .prices = memory_zeroed(steps, sizeof(double)),
        .direction = memory_zeroed(steps, sizeof(double)),
        .rent_until = memory_zeroed(steps + 1, sizeof(double)),
        .rented = memory_zeroed(steps, sizeof(int)),
        .runs = memory_zeroed((size_t)horizon_owners(problem), sizeof(priced_run)),
        .earned = memory_zeroed((size_t)problem->gpus + 1, sizeof(double)),
        .earned_before = memory_zeroed((size_t)problem->gpus + 1, sizeof(double)),
        .best_held = memory_zeroed(steps, sizeof(int)),
    };
    for (int owner = problem->services.count; owner < horizon_owners(problem); owner++)
        add_shapes(&self, owner);
    return self;
}

static void relaxation_free(relaxation *self)
{
    plan_grid_free(&self->grid);
    ARRAY_FREE(&self->shapes);
    free(self->prices);
    free(self->direction);
    free(self->rent_until);
    free(self->rented);
    free(self->runs);
    free(self->earned);
    free(self->earned_before);
    free(self->best_held);
}

static double jobs_profit(relaxation *self)
{
    const horizon *problem = self->problem;
    memset(self->runs, 0, (size_t)horizon_owners(problem) * sizeof *self->runs);
    ARRAY_EACH (way, &self->shapes) {
        priced_run *best = &self->runs[way->owner];
        const horizon_job *task = horizon_job_of(problem, way->owner);
        for (int start = way->first_start; start + way->length <= problem->steps; start++) {
            double rent = self->rent_until[start + way->length] - self->rent_until[start];
            double profit = horizon_job_value(problem, task, way->width, start) - way->width * rent;
            if (best->width == 0 || profit > best->profit)
                *best = (priced_run){way->width, start, profit};
        }
    }
    double total = 0;
    for (int owner = problem->services.count; owner < horizon_owners(problem); owner++) {
        priced_run best = self->runs[owner];
        if (best.profit <= 0)
            continue;
        total += best.profit;
        int end = best.start + horizon_length(horizon_job_of(problem, owner), best.width);
        for (int step = best.start; step < end; step++)
            self->rented[step] += best.width;
    }
    return total;
}

static int nearest_within(int preferred, int middle, int reach)
{
    return max_int(middle - reach, min_int(preferred, middle + reach));
}

/* Dynamic programming over the number held. What has been earned is concave in that number, so the
 * best number to come from is the one within the swap limit that is nearest to the best of all. */
static double service_profit(relaxation *self, const horizon_service *server)
{
    int most = min_int(server->peak, self->problem->gpus);
    int steps = self->problem->steps;
    for (int step = 0; step < steps; step++) {
        double *before = self->earned;
        self->earned = self->earned_before;
        self->earned_before = before;
        int best = 0;
        for (int held = 0; held <= most; held++) {
            double earned = horizon_service_value(self->problem, server, step, held) -
                            held * self->prices[step];
            if (step > 0)
                earned += before[nearest_within(self->best_held[step - 1], held, server->max_swap)];
            else if (server->running && abs(held - server->running_on.count) > server->max_swap)
                earned = -INFINITY;
            self->earned[held] = earned;
            if (earned > self->earned[best])
                best = held;
        }
        self->best_held[step] = best;
    }
    int held = self->best_held[steps - 1];
    double profit = self->earned[held];
    for (int step = steps - 1; step >= 0; step--) {
        held = nearest_within(self->best_held[step], held, server->max_swap);
        self->rented[step] += held;
    }
    return profit;
}

/* The limit that the present prices prove. Leaves what was rented at them. */
static double limit_at_prices(relaxation *self)
{
    double limit = self->running_value;
    for (int step = 0; step < self->problem->steps; step++) {
        self->rent_until[step + 1] = self->rent_until[step] + self->prices[step];
        self->rented[step] = 0;
        limit += self->prices[step] * self->grid.room[step];
    }
    ARRAY_EACH (server, &self->problem->services)
        limit += service_profit(self, server);
    return limit + jobs_profit(self);
}

/* Raises the prices where too much was rented and lowers them elsewhere, by as much as would take
 * `fall` off the limit if no choice changed (Polyak's step). */
static void adjust_prices(relaxation *self, double fall)
{
    double squares = 0;
    for (int step = 0; step < self->problem->steps; step++) {
        double excess = self->rented[step] - self->grid.room[step];
        double way = MOMENTUM * self->direction[step] + (1 - MOMENTUM) * excess;
        self->direction[step] = self->prices[step] > 0 || way > 0 ? way : 0;
        if (self->prices[step] > 0 || excess > 0)
            squares += excess * excess;
    }
    for (int step = 0; step < self->problem->steps && squares > 0; step++)
        self->prices[step] = fmax(0, self->prices[step] + fall / squares * self->direction[step]);
}

static int rounds_within(const relaxation *self, int64_t effort)
{
    const horizon *problem = self->problem;
    int64_t each = 1 + self->shapes.count;
    ARRAY_EACH (server, &problem->services)
        each += 1 + min_int(server->peak, problem->gpus);
    return (int)max_i64(MIN_ROUNDS, min_i64(MAX_ROUNDS, effort / (each * problem->steps)));
}

plan_bound plan_bound_find(const horizon *problem, double reached, int64_t effort)
{
    relaxation self = relaxation_make(problem);
    size_t owners = (size_t)horizon_owners(problem);
    plan_bound best = {INFINITY, memory_zeroed(owners, sizeof *best.runs),
                       memory_zeroed((size_t)problem->steps + 1, sizeof(double))};
    int rounds = rounds_within(&self, effort);
    for (int round = 0; round < rounds && best.limit > reached; round++) {
        double limit = limit_at_prices(&self);
        if (limit < best.limit) {
            best.limit = limit;
            memcpy(best.runs, self.runs, owners * sizeof *best.runs);
            memcpy(best.rent_until, self.rent_until, ((size_t)problem->steps + 1) * sizeof(double));
        }
        double step_size =
            FIRST_STEP_SIZE * pow(LAST_STEP_SIZE / FIRST_STEP_SIZE, (double)round / rounds);
        adjust_prices(&self, step_size * (best.limit - reached));
    }
    relaxation_free(&self);
    return best;
}

void plan_bound_free(plan_bound *self)
{
    free(self->runs);
    free(self->rent_until);
}
