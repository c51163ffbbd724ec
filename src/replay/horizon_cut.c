#include "replay/horizon_cut.h"

#include <math.h>

#include "base/arithmetic.h"
#include "base/keyed_sort.h"
#include "base/notation/quantity.h"

/* A step is an hour, unless that would give fewer or more steps than these. */
enum { FEWEST_DEFAULT_STEPS = 24, MOST_DEFAULT_STEPS = 168 };

typedef struct {
    const experiment *setting;
    horizon_window window;
    horizon *problem;
    int taken;              /* GPUs, from the lowest up, by the running jobs */
    int widened, shortened; /* jobs that were rounded */
} cutter;

static void add_service(cutter *self, const service *terms)
{
    duration step = self->window.step;
    double swaps = fmax(1, (double)terms->max_swap * (double)step / (double)terms->step);
    horizon_service added = {terms->priority, .max_swap = (int)fmin(swaps, self->problem->gpus)};
    for (int i = 0; i < self->problem->steps; i++) {
        instant when = self->window.from + i * step;
        int most = 0;
        for (instant end = when + step; when < end;)
            most = max_int(most, service_real_demand(terms, when, &when));
        ARRAY_PUSH(&added.demand, most);
    }
    added.peak = curve_peak(&added.demand);
    names_add(&self->problem->names, terms->name);
    ARRAY_PUSH(&self->problem->services, added);
}

/* A log with no starts is taken to have started each job at once. */
static instant start_of(const workload_job *job)
{
    return job->start == UNSTATED ? workload_ready_time(job) : job->start;
}

static int gpu_steps(const cutter *self, int gpus, duration length)
{
    return (int)fmin(ceil((double)gpus * (double)length / (double)self->window.step),
                     MAX_PLAN_WORK);
}

static horizon_job running_job(cutter *self, const workload_job *job)
{
    int gpus = job->spec->gpus;
    horizon_job made = {.narrowest = gpus, .widest = gpus};
    made.work = gpu_steps(self, gpus, start_of(job) + job->run_time - self->window.from);
    while (made.running_on.count < gpus)
        ARRAY_PUSH(&made.running_on, self->taken++);
    return made;
}

static horizon_job waiting_job(cutter *self, const workload_job *job)
{
    const job_spec *spec = job->spec;
    duration delay = max_i64(workload_ready_time(job) - self->window.from, 0);
    horizon_job made = {.arrival = (int)divide_up(delay, self->window.step),
                        .narrowest = power_of_two_from(spec->gpus),
                        .widest = power_of_two_from(spec->most_gpus + 1) / 2};
    bool widened = made.widest < made.narrowest;
    made.widest = max_int(made.widest, made.narrowest);
    made.work = gpu_steps(self, widened ? made.narrowest : spec->gpus, job->run_time);
    self->widened += widened;
    self->shortened += job->run_time < self->window.step;
    return made;
}

/* The widest go first, which keeps the running jobs in aligned blocks as far as can be. */
static void add_jobs(cutter *self)
{
    const workload *history = self->setting->history;
    instant from = self->window.from;
    instant last_step = from + (self->problem->steps - 1) * self->window.step;
    keyed_list order = {0};
    for (int index = 0; index < history->jobs.count; index++) {
        const workload_job *job = &history->jobs.items[index];
        if (job->spec->gpus > 0 && !workload_ended_by(job, from) &&
            workload_ready_time(job) <= last_step)
            ARRAY_PUSH(&order, (keyed){start_of(job) < from ? -job->spec->gpus
                                                            : max_i64(job->submit - from, 0),
                                       .item = index});
    }
    keyed_sort(&order);
    ARRAY_EACH (each, &order) {
        const workload_job *job = &history->jobs.items[each->item];
        bool runs = each->key < 0 && self->taken + job->spec->gpus <= self->problem->gpus;
        horizon_job made = runs ? running_job(self, job) : waiting_job(self, job);
        made.priority = self->setting->terms.items[each->item].priority;
        names_add(&self->problem->names, job->id);
        ARRAY_PUSH(&self->problem->jobs, made);
    }
    ARRAY_FREE(&order);
}

static bool settle(horizon_window *window, const experiment *setting, error *err)
{
    if (window->from == UNSTATED)
        window->from = setting->begin;
    if (window->length == UNSTATED)
        window->length = DAY;
    if (window->length < SECOND || window->length > MAX_DURATION)
        return error_set(err, "--horizon: give a length from 1s up, such as 24h");
    if (window->step == UNSTATED)
        window->step =
            whole_seconds_up(max_i64(min_i64(HOUR, window->length / FEWEST_DEFAULT_STEPS),
                                     divide_up(window->length, MOST_DEFAULT_STEPS)));
    if (window->step < SECOND || window->step > window->length)
        return error_set(err, "--step: give a length from 1s up to that of the horizon");
    int64_t steps = divide_up(window->length, window->step);
    int gpus = setting->site->gpus;
    if (gpus < 1 || gpus > MAX_PLAN_GPUS)
        return error_set(err, "the cluster has %d GPUs; a plan needs from 1 to %d", gpus,
                         MAX_PLAN_GPUS);
    return (steps <= MAX_PLAN_STEPS && steps * gpus <= MAX_PLAN_CELLS) ||
           error_set(err, "%s are too many for %s; give a longer --step or a shorter --horizon",
                     number_counted(steps, "step").string, number_counted(gpus, "GPU").string);
}

static void state_assumptions(const cutter *self, notes *remarks)
{
    const experiment *setting = self->setting;
    notes_add(remarks,
              "the plan begins at %s, and knows each job's arrival and true duration; it takes all "
              "GPUs as alike, and has no accounts",
              experiment_time_label(setting, self->window.from).string);
    if (!setting->recorded && self->taken > 0)
        notes_add(remarks,
                  "the log has no starts, so earlier jobs are taken to have started at once");
    if (self->widened > 0)
        notes_add(remarks, "the GPUs of %s are rounded up to a power of two",
                  number_counted(self->widened, "job").string);
    if (self->shortened > 0)
        notes_add(remarks, "a whole step of %s goes to %s that took less; --step shortens it",
                  duration_exact(self->window.step).string,
                  number_counted(self->shortened, "job").string);
}

horizon *horizon_cut(const experiment *setting, horizon_window window, notes *remarks, error *err)
{
    if (!settle(&window, setting, err))
        return NULL;
    double discount = pow(HOURLY_DISCOUNT, (double)window.step / (double)HOUR);
    int steps = (int)divide_up(window.length, window.step);
    cutter self = {setting, window,
                   .problem = horizon_create(setting->site->gpus, steps, discount)};
    self.problem->step = window.step;
    self.problem->shortfall_penalty = DEFAULT_SHORTFALL_PENALTY;
    ARRAY_EACH (each, &setting->site->services)
        add_service(&self, each);
    add_jobs(&self);
    if (self.problem->jobs.count > 0) {
        state_assumptions(&self, remarks);
        return self.problem;
    }
    horizon_destroy(self.problem);
    error_set(err, "no job runs, waits or comes in the %s from %s; give an --at from %s to %s",
              duration_exact(window.length).string,
              experiment_time_label(setting, window.from).string,
              experiment_time_label(setting, setting->first_submit).string,
              experiment_time_label(setting, setting->last_submit).string);
    return NULL;
}
