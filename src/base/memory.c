#include "base/memory.h"

#include <stdio.h>
#include <string.h>

void *memory_zeroed(size_t count, size_t size)
{
    void *items = calloc(count ? count : 1, size);
    if (!items)
        memory_exhausted();
    return items;
}

void *memory_resize(void *items, size_t count, size_t size)
{
    void *moved = reallocarray(items, count ? count : 1, size);
    if (!moved)
        memory_exhausted();
    return moved;
}

void *memory_copy(const void *items, size_t count, size_t size)
{
    void *copy = memory_resize(NULL, count, size);
    if (count)
        memcpy(copy, items, count * size);
    return copy;
}

char *memory_copy_text(const char *characters, size_t length)
{
    char *copy = memory_zeroed(length + 1, 1);
    if (length)
        memcpy(copy, characters, length);
    return copy;
}

void memory_exhausted(void)
{
    (void)fputs("mete: out of memory; use a smaller input, or a machine with more\n", stderr);
    _Exit(2);
}

char *memory_copy_string(const char *string)
{
    return string ? memory_copy_text(string, strlen(string)) : NULL;
}
