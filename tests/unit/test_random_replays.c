/* Random sites and workloads, replayed under every policy and judged by the verifier; and the
 * promises that only the decisions themselves can show to be kept.
 *
 * With METE_SHOW_INPUTS set it prints each cluster file and workload, for `mete replay`.
 * An argument, such as 'all_methods*', picks the tests to run. */
#include <stdio.h>

#include "formats/workload_file.h"
#include "replay/scores/scores.h"
#include "replay/simulation.h"
#include "replay/variant.h"
#include "support/cluster_text.h"
#include "support/random_site.h"
#include "support/rig.h"
#include "support/seeds.h"
#include "verify/verifier.h"

/* The first job fits any site, so that there is always something to replay. */
#define FIRST_ROWS                                                                                 \
    "id,gpus,cpus,memory,nodes,gpu_type,partition,segment,spread_segments,consolidate_segments,"   \
    "exclusive,elastic,class,speedup,begin,submit,duration,time_limit,account,user,"               \
    "priority,min_runtime,resumable\n"                                                             \
    "first,1,,,,,,,,,,,,,,0,60,,a0,u0,,,\n"

typedef struct {
    text yaml, csv;
    experiment *setting;
    admission admitted;
} trial;

static void write_count(text *csv, int64_t count)
{
    if (count)
        text_printf(csv, "%lld", (long long)count);
    text_append_char(csv, ',');
}

static void write_needs(random_stream *dice, const cluster *site, text *csv)
{
    shape_request needs = random_needs(dice, site);
    text_printf(csv, needs.most_gpus ? "%d-%d," : "%d,", needs.gpus, needs.most_gpus);
    write_count(csv, needs.cpus);
    write_count(csv, needs.memory_mib);
    write_count(csv, needs.gpus && needs.nodes > needs.gpus ? 0 : needs.nodes);
    text_printf(csv, "%s,%s,", needs.constraints.gpu_types, needs.constraints.partitions);
    write_count(csv, needs.rules.segment);
    text_printf(csv, "%d,%d,%s,", needs.rules.spread, needs.rules.consolidate,
                needs.rules.exclusive ? "topo" : "");
    static const char *const classes[] = {",", "a,amdahl:0.3", "b,amdahl:0.95", "c,power:0.6"};
    text_printf(csv, "%d,%s,", needs.elastic, ANY_OF(dice, classes));
}

/* Coarse times make events coincide, and fine ones let them fall within a grace period. */
static void write_times(random_stream *dice, int tick, bool overruns, text *csv)
{
    int length = tick * random_between(dice, 1, (one_in(dice, 3) ? 14400 : 1200) / tick);
    int limits[] = {0, length, 2 * length, overruns ? length / 2 : 0};
    int submit = tick * random_between(dice, 0, 10800 / tick);
    write_count(csv, length / tick % 5 == 0 ? submit + length : 0); /* a begin time */
    text_printf(csv, "%d,%d,", submit, length);
    write_count(csv, ANY_OF(dice, limits));
}

static void write_terms(random_stream *dice, text *csv)
{
    static const char *const runtimes[] = {"", "", "0", "1m", "10m", "inf"};
    text_printf(csv, "a%d,", random_between(dice, 0, RANDOM_ACCOUNTS - 1));
    text_printf(csv, "u%d,", random_between(dice, 0, RANDOM_USERS - 1));
    write_count(csv, one_in(dice, 3) ? random_between(dice, MIN_PRIORITY, MAX_PRIORITY) : 0);
    text_printf(csv, "%s,", ANY_OF(dice, runtimes));
    text_printf(csv, "%s\n", one_in(dice, 4) ? "false" : "true");
}

static workload *random_workload(random_stream *dice, const cluster *site, bool overruns, text *csv)
{
    static const int ticks[] = {1, 30, 300};
    int tick = ANY_OF(dice, ticks);
    text_append(csv, FIRST_ROWS);
    for (int id = random_between(dice, 1, 80); id > 0; id--) {
        text_printf(csv, "%d,", id);
        write_needs(dice, site, csv);
        write_times(dice, tick, overruns, csv);
        write_terms(dice, csv);
    }
    error err;
    notes unwanted = {0};
    input *source = input_from_memory("jobs", csv->characters, csv->length, &err);
    workload_options options = {.keep_cpu_jobs = true};
    workload *history = workload_read(source, &options, &unwanted, &err);
    if (!history)
        fail_msg("%s", err.message);
    input_close(source);
    notes_free(&unwanted);
    return history;
}

typedef enum { PLAIN, PADDED, WITH_SERVICES, EVERYTHING } variety;

/* Without `mishaps`, no node goes out of service, no job overruns its limit, and forecasts are
 * right. */
static trial random_trial(random_stream *dice, bool mishaps, variety extra)
{
    trial made = {0};
    site_kind kind = {.max_nodes = 8, .outages = mishaps && one_in(dice, 2)};
    kind.padded = extra == PADDED;
    kind.services = extra == WITH_SERVICES;
    kind.surprises = mishaps;
    kind.huge_nodes = one_in(dice, 10);
    kind.has_topology = one_in(dice, 2);
    if (extra == EVERYTHING) {
        kind.has_topology = kind.services = kind.targets = true;
        kind.outages = mishaps;
        kind.padded = one_in(dice, 5);
    }
    kind.max_nodes *= kind.has_topology ? 2 : 1;
    random_site_write(dice, kind, &made.yaml);
    cluster *site = cluster_from_text(text_string(&made.yaml), NULL);
    workload *history = random_workload(dice, site, mishaps, &made.csv);
    if (getenv("METE_SHOW_INPUTS")) {
        printf("%s---\n%s", text_string(&made.yaml), text_string(&made.csv));
        fflush(stdout);
    }
    error err;
    notes unwanted = {0};
    adjustments changes = NO_ADJUSTMENTS;
    changes.cross_block_slowdown = site->topology.kind == TOPOLOGY_TREE ? 1.3 : 1;
    made.setting = experiment_create(site, history, changes, &unwanted, &err);
    if (!made.setting || !admission_make(&made.admitted, made.setting, &unwanted, &err))
        fail_msg("%s", err.message);
    notes_free(&unwanted);
    return made;
}

static void trial_free(trial *self)
{
    admission_free(&self->admitted);
    experiment_destroy(self->setting);
    text_free(&self->yaml);
    text_free(&self->csv);
}

static void assert_no_fault(const trial *test, policy rules)
{
    simulation_options options = {rules, .keep_placements = true};
    schedule plan = simulate(test->setting, &test->admitted, options);
    verify_result found = verify_schedule(test->setting, &plan);
    if (found.faults.count)
        fail_msg("%s: %s", policy_name(rules), found.faults.sentences.items[0]);
    assert_true(found.never_fit == 0 || test->setting->site->services.count > 0);
    ARRAY_EACH (row, &plan.stretches)
        assert_true(rules == POLICY_METE || row->outcome != OUTCOME_PREEMPTED);
    verify_result_free(&found);
    schedule_free(&plan);
}

SEEDED_TEST(every_policy_makes_a_schedule_without_fault, 60)
{
    trial test = random_trial(dice, true, PLAIN);
    for (policy rules = 0; rules < POLICIES; rules++)
        assert_no_fault(&test, rules);
    trial_free(&test);
}

SEEDED_TEST(so_does_a_core_with_search_limits, 15)
{
    trial test = random_trial(dice, true, PADDED);
    for (policy rules = 0; rules < POLICIES; rules++)
        assert_no_fault(&test, rules);
    trial_free(&test);
}

SEEDED_TEST(every_policy_makes_a_schedule_without_fault_beside_services, 40)
{
    trial test = random_trial(dice, true, WITH_SERVICES);
    for (policy rules = 0; rules < POLICIES; rules++)
        assert_no_fault(&test, rules);
    trial_free(&test);
}

SEEDED_TEST(all_methods_at_once_make_a_schedule_without_fault, 60)
{
    trial test = random_trial(dice, true, EVERYTHING);
    for (policy rules = 0; rules < POLICIES; rules++)
        assert_no_fault(&test, rules);
    trial_free(&test);
}

static void assert_no_fault_without(const trial *test, method off)
{
    variant *changed = variant_create(test->setting, off);
    trial other = {.setting = &changed->setting};
    notes unwanted = {0};
    bool admitted = admission_make(&other.admitted, other.setting, &unwanted, &(error){0});
    /* A job may fit only under block rules, or only above the low end of its range. */
    assert_true((admitted && other.setting->terms.count == test->setting->terms.count) ||
                off == METHOD_RACKS || off == METHOD_ELASTIC);
    assert_true(off == METHOD_HORIZON || !method_applies(off, other.setting));
    if (admitted)
        assert_no_fault(&other, POLICY_METE);
    notes_free(&unwanted);
    admission_free(&other.admitted);
    variant_destroy(changed);
}

SEEDED_TEST(so_do_all_but_one, 15)
{
    trial test = random_trial(dice, true, EVERYTHING);
    for (method off = 0; off < METHODS; off++)
        if (method_applies(off, test.setting))
            assert_no_fault_without(&test, off);
    trial_free(&test);
}

SEEDED_TEST(without_mishaps_all_demand_is_met, 60)
{
    trial test = random_trial(dice, false, one_in(dice, 2) ? WITH_SERVICES : EVERYTHING);
    schedule plan =
        simulate(test.setting, &test.admitted, (simulation_options){.rules = POLICY_METE});
    scores measured = scores_measure(test.setting, &plan);
    ARRAY_EACH (each, &measured.services)
        assert_int_equal(each->worst_shortfall, 0);
    scores_free(&measured);
    schedule_free(&plan);
    trial_free(&test);
}

/* A job loses its surplus as a rise nears (twice); one starts in the very pass in which room must
 * be made; one's victims are stopping on the claimed node; and a replica moves at its service's
 * peak. */
TEST(rare_coincidences_leave_no_service_short)
{
    static const uint64_t seeds[] = {1796, 3148, 2997, 5914, 2068};
    for (int i = 0; i < COUNT_OF(seeds); i++)
        without_mishaps_all_demand_is_met_once(&(random_stream){seeds[i]});
}

static void submit_to_rig(rig *driver, const trial *test, int index)
{
    const workload_job *job = &test->setting->history->jobs.items[index];
    const job_terms *terms = &test->setting->terms.items[index];
    job_request request =
        core_job_request(job->spec, terms, test->admitted.shapes.items[index].budgeted);
    request.user = job->user;
    rig_submit(driver, request, job->run_time);
}

/* The rig makes both checks, at every decision. */
SEEDED_TEST(only_unprotected_jobs_are_stopped_and_only_for_a_job_that_then_starts, 60)
{
    trial test = random_trial(dice, false, PLAIN);
    rig *driver = rig_create(test.setting->site, POLICY_METE);
    driver->promises_bind = true;
    ARRAY_EACH (arrival, &test.admitted.arrivals) {
        if (arrival->key > driver->now)
            rig_run_until(driver, arrival->key);
        submit_to_rig(driver, &test, arrival->item);
    }
    rig_run_until(driver, NEVER);
    ARRAY_EACH (job, &driver->jobs)
        assert_true(job->gone);
    rig_destroy(driver);
    trial_free(&test);
}

int main(int argc, char **argv)
{
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    const struct CMUnitTest tests[] = {
        seeded_test(every_policy_makes_a_schedule_without_fault),
        seeded_test(so_does_a_core_with_search_limits),
        seeded_test(every_policy_makes_a_schedule_without_fault_beside_services),
        seeded_test(all_methods_at_once_make_a_schedule_without_fault),
        seeded_test(so_do_all_but_one),
        seeded_test(without_mishaps_all_demand_is_met),
        cmocka_unit_test(rare_coincidences_leave_no_service_short),
        seeded_test(only_unprotected_jobs_are_stopped_and_only_for_a_job_that_then_starts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
