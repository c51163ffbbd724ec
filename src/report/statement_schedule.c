/* The facts of a schedule, as a statement takes them. */
#include "report/statement.h"

#include "base/arithmetic.h"

static party party_of(const experiment *setting, int job)
{
    const workload *history = setting->history;
    return (party){setting->site->accounts.accounts.items[setting->terms.items[job].account].path,
                   names_get(&history->users, history->jobs.items[job].user)};
}

static bool is_allocated(const experiment *setting, int job)
{
    return setting->terms.items[job].min_runtime > 0;
}

static void add_jobs(statement *self, const experiment *setting, const schedule *plan)
{
    spell *lives = memory_zeroed((size_t)setting->terms.count, sizeof *lives);
    for (int job = 0; job < setting->terms.count; job++)
        lives[job] = (spell){.from = NEVER, .until = INT64_MIN};
    ARRAY_EACH (stay, &plan->stretches) {
        lives[stay->job].from = min_i64(lives[stay->job].from, stay->start);
        lives[stay->job].until = max_i64(lives[stay->job].until, stay->end);
        statement_add_spell(self, party_of(setting, stay->job),
                            (spell){stay->start, stay->end, stay->gpus},
                            SPELL_USED | (is_allocated(setting, stay->job) ? SPELL_PAID : 0));
    }
    for (int job = 0; job < setting->terms.count; job++) {
        const workload_job *asked = &setting->history->jobs.items[job];
        if (lives[job].from == NEVER)
            continue;
        party who = party_of(setting, job);
        statement_add_waits(self, who, lives[job].from, max_i64(lives[job].from - asked->submit, 0),
                            1);
        statement_add_spell(self, who, (spell){asked->submit, lives[job].until, asked->gpus},
                            SPELL_WANTED | (is_allocated(setting, job) ? SPELL_CLAIMED : 0));
    }
    free(lives);
}

void statement_add_schedule(statement *self, const experiment *setting, const schedule *plan)
{
    const cluster *site = setting->site;
    ARRAY_EACH (each, &site->accounts.accounts)
        if (each->depth > 0 && each->first_child == NONE)
            statement_add_share(self, each->path, setting->first_submit,
                                each->fraction * site->gpus);
    add_jobs(self, setting, plan);
    ARRAY_EACH (stay, &plan->replicas) {
        party who = {site->accounts.accounts.items[site->services.items[stay->job].account].path,
                     ""};
        statement_add_spell(self, who, (spell){stay->start, stay->end, stay->gpus},
                            SPELL_USED | SPELL_WANTED);
    }
}
