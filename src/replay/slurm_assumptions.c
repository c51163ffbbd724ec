/* What the `slurm` column of a replay stands for, and what Slurm costs the `mete` column. */
#include "base/notation/quantity.h"
#include "base/notation/time_text.h"
#include "base/text.h"
#include "replay/assumptions.h"

/* The engine learns of an arrival or an end in its next cycle, and then pins and releases a job.
 * Slurm starts that at the next tick of its background loop. On a controller that keeps up, each
 * takes at most about a second. Both are counted whole, so as not to flatter mete. */
#define ENGINE_CYCLE SECOND
#define SLURM_TICK SECOND

duration assumed_engine_lag(const experiment *setting)
{
    bool is_real = setting->history->from_slurm && setting->site->slurm.stated;
    return is_real ? ENGINE_CYCLE + SLURM_TICK : 0;
}

void assumptions_state_engine_lag(experiment *setting)
{
    if (assumed_engine_lag(setting) > 0)
        notes_add(
            &setting->assumptions,
            "\"mete\" works through Slurm, so it starts a job %s after the arrival or the end "
            "that makes that possible.",
            duration_exact(assumed_engine_lag(setting)).string);
}

static void append_order(const slurm_scheduling *terms, text *out)
{
    static const char *const names[PRIORITY_FACTORS] = {
        [FACTOR_AGE] = "age",   [FACTOR_FAIR_SHARE] = "fair share",
        [FACTOR_SIZE] = "size", [FACTOR_PARTITION] = "partition",
        [FACTOR_QOS] = "QOS",   [FACTOR_GPUS] = "GPUs"};
    size_t began = out->length;
    for (priority_factor each = 0; each < PRIORITY_FACTORS; each++)
        if (terms->weights[each] > 0)
            text_printf(out, "%s%s %lld", out->length == began ? "the weights " : ", ", names[each],
                        (long long)terms->weights[each]);
    if (out->length == began)
        text_append(out, "jobs in order of submission");
    if (terms->weights[FACTOR_FAIR_SHARE] > 0)
        text_printf(
            out, "; a half-life of %s",
            duration_exact(terms->decay_half_life ? terms->decay_half_life : FOREVER).string);
}

void assumptions_state_slurm(experiment *setting)
{
    const slurm_scheduling *terms = &setting->site->slurm;
    text said =
        text_formatted("\"slurm\" models Slurm's own scheduler, without preemption, with %s: ",
                       terms->stated ? "the settings of slurm.conf" : "assumed settings");
    append_order(terms, &said);
    if (terms->backfills)
        text_printf(&said, "; backfill of %s every %s, %s ahead.",
                    number_counted(terms->bf_max_job_test, "job").string,
                    duration_exact(terms->bf_interval).string,
                    duration_exact(terms->bf_window).string);
    else
        text_append(&said, "; no backfill.");
    if (terms->is_excerpt)
        text_append(&said, " This slurm.conf is an excerpt, with no such settings.");
    else if (!terms->stated)
        text_append(&said, " For your own, give --cluster the slurm.conf.");
    ARRAY_EACH (each, &terms->unmodelled)
        text_printf(&said, "%s%s", each == terms->unmodelled.items ? " Not modelled: " : ", ",
                    *each);
    notes_add(&setting->assumptions, "%s%s", text_string(&said),
              terms->unmodelled.count ? "." : "");
    text_free(&said);
}
