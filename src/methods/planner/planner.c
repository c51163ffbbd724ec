/* A search has five steps. The FIFO plan gives a value to beat. Lagrangian relaxation
 * (plan_bound.c) gives an upper bound, and a price for each step. The jobs are ranked in several
 * ways by their profit at those prices, and each ranking is decoded into a plan. Simulated
 * annealing then improves the best of those orders, if there is time for that, and ruin and
 * recreate (plan_repair.c) its plan; unless that already meets the bound. */
#include "methods/planner/planner.h"

#include <math.h>

#include "base/arithmetic.h"
#include "methods/planner/plan_bound.h"
#include "methods/planner/plan_decoder.h"
#include "methods/planner/plan_fifo.h"
#include "methods/planner/plan_repair.h"
#include "methods/planner/plan_scores.h"

typedef struct {
    int64_t bound_effort, search_effort, repair_effort;
} effort_budget;

static const effort_budget budgets[] = {
    [EFFORT_FAST] = {150000, 0, 2300000},
    [EFFORT_FULL] = {5000000, 380000000, 40000000},
};

/* A problem with more jobs than this gets more effort in proportion, up to MAX_SCALE times. */
enum { BASE_JOBS = 40, MAX_SCALE = 10 };

/* Temperatures, as parts of the mean value of a job. */
#define HOT 0.13
#define COLD 0.005

/* A sweep is as many changes as there are turns. A search with few sweeps has no time to recover
 * from losses, so it runs cooler. One with many is split into several chains. A tiny problem needs
 * only so many. */
enum {
    SWEEPS_FOR_FULL_HEAT = 100,
    SWEEPS_PER_CHAIN = 150,
    MAX_CHAINS = 64,
    SWEEPS_PER_TURN = 3000,
    REPAIRS_PER_PAIR = 20000
};

/* The last part of the effort goes to hill climbing, which tidies the plan. */
enum { CLIMB_PARTS = 32 };

static effort_budget budget_for(const horizon *problem, plan_effort effort)
{
    effort_budget given = budgets[effort];
    int jobs = max_int(BASE_JOBS, min_int(problem->jobs.count, BASE_JOBS * MAX_SCALE));
    given.bound_effort = given.bound_effort * jobs / BASE_JOBS;
    given.search_effort = given.search_effort * jobs / BASE_JOBS;
    given.repair_effort = given.repair_effort * jobs / BASE_JOBS;
    return given;
}

typedef enum { BY_PRIORITY, BY_PROFIT, BY_PROFIT_RATE, BY_START, RANKINGS } job_ranking;
enum { FIRST_ORDERS = 2 * RANKINGS };

static double merit(const horizon *problem, const horizon_job *task, priced_run priced,
                    job_ranking by)
{
    switch (by) {
    case BY_PRIORITY:
        return task->priority;
    case BY_PROFIT:
        return priced.profit;
    case BY_PROFIT_RATE:
        return priced.profit / task->work;
    default:
        return priced.profit > 0 ? problem->steps - priced.start + 1 - 1.0 / priced.width
                                 : priced.profit / task->work;
    }
}

/* Offers the leases followed by the jobs: in each ranking, at the priced widths and at any. */
static void offer_first_orders(const grid_decoder *decoder, const priced_run *runs,
                               annealer *search)
{
    const horizon *problem = decoder->problem;
    turn_order order = leases_first(problem, decoder->running.room);
    turn_order offered = {0};
    double *merits = memory_zeroed((size_t)horizon_owners(problem), sizeof *merits);
    for (int owner = 0; owner < horizon_owners(problem); owner++) {
        merits[owner] = INFINITY;
        if (runs[owner].width > 0)
            ARRAY_PUSH(&order, (plan_turn){.item = owner});
    }
    for (job_ranking by = 0; by < RANKINGS; by++) {
        for (int owner = problem->services.count; owner < horizon_owners(problem); owner++)
            merits[owner] = merit(problem, horizon_job_of(problem, owner), runs[owner], by);
        turn_order_sort(&order, merits);
        for (int priced = 0; priced <= 1; priced++) {
            turn_order_copy(&offered, &order);
            if (priced)
                ARRAY_EACH (turn, &offered)
                    turn->width = runs[turn->item].width;
            annealer_offer(search, &offered);
        }
    }
    free(merits);
    ARRAY_FREE(&offered);
    ARRAY_FREE(&order);
}

static double mean_job_value(const horizon *problem, const priced_run *runs)
{
    double total = 0;
    int count = 0;
    for (int owner = problem->services.count; owner < horizon_owners(problem); owner++) {
        priced_run priced = runs[owner];
        if (priced.width == 0)
            continue;
        total +=
            horizon_job_value(problem, horizon_job_of(problem, owner), priced.width, priced.start);
        count++;
    }
    /* With no jobs, the services still need a temperature: that of holding a GPU for a step. */
    ARRAY_EACH (server, &problem->services)
        total += count == 0 ? server->priority : 0;
    return total / max_int(1, count);
}

static void improve(annealer *search, int64_t effort, double job_value)
{
    int turns = search->best.count;
    if (turns == 0 || effort == 0)
        return;
    int64_t sweep_effort = turns * (search->effort / FIRST_ORDERS);
    effort = min_i64(effort, sweep_effort * min_int(turns, BASE_JOBS) * SWEEPS_PER_TURN);
    double sweeps = (double)effort / (double)sweep_effort;
    double scale = job_value * fmin(1, sweeps / SWEEPS_FOR_FULL_HEAT);
    int chains = (int)fmax(1, fmin(MAX_CHAINS, sweeps / SWEEPS_PER_CHAIN));
    annealer_successive_halving(search, chains, effort, HOT * scale, COLD * scale);
    annealer_walk(search, effort / CLIMB_PARTS, 0, 0);
}

horizon_plan plan_for_value(const horizon *problem, plan_effort effort, double *upper_bound)
{
    effort_budget given = budget_for(problem, effort);
    horizon_plan baseline = plan_fifo(problem);
    double baseline_value = plan_value(problem, &baseline);
    plan_bound bound = plan_bound_find(problem, baseline_value, given.bound_effort);

    grid_decoder decoder = grid_decoder_make(problem);
    annealer search = annealer_start(grid_decoder_calls(&decoder));
    offer_first_orders(&decoder, bound.runs, &search);
    double job_value = mean_job_value(problem, bound.runs);
    if (search.value < bound.limit)
        improve(&search, given.search_effort, job_value);
    /* A tiny problem has only so many plans. */
    int64_t turns = search.best.count;
    int64_t repairs = min_i64(given.repair_effort, turns * turns * REPAIRS_PER_PAIR);
    horizon_plan plan = plan_repair(&decoder, &search.best, &bound,
                                    search.value < bound.limit ? repairs : 0, job_value);
    annealer_free(&search);
    grid_decoder_free(&decoder);
    plan_bound_free(&bound);

    /* The sums are taken in different orders, so a bound that is met may fall a rounding short. */
    double value = plan_value(problem, &plan);
    *upper_bound = fmax(bound.limit, fmax(value, baseline_value));
    if (value < baseline_value) {
        ARRAY_FREE(&plan);
        return baseline;
    }
    ARRAY_FREE(&baseline);
    return plan;
}

double plan_upper_bound(const horizon *problem, plan_effort effort)
{
    horizon_plan baseline = plan_fifo(problem);
    double value = plan_value(problem, &baseline);
    plan_bound bound = plan_bound_find(problem, value, budget_for(problem, effort).bound_effort);
    ARRAY_FREE(&baseline);
    plan_bound_free(&bound);
    return fmax(bound.limit, value);
}
