/* Numbers, sizes and yes-or-no answers as people write them. None depends on the locale. */
#ifndef METE_BASE_NOTATION_QUANTITY_H
#define METE_BASE_NOTATION_QUANTITY_H

#include <stdint.h>

#include "base/error.h"

/* Reads a whole number from `low` to `high`. "4.0" is 4. */
bool integer_parse(const char *string, int64_t low, int64_t high, int64_t *result, error *err);

/* Reads a finite decimal number with a point. */
bool number_parse(const char *string, double *result, error *err);

/* Reads the unsigned, finite number that `string` starts with. Returns its end, or NULL. */
const char *number_scan(const char *string, double *result);

/* The MiB in one K, GB, TiB or the like, or 0 for another word. All are powers of 1024. */
double memory_unit_mib(const char *unit);

/* Reads a size such as 960G, 1.5TiB or 4096 into MiB, rounding up. A bare number counts
 * `bare_mib` MiB. */
bool memory_size_parse(const char *string, double bare_mib, int64_t *mib, error *err);

/* Rounds up a size of at least 0, or fails if it is beyond any machine. */
bool memory_size_from(double exact_mib, int64_t *mib, error *err);

/* Reads true, false, yes, no, 1 or 0, in any letter case. */
bool boolean_parse(const char *string, bool *result, error *err);

typedef struct {
    char string[48];
} number_label;

/* With thousands separators, for people: "2,115,004.6". */
number_label number_grouped(double value, int decimals);

/* The same with up to two decimals, as it needs: "1,024", "2.5", "0.33". */
number_label number_trimmed(double value);

/* With a short noun that takes an s: "1 job", "48,930 jobs". */
number_label number_counted(int64_t count, const char *noun);

#endif
