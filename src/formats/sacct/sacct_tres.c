/* Slurm's lists of resources, in their present and their older spelling. */
#include "formats/sacct/sacct_tres.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/arithmetic.h"
#include "base/match.h"
#include "base/notation/quantity.h"

enum { MAX_COUNT = 100000000, MAX_ENTRY_LENGTH = 255 };

/* Some releases print a resource's number, its letters read as bytes, in place of "gpu". */
static const char GPU_AS_NUMBER[] = "7696487";

/* What follows `prefix`, in any letter case, or NULL if the string starts otherwise. */
static const char *after_prefix(const char *string, const char *prefix)
{
    return has_prefix_any_case(string, prefix) ? string + strlen(prefix) : NULL;
}

bool sacct_count_parse(const char *string, int *count, error *err)
{
    char digits[32] = "";
    size_t length = strlen(string);
    int suffix = length > 0 ? toupper((unsigned char)string[length - 1]) : 0;
    double scale = suffix == 'K' ? 1024 : suffix == 'M' ? 1024 * 1024 : 1;
    if (length < sizeof digits)
        memcpy(digits, string, length - (scale > 1));
    double value;
    if (!number_parse(digits, &value, err) || value < 0 || value * scale > MAX_COUNT ||
        (scale == 1 && value != floor(value)))
        return error_set(err, "\"%.60s\" is not a count; write a whole number from 0 to %d", string,
                         MAX_COUNT);
    *count = (int)lround(value * scale);
    return true;
}

int sacct_tres_gpus(const sacct_tres *self)
{
    return max_int(self->untyped_gpus, self->typed_gpus);
}

/* `type` is "" for GPUs of no stated type. */
static bool add_gpus(sacct_tres *self, const char *type, int64_t count, error *err)
{
    int *total = *type ? &self->typed_gpus : &self->untyped_gpus;
    if (*total + count > MAX_COUNT)
        return error_set(err, "a job can have at most %d GPUs; correct the count", MAX_COUNT);
    *total += (int)count;
    if (!*type || count == 0)
        return true;
    size_t used = strlen(self->gpu_type);
    size_t room = sizeof self->gpu_type - used;
    if ((size_t)snprintf(self->gpu_type + used, room, "%s%s", used ? "|" : "", type) >= room)
        return error_set(err, "a job's GPU types can take at most %zu characters; shorten them",
                         sizeof self->gpu_type - 1);
    return true;
}

bool sacct_tres_add(sacct_tres *self, const char *key, const char *amount, error *err)
{
    self->stated = true;
    if (strcasecmp(key, "cpu") == 0)
        return sacct_count_parse(amount, &self->cpus, err);
    if (strcasecmp(key, "node") == 0)
        return sacct_count_parse(amount, &self->nodes, err);
    if (strcasecmp(key, "mem") == 0)
        return memory_size_parse(amount, 1, &self->memory_mib, err);
    /* Only a whole match: gres/gpumem and gres/gpuutil are measurements, not counts. */
    const char *type = strcasecmp(key, "gres/gpu") == 0 ? "" : after_prefix(key, "gres/gpu:");
    int count = 0;
    return !type || (sacct_count_parse(amount, &count, err) && add_gpus(self, type, count, err));
}

/* Copies the entry at `*list` and moves past it. It is "" at the end of the list. */
static bool next_entry(const char **list, char entry[static MAX_ENTRY_LENGTH + 1], error *err)
{
    *list += strspn(*list, ", ");
    size_t length = strcspn(*list, ", ");
    size_t kept = length < MAX_ENTRY_LENGTH ? length : MAX_ENTRY_LENGTH;
    memcpy(entry, *list, kept);
    entry[kept] = '\0';
    *list += length;
    return length <= MAX_ENTRY_LENGTH ||
           error_set(err, "\"%.40s...\" is longer than %d characters; shorten it", entry,
                     MAX_ENTRY_LENGTH);
}

bool sacct_tres_parse(sacct_tres *self, const char *list, error *err)
{
    char entry[MAX_ENTRY_LENGTH + 1];
    while (next_entry(&list, entry, err)) {
        if (!*entry)
            return true;
        char *equals = strchr(entry, '=');
        if (!equals)
            return error_set(err, "\"%.60s\" has no amount; write a list such as cpu=8,gres/gpu=2",
                             entry);
        *equals = '\0';
        if (!sacct_tres_add(self, entry, equals + 1, err))
            return error_locate(err, (place){.field = entry});
    }
    return false;
}

/* `details` is what follows "gpu": nothing, ":4", ":v100" or ":v100:4". */
static bool add_gres(sacct_tres *self, char *details, int times, error *err)
{
    int count = 1;
    char *last = strrchr(details, ':');
    if (last && last[1 + strspn(last + 1, "0123456789")] == '\0') {
        if (!sacct_count_parse(last + 1, &count, err))
            return false;
        *last = '\0';
    }
    if (times == 0)
        return error_set(err, "the GPUs are counted for each node, socket or task, and their total "
                              "is unknown; add AllocGRES to sacct's --format");
    /* Unlike in a TRES list, an untyped entry does not include the typed ones. */
    return add_gpus(self, "", (int64_t)count * times, err) &&
           (!*details || add_gpus(self, details + 1, (int64_t)count * times, err));
}

bool sacct_tres_parse_gres(sacct_tres *self, const char *list, int nodes, error *err)
{
    char entry[MAX_ENTRY_LENGTH + 1];
    int times = 1; /* a scope such as PER_NODE: holds for the entries after it too */
    while (next_entry(&list, entry, err)) {
        if (!*entry)
            return true;
        char *name = entry;
        if (after_prefix(entry, "PER_") && strchr(entry, ':')) {
            times = after_prefix(entry, "PER_NODE:") ? nodes : !!after_prefix(entry, "PER_JOB:");
            name = strchr(entry, ':') + 1;
        }
        char *details = name + strcspn(name, ":");
        bool is_gpu =
            after_prefix(name, "gpu") == details || after_prefix(name, GPU_AS_NUMBER) == details;
        if (is_gpu && !add_gres(self, details, times, err))
            return false;
    }
    return false;
}
