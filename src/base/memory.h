/* Allocation that cannot fail: running out of memory ends the process, here and nowhere else. */
#ifndef METE_BASE_MEMORY_H
#define METE_BASE_MEMORY_H

#include <stddef.h>
#include <stdlib.h>

/* `count` zeroed items of `size` bytes. Never NULL, even for no items. Release with free(). */
void *memory_zeroed(size_t count, size_t size);

/* Like realloc, for `count` items of `size` bytes. */
void *memory_resize(void *items, size_t count, size_t size);

/* A copy of `count` items of `size` bytes. `items` may be NULL when there are none. */
void *memory_copy(const void *items, size_t count, size_t size);

/* A terminated copy of `length` characters. */
char *memory_copy_text(const char *characters, size_t length);

/* A copy of a terminated string; NULL for NULL. */
char *memory_copy_string(const char *string);

/* Says that memory ran out, and exits with status 2. */
_Noreturn void memory_exhausted(void);

#endif
