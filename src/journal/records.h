/* The journal's records, as the recorder writes them and the checker reads them.
 *
 *   "site"       its nodes and terms; this begins the record of a core
 *   "account"    one more account of that site
 *   "core"       the core is made, with this "policy"
 *   an event     named by its kind: its fields, a job's "spec", and as "answer" the run that the
 *                core returned
 *   "pass"       the "decisions" and the "next_pass"
 */
#ifndef METE_JOURNAL_RECORDS_H
#define METE_JOURNAL_RECORDS_H

#include <jansson.h>

#include "core/core.h"

/* An event read back, with what it points to. Its shape is yet to be interned from `asked`. */
typedef struct {
    event what;
    job_spec asked;
    run_id answer;
    placement where;
    job_plan plan;
    speedup_model learned;
    demand_forecast forecast;
} recorded_event;

const char *journal_event_name(event_kind kind);
json_t *journal_event_to_json(const event *what, const job_spec *asked, run_id answer);

/* Fills `into`, which must not then move, or outlive `object`. Fails on an unknown `name`. */
bool journal_event_from_json(const char *name, const json_t *object, recorded_event *into);
void recorded_event_free(recorded_event *self);

json_t *journal_pass_to_json(const pass_result *result);

/* The observations of a speed-up model, which the store keeps in the same form. */
json_t *speedup_model_to_json(const speedup_model *learned);

/* Leaves out any entry that makes no sense. The caller frees the result, which is not revised. */
speedup_model speedup_model_from_json(const json_t *object);

static inline bool journal_has_request(event_kind kind)
{
    return kind == EVENT_ANNOUNCED || kind == EVENT_SUBMITTED || kind == EVENT_UPDATED;
}

#endif
