/* The grid holds one word for each step and each 64 GPUs. To fit a block, the words of its steps
 * are ORed together, and a few bit operations then test every aligned position in the word at
 * once. */
#include "methods/planner/plan_grid.h"

#include <string.h>

#include "base/arithmetic.h"
#include "base/bits.h"

/* The lowest bit of each aligned block in a word, by the logarithm of the width. */
static const uint64_t block_starts[] = {
    0xffffffffffffffffU, 0x5555555555555555U, 0x1111111111111111U, 0x0101010101010101U,
    0x0001000100010001U, 0x0000000100000001U, 0x0000000000000001U,
};

static size_t mask_count(const plan_grid *self)
{
    return (size_t)bits_words(self->gpus) * (size_t)self->steps;
}

static uint64_t *row_of(const plan_grid *self, int gpu)
{
    return self->taken + (size_t)gpu / WORD_BITS * (size_t)self->steps;
}

plan_grid plan_grid_make(const horizon *problem)
{
    plan_grid self = {.gpus = problem->gpus, .steps = problem->steps};
    self.taken = memory_zeroed(mask_count(&self), sizeof *self.taken);
    self.room = memory_zeroed((size_t)self.steps, sizeof *self.room);
    for (int step = 0; step < self.steps; step++) {
        self.room[step] = self.gpus;
        if (self.gpus % WORD_BITS != 0)
            row_of(&self, self.gpus)[step] = bits_from(self.gpus);
    }
    horizon_plan running = {0};
    horizon_add_running(problem, &running);
    ARRAY_EACH (block, &running)
        plan_grid_take(&self, *block);
    ARRAY_FREE(&running);
    return self;
}

void plan_grid_free(plan_grid *self)
{
    free(self->taken);
    free(self->room);
}

void plan_grid_assign(plan_grid *self, const plan_grid *other)
{
    memcpy(self->taken, other->taken, mask_count(self) * sizeof *self->taken);
    memcpy(self->room, other->room, (size_t)self->steps * sizeof *self->room);
    self->effort += (int64_t)mask_count(self);
}

/* The bits of an aligned block in each of its words. */
static uint64_t mask_of(holding block)
{
    return block.width >= WORD_BITS ? UINT64_MAX
                                    : (bits_mask(block.width) - 1) * bits_mask(block.gpu);
}

void plan_grid_mark(plan_grid *self, holding block)
{
    uint64_t mask = mask_of(block);
    for (int gpu = block.gpu; gpu < block.gpu + block.width; gpu += WORD_BITS) {
        uint64_t *row = row_of(self, gpu);
        for (int step = block.start; step < block.end; step++)
            row[step] |= mask;
        self->effort += block.end - block.start;
    }
}

void plan_grid_take(plan_grid *self, holding block)
{
    plan_grid_mark(self, block);
    for (int step = block.start; step < block.end; step++)
        self->room[step] -= block.width;
}

void plan_grid_give(plan_grid *self, holding block)
{
    uint64_t mask = mask_of(block);
    for (int gpu = block.gpu; gpu < block.gpu + block.width; gpu += WORD_BITS) {
        uint64_t *row = row_of(self, gpu);
        for (int step = block.start; step < block.end; step++)
            row[step] &= ~mask;
        self->effort += block.end - block.start;
    }
    for (int step = block.start; step < block.end; step++)
        self->room[step] += block.width;
}

bool plan_grid_is_free(plan_grid *self, holding block)
{
    uint64_t taken = 0;
    for (int gpu = block.gpu; gpu < block.gpu + block.width; gpu += WORD_BITS) {
        const uint64_t *row = row_of(self, gpu);
        for (int step = block.start; step < block.end; step++)
            taken |= row[step];
        self->effort += block.end - block.start;
    }
    return (taken & mask_of(block)) == 0;
}

/* The first bit of the free block nearest at or below `preferred`, or else of the lowest. */
static int nearest_bit(uint64_t free_blocks, int preferred)
{
    uint64_t below = preferred < 0 ? 0 : free_blocks;
    if (preferred >= 0 && preferred < WORD_BITS - 1)
        below &= ~bits_from(preferred + 1);
    return below ? WORD_BITS - 1 - __builtin_clzll(below) : bits_lowest(free_blocks);
}

/* The GPUs are searched in lanes of a word, or of a block if that is wider. This gives the lane to
 * try at each turn: from the preferred one down, and then up. */
static int lane_at(int turn, int preferred)
{
    return turn <= preferred ? preferred - turn : turn;
}

/* Looks in the lane that begins at GPU `first` for a start no later than `latest`. A window is read
 * from its end, so that the first step to rule it out also rules out every start before that. */
static bool fit_in_lane(plan_grid *self, int first, int latest, holding *block)
{
    int width = block->width;
    int length = block->end - block->start;
    int bits = min_int(width, WORD_BITS);
    uint64_t tops = block_starts[bits_lowest((uint64_t)bits)] << (bits - 1);
    const uint64_t *row = row_of(self, first);
    for (int start = block->start; start <= latest;) {
        uint64_t taken = 0;
        uint64_t free_tops = 0;
        int step = start + length - 1;
        for (; step >= start && self->room[step] >= width; step--) {
            taken |= row[step];
            for (int word = 1; word * WORD_BITS < width; word++)
                taken |= row[word * self->steps + step];
            /* Adding ones to a block's lower bits carries into its top bit if any was set. */
            free_tops = tops & ~(((taken & ~tops) + ~tops) | taken);
            if (!free_tops)
                break;
        }
        self->effort += (int64_t)(start + length - step) * bits_words(width);
        if (step < start) {
            int gpu = first + nearest_bit(free_tops >> (bits - 1), block->gpu - first);
            *block = (holding){block->owner, gpu, width, start, start + length};
            return true;
        }
        start = step + 1;
    }
    return false;
}

bool plan_grid_fit(plan_grid *self, holding *block)
{
    if (block->width > self->gpus)
        return false;
    int lane_width = max_int(block->width, WORD_BITS);
    int lanes = (bits_words(self->gpus) * WORD_BITS) >> bits_lowest((uint64_t)lane_width);
    int preferred = min_int(block->gpu >> bits_lowest((uint64_t)lane_width), lanes - 1);
    const holding wanted = *block;
    int latest = self->steps - (wanted.end - wanted.start);
    bool found = false;
    for (int turn = 0; turn < lanes && latest >= wanted.start; turn++) {
        holding tried = wanted;
        if (fit_in_lane(self, lane_at(turn, preferred) * lane_width, latest, &tried)) {
            *block = tried;
            latest = tried.start - 1;
            found = true;
        }
    }
    return found;
}

bool plan_grid_fit_promised(plan_grid *self, holding *block)
{
    for (int turn = 0; turn < bits_words(self->gpus); turn++) {
        int first = lane_at(turn, block->gpu / WORD_BITS) * WORD_BITS;
        const uint64_t *row = row_of(self, first);
        uint64_t taken = 0;
        for (int step = block->start; step < block->end; step++)
            taken |= row[step];
        self->effort += block->end - block->start;
        if (~taken) {
            block->gpu = first + nearest_bit(~taken, block->gpu - first);
            return true;
        }
    }
    return false;
}
