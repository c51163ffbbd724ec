#include "replay/scores/contributions.h"

#include "replay/funding.h"

static void replay_variant(comparison *results, variant *changed, const admission *jobs, method off,
                           simulation_options options)
{
    options.rules = POLICY_METE;
    options.without_plans |= off == METHOD_HORIZON;
    schedule plan = simulate(&changed->setting, jobs, options);

    /* Every run answers to the same shares, targets and demand. But which jobs could have been
     * placed on idle GPUs depends on the rules that were in force. */
    const experiment *scored_against = off == METHOD_RACKS ? &changed->setting : results->setting;
    funding_mark(scored_against, &plan);
    ARRAY_PUSH(&results->contributions, (contribution){off, scores_measure(scored_against, &plan)});
    schedule_free(&plan);
}

bool contributions_add(comparison *results, method off, simulation_options options)
{
    variant *changed = variant_create(results->setting, off);
    admission jobs;
    notes unwanted = {0};
    bool all_fit = admission_make(&jobs, &changed->setting, &unwanted, &(error){0}) &&
                   changed->setting.terms.count == results->setting->terms.count;
    if (all_fit)
        replay_variant(results, changed, &jobs, off, options);
    notes_free(&unwanted);
    admission_free(&jobs);
    variant_destroy(changed);
    return all_fit;
}
