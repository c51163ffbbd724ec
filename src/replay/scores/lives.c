#include "replay/scores/lives.h"

#include "base/arithmetic.h"
#include "base/brief_list.h"
#include "base/plural.h"
#include "base/text.h"

static job_life life_before_any_run(const experiment *setting, const schedule *plan, int index)
{
    const workload_job *job = &setting->history->jobs.items[index];
    instant ready = experiment_arrival(setting, job);
    /* A job whose start a log does not record has not thereby waited for ever. */
    bool waits = !plan->recorded && !setting->history->jobs.items[index].left_out;
    bool too_late = setting->changes.to != UNSTATED && ready >= setting->end;
    return (job_life){.ready = ready,
                      .start = NEVER,
                      .end = ready,
                      .wanted_until = waits ? NEVER : ready,
                      .stopped_short = waits,
                      .counted = ready >= setting->begin && !too_late};
}

static void add_run(job_life *life, const stretch *row, bool resumable)
{
    life->queued += max_i64(row->start - life->end, 0);
    life->start = min_i64(life->start, row->start);
    life->end = row->end;
    life->completed = row->outcome == OUTCOME_COMPLETED;
    bool goes_on = !life->completed && (resumable || row->outcome == OUTCOME_RESIZED);
    life->wanted_until = goes_on ? NEVER : row->end;
    life->stopped_short = goes_on || row->outcome == OUTCOME_PREEMPTED;
}

job_life *lives_follow(const experiment *setting, const schedule *plan)
{
    int count = setting->terms.count;
    job_life *lives = memory_zeroed((size_t)count, sizeof *lives);
    for (int index = 0; index < count; index++)
        lives[index] = life_before_any_run(setting, plan, index);
    instant last = setting->last_submit;
    ARRAY_EACH (row, &plan->stretches) {
        add_run(&lives[row->job], row, setting->terms.items[row->job].resumable);
        last = max_i64(last, row->end);
    }
    for (int index = 0; index < count; index++)
        if (lives[index].wanted_until == NEVER)
            lives[index].queued += max_i64(last - lives[index].end, 0);
    return lives;
}

void lives_name_stranded(const experiment *setting, const schedule *plan, const char *policy,
                         notes *remarks)
{
    job_life *lives = lives_follow(setting, plan);
    brief_list names = {0};
    for (int i = 0; i < setting->terms.count; i++)
        if (lives[i].wanted_until == NEVER)
            brief_list_add(&names, setting->history->jobs.items[i].id);
    int count = names.count;
    if (count > 0)
        notes_add(remarks,
                  "under %s, %d job%s can never fit beside the services on the nodes that stay in "
                  "service, and %s left waiting: %s",
                  policy, count, plural(count), count == 1 ? "is" : "are",
                  brief_list_finish(&names));
    brief_list_free(&names);
    free(lives);
}
