#include "base/random.h"

uint64_t random_next(random_stream *self)
{
    uint64_t mixed = self->state += 0x9e3779b97f4a7c15U;
    mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9U;
    mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111ebU;
    return mixed ^ (mixed >> 31);
}

int random_between(random_stream *self, int low, int high)
{
    uint64_t choices = (uint64_t)((int64_t)high - low + 1);
    return (int)(low + (int64_t)(random_next(self) % choices));
}

double random_fraction(random_stream *self)
{
    return ((double)(random_next(self) >> 12) + 0.5) * 0x1p-52;
}
