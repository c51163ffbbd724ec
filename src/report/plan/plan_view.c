#include "report/plan/plan_view.h"

#include <math.h>
#include <stdio.h>

#include "report/measures/measures.h"

/* Differences below this part of a value are rounding. */
#define NEGLIGIBLE 1e-9

void plan_view_add(plan_view *self, const char *policy, horizon_plan plan)
{
    ARRAY_PUSH(&self->plans, (scored_plan){policy, plan, plan_score(self->problem, &plan)});
}

void plan_view_free(plan_view *self)
{
    ARRAY_EACH (each, &self->plans) {
        ARRAY_FREE(&each->plan);
        plan_scores_free(&each->scores);
    }
    ARRAY_FREE(&self->plans);
}

double plan_view_gap(const plan_view *self, const scored_plan *which)
{
    double size = fmax(fabs(self->upper_bound), fabs(which->scores.value));
    double below = self->upper_bound - which->scores.value;
    return below > NEGLIGIBLE * size ? below / size : 0;
}

const char *plan_row_label(plan_row row)
{
    static const char *const labels[PLAN_ROWS] = {
        [PLAN_ROW_VALUE] = "Value",
        [PLAN_ROW_GAP] = "Gap to the upper bound",
        [PLAN_ROW_OCCUPANCY] = "Occupancy",
        [PLAN_ROW_FINISHED] = "Jobs finished",
        [PLAN_ROW_LEFT_OUT] = "Jobs left out",
        [PLAN_ROW_UNMET] = "Demand unmet, GPU-steps",
        [PLAN_ROW_IDLE] = "Held idle by services, GPU-steps",
    };
    return labels[row];
}

number_label plan_row_cell(const plan_view *self, const scored_plan *which, plan_row row)
{
    const plan_scores *got = &which->scores;
    switch (row) {
    case PLAN_ROW_VALUE:
        return number_grouped(got->value, 1);
    case PLAN_ROW_GAP:
        return measure_format(UNIT_RATIO, plan_view_gap(self, which));
    case PLAN_ROW_OCCUPANCY:
        return measure_format(UNIT_RATIO, got->utilization);
    case PLAN_ROW_FINISHED:
        return number_grouped(got->jobs_finished, 0);
    case PLAN_ROW_LEFT_OUT:
        return number_grouped(got->jobs_left_out, 0);
    case PLAN_ROW_UNMET:
        return number_grouped((double)got->unmet_demand, 0);
    default:
        return number_grouped((double)got->held_idle, 0);
    }
}

void plan_view_summarise(const plan_view *self, text *out)
{
    double baseline = self->plans.items[0].scores.value;
    double gain = ARRAY_LAST(&self->plans)->scores.value - baseline;
    if (self->plans.count > 1 && gain <= NEGLIGIBLE * fabs(baseline))
        text_append(out, "The plan is worth the same as FIFO's. ");
    else if (self->plans.count > 1 && baseline > 0)
        text_printf(out, "The plan is worth %s%% more than FIFO's. ",
                    number_grouped(100 * gain / baseline, 1).string);
    else if (self->plans.count > 1)
        text_printf(out, "The plan is worth %s more than FIFO's. ", number_grouped(gain, 1).string);
    if (plan_view_gap(self, ARRAY_LAST(&self->plans)) == 0)
        text_append(out, "No plan can be worth more.");
    else
        text_printf(out, "No plan can be worth more than %s.",
                    number_grouped(ceil(self->upper_bound * 10) / 10, 1).string);
}

time_label plan_time_label(const plan_view *self, int steps)
{
    if (steps > MAX_DURATION / self->problem->step)
        return (time_label){"over 3,000 years"};
    return steps ? duration_exact(steps * self->problem->step) : (time_label){"0"};
}

void plan_view_explain(const plan_view *self, const scored_plan *which, int owner, plan_unit unit,
                       text *out)
{
    const horizon *problem = self->problem;
    const horizon_job *task = horizon_job_of(problem, owner);
    int widest = task->widest;
    while (widest > problem->gpus)
        widest /= 2;
    switch (which->scores.owners.items[owner].verdict) {
    case PLAN_ARRIVES_TOO_LATE:
        if (unit == PLAN_IN_TIME)
            text_printf(out, "it arrives at %s, and the plan ends at %s",
                        plan_time_label(self, task->arrival).string,
                        plan_time_label(self, problem->steps).string);
        else
            text_printf(out, "it arrives at step %d, and the last is %d", task->arrival,
                        problem->steps - 1);
        break;
    case PLAN_TOO_WIDE:
        text_printf(out, "it needs %d GPUs, and the cluster has %d", task->narrowest,
                    problem->gpus);
        break;
    case PLAN_TOO_LONG:
        if (unit == PLAN_IN_TIME)
            text_printf(out, "it takes %s at its widest, and arrives with %s left",
                        plan_time_label(self, horizon_length(task, widest)).string,
                        plan_time_label(self, problem->steps - task->arrival).string);
        else
            text_printf(out, "it takes %d steps at its widest, and arrives with %d left",
                        horizon_length(task, widest), problem->steps - task->arrival);
        break;
    case PLAN_BEHIND_RUNNING:
        text_append(out, "running jobs leave no block free for long enough");
        break;
    case PLAN_BEHIND_SERVICES:
        text_append(out, "services leave no block free for long enough");
        break;
    case PLAN_BEHIND_JOBS:
        text_append(out, which != self->plans.items
                             ? "the best plan found gives its room to other jobs"
                             : "its room goes to jobs that came earlier");
        break;
    case PLAN_INCLUDED:
        break;
    }
}

static number_label range_label(int first, int count)
{
    number_label label = {"-"};
    if (count == 1)
        (void)snprintf(label.string, sizeof label.string, "%d", first);
    else if (count > 1)
        (void)snprintf(label.string, sizeof label.string, "%d-%d", first, first + count - 1);
    return label;
}

number_label plan_gpus_label(const plan_view *self, const scored_plan *which, int owner)
{
    holding block = which->scores.owners.items[owner].block;
    int last = block.gpu + block.width - 1;
    bool scattered = false;
    ARRAY_EACH (gpu, &horizon_job_of(self->problem, owner)->running_on)
        scattered = scattered || *gpu > last;
    number_label label = range_label(block.gpu, block.width);
    if (scattered)
        (void)snprintf(label.string, sizeof label.string, "%d from %d", block.width, block.gpu);
    return label;
}

number_label plan_steps_label(const scored_plan *which, int owner)
{
    holding block = which->scores.owners.items[owner].block;
    return range_label(block.start, block.end - block.start);
}
