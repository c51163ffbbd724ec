/* Interning against a list that is searched from the start. */
#include <string.h>

#include "base/names.h"
#include "support/seeds.h"

typedef struct {
    char bytes[6];
    size_t length;
} word;

typedef ARRAY(word) word_list;

static name_id search(const word_list *list, word wanted)
{
    for (name_id id = 0; id < list->count; id++)
        if (list->items[id].length == wanted.length &&
            memcmp(list->items[id].bytes, wanted.bytes, wanted.length) == 0)
            return id;
    return NONE;
}

SEEDED_TEST(ids_count_up_in_order_of_first_sight, 20)
{
    static const char letters[] = {'a', 'A', '\0', '\xff'};
    name_table table = {0};
    word_list list = {0};
    for (int step = 0; step < 1000; step++) {
        word next = {.length = (size_t)random_between(dice, 0, 5)};
        for (size_t i = 0; i < next.length; i++)
            next.bytes[i] = ANY_OF(dice, letters);
        assert_int_equal(names_find_bytes(&table, next.bytes, next.length), search(&list, next));
        if (search(&list, next) == NONE)
            ARRAY_PUSH(&list, next);
        assert_int_equal(names_add_bytes(&table, next.bytes, next.length), search(&list, next));
        assert_int_equal(names_count(&table), list.count);
    }
    for (name_id id = 0; id < list.count; id++)
        assert_memory_equal(names_get(&table, id), list.items[id].bytes, list.items[id].length + 1);
    ARRAY_FREE(&list);
    names_free(&table);
}

TEST(a_name_is_copied_and_stays_where_it_is)
{
    name_table table = {0};
    char name[] = "vision";
    const char *kept = names_get(&table, names_add(&table, name));
    name[0] = 'V';
    for (int other = 0; other < 1000; other++)
        names_add_bytes(&table, &other, sizeof other);
    assert_string_equal(kept, "vision");
    assert_int_equal(names_find(&table, "vision"), 0);
    assert_int_equal(names_find(&table, name), NONE);
    assert_string_equal(names_get(&table, NONE), "");
    names_free(&table);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        seeded_test(ids_count_up_in_order_of_first_sight),
        cmocka_unit_test(a_name_is_copied_and_stays_where_it_is),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
