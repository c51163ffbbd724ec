#include "report/live/page_facts.h"

#include <math.h>

double fact_number(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

gpu_use gpu_use_of(const json_t *node, const json_t *gpu)
{
    if (!isnan(fact_number(gpu, "job")) || *field_text(gpu, "service"))
        return GPU_HELD;
    if (*field_text(gpu, "reason"))
        return GPU_UNAVAILABLE;
    if (json_array_size(json_object_get(gpu, "foreign")) > 0)
        return GPU_FOREIGN;
    return field_is(node, "state", "up") ? GPU_FREE : GPU_UNAVAILABLE;
}

const char *gpu_use_name(gpu_use use)
{
    static const char *const names[GPU_USES] = {"held", "foreign", "unavailable", "free"};
    return names[use];
}

double count_gpus(const json_t *nodes, gpu_use use)
{
    double count = 0;
    JSON_EACH (node, nodes)
        JSON_EACH (gpu, json_object_get(node, "gpus"))
            count += (gpu_use_of(node, gpu) == use) / fmax(fact_number(gpu, "ways"), 1);
    return count;
}

bool job_is_pending(const json_t *job)
{
    return field_is(job, "state", "pending");
}

bool job_holds_gpus(const json_t *job)
{
    return field_is(job, "state", "running") || field_is(job, "state", "stopping");
}

int count_jobs(const json_t *status, const char *state)
{
    return (int)json_integer_value(json_object_get(json_object_get(status, "jobs"), state));
}

int count_idle_jobs(const json_t *jobs)
{
    int count = 0;
    JSON_EACH (job, jobs)
        count += field_flag(job, "idle");
    return count;
}
