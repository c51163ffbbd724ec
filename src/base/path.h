/* The paths of files. */
#ifndef METE_BASE_PATH_H
#define METE_BASE_PATH_H

#include <stdbool.h>
#include <sys/stat.h>

/* What follows the last slash, or all of a path that has none. */
const char *path_last_part(const char *path);

/* `name` as seen from the folder that holds `path`. The result, which the caller frees, is never
 * "-", since that would stand for standard input or output. */
char *path_beside(const char *path, const char *name);

/* Where a chain of symbolic links ends, whether or not a file is there. The caller frees it. */
char *path_follow_links(const char *path);

static inline bool same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* Whether a path, such as an account's, is `top` or lies below it; and how many names it has. */
bool path_is_at_or_below(const char *path, const char *top);
int path_depth(const char *path);

#endif
