#include "model/throughput.h"

#include <string.h>

void throughput_add(throughput_set *self, const char *name, int gpus, double sample)
{
    name_id id = names_add(&self->names, name);
    if (id == self->series.count)
        ARRAY_PUSH(&self->series, (throughput_series){0});
    throughput_series *points = &self->series.items[id];
    int at = 0;
    while (at < points->count && points->items[at].gpus < gpus)
        at++;
    if (at == points->count || points->items[at].gpus != gpus) {
        ARRAY_RESERVE(points, points->count + 1);
        memmove(&points->items[at + 1], &points->items[at],
                (size_t)(points->count++ - at) * sizeof *points->items);
        points->items[at] = (throughput_point){.gpus = gpus};
    }
    points->items[at].total += sample;
    points->items[at].samples++;
}

void throughput_free(throughput_set *self)
{
    ARRAY_EACH (points, &self->series)
        ARRAY_FREE(points);
    ARRAY_FREE(&self->series);
    names_free(&self->names);
}
