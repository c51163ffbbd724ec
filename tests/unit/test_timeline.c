/* The timeline against a table of what is free on each node at each moment. */
#include "base/arithmetic.h"
#include "methods/placement/timeline.h"
#include "support/random_site.h"
#include "support/seeds.h"

enum { NODES = 3, MOMENTS = 8 };

static const resources CAPACITY = {.gpus = {16, 8}, .cpus = 64, .memory_mib = 1000};

typedef struct {
    resources unclaimed[NODES][MOMENTS]; /* free, if there were no claims */
    resources left[NODES][MOMENTS];
    bool begins[MOMENTS];
} table;

static void use(resources *moments, stay_period stay, const resources *amount)
{
    for (instant t = stay.from; t < stay.until; t++)
        resources_subtract(&moments[t], amount);
}

static resources least_during(const resources *moments, stay_period stay)
{
    resources least = CAPACITY;
    for (instant t = stay.from; t < stay.until; t++) {
        for (int bank = 0; bank < NODE_BANKS; bank++)
            least.gpus[bank] = min_int(least.gpus[bank], moments[t].gpus[bank]);
        least.cpus = min_int(least.cpus, moments[t].cpus);
        least.memory_mib = min_int(least.memory_mib, moments[t].memory_mib);
    }
    return least;
}

/* Lays down a claim, or starts a run, in some of the room that there is. */
static void add_stay(random_stream *dice, timeline *claims, table *twin, node_id id,
                     stay_period stay)
{
    resources room = least_during(twin->left[id], stay);
    portion part = {id, random_part(dice, &room)};
    use(twin->left[id], stay, &part.amount);
    if (stay.until == MOMENTS) {
        portion spare = {id, twin->left[id][stay.from]};
        timeline_claim(claims, &(placement){&part, 1, 1},
                       stay.from ? &(placement){&spare, 1, 1} : NULL, stay);
        twin->begins[stay.from] = true;
    } else if (stay.from == 0) {
        timeline_occupy(claims, &(placement){&part, 1, 1}, stay);
        use(twin->unclaimed[id], stay, &part.amount);
    }
}

static void assert_agree(const timeline *claims, const table *twin, node_id id, stay_period stay)
{
    resources available = twin->unclaimed[id][stay.from];
    resources expected = least_during(twin->left[id], stay);
    timeline_restrict(claims, id, stay, &available);
    assert_memory_equal(&available, &expected, sizeof expected);
    instant last = stay.until - 1;
    while (last > stay.from && !twin->begins[last])
        last--;
    assert_int_equal(timeline_last_start(claims, stay), last);
}

static void check_one_pass(random_stream *dice, timeline *claims)
{
    table twin = {0};
    for (node_id id = 0; id < NODES; id++)
        for (int t = 0; t < MOMENTS; t++)
            twin.unclaimed[id][t] = twin.left[id][t] = CAPACITY;
    for (int step = 0; step < 12; step++) {
        node_id id = random_between(dice, 0, NODES - 1);
        instant moment = random_between(dice, 0, MOMENTS - 2);
        add_stay(dice, claims, &twin, id,
                 one_in(dice, 2) ? stay_between(moment, MOMENTS) : stay_between(0, moment + 1));
        for (instant from = 0; from < MOMENTS; from++)
            for (instant until = from + 1; until <= MOMENTS; until++)
                assert_agree(claims, &twin, id, stay_between(from, until));
    }
}

SEEDED_TEST(a_stay_may_use_the_least_that_is_free_while_it_lasts, 200)
{
    timeline claims;
    timeline_init(&claims, &(cluster){.nodes.count = NODES});
    for (int pass = 0; pass < 3; pass++) {
        check_one_pass(dice, &claims);
        timeline_clear(&claims);
    }
    timeline_free(&claims);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        seeded_test(a_stay_may_use_the_least_that_is_free_while_it_lasts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
