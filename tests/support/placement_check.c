#include "support/placement_check.h"

#include "base/arithmetic.h"
#include "support/check.h"

bool resources_are_within(const resources *needed, const resources *available)
{
    bool within = needed->cpus <= max_int(available->cpus, 0) &&
                  needed->memory_mib <= max_int(available->memory_mib, 0);
    for (int bank = 0; bank < NODE_BANKS; bank++)
        within = within && needed->gpus[bank] <= max_int(available->gpus[bank], 0);
    return within;
}

/* Returns the portion's units. */
static int check_portion(const cluster *site, const shape *wanted, const portion *part)
{
    const resources *capacity = &site->nodes.items[part->node].capacity;
    bank_mask allowed = wanted->allowed.banks[part->node];
    assert_true(allowed);
    for (int bank = 0; bank < NODE_BANKS; bank++)
        assert_in_range(part->amount.gpus[bank], 0, allowed >> bank & 1 ? wanted->gpus : 0);
    int units = wanted->gpus ? resources_gpus(&part->amount) : part->amount.cpus;
    int64_t cpus = divide_up((int64_t)wanted->cpus * units, wanted->units);
    int64_t memory_mib = divide_up(wanted->memory_mib * units, wanted->units);
    assert_int_equal(part->amount.cpus, capacity->cpus ? cpus : 0);
    assert_int_equal(part->amount.memory_mib, capacity->memory_mib ? memory_mib : 0);
    return units;
}

void assert_placement_serves(const cluster *site, const shape *wanted, const placement *where)
{
    assert_int_equal(where->count, wanted->nodes);
    int total = 0;
    node_id previous = NONE;
    ARRAY_EACH (part, where) {
        int units = check_portion(site, wanted, part);
        int even_part = wanted->units / wanted->nodes;
        assert_true(units > 0 && part->node > previous);
        if (wanted->even)
            assert_in_range(units, even_part, even_part + 1);
        previous = part->node;
        total += units;
    }
    assert_int_equal(total, wanted->units);
}

void assert_placements_equal(const placement *a, const placement *b)
{
    assert_int_equal(a->count, b->count);
    assert_memory_equal(a->items, b->items, (size_t)a->count * sizeof(portion));
}
