#include "core/policies/mete/plans.h"

#include <math.h>

#include "base/keyed_sort.h"
#include "core/policies/mete/plan_capacity.h"
#include "core/tables/jobs.h"
#include "core/usage/usage.h"

enum { MAX_PLANNED_JOBS = 128, MIN_JOBS_PER_ACCOUNT = 8, MAX_ANNOUNCED_JOBS = 64 };

/* A problem as it is put together. */
typedef struct {
    const core *core;
    instant now;
    int_array announced; /* those that begin within the horizon, the soonest first */
    rolling_problem problem;
    job_plan jobs; /* one for each of the problem's */
    bool by_value; /* some of them are */
    bool is_timed; /* some of them have a timetable */
} draft;

static bool could_start_by_plan(const core *self, int group)
{
    const job_request *request =
        &job_at(self, self->jobs.waiting.groups.items[group].jobs.first)->request;
    return request->time_limit != FOREVER && request->shape->gpus <= self->nodes.free.free_gpus;
}

static bool family_might_fit(const core *self, const queue_family *which)
{
    return which->groups > 0 && which->shape->gpus <= self->nodes.free.free_gpus;
}

static bool some_job_might_fit(const core *self)
{
    ARRAY_EACH (each, &self->jobs.waiting.families)
        if (family_might_fit(self, each))
            return true;
    return false;
}

static bool some_user_has_a_choice(const core *self)
{
    const queue *waiting = &self->jobs.waiting;
    for (int family = 0; family < waiting->families.count; family++) {
        if (!family_might_fit(self, &waiting->families.items[family]))
            continue;
        QUEUE_EACH_GROUP (group, waiting, OF_FAMILY, family)
            QUEUE_EACH_GROUP (other, waiting, OF_USER, waiting->groups.items[group].owner[OF_USER])
                if (other != group && could_start_by_plan(self, other))
                    return true;
    }
    return false;
}

static bool priorities_differ(const job_table *jobs)
{
    for (int priority = 0; priority <= MAX_PRIORITY; priority++)
        if (jobs->waiting_by_priority[priority] > 0)
            return jobs->waiting_by_priority[priority] < jobs->waiting.waiting;
    return false;
}

/* Making a plan costs as much as many passes. But GPUs may be waiting for an announced job, and
 * must not do so on facts that have changed. */
bool plans_are_wanted(const core *self, instant now)
{
    const job_table *jobs = &self->jobs;
    if (jobs_need_timetable(self, now))
        return (now >= jobs->next_plan || self->events > jobs->events_at_plan) &&
               some_job_might_fit(self);
    if (now < jobs->next_plan)
        return false;
    if (jobs->waiting_moldable > 0)
        return true;
    if (jobs->waiting_gpus <= self->nodes.free.free_gpus)
        return false;
    return priorities_differ(jobs) ? some_job_might_fit(self)
                                   : jobs->waiting_with_limit > 1 && some_user_has_a_choice(self);
}

/* In whole hours, so that jobs which came together are not told apart by their age. */
static double discount_for(duration age)
{
    duration hours = age / HOUR;
    return pow(HOURLY_DISCOUNT, (double)hours);
}

/* Value fades from a job's submission, but a long notice must not make it worthless. */
double plans_worth(const job *which, instant now)
{
    duration earlier = min_i64(which->notice, PLAN_HORIZON) + which->waited + which->worked;
    return which->request.priority * discount_for(now - which->request.waiting_since + earlier);
}

static void add_job(draft *self, job_id id, double weight, bool by_value)
{
    const job *which = job_at(self->core, id);
    const shape *least = which->request.shape;
    bool moldable = which->width == WIDTH_MOLDABLE;
    duration length =
        by_value ? jobs_planned_length(self->core, which, least->gpus) : which->request.time_limit;
    rolling_job added = {
        .weight = weight,
        .work = (double)length / (double)PLAN_STEP * least->gpus,
        .stay = (double)jobs_stay(self->core, which, 0).yields / (double)PLAN_STEP,
        .min_gpus = least->gpus,
        .max_gpus = moldable ? shape_widest_within(least, INT_MAX)->gpus : least->gpus,
    };
    if (which->state == JOB_ANNOUNCED)
        added.release =
            (double)max_i64(which->request.waiting_since - self->now, SECOND) / (double)PLAN_STEP;
    ARRAY_PUSH(&self->problem.jobs, added);
    ARRAY_PUSH(&self->jobs, (planned_job){id, .by_value = by_value});
    self->by_value |= by_value;
}

/* Priority means nothing between accounts, so each account's are scaled to the same mean. Here all
 * are equal. */
static void add_by_arrival(draft *self, int line, int quota)
{
    int_array first_jobs = {0};
    queue_list(&self->core->jobs.waiting, line, quota, &first_jobs);
    ARRAY_EACH (id, &first_jobs) {
        const job_request *request = &job_at(self->core, *id)->request;
        if (request->time_limit != FOREVER && request->shape->gpus > 0)
            add_job(self, *id, discount_for(self->now - request->waiting_since), false);
    }
    ARRAY_FREE(&first_jobs);
}

/* Of equals the shorter goes first, and then the older, as they would with no plan. */
static bool is_more_valuable(const core *self, scored_item a, scored_item b)
{
    if (islessgreater(a.score, b.score))
        return a.score > b.score;
    duration longer = jobs_predicted_length(self, job_at(self, a.item)) -
                      jobs_predicted_length(self, job_at(self, b.item));
    const queue_entry *entries = self->jobs.waiting.entries.items;
    return longer != 0 ? longer < 0 : entries[a.item].sequence < entries[b.item].sequence;
}

/* Appends a line's `quota` most valuable jobs. A group keeps its order, so a job is worth no more
 * than the one before it. */
static void list_most_valuable(const draft *self, int line, int quota, scored_list *chosen)
{
    const queue *waiting = &self->core->jobs.waiting;
    scored_list heads = {0};
    QUEUE_EACH_GROUP (group, waiting, OF_LINE, line) {
        job_id id = waiting->groups.items[group].jobs.first;
        if (job_at(self->core, id)->request.shape->gpus > 0)
            ARRAY_PUSH(&heads, (scored_item){plans_worth(job_at(self->core, id), self->now), id});
    }
    for (; quota > 0 && heads.count > 0; quota--) {
        scored_item *best = heads.items;
        ARRAY_EACH (head, &heads)
            if (is_more_valuable(self->core, *head, *best))
                best = head;
        ARRAY_PUSH(chosen, *best);
        best->item = ordered_next(&waiting->forest, best->item);
        if (best->item == NONE)
            ARRAY_SWAP_REMOVE(&heads, best - heads.items);
        else
            best->score = fmin(best->score, plans_worth(job_at(self->core, best->item), self->now));
    }
    ARRAY_FREE(&heads);
}

/* What was kept free or made to wait for announced jobs pays only if the plan is seen through. */
static bool has_unfinished_timetable(const core *self, int line)
{
    ARRAY_EACH (entry, &self->jobs.ranked) {
        const job *which = job_at(self, entry->advice.job);
        if (entry->in_timetable && which->notice > 0 && which->state == JOB_WAITING &&
            jobs_line(which->request.account, which->kind) == line)
            return true;
    }
    return false;
}

static void add_line(draft *self, int line, int quota)
{
    scored_list announced = {0};
    ARRAY_EACH (id, &self->announced) {
        const job *which = job_at(self->core, *id);
        if (jobs_line(which->request.account, which->kind) == line)
            ARRAY_PUSH(&announced, (scored_item){plans_worth(which, self->now), *id});
    }
    bool is_timed = announced.count > 0 || has_unfinished_timetable(self->core, line);
    self->is_timed |= is_timed;
    if (!is_timed && !queue_has_several_priorities(&self->core->jobs.waiting, line)) {
        add_by_arrival(self, line, quota);
        return;
    }
    scored_list chosen = {0};
    list_most_valuable(self, line, quota, &chosen);
    ARRAY_EACH (each, &announced)
        ARRAY_PUSH(&chosen, *each);
    double priorities = 0;
    ARRAY_EACH (each, &chosen)
        priorities += job_at(self->core, each->item)->request.priority;
    ARRAY_EACH (each, &chosen)
        add_job(self, each->item, each->score * chosen.count / priorities, true);
    ARRAY_FREE(&chosen);
    ARRAY_FREE(&announced);
}

/* The lines that have jobs, those of the accounts that have used least for their shares first, so
 * that none whose turn is near is left out. */
static void list_lines(const core *self, scored_list *lines)
{
    const share_state *shares = usage_ranking(self).shares;
    for (int line = 0; line < self->jobs.waiting.lines.count; line++) {
        if (queue_first_group(&self->jobs.waiting, OF_LINE, line) == NONE)
            continue;
        const share_state *payer = &shares[line / TIME_KINDS];
        ARRAY_PUSH(lines, (scored_item){payer->fraction / ((double)payer->usage + 1), line});
    }
    scored_sort(lines);
}

static void add_jobs(draft *self)
{
    const timer_set *announced = &self->core->jobs.announced;
    for (job_id id = timer_first(announced); timer_time(announced, id) < self->now + PLAN_HORIZON &&
                                             self->announced.count < MAX_ANNOUNCED_JOBS;
         id = timer_next(announced, id))
        if (job_at(self->core, id)->request.shape->gpus > 0)
            ARRAY_PUSH(&self->announced, id);
    scored_list lines = {0};
    list_lines(self->core, &lines);
    int quota = max_int(MAX_PLANNED_JOBS / max_int(lines.count, 1), MIN_JOBS_PER_ACCOUNT);
    ARRAY_EACH (line, &lines)
        if (self->jobs.count < MAX_PLANNED_JOBS)
            add_line(self, line->item, min_int(quota, MAX_PLANNED_JOBS - self->jobs.count));
    ARRAY_FREE(&lines);
}

/* Gives the search the last plan to begin from. Jobs that it did not have go behind. */
static void resume_last_plan(draft *self)
{
    const job_table *table = &self->core->jobs;
    keyed_list places = {0};
    for (int i = 0; i < self->jobs.count; i++) {
        const job *which = job_at(self->core, self->jobs.items[i].job);
        bool had = which->planned_place >= table->first_planned;
        rolling_job *task = &self->problem.jobs.items[i];
        task->gpus = had ? min_int(which->planned_gpus, task->max_gpus) : 0;
        self->problem.newcomers += !had;
        ARRAY_PUSH(&places, (keyed){had ? which->planned_place : table->last_planned + 1, i, 0});
    }
    keyed_sort(&places);
    draft before = *self;
    ARRAY_UNSHARE(&before.jobs);
    ARRAY_UNSHARE(&before.problem.jobs);
    for (int i = 0; i < places.count; i++) {
        self->jobs.items[i] = before.jobs.items[places.items[i].item];
        self->problem.jobs.items[i] = before.problem.jobs.items[places.items[i].item];
    }
    self->problem.revises = self->now < table->next_plan;
    ARRAY_FREE(&before.jobs);
    ARRAY_FREE(&before.problem.jobs);
    ARRAY_FREE(&places);
}

/* By value, the jobs that start at once go first, and the rest as they give way to each other. */
static int64_t place_of(const draft *self, const rolling_job *laid)
{
    if (self->by_value)
        return laid->start == 0 ? laid->rank : self->jobs.count + laid->rank;
    return laid->start < 0 ? self->problem.steps : (int64_t)laid->start;
}

/* With nothing to time and no width to choose, no search beats the order of value, since lengths
 * are too uncertain to pack by. */
static bool needs_layout(const draft *self)
{
    bool has_range = false;
    ARRAY_EACH (each, &self->problem.jobs)
        has_range |= each->max_gpus > each->min_gpus;
    return !self->by_value || has_range || self->is_timed || self->core->site->services.count > 0;
}

static void lay_out(draft *self)
{
    if (self->by_value)
        plan_capacity_as_expected(self->core, self->now, &self->problem);
    else
        plan_capacity_by_limits(self->core, self->now, &self->problem);
    if (self->by_value && self->is_timed)
        resume_last_plan(self);
    rolling_plan(&self->problem);
}

static job_plan read_out(draft *self)
{
    keyed_list places = {0};
    for (int i = 0; i < self->jobs.count; i++) {
        const rolling_job *laid = &self->problem.jobs.items[i];
        self->jobs.items[i].gpus = laid->gpus;
        self->jobs.items[i].later = laid->start != 0;
        ARRAY_PUSH(&places, (keyed){place_of(self, laid), i, 0});
    }
    keyed_sort(&places);
    job_plan plan = {0};
    ARRAY_EACH (each, &places)
        ARRAY_PUSH(&plan, self->jobs.items[each->item]);
    ARRAY_FREE(&places);
    return plan;
}

job_plan plans_make(const core *self, instant now)
{
    draft made = {self, now, .problem.steps = PLAN_HORIZON / PLAN_STEP,
                  .problem.discount = pow(HOURLY_DISCOUNT, (double)PLAN_STEP / (double)HOUR)};
    add_jobs(&made);
    if (needs_layout(&made))
        lay_out(&made);
    job_plan plan = read_out(&made);
    ARRAY_FREE(&made.announced);
    ARRAY_FREE(&made.jobs);
    ARRAY_FREE(&made.problem.jobs);
    ARRAY_FREE(&made.problem.capacity);
    ARRAY_FREE(&made.problem.rises);
    ARRAY_FREE(&made.problem.spare);
    return plan;
}
