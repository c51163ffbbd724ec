/* The columns that sacct can print, and how to tell its header from any other line. */
#include "formats/sacct/sacct_header.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/array.h"
#include "base/ascii.h"
#include "base/match.h"

enum { MAX_HEADING_LENGTH = 31, MAX_DELIMITERS_TRIED = 8, MAX_JOB_ID_LENGTH = 4096 };

/* Of two columns for one field, the one that stands earlier here is read. Unused columns are listed
 * if they are free text, or if their form helps to find where free text ends. */
static const sacct_column known_columns[] = {
    {"JobID", SACCT_JOB_ID, FORM_JOB_ID},
    {"JobIDRaw", SACCT_JOB_ID, FORM_JOB_ID},
    {"JobName", SACCT_JOB_NAME, FORM_FREE_TEXT},
    {"Cluster", SACCT_CLUSTER, FORM_WORD},
    {"User", SACCT_USER, FORM_WORD},
    {"UID", SACCT_USER, FORM_NUMBER},
    {"Account", SACCT_ACCOUNT, FORM_WORD},
    {"Partition", SACCT_PARTITION, FORM_LIST},
    {"QOS", SACCT_QOS, FORM_WORD},
    {"Constraints", SACCT_CONSTRAINTS, FORM_FREE_TEXT},
    {"State", SACCT_STATE, FORM_STATE},
    {"Submit", SACCT_SUBMIT, FORM_TIME},
    {"Eligible", SACCT_ELIGIBLE, FORM_TIME},
    {"Start", SACCT_START, FORM_TIME},
    {"End", SACCT_END, FORM_TIME},
    {"ElapsedRaw", SACCT_ELAPSED, FORM_NUMBER},
    {"Elapsed", SACCT_ELAPSED, FORM_NUMBER},
    {"Suspended", SACCT_SUSPENDED, FORM_NUMBER},
    {"TimelimitRaw", SACCT_TIME_LIMIT, FORM_NUMBER},
    {"Timelimit", SACCT_TIME_LIMIT, FORM_NUMBER},
    {"AllocTRES", SACCT_ALLOC_TRES, FORM_TRES},
    {"ReqTRES", SACCT_REQ_TRES, FORM_TRES},
    {"AllocGRES", SACCT_ALLOC_GRES, FORM_LIST},
    {"ReqGRES", SACCT_REQ_GRES, FORM_LIST},
    {"NNodes", SACCT_NODES, FORM_NUMBER},
    {"AllocNodes", SACCT_NODES, FORM_NUMBER},
    {"ReqNodes", SACCT_NODES, FORM_NUMBER},
    {"SegmentSize", SACCT_SEGMENT, FORM_NUMBER},
    {"AllocCPUS", SACCT_CPUS, FORM_NUMBER},
    {"NCPUS", SACCT_CPUS, FORM_NUMBER},
    {"ReqCPUS", SACCT_CPUS, FORM_NUMBER},
    {"ReqMem", SACCT_REQ_MEM, FORM_NUMBER},
    {"TRESUsageInTot", SACCT_USAGE, FORM_TRES},
    {"TRESUsageInAve", SACCT_TASK_USAGE, FORM_TRES},
    {"TRESUsageInMax", SACCT_TASK_USAGE, FORM_TRES},
    {"NTasks", SACCT_TASKS, FORM_NUMBER},
    {"AdminComment", SACCT_ADMIN_COMMENT, FORM_FREE_TEXT},
    {"Comment", SACCT_UNUSED, FORM_FREE_TEXT},
    {"Container", SACCT_UNUSED, FORM_FREE_TEXT},
    {"Extra", SACCT_UNUSED, FORM_FREE_TEXT},
    {"Licenses", SACCT_UNUSED, FORM_FREE_TEXT},
    {"StdErr", SACCT_UNUSED, FORM_FREE_TEXT},
    {"StdIn", SACCT_UNUSED, FORM_FREE_TEXT},
    {"StdOut", SACCT_UNUSED, FORM_FREE_TEXT},
    {"SubmitLine", SACCT_UNUSED, FORM_FREE_TEXT},
    {"SystemComment", SACCT_UNUSED, FORM_FREE_TEXT},
    {"WCKey", SACCT_UNUSED, FORM_FREE_TEXT},
    {"WorkDir", SACCT_UNUSED, FORM_FREE_TEXT},
    {"Flags", SACCT_UNUSED, FORM_LIST},
    {"NodeList", SACCT_UNUSED, FORM_LIST},
    {"CPUTime", SACCT_UNUSED, FORM_NUMBER},
    {"CPUTimeRAW", SACCT_UNUSED, FORM_NUMBER},
    {"ExitCode", SACCT_UNUSED, FORM_NUMBER},
    {"Priority", SACCT_UNUSED, FORM_NUMBER},
    {"TotalCPU", SACCT_UNUSED, FORM_NUMBER},
};

static const char *const states[] = {
    "BOOT_FAIL", "CANCELLED", "COMPLETED", "DEADLINE",  "FAILED",
    "NODE_FAIL", "OUT_OF_ME", "PENDING",   "PREEMPTED", "REQUEUED",
    "RESIZING",  "REVOKED",   "RUNNING",   "SUSPENDED", "TIMEOUT",
};

/* A header as one choice of delimiter would have it. */
typedef struct {
    sacct_header header;
    int known_count;
    bool has_foreign_column; /* one that other tables of jobs have, and sacct has not */
} sacct_header_candidate;

/* Letter case, spaces, quotes and underscores make no difference to a name. */
static void add_column(sacct_header_candidate *self, const char *start, const char *end, int *ranks)
{
    char name[MAX_HEADING_LENGTH + 1] = "";
    for (size_t length = 0; start < end && length < MAX_HEADING_LENGTH; start++)
        if (isalnum((unsigned char)*start))
            name[length++] = *start;
    self->has_foreign_column |= strcasestr(name, "gpu") || strcasecmp(name, "duration") == 0 ||
                                strcasecmp(name, "runtime") == 0;

    int index = self->header.count++;
    sacct_column *column = &self->header.columns[index];
    *column = (sacct_column){.form = *name ? FORM_WORD : FORM_EMPTY};
    for (int rank = 0; rank < COUNT_OF(known_columns); rank++) {
        if (strcasecmp(name, known_columns[rank].name) != 0)
            continue;
        *column = known_columns[rank];
        self->known_count++;
        if (self->header.column_of[column->field] == NONE || rank < ranks[column->field]) {
            self->header.column_of[column->field] = index;
            ranks[column->field] = rank;
        }
    }
}

static void read_columns(sacct_header_candidate *self, const char *line, const char *end)
{
    int ranks[SACCT_FIELDS] = {0};
    for (int field = 0; field < SACCT_FIELDS; field++)
        self->header.column_of[field] = NONE;
    size_t width = strlen(self->header.delimiter);
    while (self->header.count < SACCT_MAX_COLUMNS) {
        const char *delimiter = memmem(line, end - line, self->header.delimiter, width);
        add_column(self, line, delimiter ? delimiter : end, ranks);
        if (!delimiter)
            break;
        line = delimiter + width;
    }
    /* Only the last nameless column is sacct's; a spreadsheet's may hold row numbers. */
    for (int i = 0; i < self->header.count - 1; i++)
        if (self->header.columns[i].form == FORM_EMPTY)
            self->header.columns[i].form = FORM_WORD;
}

static bool may_delimit(char character)
{
    return !isalnum((unsigned char)character) && character != ' ' && character != '"';
}

/* Tries the first runs of punctuation as delimiters, and keeps the one that finds most names. */
static void find_best_candidate(sacct_header_candidate *best, const char *line, const char *end)
{
    const char *next = line;
    for (int tried = 0; tried < MAX_DELIMITERS_TRIED && next < end; tried++) {
        while (next < end && !may_delimit(*next))
            next++;
        sacct_header_candidate trial = {0};
        for (size_t n = 0; next < end && may_delimit(*next) && n < SACCT_MAX_DELIMITER_LENGTH; n++)
            trial.header.delimiter[n] = *next++;
        if (!*trial.header.delimiter || strcmp(trial.header.delimiter, best->header.delimiter) == 0)
            continue;
        read_columns(&trial, line, end);
        if (trial.known_count > best->known_count)
            *best = trial;
    }
}

static bool has(const sacct_header *self, sacct_field field)
{
    return self->column_of[field] != NONE;
}

static bool is_from_sacct(const sacct_header_candidate *self)
{
    const sacct_header *header = &self->header;
    if (self->known_count < 2)
        return false;
    if (has(header, SACCT_ALLOC_TRES) || has(header, SACCT_REQ_TRES) ||
        has(header, SACCT_ALLOC_GRES) || has(header, SACCT_REQ_GRES))
        return true;
    return has(header, SACCT_JOB_ID) && !self->has_foreign_column &&
           (header->delimiter[0] == '|' || has(header, SACCT_NODES) || has(header, SACCT_CPUS));
}

bool sacct_header_parse(sacct_header *self, const char *line, size_t length)
{
    sacct_header_candidate best = {0};
    find_best_candidate(&best, line, line + length);
    if (!is_from_sacct(&best))
        return false;
    *self = best.header;
    self->may_quote = strchr(",;\t", self->delimiter[0]) || memchr(line, '"', length);
    return true;
}

static bool starts_with_any(const char *value, size_t length, const char *const *words, int count)
{
    for (int i = 0; i < count; i++)
        if (length >= strlen(words[i]) && has_prefix_any_case(value, words[i]))
            return true;
    return false;
}

static bool is_placeholder(const char *value, size_t length)
{
    static const char *const words[] = {"None", "Unknown", "UNLIMITED", "Partition_", "INVALID"};
    return starts_with_any(value, length, words, COUNT_OF(words));
}

static size_t count_digits(const char *value, size_t length)
{
    size_t count = 0;
    for (size_t i = 0; i < length; i++)
        count += ascii_is_digit(value[i]);
    return count;
}

/* "12", "12_3", "12_[1-9%2]", "12+1", or any of them before a step, as in "12.batch". A
 * spreadsheet's "1.2E+07" is no step of job 1. */
static bool is_job_id(const char *value, size_t length)
{
    if (length == 0 || length > MAX_JOB_ID_LENGTH || !ascii_is_digit(value[0]))
        return false;
    size_t i = 0;
    while (i < length && strchr("0123456789_+", value[i]))
        i++;
    if (i < length && value[i] == '[')
        return true;
    return i == length ||
           (value[i] == '.' && !memmem(value, length, "E+", 2) && !memmem(value, length, "e+", 2));
}

bool sacct_form_admits(sacct_form form, const char *value, size_t length)
{
    if (form == FORM_FREE_TEXT || length == 0)
        return form != FORM_JOB_ID && form != FORM_STATE;
    if (memchr(value, '\n', length))
        return false;
    bool has_equals = memchr(value, '=', length) != NULL;
    switch (form) {
    case FORM_JOB_ID:
        return is_job_id(value, length);
    case FORM_STATE:
        return starts_with_any(value, length, states, COUNT_OF(states));
    case FORM_TIME:
        return (count_digits(value, length) > 0 && !has_equals) || is_placeholder(value, length);
    case FORM_NUMBER:
        return ascii_is_digit(value[0]) || is_placeholder(value, length);
    case FORM_TRES:
        return has_equals;
    default:
        return form != FORM_EMPTY;
    }
}
