/* The routes about drains. */
#include <string.h>

#include "base/notation/hostlist.h"
#include "daemon/api/state.h"
#include "daemon/runs/gpu_watch.h"
#include "daemon/site/drains.h"
#include "daemon/sync/sync.h"
#include "formats/io/json_values.h"

enum { MAX_REASON_BYTES = 256, MAX_DRAINS = 1000 };

static json_t *drain_document(const server *self, const drain *which)
{
    return json_pack(
        "{ss so so so sb so sb si}", "node", names_get(&self->site->node_names, which->node), "gpu",
        which->gpu == NONE ? json_null() : json_integer(which->gpu), "from",
        which->from ? json_of_seconds(which->from) : json_null(), "until",
        json_of_seconds(which->until), "evict", which->evict, "reason", json_of_text(which->reason),
        "begun", drain_has_begun(self, which), "runs", drain_count_runs(self, which));
}

json_t *drains_document(const server *self, node_id where)
{
    json_t *list = json_array();
    ARRAY_EACH (each, drains_all(self))
        if (where == NONE || each->node == where)
            json_array_append_new(list, drain_document(self, each));
    return list;
}

void api_drains(http_request *request, void *context)
{
    http_reply_json(request, STATUS_OK, drains_document(server_wake(context), NONE));
}

typedef struct {
    const server *daemon;
    int_array chosen;
    drain terms; /* but for the node */
} drain_request;

static bool choose_node(void *context, const char *host, error *err)
{
    drain_request *order = context;
    node_id found = names_find(&order->daemon->site->node_names, host);
    if (found == NONE)
        return error_set(err, "there is no node \"%.80s\"; %s", host,
                         host[strspn(host, "0123456789")] ? "`mete nodes` lists them"
                                                          : "put --gpu before a GPU's number");
    ARRAY_PUSH(&order->chosen, found);
    return true;
}

/* Leaves the result alone if the key is absent. */
static bool read_number(const json_t *body, const attribute *row, int64_t *result, error *err)
{
    const json_t *value = json_object_get(body, row->key);
    if (value && !attribute_check_json(row, value, err))
        return error_locate(err, (place){.field = row->key});
    *result = value ? attribute_from_json(row, value).number : *result;
    return true;
}

static bool read_period(const json_t *body, drain_request *order, error *err)
{
    const steady_clock *clock = &order->daemon->clock;
    instant at = UNSTATED;
    duration length = FOREVER;
    if (!read_number(body, &(attribute){"at", TYPE_TIME, .blank = UNSTATED}, &at, err) ||
        !read_number(body, &(attribute){"for", TYPE_DURATION, .blank = FOREVER, .low = 1}, &length,
                     err))
        return false;
    instant from = at == UNSTATED ? clock->now : clock_from_wall(clock, at);
    order->terms.from = from > clock->now ? from : 0;
    order->terms.until = instant_after(from, length);
    return order->terms.until > clock->now ||
           error_set(err, "the drain would be over already; give a later time");
}

static bool read_target(const json_t *body, drain_request *order, error *err)
{
    const cluster *site = order->daemon->site;
    const char *hosts = json_string_value(json_object_get(body, "nodes"));
    for (node_id id = 0; !hosts && id < site->nodes.count; id++)
        ARRAY_PUSH(&order->chosen, id);
    int64_t gpu = NONE;
    if ((hosts && !hostlist_each(hosts, choose_node, order, err)) ||
        !read_number(body, &(attribute){"gpu", TYPE_COUNT, .high = MAX_GPUS}, &gpu, err))
        return false;
    order->terms.gpu = (int)gpu;
    ARRAY_EACH (id, &order->chosen)
        if (gpu != NONE && gpu_number(site, *id, order->terms.gpu) == NONE)
            return error_set(err, "%s has no GPU %d; `mete nodes` lists them",
                             names_get(&site->node_names, *id), order->terms.gpu);
    return true;
}

static bool read_drain(json_t *body, drain_request *order, error *err)
{
    const char *word = NULL;
    json_t *number = NULL;
    int evict = false;
    json_error_t fault;
    if (json_unpack_ex(body, &fault, 0, "{s?s s?s s?b s?o s?o s?o !}", "nodes", &word, "reason",
                       &word, "evict", &evict, "gpu", &number, "at", &number, "for", &number) != 0)
        return error_set(err,
                         "%s; give \"nodes\" as a host list, \"evict\" as true or false, "
                         "\"reason\" as a string, and \"gpu\", \"at\" and \"for\" as numbers",
                         fault.text);
    const char *reason = field_text(body, "reason");
    if (strlen(reason) > MAX_REASON_BYTES)
        return error_set(err, "reason: it is too long; keep to %d bytes", MAX_REASON_BYTES);
    if (drains_all(order->daemon)->count >= MAX_DRAINS)
        return error_set(err, "there are %d drains already; end some with `mete resume`",
                         MAX_DRAINS);
    order->terms.evict = evict;
    if (*reason) {
        order->terms.reason = memory_copy_string(reason);
        text_make_printable(order->terms.reason);
    }
    return read_target(body, order, err) && read_period(body, order, err);
}

static bool read_resume(json_t *body, drain_request *order, error *err)
{
    const char *hosts = NULL;
    json_t *gpu = NULL;
    json_error_t fault;
    if (json_unpack_ex(body, &fault, 0, "{s?s s?o !}", "nodes", &hosts, "gpu", &gpu) != 0)
        return error_set(err, "%s; give \"nodes\" as a host list, and \"gpu\" as a number",
                         fault.text);
    return read_target(body, order, err);
}

/* The answer has the drains that were added; or after a resume, those that are left. */
static json_t *carry_out(server *self, drain_request *order, bool draining)
{
    json_t *names = json_array();
    json_t *drains = json_array();
    ARRAY_EACH (id, &order->chosen) {
        order->terms.node = *id;
        json_array_append_new(names, json_string(names_get(&self->site->node_names, *id)));
        if (draining) {
            drains_add(self, &order->terms);
            json_array_append_new(drains, drain_document(self, &order->terms));
        } else {
            drains_resume(self, *id, order->terms.gpu);
            json_t *left = drains_document(self, *id);
            json_array_extend(drains, left);
            json_decref(left);
        }
    }
    return json_pack("{so so}", "nodes", names, "drains", drains);
}

static void change_nodes(http_request *request, server *self, bool draining)
{
    if (sync_redirect(self, request, draining ? "drain" : "resume") ||
        !api_require_administrator(self, request, draining ? "drain nodes" : "resume nodes"))
        return;
    drain_request order = {.daemon = self};
    error err;
    json_t *body = http_body_json(request, &err);
    if (body && (draining ? read_drain : read_resume)(body, &order, &err))
        api_reply_when_durable(self, request, carry_out(self, &order, draining), 0);
    else
        http_reply_error(request, STATUS_BAD_REQUEST, "%s", err.message);
    free(order.terms.reason);
    ARRAY_FREE(&order.chosen);
    json_decref(body);
}

void api_drain(http_request *request, void *context)
{
    change_nodes(request, server_wake(context), true);
}

void api_resume(http_request *request, void *context)
{
    change_nodes(request, server_wake(context), false);
}
