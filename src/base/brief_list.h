/* A list for a message, which names the first few things and counts the rest: "a, b and 90 more".
 * A zeroed one is empty and ready. */
#ifndef METE_BASE_BRIEF_LIST_H
#define METE_BASE_BRIEF_LIST_H

#include "base/text.h"

typedef struct {
    text words;
    int count; /* of all that were added */
} brief_list;

void brief_list_add(brief_list *self, const char *name);

/* Call it once, after the last name. The result is valid until the list is freed. */
const char *brief_list_finish(brief_list *self);

void brief_list_free(brief_list *self);

#endif
