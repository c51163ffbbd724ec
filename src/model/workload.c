#include "model/workload.h"

#include <string.h>

#include "base/fingerprint.h"
#include "base/hash.h"

enum { TEXT_BLOCK_SIZE = 1 << 16 };

typedef struct {
    job_spec spec;
    UT_hash_handle hh;
} pooled_spec;

struct spec_pool {
    pooled_spec *all; /* a hash table, keyed by the bytes of the spec */
    name_table strings;
};

static const struct {
    const char *key, *phrase;
} skip_reasons[SKIP_REASONS] = {
    [SKIP_STEP] = {"step", "job steps"},
    [SKIP_NEVER_STARTED] = {"never_started", "never started"},
    [SKIP_NO_DURATION] = {"no_duration", "with no run time"},
    [SKIP_NO_GPUS] = {"no_gpus", "with no GPUs"},
    [SKIP_NO_SUBMIT_TIME] = {"no_submit_time", "with no submission time"},
    [SKIP_REPEATED] = {"repeated", "repeated"},
    [SKIP_NEVER_FITS] = {"never_fits", "that can never fit"},
    [SKIP_FILTERED] = {"filtered", "refused by the submit filter"},
    [SKIP_UNREADABLE] = {"unreadable", "that cannot be read"},
    [SKIP_BEFORE_PERIOD] = {"before_period", "that ended before the period"},
};

workload *workload_create(const char *source)
{
    workload *self = memory_zeroed(1, sizeof *self);
    self->source = memory_copy_string(source);
    self->format = "CSV";
    self->specs = memory_zeroed(1, sizeof *self->specs);
    return self;
}

void workload_destroy(workload *self)
{
    if (!self)
        return;
    ARRAY_EACH (block, &self->text_blocks)
        free(*block);
    ARRAY_FREE(&self->text_blocks);
    ARRAY_FREE(&self->jobs);
    ARRAY_FREE(&self->unstarted);
    notes_free(&self->unreadable);
    names_free(&self->users);
    names_free(&self->accounts);
    pooled_spec *each = self->specs->all;
    HASH_CLEAR(hh, self->specs->all);
    for (pooled_spec *next = NULL; each; each = next) {
        next = each->hh.next;
        free(each);
    }
    names_free(&self->specs->strings);
    free(self->specs);
    free(self->source);
    free(self);
}

workload_job workload_blank_job(void)
{
    return (workload_job){
        .id = "",
        .name = "",
        .spec = &blank_job_spec,
        .start = UNSTATED,
        .end = UNSTATED,
        .copies = 1,
        .utilization = NONE,
        .user = NONE,
        .account = NONE,
    };
}

/* This runs for every row of a log, and uthash's own function goes byte by byte. */
static unsigned hash_of(const job_spec *spec)
{
    uint64_t words[sizeof *spec / sizeof(uint64_t)];
    memcpy(words, spec, sizeof words);
    uint64_t sum = 0;
    for (int i = 0; i < COUNT_OF(words); i++)
        sum = (sum << 7 | sum >> 57) + words[i];
    return (unsigned)fingerprint_number(fingerprint_number(FINGERPRINT_START, (int64_t)sum), 0);
}

static inline void pool_string(struct spec_pool *pool, const char **string)
{
    *string = **string ? names_keep(&pool->strings, *string) : "";
}

/* Once its strings are pooled, a spec is known by its bytes. Padding that differed would cost only
 * a second copy. */
const job_spec *workload_intern(workload *self, const job_spec *spec)
{
    struct spec_pool *pool = self->specs;
    job_spec key;
    memcpy(&key, spec, sizeof key);
    /* The table is unrolled here, which leaves code for its strings alone. */
#define POOL_PART(type, name, path, ...)                                                           \
    if ((type) == TYPE_TEXT || (type) == TYPE_KIND)                                                \
        pool_string(pool, (void *)&key.path);
#define POOL_MEMBER(type, name, ...) POOL_PART(type, name, name, )
    JOB_ATTRIBUTES(POOL_MEMBER, POOL_PART)
    unsigned hash = hash_of(&key);
    pooled_spec *found = NULL;
    HASH_FIND_BYHASHVALUE(hh, pool->all, &key, sizeof key, hash, found);
    if (!found) {
        found = memory_zeroed(1, sizeof *found);
        memcpy(&found->spec, &key, sizeof key);
        HASH_ADD_BYHASHVALUE(hh, pool->all, spec, sizeof key, hash, found);
    }
    return &found->spec;
}

job_spec workload_full_spec(const workload *self, const workload_job *job)
{
    job_spec spec = *job->spec;
    spec.name = job->name;
    spec.account = names_get(&self->accounts, job->account);
    return spec;
}

void workload_set_full_spec(workload *self, workload_job *job, job_spec spec)
{
    job->name = workload_keep_text(self, spec.name, strlen(spec.name));
    job->account = *spec.account ? names_add(&self->accounts, spec.account) : NONE;
    spec.name = spec.account = "";
    ATTRIBUTE_EACH (row) {
        attribute_value value = attribute_get(row, &spec);
        if (row->type == TYPE_DURATION)
            attribute_set(row, &spec, (attribute_value){.number = whole_seconds_up(value.number)});
    }
    job->spec = workload_intern(self, &spec);
}

const char *workload_keep_text(workload *self, const char *characters, size_t length)
{
    if (length == 0)
        return "";
    if (self->text_blocks.count == 0 || self->text_used + length >= TEXT_BLOCK_SIZE) {
        size_t size = length < TEXT_BLOCK_SIZE ? TEXT_BLOCK_SIZE : length + 1;
        ARRAY_PUSH(&self->text_blocks, memory_zeroed(size, 1));
        self->text_used = 0;
    }
    char *kept = *ARRAY_LAST(&self->text_blocks) + self->text_used;
    memcpy(kept, characters, length);
    self->text_used += length + 1;
    return kept;
}

void workload_add_unstarted(workload *self, workload_job job)
{
    self->skipped[SKIP_NEVER_STARTED]++;
    job.start = UNSTATED;
    job.run_time = 0;
    job.end = job.end == UNSTATED ? NEVER : job.end;
    if (job.spec->gpus > 0 && job.submit != UNSTATED && job.end > workload_ready_time(&job))
        ARRAY_PUSH(&self->unstarted, job);
}

int workload_remove_marked(workload *self)
{
    int before = self->jobs.count;
    self->jobs.count = 0;
    for (int i = 0; i < before; i++)
        if (self->jobs.items[i].id)
            self->jobs.items[self->jobs.count++] = self->jobs.items[i];
    return before - self->jobs.count;
}

bool workload_ran_at(const workload_job *job, instant when)
{
    return job->start != UNSTATED && job->start < when && when < job->start + job->run_time;
}

bool workload_ended_by(const workload_job *job, instant when)
{
    return (job->start == UNSTATED ? workload_ready_time(job) : job->start) + job->run_time <= when;
}

double workload_gpu_hours(const workload *self)
{
    double total = 0;
    ARRAY_EACH (job, &self->jobs)
        total += (double)job->spec->gpus * (double)job->run_time;
    return total / (double)HOUR;
}

const char *skip_reason_key(skip_reason reason)
{
    return skip_reasons[reason].key;
}

const char *skip_reason_phrase(skip_reason reason)
{
    return skip_reasons[reason].phrase;
}
