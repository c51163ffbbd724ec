/* What a user states of a job, and the one table of its attributes.
 *
 * Every form that a job takes is made by walking the table: the options of `mete submit` and of a
 * job script, the API's keys, the stored request, the journal, a workload's columns, the options
 * that a submit filter sees, and sbatch's command line with its comment. So an attribute that no
 * scheduling code reads is one row of JOB_ATTRIBUTES, and nothing else.
 *
 * A spec holds only what was asked. model/job_terms.h applies the site's defaults and caps. */
#ifndef METE_MODEL_JOB_SPEC_H
#define METE_MODEL_JOB_SPEC_H

#include <signal.h>
#include <stddef.h>

#include "model/eligibility.h"

/* The most GPUs, CPUs or nodes that a job may ask for. */
enum { MAX_PROCESSORS = 100000000 };

enum { MAX_WORD_LENGTH = 256, MAX_EXPRESSION_LENGTH = 4096, MAX_SIGNAL = 64, MAX_RETRIES = 100 };

/* A dependency may list every job of a sweep. */
enum { MAX_SWEEP_JOBS = 1000, MAX_DEPENDENCY_LENGTH = 32 * MAX_SWEEP_JOBS };

typedef enum { TRISTATE_UNSET, TRISTATE_NO, TRISTATE_YES } tristate;

/* The types of attribute, each with the C type of its member. No string is ever NULL. */
#define TYPE_TEXT_MEMBER const char *
#define TYPE_KIND_MEMBER const char * /* "training" or the like */
#define TYPE_FLAG_MEMBER bool
#define TYPE_KEYWORD_MEMBER bool /* a flag that is set by the one word in its row's `value` */
#define TYPE_TRISTATE_MEMBER tristate
#define TYPE_COUNT_MEMBER int
#define TYPE_SIGNAL_MEMBER int
#define TYPE_SIZE_MEMBER int64_t /* MiB */
#define TYPE_DURATION_MEMBER duration
#define TYPE_TIME_MEMBER instant

typedef enum {
    TYPE_TEXT,
    TYPE_KIND,
    TYPE_FLAG,
    TYPE_KEYWORD,
    TYPE_TRISTATE,
    TYPE_COUNT,
    TYPE_SIGNAL,
    TYPE_SIZE,
    TYPE_DURATION,
    TYPE_TIME,
} attribute_type;

/* The sections of `mete submit --help`. `mete run` has no batch options. */
typedef enum { GROUP_JOB, GROUP_RESOURCES, GROUP_BATCH, FLAG_GROUPS } flag_group;

typedef struct {
    const char *key; /* in JSON, and the name of its column in a workload */
    attribute_type type;
    size_t offset;
    int64_t blank; /* its default, unless it is text, whose default is "" */
    int64_t low,
        high; /* of a number, which may be `blank` too; `high` also bounds a text's bytes */

    /* Its option, as in options/options.h. Filters and Slurm comments call it by `flag` too,
     * and do not know an attribute that has none. */
    const char *flag, *value, *help, *alias;
    char letter;
    flag_group group;
    duration bare_unit; /* of a duration that is typed without one, if that is not the second */

    bool (*check)(const char *value, error *err); /* the form of a text that is not "" */

    const char *sbatch; /* Slurm's own option, which filters use, and which spares it the comment */
    const char *column; /* in place of `key`; "" if workloads have no such column */
    bool internal;      /* only an engine or a workload can state it; the API cannot */
} attribute;

/* MEMBER(type, key, default, ...) declares a member called `key`. PART(type, key, path, default,
 * ...) describes one that lies within `constraints` or `rules`. The rest of a row initialises an
 * `attribute`. Columns, options and the words of a comment are written in this order. */
/* clang-format off */
#define JOB_ATTRIBUTES(MEMBER, PART)                                                               \
    MEMBER(TYPE_COUNT, gpus, 1, .high = MAX_GPUS, /* the low end of a range */                     \
           .flag = "gpus", .letter = 'G', .value = "[TYPE:]N", .group = GROUP_RESOURCES,           \
           .help = "how many GPUs: 1 by default, 0 for none, a range as 2-8, or a part as 0.25",   \
           .sbatch = "gpus")                                                                       \
    MEMBER(TYPE_TEXT, name, 0, .high = MAX_WORD_LENGTH,                                            \
           .flag = "name", .alias = "job-name", .letter = 'J', .value = "NAME",                    \
           .help = "what the queue calls it", .sbatch = "job-name")                                \
    MEMBER(TYPE_TEXT, account, 0, .high = MAX_EXPRESSION_LENGTH,                                   \
           .flag = "account", .letter = 'A', .value = "NAME",                                      \
           .help = "the account that pays", .sbatch = "account")                                   \
    MEMBER(TYPE_DURATION, time_limit, FOREVER, .low = 1, .bare_unit = MINUTE,                      \
           .flag = "time", .alias = "time-limit", .letter = 't', .value = "DURATION",              \
           .help = "the limit on each run, such as 2h; a bare number is minutes",                  \
           .group = GROUP_RESOURCES, .sbatch = "time")                                             \
    PART(TYPE_TEXT, gpu_type, constraints.gpu_types, 0, .high = MAX_WORD_LENGTH,                   \
           .flag = "gpu-type", .value = "TYPES", .group = GROUP_RESOURCES,                         \
           .help = "the types that will do, separated by |", .sbatch = "gpus")                     \
    MEMBER(TYPE_COUNT, cpus, 0, .low = 1, .high = MAX_PROCESSORS,                                  \
           .flag = "cpus", .alias = "cpus-per-task", .letter = 'c', .value = "N",                  \
           .help = "CPUs in all, or for each of its --ntasks", .group = GROUP_RESOURCES,           \
           .sbatch = "cpus-per-task")                                                              \
    MEMBER(TYPE_SIZE, memory_mib, 0, .high = INT_MAX, .column = "memory",                          \
           .flag = "memory", .alias = "mem", .value = "SIZE", .group = GROUP_RESOURCES,            \
           .help = "memory in all, such as 64G", .sbatch = "mem")                                  \
    MEMBER(TYPE_COUNT, nodes, 0, .low = 1, .high = MAX_NODES,                                      \
           .flag = "nodes", .letter = 'N', .value = "N", .group = GROUP_RESOURCES,                 \
           .help = "spread evenly over this many nodes", .sbatch = "nodes")                        \
    PART(TYPE_TEXT, partition, constraints.partitions, 0, .high = MAX_WORD_LENGTH,                 \
           .flag = "partition", .letter = 'p', .value = "NAME", .group = GROUP_RESOURCES,          \
           .help = "run only on this partition's nodes", .sbatch = "partition")                    \
    PART(TYPE_TEXT, features, constraints.features, 0, .high = MAX_EXPRESSION_LENGTH,              \
           .flag = "features", .alias = "constraint", .letter = 'C', .value = "LIST",              \
           .help = "run only on nodes with these features", .group = GROUP_RESOURCES,              \
           .sbatch = "constraint")                                                                 \
    MEMBER(TYPE_COUNT, priority, DEFAULT_PRIORITY, .low = MIN_PRIORITY, .high = MAX_PRIORITY,      \
           .flag = "priority", .value = "1-10",                                                    \
           .help = "its rank within the account; 5 by default, and 10 goes first")                 \
    MEMBER(TYPE_TEXT, qos, 0, .high = MAX_WORD_LENGTH,                                             \
           .flag = "qos", .letter = 'q', .value = "NAME", .sbatch = "qos",                         \
           .help = "one of the site's sets of terms: a priority, a protection and a charge")       \
    MEMBER(TYPE_KIND, kind, 0, .flag = "kind", .value = "training|batch-inference|quantization",   \
           .help = "what sort of work it is")                                                      \
    MEMBER(TYPE_DURATION, min_runtime, UNSTATED, .flag = "min-runtime", .value = "DURATION",       \
           .help = "how long each run is safe from preemption, such as 2h")                        \
    MEMBER(TYPE_TRISTATE, resumable, TRISTATE_UNSET,                                               \
           .flag = "resumable", .alias = "requeue", .group = GROUP_BATCH,                          \
           .help = "it saves its work, so run it again after a preemption")                        \
    MEMBER(TYPE_COUNT, retries, 0, .high = MAX_RETRIES, .column = "",                              \
           .flag = "retries", .value = "N", .group = GROUP_BATCH,                                  \
           .help = "run it again after a failure, up to this many times")                          \
    MEMBER(TYPE_SIGNAL, signal, SIGTERM, .low = 1, .high = MAX_SIGNAL, .column = "",               \
           .flag = "signal", .value = "SIGNAL", .help = "what tells it to stop; TERM by default")  \
    MEMBER(TYPE_DURATION, grace, UNSTATED, .flag = "grace", .value = "DURATION",                   \
           .help = "how long it has from that signal until it is killed")                          \
    PART(TYPE_COUNT, segment, rules.segment, 0, .low = 1, .high = MAX_NODES,                       \
           .flag = "segment", .value = "G", .group = GROUP_RESOURCES,                              \
           .help = "keep its nodes together, in one rack, in groups of this many")                 \
    PART(TYPE_FLAG, spread_segments, rules.spread, false, .flag = "spread-segments",               \
           .help = "put no two segments in one block", .group = GROUP_RESOURCES)                   \
    PART(TYPE_FLAG, consolidate_segments, rules.consolidate, false,                                \
           .flag = "consolidate-segments", .group = GROUP_RESOURCES,                               \
           .help = "keep all segments in one group of blocks")                                     \
    MEMBER(TYPE_FLAG, elastic, false, .flag = "elastic", .group = GROUP_BATCH,                     \
           .help = "restart it from its checkpoint at any width of its range, as GPUs come and go")\
    MEMBER(TYPE_TEXT, class, 0, .high = MAX_WORD_LENGTH,                                           \
           .flag = "class", .value = "NAME", .group = GROUP_BATCH,                                 \
           .help = "elastic jobs of one class are taken to scale alike")                           \
    MEMBER(TYPE_TEXT, widths, 0, .high = MAX_WORD_LENGTH, .check = widths_check,                   \
           .flag = "widths", .value = "LIST", .group = GROUP_BATCH,                                \
           .help = "the only numbers of GPUs that it can run on, such as 2,4,8")                   \
    MEMBER(TYPE_TEXT, speedup_guess, 0, .high = MAX_WORD_LENGTH, .check = speedup_check,           \
           .flag = "speedup", .value = "CURVE", .group = GROUP_BATCH,                              \
           .help = "a first guess at how an elastic job scales, such as amdahl:0.9")               \
    MEMBER(TYPE_TEXT, speedup, 0, .internal = true) /* hidden from the scheduler */                \
    PART(TYPE_KEYWORD, exclusive, rules.exclusive, false,                                          \
           .flag = "exclusive", .value = "topo", .group = GROUP_RESOURCES,                         \
           .help = "share no block with another job", .sbatch = "exclusive")                       \
    MEMBER(TYPE_TEXT, dependency, 0, .high = MAX_DEPENDENCY_LENGTH, .column = "",                  \
           .flag = "dependency", .letter = 'd', .value = "LIST", .group = GROUP_BATCH,             \
           .help = "wait for other jobs, as in afterok:12,afterany:last", .sbatch = "dependency")  \
    MEMBER(TYPE_TEXT, array, 0, .high = MAX_EXPRESSION_LENGTH, .column = "",                       \
           .flag = "array", .letter = 'a', .value = "INDEXES", .group = GROUP_BATCH,               \
           .help = "one task for each index; 0-99%4 runs four at a time", .sbatch = "array")       \
    MEMBER(TYPE_TIME, begin, UNSTATED,                                                             \
           .flag = "begin", .letter = 'b', .value = "TIME", .group = GROUP_BATCH,                  \
           .help = "start no sooner than a date, 18:00 or now+2h", .sbatch = "begin")              \
    MEMBER(TYPE_FLAG, hold, false, .column = "", .flag = "hold", .letter = 'H',                    \
           .help = "wait for `mete release`", .group = GROUP_BATCH, .sbatch = "hold")              \
    MEMBER(TYPE_TEXT, comment, 0, .high = MAX_EXPRESSION_LENGTH, .column = "",                     \
           .flag = "comment", .value = "TEXT", .help = "a remark that everyone can see",           \
           .sbatch = "comment")                                                                    \
    /* With a warning, `signal` comes that long before the limit, and only to the job's steps or   \
     * to its first process. It still announces a preemption, but any other stop is by TERM. */    \
    MEMBER(TYPE_DURATION, warning, UNSTATED, .column = "")                                         \
    MEMBER(TYPE_FLAG, warn_main, false, .column = "")                                              \
    MEMBER(TYPE_COUNT, sweep, 0, .high = INT_MAX, .column = "") /* its first job, if another */    \
    MEMBER(TYPE_FLAG, interactive, false, .column = "")                                            \
    MEMBER(TYPE_COUNT, most_gpus, 1, .high = MAX_GPUS, .column = "") /* `gpus`, if no range */     \
    /* The thousandths of its one GPU that would do, from --gpus 0.25; 0 for all of it. */         \
    MEMBER(TYPE_COUNT, gpu_milli, 0, .low = 1, .high = WHOLE_GPU_MILLI - 1, .column = "")          \
    MEMBER(TYPE_TEXT, only_nodes, 0, .column = "", .internal = true) /* two host lists */          \
    MEMBER(TYPE_TEXT, excluded_nodes, 0, .column = "", .internal = true)

#define ATTRIBUTE_ID(type, key, ...) ATTRIBUTE_##key,
#define ATTRIBUTE_DECLARATION(type, key, ...) type##_MEMBER key;
#define ATTRIBUTE_NOTHING(...)

typedef enum { JOB_ATTRIBUTES(ATTRIBUTE_ID, ATTRIBUTE_ID) ATTRIBUTES } attribute_id;

/* Its strings belong to whatever it was read from. */
typedef struct {
    JOB_ATTRIBUTES(ATTRIBUTE_DECLARATION, ATTRIBUTE_NOTHING)
    constraints constraints;
    block_rules rules;
} job_spec;
/* clang-format on */

extern const attribute job_attributes[ATTRIBUTES];

/* A job that states nothing: one GPU, and every other default. */
extern const job_spec blank_job_spec;

#define ATTRIBUTE_EACH(row)                                                                        \
    for (const attribute *(row) = job_attributes; (row) < job_attributes + ATTRIBUTES; (row)++)

/* The value of any attribute. `text` is NULL exactly if the type is not one of text. */
typedef struct {
    int64_t number;
    const char *text;
} attribute_value;

static inline bool attribute_is_text(const attribute *row)
{
    return row->type == TYPE_TEXT || row->type == TYPE_KIND;
}

attribute_value attribute_get(const attribute *row, const job_spec *spec);
void attribute_set(const attribute *row, job_spec *spec, attribute_value value);
bool attribute_is_blank(const attribute *row, attribute_value value);

/* Narrows its range to the widths that it lists, if any. A job that gave no range gets all of those
 * from its `gpus` up. A range that holds none of them is left as it is. */
void job_spec_narrow_to_widths(job_spec *self, bool gave_range);

/* Fails if it lists widths, and its low end is none of them. */
bool job_spec_check_widths(const job_spec *self, error *err);

/* The name under which it is learned how the job scales, or "". */
const char *job_spec_class(const job_spec *self);

/* A digest of every attribute. */
uint64_t job_spec_fingerprint(const job_spec *self);

#endif
