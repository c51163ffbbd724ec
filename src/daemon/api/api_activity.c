/* GET /v1/activity: the GPUs held and waited for over the last day, as means of five minutes. It is
 * worked out from the store, so an idle daemon keeps no samples and a restart loses none. */
#include "base/arithmetic.h"
#include "daemon/api/state.h"
#include "daemon/api/usage_series.h"
#include "formats/io/json_values.h"

#define STEP (5 * MINUTE)

enum { STEPS = DAY / STEP };

static json_t *held_by_accounts(const usage_series *gpus)
{
    const name_table *paths = usage_series_holders(gpus);
    json_t *accounts = json_object();
    for (name_id id = 0; id < names_count(paths); id++) {
        const char *path = names_get(paths, id);
        json_set_named(accounts, path,
                       usage_series_json(gpus, usage_series_means(gpus, path, GPUS_HELD)));
    }
    return accounts;
}

static json_t *describe(const usage_series *gpus, instant from)
{
    json_t *times = json_array();
    double *held = usage_series_means(gpus, NULL, GPUS_HELD);
    double *waiting = usage_series_means(gpus, NULL, GPUS_WANTED);
    for (int step = 0; step < STEPS; step++) {
        json_array_append_new(times, json_of_seconds(from + step * STEP));
        waiting[step] -= held[step];
    }
    return json_pack("{so so so so so}", "step", json_of_seconds(STEP), "times", times, "held_gpus",
                     usage_series_json(gpus, held), "waiting_gpus",
                     usage_series_json(gpus, waiting), "accounts", held_by_accounts(gpus));
}

void api_activity(http_request *request, void *context)
{
    server *self = server_wake(context);
    /* The last step is still going. */
    period day = {divide_up(self->clock.now, STEP) * STEP - DAY, self->clock.now, .dated = true};
    usage_series *gpus = usage_series_create((time_grid){day, STEP, STEPS});
    period known;
    error err;
    json_t *report = NULL;
    if (past_whole_period(self, &known, &err)) {
        known.begin = max_i64(known.begin, day.begin);
        report = past_report_heard(self, (grouping){.owner = BY_DOMAIN}, known,
                                   usage_series_listener(gpus), &err);
    }
    if (report) {
        json_t *document = describe(gpus, day.begin);
        json_object_set(document, "targets", json_object_get(report, "targets"));
        http_reply_json(request, STATUS_OK, document);
    } else {
        http_reply_error(request, STATUS_INTERNAL_ERROR, "%s", err.message);
    }
    json_decref(report);
    usage_series_destroy(gpus);
}
