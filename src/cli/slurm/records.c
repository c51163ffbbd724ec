#include "cli/slurm/records.h"

#include <pwd.h>

#include "base/arithmetic.h"
#include "base/match.h"
#include "base/path.h"
#include "base/system.h"
#include "cli/submit/slurm_variables.h"
#include "client/documents.h"
#include "formats/io/json_bytes.h"

typedef struct {
    const char *own, *name, *code;
} state_row;

/* The first is for any ending that Slurm has no word for. No job is ever in the last few. */
static const state_row states[] = {
    {"failed", "FAILED", "F"},        {"pending", "PENDING", "PD"},
    {"running", "RUNNING", "R"},      {"stopping", "COMPLETING", "CG"},
    {"completed", "COMPLETED", "CD"}, {"cancelled", "CANCELLED", "CA"},
    {"timeout", "TIMEOUT", "TO"},     {"preempted", "PREEMPTED", "PR"},
    {"lost", "NODE_FAIL", "NF"},      {"", "OUT_OF_MEMORY", "OOM"},
    {"", "SUSPENDED", "S"},           {"", "CONFIGURING", "CF"},
    {"", "REQUEUED", "RQ"},           {"", "DEADLINE", "DL"},
    {"", "BOOT_FAIL", "BF"},
};

/* By a job's `reason`, or else its state. */
static const struct {
    const char *own, *name;
} reasons[] = {
    {"held", "JobHeldUser"},  {"dependency", "Dependency"},
    {"begin", "BeginTime"},   {"throttle", "JobArrayTaskLimit"},
    {"turn", "Priority"},     {"reserved", "Priority"},
    {"cap", "AssocGrpGRES"},  {"configuration", "BadConstraints"},
    {"drained", "NodeDown"},  {"maintenance", "Reservation"},
    {"pending", "Resources"}, {"failed", "NonZeroExitCode"},
    {"timeout", "TimeLimit"}, {"plan", "Priority"},
};

static const state_row *state_of(const json_t *job)
{
    for (int i = 0; i < COUNT_OF(states); i++)
        if (field_is(job, "state", states[i].own))
            return &states[i];
    return &states[0];
}

static bool names_state(const char *word, const state_row *row)
{
    return same_any_case(word, row->name) || same_any_case(word, row->code) ||
           same_any_case(word, "all");
}

bool is_slurm_state(const char *word)
{
    for (int i = 0; i < COUNT_OF(states); i++)
        if (names_state(word, &states[i]))
            return true;
    return false;
}

bool job_has_slurm_state(const json_t *job, const char *word)
{
    return names_state(word, state_of(job));
}

const char *job_partition(const json_t *job)
{
    return *field_text(job, "partition") ? field_text(job, "partition") : DEFAULT_PARTITION;
}

const char *job_account(const json_t *job)
{
    return path_last_part(field_text(job, "account"));
}

static const char *reason_of(const json_t *job)
{
    const char *key = field_is(job, "state", "pending") ? field_text(job, "reason") : "";
    for (int i = 0; i < COUNT_OF(reasons); i++)
        if (same_word(key, reasons[i].own) || field_is(job, "state", reasons[i].own))
            return reasons[i].name;
    return "None";
}

PRINTF_LIKE(3) static void put(json_t *record, const char *key, const char *format, ...)
{
    text value = {0};
    TEXT_APPEND_ARGUMENTS(&value, format);
    if (value.length)
        text_make_printable(value.characters);
    json_object_set_new(record, key, json_string(text_string(&value)));
    text_free(&value);
}

static void put_time(json_t *record, const char *key, instant when, const slurm_wording *wording)
{
    const char *format = getenv("SLURM_TIME_FORMAT");
    if (when == UNSTATED) {
        put(record, key, "%s", wording->no_time);
    } else if (format && same_word(format, "%s")) {
        put(record, key, "%lld", (long long)(when / SECOND));
    } else {
        time_label date = date_label(when);
        *strchr(date.string, ' ') = 'T';
        put(record, key, "%.19s", date.string);
    }
}

static void put_duration(json_t *record, const char *key, duration length,
                         const slurm_wording *wording)
{
    long long seconds = length / SECOND % 60;
    long long minutes = length / MINUTE % 60;
    long long hours = length / HOUR % 24;
    if (length == UNSTATED)
        put(record, key, "UNLIMITED");
    else if (length >= DAY)
        put(record, key, "%lld-%02lld:%02lld:%02lld", (long long)(length / DAY), hours, minutes,
            seconds);
    else if (!wording->short_durations)
        put(record, key, "%02lld:%02lld:%02lld", hours, minutes, seconds);
    else if (hours)
        put(record, key, "%lld:%02lld:%02lld", hours, minutes, seconds);
    else
        put(record, key, "%lld:%02lld", minutes, seconds);
}

static void put_identity(json_t *record, const json_t *job, const char *indexes)
{
    const json_t *array = json_object_get(job, "array");
    bool is_task = json_is_object(array);
    put(record, "raw_id", "%lld", field_integer(job, "id"));
    put(record, "array_id", "%lld", field_integer(is_task ? array : job, "id"));
    put(record, "id", "%s", job_label_of(job).string);
    put(record, "array_index", "%s", is_task ? strchr(field_text(record, "id"), '_') + 1 : "N/A");
    if (indexes) {
        put(record, "id", "%lld_[%s]", field_integer(array, "id"), indexes);
        put(record, "array_index", "%s", indexes);
    }
    const struct passwd *owner = getpwnam(field_text(job, "user"));
    put(record, "user", "%s", field_text(job, "user"));
    put(record, "uid", "%ld", owner ? (long)owner->pw_uid : NONE);
    put(record, "user_and_uid", "%s(%s)", field_text(job, "user"), field_text(record, "uid"));
    put(record, "account", "%s", job_account(job));
    put(record, "partition", "%s", job_partition(job));
    put(record, "qos", "%s", *field_text(job, "qos") ? field_text(job, "qos") : "normal");
    put(record, "cluster", SLURM_CLUSTER_NAME);
}

static void put_texts(json_t *record, const json_t *job, const slurm_wording *wording)
{
    static const char *const keys[] = {"name",   "comment", "dependency",
                                       "folder", "output",  "error"};
    for (int i = 0; i < COUNT_OF(keys); i++) {
        char *value = field_bytes(job, keys[i]);
        put(record, keys[i], "%s", value ? value : wording->no_text);
        free(value);
    }
    if (!field_known(job, "error"))
        json_object_set(record, "error", json_object_get(record, "output"));
    text command = {0};
    append_command(&command, json_object_get(job, "command"));
    put(record, "command", "%s", command.length ? text_string(&command) : wording->no_text);
    text_free(&command);
}

/* As in Slurm, a job that waits to run again has not started. */
static const json_t *present_run(const json_t *job)
{
    return field_is(job, "state", "pending") ? NULL : job_last_run(job);
}

static void put_state(json_t *record, const json_t *job, const slurm_wording *wording)
{
    const state_row *state = state_of(job);
    host_name host = this_host();
    put(record, "state", "%s", state->name);
    put(record, "state_code", "%s", state->code);
    put(record, "final_state", "%s", field_is(job, "state", "stopping") ? "RUNNING" : state->name);
    put(record, "reason", "%s", reason_of(job));
    put(record, "node_list", "%s", present_run(job) ? host.text : wording->no_nodes);
    put(record, "host", "%s", present_run(job) ? host.text : "n/a");
    if (field_is(record, "reason", "None"))
        json_object_set(record, "nodes_or_reason", json_object_get(record, "node_list"));
    else
        put(record, "nodes_or_reason", "(%s)", reason_of(job));
    long long signal = field_integer(job, "signal");
    put(record, "exit_code", "%lld:%lld", signal ? 0 : field_integer(job, "exit_code"), signal);
    put(record, "priority", "%lld", field_integer(job, "priority"));
    put(record, "restarts", "%lld", field_integer(job, "restarts"));
    put(record, "requeue", "%d", field_flag(job, "resumable"));
}

static void put_times(json_t *record, const json_t *job, const slurm_wording *wording)
{
    const json_t *run = present_run(job);
    duration elapsed = run ? run_length(run) : 0;
    duration limit = field_time(job, "time_limit");
    put_time(record, "submit", field_time(job, "submitted"), wording);
    put_time(record, "start", field_time(run, "start"), wording);
    put_time(record, "end", field_time(job, "ended"), wording);
    bool has_deadline = run && !job_has_ended(job) && limit != UNSTATED;
    put_time(record, "expected_end",
             has_deadline ? field_time(run, "start") + limit : field_time(job, "ended"), wording);
    put_duration(record, "elapsed", elapsed, wording);
    put(record, "elapsed_seconds", "%lld", (long long)(elapsed / SECOND));
    put_duration(record, "time_limit", limit, wording);
    put_duration(record, "time_left", limit == UNSTATED ? limit : max_i64(limit - elapsed, 0),
                 wording);
}

static long long cpus_of(const json_t *job)
{
    return max_i64(field_integer(job, "cpus"), 1);
}

static void put_amounts(json_t *record, const json_t *job)
{
    double gpus = field_number(job, "gpus");
    long long memory = field_integer(job, "memory_mib");
    bool in_gib = memory % 1024 == 0;
    put(record, "node_count", "1");
    put(record, "cpus", "%lld", cpus_of(job));
    put(record, "allocated_cpus", "%lld", present_run(job) ? cpus_of(job) : 0);
    put(record, "memory", "%lld%s", in_gib ? memory / 1024 : memory,
        memory ? in_gib ? "G" : "M" : "");
    text tres = text_formatted("billing=%lld,cpu=%lld,", cpus_of(job), cpus_of(job));
    put(record, "gres", "N/A");
    if (gpus > 0) {
        put(record, "gres", "gres:gpu:%g", gpus);
        text_printf(&tres, "gres/gpu=%g,", gpus);
    }
    if (memory)
        text_printf(&tres, "mem=%s,", field_text(record, "memory"));
    text_append(&tres, "node=1");
    put(record, "tres", "%s", text_string(&tres));
    put(record, "allocated_tres", "%s", present_run(job) ? text_string(&tres) : "");
    text_free(&tres);
}

json_t *job_record(const json_t *job, const char *indexes, const slurm_wording *wording)
{
    json_t *record = json_object();
    put_identity(record, job, indexes);
    put_texts(record, job, wording);
    put_state(record, job, wording);
    put_times(record, job, wording);
    put_amounts(record, job);
    return record;
}

static void put_node_state(json_t *record, const json_t *node, bool busy, bool full)
{
    static const char *const words[][3] = {{"idle", "idle", "IDLE"},
                                           {"mix", "mixed", "MIXED"},
                                           {"alloc", "allocated", "ALLOCATED"},
                                           {"drain", "drained", "IDLE+DRAIN"},
                                           {"drng", "draining", "MIXED+DRAIN"}};
    bool up = field_is(node, "state", "up");
    const char *const *word = words[up ? busy + full : 3 + busy];
    put(record, "state_code", "%s", word[0]);
    put(record, "state", "%s", word[1]);
    put(record, "state_flags", "%s", word[2]);
    put(record, "reason", "%s", field_known(node, "reason") ? field_text(node, "reason") : "none");
    put(record, "nodes_by_state", "%d/%d/%d/1", busy, up && !busy, !up && !busy);
}

json_t *node_record(const json_t *node, const json_t *jobs)
{
    long long cpus = field_integer(node, "cpus");
    long long used_cpus = 0;
    long long used_memory = 0;
    double used_gpus = 0;
    JSON_EACH (job, jobs) {
        used_cpus = min_i64(used_cpus + cpus_of(job), cpus);
        used_memory += field_integer(job, "memory_mib");
        used_gpus += field_number(job, "gpus");
    }
    json_t *record =
        json_pack("{ss ss ss ss ss ss ss}", "partition", DEFAULT_PARTITION, "marked_partition",
                  DEFAULT_PARTITION "*", "available", "up", "time_limit", "infinite", "node_count",
                  "1", "features", "(null)", "cluster", SLURM_CLUSTER_NAME);
    bool up = field_is(node, "state", "up");
    put(record, "name", "%s", this_host().text);
    put(record, "cpus", "%lld", cpus);
    put(record, "used_cpus", "%lld", used_cpus);
    put(record, "cpus_by_state", "%lld/%lld/%lld/%lld", used_cpus, up ? cpus - used_cpus : 0,
        up ? 0 : cpus - used_cpus, cpus);
    put(record, "memory", "%lld", field_integer(node, "memory_mib"));
    put(record, "used_memory", "%lld", used_memory);
    put(record, "gres", "gpu:%zu", json_array_size(json_object_get(node, "gpus")));
    put(record, "used_gres", "gpu:%g", used_gpus);
    put_node_state(record, node, used_cpus > 0, used_cpus > 0 && used_cpus == cpus);
    return record;
}
