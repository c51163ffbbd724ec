#include "engines/slurm/listings/queue.h"

#include <limits.h>
#include <string.h>
#include <sys/random.h>
#include <sys/wait.h>

#include "base/ascii.h"
#include "base/match.h"
#include "engines/slurm/listings/dependency.h"
#include "engines/slurm/listings/records.h"
#include "engines/slurm/listings/settings.h"

typedef enum {
    AS_TEXT,
    AS_ID,
    AS_COUNT,
    AS_FLAG,
    AS_TIME,
    AS_LIMIT,
    AS_SHARING,
    AS_STATUS
} column_type;

typedef struct {
    const char *name;
    column_type how;
    size_t offset;
} queue_column;

#define COLUMN(name, how, member)                                                                  \
    {                                                                                              \
        name, how, offsetof(slurm_row, member)                                                     \
    }

/* Every release from 22.05 on has these. */
static const queue_column columns[] = {
    COLUMN("JobID", AS_ID, id),
    COLUMN("ArrayJobID", AS_ID, array_id),
    COLUMN("ArrayTaskID", AS_TEXT, tasks),
    COLUMN("HetJobID", AS_ID, het_id),
    COLUMN("BatchFlag", AS_FLAG, batch),
    COLUMN("Requeue", AS_FLAG, may_requeue),
    COLUMN("Contiguous", AS_FLAG, contiguous),
    COLUMN("OverSubscribe", AS_SHARING, exclusivity),
    COLUMN("UserID", AS_ID, uid),
    COLUMN("GroupID", AS_ID, gid),
    COLUMN("State", AS_TEXT, state_name),
    COLUMN("PriorityLong", AS_FLAG, held), /* turned round in finish_row() */
    COLUMN("SubmitTime", AS_TIME, submitted),
    COLUMN("EligibleTime", AS_TIME, begin),
    COLUMN("StartTime", AS_TIME, start),
    COLUMN("EndTime", AS_TIME, end),
    COLUMN("TimeLimit", AS_LIMIT, time_limit),
    COLUMN("NumNodes", AS_COUNT, nodes),
    COLUMN("MaxNodes", AS_COUNT, max_nodes),
    COLUMN("NumCPUs", AS_COUNT, cpus),
    COLUMN("NumTasks", AS_COUNT, task_count),
    COLUMN("NTPerNode", AS_COUNT, tasks_per_node),
    COLUMN("RestartCnt", AS_COUNT, restarts),
    COLUMN("exit_code", AS_STATUS, wait_status),
    COLUMN("UserName", AS_TEXT, user),
    COLUMN("Account", AS_TEXT, account),
    COLUMN("QOS", AS_TEXT, qos),
    COLUMN("Partition", AS_TEXT, partitions),
    COLUMN("Reason", AS_TEXT, reason),
    COLUMN("MinMemory", AS_TEXT, memory),
    COLUMN("tres-per-node", AS_TEXT, per_node),
    COLUMN("tres-per-job", AS_TEXT, per_job),
    COLUMN("tres-per-task", AS_TEXT, per_task),
    COLUMN("tres-per-socket", AS_TEXT, per_socket),
    COLUMN("cpus-per-tres", AS_TEXT, cpus_per_gpu),
    COLUMN("mem-per-tres", AS_TEXT, memory_per_gpu),
    COLUMN("tres-alloc", AS_TEXT, totals),
    COLUMN("NodeList", AS_TEXT, node_list),
    COLUMN("ReqNodes", AS_TEXT, required_nodes),
    COLUMN("Feature", AS_TEXT, features),
    COLUMN("Dependency", AS_TEXT, dependency),
    COLUMN("Reservation", AS_TEXT, reservation),
    COLUMN("Licenses", AS_TEXT, licenses),
    COLUMN("admin_comment", AS_TEXT, admin_comment),
    COLUMN("Name", AS_TEXT, name),
    COLUMN("Comment", AS_TEXT, comment),
};

/* Without --array, squeue merges all the waiting tasks of an array into one row, which hides a
 * task's own hold, pin and mark. It also names tasks in a way, "0-20:2", that scontrol refuses.
 * Without --local, it may list the jobs of a whole federation. */
static const char *const arguments[] = {"squeue",  "--noheader",   "--all", "--local",
                                        "--array", "--states=all", NULL};

slurm_queue_format slurm_queue_format_for(int release)
{
    uint64_t randomness = 0;
    while (getrandom(&randomness, sizeof randomness, 0) != sizeof randomness)
        continue;
    /* Only the first character is a bar, so no text can run into a separator and shift it. */
    static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    slurm_queue_format made = {"|", release};
    for (size_t i = 1; i < sizeof made.separator - 1; i++) {
        made.separator[i] = letters[randomness % strlen(letters)];
        randomness /= strlen(letters);
    }
    return made;
}

slurm_request slurm_queue_request(slurm_queue_format format, text *variable)
{
    for (int i = 0; i < COUNT_OF(columns); i++) {
        bool renamed = columns[i].how == AS_SHARING && format.release >= SLURM_WITH_EXCLUSIVE_FIELD;
        text_printf(variable, "%s%s:%s",
                    i ? "," : "SQUEUE_FORMAT2=", renamed ? "Exclusive" : columns[i].name,
                    format.separator);
    }
    return (slurm_request){arguments, .variable = text_string(variable)};
}

static slurm_state state_in(const char *field)
{
    static const struct {
        const char *name;
        slurm_state state;
    } names[] = {
        {"PENDING", SLURM_PENDING},       {"RUNNING", SLURM_RUNNING},
        {"COMPLETED", SLURM_COMPLETED},   {"FAILED", SLURM_FAILED},
        {"CANCELLED", SLURM_CANCELLED},   {"TIMEOUT", SLURM_TIMEOUT},
        {"COMPLETING", SLURM_COMPLETING}, {"STAGE_OUT", SLURM_COMPLETING},
        {"OUT_OF_MEMORY", SLURM_FAILED},  {"DEADLINE", SLURM_TIMEOUT},
        {"PREEMPTED", SLURM_PREEMPTED},   {"NODE_FAIL", SLURM_NODE_FAILED},
        {"BOOT_FAIL", SLURM_NODE_FAILED}, {"REVOKED", SLURM_CANCELLED},
        {"REQUEUED", SLURM_PENDING},      {"REQUEUE_HOLD", SLURM_PENDING},
        {"REQUEUE_FED", SLURM_PENDING},   {"SPECIAL_EXIT", SLURM_PENDING},
        {"RESV_DEL_HOLD", SLURM_PENDING}, {"EXPEDITING", SLURM_PENDING},
    };
    for (int i = 0; i < COUNT_OF(names); i++)
        if (strcmp(field, names[i].name) == 0)
            return names[i].state;
    /* Whatever else it is doing, it is safest to think that it holds its nodes. */
    return SLURM_RUNNING;
}

/* Slurm 22.05 prints a wait status as it is, and 24.11 as "code:signal". */
static int status_in(const char *field)
{
    const char *colon = strchr(field, ':');
    if (!colon)
        return (int)slurm_number(field, INT_MAX, 0);
    return W_EXITCODE((int)slurm_number(field, UCHAR_MAX, 0),
                      (int)slurm_number(colon + 1, SCHAR_MAX, 0));
}

/* A node that is kept for one user, or for one security label, is of no use to the next job in the
 * queue either, so it counts as the job's own. */
static slurm_exclusivity exclusivity_in(const char *field, int release)
{
    if (same_word(field, "NO"))
        return release >= SLURM_WITH_EXCLUSIVE_FIELD ? SLURM_SHARES : SLURM_OWNS_NODES;
    if (same_word(field, "NODE") || same_word(field, "USER") || same_word(field, "MCS"))
        return SLURM_OWNS_NODES;
    return same_word(field, "TOPO") ? SLURM_OWNS_BLOCKS : SLURM_SHARES;
}

static bool is_blank(const char *field)
{
    return (*field == '(' && same_word(field, "(null)")) ||
           (*field == 'N' && same_word(field, "N/A"));
}

/* Slurm has many words for "none". Each reads as 0, like its sentinels of 32 bits. */
static void read_field(const queue_column *which, const char *field, int release, slurm_row *row)
{
    void *target = (char *)row + which->offset;
    switch (which->how) {
    case AS_TEXT:
        *(const char **)target = is_blank(field) ? "" : field;
        break;
    case AS_ID:
        *(int64_t *)target = slurm_number(field, UINT32_MAX, 0);
        break;
    case AS_COUNT:
        *(int *)target = (int)slurm_number(field, INT_MAX, 0);
        break;
    case AS_FLAG:
        *(bool *)target = slurm_number(field, INT64_MAX, 0) != 0;
        break;
    case AS_TIME:
        *(instant *)target = slurm_time(field);
        break;
    case AS_LIMIT:
        *(duration *)target = slurm_time_limit(field);
        break;
    case AS_STATUS:
        *(int *)target = status_in(field);
        break;
    case AS_SHARING:
        *(slurm_exclusivity *)target = exclusivity_in(field, release);
        break;
    }
}

/* Slurm files most of these holds as a user's, like mete's. Only the state tells them apart, or the
 * description that squeue prints in place of the reason. */
static bool is_protective_hold(const slurm_row *row)
{
    static const char *const signs[] = {
        "requeued held", /* a launch, a prolog or the reading of the user's environment failed */
        "JobHoldMaxRequeue", "ReservationDeleted", "BurstBufferOperation", "burst_buffer/"};
    return same_word(row->state_name, "SPECIAL_EXIT") ||
           same_word(row->state_name, "RESV_DEL_HOLD") ||
           (!same_word(row->reason, "JobHeldUser") && MATCHES_ANY(row->reason, has_part, signs));
}

bool slurm_row_is_delayed(const slurm_row *self)
{
    duration delay = self->begin - self->submitted;
    return self->mark.kind == MARK_WAITING && self->restarts == 0 && delay <= SLURM_ARRIVAL_DELAY &&
           delay >= SLURM_ARRIVAL_DELAY - SLURM_ARRIVAL_SLACK &&
           !has_prefix(self->admin_comment, SLURM_MARK_ARRIVED);
}

static void read_hold(slurm_row *row)
{
    row->held_by_slurm = is_protective_hold(row);
    row->held_by_requeue = same_word(row->reason, "job requeued in held state");
    /* A change to a job can erase its hold's reason, and Slurm then takes it for an administrator's
     * hold. */
    bool as_operators = slurm_list_has("JobHeldAdmin,None,DependencyNeverSatisfied", row->reason);
    bool has_failed = row->never_met || has_prefix(row->admin_comment, SLURM_MARK_NEVER_MET);
    row->hold_is_relabelled = as_operators && has_failed && row->mark.kind == MARK_WAITING &&
                              !has_prefix(row->admin_comment, SLURM_MARK_ADMIN_HELD);
    row->held_by_operator = row->held_by_slurm || (as_operators && !row->hold_is_relabelled);
}

static void finish_row(slurm_row *row)
{
    row->state = state_in(row->state_name);
    row->mark = slurm_mark_read(row->admin_comment);
    row->never_met = slurm_dependency_has_failed(row->dependency);
    row->held = !row->held;
    if (row->held)
        read_hold(row);
    if (!ascii_is_digit(*row->tasks))
        row->array_id = 0;
    /* On a pinned job it is the delay that follows a requeue. */
    bool replaced = row->mark.kind >= MARK_PINNED || slurm_row_is_delayed(row) ||
                    row->begin > row->submitted + SLURM_OWNER_HOLD;
    row->own_begin = replaced ? row->mark.begin : row->begin;
}

/* Terminates the field at `*at`, and moves past its separator. NULL if it has none. */
static const char *cut_field(char **at, const char *limit, const char *separator)
{
    char *field = *at;
    for (char *end = field; limit - end >= SLURM_SEPARATOR_LENGTH; end++) {
        if (*end == '|' && memcmp(end, separator, SLURM_SEPARATOR_LENGTH) == 0) {
            *end = '\0';
            *at = end + SLURM_SEPARATOR_LENGTH;
            return field;
        }
    }
    return NULL;
}

static bool cut_row(char **at, const char *limit, slurm_queue_format format, slurm_row *row)
{
    for (int i = 0; i < COUNT_OF(columns); i++) {
        const char *field = cut_field(at, limit, format.separator);
        if (!field)
            return false;
        read_field(&columns[i], field, format.release, row);
    }
    if (**at != '\n' || row->id == 0)
        return false;
    ++*at;
    finish_row(row);
    return true;
}

/* Gives the last record its tasks, as a list of ranges, and empties `tasks`. */
static void close_record(slurm_rows *rows, int_array *tasks, name_table *strings)
{
    if (tasks->count == 0)
        return;
    text list = {0};
    for (int first = 0, last = 0; first < tasks->count; first = ++last) {
        while (last + 1 < tasks->count && tasks->items[last + 1] == tasks->items[last] + 1)
            last++;
        text_printf(&list, "%s%d", first ? "," : "", tasks->items[first]);
        if (last > first)
            text_printf(&list, "-%d", tasks->items[last]);
    }
    ARRAY_LAST(rows)->tasks = slurm_keep(strings, list.characters, list.length);
    text_free(&list);
    tasks->count = 0;
}

bool slurm_queue_parse(char *listing, slurm_queue_format format, slurm_rows *rows,
                       name_table *strings, error *err)
{
    int_array tasks = {0};
    bool ok = true;
    int number = 1;
    const char *limit = listing + strlen(listing);
    for (char *at = listing; *at; number++) {
        slurm_row row = {0};
        if (!(ok = cut_row(&at, limit, format, &row)))
            break;
        /* The tasks that Slurm has not yet told apart come together, and have one id. */
        if (tasks.count == 0 || row.state != SLURM_PENDING || row.id != ARRAY_LAST(rows)->id) {
            close_record(rows, &tasks, strings);
            ARRAY_PUSH(rows, row);
        }
        if (row.array_id)
            ARRAY_PUSH(&tasks, (int)slurm_number(row.tasks, SLURM_MAX_TASKS, 0));
    }
    close_record(rows, &tasks, strings);
    ARRAY_FREE(&tasks);
    return ok || error_set(err,
                           "row %d of squeue's answer is not what was asked for; run `mete "
                           "doctor`, and check that squeue is Slurm's own and not a wrapper",
                           number);
}
