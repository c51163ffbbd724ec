/* What each domain of a history asked for. */
#include "replay/targets/target_trials.h"

#include "base/arithmetic.h"

static name_id domain_of(const experiment *setting, const name_table *domains, account_id payer)
{
    return names_find(domains, accounts_domain_name(&setting->site->accounts, payer));
}

domain_history domain_history_of(const experiment *setting, const name_table *domains)
{
    domain_history self = {.begin = setting->begin,
                           .last_submit = max_i64(setting->last_submit, setting->begin),
                           .domains = names_count(domains)};
    instant last = self.last_submit;
    for (int i = 0; i < setting->terms.count; i++) {
        const workload_job *job = &setting->history->jobs.items[i];
        instant from = experiment_arrival(setting, job);
        instant start = workload_ran_at(job, setting->opens) ? job->start : from;
        ARRAY_PUSH(&self.jobs,
                   (domain_job){domain_of(setting, domains, setting->terms.items[i].account),
                                experiment_gpus_asked(setting, i), from, start + job->run_time,
                                job->run_time});
        last = max_i64(last, max_i64(start, job->start) + job->run_time);
    }
    ARRAY_EACH (wait, &setting->unserved) {
        instant from = max_i64(wait->from, self.begin);
        instant until = wait->until == NEVER ? max_i64(last, from + SECOND) : wait->until;
        ARRAY_PUSH(&self.jobs, (domain_job){domain_of(setting, domains, wait->account), wait->gpus,
                                            from, until, min_i64(until - from, wait->time_limit)});
        self.last_submit = max_i64(self.last_submit, from);
    }
    return self;
}
