/* What an accounting record means for a replay. Records may come in any order, and more than once
 * when dumps overlap, so the attempts of a job are matched up at the end, by one sort. */
#include "formats/sacct/sacct_jobs.h"

#include <string.h>

#include "base/arithmetic.h"
#include "base/match.h"
#include "base/notation/quantity.h"
#include "formats/sacct/sacct_arrays.h"

/* Constraints, AdminComment and JobName may hold the delimiter, so fields of a known form stand
 * between them. */
const char SACCT_COMMAND[] =
    "SLURM_TIME_FORMAT=%s sacct -a -X -D -P -S now-30days -o JobID,User,Account,Partition,QOS,"
    "Constraints,State,AdminComment,Submit,Eligible,Start,End,ElapsedRaw,TimelimitRaw,ReqTRES,"
    "AllocTRES,JobName";

/* What the notes at the end are about. */
typedef enum {
    STILL_RUNNING,
    PARTITION_LIMIT,
    TYPE_ASSUMED,
    STARTED_EARLY,
    BARRED,
    CAVEATS
} caveat;

static const char *const caveat_texts[CAVEATS] = {
    [STILL_RUNNING] = "jobs still running, which count for their time so far",
    [PARTITION_LIMIT] = "jobs whose time limit is not given, which are planned as having none",
    [TYPE_ASSUMED] = "jobs with no ReqTRES, which are taken to need the GPU type that they got",
    [STARTED_EARLY] = "jobs that started before their submission, which is moved to their start",
    [BARRED] =
        "jobs that were held or had a dependency or begin time, which arrive when that ended",
};

/* What a job's row in the workload does not hold. */
typedef struct {
    workload_job *job; /* set at the end, when the jobs no longer move */
    instant end;       /* may be UNSTATED */
    instant eligible;  /* UNSTATED unless it is known to end a hold that was not mete's */
    name_id cluster;
    bool caveats[CAVEATS];
    sacct_usage usage;
} attempt;

struct sacct_jobs {
    workload *into;
    ARRAY(attempt) attempts; /* one for each job */
    ARRAY(instant) eligible; /* the same, for each job that never started */
    bool under_mete;         /* mete started some of the jobs */
    name_table clusters;
    int64_t record_count;
    instant latest;   /* the dump was made no earlier than this */
    bool takes_steps; /* the last record became a job whose GPUs Slurm could measure */
};

sacct_record sacct_blank_record(long line)
{
    return (sacct_record){
        .line = line,
        .id = "",
        .cluster = "",
        .name = "",
        .user = "",
        .account = "",
        .partition = "",
        .qos = "",
        .constraints = "",
        .state = "",
        .admin_comment = "",
        .submit = UNSTATED,
        .eligible = UNSTATED,
        .start = UNSTATED,
        .end = UNSTATED,
        .elapsed = UNSTATED,
        .time_limit = FOREVER,
    };
}

sacct_jobs *sacct_jobs_create(workload *into)
{
    sacct_jobs *self = memory_zeroed(1, sizeof *self);
    self->into = into;
    into->dated = into->from_slurm = true;
    return self;
}

void sacct_jobs_destroy(sacct_jobs *self)
{
    if (!self)
        return;
    ARRAY_FREE(&self->attempts);
    ARRAY_FREE(&self->eligible);
    names_free(&self->clusters);
    free(self);
}

/* A state may go on, as in "CANCELLED by 1000". */
static bool has_state(const sacct_record *record, const char *state)
{
    return has_prefix_any_case(record->state, state);
}

static duration run_time_of(const sacct_record *record)
{
    if (record->elapsed != UNSTATED)
        return record->elapsed;
    if (record->start == UNSTATED || record->end == UNSTATED)
        return 0;
    return record->end - record->start - record->suspended;
}

/* Whether the job still runs, and the record does not say for how long it has. */
static bool is_open_ended(const sacct_record *record)
{
    return record->elapsed == UNSTATED && record->start != UNSTATED && record->end == UNSTATED &&
           (!*record->state || has_state(record, "RUNNING"));
}

static bool never_started(const sacct_record *record)
{
    /* Older releases give a job that was cancelled in the queue a start equal to its end. */
    return record->never_started || has_state(record, "PENDING") || strchr(record->id, '[') ||
           (has_state(record, "CANCELLED") && !record->allocated.stated &&
            run_time_of(record) <= 0);
}

static const char *unless_null(const char *name)
{
    return strcmp(name, "(null)") == 0 ? "" : name;
}

static name_id name_of(name_table *names, const char *name)
{
    return *unless_null(name) ? names_add(names, name) : NONE;
}

static const job_spec *spec_of(workload *into, const sacct_record *record)
{
    const sacct_tres *got = &record->allocated;
    const sacct_tres *asked = &record->requested;
    job_spec spec = blank_job_spec;
    spec.gpus = spec.most_gpus = sacct_tres_gpus(sacct_tres_gpus(got) > 0 ? got : asked);
    spec.cpus = got->cpus ? got->cpus : asked->cpus;
    spec.memory_mib = got->memory_mib ? got->memory_mib : asked->memory_mib;
    int nodes = got->nodes ? got->nodes : asked->nodes;
    spec.nodes = nodes > 1 ? nodes : 0;
    /* Slurm records a segment even where it could not cut the job into such. */
    if (record->segment > 0 && spec.nodes > 0 && nodes % record->segment == 0)
        spec.rules.segment = record->segment;
    if (record->time_limit > 0)
        spec.time_limit = record->time_limit;
    spec.qos = unless_null(record->qos);
    /* A job that asked for any GPU is not bound to the type that it happened to get. */
    spec.constraints =
        (constraints){unless_null(asked->stated ? asked->gpu_type : got->gpu_type),
                      unless_null(record->partition), unless_null(record->constraints)};
    return workload_intern(into, &spec);
}

static workload_job job_from(workload *into, const sacct_record *record)
{
    workload_job job = workload_blank_job();
    job.id = workload_keep_text(into, record->id, strlen(record->id));
    job.name = workload_keep_text(into, record->name, strlen(record->name));
    job.line = record->line;
    job.submit = record->submit;
    job.run_time = run_time_of(record);
    job.start = record->start;
    job.end = record->end;
    job.preempted = has_state(record, "PREEMPTED");
    if (job.start == UNSTATED && record->end != UNSTATED)
        job.start = max_i64(record->end - job.run_time - record->suspended, 0);
    job.user = name_of(&into->users, record->user);
    job.account = name_of(&into->accounts, record->account);
    job.spec = spec_of(into, record);
    return job;
}

/* mete holds each job until its turn, so Slurm's eligible time is then that of its start. */
static bool was_held_by_mete(const sacct_record *record)
{
    return has_prefix(record->admin_comment, "mete:");
}

static void add_job(sacct_jobs *self, const sacct_record *record)
{
    workload_job job = job_from(self->into, record);
    attempt run = {.end = record->end, .cluster = name_of(&self->clusters, record->cluster)};
    run.eligible = was_held_by_mete(record) ? UNSTATED : record->eligible;
    if (run.end == UNSTATED && job.start != UNSTATED)
        run.end = job.start + job.run_time + record->suspended;
    run.caveats[STILL_RUNNING] =
        is_open_ended(record) || has_state(record, "RUNNING") || has_state(record, "SUSPENDED");
    run.caveats[PARTITION_LIMIT] = record->time_limit == UNSTATED;
    run.caveats[TYPE_ASSUMED] = !record->requested.stated && *job.spec->constraints.gpu_types;
    run.caveats[STARTED_EARLY] = job.start != UNSTATED && job.start < job.submit;
    if (run.caveats[STARTED_EARLY])
        job.submit = job.start;
    self->latest = max_i64(self->latest, run.end);
    /* A step has no figures until it ends. */
    self->takes_steps =
        !run.caveats[STILL_RUNNING] && sacct_usage_covers(record->allocated.gpu_type);
    ARRAY_PUSH(&self->into->jobs, job);
    ARRAY_PUSH(&self->attempts, run);
}

static void add_unstarted(sacct_jobs *self, const sacct_record *record)
{
    workload_job job = job_from(self->into, record);
    text first = {0};
    job.copies = sacct_first_task(record->id, &first);
    job.id = workload_keep_text(self->into, text_string(&first), first.length);
    text_free(&first);
    /* One that gave up, at a time that the dump leaves out, is not known to have waited. */
    if (job.end == UNSTATED && *record->state && !has_state(record, "PENDING"))
        job.end = record->start == UNSTATED ? job.submit : record->start;
    workload_add_unstarted(self->into, job);
    ARRAY_PAD(&self->eligible, self->into->unstarted.count,
              was_held_by_mete(record) ? UNSTATED : record->eligible);
}

void sacct_jobs_add(sacct_jobs *self, const sacct_record *record)
{
    self->record_count++;
    self->takes_steps = false;
    self->into->states_outcomes |= *record->state != '\0';
    self->under_mete |= was_held_by_mete(record);
    self->latest = max_i64(self->latest, record->submit);
    if (never_started(record))
        add_unstarted(self, record);
    else if (run_time_of(record) <= 0 && !is_open_ended(record))
        self->into->skipped[SKIP_NO_DURATION]++;
    else if (record->submit == UNSTATED)
        self->into->skipped[SKIP_NO_SUBMIT_TIME]++;
    else
        add_job(self, record);
}

void sacct_jobs_add_step(sacct_jobs *self, sacct_step step)
{
    if (self->takes_steps)
        sacct_usage_add(&ARRAY_LAST(&self->attempts)->usage, ARRAY_LAST(&self->into->jobs), step);
}

/* By id, then by time. Of two records of one run, the one that saw more of it comes first. */
static int compare_attempts(const void *left, const void *right)
{
    const attempt *a = left;
    const attempt *b = right;
    int order = strcmp(a->job->id, b->job->id);
    order = order ? order : compare_i64(a->cluster, b->cluster);
    order = order ? order : compare_i64(a->job->start, b->job->start);
    order = order ? order : compare_i64(a->job->submit, b->job->submit);
    order = order ? order : compare_i64(b->job->run_time, a->job->run_time);
    return order ? order : compare_i64(a->job - b->job, 0);
}

static bool is_same_run(const attempt *a, const attempt *b)
{
    return strcmp(a->job->id, b->job->id) == 0 && a->cluster == b->cluster &&
           a->job->start == b->job->start && a->job->submit == b->job->submit;
}

/* Leaves one attempt for each run, and marks the jobs of the others by taking their ids. */
static void mark_repeats(sacct_jobs *self)
{
    int kept = 0;
    ARRAY_EACH (run, &self->attempts) {
        if (kept > 0 && is_same_run(&self->attempts.items[kept - 1], run))
            run->job->id = NULL;
        else
            self->attempts.items[kept++] = *run;
    }
    self->attempts.count = kept;
}

/* Gives each open-ended job its time so far: up to its next attempt, or else to the last time in
 * the dump. One that started just then has had no time to run, but is a job all the same. */
static void close_open_ends(sacct_jobs *self)
{
    for (int i = 0; i < self->attempts.count; i++) {
        attempt *run = &self->attempts.items[i];
        if (run->job->run_time > 0)
            continue;
        bool ran_again = i + 1 < self->attempts.count && run[1].cluster == run->cluster &&
                         strcmp(run[1].job->id, run->job->id) == 0;
        run->end = ran_again ? run[1].job->start : self->latest;
        run->job->run_time = max_i64(run->end - run->job->start, SECOND);
    }
}

static const char *submission_key(const workload_job *job, text *scratch)
{
    text_clear(scratch);
    text_printf(scratch, "%lld %s", (long long)job->submit, job->id);
    return text_string(scratch);
}

/* Moves a job that never started to when it became eligible, and returns whether it waited then.
 * Slurm records an AdminComment only at a job's end, so one that still waits may be mete's. */
static bool begin_wait(const sacct_jobs *self, workload_job *job, instant eligible)
{
    if (eligible <= job->submit || (self->under_mete && job->end == NEVER))
        return true;
    job->submit = eligible;
    return eligible < job->end && eligible <= self->latest;
}

/* A job does not wait for the scheduler while it is held, or before its dependency is met. */
static void leave_out_barred_time(sacct_jobs *self)
{
    ARRAY_EACH (run, &self->attempts) {
        workload_job *job = run->job;
        run->caveats[BARRED] = run->eligible > job->submit && run->eligible <= job->start &&
                               !(self->under_mete && run->caveats[STILL_RUNNING]);
        if (run->caveats[BARRED])
            job->submit = run->eligible;
    }
}

/* Where dumps overlap, a job that waits in one may wait again, give up or start in another. */
static void remove_outdated_waits(sacct_jobs *self)
{
    workload *into = self->into;
    if (into->unstarted.count == 0)
        return;
    name_table submissions = {0};
    text scratch = {0};
    int distinct = 0;
    workload_job *waits = into->unstarted.items;
    ARRAY_EACH (job, &into->unstarted) {
        name_id id = names_add(&submissions, submission_key(job, &scratch));
        instant eligible = self->eligible.items[job - waits];
        if (id == distinct) {
            self->eligible.items[id] = eligible;
            waits[distinct++] = *job;
        }
        self->eligible.items[id] = min_i64(self->eligible.items[id], eligible);
        waits[id].end = min_i64(waits[id].end, job->end);
    }
    ARRAY_EACH (job, &into->jobs) {
        name_id id = names_find(&submissions, submission_key(job, &scratch));
        if (id != NONE)
            waits[id].id = NULL;
    }
    into->unstarted.count = 0;
    for (int i = 0; i < distinct; i++)
        if (waits[i].id && begin_wait(self, &waits[i], self->eligible.items[i]))
            waits[into->unstarted.count++] = waits[i];
    text_free(&scratch);
    names_free(&submissions);
}

/* An attempt cannot have waited while the one before it ran. Two that ran at once are not attempts
 * but different jobs, which share an id. */
static void submit_after(const attempt *earlier, attempt *later)
{
    bool overlap = later->job->start != UNSTATED && later->job->start < earlier->end;
    if (earlier->cluster == later->cluster && !overlap)
        later->job->submit = max_i64(later->job->submit, earlier->end);
}

static void number_attempts(sacct_jobs *self)
{
    attempt *attempts = self->attempts.items;
    text id = {0};
    for (int first = 0, i = 1; i < self->attempts.count; i++) {
        if (strcmp(attempts[i].job->id, attempts[first].job->id) != 0) {
            first = i;
            continue;
        }
        text_clear(&id);
        text_printf(&id, "%s#%d", attempts[first].job->id, i - first + 1);
        attempts[i].job->id = workload_keep_text(self->into, text_string(&id), id.length);
        submit_after(&attempts[i - 1], &attempts[i]);
    }
    text_free(&id);
}

static void note_caveats(const sacct_jobs *self, bool keep_cpu_jobs, notes *remarks)
{
    const char *file = self->into->source;
    for (int kind = 0; kind < CAVEATS; kind++) {
        int count = 0;
        ARRAY_EACH (run, &self->attempts)
            count += run->caveats[kind] && (keep_cpu_jobs || run->job->spec->gpus > 0);
        if (count > 0)
            notes_add(remarks, "%s: %s: %s", file, caveat_texts[kind],
                      number_grouped(count, 0).string);
    }
    if (names_count(&self->clusters) > 1)
        notes_add(remarks, "%s: jobs of %d clusters are read as one; choose one with sacct -M",
                  file, names_count(&self->clusters));
}

/* A site that does not read its GPUs has the figure all the same, and it is 0 for every job. */
static void settle_utilization(sacct_jobs *self, notes *remarks)
{
    bool any_measured = false;
    bool any_busy = false;
    ARRAY_EACH (run, &self->attempts) {
        any_measured |= run->usage.measured;
        any_busy |= run->usage.busy_time > 0;
    }
    ARRAY_EACH (run, &self->attempts)
        run->job->utilization =
            (int16_t)(any_busy ? sacct_usage_result(&run->usage, run->job) : NONE);
    if (any_measured && !any_busy)
        notes_add(remarks,
                  "%s: gres/gpuutil is 0 for every job, as it is without AutoDetect in gres.conf, "
                  "so utilization is taken to be unknown",
                  self->into->source);
}

static bool has_gpu_jobs(const workload *history)
{
    ARRAY_EACH (job, &history->jobs)
        if (job->spec->gpus > 0)
            return true;
    return false;
}

bool sacct_jobs_finish(sacct_jobs *self, const workload_options *options, notes *remarks,
                       error *err)
{
    remove_outdated_waits(self);
    for (int i = 0; i < self->attempts.count; i++)
        self->attempts.items[i].job = &self->into->jobs.items[i];
    ARRAY_SORT(&self->attempts, compare_attempts);
    mark_repeats(self);
    close_open_ends(self);
    number_attempts(self);
    leave_out_barred_time(self);
    settle_utilization(self, remarks);
    note_caveats(self, options->keep_cpu_jobs, remarks);
    self->into->skipped[SKIP_REPEATED] += workload_remove_marked(self->into);

    place file = {.file = self->into->source};
    if (self->record_count == 0 && self->into->skipped[SKIP_STEP] > 0)
        return error_at(err, file,
                        "every row is a job step, with an id such as 123.0, and none is a job; "
                        "dump again with: %s",
                        SACCT_COMMAND);
    if (self->record_count == 0)
        return error_at(err, file,
                        "sacct listed no jobs; it shows only your own without -a, and only "
                        "today's without -S, so use: %s",
                        SACCT_COMMAND);
    if (!options->keep_cpu_jobs && !has_gpu_jobs(self->into))
        return error_at(err, file,
                        "no GPU jobs were found among the %d that ran; Slurm records GPUs only if "
                        "slurm.conf has AccountingStorageTRES=gres/gpu (see scontrol show config), "
                        "and if it does, list a longer period with sacct -a -S",
                        self->into->jobs.count);
    return true;
}
