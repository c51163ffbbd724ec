/* The ending of a noun that follows a count. */
#ifndef METE_BASE_PLURAL_H
#define METE_BASE_PLURAL_H

#include <stdint.h>

/* As in `printf("%d job%s", count, plural(count))`. */
static inline const char *plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

#endif
