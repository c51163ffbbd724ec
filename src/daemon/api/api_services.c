/* The routes about services: what each needs and holds, where it answers, and changes to it. */
#include <math.h>
#include <string.h>

#include "base/arithmetic.h"
#include "daemon/api/service_why.h"
#include "daemon/api/state.h"
#include "daemon/runs/run_places.h"
#include "daemon/services/live_services.h"
#include "formats/io/json_values.h"

static const char *state_of(const replica *which)
{
    static const char *const names[] = {
        [REPLICA_WARMING] = "warming", [REPLICA_READY] = "ready", [REPLICA_UNREADY] = "unready"};
    return replica_is_leaving(which) ? "stopping" : names[which->readiness];
}

static json_t *replica_document(const replica *which, const service *terms)
{
    char *where = parts_text(which->run->parts);
    json_t *document = json_pack("{sI ss so so so sb}", "run", (json_int_t)which->run->id, "state",
                                 state_of(which), "started", json_of_seconds(which->run->start),
                                 "placement", json_of_text(where), "port",
                                 which->port ? json_integer(which->port) : json_null(), "outdated",
                                 replica_is_outdated(which, terms));
    free(where);
    return document;
}

static json_t *endpoints_of(const server *self, const service *terms)
{
    json_t *endpoints = json_array();
    ARRAY_EACH (each, replicas_all(self)) {
        const replica *which = *each;
        const char *host = field_text(json_array_get(which->run->parts, 0), "node");
        if (strcmp(which->service, terms->name) == 0 && replica_serves(which) && which->port)
            json_array_append_new(endpoints, json_sprintf("%s:%d", host, which->port));
    }
    return endpoints;
}

static void add_replicas(const server *self, const service *terms, json_t *document)
{
    json_t *replicas = json_array();
    int held = 0;
    int ready = 0;
    ARRAY_EACH (each, replicas_all(self)) {
        const replica *which = *each;
        if (strcmp(which->service, terms->name) != 0)
            continue;
        held += which->run->gpus;
        ready += replica_serves(which) ? which->run->gpus : 0;
        json_array_append_new(replicas, replica_document(which, terms));
    }
    json_object_update_new(document,
                           json_pack("{si si so so}", "held_gpus", held, "ready_gpus", ready,
                                     "endpoints", endpoints_of(self, terms), "replicas", replicas));
}

/* A fault may repeat the service's query, so only an administrator is shown it. */
static json_t *traffic_document(const live_traffic *traffic, caller reader)
{
    if (!traffic)
        return json_null();
    const traffic_status *status = live_traffic_status(traffic);
    bool stale = *status->fault.message;
    return json_pack("{so so sb so}", "rate", json_of_number(status->rate, 6), "read_at",
                     json_of_seconds(status->read_at), "stale", stale, "fault",
                     json_of_text(stale && reader.administrator ? status->fault.message : NULL));
}

static json_t *restart_document(const server *self, int index)
{
    int outdated = live_service_at(self, index)->outdated;
    return outdated == 0 ? json_null()
                         : json_pack("{si sb}", "outdated", outdated, "waiting",
                                     live_services_restart_waits(self, index));
}

/* A failure may name the service's command and paths, so only an administrator is shown it. */
static json_t *service_document(server *self, int index, caller reader)
{
    const service *terms = &self->site->services.items[index];
    const live_service *live = live_service_at(self, index);
    instant now = self->clock.now;
    const traffic_status *traffic =
        live->traffic ? live_traffic_status(live->traffic) : &(traffic_status){0};
    int curve = curve_value(&terms->demand, service_step_at(terms, now));
    int forecast = max_int(curve, traffic->held * terms->replica_gpus);
    int demand = max_int(curve, traffic->needed * terms->replica_gpus);
    int peak = max_int(service_peak_gpus(terms), traffic->claimed * terms->replica_gpus);
    bool corrected = now < live->correction.until;
    const char *payer = self->site->accounts.accounts.items[terms->account].path;
    int wanted = core_replicas_wanted(scheduler_core(self), index, now);
    json_t *document = json_pack(
        "{ss si so si si si si so si sI so so so}", "name", terms->name, "priority",
        terms->priority, "account", *payer ? json_of_text(payer) : json_null(), "replica_gpus",
        terms->replica_gpus, "peak_gpus", peak, "forecast_gpus", forecast, "demand_gpus",
        corrected ? live->correction.gpus : demand, "correction",
        corrected ? json_pack("{si so}", "gpus", live->correction.gpus, "until",
                              json_of_seconds(live->correction.until))
                  : json_null(),
        "wanted_gpus", wanted * terms->replica_gpus, "failures", (json_int_t)live->failures,
        "last_failure", json_of_text(reader.administrator ? live->last_failure : NULL), "traffic",
        traffic_document(live->traffic, reader), "restart", restart_document(self, index));
    add_replicas(self, terms, document);
    return document;
}

json_t *services_document(server *self, caller reader)
{
    json_t *all = json_array();
    for (int index = 0; index < self->site->services.count; index++)
        json_array_append_new(all, service_document(self, index, reader));
    return all;
}

void api_services(http_request *request, void *context)
{
    server *self = server_wake(context);
    http_reply_json(request, STATUS_OK, services_document(self, caller_of(self, request)));
}

/* The service that the path names; or NONE, after answering. */
static int find_named(const server *self, http_request *request)
{
    const char *name = http_parameter(request, "name");
    int index = cluster_find_service(self->site, name);
    if (index == NONE)
        http_reply_error(request, STATUS_NOT_FOUND,
                         "there is no service \"%.80s\"; `mete service` lists them", name);
    return index;
}

void api_service(http_request *request, void *context)
{
    server *self = server_wake(context);
    int index = find_named(self, request);
    if (index != NONE)
        http_reply_json(request, STATUS_OK,
                        service_document(self, index, caller_of(self, request)));
}

void api_service_why(http_request *request, void *context)
{
    server *self = server_wake(context);
    int index = find_named(self, request);
    if (index == NONE)
        return;
    json_t *now = service_document(self, index, (caller){0});
    http_reply_json(request, STATUS_OK,
                    service_why_document(self, index, (int)field_integer(now, "demand_gpus")));
    json_decref(now);
}

void api_endpoints(http_request *request, void *context)
{
    server *self = server_wake(context);
    int index = find_named(self, request);
    if (index == NONE)
        return;
    json_t *endpoints = endpoints_of(self, &self->site->services.items[index]);
    text lines = {0};
    JSON_EACH (each, endpoints)
        text_printf(&lines, "%s\n", json_string_value(each));
    http_reply_bytes(request, STATUS_OK, "text/plain; charset=utf-8", text_string(&lines),
                     lines.length);
    text_free(&lines);
    json_decref(endpoints);
}

/* This is the form that Prometheus's HTTP service discovery reads. */
void api_discovery(http_request *request, void *context)
{
    server *self = server_wake(context);
    json_t *groups = json_array();
    ARRAY_EACH (each, &self->site->services)
        json_array_append_new(groups, json_pack("{so s{ss}}", "targets", endpoints_of(self, each),
                                                "labels", "service", each->name));
    http_reply_json(request, STATUS_OK, groups);
}

static void reply_when_durable(server *self, http_request *request, int index)
{
    api_reply_when_durable(self, request, service_document(self, index, caller_of(self, request)),
                           0);
}

static bool read_correction(const server *self, json_t *body, demand_correction *demand, error *err)
{
    json_t *gpus = NULL;
    json_t *length = NULL;
    json_error_t fault;
    if (json_unpack_ex(body, &fault, 0, "{so s?o !}", "gpus", &gpus, "for", &length) != 0)
        return error_set(err, "%s; give \"gpus\", and \"for\" in seconds", fault.text);
    demand->until = self->clock.now;
    if (json_is_null(gpus))
        return true;
    json_int_t count = json_integer_value(gpus);
    if (!json_is_integer(gpus) || count < 0 || count > self->site->gpus)
        return error_set(err, "gpus: the machine has %d; give a whole number from 0 to that",
                         self->site->gpus);
    demand->gpus = (int)count;
    double milliseconds = json_number_value(length) * SECOND;
    if (!json_is_null(length) && !(milliseconds >= 1 && milliseconds <= (double)MAX_DURATION))
        return error_set(err, "for: it must say how long the correction lasts; give seconds above "
                              "0, or null for no end");
    demand->until = json_is_null(length) ? NEVER : self->clock.now + llround(milliseconds);
    return true;
}

void api_correct_demand(http_request *request, void *context)
{
    server *self = server_wake(context);
    if (!api_require_administrator(self, request, "correct a service's demand"))
        return;
    demand_correction demand = {.service = find_named(self, request)};
    if (demand.service == NONE)
        return;
    error err;
    json_t *body = http_body_json(request, &err);
    if (body && read_correction(self, body, &demand, &err)) {
        live_services_correct(self, demand);
        reply_when_durable(self, request, demand.service);
    } else {
        http_reply_error(request, STATUS_BAD_REQUEST, "%s", err.message);
    }
    json_decref(body);
}

static bool push_reading(server *self, int index, json_t *body, error *err)
{
    const service *terms = &self->site->services.items[index];
    double rate = 0;
    json_error_t fault;
    if (json_unpack_ex(body, &fault, 0, "{sF !}", "rate", &rate) != 0)
        return error_set(err, "%s; give \"rate\", a number", fault.text);
    if (!terms->follows_traffic)
        return error_set(err,
                         "%s follows a curve; give it \"traffic: {per_replica: RATE}\" in the "
                         "cluster file, or correct it with --demand",
                         terms->name);
    return live_traffic_read(live_service_at(self, index)->traffic, rate, err);
}

void api_push_traffic(http_request *request, void *context)
{
    server *self = server_wake(context);
    if (!api_require_administrator(self, request, "push a service's traffic"))
        return;
    int index = find_named(self, request);
    if (index == NONE)
        return;
    error err;
    json_t *body = http_body_json(request, &err);
    if (body && push_reading(self, index, body, &err))
        reply_when_durable(self, request, index);
    else
        http_reply_error(request, STATUS_BAD_REQUEST, "%s", err.message);
    json_decref(body);
}

void api_restart_service(http_request *request, void *context)
{
    server *self = server_wake(context);
    if (!api_require_administrator(self, request, "restart a service"))
        return;
    int index = find_named(self, request);
    if (index == NONE)
        return;
    live_services_restart(self, index);
    reply_when_durable(self, request, index);
}
