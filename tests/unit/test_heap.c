/* A heap against a plain table that is searched each time. */
#include "base/heap.h"
#include "support/seeds.h"

enum { ITEMS = 200 };

static int least_of(const bool *present, const sort_key *keys)
{
    int least = NONE;
    for (int item = 0; item < ITEMS; item++)
        if (present[item] && (least == NONE || sort_key_precedes(keys[item], keys[least])))
            least = item;
    return least;
}

SEEDED_TEST(the_first_item_has_the_least_key, 100)
{
    heap tried = {0};
    bool present[ITEMS] = {false};
    sort_key keys[ITEMS] = {0};
    for (int step = 0; step < 2000; step++) {
        int item = random_between(dice, 0, ITEMS - 1);
        if (heap_first(&tried) != NONE && one_in(dice, 4))
            item = heap_first(&tried);
        if (present[item]) {
            heap_remove(&tried, item);
        } else {
            keys[item] = (sort_key){random_between(dice, -20, 20), item};
            heap_insert(&tried, item, keys[item]);
        }
        present[item] = !present[item];
        int least = least_of(present, keys);
        assert_int_equal(heap_first(&tried), least);
        assert_int_equal(heap_first_major(&tried), least == NONE ? INT64_MAX : keys[least].major);
    }
    heap_free(&tried);
}

int main(void)
{
    const struct CMUnitTest tests[] = {seeded_test(the_first_item_has_the_least_key)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
