/* Each group is an ordered set of jobs, keyed by arrival, which can also find its first job within
 * a given span. The lists of groups are linked by index. A round touches only the groups that it
 * looks at, since each remembers the round for which its candidate holds. */
#include "methods/fairshare/queue.h"

#include "base/arithmetic.h"

/* Slurm's backfill has such a bound too, as bf_max_job_test. */
enum { MAX_SKIPS = 256 };

void queue_unshare(queue *self)
{
    ARRAY_UNSHARE(&self->entries);
    ARRAY_UNSHARE(&self->forest);
    ARRAY_UNSHARE(&self->groups);
    ARRAY_UNSHARE(&self->unused_groups);
    for (group_list list = 0; list < GROUP_LISTS; list++)
        ARRAY_UNSHARE(&self->first_group[list]);
    ARRAY_UNSHARE(&self->lines);
    ARRAY_UNSHARE(&self->users);
    ARRAY_UNSHARE(&self->user_ids.slots);
    ARRAY_UNSHARE(&self->families);
}

void queue_free(queue *self)
{
    ARRAY_FREE(&self->entries);
    ARRAY_FREE(&self->forest);
    ARRAY_FREE(&self->groups);
    ARRAY_FREE(&self->unused_groups);
    for (group_list list = 0; list < GROUP_LISTS; list++)
        ARRAY_FREE(&self->first_group[list]);
    ARRAY_FREE(&self->lines);
    ARRAY_FREE(&self->users);
    ARRAY_FREE(&self->user_ids.slots);
    ARRAY_FREE(&self->families);
}

static int user_for(queue *self, const queue_ticket *wanted)
{
    int line_and_priority = wanted->line * (MAX_PRIORITY + 1) + wanted->priority;
    int id = int_map_add(&self->user_ids, int_pair(line_and_priority, wanted->user));
    ARRAY_PAD(&self->users, id + 1, (queue_user){.priority = wanted->priority});
    queue_user *user = &self->users.items[id];
    if (queue_first_group(self, OF_USER, id) == NONE)
        user->turn = max_i64(user->turn, self->lines.items[wanted->line].turns[wanted->priority]);
    return id;
}

static int family_for(queue *self, const shape *wanted)
{
    int vacant = self->families.count;
    for (int id = 0; id < self->families.count; id++) {
        if (self->families.items[id].groups == 0)
            vacant = min_int(vacant, id);
        else if (shapes_are_alike(self->families.items[id].shape, wanted))
            return id;
    }
    ARRAY_PAD(&self->families, vacant + 1, (queue_family){0});
    self->families.items[vacant] = (queue_family){wanted, .oldest = NEVER};
    return vacant;
}

static void count_group(queue *self, const queue_group *which, int change)
{
    self->families.items[which->owner[OF_FAMILY]].groups += change;
    self->lines.items[which->owner[OF_LINE]].groups[queue_user_of(self, which)->priority] += change;
}

static int new_group(queue *self, queue_group made)
{
    if (self->unused_groups.count == 0) {
        ARRAY_PUSH(&self->unused_groups, self->groups.count);
        ARRAY_PUSH(&self->groups, (queue_group){0});
    }
    int id = self->unused_groups.items[--self->unused_groups.count];
    for (group_list list = 0; list < GROUP_LISTS; list++) {
        ARRAY_PAD(&self->first_group[list], made.owner[list] + 1, NONE);
        int *first = &self->first_group[list].items[made.owner[list]];
        made.previous[list] = NONE;
        made.next[list] = *first;
        if (*first != NONE)
            self->groups.items[*first].previous[list] = id;
        *first = id;
    }
    count_group(self, &made, 1);
    self->groups.items[id] = made;
    return id;
}

static void retire_group(queue *self, int id)
{
    const queue_group *gone = &self->groups.items[id];
    for (group_list list = 0; list < GROUP_LISTS; list++) {
        if (gone->previous[list] == NONE)
            self->first_group[list].items[gone->owner[list]] = gone->next[list];
        else
            self->groups.items[gone->previous[list]].next[list] = gone->next[list];
        if (gone->next[list] != NONE)
            self->groups.items[gone->next[list]].previous[list] = gone->previous[list];
    }
    count_group(self, gone, -1);
    ARRAY_PUSH(&self->unused_groups, id);
}

static int group_for(queue *self, const queue_ticket *wanted)
{
    int user = user_for(self, wanted);
    int family = family_for(self, wanted->shape);
    QUEUE_EACH_GROUP (id, self, OF_USER, user)
        if (self->groups.items[id].owner[OF_FAMILY] == family &&
            self->groups.items[id].tag == wanted->tag)
            return id;
    return new_group(self, (queue_group){.owner = {wanted->line, user, family},
                                         .tag = wanted->tag,
                                         .jobs = EMPTY_SET,
                                         .moved_at = INT64_MIN,
                                         .round = NONE});
}

void queue_restore(queue *self, int job, queue_ticket wanted)
{
    ARRAY_PAD(&self->lines, wanted.line + 1, (queue_line){0});
    queue_entry *entry = &self->entries.items[job];
    entry->ticket = wanted;
    entry->group = group_for(self, &wanted);
    queue_group *group = queue_group_of(self, job);
    ordered_insert(&self->forest, &group->jobs, job, (sort_key){.minor = entry->sequence},
                   wanted.span);
    queue_family *family = &self->families.items[group->owner[OF_FAMILY]];
    family->oldest = min_i64(family->oldest, wanted.since);
    queue_line *line = &self->lines.items[wanted.line];
    line->newest = max_i64(line->newest, entry->sequence);
    self->waiting++;
}

void queue_add(queue *self, int job, queue_ticket wanted)
{
    ARRAY_PAD(&self->entries, job + 1, (queue_entry){0});
    self->entries.items[job].sequence = ++self->arrivals;
    queue_restore(self, job, wanted);
}

void queue_note_served(queue *self, int job, instant now)
{
    queue_group *group = queue_group_of(self, job);
    queue_user *user = &self->users.items[group->owner[OF_USER]];
    int64_t *present = &self->lines.items[group->owner[OF_LINE]].turns[user->priority];
    *present = max_i64(*present, user->turn);
    user->turn = *present + 1;
    group->moved_at = now;
}

void queue_remove(queue *self, int job)
{
    queue_group *group = queue_group_of(self, job);
    ordered_remove(&self->forest, &group->jobs, job);
    if (group->round == self->round && group->candidate == job)
        group->candidate = ordered_first_within(&self->forest, &group->jobs, group->longest);
    if (group->jobs.first == NONE)
        retire_group(self, self->entries.items[job].group);
    self->waiting--;
}

bool queue_is_outranked(const queue *self, int job)
{
    const queue_ticket *ticket = &self->entries.items[job].ticket;
    for (int higher = ticket->priority + 1; higher <= MAX_PRIORITY; higher++)
        if (self->lines.items[ticket->line].groups[higher] > 0)
            return true;
    return false;
}

bool queue_has_several_priorities(const queue *self, int line)
{
    int priorities = 0;
    for (int priority = 0; line < self->lines.count && priority <= MAX_PRIORITY; priority++)
        priorities += self->lines.items[line].groups[priority] > 0;
    return priorities > 1;
}

instant queue_oldest(const queue *self, int line)
{
    instant oldest = NEVER;
    QUEUE_EACH_GROUP (id, self, OF_LINE, line)
        oldest =
            min_i64(oldest, self->entries.items[self->groups.items[id].jobs.first].ticket.since);
    return oldest;
}

static bool came_before(const queue *self, int job, int other)
{
    return self->entries.items[job].sequence < self->entries.items[other].sequence;
}

void queue_list(const queue *self, int line, int limit, int_array *jobs)
{
    int_array heads = {0};
    QUEUE_EACH_GROUP (id, self, OF_LINE, line)
        ARRAY_PUSH(&heads, self->groups.items[id].jobs.first);
    for (; limit > 0 && heads.count > 0; limit--) {
        int *first = heads.items;
        ARRAY_EACH (head, &heads)
            first = came_before(self, *head, *first) ? head : first;
        ARRAY_PUSH(jobs, *first);
        *first = ordered_next(&self->forest, *first);
        if (*first == NONE)
            ARRAY_SWAP_REMOVE(&heads, first - heads.items);
    }
    ARRAY_FREE(&heads);
}

void queue_begin_round(queue *self, int obstacle)
{
    self->round++;
    self->arrivals_by_round = self->arrivals;
    self->obstacle = obstacle;
}

static queue_group *group_in_round(queue *self, int id)
{
    queue_group *group = &self->groups.items[id];
    if (group->round != self->round) {
        group->round = self->round;
        group->candidate = group->jobs.first;
        group->longest = FOREVER;
        group->skips = 0;
        group->obstacle = self->obstacle;
    }
    return group;
}

int queue_candidate(queue *self, int group)
{
    return group_in_round(self, group)->candidate;
}

int queue_next(queue *self, int line, int max_gpus)
{
    int first = NONE;
    QUEUE_EACH_GROUP (id, self, OF_LINE, line) {
        int job = queue_candidate(self, id);
        if (job != NONE && self->entries.items[job].ticket.shape->gpus <= max_gpus &&
            (first == NONE || came_before(self, job, first)))
            first = job;
    }
    return first;
}

void queue_narrow(queue *self, int id, duration longest_span)
{
    queue_group *group = group_in_round(self, id);
    group->longest = min_i64(group->longest, longest_span);
    if (group->candidate != NONE &&
        self->entries.items[group->candidate].ticket.span > group->longest)
        group->candidate = ordered_first_within(&self->forest, &group->jobs, group->longest);
}

void queue_note_obstacle(queue *self, int job, int obstacle)
{
    queue_group *group = group_in_round(self, self->entries.items[job].group);
    if (job == group->jobs.first)
        group->obstacle = obstacle;
}

int queue_obstacle(const queue *self, int job)
{
    const queue_group *group = queue_group_of(self, job);
    if (self->entries.items[job].sequence > self->arrivals_by_round)
        return 0;
    return group->round == self->round ? group->obstacle : self->obstacle;
}

/* `greater` is NULL if any shape will do. */
static bool skip(queue *self, int job, const shape *greater)
{
    queue_group *group = group_in_round(self, self->entries.items[job].group);
    while ((job = ordered_next(&self->forest, job)) != NONE && group->skips++ < MAX_SKIPS) {
        const queue_ticket *later = &self->entries.items[job].ticket;
        if (later->span <= group->longest && (!greater || later->shape->cpus < greater->cpus ||
                                              later->shape->memory_mib < greater->memory_mib)) {
            group->candidate = job;
            return true;
        }
    }
    return false;
}

bool queue_skip(queue *self, int job)
{
    return skip(self, job, NULL);
}

bool queue_skip_to_smaller(queue *self, int job)
{
    return skip(self, job, self->entries.items[job].ticket.shape);
}
