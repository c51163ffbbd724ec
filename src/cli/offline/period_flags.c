/* Reads the times that options name, on the clock of a log. */
#include "cli/offline/period_flags.h"

#include <string.h>

#include "base/notation/time_text.h"
#include "report/accounting/grouping.h"

bool period_flags_read_time(const char *flag, const char *word, const workload *history,
                            instant *when, error *err)
{
    *when = UNSTATED;
    if (!word || date_parse(word, when, err))
        return true;
    if (history && !history->dated) {
        if (duration_parse(word, SECOND, when, err) && *when != FOREVER)
            return true;
        error_set(err, "\"%.80s\" is no time in %s, which has no dates; write such as 7d or 604800",
                  word, history->source);
    }
    return error_locate(err, (place){.field = flag});
}

bool period_flags_read(period_flags flags, const workload *history, instant *from, instant *to,
                       notes *remarks, error *err)
{
    if (!period_flags_read_time("--from", flags.from, history, from, err) ||
        !period_flags_read_time("--to", flags.to, history, to, err))
        return false;
    if (flags.from && flags.to && *to <= *from)
        return error_set(err, "--to is not after --from; give a later date");
    if (!history || history->dated)
        period_flags_note_last_day("--to", *to, remarks);
    return true;
}

void period_flags_note_last_day(const char *flag, instant end, notes *remarks)
{
    if (end == UNSTATED || !strstr(date_label(end).string, " 00:00:00"))
        return;
    instant next_month = calendar_around(BY_MONTH, end).end;
    if (strncmp(date_label(end).string, date_label(next_month - SECOND).string,
                strlen("2024-03-31")) == 0)
        notes_add(remarks, "%.10s is left out; to include it, give %s %.10s",
                  date_label(end).string, flag, date_label(next_month).string);
}
