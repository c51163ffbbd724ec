#include "support/seeds.h"

static long setting(const char *variable, long usual)
{
    const char *value = getenv(variable);
    return value ? strtol(value, NULL, 10) : usual;
}

/* A failure jumps out of the loop, and so leaves its seed in the test's state. */
void seeds_try_each(void **state, int usual_seeds, void (*test)(random_stream *dice))
{
    long first = setting("METE_FIRST_SEED", 1);
    long end = first + setting("METE_SEEDS", usual_seeds);
    long *seed = *state = memory_zeroed(1, sizeof *seed);
    for (*seed = first; *seed < end; ++*seed)
        test(&(random_stream){(uint64_t)*seed});
    free(seed);
    *state = NULL;
}

int seeds_name_failure(void **state)
{
    long *seed = *state;
    if (seed)
        print_error("Repeat this failure with METE_FIRST_SEED=%ld METE_SEEDS=1\n", *seed);
    free(seed);
    return 0;
}
