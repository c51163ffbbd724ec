#include "daemon/lessons.h"

#include <math.h>

#include "daemon/lesson_json.h"
#include "daemon/run_places.h"
#include "daemon/turn.h"

/* Types go by name, since their numbers change with the configuration. The caller frees it. */
static char *fact_name(const server *self, const char *class_name, name_id gpu_type)
{
    text name = {0};
    text_printf(&name, "speedup:%s:%s", names_get(&self->site->gpu_types, gpu_type), class_name);
    return text_take(&name);
}

static bool load(server *self, const char *class_name, name_id gpu_type, lesson *learned)
{
    char *name = fact_name(self, class_name, gpu_type);
    char *value = NULL;
    error err;
    if (!store_get_fact(self->records, name, &value, &err))
        server_log(self, "%s", err.message);
    json_t *object = value ? json_loads(value, 0, NULL) : NULL;
    bool known = object != NULL;
    *learned = lesson_from_json(object);
    json_decref(object);
    free(value);
    free(name);
    return known;
}

int lessons_class(server *self, const char *class_name)
{
    int class = names_find(&self->classes, class_name);
    if (class != NONE)
        return class;
    class = names_add(&self->classes, class_name);
    for (name_id type = NONE; type < names_count(&self->site->gpu_types); type++) {
        lesson learned;
        event recalled = {EVENT_RECALLED, .subject = {class, type}, .learned = &learned};
        if (load(self, class_name, type, &learned))
            turn_tell_core(self, &recalled, NULL);
        lesson_free(&learned);
    }
    return class;
}

static name_id type_of(const server *self, const json_t *parts)
{
    placement where = parts_placement(self->site, parts);
    name_id type = cluster_first_gpu_type(self->site, &where);
    ARRAY_FREE(&where);
    return type;
}

void lessons_save(server *self, const live_run *run)
{
    const submission *asked = &run->job->batch->asked;
    if (!asked->elastic || !self->scheduler)
        return;
    lesson_subject subject = {lessons_class(self, asked->class), type_of(self, run->parts)};
    const lesson *learned = core_lesson(journal_core(self->scheduler), subject);
    if (!learned)
        return;
    json_t *object = lesson_to_json(learned);
    char *value = json_dumps(object, JSON_COMPACT);
    char *name = fact_name(self, asked->class, subject.gpu_type);
    store_put_fact(self->records, name, value);
    turn_commit_now(self);
    free(name);
    free(value);
    json_decref(object);
}

bool lessons_estimate(server *self, const char *class_name, const json_t *parts,
                      speedup_estimate *found)
{
    lesson learned;
    load(self, class_name, type_of(self, parts), &learned);
    lesson_revise(&learned);
    *found = learned.estimate;
    lesson_free(&learned);
    return isfinite(found->standard_error);
}
