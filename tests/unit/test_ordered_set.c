/* Ordered sets against plain sorted lists. */
#include <string.h>

#include "base/arithmetic.h"
#include "base/ordered_set.h"
#include "support/seeds.h"

enum { ITEMS = 60, SETS = 3 };

typedef struct {
    int item;
    sort_key key;
    int64_t weight;
} member;

typedef struct {
    member items[ITEMS];
    int count;
} sorted_list;

static void list_insert(sorted_list *list, member added)
{
    int i = list->count++;
    for (; i > 0 && sort_key_precedes(added.key, list->items[i - 1].key); i--)
        list->items[i] = list->items[i - 1];
    list->items[i] = added;
}

static void list_remove(sorted_list *list, int item)
{
    int i = 0;
    while (list->items[i].item != item)
        i++;
    memmove(&list->items[i], &list->items[i + 1], (size_t)(--list->count - i) * sizeof(member));
}

static void assert_agree(const ordered_forest *forest, const ordered_set *set,
                         const sorted_list *list, int64_t heaviest)
{
    int item = set->first;
    int first_within = NONE;
    int64_t lightest = INT64_MAX;
    ARRAY_EACH (each, list) {
        assert_int_equal(item, each->item);
        assert_int_equal(ordered_major(forest, item), each->key.major);
        if (first_within == NONE && each->weight <= heaviest)
            first_within = item;
        lightest = min_i64(lightest, each->weight);
        item = ordered_next(forest, item);
    }
    assert_int_equal(item, NONE);
    assert_int_equal(ordered_major(forest, item), INT64_MAX);
    assert_int_equal(ordered_first_within(forest, set, heaviest), first_within);
    if (list->count > 0)
        assert_int_equal(ordered_lightest(forest, set), lightest);
}

SEEDED_TEST(sets_in_one_forest_match_sorted_lists, 100)
{
    ordered_forest forest = {0};
    ordered_set sets[SETS] = {EMPTY_SET, EMPTY_SET, EMPTY_SET};
    sorted_list lists[SETS] = {0};
    bool present[ITEMS] = {false};
    int home[ITEMS] = {0};
    for (int step = 0; step < 1000; step++) {
        member each = {.item = random_between(dice, 0, ITEMS - 1)};
        int *set = &home[each.item];
        if (present[each.item]) {
            ordered_remove(&forest, &sets[*set], each.item);
            list_remove(&lists[*set], each.item);
        } else {
            *set = random_between(dice, 0, SETS - 1);
            each.key.major = random_between(dice, -3, 3);
            each.key.minor = random_between(dice, -1, 1);
            each.weight = one_in(dice, 8) ? INT64_MAX : random_between(dice, 0, 20);
            ordered_insert(&forest, &sets[*set], each.item, each.key, each.weight);
            list_insert(&lists[*set], each);
        }
        present[each.item] = !present[each.item];
        assert_agree(&forest, &sets[*set], &lists[*set], random_between(dice, -1, 20));
    }
    ARRAY_FREE(&forest);
}

TEST(items_that_come_in_order_still_make_a_shallow_tree)
{
    enum { MANY = 1 << 15, FOUR_TIMES_ITS_LOGARITHM = 60 };
    ordered_forest forest = {0};
    ordered_set set = EMPTY_SET;
    for (int item = 0; item < MANY; item++)
        ordered_insert(&forest, &set, item, (sort_key){0, item}, 0);
    for (int item = 0; item < MANY; item++) {
        int depth = 0;
        for (int above = item; above != set.root; above = forest.items[above].parent)
            depth++;
        assert_in_range(depth, 0, FOUR_TIMES_ITS_LOGARITHM);
    }
    ARRAY_FREE(&forest);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        seeded_test(sets_in_one_forest_match_sorted_lists),
        cmocka_unit_test(items_that_come_in_order_still_make_a_shallow_tree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
