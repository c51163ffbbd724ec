/* Whether one string starts with another. */
#ifndef METE_BASE_PREFIX_H
#define METE_BASE_PREFIX_H

#include <stdbool.h>
#include <string.h>

static inline bool has_prefix(const char *string, const char *prefix)
{
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

#endif
