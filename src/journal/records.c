/* Events and passes in the journal's JSON. When the core gains a kind of event or a field, it gains
 * a line in one of these tables. */
#include "journal/records.h"

#include <assert.h>
#include <string.h>

#include "formats/spec/spec_json.h"
#include "journal/fields.h"

static const char *const event_names[] = {
    [EVENT_SUBMITTED] = "submitted",
    [EVENT_WITHDRAWN] = "withdrawn",
    [EVENT_STARTED] = "started",
    [EVENT_START_FAILED] = "start-failed",
    [EVENT_STOPPING] = "stopping",
    [EVENT_ENDED] = "ended",
    [EVENT_NODE_CHANGED] = "node-changed",
    [EVENT_USAGE] = "usage",
    [EVENT_DEMAND_CHANGED] = "demand-changed",
    [EVENT_PLAN_READY] = "plan-ready",
    [EVENT_PROGRESS] = "progress",
    [EVENT_RECALLED] = "recalled",
    [EVENT_MAINTENANCE] = "maintenance",
    [EVENT_SHARE_CHANGED] = "share-changed",
    [EVENT_PAST_JOB] = "past-job",
    [EVENT_FORECAST] = "forecast",
    [EVENT_SURGE] = "surge",
    [EVENT_UPDATED] = "updated",
    [EVENT_ANNOUNCED] = "announced",
};

static const field_spec event_fields[] = {
    FIELD(event, job),
    FIELD(event, run),
    FIELD(event, request.account),
    FIELD(event, request.user),
    FIELD(event, request.priority),
    FIELD(event, request.priority_by_manager),
    FIELD(event, request.charge_rate),
    FIELD(event, request.qos),
    FIELD(event, request.partition),
    FIELD(event, request.time_limit),
    FIELD(event, request.min_runtime),
    FIELD(event, request.grace),
    FIELD(event, request.resumable),
    FIELD(event, request.preempted),
    FIELD(event, request.waiting_since),
    FIELD(event, request.elastic),
    FIELD(event, request.had_gpus),
    FIELD(event, request.class),
    FIELD(event, request.has_guess),
    FIELD(event, request.guess.model),
    FIELD(event, request.guess.p),
    FIELD(event, request.is_replica),
    FIELD(event, request.service),
    FIELD(event, since),
    FIELD(event, served),
    FIELD(event, out_of_service),
    FIELD(event, cause),
    FIELD(event, succeeded),
    FIELD(event, throughput),
    FIELD(event, subject.class),
    FIELD(event, subject.user),
    FIELD(event, subject.gpu_type),
    FIELD(event, node),
    FIELD(event, state),
    FIELD(event, usage.account),
    FIELD(event, usage.weight),
    FIELD(event, usage.unallocated),
    FIELD(event, usage.from),
    FIELD(event, usage.until),
    FIELD(event, past.traits.account),
    FIELD(event, past.traits.user),
    FIELD(event, past.traits.gpus),
    FIELD(event, past.traits.time_limit),
    FIELD(event, past.length),
    FIELD(event, share.account),
    FIELD(event, share.share),
    FIELD(event, demand.service),
    FIELD(event, demand.gpus),
    FIELD(event, demand.until),
    FIELD(event, service),
    FIELD(event, surge),
    FIELD(event, window.key),
    FIELD(event, window.from),
    FIELD(event, window.until),
    {0},
};

static const field_spec portion_fields[] = {
    FIELD(portion, node),
    FIELD(portion, amount.gpus),
    FIELD(portion, amount.cpus),
    FIELD(portion, amount.memory_mib),
    {0},
};

static const field_spec plan_fields[] = {
    FIELD(planned_job, job),
    FIELD(planned_job, gpus),
    FIELD(planned_job, by_value),
    FIELD(planned_job, later),
    {0},
};

static const field_spec band_fields[] = {FIELD(band_step, from), FIELD(band_step, replicas), {0}};

static const field_spec decision_fields[] = {
    FIELD(decision, kind),
    FIELD(decision, job),
    FIELD(decision, run),
    FIELD(decision, beneficiary),
    {0},
};

static const field_spec width_fields[] = {
    FIELD(width_record, gpus),
    FIELD(width_record, job_time),
    FIELD(width_record, departures),
    FIELD(width_record, age_band),
    {0},
};

static const field_spec ratio_fields[] = {
    FIELD(throughput_ratio, gpus),
    FIELD(throughput_ratio, other_gpus),
    FIELD(throughput_ratio, ratio),
    {0},
};

json_t *speedup_model_to_json(const speedup_model *learned)
{
    return json_pack("{so so}", "widths", FIELDS_ARRAY_TO_JSON(width_fields, &learned->widths),
                     "ratios", FIELDS_ARRAY_TO_JSON(ratio_fields, &learned->ratios));
}

speedup_model speedup_model_from_json(const json_t *object)
{
    speedup_model read = {0};
    JSON_EACH (item, json_object_get(object, "widths")) {
        width_record each = {0};
        fields_from_json(width_fields, item, &each);
        if (each.gpus >= 1 && each.job_time >= 0 && each.departures >= 0 && each.age_band >= 0 &&
            each.age_band < AGE_BANDS)
            width_table_add(&read.widths, each);
    }
    JSON_EACH (item, json_object_get(object, "ratios")) {
        throughput_ratio each = {0};
        fields_from_json(ratio_fields, item, &each);
        if (each.gpus >= 1 && each.other_gpus >= 1 && each.ratio > 0)
            ARRAY_PUSH(&read.ratios, each);
    }
    return read;
}

const char *journal_event_name(event_kind kind)
{
    assert((int)kind < COUNT_OF(event_names) && event_names[kind]);
    return event_names[kind];
}

json_t *journal_event_to_json(const event *what, const job_spec *asked, run_id answer)
{
    json_t *object = fields_to_json(event_fields, what);
    if (asked)
        json_object_set_new(object, "spec", job_spec_to_json(asked));
    if (what->where)
        json_object_set_new(object, "where", FIELDS_ARRAY_TO_JSON(portion_fields, what->where));
    if (what->plan)
        json_object_set_new(object, "plan", FIELDS_ARRAY_TO_JSON(plan_fields, what->plan));
    if (what->learned)
        json_object_set_new(object, "learned", speedup_model_to_json(what->learned));
    if (what->forecast)
        json_object_update_new(object,
                               json_pack("{si so}", "replicas", what->forecast->replicas, "band",
                                         FIELDS_ARRAY_TO_JSON(band_fields, &what->forecast->band)));
    if (answer != NO_RUN)
        json_object_set_new(object, "answer", json_integer(answer));
    return object;
}

bool journal_event_from_json(const char *name, const json_t *object, recorded_event *into)
{
    *into = (recorded_event){.answer = field_integer(object, "answer")};
    int kind = 0;
    while (kind < COUNT_OF(event_names) && strcmp(name, journal_event_name(kind)) != 0)
        kind++;
    if (kind == COUNT_OF(event_names))
        return false;
    into->what.kind = (event_kind)kind;
    fields_from_json(event_fields, object, &into->what);
    into->asked = job_spec_from_json(json_object_get(object, "spec"));
    const json_t *where = json_object_get(object, "where");
    FIELDS_ARRAY_FROM_JSON(portion_fields, where, &into->where);
    into->what.where = where ? &into->where : NULL;
    FIELDS_ARRAY_FROM_JSON(plan_fields, json_object_get(object, "plan"), &into->plan);
    into->what.plan = &into->plan;
    into->learned = speedup_model_from_json(json_object_get(object, "learned"));
    into->what.learned = &into->learned;
    into->forecast.replicas = (int)field_integer(object, "replicas");
    FIELDS_ARRAY_FROM_JSON(band_fields, json_object_get(object, "band"), &into->forecast.band);
    into->what.forecast = &into->forecast;
    return true;
}

void recorded_event_free(recorded_event *self)
{
    ARRAY_FREE(&self->where);
    ARRAY_FREE(&self->plan);
    ARRAY_FREE(&self->forecast.band);
    speedup_model_free(&self->learned);
}

json_t *journal_pass_to_json(const pass_result *result)
{
    json_t *decisions = json_array();
    ARRAY_EACH (each, &result->decisions) {
        json_t *object = fields_to_json(decision_fields, each);
        json_object_set_new(object, "where", FIELDS_ARRAY_TO_JSON(portion_fields, &each->where));
        json_array_append_new(decisions, object);
    }
    return json_pack("{s:o, s:I}", "decisions", decisions, "next_pass",
                     (json_int_t)result->next_pass);
}
