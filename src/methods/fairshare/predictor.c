#include "methods/fairshare/predictor.h"

#include <math.h>

#include "base/arithmetic.h"
#include "base/bits.h"

/* For a user's first job, if it states no limit. */
#define DEFAULT_LENGTH HOUR

enum { LIMIT_CLASSES = WORD_BITS + 1 };

void predictor_unshare(predictor *self)
{
    ARRAY_UNSHARE(&self->users.slots);
    ARRAY_UNSHARE(&self->kinds.slots);
    ARRAY_UNSHARE(&self->by_user);
    ARRAY_UNSHARE(&self->by_kind);
}

void predictor_free(predictor *self)
{
    ARRAY_FREE(&self->users.slots);
    ARRAY_FREE(&self->kinds.slots);
    ARRAY_FREE(&self->by_user);
    ARRAY_FREE(&self->by_kind);
}

int time_limit_class(duration limit)
{
    return bits_length((uint64_t)(limit / SECOND));
}

int predictor_kind(predictor *self, job_traits traits)
{
    int user = int_map_add(&self->users, int_pair(traits.account, traits.user));
    int request = traits.gpus * LIMIT_CLASSES + time_limit_class(traits.time_limit);
    int kind = int_map_add(&self->kinds, int_pair(user, request));
    ARRAY_PAD(&self->by_user, user + 1, 0);
    ARRAY_PAD(&self->by_kind, kind + 1, (kind_history){.user = user});
    return kind;
}

static void blend(duration *recent, duration length)
{
    *recent = *recent ? (*recent + length) / 2 : length;
}

void predictor_learn(predictor *self, int kind, duration length)
{
    kind_history *history = &self->by_kind.items[kind];
    blend(&history->recent, max_i64(length, SECOND));
    blend(&self->by_user.items[history->user], max_i64(length, SECOND));
}

/* A limit tells something that the history does not, so the two are averaged. Lengths vary over
 * orders of magnitude, which calls for the geometric mean. */
duration predictor_length(const predictor *self, int kind, duration time_limit)
{
    const kind_history *history = &self->by_kind.items[kind];
    duration recent = history->recent ? history->recent : self->by_user.items[history->user];
    if (time_limit == FOREVER)
        return recent ? recent : DEFAULT_LENGTH;
    if (recent == 0 || recent >= time_limit)
        return max_i64(time_limit, SECOND);
    return (duration)sqrt((double)recent * (double)time_limit);
}
