#include "engines/slurm/listings/dependency.h"

#include <limits.h>
#include <string.h>

#include "base/ascii.h"
#include "engines/slurm/listings/records.h"

static const char *const kinds[SLURM_AFTER_OTHER] = {"after",      "afterany",  "afterok",
                                                     "afternotok", "aftercorr", "singleton"};

const char *slurm_condition_name(slurm_condition_kind kind)
{
    return kinds[kind];
}

static slurm_condition_kind take_kind(const char **at)
{
    size_t length = ascii_count_letters(*at);
    slurm_condition_kind kind = 0;
    while (kind < SLURM_AFTER_OTHER &&
           (strlen(kinds[kind]) != length || strncmp(*at, kinds[kind], length) != 0))
        kind++;
    *at += length;
    return kind;
}

/* The number after `sign`, if that comes next. */
static int64_t take_number(const char **at, char sign, int64_t most, int64_t otherwise)
{
    if (!ascii_take(at, sign))
        return otherwise;
    int64_t number = slurm_number(*at, most, otherwise);
    *at += ascii_count_digits(*at);
    ascii_take(at, '*');
    return number;
}

bool slurm_dependency_next(const char **at, slurm_condition *condition)
{
    if (!**at)
        return false;
    condition->kind = take_kind(at);
    condition->job = take_number(at, ':', UINT32_MAX, 0);
    condition->index = (int)take_number(at, '_', INT_MAX, NONE);
    condition->minutes = (int)take_number(at, '+', INT_MAX, 0);
    condition->failed = strncmp(*at, "(failed)", strlen("(failed)")) == 0;
    if (!strchr("(,?", **at))
        condition->kind = SLURM_AFTER_OTHER;
    *at += strcspn(*at, ",?");
    *at += **at != '\0';
    return true;
}

bool slurm_dependency_is_any(const char *dependency)
{
    return strchr(dependency, '?') != NULL;
}

bool slurm_dependency_has_failed(const char *dependency)
{
    int conditions = 0;
    int failed = 0;
    const char *at = dependency;
    for (slurm_condition each; slurm_dependency_next(&at, &each); conditions++)
        failed += each.failed;
    return failed > 0 && (failed == conditions || !slurm_dependency_is_any(dependency));
}
