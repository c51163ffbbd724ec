/* The operating system's clocks, and small helpers for descriptors and signals. The core uses
 * none. */
#ifndef METE_BASE_SYSTEM_H
#define METE_BASE_SYSTEM_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/time.h>

#include "base/instant.h"

/* Since this machine booted, time asleep included. It never jumps. */
duration time_since_boot(void);

/* Unix time, which may jump. */
instant wall_time(void);

/* Seconds since some fixed time, for measuring how long something takes. */
double stopwatch(void);

/* A pointer to a duration as libevent takes it. It lasts until the end of the block. */
#define TIMEVAL_OF(length) (&(struct timeval){(length) / SECOND, (length) % SECOND * 1000})

/* What poll() takes in order to return by `deadline`, which is a time since boot or NEVER. */
int poll_timeout_until(duration deadline);

/* Names one boot of this machine. It is empty if the kernel does not say. */
typedef struct {
    char text[40];
} boot_id;

boot_id this_boot(void);

/* This machine's name, without its domain. */
typedef struct {
    char text[65];
} host_name;

host_name this_host(void);

/* Whether a shell would find a program of this bare name. */
bool is_on_path(const char *name);

/* Reads the start of a file under /proc into a terminated string. */
bool read_small_file(const char *path, char *buffer, size_t size);

/* Writes every byte, waiting if need be. On failure, errno says why. */
bool write_all(int descriptor, const void *bytes, size_t length);

/* Closes a descriptor unless it is NONE, and makes it NONE. */
void close_if_open(int *descriptor);

/* Gives every signal its default action, and blocks none: a child inherits its parent's. */
void reset_signals(void);

#endif
