/* Follows each job from its submission through its runs: the order of events, the runtime contract
 * and the work done. */
#include <math.h>

#include "base/arithmetic.h"
#include "model/speedup.h"
#include "verify/audit.h"
#include "verify/fit.h"

/* The milliseconds by which sums of quotients may be out. */
static const double ROUNDING = 0.01;

/* A few restarts may come to nothing, for drains and surprises. More are a livelock. */
enum { MAX_FRUITLESS_RUNS = 7 };

/* A job's runs so far. */
typedef struct {
    const audited_run *last; /* or NULL */
    instant protected_until;
    duration work; /* time spent making progress */
    double gained; /* what widths added to that, less what a slowdown across racks took away */
    int fruitless; /* runs in a row that made none */
    bool paced;    /* some run went at another speed than its duration is for */
} job_so_far;

static bool was_interrupted(const stretch *row)
{
    return row->outcome == OUTCOME_PREEMPTED || row->outcome == OUTCOME_NODE_FAILED;
}

static void check_start(audit *self, const job_so_far *record, const stretch *row)
{
    const stretch *last = record->last ? record->last->row : NULL;
    instant submit = audit_job(self, row)->submit;
    if (row->start < submit)
        audit_fault(self, row, "it starts before its submission at %lld", in_seconds(submit));
    else if (row->start < audit_spec(self, row)->begin)
        audit_fault(self, row, "it starts before its begin time at %lld",
                    in_seconds(audit_spec(self, row)->begin));
    if (!last)
        return;
    if (row->start < last->end)
        audit_fault(self, row, "it starts while its earlier run lasts, until %lld",
                    in_seconds(last->end));
    if (last->outcome == OUTCOME_COMPLETED)
        audit_fault(self, row, "it runs again after it completed");
    if (was_interrupted(last) && !audit_promise(self, row->job).resumable)
        audit_fault(self, row, "it runs again after an interruption, but is not resumable");
}

static void check_outcome(audit *self, const job_so_far *record, const stretch *row)
{
    instant safe_until =
        instant_after(record->protected_until, audit_promise(self, row->job).grace);
    if (row->outcome == OUTCOME_PREEMPTED && safe_until == NEVER)
        audit_fault(self, row, "it is preempted, but its minimum runtime has no end");
    else if (row->outcome == OUTCOME_PREEMPTED && row->end < safe_until)
        audit_fault(self, row,
                    "it is preempted at %lld, but its minimum runtime and grace last until %lld",
                    in_seconds(row->end), in_seconds(safe_until));
    else if (row->outcome == OUTCOME_RESIZED && !audit_spec(self, row)->elastic)
        audit_fault(self, row, "it is resized, but is not elastic");
    else if (row->outcome == OUTCOME_SERVICE)
        audit_fault(self, row, "it is marked as a service, but is a job");
}

/* Worked out here afresh, so that a fault in the replay's own arithmetic would show. */
static double speed_on(speedup curve, int gpus)
{
    return curve.model == SPEEDUP_POWER ? exp(curve.p * log(gpus))
                                        : 1 / (1 - curve.p + curve.p / gpus);
}

static double pace_in(const audit *self, const audited_run *run)
{
    const job_spec *job = audit_spec(self, run->row);
    double slowdown = self->setting->changes.cross_block_slowdown;
    double pace = run->split && slowdown > 1 ? 1 / slowdown : 1;
    if (run->row->gpus <= job->gpus || job->gpus == 0)
        return pace;
    speedup curve = LINEAR_SPEEDUP;
    if (*job->speedup)
        speedup_parse(job->speedup, &curve, &(error){0});
    return pace * speed_on(curve, run->row->gpus) / speed_on(curve, job->gpus);
}

static void add_work(audit *self, job_so_far *record, const audited_run *run)
{
    const stretch *row = run->row;
    duration restart = record->last ? self->site->contract.restart_cost : 0;
    duration length = row->end - row->start;
    duration progress = length > restart ? length - restart : 0;
    bool cut_short = row->outcome == OUTCOME_PREEMPTED || row->outcome == OUTCOME_RESIZED;
    record->fruitless = progress == 0 && restart > 0 && cut_short ? record->fruitless + 1 : 0;
    if (record->fruitless == MAX_FRUITLESS_RUNS + 1)
        audit_fault(self, row, "it has been stopped %d times in a row before its restart was over",
                    record->fruitless);
    /* Overlapping runs could add up without bound; this much is already more than any job needs. */
    record->work = min_i64(record->work + progress, 2 * MAX_DURATION);
    double pace = pace_in(self, run);
    record->gained += (double)progress * (pace - 1);
    record->paced |= pace != 1;
}

/* The work of a widened or slowed job ends between two seconds, and the job at the later one. */
static void check_paced_work(audit *self, const job_so_far *record, const audited_run *run)
{
    const stretch *row = run->row;
    duration needed = audit_job(self, row)->run_time;
    double done = (double)record->work + record->gained;
    double excess = done - (double)needed;
    if (row->outcome != OUTCOME_COMPLETED) {
        if (excess > ROUNDING)
            audit_fault(self, row, "it is interrupted after its work is done");
    } else if (excess < -ROUNDING || excess > (double)SECOND * pace_in(self, run) + ROUNDING) {
        audit_fault(self, row, "%s, it completes after %.1f s of work, but its duration is %lld s",
                    audit_spec(self, row)->most_gpus > audit_spec(self, row)->gpus
                        ? "by its speed-up curve"
                        : "slowed across racks",
                    done / (double)SECOND, in_seconds(needed));
    }
}

static void check_work(audit *self, const job_so_far *record, const audited_run *run)
{
    const stretch *row = run->row;
    const workload_job *job = audit_job(self, row);
    bool completed = row->outcome == OUTCOME_COMPLETED;
    if (record->paced) {
        check_paced_work(self, record, run);
    } else if (completed && record->work != job->run_time) {
        audit_fault(self, row, "it completes after %lld s of work, but its duration is %lld s",
                    in_seconds(record->work), in_seconds(job->run_time));
    } else if (!completed && record->work >= job->run_time) {
        audit_fault(self, row, "it is interrupted after its work is done");
    }
}

/* Both runs' holdings are in order of node. */
static bool stays_on_its_nodes(const audit *self, const audited_run *before, const audited_run *run)
{
    const node_holding *held = &self->holdings.items[before->first_holding];
    int index = 0;
    for (int i = 0; i < run->holding_count; i++) {
        node_id where = self->holdings.items[run->first_holding + i].node;
        while (index < before->holding_count && held[index].node != where)
            index++;
    }
    return index < before->holding_count;
}

/* A job that had to go back to the queue in the middle of a resize may start anywhere. */
static void check_change_of_width(audit *self, const job_so_far *record, const audited_run *run)
{
    const stretch *row = run->row;
    const stretch *last = record->last ? record->last->row : NULL;
    if (!last || last->gpus == row->gpus)
        return;
    if (!audit_spec(self, row)->elastic)
        audit_fault(self, row, "it goes from %d GPUs to %d, but is not elastic", last->gpus,
                    row->gpus);
    else if (last->outcome == OUTCOME_RESIZED && last->end == row->start &&
             row->gpus < last->gpus && record->last->holding_count > 0 &&
             !stays_on_its_nodes(self, record->last, run))
        audit_fault(self, row, "it shrinks onto a node that it did not have");
}

static void follow_run(audit *self, job_so_far *record, const audited_run *run)
{
    const stretch *row = run->row;
    /* A resize goes on with the same run, so it earns no new protection. */
    if (!record->last || record->last->row->outcome != OUTCOME_RESIZED)
        record->protected_until = instant_after(
            row->start, row->unfunded ? 0 : audit_promise(self, row->job).min_runtime);
    check_start(self, record, row);
    check_outcome(self, record, row);
    check_change_of_width(self, record, run);
    add_work(self, record, run);
    check_work(self, record, run);
    record->last = run;
}

static void check_ending(audit *self, const job_so_far *record, int job)
{
    const stretch *last = record->last ? record->last->row : NULL;
    /* A service may take a job's GPUs between two of its widths. */
    bool resized = last && last->outcome == OUTCOME_RESIZED;
    bool left_waiting =
        !last || resized || (was_interrupted(last) && audit_promise(self, job).resumable);
    if (left_waiting && !fit_is_possible(self->fit, job, last ? last->gpus : 0))
        self->result.never_fit++;
    else if (!last)
        faults_add(&self->result.faults, "job %s: it never runs, though it could fit",
                   self->setting->history->jobs.items[job].id);
    else if (resized)
        audit_fault(self, last, "it is resized, but never goes on");
    else if (left_waiting)
        audit_fault(self, last, "it is interrupted and resumable, but never runs again");
}

void audit_lives(audit *self)
{
    int jobs = self->setting->history->jobs.count;
    job_so_far *records = memory_zeroed(jobs, sizeof *records);
    outage_index *outages = outage_index_create(self->site);
    ARRAY_EACH (run, &self->runs) {
        job_so_far *record = &records[run->row->job];
        follow_run(self, record, run);
        audit_outages(self, outages, run, record->protected_until);
    }
    for (int job = 0; job < jobs; job++)
        check_ending(self, &records[job], job);
    outage_index_destroy(outages);
    free(records);
}
