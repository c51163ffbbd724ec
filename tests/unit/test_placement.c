/* Placement against a search of every way to divide a job among a few nodes. */
#include "base/arithmetic.h"
#include "methods/placement/placement.h"
#include "support/cluster_text.h"
#include "support/placement_check.h"
#include "support/random_site.h"
#include "support/seeds.h"

enum { NODES = 6 };

/* Whether so many units fit, straight from what a shape means. */
static bool holds(const cluster *site, const shape *wanted, node_id id, resources free, int units)
{
    const resources *capacity = &site->nodes.items[id].capacity;
    int gpus = 0;
    for (int bank = 0; bank < NODE_BANKS; bank++)
        if (wanted->allowed.banks[id] >> bank & 1)
            gpus += max_int(free.gpus[bank], 0);
    bool usable = wanted->gpus ? gpus >= units : wanted->allowed.banks[id] && capacity->cpus;
    return usable &&
           (!capacity->cpus || wanted->cpus * units <= max_int(free.cpus, 0) * wanted->units) &&
           (!capacity->memory_mib ||
            wanted->memory_mib * units <= max_int(free.memory_mib, 0) * wanted->units);
}

static resources usable_on(const placement_view *view, node_id id)
{
    resources free = view->free->nodes.items[id].free;
    if (view->claims)
        timeline_restrict(view->claims, id, view->stay, &free);
    return free;
}

static void measure_rooms(const placement_view *view, const shape *wanted, int *rooms)
{
    const free_list *free = view->free;
    for (node_id id = 0; id < free->nodes.count; id++)
        while (free->nodes.items[id].open && rooms[id] < wanted->units &&
               holds(free->site, wanted, id, usable_on(view, id), rooms[id] + 1))
            rooms[id]++;
}

/* Whether some set of exactly `nodes` nodes can share the units. */
static bool some_set_fits(const int *rooms, int units, int nodes, bool even)
{
    int least = even ? units / nodes : 1;
    int most = even ? least + 1 : units;
    for (unsigned set = 1; set < 1U << NODES; set++) {
        int total = 0;
        bool all_useful = __builtin_popcount(set) == nodes;
        for (node_id id = 0; id < NODES; id++) {
            if (set >> id & 1) {
                all_useful = all_useful && rooms[id] >= least;
                total += min_int(rooms[id], most);
            }
        }
        if (all_useful && total >= units)
            return true;
    }
    return false;
}

static node_id fullest_that_fits(const free_list *free, const int *rooms, int units)
{
    const free_node *nodes = free->nodes.items;
    node_id best = NONE;
    for (node_id id = 0; id < free->nodes.count; id++)
        if (rooms[id] >= units && (best == NONE || nodes[id].gpus < nodes[best].gpus))
            best = id;
    return best;
}

static void assert_placed_if_possible(const placement_view *view, const shape *wanted)
{
    int rooms[NODES] = {0};
    measure_rooms(view, wanted, rooms);
    placement found = {0};
    bool fits = placement_find(view, wanted, &found);
    assert_int_equal(fits, some_set_fits(rooms, wanted->units, wanted->nodes, wanted->even));
    if (fits) {
        assert_placement_serves(view->free->site, wanted, &found);
        assert_true(placement_is_free(view, wanted, &found));
        ARRAY_EACH (part, &found) {
            resources usable = usable_on(view, part->node);
            assert_true(rooms[part->node] > 0 && resources_are_within(&part->amount, &usable));
        }
        if (wanted->nodes == 1)
            assert_int_equal(found.items[0].node,
                             fullest_that_fits(view->free, rooms, wanted->units));
    }
    ARRAY_FREE(&found);
}

static void clutter(random_stream *dice, free_list *free, timeline *claims)
{
    for (node_id id = 0; id < free->nodes.count; id++) {
        const resources *capacity = &free->site->nodes.items[id].capacity;
        while (one_in(dice, 3))
            free_list_take(free, &(placement){&(portion){id, random_part(dice, capacity)}, 1, 1});
        free_list_set_open(free, id, !one_in(dice, 8));
        portion need = {id, random_part(dice, capacity)};
        portion spare = {id, random_part(dice, capacity)};
        if (one_in(dice, 4))
            timeline_claim(claims, &(placement){&need, 1, 1}, &(placement){&spare, 1, 1},
                           stay_between(random_between(dice, 0, 2), NEVER));
    }
}

SEEDED_TEST(a_shape_is_placed_whenever_it_could_be, 300)
{
    cluster *site = random_site(dice, (site_kind){NODES, .huge_nodes = one_in(dice, 3)});
    shape_table *shapes = shapes_create(site);
    free_list free;
    timeline claims;
    free_list_init(&free, site);
    timeline_init(&claims, site);
    clutter(dice, &free, &claims);
    for (int job = 0; job < 20; job++) {
        placement_view view = {&free, one_in(dice, 2) ? &claims : NULL,
                               .stay = stay_between(0, random_between(dice, 1, 3))};
        assert_placed_if_possible(&view, random_shape(dice, site, shapes));
    }
    timeline_free(&claims);
    free_list_free(&free);
    shapes_destroy(shapes);
    cluster_destroy(site);
}

SEEDED_TEST(a_shape_fits_the_empty_cluster_on_as_few_nodes_as_can_hold_it, 300)
{
    cluster *site = random_site(dice, (site_kind){NODES, .huge_nodes = one_in(dice, 3)});
    shape_table *shapes = shapes_create(site);
    free_list empty;
    free_list_init(&empty, site);
    for (int job = 0; job < 20; job++) {
        const shape *wanted = random_shape(dice, site, shapes);
        int rooms[NODES] = {0};
        measure_rooms(&(placement_view){.free = &empty}, wanted, rooms);
        assert_true(some_set_fits(rooms, wanted->units, wanted->nodes, wanted->even));
        for (int fewer = 1; !wanted->even && fewer < wanted->nodes; fewer++)
            assert_false(some_set_fits(rooms, wanted->units, fewer, false));
    }
    free_list_free(&empty);
    shapes_destroy(shapes);
    cluster_destroy(site);
}

TEST(what_is_left_of_a_wide_job_goes_on_the_fullest_node_that_can_hold_it)
{
    cluster *site = cluster_from_text("nodes: [{names: 'n[0-3]', gpus: 8}]", NULL);
    shape_table *shapes = shapes_create(site);
    shape_request needs = {.gpus = 10, .constraints = {"", "", ""}};
    free_list vacant;
    free_list_init(&vacant, site);
    free_list_take(&vacant,
                   &(placement){(portion[]){{2, {.gpus = {7}}}, {3, {.gpus = {5}}}}, .count = 2});
    placement found = {0};
    assert_true(placement_find(&(placement_view){.free = &vacant},
                               shapes_intern(shapes, &needs, &(error){0}), &found));
    assert_placements_equal(
        &found, &(placement){(portion[]){{0, {.gpus = {8}}}, {3, {.gpus = {2}}}}, .count = 2});
    ARRAY_FREE(&found);
    free_list_free(&vacant);
    shapes_destroy(shapes);
    cluster_destroy(site);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        seeded_test(a_shape_is_placed_whenever_it_could_be),
        seeded_test(a_shape_fits_the_empty_cluster_on_as_few_nodes_as_can_hold_it),
        cmocka_unit_test(what_is_left_of_a_wide_job_goes_on_the_fullest_node_that_can_hold_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
