#include "formats/planning/horizon_files.h"

#include <string.h>

#include "base/arithmetic.h"
#include "formats/spec/spec_text.h"
#include "formats/workload/workload_cells.h"
#include "formats/yaml/yaml_fields.h"
#include "model/workload.h"

#define LIST_EXAMPLE "each entry after a dash, as in \"- name: chat\""
#define DEFAULT_DISCOUNT 0.98
#define MAX_FACTOR 1e6

typedef struct {
    horizon *problem;
    int *holders; /* by GPU: the owner that is running on it, or NONE */
} horizon_reader;

/* A priority or a penalty. */
static bool read_factor(const yaml_value *value, double *result, error *err)
{
    if (!yaml_as_number(value, result, err))
        return false;
    return !value || (*result >= 0 && *result <= MAX_FACTOR) ||
           error_at(err, value->where, "%.60s is out of range; write a number from 0 to %.0f",
                    value->scalar, MAX_FACTOR);
}

static bool read_name(horizon_reader *self, const yaml_value *map, error *err)
{
    const yaml_value *value = yaml_find(map, "name");
    const char *name = "";
    if (!yaml_require(map, "name", "chat", err) || !yaml_as_text(value, &name, err))
        return false;
    if (name[0] == ' ' || name[strlen(name) - 1] == ' ' || strpbrk(name, "\t\r\n"))
        return error_at(err, value->where,
                        "\"%.60s\" has a tab, a line break or a space at one end; remove it", name);
    if (names_find(&self->problem->names, name) != NONE)
        return error_at(err, value->where,
                        "\"%.60s\" is used twice; give each job and service a name of its own",
                        name);
    names_add(&self->problem->names, name);
    return true;
}

/* For the owner that was named last. */
static bool read_running_on(horizon_reader *self, const yaml_value *list, int_array *gpus,
                            error *err)
{
    if (!list)
        return true;
    if (!yaml_expect(list, VALUE_LIST, "the GPUs' numbers, such as [0, 1]", err))
        return false;
    const name_table *names = &self->problem->names;
    int owner = names_count(names) - 1;
    ARRAY_EACH (item, &list->children) {
        int gpu = 0;
        if (!yaml_as_int(item, 0, self->problem->gpus - 1, &gpu, err))
            return false;
        if (self->holders[gpu] == owner)
            return error_at(err, item->where, "GPU %d is listed twice; list it once", gpu);
        if (self->holders[gpu] != NONE)
            return error_at(err, item->where,
                            "%.60s and %.60s are both running on GPU %d; give it to one of them",
                            names_get(names, self->holders[gpu]), names_get(names, owner), gpu);
        self->holders[gpu] = owner;
        ARRAY_PUSH(gpus, gpu);
    }
    return true;
}

static bool read_demand(const yaml_value *list, int steps, horizon_service *server, error *err)
{
    if (!yaml_expect(list, VALUE_LIST, "the GPUs wanted at each step, such as [1, 4, 2]", err))
        return false;
    if (list->children.count != steps)
        return error_at(err, list->where,
                        "the curve's length is %d, but steps is %d; give one value for each step",
                        list->children.count, steps);
    ARRAY_EACH (item, &list->children) {
        int gpus = 0;
        if (!yaml_as_int(item, 0, MAX_PLAN_GPUS, &gpus, err))
            return false;
        ARRAY_PUSH(&server->demand, gpus);
        server->peak = max_int(server->peak, gpus);
    }
    return true;
}

static bool read_service(void *context, const yaml_value *map, error *err)
{
    static const char *const keys[] = {"name",   "priority",   "max_swap",
                                       "demand", "running_on", NULL};
    horizon_reader *self = context;
    const yaml_value *running_on = yaml_find(map, "running_on");
    ARRAY_PUSH(&self->problem->services, (horizon_service){.priority = DEFAULT_PRIORITY,
                                                           .max_swap = 2 * MAX_PLAN_GPUS,
                                                           .running = running_on != NULL});
    horizon_service *server = ARRAY_LAST(&self->problem->services);
    if (!yaml_expect_keys(map, keys, err) || !read_name(self, map, err) ||
        !read_factor(yaml_find(map, "priority"), &server->priority, err) ||
        !yaml_as_int(yaml_find(map, "max_swap"), 0, MAX_PLAN_WORK, &server->max_swap, err) ||
        !yaml_require(map, "demand", "[1, 4, 2]", err) ||
        !read_demand(yaml_find(map, "demand"), self->problem->steps, server, err) ||
        !read_running_on(self, running_on, &server->running_on, err))
        return false;
    if (running_on && server->running_on.count - server->max_swap > server->peak)
        return error_at(err, running_on->where,
                        "a service on %d GPUs cannot come down to its peak of %d in one step; "
                        "raise max_swap or the demand",
                        server->running_on.count, server->peak);
    return true;
}

static bool read_widths(const yaml_value *value, horizon_job *task, error *err)
{
    const char *range = "";
    int least = 0;
    int most = 0;
    if (!yaml_as_text(value, &range, err))
        return false;
    if (range[strspn(range, "+0123456789.")] == '\0') {
        if (!yaml_as_int(value, 1, MAX_PROCESSORS, &least, err))
            return false;
        most = least;
    } else if (!gpu_range_parse(range, &least, &most, err)) {
        return error_locate(err, value->where);
    }
    if (task->running_on.count > 0)
        return true;
    task->narrowest = power_of_two_from(least);
    if (task->narrowest > most)
        return error_at(err, value->where,
                        "a job runs on a power of two of GPUs, and %.60s allows none; write, for "
                        "example, %d",
                        range, task->narrowest);
    task->widest = task->narrowest;
    while (2 * task->widest <= most)
        task->widest *= 2;
    return true;
}

/* The kind does not change a plan, but a misspelt one is worth knowing of. */
static bool check_kind(const yaml_value *value, error *err)
{
    const char *word = NULL;
    attribute_value kind;
    return yaml_as_text(value, &word, err) &&
           (!word || attribute_parse(&job_attributes[ATTRIBUTE_kind], word, &kind, err) ||
            error_locate(err, value->where));
}

static bool read_job(void *context, const yaml_value *map, error *err)
{
    static const char *const keys[] = {"name", "kind", "priority",   "arrival",
                                       "gpus", "work", "running_on", NULL};
    horizon_reader *self = context;
    ARRAY_PUSH(&self->problem->jobs, (horizon_job){.priority = DEFAULT_PRIORITY});
    horizon_job *task = ARRAY_LAST(&self->problem->jobs);
    const yaml_value *arrival = yaml_find(map, "arrival");
    const yaml_value *gpus = yaml_find(map, "gpus");
    if (!yaml_expect_keys(map, keys, err) || !read_name(self, map, err) ||
        !check_kind(yaml_find(map, "kind"), err) ||
        !read_factor(yaml_find(map, "priority"), &task->priority, err) ||
        !yaml_as_int(arrival, 0, MAX_PLAN_WORK, &task->arrival, err) ||
        !yaml_require(map, "work", "24", err) ||
        !yaml_as_int(yaml_find(map, "work"), 1, MAX_PLAN_WORK, &task->work, err) ||
        !read_running_on(self, yaml_find(map, "running_on"), &task->running_on, err))
        return false;
    if (task->running_on.count == 0)
        return yaml_require(map, "gpus", "2-8", err) && read_widths(gpus, task, err);
    task->narrowest = task->widest = task->running_on.count;
    if (task->arrival > 0)
        return error_at(err, arrival->where,
                        "a job that is running cannot arrive at step %d; remove arrival or "
                        "running_on",
                        task->arrival);
    return !gpus || read_widths(gpus, task, err);
}

static bool read_discount(const yaml_value *value, double *discount, error *err)
{
    if (!yaml_as_number(value, discount, err))
        return false;
    return !value || (*discount > 0 && *discount <= 1) ||
           error_at(err, value->where,
                    "%.60s is out of range; write a number above 0 and at most 1, such as 0.98",
                    value->scalar);
}

/* Creates the problem, from the keys that say how large it is. */
static bool read_frame(horizon_reader *self, const yaml_value *root, error *err)
{
    int gpus = 0;
    int steps = 0;
    double discount = DEFAULT_DISCOUNT;
    if (!yaml_require(root, "gpus", "16", err) || !yaml_require(root, "steps", "24", err) ||
        !yaml_as_int(yaml_find(root, "gpus"), 1, MAX_PLAN_GPUS, &gpus, err) ||
        !yaml_as_int(yaml_find(root, "steps"), 1, MAX_PLAN_STEPS, &steps, err) ||
        !read_discount(yaml_find(root, "discount"), &discount, err))
        return false;
    if ((int64_t)gpus * steps > MAX_PLAN_CELLS) {
        error_at(err, yaml_find(root, "steps")->where,
                 "%d GPUs can be planned for at most %d steps; take fewer and longer ones", gpus,
                 MAX_PLAN_CELLS / gpus);
        return false;
    }
    self->problem = horizon_create(gpus, steps, discount);
    self->problem->shortfall_penalty = DEFAULT_SHORTFALL_PENALTY;
    self->holders = memory_zeroed((size_t)gpus, sizeof *self->holders);
    for (int gpu = 0; gpu < gpus; gpu++)
        self->holders[gpu] = NONE;
    return true;
}

static bool read_root(horizon_reader *self, const yaml_value *root, error *err)
{
    static const char *const keys[] = {"gpus",     "steps", "step", "discount", "shortfall_penalty",
                                       "services", "jobs",  NULL};
    /* To YAML, a table saved as CSV is one long scalar. */
    if (root->kind == VALUE_SCALAR)
        return error_at(err, root->where,
                        "a problem is YAML, not a table or plain text; write \"gpus: 16\", "
                        "\"steps: 24\" and a list of jobs, as in examples/plans. Give a sheet of "
                        "jobs as --workload FILE, with --gpus N");
    return yaml_expect_keys(root, keys, err) && read_frame(self, root, err) &&
           yaml_as_duration(yaml_find(root, "step"), SECOND, 365 * DAY, &self->problem->step,
                            err) &&
           read_factor(yaml_find(root, "shortfall_penalty"), &self->problem->shortfall_penalty,
                       err) &&
           yaml_each_child(yaml_find(root, "services"), VALUE_LIST, LIST_EXAMPLE, read_service,
                           self, err) &&
           yaml_each_child(yaml_find(root, "jobs"), VALUE_LIST, LIST_EXAMPLE, read_job, self, err);
}

horizon *horizon_yaml_read(input *source, error *err)
{
    horizon_reader self = {0};
    yaml_tree *tree = yaml_tree_read(source, err);
    if (!tree || !read_root(&self, yaml_tree_root(tree), err)) {
        horizon_destroy(self.problem);
        self.problem = NULL;
    }
    yaml_tree_destroy(tree);
    free(self.holders);
    return self.problem;
}
