/* uthash, made to run out of memory in the same way as everything else. */
#ifndef METE_BASE_HASH_H
#define METE_BASE_HASH_H

#include "base/memory.h"

#define uthash_fatal(message) memory_exhausted()
#include <uthash.h>

#endif
