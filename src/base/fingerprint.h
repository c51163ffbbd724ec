/* A 64-bit digest, for noticing that something has changed. It is no defence against forgery. */
#ifndef METE_BASE_FINGERPRINT_H
#define METE_BASE_FINGERPRINT_H

#include <stdint.h>

#define FINGERPRINT_START UINT64_C(0xcbf29ce484222325)

static inline uint64_t fingerprint_number(uint64_t sum, int64_t number)
{
    sum = (sum ^ (uint64_t)number) * UINT64_C(0x9e3779b97f4a7c15);
    return sum ^ sum >> 32;
}

static inline uint64_t fingerprint_text(uint64_t sum, const char *string)
{
    while (*string)
        sum = fingerprint_number(sum, *string++);
    return fingerprint_number(sum, 0);
}

#endif
