#include "daemon/api/day_scores.h"

#include <math.h>

#include "base/keyed_sort.h"
#include "methods/planner/rolling_plan.h"
#include "model/horizon.h"
#include "model/workload.h"

/* The baseline's cost grows with the square of this. It counts later jobs as left out. */
enum { MAX_FIFO_JOBS = 2000 };

void day_score_add(day_score *self, day_score other)
{
    self->value += other.value;
    self->useful += other.useful;
    self->unmet += other.unmet;
    self->held_idle += other.held_idle;
    self->jobs_finished += other.jobs_finished;
    self->jobs_left_out += other.jobs_left_out;
}

/* In steps from the present, within the day. */
static double step_at(const coming_day *day, instant when)
{
    instant inside = max_i64(day->plan.from, min_i64(when, day->plan.until));
    return (double)(inside - day->plan.from) / (double)DAY_STEP;
}

static instant step_begins(const coming_day *day, int step)
{
    return min_i64(day->plan.from + step * DAY_STEP, day->plan.until);
}

static double step_discount(void)
{
    return pow(HOURLY_DISCOUNT, (double)DAY_STEP / (double)HOUR);
}

/* Of one GPU at priority 1. */
static double worth_between(double from, double until)
{
    return (pow(step_discount(), from) - pow(step_discount(), until)) / (1 - step_discount());
}

day_score day_score_run(const coming_day *day, planned_run which)
{
    double from = step_at(day, which.from);
    double until = step_at(day, which.until);
    return (day_score){.value = which.priority * which.gpus * worth_between(from, until),
                       .useful = which.gpus * (until - from),
                       .jobs_finished = which.until <= day->plan.until};
}

static instant middle_of(const coming_day *day, int step)
{
    return (step_begins(day, step) + step_begins(day, step + 1)) / 2;
}

static int demand_in(const coming_day *day, int index, int step)
{
    return day->site->services.items[index].replica_gpus *
           core_replicas_wanted(day->scheduler, index, middle_of(day, step));
}

static day_score score_holding(const coming_day *day, int index, int step, int held)
{
    int demand = demand_in(day, index, step);
    int served = min_int(held, demand);
    double until = step_at(day, step_begins(day, step + 1));
    return (day_score){.value = day->site->services.items[index].priority *
                                worth_between(step, until) *
                                (served - DEFAULT_SHORTFALL_PENALTY * (demand - served)),
                       .useful = served * (until - step),
                       .unmet = (demand - served) * (until - step),
                       .held_idle = (held - served) * (until - step)};
}

day_score day_score_service(const coming_day *day, int index, int_array *held)
{
    day_score total = {0};
    for (int step = 0; step < day->steps; step++) {
        instant when = middle_of(day, step);
        int gpus = 0;
        ARRAY_EACH (each, &day->plan.runs)
            if (each->service == index && each->from <= when && when < each->until)
                gpus += each->gpus;
        ARRAY_PUSH(held, gpus);
        day_score_add(&total, score_holding(day, index, step, gpus));
    }
    return total;
}

static bool is_running_job(const coming_day *day, const planned_run *which)
{
    return which->service == NONE && which - day->plan.runs.items < day->plan.running;
}

/* Gives the services their peaks from what the running jobs leave, and the jobs the rest. */
static day_score reserve_peaks(const coming_day *day, rolling_problem *problem)
{
    day_score total = {0};
    for (int step = 0; step < day->steps; step++) {
        int left = day->site->gpus;
        ARRAY_EACH (each, &day->plan.runs)
            left -=
                is_running_job(day, each) && each->until > middle_of(day, step) ? each->gpus : 0;
        ARRAY_PUSH(&problem->capacity, (free_gpus){step, max_int(left, 0)});
    }
    for (int index = 0; index < day->site->services.count; index++) {
        int peak = 0;
        for (int step = 0; step < day->steps; step++)
            peak = max_int(peak, demand_in(day, index, step));
        for (int step = 0; step < day->steps; step++) {
            int held = min_int(peak, problem->capacity.items[step].gpus);
            problem->capacity.items[step].gpus -= held;
            day_score_add(&total, score_holding(day, index, step, held));
        }
    }
    return total;
}

day_score day_score_fifo(const coming_day *day)
{
    rolling_problem problem = {day->steps, .discount = step_discount()};
    day_score total = reserve_peaks(day, &problem);
    ARRAY_EACH (each, &day->plan.runs)
        if (is_running_job(day, each))
            day_score_add(&total, day_score_run(day, *each));
    keyed_list arrivals = {0};
    for (int i = 0; i < day->plan.work.count; i++)
        ARRAY_PUSH(&arrivals, (keyed){day->plan.work.items[i].ready, .item = i});
    keyed_sort(&arrivals);
    for (int i = 0; i < min_int(arrivals.count, MAX_FIFO_JOBS); i++) {
        const planned_work *asked = &day->plan.work.items[arrivals.items[i].item];
        int gpus = max_int(asked->gpus, 1);
        ARRAY_PUSH(&problem.jobs,
                   (rolling_job){asked->priority, gpus * (double)asked->length / (double)DAY_STEP,
                                 gpus, gpus, .release = step_at(day, asked->ready)});
    }
    rolling_plan_in_order(&problem);
    total.jobs_left_out = arrivals.count;
    for (int i = 0; i < problem.jobs.count; i++) {
        const planned_work *asked = &day->plan.work.items[arrivals.items[i].item];
        instant from = day->plan.from + llround(problem.jobs.items[i].start * (double)DAY_STEP);
        if (from < day->plan.from || from >= day->plan.until)
            continue;
        total.jobs_left_out--;
        day_score_add(
            &total, day_score_run(day, (planned_run){asked->job, NONE, asked->priority, asked->gpus,
                                                     from, .until = from + asked->length}));
    }
    ARRAY_FREE(&arrivals);
    ARRAY_FREE(&problem.jobs);
    ARRAY_FREE(&problem.capacity);
    return total;
}

/* Adds the GPU-steps of work that come in a step to `work`, by priority. */
static void add_arrivals(const coming_day *day, int step, double *work)
{
    ARRAY_EACH (each, &day->plan.runs)
        if (step == 0 && is_running_job(day, each))
            work[each->priority] += day_score_run(day, *each).useful;
    ARRAY_EACH (each, &day->plan.work)
        if ((int)step_at(day, each->ready) == step)
            work[each->priority] += each->gpus * (double)each->length / (double)DAY_STEP;
    for (int index = 0; index < day->site->services.count; index++)
        work[day->site->services.items[index].priority] += demand_in(day, index, step);
}

double day_upper_bound(const coming_day *day)
{
    double work[MAX_PRIORITY + 1] = {0};
    double value = 0;
    for (int step = 0; step < day->steps && day->site->gpus > 0; step++) {
        add_arrivals(day, step, work);
        double at = step;
        for (int priority = MAX_PRIORITY; priority > 0; priority--) {
            double part = fmin(work[priority] / day->site->gpus, step + 1 - at);
            value += priority * day->site->gpus * worth_between(at, at + part);
            work[priority] -= part * day->site->gpus;
            at += part;
        }
    }
    return value;
}
