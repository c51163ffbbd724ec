#include "formats/cluster/slurm_conf_scheduling.h"

#include "base/match.h"
#include "base/notation/quantity.h"
#include "base/notation/time_text.h"

/* Enough to show, however many a file has. */
enum { MAX_UNMODELLED = 20 };

/* A number in a slurm_scheduling. Slurm too falls back on its default beyond these bounds. */
typedef struct {
    const char *name;
    size_t offset;
    duration unit; /* of a bare number, if it is a duration; else 0 */
    int64_t low, high;
} number_setting;

#define AT(member) offsetof(slurm_scheduling, member)

static const number_setting priority_settings[] = {
    {"PriorityWeightAge", AT(weights[FACTOR_AGE]), 0, 0, UINT32_MAX},
    {"PriorityWeightFairshare", AT(weights[FACTOR_FAIR_SHARE]), 0, 0, UINT32_MAX},
    {"PriorityWeightJobSize", AT(weights[FACTOR_SIZE]), 0, 0, UINT32_MAX},
    {"PriorityWeightPartition", AT(weights[FACTOR_PARTITION]), 0, 0, UINT32_MAX},
    {"PriorityWeightQOS", AT(weights[FACTOR_QOS]), 0, 0, UINT32_MAX},
    {"PriorityDecayHalfLife", AT(decay_half_life), MINUTE, 0, MAX_DURATION},
    {"PriorityMaxAge", AT(max_age), MINUTE, SECOND, MAX_DURATION},
    {"PriorityCalcPeriod", AT(calc_period), MINUTE, SECOND, MAX_DURATION},
    {0},
};

static const number_setting scheduler_parameters[] = {
    {"default_queue_depth", AT(default_queue_depth), 0, 0, INT_MAX},
    {"batch_sched_delay", AT(batch_sched_delay), SECOND, 0, DAY},
    {"sched_interval", AT(sched_interval), SECOND, SECOND, DAY},
    {"bf_interval", AT(bf_interval), SECOND, SECOND, 3 * HOUR},
    {"bf_window", AT(bf_window), MINUTE, MINUTE, 30 * DAY},
    {"bf_resolution", AT(bf_resolution), SECOND, SECOND, HOUR},
    {"bf_min_age_reserve", AT(bf_min_age_reserve), SECOND, 0, 30 * DAY},
    {"bf_max_job_test", AT(bf_max_job_test), 0, 1, 1000000},
    {"bf_max_job_user", AT(bf_max_job_user), 0, 0, INT_MAX},
    {0},
};

static const number_setting tres_weights[] = {
    {"GRES/gpu", AT(weights[FACTOR_GPUS]), 0, 0, UINT32_MAX},
    {0},
};

/* The beginnings of the other parameters that change which job starts, or when. */
static const char *const unmodelled_parameters[] = {
    "assoc_limit_stop",          "bf_busy_nodes",
    "bf_job_part_count_reserve", "bf_max_job_assoc",
    "bf_max_job_part",           "bf_max_job_start",
    "bf_max_job_user_part",      "bf_min_prio_reserve",
    "bf_one_resv_per_job",       "defer",
    "partition_job_depth",       "sched_max_job_start",
};

static void list_unmodelled(scheduling_reader *self, const char *name, const char *value)
{
    if (self->read.unmodelled.count < MAX_UNMODELLED)
        notes_add(&self->read.unmodelled, "%.60s%s%.80s", name, *value ? "=" : "", value);
}

/* Returns whether the table has the setting. */
static bool read_number(scheduling_reader *self, const number_setting *table, conf_setting stated)
{
    while (table->name && !same_any_case(stated.key, table->name))
        table++;
    if (!table->name)
        return false;
    int64_t number = 0;
    error unused;
    bool parsed = table->unit ? duration_parse(stated.value, table->unit, &number, &unused)
                              : integer_parse(stated.value, 0, INT64_MAX, &number, &unused);
    if (parsed && number >= table->low && number <= table->high)
        memcpy((char *)&self->read + table->offset, &number, sizeof number);
    else
        list_unmodelled(self, stated.key, stated.value);
    return true;
}

static void read_parameter(scheduling_reader *self, conf_setting item)
{
    if (same_any_case(item.key, "bf_interval") && same_word(item.value, "-1"))
        self->read.backfills = false;
    else if (!read_number(self, scheduler_parameters, item) &&
             MATCHES_ANY(item.key, has_prefix_any_case, unmodelled_parameters))
        list_unmodelled(self, item.key, item.value);
}

static void read_tres_weight(scheduling_reader *self, conf_setting item)
{
    if (!read_number(self, tres_weights, item) && !same_word(item.value, "0"))
        list_unmodelled(self, "PriorityWeightTRES", item.key);
}

/* Visits each item of a list such as "bf_continue,bf_window=4320". */
static void read_list(scheduling_reader *self, const char *list,
                      void (*visit)(scheduling_reader *, conf_setting))
{
    char *copy = memory_copy_string(list);
    for (char *rest = copy; rest;) {
        char *value = strsep(&rest, ",");
        const char *key = strsep(&value, "=");
        if (*key)
            visit(self, (conf_setting){key, value ? value : ""});
    }
    free(copy);
}

static bool is_unmodelled(conf_setting stated)
{
    static const char *const keys[] = {"PreemptType", "PriorityFlags", "PriorityWeightAssoc",
                                       "PriorityUsageResetPeriod"};
    static const char *const inert[] = {"", "0", "none", "preempt/none", "FAIR_TREE"};
    return MATCHES_ANY(stated.key, same_any_case, keys) &&
           !MATCHES_ANY(stated.value, same_any_case, inert);
}

static void read_setting(scheduling_reader *self, conf_setting stated)
{
    /* Every whole slurm.conf names its controller. */
    static const char *const signs[] = {"SlurmctldHost", "ControlMachine", "Priority", "Scheduler"};
    self->read.stated |= MATCHES_ANY(stated.key, has_prefix_any_case, signs);
    if (same_any_case(stated.key, "SchedulerParameters"))
        read_list(self, stated.value, read_parameter);
    else if (same_any_case(stated.key, "PriorityWeightTRES"))
        read_list(self, stated.value, read_tres_weight);
    else if (same_any_case(stated.key, "SchedulerType"))
        self->read.backfills &= !same_any_case(stated.value, "sched/builtin");
    else if (same_any_case(stated.key, "PriorityType"))
        self->is_basic = same_any_case(stated.value, "priority/basic");
    else if (same_any_case(stated.key, "PriorityFavorSmall"))
        boolean_parse(stated.value, &self->read.favor_small, &(error){0});
    else if (!read_number(self, priority_settings, stated) && is_unmodelled(stated))
        list_unmodelled(self, stated.key, stated.value);
}

void conf_scheduling_read(scheduling_reader *self, const conf_line *line)
{
    ARRAY_EACH (each, &line->settings)
        read_setting(self, *each);
}

static void read_rank(scheduling_reader *self, stated_text stated, int *into)
{
    int64_t number = *into;
    if (stated.value && !integer_parse(stated.value, 0, UINT16_MAX, &number, &(error){0}))
        list_unmodelled(self, stated.where.field, stated.value);
    *into = (int)number;
}

void conf_scheduling_read_partition(scheduling_reader *self, const conf_record *line, cluster *site)
{
    partition_terms *terms = partition_edit(&site->partition_terms, line->name.value);
    /* Priority is the old name for both. */
    read_rank(self, line->by_key[KEY_PRIORITY], &terms->tier);
    terms->slurm_priority = terms->tier;
    read_rank(self, line->by_key[KEY_TIER], &terms->tier);
    read_rank(self, line->by_key[KEY_JOB_FACTOR], &terms->slurm_priority);
    const char *billing = line->by_key[KEY_BILLING].value;
    self->read.bills_cpus &= !billing || !strcasestr(billing, "gres/gpu");
}

void conf_scheduling_finish(scheduling_reader *self, cluster *site)
{
    if (self->is_basic)
        memset(self->read.weights, 0, sizeof self->read.weights);
    if (self->read.stated)
        site->slurm = self->read;
    else
        notes_free(&self->read.unmodelled);
    site->slurm.is_excerpt = !self->read.stated;
}
