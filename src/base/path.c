#include "base/path.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text.h"

enum { MAX_LINKS = 40 };

const char *path_last_part(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *path_beside(const char *path, const char *name)
{
    text joined = {0};
    if (name[0] != '/')
        text_append_bytes(&joined, path, (size_t)(path_last_part(path) - path));
    text_append(&joined, joined.length == 0 && strcmp(name, "-") == 0 ? "./-" : name);
    return text_take(&joined);
}

char *path_follow_links(const char *path)
{
    char *reached = memory_copy_string(path);
    for (int hops = 0; hops < MAX_LINKS; hops++) {
        char content[PATH_MAX];
        ssize_t length = readlink(reached, content, sizeof content - 1);
        if (length < 0)
            break;
        content[length] = '\0';
        char *next = path_beside(reached, content);
        free(reached);
        reached = next;
    }
    return reached;
}

bool path_is_at_or_below(const char *path, const char *top)
{
    size_t length = strlen(top);
    return strncmp(path, top, length) == 0 && (!path[length] || path[length] == '/');
}

int path_depth(const char *path)
{
    int depth = 1;
    for (; *path; path++)
        depth += *path == '/';
    return depth;
}
