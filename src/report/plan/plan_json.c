/* The results of `mete plan` as JSON. */
#include "formats/io/json_values.h"
#include "report/plan/plan_outputs.h"

enum { DECIMALS = 4 };

static json_t *scores_json(const plan_view *view, const scored_plan *which)
{
    const plan_scores *got = &which->scores;
    return json_pack("{ss so so si si sI sI so}", "policy", which->policy, "value",
                     json_of_number(got->value, DECIMALS), "utilization",
                     json_of_number(got->utilization, DECIMALS), "jobs_finished",
                     got->jobs_finished, "jobs_left_out", got->jobs_left_out, "unmet_demand",
                     (json_int_t)got->unmet_demand, "held_idle", (json_int_t)got->held_idle, "gap",
                     json_of_number(plan_view_gap(view, which), DECIMALS));
}

static json_t *left_out_json(const plan_view *view, int owner, plan_verdict verdict)
{
    static const char *const causes[] = {
        [PLAN_ARRIVES_TOO_LATE] = "arrives_too_late",
        [PLAN_TOO_WIDE] = "too_wide",
        [PLAN_TOO_LONG] = "too_long",
        [PLAN_BEHIND_RUNNING] = "running_jobs",
        [PLAN_BEHIND_SERVICES] = "services",
        [PLAN_BEHIND_JOBS] = "other_jobs",
    };
    text reason = {0};
    plan_view_explain(view, ARRAY_LAST(&view->plans), owner, PLAN_IN_STEPS, &reason);
    json_t *entry = json_pack("{ss ss}", "cause", causes[verdict], "reason", text_string(&reason));
    text_free(&reason);
    return entry;
}

/* Appends the owner to the list in `root` that it belongs in. */
static void add_owner(json_t *root, const plan_view *view, int owner)
{
    const owner_score *got = &ARRAY_LAST(&view->plans)->scores.owners.items[owner];
    const char *list = "jobs";
    json_t *details = NULL;
    if (!horizon_job_of(view->problem, owner)) {
        list = "services";
        details =
            json_pack("{sI sI sI so}", "served", (json_int_t)got->useful, "unmet_demand",
                      (json_int_t)got->unmet, "held_idle", (json_int_t)(got->held - got->useful),
                      "value", json_of_number(got->value, DECIMALS));
    } else if (got->verdict == PLAN_INCLUDED) {
        details = json_pack("{si si si si so}", "start", got->block.start, "end", got->block.end,
                            "gpus", got->block.width, "first_gpu", got->block.gpu, "value",
                            json_of_number(got->value, DECIMALS));
    } else {
        list = "left_out";
        details = left_out_json(view, owner, got->verdict);
    }
    json_t *entry =
        json_pack("{so}", "name", json_of_text(names_get(&view->problem->names, owner)));
    json_object_update_new(entry, details);
    json_array_append_new(json_object_get(root, list), entry);
}

json_t *plan_json(const plan_view *view)
{
    json_t *root = scores_json(view, ARRAY_LAST(&view->plans));
    json_object_set_new(root, "upper_bound", json_of_number(view->upper_bound, DECIMALS));
    json_object_set_new(root, "fifo", scores_json(view, &view->plans.items[0]));
    json_object_set_new(root, "services", json_array());
    json_object_set_new(root, "jobs", json_array());
    json_object_set_new(root, "left_out", json_array());
    for (int owner = 0; owner < horizon_owners(view->problem); owner++)
        add_owner(root, view, owner);
    return root;
}
