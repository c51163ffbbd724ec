#include "engines/slurm/listings/marks.h"

#include <string.h>

#include "base/array.h"
#include "base/match.h"
#include "engines/slurm/listings/records.h"

static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789[],-_.";

bool slurm_is_plain(const char *string)
{
    return string[strspn(string, plain)] == '\0';
}

/* What follows `prefix`, or NULL. */
static const char *after(const char *string, const char *prefix)
{
    return has_prefix(string, prefix) ? string + strlen(prefix) : NULL;
}

static bool is_undo(const char *at)
{
    static const char *const keys[] = {
        ";NumNodes=", ";ReqNodeList=", ";ExcNodeList=", ";NumTasks=", ";NumCPUs="};
    while (*at) {
        const char *value = NULL;
        for (int i = 0; i < COUNT_OF(keys) && !value; i++)
            value = after(at, keys[i]);
        if (!value)
            return false;
        at = value + strspn(value, plain);
    }
    return true;
}

static slurm_mark_kind kind_of(const char *admin_comment)
{
    if (!has_prefix(admin_comment, SLURM_MARK_WAITING))
        return MARK_NONE;
    if (has_prefix(admin_comment, SLURM_MARK_PINNED))
        return MARK_PINNED;
    if (has_prefix(admin_comment, SLURM_MARK_REQUEUE))
        return MARK_REQUEUE;
    return has_prefix(admin_comment, SLURM_MARK_LEFT) ? MARK_LEFT : MARK_WAITING;
}

slurm_mark slurm_mark_read(const char *admin_comment)
{
    slurm_mark mark = {kind_of(admin_comment), .undo = ""};
    const char *at = mark.kind >= MARK_WAITING ? strchr(admin_comment, ';') : NULL;
    for (; at; at = strchr(at + 1, ';')) {
        const char *begin = after(at, SLURM_NOTE_BEGIN);
        const char *grace_ends = after(at, SLURM_NOTE_GRACE);
        if (begin)
            mark.begin = slurm_time(begin);
        else if (grace_ends)
            mark.grace_ends = slurm_time(grace_ends);
        else if (has_prefix(at, SLURM_NOTE_REQUEUE))
            mark.requeue = true;
        else if (has_prefix(at, SLURM_NOTE_TASKS))
            mark.keeps_tasks = true;
        else if (mark.kind >= MARK_PINNED)
            break;
    }
    if (at && is_undo(at))
        mark.undo = at;
    return mark;
}

const char *slurm_mark_original(slurm_mark self, const char *key, const char *present,
                                name_table *strings)
{
    for (const char *at = self.undo; *at; at += strcspn(at, ";")) {
        const char *rest = after(++at, key);
        if (rest && *rest == '=')
            return slurm_keep(strings, rest + 1, strcspn(rest + 1, ";"));
    }
    return present;
}
