/* The times that options name. What one means depends on the log, so they are kept as words until
 * that has been read. */
#ifndef METE_CLI_OFFLINE_PERIOD_FLAGS_H
#define METE_CLI_OFFLINE_PERIOD_FLAGS_H

#include "base/error.h"
#include "base/notes.h"
#include "model/workload.h"

/* --from and --to, as typed. One that was not given is NULL. */
typedef struct {
    const char *from, *to;
} period_flags;

/* Reads the value of `flag` as a date. A log with no dates counts from 0, so there a length of time
 * will do too. `history` is NULL for a daemon's clock. With no word, `*when` is UNSTATED. */
bool period_flags_read_time(const char *flag, const char *word, const workload *history,
                            instant *when, error *err);

/* The same for both ends, which must be in order. */
bool period_flags_read(period_flags flags, const workload *history, instant *from, instant *to,
                       notes *remarks, error *err);

/* People end a quarter on 31 March, and mean to include it. Notes that such an `end` does not. */
void period_flags_note_last_day(const char *flag, instant end, notes *remarks);

#endif
