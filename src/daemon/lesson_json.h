/* What a lesson has seen, as JSON, for the journal and the store. */
#ifndef METE_DAEMON_LESSON_JSON_H
#define METE_DAEMON_LESSON_JSON_H

#include <jansson.h>

#include "methods/lesson.h"

json_t *lesson_to_json(const lesson *learned);

/* Leaves out any entry that makes no sense. The caller frees the result, which is not revised. */
lesson lesson_from_json(const json_t *object);

#endif
